/* Minima, maxima and their positions. */
#define DIRECTION min
#define BEATS(a, b) ((a) < (b))
#define HOLDS_AGAINST(a, b) ((a) <= (b))
#define WORST HIGHEST
#include "extreme.c"

#define DIRECTION max
#define BEATS(a, b) ((a) > (b))
#define HOLDS_AGAINST(a, b) ((a) >= (b))
#define WORST LOWEST
#include "extreme.c"

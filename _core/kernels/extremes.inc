/* Minima, maxima and their positions. */
#define DIRECTION min
#define BEATS(a, b) ((a) < (b))
#define HOLDS_AGAINST(a, b) ((a) <= (b))
#define WORST HIGHEST
#include "extreme.inc"

#define DIRECTION max
#define BEATS(a, b) ((a) > (b))
#define HOLDS_AGAINST(a, b) ((a) >= (b))
#define WORST LOWEST
#include "extreme.inc"

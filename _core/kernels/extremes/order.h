/* What wins a minimum or a maximum. NaN beats every number, and the first of equals wins. These are macros, because
 * they serve both T and `wide`. Their `x`, `y` and `best` point to the components of an element. */
#pragma once

#include "kernels/element.h"

#if IS_FLOAT
#define HIGHEST ((T)INFINITY)
#define LOWEST (-HIGHEST)
#elif CATEGORY == SIGNED
#define HIGHEST ((T)(UINT64_MAX >> (65 - BITS)))
#define LOWEST (-HIGHEST - 1)
#else
#define HIGHEST ((T)(CATEGORY == BOOLEAN ? 1 : -1))
#define LOWEST 0
#endif

enum { IS_MAXIMUM = KIND == ND_MAX || KIND == ND_NANMAX || KIND == ND_ARGMAX };

#define WORST (IS_MAXIMUM ? LOWEST : HIGHEST)
#define BEATS(a, b) (IS_MAXIMUM ? (a) > (b) : (a) < (b))
#define HOLDS_AGAINST(a, b) (IS_MAXIMUM ? (a) >= (b) : (a) <= (b))

#define IS_NAN(x) (((x)[0] != (x)[0]) | ((x)[PARTS - 1] != (x)[PARTS - 1]))
#define NUMBER_BEATS(x, y)                                                                                             \
    (BEATS((x)[0], (y)[0]) | ((PARTS == 2) & ((x)[0] == (y)[0]) & BEATS((x)[PARTS - 1], (y)[PARTS - 1])))
#define EQUALS(x, y) (((x)[0] == (y)[0]) & ((x)[PARTS - 1] == (y)[PARTS - 1]))
#define FILL(best, value)                                                                                              \
    UNROLLED                                                                                                           \
    for (int part = 0; part < PARTS; part++) (best)[part] = (value)
#define TAKE_IF(condition, best, x)                                                                                    \
    UNROLLED                                                                                                           \
    for (int part = 0; part < PARTS; part++) (best)[part] = (condition) ? (x)[part] : (best)[part]

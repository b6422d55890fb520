/* Shifts of an integer by fewer places than it has bits. */
#pragma once

#include "kernels/element.h"

#if BITS == 8
typedef uint8_t lane;
#else
typedef uint16_t lane;
#endif

/* Vectors cannot shift narrow lanes each by its own count, so those go by the count's bits. `left` is for
 * unsigned types. */
INLINE T shifted(T a, T count, bool left) {
    if (BITS > 16) return left ? (T)((U)a << count) : (T)(a >> count);
    lane sign = (lane) - (a < 0), bits = (lane)a ^ sign;
    UNROLLED
    for (int bit = 0; bit < (BITS == 8 ? 3 : 4); bit++) {
        lane moved = (lane)(left ? bits << (1 << bit) : bits >> (1 << bit));
        bits ^= (bits ^ moved) & (lane) - (((lane)count & 1 << bit) != 0);
    }
    return (T)(bits ^ sign);
}

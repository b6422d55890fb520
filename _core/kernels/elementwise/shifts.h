/* Shifts of integers. A count outside the bits of the dtype shifts everything out. `left` is for unsigned dtypes. */
#pragma once

#include "kernels/vector.h"

INLINE T shifted(T a, T count, bool left) {
    if ((U)count >= BITS) return left ? 0 : (T) - (a < 0);
    return left ? (T)((U)a << count) : (T)(a >> count);
}

/* Vectors cannot shift narrow lanes each by its own count, so those go by the count's bits. */
INLINE V shifted_lanes(V a, V count, bool left) {
    V sign = (V)(a < 0), bits = a ^ sign;
    UNROLLED
    for (int places = 1; places < BITS; places *= 2)
        bits ^= (bits ^ (left ? bits << places : bits >> places)) & (V)((count & (T)places) != 0);
    return (bits & (V)((count & (T)-BITS) == 0)) ^ sign;
}

INLINE void shift_all(T *out, const T *a, const T *counts, int64_t n, bool left) {
    int64_t done = 0;
    for (; BITS <= 16 && done + LANES <= n; done += LANES) {
        V lanes = shifted_lanes(load((const char *)(a + done)), load((const char *)(counts + done)), left);
        memcpy(out + done, &lanes, sizeof lanes);
    }
    INDEPENDENT
    for (int64_t i = done; i < n; i++) out[i] = shifted(a[i], counts[i], left);
}

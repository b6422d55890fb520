/* Whole quotients and remainders of real floats, which are exact. */
#include "kernels/loop.h"
#include "kernels/maths/elementary.h"

/* A rounded quotient is whole or one too large, and either way a fused multiply-add leaves an exact remainder. */
INLINE bool is_quick(T a, T b) {
    return HAS_FMA & (M(fabs)(a) < M(fabs)(b) * (T)BY_WIDTH(0x1p22, 0x1p51)) & (M(fabs)(b) < (T)INFINITY);
}

INLINE T quick_fmod(T a, T b) {
    T size = M(fabs)(a), divisor = M(fabs)(b), rest = mul_add(-M(trunc)(size / divisor), divisor, size);
    return M(copysign)(rest < 0 ? rest + divisor : rest, a);
}

INLINE T truncated_remainder(T a, T b, T rest) { return rest; }

/* It takes the divisor's sign, as in Python. */
INLINE T floor_remainder(T a, T b, T rest) {
    return rest == 0 ? M(copysign)(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

/* floor(a / b) would round the quotient up to a whole number first, and make 1 // 0.1 ten. */
INLINE T floor_quotient(T a, T b, T rest) {
    T quotient = M(rint)((a - rest) / b) - ((rest != 0) & ((rest < 0) != (b < 0)) ? 1 : (T)0);
    return M(copysign)(quotient, from_bits(bits_of(a) ^ bits_of(b)));
}

INLINE void divide(T from_rest(T, T, T), T *out, const T *as, const T *bs, int64_t n) {
    U slow = 0;
    for (int64_t i = 0; i < n; i++) slow |= !is_quick(as[i], bs[i]);
    if (!slow) {
        INDEPENDENT
        for (int64_t i = 0; i < n; i++) out[i] = from_rest(as[i], bs[i], quick_fmod(as[i], bs[i]));
        return;
    }
    for (int64_t i = 0; i < n; i++) {
        T a = as[i], b = bs[i];
        if (from_rest == floor_quotient && (!isfinite(a) || !isfinite(b) || b == 0))
            out[i] = a / b;
        else
            out[i] = from_rest(a, b, is_quick(a, b) ? quick_fmod(a, b) : M(fmod)(a, b));
    }
}

LOOP(floor_divide_loop) { divide(floor_quotient, out, in[0], in[1], n); }
LOOP(remainder_loop) { divide(floor_remainder, out, in[0], in[1], n); }
LOOP(fmod_loop) { divide(truncated_remainder, out, in[0], in[1], n); }

void install(nd_kernel_table *table) {
    PROVIDE(floor_divide);
    PROVIDE(remainder);
    PROVIDE(fmod);
}

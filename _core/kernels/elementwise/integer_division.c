/* Quotients and remainders of integers. Results wrap, and division by zero gives 0. */
#include "kernels/element.h"
#include "kernels/loop.h"

typedef enum { FLOOR_QUOTIENT, FLOOR_REMAINDER, TRUNCATED_REMAINDER } wanted;

/* Up to 32 bits, dividing doubles truncates to the same quotient, and vectorises. */
INLINE T floor_quotient(T a, T b) {
    bool negates = CATEGORY == SIGNED && b == (T)-1; /* the most negative number over -1 would trap */
    T divisor = (b == 0) | negates ? 1 : b, quotient = BITS == 64 ? a / divisor : (T)((double)a / (double)divisor);
    quotient -= ((T)(quotient * divisor) != a) & ((a < 0) != (b < 0));
    return b == 0 ? 0 : negates ? (T)(0 - (U)a) : quotient;
}

/* One positive divisor serves many numbers, so they are multiplied by its inverse. */
#if BITS == 64
typedef uint64_t inverse;
INLINE inverse inverse_of(T b) { return UINT64_MAX / (U)b; }

/* The estimate is short by one at most. */
INLINE U unsigned_quotient(U a, T b, inverse factor) {
    U estimate = (U)(__extension__(unsigned __int128) a * factor >> 64);
    return estimate + (a - estimate * (U)b >= (U)b);
}
#else
#if BITS == 32
typedef double inverse;
#else
typedef float inverse;
#endif
INLINE inverse inverse_of(T b) { return 1 / (inverse)b; }

/* The half keeps the product further from a whole number than rounding can move it. */
INLINE U unsigned_quotient(U a, T b, inverse factor) { return (U)(T)(((T)a + (inverse)0.5) * factor); }
#endif

INLINE T floor_quotient_by(T a, T b, inverse factor) {
    U flip = 0 - (U)(a < 0);
    return (T)(unsigned_quotient((U)a ^ flip, b, factor) ^ flip);
}

INLINE T from_quotient(wanted what, T a, T b, T quotient) {
    T rest = b == 0 ? 0 : (T)((U)a - (U)quotient * (U)b);
    if (what == TRUNCATED_REMAINDER) return (T)((U)rest - ((U)b & (0 - (U)((rest != 0) & ((a ^ b) < 0)))));
    return what == FLOOR_QUOTIENT ? quotient : rest;
}

INLINE void divide(wanted what, T *out, const T *as, const T *bs, int64_t n) {
    T first = n ? bs[0] : 0, differing = 0;
    for (int64_t i = 0; i < n; i++) differing |= bs[i] ^ first;
    if (differing || first <= 0) {
        INDEPENDENT
        for (int64_t i = 0; i < n; i++) out[i] = from_quotient(what, as[i], bs[i], floor_quotient(as[i], bs[i]));
        return;
    }
    inverse factor = inverse_of(first);
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) out[i] = from_quotient(what, as[i], first, floor_quotient_by(as[i], first, factor));
}

LOOP(floor_divide_loop) { divide(FLOOR_QUOTIENT, out, in[0], in[1], n); }
LOOP(remainder_loop) { divide(FLOOR_REMAINDER, out, in[0], in[1], n); }
LOOP(fmod_loop) { divide(TRUNCATED_REMAINDER, out, in[0], in[1], n); }

void install(nd_kernel_table *table) {
    PROVIDE(floor_divide);
    PROVIDE(remainder);
    PROVIDE(fmod);
}

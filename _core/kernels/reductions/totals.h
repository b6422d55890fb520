/* Reductions of a real or complex type whose components have BITS bits.
 *
 * Everything accumulates in double. That leaves float32 with 29 bits to spare. A float64 total also keeps the
 * rounding error of each addition (Knuth's two-sum), so it loses one rounding plus n * eps**2. */
#define TOTAL (BITS / 32) /* the fields of one total */
#define RESCALING 0x1p600 /* brings the largest and smallest floats to where their squares are in range */
#define VALUE(x) (x)
#define WIDE double
#define WIDE_DTYPE (PARTS == 2 ? ND_C128 : ND_F64)
#define LOWEST (-(E)INFINITY)
#define HIGHEST ((E)INFINITY)

INLINE void NAME(add_to)(double *total, double x) {
    double sum = total[0] + x;
    if (TOTAL == 2) {
        double taken = sum - total[0];
        total[1] += (total[0] - (sum - taken)) + (x - taken);
    }
    total[0] = sum;
}

INLINE void NAME(add_total)(double *total, const double *other) {
    NAME(add_to)(total, other[0]);
    if (TOTAL == 2) total[1] += other[1];
}

/* Once a sum is infinite its error is NaN. */
INLINE double NAME(value_of)(const double *total) {
    return TOTAL == 2 && total[1] == total[1] ? total[0] + total[1] : total[0];
}

INLINE double NAME(largest_part)(const double *x) { return larger_magnitude(x[0], x[PARTS - 1]); }

#define SKIPS_NAN 0
#include "moments.h"
#define SKIPS_NAN 1
#include "moments.h"

#define HAS_NAN
#include "order.h"
#undef HAS_NAN

#define REDUCTION prod
INLINE void OP(begin)(double *product) {
    product[PARTS - 1] = 0;
    product[0] = 1;
}

INLINE void OP(combine)(double *product, const double *factor, int64_t shift) {
#if PARTS == 2
    double re = product[0] * factor[0] + product[1] * opposite_f64(factor[1]);
    product[1] = product[0] * factor[1] + product[1] * factor[0];
    product[0] = re;
#else
    *product *= *factor;
#endif
}

INLINE void OP(step)(double *product, const E *x, int64_t position) {
    OP(combine)(product, (double[]){x[0], x[PARTS - 1]}, 0);
}

INLINE void OP(result)(double *out, const double *product, const nd_finish *how) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) out[part] = product[part];
}
#define A double
#define FIELDS PARTS
#define R double
#define RESULT_DTYPE WIDE_DTYPE
#define ORDERED 1
#define SCANS
#define HAZARDS (FE_OVERFLOW | FE_UNDERFLOW)
#include "reducer.inc"

#if BITS == 64
#include "rescaled_prod.c"
#endif

/* The fields are a scale, which the caller uses to keep squares in range, and a total. */
#define REDUCTION squares
INLINE void OP(begin)(double *state) {
    state[0] = 1;
    UNROLLED
    for (int f = 1; f <= TOTAL; f++) state[f] = 0;
}

INLINE void OP(step)(double *state, const E *x, int64_t position) {
    UNROLLED
    for (int part = 0; part < PARTS; part++) {
        double scaled = x[part] * state[0];
        NAME(add_to)(state + 1, scaled * scaled);
    }
}

INLINE void OP(combine)(double *state, const double *other, int64_t shift) { NAME(add_total)(state + 1, other + 1); }

INLINE void OP(result)(double *out, const double *state, const nd_finish *how) {
    *out = sqrt(NAME(value_of)(state + 1)) / state[0];
}
#define A double
#define FIELDS (1 + TOTAL)
#define PARAMETERS 1
#define R double
#define RESULT_DTYPE ND_F64
#define RESULT_PARTS 1
#include "reducer.inc"

#undef TOTAL
#undef RESCALING

/* Narrow complex products, as dot products on interleaved components. */
#include "vector.h"

INLINE V NAME(swap_components)(V v) {
    V swapped;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) swapped[lane] = v[lane ^ 1];
    return swapped;
}

INLINE Z NAME(dot)(const char *a, const char *b, int64_t n, bool conjugate_a) {
    V straight = {0}, crossed = {0}; /* (re * re, im * im) and (re * im, im * re) */
    for (int64_t left = 2 * n; left > 0; left -= LANES, a += VECTOR_BYTES, b += VECTOR_BYTES) {
        V x = left < LANES ? NAME(load_part)(a, left) : NAME(load)(a);
        V y = left < LANES ? NAME(load_part)(b, left) : NAME(load)(b);
        straight = NAME(vector_mul_add)(x, y, straight);
        crossed = NAME(vector_mul_add)(x, NAME(swap_components)(y), crossed);
    }
    T sign = conjugate_a ? -1 : 1;
    return (Z){NAME(sum_alternate)(straight, 0) - sign * NAME(sum_alternate)(straight, 1),
               NAME(sum_alternate)(crossed, 0) + sign * NAME(sum_alternate)(crossed, 1)};
}

static void NAME(dot_product)(const nd_block_product *p) {
    Z alpha = {(T)p->alpha[0], (T)p->alpha[1]};
    bool scaled = alpha.re != 1 || alpha.im != 0; /* a complex 1 would turn infinities into NaN */
    for (int64_t item = 0; item < p->count; item++) {
        for (int64_t i = 0; i < p->c.rows; i++) {
            Z *row = (Z *)(p->c.data + item * p->c_step + i * p->c.row_stride);
            for (int64_t j = 0; j < (p->lower ? i + 1 : p->c.cols); j++) {
                Z z = NAME(dot)(p->a.data + item * p->a_step + i * p->a.row_stride,
                                p->b.data + item * p->b_step + j * p->b.col_stride, p->a.cols, p->conjugate_a);
                if (scaled) z = (Z){alpha.re * z.re - alpha.im * z.im, alpha.re * z.im + alpha.im * z.re};
                row[j] = p->accumulate ? (Z){row[j].re + z.re, row[j].im + z.im} : z;
            }
        }
    }
}

#undef LANES
#undef V

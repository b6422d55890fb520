/* Narrow complex products, as dot products on interleaved components. */
#include "kernels/vector.h"

typedef struct {
    T re, im;
} Z;

INLINE Z dot(const char *a, const char *b, int64_t n, bool conjugate_a) {
    V straight = {0}, crossed = {0}; /* (re * re, im * im) and (re * im, im * re) */
    for (int64_t left = 2 * n; left > 0; left -= LANES, a += VECTOR_BYTES, b += VECTOR_BYTES) {
        V x = left < LANES ? load_part(a, left) : load(a);
        V y = left < LANES ? load_part(b, left) : load(b);
        straight = vector_mul_add(x, y, straight);
        crossed = vector_mul_add(x, swap_components(y), crossed);
    }
    T sign = conjugate_a ? -1 : 1;
    return (Z){sum_alternate(straight, 0) - sign * sum_alternate(straight, 1),
               sum_alternate(crossed, 0) + sign * sum_alternate(crossed, 1)};
}

static void dot_product(const nd_block_product *p) {
    Z alpha = {(T)p->alpha[0], (T)p->alpha[1]};
    bool scaled = alpha.re != 1 || alpha.im != 0; /* a complex 1 would turn infinities into NaN */
    for (int64_t item = 0; item < p->count; item++) {
        for (int64_t i = 0; i < p->c.rows; i++) {
            Z *row = (Z *)(p->c.data + item * p->c_step + i * p->c.row_stride);
            for (int64_t j = 0; j < (p->part == ND_LOWER_PART ? i + 1 : p->c.cols); j++) {
                Z z = dot(p->a.data + item * p->a_step + i * p->a.row_stride,
                          p->b.data + item * p->b_step + j * p->b.col_stride, p->a.cols, p->a.conjugated);
                if (scaled) z = (Z){alpha.re * z.re - alpha.im * z.im, alpha.re * z.im + alpha.im * z.re};
                row[j] = p->accumulate ? (Z){row[j].re + z.re, row[j].im + z.im} : z;
            }
        }
    }
}

void install(nd_kernel_table *table) { table->dot_product[DTYPE] = dot_product; }

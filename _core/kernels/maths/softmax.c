/* softmax and its logarithm, in three passes over a strip that stays in the cache. A strip is WIDTH lines side by
 * side, or one line that is wrapped round. */
#include "elementary.h"
#include "kernels/prefetch.h"

enum { WIDTH = ND_SOFTMAX_BYTES / sizeof(T), TERMS_AT_ONCE = 8 };

typedef struct {
    T *data;
    int64_t rows, pitch;
    bool wrapped;
    const char *ahead[2];
} strip;

#define EACH_LANE                                                                                                      \
    VECTORISED_FIRST                                                                                                   \
    for (int j = 0; j < WIDTH; j++)

/* Gives every lane the fold of them all. */
#define SHARE(lanes, expression)                                                                                       \
    do {                                                                                                               \
        UNROLLED                                                                                                       \
        for (int half = WIDTH / 2; half > 0; half /= 2) {                                                              \
            VECTORISED_FIRST                                                                                           \
            for (int j = 0; j < half; j++) {                                                                           \
                T a = lanes[j], b = lanes[j + half];                                                                   \
                lanes[j] = (expression);                                                                               \
            }                                                                                                          \
        }                                                                                                              \
        T all = lanes[0];                                                                                              \
        EACH_LANE lanes[j] = all;                                                                                      \
    } while (0)

/* Infinity is not taken off, since that would make NaN of itself. */
INLINE void find_shifts(T *restrict shifts, strip x) {
    EACH_LANE shifts[j] = -(T)INFINITY;
    for (const T *row = x.data; row < x.data + x.rows * x.pitch; row += x.pitch)
        EACH_LANE shifts[j] = row[j] > shifts[j] ? row[j] : shifts[j];
    if (x.wrapped) SHARE(shifts, a > b ? a : b);
    EACH_LANE shifts[j] = M(fabs)(shifts[j]) < (T)INFINITY ? shifts[j] : 0;
}

/* Masked scores are common, and an underflow is slow on some CPUs, so they are kept away from one. */
INLINE T power_of(T x) {
    bool vanishes = x < LEAST_EXPONENT;
    return (vanishes ? 0 : 1) * exp_of(vanishes ? 0 : x);
}

/* For a logarithm the powers that are 1 are counted apart, so that tiny ones beside them keep their digits. */
INLINE void add_powers(T *restrict totals, T *restrict ones, strip x, const T *restrict shifts, bool logarithm) {
    T errors[WIDTH];
    EACH_LANE totals[j] = errors[j] = ones[j] = 0;
    for (int64_t first = 0; first < x.rows; first += TERMS_AT_ONCE) {
        T sums[WIDTH];
        EACH_LANE sums[j] = 0;
        for (int64_t i = first; i < nd_min(first + TERMS_AT_ONCE, x.rows); i++) {
            T *restrict row = x.data + i * x.pitch;
            nd_prefetch_to_l2(x.ahead[0], i * ND_SOFTMAX_BYTES, ND_SOFTMAX_BYTES);
            nd_prefetch_to_l2(x.ahead[1], i * ND_SOFTMAX_BYTES, ND_SOFTMAX_BYTES);
            EACH_LANE {
                T shifted = row[j] - shifts[j], power = power_of(shifted), one = logarithm & (shifted == 0) ? 1 : 0;
                row[j] = logarithm ? shifted : power;
                sums[j] += power - one;
                if (logarithm) ones[j] += one;
            }
        }
        EACH_LANE {
            T total = totals[j] + sums[j], taken = total - totals[j];
            errors[j] += (totals[j] - (total - taken)) + (sums[j] - taken);
            totals[j] = total;
        }
    }
    EACH_LANE totals[j] += totals[j] < (T)INFINITY ? errors[j] : 0;
    if (x.wrapped) SHARE(totals, a + b);
    if (x.wrapped && logarithm) SHARE(ones, a + b);
}

INLINE void normalise(strip x, bool logarithm) {
    T shifts[WIDTH], totals[WIDTH], ones[WIDTH];
    find_shifts(shifts, x);
    add_powers(totals, ones, x, shifts, logarithm);
    EACH_LANE totals[j] = logarithm ? log1p_of(totals[j] + (ones[j] - 1)) : 1 / totals[j];
    for (T *row = x.data; row < x.data + x.rows * x.pitch; row += x.pitch)
        EACH_LANE row[j] = logarithm ? row[j] - totals[j] : row[j] * totals[j];
}

static void softmax(const nd_tile *x, bool along, bool logarithm, const char *const *ahead) {
    for (int64_t i = 0; i < (along ? x->rows : x->cols / WIDTH); i++) {
        strip one = along ? (strip){(T *)nd_element(*x, i, 0), x->cols / WIDTH, WIDTH, true}
                          : (strip){(T *)x->data + i * WIDTH, x->rows, x->row_stride / (int64_t)sizeof(T), false};
        for (int k = 0; k < 2; k++) one.ahead[k] = ahead[k] + i * one.rows * ND_SOFTMAX_BYTES;
        logarithm ? normalise(one, true) : normalise(one, false);
    }
}

void install(nd_kernel_table *table) { table->softmax[DTYPE] = softmax; }

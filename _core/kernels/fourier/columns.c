/* Cooley and Tukey's decimation in time, depth first, so that most passes stay in the L1 cache. */
#include "columns.h"

#include "kernels/vector.h"

INLINE void store(char *to, V v) { memcpy(to, &v, sizeof v); }

INLINE V alternating(T real, T imaginary) {
    V v;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) v[lane] = lane % 2 ? imaginary : real;
    return v;
}

/* The direction of a transform enters only through these signs, which make `quarter` a product with i or with -i. */
INLINE V signs_for(bool inverse) { return inverse ? alternating(-1, 1) : alternating(1, -1); }
INLINE V quarter(V v, V signs) { return swap_components(v) * signs; }
INLINE V conjugate(V v) { return v * alternating(1, -1); }

INLINE V turned(V v, const T *root, V signs) {
    return vector_mul_add(v, splat(root[0]), quarter(v, signs) * splat(root[1]));
}

/* The butterflies work in place, on x[0], x[step] and so on. */
INLINE void butterfly_2(V *a, V *b) {
    V sum = *a + *b;
    *b = *a - *b, *a = sum;
}

INLINE void butterfly_4(V *x, int step, V signs) {
    V even = x[0] + x[2 * step], odd = x[step] + x[3 * step];
    V near = x[0] - x[2 * step], far = quarter(x[step] - x[3 * step], signs);
    x[0] = even + odd, x[step] = near + far, x[2 * step] = even - odd, x[3 * step] = near - far;
}

INLINE void butterfly_8(V *x, V signs) {
    butterfly_4(x, 2, signs);
    butterfly_4(x + 1, 2, signs);
    V even[4] = {x[0], x[2], x[4], x[6]};
    V odd[4] = {x[1], (quarter(x[3], signs) + x[3]) * (T)M_SQRT1_2, quarter(x[5], signs),
                (quarter(x[7], signs) - x[7]) * (T)M_SQRT1_2};
    UNROLLED
    for (int k = 0; k < 4; k++) x[k] = even[k] + odd[k], x[k + 4] = even[k] - odd[k];
}

/* Inputs j and radix - j share their cosines and sines, and so do those outputs. Root k is at `roots[k * step]`. */
INLINE void butterfly_odd(V *x, int radix, const T *roots, int64_t step, V signs) {
    V sums[ND_LARGEST_RADIX / 2 + 1], differences[ND_LARGEST_RADIX / 2 + 1], first = x[0];
    for (int j = 1; 2 * j < radix; j++) {
        x[0] += sums[j] = x[j] + x[radix - j];
        differences[j] = quarter(x[j] - x[radix - j], signs);
    }
    for (int k = 1; 2 * k < radix; k++) {
        V even = first, odd = {0};
        for (int j = 1, at = k; 2 * j < radix; j++, at += at + k < radix ? k : k - radix) {
            even = vector_mul_add(sums[j], splat(roots[at * step]), even);
            odd = vector_mul_add(differences[j], splat(roots[at * step + 1]), odd);
        }
        x[k] = even + odd, x[radix - k] = even - odd;
    }
}

/* `count` butterflies across whole rows. Distances are in bytes: between the legs of one, and from one to the next. */
typedef struct {
    char *to;
    const char *from;
    int64_t count, to_leg, to_next, from_leg, from_next;
    int64_t turn; /* leg j of butterfly k is first turned by root j * k * turn */
} pass;

INLINE void run_with(const nd_columns_plan *plan, pass p, int radix, bool turns) {
    const T *roots = plan->roots;
    V signs = signs_for(plan->inverse), x[ND_LARGEST_RADIX];
    int64_t row_bytes = plan->row_bytes, step = radix % 2 ? 2 * (plan->circle / radix) : 0;
    for (int64_t k = 0; k < p.count; k++, p.to += p.to_next, p.from += p.from_next) {
        for (int64_t at = 0; at < row_bytes; at += VECTOR_BYTES) {
            x[0] = load(p.from + at);
            for (int j = 1; j < radix; j++) {
                x[j] = load(p.from + j * p.from_leg + at);
                if (turns) x[j] = turned(x[j], roots + 2 * j * k * p.turn, signs);
            }
            if (radix == 2) butterfly_2(x, x + 1);
            if (radix == 4) butterfly_4(x, 1, signs);
            if (radix == 8) butterfly_8(x, signs);
            if (radix % 2) butterfly_odd(x, radix, roots, step, signs);
            for (int j = 0; j < radix; j++) store(p.to + j * p.to_leg + at, x[j]);
        }
    }
}

/* A constant radix keeps the legs in registers. */
static void run(const nd_columns_plan *plan, const pass *p, int radix) {
#define RUN_WITH(radix) p->turn ? run_with(plan, *p, radix, true) : run_with(plan, *p, radix, false)
    switch (radix) {
    case 2: RUN_WITH(2); break;
    case 3: RUN_WITH(3); break;
    case 4: RUN_WITH(4); break;
    case 5: RUN_WITH(5); break;
    case 7: RUN_WITH(7); break;
    case 8: RUN_WITH(8); break;
    default: RUN_WITH(radix | 1);
    }
}

/* Transforms `n` rows that lie `spacing` rows apart into `n` that follow each other, by two radices or more. */
static void transform_part(const nd_columns_plan *plan, const int *radices, char *to, const char *from, int64_t n,
                           int64_t spacing) {
    int64_t radix = radices[0], part = n / radix, row = plan->row_bytes;
    if (part == radices[1])
        run(plan, &(pass){to, from, radix, row, part * row, radix * spacing * row, spacing * row}, radices[1]);
    else
        for (int64_t j = 0; j < radix; j++)
            transform_part(plan, radices + 1, to + j * part * row, from + j * spacing * row, part, radix * spacing);
    int64_t turn = plan->circle == plan->rows ? spacing : 2 * spacing;
    run(plan, &(pass){to, to, part, part * row, row, part * row, row, turn}, radices[0]);
}

static void transform(const nd_columns_plan *plan, char *to, const char *from) {
    if (plan->rows == plan->radices[0])
        run(plan, &(pass){to, from, 1, .to_leg = plan->row_bytes, .from_leg = plan->row_bytes}, plan->radices[0]);
    else
        transform_part(plan, plan->radices, to, from, plan->rows, 1);
}

/* Rows k and n - k hold between them the transforms of the even values and of the odd ones. */
static void untangle(const nd_columns_plan *plan, char *rows, bool to_pairs) {
    int64_t n = plan->rows, row_bytes = plan->row_bytes;
    V signs = signs_for(plan->inverse), way = signs_for(to_pairs);
    if (!to_pairs) memcpy(rows + n * row_bytes, rows, (size_t)row_bytes);
    for (int64_t k = 0; 2 * k <= n; k++) {
        char *low = rows + k * row_bytes, *high = rows + (n - k) * row_bytes;
        for (int64_t at = 0; at < row_bytes; at += VECTOR_BYTES) {
            V a = load(low + at), b = conjugate(load(high + at));
            V even = a + b, odd = turned(quarter(a - b, way), (const T *)plan->roots + 2 * k, signs);
            store(high + at, conjugate(even - odd) + 0); /* adding makes a zero positive */
            store(low + at, even + odd);
        }
    }
}

static void turn(const nd_columns_plan *plan, char *rows, int64_t count, const char *turns, const void *factors) {
    V signs = signs_for(plan->inverse);
    for (int64_t k = 0, at = 0; k < count; k++) {
        for (int64_t end = at + plan->row_bytes; at < end; at += VECTOR_BYTES) {
            V v = turned(load(rows + at), (const T *)factors + 2 * k, signs), root = load(turns + at), real, imaginary;
            UNROLLED
            for (int lane = 0; lane < LANES; lane++) real[lane] = root[lane & ~1], imaginary[lane] = root[lane | 1];
            store(rows + at, vector_mul_add(v, real, quarter(v, signs) * imaginary));
        }
    }
}

static void scale(char *values, int64_t bytes, double factor) {
    for (int64_t at = 0; at < bytes; at += VECTOR_BYTES) store(values + at, load(values + at) * (T)factor);
}

void install(nd_kernel_table *table) {
    static const nd_fourier_kernels kernels = {transform, untangle, turn, scale};
    table->fourier[DTYPE] = &kernels;
}

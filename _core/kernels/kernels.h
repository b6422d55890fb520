/* The table of kernels, built once per instruction set from kernels/ and chosen at run time. */
#pragma once

#include <fenv.h>

#include "base/ops.h"
#include "base/status.h"
#include "geometry/tile.h"
#include "products/products.h"

/* An elementwise loop over aligned, contiguous data. `out` may be exactly one of the inputs. */
typedef void nd_map_fn(void *out, const void *const *in, int64_t n, const void *context);

/* The running state of many reductions at once. Accumulator j's field f is at data + f * pitch + j * field_size. */
typedef struct {
    char *data;
    int64_t pitch;
} nd_accumulators;

#define ND_MAX_FIELDS 8 /* as many as the rescaled complex variance that skips NaN has */

typedef struct {
    double count;      /* the elements behind each result */
    double correction; /* for variances */
    bool average;      /* divide a sum by its count */
    bool root;         /* take the square root of a variance or a sum of squares */
} nd_finish;

/* The rows that are read by turns, because a core reads memory faster as a few streams than as one. */
#define ND_STREAMS 4

/* Plain rows that run along the reduced axes, none longer than ND_SWEEP_TILE_BYTES. Row r belongs to accumulator r,
 * unless there is a `spacing`: then they are all stretches of accumulator 0's row, which begin that many elements
 * apart. */
typedef struct {
    nd_tile tile;
    int64_t position, step, spacing;
} nd_rows;

static inline int64_t nd_row_position(const nd_rows *rows, int64_t row) {
    return rows->position + row * rows->spacing * rows->step;
}

/* A reduction works down the columns of a tile or along its rows. Other layouts are brought into one of those forms. */
typedef struct {
    int64_t fields, field_size;
    int64_t parameters;   /* leading float64 fields that the caller sets after `start` */
    bool ordered;         /* the terms are taken in their plain order, and never regrouped */
    int hazards;          /* the floating-point exceptions that show that its state may have left float64's range */
    int64_t shortest_row; /* shorter ones are better transposed for `fold` than given to `fold_rows` */
    nd_dtype result;
    void (*start)(nd_accumulators accumulators, int64_t n);
    /* Row r of `x`, which has plain rows, is at `position + r * step` along the reduced axes. */
    void (*fold)(nd_accumulators accumulators, const nd_tile *x, int64_t position, int64_t step);
    void (*fold_rows)(nd_accumulators accumulators, const nd_rows *rows); /* NULL if `ordered` */
    /* The positions that `from` has seen are short by `shift`. NULL if `ordered`. */
    void (*merge)(nd_accumulators into, nd_accumulators from, int64_t n, int64_t shift);
    /* Row r of `x` belongs to the accumulators from `places[r] * x->cols` on. Sums and extremes have it. */
    void (*fold_at)(nd_accumulators accumulators, const nd_tile *x, const int64_t *places);
    void (*finish)(void *out, nd_accumulators accumulators, int64_t n, const nd_finish *how);
    /* Folds, and writes the result so far after each row to the dense `out`. Sums, products and extremes have it. */
    void (*scan)(void *out, nd_accumulators accumulators, const nd_tile *x);
    /* The same along each row, which has an accumulator of its own. */
    void (*scan_rows)(void *out, nd_accumulators accumulators, const nd_tile *x);
} nd_reducer;

/* The CPU notes overflow and underflow at no cost, and unlike a result it tells them from an infinity, a NaN or a zero
 * in the input. A thread forgets what it has noted, calls the reducer, and asks. After a hazard the work is done again
 * by the table's `rescaled` reducer. */
static inline bool nd_met_hazard(const nd_reducer *reducer) {
    return reducer->hazards && fetestexcept(reducer->hazards);
}

static inline void nd_forget_hazards(const nd_reducer *reducer) {
    if (nd_met_hazard(reducer)) feclearexcept(reducer->hazards); /* clearing is much dearer than asking */
}

static inline nd_dtype nd_rescaled_dtype(nd_dtype dtype) { return nd_is_complex(dtype) ? ND_C128 : ND_F64; }

/* The factorizations' kernels, whose headers are in linalg/. */
typedef struct nd_linalg_kernels nd_linalg_kernels;
typedef struct nd_fold_kernels nd_fold_kernels;
typedef struct nd_tiny_kernels nd_tiny_kernels;
typedef struct nd_column_pass nd_column_pass;

typedef struct nd_fourier_kernels nd_fourier_kernels; /* in fourier/columns.h */

/* The candidates for the best values of a line. */
typedef struct {
    void *values;
    int64_t *positions;
    int64_t count;
    uint64_t bound; /* a key */
} nd_shortlist;

#define ND_SHORTLIST_STEP 64
#define ND_RANKED_LINES 64
#define ND_SOFTMAX_BYTES 128

typedef struct {
    const char *name;
    int64_t vector_bytes;
    nd_map_fn *map[ND_OP_COUNT][ND_DTYPE_COUNT];
    nd_map_fn *cast[ND_DTYPE_COUNT][ND_DTYPE_COUNT]; /* [to][from] */
    const nd_reducer *reduce[ND_REDUCTION_COUNT][ND_DTYPE_COUNT];
    /* Slow reducers that cannot leave the range: of float64, and of complex128. They take the same parameters. */
    const nd_reducer *rescaled[ND_REDUCTION_COUNT][2];
    nd_product_fn *row_product[ND_DTYPE_COUNT]; /* vectors run along plain rows of b; `a` has any strides */
    nd_product_fn *dot_product[ND_DTYPE_COUNT]; /* vectors run along plain rows of a and columns of b */

    /* For one product in which a is the transpose of a dense b whose rows take one vector, or two. */
    nd_product_fn *gram_product[2][ND_DTYPE_COUNT];

    /* By the dtype of the result, and then of the matrix, which may be narrower. */
    const nd_matrix_vector_kernels *matrix_vector[ND_DTYPE_COUNT][ND_DTYPE_COUNT];

    /* For floats, and as uint32 for pairs of int16. Only where they are ahead of OpenBLAS. */
    const nd_packed_kernels *packed[ND_DTYPE_COUNT];

    const nd_linalg_kernels *linalg[ND_DTYPE_COUNT]; /* for float32 and float64 */
    const nd_fold_kernels *fold[ND_DTYPE_COUNT];
    const nd_tiny_kernels *tiny;
    void (*pass_over_columns[ND_DTYPE_COUNT])(const nd_column_pass *pass);

    const nd_fourier_kernels *fourier[ND_DTYPE_COUNT]; /* for complex dtypes */

    /* In place, on rows that are a multiple of ND_SOFTMAX_BYTES long: of each column, or `along` each row. Meanwhile
     * it fetches as many bytes from each of two places `ahead`. */
    void (*softmax[ND_DTYPE_COUNT])(const nd_tile *x, bool along, bool logarithm, const char *const *ahead);

    /* Unsigned keys of the same size that sort as the values do: NaN last, and -0.0 equal to 0.0. Encoding
     * returns whether it met a value that decoding will not restore. Both may work in place. */
    bool (*encode_keys[ND_DTYPE_COUNT])(void *keys, const void *values, int64_t n, bool descending);
    void (*decode_keys[ND_DTYPE_COUNT])(void *values, const void *keys, int64_t n, bool descending);
    /* Appends the values whose keys are below the list's bound, until it holds `full` or up to a step more. Returns
     * how many it has looked at. */
    int64_t (*extend_shortlist[ND_DTYPE_COUNT])(nd_shortlist *list, int64_t full, const void *values, int64_t n,
                                                int64_t position, bool descending);
    /* Keeps the entries whose `keys` are below the bound, and the first `ties` that equal it. */
    void (*cut_shortlist[ND_DTYPE_COUNT])(nd_shortlist *list, const void *keys, int64_t ties);
    /* For keys of 32 bits or of 64, in `length` rows of ND_RANKED_LINES: the place of each in its column's stable
     * order. The ranks are laid out as the keys, which are overwritten. */
    void (*rank_columns[2])(void *ranks, void *keys, int64_t length);
    /* Extends [low, high] to hold n words, of 32 bits or of 64. */
    void (*widen_bounds[2])(const void *words, int64_t n, uint64_t *low, uint64_t *high);

    /* n pairs of values from random 64-bit words: n of them for float32, 2n for float64. */
    nd_map_fn *uniform_pairs[ND_DTYPE_COUNT], *normal_pairs[ND_DTYPE_COUNT];

    /* These three are indexed by log2 of the item size. */
    void (*copy[5])(const nd_tile *to, const nd_tile *from);
    nd_map_fn *swap_bytes[5];
    /* Packs the elements whose mask is set and returns their number. `out` needs room for n + 16. */
    int64_t (*compress[5])(void *out, const void *x, const uint8_t *mask, int64_t n);

    int64_t (*count_true)(const uint8_t *mask, int64_t n);
    /* memcpy that leaves the caches alone. Call `fence` before another thread reads the result. */
    void (*write_through)(char *to, const char *from, int64_t bytes);
    void (*fence)(void);
} nd_kernel_table;

/* The table in use, which nd_kernels_init sets to the best that this CPU can run. */
extern const nd_kernel_table *nd_kernels;

nd_status nd_kernels_init(void);

/* The `index`th table that this CPU can run, from the plainest to the best, or NULL past the end. */
const nd_kernel_table *nd_supported_kernels(int index);

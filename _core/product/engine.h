/* An engine says which products it takes, how it wants them cut, and does their arithmetic. */
#pragma once

#include "plan.h"

/* What the error bound of product.h allows: the additions within a slice, plus the slices within a chunk. A complex
 * product rounds more, so it gets fewer. */
enum { ND_MOST_ROUNDINGS = 248, ND_MOST_COMPLEX_ROUNDINGS = 172 };

/* What a task reads its operands with. */
typedef struct {
    nd_reader a, b; /* each has room for a slice */
    char *scratch;  /* the plan's `engine_bytes` */
    nd_tile next_b; /* of the slice that will follow; it may be empty */
} nd_workspace;

struct nd_engine {
    const char *name;
    bool (*takes)(const nd_product_plan *plan);
    /* Makes the plan's decisions. */
    void (*cut)(nd_product_plan *plan);
    /* One slice. Its c is plain, but its a and b have yet to be read. */
    nd_status (*multiply)(nd_block_product *slice, nd_workspace *space);
};

extern const nd_engine nd_gram_engine, nd_dots_engine, nd_rows_engine, nd_matrix_vector_engine, nd_packed_engine,
    nd_paired_engine, nd_blas_engine;

typedef nd_tile nd_read_fn(nd_reader *reader, nd_tile tile);

static inline nd_tile nd_read_rows(nd_reader *reader, nd_tile tile) { return nd_read(reader, tile, false); }

static inline nd_tile nd_read_columns(nd_reader *reader, nd_tile tile) {
    return nd_transposed(nd_read(reader, nd_transposed(tile), false));
}

/* With plain rows or plain columns, whichever is less trouble. */
static inline nd_tile nd_read_as_stored(nd_reader *reader, nd_tile tile) {
    return nd_is_column_major(tile) ? nd_read_columns(reader, tile) : nd_read(reader, tile, false);
}

/* The operand of a Gram matrix is read once. */
static inline void nd_read_slice(nd_block_product *slice, nd_workspace *space, nd_read_fn *read_a, nd_read_fn *read_b) {
    nd_tile a = slice->a, b = slice->b;
    slice->b = read_b(&space->b, b);
    slice->a = nd_same_tile(a, nd_transposed(b)) ? nd_transposed(slice->b) : read_a(&space->a, a);
    slice->a.conjugated = a.conjugated;
    slice->b.conjugated = b.conjugated;
}

static inline int64_t nd_lanes(const nd_product_plan *plan) {
    return nd_max(1, nd_kernels->vector_bytes / nd_itemsize(plan->dtype));
}

/* What decides between engines. The larger operand is read as it is stored; the smaller one is cheap to rearrange. */
typedef struct {
    int64_t few, many, depth; /* the shorter and the longer side of the result, and the summed axis */
    bool along_depth;         /* the larger operand is stored along the summed axis */
} nd_outline;

static inline nd_outline nd_outline_of(const nd_product_plan *plan) {
    int64_t m = plan->out.rows, n = plan->out.cols;
    nd_tile large = m >= n ? plan->a : nd_transposed(plan->b);
    return (nd_outline){nd_min(m, n), nd_max(m, n), plan->a.cols,
                        nd_stride_rank(large.col_stride) <= nd_stride_rank(large.row_stride)};
}

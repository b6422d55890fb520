/* What the product kernels are given. */
#pragma once

#include "geometry/tile.h"

/* c = alpha * a @ b, added to c if `accumulate`, for `count` sets of operands. Rows of c are plain. */
typedef struct {
    nd_tile a, b, c;
    double alpha[2];
    bool accumulate;
    nd_part part;
    int64_t count, a_step, b_step, c_step;
    bool prefetch_to_l2; /* and no nearer; only the matrix-vector kernels heed it */
} nd_block_product;

/* The terms that one lane of a narrow kernel adds in a row. The Gram and matrix-vector kernels then set the sum aside,
 * and the others are given no more. It is a term of the error bound. */
#define ND_KERNEL_RUN 128

typedef void nd_product_fn(const nd_block_product *product);

#define ND_COLUMNS_TOGETHER 8

/* For one product of a matrix, which has plain rows or plain columns, and a dense column. So is c. */
typedef struct {
    nd_product_fn *by_rows;
    nd_product_fn *by_columns; /* it adds ND_COLUMNS_TOGETHER to each other, and then to c */
} nd_matrix_vector_kernels;

/* Memory that will be needed soon. A kernel asks for `pace` lines of it at every turn of ND_TURN_TERMS, so that it
 * arrives while the arithmetic goes on. All at once, the requests would stall that. */
typedef struct {
    uintptr_t row;
    int64_t offset, row_bytes, row_stride, rows_left, pace;
} nd_upcoming;

#define ND_TURN_TERMS 16

/* The vectors across a block of the packed kernel. With four or eight rows their sums take three quarters of the
 * registers, and the rows divide a vector, so that a Gram matrix finds its left operand within its right. */
#define ND_BLOCK_VECTORS 3

/* A right operand as strips that are one vector wide. */
typedef struct {
    const char *data;
    int64_t row_stride, strip_stride;
} nd_strips;

typedef struct {
    const char *data;
    int64_t row_stride, col_stride;
} nd_strided;

/* c = alpha * a @ b, added to c if `accumulate`, for up to a band of rows. A whole band of a is read. */
typedef struct {
    nd_strided a;
    nd_strips b;
    char *c;
    int64_t c_stride, rows, cols, depth;
    double alpha;
    bool accumulate;
    nd_upcoming upcoming[2];
} nd_band;

typedef struct {
    int64_t band_rows;
    int64_t left_width; /* the rows of a left operand that make one strip; a multiple of band_rows */
    /* Each fills strips that lie `stride` apart, padded with zeros. `b` has plain rows or columns, and `a` has plain
     * columns. A complex b takes two rows for each of its own, and the conjugation of both operands. */
    void (*pack_left)(char *to, int64_t stride, const nd_tile *a);
    void (*pack_right)(char *to, int64_t stride, const nd_tile *b, bool conjugate_a);
    void (*multiply)(nd_band *band);
} nd_packed_kernels;

/* Matrices as BLAS wants them: aligned, with either whole columns or whole rows contiguous. */
#pragma once

#include "access/stream.h"

typedef struct {
    char *data;
    int64_t rows, cols;
    int64_t leading; /* elements from one column to the next, or from one row to the next if row_major */
    nd_dtype dtype;
    bool row_major;
    bool conjugated;         /* stands for the conjugate of what is stored; never set on a matrix being written */
    const nd_stream *stream; /* set only if it is on disk and has not been announced: see staging.h */
} nd_matrix;

typedef struct {
    int64_t begin, end;
} nd_range;

static inline nd_matrix nd_dense_matrix(void *data, int64_t rows, int64_t cols, nd_dtype dtype) {
    return (nd_matrix){data, rows, cols, nd_max(rows, 1), dtype};
}

/* Both steps are in elements. */
static inline int64_t nd_step_down(nd_matrix a) { return a.row_major ? a.leading : 1; }
static inline int64_t nd_step_across(nd_matrix a) { return a.row_major ? 1 : a.leading; }

static inline char *nd_element(nd_matrix a, int64_t row, int64_t col) {
    return a.data + (row * nd_step_down(a) + col * nd_step_across(a)) * nd_itemsize(a.dtype);
}

/* Single elements of a float32 or float64 matrix. */
static inline double nd_real_at(nd_matrix a, int64_t row, int64_t col) {
    const void *element = nd_element(a, row, col);
    return a.dtype == ND_F32 ? *(const float *)element : *(const double *)element;
}

static inline void nd_set_real(nd_matrix a, int64_t row, int64_t col, double value) {
    void *element = nd_element(a, row, col);
    if (a.dtype == ND_F32)
        *(float *)element = (float)value;
    else
        *(double *)element = value;
}

/* At most rows by cols, starting at (row, col). */
static inline nd_matrix nd_submatrix(nd_matrix a, int64_t row, int64_t col, int64_t rows, int64_t cols) {
    a.data = nd_element(a, row, col);
    a.rows = nd_min(rows, a.rows - row);
    a.cols = nd_min(cols, a.cols - col);
    return a;
}

static inline nd_matrix nd_row_range(nd_matrix a, int64_t begin, int64_t end) {
    return nd_submatrix(a, begin, 0, end - begin, a.cols);
}

static inline nd_matrix nd_column_range(nd_matrix a, int64_t begin, int64_t end) {
    return nd_submatrix(a, 0, begin, a.rows, end - begin);
}

static inline nd_matrix nd_transpose(nd_matrix a) {
    return (nd_matrix){a.data, a.cols, a.rows, a.leading, a.dtype, !a.row_major, a.conjugated, a.stream};
}

static inline nd_matrix nd_conjugate(nd_matrix a) {
    a.conjugated = !a.conjugated;
    return a;
}

static inline nd_matrix nd_adjoint(nd_matrix a) { return nd_conjugate(nd_transpose(a)); }

static inline nd_tile nd_matrix_tile(nd_matrix a) {
    int64_t item = nd_itemsize(a.dtype);
    return (nd_tile){a.data, a.rows, a.cols, nd_step_down(a) * item, nd_step_across(a) * item, a.dtype};
}

static inline void nd_copy_matrix(nd_matrix to, nd_matrix from) {
    nd_tile_convert(nd_matrix_tile(to), nd_matrix_tile(from));
}

/* Which part of a square matrix holds a triangular one. The rest is never read. */
typedef enum { ND_UPPER, ND_LOWER, ND_UNIT_LOWER } nd_triangle;

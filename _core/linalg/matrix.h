/* Tiles as the factorizations see them. Each is aligned and has either plain columns or plain rows, as LAPACK wants. */
#pragma once

#include "access/convert.h"

typedef struct {
    int64_t begin, end;
} nd_range;

/* Which part of a square matrix holds a triangular one. The rest is never read. */
typedef enum { ND_UPPER, ND_LOWER, ND_UNIT_LOWER } nd_triangle;

/* Dense and column-major. */
static inline nd_tile nd_dense_matrix(void *data, int64_t rows, int64_t cols, nd_dtype dtype) {
    return nd_transposed(nd_dense_tile(data, cols, rows, dtype));
}

static inline nd_tile nd_row_range(nd_tile a, int64_t begin, int64_t end) {
    return nd_subtile(a, begin, 0, end - begin, a.cols);
}

static inline nd_tile nd_column_range(nd_tile a, int64_t begin, int64_t end) {
    return nd_columns(a, begin, end - begin);
}

static inline nd_tile nd_adjoint(nd_tile a) { return nd_conjugate(nd_transposed(a)); }

/* As a single row. */
static inline nd_tile nd_diagonal(nd_tile a) {
    return (nd_tile){a.data, 1, nd_min(a.rows, a.cols), nd_itemsize(a.dtype), a.row_stride + a.col_stride, a.dtype};
}

static inline void nd_set_diagonal_to_one(nd_tile a) {
    nd_tile diagonal = nd_diagonal(a);
    if (diagonal.cols > 0) nd_tile_convert(diagonal, (nd_tile){&(char){1}, 1, diagonal.cols, 0, 0, ND_U8});
}

static inline double _Complex nd_value_at(nd_tile a, int64_t row, int64_t col) {
    double _Complex value;
    nd_tile_convert(nd_dense_tile(&value, 1, 1, ND_C128), nd_subtile(a, row, col, 1, 1));
    return value;
}

/* Single elements of a float32 or float64 matrix. */
static inline double nd_real_at(nd_tile a, int64_t row, int64_t col) {
    const void *element = nd_element(a, row, col);
    return a.dtype == ND_F32 ? *(const float *)element : *(const double *)element;
}

static inline void nd_set_real(nd_tile a, int64_t row, int64_t col, double value) {
    void *element = nd_element(a, row, col);
    if (a.dtype == ND_F32)
        *(float *)element = (float)value;
    else
        *(double *)element = value;
}

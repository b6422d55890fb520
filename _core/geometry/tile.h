/* Tiles: the two-dimensional pieces in which data moves between arrays and kernels. */
#pragma once

#include "layout.h"

typedef struct {
    char *data;
    int64_t rows, cols;
    int64_t row_stride, col_stride; /* in bytes */
    nd_dtype dtype;
    bool conjugated; /* it stands for the conjugate of what is stored. Only products and linalg/ set or heed this */
} nd_tile;

/* Which part of a square result is wanted. The rest may be written too. */
typedef enum { ND_WHOLE, ND_LOWER_PART, ND_UPPER_PART } nd_part;

static inline nd_tile nd_dense_tile(void *data, int64_t rows, int64_t cols, nd_dtype dtype) {
    return (nd_tile){data, rows, cols, cols * nd_itemsize(dtype), nd_itemsize(dtype), dtype};
}

/* A one-dimensional array as a single row. */
static inline nd_tile nd_row_tile(const nd_array *x) {
    return (nd_tile){x->data, 1, x->shape[0], 0, x->strides[0], x->dtype};
}

/* The last two axes of an array. */
static inline nd_tile nd_first_matrix(const nd_array *x) {
    int row = x->ndim - 2, col = x->ndim - 1;
    return (nd_tile){x->data, x->shape[row], x->shape[col], x->strides[row], x->strides[col], x->dtype};
}

static inline nd_tile nd_transposed(nd_tile t) {
    return (nd_tile){t.data, t.cols, t.rows, t.col_stride, t.row_stride, t.dtype, t.conjugated};
}

static inline nd_tile nd_conjugate(nd_tile t) {
    t.conjugated ^= nd_is_complex(t.dtype);
    return t;
}

static inline char *nd_element(nd_tile t, int64_t row, int64_t col) {
    return t.data + row * t.row_stride + col * t.col_stride;
}

/* At most rows by cols, starting at (row, col). */
static inline nd_tile nd_subtile(nd_tile t, int64_t row, int64_t col, int64_t rows, int64_t cols) {
    t.data = nd_element(t, row, col);
    t.rows = nd_min(rows, t.rows - row);
    t.cols = nd_min(cols, t.cols - col);
    return t;
}

/* At most n columns, starting at `first`. */
static inline nd_tile nd_columns(nd_tile t, int64_t first, int64_t n) { return nd_subtile(t, 0, first, t.rows, n); }

/* Whether a kernel can use each row where it lies. */
static inline bool nd_has_plain_rows(nd_tile t) {
    uint64_t addresses = (uintptr_t)t.data | (uint64_t)(t.rows > 1 ? t.row_stride : 0);
    return (t.cols == 1 || t.col_stride == nd_itemsize(t.dtype)) &&
           (addresses & (uint64_t)(nd_component_size(t.dtype) - 1)) == 0;
}

/* Whether a kernel can use the whole tile as one row. */
static inline bool nd_is_dense(nd_tile t) {
    return nd_has_plain_rows(t) && (t.rows == 1 || t.row_stride == t.cols * nd_itemsize(t.dtype));
}

/* Whether going down a column stays closer in memory than going along a row. */
static inline bool nd_is_column_major(nd_tile t) {
    return t.rows > 1 && t.cols > 1 && nd_stride_rank(t.row_stride) < nd_stride_rank(t.col_stride);
}

static inline bool nd_same_tile(nd_tile a, nd_tile b) {
    return a.data == b.data && a.rows == b.rows && a.cols == b.cols && a.row_stride == b.row_stride &&
           a.col_stride == b.col_stride && a.dtype == b.dtype;
}

static inline nd_span nd_tile_span(nd_tile t) {
    int64_t down = (t.rows - 1) * t.row_stride, across = (t.cols - 1) * t.col_stride;
    return (nd_span){t.data + nd_min(down, 0) + nd_min(across, 0),
                     t.data + nd_max(down, 0) + nd_max(across, 0) + nd_itemsize(t.dtype)};
}

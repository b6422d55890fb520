/* One level of a tree of QR factorizations: each chunk of a matrix's rows is replaced by its triangle. */
#pragma once

#include "geometry/layout.h"

typedef struct {
    /* Stacks of any layout and dtype, with the same leading axes. `a` is (m, n) and not empty. `b` is (m, k), or NULL.
     */
    const nd_array *a, *b;
    /* For each chunk in turn, n rows: its R. With `b` they go on with Q.H @ b, and one more row has, below those, the
     * norms of the rest of b. */
    const nd_array *triangles;
    const nd_array *q; /* receives each chunk's Q, unless NULL. No chunk then has under n rows */
    nd_dtype dtype;    /* to compute in */
    int64_t chunk_rows;
} nd_tall_request;

/* NaN or infinity in a chunk leaves some in its triangle. Nothing else overflows unless the triangle does. */
nd_status nd_triangularize(const nd_tall_request *request);

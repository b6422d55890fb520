/* The schedule of a right-looking factorization. The columns are cut into panels; each is factored, and then
 * applied to all those on its right. */
#pragma once

#include "matrix.h"

typedef struct {
    nd_tile a;
    int64_t width; /* of a panel */
    int threads;
    void *context;
    nd_status (*factor)(nd_tile a, nd_range panel, void *context);
    nd_status (*apply)(nd_tile a, nd_range panel, nd_range columns, void *context);
} nd_panel_method;

/* A width that gives gemm long sums, and yet leaves the threads enough panels to share. */
int64_t nd_panel_width(int64_t order);

nd_status nd_factor_panels(const nd_panel_method *method);

/* The schedule of a left-looking factorization of a matrix on disk. A wide panel of columns is held in memory, brought
 * up to date by those on its left, factored and written back. So each element is written once, and the reading is all
 * by large products. */
#pragma once

#include "staging.h"

typedef struct nd_held_method nd_held_method;

struct nd_held_method {
    nd_tile a, source; /* panels are read from `source`, which may be `a` */
    int64_t width;
    nd_part part; /* with the lower one, a panel is held from its diagonal down */
    nd_means means;
    void *context;
    nd_status (*factor)(const nd_held_method *method, nd_range panel, nd_tile held);
};

/* What the memory limit has room for. */
int64_t nd_held_width(nd_tile a);

nd_status nd_factor_held_panels(const nd_held_method *method);

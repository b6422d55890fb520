/* A matrix product as a source. Each tile is multiplied when it is read, by the thread that wants it. */
#pragma once

#include "source.h"

/* The source is (..., m, n), and its two operands (..., m, k) and (..., k, n), with the same batch axes. */
typedef struct {
    nd_source source;
    nd_dtype working; /* as in nd_product */
} nd_lazy_product;

nd_fill_fn nd_fill_product;

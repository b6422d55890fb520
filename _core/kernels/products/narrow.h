/* Products with few rows or columns, where packing for BLAS would cost more than the arithmetic. Each kernel
 * covers its result with blocks whose accumulators fill the registers; block sizes are compile-time
 * constants. Sums of products wrap alike in every integer type, so the unsigned ones serve for all. */
#pragma once

#include "kernels/vector.h"

/* The operands of one product of the batch. */
typedef struct {
    const char *a, *b;
    char *c;
} Operands;

INLINE Operands operands_at(const nd_block_product *p, int64_t item) {
    return (Operands){p->a.data + item * p->a_step, p->b.data + item * p->b_step, p->c.data + item * p->c_step};
}

/* Stacks of tiny real matrices, for which a call of LAPACK would take far longer than the arithmetic. */
#pragma once

#include "kernels/linalg/tiny.h"

typedef struct {
    nd_tiny_method method;
    /* Stacks with one leading axis, of any layout and dtype. Results that are not wanted are NULL. */
    const nd_array *stacks[ND_TINY_OPERANDS];
} nd_tiny_request;

/* ND_VALUE_ERROR if the kernel declines a matrix. Those of methods.h then take it, or say what is wrong with it. */
nd_status nd_run_on_tiny_stacks(const nd_tiny_request *request);

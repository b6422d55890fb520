/* Elementwise operations: broadcasting, casts, tiling, threads and streaming around a plain loop. */
#pragma once

#include "kernels/kernels.h"

#define ND_MAX_INPUTS 3

typedef struct {
    nd_map_fn *loop;
    const void *context;
    int inputs;
    int cost; /* as in ops.h */
    nd_dtype out_dtype, in_dtypes[ND_MAX_INPUTS];
} nd_map_kernel;

/* The inputs broadcast to `out`, and overlap it element for element or not at all. */
nd_status nd_map(const nd_map_kernel *kernel, const nd_array *out, const nd_array *const *in);

/* out[...] = x, with a cast. */
nd_status nd_copy(const nd_array *out, const nd_array *x);

/* The same into fresh ND_FILL_SPARSE storage: on disk, blocks of zeros stay holes and cost nothing. */
nd_status nd_copy_sparse(const nd_array *out, const nd_array *x);

/* Reverses the bytes of each real component. */
nd_status nd_swap_bytes(const nd_array *out, const nd_array *x);

/* The loop that does it; its context is the nd_dtype. */
nd_map_fn nd_swap_components;

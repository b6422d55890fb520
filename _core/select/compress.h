/* Selection by a mask, in two steps so that the caller can allocate the result in between. */
#pragma once

#include "access/flat.h"

typedef struct {
    nd_flat mask;
    int64_t size, chunk, chunks;
    int64_t total;   /* how many elements are true */
    nd_block starts; /* where each chunk's results begin */
} nd_mask;

/* Counts the non-zero elements of an array of any dtype. Close the mask even if this fails. */
nd_status nd_mask_open(nd_mask *mask, const nd_array *array);
void nd_mask_close(nd_mask *mask);

/* Writes the elements of `x`, which has the mask's shape, or their flat positions if it is NULL, to the
 * one-dimensional `out`. */
nd_status nd_compress(const nd_mask *mask, const nd_array *out, const nd_array *x);

/* An array of any layout, read as if it were flattened in C order. */
#pragma once

#include "geometry/plan.h"
#include "stream.h"

typedef struct {
    const nd_array *array;
    nd_stream stream;
    nd_plan plan;
} nd_flat;

nd_status nd_flat_open(nd_flat *flat, const nd_array *array);

/* Elements `first` to `first + n`, contiguous and in the reader's dtype. */
const void *nd_flat_read(const nd_flat *flat, nd_reader *reader, int64_t first, int64_t n);

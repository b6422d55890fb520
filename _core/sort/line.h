/* A line of an array, which is its elements along one axis, seen as keys. */
#pragma once

#include "geometry/plan.h"
#include "words.h"

/* The dtype in which values of `dtype` are sorted: the same, widened to 32 bits. */
static inline nd_dtype nd_key_dtype(nd_dtype dtype) {
    return nd_itemsize(dtype) >= 4 ? dtype : nd_is_inexact(dtype) ? ND_F32 : ND_I32;
}

typedef struct {
    nd_tile values;
    const nd_stream *stream;
    nd_dtype key_dtype;
    bool descending;
    bool alone;        /* no other lines are keeping the threads busy */
    atomic_bool lossy; /* it holds -0.0 or an unusual NaN, which keys do not preserve */
} nd_line;

static inline nd_dtype nd_word_dtype(nd_dtype key_dtype) { return nd_itemsize(key_dtype) == 4 ? ND_U32 : ND_U64; }

/* An nd_word_source's `produce`, with an nd_line as its context. */
void nd_line_keys(void *line, nd_stream *stream, int64_t first, int64_t n, void *keys);

/* The same, widened to 64 bits. */
void nd_line_wide_keys(void *line, nd_stream *stream, int64_t first, int64_t n, void *keys);

typedef nd_status nd_line_fn(nd_line *line, nd_words out);

nd_status nd_each_line(const nd_array *out, const nd_array *x, bool descending, nd_line_fn *work);

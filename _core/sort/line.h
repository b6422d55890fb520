/* What sort.c, argsort.c and top_k.c share: a lane of the input, seen as keys. */
#pragma once

#include "words.h"

typedef struct {
    nd_tile values;
    const nd_stream *stream;
    nd_dtype key_dtype;
    bool descending;
    bool alone;        /* no other lanes are keeping the threads busy */
    atomic_bool lossy; /* it holds -0.0 or an unusual NaN, which keys do not preserve */
} nd_lane;

static inline nd_dtype nd_word_dtype(nd_dtype key_dtype) { return nd_itemsize(key_dtype) == 4 ? ND_U32 : ND_U64; }

/* An nd_word_source's `produce`, with an nd_lane as its context. */
void nd_lane_keys(void *lane, nd_stream *stream, int64_t first, int64_t n, void *keys);

/* The same, widened to 64 bits. */
void nd_lane_wide_keys(void *lane, nd_stream *stream, int64_t first, int64_t n, void *keys);

typedef nd_status nd_lane_fn(nd_lane *lane, nd_words out);

nd_status nd_each_lane(const nd_array *out, const nd_array *x, bool descending, nd_lane_fn *work);

/* The positions of the first out.n keys. */
nd_status nd_select_first(nd_lane *lane, nd_words out);

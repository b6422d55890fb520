/* Sorts unsigned words of 32 or 64 bits, of any number, in parallel and in bounded memory. */
#pragma once

#include "access/stream.h"

#define ND_WORD_BLOCK 2048

/* Sorts a run that is in memory; these are NumPy's vectorised sorts. Set once, at start-up. */
typedef int nd_run_sorter(void *words, intptr_t n, void *unused);
void nd_words_set_sorters(nd_run_sorter *for_32_bits, nd_run_sorter *for_64_bits);

typedef struct {
    char *data;
    int64_t n;
    nd_dtype dtype; /* ND_U32 or ND_U64 */
    const nd_stream *stream;
} nd_words;

static inline nd_words nd_word_range(nd_words words, int64_t first, int64_t n) {
    return (nd_words){words.data + first * nd_itemsize(words.dtype), nd_min(n, words.n - first), words.dtype,
                      words.stream};
}

static inline nd_tile nd_word_tile(nd_words words) { return nd_dense_tile(words.data, 1, words.n, words.dtype); }

static inline uint64_t nd_word_at(const void *words, nd_dtype dtype, int64_t i) {
    return dtype == ND_U32 ? ((const uint32_t *)words)[i] : ((const uint64_t *)words)[i];
}

/* Makes words on demand, at most ND_WORD_BLOCK at a time and from any thread, so that they need not be stored
 * before they are sorted. `produce` gets the calling task's copy of `stream`. */
typedef struct {
    void (*produce)(void *context, nd_stream *stream, int64_t first, int64_t n, void *words);
    void *context;
    const nd_stream *stream;
} nd_word_source;

typedef struct {
    uint64_t low, high;
} nd_word_bounds;

nd_status nd_bound_words(const nd_word_source *source, int64_t n, nd_dtype dtype, nd_word_bounds *bounds);

/* Stores the source's words in `out`. A source may read the very words that it replaces. */
nd_status nd_write_words(nd_words out, const nd_word_source *source);

/* Fills `out` with the source's words in order, or sorts it in place if `source` is NULL. `alone` says that
 * no other sort is keeping the threads busy. */
nd_status nd_sort_words(nd_words out, const nd_word_source *source, bool alone);

/* The first position from which sorted words are at least `word`. */
int64_t nd_first_at_least(nd_words words, uint64_t word);

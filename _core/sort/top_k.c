/* The first few keys of a line, in one pass: a heap holds the best so far, with the worst of them on top. */
#include "top_k.h"

#include "kernels/kernels.h"
#include "runtime/pool.h"

#define GLANCE 64 /* keys ruled out at a time by their minimum */

typedef struct {
    uint64_t key;
    int64_t position;
} entry;

static bool comes_after(entry a, entry b) { return a.key > b.key || (a.key == b.key && a.position > b.position); }

static void replace_top(entry *heap, int64_t size, entry new) {
    int64_t at = 0;
    for (int64_t child = 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && comes_after(heap[child + 1], heap[child]);
        if (!comes_after(heap[child], new)) break;
        heap[at] = heap[child];
    }
    heap[at] = new;
}

static nd_status fill_heap(nd_line *line, entry *heap, int64_t size) {
    nd_stream stream = *line->stream;
    nd_dtype dtype = nd_word_dtype(line->key_dtype);
    _Alignas(64) uint64_t keys[ND_WORD_BLOCK];
    for (int64_t i = 0; i < size; i++) heap[i] = (entry){UINT64_MAX, INT64_MAX};
    for (int64_t first = 0; first < line->values.cols; first += ND_WORD_BLOCK) {
        int64_t n = nd_min(ND_WORD_BLOCK, line->values.cols - first);
        nd_line_keys(line, &stream, first, n, keys);
        for (int64_t at = 0; at < n; at += GLANCE) {
            nd_word_bounds bounds = {UINT64_MAX, 0};
            int64_t end = nd_min(at + GLANCE, n);
            nd_kernels->widen_bounds[dtype == ND_U64]((char *)keys + at * nd_itemsize(dtype), end - at, &bounds.low,
                                                      &bounds.high);
            if (!comes_after(heap[0], (entry){bounds.low, first + at})) continue;
            for (int64_t i = at; i < end; i++) {
                entry candidate = {nd_word_at(keys, dtype, i), first + i};
                if (comes_after(heap[0], candidate)) replace_top(heap, size, candidate);
            }
        }
        if (first % (64 * ND_WORD_BLOCK) == 63 * ND_WORD_BLOCK) ND_TRY(nd_poll());
    }
    return ND_OK;
}

nd_status nd_select_first(nd_line *line, nd_words out) {
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, out.n * (int64_t)sizeof(entry)));
    entry *heap = (entry *)scratch.data;
    nd_status status = fill_heap(line, heap, out.n);
    nd_stream stream = *out.stream;
    nd_stream_enter(&stream, nd_word_tile(out));
    for (int64_t size = out.n; size > 0 && status == ND_OK; size--) {
        ((int64_t *)out.data)[size - 1] = heap[0].position;
        replace_top(heap, size - 1, heap[size - 1]);
    }
    nd_block_release(&scratch);
    return status;
}

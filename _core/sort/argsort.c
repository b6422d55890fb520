/* A stable argsort from an unstable sort of words.
 *
 * Each word holds a position in its low bits and as much of the key as fits above it, so ties fall in order
 * of position. Where some of the key did not fit, each run of equal leading parts is ordered again by the
 * rest. */
#include "kernels/kernels.h"
#include "line.h"
#include "access/lookup.h"
#include "runtime/pool.h"
#include "short.h"
#include "sort.h"

#define MOST_PARTS 256
#define STEP 65536 /* words that are announced at once, and the fewest for a task */
#define NEARBY 16  /* words that are looked through before searching */

typedef struct {
    nd_line *line;
    nd_words words;
    bool reordered; /* the words already hold positions; otherwise word i is for position i */
    int position_bits, dropped_bits;
    uint64_t lowest_key;
    int64_t parts, part_starts[MOST_PARTS + 1]; /* cut between runs, for the threads */
} range;

static uint64_t position_mask(const range *range) { return ((uint64_t)1 << range->position_bits) - 1; }

static const uint64_t *enter_words(nd_words words, int64_t first, int64_t n) {
    nd_words part = nd_word_range(words, first, n);
    nd_stream stream = *words.stream;
    nd_stream_enter(&stream, nd_word_tile(part));
    return (const uint64_t *)part.data;
}

static void produce_keys(void *context, nd_stream *stream, int64_t first, int64_t n, void *keys) {
    const range *range = context;
    nd_line *line = range->line;
    if (!range->reordered) {
        nd_line_wide_keys(line, stream, first, n, keys);
        return;
    }
    const uint64_t *words = enter_words(range->words, first, n);
    int64_t offsets[ND_WORD_BLOCK], values[ND_WORD_BLOCK];
    for (int64_t i = 0; i < n; i++) offsets[i] = (int64_t)(words[i] & position_mask(range)) * line->values.col_stride;
    int64_t item = nd_itemsize(line->values.dtype);
    nd_gather_items(stream, (nd_items){line->values.data, offsets, n, item}, (char *)values, item);
    nd_line gathered = {nd_dense_tile(values, 1, n, line->values.dtype), .key_dtype = line->key_dtype,
                        .descending = line->descending};
    nd_line_wide_keys(&gathered, &(nd_stream){0}, 0, n, keys);
}

static void produce_words(void *context, nd_stream *stream, int64_t first, int64_t n, void *out) {
    const range *range = context;
    uint64_t *words = out, lowest = range->lowest_key, mask = position_mask(range);
    int dropped = range->dropped_bits, bits = range->position_bits;
    produce_keys(context, stream, first, n, words);
    const uint64_t *previous = range->reordered ? (const uint64_t *)range->words.data + first : NULL;
    for (int64_t i = 0; i < n; i++)
        words[i] = (words[i] - lowest) >> dropped << bits | (previous ? previous[i] & mask : (uint64_t)(first + i));
}

static nd_status order_range(nd_line *line, nd_words words, int position_bits, bool reordered);

/* The end of the run that word `at` is in, given that the words from there to `limit` are still in order.
 * Most runs are short, so look close by before searching. */
static int64_t run_end(const range *range, int64_t at, int64_t limit) {
    const uint64_t *words = (const uint64_t *)range->words.data;
    uint64_t last = words[at] | position_mask(range);
    for (int64_t end = at + 1; end < at + NEARBY; end++)
        if (end == limit || words[end] > last) return end;
    return last == UINT64_MAX ? limit : at + nd_first_at_least(nd_word_range(range->words, at, limit - at), last + 1);
}

static nd_status order_runs(void *context, int64_t part) {
    const range *range = context;
    const uint64_t *words = (const uint64_t *)range->words.data;
    int64_t end = range->part_starts[part + 1];
    for (int64_t at = range->part_starts[part], entered = at; at + 1 < end;) {
        if (at >= entered) {
            enter_words(range->words, at, STEP);
            entered = at + STEP;
            if (range->words.n > STEP) ND_TRY(nd_poll());
        }
        if ((words[at] ^ words[at + 1]) >> range->position_bits) {
            at++;
            continue;
        }
        int64_t next = run_end(range, at, end);
        ND_TRY(order_range(range->line, nd_word_range(range->words, at, next - at), range->position_bits, true));
        at = next;
    }
    return ND_OK;
}

static nd_status order_range(nd_line *line, nd_words words, int position_bits, bool reordered) {
    range range;
    range.line = line;
    range.words = words;
    range.reordered = reordered;
    range.position_bits = position_bits;
    range.dropped_bits = 0;
    range.lowest_key = 0;
    if (8 * nd_itemsize(line->key_dtype) + position_bits > 64) {
        nd_word_bounds keys;
        ND_TRY(nd_bound_words(&(nd_word_source){produce_keys, &range, line->stream}, words.n, ND_U64, &keys));
        if (keys.low == keys.high && reordered) return ND_OK;
        range.lowest_key = keys.low;
        range.dropped_bits = (int)nd_max(0, position_bits - __builtin_clzll((keys.high - keys.low) | 1));
    }
    nd_word_source source = {produce_words, &range, line->stream};
    if (reordered) ND_TRY(nd_write_words(words, &source));
    ND_TRY(nd_sort_words(words, reordered ? NULL : &source, line->alone));
    if (range.dropped_bits == 0) return ND_OK;

    range.parts = nd_clamp(words.n / STEP, 1, MOST_PARTS);
    range.part_starts[0] = 0;
    for (int64_t part = 1; part < range.parts; part++) {
        enter_words(words, words.n / range.parts * part, NEARBY);
        range.part_starts[part] = run_end(&range, words.n / range.parts * part, words.n);
    }
    range.part_starts[range.parts] = words.n;
    return nd_parallel(range.parts, order_runs, &range);
}

static nd_status keep_positions(void *context, int64_t index) {
    const range *range = context;
    uint64_t *words = (uint64_t *)enter_words(range->words, index * STEP, STEP), mask = position_mask(range);
    for (int64_t i = 0, n = nd_min(STEP, range->words.n - index * STEP); i < n; i++) words[i] &= mask;
    return ND_OK;
}

static nd_status argsort_line(nd_line *line, nd_words out) {
    range whole;
    whole.words = out;
    whole.position_bits = 64 - __builtin_clzll((uint64_t)(out.n - 1) | 1);
    ND_TRY(order_range(line, out, whole.position_bits, false));
    return nd_parallel(nd_ceil_div(out.n, STEP), keep_positions, &whole);
}

nd_status nd_argsort(const nd_array *out, const nd_array *x, bool descending) {
    if (nd_has_short_lines(x, true)) return nd_order_short_lines(out, x, descending, true);
    return nd_each_line(out, x, descending, argsort_line);
}

/* A long run is dealt into buckets by its leading bits, and the buckets are sorted independently. A bucket
 * that is still too long spans fewer bits than its parent, so dealing it again always ends. */
#include "words.h"

#include <string.h>

#include "kernels/kernels.h"
#include "runtime/pool.h"
#include "storage/lifetime.h"

#define LONGEST_RUN_BYTES (16 * ND_MIB) /* bounds both resident memory and the wait for Ctrl-C */
#define SHORTEST_DEAL (128 * 1024)      /* words; fewer are sorted in one piece */
#define DIGIT_BITS 13                   /* that are counted to lay out the buckets */
#define DIGITS (1 << DIGIT_BITS)
#define MOST_CHUNKS 64
#define MOST_BUCKETS 256    /* each is a stream of writes */
#define BUCKETS_ON_DISK 12  /* that are aimed for */
#define CHUNKS_PER_THREAD 4 /* to even out the threads */

static nd_run_sorter *sorters[2];

void nd_words_set_sorters(nd_run_sorter *for_32_bits, nd_run_sorter *for_64_bits) {
    sorters[0] = for_32_bits;
    sorters[1] = for_64_bits;
}

/* A pass over a source in parallel chunks, a block at a time. */
typedef struct pass {
    const nd_word_source *source;
    nd_words out;
    int64_t chunk, chunks;
    nd_status (*visit)(struct pass *pass, int64_t chunk, int64_t first, const void *words, int64_t n, nd_stream *out);

    nd_word_bounds bounds[MOST_CHUNKS];
    int shift;       /* a word's digit is (word - bounds[0].low) >> shift */
    int64_t *counts; /* [chunk][digit] */
    uint8_t *bucket_of;
    int64_t buckets, *bucket_starts;
    int64_t *cursors, *limits; /* [chunk][bucket] */
} pass;

static nd_status visit_chunk(void *context, int64_t chunk) {
    pass *pass = context;
    nd_stream in = *pass->source->stream, out = *pass->out.stream;
    _Alignas(64) uint64_t words[ND_WORD_BLOCK];
    int64_t end = nd_min((chunk + 1) * pass->chunk, pass->out.n);
    for (int64_t first = chunk * pass->chunk, blocks = 1; first < end; first += ND_WORD_BLOCK, blocks++) {
        int64_t n = nd_min(ND_WORD_BLOCK, end - first);
        pass->source->produce(pass->source->context, &in, first, n, words);
        ND_TRY(pass->visit(pass, chunk, first, words, n, &out));
        if (blocks % 16 == 0) ND_TRY(nd_poll());
    }
    return ND_OK;
}

static void start_pass(pass *pass, nd_words out, const nd_word_source *source) {
    pass->source = source;
    pass->out = out;
    pass->chunk =
        nd_max(16 * ND_WORD_BLOCK, nd_ceil_div(out.n, nd_min(MOST_CHUNKS, CHUNKS_PER_THREAD * nd_pool_threads())));
    pass->chunks = nd_ceil_div(out.n, pass->chunk);
}

static nd_status widen_bounds(pass *pass, int64_t chunk, int64_t first, const void *words, int64_t n, nd_stream *out) {
    nd_word_bounds *bounds = &pass->bounds[chunk];
    nd_kernels->widen_bounds[pass->out.dtype == ND_U64](words, n, &bounds->low, &bounds->high);
    return ND_OK;
}

static nd_status find_bounds(pass *pass) {
    for (int64_t chunk = 0; chunk < pass->chunks; chunk++) pass->bounds[chunk] = (nd_word_bounds){UINT64_MAX, 0};
    pass->visit = widen_bounds;
    ND_TRY(nd_parallel(pass->chunks, visit_chunk, pass));
    nd_word_bounds *all = &pass->bounds[0];
    for (int64_t chunk = 1; chunk < pass->chunks; chunk++)
        nd_kernels->widen_bounds[1](&pass->bounds[chunk], 2, &all->low, &all->high);
    return ND_OK;
}

nd_status nd_bound_words(const nd_word_source *source, int64_t n, nd_dtype dtype, nd_word_bounds *bounds) {
    static const nd_stream no_output;
    pass pass;
    start_pass(&pass, (nd_words){.n = n, .dtype = dtype, .stream = &no_output}, source);
    ND_TRY(find_bounds(&pass));
    *bounds = pass.bounds[0];
    return ND_OK;
}

static nd_status write_block(pass *pass, int64_t chunk, int64_t first, const void *words, int64_t n, nd_stream *out) {
    nd_store(out, nd_word_tile(nd_word_range(pass->out, first, n)),
             nd_dense_tile((void *)words, 1, n, pass->out.dtype));
    return ND_OK;
}

nd_status nd_write_words(nd_words out, const nd_word_source *source) {
    pass pass;
    start_pass(&pass, out, source);
    pass.visit = write_block;
    return nd_parallel(pass.chunks, visit_chunk, &pass);
}

/* The mask matters only if another thread changes the input between passes. */
static inline int64_t digit_of(uint64_t word, uint64_t low, int shift) {
    return (int64_t)((word - low) >> shift) & (DIGITS - 1);
}

static nd_status count_digits(pass *pass, int64_t chunk, int64_t first, const void *words, int64_t n, nd_stream *out) {
    int64_t *counts = pass->counts + chunk * DIGITS;
    uint64_t low = pass->bounds[0].low;
    int shift = pass->shift;
    nd_dtype dtype = pass->out.dtype;
    for (int64_t i = 0; i < n; i++) counts[digit_of(nd_word_at(words, dtype, i), low, shift)]++;
    return ND_OK;
}

static nd_status deal_block(pass *pass, int64_t chunk, int64_t first, const void *words, int64_t n, nd_stream *out) {
    int64_t *restrict cursors = pass->cursors + chunk * MOST_BUCKETS;
    const int64_t *limits = pass->limits + chunk * MOST_BUCKETS;
    const uint8_t *bucket_of = pass->bucket_of;
    nd_words to = pass->out;
    uint64_t low = pass->bounds[0].low;
    int shift = pass->shift;
    if (out->storage && (first - chunk * pass->chunk) % (64 * ND_WORD_BLOCK) == 0)
        for (int64_t bucket = 0; bucket < pass->buckets; bucket++)
            if (cursors[bucket] < to.n) nd_stream_enter(out, nd_word_tile(nd_word_range(to, cursors[bucket], 1)));
    for (int64_t i = 0; i < n; i++) {
        uint64_t word = nd_word_at(words, to.dtype, i);
        int bucket = bucket_of[digit_of(word, low, shift)];
        int64_t at = cursors[bucket]++;
        if (at >= limits[bucket]) return nd_fail(ND_VALUE_ERROR, "the array changed while it was being sorted");
        if (to.dtype == ND_U32)
            ((uint32_t *)to.data)[at] = (uint32_t)word;
        else
            ((uint64_t *)to.data)[at] = word;
    }
    return ND_OK;
}

/* Joins neighbouring digits into buckets of about `target` words, and gives each chunk its stretch of each. */
static void lay_out_buckets(pass *pass, int64_t target) {
    int64_t bucket = 0, filled = 0, position = 0;
    memset(pass->limits, 0, (size_t)pass->chunks * MOST_BUCKETS * sizeof *pass->limits);
    for (int64_t digit = 0; digit < DIGITS; digit++) {
        int64_t count = 0;
        for (int64_t chunk = 0; chunk < pass->chunks; chunk++) count += pass->counts[chunk * DIGITS + digit];
        if (count > 0 && filled > 0 && filled + count > target) bucket++, filled = 0;
        filled += count;
        pass->bucket_of[digit] = (uint8_t)bucket;
        for (int64_t chunk = 0; count > 0 && chunk < pass->chunks; chunk++)
            pass->limits[chunk * MOST_BUCKETS + bucket] += pass->counts[chunk * DIGITS + digit];
    }
    pass->buckets = bucket + 1;
    for (bucket = 0; bucket < pass->buckets; bucket++) {
        pass->bucket_starts[bucket] = position;
        for (int64_t at = bucket; at < pass->chunks * MOST_BUCKETS; at += MOST_BUCKETS) {
            pass->cursors[at] = position;
            position = pass->limits[at] += position;
        }
    }
    pass->bucket_starts[pass->buckets] = position;
}

static nd_words bucket_words(const pass *pass, int64_t bucket) {
    const int64_t *starts = pass->bucket_starts;
    return nd_word_range(pass->out, starts[bucket], starts[bucket + 1] - starts[bucket]);
}

static bool fits_one_run(nd_words words) { return words.n * nd_itemsize(words.dtype) <= LONGEST_RUN_BYTES; }

static nd_status sort_run(nd_words words) {
    nd_stream stream = *words.stream;
    nd_stream_enter(&stream, nd_word_tile(words));
    if (sorters[words.dtype == ND_U64](words.data, (intptr_t)words.n, NULL) == 0) return ND_OK;
    return nd_fail(ND_MEMORY_ERROR, "out of memory while sorting");
}

static nd_status sort_short_bucket(void *context, int64_t bucket) {
    nd_words words = bucket_words(context, bucket);
    return fits_one_run(words) ? sort_run(words) : ND_OK;
}

static nd_status deal_and_sort(pass *pass) {
    pass->visit = count_digits;
    ND_TRY(nd_parallel(pass->chunks, visit_chunk, pass));
    /* Two neighbouring buckets always exceed the target, so there are fewer than MOST_BUCKETS. On disk each
     * bucket of each thread holds a huge page, so there are fewer still. */
    lay_out_buckets(pass, nd_ceil_div(pass->out.n, pass->out.stream->storage ? BUCKETS_ON_DISK : MOST_BUCKETS / 2 - 1));
    pass->visit = deal_block;
    ND_TRY(nd_parallel(pass->chunks, visit_chunk, pass));
    ND_TRY(nd_parallel(pass->buckets, sort_short_bucket, pass));
    for (int64_t bucket = 0; bucket < pass->buckets; bucket++)
        if (!fits_one_run(bucket_words(pass, bucket))) ND_TRY(nd_sort_words(bucket_words(pass, bucket), NULL, true));
    return ND_OK;
}

static nd_status sort_in_buckets(nd_words out, const nd_word_source *source, nd_word_bounds bounds) {
    int64_t bucket_starts[MOST_BUCKETS + 1];
    pass pass = {.bounds = {bounds}, .bucket_starts = bucket_starts};
    start_pass(&pass, out, source);
    pass.shift = (int)nd_max(0, 64 - __builtin_clzll(bounds.high - bounds.low) - DIGIT_BITS);
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, pass.chunks * (DIGITS + 2 * MOST_BUCKETS) * 8 + DIGITS));
    pass.counts = memset(scratch.data, 0, (size_t)pass.chunks * DIGITS * 8);
    pass.cursors = pass.counts + pass.chunks * DIGITS;
    pass.limits = pass.cursors + pass.chunks * MOST_BUCKETS;
    pass.bucket_of = (uint8_t *)(pass.limits + pass.chunks * MOST_BUCKETS);
    nd_status status = deal_and_sort(&pass);
    nd_block_release(&scratch);
    return status;
}

static void produce_stored(void *context, nd_stream *stream, int64_t first, int64_t n, void *out) {
    const nd_words *words = context;
    nd_load(stream, nd_dense_tile(out, 1, n, words->dtype), nd_word_tile(nd_word_range(*words, first, n)));
}

static nd_status sort_from_copy(nd_words words, const nd_word_source *stored, nd_word_bounds bounds, nd_storage *room) {
    nd_array vector = {room->data, &words.n, (int64_t[]){nd_itemsize(words.dtype)}, room, words.dtype, 1};
    ND_OPEN(stream, &vector, ND_WRITE);
    nd_words copy = {room->data, words.n, words.dtype, &stream};
    ND_TRY(nd_write_words(copy, stored));
    return sort_in_buckets(words, &(nd_word_source){produce_stored, &copy, &stream}, bounds);
}

static nd_status sort_through_copy(nd_words words, const nd_word_source *stored, nd_word_bounds bounds) {
    nd_storage *room;
    ND_TRY(nd_storage_allocate(&room, words.n * nd_itemsize(words.dtype), ND_FILL_NONE));
    nd_status status = sort_from_copy(words, stored, bounds, room);
    nd_storage_free(room);
    return status;
}

nd_status nd_sort_words(nd_words out, const nd_word_source *source, bool alone) {
    if (fits_one_run(out) && !(alone && nd_pool_threads() > 1 && out.n >= SHORTEST_DEAL)) {
        if (source) ND_TRY(nd_write_words(out, source));
        return sort_run(out);
    }
    nd_word_source stored = {produce_stored, &out, out.stream};
    nd_word_bounds bounds;
    ND_TRY(nd_bound_words(source ? source : &stored, out.n, out.dtype, &bounds));
    if (bounds.low == bounds.high) return source ? nd_write_words(out, source) : ND_OK;
    return source ? sort_in_buckets(out, source, bounds) : sort_through_copy(out, &stored, bounds);
}

int64_t nd_first_at_least(nd_words words, uint64_t word) {
    int64_t low = 0, high = words.n;
    nd_stream stream = *words.stream;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        nd_stream_enter(&stream, nd_word_tile(nd_word_range(words, middle, 1)));
        if (nd_word_at(words.data, words.dtype, middle) < word)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

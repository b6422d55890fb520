/* The best few values of each line, in one pass over blocks of lines.
 *
 * A line has a shortlist, in the order of position. When that is full it is cut back to the k best, and from then on
 * only a value that beats the worst of those may join. Few do, so nearly all of the pass is one vector comparison. */
#include "sort.h"

#include <string.h>

#include "geometry/plan.h"
#include "kernels/kernels.h"
#include "line.h"
#include "runtime/pool.h"

enum { X, VALUES, POSITIONS, OPERANDS };

/* Tuned on the benchmarks' "neighbours" group. */
enum {
    FEWEST_SPARE = 32,          /* places on a shortlist beyond the k */
    PLAIN_BLOCK_AREA = 32768,   /* of an array that is not blocky */
    CROSSED_LINES = 256,        /* in a block of lines that lie across memory */
    BAND_BYTES = 4 * ND_MIB,    /* of shortlists */
    SEGMENT_PER_BEST = 64,      /* each segment starts its shortlists anew, which a shorter one would not repay */
    SHORTEST_SEGMENT = 1 << 18, /* in elements of the band */
    LONG_SEGMENT = 1 << 20,     /* along a line. Longer ones are cut, so that progress shows */
    MOST_TASKS_FOR_PROGRESS = 64,
};

typedef struct {
    const nd_array *arrays[OPERANDS];
    nd_stream streams[OPERANDS];
    nd_plan lines; /* bands are cut from axis 0 */
    nd_dtype dtype;
    bool descending;
    int64_t k, length, band, block, segments;
} top_job;

typedef struct {
    const top_job *job;
    nd_shortlist *lists;
    char *keys, *sorted; /* each with room for one list's */
    int64_t *placed;     /* for each rank, how many values that tie for it have been placed */
    char *best_values, *tile;
    int64_t *best_positions;
} workspace;

static int64_t full_count(int64_t k) { return k + nd_max(k, FEWEST_SPARE); }
static int64_t list_room(int64_t k) { return nd_round_up(full_count(k) + ND_SHORTLIST_STEP, 16); }

static nd_status sort_keys(const workspace *w, const nd_shortlist *list, nd_words *sorted) {
    static const nd_stream in_memory;
    nd_dtype dtype = w->job->dtype;
    nd_kernels->encode_keys[dtype](w->keys, list->values, list->count, w->job->descending);
    memcpy(w->sorted, w->keys, (size_t)(list->count * nd_itemsize(dtype)));
    *sorted = (nd_words){w->sorted, list->count, nd_word_dtype(dtype), &in_memory};
    return nd_sort_words(*sorted, NULL, false);
}

static nd_status cut_back(const workspace *w, nd_shortlist *list) {
    nd_words sorted;
    ND_TRY(sort_keys(w, list, &sorted));
    int64_t k = w->job->k, ties = 1;
    list->bound = nd_word_at(sorted.data, sorted.dtype, k - 1);
    while (ties < k && nd_word_at(sorted.data, sorted.dtype, k - 1 - ties) == list->bound) ties++;
    nd_kernels->cut_shortlist[w->job->dtype](list, w->keys, ties);
    return ND_OK;
}

/* `values` are those of a line from `position` on, and `seen` came before them. */
static nd_status offer(const workspace *w, nd_shortlist *list, const char *values, int64_t n, int64_t position,
                       int64_t seen) {
    const top_job *job = w->job;
    int64_t item = nd_itemsize(job->dtype), full = full_count(job->k),
            done = nd_clamp(full + ND_SHORTLIST_STEP - seen, 0, n);
    memcpy((char *)list->values + list->count * item, values, (size_t)(done * item));
    for (int64_t i = 0; i < done; i++) list->positions[list->count++] = position + i;
    while (done < n) {
        if (list->count >= full) ND_TRY(cut_back(w, list));
        done += nd_kernels->extend_shortlist[job->dtype](list, full, values + done * item, n - done, position + done,
                                                         job->descending);
    }
    return ND_OK;
}

/* Without a branch, since each would be a guess. The last of the k words is at least `key`. */
static int64_t count_below(nd_words sorted, int64_t k, uint64_t key) {
    int64_t below = 0;
    for (int64_t left = k; left > 1; left -= left / 2)
        below += nd_word_at(sorted.data, sorted.dtype, below + left / 2 - 1) < key ? left / 2 : 0;
    return below;
}

/* Each value goes to the first free place among those of its key, which keeps equal ones in order. */
static nd_status rank(const workspace *w, const nd_shortlist *list) {
    nd_words sorted;
    ND_TRY(sort_keys(w, list, &sorted));
    int64_t k = w->job->k, item = nd_itemsize(w->job->dtype);
    uint64_t worst = nd_word_at(sorted.data, sorted.dtype, k - 1);
    memset(w->placed, 0, (size_t)k * sizeof *w->placed);
    for (int64_t i = 0; i < list->count; i++) {
        uint64_t key = nd_word_at(w->keys, sorted.dtype, i);
        if (key > worst) continue;
        int64_t first = count_below(sorted, k, key), place = first + w->placed[first]++;
        if (place >= k) continue;
        memcpy(w->best_values + place * item, (const char *)list->values + i * item, (size_t)item);
        w->best_positions[place] = list->positions[i];
    }
    return ND_OK;
}

static nd_status scan(const workspace *w, nd_tile lines, int64_t first, int64_t end) {
    nd_reader reader = nd_reader_open(&w->job->streams[X], w->job->dtype, w->tile);
    for (int64_t at = first; at < end; at += w->job->block) {
        nd_tile block = nd_read(&reader, nd_columns(lines, at, nd_min(w->job->block, end - at)), false);
        ND_TRY(nd_poll());
        for (int64_t line = 0; line < block.rows; line++)
            ND_TRY(offer(w, &w->lists[line], nd_element(block, line, 0), block.cols, at, at - first));
    }
    return ND_OK;
}

static nd_status work_on(const workspace *w, int64_t first_line, int64_t count, int64_t segment) {
    const top_job *job = w->job;
    const nd_array *x = job->arrays[X];
    int64_t at[ND_MAX_OPERANDS], step = job->length / job->segments / job->block * job->block;
    nd_plan_offsets(&job->lines, first_line, at);
    nd_tile lines = {x->data + at[X], count, job->length, job->lines.strides[0][X], x->strides[x->ndim - 1], x->dtype};
    ND_TRY(scan(w, lines, segment * step, segment == job->segments - 1 ? job->length : (segment + 1) * step));

    nd_tile best[] = {[VALUES] = nd_dense_tile(w->best_values, 1, job->k, job->dtype),
                      [POSITIONS] = nd_dense_tile(w->best_positions, 1, job->k, ND_I64)};
    for (int64_t line = 0; line < count; line++) {
        ND_TRY(rank(w, &w->lists[line]));
        for (int i = VALUES; i <= POSITIONS; i++) {
            const nd_array *out = job->arrays[i];
            nd_stream stream = job->streams[i];
            char *data = out->data + at[i] + line * job->lines.strides[0][i] + segment * out->strides[out->ndim - 2];
            nd_store(&stream, (nd_tile){data, 1, job->k, 0, out->strides[out->ndim - 1], out->dtype}, best[i]);
        }
    }
    return ND_OK;
}

static void *carve(uintptr_t *free, int64_t bytes) {
    void *part = (void *)*free;
    *free += (uintptr_t)nd_round_up(bytes, 64);
    return part;
}

/* Returns the bytes that it takes. With NULL, that is all that it is good for. */
static int64_t lay_out(workspace *w, char *scratch) {
    const top_job *job = w->job;
    uintptr_t free = (uintptr_t)scratch;
    int64_t item = nd_itemsize(job->dtype), room = list_room(job->k);
    w->tile = carve(&free, job->band * job->block * item);
    w->lists = carve(&free, job->band * (int64_t)sizeof(nd_shortlist));
    w->keys = carve(&free, room * item);
    w->sorted = carve(&free, room * item);
    w->placed = carve(&free, job->k * 8);
    w->best_values = carve(&free, job->k * item);
    w->best_positions = carve(&free, job->k * 8);
    for (int64_t line = 0; line < job->band; line++) {
        nd_shortlist list = {.values = carve(&free, room * item)};
        list.positions = carve(&free, room * 8);
        if (scratch) w->lists[line] = list;
    }
    return (int64_t)(free - (uintptr_t)scratch);
}

static nd_status run_task(void *context, int64_t index) {
    const top_job *job = context;
    workspace w = {job};
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, lay_out(&w, NULL)));
    lay_out(&w, scratch.data);
    int64_t extent = job->lines.shape[0], across = nd_ceil_div(extent, job->band), band = index / job->segments;
    int64_t first = band % across * job->band;
    nd_status status =
        work_on(&w, band / across * extent + first, nd_min(job->band, extent - first), index % job->segments);
    nd_block_release(&scratch);
    return status;
}

/* The blocks decide the bits of a computed product, so they do not depend on the threads. Returns the number of bands.
 */
static int64_t plan_blocks(top_job *job, int operands) {
    const nd_array *x = job->arrays[X];
    nd_plan *lines = &job->lines;
    nd_plan_start(lines, operands);
    for (int axis = x->ndim - 2; axis >= 0; axis--) {
        int64_t strides[OPERANDS];
        for (int i = 0; i < operands; i++) strides[i] = job->arrays[i]->strides[axis];
        nd_plan_add_axis(lines, x->shape[axis], strides);
    }
    nd_plan_sort(lines, X);
    if (!nd_is_blocky(x->storage)) nd_plan_merge(lines);
    nd_plan_pad(lines, 1);

    job->length = x->shape[x->ndim - 1];
    int64_t area = nd_is_blocky(x->storage) ? ND_BLOCK_AREA : PLAIN_BLOCK_AREA;
    bool crossed = nd_stride_rank(lines->strides[0][X]) < nd_stride_rank(x->strides[x->ndim - 1]);
    int64_t band = nd_max(area / job->length, nd_is_blocky(x->storage) ? ND_BLOCK_SIDE : crossed ? CROSSED_LINES : 1);
    job->band = nd_even_piece(lines->shape[0], nd_clamp(BAND_BYTES / (16 * list_room(job->k)), 1, band));
    job->block = nd_min(nd_max(area / job->band / ND_SHORTLIST_STEP, 1) * ND_SHORTLIST_STEP, job->length);
    return nd_ceil_div(lines->shape[0], job->band) * (nd_plan_size(lines) / lines->shape[0]);
}

int64_t nd_top_k_segments(const nd_array *x, int64_t k) {
    top_job job = {{x}, .k = k};
    int64_t bands = plan_blocks(&job, 1), threads = nd_pool_threads(), segments = 1;
    while (bands * segments < 4 * threads && bands * segments % threads != 0) segments++;
    segments *= nd_max(nd_min(job.length / segments / LONG_SEGMENT, MOST_TASKS_FOR_PROGRESS / (bands * segments)), 1);
    int64_t shortest = nd_max(nd_max(k * SEGMENT_PER_BEST, SHORTEST_SEGMENT / job.band), 2 * job.block);
    return nd_clamp(job.length / shortest, 1, segments);
}

nd_status nd_top_k(const nd_array *values, const nd_array *positions, const nd_array *x, bool descending) {
    ND_OPEN(read, x, ND_READ);
    ND_OPEN(written_values, values, ND_WRITE);
    ND_OPEN(written_positions, positions, ND_WRITE);
    top_job job = {{x, values, positions},          {read, written_values, written_positions},
                   .dtype = nd_key_dtype(x->dtype), .descending = descending,
                   .k = values->shape[x->ndim],     .segments = values->shape[x->ndim - 1]};
    return nd_parallel(plan_blocks(&job, OPERANDS) * job.segments, run_task, &job);
}

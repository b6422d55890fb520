#include "gather.h"

#include <string.h>

#include "pool.h"

#define BLOCK 512    /* offsets worked out at a time */
#define LOOKAHEAD 32 /* items between a prefetch and its use */
#define TASK_BYTES (256 * ND_KIB)

enum { LISTED, ORIGIN, FIRST_INDEX }; /* the listed side is the one that is not indexed */

typedef enum { GATHER, CHECK, SCATTER } action;

/* Axis 0 of the plan is a row, along which no index changes, and axis 1 is a list of such rows. */
typedef struct {
    const nd_selection *selection;
    const nd_array *listed;
    action action;
    nd_plan plan;
    int64_t piece, pieces; /* a long row is moved in pieces */
    int64_t block, blocks; /* rows at a time, and how many times that is along axis 1 */
    int64_t steps, steps_per_task;
} gather_job;

typedef struct {
    nd_stream listed, indexed, indices[ND_MAX_INDICES];
    int64_t offsets[BLOCK];
} gather_task;

static inline __attribute__((always_inline)) void
move_sized(char *list, int64_t step, char *base, const int64_t *offsets, int64_t n, size_t size, bool scatter) {
    for (int64_t i = 0; i < n; i++) {
        if (i + LOOKAHEAD < n) __builtin_prefetch(base + offsets[i + LOOKAHEAD]);
        if (scatter)
            memcpy(base + offsets[i], list + i * step, size);
        else
            memcpy(list + i * step, base + offsets[i], size);
    }
}

static inline __attribute__((always_inline)) void move(char *list, int64_t step, char *base, const int64_t *offsets,
                                                       int64_t n, int64_t size, bool scatter) {
    switch (size) {
    case 1: move_sized(list, step, base, offsets, n, 1, scatter); break;
    case 2: move_sized(list, step, base, offsets, n, 2, scatter); break;
    case 4: move_sized(list, step, base, offsets, n, 4, scatter); break;
    case 8: move_sized(list, step, base, offsets, n, 8, scatter); break;
    case 16: move_sized(list, step, base, offsets, n, 16, scatter); break;
    default: move_sized(list, step, base, offsets, n, (size_t)size, scatter); break;
    }
}

void nd_gather_items(nd_stream *stream, void *out, const char *base, const int64_t *offsets, int64_t n,
                     nd_dtype dtype) {
    int64_t size = nd_itemsize(dtype);
    if (!nd_on_disk(stream->storage)) {
        move(out, size, (char *)base, offsets, n, size, false);
        return;
    }
    for (int64_t i = 0; i < n; i++)
        nd_load(stream, nd_dense_tile((char *)out + i * size, 1, 1, dtype),
                nd_dense_tile((char *)base + offsets[i], 1, 1, dtype));
}

static nd_status add_offsets(const gather_job *job, gather_task *task, int which, int64_t start, int64_t n) {
    const nd_index *index = &job->selection->indices[which];
    const nd_array *indexed = job->selection->indexed;
    int64_t values[BLOCK], extent = indexed->shape[index->axis], stride = indexed->strides[index->axis];
    nd_tile tile = {index->array->data + start, 1, n, 0, job->plan.strides[1][FIRST_INDEX + which],
                    index->array->dtype};
    nd_load(&task->indices[which], nd_dense_tile(values, 1, n, ND_I64), tile);
    bool is_signed = nd_is_signed(tile.dtype);
    for (int64_t i = 0; i < n; i++) {
        int64_t position = values[i] < 0 && is_signed ? values[i] + extent : values[i];
        if ((uint64_t)position >= (uint64_t)extent) {
            bool negative = is_signed && values[i] < 0;
            return nd_fail(ND_INDEX_ERROR, "index %s%llu is out of bounds for axis %d with size %lld",
                           negative ? "-" : "", negative ? 0ull - (uint64_t)values[i] : (uint64_t)values[i],
                           index->axis, (long long)extent);
        }
        task->offsets[i] += position * stride;
    }
    return ND_OK;
}

/* The general way: any strides and dtypes, on disk or not. */
static nd_status move_row(const gather_job *job, gather_task *task, nd_tile listed, nd_tile indexed) {
    nd_storage *storage = job->selection->indexed->storage;
    if (job->action == GATHER) {
        nd_stream_enter(&task->listed, listed);
        nd_load(&task->indexed, listed, indexed);
        return ND_OK;
    }
    if (nd_on_disk(storage) && storage->may_have_holes) ND_TRY(nd_storage_reserve(storage, nd_tile_span(indexed)));
    nd_stream_enter(&task->listed, listed);
    nd_store(&task->indexed, indexed, listed);
    return ND_OK;
}

static nd_status move_block(const gather_job *job, gather_task *task, nd_tile listed, nd_tile row) {
    int64_t item = nd_itemsize(row.dtype), bytes = row.cols * item;
    bool contiguous = row.cols == 1 || (row.col_stride == item && listed.col_stride == item);
    bool worth_streaming = nd_on_disk(task->indexed.storage) || (task->indexed.storage && bytes >= 4 * ND_KIB);
    if (contiguous && listed.dtype == row.dtype && !worth_streaming && nd_stream_enter(&task->listed, listed)) {
        if (job->action == GATHER)
            move(listed.data, listed.row_stride, row.data, task->offsets, listed.rows, bytes, false);
        else
            move(listed.data, listed.row_stride, row.data, task->offsets, listed.rows, bytes, true);
        return ND_OK;
    }
    for (int64_t i = 0; i < listed.rows; i++) {
        nd_tile indexed = row;
        indexed.data += task->offsets[i];
        ND_TRY(move_row(job, task, nd_subtile(listed, i, 0, 1, row.cols), indexed));
        if (worth_streaming && i % 32 == 31) ND_TRY(nd_poll());
    }
    return ND_OK;
}

static nd_status run_step(const gather_job *job, gather_task *task, int64_t step) {
    const nd_plan *plan = &job->plan;
    int64_t col = step % job->pieces * job->piece, row = step / job->pieces % job->blocks * job->block;
    int64_t starts[ND_MAX_OPERANDS], rows = nd_min(job->block, plan->shape[1] - row),
                                     cols = nd_min(job->piece, plan->shape[0] - col);
    nd_plan_offsets(plan, (step / job->pieces / job->blocks * plan->shape[1] + row) * plan->shape[0] + col, starts);
    for (int64_t i = 0; i < rows; i++) task->offsets[i] = i * plan->strides[1][ORIGIN];
    for (int which = 0; which < job->selection->count; which++)
        ND_TRY(add_offsets(job, task, which, starts[FIRST_INDEX + which], rows));
    if (job->action == CHECK) return ND_OK;
    const nd_array *origin = job->selection->origin;
    return move_block(job, task,
                      (nd_tile){job->listed->data + starts[LISTED], rows, cols, plan->strides[1][LISTED],
                                plan->strides[0][LISTED], job->listed->dtype},
                      (nd_tile){origin->data + starts[ORIGIN], 1, cols, 0, plan->strides[0][ORIGIN], origin->dtype});
}

static nd_status run_task(void *context, int64_t index) {
    const gather_job *job = context;
    gather_task task;
    task.listed = nd_stream_open(job->listed->storage);
    task.indexed = nd_stream_open(job->selection->indexed->storage);
    for (int i = 0; i < job->selection->count; i++)
        task.indices[i] = nd_stream_open(job->selection->indices[i].array->storage);
    int64_t step = index * job->steps_per_task, end = nd_min(step + job->steps_per_task, job->steps);
    for (; step < end; step++) ND_TRY(run_step(job, &task, step));
    return ND_OK;
}

static nd_status plan_job(gather_job *job, const nd_selection *selection, const nd_array *listed, action action) {
    const nd_array *arrays[ND_MAX_OPERANDS] = {listed, selection->origin};
    for (int i = 0; i < selection->count; i++) {
        arrays[FIRST_INDEX + i] = selection->indices[i].array;
        ND_TRY(nd_prepare_read(selection->indices[i].array));
    }
    ND_TRY(nd_prepare_lookups(selection->indexed));
    job->selection = selection;
    job->listed = listed;
    job->action = action;
    nd_plan *plan = &job->plan;
    nd_plan_broadcast(plan, arrays, FIRST_INDEX + selection->count);
    nd_plan_merge(plan);
    bool has_rows = plan->ndim > 0;
    for (int i = 0; i < selection->count; i++) has_rows = has_rows && plan->strides[0][FIRST_INDEX + i] == 0;
    if (!has_rows) {
        nd_plan_pad(plan, plan->ndim + 1);
        nd_plan_move_axis(plan, plan->ndim - 1, 0);
    }
    nd_plan_pad(plan, 2);
    if (action == GATHER && plan->shape[1] < 16) nd_plan_move_axis(plan, nd_plan_longest_axis(plan, 1), 1);

    int64_t item = nd_itemsize(listed->dtype);
    job->piece = nd_min(plan->shape[0], TASK_BYTES / item);
    job->pieces = nd_ceil_div(plan->shape[0], job->piece);
    int64_t row_cost = nd_max(job->piece * item, 16);
    job->block = nd_clamp(TASK_BYTES / row_cost, 1, nd_min(BLOCK, plan->shape[1]));
    job->blocks = nd_ceil_div(plan->shape[1], job->block);
    job->steps = nd_plan_size(plan) / (plan->shape[0] * plan->shape[1]) * job->blocks * job->pieces;
    job->steps_per_task = nd_max(1, TASK_BYTES / (job->block * row_cost));
    return ND_OK;
}

nd_status nd_gather(const nd_array *out, const nd_selection *from) {
    if (nd_size(out) == 0) return ND_OK;
    gather_job job;
    ND_TRY(plan_job(&job, from, out, GATHER));
    ND_TRY(nd_prepare_write(out));
    return nd_parallel(nd_ceil_div(job.steps, job.steps_per_task), run_task, &job);
}

nd_status nd_scatter(const nd_selection *to, const nd_array *values) {
    if (nd_size(values) == 0) return ND_OK;
    gather_job job;
    ND_TRY(plan_job(&job, to, values, CHECK));
    ND_TRY(nd_prepare_read(values));
    int64_t tasks = nd_ceil_div(job.steps, job.steps_per_task);
    ND_TRY(nd_parallel(tasks, run_task, &job));
    job.action = SCATTER;
    return nd_parallel_waves(tasks, 1, run_task, &job); /* in order, for the sake of duplicates */
}

#include "short.h"

#include <string.h>

#include "kernels/kernels.h"
#include "line.h"
#include "runtime/pool.h"

#define LONGEST_LINE 96
#define FEWEST_LINES 16 /* that repay ranking a whole batch */
#define TASK_ELEMENTS 32768

typedef struct {
    const nd_array *out, *x;
    nd_stream written, read;
    nd_plan plan; /* of the lines; a batch runs along its first axis */
    int64_t length, batches, batches_per_run, batches_per_task;
    bool descending, positions;
} short_job;

/* Line `line` is column `line` of the ranks and the values, and row `line` of the result. */
#define PLACE(Result, Word, value)                                                                                     \
    for (int64_t i = 0; i < length; i++)                                                                               \
        for (int64_t line = 0, at = i * ND_RANKED_LINES; line < lines; line++, at++)                                   \
    ((Result *)result)[line * length + (int64_t)((const Word *)ranks)[at]] = (value)

static void place(const short_job *job, void *result, const void *ranks, const void *values, int64_t lines) {
    int64_t length = job->length;
    bool wide = nd_itemsize(job->x->dtype) == 8;
    if (job->positions && wide) PLACE(int64_t, uint64_t, i);
    if (job->positions && !wide) PLACE(int64_t, uint32_t, i);
    if (!job->positions && wide) PLACE(uint64_t, uint64_t, ((const uint64_t *)values)[at]);
    if (!job->positions && !wide) PLACE(uint32_t, uint32_t, ((const uint32_t *)values)[at]);
}

static nd_status run_task(void *context, int64_t index) {
    const short_job *job = context;
    const nd_array *x = job->x, *out = job->out;
    enum { ROOM = LONGEST_LINE * ND_RANKED_LINES * 8 };
    _Alignas(64) char values[ROOM], keys[ROOM], ranks[ROOM];
    nd_stream read = job->read, written = job->written;
    nd_dtype dtype = nd_key_dtype(x->dtype);
    nd_tile columns = nd_dense_tile(values, job->length, ND_RANKED_LINES, dtype);
    memset(values, 0, (size_t)(job->length * columns.row_stride));
    int64_t end = nd_min((index + 1) * job->batches_per_task, job->batches), run = job->plan.shape[0];
    for (int64_t batch = index * job->batches_per_task; batch < end; batch++) {
        int64_t offsets[ND_MAX_OPERANDS], first = batch % job->batches_per_run * ND_RANKED_LINES;
        int64_t lines = nd_min(ND_RANKED_LINES, run - first);
        nd_plan_offsets(&job->plan, batch / job->batches_per_run * run + first, offsets);
        nd_tile source = {x->data + offsets[1],    job->length, lines, x->strides[x->ndim - 1],
                          job->plan.strides[0][1], x->dtype};
        nd_load(&read, nd_columns(columns, 0, lines), source);
        nd_kernels->encode_keys[dtype](keys, values, job->length * ND_RANKED_LINES, job->descending);
        nd_kernels->rank_columns[nd_itemsize(dtype) == 8](ranks, keys, job->length);
        place(job, keys, ranks, values, lines);
        nd_tile target = nd_dense_tile(out->data + offsets[0], lines, job->length, out->dtype);
        target.row_stride = job->plan.strides[0][0];
        nd_store(&written, target, nd_dense_tile(keys, lines, job->length, out->dtype));
    }
    return ND_OK;
}

/* The work for each element grows with the line, and falls with the keys that a vector holds. */
bool nd_has_short_lines(const nd_array *x, bool positions) {
    int64_t length = x->shape[x->ndim - 1], lanes = nd_kernels->vector_bytes / nd_itemsize(nd_key_dtype(x->dtype));
    int64_t longest = nd_min(LONGEST_LINE, positions ? 32 + 8 * lanes : 16 + 4 * lanes);
    return length > 0 && length <= longest && nd_size(x) >= FEWEST_LINES * length;
}

nd_status nd_order_short_lines(const nd_array *out, const nd_array *x, bool descending, bool positions) {
    ND_OPEN(read, x, ND_READ);
    ND_OPEN(written, out, ND_WRITE);
    short_job job = {
        out, x, written, read, .length = x->shape[x->ndim - 1], .descending = descending, .positions = positions};
    nd_plan_lines(&job.plan, out, x);
    nd_plan_merge(&job.plan);
    if (job.plan.shape[0] < FEWEST_LINES) nd_plan_move_axis(&job.plan, nd_plan_longest_axis(&job.plan, 0), 0);
    job.batches_per_run = nd_ceil_div(job.plan.shape[0], ND_RANKED_LINES);
    job.batches = nd_plan_size(&job.plan) / job.plan.shape[0] * job.batches_per_run;
    job.batches_per_task = TASK_ELEMENTS / (ND_RANKED_LINES * job.length);
    return nd_parallel(nd_ceil_div(job.batches, job.batches_per_task), run_task, &job);
}

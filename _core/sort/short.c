#include "short.h"

#include <string.h>

#include "access/stream.h"
#include "geometry/batches.h"
#include "kernels/kernels.h"
#include "line.h"
#include "runtime/pool.h"

#define LONGEST_LINE 96
#define FEWEST_LINES 16 /* that repay ranking a whole batch */
#define TASK_ELEMENTS 32768

typedef struct {
    nd_stream written, read;
    nd_batches batches;
    int64_t length, batches_per_task;
    bool descending, positions;
} short_job;

/* Line `line` is column `line` of the ranks and the values, and row `line` of the result. */
#define PLACE(Result, Word, value)                                                                                     \
    for (int64_t i = 0; i < length; i++)                                                                               \
        for (int64_t line = 0, at = i * ND_RANKED_LINES; line < lines; line++, at++)                                   \
    ((Result *)result)[line * length + (int64_t)((const Word *)ranks)[at]] = (value)

static void place(const short_job *job, void *result, const void *ranks, const void *values, int64_t lines) {
    int64_t length = job->length;
    bool wide = nd_itemsize(job->batches.x->dtype) == 8;
    if (job->positions && wide) PLACE(int64_t, uint64_t, i);
    if (job->positions && !wide) PLACE(int64_t, uint32_t, i);
    if (!job->positions && wide) PLACE(uint64_t, uint64_t, ((const uint64_t *)values)[at]);
    if (!job->positions && !wide) PLACE(uint32_t, uint32_t, ((const uint32_t *)values)[at]);
}

static nd_status run_task(void *context, int64_t index) {
    const short_job *job = context;
    enum { ROOM = LONGEST_LINE * ND_RANKED_LINES * 8 };
    _Alignas(64) char values[ROOM], keys[ROOM], ranks[ROOM];
    nd_stream read = job->read, written = job->written;
    nd_dtype dtype = nd_key_dtype(job->batches.x->dtype);
    nd_tile columns = nd_dense_tile(values, job->length, ND_RANKED_LINES, dtype);
    memset(values, 0, (size_t)(job->length * columns.row_stride));
    int64_t end = nd_min((index + 1) * job->batches_per_task, job->batches.count);
    for (int64_t i = index * job->batches_per_task; i < end; i++) {
        nd_batch batch = nd_batch_at(&job->batches, i);
        int64_t lines = batch.x.cols;
        nd_load(&read, nd_columns(columns, 0, lines), batch.x);
        nd_kernels->encode_keys[dtype](keys, values, job->length * ND_RANKED_LINES, job->descending);
        nd_kernels->rank_columns[nd_itemsize(dtype) == 8](ranks, keys, job->length);
        place(job, keys, ranks, values, lines);
        nd_store(&written, nd_transposed(batch.out), nd_dense_tile(keys, lines, job->length, batch.out.dtype));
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
    short_job job = {written, read, .length = x->shape[x->ndim - 1], .descending = descending, .positions = positions};
    nd_plan_batches(&job.batches, out, x, FEWEST_LINES, false);
    nd_cut_batches(&job.batches, ND_RANKED_LINES);
    job.batches_per_task = TASK_ELEMENTS / (ND_RANKED_LINES * job.length);
    return nd_parallel(nd_ceil_div(job.batches.count, job.batches_per_task), run_task, &job);
}

/* A batch of lines is loaded, normalised while it is in the cache, and stored. */
#include <math.h>

#include "access/stream.h"
#include "geometry/batches.h"
#include "reduce.h"
#include "runtime/pool.h"

#define BATCH_BYTES (16 * ND_KIB)
#define MOST_BATCH_BYTES ND_MIB
#define TASK_BYTES (128 * ND_KIB)
#define SHORTEST_WRAPPED_BYTES 1024 /* shorter lines are transposed, and go side by side */
#define FEWEST_LINES 16

typedef struct {
    nd_stream written, read;
    bool logarithm, along;
    nd_tile padded; /* what the kernel sees */
    nd_batches batches;
    int64_t batches_per_task;
} softmax_job;

static void pad(nd_tile x, int64_t cols) {
    static const double nothing = -INFINITY;
    x = nd_columns(x, cols, x.cols);
    if (x.cols) nd_tile_convert(x, (nd_tile){(char *)&nothing, x.rows, x.cols, 0, 0, ND_F64});
}

static nd_status run_task(void *context, int64_t index) {
    const softmax_job *job = context;
    nd_stream read = job->read, written = job->written;
    nd_tile padded = job->padded;
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, padded.rows * padded.row_stride));
    padded.data = scratch.data;
    int64_t end = nd_min((index + 1) * job->batches_per_task, job->batches.count);
    for (int64_t i = index * job->batches_per_task; i < end; i++) {
        nd_batch batch = nd_batch_at(&job->batches, i);
        bool dense = nd_is_dense(nd_transposed(batch.x));
        const char *ahead[] = {dense ? nd_element(batch.x, 0, batch.x.cols) : padded.data,
                               dense ? batch.out.data : padded.data};
        if (job->along) batch.x = nd_transposed(batch.x), batch.out = nd_transposed(batch.out);
        nd_tile used = nd_subtile(padded, 0, 0, batch.x.rows, batch.x.cols);
        nd_tile seen = nd_subtile(padded, 0, 0, used.rows, nd_round_up(used.cols, ND_SOFTMAX_BYTES / used.col_stride));
        nd_load(&read, used, batch.x);
        pad(seen, used.cols);
        nd_kernels->softmax[seen.dtype](&seen, job->along, job->logarithm, ahead);
        nd_store(&written, batch.out, used);
    }
    nd_block_release(&scratch);
    return ND_OK;
}

nd_status nd_softmax(const nd_array *out, const nd_array *x, bool logarithm) {
    ND_OPEN(read, x, ND_READ);
    ND_OPEN(written, out, ND_WRITE);
    softmax_job job = {written, read, logarithm};
    nd_plan_batches(&job.batches, out, x, FEWEST_LINES, false);
    nd_dtype dtype = nd_working_dtype(out->dtype);
    int64_t length = x->shape[x->ndim - 1], item = nd_itemsize(dtype), lanes = ND_SOFTMAX_BYTES / item;
    bool plain = nd_abs(x->strides[x->ndim - 1]) <= nd_itemsize(x->dtype);
    job.along = length * item >= SHORTEST_WRAPPED_BYTES &&
                (plain || job.batches.lines.shape[0] < FEWEST_LINES || length * ND_SOFTMAX_BYTES > MOST_BATCH_BYTES);
    int64_t width = nd_round_up(nd_ceil_div(BATCH_BYTES, length * item), job.along ? 1 : lanes);
    job.padded = job.along ? nd_dense_tile(NULL, width, nd_round_up(length, lanes), dtype)
                           : nd_dense_tile(NULL, length, width, dtype);
    nd_cut_batches(&job.batches, width);
    job.batches_per_task = nd_ceil_div(TASK_BYTES, width * length * item);
    return nd_parallel(nd_ceil_div(job.batches.count, job.batches_per_task), run_task, &job);
}

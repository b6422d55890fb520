#include "tiny.h"

#include "access/stream.h"
#include "runtime/pool.h"

#define MATRICES_PER_TASK (16 * ND_TINY_BATCH)

typedef struct {
    const nd_tiny_request *request;
    int inputs;
    nd_stream streams[ND_TINY_OPERANDS];
} job;

static void move_batch(nd_stream *stream, const nd_array *x, int64_t first, nd_tiny_batch batch, nd_access access) {
    int64_t count = nd_min(ND_TINY_BATCH, x->shape[0] - first);
    for (int64_t i = 0; i < x->shape[1]; i++) {
        for (int64_t j = 0; j < x->shape[2]; j++) {
            char *element = x->data + first * x->strides[0] + i * x->strides[1] + j * x->strides[2];
            nd_tile stored = {element, 1, count, 0, x->strides[0], x->dtype};
            nd_tile run = nd_dense_tile(batch[i][j], 1, count, ND_F64);
            if (access == ND_WRITE) {
                nd_store(stream, stored, run);
            } else {
                nd_load(stream, run, stored);
                for (int64_t spare = count; spare < ND_TINY_BATCH; spare++) batch[i][j][spare] = batch[i][j][0];
            }
        }
    }
}

static nd_status run_task(void *context, int64_t task) {
    job j = *(const job *)context;
    const nd_array *const *stacks = j.request->stacks;
    _Alignas(64) nd_tiny_batch batches[ND_TINY_OPERANDS];
    int64_t end = nd_min((task + 1) * MATRICES_PER_TASK, stacks[0]->shape[0]);
    for (int64_t first = task * MATRICES_PER_TASK; first < end; first += ND_TINY_BATCH) {
        for (int i = 0; i < j.inputs; i++) move_batch(&j.streams[i], stacks[i], first, batches[i], ND_READ);
        if (!nd_kernels->tiny->run(j.request->method, (int)stacks[0]->shape[1], (int)stacks[1]->shape[2], batches))
            return nd_fail(ND_VALUE_ERROR, "a matrix is out of the ordinary");
        for (int i = j.inputs; i < ND_TINY_OPERANDS && stacks[i]; i++)
            move_batch(&j.streams[i], stacks[i], first, batches[i], ND_WRITE);
    }
    return ND_OK;
}

static nd_status open_and_run(job *j) {
    const nd_array *const *stacks = j->request->stacks;
    for (int i = 0; i < ND_TINY_OPERANDS && stacks[i]; i++)
        ND_TRY(nd_stream_open(&j->streams[i], stacks[i], i < j->inputs ? ND_READ : ND_WRITE));
    return nd_parallel(nd_ceil_div(stacks[0]->shape[0], MATRICES_PER_TASK), run_task, j);
}

nd_status nd_run_on_tiny_stacks(const nd_tiny_request *request) {
    job j = {request, .inputs = request->method == ND_TINY_SOLVE ? 2 : 1};
    nd_status status = open_and_run(&j);
    for (int i = 0; i < ND_TINY_OPERANDS; i++) nd_stream_close(&j.streams[i]);
    return status;
}

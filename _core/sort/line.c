#include "line.h"

#include "kernels/kernels.h"
#include "geometry/plan.h"
#include "runtime/pool.h"
#include "sort.h"

#define TASK_ELEMENTS 16384

void nd_lane_keys(void *context, nd_stream *stream, int64_t first, int64_t n, void *keys) {
    nd_lane *lane = context;
    nd_reader reader = {.stream = *stream, .dtype = lane->key_dtype, .buffer = keys};
    const char *values = nd_read(&reader, nd_columns(lane->values, first, n), true).data;
    *stream = reader.stream;
    if (nd_kernels->encode_keys[lane->key_dtype](keys, values, n, lane->descending) && !lane->lossy) lane->lossy = true;
}

void nd_lane_wide_keys(void *context, nd_stream *stream, int64_t first, int64_t n, void *keys) {
    const nd_lane *lane = context;
    uint32_t narrow[ND_WORD_BLOCK];
    bool wide = nd_word_dtype(lane->key_dtype) == ND_U64;
    nd_lane_keys(context, stream, first, n, wide ? keys : narrow);
    if (!wide) nd_kernels->cast[ND_U64][ND_U32](keys, (const void *[]){narrow}, n, NULL);
}

typedef struct {
    const nd_array *out, *x;
    const nd_stream *written, *read;
    nd_lane_fn *work;
    nd_plan plan;
    int64_t lanes, lanes_per_task;
    bool descending, alone;
} lane_job;

static nd_status run_task(void *context, int64_t index) {
    const lane_job *job = context;
    const nd_array *x = job->x, *out = job->out;
    int last = x->ndim - 1;
    int64_t end = nd_min((index + 1) * job->lanes_per_task, job->lanes);
    for (int64_t i = index * job->lanes_per_task; i < end; i++) {
        int64_t offsets[ND_MAX_OPERANDS];
        nd_plan_offsets(&job->plan, i, offsets);
        nd_lane lane = {{x->data + offsets[1], 1, x->shape[last], 0, x->strides[last], x->dtype},
                        job->read,
                        nd_key_dtype(x->dtype),
                        job->descending,
                        job->alone,
                        false};
        ND_TRY(job->work(
            &lane, (nd_words){out->data + offsets[0], out->shape[last], nd_word_dtype(out->dtype), job->written}));
    }
    return ND_OK;
}

nd_status nd_each_lane(const nd_array *out, const nd_array *x, bool descending, nd_lane_fn *work) {
    if (nd_size(out) == 0) return ND_OK;
    ND_OPEN(read, x, ND_READ);
    ND_OPEN(written, out, ND_WRITE);
    lane_job job = {out, x, &written, &read, work, .descending = descending};
    nd_plan_start(&job.plan, 2);
    for (int axis = x->ndim - 2; axis >= 0; axis--)
        nd_plan_add_axis(&job.plan, x->shape[axis], (int64_t[]){out->strides[axis], x->strides[axis]});
    job.lanes = nd_plan_size(&job.plan);
    job.lanes_per_task = nd_max(1, TASK_ELEMENTS / x->shape[x->ndim - 1]);
    job.alone = job.lanes < nd_pool_threads();
    int64_t tasks = nd_ceil_div(job.lanes, job.lanes_per_task);
    return nd_parallel_waves(tasks, job.alone ? 1 : tasks, run_task, &job);
}

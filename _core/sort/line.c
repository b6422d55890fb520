#include "line.h"

#include "kernels/kernels.h"
#include "runtime/pool.h"

#define TASK_ELEMENTS 16384

void nd_line_keys(void *context, nd_stream *stream, int64_t first, int64_t n, void *keys) {
    nd_line *line = context;
    nd_reader reader = {.stream = *stream, .dtype = line->key_dtype, .buffer = keys};
    const char *values = nd_read(&reader, nd_columns(line->values, first, n), true).data;
    *stream = reader.stream;
    if (nd_kernels->encode_keys[line->key_dtype](keys, values, n, line->descending) && !line->lossy) line->lossy = true;
}

void nd_line_wide_keys(void *context, nd_stream *stream, int64_t first, int64_t n, void *keys) {
    const nd_line *line = context;
    uint32_t narrow[ND_WORD_BLOCK];
    bool wide = nd_word_dtype(line->key_dtype) == ND_U64;
    nd_line_keys(context, stream, first, n, wide ? keys : narrow);
    if (!wide) nd_kernels->cast[ND_U64][ND_U32](keys, (const void *[]){narrow}, n, NULL);
}

typedef struct {
    const nd_array *out, *x;
    const nd_stream *written, *read;
    nd_line_fn *work;
    nd_plan plan;
    int64_t lines, lines_per_task;
    bool descending, alone;
} line_job;

static nd_status run_task(void *context, int64_t index) {
    const line_job *job = context;
    const nd_array *x = job->x, *out = job->out;
    int last = x->ndim - 1;
    int64_t end = nd_min((index + 1) * job->lines_per_task, job->lines);
    for (int64_t i = index * job->lines_per_task; i < end; i++) {
        int64_t offsets[ND_MAX_OPERANDS];
        nd_plan_offsets(&job->plan, i, offsets);
        nd_line line = {{x->data + offsets[1], 1, x->shape[last], 0, x->strides[last], x->dtype},
                        job->read,
                        nd_key_dtype(x->dtype),
                        job->descending,
                        job->alone,
                        false};
        ND_TRY(job->work(
            &line, (nd_words){out->data + offsets[0], out->shape[last], nd_word_dtype(out->dtype), job->written}));
    }
    return ND_OK;
}

nd_status nd_each_line(const nd_array *out, const nd_array *x, bool descending, nd_line_fn *work) {
    if (nd_size(out) == 0) return ND_OK;
    ND_OPEN(read, x, ND_READ);
    ND_OPEN(written, out, ND_WRITE);
    line_job job = {out, x, &written, &read, work, .descending = descending};
    nd_plan_start(&job.plan, 2);
    for (int axis = x->ndim - 2; axis >= 0; axis--)
        nd_plan_add_axis(&job.plan, x->shape[axis], (int64_t[]){out->strides[axis], x->strides[axis]});
    job.lines = nd_plan_size(&job.plan);
    job.lines_per_task = nd_max(1, TASK_ELEMENTS / x->shape[x->ndim - 1]);
    job.alone = job.lines < nd_pool_threads();
    int64_t tasks = nd_ceil_div(job.lines, job.lines_per_task);
    return nd_parallel_waves(tasks, job.alone ? 1 : tasks, run_task, &job);
}

/* Reductions over ranges of rows. A task takes as many segments, of as many columns, as it has accumulators for. */
#include "reduce.h"
#include "runtime/pool.h"
#include "sweep.h"

#define WIDEST_BAND 256 /* columns */
#define TASK_ELEMENTS (256 * 1024)

typedef struct {
    nd_reduction kind;
    nd_dtype dtype;
    nd_tile out, x;
    nd_stream written, read;
    const int64_t (*bounds)[2];
    int64_t band, bands, segments_per_task;
} segment_job;

static void fold_segment(const nd_reducer *reducer, nd_reader *reader, nd_accumulators totals, nd_tile rows) {
    int64_t most = ND_SWEEP_TILE_BYTES / (rows.cols * nd_itemsize(reader->dtype));
    for (int64_t row = 0; row < rows.rows; row += most) {
        nd_tile part = nd_subtile(rows, row, 0, most, rows.cols);
        if (part.cols == 1 && part.rows >= reducer->shortest_row) {
            reducer->fold_rows(totals, &(nd_rows){nd_read(reader, nd_transposed(part), false)});
        } else {
            part = nd_read(reader, part, false);
            reducer->fold(totals, &part, 0, 0);
        }
    }
}

static nd_status reduce_part(const segment_job *job, int64_t index, const nd_reducer *reducer, nd_dtype dtype) {
    _Alignas(64) char state[ND_MAX_FIELDS * ND_FIELD_PITCH], buffer[ND_SWEEP_TILE_BYTES];
    int64_t first = index / job->bands * job->segments_per_task, col = index % job->bands * job->band;
    nd_tile out = nd_subtile(job->out, first, col, job->segments_per_task, job->band);
    nd_reader reader = nd_reader_open(&job->read, dtype, buffer);
    nd_accumulators totals = {state, ND_FIELD_PITCH};
    reducer->start(totals, out.rows * out.cols);
    nd_forget_hazards(reducer);
    for (int64_t i = 0; i < out.rows; i++) {
        const int64_t *range = job->bounds[first + i];
        nd_accumulators own = {state + i * out.cols * reducer->field_size, ND_FIELD_PITCH};
        fold_segment(reducer, &reader, own, nd_subtile(job->x, range[0], col, range[1] - range[0], out.cols));
        if (job->read.storage) ND_TRY(nd_poll());
    }
    reducer->finish(buffer, totals, out.rows * out.cols, &(nd_finish){0});
    if (nd_met_hazard(reducer))
        return reduce_part(job, index, nd_kernels->rescaled[job->kind][nd_is_complex(dtype)], nd_rescaled_dtype(dtype));
    nd_stream written = job->written;
    nd_store(&written, out, nd_dense_tile(buffer, out.rows, out.cols, reducer->result));
    return ND_OK;
}

static nd_status run_task(void *context, int64_t index) {
    const segment_job *job = context;
    return reduce_part(job, index, nd_kernels->reduce[job->kind][job->dtype], job->dtype);
}

nd_status nd_reduce_segments(nd_reduction kind, nd_dtype dtype, const nd_array *out, const nd_array *x,
                             const nd_array *bounds) {
    if (nd_size(out) == 0) return ND_OK;
    ND_TRY(nd_touch(bounds, ND_READ));
    ND_OPEN(read, x, ND_READ);
    ND_OPEN(written, out, ND_WRITE);
    segment_job job = {kind,    dtype, nd_first_matrix(out),      nd_first_matrix(x),
                       written, read,  (const void *)bounds->data};
    job.band = nd_even_piece(job.out.cols, WIDEST_BAND);
    job.bands = nd_ceil_div(job.out.cols, job.band);
    int64_t mean_length = nd_max(1, job.x.rows / job.out.rows);
    job.segments_per_task = nd_clamp(TASK_ELEMENTS / job.band / mean_length, 1, ND_MAX_ACCUMULATORS / job.band);
    return nd_parallel(nd_ceil_div(job.out.rows, job.segments_per_task) * job.bands, run_task, &job);
}

#include "mirror.h"

#include "runtime/pool.h"

#define SIDE_IN_MEMORY 128
#define SIDE_ON_DISK 1024 /* whole pages, at the least */

typedef struct {
    nd_tile first;
    const nd_stream *stream;
    const nd_plan *batch;
    int64_t side, bands, steps, steps_per_task; /* a step is one band of rows of one matrix */
} mirror_job;

static void mirror_in_place(nd_tile square) {
    if (square.rows == 1) return;
    int64_t half = square.rows / 2, rest = square.rows - half;
    if (square.rows <= 8) {
        for (int64_t i = 0; i + 1 < square.rows; i++)
            nd_tile_convert(nd_subtile(square, i, i + 1, 1, 8), nd_transposed(nd_subtile(square, i + 1, i, 8, 1)));
        return;
    }
    nd_tile_convert(nd_subtile(square, 0, half, half, rest), nd_transposed(nd_subtile(square, half, 0, rest, half)));
    mirror_in_place(nd_subtile(square, 0, 0, half, half));
    mirror_in_place(nd_subtile(square, half, half, rest, rest));
}

static nd_status mirror_band(const mirror_job *job, nd_tile matrix, int64_t row, char *scratch) {
    nd_stream from = *job->stream, to = from;
    for (int64_t col = row; col < matrix.cols; col += job->side) {
        nd_tile lower = nd_subtile(matrix, col, row, job->side, job->side);
        nd_tile buffer = nd_dense_tile(scratch, lower.cols, lower.rows, matrix.dtype);
        nd_load(&from, nd_transposed(buffer), lower);
        if (col == row) mirror_in_place(nd_transposed(buffer));
        nd_store(&to, nd_subtile(matrix, row, col, job->side, job->side), buffer);
        if (job->bands > 1) ND_TRY(nd_poll());
    }
    return ND_OK;
}

static nd_status run_task(void *context, int64_t index) {
    const mirror_job *job = context;
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, job->side * job->side * nd_itemsize(job->first.dtype)));
    nd_status status = ND_OK;
    int64_t step = index * job->steps_per_task, end = nd_min(step + job->steps_per_task, job->steps);
    for (; step < end && status == ND_OK; step++) {
        int64_t offsets[ND_MAX_OPERANDS];
        nd_plan_offsets(job->batch, step / job->bands, offsets);
        nd_tile matrix = job->first;
        matrix.data += offsets[0];
        status = mirror_band(job, matrix, step % job->bands * job->side, scratch.data);
    }
    nd_block_release(&scratch);
    return status;
}

nd_status nd_mirror_lower(nd_tile first, const nd_stream *stream, const nd_plan *batch) {
    mirror_job job = {first, stream, batch,
                      .side = nd_min(first.rows, stream->storage ? SIDE_ON_DISK : SIDE_IN_MEMORY)};
    job.bands = nd_ceil_div(first.rows, job.side);
    job.steps = job.bands * nd_plan_size(batch);
    job.steps_per_task = nd_max(1, 65536 / (job.side * first.cols));
    return nd_parallel(nd_ceil_div(job.steps, job.steps_per_task), run_task, &job);
}

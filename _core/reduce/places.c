/* Reductions of rows into the places that an index names. Each slot of the split has accumulators for every place. */
#include <stdatomic.h>

#include "access/flat.h"
#include "reduce.h"
#include "runtime/split.h"
#include "sweep.h"

#define BLOCK ND_LONGEST_PLACED_ROW /* elements */
#define CHUNK_ELEMENTS (256 * 1024)
#define CELL_BUDGET (4 * ND_MIB)
#define MOST_SLOTS 64

typedef struct {
    const nd_reducer *reducer;
    nd_dtype dtype;
    nd_tile out, x;
    nd_stream written, read;
    nd_flat index;
    int64_t block, chunk, slots, pitch; /* the first two are in rows */
    char *cells;
    _Atomic bool out_of_range;
} place_job;

static nd_accumulators cell_at(const place_job *job, int64_t cell, int64_t first) {
    const nd_reducer *reducer = job->reducer;
    return (nd_accumulators){job->cells + cell * reducer->fields * job->pitch + first * reducer->field_size,
                             job->pitch};
}

static nd_status find_places(const place_job *job, int64_t *places, const int64_t *index, int64_t n) {
    int64_t extent = job->out.rows, wrap = nd_is_signed(job->index.array->dtype) ? extent : 0;
    for (int64_t i = 0; i < n; i++) {
        nd_prefetch((const char *)(index + i), ND_PREFETCH_DISTANCE, 8);
        int64_t place = index[i] < 0 ? index[i] + wrap : index[i];
        if ((uint64_t)place >= (uint64_t)extent) return nd_fail_index(index[i], wrap != 0, 0, extent);
        places[i] = place;
    }
    return ND_OK;
}

static nd_status fold_chunk(void *context, int64_t group, int64_t chunk, int64_t cell) {
    place_job *job = context;
    _Alignas(64) char buffer[ND_SWEEP_TILE_BYTES];
    int64_t positions[BLOCK], places[BLOCK], end = nd_min((chunk + 1) * job->chunk, job->x.rows);
    nd_reader values = nd_reader_open(&job->read, job->dtype, buffer),
              index = nd_reader_open(&job->index.stream, ND_I64, positions);
    if (chunk < job->slots) job->reducer->start(cell_at(job, cell, 0), job->out.rows * job->out.cols);
    nd_forget_hazards(job->reducer);
    for (int64_t row = chunk * job->chunk; row < end; row += job->block) {
        nd_tile rows = nd_read(&values, nd_subtile(job->x, row, 0, job->block, job->x.cols), false);
        ND_TRY(find_places(job, places, nd_flat_read(&job->index, &index, row, rows.rows), rows.rows));
        job->reducer->fold_at(cell_at(job, cell, 0), &rows, places);
    }
    if (nd_met_hazard(job->reducer)) job->out_of_range = true;
    return ND_OK;
}

static nd_status finish_rows(void *context, int64_t index) {
    place_job *job = context;
    _Alignas(64) char results[BLOCK * 16];
    nd_tile out = nd_subtile(job->out, index * job->block, 0, job->block, job->out.cols);
    int64_t first = index * job->block * out.cols, n = out.rows * out.cols;
    nd_forget_hazards(job->reducer);
    for (int64_t slot = 1; slot < job->slots; slot++)
        job->reducer->merge(cell_at(job, 0, first), cell_at(job, slot, first), n, 0);
    job->reducer->finish(results, cell_at(job, 0, first), n, &(nd_finish){0});
    if (nd_met_hazard(job->reducer)) job->out_of_range = true;
    nd_stream written = job->written;
    nd_store(&written, out, nd_dense_tile(results, out.rows, out.cols, job->reducer->result));
    return ND_OK;
}

static nd_status finish_places(void *context, int64_t group, int64_t first_cell) {
    const place_job *job = context;
    return nd_parallel(nd_ceil_div(job->out.rows, job->block), finish_rows, context);
}

static nd_status run_job(place_job *job) {
    job->pitch = nd_round_up(job->out.rows * job->out.cols * job->reducer->field_size, 64) + 64;
    int64_t chunks = nd_ceil_div(job->x.rows, job->chunk), cell_bytes = job->reducer->fields * job->pitch;
    job->slots = job->reducer->ordered ? 1 : nd_clamp(CELL_BUDGET / cell_bytes, 1, nd_min(chunks, MOST_SLOTS));
    nd_block cells;
    ND_TRY(nd_scratch_acquire(&cells, job->slots * cell_bytes));
    job->cells = cells.data;
    nd_status status = nd_split_run(&(nd_split){1, chunks, 1, job->slots, job, fold_chunk, finish_places});
    nd_block_release(&cells);
    return status;
}

nd_status nd_reduce_at(nd_reduction kind, nd_dtype dtype, const nd_array *out, const nd_array *x,
                       const nd_array *index) {
    ND_OPEN(read, x, ND_READ);
    ND_OPEN(written, out, ND_WRITE);
    place_job job = {nd_kernels->reduce[kind][dtype], dtype, nd_first_matrix(out), nd_first_matrix(x), written, read};
    ND_TRY(nd_flat_open(&job.index, index));
    job.block = BLOCK / job.x.cols;
    job.chunk = CHUNK_ELEMENTS / BLOCK * job.block;
    ND_TRY(run_job(&job));
    if (!job.out_of_range) return ND_OK;
    job.reducer = nd_kernels->rescaled[kind][nd_is_complex(dtype)];
    return run_job(&job);
}

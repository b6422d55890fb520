#include "reduce.h"

#include <stdatomic.h>

#include "elementwise/map.h"
#include "runtime/split.h"
#include "sweep.h"
#include "windows.h"

#define CELL_BUDGET (16 * ND_MIB) /* for the partial results that exist at once */
#define TASKS_PER_WAVE 256        /* enough for a large machine, since it cannot depend on the threads */

typedef struct {
    nd_sweep sweep;
    const nd_array *out, *parameter;
    nd_stream parameters;
    nd_finish finish;
    int64_t slots;
    char *cells;
    _Atomic bool out_of_range;
} reduce_job;

static nd_tile unit_tile(const reduce_job *job, const nd_unit *unit, const nd_array *array, int operand) {
    return (nd_tile){array->data + unit->offsets[operand], 1,           unit->cols, 0,
                     job->sweep.kept.strides[0][operand],  array->dtype};
}

static void start_unit(const reduce_job *job, const nd_unit *unit, nd_accumulators accumulators) {
    job->sweep.reducer->start(accumulators, unit->cols);
    if (!job->parameter) return;
    nd_stream stream = job->parameters;
    nd_tile values = unit_tile(job, unit, job->parameter, ND_SWEEP_EXTRA);
    values.dtype = ND_F64;
    for (int64_t field = 0; field < job->sweep.reducer->parameters; field++, values.data += sizeof(double))
        nd_load(&stream, nd_dense_tile(accumulators.data + field * accumulators.pitch, 1, unit->cols, ND_F64), values);
}

static void finish_unit(reduce_job *job, const nd_unit *unit, nd_accumulators accumulators, nd_stream *out) {
    _Alignas(64) char results[ND_MAX_ACCUMULATORS * 16];
    const nd_reducer *reducer = job->sweep.reducer;
    reducer->finish(results, accumulators, unit->cols, &job->finish);
    if (nd_met_hazard(reducer)) job->out_of_range = true;
    nd_store(out, unit_tile(job, unit, job->out, ND_SWEEP_OUT), nd_dense_tile(results, 1, unit->cols, reducer->result));
}

static int64_t units_in(const nd_sweep *sweep, int64_t group) {
    return nd_min(sweep->units_per_group, sweep->units - group * sweep->units_per_group);
}

/* With a single chunk, the results go straight out and there are no cells. */
static nd_status accumulate(void *context, int64_t group, int64_t chunk, int64_t cell) {
    reduce_job *job = context;
    const nd_sweep *sweep = &job->sweep;
    nd_sweeper sweeper;
    nd_sweeper_open(&sweeper, sweep);
    nd_stream out = sweep->out;
    for (int64_t i = 0; i < units_in(sweep, group); i++) {
        nd_unit unit = nd_sweep_unit(sweep, group * sweep->units_per_group + i);
        nd_accumulators saved =
            job->cells ? nd_cell(sweep, job->cells, cell * sweep->units_per_group + i) : (nd_accumulators){0};
        if (chunk < job->slots)
            start_unit(job, &unit, sweeper.accumulators);
        else
            nd_copy_accumulators(sweep->reducer, sweeper.accumulators, saved, unit.cols);
        nd_forget_hazards(sweep->reducer);
        nd_sweep_fold(sweep, &sweeper, &unit, chunk);
        if (nd_met_hazard(sweep->reducer)) job->out_of_range = true;
        if (job->cells)
            nd_copy_accumulators(sweep->reducer, saved, sweeper.accumulators, unit.cols);
        else
            finish_unit(job, &unit, sweeper.accumulators, &out);
    }
    return ND_OK;
}

static nd_status reduce_group(void *context, int64_t group) { return accumulate(context, group, 0, 0); }

static nd_status finish_group(void *context, int64_t group, int64_t first_cell) {
    reduce_job *job = context;
    const nd_sweep *sweep = &job->sweep;
    nd_stream out = sweep->out;
    for (int64_t i = 0; i < units_in(sweep, group); i++) {
        nd_unit unit = nd_sweep_unit(sweep, group * sweep->units_per_group + i);
        nd_accumulators total = nd_cell(sweep, job->cells, first_cell * sweep->units_per_group + i);
        nd_forget_hazards(sweep->reducer);
        for (int64_t slot = 1; slot < job->slots; slot++)
            sweep->reducer->merge(total, nd_cell(sweep, job->cells, (first_cell + slot) * sweep->units_per_group + i),
                                  unit.cols, 0);
        finish_unit(job, &unit, total, &out);
    }
    return ND_OK;
}

static nd_status reduce_in_chunks(reduce_job *job) {
    const nd_sweep *sweep = &job->sweep;
    int64_t group_bytes = sweep->units_per_group * nd_cell_bytes(sweep);
    nd_split split = {sweep->groups, sweep->chunks, .context = job, .accumulate = accumulate, .finish = finish_group};
    split.band = nd_clamp(CELL_BUDGET / group_bytes, 1, sweep->groups);
    if (sweep->blocky && sweep->along) /* a band of lines is finished before the next is read */
        split.band = nd_min(split.band, nd_ceil_div(TASKS_PER_WAVE, sweep->chunks));
    /* Wide cells are dear to start and to merge, so each should serve several chunks. */
    int64_t worthwhile = group_bytes > 4 * ND_KIB ? nd_max(4, sweep->chunks / 4) : sweep->chunks;
    split.slots = nd_clamp(TASKS_PER_WAVE / split.band, 1, nd_min(worthwhile, sweep->chunks));
    if (sweep->reducer->ordered) split.slots = 1;

    nd_block cells;
    ND_TRY(nd_scratch_acquire(&cells, split.band * split.slots * group_bytes));
    job->slots = split.slots;
    job->cells = cells.data;
    nd_status status = nd_split_run(&split);
    nd_block_release(&cells);
    return status;
}

static nd_status sweep_through(reduce_job *job) {
    nd_sweep *sweep = &job->sweep;
    nd_sweep_plan(sweep, sweep->reducer->shortest_row, ND_MAX_ACCUMULATORS);
    return sweep->chunks == 1 ? nd_parallel(sweep->groups, reduce_group, job) : reduce_in_chunks(job);
}

static nd_status fill_with_identity(const reduce_job *job) {
    const nd_reducer *reducer = job->sweep.reducer;
    double state[ND_MAX_FIELDS], identity[2];
    nd_accumulators accumulator = {(char *)state, sizeof *state};
    reducer->start(accumulator, 1);
    reducer->finish(identity, accumulator, 1, &job->finish);
    return nd_copy(job->out, &(nd_array){.data = (char *)identity, .dtype = reducer->result});
}

static nd_status run_job(const nd_reduce_request *request, const nd_array *out, const nd_array *x, bool rescaled) {
    reduce_job job;
    nd_sweep *sweep = &job.sweep;
    bool is_complex = nd_is_complex(request->dtype);
    sweep->reducer =
        rescaled ? nd_kernels->rescaled[request->kind][is_complex] : nd_kernels->reduce[request->kind][request->dtype];
    sweep->dtype = rescaled ? nd_rescaled_dtype(request->dtype) : request->dtype;
    sweep->x = x;
    job.out = out;
    job.parameter = request->parameter;
    job.finish = request->finish;
    job.slots = 1;
    job.cells = NULL;
    atomic_init(&job.out_of_range, false);

    nd_plan_start(&sweep->kept, 3);
    nd_plan_start(&sweep->reduced, 3);
    bool positional = request->kind == ND_ARGMIN || request->kind == ND_ARGMAX;
    int64_t count = 1;
    for (int axis = x->ndim - 1; axis >= 0; axis--) {
        if (request->axes >> axis & 1) {
            nd_plan_add_axis(&sweep->reduced, x->shape[axis], (int64_t[]){x->strides[axis], 0, positional ? count : 0});
            count *= x->shape[axis];
        } else {
            int64_t extra = job.parameter ? job.parameter->strides[axis] : 0;
            nd_plan_add_axis(&sweep->kept, x->shape[axis], (int64_t[]){x->strides[axis], out->strides[axis], extra});
        }
    }
    job.finish.count = (double)count;
    if (nd_size(x) == 0) return fill_with_identity(&job);
    ND_TRY(nd_stream_open(&sweep->in, x, ND_READ));
    if (job.parameter) ND_TRY(nd_stream_open(&job.parameters, job.parameter, ND_READ));
    ND_OPEN(written, out, ND_WRITE);
    sweep->out = written;
    int sliding = positional ? -1 : nd_sliding_axis(sweep);
    ND_TRY(sliding < 0 ? sweep_through(&job) : nd_reduce_windows(sweep, sliding, out, &job.finish, &job.out_of_range));
    return job.out_of_range ? run_job(request, out, x, true) : ND_OK;
}

nd_status nd_reduce(const nd_reduce_request *request, const nd_array *out, const nd_array *x) {
    return run_job(request, out, x, false);
}

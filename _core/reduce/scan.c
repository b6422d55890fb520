/* Running sums, products and extremes.
 *
 * With enough independent columns, each group goes down its chunks in turn. With few, a task first totals its
 * chunk, takes the carry from the task before it and hands the next one on, and only then scans, out of the
 * cache. Memory is read once either way.
 *
 * If a total leaves the range, the whole scan is done again with the rescaled reducer. That needs the input, so a scan
 * in place is first tried without storing anything. */
#include <math.h>
#include <sched.h>

#include "runtime/pool.h"
#include "reduce.h"
#include "sweep.h"

#define ROWS_AT_ONCE 8             /* that lie along memory, for the kernel to interleave */
#define MOST_CHAINED_UNITS 32      /* with so few, threads also share the scanned axis, and pass carries along */
#define CARRY_BUDGET (16 * ND_MIB) /* for the carries that exist at once */
#define RESULT_BYTES (16 * ND_KIB)

typedef struct {
    nd_sweep sweep;
    const nd_array *out;
    int64_t band;  /* the groups whose carries are held at once */
    char *carries; /* NULL with a single chunk */
    bool chained, stores;
    _Atomic bool out_of_range;
    _Atomic int64_t turns[MOST_CHAINED_UNITS]; /* when chained, the chunk that each unit's carry is ready for */
} scan_job;

static void scan_tile(scan_job *job, nd_sweeper *sweeper, nd_accumulators accumulators, nd_tile out, nd_tile x) {
    if (job->out_of_range) return;
    const nd_reducer *reducer = job->sweep.reducer;
    _Alignas(64) char results[RESULT_BYTES];
    nd_tile values = nd_read(&sweeper->reader, x, false);
    nd_forget_hazards(reducer);
    (job->sweep.along ? reducer->scan_rows : reducer->scan)(results, accumulators, &values);
    if (nd_met_hazard(reducer)) job->out_of_range = true;
    nd_stream stream = job->sweep.out;
    if (job->stores) nd_store(&stream, out, nd_dense_tile(results, x.rows, x.cols, reducer->result));
}

static void scan_chunk(scan_job *job, nd_sweeper *sweeper, const nd_unit *unit, int64_t chunk,
                       nd_accumulators accumulators) {
    const nd_sweep *sweep = &job->sweep;
    const int64_t *down = sweep->reduced.strides[0], *across = sweep->kept.strides[0];
    nd_tile x = {sweep->x->data + unit->offsets[ND_SWEEP_X],
                 sweep->rows,
                 unit->cols,
                 down[ND_SWEEP_X],
                 across[ND_SWEEP_X],
                 sweep->x->dtype};
    nd_tile out = {job->out->data + unit->offsets[ND_SWEEP_OUT],
                   sweep->rows,
                   unit->cols,
                   down[ND_SWEEP_OUT],
                   across[ND_SWEEP_OUT],
                   job->out->dtype};
    int64_t first = chunk * sweep->rows_per_chunk;
    x = nd_subtile(x, first, 0, sweep->rows_per_chunk, x.cols);
    out = nd_subtile(out, first, 0, sweep->rows_per_chunk, x.cols);
    int64_t area = RESULT_BYTES / nd_itemsize(sweep->reducer->result);
    if (!sweep->along) {
        for (int64_t row = 0, rows = area / x.cols; row < x.rows; row += rows)
            scan_tile(job, sweeper, accumulators, nd_subtile(out, row, 0, rows, x.cols),
                      nd_subtile(x, row, 0, rows, x.cols));
        return;
    }
    x = nd_transposed(x), out = nd_transposed(out);
    int64_t cols = nd_min(x.cols, area / nd_min(x.rows, ROWS_AT_ONCE)),
            rows = nd_max(area / cols & -ROWS_AT_ONCE, nd_min(x.rows, ROWS_AT_ONCE));
    for (int64_t row = 0; row < x.rows; row += rows, accumulators.data += rows * sweep->reducer->field_size)
        for (int64_t col = 0; col < x.cols; col += cols)
            scan_tile(job, sweeper, accumulators, nd_subtile(out, row, col, rows, cols),
                      nd_subtile(x, row, col, rows, cols));
}

static void scan_in_chain(scan_job *job, nd_sweeper *sweeper, int64_t index, int64_t chunk) {
    const nd_reducer *reducer = job->sweep.reducer;
    nd_unit unit = nd_sweep_unit(&job->sweep, index);
    reducer->start(sweeper->accumulators, unit.cols);
    nd_forget_hazards(reducer);
    nd_sweep_fold(&job->sweep, sweeper, &unit, chunk);

    _Alignas(64) char buffer[ND_MAX_FIELDS * ND_FIELD_PITCH];
    nd_accumulators carry = nd_cell(&job->sweep, job->carries, index), accumulators = {buffer, ND_FIELD_PITCH};
    while (job->turns[index] != chunk) sched_yield();
    if (chunk == 0) reducer->start(carry, unit.cols);
    nd_copy_accumulators(reducer, accumulators, carry, unit.cols);
    reducer->merge(carry, sweeper->accumulators, unit.cols, 0);
    job->turns[index] = chunk + 1;
    if (nd_met_hazard(reducer)) job->out_of_range = true;
    scan_chunk(job, sweeper, &unit, chunk, accumulators);
}

static nd_status run_task(void *context, int64_t index) {
    scan_job *job = context;
    const nd_sweep *sweep = &job->sweep;
    int64_t member = index % job->band, chunk = index / job->band % sweep->chunks;
    int64_t first = (index / job->band / sweep->chunks * job->band + member) * sweep->units_per_group;
    nd_sweeper sweeper;
    nd_sweeper_open(&sweeper, sweep);
    for (int64_t i = 0; i < nd_min(sweep->units_per_group, sweep->units - first); i++) {
        if (job->chained) {
            scan_in_chain(job, &sweeper, first + i, chunk);
            continue;
        }
        nd_unit unit = nd_sweep_unit(sweep, first + i);
        nd_accumulators accumulators =
            job->carries ? nd_cell(sweep, job->carries, member * sweep->units_per_group + i) : sweeper.accumulators;
        if (chunk == 0) sweep->reducer->start(accumulators, unit.cols);
        scan_chunk(job, &sweeper, &unit, chunk, accumulators);
    }
    return ND_OK;
}

static nd_status run_job(scan_job *job, int axis) {
    nd_sweep *sweep = &job->sweep;
    const nd_array *x = sweep->x, *out = job->out;
    nd_plan_start(&sweep->kept, 3);
    nd_plan_start(&sweep->reduced, 3);
    for (int i = x->ndim - 1; i >= 0; i--)
        nd_plan_add_axis(i == axis ? &sweep->reduced : &sweep->kept, x->shape[i],
                         (int64_t[]){x->strides[i], out->strides[i], 0});
    nd_sweep_plan(sweep, 1, ND_MAX_ACCUMULATORS);
    job->band = sweep->groups;
    if (sweep->chunks == 1) return nd_parallel(sweep->groups, run_task, job);

    job->chained = sweep->units <= MOST_CHAINED_UNITS && !sweep->reducer->ordered;
    if (!job->chained) { /* each unit is then a task of its own, for the sake of the threads */
        sweep->units_per_group = 1;
        sweep->groups = sweep->units;
        job->band = nd_clamp(CARRY_BUDGET / nd_cell_bytes(sweep), 1, sweep->groups);
    }
    nd_block carries;
    ND_TRY(nd_scratch_acquire(&carries, job->band * sweep->units_per_group * nd_cell_bytes(sweep)));
    job->carries = carries.data;
    int64_t tasks = nd_round_up(sweep->groups, job->band) * sweep->chunks;
    nd_status status = nd_parallel_waves(tasks, job->chained ? tasks : job->band, run_task, job);
    nd_block_release(&carries);
    return status;
}

/* Terms with a finite sum of squares are too small for any sum to overflow. Asking is quicker than a trial. */
static nd_status has_finite_norm(bool *finite, nd_dtype dtype, const nd_array *x) {
    int64_t ones[ND_MAX_RANK], zeros[ND_MAX_RANK] = {0};
    for (int i = 0; i < x->ndim; i++) ones[i] = 1;
    double norm;
    nd_array out = {.data = (char *)&norm, .shape = ones, .strides = zeros, .dtype = ND_F64, .ndim = x->ndim};
    ND_TRY(nd_reduce(&(nd_reduce_request){.kind = ND_SQUARES, .dtype = dtype, .axes = UINT64_MAX}, &out, x));
    *finite = isfinite(norm);
    return ND_OK;
}

nd_status nd_scan(nd_reduction kind, nd_dtype dtype, int axis, const nd_array *out, const nd_array *x) {
    if (nd_size(x) == 0) return ND_OK;
    ND_OPEN(in, x, ND_READ);
    ND_OPEN(written, out, ND_WRITE);
    const nd_reducer *reducer = nd_kernels->reduce[kind][dtype];
    bool safe = !reducer->hazards || out->data != x->data;
    if (!safe && kind != ND_PROD) ND_TRY(has_finite_norm(&safe, dtype, x));
    scan_job job = {
        .sweep = {.reducer = reducer, .dtype = dtype, .x = x, .in = in, .out = written}, .out = out, .stores = safe};
    ND_TRY(run_job(&job, axis));
    if (job.out_of_range) {
        reducer = nd_kernels->rescaled[kind][nd_is_complex(dtype)];
        dtype = nd_rescaled_dtype(dtype);
    } else if (safe) {
        return ND_OK;
    }
    return run_job(&(scan_job){.sweep = {.reducer = reducer, .dtype = dtype, .x = x, .in = in, .out = written},
                               .out = out,
                               .stores = true},
                   axis);
}

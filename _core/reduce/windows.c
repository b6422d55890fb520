/* A run of neighbouring windows, no more of them than each is long, has a middle in common. So each is a suffix of the
 * first window and a prefix of what follows that (van Herk's method). Nothing is taken back out of a total, so it
 * serves any reducer, and neither a NaN nor a rounding error outlasts its window. */
#include "windows.h"

#include "runtime/pool.h"

enum {
    FEWEST_IN_RUN = 10,        /* windows. With fewer, it is quicker to fold each by itself; */
    FEWEST_IN_TURNED_RUN = 32, /* and so it is with fewer than this, if they must be transposed first */
    MOST_IN_RUN = 512,
    FEWEST_RESULTS = 256,
    RESULTS_AT_ONCE = 16 * 1024, /* their accumulators stay in the L2 cache */
    FEWEST_COLS = 16,            /* that fill a vector */
};

/* `lines` has a step for each run, and columns are cut from its axis 0. */
typedef struct {
    const nd_sweep *sweep;
    const nd_finish *how;
    atomic_bool *out_of_range;
    nd_tile x, out; /* the first window, and the results of the first run */
    nd_plan lines;
    int64_t cols;
} window_job;

typedef struct {
    const nd_reducer *reducer;
    nd_stream in;
    nd_tile held;           /* room for as many rows as a run has windows */
    nd_accumulators totals; /* a row for each window, and then one for the prefix */
} run;

static nd_accumulators row_of_totals(const run *r, int64_t row) {
    return nd_accumulators_from(r->reducer, r->totals, row * r->held.cols);
}

static void hold(run *r, nd_tile x, int64_t first, int64_t rows) {
    nd_load(&r->in, nd_subtile(r->held, 0, 0, rows, x.cols), nd_subtile(x, first, 0, rows, x.cols));
}

static void fold_held(const run *r, nd_accumulators into, int64_t first, int64_t rows) {
    nd_tile part = nd_subtile(r->held, first, 0, rows, r->held.cols);
    r->reducer->fold(into, &part, 0, 0);
}

/* `x` has the rows of all the windows. */
static nd_status total_windows(run *r, nd_tile x) {
    int64_t last = r->held.rows - 1, length = x.rows - last;
    nd_accumulators middle = row_of_totals(r, last), prefix = row_of_totals(r, last + 1);
    r->reducer->start(middle, 2 * x.cols);
    for (int64_t row = last; row < length; row += r->held.rows) {
        int64_t rows = nd_min(r->held.rows, length - row);
        hold(r, x, row, rows);
        fold_held(r, middle, 0, rows);
        ND_TRY(nd_poll());
    }
    if (last == 0) return ND_OK;
    hold(r, x, 0, last);
    for (int64_t window = last - 1; window >= 0; window--) {
        nd_copy_accumulators(r->reducer, row_of_totals(r, window), row_of_totals(r, window + 1), x.cols);
        fold_held(r, row_of_totals(r, window), window, 1);
    }
    hold(r, x, length, last);
    for (int64_t window = 1; window <= last; window++) {
        fold_held(r, prefix, window - 1, 1);
        r->reducer->merge(row_of_totals(r, window), prefix, x.cols, 0);
    }
    return ND_OK;
}

static nd_tile place(const window_job *job, nd_tile first, int operand, int64_t task) {
    int64_t extent = job->lines.shape[0], across = nd_ceil_div(extent, job->cols), col = task % across * job->cols;
    int64_t offsets[ND_MAX_OPERANDS];
    nd_plan_offsets(&job->lines, task / across * extent + col, offsets);
    first.data += offsets[operand];
    first.cols = nd_min(job->cols, extent - col);
    first.col_stride = job->lines.strides[0][operand];
    return first;
}

static nd_status run_task(void *context, int64_t task) {
    const window_job *job = context;
    const nd_reducer *reducer = job->sweep->reducer;
    nd_tile x = place(job, job->x, ND_SWEEP_X, task), out = place(job, job->out, ND_SWEEP_OUT, task);
    x.rows += out.rows - 1;
    int64_t count = out.rows * out.cols, pitch = nd_staggered((count + out.cols) * reducer->field_size);
    int64_t item = nd_max(nd_itemsize(job->sweep->dtype), nd_itemsize(reducer->result));
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, reducer->fields * pitch + count * item));
    char *buffer = scratch.data + reducer->fields * pitch;
    run r = {
        reducer, job->sweep->in, nd_dense_tile(buffer, out.rows, out.cols, job->sweep->dtype), {scratch.data, pitch}};
    nd_forget_hazards(reducer);
    nd_status status = total_windows(&r, x);
    if (status == ND_OK) {
        reducer->finish(buffer, r.totals, count, job->how);
        if (nd_met_hazard(reducer)) *job->out_of_range = true;
        nd_stream written = job->sweep->out;
        nd_store(&written, out, nd_dense_tile(buffer, out.rows, out.cols, reducer->result));
    }
    nd_block_release(&scratch);
    return status;
}

/* So many `runs` of `windows` each, from the window `first` on. */
static nd_status reduce_runs(window_job job, int sliding, int64_t first, int64_t runs, int64_t windows) {
    if (runs == 0 || windows == 0) return ND_OK;
    const nd_plan *kept = &job.sweep->kept;
    job.x.data += first * job.x.row_stride;
    job.out.data += first * job.out.row_stride;
    job.out.rows = windows;
    nd_plan_start(&job.lines, 2);
    for (int axis = 0; axis < kept->ndim; axis++)
        if (axis != sliding) nd_plan_add_axis(&job.lines, kept->shape[axis], kept->strides[axis]);
    nd_plan_add_axis(&job.lines, runs, (int64_t[]){windows * job.x.row_stride, windows * job.out.row_stride});
    nd_plan_sort(&job.lines, ND_SWEEP_X);
    nd_plan_merge(&job.lines);
    nd_plan_pad(&job.lines, 1);
    if (job.lines.shape[0] < FEWEST_COLS) nd_plan_move_axis(&job.lines, nd_plan_longest_axis(&job.lines, 0), 0);

    int64_t extent = job.lines.shape[0];
    job.cols = nd_min(extent, RESULTS_AT_ONCE / windows / FEWEST_COLS * FEWEST_COLS);
    return nd_parallel(nd_ceil_div(extent, job.cols) * (nd_plan_size(&job.lines) / extent), run_task, &job);
}

int nd_sliding_axis(const nd_sweep *sweep) {
    const nd_plan *kept = &sweep->kept, *window = &sweep->reduced;
    if (window->ndim != 1 || sweep->reducer->ordered || sweep->reducer->parameters) return -1;
    int64_t step = window->strides[0][ND_SWEEP_X], fewest = FEWEST_IN_TURNED_RUN;
    int sliding = -1;
    for (int axis = 0; axis < kept->ndim; axis++) {
        int64_t stride = kept->strides[axis][ND_SWEEP_X];
        if (stride == step) sliding = axis;
        if (nd_stride_rank(stride) < nd_stride_rank(step) && kept->shape[axis] >= FEWEST_COLS) fewest = FEWEST_IN_RUN;
    }
    bool repays = sliding >= 0 && nd_min(kept->shape[sliding], window->shape[0]) >= fewest;
    return repays && nd_plan_size(kept) >= FEWEST_RESULTS ? sliding : -1;
}

nd_status nd_reduce_windows(const nd_sweep *sweep, int sliding, const nd_array *out, const nd_finish *how,
                            atomic_bool *out_of_range) {
    const int64_t *steps = sweep->kept.strides[sliding];
    int64_t count = sweep->kept.shape[sliding], length = sweep->reduced.shape[0];
    window_job job = {sweep, how, out_of_range,
                      .x = {sweep->x->data, length, .row_stride = steps[ND_SWEEP_X], .dtype = sweep->x->dtype},
                      .out = {out->data, .row_stride = steps[ND_SWEEP_OUT], .dtype = out->dtype}};
    int64_t windows = nd_min(nd_min(length, count), MOST_IN_RUN), runs = count / windows;
    ND_TRY(reduce_runs(job, sliding, 0, runs, windows));
    return reduce_runs(job, sliding, runs * windows, 1, count % windows);
}

#include "gather.h"

#include "access/lookup.h"
#include "runtime/pool.h"
#include "storage/residency.h"

#define BLOCK 512 /* offsets worked out at a time */
#define TASK_BYTES (256 * ND_KIB)
#define CALL_BYTES (16 * ND_KIB)   /* copying so much takes as long as a system call */
#define SHORTEST_HOLE (4 * ND_KIB) /* a page */
#define FEWEST_ROWS 16             /* at a time, below which a longer axis is taken */
#define ITEM_COST 16               /* finding an item takes as long as copying so many bytes */
#define LONGEST_BATCHED_ROW 128    /* bytes; a longer one is worth a system call of its own */

enum { LISTED, ORIGIN, FIRST_INDEX }; /* the listed side is the one that is not indexed */

typedef enum { GATHER, CHECK, SCATTER } action;

typedef struct {
    nd_stream listed, indexed, indices[ND_MAX_INDICES];
} streams;

/* Axis 0 of the plan is a row, along which no index changes, and axis 1 is a list of such rows. */
typedef struct {
    const nd_selection *selection;
    const nd_array *listed;
    streams streams;
    action action;
    nd_plan plan;
    int64_t piece, pieces; /* a long row is moved in pieces */
    int64_t block, blocks; /* rows at a time, and how many times that is along axis 1 */
    int64_t steps, steps_per_task;
    int64_t steps_per_batch; /* 0 unless the rows are moved in batches: see lookup.h */
} gather_job;

/* The rows of one step. Row i of `listed` belongs at `row` plus the i-th offset. */
typedef struct {
    nd_tile listed, row;
    int64_t starts[ND_MAX_OPERANDS];
} step;

/* Offset i becomes `first + i * step`, plus what it was unless this is the first index, plus the index's share. */
static inline nd_status add_offsets(const gather_job *job, const nd_stream *stream, int which, int64_t start,
                                    int64_t *offsets, int64_t n, int64_t first, int64_t step) {
    const nd_index *index = &job->selection->indices[which];
    const nd_array *indexed = job->selection->indexed;
    int64_t buffer[BLOCK], extent = indexed->shape[index->axis], stride = indexed->strides[index->axis];
    nd_tile tile = {index->array->data + start, 1, n, 0, job->plan.strides[1][FIRST_INDEX + which],
                    index->array->dtype};
    nd_reader reader = nd_reader_open(stream, ND_I64, buffer);
    const int64_t *values = (const int64_t *)nd_read(&reader, tile, true).data;
    bool is_signed = nd_is_signed(tile.dtype);
#pragma GCC unroll 4
    for (int64_t i = 0; i < n; i++, first += step) {
        nd_prefetch((const char *)(values + i), ND_PREFETCH_DISTANCE, 8);
        int64_t position = values[i];
        if (__builtin_expect((uint64_t)position >= (uint64_t)extent, 0)) {
            if (!is_signed || position >= 0 || position < -extent)
                return nd_fail_index(position, is_signed, index->axis, extent);
            position += extent;
        }
        offsets[i] = first + (which ? offsets[i] : 0) + position * stride;
    }
    return ND_OK;
}

static step locate_step(const gather_job *job, int64_t index) {
    const nd_plan *plan = &job->plan;
    const nd_array *origin = job->selection->origin;
    int64_t col = index % job->pieces * job->piece, row = index / job->pieces % job->blocks * job->block;
    int64_t rows = nd_min(job->block, plan->shape[1] - row), cols = nd_min(job->piece, plan->shape[0] - col);
    step step;
    nd_plan_offsets(plan, (index / job->pieces / job->blocks * plan->shape[1] + row) * plan->shape[0] + col,
                    step.starts);
    step.listed = (nd_tile){job->listed->data + step.starts[LISTED],
                            rows,
                            cols,
                            plan->strides[1][LISTED],
                            plan->strides[0][LISTED],
                            job->listed->dtype};
    step.row = (nd_tile){origin->data + step.starts[ORIGIN], 1, cols, 0, plan->strides[0][ORIGIN], origin->dtype};
    return step;
}

/* Each offset is `first` more than that from the step's row. */
static nd_status find_offsets(const gather_job *job, streams *streams, const step *step, int64_t first,
                              int64_t *offsets) {
    int64_t n = step->listed.rows;
    ND_TRY(add_offsets(job, streams->indices, 0, step->starts[FIRST_INDEX], offsets, n, first,
                       job->plan.strides[1][ORIGIN]));
    for (int which = 1; which < job->selection->count; which++)
        ND_TRY(add_offsets(job, &streams->indices[which], which, step->starts[FIRST_INDEX + which], offsets, n, 0, 0));
    return ND_OK;
}

static nd_tile row_at(const step *step, int64_t offset) {
    nd_tile row = step->row;
    row.data += offset;
    return row;
}

static nd_status reserve_rows(const streams *streams, const step *step, const int64_t *offsets) {
    for (int64_t i = 0; streams->indexed.sparse && i < step->listed.rows; i++)
        ND_TRY(nd_stream_reserve(&streams->indexed, nd_tile_span(row_at(step, offsets[i]))));
    return ND_OK;
}

/* The general way: any strides and dtypes, and holes. Either side may be spread over a file, so a row goes by way of
 * memory. */
static nd_status move_rows_in_turn(const gather_job *job, streams *streams, const step *step, const int64_t *offsets) {
    bool gather = job->action == GATHER;
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, step->row.cols * nd_itemsize(step->row.dtype)));
    nd_status status = ND_OK;
    for (int64_t i = 0; i < step->listed.rows && status == ND_OK; i++) {
        nd_tile listed = nd_subtile(step->listed, i, 0, 1, step->row.cols), row = row_at(step, offsets[i]);
        bool staged = !nd_stream_enter(&streams->listed, listed);
        nd_tile near = staged ? nd_dense_tile(scratch.data, 1, row.cols, row.dtype) : listed;
        if (gather) {
            nd_load(&streams->indexed, near, row);
            if (staged) nd_store(&streams->listed, listed, near);
        } else {
            if (staged) nd_load(&streams->listed, near, listed);
            nd_store(&streams->indexed, row, near);
        }
        if (streams->indexed.storage && i % 32 == 31) status = nd_poll();
    }
    nd_block_release(&scratch);
    return status;
}

static nd_status move_rows(const gather_job *job, streams *streams, const step *step, const int64_t *offsets) {
    nd_tile listed = step->listed, row = step->row;
    int64_t item = nd_itemsize(row.dtype);
    nd_items items = {row.data, offsets, listed.rows, row.cols * item};
    bool contiguous = row.cols == 1 || (row.col_stride == item && listed.col_stride == item);
    bool skips_holes = job->action == GATHER && streams->indexed.sparse && items.bytes >= SHORTEST_HOLE;
    bool has_bytes = !skips_holes && !nd_is_computed(streams->indexed.storage);
    if (!contiguous || listed.dtype != row.dtype || !has_bytes || !nd_stream_enter(&streams->listed, listed))
        return move_rows_in_turn(job, streams, step, offsets);
    if (job->action == GATHER)
        nd_gather_items(&streams->indexed, items, listed.data, listed.row_stride);
    else
        nd_scatter_items(&streams->indexed, items, listed.data, listed.row_stride);
    return ND_OK;
}

static nd_status run_task(void *context, int64_t index) {
    const gather_job *job = context;
    streams streams = job->streams;
    int64_t offsets[BLOCK];
    for (int64_t at = index * job->steps_per_task; at < nd_min((index + 1) * job->steps_per_task, job->steps); at++) {
        step step = locate_step(job, at);
        ND_TRY(find_offsets(job, &streams, &step, 0, offsets));
        ND_TRY(job->action == CHECK ? reserve_rows(&streams, &step, offsets)
                                    : move_rows(job, &streams, &step, offsets));
        if (streams.indexed.storage) ND_TRY(nd_poll()); /* each row can wait on the disk */
    }
    return ND_OK;
}

static nd_tile place_in_list(const step *step, char *list, int64_t row) {
    nd_tile first = nd_dense_tile(list, step->listed.rows, step->row.cols, step->row.dtype);
    first.data += row * first.row_stride;
    return first;
}

static nd_status move_batch(const gather_job *job, int64_t first, int64_t end, int64_t *offsets, char *list) {
    const nd_array *origin = job->selection->origin;
    streams streams = job->streams;
    nd_items items = {origin->data, offsets, 0, job->piece * nd_itemsize(origin->dtype)};
    for (int64_t at = first; at < end; at++) {
        step step = locate_step(job, at);
        ND_TRY(find_offsets(job, &streams, &step, step.starts[ORIGIN], offsets + items.n));
        if (job->action == SCATTER) nd_load(&streams.listed, place_in_list(&step, list, items.n), step.listed);
        items.n += step.listed.rows;
    }
    ND_TRY(nd_move_batch(&streams.indexed, items, list, job->action == SCATTER));
    for (int64_t at = first, row = 0; at < end && job->action == GATHER; at++) {
        step step = locate_step(job, at);
        nd_store(&streams.listed, step.listed, place_in_list(&step, list, row));
        row += step.listed.rows;
    }
    return ND_OK;
}

static nd_status run_batch(void *context, int64_t index) {
    const gather_job *job = context;
    int64_t first = index * job->steps_per_batch, end = nd_min(first + job->steps_per_batch, job->steps);
    int64_t rows = (end - first) * job->block;
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, rows * (8 + job->piece * nd_itemsize(job->selection->origin->dtype))));
    nd_status status = move_batch(job, first, end, (int64_t *)scratch.data, scratch.data + rows * 8);
    nd_block_release(&scratch);
    return status;
}

/* Whether the indices alone send neighbouring rows further apart than a window holds. */
static bool indices_roam(const nd_selection *selection) {
    int64_t reach = 0;
    for (int i = 0; i < selection->count; i++) {
        int axis = selection->indices[i].axis;
        reach += (selection->indexed->shape[axis] - 1) * nd_abs(selection->indexed->strides[axis]);
    }
    return reach > nd_residency_window() / 4;
}

static void plan_steps(gather_job *job) {
    const nd_plan *plan = &job->plan;
    int64_t item = nd_itemsize(job->selection->origin->dtype), row_bytes = plan->shape[0] * item;
    bool at_hand = nd_is_at_hand(&job->streams.indexed);
    bool batched = !at_hand && !nd_is_computed(job->streams.indexed.storage) && row_bytes <= LONGEST_BATCHED_ROW &&
                   indices_roam(job->selection) && (plan->shape[0] == 1 || plan->strides[0][ORIGIN] == item);
    job->piece = nd_min(plan->shape[0], TASK_BYTES / item);
    job->pieces = nd_ceil_div(plan->shape[0], job->piece);
    int64_t row_cost = nd_max(job->piece * item, !at_hand && row_bytes > LONGEST_BATCHED_ROW ? CALL_BYTES : ITEM_COST);
    job->block = nd_clamp(TASK_BYTES / row_cost, 1, nd_min(BLOCK, plan->shape[1]));
    job->blocks = nd_ceil_div(plan->shape[1], job->block);
    job->steps = nd_plan_size(plan) / (plan->shape[0] * plan->shape[1]) * job->blocks * job->pieces;
    job->steps_per_task = nd_max(1, TASK_BYTES / (job->block * row_cost));
    job->steps_per_batch = batched ? nd_lookup_batch() / nd_ceil_div(16 + row_bytes, 32) / job->block : 0;
}

/* The streams of the listed and indexed sides are set. */
static nd_status plan_job(gather_job *job, const nd_selection *selection, const nd_array *listed, action action) {
    const nd_array *arrays[ND_MAX_OPERANDS] = {listed, selection->origin};
    for (int i = 0; i < selection->count; i++) {
        arrays[FIRST_INDEX + i] = selection->indices[i].array;
        ND_TRY(nd_stream_open(&job->streams.indices[i], selection->indices[i].array, ND_READ));
    }
    job->selection = selection;
    job->listed = listed;
    job->action = action;
    nd_plan *plan = &job->plan;
    nd_plan_broadcast(plan, arrays, FIRST_INDEX + selection->count);
    nd_plan_merge(plan);
    bool has_rows = plan->ndim > 0;
    for (int i = 0; i < selection->count; i++) has_rows = has_rows && plan->strides[0][FIRST_INDEX + i] == 0;
    if (!has_rows) {
        nd_plan_pad(plan, plan->ndim + 1);
        nd_plan_move_axis(plan, plan->ndim - 1, 0);
    }
    nd_plan_pad(plan, 2);
    if (action == GATHER && plan->shape[1] < FEWEST_ROWS) nd_plan_move_axis(plan, nd_plan_longest_axis(plan, 1), 1);
    plan_steps(job);
    return ND_OK;
}

/* Only rows of one line can meet, if the lines are in memory and each has an origin of its own. */
static int64_t steps_that_can_meet(const gather_job *job) {
    for (int axis = 2; axis < job->plan.ndim; axis++)
        if (job->plan.strides[axis][ORIGIN] == 0) return job->steps;
    return job->streams.indexed.storage ? job->steps : job->blocks * job->pieces;
}

static nd_status run_job(gather_job *job) {
    if (job->steps_per_batch && job->action != CHECK)
        return nd_parallel_waves(nd_ceil_div(job->steps, job->steps_per_batch), 1, run_batch, job);
    /* The last duplicate must win, so a scatter's tasks either hold whole lines or take turns. */
    int64_t together = job->action == SCATTER ? steps_that_can_meet(job) : 1;
    bool in_turn = together > job->steps_per_task;
    if (!in_turn) job->steps_per_task -= job->steps_per_task % together;
    int64_t tasks = nd_ceil_div(job->steps, job->steps_per_task);
    return nd_parallel_waves(tasks, in_turn ? 1 : tasks, run_task, job);
}

nd_status nd_gather(const nd_array *out, const nd_selection *from) {
    if (nd_size(out) == 0) return ND_OK;
    ND_OPEN(indexed, from->indexed, ND_LOOK_UP);
    ND_OPEN(listed, out, ND_WRITE);
    gather_job job;
    job.streams.indexed = indexed;
    job.streams.listed = listed;
    ND_TRY(plan_job(&job, from, out, GATHER));
    return run_job(&job);
}

nd_status nd_scatter(const nd_selection *to, const nd_array *values) {
    if (nd_size(values) == 0) return ND_OK;
    ND_OPEN(indexed, to->indexed, ND_SCATTER);
    ND_OPEN(listed, values, ND_READ);
    gather_job job;
    job.streams.indexed = indexed;
    job.streams.listed = listed;
    ND_TRY(plan_job(&job, to, values, CHECK));
    ND_TRY(run_job(&job));
    job.action = SCATTER;
    return run_job(&job);
}

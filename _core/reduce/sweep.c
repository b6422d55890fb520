#include "sweep.h"

#include <string.h>

#include "runtime/pool.h"

/* Tasks, in elements, tuned on the benchmarks' "sizes" group. They decide the order of a sum, so none may depend on
 * the threads or the CPU. */
enum {
    TASK_ELEMENTS = 256 * 1024,
    SMALLEST_TASK_ELEMENTS = 32 * 1024, /* a few microseconds, which repay handing it over */
    FEWEST_TASKS = 16,                  /* for an array between those sizes */
    FEWEST_CHUNK_ROWS = 32,             /* that repay starting and merging their accumulators */
    RUN_ELEMENTS = 4096,                /* how much adjacent memory a task should read before it moves to another row */
    STRETCH_UNIT = 64,                  /* stretches of a multiple of it leave the kernel no remainder */
};

/* Tiles, tuned on the "layouts" group. */
enum {
    VECTOR_COLS = 16,          /* the float32 in the widest vector */
    SMALLEST_TILE = 128,       /* elements, below which a longer kept axis is taken for the columns */
    SHORTEST_DEPTH = 8,        /* below which a longer reduced axis is taken for the rows */
    WIDEST_ROW_BYTES = 4096,   /* its accumulators stay in the L1 cache */
    WANTED_COLS = 64,          /* a few columns are laid side by side up to so many, */
    WANTED_ROW_BYTES = 256,    /* or to a kernel's strip */
    ROWS_UNIT = 4,             /* that a kernel folds at once */
    LONGEST_WHOLE_LINE = 2048, /* of a blocky array */
};

static int64_t task_elements(const nd_sweep *sweep) {
    int64_t elements = sweep->rows * nd_plan_size(&sweep->kept);
    if (elements <= 2 * SMALLEST_TASK_ELEMENTS) return TASK_ELEMENTS;
    return nd_clamp(elements / FEWEST_TASKS, SMALLEST_TASK_ELEMENTS, TASK_ELEMENTS);
}

static void choose_columns(nd_sweep *sweep, int64_t shortest, int64_t most_at_once) {
    nd_plan *kept = &sweep->kept;
    const nd_plan *reduced = &sweep->reduced;
    int64_t item = nd_itemsize(sweep->dtype), depth = reduced->shape[0];
    if (kept->shape[0] < VECTOR_COLS && kept->shape[0] * depth < SMALLEST_TILE)
        nd_plan_move_axis(kept, nd_plan_longest_axis(kept, 0), 0);

    int64_t widest = nd_min(ND_MAX_ACCUMULATORS, WIDEST_ROW_BYTES / item),
            rank = nd_stride_rank(reduced->strides[0][ND_SWEEP_X]);
    bool lies_along = rank < nd_stride_rank(kept->strides[0][ND_SWEEP_X]) || (rank == INT64_MAX && kept->shape[0] == 1);
    sweep->along = lies_along && depth >= shortest;
    if (sweep->along && depth * item > ND_SWEEP_TILE_BYTES)
        widest = 1;
    else if (sweep->along)
        widest = nd_min(most_at_once, nd_round_up(nd_ceil_div(task_elements(sweep), depth), ND_STREAMS));
    else if (lies_along)
        widest = nd_clamp(ND_SWEEP_TILE_BYTES / 2 / (depth * item) / VECTOR_COLS * VECTOR_COLS, VECTOR_COLS, widest);
    sweep->cols = nd_min(kept->shape[0], widest);
    sweep->units = nd_ceil_div(kept->shape[0], sweep->cols) * (nd_plan_size(kept) / kept->shape[0]);

    int64_t wanted = nd_max(WANTED_COLS, WANTED_ROW_BYTES / item);
    sweep->copies = 1;
    if (sweep->cols < wanted / 2 && !sweep->along && !sweep->reducer->ordered)
        while (sweep->copies * sweep->cols < wanted && 2 * ROWS_UNIT * sweep->copies <= depth) sweep->copies *= 2;
    if (sweep->copies * sweep->cols * item > WIDEST_ROW_BYTES) sweep->copies /= 2;
}

static void choose_tasks(nd_sweep *sweep) {
    int64_t task = task_elements(sweep), depth = sweep->reduced.shape[0];
    int64_t adjacent_rows = 1, kept_rank = nd_stride_rank(sweep->kept.strides[0][ND_SWEEP_X]);
    for (int axis = 0; axis < sweep->reduced.ndim; axis++)
        if (nd_stride_rank(sweep->reduced.strides[axis][ND_SWEEP_X]) < kept_rank)
            adjacent_rows *= sweep->reduced.shape[axis];
    int64_t across = nd_clamp(RUN_ELEMENTS / sweep->cols / adjacent_rows, 1, sweep->units);

    int64_t whole = !sweep->along ? ROWS_UNIT * sweep->copies : sweep->cols > 1 ? depth : ND_STREAMS * STRETCH_UNIT;
    sweep->rows_per_chunk =
        nd_min(sweep->rows, nd_round_up(nd_max(task / (sweep->cols * across), FEWEST_CHUNK_ROWS), whole));
    sweep->chunks = nd_ceil_div(sweep->rows, sweep->rows_per_chunk);
    sweep->units_per_group = nd_clamp(task / (sweep->cols * sweep->rows_per_chunk), 1, sweep->units);
    sweep->groups = nd_ceil_div(sweep->units, sweep->units_per_group);
}

static int64_t rank_of(const nd_plan *plan, int axis) {
    return axis < plan->ndim ? nd_stride_rank(plan->strides[axis][ND_SWEEP_X]) : INT64_MAX;
}

/* Tasks of whole lines would hold too few of them. */
static bool has_long_lines(const nd_sweep *sweep) {
    const nd_plan *inner = rank_of(&sweep->kept, 0) < rank_of(&sweep->reduced, 0) ? &sweep->kept : &sweep->reduced;
    return inner->ndim > 0 && inner->shape[0] > LONGEST_WHOLE_LINE;
}

static void choose_blocks(nd_sweep *sweep) {
    const nd_plan *kept = &sweep->kept, *reduced = &sweep->reduced;
    sweep->along = rank_of(reduced, 0) < rank_of(kept, 0) && !sweep->reducer->ordered;
    sweep->stacked = sweep->along && rank_of(reduced, 1) < rank_of(kept, 0);
    sweep->copies = sweep->units_per_group = 1;
    sweep->cols = sweep->stacked ? 1 : nd_even_piece(kept->shape[0], ND_BLOCK_SIDE);
    sweep->groups = sweep->units = nd_ceil_div(kept->shape[0], sweep->cols) * (nd_plan_size(kept) / kept->shape[0]);
    if (sweep->stacked) {
        int64_t lines = nd_clamp(reduced->shape[1] / FEWEST_TASKS, FEWEST_CHUNK_ROWS, ND_BLOCK_SIDE);
        sweep->rows_per_chunk = reduced->shape[0] * nd_even_piece(reduced->shape[1], lines);
    } else {
        sweep->rows_per_chunk = nd_even_piece(reduced->shape[0], ND_BLOCK_AREA / sweep->cols);
    }
    sweep->chunks = nd_ceil_div(sweep->rows, sweep->rows_per_chunk);
}

void nd_sweep_plan(nd_sweep *sweep, int64_t shortest, int64_t most_at_once) {
    nd_plan *plans[] = {&sweep->kept, &sweep->reduced};
    for (int i = 0; i < 2; i++) nd_plan_sort(plans[i], ND_SWEEP_X);
    sweep->blocky = nd_is_blocky(sweep->in.storage);
    sweep->stacked = false;
    bool in_blocks = sweep->blocky && has_long_lines(sweep);
    for (int i = 0; i < 2; i++) {
        if (!in_blocks) nd_plan_merge(plans[i]);
        nd_plan_pad(plans[i], 1);
    }
    sweep->rows = nd_plan_size(&sweep->reduced);
    if (in_blocks) {
        choose_blocks(sweep);
        return;
    }
    if (sweep->reduced.shape[0] < SHORTEST_DEPTH && !sweep->reducer->ordered)
        nd_plan_move_axis(&sweep->reduced, nd_plan_longest_axis(&sweep->reduced, 0), 0);
    choose_columns(sweep, shortest, most_at_once);
    choose_tasks(sweep);
}

nd_unit nd_sweep_unit(const nd_sweep *sweep, int64_t index) {
    int64_t extent = sweep->kept.shape[0], per_line = nd_ceil_div(extent, sweep->cols);
    int64_t line = index < per_line ? 0 : index / per_line, col = (index - line * per_line) * sweep->cols;
    nd_unit unit = {.cols = nd_min(sweep->cols, extent - col)};
    nd_plan_offsets(&sweep->kept, line * extent + col, unit.offsets);
    return unit;
}

void nd_sweeper_open(nd_sweeper *sweeper, const nd_sweep *sweep) {
    sweeper->reader = nd_reader_open(&sweep->in, sweep->dtype, sweeper->tile_buffer);
    sweeper->accumulators = (nd_accumulators){sweeper->accumulator_buffer, ND_FIELD_PITCH};
}

void nd_copy_accumulators(const nd_reducer *reducer, nd_accumulators to, nd_accumulators from, int64_t n) {
    for (int64_t field = 0; field < reducer->fields; field++)
        memcpy(to.data + field * to.pitch, from.data + field * from.pitch, (size_t)(n * reducer->field_size));
}

/* Starts the extra copies of the first `cols` accumulators, with the same parameters. */
static void replicate(const nd_reducer *reducer, nd_accumulators accumulators, int64_t cols, int64_t copies) {
    reducer->start(nd_accumulators_from(reducer, accumulators, cols), (copies - 1) * cols);
    for (int64_t field = 0; field < reducer->parameters; field++) {
        double *values = (double *)(accumulators.data + field * accumulators.pitch);
        for (int64_t have = cols; have < copies * cols; have *= 2) memcpy(values + have, values, (size_t)have * 8);
    }
}

/* Copy i takes rows i, i + copies and so on, which for a dense tile is only a change of shape. */
static void fold_side_by_side(const nd_sweep *sweep, nd_accumulators accumulators, nd_tile tile, int64_t position,
                              int64_t step) {
    int64_t copies = sweep->copies, whole = tile.rows >> __builtin_ctzll((uint64_t)copies),
            rest = tile.rows - whole * copies;
    nd_tile wide = nd_dense_tile(tile.data, whole, copies * tile.cols, tile.dtype);
    if (whole > 0) sweep->reducer->fold(accumulators, &wide, position, copies * step);
    nd_tile last = nd_dense_tile(tile.data + whole * wide.row_stride, 1, rest * tile.cols, tile.dtype);
    if (rest > 0) sweep->reducer->fold(accumulators, &last, position + whole * copies * step, 0);
}

/* No row is longer than the buffer. Taking fewer rows at a time changes no bit of the result. */
static void fold_rows(const nd_sweep *sweep, nd_sweeper *sweeper, const nd_rows *rows) {
    const nd_reducer *reducer = sweep->reducer;
    if (nd_read_in_place(&sweeper->reader, rows->tile)) {
        reducer->fold_rows(sweeper->accumulators, rows);
        return;
    }
    int64_t most = ND_SWEEP_TILE_BYTES / (rows->tile.cols * nd_itemsize(sweep->dtype));
    for (int64_t row = 0; row < rows->tile.rows; row += most) {
        nd_rows part = *rows;
        part.tile = nd_read(&sweeper->reader, nd_subtile(rows->tile, row, 0, most, rows->tile.cols), false);
        part.position = nd_row_position(rows, row);
        reducer->fold_rows(nd_accumulators_from(reducer, sweeper->accumulators, rows->spacing ? 0 : row), &part);
    }
}

/* A single long column is cut into stretches, which are read side by side. */
static void fold_along(const nd_sweep *sweep, nd_sweeper *sweeper, nd_tile columns, int64_t position, int64_t step) {
    nd_tile line = nd_transposed(columns);
    int64_t most = ND_SWEEP_TILE_BYTES / nd_itemsize(sweep->dtype);
    int64_t length = line.cols > most ? line.cols / (ND_STREAMS * STRETCH_UNIT) * STRETCH_UNIT : 0;
    nd_tile stretches = {line.data, ND_STREAMS, length, length * line.col_stride, line.col_stride, line.dtype};
    for (int64_t i = 0; i < length; i += most)
        fold_rows(sweep, sweeper, &(nd_rows){nd_columns(stretches, i, most), position + i * step, step, length});
    int64_t done = ND_STREAMS * length;
    if (done < line.cols)
        fold_rows(sweep, sweeper, &(nd_rows){nd_columns(line, done, most), position + done * step, step, 0});
}

static void fold_down(const nd_sweep *sweep, nd_sweeper *sweeper, nd_tile columns, int64_t position, int64_t step) {
    int64_t most = (ND_SWEEP_TILE_BYTES / (sweep->cols * nd_itemsize(sweep->dtype))) & -(ROWS_UNIT * sweep->copies);
    for (int64_t row = 0; row < columns.rows; row += most) {
        nd_tile tile = nd_read(&sweeper->reader, nd_subtile(columns, row, 0, most, columns.cols), sweep->copies > 1);
        if (sweep->copies > 1)
            fold_side_by_side(sweep, sweeper->accumulators, tile, position + row * step, step);
        else
            sweep->reducer->fold(sweeper->accumulators, &tile, position + row * step, step);
    }
}

static void fold_tile(const nd_sweep *sweep, nd_sweeper *sweeper, nd_tile columns, int64_t position, int64_t step) {
    (sweep->along ? fold_along : fold_down)(sweep, sweeper, columns, position, step);
}

static nd_status fold_block(const nd_sweep *sweep, nd_sweeper *sweeper, nd_tile columns, int64_t position,
                            int64_t step) {
    nd_stream stream = sweep->in;
    nd_block scratch;
    bool turned = columns.cols == 1 || nd_is_column_major(columns);
    nd_tile held = turned ? nd_transposed(columns) : columns;
    nd_status status = nd_load_dense(&stream, &held, sweep->dtype, &scratch);
    if (turned) held = nd_transposed(held);
    /* A new reader, since the last would take this block for the one that lay here before. */
    sweeper->reader = nd_reader_open(&(nd_stream){0}, sweep->dtype, sweeper->tile_buffer);
    int64_t together = sweep->stacked ? 1 : held.cols;
    for (int64_t col = 0; col < held.cols && status == ND_OK; col += together) {
        fold_tile(sweep, sweeper, nd_columns(held, col, together), position, step);
        if (sweep->stacked) position += sweep->reduced.strides[1][ND_SWEEP_EXTRA];
    }
    nd_block_release(&scratch);
    return status;
}

static void fold_blocks(const nd_sweep *sweep, nd_sweeper *sweeper, nd_tile columns, int64_t position, int64_t step) {
    int64_t most = ND_BLOCK_AREA / columns.cols;
    if (sweep->along && sweep->cols > 1) most = nd_min(most, ND_SWEEP_TILE_BYTES / nd_itemsize(sweep->dtype));
    int64_t piece = nd_even_piece(columns.rows, most);
    for (int64_t row = 0; row < columns.rows && !nd_task_has_failed(); row += piece)
        nd_fail_task(
            fold_block(sweep, sweeper, nd_subtile(columns, row, 0, piece, columns.cols), position + row * step, step));
}

void nd_sweep_fold(const nd_sweep *sweep, nd_sweeper *sweeper, const nd_unit *unit, int64_t chunk) {
    const nd_reducer *reducer = sweep->reducer;
    const nd_plan *reduced = &sweep->reduced;
    int64_t copies = sweep->copies, step = reduced->strides[0][ND_SWEEP_EXTRA];
    if (copies > 1) replicate(reducer, sweeper->accumulators, unit->cols, copies);

    int64_t row = chunk * sweep->rows_per_chunk, end = nd_min(row + sweep->rows_per_chunk, sweep->rows);
    while (row < end) {
        int64_t offsets[ND_MAX_OPERANDS], depth = reduced->shape[0];
        nd_plan_offsets(reduced, row, offsets);
        nd_tile columns = {sweep->x->data + unit->offsets[ND_SWEEP_X] + offsets[ND_SWEEP_X],
                           nd_min(end - row, depth - (row < depth ? row : row % depth)),
                           unit->cols,
                           reduced->strides[0][ND_SWEEP_X],
                           sweep->kept.strides[0][ND_SWEEP_X],
                           sweep->x->dtype};
        if (sweep->stacked) {
            columns.cols = nd_min((end - row) / depth, reduced->shape[1] - row / depth % reduced->shape[1]);
            columns.col_stride = reduced->strides[1][ND_SWEEP_X];
        }
        (sweep->blocky ? fold_blocks : fold_tile)(sweep, sweeper, columns, offsets[ND_SWEEP_EXTRA], step);
        row += columns.rows * (sweep->stacked ? columns.cols : 1);
    }
    for (int64_t half = copies / 2; half > 0; half /= 2)
        reducer->merge(sweeper->accumulators, nd_accumulators_from(reducer, sweeper->accumulators, half * unit->cols),
                       half * unit->cols, half * step);
}

#include "sweep.h"

#include <string.h>

#define TASK_ELEMENTS (256 * 1024)
#define SMALLEST_TASK_ELEMENTS (32 * 1024)
#define RUN_ELEMENTS 4096 /* how much adjacent memory a task should read before it moves to another row */

static void choose_columns(nd_sweep *sweep, int64_t short_rows) {
    nd_plan *kept = &sweep->kept;
    const nd_plan *reduced = &sweep->reduced;
    int64_t item = nd_itemsize(sweep->dtype), depth = reduced->shape[0];
    if (kept->shape[0] < 16 && kept->shape[0] * depth < 128) nd_plan_move_axis(kept, nd_plan_longest_axis(kept, 0), 0);

    int64_t widest = nd_min(ND_MAX_LANES, 4 * ND_KIB / item);
    int64_t along = nd_stride_rank(reduced->strides[0][ND_SWEEP_X]);
    if (along < nd_stride_rank(kept->strides[0][ND_SWEEP_X]) || (along == INT64_MAX && kept->shape[0] == 1))
        widest = depth >= short_rows ? 1 : nd_clamp(ND_SWEEP_TILE_BYTES / 2 / (depth * item) / 16 * 16, 16, widest);
    sweep->cols = nd_min(kept->shape[0], widest);
    sweep->units = nd_ceil_div(kept->shape[0], sweep->cols) * (nd_plan_size(kept) / kept->shape[0]);

    int64_t wanted = nd_max(64, 256 / item);
    sweep->copies = 1;
    if (sweep->cols < wanted / 2 && !sweep->reducer->ordered)
        while (sweep->copies * sweep->cols < wanted && 8 * sweep->copies <= depth) sweep->copies *= 2;
    if (sweep->copies * sweep->cols * item > 4 * ND_KIB) sweep->copies /= 2;
}

static void choose_tasks(nd_sweep *sweep) {
    int64_t elements = sweep->rows * nd_plan_size(&sweep->kept);
    int64_t task = nd_clamp(elements / 16, SMALLEST_TASK_ELEMENTS, TASK_ELEMENTS);
    if (elements <= 2 * SMALLEST_TASK_ELEMENTS) task = TASK_ELEMENTS;

    int64_t adjacent_rows = 1, kept_rank = nd_stride_rank(sweep->kept.strides[0][ND_SWEEP_X]);
    for (int axis = 0; axis < sweep->reduced.ndim; axis++)
        if (nd_stride_rank(sweep->reduced.strides[axis][ND_SWEEP_X]) < kept_rank)
            adjacent_rows *= sweep->reduced.shape[axis];
    int64_t across = nd_clamp(RUN_ELEMENTS / sweep->cols / adjacent_rows, 1, sweep->units);

    sweep->rows_per_chunk =
        nd_min(sweep->rows, nd_round_up(nd_max(task / (sweep->cols * across), 32), 4 * sweep->copies));
    sweep->chunks = nd_ceil_div(sweep->rows, sweep->rows_per_chunk);
    sweep->units_per_group = nd_clamp(task / (sweep->cols * sweep->rows_per_chunk), 1, sweep->units);
    sweep->groups = nd_ceil_div(sweep->units, sweep->units_per_group);
}

void nd_sweep_plan(nd_sweep *sweep, int64_t short_rows) {
    nd_plan *plans[] = {&sweep->kept, &sweep->reduced};
    for (int i = 0; i < 2; i++) {
        nd_plan_sort(plans[i], ND_SWEEP_X);
        nd_plan_merge(plans[i]);
        nd_plan_pad(plans[i], 1);
    }
    if (sweep->reduced.shape[0] < 8 && !sweep->reducer->ordered)
        nd_plan_move_axis(&sweep->reduced, nd_plan_longest_axis(&sweep->reduced, 0), 0);
    sweep->rows = nd_plan_size(&sweep->reduced);
    choose_columns(sweep, short_rows);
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
    sweeper->reader = nd_reader_open(sweep->x->storage, sweep->dtype, sweeper->tile_buffer);
    sweeper->lanes = (nd_lanes){sweeper->lane_buffer, ND_LANE_PITCH};
}

static nd_lanes lanes_from(const nd_reducer *reducer, nd_lanes lanes, int64_t first) {
    return (nd_lanes){lanes.data + first * reducer->field_size, lanes.pitch};
}

void nd_copy_lanes(const nd_reducer *reducer, nd_lanes to, nd_lanes from, int64_t n) {
    for (int64_t field = 0; field < reducer->fields; field++)
        memcpy(to.data + field * to.pitch, from.data + field * from.pitch, (size_t)(n * reducer->field_size));
}

/* Starts the extra copies of the first `cols` lanes, with the same parameters. */
static void replicate(const nd_reducer *reducer, nd_lanes lanes, int64_t cols, int64_t copies) {
    reducer->start(lanes_from(reducer, lanes, cols), (copies - 1) * cols);
    for (int64_t field = 0; field < reducer->parameters; field++) {
        double *values = (double *)(lanes.data + field * lanes.pitch);
        for (int64_t have = cols; have < copies * cols; have *= 2) memcpy(values + have, values, (size_t)have * 8);
    }
}

/* Copy i takes rows i, i + copies and so on, which for a dense tile is only a change of shape. */
static void fold_side_by_side(const nd_sweep *sweep, nd_lanes lanes, nd_tile tile, int64_t position, int64_t step) {
    int64_t copies = sweep->copies, whole = tile.rows >> __builtin_ctzll((uint64_t)copies),
            rest = tile.rows - whole * copies;
    nd_tile wide = nd_dense_tile(tile.data, whole, copies * tile.cols, tile.dtype);
    if (whole > 0) sweep->reducer->fold(lanes, &wide, position, copies * step);
    nd_tile last = nd_dense_tile(tile.data + whole * wide.row_stride, 1, rest * tile.cols, tile.dtype);
    if (rest > 0) sweep->reducer->fold(lanes, &last, position + whole * copies * step, 0);
}

void nd_sweep_fold(const nd_sweep *sweep, nd_sweeper *sweeper, const nd_unit *unit, int64_t chunk) {
    const nd_reducer *reducer = sweep->reducer;
    const nd_plan *reduced = &sweep->reduced;
    int64_t copies = sweep->copies, step = reduced->strides[0][ND_SWEEP_EXTRA];
    if (copies > 1) replicate(reducer, sweeper->lanes, unit->cols, copies);

    int64_t tile_rows = (ND_SWEEP_TILE_BYTES / (sweep->cols * nd_itemsize(sweep->dtype))) & -(4 * copies);
    int64_t row = chunk * sweep->rows_per_chunk, end = nd_min(row + sweep->rows_per_chunk, sweep->rows);
    while (row < end) {
        int64_t offsets[ND_MAX_OPERANDS], depth = reduced->shape[0];
        nd_plan_offsets(reduced, row, offsets);
        int64_t rows = nd_min(nd_min(tile_rows, end - row), depth - (row < depth ? row : row % depth));
        nd_tile tile = {sweep->x->data + unit->offsets[ND_SWEEP_X] + offsets[ND_SWEEP_X],
                        rows,
                        unit->cols,
                        reduced->strides[0][ND_SWEEP_X],
                        sweep->kept.strides[0][ND_SWEEP_X],
                        sweep->x->dtype};
        tile = nd_read(&sweeper->reader, tile, copies > 1);
        if (copies > 1)
            fold_side_by_side(sweep, sweeper->lanes, tile, offsets[ND_SWEEP_EXTRA], step);
        else
            reducer->fold(sweeper->lanes, &tile, offsets[ND_SWEEP_EXTRA], step);
        row += rows;
    }
    for (int64_t half = copies / 2; half > 0; half /= 2)
        reducer->merge(sweeper->lanes, lanes_from(reducer, sweeper->lanes, half * unit->cols), half * unit->cols,
                       half * step);
}

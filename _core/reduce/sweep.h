/* The geometry that reductions and scans share.
 *
 * The input is seen as rows (steps along the reduced axes) of columns (results). Columns come in units of up
 * to ND_MAX_ACCUMULATORS, and a task takes a group of units down a chunk of rows. All of it follows from sizes and
 * strides alone, never from the number of threads. */
#pragma once

#include "kernels/kernels.h"
#include "geometry/plan.h"
#include "access/stream.h"

#define ND_MAX_ACCUMULATORS 1024
#define ND_SWEEP_TILE_BYTES (32 * ND_KIB)
#define ND_FIELD_PITCH (ND_MAX_ACCUMULATORS * 8 + 64) /* padded, so that the fields do not compete for cache sets */

enum { ND_SWEEP_X, ND_SWEEP_OUT, ND_SWEEP_EXTRA }; /* extra: a parameter when kept, the position when reduced */

typedef struct {
    const nd_reducer *reducer;
    nd_dtype dtype; /* what the reducer reads */
    const nd_array *x;
    nd_stream in, out;
    nd_plan kept, reduced;
    int64_t cols, units, rows;
    bool along;     /* the reducer follows each column along memory, as a row of its own */
    int64_t copies; /* with few columns, this many rows are laid side by side to fill the vectors */
    bool blocky;    /* the input is, so it is staged a block at a time */
    bool stacked;   /* the lines of such a block all belong to one result */
    int64_t units_per_group, groups, rows_per_chunk, chunks;
} nd_sweep;

typedef struct {
    int64_t offsets[ND_MAX_OPERANDS];
    int64_t cols;
} nd_unit;

/* Completes a sweep whose reducer, dtype, x, streams and plans are set. Columns that lie along memory are transposed
 * if they are shorter than `shortest`, and otherwise followed, at most `most_at_once` to a unit. */
void nd_sweep_plan(nd_sweep *sweep, int64_t shortest, int64_t most_at_once);

nd_unit nd_sweep_unit(const nd_sweep *sweep, int64_t index);

/* A task's working memory. */
typedef struct {
    nd_reader reader;
    nd_accumulators accumulators;
    _Alignas(64) char accumulator_buffer[ND_MAX_FIELDS * ND_FIELD_PITCH];
    _Alignas(64) char tile_buffer[ND_SWEEP_TILE_BYTES];
} nd_sweeper;

void nd_sweeper_open(nd_sweeper *sweeper, const nd_sweep *sweep);

/* Folds a chunk into the first `unit->cols` accumulators, which the caller has started. */
void nd_sweep_fold(const nd_sweep *sweep, nd_sweeper *sweeper, const nd_unit *unit, int64_t chunk);

/* Accumulators packed into an array of cells, one cell of `cols` accumulators for each unit. */
static inline int64_t nd_cell_bytes(const nd_sweep *sweep) {
    return sweep->reducer->fields * sweep->reducer->field_size * sweep->cols;
}

static inline nd_accumulators nd_cell(const nd_sweep *sweep, char *cells, int64_t index) {
    return (nd_accumulators){cells + index * nd_cell_bytes(sweep), sweep->reducer->field_size * sweep->cols};
}

static inline nd_accumulators nd_accumulators_from(const nd_reducer *reducer, nd_accumulators accumulators,
                                                   int64_t first) {
    return (nd_accumulators){accumulators.data + first * reducer->field_size, accumulators.pitch};
}

void nd_copy_accumulators(const nd_reducer *reducer, nd_accumulators to, nd_accumulators from, int64_t n);

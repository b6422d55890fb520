/* The lines along the last axis of an array and of its result, taken some at a time. */
#pragma once

#include "plan.h"
#include "tile.h"

typedef struct {
    const nd_array *out, *x;
    nd_plan lines; /* a batch runs along its first axis */
    int64_t width, per_run, count;
} nd_batches;

/* Each line is a column. Column j is at `position + j * step` along the last axis but one, if that was asked for. */
typedef struct {
    nd_tile out, x;
    int64_t position, step;
} nd_batch;

/* Batches run along the axis in which lines lie closest, unless that has fewer than `fewest`. No array is empty. */
void nd_plan_batches(nd_batches *batches, const nd_array *out, const nd_array *x, int64_t fewest, bool positions);

/* Completes the plan, for at most `width` lines to a batch. */
void nd_cut_batches(nd_batches *batches, int64_t width);

nd_batch nd_batch_at(const nd_batches *batches, int64_t index);

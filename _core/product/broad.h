/* Cutting a product that is bound by arithmetic. Large tiles waste the least on packing, so there are only as many as
 * keep every thread equally busy. */
#pragma once

#include "plan.h"

/* The side of the largest tile, which is written in place. */
#define ND_LARGEST_TILE_SIDE 2048

/* By sizes alone: even slices of up to `slice` terms, and chunks of up to so many `slices`. */
void nd_cut_depth(nd_product_plan *plan, int64_t slice, int64_t slices);

/* For so many `threads`, but not below the `smallest_side`. It follows nd_cut_depth and the choice of `in_place`. */
void nd_cut_result(nd_product_plan *plan, int64_t threads, int64_t smallest_side);

/* Brings a product into its simplest form, and finds the engine that will cut it up and compute it. */
#pragma once

#include "plan.h"
#include "problem.h"

/* Each states the problem, of arrays or of tiles. The streams are those of the result, a and b. */
void nd_state_product(nd_product_plan *plan, const nd_product *product, const nd_stream *const streams[3]);
void nd_state_tiles(nd_product_plan *plan, const nd_block_product *product, const nd_stream *const streams[3],
                    int threads);

/* Makes the decisions. The product is not empty, and neither is its summed axis. */
void nd_plan_product(nd_product_plan *plan);

/* How a product in memory would be shared out, for the tests. `rows` and `cols` are those of the result as restated. */
typedef struct {
    const char *engine;
    int64_t rows, cols, tile_rows, tile_cols, chunks, slots, items_per_task;
    bool triangular;
} nd_product_cut;

nd_product_cut nd_describe_cut(const nd_product *product);

/* Has OpenBLAS do every product of floats, or only those that it does best. */
void nd_prefer_blas(bool everywhere);

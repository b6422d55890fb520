/* A product as the planner and its engines see it. */
#pragma once

#include "access/stream.h"
#include "geometry/plan.h"
#include "kernels/kernels.h"

enum { ND_PRODUCT_OUT, ND_PRODUCT_A, ND_PRODUCT_B };

typedef struct nd_engine nd_engine;

typedef struct {
    /* The problem. The planner may restate it, as its transpose for instance. */
    nd_tile out, a, b; /* the first of the batch */
    const nd_stream *streams[3];
    nd_plan batch;
    nd_dtype dtype; /* what the kernel computes in */
    double alpha[2];
    bool accumulate;
    nd_part part;  /* what is computed */
    bool mirrored; /* the rest is then copied from it */
    int threads;
    bool alone; /* it is a step within another's task, so tiles can be large even where they decide the bits */

    /* The decisions. A task is one tile of a run of matrices, or, if there are several chunks, one chunk of a tile. */
    const nd_engine *engine;
    nd_dtype a_dtype, b_dtype;   /* what the kernel reads */
    bool in_place;               /* the kernel can write to the result where it lies */
    bool prefetch_to_l2;         /* rather than to the L1 cache */
    nd_product_fn *batch_kernel; /* set if it can take a whole run of matrices where they lie */
    int64_t tile_rows, tile_cols, tiles_down, tiles_across;
    int64_t tiles;          /* of one matrix */
    int64_t slice, chunk;   /* along the summed axis */
    int64_t items_per_task; /* matrices of the batch */
    int64_t slots;          /* the running totals over which a tile's chunks are dealt */
    int64_t engine_bytes;   /* the scratch that the engine wants for a task */
} nd_product_plan;

/* Whether b is the transpose of a throughout the batch. */
bool nd_is_gram(const nd_product_plan *plan);

/* out.T = b.T @ a.T */
void nd_transpose_product(nd_product_plan *plan);

/* Has only the lower triangle computed, if the result will be symmetric. */
void nd_use_symmetry(nd_product_plan *plan);

/* Whether every matrix of the batch is as well aligned as the first. */
bool nd_batch_is_aligned(const nd_product_plan *plan, int operand);

/* Whether a kernel that wants plain rows can write to the result where it lies. */
bool nd_result_is_plain(const nd_product_plan *plan);

/* Sets the slots too. */
void nd_set_chunk(nd_product_plan *plan, int64_t chunk);

/* They must be square if only a part is computed. */
void nd_set_tiles(nd_product_plan *plan, int64_t rows, int64_t cols);

typedef struct {
    int64_t row, col;
} nd_corner;

nd_corner nd_tile_corner(const nd_product_plan *plan, int64_t tile);

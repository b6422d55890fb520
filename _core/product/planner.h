/* Decides how a product is cut up and which kernel does the arithmetic. */
#pragma once

#include "kernels/kernels.h"
#include "geometry/plan.h"
#include "problem.h"
#include "access/stream.h"

typedef enum { ND_ENGINE_BLAS, ND_ENGINE_ROWS, ND_ENGINE_DOTS, ND_ENGINE_GRAM } nd_engine;

enum { ND_PRODUCT_OUT, ND_PRODUCT_A, ND_PRODUCT_B };

typedef struct {
    nd_tile matrices[3]; /* the first of the batch; the whole product may have been transposed */
    const nd_stream *streams[3];
    nd_plan batch;
    nd_dtype dtype; /* what the kernel computes in */
    nd_engine engine;
    nd_product_fn *kernel; /* NULL for BLAS */
    bool symmetric;
    bool in_place; /* the kernel can write to the result where it lies */
    int64_t tile_rows, tile_cols, tiles_down, tiles_across;
    int64_t tiles;          /* of one matrix */
    int64_t slice, chunk;   /* along the summed axis */
    int64_t items_per_task; /* matrices of the batch */
} nd_product_plan;

/* The product is not empty, and neither is its summed axis. */
void nd_plan_product(nd_product_plan *plan, const nd_product *product);

typedef struct {
    int64_t row, col;
} nd_corner;

nd_corner nd_tile_corner(const nd_product_plan *plan, int64_t tile);

/* Whether every matrix of the batch is as well aligned as the first. */
bool nd_batch_is_aligned(const nd_product_plan *plan, int operand);

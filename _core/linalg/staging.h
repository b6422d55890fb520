/* Working on a copy of a block that cannot be used where it lies: because it is spread too widely for BLAS, or
 * is part of a matrix on disk that must not become resident as a whole. */
#pragma once

#include "access/stream.h"
#include "runtime/blas.h"
#include "storage/memory.h"
#include "matrix.h"

#define ND_STAGED_ORDER 256 /* recursions stage a block on the diagonal once it is this small */
#define ND_MOST_OPERANDS 4

/* What a step has to work with. */
typedef struct {
    int threads;
    /* The streams of those matrices on disk that have not been announced. A block is known for theirs by its address,
     * so a staged copy is nobody's. */
    const nd_stream *files[ND_MOST_OPERANDS];
} nd_means;

/* The calling thread, and matrices in memory. */
#define ND_ALONE ((nd_means){.threads = 1})

static inline nd_means nd_on_one_thread(nd_means means) {
    means.threads = 1;
    return means;
}

/* The stream through which a block must be reached. It is a plain one for a block in memory. */
const nd_stream *nd_stream_of(const nd_means *means, nd_tile block);

/* Whether a matrix, and so every block of it, can be used where it lies. */
bool nd_is_at_hand(const nd_means *means, nd_tile a);

/* The elements in a block of which every thread may stage a few at once. */
int64_t nd_staged_size(nd_dtype dtype);

typedef struct {
    nd_tile *block, home;
    nd_stream stream;
    nd_block copy;
} nd_stage;

/* If the block is not at hand, makes it stand for a dense copy in the same order. */
nd_status nd_stage_block(nd_stage *stage, const nd_means *means, nd_tile *block);

/* Undoes that, and copies the block back if it was `written`. */
void nd_unstage_block(nd_stage *stage, bool written);

/* Sets a matrix of any size to zero. */
void nd_clear_matrix(const nd_means *means, nd_tile a);

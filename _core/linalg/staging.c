#include "staging.h"

#include <math.h>

#include "runtime/pool.h"

#define LARGEST_SIDE 2048
#define SHARE_OF_LIMIT 16 /* for one block on every thread */

int64_t nd_staged_side(nd_dtype dtype) {
    int64_t elements = nd_memory_limit() / SHARE_OF_LIMIT / nd_pool_threads() / nd_itemsize(dtype);
    return nd_clamp((int64_t)sqrt((double)elements) / 64 * 64, ND_STAGED_ORDER, LARGEST_SIDE);
}

/* The tile whose rows are the matrix's contiguous runs. */
static nd_tile runs_of(nd_matrix a) { return nd_matrix_tile(a.row_major ? a : nd_transpose(a)); }

static nd_stream stream_of(nd_matrix a) { return a.stream ? *a.stream : (nd_stream){0}; }

nd_status nd_stage_slowly(nd_stage *stage) {
    nd_matrix home = stage->home = *stage->block, *copy = stage->block;
    if (home.rows == 0 || home.cols == 0) return ND_OK;
    ND_TRY(nd_scratch_acquire(&stage->copy, home.rows * home.cols * nd_itemsize(home.dtype)));
    copy->data = stage->copy.data;
    copy->leading = home.row_major ? home.cols : home.rows;
    copy->stream = NULL;
    nd_stream stream = stream_of(home);
    nd_load(&stream, runs_of(*copy), runs_of(home));
    return ND_OK;
}

void nd_unstage_slowly(nd_stage *stage, bool written) {
    nd_stream stream = stream_of(stage->home);
    if (written) nd_store(&stream, runs_of(stage->home), runs_of(*stage->block));
    *stage->block = stage->home;
    nd_block_release(&stage->copy);
}

void nd_clear_matrix(nd_matrix a) {
    static const double zero[2];
    if (a.rows == 0 || a.cols == 0) return;
    nd_stream stream = stream_of(a);
    nd_tile runs = runs_of(a);
    nd_store(&stream, runs, (nd_tile){(char *)zero, runs.rows, runs.cols, 0, 0, a.dtype});
}

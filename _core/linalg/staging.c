#include "staging.h"

#include "runtime/lapack.h"
#include "runtime/pool.h"

#define MOST_STAGED (2048 * 2048)
#define SHARE_OF_LIMIT 16 /* for one block on every thread */

const nd_stream *nd_stream_of(const nd_means *means, nd_tile block) {
    static const nd_stream plain;
    for (int i = 0; i < ND_MOST_OPERANDS; i++) {
        const nd_storage *file = means->files[i] ? means->files[i]->storage : NULL;
        if (file && block.data >= file->data && block.data < file->data + file->size) return means->files[i];
    }
    return &plain;
}

bool nd_is_at_hand(const nd_means *means, nd_tile a) {
    return nd_max(a.rows * a.row_stride, a.cols * a.col_stride) < ND_BLAS_SAFE_BYTES &&
           !nd_stream_of(means, a)->storage;
}

int64_t nd_staged_size(nd_dtype dtype) {
    int64_t share = nd_memory_limit() / SHARE_OF_LIMIT / nd_pool_threads() / nd_itemsize(dtype);
    return nd_clamp(share, ND_STAGED_ORDER * ND_STAGED_ORDER, MOST_STAGED);
}

nd_status nd_stage_block(nd_stage *stage, const nd_means *means, nd_tile *block) {
    nd_tile home = *block;
    stage->block = NULL;
    if (nd_is_at_hand(means, home) || home.rows == 0 || home.cols == 0) return ND_OK;
    *stage = (nd_stage){block, home, *nd_stream_of(means, home)};
    ND_TRY(nd_scratch_acquire(&stage->copy, home.rows * home.cols * nd_itemsize(home.dtype)));
    *block =
        (nd_is_row_major(home) ? nd_dense_tile : nd_dense_matrix)(stage->copy.data, home.rows, home.cols, home.dtype);
    block->conjugated = home.conjugated;
    nd_load(&stage->stream, *block, home);
    return ND_OK;
}

void nd_unstage_block(nd_stage *stage, bool written) {
    if (!stage->block) return;
    if (written) nd_store(&stage->stream, stage->home, *stage->block);
    *stage->block = stage->home;
    nd_block_release(&stage->copy);
}

void nd_clear_matrix(const nd_means *means, nd_tile a) {
    static const double zero[2];
    if (a.rows == 0 || a.cols == 0) return;
    nd_stream stream = *nd_stream_of(means, a);
    nd_store(&stream, a, (nd_tile){(char *)zero, a.rows, a.cols, 0, 0, a.dtype});
}

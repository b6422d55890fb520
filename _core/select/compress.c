#include "compress.h"

#include "kernels/kernels.h"
#include "runtime/pool.h"

#define BLOCK 2048
#define SMALLEST_CHUNK (32 * BLOCK)
#define MOST_CHUNKS 262144

static nd_status count_chunk(void *context, int64_t chunk) {
    const nd_mask *mask = context;
    uint8_t buffer[8 * BLOCK];
    nd_reader reader = nd_reader_open(&mask->mask.stream, ND_BOOL, buffer);
    int64_t count = 0, end = nd_min((chunk + 1) * mask->chunk, mask->size);
    for (int64_t first = chunk * mask->chunk; first < end; first += sizeof buffer) {
        int64_t n = nd_min(sizeof buffer, end - first);
        count += nd_kernels->count_true(nd_flat_read(&mask->mask, &reader, first, n), n);
    }
    ((int64_t *)mask->starts.data)[chunk + 1] = count;
    return ND_OK;
}

nd_status nd_mask_open(nd_mask *mask, const nd_array *array) {
    mask->starts = (nd_block){0};
    mask->size = nd_size(array);
    mask->chunk = nd_max(SMALLEST_CHUNK, nd_ceil_div(mask->size, MOST_CHUNKS));
    mask->chunks = nd_ceil_div(mask->size, mask->chunk);
    ND_TRY(nd_flat_open(&mask->mask, array));
    ND_TRY(nd_scratch_acquire(&mask->starts, (mask->chunks + 1) * 8));
    ND_TRY(nd_parallel(mask->chunks, count_chunk, mask));
    int64_t *starts = (int64_t *)mask->starts.data;
    starts[0] = 0;
    for (int64_t chunk = 0; chunk < mask->chunks; chunk++) starts[chunk + 1] += starts[chunk];
    mask->total = starts[mask->chunks];
    return ND_OK;
}

void nd_mask_close(nd_mask *mask) { nd_block_release(&mask->starts); }

typedef struct {
    const nd_mask *mask;
    const nd_array *out;
    const nd_stream *written;
    const nd_flat *x; /* NULL for positions */
} compress_job;

static nd_status compress_chunk(void *context, int64_t chunk) {
    const compress_job *job = context;
    const nd_mask *mask = job->mask;
    const int64_t *starts = (const int64_t *)mask->starts.data;
    nd_dtype dtype = job->out->dtype;
    uint8_t flag_buffer[BLOCK];
    _Alignas(64) int64_t value_buffer[2 * BLOCK], kept[2 * (BLOCK + 16)];
    nd_reader flags = nd_reader_open(&mask->mask.stream, ND_BOOL, flag_buffer);
    nd_reader values = nd_reader_open(job->x ? &job->x->stream : &(nd_stream){0}, dtype, value_buffer);
    nd_stream out = *job->written;

    int64_t at = starts[chunk], end = nd_min((chunk + 1) * mask->chunk, mask->size);
    for (int64_t first = chunk * mask->chunk; first < end && at < starts[chunk + 1]; first += BLOCK) {
        int64_t n = nd_min(BLOCK, end - first);
        const uint8_t *keep = nd_flat_read(&mask->mask, &flags, first, n);
        if (nd_kernels->count_true(keep, n) == 0) continue;
        const void *from = job->x ? nd_flat_read(job->x, &values, first, n) : value_buffer;
        for (int64_t i = 0; !job->x && i < n; i++) value_buffer[i] = first + i;
        int64_t count = nd_kernels->compress[nd_size_class(dtype)](kept, from, keep, n);
        if (count > starts[chunk + 1] - at) break;
        if (count > 0)
            nd_store(&out, nd_columns(nd_row_tile(job->out), at, count), nd_dense_tile(kept, 1, count, dtype));
        at += count;
    }
    return at == starts[chunk + 1] ? ND_OK : nd_fail(ND_VALUE_ERROR, "the mask changed while it was being read");
}

nd_status nd_compress(const nd_mask *mask, const nd_array *out, const nd_array *x) {
    nd_flat flat;
    if (x) ND_TRY(nd_flat_open(&flat, x));
    ND_OPEN(written, out, ND_WRITE);
    return nd_parallel(mask->chunks, compress_chunk, &(compress_job){mask, out, &written, x ? &flat : NULL});
}

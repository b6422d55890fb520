#include "search.h"

#include "access/lookup.h"
#include "elementwise/map.h"
#include "runtime/pool.h"
#include "line.h"

#define BATCH 256

typedef struct {
    const nd_array *sorted;
    const nd_stream *stream;
    nd_dtype dtype; /* a key dtype, or complex */
    bool right;
    _Atomic nd_status *status; /* a loop cannot return one */
} search;

/* A complex value gives two keys, which compare lexicographically. */
static void encode(const search *search, uint64_t *keys, const void *values, int64_t n) {
    nd_dtype real = search->dtype == ND_C64 ? ND_F32 : search->dtype == ND_C128 ? ND_F64 : search->dtype;
    uint32_t narrow[2 * BATCH];
    n <<= nd_is_complex(search->dtype);
    nd_kernels->encode_keys[real](nd_itemsize(real) == 8 ? (void *)keys : narrow, values, n, false);
    if (nd_itemsize(real) == 4) nd_kernels->cast[ND_U64][ND_U32](keys, (const void *[]){narrow}, n, NULL);
}

/* A batch of binary searches moves in step, so their cache misses overlap and no branch depends on the data. */
static void search_batch(const search *search, nd_stream *stream, int64_t *found, const void *values, int64_t n) {
    const nd_array *sorted = search->sorted;
    uint64_t wanted[2 * BATCH], probed[2 * BATCH], raw[2 * BATCH], converted[2 * BATCH];
    int64_t offsets[BATCH], item = nd_itemsize(sorted->dtype);
    bool right = search->right, pairs = nd_is_complex(search->dtype);
    encode(search, wanted, values, n);
    for (int64_t i = 0; i < n; i++) found[i] = 0;
    for (int64_t left = sorted->shape[0]; left > 0; left /= 2) {
        int64_t advance = left - left / 2, stride = sorted->strides[0];
        for (int64_t i = 0; i < n; i++) offsets[i] = (found[i] + advance - 1) * stride;
        nd_gather_items(stream, (nd_items){sorted->data, offsets, n, item}, (char *)raw, item);
        if (sorted->dtype != search->dtype)
            nd_tile_convert(nd_dense_tile(converted, 1, n, search->dtype), nd_dense_tile(raw, 1, n, sorted->dtype));
        encode(search, probed, sorted->dtype == search->dtype ? raw : converted, n);
        for (int64_t i = 0; i < n; i++) {
            int64_t part = pairs ? 2 * i + (probed[2 * i] == wanted[2 * i]) : i;
            found[i] += advance & -(int64_t)(right ? probed[part] <= wanted[part] : probed[part] < wanted[part]);
        }
    }
}

static void search_loop(void *out, const void *const *in, int64_t n, const void *context) {
    const search *search = context;
    nd_stream stream = *search->stream;
    for (int64_t first = 0; first < n && *search->status == ND_OK; first += BATCH) {
        search_batch(search, &stream, (int64_t *)out + first, (const char *)in[0] + first * nd_itemsize(search->dtype),
                     nd_min(BATCH, n - first));
        if (stream.storage && nd_poll() != ND_OK)
            *search->status = ND_INTERRUPTED; /* each probe can wait on the disk */
    }
}

nd_status nd_search_sorted(const nd_array *out, const nd_array *sorted, const nd_array *values, nd_dtype dtype,
                           bool right) {
    ND_OPEN(stream, sorted, ND_LOOK_UP);
    _Atomic nd_status status = ND_OK;
    search search = {sorted, &stream, nd_key_dtype(dtype), right, &status};
    ND_TRY(nd_map(&(nd_map_kernel){search_loop, &search, 1, 32, ND_I64, {search.dtype}}, out, &values));
    return status;
}

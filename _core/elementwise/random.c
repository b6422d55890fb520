#include "random.h"

#include "kernels/kernels.h"
#include "runtime/pool.h"
#include "access/stream.h"

#define BLOCK 512

/* One word gives one float64 or two float32, and values are made in pairs. */
static nd_status fill(const nd_array *out, nd_bit_source bits, nd_map_fn *const *transforms) {
    ND_OPEN(stream, out, ND_WRITE);
    _Alignas(64) uint64_t words[BLOCK], values[BLOCK];
    for (int64_t first = 0; first < out->shape[0]; first += BLOCK) {
        nd_tile to = nd_columns(nd_row_tile(out), first, BLOCK);
        int64_t pairs = nd_ceil_div(to.cols, 2);
        for (int64_t i = 0; i < pairs * nd_itemsize(out->dtype) / 4; i++) words[i] = bits.next(bits.state);
        transforms[out->dtype](values, (const void *[]){words}, pairs, NULL);
        nd_store(&stream, to, nd_dense_tile(values, 1, to.cols, out->dtype));
    }
    return ND_OK;
}

nd_status nd_random_uniform(const nd_array *out, nd_bit_source bits) {
    return fill(out, bits, nd_kernels->uniform_pairs);
}

nd_status nd_random_normal(const nd_array *out, nd_bit_source bits) {
    return fill(out, bits, nd_kernels->normal_pairs);
}

/* Lemire's method: the high half of word * count, rejecting the few words that would favour some values. */
static uint64_t below(nd_bit_source bits, uint64_t count) {
    uint64_t word = bits.next(bits.state);
    if (count == 0) return word; /* all 2**64 values */
    unsigned __int128 product = (unsigned __int128)word * count;
    if ((uint64_t)product < count)
        for (uint64_t excess = (0 - count) % count; (uint64_t)product < excess;)
            product = (unsigned __int128)bits.next(bits.state) * count;
    return (uint64_t)(product >> 64);
}

typedef struct {
    const nd_array *out, *low, *high;
    nd_bit_source bits;
} integer_job;

static nd_status fill_with_integers(void *context, int64_t only_task) {
    const integer_job *job = context;
    const nd_array *out = job->out, *low = job->low, *high = job->high;
    nd_bit_source bits = job->bits;
    ND_OPEN(low_stream, low, ND_READ);
    ND_OPEN(high_stream, high, ND_READ);
    ND_OPEN(stream, out, ND_WRITE);
    uint64_t low_buffer[BLOCK], high_buffer[BLOCK], values[BLOCK];
    nd_reader lows = nd_reader_open(&low_stream, ND_U64, low_buffer),
              highs = nd_reader_open(&high_stream, ND_U64, high_buffer);
    for (int64_t first = 0; first < out->shape[0]; first += BLOCK) {
        nd_tile to = nd_columns(nd_row_tile(out), first, BLOCK);
        const uint64_t *least = (const uint64_t *)nd_read(&lows, nd_columns(nd_row_tile(low), first, BLOCK), true).data;
        const uint64_t *most =
            (const uint64_t *)nd_read(&highs, nd_columns(nd_row_tile(high), first, BLOCK), true).data;
        for (int64_t i = 0; i < to.cols; i++) values[i] = least[i] + below(bits, most[i] - least[i] + 1);
        nd_store(&stream, to, nd_dense_tile(values, 1, to.cols, ND_U64));
    }
    return ND_OK;
}

nd_status nd_random_integers(const nd_array *out, nd_bit_source bits, const nd_array *low, const nd_array *high) {
    return nd_parallel(1, fill_with_integers, &(integer_job){out, low, high, bits});
}

/* Kernels that do not depend on a dtype. */
#include "kernels/loop.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#endif

UNARY_LOOP(swap_bytes_1, uint8_t, uint8_t, a)
UNARY_LOOP(swap_bytes_2, uint16_t, uint16_t, __builtin_bswap16(a))
UNARY_LOOP(swap_bytes_4, uint32_t, uint32_t, __builtin_bswap32(a))
UNARY_LOOP(swap_bytes_8, uint64_t, uint64_t, __builtin_bswap64(a))

static int64_t count_true(const uint8_t *mask, int64_t n) {
    int64_t count = 0;
    for (int64_t first = 0; first < n; first += UINT16_MAX) {
        uint16_t part = 0; /* narrow, so that a vector counts many */
        for (int64_t i = first, end = nd_min(first + UINT16_MAX, n); i < end; i++) part += mask[i] != 0;
        count += part;
    }
    return count;
}

/* An ordinary store first reads the line that it is about to overwrite; a streaming store does not. */
static void write_through(char *to, const char *from, int64_t bytes) {
    int64_t done = 0;
#if defined(__x86_64__)
    done = nd_min(nd_align_up(to, 64) - to, bytes);
    if (done > 0) memcpy(to, from, (size_t)done);
    for (int64_t end = done + (bytes - done) / 64 * 64; done < end; done += VECTOR_BYTES) {
#if VECTOR_BYTES == 64
        _mm512_stream_si512((void *)(to + done), _mm512_loadu_si512(from + done));
#elif VECTOR_BYTES == 32
        _mm256_stream_si256((void *)(to + done), _mm256_loadu_si256((const void *)(from + done)));
#else
        _mm_stream_si128((void *)(to + done), _mm_loadu_si128((const void *)(from + done)));
#endif
    }
#endif
    if (done < bytes) memcpy(to + done, from + done, (size_t)(bytes - done));
}

static void fence(void) {
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

void install(nd_kernel_table *table) {
    table->swap_bytes[0] = swap_bytes_1;
    table->swap_bytes[1] = swap_bytes_2;
    table->swap_bytes[2] = swap_bytes_4;
    table->swap_bytes[3] = swap_bytes_8;
    table->count_true = count_true;
    table->write_through = write_through;
    table->fence = fence;
}

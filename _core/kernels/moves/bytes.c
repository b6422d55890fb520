/* Kernels that do not depend on a dtype. */
#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

/* A vector made of 16-byte lines that lie `step` apart in memory. */
typedef long long lines __attribute__((vector_size(VECTOR_BYTES)));
INLINE lines load_lines(const char *from, int64_t step) {
#if VECTOR_BYTES == 64
    lines v = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + step)), 1);
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + 2 * step)), 2);
    return _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(from + 3 * step)), 3);
#elif VECTOR_BYTES == 32
    return _mm256_loadu2_m128i((const void *)(from + step), (const void *)from);
#else
    lines v;
    memcpy(&v, from, sizeof v);
    return v;
#endif
}

#define SIZE 1
#define T uint8_t
#define ITEMS epi8
#define FIRST_HALVES 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define SECOND_HALVES 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#include "items.c"

#define SIZE 2
#define T uint16_t
#define ITEMS epi16
#define FIRST_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define SECOND_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#include "items.c"

#define SIZE 4
#define T uint32_t
#define ITEMS epi32
#define FIRST_HALVES 0, 4, 1, 5
#define SECOND_HALVES 2, 6, 3, 7
#include "items.c"

#define SIZE 8
#define T uint64_t
#define ITEMS epi64
#define FIRST_HALVES 0, 2
#define SECOND_HALVES 1, 3
#include "items.c"

#define SIZE 16
#include "items.c"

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

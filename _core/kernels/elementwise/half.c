/* Cheap operations on floats of 16 bits, for which separate casts to and from float32 would be most of the work. */
#include "kernels/casts/bfloat16.h"
#include "kernels/element.h"
#include "kernels/loop.h"

#if defined(__F16C__)
#include <immintrin.h>

enum { GROUP = 32 }; /* elements, which stay in registers from their widening to their narrowing */

INLINE void widen_group(float *to, const uint16_t *from) {
    if (KIND == ND_BF16) {
        for (int i = 0; i < GROUP; i++) to[i] = widen_bfloat16(from[i]);
        return;
    }
    UNROLLED
    for (int i = 0; i < GROUP; i += VECTOR_BYTES / 4)
#if VECTOR_BYTES == 64
        _mm512_storeu_ps(to + i, _mm512_cvtph_ps(_mm256_loadu_si256((const void *)(from + i))));
#else
        _mm256_storeu_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(from + i))));
#endif
}

INLINE void narrow_group(uint16_t *to, const float *from) {
    if (KIND == ND_BF16) {
        for (int i = 0; i < GROUP; i++) to[i] = (uint16_t)narrow_to_bfloat16(from[i]);
        return;
    }
    UNROLLED
    for (int i = 0; i < GROUP; i += 8)
        _mm_storeu_si128((void *)(to + i), _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT));
}

typedef void group_fn(void *out, const uint16_t *a, const uint16_t *b, const uint16_t *c);

static __attribute__((noinline)) void run_rest(group_fn *group, char *out, int64_t item, const uint16_t *const *in,
                                               int64_t first, int64_t n) {
    uint16_t padded[3][GROUP] = {{0}}, results[GROUP];
    for (int i = 0; i < 3; i++) memcpy(padded[i], in[i] + first, (size_t)(n - first) * 2);
    group(results, padded[0], padded[1], padded[2]);
    memcpy(out + first * item, results, (size_t)((n - first) * item));
}

#define GROUPED(name, Result, second, third, expression)                                                               \
    INLINE void name##_group(void *out, const uint16_t *first, const uint16_t *next, const uint16_t *last) {           \
        float as[GROUP], bs[GROUP], cs[GROUP], results[GROUP];                                                         \
        widen_group(as, first), widen_group(bs, next), widen_group(cs, last);                                          \
        VECTORISED_FIRST                                                                                               \
        for (int i = 0; i < GROUP; i++) {                                                                              \
            __attribute__((unused)) float a = as[i], b = bs[i], c = cs[i];                                             \
            if (sizeof(Result) == 1)                                                                                   \
                ((uint8_t *)out)[i] = (uint8_t)(expression);                                                           \
            else                                                                                                       \
                results[i] = (float)(expression);                                                                      \
        }                                                                                                              \
        if (sizeof(Result) > 1) narrow_group(out, results);                                                            \
    }                                                                                                                  \
    LOOP(name##_loop) {                                                                                                \
        const uint16_t *x[] = {in[0], in[second], in[third]};                                                          \
        int64_t i = 0, item = sizeof(Result) == 1 ? 1 : 2;                                                             \
        for (; i + GROUP <= n; i += GROUP) name##_group((char *)out + i * item, x[0] + i, x[1] + i, x[2] + i);         \
        if (i < n) run_rest(name##_group, out, item, x, i, n);                                                         \
    }

#undef UNARY
#undef BINARY
#undef TERNARY
#undef STORED_DTYPE
#define UNARY(name, Result, expression) GROUPED(name, Result, 0, 0, expression)
#define BINARY(name, Result, expression) GROUPED(name, Result, 1, 0, expression)
#define TERNARY(name, First, expression) GROUPED(name, T, 1, 2, expression)
#define STORED_DTYPE KIND

#include "arithmetic.inc"

void install(nd_kernel_table *table) { install_arithmetic(table); }
#else
void install(nd_kernel_table *table) {}
#endif

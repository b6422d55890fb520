/* The simplest loops that can saturate this machine, for limits.py. They share no code with nd64. */
#include <stdint.h>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define BYTES 64
#define STREAM(to, value) _mm512_stream_ps((float *)(to), value)
#elif defined(__AVX__)
#define BYTES 32
#define STREAM(to, value) _mm256_stream_ps((float *)(to), value)
#else
#define BYTES 16
#define STREAM(to, value) (*(to) = (value))
#endif

#define CHAINS 12 /* enough independent sums to cover the latency of two fused multiply-add units */

typedef float vector __attribute__((vector_size(BYTES)));

#define AHEAD (8192 / BYTES) /* without prefetching, these loops stop well short of the limit */

/* Some CPUs read fastest as one stream, and others as several. */
float read_in_streams(const vector *x, int64_t bytes) {
    vector sums[4] = {0};
    int64_t length = bytes / BYTES / 4;
    for (int64_t i = 0; i < length; i++) {
        for (int part = 0; part < 4; part++) {
            __builtin_prefetch(x + part * length + i + AHEAD / 8);
            sums[part] += x[part * length + i];
        }
    }
    return (sums[0] + sums[1] + sums[2] + sums[3])[0];
}

float read_memory(const vector *x, int64_t bytes) {
    vector sums[4] = {0};
    for (int64_t i = 0; i < bytes / BYTES; i += 4) {
        for (int part = 0; part < 4; part++) {
            __builtin_prefetch(x + i + part + AHEAD);
            sums[part] += x[i + part];
        }
    }
    return (sums[0] + sums[1] + sums[2] + sums[3])[0];
}

void add_streaming(vector *out, const vector *a, const vector *b, int64_t bytes) {
    for (int64_t i = 0; i < bytes / BYTES; i++) {
        __builtin_prefetch(a + i + AHEAD / 2);
        __builtin_prefetch(b + i + AHEAD / 2);
        STREAM(out + i, a[i] + b[i]);
    }
}

/* Returns the number of floating-point operations done. */
int64_t multiply_add(int64_t steps, vector *sums) {
    vector own[CHAINS], factor = sums[0];
    for (int chain = 0; chain < CHAINS; chain++) own[chain] = sums[chain];
    for (int64_t step = 0; step < steps; step++)
        for (int chain = 0; chain < CHAINS; chain++) own[chain] = own[chain] * factor + factor;
    for (int chain = 0; chain < CHAINS; chain++) sums[chain] = own[chain];
    return steps * CHAINS * 2 * (BYTES / 4);
}

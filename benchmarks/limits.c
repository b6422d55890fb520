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

/* Reads four stretches at once, which keeps more requests in flight than one does. */
float read_memory(const vector *x, int64_t bytes) {
    vector sums[4] = {0};
    int64_t quarter = bytes / BYTES / 4;
    for (int64_t i = 0; i < quarter; i++)
        for (int part = 0; part < 4; part++) sums[part] += x[part * quarter + i];
    return (sums[0] + sums[1] + sums[2] + sums[3])[0];
}

void add_streaming(vector *out, const vector *a, const vector *b, int64_t bytes) {
    for (int64_t i = 0; i < bytes / BYTES; i++) STREAM(out + i, a[i] + b[i]);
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

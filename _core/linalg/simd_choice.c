#include "kernels/kernels.h"
#include "simd.h"

extern const nd_simd_loops nd_simd_baseline[2], nd_simd_avx2[2], nd_simd_avx512[2];

const nd_simd_loops *nd_simd(nd_dtype dtype) {
    const nd_simd_loops *loops = nd_simd_baseline;
#if defined(__x86_64__)
    if (nd_kernels->vector_bytes > 16) loops = nd_kernels->vector_bytes == 32 ? nd_simd_avx2 : nd_simd_avx512;
#endif
    return &loops[dtype == ND_F64];
}

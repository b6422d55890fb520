#include "kernels.h"

extern const nd_kernel_table nd_kernels_baseline, nd_kernels_avx2, nd_kernels_avx512;

const nd_kernel_table *nd_kernels = &nd_kernels_baseline;

const nd_kernel_table *nd_supported_kernels(int index) {
    if (index == 0) return &nd_kernels_baseline;
#if defined(__x86_64__)
    /* Every CPU with AVX2 and FMA also has F16C, which older compilers cannot ask about. */
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    if (index == 1 && avx2) return &nd_kernels_avx2;
    if (index == 2 && avx2 && avx512) return &nd_kernels_avx512;
#endif
    return NULL;
}

#include "cpu.h"

#include <sys/auxv.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>

/* Every CPU with AVX2 and FMA also has F16C, which older compilers cannot ask about. */
bool nd_cpu_runs_avx2(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

bool nd_cpu_runs_avx512(void) {
    return nd_cpu_runs_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
}
#endif

bool nd_cpu_is_intel(void) {
#ifdef __x86_64__
    return __builtin_cpu_is("intel");
#else
    return false;
#endif
}

bool nd_cpu_is_zen4(void) {
#ifdef __x86_64__
    enum { FAMILY = 0x19 }; /* older compilers have no name for it. Zen 3 is of it too, but lacks AVX-512 */
    unsigned signature, ebx, ecx, edx;
    __cpuid(1, signature, ebx, ecx, edx);
    unsigned family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    return __builtin_cpu_is("amd") && family == FAMILY && nd_cpu_runs_avx512();
#else
    return false;
#endif
}

bool nd_cpu_has_sme(void) {
#ifdef __aarch64__
    enum { HAS_SME = 1 << 23 }; /* older headers lack HWCAP2_SME */
    return getauxval(AT_HWCAP2) & HAS_SME;
#else
    return false;
#endif
}

int64_t nd_cpu_l2_bytes(void) { return nd_max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0); }

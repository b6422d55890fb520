/* What this CPU can do. */
#pragma once

#include "base/integers.h"

/* One for each instruction set that meson.build makes kernels for. */
static inline bool nd_cpu_runs_baseline(void) { return true; }
bool nd_cpu_runs_avx2(void);
bool nd_cpu_runs_avx512(void);

bool nd_cpu_is_intel(void);

/* This asks the CPU itself, which takes microseconds in a virtual machine. */
bool nd_cpu_is_zen4(void);

/* Whether this is an Arm CPU with the scalable matrix extension. */
bool nd_cpu_has_sme(void);

/* Zen keeps about so much in its third-level cache, and maps over that a fifth faster with no prefetch. */
#define ND_QUICK_L3_BYTES (24 * ND_MIB)

/* The bytes in a core's second-level cache, or 0 if that is not known. */
int64_t nd_cpu_l2_bytes(void);

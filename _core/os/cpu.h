/* What this CPU can do. */
#pragma once

#include "base/integers.h"

/* One for each instruction set that meson.build makes kernels for. */
static inline bool nd_cpu_runs_baseline(void) { return true; }
bool nd_cpu_runs_avx2(void);
bool nd_cpu_runs_avx512(void);

bool nd_cpu_is_intel(void);

/* Whether this is an Arm CPU with the scalable matrix extension. */
bool nd_cpu_has_sme(void);

/* The bytes in a core's second-level cache, or 0 if that is not known. */
int64_t nd_cpu_l2_bytes(void);

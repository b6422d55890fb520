/* Arithmetic on sizes and addresses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ND_KIB ((int64_t)1 << 10)
#define ND_MIB ((int64_t)1 << 20)
#define ND_GIB ((int64_t)1 << 30)

static inline int64_t nd_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t nd_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t nd_abs(int64_t a) { return a < 0 ? -a : a; }
static inline int64_t nd_clamp(int64_t a, int64_t low, int64_t high) { return nd_max(low, nd_min(a, high)); }
static inline int64_t nd_ceil_div(int64_t a, int64_t b) { return a <= b ? a > 0 : (a - 1) / b + 1; }
static inline int64_t nd_round_up(int64_t a, int64_t unit) { return nd_ceil_div(a, unit) * unit; }

/* The length of the fewest even pieces of at most `most` that make up `length`, which is positive. */
static inline int64_t nd_even_piece(int64_t length, int64_t most) {
    return nd_ceil_div(length, nd_ceil_div(length, most));
}

/* How far ahead a pass over memory asks for it. Hardware prefetchers lose a third to a half of the bandwidth
 * on any pattern but one plain stream, and stall while a kernel computes. */
#define ND_PREFETCH_DISTANCE (8 * ND_KIB)

/* The range need not be valid memory. */
static inline void nd_prefetch(const char *from, int64_t offset, int64_t bytes) {
    for (int64_t line = 0; line < bytes; line += 64)
        __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)(offset + line)));
}

/* As far as the L2 cache, which leaves the L1 cache's few request buffers to the loads and stores. That pays where
 * several streams are read and one is written: on Zen 4 and 5, by a third for a + b. */
static inline void nd_prefetch_to_l2(const char *from, int64_t offset, int64_t bytes) {
    for (int64_t line = 0; line < bytes; line += 64)
        __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)(offset + line)), 0, 2);
}

/* `unit` is a power of two. */
static inline char *nd_align_down(const char *p, int64_t unit) {
    return (char *)((uintptr_t)p & ~(uintptr_t)(unit - 1));
}
static inline char *nd_align_up(const char *p, int64_t unit) { return nd_align_down(p + unit - 1, unit); }

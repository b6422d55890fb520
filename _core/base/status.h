/* Statuses and integer helpers that every part of the core uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ND_KIB ((int64_t)1 << 10)
#define ND_MIB ((int64_t)1 << 20)
#define ND_GIB ((int64_t)1 << 30)

typedef enum {
    ND_OK,
    ND_VALUE_ERROR,
    ND_TYPE_ERROR,
    ND_INDEX_ERROR,
    ND_MEMORY_ERROR,
    ND_OS_ERROR,
    ND_EOF_ERROR,
    ND_INTERRUPTED,
} nd_status;

typedef struct {
    int os_code; /* errno, for ND_OS_ERROR */
    char message[640];
} nd_error;

/* The calling thread's last failure. The pool carries a worker's failure back to the caller. */
nd_error *nd_last_error(void);

/* Records the message and returns the status. */
nd_status nd_fail(nd_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));
nd_status nd_fail_os(int os_code, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A size for messages, such as "1.5 GiB". */
typedef struct {
    char text[24];
} nd_size_text;
nd_size_text nd_format_size(int64_t bytes);

#define ND_TRY(call)                                                                                                   \
    do {                                                                                                               \
        nd_status status_ = (call);                                                                                    \
        if (status_ != ND_OK) return status_;                                                                          \
    } while (0)

static inline int64_t nd_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t nd_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t nd_abs(int64_t a) { return a < 0 ? -a : a; }
static inline int64_t nd_clamp(int64_t a, int64_t low, int64_t high) { return nd_max(low, nd_min(a, high)); }
static inline int64_t nd_ceil_div(int64_t a, int64_t b) { return a <= b ? a > 0 : (a - 1) / b + 1; }
static inline int64_t nd_round_up(int64_t a, int64_t unit) { return nd_ceil_div(a, unit) * unit; }

/* How far ahead a pass over memory asks for it. Hardware prefetchers lose a third to a half of the bandwidth
 * on any pattern but one plain stream, and stall while a kernel computes. */
#define ND_PREFETCH_DISTANCE (8 * ND_KIB)

/* The range need not be valid memory. */
static inline void nd_prefetch(const char *from, int64_t offset, int64_t bytes) {
    for (int64_t line = 0; line < bytes; line += 64)
        __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)(offset + line)));
}

/* `unit` is a power of two. */
static inline char *nd_align_down(const char *p, int64_t unit) {
    return (char *)((uintptr_t)p & ~(uintptr_t)(unit - 1));
}
static inline char *nd_align_up(const char *p, int64_t unit) { return nd_align_down(p + unit - 1, unit); }

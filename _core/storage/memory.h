/* Anonymous memory, counted against the memory limit, with a bounded cache of large blocks. Thread-safe. */
#pragma once

#include "os/pages.h"

typedef struct {
    char *data; /* aligned to 64 bytes */
    int64_t size;
    void *heap; /* what malloc returned, or NULL for a mapping */
    bool lazy;  /* a mapping of zeros in small pages, which never enters the cache */
} nd_block;

typedef enum {
    ND_WITHIN_LIMIT = 1, /* fail rather than exceed the memory limit */
    ND_ZEROED = 2,       /* zeros, which cost nothing until written */
} nd_block_flags;

/* False, with `block` empty, if the limit or the system refuses. */
bool nd_block_acquire(nd_block *block, int64_t size, int flags);

/* Working memory for one operation. The limit counts it but does not refuse it. */
nd_status nd_scratch_acquire(nd_block *block, int64_t size);

/* Does nothing to an empty (zero-initialised) block. */
void nd_block_release(nd_block *block);

/* A stride for strips of scratch: an odd number of cache lines, so that neighbours do not compete for the same sets. */
static inline int64_t nd_staggered(int64_t bytes) { return nd_round_up(bytes, 64) | 64; }

static inline bool nd_is_all_zeros(const char *data, int64_t bytes) {
    return data[0] == 0 && __builtin_memcmp(data, data + 1, (size_t)bytes - 1) == 0;
}

void nd_memory_init(void);
void nd_memory_set_limit(int64_t bytes);
int64_t nd_memory_limit(void);
int64_t nd_memory_in_use(void);
int64_t nd_memory_room(void); /* what is left under the limit */
int64_t nd_memory_cached(void);
void nd_memory_drop_cache(void);

#include "memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Below this malloc is quicker. Above it malloc returns freed memory to the system, and page faults on fresh
 * memory cost several times an addition. */
#define SMALLEST_MAPPING (128 * ND_KIB)
#define LARGEST_CLEARED (32 * ND_MIB)    /* more zeros may well stay sparse; fewer are quicker to clear than to map */
#define SMALLEST_DIVISIBLE (32 * ND_MIB) /* from here on, blocks are whole huge pages, and are split and joined */
#define CACHE_SLOTS 64
#define CACHE_CEILING (4 * ND_GIB)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static nd_block cache[CACHE_SLOTS]; /* oldest first */
static int cache_count;
static _Atomic int64_t cached, in_use, limit = INT64_MAX;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

void nd_memory_init(void) { pthread_atfork(take_lock, drop_lock, drop_lock); }

static nd_block remove_from_cache(int slot) {
    nd_block block = cache[slot];
    memmove(&cache[slot], &cache[slot + 1], (size_t)(--cache_count - slot) * sizeof block);
    cached -= block.size;
    return block;
}

static void evict(int slot) {
    nd_block block = remove_from_cache(slot);
    nd_pages_unmap(block.data, block.size);
}

static int64_t cache_allowance(void) { return nd_min(nd_min(limit / 4, CACHE_CEILING), limit - in_use); }

static bool is_divisible(int64_t size) { return size >= SMALLEST_DIVISIBLE; }

static void shrink_cache(int64_t bytes) {
    while (cache_count > 0 && cached > bytes) {
        int64_t excess = nd_round_up(cached - bytes, ND_HUGE_PAGE);
        if (is_divisible(cache[0].size - excess)) {
            cache[0].size -= excess;
            cached -= excess;
            nd_pages_unmap(cache[0].data + cache[0].size, excess);
        } else {
            evict(0);
        }
    }
}

static void add_to_cache(nd_block block) {
    for (int slot = cache_count - 1; slot >= 0; slot--) {
        nd_block other = cache[slot];
        bool touches = other.data + other.size == block.data || block.data + block.size == other.data;
        if (!touches || !is_divisible(block.size) || !is_divisible(other.size)) continue;
        if (other.data + other.size == block.data) block.data = other.data;
        block.size += remove_from_cache(slot).size;
    }
    if (cache_count == CACHE_SLOTS) evict(0);
    cache[cache_count++] = block;
    cached += block.size;
}

/* The newest of the tightest fits, since it is the likeliest to be in the CPU's cache. */
static bool take_from_cache(nd_block *block, int64_t size) {
    int best = -1;
    for (int slot = 0; slot < cache_count; slot++) {
        int64_t spare = cache[slot].size - size;
        bool fits = spare >= 0 && (spare <= size / 4 || is_divisible(size));
        if (fits && (best < 0 || cache[slot].size <= cache[best].size)) best = slot;
    }
    if (best < 0) return false;
    *block = remove_from_cache(best);
    if (is_divisible(size) && is_divisible(block->size - size)) {
        add_to_cache((nd_block){.data = block->data + size, .size = block->size - size});
        block->size = size;
    }
    return true;
}

/* A large block replaces those that were too small for it, and can serve in their place, so the peak does not rise. */
static void make_way(int64_t size) {
    for (int slot = cache_count - 1; slot >= 0; slot--) {
        if (!is_divisible(cache[slot].size) || cache[slot].size > size) continue;
        size -= cache[slot].size;
        evict(slot);
    }
}

/* A last huge page saves hundreds of faults, and is taken if it wastes no more than a sixteenth. */
static int64_t mapped_size(int64_t size) {
    int64_t in_huge_pages = nd_round_up(size, ND_HUGE_PAGE);
    return in_huge_pages - size <= size / 16 ? in_huge_pages : nd_round_up(size, 64 * ND_KIB);
}

static bool acquire_mapping(nd_block *block, int64_t size, int flags) {
    if (size > INT64_MAX / 2) return false;
    size = mapped_size(size);
    /* A scattered write should cost one small page. Dense ones ask for huge ones later. */
    bool lazy = flags & ND_ZEROED && size > LARGEST_CLEARED;
    take_lock();
    bool allowed = !(flags & ND_WITHIN_LIMIT) || size <= limit - in_use;
    if (allowed) {
        if (lazy || !take_from_cache(block, size)) {
            *block = (nd_block){.size = size, .lazy = lazy};
            if (!lazy) make_way(size);
        }
        in_use += block->size;
        shrink_cache(cache_allowance());
    }
    drop_lock();
    if (block->data && flags & ND_ZEROED) memset(block->data, 0, (size_t)size);
    if (!allowed || block->data) return allowed;

    if (!(block->data = nd_pages_map_zeros(size, lazy))) {
        nd_memory_drop_cache();
        block->data = nd_pages_map_zeros(size, lazy);
    }
    if (block->data) return true;
    in_use -= size;
    *block = (nd_block){0};
    return false;
}

bool nd_block_acquire(nd_block *block, int64_t size, int flags) {
    *block = (nd_block){0};
    if (size >= SMALLEST_MAPPING) return acquire_mapping(block, size, flags);
    char *heap = flags & ND_ZEROED ? calloc((size_t)size + 64, 1) : malloc((size_t)size + 64);
    if (!heap) return false;
    *block = (nd_block){.data = nd_align_up(heap, 64), .size = size, .heap = heap};
    return true;
}

nd_status nd_scratch_acquire(nd_block *block, int64_t size) {
    if (nd_block_acquire(block, size, 0)) return ND_OK;
    return nd_fail(ND_MEMORY_ERROR, "cannot allocate %s of working memory", nd_format_size(size).text);
}

void nd_block_release(nd_block *block) {
    if (block->heap) {
        free(block->heap);
    } else if (block->data) {
        take_lock();
        in_use -= block->size;
        bool keep = !block->lazy && block->size <= cache_allowance();
        if (keep) {
            add_to_cache(*block);
            shrink_cache(cache_allowance());
        }
        drop_lock();
        if (!keep) nd_pages_unmap(block->data, block->size);
    }
    *block = (nd_block){0};
}

void nd_memory_set_limit(int64_t bytes) {
    take_lock();
    limit = bytes;
    shrink_cache(cache_allowance());
    drop_lock();
}

void nd_memory_drop_cache(void) {
    take_lock();
    shrink_cache(0);
    drop_lock();
}

int64_t nd_memory_limit(void) { return limit; }
int64_t nd_memory_in_use(void) { return in_use; }
int64_t nd_memory_room(void) { return nd_max(0, limit - in_use); }
int64_t nd_memory_cached(void) { return cached; }

#include "residency.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_PAGEOUT
#define MADV_PAGEOUT 21
#endif

#define CHECK_EVERY (16 * ND_MIB)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static nd_storage *watched;
static int64_t page_size, baseline;
static _Atomic int64_t charged;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

/* The file pages mapped into this process, in bytes, or -1. */
static int64_t resident_file_bytes(void) {
    char text[128];
    int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return -1;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    long long pages;
    return sscanf(text, "%*s %*s %lld", &pages) == 1 ? pages * page_size : -1;
}

void nd_residency_init(void) {
    page_size = sysconf(_SC_PAGESIZE);
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

void nd_residency_watch(nd_storage *storage) {
    storage->visited_begin = storage->released_begin = INT64_MAX;
    take_lock();
    if (watched)
        watched->previous = storage;
    else
        baseline = resident_file_bytes();
    storage->next = watched;
    watched = storage;
    drop_lock();
}

void nd_residency_forget(nd_storage *storage) {
    take_lock();
    *(storage->previous ? &storage->previous->next : &watched) = storage->next;
    if (storage->next) storage->next->previous = storage->previous;
    drop_lock();
}

void nd_residency_visit(nd_storage *storage, nd_span span) {
    int64_t begin = nd_align_down(span.begin, ND_HUGE_PAGE) - storage->data;
    int64_t end = nd_align_up(span.end, ND_HUGE_PAGE) - storage->data;
    int64_t seen = storage->visited_begin;
    while (begin < seen && !atomic_compare_exchange_weak(&storage->visited_begin, &seen, begin)) {
    }
    seen = storage->visited_end;
    while (end > seen && !atomic_compare_exchange_weak(&storage->visited_end, &seen, end)) {
    }
}

/* The previous range goes again, because other threads were still working in it when it last went. */
static void release(nd_storage *storage) {
    int64_t visited_begin = atomic_exchange(&storage->visited_begin, INT64_MAX);
    int64_t visited_end = atomic_exchange(&storage->visited_end, 0);
    int64_t begin = nd_max(nd_min(visited_begin, storage->released_begin) - ND_HUGE_PAGE, 0);
    int64_t end = nd_min(nd_max(visited_end, storage->released_end) + ND_HUGE_PAGE, storage->size);
    storage->released_begin = visited_begin;
    storage->released_end = visited_end;
    if (begin >= end) return;
    char *first = nd_align_down(storage->data + begin, page_size);
    /* MADV_DONTNEED would discard what was written to a private mapping. */
    madvise(first, (size_t)(storage->data + end - first), storage->copy_on_write ? MADV_PAGEOUT : MADV_DONTNEED);
}

void nd_residency_charge(int64_t bytes) {
    if (atomic_fetch_add(&charged, bytes) + bytes < CHECK_EVERY) return;
    charged = 0;
    int64_t window = nd_clamp(nd_memory_limit() / 8, 32 * ND_MIB, 256 * ND_MIB);
    take_lock();
    int64_t resident = resident_file_bytes();
    if (resident < 0 || resident - baseline > window) {
        for (nd_storage *storage = watched; storage; storage = storage->next) release(storage);
        resident = resident_file_bytes();
        baseline = resident;
    }
    baseline = nd_min(baseline, resident);
    drop_lock();
}

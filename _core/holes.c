#include "holes.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES_PER_QUERY 512
#define LONGEST_SEARCH (64 * ND_MIB) /* a tile spread wider than this is cheaper to read than to look up */
#define PRESENT_OR_SWAPPED ((uint64_t)3 << 62)
#define PRESENT_AND_EXCLUSIVE 0x81 /* in an entry's top byte */

/* mincore() will not do here: it cannot tell a page that is swapped out from one that was never touched. */
static int pagemap = -1;
static int64_t page_size;

static int64_t read_entries(uint64_t *entries, size_t count, const char *page) {
    off_t position = (off_t)((uintptr_t)page / (uintptr_t)page_size * sizeof *entries);
    return pread(pagemap, entries, count * sizeof *entries, position) / (int64_t)sizeof *entries;
}

static char *first_touched_page(char *begin, const char *wanted) {
    char *page = nd_align_down(begin, page_size);
    uint64_t entries[PAGES_PER_QUERY];
    /* Most memory is in use, and the first page says so at a fraction of the cost of a full query. */
    for (size_t query = 1; page < wanted; query = PAGES_PER_QUERY) {
        int64_t count = read_entries(entries, query, page);
        if (count <= 0) break;
        for (int64_t i = 0; i < count; i++, page += page_size)
            if (entries[i] & PRESENT_OR_SWAPPED) return page;
    }
    return page;
}

/* An emulator can offer the host's page map, of other addresses or in the other byte order, where a page's frame
 * number lands on its flags. So every flag is checked, on several known pages. */
static bool pagemap_is_truthful(void) {
    uint64_t entries[16];
    const int64_t count = sizeof entries / sizeof *entries;
    size_t size = (size_t)(count * page_size);
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return false;
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (int64_t i = 1; i < count; i += 2) *(volatile char *)(pages + i * page_size) = 1;
    bool truthful = read_entries(entries, (size_t)count, pages) == count;
    for (int64_t i = 0; truthful && i < count; i++) truthful = entries[i] >> 56 == (i % 2 ? PRESENT_AND_EXCLUSIVE : 0);
    munmap(pages, size);
    return truthful;
}

static void open_pagemap(void) {
    if (pagemap >= 0) close(pagemap);
    pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap >= 0 && !pagemap_is_truthful()) {
        close(pagemap);
        pagemap = -1;
    }
}

void nd_holes_init(void) {
    page_size = sysconf(_SC_PAGESIZE);
    open_pagemap();
    pthread_atfork(NULL, NULL, open_pagemap); /* the old descriptor describes the parent */
}

char *nd_hole_end(const nd_storage *storage, char *begin, char *wanted) {
    if (storage->on_disk) {
        int64_t position = nd_file_position(storage, begin);
        int64_t data = lseek(storage->fd, position, SEEK_DATA);
        if (data >= 0) return begin + (data - position);
        return errno == ENXIO ? storage->data + storage->size : begin;
    }
    if (pagemap < 0 || wanted - begin > LONGEST_SEARCH) return begin;
    char *end = first_touched_page(begin, wanted);
    return end > begin ? end : begin;
}

#include "pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Older headers lack these. */
#ifndef MADV_PAGEOUT
#define MADV_PAGEOUT 21
#endif
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

int64_t nd_page_size(void) { return getpagesize(); }

char *nd_pages_map_zeros(int64_t size, bool lazy) {
    int64_t slack = size >= ND_HUGE_PAGE ? ND_HUGE_PAGE : 0;
    char *start = mmap(NULL, (size_t)(size + slack), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (lazy ? MAP_NORESERVE : 0), -1, 0);
    if (start == MAP_FAILED) return NULL;
    if (slack == 0) return start;
    char *data = nd_align_up(start, slack);
    if (data > start) nd_pages_unmap(start, data - start);
    nd_pages_unmap(data + size, start + slack - data);
    nd_pages_advise(data, size, lazy ? ND_ADVISE_SMALL : ND_ADVISE_HUGE);
    return data;
}

nd_status nd_pages_map_file(char **data, int64_t size, nd_page_mode mode, int fd, int64_t offset, const char *name) {
    int protection = mode == ND_PAGES_READ_ONLY ? PROT_READ : PROT_READ | PROT_WRITE;
    int flags = (mode == ND_PAGES_SHARED ? MAP_SHARED : MAP_PRIVATE) | MAP_NORESERVE | (*data ? MAP_FIXED : 0);
    char *mapped = mmap(*data, (size_t)size, protection, flags, fd, offset);
    if (mapped == MAP_FAILED) return nd_fail_os(errno, "cannot map %s of %s", nd_format_size(size).text, name);
    *data = mapped;
    return ND_OK;
}

void nd_pages_unmap(char *data, int64_t size) { munmap(data, (size_t)size); }

nd_status nd_pages_flush(char *data, int64_t size, const char *name) {
    return msync(data, (size_t)size, MS_SYNC) == 0 ? ND_OK : nd_fail_os(errno, "cannot flush %s", name);
}

void nd_pages_absorb_writes(char *data, int64_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY)
        mprotect(data, (size_t)size, PROT_READ | PROT_WRITE);
}

void nd_pages_advise(char *data, int64_t size, nd_advice advice) {
    static const int codes[] = {
        [ND_ADVISE_HUGE] = MADV_HUGEPAGE,     [ND_ADVISE_SMALL] = MADV_NOHUGEPAGE,
        [ND_ADVISE_READ_AHEAD] = MADV_NORMAL, [ND_ADVISE_NO_READ_AHEAD] = MADV_RANDOM,
        [ND_ADVISE_UNMAP] = MADV_DONTNEED,    [ND_ADVISE_PAGE_OUT] = MADV_PAGEOUT,
    };
    madvise(data, (size_t)size, codes[advice]);
}

bool nd_pages_fault_in(const char *begin, const char *end, bool for_writing) {
    char *page = nd_align_down(begin, nd_page_size());
    return madvise(page, (size_t)(end - page), for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0 ||
           errno != EFAULT;
}

/* An emulator ignores advice, and so accepts even the nonsensical kind. */
bool nd_pages_can_fault_in(void) { return madvise(NULL, 0, MADV_POPULATE_WRITE) == 0 && madvise(NULL, 0, -1) != 0; }

int64_t nd_pages_of_files_resident(void) {
    char text[128];
    int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return -1;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    long long pages;
    return sscanf(text, "%*s %*s %lld", &pages) == 1 ? pages * nd_page_size() : -1;
}

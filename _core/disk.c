#include "disk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A write fault may allocate somewhat more than was reserved, and other programs need room too. */
#define LARGEST_MARGIN (256 * ND_MIB)

nd_status nd_disk_create_unlinked(int *fd, const char *folder, int64_t size) {
    *fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC | O_EXCL, 0600);
    if (*fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
        char path[PATH_MAX + 16];
        snprintf(path, sizeof path, "%s/nd64-XXXXXX", folder);
        if ((*fd = mkostemp(path, O_CLOEXEC)) >= 0) unlink(path);
    }
    if (*fd >= 0 && ftruncate(*fd, size) == 0) return ND_OK;
    int cause = errno;
    if (cause == EFBIG || cause == EINVAL)
        return nd_fail(ND_MEMORY_ERROR, "cannot allocate %s: it fits neither in memory nor in a file in %s",
                       nd_format_size(size).text, folder);
    return nd_fail_os(cause, "%s is past the memory limit, and the spill folder %s cannot be used",
                      nd_format_size(size).text, folder);
}

nd_status nd_disk_reopen(int *reopened, int fd, const char *name) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    *reopened = open(path, (fcntl(fd, F_GETFL) & O_ACCMODE) | O_CLOEXEC);
    if (*reopened < 0) *reopened = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return *reopened >= 0 ? ND_OK : nd_fail_os(errno, "cannot keep %s open", name);
}

static int64_t usable_space(int fd) {
    struct statvfs disk;
    if (fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0) return INT64_MAX / 2;
    int64_t margin = nd_min(LARGEST_MARGIN, (int64_t)(disk.f_blocks * disk.f_frsize) / 32);
    return nd_max((int64_t)(disk.f_bavail * disk.f_frsize) - margin, 0);
}

static nd_status no_room(int cause, int fd, int64_t bytes, const char *name) {
    return nd_fail_os(cause, "cannot reserve %s for %s, with %s of disk to spare", nd_format_size(bytes).text, name,
                      nd_format_size(usable_space(fd)).text);
}

nd_status nd_disk_check_room(int fd, int64_t bytes, const char *name) {
    struct stat status;
    int64_t held = fstat(fd, &status) == 0 ? (int64_t)status.st_blocks * 512 : 0;
    return bytes - held <= usable_space(fd) ? ND_OK : no_room(ENOSPC, fd, bytes, name);
}

static int64_t bytes_in_holes(int fd, int64_t offset, int64_t end) {
    int64_t bytes = 0;
    while ((offset = lseek(fd, offset, SEEK_HOLE)) >= 0 && offset < end) {
        int64_t data = lseek(fd, offset, SEEK_DATA);
        if (data <= offset || data > end) data = end;
        bytes += data - offset;
        offset = data;
    }
    return bytes;
}

nd_status nd_disk_reserve(int fd, int64_t offset, int64_t size, const char *name) {
    int64_t usable = usable_space(fd);
    if (size > usable && bytes_in_holes(fd, offset, offset + size) > usable) return no_room(ENOSPC, fd, size, name);
    while (fallocate(fd, FALLOC_FL_KEEP_SIZE, offset, size) != 0) {
        if (errno == EOPNOTSUPP) break; /* the check above is all that this file system allows */
        if (errno != EINTR) return no_room(errno, fd, size, name);
    }
    return ND_OK;
}

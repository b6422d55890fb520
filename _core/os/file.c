#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#define LARGEST_MARGIN (256 * ND_MIB) /* other programs need room too */

/* A regular file raises no signals, so the one chosen for it can tell our descriptor from another of that file. */
#define OUR_MARK SIGWINCH

/* FUSE and network file systems ask a server, which knows nothing of the kernel's dirty pages. */
static bool is_coherent(int fd) {
    struct statfs system;
    if (fstatfs(fd, &system) != 0) return false;
    switch ((uint32_t)system.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC: return true;
    default: return false;
    }
}

/* Sparse files gain the most from a descriptor, so others stop taking one sooner. */
static bool can_spare_descriptor(bool sparse) {
    struct rlimit limit;
    int lowest_free = open("/", O_PATH | O_CLOEXEC);
    if (lowest_free < 0) return false;
    close(lowest_free);
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)lowest_free < limit.rlim_cur / (sparse ? 2 : 4);
}

nd_status nd_file_name(nd_file *file, uint64_t device, uint64_t inode, const char *name) {
    *file = (nd_file){device, inode, .fd = -1, .name = strdup(name)};
    return file->name ? ND_OK : nd_fail(ND_MEMORY_ERROR, "out of memory");
}

nd_status nd_file_alias(nd_file *file, const nd_file *original) {
    ND_TRY(nd_file_name(file, original->device, original->inode, original->name));
    if (original->path) file->path = strdup(original->path);
    return ND_OK;
}

nd_status nd_file_open(nd_file *file, int fd, bool writable, const char *name) {
    struct stat status;
    *file = (nd_file){.fd = -1};
    if (fstat(fd, &status) != 0) return nd_fail_os(errno, "cannot read the length of %s", name);
    ND_TRY(nd_file_name(file, status.st_dev, status.st_ino, name));
    file->coherent = is_coherent(fd);
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (status.st_nlink > 0) file->path = realpath(link, NULL);
    /* Opened anew, since a duplicate would share the caller's position. */
    if (can_spare_descriptor((int64_t)status.st_blocks * 512 < status.st_size))
        file->fd = open(link, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (file->fd < 0) return ND_OK;
    fcntl(file->fd, F_SETSIG, OUR_MARK);
    fcntl(file->fd, F_SETFL, O_NOATIME); /* a tenth of a short read; only the file's owner may ask */
    return ND_OK;
}

nd_status nd_file_create_unlinked(int *fd, const char *folder, int64_t size) {
    *fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC | O_EXCL, 0600);
    if (*fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
        char *path;
        if (asprintf(&path, "%s/nd64-XXXXXX", folder) < 0) return nd_fail(ND_MEMORY_ERROR, "out of memory");
        if ((*fd = mkostemp(path, O_CLOEXEC)) >= 0) unlink(path);
        free(path);
    }
    if (*fd >= 0 && ftruncate(*fd, size) == 0) return ND_OK;
    int cause = errno;
    if (*fd >= 0) close(*fd);
    if (cause == EFBIG || cause == EINVAL)
        return nd_fail(ND_MEMORY_ERROR, "cannot allocate %s: it fits neither in memory nor in a file in %s",
                       nd_format_size(size).text, folder);
    return nd_fail_os(cause, "%s is past the memory limit, and the spill folder %s cannot be used",
                      nd_format_size(size).text, folder);
}

void nd_file_replace(nd_file *file, int fd) {
    struct stat status;
    fcntl(fd, F_SETSIG, OUR_MARK);
    if (nd_file_examine(file).fd < 0 || fstat(fd, &status) != 0 || dup3(fd, file->fd, O_CLOEXEC) < 0) {
        file->fd = -1;
        return;
    }
    file->device = status.st_dev;
    file->inode = status.st_ino;
    file->coherent = is_coherent(fd);
}

void nd_file_close(nd_file *file) {
    if (file->fd >= 0 && nd_file_examine(file).fd >= 0) close(file->fd);
    free(file->path);
    free(file->name);
    *file = (nd_file){.fd = -1};
}

static bool is_the_file(const nd_file *file, const struct stat *status) {
    return status->st_dev == file->device && status->st_ino == file->inode;
}

nd_file_state nd_file_examine(const nd_file *file) {
    struct stat status;
    int fd = file->fd;
    if (fd >= 0 && (fstat(fd, &status) != 0 || !is_the_file(file, &status) || fcntl(fd, F_GETSIG) != OUR_MARK)) fd = -1;
    bool found = fd >= 0 || (file->path && stat(file->path, &status) == 0 && is_the_file(file, &status));
    return found ? (nd_file_state){fd, status.st_size, (int64_t)status.st_blocks * 512} : (nd_file_state){-1, -1, 0};
}

void nd_descriptor_close(int fd) {
    if (fd >= 0) close(fd);
}

int nd_file_reopen(const nd_file *file) {
    struct stat status;
    int fd = file->path ? open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0 || (fstat(fd, &status) == 0 && is_the_file(file, &status))) return fd;
    close(fd);
    return -1;
}

int64_t nd_file_length(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_size : -1;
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

nd_status nd_file_check_room(int fd, int64_t bytes, const char *name) {
    return bytes <= usable_space(fd) ? ND_OK : no_room(ENOSPC, fd, bytes, name);
}

int64_t nd_file_next_data(int fd, int64_t offset) {
    int64_t data = lseek(fd, offset, SEEK_DATA);
    return data >= 0 ? data : errno == ENXIO ? INT64_MAX : offset;
}

static int64_t bytes_in_holes(int fd, int64_t offset, int64_t end) {
    int64_t bytes = 0;
    while ((offset = lseek(fd, offset, SEEK_HOLE)) >= 0 && offset < end) {
        int64_t data = nd_file_next_data(fd, offset);
        if (data <= offset || data > end) data = end;
        bytes += data - offset;
        offset = data;
    }
    return bytes;
}

nd_status nd_file_allocate(int fd, int64_t offset, int64_t size, const char *name) {
    int64_t usable = usable_space(fd);
    if (size > usable && bytes_in_holes(fd, offset, offset + size) > usable) return no_room(ENOSPC, fd, size, name);
    while (fallocate(fd, FALLOC_FL_KEEP_SIZE, offset, size) != 0) {
        if (errno == EOPNOTSUPP) break; /* the check above is all that this file system allows */
        if (errno != EINTR) return no_room(errno, fd, size, name);
    }
    return ND_OK;
}

nd_status nd_file_read(int fd, void *to, int64_t size, int64_t offset) {
    for (int64_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)to + done, (size_t)(size - done), offset + done);
        if (got == 0) return nd_fail(ND_EOF_ERROR, "the file ends before byte %lld", (long long)(offset + size));
        if (got < 0 && errno != EINTR) return nd_fail_os(errno, "cannot read at byte %lld", (long long)(offset + done));
        done += nd_max(got, 0);
    }
    return ND_OK;
}

nd_status nd_file_write(int fd, const void *from, int64_t size, int64_t offset) {
    for (int64_t done = 0; done < size;) {
        ssize_t put = pwrite(fd, (const char *)from + done, (size_t)(size - done), offset + done);
        if (put < 0 && errno != EINTR)
            return nd_fail_os(errno, "cannot write at byte %lld", (long long)(offset + done));
        done += nd_max(put, 0);
    }
    return ND_OK;
}

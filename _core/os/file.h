/* The file behind a mapping.
 *
 * A descriptor is a convenience here, never a need: one is kept only while the process has plenty, and since a
 * program may close what it did not open, it is believed only after nd_file_examine has recognised it. */
#pragma once

#include "base/status.h"

typedef struct {
    uint64_t device, inode;
    int fd;        /* -1 if none is kept */
    bool coherent; /* reads, writes and SEEK_DATA on this file system all see a mapping's dirty pages */
    char *path;    /* where it was last seen, or NULL */
    char *name;    /* for messages */
} nd_file;

/* What can be learnt of a file just now. */
typedef struct {
    int fd;       /* good for the length of an operation, or -1 */
    int64_t size; /* -1 if the file can no longer be found, */
    int64_t held; /* and then the bytes of disk that it holds are 0 */
} nd_file_state;

/* Describes the file that `fd` is open on, which may be an O_PATH descriptor and stays the caller's. */
nd_status nd_file_open(nd_file *file, int fd, bool writable, const char *name);

/* Describes a file that cannot be opened. */
nd_status nd_file_name(nd_file *file, uint64_t device, uint64_t inode, const char *name);

/* Describes the same file again, with no descriptor. */
nd_status nd_file_alias(nd_file *file, const nd_file *original);

/* A sparse file of `size` bytes with no name, so that not even a killed process leaves it behind. */
nd_status nd_file_create_unlinked(int *fd, const char *folder, int64_t size);

/* Makes `file` describe the one that `fd` is open on. Its descriptor keeps its number, which readers may hold. */
void nd_file_replace(nd_file *file, int fd);

/* Closes what nd_file_create_unlinked or nd_file_reopen gave. */
void nd_descriptor_close(int fd);

/* A new descriptor for reading, by the file's path, or -1 if that no longer leads to it. */
int nd_file_reopen(const nd_file *file);

/* Like any close, this drops the process's fcntl locks on the file. */
void nd_file_close(nd_file *file);

nd_file_state nd_file_examine(const nd_file *file);

/* -1 on failure. */
int64_t nd_file_length(int fd);

/* Fails if `bytes` more of data would leave the disk all but full. */
nd_status nd_file_check_room(int fd, int64_t bytes, const char *name);

/* Allocates the blocks of a range, where the file system can, after nd_file_check_room. */
nd_status nd_file_allocate(int fd, int64_t offset, int64_t size, const char *name);

/* The first position from `offset` on that holds data; INT64_MAX if none does. */
int64_t nd_file_next_data(int fd, int64_t offset);

/* pread and pwrite of all `size` bytes. */
nd_status nd_file_read(int fd, void *to, int64_t size, int64_t offset);
nd_status nd_file_write(int fd, const void *from, int64_t size, int64_t offset);

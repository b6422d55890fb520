/* What holds an array's bytes: pooled memory, a file mapping, or someone else's memory. */
#pragma once

#include <stdatomic.h>

#include "layout.h"
#include "memory.h"

struct nd_storage {
    char *data;
    int64_t size;
    nd_block block; /* empty unless the memory is ours and allocated apart */

    /* Parts may never have been written: holes of a file, or untouched anonymous pages. */
    atomic_bool may_have_holes;

    bool on_disk;
    bool owns_mapping;
    bool copy_on_write;
    atomic_bool in_huge_pages; /* the mapping is being read ahead, and faulted, 2 MiB at a time */
    int fd;                    /* -1 when the file can neither shrink nor have holes */
    int64_t file_offset;
    uint64_t device, inode;
    char *name;

    /* Kept by residency.c: the offsets visited since, and just before, the last release. */
    struct nd_storage *previous, *next;
    _Atomic int64_t visited_begin, visited_end;
    int64_t released_begin, released_end;
};

typedef enum {
    ND_FILL_NONE,   /* contents undefined; if it spills, its disk space is reserved at once */
    ND_FILL_ZEROS,  /* costs neither memory nor disk until written */
    ND_FILL_SPARSE, /* undefined in memory, but zeros as above if it spills */
} nd_fill;

typedef enum { ND_MAP_READ, ND_MAP_WRITE, ND_MAP_COPY } nd_map_mode;

void nd_storage_init(void);

/* Where storage past the memory limit goes. NULL turns spilling off. */
nd_status nd_storage_set_spill_dir(const char *path);

nd_status nd_storage_allocate(nd_storage **storage, int64_t size, nd_fill fill);

/* Maps a whole file. The caller keeps `fd`. */
nd_status nd_storage_map_file(nd_storage **storage, int fd, nd_map_mode mode, const char *name);

/* Describes a mapping that someone else owns: a shared one of a file (`fd` is -1 if the file cannot be
 * opened), or private anonymous memory if `name` is NULL. */
nd_status nd_storage_borrow(nd_storage **storage, nd_span span, int fd, int64_t file_offset, const char *name);

void nd_storage_free(nd_storage *storage);
nd_status nd_storage_flush(const nd_storage *storage);

/* Every operation calls these before it touches an operand, so that a file that has shrunk or a disk that is
 * full is an error and not a SIGBUS. */
nd_status nd_prepare_read(const nd_array *x);
nd_status nd_prepare_write(const nd_array *x);

/* nd_prepare_read for an operand of which only scattered parts will be touched. */
nd_status nd_prepare_lookups(const nd_array *x);

/* Reserves the disk space behind part of a sparse file. */
nd_status nd_storage_reserve(nd_storage *storage, nd_span span);

static inline bool nd_on_disk(const nd_storage *storage) { return storage && storage->on_disk; }

static inline bool nd_is_streamed(const nd_storage *storage) {
    return storage && (storage->on_disk || storage->may_have_holes);
}

static inline int64_t nd_file_position(const nd_storage *storage, const char *p) {
    return storage->file_offset + (p - storage->data);
}

/* q - p, measured in the file if both lie in mappings of the same one. */
static inline int64_t nd_storage_distance(const nd_storage *a, const char *p, const nd_storage *b, const char *q) {
    if (nd_on_disk(a) && nd_on_disk(b) && a->inode && a->inode == b->inode && a->device == b->device &&
        !a->copy_on_write && !b->copy_on_write)
        return nd_file_position(b, q) - nd_file_position(a, p);
    return (int64_t)((uintptr_t)q - (uintptr_t)p);
}

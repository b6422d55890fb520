/* What holds an array's bytes. Another library's memory has no storage, and is simply read and written, unless it
 * is a mapping of a file that we can keep from being closed. */
#pragma once

#include <stdatomic.h>

#include "os/file.h"
#include "geometry/layout.h"
#include "memory.h"

typedef enum {
    ND_POOLED,           /* memory within the limit */
    ND_SPILLED,          /* an unlinked file of our own */
    ND_MAPPED_READ_ONLY, /* a user's file */
    ND_MAPPED_SHARED,    /* the same, and writes reach it */
    ND_MAPPED_PRIVATE,   /* the same, but writes stay in memory */
    ND_BORROWED_SHARED,  /* another library's mapping of a file */
    ND_BORROWED_PRIVATE,
} nd_storage_kind;

/* Each part is kept by the file of its name. */
typedef struct {
    struct nd_storage *previous, *next;
} nd_registry_links;

typedef struct {
    _Atomic int64_t visited_begin, visited_end; /* offsets, since the last release */
    _Atomic int64_t kept;                       /* bytes that may stay resident for lookups */
} nd_residency_record;

typedef struct {
    atomic_bool complete;
    _Atomic(_Atomic uint64_t *) pages; /* a bit for each, once any is reserved */
} nd_reservation;

typedef enum { ND_UNSHARED, ND_LEFT_TO_CHILD, ND_INHERITED, ND_MOVING } nd_sharing;

typedef struct {
    _Atomic nd_sharing sharing;
    atomic_int writers;
    bool exported;
} nd_fork_state;

struct nd_storage {
    nd_storage_kind kind;
    char *data; /* on disk, the start of a page */
    int64_t size;

    nd_block block; /* when pooled; empty if the bytes follow this header */

    nd_file file; /* on disk */
    int64_t file_offset;
    atomic_bool in_huge_pages; /* the mapping is being read ahead, and faulted, 2 MiB at a time */
    nd_registry_links registry;
    nd_residency_record residency;
    nd_reservation reservation;
    nd_fork_state fork;

    void *loan; /* when borrowed, what keeps the mapping and `file` alive */
    void (*end_loan)(void *loan);
};

typedef enum {
    ND_FILL_NONE,   /* contents undefined; if it spills, its disk space is reserved at once */
    ND_FILL_ZEROS,  /* costs neither memory nor disk until written */
    ND_FILL_SPARSE, /* undefined in memory, but zeros as above if it spills */
} nd_fill;

void nd_storage_init(void);

nd_status nd_storage_allocate(nd_storage **storage, int64_t size, nd_fill fill);

/* Maps a whole file as one of the three mapped kinds. The caller keeps `fd`. */
nd_status nd_storage_map_file(nd_storage **storage, int fd, nd_storage_kind kind, const char *name);

/* Another, private mapping of the bytes of `original`, or NULL if its file cannot be mapped again. */
nd_storage *nd_storage_map_again(const nd_storage *original);

/* Describes a whole mapping as one of the two borrowed kinds. `end_loan` is called when the storage is freed, or
 * at once if this fails. */
nd_status nd_storage_borrow(nd_storage **storage, nd_storage_kind kind, nd_span mapping, const nd_file *file,
                            int64_t file_offset, void *loan, void (*end_loan)(void *));

void nd_storage_free(nd_storage *storage);
nd_status nd_storage_flush(const nd_storage *storage);

static inline bool nd_on_disk(const nd_storage *storage) { return storage && storage->kind != ND_POOLED; }

static inline bool nd_is_borrowed(const nd_storage *storage) {
    return storage->kind == ND_BORROWED_SHARED || storage->kind == ND_BORROWED_PRIVATE;
}

/* Whether its pages may hold what the file does not. */
static inline bool nd_is_private(const nd_storage *storage) {
    return storage->kind == ND_MAPPED_PRIVATE || storage->kind == ND_BORROWED_PRIVATE;
}

static inline bool nd_storage_holds(const nd_storage *storage, nd_span span) {
    return storage && span.begin >= storage->data && span.end <= storage->data + storage->size;
}

static inline int64_t nd_file_position(const nd_storage *storage, const char *p) {
    return storage->file_offset + (p - storage->data);
}

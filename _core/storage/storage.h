/* What holds an array's bytes. Another library's memory has no storage, and is simply read and written, unless it
 * is a mapping of a file that we can keep from being closed. */
#pragma once

#include <stdatomic.h>

#include "os/file.h"
#include "geometry/tile.h"
#include "memory.h"

typedef enum {
    ND_POOLED,           /* memory within the limit */
    ND_SPILLED,          /* an unlinked file of our own */
    ND_MAPPED_READ_ONLY, /* a user's file */
    ND_MAPPED_SHARED,    /* the same, and writes reach it */
    ND_MAPPED_PRIVATE,   /* the same, but writes stay in memory */
    ND_BORROWED_SHARED,  /* another library's mapping of a file */
    ND_BORROWED_PRIVATE,
    ND_COMPUTED, /* nothing: its addresses are only names for elements, which are made as they are read */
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

/* What streams and planners know of a computed array. lazy/source.h has the rest. */
typedef struct {
    nd_status (*open)(nd_storage *storage);
    nd_status (*load)(nd_storage *storage, nd_tile to, nd_tile from, bool past_cache);
    int64_t cost; /* of an element, as in ops.h */
    bool blocky;  /* it is far cheaper in squares of its last two axes than line by line, as a product is */
} nd_computation;

/* The side of such a square. It decides the bits of products, so it depends on nothing. */
#define ND_BLOCK_SIDE 512
#define ND_BLOCK_AREA (ND_BLOCK_SIDE * ND_BLOCK_SIDE)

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

    nd_computation computation;
};

/* A computed array counts: it too is best walked in its own order, and its leaves may be files. */
static inline bool nd_on_disk(const nd_storage *storage) { return storage && storage->kind != ND_POOLED; }

static inline bool nd_is_computed(const nd_storage *storage) { return storage && storage->kind == ND_COMPUTED; }
static inline bool nd_is_blocky(const nd_storage *s) { return nd_is_computed(s) && s->computation.blocky; }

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

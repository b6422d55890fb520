/* Making storage of each kind, and freeing it. */
#pragma once

#include "storage.h"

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

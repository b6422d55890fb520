/* Mappings, and advice on their pages. Addresses are those of whole pages unless a function says otherwise. */
#pragma once

#include "base/status.h"

#define ND_HUGE_PAGE (2 * ND_MIB)

int64_t nd_page_size(void);

/* Zeros, aligned to a huge page if there is room for one. With `lazy`, nothing is set aside for them and they come in
 * small pages. NULL on failure. */
char *nd_pages_map_zeros(int64_t size, bool lazy);

typedef enum {
    ND_PAGES_SHARED,    /* writes reach the file */
    ND_PAGES_PRIVATE,   /* writes stay in memory */
    ND_PAGES_READ_ONLY, /* private too, for the sake of nd_pages_absorb_writes */
} nd_page_mode;

/* Maps part of a file, in the place of what is at `*data` unless that is NULL. `name` is for the message. */
nd_status nd_pages_map_file(char **data, int64_t size, nd_page_mode mode, int fd, int64_t offset, const char *name);

void nd_pages_unmap(char *data, int64_t size);
nd_status nd_pages_flush(char *data, int64_t size, const char *name);

/* Makes a read-only mapping take writes without harm. That counts against RLIMIT_DATA, so it is not done under one. */
void nd_pages_absorb_writes(char *data, int64_t size);

typedef enum {
    ND_ADVISE_HUGE,
    ND_ADVISE_SMALL,
    ND_ADVISE_READ_AHEAD,
    ND_ADVISE_NO_READ_AHEAD,
    ND_ADVISE_UNMAP,    /* they stay in the page cache, but what was written to a private mapping is lost */
    ND_ADVISE_PAGE_OUT, /* nothing is lost, but they leave the page cache too */
} nd_advice;

void nd_pages_advise(char *data, int64_t size, nd_advice advice);

/* Takes the faults that touching any range of bytes would, whoever owns them. False if one would be a SIGBUS. */
bool nd_pages_fault_in(const char *begin, const char *end, bool for_writing);

/* Before Linux 5.14, and under an emulator, nd_pages_fault_in does nothing. */
bool nd_pages_can_fault_in(void);

/* The bytes of files that are mapped into this process, or -1. */
int64_t nd_pages_of_files_resident(void);

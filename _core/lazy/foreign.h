/* Another library's array as a source. Its owner reads it a cell at a time, and decides which cells stay at hand. */
#pragma once

#include <pthread.h>

#include "source.h"

/* Places the cell of this number, counted in C order. One thread at a time calls it. */
typedef nd_status nd_fetch_fn(void *context, int64_t cell);

typedef struct {
    nd_source source;
    nd_fetch_fn *fetch;
    void *context;
    const nd_array **cells; /* NULL for one that is not at hand. The owner provides the room */
    pthread_mutex_t fetching;
    pthread_rwlock_t placing;
} nd_foreign;

void nd_foreign_init(nd_foreign *foreign);

/* `values` is the cell, or NULL. Once this returns, no thread is reading the array that it replaces. */
void nd_foreign_place(nd_foreign *foreign, int64_t cell, const nd_array *values);

nd_fill_fn nd_fill_foreign;

/* Items at scattered places in a table, through a stream opened for ND_LOOK_UP or ND_SCATTER.
 *
 * A table that the memory limit has room for stays mapped, and is used like memory. In a larger one each fault would
 * be followed by a release, so a few items are moved by system calls, and many are visited in the file's order. */
#pragma once

#include "stream.h"

typedef struct {
    char *base;
    const int64_t *offsets;
    int64_t n, bytes; /* how many, and the size of each */
} nd_items;

static inline bool nd_is_at_hand(const nd_stream *table) { return !table->storage || table->kept; }

/* Between item i and list + i * step, in order and on the calling thread. A scatter's disk must be reserved. */
void nd_gather_items(nd_stream *table, nd_items items, char *list, int64_t step);
void nd_scatter_items(nd_stream *table, nd_items items, const char *list, int64_t step);

/* How many items to collect for the functions below, so that one pass over the table serves many. */
int64_t nd_lookup_batch(void);

/* May touch the items whose numbers are in `which`. Items at one place come in order, and on one thread. */
typedef void nd_item_visitor(void *context, const int64_t *which, int64_t n);

nd_status nd_visit_by_place(const nd_stream *table, nd_items items, nd_item_visitor *visit, void *context);

/* Gathers to, or scatters from, a dense list by whichever means suits the items. The last duplicate wins. */
nd_status nd_move_batch(const nd_stream *table, nd_items items, char *list, bool scatter);

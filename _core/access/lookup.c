#include "lookup.h"

#include <string.h>

#include "runtime/pool.h"
#include "storage/residency.h"

#define LOOKAHEAD 32                /* items between a prefetch and its use */
#define CALLS_PER_TASK 512          /* system calls */
#define PLACES_PER_TASK 4           /* huge pages */
#define CALLS_PER_FAULT 2           /* how many reads cost as much as the cheapest fault and release */
#define SPARSEST_PASS (64 * ND_KIB) /* with items further apart than this, system calls beat a pass of faults */

#define INLINE static inline __attribute__((always_inline))

/* `which` may be NULL, for all the items. */
INLINE void move_sized(nd_items items, const int64_t *which, char *list, int64_t step, size_t size, bool scatter) {
#pragma GCC unroll 4
    for (int64_t at = 0; at < items.n; at++) {
        if (at + LOOKAHEAD < items.n)
            __builtin_prefetch(items.base + items.offsets[which ? which[at + LOOKAHEAD] : at + LOOKAHEAD]);
        int64_t i = which ? which[at] : at;
        if (scatter)
            memcpy(items.base + items.offsets[i], list + i * step, size);
        else
            memcpy(list + i * step, items.base + items.offsets[i], size);
    }
}

INLINE void move(nd_items items, const int64_t *which, char *list, int64_t step, bool scatter) {
    switch (items.bytes) {
    case 1: move_sized(items, which, list, step, 1, scatter); break;
    case 2: move_sized(items, which, list, step, 2, scatter); break;
    case 4: move_sized(items, which, list, step, 4, scatter); break;
    case 8: move_sized(items, which, list, step, 8, scatter); break;
    case 16: move_sized(items, which, list, step, 16, scatter); break;
    default: move_sized(items, which, list, step, (size_t)items.bytes, scatter); break;
    }
}

static nd_span span_of(nd_items items) {
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (int64_t i = 0; i < items.n; i++) low = nd_min(low, items.offsets[i]), high = nd_max(high, items.offsets[i]);
    return (nd_span){items.base + low, items.base + high + items.bytes};
}

static bool enter(nd_stream *table, char *begin, int64_t bytes) {
    return nd_stream_enter(table, nd_dense_tile(begin, 1, bytes, ND_U8));
}

/* Whether the items are many and close together. If so, they have been announced. */
static bool enter_together(nd_stream *table, nd_items items) {
    int64_t places = 1;
    for (int64_t i = 1; i < items.n; i++) places += items.offsets[i] != items.offsets[i - 1];
    nd_span span = span_of(items);
    return places > CALLS_PER_FAULT && enter(table, span.begin, span.end - span.begin);
}

void nd_gather_items(nd_stream *table, nd_items items, char *list, int64_t step) {
    if (nd_is_at_hand(table) || enter_together(table, items)) {
        move(items, NULL, list, step, false);
        return;
    }
    for (int64_t i = 0; i < items.n; i++, list += step) {
        char *item = items.base + items.offsets[i];
        if (i > 0 && items.offsets[i] == items.offsets[i - 1]) {
            memcpy(list, list - step, (size_t)items.bytes);
        } else if (!nd_stream_fetch(table, list, item, items.bytes)) {
            enter(table, item, items.bytes);
            memcpy(list, item, (size_t)items.bytes);
        }
    }
}

void nd_scatter_items(nd_stream *table, nd_items items, const char *list, int64_t step) {
    if (nd_is_at_hand(table) || enter_together(table, items)) {
        move(items, NULL, (char *)list, step, true);
        return;
    }
    for (int64_t i = 0; i < items.n; i++, list += step) {
        char *item = items.base + items.offsets[i];
        if (nd_stream_put(table, item, list, items.bytes)) continue;
        enter(table, item, items.bytes);
        memcpy(item, list, (size_t)items.bytes);
    }
}

/* With its offset, its number and a value, an item takes up to 32 bytes. */
int64_t nd_lookup_batch(void) { return nd_residency_window() / 32; }

typedef struct {
    const nd_stream *table;
    nd_items items;
    nd_item_visitor *visit;
    void *context;
    char *origin; /* a place is 2**shift bytes from here on: a huge page, unless those outnumber the items */
    int shift;
    int64_t places, *ends, *order;
} tour;

static int64_t place_of(const tour *tour, int64_t item) {
    return (tour->items.base + tour->items.offsets[item] - tour->origin) >> tour->shift;
}

/* A counting sort, which keeps the order within a place. */
static void order_by_place(tour *tour) {
    int64_t *next = memset(tour->ends, 0, (size_t)tour->places * sizeof *next);
    for (int64_t i = 0; i < tour->items.n; i++) next[place_of(tour, i)]++;
    for (int64_t place = 0, start = 0; place < tour->places; place++) {
        int64_t count = next[place];
        next[place] = start;
        start += count;
    }
    for (int64_t i = 0; i < tour->items.n; i++) tour->order[next[place_of(tour, i)]++] = i;
}

static nd_status visit_places(void *context, int64_t task) {
    const tour *tour = context;
    nd_stream table = *tour->table;
    int64_t size = (int64_t)1 << tour->shift;
    for (int64_t place = task * PLACES_PER_TASK; place < nd_min((task + 1) * PLACES_PER_TASK, tour->places); place++) {
        int64_t first = place > 0 ? tour->ends[place - 1] : 0, end = tour->ends[place];
        for (int64_t at = first, step = size == ND_HUGE_PAGE ? end - first : 1; at < end; at += step) {
            enter(&table, tour->items.base + tour->items.offsets[tour->order[at]], tour->items.bytes);
            tour->visit(tour->context, tour->order + at, step);
        }
    }
    return ND_OK;
}

nd_status nd_visit_by_place(const nd_stream *table, nd_items items, nd_item_visitor *visit, void *context) {
    if (items.n == 0) return ND_OK;
    nd_span span = span_of(items);
    tour tour = {table, items, visit, context, nd_align_down(span.begin, ND_HUGE_PAGE), __builtin_ctzll(ND_HUGE_PAGE)};
    while ((tour.places = ((span.end - 1 - tour.origin) >> tour.shift) + 1) > items.n) tour.shift++;
    if ((span.end - span.begin) / items.n < SPARSEST_PASS) nd_stream_expect_pass(table);
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, (items.n + tour.places) * 8));
    tour.order = (int64_t *)scratch.data;
    tour.ends = tour.order + items.n;
    order_by_place(&tour);
    nd_status status = nd_parallel(nd_ceil_div(tour.places, PLACES_PER_TASK), visit_places, &tour);
    nd_block_release(&scratch);
    return status;
}

typedef struct {
    const nd_stream *table;
    nd_items items;
    char *list;
    bool scatter;
} batch;

static void move_chosen(void *context, const int64_t *which, int64_t n) {
    const batch *batch = context;
    nd_items items = {batch->items.base, batch->items.offsets, n, batch->items.bytes};
    if (batch->scatter)
        move(items, which, batch->list, items.bytes, true);
    else
        move(items, which, batch->list, items.bytes, false);
}

static nd_status move_in_order(void *context, int64_t task) {
    const batch *batch = context;
    nd_stream table = *batch->table;
    nd_items items = batch->items;
    items.offsets += task * CALLS_PER_TASK;
    items.n = nd_min(CALLS_PER_TASK, items.n - task * CALLS_PER_TASK);
    char *list = batch->list + task * CALLS_PER_TASK * items.bytes;
    if (batch->scatter)
        nd_scatter_items(&table, items, list, items.bytes);
    else
        nd_gather_items(&table, items, list, items.bytes);
    return ND_OK;
}

static bool ascend(nd_items items) {
    for (int64_t i = 1; i < items.n; i++)
        if (items.offsets[i] < items.offsets[i - 1]) return false;
    return true;
}

nd_status nd_move_batch(const nd_stream *table, nd_items items, char *list, bool scatter) {
    batch batch = {table, items, list, scatter};
    nd_span span = span_of(items);
    int64_t gap = (span.end - span.begin) / items.n, tasks = nd_ceil_div(items.n, CALLS_PER_TASK);
    bool in_order = gap >= SPARSEST_PASS || (gap < ND_KIB && ascend(items));
    if (!in_order) return nd_visit_by_place(table, items, move_chosen, &batch);
    return nd_parallel_waves(tasks, scatter ? 1 : tasks, move_in_order, &batch);
}

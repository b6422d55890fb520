#include "residency.h"

#include "registry.h"

#define CHECK_EVERY (16 * ND_MIB)
#define RECENT_PLACES 8 /* a thread works on this many operands at most */

static int64_t baseline = INT64_MAX; /* the file pages that are not ours to release; under the registry's lock */
static _Atomic int64_t charged, kept, releases;

/* What this thread has announced since the last release, in whole huge pages. */
static _Thread_local struct {
    int64_t releases, count;
    nd_span places[RECENT_PLACES];
} recent;

int64_t nd_residency_window(void) { return nd_clamp(nd_memory_limit() / 8, 32 * ND_MIB, 256 * ND_MIB); }

static int64_t room_for_tables(void) { return nd_memory_room() / 2; }

/* Paging out is the only safe way with a private mapping, and is dear, so it gets only what we ourselves brought in. */
static void release(nd_storage *storage, bool everything) {
    int64_t begin = nd_max(atomic_exchange(&storage->residency.visited_begin, INT64_MAX), 0);
    int64_t end = nd_min(atomic_exchange(&storage->residency.visited_end, 0), storage->size);
    if (everything) kept -= atomic_exchange(&storage->residency.kept, 0);
    if (everything && !nd_is_private(storage)) begin = 0, end = storage->size;
    if (begin < end && storage->kind != ND_BORROWED_PRIVATE)
        nd_pages_advise(storage->data + begin, end - begin,
                        nd_is_private(storage) ? ND_ADVISE_PAGE_OUT : ND_ADVISE_UNMAP);
}

static int64_t release_all(nd_storage *first, bool everything) {
    for (nd_storage *storage = first; storage; storage = storage->registry.next) release(storage, everything);
    releases++;
    return nd_pages_of_files_resident();
}

/* Releasing whole mappings is slow once they are large, so it is done only when what was announced proves not to
 * be all: tables, another library's reads, and the tile that a thread was in when its pages last went. */
static void make_room(int64_t coming) {
    nd_storage *first = nd_registry_lock();
    int64_t window = nd_residency_window(), tables = nd_min(kept, room_for_tables());
    int64_t resident = nd_pages_of_files_resident();
    baseline = nd_min(baseline, resident);
    if (resident < 0 || resident + coming - baseline > window + tables) {
        resident = release_all(first, false);
        bool enough = resident + coming - baseline <= window / 2 + tables;
        baseline = enough ? nd_min(baseline, resident) : release_all(first, true);
    }
    nd_registry_unlock();
}

static void charge(int64_t bytes) {
    if (atomic_fetch_add(&charged, bytes) + bytes < CHECK_EVERY) return;
    charged = 0;
    make_room(0);
}

static bool is_recent(nd_span place) {
    if (recent.releases != releases) return false;
    for (int64_t i = 0; i < nd_min(recent.count, RECENT_PLACES); i++)
        if (recent.places[i].begin == place.begin && recent.places[i].end == place.end) return true;
    return false;
}

static void visit(nd_residency_record *record, int64_t begin, int64_t end) {
    int64_t seen = record->visited_begin;
    while (begin < seen && !atomic_compare_exchange_weak(&record->visited_begin, &seen, begin)) {
    }
    seen = record->visited_end;
    while (end > seen && !atomic_compare_exchange_weak(&record->visited_end, &seen, end)) {
    }
}

void nd_residency_announce(nd_storage *storage, nd_span span, int64_t bytes) {
    nd_span place = {nd_align_down(span.begin, ND_HUGE_PAGE), nd_align_up(span.end, ND_HUGE_PAGE)};
    if (is_recent(place)) return;
    charge(nd_min(bytes + 2 * ND_HUGE_PAGE, place.end - place.begin));
    int64_t now = releases;
    if (recent.releases != now) recent.releases = now, recent.count = 0;
    recent.places[recent.count++ % RECENT_PLACES] = place;
    visit(&storage->residency, place.begin - storage->data, place.end - storage->data);
}

bool nd_residency_keep(nd_storage *storage, int64_t bytes) {
    if (bytes > nd_max(nd_residency_window(), room_for_tables())) return false;
    int64_t growth = bytes - storage->residency.kept;
    if (growth <= 0) return true;
    make_room(kept + growth > room_for_tables() ? growth : 0);
    kept += bytes - atomic_exchange(&storage->residency.kept, bytes);
    return true;
}

void nd_residency_yield_room(void) {
    if (kept > room_for_tables()) make_room(0);
}

/* A borrowed mapping outlives its storage. The neighbourhood of one row is left, for the view of the next. */
void nd_residency_forget(nd_storage *storage) {
    nd_residency_record *record = &storage->residency;
    kept -= record->kept;
    if (nd_is_borrowed(storage) && record->visited_end - 2 * ND_HUGE_PAGE > record->visited_begin)
        release(storage, false);
}

/* A write fault allocates the blocks of a whole folio, which may be much more than the page that was asked for. So
 * fallocate is enough only for the middle of a run. Its ends are faulted in by a call that reports failure. */
#include "reserve.h"

#include <errno.h>
#include <stdlib.h>

#include "geometry/plan.h"
#include "runtime/pool.h"
#include "residency.h"

static nd_status fault_in(nd_storage *storage, char *begin, char *end) {
    for (char *next; begin < end; begin = next) {
        next = begin + nd_min(end - begin, ND_HUGE_PAGE);
        nd_residency_announce(storage, (nd_span){begin, next}, next - begin);
        if (!nd_pages_fault_in(begin, next, true))
            return nd_fail_os(ENOSPC, "cannot reserve the page at byte %lld of %s",
                              (long long)nd_file_position(storage, begin), storage->file.name);
        if (next < end) ND_TRY(nd_poll());
    }
    return ND_OK;
}

static nd_status reserve_pages(nd_storage *storage, int fd, char *begin, char *end) {
    if (fd < 0) return fault_in(storage, begin, end);
    if (end - begin <= 2 * nd_page_size() && nd_pages_can_fault_in()) {
        ND_TRY(nd_file_check_room(fd, end - begin, storage->file.name));
        return fault_in(storage, begin, end);
    }
    ND_TRY(nd_file_allocate(fd, nd_file_position(storage, begin), end - begin, storage->file.name));
    ND_TRY(fault_in(storage, begin, begin + 1));
    return fault_in(storage, end - 1, end);
}

/* NULL if there is no memory for it, which only makes reserving slower. */
static _Atomic uint64_t *page_bits(nd_storage *storage) {
    _Atomic uint64_t *bits = storage->reservation.pages;
    if (bits) return bits;
    _Atomic uint64_t *fresh = calloc((size_t)(storage->size / nd_page_size() / 64 + 1), sizeof *fresh);
    if (atomic_compare_exchange_strong(&storage->reservation.pages, &bits, fresh)) return fresh;
    free(fresh);
    return bits;
}

/* The bits from `page` to `last`, or to the end of their word. */
static uint64_t word_mask(int64_t page, int64_t last) {
    return (UINT64_MAX << page % 64) & (UINT64_MAX >> (last / 64 > page / 64 ? 0 : 63 - last % 64));
}

static int64_t first_unreserved(const _Atomic uint64_t *bits, int64_t page, int64_t last) {
    for (; bits && page <= last; page = (page | 63) + 1) {
        uint64_t missing = word_mask(page, last) & ~bits[page / 64];
        if (missing) return page / 64 * 64 + __builtin_ctzll(missing);
    }
    return page;
}

/* Read-ahead would bring in larger folios, and with them more disk than the pages need. */
static void allow_read_ahead(nd_storage *storage, bool allowed) {
    if (!nd_is_borrowed(storage))
        nd_pages_advise(storage->data, storage->size, allowed ? ND_ADVISE_READ_AHEAD : ND_ADVISE_NO_READ_AHEAD);
}

nd_status nd_reserve_span(nd_storage *storage, int fd, nd_span span) {
    _Atomic uint64_t *bits = page_bits(storage);
    int shift = __builtin_ctzll((uint64_t)nd_page_size());
    int64_t last = (span.end - 1 - storage->data) >> shift;
    int64_t first = first_unreserved(bits, (span.begin - storage->data) >> shift, last);
    if (first > last) return ND_OK;
    allow_read_ahead(storage, false);
    nd_status status = reserve_pages(storage, fd, storage->data + (first << shift),
                                     storage->data + nd_min((last + 1) << shift, storage->size));
    allow_read_ahead(storage, true);
    for (int64_t page = first; bits && status == ND_OK && page <= last; page = (page | 63) + 1)
        bits[page / 64] |= word_mask(page, last);
    return status;
}

nd_status nd_reserve_array(const nd_array *x, nd_file_state file) {
    nd_plan plan;
    nd_plan_start(&plan, 1);
    for (int axis = 0; axis < x->ndim; axis++)
        nd_plan_add_axis(&plan, x->shape[axis], (int64_t[]){nd_abs(x->strides[axis])});
    nd_plan_sort(&plan, 0);
    int64_t run = nd_itemsize(x->dtype); /* the longest stretch that has no gap of a page */
    for (int inner = 0; inner < plan.ndim && plan.strides[inner][0] - run < nd_page_size(); inner++) {
        run += (plan.shape[inner] - 1) * plan.strides[inner][0];
        plan.shape[inner] = 1;
    }
    int64_t runs = nd_plan_size(&plan), missing = runs * nd_round_up(run, nd_page_size()) - file.held;
    if (missing > 0) ND_TRY(nd_file_check_room(file.fd, missing, x->storage->file.name));
    char *begin = nd_span_of(x).begin;
    for (int64_t index = 0; index < runs; index++) {
        int64_t offset;
        nd_plan_offsets(&plan, index, &offset);
        ND_TRY(nd_reserve_span(x->storage, file.fd, (nd_span){begin + offset, begin + offset + run}));
        if (index % 64 == 63) ND_TRY(nd_poll());
    }
    return ND_OK;
}

/* What happens before an operation touches an array. */
#include <errno.h>

#include "storage/fork.h"
#include "storage/reserve.h"
#include "storage/residency.h"
#include "stream.h"

static bool fills_a_share(const nd_array *x, nd_span span, int64_t share) {
    return nd_size(x) * nd_itemsize(x->dtype) >= (span.end - span.begin) / share;
}

/* A write that would touch nearly every small page of its span is faster on huge ones. */
static void choose_pages_for_zeros(const nd_array *x) {
    nd_span span = nd_span_of(x);
    char *begin = nd_align_up(span.begin, ND_HUGE_PAGE), *end = nd_align_down(span.end, ND_HUGE_PAGE);
    if (begin < end && fills_a_share(x, span, 4)) nd_pages_advise(begin, end - begin, ND_ADVISE_HUGE);
}

/* Huge pages make a pass over a file several times cheaper, and scattered access to it far dearer. */
static void choose_pages_for_file(nd_storage *storage, bool huge) {
    huge &= !nd_is_private(storage);
    if (!nd_is_borrowed(storage) && atomic_exchange(&storage->in_huge_pages, huge) != huge)
        nd_pages_advise(storage->data, storage->size, huge ? ND_ADVISE_HUGE : ND_ADVISE_SMALL);
}

static nd_status check_length(const nd_storage *storage, int64_t size, const char *end) {
    long long needed = nd_file_position(storage, end);
    if (size >= 0 && size < needed)
        return nd_fail_os(EIO, "%s has shrunk to %lld bytes while mapped; the array needs %lld", storage->file.name,
                          (long long)size, needed);
    /* A file that cannot be found can still be asked through its mapping. Nobody else can reach a spill file. */
    if (size < 0 && storage->kind != ND_SPILLED && !nd_pages_fault_in(end - 1, end, false))
        return nd_fail_os(EIO, "%s has shrunk while mapped; the array needs %lld bytes", storage->file.name, needed);
    return ND_OK;
}

static nd_status open_file(nd_stream *stream, const nd_array *x, nd_access access) {
    nd_storage *storage = x->storage;
    nd_span span = nd_span_of(x);
    nd_file_state file = nd_file_examine(&storage->file);
    ND_TRY(check_length(storage, file.size, span.end));
    stream->fd = file.fd;
    stream->sparse =
        !nd_is_private(storage) && (file.size < 0 ? !storage->reservation.complete : file.held < file.size);

    bool at_random = access == ND_LOOK_UP || access == ND_SCATTER;
    stream->kept = at_random && nd_residency_keep(storage, span.end - span.begin);
    if (stream->sparse || (span.end - span.begin >= ND_HUGE_PAGE && !stream->kept))
        choose_pages_for_file(storage,
                              !stream->sparse && (at_random ? storage->in_huge_pages : fills_a_share(x, span, 16)));
    return access == ND_WRITE && stream->sparse ? nd_reserve_array(x, file) : ND_OK;
}

nd_status nd_stream_open_storage(nd_stream *stream, const nd_array *x, nd_access access) {
    if (nd_size(x) == 0) return ND_OK;
    if (x->storage->kind == ND_POOLED) {
        choose_pages_for_zeros(x);
        return ND_OK;
    }
    if (x->storage->kind == ND_COMPUTED) {
        *stream = (nd_stream){x->storage, .fd = -1};
        return x->storage->computation.open(x->storage);
    }
    bool writing = access != ND_READ && access != ND_LOOK_UP;
    if (writing) ND_TRY(nd_fork_begin_write(x->storage));
    *stream = (nd_stream){x->storage, .writing = writing};
    return open_file(stream, x, access);
}

void nd_stream_end_writing(nd_stream *stream) { nd_fork_end_write(stream->storage); }

void nd_stream_expect_pass(const nd_stream *stream) { choose_pages_for_file(stream->storage, !stream->sparse); }

nd_status nd_stream_reserve(const nd_stream *stream, nd_span span) {
    return stream->sparse ? nd_reserve_span(stream->storage, stream->fd, span) : ND_OK;
}

static nd_status require_bytes(const nd_array *x) {
    return nd_is_computed(x->storage) ? nd_fail(ND_TYPE_ERROR, "a computed array has no memory to share") : ND_OK;
}

nd_status nd_touch(const nd_array *x, nd_access access) {
    ND_TRY(require_bytes(x));
    ND_OPEN(stream, x, access);
    if (!stream.storage) return ND_OK;
    nd_span span = nd_span_of(x);
    nd_residency_announce(x->storage, span, span.end - span.begin);
    return ND_OK;
}

nd_status nd_export(const nd_array *x) {
    ND_TRY(require_bytes(x));
    ND_OPEN(stream, x, ND_READ);
    if (!stream.storage) return ND_OK;
    /* NumPy's ufunc.at and PyTorch write to memory that they were told is read-only. */
    if (x->storage->kind == ND_MAPPED_READ_ONLY) nd_pages_absorb_writes(x->storage->data, x->storage->size);
    nd_fork_note_export(x->storage);
    return ND_OK;
}

#include "overlap.h"

/* The bytes that `x` covers within each stretch of `period` bytes, counted from its lowest address. */
static int64_t width_within(const nd_array *x, int64_t period) {
    int64_t width = nd_itemsize(x->dtype);
    for (int axis = 0; axis < x->ndim; axis++)
        if (x->strides[axis] % period != 0) width += (x->shape[axis] - 1) * nd_abs(x->strides[axis]);
    return width;
}

static int64_t address_distance(const char *p, const char *q) { return (int64_t)((uintptr_t)q - (uintptr_t)p); }

static bool writes_to_named_file(const nd_storage *storage) {
    return storage->kind == ND_MAPPED_SHARED || storage->kind == ND_BORROWED_SHARED;
}

/* Whether a write through one may show in the other. The pages of even a private mapping follow the file. Devices
 * are not compared, since some file systems give a mapping another number than its file. */
static bool may_share_file(const nd_storage *a, const nd_storage *b) {
    return nd_on_disk(a) && nd_on_disk(b) && a->file.inode == b->file.inode &&
           (writes_to_named_file(a) || writes_to_named_file(b));
}

static bool surely_share_file(const nd_storage *a, const nd_storage *b) {
    return may_share_file(a, b) && a->file.device == b->file.device && !nd_is_private(a) && !nd_is_private(b);
}

bool nd_may_overlap(const nd_array *a, const nd_array *b) {
    if (nd_size(a) == 0 || nd_size(b) == 0) return false;
    nd_span first = nd_span_of(a), second = nd_span_of(b);
    int64_t gap = may_share_file(a->storage, b->storage)
                      ? nd_file_position(b->storage, second.begin) - nd_file_position(a->storage, first.begin)
                      : address_distance(first.begin, second.begin);
    if (gap >= first.end - first.begin || -gap >= second.end - second.begin) return false;
    /* Interleaved views, such as two column blocks of a matrix, keep to their own part of some period. */
    for (int axis = 0; axis < a->ndim; axis++) {
        int64_t period = nd_abs(a->strides[axis]);
        if (period == 0 || a->shape[axis] == 1) continue;
        int64_t phase = (gap % period + period) % period;
        if (width_within(a, period) <= phase && phase + width_within(b, period) <= period) return false;
    }
    return true;
}

bool nd_same_elements(const nd_array *out, const nd_array *input) {
    bool same_start = surely_share_file(out->storage, input->storage)
                          ? nd_file_position(out->storage, out->data) == nd_file_position(input->storage, input->data)
                          : out->data == input->data;
    if (!same_start || nd_itemsize(out->dtype) != nd_itemsize(input->dtype)) return false;
    for (int axis = 0; axis < out->ndim; axis++)
        if (out->shape[axis] > 1 && nd_broadcast_stride(input, out->ndim, axis) != out->strides[axis]) return false;
    return true;
}

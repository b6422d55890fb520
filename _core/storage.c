#include "storage.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "disk.h"
#include "plan.h"
#include "pool.h"
#include "residency.h"

#define SMALLEST_SPILL ND_MIB         /* a file per array is too dear below this */
#define SMALLEST_SPARSE (64 * ND_MIB) /* asking which pages are untouched is too dear below this */
#define LARGEST_TRAILING 512          /* so small an array shares one allocation with its header */
#define PAGE (4 * ND_KIB)

static pthread_mutex_t spill_lock = PTHREAD_MUTEX_INITIALIZER;
static char spill_dir[PATH_MAX];

static void take_lock(void) { pthread_mutex_lock(&spill_lock); }
static void drop_lock(void) { pthread_mutex_unlock(&spill_lock); }

void nd_storage_init(void) {
    nd_memory_init();
    nd_residency_init();
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

nd_status nd_storage_set_spill_dir(const char *path) {
    if (path && strlen(path) >= sizeof spill_dir) return nd_fail(ND_VALUE_ERROR, "spill_dir is too long");
    take_lock();
    strcpy(spill_dir, path ? path : "");
    drop_lock();
    return ND_OK;
}

static nd_status new_storage(nd_storage **storage, int64_t trailing_bytes) {
    if (!(*storage = malloc(sizeof **storage + (size_t)trailing_bytes)))
        return nd_fail(ND_MEMORY_ERROR, "out of memory");
    **storage = (nd_storage){.fd = -1};
    return ND_OK;
}

/* Passes on the status of setting up `*storage`, which does not outlive a failure. */
static nd_status settle(nd_storage **storage, nd_status status) {
    if (status != ND_OK) {
        nd_storage_free(*storage);
        *storage = NULL;
    }
    return status;
}

static nd_status mark_on_disk(nd_storage *storage, const char *name) {
    if (!(storage->name = strdup(name))) return nd_fail(ND_MEMORY_ERROR, "out of memory");
    storage->on_disk = true;
    nd_residency_watch(storage);
    return ND_OK;
}

static nd_status map_descriptor(nd_storage *storage, nd_map_mode mode, const char *name) {
    storage->copy_on_write = mode == ND_MAP_COPY;
    char *data = mmap(NULL, (size_t)storage->size, mode == ND_MAP_READ ? PROT_READ : PROT_READ | PROT_WRITE,
                      (mode == ND_MAP_COPY ? MAP_PRIVATE : MAP_SHARED) | MAP_NORESERVE, storage->fd, 0);
    if (data == MAP_FAILED) return nd_fail_os(errno, "cannot map %s of %s", nd_format_size(storage->size).text, name);
    storage->data = data;
    storage->owns_mapping = true;
    return mark_on_disk(storage, name);
}

static nd_status spill(nd_storage *storage, nd_fill fill) {
    char folder[PATH_MAX], name[PATH_MAX + 32];
    take_lock();
    strcpy(folder, spill_dir);
    drop_lock();
    if (!*folder)
        return nd_fail(ND_MEMORY_ERROR, "cannot allocate %s: %s of the %s memory limit is in use and spilling is off",
                       nd_format_size(storage->size).text, nd_format_size(nd_memory_in_use()).text,
                       nd_format_size(nd_memory_limit()).text);
    snprintf(name, sizeof name, "a spill file in %s", folder);
    ND_TRY(nd_disk_create_unlinked(&storage->fd, folder, storage->size));
    if (fill == ND_FILL_NONE) ND_TRY(nd_disk_reserve(storage->fd, 0, storage->size, name));
    ND_TRY(map_descriptor(storage, ND_MAP_WRITE, name));
    storage->may_have_holes = fill != ND_FILL_NONE;
    if (fill == ND_FILL_NONE) { /* descriptors are scarcer than mappings */
        close(storage->fd);
        storage->fd = -1;
    }
    return ND_OK;
}

nd_status nd_storage_allocate(nd_storage **result, int64_t size, nd_fill fill) {
    bool trailing = size <= LARGEST_TRAILING && fill != ND_FILL_ZEROS;
    ND_TRY(new_storage(result, trailing ? size + 64 : 0));
    nd_storage *storage = *result;
    storage->size = size;
    if (trailing) {
        storage->data = nd_align_up((char *)(storage + 1), 64);
        return ND_OK;
    }
    int flags = (size >= SMALLEST_SPILL ? ND_WITHIN_LIMIT : 0) | (fill == ND_FILL_ZEROS ? ND_ZEROED : 0);
    if (nd_block_acquire(&storage->block, size, flags)) {
        storage->data = storage->block.data;
        if (fill == ND_FILL_ZEROS && size >= SMALLEST_SPARSE) storage->may_have_holes = true;
        return ND_OK;
    }
    if (size >= SMALLEST_SPILL) return settle(result, spill(storage, fill));
    return settle(result, nd_fail(ND_MEMORY_ERROR, "cannot allocate %s", nd_format_size(size).text));
}

static nd_status attach_file(nd_storage *storage, int fd, const char *name, struct stat *status) {
    if (fstat(fd, status) != 0) return nd_fail_os(errno, "cannot read the length of %s", name);
    storage->device = status->st_dev;
    storage->inode = status->st_ino;
    return nd_disk_reopen(&storage->fd, fd, name);
}

static nd_status map_file(nd_storage *storage, int fd, nd_map_mode mode, const char *name) {
    struct stat status;
    ND_TRY(attach_file(storage, fd, name, &status));
    if (status.st_size == 0) return nd_fail(ND_VALUE_ERROR, "cannot map %s: the file is empty", name);
    storage->size = status.st_size;
    return map_descriptor(storage, mode, name);
}

nd_status nd_storage_map_file(nd_storage **storage, int fd, nd_map_mode mode, const char *name) {
    ND_TRY(new_storage(storage, 0));
    return settle(storage, map_file(*storage, fd, mode, name));
}

nd_status nd_storage_borrow(nd_storage **result, nd_span span, int fd, int64_t file_offset, const char *name) {
    ND_TRY(new_storage(result, 0));
    nd_storage *storage = *result;
    storage->data = span.begin;
    storage->size = span.end - span.begin;
    storage->file_offset = file_offset;
    storage->may_have_holes = !name;
    if (!name) return ND_OK;
    struct stat status;
    if (fd >= 0) ND_TRY(settle(result, attach_file(storage, fd, name, &status)));
    return settle(result, mark_on_disk(storage, name));
}

void nd_storage_free(nd_storage *storage) {
    if (!storage) return;
    if (storage->on_disk) nd_residency_forget(storage);
    if (storage->owns_mapping) munmap(storage->data, (size_t)storage->size);
    if (storage->fd >= 0) close(storage->fd);
    if (storage->name) free(storage->name);
    nd_block_release(&storage->block);
    free(storage);
}

nd_status nd_storage_flush(const nd_storage *storage) {
    if (!nd_on_disk(storage) || storage->copy_on_write) return ND_OK;
    char *begin = nd_align_down(storage->data, sysconf(_SC_PAGESIZE));
    if (msync(begin, (size_t)(storage->data + storage->size - begin), MS_SYNC) == 0) return ND_OK;
    return nd_fail_os(errno, "cannot flush %s", storage->name);
}

static nd_status check_file(const nd_array *x) {
    nd_storage *storage = x->storage;
    if (!storage || storage->fd < 0 || nd_size(x) == 0) return ND_OK;
    struct stat status;
    if (fstat(storage->fd, &status) != 0) return nd_fail_os(errno, "cannot read the length of %s", storage->name);
    int64_t needed = nd_file_position(storage, nd_span_of(x).end);
    if (status.st_size < needed)
        return nd_fail_os(EIO, "%s has shrunk to %lld bytes while mapped; the array needs %lld", storage->name,
                          (long long)status.st_size, (long long)needed);
    storage->may_have_holes = !storage->copy_on_write && (int64_t)status.st_blocks * 512 < status.st_size;
    return ND_OK;
}

/* Huge pages make a pass over a file several times cheaper, and scattered access to it far dearer. */
static void choose_page_size(nd_storage *storage, bool dense) {
    bool huge = dense && !storage->may_have_holes && !storage->copy_on_write;
    if (storage->owns_mapping && atomic_exchange(&storage->in_huge_pages, huge) != huge)
        madvise(storage->data, (size_t)storage->size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

nd_status nd_prepare_read(const nd_array *x) {
    if (!nd_on_disk(x->storage) || nd_size(x) == 0) return ND_OK;
    ND_TRY(check_file(x));
    int64_t bytes = nd_size(x) * nd_itemsize(x->dtype);
    nd_span span = nd_span_of(x);
    if (span.end - span.begin >= ND_HUGE_PAGE) choose_page_size(x->storage, bytes >= (span.end - span.begin) / 16);
    return ND_OK;
}

nd_status nd_prepare_lookups(const nd_array *x) {
    if (nd_on_disk(x->storage)) choose_page_size(x->storage, false);
    return check_file(x);
}

nd_status nd_storage_reserve(nd_storage *storage, nd_span span) {
    return nd_disk_reserve(storage->fd, nd_file_position(storage, span.begin), span.end - span.begin, storage->name);
}

/* Reserves each run of `x` that has no gap of a page, so that writing a column does not fill in the file. */
static nd_status reserve_runs(const nd_array *x) {
    nd_plan plan;
    nd_plan_start(&plan, 1);
    for (int axis = 0; axis < x->ndim; axis++)
        nd_plan_add_axis(&plan, x->shape[axis], (int64_t[]){nd_abs(x->strides[axis])});
    nd_plan_sort(&plan, 0);
    int64_t run = nd_itemsize(x->dtype);
    int inner = 0;
    for (; inner < plan.ndim && plan.strides[inner][0] - run < PAGE; inner++) {
        run += (plan.shape[inner] - 1) * plan.strides[inner][0];
        plan.shape[inner] = 1;
    }
    int64_t runs = nd_plan_size(&plan);
    ND_TRY(nd_disk_check_room(x->storage->fd, runs * nd_round_up(run, PAGE), x->storage->name));
    char *begin = nd_span_of(x).begin;
    for (int64_t index = 0; index < runs; index++) {
        int64_t offset;
        nd_plan_offsets(&plan, index, &offset);
        ND_TRY(nd_storage_reserve(x->storage, (nd_span){begin + offset, begin + offset + run}));
        if (index % 1024 == 1023) ND_TRY(nd_poll());
    }
    return ND_OK;
}

/* A write that would touch nearly every small page of its span is faster on huge ones. */
static void prepare_lazy_zeros(const nd_array *x) {
    int64_t bytes = nd_size(x) * nd_itemsize(x->dtype);
    nd_span span = nd_span_of(x);
    char *begin = nd_align_up(span.begin, ND_HUGE_PAGE), *end = nd_align_down(span.end, ND_HUGE_PAGE);
    if (begin < end && bytes >= (span.end - span.begin) / 4) madvise(begin, (size_t)(end - begin), MADV_HUGEPAGE);
    if (bytes == x->storage->size) x->storage->may_have_holes = false;
}

nd_status nd_prepare_write(const nd_array *x) {
    nd_storage *storage = x->storage;
    if (!storage || storage->block.heap || storage->block.reusable || nd_size(x) == 0) return ND_OK;
    if (storage->block.data) prepare_lazy_zeros(x);
    ND_TRY(nd_prepare_read(x));
    return storage->on_disk && storage->may_have_holes ? reserve_runs(x) : ND_OK;
}

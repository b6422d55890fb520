#include "lifetime.h"

#include <stdlib.h>

#include "fork.h"
#include "registry.h"
#include "residency.h"
#include "spill.h"

#define SMALLEST_SPILL ND_MIB /* a file per array is too dear below this */
#define LARGEST_TRAILING 512  /* so small an array shares one allocation with its header */

void nd_storage_init(void) {
    nd_memory_init();
    nd_registry_init();
    nd_spill_init();
    nd_fork_init();
}

static nd_status out_of_memory(void) { return nd_fail(ND_MEMORY_ERROR, "out of memory"); }

static nd_storage *new_storage_on_disk(nd_storage_kind kind, int64_t size) {
    nd_storage *storage = malloc(sizeof *storage);
    if (storage) *storage = (nd_storage){kind, .size = size, .file.fd = -1, .residency.visited_begin = INT64_MAX};
    return storage;
}

/* Passes on the status of setting up a storage on disk, which does not outlive a failure. */
static nd_status settle(nd_storage **storage, nd_status status) {
    if (status == ND_OK) {
        nd_registry_add(*storage);
        return ND_OK;
    }
    nd_file_close(&(*storage)->file);
    free(*storage);
    *storage = NULL;
    return status;
}

static nd_status allocate_on_disk(nd_storage **storage, int64_t size, nd_fill fill) {
    if (!(*storage = new_storage_on_disk(ND_SPILLED, size))) return out_of_memory();
    return settle(storage, nd_spill(*storage, fill == ND_FILL_NONE));
}

nd_status nd_storage_allocate(nd_storage **result, int64_t size, nd_fill fill) {
    bool trailing = size <= LARGEST_TRAILING && fill != ND_FILL_ZEROS, may_spill = size >= SMALLEST_SPILL;
    int flags = (may_spill ? ND_WITHIN_LIMIT : 0) | (fill == ND_FILL_ZEROS ? ND_ZEROED : 0);
    nd_block block = {0};
    if (!trailing && !nd_block_acquire(&block, size, flags))
        return may_spill ? allocate_on_disk(result, size, fill)
                         : nd_fail(ND_MEMORY_ERROR, "cannot allocate %s", nd_format_size(size).text);

    /* Not zeroed: small arrays would notice the fields that they do not use. */
    nd_storage *storage = *result = malloc(sizeof *storage + (size_t)(trailing ? size + 64 : 0));
    if (!storage) {
        nd_block_release(&block);
        return out_of_memory();
    }
    storage->kind = ND_POOLED;
    storage->data = trailing ? nd_align_up((char *)(storage + 1), 64) : block.data;
    storage->size = size;
    storage->block = block;
    if (may_spill) nd_residency_yield_room();
    return ND_OK;
}

static nd_status map_descriptor(nd_storage *storage, int fd) {
    nd_page_mode mode = storage->kind == ND_MAPPED_SHARED    ? ND_PAGES_SHARED
                        : storage->kind == ND_MAPPED_PRIVATE ? ND_PAGES_PRIVATE
                                                             : ND_PAGES_READ_ONLY;
    return nd_pages_map_file(&storage->data, storage->size, mode, fd, storage->file_offset, storage->file.name);
}

static nd_status map_file(nd_storage *storage, int fd, const char *name) {
    ND_TRY(nd_file_open(&storage->file, fd, storage->kind == ND_MAPPED_SHARED, name));
    if ((storage->size = nd_file_length(fd)) <= 0)
        return nd_fail(ND_VALUE_ERROR, "cannot map %s: the file is empty", name);
    return map_descriptor(storage, fd);
}

nd_status nd_storage_map_file(nd_storage **storage, int fd, nd_storage_kind kind, const char *name) {
    if (!(*storage = new_storage_on_disk(kind, 0))) return out_of_memory();
    return settle(storage, map_file(*storage, fd, name));
}

static nd_status map_again(nd_storage *storage, const nd_file *file) {
    ND_TRY(nd_file_alias(&storage->file, file));
    nd_file_state state = nd_file_examine(file);
    if (state.fd >= 0) return map_descriptor(storage, state.fd);
    int fd = nd_file_reopen(file);
    nd_status status = map_descriptor(storage, fd);
    nd_descriptor_close(fd);
    return status;
}

nd_storage *nd_storage_map_again(const nd_storage *original) {
    nd_storage *storage = new_storage_on_disk(ND_MAPPED_PRIVATE, original->size);
    if (!storage) return NULL;
    storage->file_offset = original->file_offset;
    settle(&storage, map_again(storage, &original->file));
    return storage;
}

nd_status nd_storage_borrow(nd_storage **result, nd_storage_kind kind, nd_span mapping, const nd_file *file,
                            int64_t file_offset, void *loan, void (*end_loan)(void *)) {
    nd_storage *storage = *result = new_storage_on_disk(kind, mapping.end - mapping.begin);
    if (!storage) {
        end_loan(loan);
        return out_of_memory();
    }
    storage->data = mapping.begin;
    storage->file = *file;
    storage->file_offset = file_offset;
    storage->loan = loan;
    storage->end_loan = end_loan;
    return settle(result, ND_OK);
}

static void free_on_disk(nd_storage *storage) {
    nd_registry_remove(storage);
    nd_residency_forget(storage);
    free(storage->reservation.pages);
    if (nd_is_borrowed(storage)) {
        storage->end_loan(storage->loan);
    } else {
        nd_pages_unmap(storage->data, storage->size);
        nd_file_close(&storage->file);
    }
}

void nd_storage_free(nd_storage *storage) {
    if (!storage) return;
    if (nd_on_disk(storage))
        free_on_disk(storage);
    else
        nd_block_release(&storage->block);
    free(storage);
}

nd_status nd_storage_flush(const nd_storage *storage) {
    return nd_on_disk(storage) ? nd_pages_flush(storage->data, storage->size, storage->file.name) : ND_OK;
}

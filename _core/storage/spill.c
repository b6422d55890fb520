#include "spill.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/pool.h"
#include "residency.h"

#define COPY_STEP (64 * ND_KIB) /* so much of zeros stays a hole */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char folder[PATH_MAX];

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

void nd_spill_init(void) { pthread_atfork(take_lock, drop_lock, drop_lock); }

nd_status nd_spill_set_folder(const char *path) {
    if (path && strlen(path) >= sizeof folder) return nd_fail(ND_VALUE_ERROR, "spill_dir is too long");
    take_lock();
    strcpy(folder, path ? path : "");
    drop_lock();
    return ND_OK;
}

/* On success the caller closes `fd`, and sets `name` free. */
static nd_status create(int64_t size, int *fd, char **name) {
    static const char prefix[] = "a spill file in ";
    take_lock();
    int length = asprintf(name, "%s%s", prefix, folder);
    drop_lock();
    if (length < 0) return nd_fail(ND_MEMORY_ERROR, "out of memory");
    const char *place = *name + strlen(prefix);
    nd_status status =
        *place ? nd_file_create_unlinked(fd, place, size)
               : nd_fail(ND_MEMORY_ERROR, "cannot allocate %s: %s of the %s memory limit is in use and spilling is off",
                         nd_format_size(size).text, nd_format_size(nd_memory_in_use()).text,
                         nd_format_size(nd_memory_limit()).text);
    if (status != ND_OK) free(*name);
    return status;
}

static nd_status map(nd_storage *storage, int fd, const char *name) {
    return nd_pages_map_file(&storage->data, storage->size, ND_PAGES_SHARED, fd, 0, name);
}

nd_status nd_spill(nd_storage *storage, bool reserve) {
    int fd;
    char *name;
    ND_TRY(create(storage->size, &fd, &name));
    storage->reservation.complete = reserve;
    nd_status status = reserve ? nd_file_allocate(fd, 0, storage->size, name) : ND_OK;
    if (status == ND_OK) status = nd_file_open(&storage->file, fd, true, name);
    if (status == ND_OK) status = map(storage, fd, name);
    nd_descriptor_close(fd);
    free(name);
    return status;
}

static nd_status copy_contents(nd_storage *storage, int fd, const char *name) {
    nd_file_state old = nd_file_examine(&storage->file);
    bool can_seek = old.fd >= 0 && storage->file.coherent && !nd_is_private(storage);
    ND_TRY(nd_file_check_room(fd, old.held, name));
    for (int64_t at = 0; (at = can_seek ? nd_file_next_data(old.fd, at) : at) < storage->size; at += COPY_STEP) {
        char *data = storage->data + at;
        int64_t size = nd_min(COPY_STEP, storage->size - at);
        nd_residency_announce(storage, (nd_span){data, data + size}, size);
        if (!nd_is_all_zeros(data, size)) ND_TRY(nd_file_write(fd, data, size, at));
        ND_TRY(nd_poll());
    }
    return ND_OK;
}

nd_status nd_spill_again(nd_storage *storage) {
    int fd;
    char *name;
    ND_TRY(create(storage->size, &fd, &name));
    nd_status status = copy_contents(storage, fd, name);
    if (status == ND_OK) status = map(storage, fd, name);
    if (status == ND_OK) {
        nd_file_replace(&storage->file, fd);
        storage->kind = ND_SPILLED;
        storage->in_huge_pages = storage->reservation.complete = false;
        free(atomic_exchange(&storage->reservation.pages, NULL));
    }
    nd_descriptor_close(fd);
    free(name);
    return status;
}

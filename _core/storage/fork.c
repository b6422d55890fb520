#include "fork.h"

#include <pthread.h>
#include <unistd.h>

#include "runtime/pool.h"
#include "registry.h"
#include "spill.h"
#include "os/process.h"

/* A copy would be too dear for a child that only reads, so the pages that another library writes stay in memory. */
static void keep_writes_from_parent(nd_storage *storage) {
    int fd = nd_file_examine(&storage->file).fd;
    if (storage->kind != ND_SPILLED || fd < 0) return;
    if (nd_pages_map_file(&storage->data, storage->size, ND_PAGES_PRIVATE, fd, 0, storage->file.name) == ND_OK)
        storage->kind = ND_MAPPED_PRIVATE;
}

/* The count spares a parent the move once its children are gone. */
static void before_fork(void) {
    for (nd_storage *storage = nd_registry_lock(); storage; storage = storage->registry.next)
        if (storage->kind == ND_SPILLED) nd_process_count_relatives();
    nd_registry_unlock();
}

static void in_parent(void) {
    for (nd_storage *storage = nd_registry_lock(); storage; storage = storage->registry.next)
        if (storage->kind == ND_SPILLED && storage->fork.sharing == ND_UNSHARED)
            storage->fork.sharing = ND_LEFT_TO_CHILD;
    nd_registry_unlock();
}

static void in_child(void) {
    for (nd_storage *storage = nd_registry_lock(); storage; storage = storage->registry.next) {
        storage->fork.writers = 0;
        if (storage->kind != ND_SPILLED && storage->fork.sharing == ND_UNSHARED) continue;
        storage->fork.sharing = ND_INHERITED;
        if (storage->fork.exported) keep_writes_from_parent(storage);
    }
    nd_registry_unlock();
}

/* Registered after the registry's own handlers, so these run while it is unlocked. */
void nd_fork_init(void) { pthread_atfork(before_fork, in_parent, in_child); }

/* A write that began before the fork would be lost by a move, so the file stays shared while there is one. */
static nd_status unshare_file(nd_storage *storage, nd_sharing sharing) {
    bool needed = nd_is_private(storage) || nd_process_may_have_relatives(), possible = storage->fork.writers == 0;
    nd_status status = needed && possible ? nd_spill_again(storage) : ND_OK;
    storage->fork.writers += status == ND_OK;
    storage->fork.sharing = status == ND_OK && (possible || !needed) ? ND_UNSHARED : sharing;
    return status;
}

nd_status nd_fork_begin_write(nd_storage *storage) {
    for (;;) {
        if (storage->fork.sharing == ND_UNSHARED) {
            storage->fork.writers++;
            if (storage->fork.sharing == ND_UNSHARED) return ND_OK;
            storage->fork.writers--;
        }
        nd_sharing sharing = storage->fork.sharing;
        if ((sharing == ND_LEFT_TO_CHILD || sharing == ND_INHERITED) &&
            atomic_compare_exchange_strong(&storage->fork.sharing, &sharing, ND_MOVING))
            return unshare_file(storage, sharing);
        ND_TRY(nd_poll());
        usleep(1000);
    }
}

void nd_fork_end_write(nd_storage *storage) { storage->fork.writers--; }

void nd_fork_note_export(nd_storage *storage) {
    storage->fork.exported = true;
    if (storage->fork.sharing == ND_INHERITED) keep_writes_from_parent(storage);
}

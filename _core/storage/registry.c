#include "registry.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static nd_storage *first;

nd_storage *nd_registry_lock(void) {
    pthread_mutex_lock(&lock);
    return first;
}

void nd_registry_unlock(void) { pthread_mutex_unlock(&lock); }

static void take_lock(void) { nd_registry_lock(); }

void nd_registry_init(void) { pthread_atfork(take_lock, nd_registry_unlock, nd_registry_unlock); }

void nd_registry_add(nd_storage *storage) {
    storage->registry.next = nd_registry_lock();
    if (first) first->registry.previous = storage;
    first = storage;
    nd_registry_unlock();
}

void nd_registry_remove(nd_storage *storage) {
    nd_registry_lock();
    nd_registry_links links = storage->registry;
    *(links.previous ? &links.previous->registry.next : &first) = links.next;
    if (links.next) links.next->registry.previous = links.previous;
    nd_registry_unlock();
}

nd_storage *nd_registry_find(nd_span span) {
    nd_storage *storage = nd_registry_lock();
    while (storage && (nd_is_borrowed(storage) || !nd_storage_holds(storage, span))) storage = storage->registry.next;
    nd_registry_unlock();
    return storage;
}

/* The list of every storage that is on disk. */
#pragma once

#include "storage.h"

void nd_registry_init(void);
void nd_registry_add(nd_storage *storage);
void nd_registry_remove(nd_storage *storage);

/* Locks the list, and returns the first storage on it. */
nd_storage *nd_registry_lock(void);
void nd_registry_unlock(void);

/* The mapping of ours that holds `span`, or NULL. It lives for as long as that memory is valid. */
nd_storage *nd_registry_find(nd_span span);

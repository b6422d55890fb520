/* Keeps the mapped pages of files from piling up in the process.
 *
 * Operations announce what they are about to touch. That is only an estimate, since one fault can map
 * anything from a page to 2 MiB, so it serves to decide when to ask the system. Once the real figure has
 * grown by more than a window, the pages visited are unmapped. They stay in the page cache, written or not. */
#pragma once

#include "storage.h"

/* How many bytes of files a pass may keep mapped. */
int64_t nd_residency_window(void);

/* Announces that `span` is about to be touched, which can make up to `bytes` resident besides a huge page at
 * either end. Announcing the same neighbourhood again costs next to nothing. */
void nd_residency_announce(nd_storage *storage, nd_span span, int64_t bytes);

/* Widens the window for `bytes` of a table that is to be visited at random, so that it need not be announced.
 * False if the memory limit has no room for it. */
bool nd_residency_keep(nd_storage *storage, int64_t bytes);

/* Lets go of tables whose room has since been given to arrays. */
void nd_residency_yield_room(void);

/* For a storage that has left the registry. */
void nd_residency_forget(nd_storage *storage);

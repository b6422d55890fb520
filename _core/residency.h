/* Keeps the mapped pages of files from piling up in the process.
 *
 * Operations announce what they are about to touch. That is only an estimate, since one fault can map
 * anything from a page to 2 MiB, so it serves to decide when to ask the system. Once the real figure has
 * grown by more than a window, the pages visited are unmapped. They stay in the page cache, written or not. */
#pragma once

#include "storage.h"

void nd_residency_init(void);
void nd_residency_watch(nd_storage *storage);
void nd_residency_forget(nd_storage *storage);

/* Marks `span` as due for release. */
void nd_residency_visit(nd_storage *storage, nd_span span);

/* Announces that up to `bytes` more are about to become resident. */
void nd_residency_charge(int64_t bytes);

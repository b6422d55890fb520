/* After fork, parent and child each have their own copy of an array in memory, but one file between them for an
 * array that has spilled. So whichever of them writes to it first moves to a new file. */
#pragma once

#include "storage.h"

void nd_fork_init(void);

/* Every write to storage on disk goes between these; the second only if the first succeeds. The first may wait for
 * another thread's move, so its caller must not hold Python's lock. */
nd_status nd_fork_begin_write(nd_storage *storage);
void nd_fork_end_write(nd_storage *storage);

/* Another library can now write to the storage unannounced. */
void nd_fork_note_export(nd_storage *storage);

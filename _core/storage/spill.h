/* The files that hold arrays past the memory limit. */
#pragma once

#include "storage.h"

void nd_spill_init(void);

/* NULL turns spilling off. */
nd_status nd_spill_set_folder(const char *path);

/* Gives a storage, of which only the size is set, a new file and maps it. */
nd_status nd_spill(nd_storage *storage, bool reserve);

/* Moves a storage's contents to a new file, at the same addresses. Nothing may be writing to it. */
nd_status nd_spill_again(nd_storage *storage);

/* Reserving disk for writes through a mapping, where a full disk would otherwise be a SIGBUS. */
#pragma once

#include "storage.h"

/* `fd` is as nd_file_examine gave it. Reserving a page again costs next to nothing. */
nd_status nd_reserve_span(nd_storage *storage, int fd, nd_span span);

/* Reserves only the pages that hold elements, so that writing a column does not fill in the file. */
nd_status nd_reserve_array(const nd_array *x, nd_file_state file);

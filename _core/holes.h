/* Finds the parts of a storage that were never written, and so can be read as zeros without touching them. */
#pragma once

#include "storage.h"

/* The end of the hole that starts at `begin`, or `begin` itself if it holds data. The search goes at least as
 * far as `wanted`. */
char *nd_hole_end(const nd_storage *storage, char *begin, char *wanted);

void nd_holes_init(void);

/* Whether two arrays share bytes. Two mappings of one file count as the same memory. */
#pragma once

#include "storage.h"

/* It errs towards true. */
bool nd_may_overlap(const nd_array *a, const nd_array *b);

/* Whether `input`, broadcast to `out`, has each element exactly where `out` has it. */
bool nd_same_elements(const nd_array *out, const nd_array *input);

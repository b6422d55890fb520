/* glibc's libmvec, whose functions take and return a vector. It is optional, and has grown with glibc's versions. */
#pragma once

/* The function of <math.h> that has this name for doubles, for vectors of floats of `item_bytes`; or NULL. */
void *nd_vector_function(const char *name, int operands, int item_bytes, int vector_bytes);

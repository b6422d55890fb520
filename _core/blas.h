/* Our private ILP64 OpenBLAS. It is reached only through dlsym on its own handle, and binds only to itself. */
#pragma once

#include "kernels.h"

#define ND_BLAS_PREFIX "scipy_"
#define ND_BLAS_SUFFIX "64_"

nd_status nd_blas_open(const char *path);

/* The address of a symbol given without the library's prefix and suffix, such as "cblas_sgemm", or NULL. */
void *nd_blas_symbol(const char *name);

const char *nd_blas_description(void);

/* Every call into the library goes between these, which keep fork out of it. Callers that ask for one thread
 * run side by side; one that asks for more has the library to itself. They do not nest. */
void nd_blas_enter(int threads);
void nd_blas_leave(int threads);

/* Whether BLAS can take a tile, as it is or transposed, where it lies. */
bool nd_blas_accepts(nd_tile tile);

/* An nd_product_fn for float and complex tiles that BLAS accepts, on the calling thread. It takes one set of
 * operands and no conjugation. With `lower`, b must be the transpose of a. */
void nd_blas_product(const nd_block_product *product);

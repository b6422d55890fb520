/* Our private ILP64 OpenBLAS. It is reached only through dlsym on its own handle, and binds only to itself. */
#pragma once

#include "kernels/kernels.h"

#define ND_BLAS_PREFIX "scipy_"
#define ND_BLAS_SUFFIX "64_"

nd_status nd_blas_open(const char *path);

/* The address of a symbol given without the library's prefix and suffix, such as "cblas_sgemm", or NULL. */
void *nd_blas_symbol(const char *name);

const char *nd_blas_description(void);

/* The number of threads that the library was built for. */
int nd_blas_most_threads(void);

/* The interface is 64-bit, but not every kernel is: those for small float32 products on AVX-512 scatter their
 * results through 32-bit offsets. So no block may span this many elements, from its first to its last. */
#define ND_BLAS_SPAN_LIMIT ((int64_t)1 << 31)

/* Those offsets count elements, but another CPU's may count bytes. Whatever can be cut or staged stays below this. */
#define ND_BLAS_SAFE_BYTES ((int64_t)1 << 31)

/* Every call into the library goes between these, which keep fork out of it, and names the `blocks` that it will
 * pass. ND_VALUE_ERROR, without entering, if one reaches the limit. Callers that ask for one thread run side by
 * side; one that asks for more has the library to itself. They do not nest. */
nd_status nd_blas_enter(const nd_tile *blocks, int count, int threads);
void nd_blas_leave(int threads);

/* Whether BLAS can safely take a tile, as it is or transposed, where it lies. */
bool nd_blas_accepts(nd_tile tile);

/* As an nd_product_fn, for float and complex tiles that BLAS accepts, on the calling thread. It takes one set of
 * operands. If only a part is wanted, b is the transpose of a, or its adjoint with a real alpha. */
nd_status nd_blas_product(const nd_block_product *product);

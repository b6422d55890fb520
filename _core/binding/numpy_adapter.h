/* Everything that nd64 takes from NumPy's C interface, so that a NumPy release can break only this file. All
 * but nd_numpy_run_loop need the GIL. */
#pragma once

#include <Python.h>

#include "kernels/kernels.h"
#include "elementwise/random.h"

/* Also hands NumPy's sorts to the core. -1 with an exception set on failure. */
int nd_numpy_init(void);

bool nd_numpy_is_array(PyObject *object);

/* Sets the data, rank, shape and strides of `view` from an ndarray. `view` has room for ND_MAX_RANK axes. */
void nd_numpy_describe(PyObject *array, nd_array *view, bool *writable);

typedef struct {
    void *function, *data;
    int inputs;
    intptr_t steps[4];
} nd_numpy_loop;

/* Finds a ufunc's compiled loop from float or complex `operand`s to `result`. */
bool nd_numpy_find_loop(PyObject *ufunc, nd_dtype operand, nd_dtype result, nd_numpy_loop *loop);

/* An nd_map_fn whose context is an nd_numpy_loop. */
void nd_numpy_run_loop(void *out, const void *const *in, int64_t n, const void *context);

/* The bits behind a BitGenerator's capsule. -1 with an exception set if it is not one. */
int nd_numpy_bit_source(PyObject *capsule, nd_bit_source *bits);

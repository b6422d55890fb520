#include "numpy_adapter.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/random/bitgen.h>
#include <numpy/ufuncobject.h>

#include "sort/words.h"

#if NPY_ABI_VERSION < 0x02000000
#define PyDataType_GetArrFuncs(descriptor) ((descriptor)->f)
#endif

static nd_run_sorter *sorter_for(int type) {
    PyArray_Descr *descriptor = PyArray_DescrFromType(type);
    nd_run_sorter *sorter = PyDataType_GetArrFuncs(descriptor)->sort[NPY_QUICKSORT];
    Py_DECREF(descriptor);
    return sorter;
}

int nd_numpy_init(void) {
    if (_import_array() < 0) return -1;
    nd_words_set_sorters(sorter_for(NPY_UINT32), sorter_for(NPY_UINT64));
    return 0;
}

bool nd_numpy_is_array(PyObject *object) { return PyArray_Check(object); }

void nd_numpy_describe(PyObject *object, nd_array *view, bool *writable) {
    PyArrayObject *array = (PyArrayObject *)object;
    view->data = PyArray_BYTES(array);
    view->ndim = PyArray_NDIM(array);
    for (int axis = 0; axis < view->ndim; axis++) {
        view->shape[axis] = PyArray_DIM(array, axis);
        view->strides[axis] = PyArray_STRIDE(array, axis);
    }
    *writable = PyArray_ISWRITEABLE(array);
}

bool nd_numpy_find_loop(PyObject *object, nd_dtype operand, nd_dtype result, nd_numpy_loop *loop) {
    static const char types[ND_DTYPE_COUNT] = {
        [ND_F32] = NPY_FLOAT, [ND_F64] = NPY_DOUBLE, [ND_C64] = NPY_CFLOAT, [ND_C128] = NPY_CDOUBLE};
    PyUFuncObject *ufunc = (PyUFuncObject *)object;
    for (int i = 0; ufunc->functions && i < ufunc->ntypes; i++) {
        const char *signature = ufunc->types + i * ufunc->nargs;
        bool matches = ufunc->functions[i] && signature[ufunc->nin] == types[result];
        for (int input = 0; input < ufunc->nin; input++) matches = matches && signature[input] == types[operand];
        if (!matches) continue;
        *loop = (nd_numpy_loop){(void *)ufunc->functions[i], ufunc->data ? ufunc->data[i] : NULL, ufunc->nin};
        for (int input = 0; input < ufunc->nin; input++) loop->steps[input] = nd_itemsize(operand);
        loop->steps[ufunc->nin] = nd_itemsize(result);
        return true;
    }
    return false;
}

void nd_numpy_run_loop(void *out, const void *const *in, int64_t n, const void *context) {
    const nd_numpy_loop *loop = context;
    char *arguments[4];
    for (int input = 0; input < loop->inputs; input++) arguments[input] = (char *)in[input];
    arguments[loop->inputs] = out;
    npy_intp count = n;
    ((PyUFuncGenericFunction)loop->function)(arguments, &count, loop->steps, loop->data);
}

int nd_numpy_bit_source(PyObject *capsule, nd_bit_source *bits) {
    bitgen_t *generator = PyCapsule_GetPointer(capsule, "BitGenerator");
    if (!generator) return -1;
    *bits = (nd_bit_source){generator->state, generator->next_uint64};
    return 0;
}

# DLPack, in its versioned form (1.x) and the older one.

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_New, PyCapsule_SetName

cdef struct DLTensor:
    void *data
    int32_t device_type
    int32_t device_id
    int32_t ndim
    uint8_t code
    uint8_t bits
    uint16_t lanes
    int64_t *shape
    int64_t *strides
    uint64_t byte_offset

cdef struct DLManagedTensor:
    DLTensor tensor
    void *context
    void (*deleter)(DLManagedTensor *) noexcept

cdef struct DLVersionedTensor:
    uint32_t major
    uint32_t minor
    void *context
    void (*deleter)(DLVersionedTensor *) noexcept
    uint64_t flags
    DLTensor tensor

cdef enum:
    DL_CPU = 1
    DL_READ_ONLY = 1
    DL_COPIED = 2

# DLPack's type code for each of DTYPE_NAMES.
cdef tuple DL_CODES = (6, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 5, 5, 2, 4, 10, 12, 11, 13, 14)


@cython.final
cdef class DLPackExport:
    """Holds an array and its description until the consumer calls the deleter."""
    cdef Array original, array
    cdef DLManagedTensor plain
    cdef DLVersionedTensor versioned
    cdef int64_t strides[ND_MAX_RANK]


cdef void end_export(void *context) noexcept nogil:
    if Py_IsInitialized():
        with gil:
            Py_DECREF(<object>context)


cdef void delete_plain(DLManagedTensor *managed) noexcept nogil:
    end_export(managed.context)


cdef void delete_versioned(DLVersionedTensor *managed) noexcept nogil:
    end_export(managed.context)


cdef void drop_unused_capsule(object capsule) noexcept:
    if PyCapsule_IsValid(capsule, "dltensor"):
        delete_plain(<DLManagedTensor *>PyCapsule_GetPointer(capsule, "dltensor"))
    elif PyCapsule_IsValid(capsule, "dltensor_versioned"):
        delete_versioned(<DLVersionedTensor *>PyCapsule_GetPointer(capsule, "dltensor_versioned"))


cdef Array safe_from_writes(Array x):
    """PyTorch writes to a read-only tensor if asked, so it gets a private mapping of a read-only file."""
    cdef nd_storage *storage = x.view.storage
    if x.writable or not nd_on_disk(storage) or storage.kind == ND_SPILLED or nd_size(&x.view) == 0:
        return x
    cdef nd_storage *again = NULL if nd_is_private(storage) else nd_storage_map_again(storage)
    if again == NULL:
        return copy_as(x, x.view.dtype, False) if nd_is_borrowed(storage) else x
    cdef Array alias = with_shape(x.view.shape, x.view.ndim, x.view.dtype)
    memcpy(alias.view.strides, x.view.strides, x.view.ndim * sizeof(int64_t))
    alias.view.data, alias.view.storage, alias.owns_storage = again.data + (x.view.data - storage.data), again, True
    return alias


def to_dlpack(Array x not None, bint versioned, bint copied):
    """A capsule for `x`. `copied` tells the consumer that nobody else holds the memory."""
    cdef int64_t size = nd_itemsize(x.view.dtype)
    cdef DLPackExport export = DLPackExport.__new__(DLPackExport)
    if not x.writable and not versioned:
        raise BufferError("a read-only array needs DLPack 1.0; pass max_version or copy=True")
    cdef uint64_t flags = (0 if x.writable else DL_READ_ONLY) | (DL_COPIED if copied else 0)
    check(nd_export(&x.view), "__dlpack__")
    export.original = x
    export.array = x = safe_from_writes(x)
    for axis in range(x.view.ndim):
        if x.view.strides[axis] % size != 0 and x.view.shape[axis] > 1:
            raise BufferError(f"DLPack cannot describe strides {x.strides}, which split elements; pass copy=True")
        export.strides[axis] = x.view.strides[axis] // size
    cdef DLTensor tensor = DLTensor(
        x.view.data, DL_CPU, 0, x.view.ndim, DL_CODES[x.view.dtype], 8 * size, 1, x.view.shape, &export.strides[0], 0
    )
    export.plain = DLManagedTensor(tensor, <void *>export, delete_plain)
    export.versioned = DLVersionedTensor(1, 0, <void *>export, delete_versioned, flags, tensor)
    if versioned:
        capsule = PyCapsule_New(&export.versioned, "dltensor_versioned", drop_unused_capsule)
    else:
        capsule = PyCapsule_New(&export.plain, "dltensor", drop_unused_capsule)
    Py_INCREF(export)
    return capsule


@cython.final
cdef class DLPackImport:
    """Gives a producer's tensor back when the last view of it goes."""
    cdef DLManagedTensor *plain
    cdef DLVersionedTensor *versioned

    def __dealloc__(self):
        if self.plain != NULL and self.plain.deleter != NULL:
            self.plain.deleter(self.plain)
        if self.versioned != NULL and self.versioned.deleter != NULL:
            self.versioned.deleter(self.versioned)


cdef nd_dtype dtype_of_tensor(const DLTensor *tensor) except *:
    for code in range(ND_DTYPE_COUNT):
        if (DL_CODES[code], 8 * nd_itemsize(<nd_dtype>code), 1) == (tensor.code, tensor.bits, tensor.lanes):
            return code_of(DTYPE_NAMES[code])
    raise BufferError(f"from_dlpack: nd64 has no dtype for type code {tensor.code} of {tensor.bits} bits")


def from_dlpack(capsule, producer=None):
    """Takes over the tensor in a capsule. The object that exported it can tell which file it lies in."""
    cdef DLPackImport owner = DLPackImport.__new__(DLPackImport)
    cdef DLTensor *tensor
    if PyCapsule_IsValid(capsule, "dltensor_versioned"):
        owner.versioned = <DLVersionedTensor *>PyCapsule_GetPointer(capsule, "dltensor_versioned")
        PyCapsule_SetName(capsule, "used_dltensor_versioned")
        if owner.versioned.major != 1:
            raise BufferError(f"from_dlpack: DLPack {owner.versioned.major} is not supported")
        tensor = &owner.versioned.tensor
    else:
        owner.plain = <DLManagedTensor *>PyCapsule_GetPointer(capsule, "dltensor")
        PyCapsule_SetName(capsule, "used_dltensor")
        tensor = &owner.plain.tensor
    if tensor.device_type != DL_CPU:
        raise BufferError(f"from_dlpack: the tensor is on device type {tensor.device_type}, not the CPU")
    cdef Array x = with_shape(tensor.shape, tensor.ndim, dtype_of_tensor(tensor))
    checked_bytes("from_dlpack", x)
    nd_set_c_strides(&x.view)
    for axis in range(tensor.ndim if tensor.strides != NULL else 0):
        x.view.strides[axis] = tensor.strides[axis] * nd_itemsize(x.view.dtype)
    if tensor.data == NULL and nd_size(&x.view) > 0:
        raise BufferError(f"from_dlpack: the tensor has shape {x.shape} but no memory")
    if tensor.data != NULL:
        x.view.data = <char *>tensor.data + tensor.byte_offset
    x.owner = owner
    x.writable = owner.versioned == NULL or not owner.versioned.flags & DL_READ_ONLY
    if owner.versioned != NULL and owner.versioned.deleter == delete_versioned:
        return (<DLPackExport>owner.versioned.context).original[...]
    cdef bint copied = owner.versioned != NULL and owner.versioned.flags & DL_COPIED
    describe_backing(x, producer if nd_numpy_is_array(producer) and not copied else owner)
    return x

# Between NumPy's dtype objects and the core's codes, and the rules of promotion.

cdef tuple DTYPE_NAMES = (
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64",
    "complex64", "complex128", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz",
    "float8_e5m2fnuz", "float8_e8m0fnu",
)
OPTIONAL_DTYPES = DTYPE_NAMES[ND_BF16:]  # those that need ml_dtypes
cdef tuple BUFFER_FORMATS = (b"?", b"b", b"h", b"i", b"l", b"B", b"H", b"I", b"L", b"f", b"d", b"Zf", b"Zd", b"e")

cdef list DTYPES = [np.dtype(name) for name in DTYPE_NAMES[:ND_BF16]] + [None] * (ND_DTYPE_COUNT - ND_BF16)
cdef dict CODES = {dtype: code for code, dtype in enumerate(DTYPES[:ND_BF16])}

cdef enum Kind:  # of a dtype, or of a Python scalar
    KIND_NONE, KIND_BOOL, KIND_INTEGER, KIND_REAL, KIND_COMPLEX


cdef int load_small_floats() except -1:
    """ml_dtypes is imported only when one of its types turns up, since importing it takes a while."""
    try:
        import ml_dtypes
    except ImportError:
        return 0
    for code in range(ND_BF16, ND_DTYPE_COUNT):
        if hasattr(ml_dtypes, DTYPE_NAMES[code]):
            DTYPES[code] = np.dtype(getattr(ml_dtypes, DTYPE_NAMES[code]))
            CODES[DTYPES[code]] = code
    return 0


cdef nd_dtype code_of(object dtype) except *:
    try:
        return CODES[dtype]
    except (KeyError, TypeError):
        pass
    if isinstance(dtype, str) and dtype in OPTIONAL_DTYPES:
        load_small_floats()
    native = np.dtype(dtype).newbyteorder("=") if dtype is not None else None
    if native not in CODES:
        load_small_floats()
    if native not in CODES:
        raise UnsupportedTypeError(f"nd64 has no dtype {native}; it holds bools, integers, and real and complex floats")
    return CODES[native]


cdef object dtype_of(nd_dtype code):
    if DTYPES[code] is None:
        load_small_floats()
    return DTYPES[code]


cdef inline Kind kind_of(nd_dtype code) noexcept:
    if nd_is_inexact(code):
        return KIND_COMPLEX if nd_is_complex(code) else KIND_REAL
    return KIND_BOOL if code == ND_BOOL else KIND_INTEGER


cdef inline Kind scalar_kind(object value) noexcept:
    """Only Python's own scalars are weak: NumPy's subclass them, but have a dtype."""
    cls = type(value)
    if cls is float:
        return KIND_REAL
    if cls is int:
        return KIND_INTEGER
    return KIND_BOOL if cls is type(True) else KIND_COMPLEX if cls is complex else KIND_NONE


cdef nd_dtype PROMOTIONS[<int>ND_BF16 + 1][<int>ND_BF16 + 1]


cdef int tabulate_promotions() except -1:
    cdef int a, b
    for a in range(<int>ND_BF16):
        for b in range(<int>ND_BF16):
            PROMOTIONS[a][b] = CODES[np.promote_types(DTYPES[a], DTYPES[b])]
        PROMOTIONS[a][<int>ND_BF16] = ND_BF16 if nd_itemsize(<nd_dtype>a) == 1 else PROMOTIONS[a][<int>ND_F32]
        PROMOTIONS[<int>ND_BF16][a] = PROMOTIONS[a][<int>ND_BF16]
    PROMOTIONS[<int>ND_BF16][<int>ND_BF16] = ND_BF16
    return 0


tabulate_promotions()


cdef inline nd_dtype promoted(str operation, nd_dtype a, nd_dtype b) except *:
    if a > ND_BF16 or b > ND_BF16:
        raise UnsupportedTypeError(
            f"{operation}: {DTYPE_NAMES[max(a, b)]} is only for storage; cast it with astype first"
        )
    return PROMOTIONS[<int>a][<int>b]


cdef inline nd_dtype promoted_by_scalar(nd_dtype dtype, Kind scalar) noexcept:
    if scalar <= kind_of(dtype):
        return dtype
    if scalar == KIND_COMPLEX:
        return ND_C64 if kind_of(dtype) == KIND_REAL and dtype != ND_F64 else ND_C128
    return ND_F64 if scalar == KIND_REAL else ND_I64


cdef inline bint is_same_kind_cast(nd_dtype source, nd_dtype target) noexcept:
    return kind_of(source) <= kind_of(target) and not (nd_is_signed(source) and nd_is_unsigned(target))


def dtype(value):
    """The native np.dtype that `value` stands for, or TypeError if nd64 cannot hold it."""
    return dtype_of(code_of(value))


def result_dtype(str operation, *operands):
    """Promotes arrays, dtypes and Python scalars together."""
    cdef nd_dtype common = ND_BOOL
    cdef Kind scalars = KIND_NONE
    for operand in operands:
        if isinstance(operand, Operand):
            common = promoted(operation, common, (<Operand>operand).view.dtype)
        elif scalar_kind(operand) != KIND_NONE:
            scalars = max(scalars, scalar_kind(operand))
        else:
            common = promoted(operation, common, code_of(operand))
    return dtype_of(promoted_by_scalar(common, scalars))

/* Element types. Data is always in the host's byte order. */
#pragma once

#include "integers.h"

typedef enum {
    ND_BOOL, /* any non-zero byte is true */
    ND_I8,
    ND_I16,
    ND_I32,
    ND_I64,
    ND_U8,
    ND_U16,
    ND_U32,
    ND_U64,
    ND_F32,
    ND_F64,
    ND_C64,
    ND_C128,
    /* The small floats are only stored; kernels see them as float32. */
    ND_F16,
    ND_BF16,
    ND_F8_E4M3FN,
    ND_F8_E5M2,
    ND_F8_E4M3FNUZ,
    ND_F8_E5M2FNUZ,
    ND_F8_E8M0,
    ND_DTYPE_COUNT,
} nd_dtype;

static inline int64_t nd_itemsize(nd_dtype dtype) {
    static const int8_t sizes[ND_DTYPE_COUNT] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 16, 2, 2, 1, 1, 1, 1, 1};
    return sizes[dtype];
}

static inline bool nd_is_signed(nd_dtype dtype) { return dtype >= ND_I8 && dtype <= ND_I64; }
static inline bool nd_is_unsigned(nd_dtype dtype) { return dtype >= ND_U8 && dtype <= ND_U64; }
static inline bool nd_is_inexact(nd_dtype dtype) { return dtype >= ND_F32; }
static inline bool nd_is_complex(nd_dtype dtype) { return dtype == ND_C64 || dtype == ND_C128; }
static inline bool nd_is_small_float(nd_dtype dtype) { return dtype >= ND_F16; }

/* The dtype that kernels compute in. */
static inline nd_dtype nd_working_dtype(nd_dtype dtype) { return nd_is_small_float(dtype) ? ND_F32 : dtype; }

static inline nd_dtype nd_component_dtype(nd_dtype dtype) {
    return nd_is_complex(dtype) ? dtype - ND_C64 + ND_F32 : dtype;
}

/* The size of one real component, which is also the alignment that kernels need. */
static inline int64_t nd_component_size(nd_dtype dtype) { return nd_itemsize(dtype) >> nd_is_complex(dtype); }

/* log2 of the item size. */
static inline int nd_size_class(nd_dtype dtype) { return __builtin_ctzll((uint64_t)nd_itemsize(dtype)); }

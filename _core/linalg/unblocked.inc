/* The loops of unblocked.h for the element type T, whose components are R. */

#if IS_COMPLEX
#define CONJUGATE(x) conj(x)
#define WIDE double complex
#define ROUGH_SIZE(x) (fabs(creal(x)) + fabs(cimag(x)))
#else
#define CONJUGATE(x) (x)
#define WIDE double
#define ROUGH_SIZE(x) fabs(x)
#endif

static int64_t NAME(cholesky)(nd_matrix a) {
    for (int64_t j = 0; j < a.rows; j++) {
        R pivot = creal(AT(a, j, j));
        if (!(pivot > 0)) return j + 1;
        AT(a, j, j) = pivot = sqrt(pivot);
        for (int64_t i = j + 1; i < a.rows; i++) {
            T factor = AT(a, i, j) /= pivot;
            for (int64_t k = j + 1; k <= i; k++) AT(a, i, k) -= factor * CONJUGATE(AT(a, k, j));
        }
    }
    return 0;
}

static inline void NAME(exchange)(nd_matrix a, int64_t one, int64_t other) {
    for (int64_t col = 0; one != other && col < a.cols; col++) {
        T held = AT(a, one, col);
        AT(a, one, col) = AT(a, other, col);
        AT(a, other, col) = held;
    }
}

static void NAME(lu)(nd_matrix a, int64_t *pivots) {
    for (int64_t j = 0; j < a.cols; j++) {
        T *restrict column = (T *)a.data + j * a.leading;
        int64_t best = j;
        for (int64_t i = j + 1; i < a.rows; i++)
            if (ROUGH_SIZE(column[i]) > ROUGH_SIZE(column[best]) || column[i] != column[i]) best = i;
        pivots[j] = best + 1;
        T pivot = column[best];
        if (pivot == 0) continue;
        NAME(exchange)(a, j, best);
        for (int64_t i = j + 1; i < a.rows; i++) column[i] /= pivot;
        for (int64_t k = j + 1; k < a.cols; k++) {
            T *later = (T *)a.data + k * a.leading, factor = later[j];
            for (int64_t i = j + 1; i < a.rows; i++) later[i] -= column[i] * factor;
        }
    }
}

static void NAME(exchange_rows)(nd_matrix b, const int64_t *pivots) {
    for (int64_t row = 0; row < b.rows; row++) NAME(exchange)(b, row, pivots[row] - 1);
}

static void NAME(substitute)(nd_matrix a, nd_triangle triangle, nd_matrix b) {
    for (int64_t step = 0; step < a.rows; step++) {
        int64_t k = triangle == ND_UPPER ? a.rows - 1 - step : step;
        int64_t begin = triangle == ND_UPPER ? 0 : k + 1, end = triangle == ND_UPPER ? k : a.rows;
        if (triangle != ND_UNIT_LOWER) {
            T pivot = a.conjugated ? CONJUGATE(AT(a, k, k)) : AT(a, k, k);
            for (int64_t col = 0; col < b.cols; col++) AT(b, k, col) /= pivot;
        }
        for (int64_t i = begin; i < end; i++) {
            T factor = a.conjugated ? CONJUGATE(AT(a, i, k)) : AT(a, i, k);
            for (int64_t col = 0; col < b.cols; col++) AT(b, i, col) -= factor * AT(b, k, col);
        }
    }
}

static int64_t NAME(find_zero_pivot)(nd_matrix a) {
    for (int64_t i = 0; i < a.rows; i++)
        if (AT(a, i, i) == 0) return i;
    return -1;
}

/* x is left near 1 in size, so that a running product can neither overflow nor underflow. */
static inline WIDE NAME(move_exponent)(WIDE x, int64_t *exponent) {
    double size = ROUGH_SIZE(x);
    for (; size > 0x1p256 && isfinite(size); size *= 0x1p-256, *exponent += 256) x *= 0x1p-256;
    for (; size < 0x1p-256 && size > 0; size *= 0x1p256, *exponent -= 256) x *= 0x1p256;
    return x;
}

static void NAME(determinant)(nd_matrix lu, const int64_t *pivots, void *value, void *logarithm) {
    WIDE product = 1;
    int64_t exponent = 0;
    for (int64_t i = 0; i < lu.rows; i++) {
        WIDE pivot = NAME(move_exponent)(AT(lu, i, i), &exponent);
        product = NAME(move_exponent)(product * (pivots[i] == i + 1 ? pivot : -pivot), &exponent);
    }
    double size = fabs(product);
    if (logarithm) {
        *(R *)logarithm = (R)(log(size) + (double)exponent * M_LN2);
        product = !IS_COMPLEX && isinf(size) ? copysign(1.0, creal(product)) : product / size;
    } else {
        for (; exponent > 0; exponent -= 256) product *= 0x1p256;
        for (; exponent < 0; exponent += 256) product *= 0x1p-256;
    }
    *(T *)value = size == 0 ? 0 : (T)product;
}

static bool NAME(is_finite)(nd_matrix a, bool lower) {
    const int64_t parts = 1 + IS_COMPLEX;
    int unusual = 0;
    for (int64_t col = 0; col < a.cols; col++) {
        const R *column = (const R *)nd_element(a, 0, col);
        for (int64_t i = lower ? col * parts : 0; i < a.rows * parts; i++)
            unusual |= column[i] - column[i] != 0;
    }
    return !unusual;
}

#if !IS_COMPLEX
/* A conjugate pair shares two columns: the real part, then the imaginary part of its first vector. */
static void NAME(unpack_eigenpairs)(int64_t n, const void *parts, const void *packed, void *values,
                                    void *vectors) {
    const R *real = parts, *imaginary = real + n;
    R(*value)[2] = values, (*vector)[2] = vectors;
    for (int64_t j = 0; j < n; j++) {
        value[j][0] = real[j];
        value[j][1] = imaginary[j];
        if (!vectors) continue;
        const R *pair = (const R *)packed + (imaginary[j] < 0 ? j - 1 : j) * n;
        for (int64_t i = 0; i < n; i++) {
            vector[j * n + i][0] = pair[i];
            vector[j * n + i][1] = imaginary[j] > 0 ? pair[n + i] : imaginary[j] < 0 ? -pair[n + i] : 0;
        }
    }
}
#endif

static const nd_unblocked_loops NAME(loops) = {
    .cholesky = NAME(cholesky),
    .lu = NAME(lu),
    .exchange_rows = NAME(exchange_rows),
    .substitute = NAME(substitute),
    .find_zero_pivot = NAME(find_zero_pivot),
    .determinant = NAME(determinant),
    .is_finite = NAME(is_finite),
#if !IS_COMPLEX
    .unpack_eigenpairs = NAME(unpack_eigenpairs),
#endif
};

#undef CONJUGATE
#undef IS_COMPLEX
#undef NAME
#undef R
#undef ROUGH_SIZE
#undef T
#undef WIDE

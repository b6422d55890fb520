/* The loops of unblocked.h for the element type T, whose components are R, of the size of the integer BITS. */

#if IS_COMPLEX
#define CONJUGATE(x) conj(x)
#define WIDE double complex
#define ROUGH_SIZE(x) (fabs(creal(x)) + fabs(cimag(x)))
#else
#define CONJUGATE(x) (x)
#define WIDE double
#define ROUGH_SIZE(x) fabs(x)
#endif

static int64_t NAME(cholesky)(nd_tile a) {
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

static inline void NAME(exchange)(nd_tile a, int64_t one, int64_t other) {
    for (int64_t col = 0; one != other && col < a.cols; col++) {
        T held = AT(a, one, col);
        AT(a, one, col) = AT(a, other, col);
        AT(a, other, col) = held;
    }
}

static void NAME(lu)(nd_tile a, int64_t *pivots) {
    for (int64_t j = 0; j < a.cols; j++) {
        T *restrict column = &AT(a, 0, j);
        int64_t best = j;
        for (int64_t i = j + 1; i < a.rows; i++)
            if (ROUGH_SIZE(column[i]) > ROUGH_SIZE(column[best]) || column[i] != column[i]) best = i;
        pivots[j] = best + 1;
        T pivot = column[best];
        if (pivot == 0) continue;
        NAME(exchange)(a, j, best);
        for (int64_t i = j + 1; i < a.rows; i++) column[i] /= pivot;
        for (int64_t k = j + 1; k < a.cols; k++) {
            T *later = &AT(a, 0, k), factor = later[j];
            for (int64_t i = j + 1; i < a.rows; i++) later[i] -= column[i] * factor;
        }
    }
}

static void NAME(exchange_rows)(nd_tile b, const int64_t *pivots, nd_range rows) {
    int64_t step = rows.begin <= rows.end ? 1 : -1;
    if (nd_is_row_major(b)) {
        for (int64_t row = rows.begin; row != rows.end; row += step) NAME(exchange)(b, row, pivots[row] - 1);
        return;
    }
    for (int64_t col = 0; col < b.cols; col++) {
        T *column = &AT(b, 0, col), *next = col + 1 < b.cols ? &AT(b, 0, col + 1) : column;
        for (int64_t row = rows.begin; row != rows.end; row += step) {
            int64_t other = pivots[row] - 1;
            __builtin_prefetch(next + other, 1); /* the hardware cannot foresee these */
            T held = column[row];
            column[row] = column[other];
            column[other] = held;
        }
    }
}

static void NAME(substitute)(nd_tile a, nd_triangle triangle, nd_tile b) {
    for (int64_t step = 0; step < a.rows; step++) {
        int64_t i = triangle == ND_UPPER ? a.rows - 1 - step : step, first = triangle == ND_UPPER ? i + 1 : 0;
        for (int64_t col = 0; col < b.cols; col++) {
            T rest = AT(b, i, col);
            for (int64_t k = first; k < first + step; k++) rest -= READ(a, i, k) * AT(b, k, col);
            AT(b, i, col) = triangle == ND_UNIT_LOWER ? rest : rest / READ(a, i, i);
        }
    }
}

static int64_t NAME(find_zero)(nd_tile row) {
    for (int64_t i = 0; i < row.cols; i++)
        if (AT(row, 0, i) == 0) return i;
    return -1;
}

static void NAME(measure_rows)(nd_tile a, void *all_sizes) {
    const int64_t parts = 1 + IS_COMPLEX;
    R *restrict sizes = all_sizes;
    for (int64_t col = 0; col < a.cols; col++) {
        const R *column = (const R *)nd_element(a, 0, col);
        for (int64_t i = 0; i < a.rows * parts; i++)
            sizes[i / parts] = fabs(column[i]) > sizes[i / parts] ? fabs(column[i]) : sizes[i / parts];
    }
}

static bool NAME(are_unbalanced)(const void *all_sizes, int64_t rows) {
    const R far = sizeof(R) == 4 ? 0x1p80 : 0x1p900, *sizes = all_sizes;
    R least = 1, most = 1; /* which also catches rows that are all huge, or all tiny */
    for (int64_t i = 0; i < rows; i++) {
        least = sizes[i] < least ? sizes[i] : least;
        most = sizes[i] > most ? sizes[i] : most;
    }
    return !(most < least * far);
}

/* Rows are moved up to near the top of the range, so that their own small elements are not lost. */
static int64_t NAME(balance_rows)(nd_tile a, const void *all_sizes) {
    const int64_t parts = 1 + IS_COMPLEX;
    const int top = sizeof(R) == 4 ? FLT_MAX_EXP : DBL_MAX_EXP, target = top - 24; /* room for pivots to grow */
    const R *sizes = all_sizes;
    int64_t lacking = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        int shift = isfinite(sizes[i]) && sizes[i] > 0 ? target - ilogb(sizes[i]) : 0;
        lacking -= shift;
        for (int64_t col = 0; col < a.cols; col++) {
            R *element = (R *)nd_element(a, i, col);
            for (int64_t part = 0; part < parts; part++) element[part] = scalbn(element[part], shift);
        }
    }
    return lacking;
}

/* x is left near 1 in size, so that a running product can neither overflow nor underflow. */
static inline WIDE NAME(move_exponent)(WIDE x, int64_t *exponent) {
    double size = ROUGH_SIZE(x);
    for (; size > 0x1p256 && isfinite(size); size *= 0x1p-256, *exponent += 256) x *= 0x1p-256;
    for (; size < 0x1p-256 && size > 0; size *= 0x1p256, *exponent -= 256) x *= 0x1p256;
    return x;
}

static void NAME(determinant)(nd_tile diagonal, const int64_t *pivots, int64_t exponent, void *value, void *logarithm) {
    WIDE product = exponent % 256 ? ldexp(1.0, (int)(exponent % 256)) : 1;
    exponent -= exponent % 256;
    for (int64_t i = 0; i < diagonal.cols; i++) {
        WIDE pivot = NAME(move_exponent)(AT(diagonal, 0, i), &exponent);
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

/* Magnitudes order as their bits do, with NaN on top, and a maximum of integers vectorises. */
static double NAME(largest)(nd_tile a, bool lower) {
    const int64_t parts = 1 + IS_COMPLEX;
    union {
        R value;
        BITS bits;
    } best = {0}, next;
    for (int64_t col = 0; col < a.cols; col++) {
        const R *column = (const R *)nd_element(a, 0, col);
        for (int64_t i = lower ? col * parts : 0; i < a.rows * parts; i++) {
            next.value = fabs(column[i]);
            best.bits = next.bits > best.bits ? next.bits : best.bits;
        }
    }
    return best.value;
}

#if !IS_COMPLEX
/* A conjugate pair shares two columns: the real part, then the imaginary part of its first vector. */
static void NAME(unpack_eigenpairs)(int64_t n, const void *parts, const void *packed, void *values, void *vectors) {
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
    .find_zero = NAME(find_zero),
    .measure_rows = NAME(measure_rows),
    .are_unbalanced = NAME(are_unbalanced),
    .balance_rows = NAME(balance_rows),
    .determinant = NAME(determinant),
    .largest = NAME(largest),
#if !IS_COMPLEX
    .unpack_eigenpairs = NAME(unpack_eigenpairs),
#endif
};

#undef BITS
#undef CONJUGATE
#undef IS_COMPLEX
#undef NAME
#undef R
#undef ROUGH_SIZE
#undef T
#undef WIDE

/* Nothing here branches on one lane's values, and a lane that has converged is left as it is, so a matrix's factors do
 * not depend on its neighbours. */
#include "tiny.h"

#include <float.h>

#include "kernels/vector.h"

#define MOST_SWEEPS 20 /* Jacobi's method needs about five */
#define EACH(i, begin, end)                                                                                            \
    UNROLLED                                                                                                           \
    for (int i = begin; i < (end); i++)

typedef int64_t Mask __attribute__((vector_size(VECTOR_BYTES)));
typedef V matrix[ND_TINY_ORDER][ND_TINY_ORDER];

/* In halves of lanes: with whole ones, GCC 12 makes a selection that SSE2 does not have, and stops. */
INLINE V choose(Mask where, V yes, V no) {
    typedef int32_t Halves __attribute__((vector_size(VECTOR_BYTES)));
    return (V)(((Halves)where & (Halves)yes) | (~(Halves)where & (Halves)no));
}

INLINE bool any(Mask where) { return lane_bits((V)where) != 0; }
INLINE bool all(Mask where) { return lane_bits((V)where) == (1u << LANES) - 1; }
INLINE V magnitude(V x) { return (V)((Mask)x & INT64_MAX); }
INLINE V with_sign_of(V positive, V sign) { return (V)((Mask)positive | ((Mask)sign & INT64_MIN)); }

INLINE V root(V x) {
    EACH(lane, 0, LANES) x[lane] = sqrt(x[lane]);
    return x;
}

INLINE void exchange(Mask where, V *one, V *other) {
    V held = *one;
    *one = choose(where, *other, held);
    *other = choose(where, held, *other);
}

INLINE void set_identity(int n, matrix a) { EACH(i, 0, n) EACH(j, 0, n) a[i][j] = splat(i == j); }

INLINE bool cholesky(int n, matrix a) {
    bool definite = true;
    EACH(j, 0, n) {
        definite &= all(a[j][j] > 0);
        a[j][j] = root(a[j][j]);
        EACH(i, j + 1, n) {
            a[i][j] /= a[j][j];
            a[j][i] = (V){0};
            EACH(k, j + 1, i + 1) a[i][k] -= a[i][j] * a[k][j];
        }
    }
    return definite;
}

/* Gaussian elimination with partial pivoting, which returns the determinant. */
INLINE V eliminate(int n, matrix a, int sides, matrix b) {
    V determinant = splat(1);
    EACH(j, 0, n) {
        EACH(i, j + 1, n) {
            Mask larger = magnitude(a[i][j]) > magnitude(a[j][j]);
            determinant = choose(larger, -determinant, determinant);
            EACH(k, j, n) exchange(larger, &a[i][k], &a[j][k]);
            for (int k = 0; k < sides; k++) exchange(larger, &b[i][k], &b[j][k]);
        }
        determinant *= a[j][j];
        EACH(i, j + 1, n) {
            V factor = choose(a[j][j] == 0, a[j][j], a[i][j] / a[j][j]);
            EACH(k, j + 1, n) a[i][k] -= factor * a[j][k];
            for (int k = 0; k < sides; k++) b[i][k] -= factor * b[j][k];
        }
    }
    return determinant + 0;
}

INLINE bool solve(int n, matrix a, int sides, matrix b) {
    if (any(eliminate(n, a, sides, b) == 0)) return false;
    for (int k = 0; k < sides; k++) {
        EACH(step, 0, n) {
            int i = n - 1 - step;
            EACH(j, i + 1, n) b[i][k] -= a[i][j] * b[j][k];
            b[i][k] /= a[i][i];
        }
    }
    return true;
}

/* `a` becomes R. The signs are LAPACK's. */
INLINE void qr(int n, matrix a, matrix q) {
    set_identity(n, q);
    EACH(j, 0, n - 1) {
        V u[ND_TINY_ORDER], below = {0};
        EACH(i, j + 1, n) u[i] = a[i][j], below += u[i] * u[i], a[i][j] = (V){0};
        Mask acts = below > DBL_MIN / DBL_EPSILON;
        V norm = with_sign_of(root(a[j][j] * a[j][j] + below), a[j][j]);
        u[j] = a[j][j] + norm;
        a[j][j] = choose(acts, -norm, a[j][j]);
        V gain = choose(acts, 1 / (norm * u[j]), (V){0});
        EACH(k, 0, n) {
            V down = {0}, across = {0};
            EACH(i, j, n) down += u[i] * a[i][k], across += u[i] * q[k][i];
            EACH(i, j, n) {
                if (k > j) a[i][k] -= gain * down * u[i];
                q[k][i] -= gain * across * u[i];
            }
        }
    }
}

typedef struct {
    V cosine, sine, tangent;
} rotation;

/* That which makes a symmetric 2 x 2 matrix diagonal, where it is `wanted`. */
INLINE rotation diagonalizing(V first, V second, V between, Mask wanted) {
    V gap = (second - first) / 2;
    V tangent = choose(wanted, between / (gap + with_sign_of(root(gap * gap + between * between), gap)), (V){0});
    V cosine = 1 / root(1 + tangent * tangent);
    return (rotation){cosine, tangent * cosine, tangent};
}

INLINE void rotate(rotation r, V *first, V *second) {
    V held = *first;
    *first = r.cosine * held - r.sine * *second;
    *second = r.sine * held + r.cosine * *second;
}

/* Puts `keys` in ascending order, and the columns of the matrices with them. */
INLINE void sort_columns(int n, V *keys, matrix one, matrix other) {
    EACH(p, 0, n) EACH(q, p + 1, n) {
        Mask later = keys[p] > keys[q];
        exchange(later, &keys[p], &keys[q]);
        EACH(i, 0, n) exchange(later, &one[i][p], &one[i][q]);
        if (other) EACH(i, 0, n) exchange(later, &other[i][p], &other[i][q]);
    }
}

INLINE V *lower(matrix a, int i, int j) { return i > j ? &a[i][j] : &a[j][i]; }

INLINE bool eigh(int n, matrix a, matrix values, matrix vectors) {
    V diagonal[ND_TINY_ORDER], squares = {0};
    EACH(i, 0, n) EACH(j, 0, i + 1) squares += a[i][j] * a[i][j];
    EACH(i, 0, n) diagonal[i] = a[i][i];
    set_identity(n, vectors);
    bool moved = true;
    for (int sweep = 0; moved && sweep < MOST_SWEEPS; sweep++) {
        moved = false;
        EACH(p, 0, n) EACH(q, p + 1, n) {
            Mask wanted = a[q][p] * a[q][p] > squares * (DBL_EPSILON * DBL_EPSILON / 16);
            if (!any(wanted)) continue;
            moved = true;
            rotation r = diagonalizing(diagonal[p], diagonal[q], a[q][p], wanted);
            diagonal[p] -= r.tangent * a[q][p];
            diagonal[q] += r.tangent * a[q][p];
            a[q][p] = choose(wanted, (V){0}, a[q][p]);
            EACH(i, 0, n) {
                if (i != p && i != q) rotate(r, lower(a, i, p), lower(a, i, q));
                rotate(r, &vectors[i][p], &vectors[i][q]);
            }
        }
    }
    sort_columns(n, diagonal, vectors, NULL);
    EACH(i, 0, n) values[i][0] = diagonal[i];
    return !moved;
}

INLINE V dot_columns(int n, matrix a, int p, int q) {
    V sum = {0};
    EACH(i, 0, n) sum += a[i][p] * a[i][q];
    return sum;
}

/* Rotations make the columns orthogonal. A QR then gives them unit length, even those that are zero. */
INLINE bool svd(int n, matrix a, matrix values, matrix u, matrix vh) {
    V keys[ND_TINY_ORDER], negligible = {0};
    matrix v;
    EACH(j, 0, n) negligible += dot_columns(n, a, j, j) * (DBL_EPSILON * DBL_EPSILON / 16);
    set_identity(n, v);
    bool moved = true;
    for (int sweep = 0; moved && sweep < MOST_SWEEPS; sweep++) {
        moved = false;
        EACH(p, 0, n) EACH(q, p + 1, n) {
            V first = dot_columns(n, a, p, p), second = dot_columns(n, a, q, q), between = dot_columns(n, a, p, q);
            V tolerated = choose(choose(first < second, first, second) > negligible, first * second, splat(INFINITY));
            Mask wanted = between * between > tolerated * (4 * DBL_EPSILON * DBL_EPSILON);
            if (!any(wanted)) continue;
            moved = true;
            rotation r = diagonalizing(first, second, between, wanted);
            EACH(i, 0, n) rotate(r, &a[i][p], &a[i][q]), rotate(r, &v[i][p], &v[i][q]);
        }
    }
    EACH(j, 0, n) keys[j] = -root(dot_columns(n, a, j, j));
    sort_columns(n, keys, a, v);
    qr(n, a, u);
    EACH(j, 0, n) {
        values[j][0] = -keys[j];
        EACH(i, 0, n) vh[j][i] = choose(a[j][j] < 0, -v[i][j], v[i][j]);
    }
    return !moved;
}

/* False if an element is so far from 1 that its fourth power could leave the range. */
INLINE bool take(matrix to, nd_tiny_batch from, int64_t at, int rows, int cols, bool lower_only) {
    bool ordinary = true;
    EACH(i, 0, rows) {
        for (int j = 0; j < (lower_only ? i + 1 : cols); j++) {
            V size = magnitude(to[i][j] = load((const char *)&from[i][j][at]));
            ordinary &= all(size < 0x1p150) && !any(choose(size > 0, size, splat(1)) < 0x1p-150);
        }
    }
    return ordinary;
}

INLINE void put(nd_tiny_batch to, matrix from, int64_t at, int rows, int cols) {
    EACH(i, 0, rows) for (int j = 0; j < cols; j++) memcpy(&to[i][j][at], &from[i][j], sizeof(V));
}

INLINE bool run_lanes(nd_tiny_method method, int n, int sides, nd_tiny_batch *operands, int64_t at) {
    matrix a, x, y, z;
    if (!take(a, operands[0], at, n, n, method == ND_TINY_CHOLESKY || method == ND_TINY_EIGH)) return false;
    switch (method) {
    case ND_TINY_CHOLESKY:
        if (!cholesky(n, a)) return false;
        put(operands[1], a, at, n, n);
        return true;
    case ND_TINY_DETERMINANT:
        x[0][0] = eliminate(n, a, 0, y);
        put(operands[1], x, at, 1, 1);
        return true;
    case ND_TINY_SOLVE:
        if (!take(x, operands[1], at, n, sides, false) || !solve(n, a, sides, x)) return false;
        put(operands[2], x, at, n, sides);
        return true;
    case ND_TINY_QR:
        qr(n, a, x);
        put(operands[1], x, at, n, n), put(operands[2], a, at, n, n);
        return true;
    case ND_TINY_EIGH:
        if (!eigh(n, a, x, y)) return false;
        put(operands[1], x, at, n, 1), put(operands[2], y, at, n, n);
        return true;
    default:
        if (!svd(n, a, x, y, z)) return false;
        put(operands[1], x, at, n, 1), put(operands[2], y, at, n, n), put(operands[3], z, at, n, n);
        return true;
    }
}

static bool run(nd_tiny_method method, int order, int sides, nd_tiny_batch *operands) {
    bool ordinary = true;
    for (int64_t at = 0; at < ND_TINY_BATCH && ordinary; at += LANES)
        EACH(n, 2, ND_TINY_ORDER + 1) if (n == order) ordinary = run_lanes(method, n, sides, operands, at);
    return ordinary;
}

static const nd_tiny_kernels kernels = {run};

void install(nd_kernel_table *table) { table->tiny = &kernels; }

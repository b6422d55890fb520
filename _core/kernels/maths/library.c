/* The functions that the C library has for whole vectors. Where it has one, that replaces the scalar or borrowed loop.
 */
#include "kernels/loop.h"
#include "kernels/vector.h"
#include "os/vector_maths.h"

typedef V unary_fn(V);
typedef V binary_fn(V, V);

/* The lanes past the end hold a value that no function finds special, and so slow. */
INLINE V padded(const T *x, int64_t n) {
    V v = splat((T)1);
    memcpy(&v, x, (size_t)n * sizeof(T));
    return v;
}

INLINE void run(V step(V, V), T *out, const T *a, const T *b, int64_t n) {
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        V result = step(load((const char *)(a + i)), load((const char *)(b + i)));
        memcpy(out + i, &result, sizeof result);
    }
    if (i == n) return;
    V result = step(padded(a + i, n - i), padded(b + i, n - i));
    memcpy(out + i, &result, (size_t)(n - i) * sizeof(T));
}

typedef __typeof__((V){0} < (V){0}) mask;

INLINE V choose(mask which, V yes, V no) { return (V)(((mask)yes & which) | ((mask)no & ~which)); }

/* Adding the first number without a fraction rounds a smaller one. */
INLINE mask is_whole(V x) {
    T large = (T)(BITS == 32 ? 0x1p23 : 0x1p52);
    V size = (V)((mask)x & ~(mask)splat((T)-0.0));
    return (size >= large) | (size + large - large == size);
}

static unary_fn *library_cbrt;
static binary_fn *library_pow;

static V cbrt_by_lanes(V a) {
    for (int i = 0; i < LANES; i++) a[i] = M(cbrt)(a[i]);
    return a;
}

/* A step of Newton's method makes the root of a cube exact. */
INLINE V cbrt_step(V a, V unused) {
    V root = library_cbrt(a), change = (a / (root * root) - root) * (T)(1. / 3);
    return choose(change == change, root + change, root);
}

/* The library would take each negative base by itself. */
INLINE V pow_step(V a, V b) {
    mask sign = (mask)splat((T)-0.0);
    V size = (V)((mask)a & ~sign), power = library_pow(size, b);
    mask whole = is_whole(b), odd = whole & ~is_whole(b * (T)0.5);
    mask undefined = (a < 0) & (size < (T)INFINITY) & ~whole;
    return choose(undefined, splat((T)NAN), (V)((mask)power | ((mask)a & sign & odd)));
}

#define UNARY_FROM_LIBRARY(name)                                                                                       \
    static unary_fn *library_##name;                                                                                   \
    INLINE V name##_step(V a, V unused) { return library_##name(a); }

#define BINARY_FROM_LIBRARY(name)                                                                                      \
    static binary_fn *library_##name;                                                                                  \
    INLINE V name##_step(V a, V b) { return library_##name(a, b); }

/* clang-format off */
#define PLAIN_UNARY(X) X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cosh) X(erf) X(erfc) X(sinh) X(tan)
#define PLAIN_BINARY(X) X(atan2) X(hypot)
#define EVERY(unary, binary) PLAIN_UNARY(unary) unary(cbrt) PLAIN_BINARY(binary) binary(pow)
/* clang-format on */

PLAIN_UNARY(UNARY_FROM_LIBRARY)
PLAIN_BINARY(BINARY_FROM_LIBRARY)

#define DEFINE_UNARY(name)                                                                                             \
    LOOP(name##_loop) { run(name##_step, out, in[0], in[0], n); }
#define DEFINE_BINARY(name)                                                                                            \
    LOOP(name##_loop) { run(name##_step, out, in[0], in[1], n); }
EVERY(DEFINE_UNARY, DEFINE_BINARY)

#define OFFER(name, operands)                                                                                          \
    *(void **)&library_##name = nd_vector_function(#name, operands, sizeof(T), VECTOR_BYTES);                          \
    if (library_##name) PROVIDE(name);
#define OFFER_UNARY(name) OFFER(name, 1)
#define OFFER_BINARY(name) OFFER(name, 2)

void install(nd_kernel_table *table) {
    EVERY(OFFER_UNARY, OFFER_BINARY)
    if (!library_cbrt) library_cbrt = cbrt_by_lanes;
    PROVIDE(cbrt);
}

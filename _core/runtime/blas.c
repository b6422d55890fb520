#include "blas.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/cpu.h"

/* CBLAS's constants. Conjugation alone is OpenBLAS's extension. */
enum { ROW_MAJOR = 101, AS_IS = 111, TRANSPOSED, ADJOINT, CONJUGATED, UPPER = 121, LOWER };

/* CBLAS takes real scalars by value and complex ones by address. */
#define GEMM(Scalar)                                                                                                   \
    void (*)(int, int, int, int64_t, int64_t, int64_t, Scalar, const void *, int64_t, const void *, int64_t, Scalar,   \
             void *, int64_t)
#define SYRK(Scalar) void (*)(int, int, int, int64_t, int64_t, Scalar, const void *, int64_t, Scalar, void *, int64_t)
#define GEMV(Scalar)                                                                                                   \
    void (*)(int, int, int64_t, int64_t, Scalar, const void *, int64_t, const void *, int64_t, Scalar, void *, int64_t)

static void *library, *gemm[ND_DTYPE_COUNT], *gemv[ND_DTYPE_COUNT], *syrk[ND_DTYPE_COUNT], *herk[ND_DTYPE_COUNT];
static const char *(*describe)(void);
static pthread_rwlock_t lock;
static sem_t buffers;
static int most_threads;

static void create_locks(void) {
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&lock, &attributes);
    pthread_rwlockattr_destroy(&attributes);
    /* The library has two work buffers for each thread that it was built for, and warns or aborts beyond them. Its
     * workers keep up to half. */
    sem_init(&buffers, 0, (unsigned)most_threads);
}

static void exclude_callers(void) { pthread_rwlock_wrlock(&lock); }
static void admit_callers(void) { pthread_rwlock_unlock(&lock); }

static int64_t bytes_spanned(nd_tile tile) {
    if (tile.rows == 0 || tile.cols == 0) return 0;
    return (tile.rows - 1) * nd_abs(tile.row_stride) + (tile.cols - 1) * nd_abs(tile.col_stride) +
           nd_itemsize(tile.dtype);
}

static nd_status check_span(nd_tile block) {
    int64_t bytes = bytes_spanned(block), item = nd_itemsize(block.dtype);
    if (bytes < ND_BLAS_SPAN_LIMIT * item) return ND_OK;
    return nd_fail(ND_VALUE_ERROR,
                   "needs OpenBLAS to take a %" PRId64 " x %" PRId64 " block that spans %" PRId64
                   " elements, but it can be trusted only with fewer than 2**31",
                   block.rows, block.cols, bytes / item);
}

nd_status nd_blas_enter(const nd_tile *blocks, int count, int threads) {
    for (int i = 0; i < count; i++) ND_TRY(check_span(blocks[i]));
    if (threads > 1) {
        exclude_callers();
    } else {
        while (sem_wait(&buffers) != 0) {
        }
        pthread_rwlock_rdlock(&lock);
    }
    return ND_OK;
}

void nd_blas_leave(int threads) {
    admit_callers();
    if (threads <= 1) sem_post(&buffers);
}

void *nd_blas_symbol(const char *name) {
    char full[96];
    snprintf(full, sizeof full, ND_BLAS_PREFIX "%s" ND_BLAS_SUFFIX, name);
    return dlsym(library, full);
}

/* The library's kernels for Arm's matrix extension give wrong products, so CPUs that have it get Neon ones. */
static const char *forced_kernels(void) { return nd_cpu_has_sme() ? "NEOVERSEN1" : NULL; }

/* The library reads its settings as it loads: no workers, and no spinning by those started later. NumPy's
 * copy reads the same variables, so they are put back. */
static void *load_with_our_settings(const char *path) {
    struct {
        const char *name, *ours;
        char *users;
    } settings[] = {
        {"OPENBLAS_NUM_THREADS", "1"},
        {"OPENBLAS_THREAD_TIMEOUT", "18"},
        {"OPENBLAS_CORETYPE", forced_kernels()},
    };
    enum { COUNT = sizeof settings / sizeof *settings };
    for (int i = 0; i < COUNT; i++) {
        const char *value = getenv(settings[i].name);
        settings[i].users = value ? strdup(value) : NULL;
        if (settings[i].ours) setenv(settings[i].name, settings[i].ours, 1);
    }
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    for (int i = 0; i < COUNT; i++) {
        if (settings[i].users)
            setenv(settings[i].name, settings[i].users, 1);
        else
            unsetenv(settings[i].name);
        free(settings[i].users);
    }
    return handle;
}

static void *routine(nd_dtype dtype, const char *stem) {
    char name[16];
    snprintf(name, sizeof name, "cblas_%c%s", "sdcz"[dtype - ND_F32], stem);
    return nd_blas_symbol(name);
}

nd_status nd_blas_open(const char *path) {
    if (!(library = load_with_our_settings(path)))
        return nd_fail(ND_VALUE_ERROR, "cannot load nd64's OpenBLAS: %s", dlerror());
    describe = (const char *(*)(void))nd_blas_symbol("openblas_get_config");
    const char *setting = describe ? strstr(describe(), "MAX_THREADS=") : NULL;
    bool complete = setting && sscanf(setting, "MAX_THREADS=%d", &most_threads) == 1;
    for (nd_dtype dtype = ND_F32; dtype <= ND_C128; dtype++) {
        gemm[dtype] = routine(dtype, "gemm");
        gemv[dtype] = routine(dtype, "gemv");
        syrk[dtype] = routine(dtype, "syrk");
        herk[dtype] = routine(dtype, nd_is_complex(dtype) ? "herk" : "syrk");
        complete = complete && gemm[dtype] && gemv[dtype] && syrk[dtype] && herk[dtype];
    }
    if (!complete) return nd_fail(ND_VALUE_ERROR, "%s is not the ILP64 OpenBLAS that nd64 was built with", path);
    create_locks();
    pthread_atfork(exclude_callers, admit_callers, create_locks);
    return ND_OK;
}

const char *nd_blas_description(void) { return describe(); }
int nd_blas_most_threads(void) { return most_threads; }

/* The leading dimension of a tile that is row-major, or 0. */
static int64_t leading_dimension(nd_tile tile) {
    int64_t item = nd_itemsize(tile.dtype);
    if (!nd_has_plain_rows(tile)) return 0;
    if (tile.rows == 1) return tile.cols;
    return tile.row_stride % item == 0 && tile.row_stride >= tile.cols * item ? tile.row_stride / item : 0;
}

bool nd_blas_accepts(nd_tile tile) {
    return bytes_spanned(tile) < ND_BLAS_SAFE_BYTES &&
           (leading_dimension(tile) || leading_dimension(nd_transposed(tile)));
}

typedef struct {
    int form;
    int64_t leading;
} operand;

static operand describe_operand(nd_tile tile) {
    int64_t leading = leading_dimension(tile);
    if (leading) return (operand){tile.conjugated ? CONJUGATED : AS_IS, leading};
    return (operand){tile.conjugated ? ADJOINT : TRANSPOSED, leading_dimension(nd_transposed(tile))};
}

/* Calls CALL(Scalar, alpha, beta) with the scalars of the product `p` as CBLAS takes them for `dtype`. */
#define WITH_SCALARS(CALL, dtype)                                                                                      \
    switch (dtype) {                                                                                                   \
    case ND_F32: CALL(float, (float)p->alpha[0], p->accumulate); break;                                                \
    case ND_F64: CALL(double, p->alpha[0], p->accumulate); break;                                                      \
    case ND_C64:                                                                                                       \
        CALL(const void *, ((float[]){(float)p->alpha[0], (float)p->alpha[1]}), ((float[]){p->accumulate, 0}));        \
        break;                                                                                                         \
    default: CALL(const void *, p->alpha, ((double[]){p->accumulate, 0})); break;                                      \
    }

static void call_gemm(const nd_block_product *p) {
    operand a = describe_operand(p->a), b = describe_operand(p->b);
#define CALL_GEMM(Scalar, alpha, beta)                                                                                 \
    ((GEMM(Scalar))gemm[p->c.dtype])(ROW_MAJOR, a.form, b.form, p->c.rows, p->c.cols, p->a.cols, alpha, p->a.data,     \
                                     a.leading, p->b.data, b.leading, beta, p->c.data, leading_dimension(p->c))
    WITH_SCALARS(CALL_GEMM, p->c.dtype)
}

/* The column y = a @ x. gemm would pack all of `a` for a single use. */
static void call_gemv(const nd_block_product *p, nd_tile y, nd_tile a, nd_tile x) {
    operand matrix = describe_operand(a);
    nd_tile stored = leading_dimension(a) ? a : nd_transposed(a);
#define CALL_GEMV(Scalar, alpha, beta)                                                                                 \
    ((GEMV(Scalar))gemv[y.dtype])(ROW_MAJOR, matrix.form, stored.rows, stored.cols, alpha, a.data, matrix.leading,     \
                                  x.data, leading_dimension(x), beta, y.data, leading_dimension(y))
    WITH_SCALARS(CALL_GEMV, y.dtype)
}

static void call_syrk(const nd_block_product *p) {
    operand a = describe_operand(p->a);
    bool hermitian = p->a.conjugated || p->b.conjugated;
    void *function = (hermitian ? herk : syrk)[p->c.dtype];
#define CALL_SYRK(Scalar, alpha, beta)                                                                                 \
    ((SYRK(Scalar))function)(ROW_MAJOR, p->part == ND_LOWER_PART ? LOWER : UPPER, a.form, p->c.rows, p->a.cols, alpha, \
                             p->a.data, a.leading, beta, p->c.data, leading_dimension(p->c))
    WITH_SCALARS(CALL_SYRK, hermitian ? nd_component_dtype(p->c.dtype) : p->c.dtype)
}

/* herk has two of the four ways to lay out and conjugate its operand. */
static bool suits_syrk(const nd_block_product *p) {
    bool has_form =
        (!p->a.conjugated && !p->b.conjugated) || describe_operand(p->a).form == (p->a.conjugated ? ADJOINT : AS_IS);
    return p->part != ND_WHOLE && has_form;
}

nd_status nd_blas_product(const nd_block_product *p) {
    ND_TRY(nd_blas_enter((nd_tile[]){p->a, p->b, p->c}, 3, 1));
    if (p->c.cols == 1 && !p->b.conjugated)
        call_gemv(p, p->c, p->a, p->b);
    else if (p->c.rows == 1 && !p->a.conjugated)
        call_gemv(p, nd_transposed(p->c), nd_transposed(p->b), nd_transposed(p->a));
    else if (suits_syrk(p))
        call_syrk(p);
    else
        call_gemm(p);
    nd_blas_leave(1);
    return ND_OK;
}

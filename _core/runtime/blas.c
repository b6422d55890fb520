#include "blas.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/cpu.h"

enum { ROW_MAJOR = 101, AS_IS = 111, TRANSPOSED = 112, LOWER = 122 }; /* CBLAS's constants */

/* CBLAS takes real scalars by value and complex ones by address. */
#define GEMM(Scalar)                                                                                                   \
    void (*)(int, int, int, int64_t, int64_t, int64_t, Scalar, const void *, int64_t, const void *, int64_t, Scalar,   \
             void *, int64_t)
#define SYRK(Scalar) void (*)(int, int, int, int64_t, int64_t, Scalar, const void *, int64_t, Scalar, void *, int64_t)

static void *library, *gemm[ND_DTYPE_COUNT], *syrk[ND_DTYPE_COUNT];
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

nd_status nd_blas_open(const char *path) {
    if (!(library = load_with_our_settings(path)))
        return nd_fail(ND_VALUE_ERROR, "cannot load nd64's OpenBLAS: %s", dlerror());
    describe = (const char *(*)(void))nd_blas_symbol("openblas_get_config");
    const char *setting = describe ? strstr(describe(), "MAX_THREADS=") : NULL;
    bool complete = setting && sscanf(setting, "MAX_THREADS=%d", &most_threads) == 1;
    for (nd_dtype dtype = ND_F32; dtype <= ND_C128; dtype++) {
        char gemm_name[] = "cblas_?gemm", syrk_name[] = "cblas_?syrk";
        gemm_name[6] = syrk_name[6] = "sdcz"[dtype - ND_F32];
        gemm[dtype] = nd_blas_symbol(gemm_name);
        syrk[dtype] = nd_blas_symbol(syrk_name);
        complete = complete && gemm[dtype] && syrk[dtype];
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
    return leading ? (operand){AS_IS, leading} : (operand){TRANSPOSED, leading_dimension(nd_transposed(tile))};
}

nd_status nd_blas_product(const nd_block_product *p) {
    operand a = describe_operand(p->a), b = describe_operand(p->b);
    int64_t m = p->c.rows, n = p->c.cols, k = p->a.cols, ldc = leading_dimension(p->c);
    nd_dtype dtype = p->c.dtype;
    double alpha[] = {p->alpha[0], p->alpha[1]}, beta[] = {p->accumulate, 0};
    float single_alpha[] = {(float)alpha[0], (float)alpha[1]}, single_beta[] = {p->accumulate, 0};

#define CALL(Scalar, alpha, beta)                                                                                      \
    (p->lower ? ((SYRK(Scalar))syrk[dtype])(ROW_MAJOR, LOWER, a.form, n, k, alpha, p->a.data, a.leading, beta,         \
                                            p->c.data, ldc)                                                            \
              : ((GEMM(Scalar))gemm[dtype])(ROW_MAJOR, a.form, b.form, m, n, k, alpha, p->a.data, a.leading,           \
                                            p->b.data, b.leading, beta, p->c.data, ldc))
    ND_TRY(nd_blas_enter((nd_tile[]){p->a, p->b, p->c}, 3, 1));
    switch (dtype) {
    case ND_F32: CALL(float, *single_alpha, *single_beta); break;
    case ND_F64: CALL(double, *alpha, *beta); break;
    case ND_C64: CALL(const void *, single_alpha, single_beta); break;
    default: CALL(const void *, alpha, beta); break;
    }
    nd_blas_leave(1);
    return ND_OK;
}

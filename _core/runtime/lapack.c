#include "lapack.h"

#include <stdio.h>

#include "blas_threads.h"

#define MOST_ARGUMENTS 20

#define ROUTINE_NAMES(name, real, complex) {#real, #complex},
static const char *const names[ND_ROUTINE_COUNT][2] = {ND_ROUTINES(ROUTINE_NAMES)};
static void *addresses[ND_ROUTINE_COUNT][ND_DTYPE_COUNT];

nd_status nd_lapack_init(void) {
    for (nd_routine routine = 0; routine < ND_ROUTINE_COUNT; routine++) {
        for (nd_dtype dtype = ND_F32; dtype <= ND_C128; dtype++) {
            const char *stem = names[routine][nd_is_complex(dtype)];
            if (!*stem) continue;
            char name[16];
            snprintf(name, sizeof name, "%c%s_", "sdcz"[dtype - ND_F32], stem);
            if (!(addresses[routine][dtype] = nd_blas_symbol(name)))
                return nd_fail(ND_VALUE_ERROR, "nd64's OpenBLAS has no %s", name);
        }
    }
    return nd_blas_threads_init();
}

#define FIVE_WORDS uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t
#define FIVE_FROM(w, i) w[i], w[i + 1], w[i + 2], w[i + 3], w[i + 4]

/* Fortran expects the length of each text argument after the visible ones. All our texts are one letter, and
 * every supported ABI ignores surplus arguments, so the list is simply filled up with ones. */
nd_status nd_lapack_call(nd_routine routine, const nd_blocks *blocks, int threads, const void *const *arguments,
                         size_t count) {
    uintptr_t words[MOST_ARGUMENTS];
    for (size_t i = 0; i < MOST_ARGUMENTS; i++) words[i] = i < count ? (uintptr_t)arguments[i] : 1;
    void (*function)(FIVE_WORDS, FIVE_WORDS, FIVE_WORDS, FIVE_WORDS) = addresses[routine][blocks->each[0].dtype];
    ND_TRY(nd_blas_enter(blocks->each, ND_MOST_BLOCKS, threads));
    if (threads > 1) nd_blas_threads_engage(threads);
    function(FIVE_FROM(words, 0), FIVE_FROM(words, 5), FIVE_FROM(words, 10), FIVE_FROM(words, 15));
    if (threads > 1) nd_blas_threads_dismiss();
    nd_blas_leave(threads);
    return ND_OK;
}

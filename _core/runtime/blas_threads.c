/* OpenBLAS starts workers as its thread count is raised. It does not notice if the system refuses one, and then
 * waits for it for ever, so the count is raised only as far as threads have just been seen to start. */
#include "blas_threads.h"

#include <float.h>
#include <pthread.h>
#include <semaphore.h>

#include "blas.h"
#include "os/process.h"

#define MOST_WORKERS 255

static void (*set_threads)(int);
static int running;    /* the library's workers */
static int remembered; /* fork ends them in both processes, and the library restarts this many, all or none */
static bool engaged;

static void forget_workers(void) { running = 0; }

nd_status nd_blas_threads_init(void) {
    set_threads = (void (*)(int))nd_blas_symbol("openblas_set_num_threads");
    if (!set_threads) return nd_fail(ND_VALUE_ERROR, "nd64's OpenBLAS has no openblas_set_num_threads");
    pthread_atfork(NULL, forget_workers, forget_workers);
    return ND_OK;
}

typedef struct {
    pthread_t thread;
    long id;
    sem_t *dismissal;
} trial;

static void *await_dismissal(void *context) {
    trial *t = context;
    t->id = nd_thread_id();
    while (sem_wait(t->dismissal) != 0) {
    }
    return NULL;
}

/* How many of `wanted` more threads the system grants at once. */
static int count_granted(int wanted) {
    trial trials[MOST_WORKERS];
    sem_t dismissal;
    sem_init(&dismissal, 0, 0);
    int granted = 0;
    for (; granted < wanted; granted++) {
        trials[granted].dismissal = &dismissal;
        if (pthread_create(&trials[granted].thread, NULL, await_dismissal, &trials[granted]) != 0) break;
    }
    for (int i = 0; i < granted; i++) sem_post(&dismissal);
    for (int i = 0; i < granted; i++) {
        pthread_join(trials[i].thread, NULL);
        nd_thread_await_reaping(trials[i].id);
    }
    sem_destroy(&dismissal);
    return granted;
}

/* Whether this thread rounds to nearest and keeps subnormals. No portable call reports the second. */
static bool in_default_float_mode(void) {
    volatile double one = 1, subnormal = DBL_MIN / 2;
    return one + 0.75 * DBL_EPSILON > one && one + 0.25 * DBL_EPSILON == one && subnormal * one > 0;
}

/* A worker keeps for good the floating-point mode in which it was started, so they serve only the default one. */
void nd_blas_threads_engage(int threads) {
    if (!in_default_float_mode()) return;
    int wanted = (int)nd_min(nd_min(threads, nd_blas_most_threads()) - 1, MOST_WORKERS);
    int needed = (int)nd_max(wanted, remembered), available = running;
    if (running < needed) available += count_granted(needed - running);
    if (available < nd_max(remembered, 1)) return;
    running = remembered = available;
    set_threads(1 + (int)nd_min(wanted, available));
    engaged = true;
}

void nd_blas_threads_dismiss(void) {
    if (engaged) set_threads(1);
    engaged = false;
}

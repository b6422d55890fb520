#include "pool.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "os/process.h"

/* Long enough to bridge the Python between two operations, short enough not to fight another library's pool. */
#define SPIN_NANOSECONDS 100000
#define WATCH_NANOSECONDS 100000000
#define WORKER_STACK (8 * ND_MIB)
#define TASK_STACK (512 * ND_KIB) /* tasks keep their buffers on the stack, and so does LAPACK */

typedef struct job {
    nd_task_fn *task;
    void *context;
    int64_t count, width, started_at;
    _Atomic int64_t wave_end;
    struct job *parent; /* the job whose task started this one */
    femode_t mode;      /* the caller's rounding and flushing, which each thread has to itself */
    _Atomic int64_t next;
    atomic_int seats; /* how many more workers may join */
    _Atomic nd_status status;
    nd_error error;
} job;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work_posted, workers_left;
    atomic_bool busy, caller_asleep;
    _Atomic(job *) posted;
    atomic_uint generation;
    atomic_int inside, asleep;
    int workers;
} pool;

static atomic_int thread_count = 1;
static nd_watcher_fn *watcher;
static pthread_t main_thread;
static int64_t watched_at;
static _Thread_local job *current_job;
static _Thread_local nd_status task_status;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static struct timespec watch_deadline(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    time.tv_nsec += WATCH_NANOSECONDS;
    return (struct timespec){.tv_sec = time.tv_sec + time.tv_nsec / 1000000000, .tv_nsec = time.tv_nsec % 1000000000};
}

static bool keep_spinning(int64_t since) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
    return now() - since < SPIN_NANOSECONDS;
}

static void record_failure(job *job, nd_status status) {
    nd_status none = ND_OK;
    if (atomic_compare_exchange_strong(&job->status, &none, status)) job->error = *nd_last_error();
}

static bool watcher_cancels(const job *outermost) {
    if (!watcher || !pthread_equal(pthread_self(), main_thread)) return false;
    int64_t time = now();
    if (time - watched_at < WATCH_NANOSECONDS) return false;
    watched_at = time;
    /* The watcher may run a signal handler, whose own work is no part of this job. */
    job *suspended = current_job;
    current_job = NULL;
    int cancels = outermost ? watcher(nd_min(outermost->next, outermost->wave_end), outermost->count,
                                      (double)(time - outermost->started_at) * 1e-9)
                            : watcher(0, 0, 0);
    current_job = suspended;
    return cancels;
}

void nd_fail_task(nd_status status) {
    if (task_status == ND_OK) task_status = status;
}

bool nd_task_has_failed(void) { return task_status != ND_OK; }

static nd_status run_task(nd_task_fn *task, void *context, int64_t index) {
    nd_status returned = task(context, index), earlier = task_status;
    task_status = ND_OK;
    return earlier != ND_OK ? earlier : returned;
}

nd_status nd_poll(void) {
    ND_TRY(task_status);
    job *outermost = NULL;
    for (job *job = current_job; job; job = job->parent) {
        if (job->status != ND_OK) return ND_INTERRUPTED;
        outermost = job;
    }
    return watcher_cancels(outermost) ? ND_INTERRUPTED : ND_OK;
}

/* A task that has been claimed always runs, so a task may wait for an earlier one. */
static void drain(job *job) {
    nd_status status = ND_OK;
    while (status == ND_OK && (status = nd_poll()) == ND_OK) {
        int64_t index = job->next++;
        if (index >= job->wave_end) return;
        status = run_task(job->task, job->context, index);
    }
    record_failure(job, status);
}

static unsigned await_generation_after(unsigned seen) {
    for (int64_t since = now(); keep_spinning(since);)
        if (pool.generation != seen) return pool.generation;
    pthread_mutex_lock(&pool.lock);
    pool.asleep++;
    while (pool.generation == seen) pthread_cond_wait(&pool.work_posted, &pool.lock);
    pool.asleep--;
    pthread_mutex_unlock(&pool.lock);
    return pool.generation;
}

static void *work(void *unused) {
    for (unsigned seen = pool.generation;; seen = await_generation_after(seen)) {
        pool.inside++;
        current_job = pool.posted;
        if (current_job && current_job->seats-- > 0) {
            fesetmode(&current_job->mode);
            drain(current_job);
        }
        current_job = NULL;
        if (--pool.inside == 0 && pool.caller_asleep) {
            pthread_mutex_lock(&pool.lock);
            pthread_cond_signal(&pool.workers_left);
            pthread_mutex_unlock(&pool.lock);
        }
    }
    return unused;
}

/* Signals are left to the threads that the program started. */
static bool start_thread(pthread_t *thread, void *(*body)(void *), void *argument) {
    sigset_t blocked, original;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &original);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK);
    bool started = pthread_create(thread, &attributes, body, argument) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    return started;
}

/* If the system refuses a thread, the work runs on those that there are. */
static void start_workers(int wanted) {
    for (pthread_t thread; pool.workers < wanted && start_thread(&thread, work, NULL); pool.workers++)
        pthread_detach(thread);
}

static void post(job *job, int helpers) {
    fegetmode(&job->mode);
    job->seats = helpers;
    pool.posted = job;
    pool.generation++;
    if (pool.workers < helpers) start_workers(helpers);
    if (pool.asleep == 0) return;
    pthread_mutex_lock(&pool.lock);
    for (int woken = 0; woken < helpers; woken++) pthread_cond_signal(&pool.work_posted);
    pthread_mutex_unlock(&pool.lock);
}

/* Waits only for the workers that joined: one that wakes late finds nothing posted. */
static void withdraw(job *job) {
    pool.posted = NULL;
    for (int64_t since = now(); pool.inside > 0 && keep_spinning(since);) {
    }
    while (pool.inside > 0) {
        struct timespec deadline = watch_deadline(CLOCK_MONOTONIC);
        pthread_mutex_lock(&pool.lock);
        pool.caller_asleep = true;
        if (pool.inside > 0) pthread_cond_timedwait(&pool.workers_left, &pool.lock, &deadline);
        pool.caller_asleep = false;
        pthread_mutex_unlock(&pool.lock);
        if (nd_poll() != ND_OK) record_failure(job, ND_INTERRUPTED);
    }
}

static void *run_waves(void *argument) {
    job *job = current_job = argument;
    while (job->wave_end < job->count && job->status == ND_OK) {
        int64_t tasks = nd_min(job->width, job->count - job->wave_end);
        job->next = job->wave_end;
        job->wave_end += tasks;
        int helpers = (int)nd_min(tasks, thread_count) - 1;
        bool shared = helpers > 0 && !atomic_exchange(&pool.busy, true);
        if (shared) post(job, helpers);
        drain(job);
        if (shared) {
            withdraw(job);
            pool.busy = false;
        }
    }
    return NULL;
}

/* Python allows a thread as little as 32 KiB. */
static bool is_short_of_stack(void) {
    static _Thread_local uintptr_t bottom;
    if (!bottom) bottom = nd_thread_stack_bottom() | 1;
    return (uintptr_t)__builtin_frame_address(0) - bottom < TASK_STACK;
}

static void run_on_larger_stack(job *job) {
    pthread_t deputy;
    current_job = job;
    if (!start_thread(&deputy, run_waves, job)) {
        record_failure(job, nd_fail(ND_MEMORY_ERROR, "this thread's stack is too small, and no other can be started"));
        return;
    }
    for (;;) {
        struct timespec deadline = watch_deadline(CLOCK_REALTIME);
        if (pthread_timedjoin_np(deputy, NULL, &deadline) != ETIMEDOUT) return;
        if (nd_poll() != ND_OK) record_failure(job, ND_INTERRUPTED);
    }
}

nd_status nd_parallel_waves(int64_t count, int64_t width, nd_task_fn *task, void *context) {
    if (count <= 0) return ND_OK;
    bool delegates = is_short_of_stack();
    if (count == 1 && !delegates) return run_task(task, context, 0);
    job job = {task, context, count, width, .started_at = now(), .parent = current_job};
    if (delegates)
        run_on_larger_stack(&job);
    else
        run_waves(&job);
    current_job = job.parent;
    if (job.status != ND_OK) *nd_last_error() = job.error;
    return job.status;
}

nd_status nd_parallel(int64_t count, nd_task_fn *task, void *context) {
    return nd_parallel_waves(count, count, task, context);
}

static void reset_pool(void) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.work_posted, NULL);
    pthread_cond_init(&pool.workers_left, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pool.busy = pool.caller_asleep = false;
    pool.posted = NULL;
    pool.inside = pool.asleep = pool.workers = 0;
    main_thread = pthread_self(); /* in a child, the thread that forked */
}

void nd_pool_init(nd_watcher_fn *new_watcher, unsigned long thread) {
    reset_pool();
    watcher = new_watcher;
    main_thread = (pthread_t)thread;
    pthread_atfork(NULL, NULL, reset_pool);
}

void nd_pool_set_threads(int threads) { thread_count = (int)nd_clamp(threads, 1, ND_MAX_THREADS); }
int nd_pool_threads(void) { return thread_count; }

/* The one thread pool. It starts on first use and survives fork. */
#pragma once

#include "base/status.h"

#define ND_MAX_THREADS 1024

/* A task should take well under a second, or call nd_poll as it goes. */
typedef nd_status nd_task_fn(void *context, int64_t index);

/* Runs tasks 0 to count - 1, which start in that order, and returns the first failure. The caller works too,
 * and works alone if the pool is busy, so a task may call this again. Every task has the caller's floating-point
 * mode and half a MiB of stack, whatever the caller's own; large buffers therefore belong in tasks. */
nd_status nd_parallel(int64_t count, nd_task_fn *task, void *context);

/* The same, but each wave of `width` tasks finishes before the next one starts. */
nd_status nd_parallel_waves(int64_t count, int64_t width, nd_task_fn *task, void *context);

/* A failure if the work that this thread is part of should stop. */
nd_status nd_poll(void);

/* For a step that has no way to return a status: the task that this thread is running will end with it. */
void nd_fail_task(nd_status status);
bool nd_task_has_failed(void);

/* Called on the main thread about ten times a second while it is in a job; non-zero cancels the job. */
typedef int nd_watcher_fn(int64_t done, int64_t total, double seconds);

/* `main_thread` is the pthread_t of the thread that handles signals. */
void nd_pool_init(nd_watcher_fn *watcher, unsigned long main_thread);

void nd_pool_set_threads(int threads);
int nd_pool_threads(void);

/* What the callers of LAPACK's drivers share. */
#pragma once

#include "runtime/lapack.h"
#include "arena.h"
#include "methods.h"

/* The arrays that a driver is given. `work` is last, and takes whatever the others leave. */
typedef struct {
    void *own; /* for the caller's use */
    void *reals;
    int64_t *integers;
    void *work;
    int64_t real_count, integer_count, work_count;
} nd_workspace;

/* The documented minimum of each array, in elements. */
typedef struct {
    int64_t own, reals, integers, work;
} nd_workspace_sizes;

typedef struct {
    nd_workspace_sizes (*minimum)(const nd_problem *problem);
    /* Sets LAPACK's `info`. A work_count of -1 asks for the best size instead. */
    nd_status (*call)(const nd_problem *problem, const nd_workspace *workspace, int threads, int64_t *info);
    /* The longest side that has been run on OpenBLAS's threads, which crash on matrices that are large
     * enough. */
    int64_t largest_threaded_side;
} nd_driver;

int64_t nd_driver_bytes(const nd_driver *driver, const nd_problem *problem);
nd_status nd_run_driver(const nd_driver *driver, const nd_problem *problem);

/* The iterative drivers print, or never finish, on NaN and infinity. */
nd_status nd_require_finite(double largest);
nd_status nd_require_convergence(int64_t info);

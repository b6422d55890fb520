#include "driver.h"

#include <math.h>

#define SMALLEST_THREADED_SIDE 512 /* OpenBLAS's threads have little to share below it */

static nd_workspace lay_out(nd_arena *arena, nd_workspace_sizes sizes, nd_dtype dtype) {
    nd_workspace w = {.real_count = sizes.reals, .integer_count = sizes.integers};
    w.own = nd_carve(arena, sizes.own, nd_itemsize(dtype));
    w.reals = nd_carve(arena, sizes.reals, nd_component_size(dtype));
    w.integers = nd_carve(arena, sizes.integers, sizeof(int64_t));
    w.work = nd_carve(arena, 0, 1);
    return w;
}

/* LAPACK reports sizes as floats, which in single precision can round down. So the minimum is computed here,
 * in integers, and the answer to the query only ever adds to it. */
int64_t nd_driver_bytes(const nd_driver *driver, const nd_problem *p) {
    nd_dtype dtype = p->operands[0].dtype;
    nd_scalar best = {0}, ignored;
    nd_workspace query = {&ignored, &ignored, ND_INTEGER(0), &best, -1, -1, -1};
    if (driver->call(p, &query, 1, ND_INTEGER(0)) != ND_OK) return 0; /* running it will give the same refusal */
    nd_workspace_sizes sizes = driver->minimum(p);
    nd_arena arena = {0};
    lay_out(&arena, sizes, dtype);
    nd_carve(&arena, nd_max(sizes.work, (int64_t)ceil(nd_real_part(dtype, best) * (1 + 0x1p-22))), nd_itemsize(dtype));
    return arena.used;
}

static int library_threads(const nd_driver *driver, const nd_problem *p) {
    nd_tile a = p->operands[0];
    for (int i = 0; i < ND_MOST_OPERANDS; i++)
        if (nd_max(p->operands[i].rows, p->operands[i].cols) > driver->largest_threaded_side) return 1;
    return nd_min(a.rows, a.cols) >= SMALLEST_THREADED_SIDE ? p->means.threads : 1;
}

nd_status nd_run_driver(const nd_driver *driver, const nd_problem *p) {
    nd_dtype dtype = p->operands[0].dtype;
    nd_arena arena = {p->workspace};
    nd_workspace w = lay_out(&arena, driver->minimum(p), dtype);
    w.work_count = (p->workspace_bytes - arena.used) / nd_itemsize(dtype);
    int64_t info;
    ND_TRY(driver->call(p, &w, library_threads(driver, p), &info));
    return nd_require_convergence(info);
}

nd_status nd_require_finite(double largest) {
    return isfinite(largest) ? ND_OK : nd_fail(ND_VALUE_ERROR, "holds NaN or infinity");
}

nd_status nd_require_convergence(int64_t info) {
    return info == 0 ? ND_OK : nd_fail(ND_VALUE_ERROR, "did not converge (LAPACK's code is %" PRId64 ")", info);
}

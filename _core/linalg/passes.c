#include "passes.h"

#include <math.h>

#include "runtime/lapack.h"
#include "update.h"

#define COLUMNS_PER_TASK 64
#define VISITED_COLUMNS 512 /* rows that are exchanged may be plain, and then move in runs of so many */

typedef struct {
    nd_tile a;
    nd_access access;
    void (*visit)(nd_tile strip, void *context);
    void *context;
    const nd_means *means;
    int64_t width;
} tour;

static nd_status visit_strip(void *context, int64_t index) {
    const tour *t = context;
    nd_tile strip = nd_columns(t->a, index * t->width, t->width);
    nd_stage stage = {0};
    if (nd_stream_of(t->means, strip)->storage) ND_TRY(nd_stage_block(&stage, t->means, &strip));
    t->visit(strip, t->context);
    nd_unstage_block(&stage, t->access == ND_WRITE);
    return ND_OK;
}

nd_status nd_visit_strips(nd_tile a, nd_access access, void (*visit)(nd_tile, void *), void *context,
                          const nd_means *means) {
    int64_t width = nd_stream_of(means, a)->storage ? nd_ceil_div(nd_staged_size(a.dtype), a.rows) : VISITED_COLUMNS;
    tour t = {a, access, visit, context, means, width};
    return nd_run_tasks(nd_ceil_div(a.cols, width), means->threads, visit_strip, &t);
}

static nd_status set_strip(void *context, int64_t task) {
    int64_t first = task * COLUMNS_PER_TASK;
    nd_tile strip = nd_columns(*(const nd_tile *)context, first, COLUMNS_PER_TASK);
    nd_clear_matrix(&ND_ALONE, strip);
    nd_set_diagonal_to_one(nd_row_range(strip, first, strip.rows));
    return ND_OK;
}

nd_status nd_set_identity(nd_tile a, int threads) {
    return nd_run_tasks(nd_ceil_div(a.cols, COLUMNS_PER_TASK), threads, set_strip, &a);
}

typedef struct {
    nd_tile a;
    bool lower;
    double unit;
} division;

static nd_status divide_strip(void *context, int64_t task) {
    const division *d = context;
    int64_t first = task * COLUMNS_PER_TASK, info;
    nd_tile a = nd_subtile(d->a, d->lower ? first : 0, first, d->a.rows, COLUMNS_PER_TASK);
    nd_scalar from = nd_scalar_of(a.dtype, d->unit), to = nd_scalar_of(a.dtype, 1);
    return ND_LAPACK(ND_LASCL, ND_BLOCKS(a), 1, d->lower ? "L" : "G", ND_INTEGER(0), ND_INTEGER(0), &from, &to, &a.rows,
                     &a.cols, a.data, ND_LEADING(a), &info);
}

nd_status nd_normalize(nd_tile a, nd_part part, double largest, double *unit, int threads) {
    *unit = largest > 0 ? ldexp(1, ilogb(largest)) : 1;
    division d = {a, part == ND_LOWER_PART, *unit};
    return nd_run_tasks(nd_ceil_div(a.cols, COLUMNS_PER_TASK), threads, divide_strip, &d);
}

/* While one group of columns comes from memory for its dot products, the one before, now in the cache, is added to z.
 */
#include "column_pass.h"

#include "multiples.h"

enum { GROUP = (VECTOR_BYTES == 64 ? 8 : 4) / PARTS };

typedef struct {
    const char *columns[GROUP];
    scalar factors[GROUP];
    V dots[GROUP][PARTS];
} group;

INLINE V load_lanes(const char *from, int64_t lanes) { return lanes == LANES ? load(from) : load_part(from, lanes); }

INLINE void take_vector(const nd_column_pass *p, group *now, const group *before, int64_t at, int64_t lanes) {
    V u = load_lanes((const char *)p->u + at, lanes), z = load_lanes((char *)p->z + at, lanes);
    UNROLLED
    for (int c = 0; c < GROUP; c++) {
        V a = load_lanes(now->columns[c] + at, lanes);
        nd_prefetch(now->columns[c], at + 512, 1);
        UNROLLED
        for (int part = 0; part < PARTS; part++)
            now->dots[c][part] = vector_mul_add(a, part ? -times_i(u) : u, now->dots[c][part]);
        z = add_multiple(z, before->factors[c], load_lanes(before->columns[c] + at, lanes));
    }
    if (lanes == LANES)
        memcpy((char *)p->z + at, &z, sizeof z);
    else
        store_part((char *)p->z + at, z, lanes);
}

INLINE void finish_column(const nd_column_pass *p, int64_t column, const V *dots, T *factor) {
    T *y = (T *)p->y + column * PARTS, *row = (T *)p->row + column * PARTS;
    const T *top = (const T *)nd_element(p->a, 0, column);
    V sum = {0};
    for (int part = 0; part < PARTS; part++)
        sum[part] = y[part] + (sum_alternate(dots[part], 0) + sum_alternate(dots[part], 1));
    V scaled = add_multiple((V){0}, p->tau, sum);
    for (int part = 0; part < PARTS; part++) {
        y[part] = scaled[part];
        factor[part] = row[part] += (part ? -top[part] : top[part]) - y[part];
    }
}

static void pass_over_columns(const nd_column_pass *pass) {
    const nd_column_pass p = *pass; /* a copy, which the stores to z cannot alias */
    int64_t groups = nd_ceil_div(p.a.cols, GROUP), bytes = p.a.rows * ITEM_BYTES;
    group before = {0};
    for (int c = 0; c < GROUP; c++) before.columns[c] = p.a.data;
    for (int64_t step = 0; step <= groups && groups > 0; step++) {
        int64_t index = nd_min(step, groups - 1), first = (p.backwards ? groups - 1 - index : index) * GROUP, at = 0;
        group now = {0};
        UNROLLED
        for (int c = 0; c < GROUP; c++) now.columns[c] = nd_element(p.a, 0, nd_min(first + c, p.a.cols - 1));
        for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES) take_vector(&p, &now, &before, at, LANES);
        if (at < bytes) take_vector(&p, &now, &before, at, (bytes - at) / (int64_t)sizeof(T));
        UNROLLED
        for (int c = 0; c < GROUP; c++)
            if (step < groups && first + c < p.a.cols) finish_column(&p, first + c, now.dots[c], now.factors[c]);
        before = now;
    }
}

void install(nd_kernel_table *table) { table->pass_over_columns[DTYPE] = pass_over_columns; }

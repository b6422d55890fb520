#include "foreign.h"

#include "runtime/pool.h"

void nd_foreign_init(nd_foreign *foreign) {
    pthread_mutex_init(&foreign->fetching, NULL);
    pthread_rwlock_init(&foreign->placing, NULL);
}

void nd_foreign_place(nd_foreign *foreign, int64_t cell, const nd_array *values) {
    pthread_rwlock_wrlock(&foreign->placing);
    foreign->cells[cell] = values;
    pthread_rwlock_unlock(&foreign->placing);
}

static nd_status copy_from(const nd_array *cell, const nd_patch *within, nd_tile to) {
    ND_OPEN(stream, cell, ND_READ);
    nd_load(&stream, to, nd_patch_tile(within, to, cell, cell->strides));
    return ND_OK;
}

/* Cells come and go only during a fetch, so this one stays while the caller holds that lock. */
static nd_status fetch_and_copy(nd_foreign *foreign, int64_t cell, const nd_patch *within, nd_tile to) {
    ND_TRY(nd_poll());
    if (!foreign->cells[cell]) ND_TRY(foreign->fetch(foreign->context, cell));
    return copy_from(foreign->cells[cell], within, to);
}

nd_status nd_fill_foreign(nd_source *source, const nd_patch *patch, nd_tile to) {
    nd_foreign *foreign = (nd_foreign *)source;
    nd_patch within = *patch;
    int64_t cell = 0;
    for (int axis = 0; axis < source->ndim; axis++) {
        cell = cell * nd_ceil_div(source->shape[axis], source->cell[axis]) + patch->corner[axis] / source->cell[axis];
        within.corner[axis] %= source->cell[axis];
    }

    pthread_rwlock_rdlock(&foreign->placing);
    const nd_array *at_hand = foreign->cells[cell];
    nd_status status = at_hand ? copy_from(at_hand, &within, to) : ND_OK;
    pthread_rwlock_unlock(&foreign->placing);
    if (at_hand) return status;

    pthread_mutex_lock(&foreign->fetching);
    status = fetch_and_copy(foreign, cell, &within, to);
    pthread_mutex_unlock(&foreign->fetching);
    return status;
}

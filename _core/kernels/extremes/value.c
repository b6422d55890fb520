/* Minima and maxima. */
#include "value.inc"

static const nd_reducer reducer = {
    .fields = FIELDS,
    .field_size = sizeof(field),
    .result = DTYPE,
    .shortest_row = SHORTEST_ROW,
    .start = start,
    .fold = fold,
    .fold_rows = fold_rows,
    .merge = merge,
    .fold_at = fold_at,
    .finish = finish,
    .scan = scan,
    .scan_rows = scan_rows,
};

void install(nd_kernel_table *table) { table->reduce[KIND][DTYPE] = &reducer; }

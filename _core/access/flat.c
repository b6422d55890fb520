#include "flat.h"

nd_status nd_flat_open(nd_flat *flat, const nd_array *array) {
    flat->array = array;
    nd_plan_broadcast(&flat->plan, &array, 1);
    nd_plan_merge(&flat->plan);
    nd_plan_pad(&flat->plan, 2);
    return nd_stream_open(&flat->stream, array, ND_READ);
}

/* The longest rectangle that starts at `first` and holds at most n elements. */
static nd_tile next_tile(const nd_flat *flat, int64_t first, int64_t n) {
    const nd_plan *plan = &flat->plan;
    int64_t offsets[ND_MAX_OPERANDS], width = plan->shape[0], col = first % width;
    nd_plan_offsets(plan, first, offsets);
    int64_t rows = col > 0 ? 1 : nd_clamp(n / width, 1, plan->shape[1] - first / width % plan->shape[1]);
    return (nd_tile){flat->array->data + offsets[0],
                     rows,
                     nd_min(n, width - col),
                     plan->strides[1][0],
                     plan->strides[0][0],
                     flat->array->dtype};
}

const void *nd_flat_read(const nd_flat *flat, nd_reader *reader, int64_t first, int64_t n) {
    nd_tile tile = next_tile(flat, first, n);
    if (tile.rows * tile.cols == n) return nd_read(reader, tile, true).data;
    *reader = (nd_reader){.stream = reader->stream, .dtype = reader->dtype, .buffer = reader->buffer};
    for (int64_t done = 0; done < n; done += tile.rows * tile.cols) {
        tile = next_tile(flat, first + done, n - done);
        nd_load(&reader->stream,
                nd_dense_tile(reader->buffer + done * nd_itemsize(reader->dtype), tile.rows, tile.cols, reader->dtype),
                tile);
    }
    return reader->buffer;
}

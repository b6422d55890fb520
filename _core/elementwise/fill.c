#include "fill.h"

#include "map.h"
#include "runtime/pool.h"
#include "access/stream.h"

#define BLOCK 1024
#define RAMP_TASK (128 * BLOCK)
#define READ_TASK (8 * ND_MIB)
#define READ_STEP (512 * ND_KIB) /* still in the cache when its bytes are swapped */

typedef struct {
    const nd_array *out;
    bool real;
    double start, step;
    uint64_t integer_start, integer_step;
    nd_stream stream;
} ramp_job;

static nd_status fill_ramp_part(void *context, int64_t index) {
    const ramp_job ramp = *(const ramp_job *)context;
    nd_stream stream = ramp.stream;
    union {
        double reals[BLOCK];
        uint64_t integers[BLOCK];
    } values;
    nd_dtype dtype = ramp.real ? ND_F64 : ramp.out->dtype == ND_U64 ? ND_U64 : ND_I64;
    for (int64_t first = index * RAMP_TASK; first < nd_min((index + 1) * RAMP_TASK, ramp.out->shape[0]);
         first += BLOCK) {
        nd_tile to = nd_columns(nd_row_tile(ramp.out), first, BLOCK);
        int count = ((int)to.cols + 3) & -4; /* whole vectors */
        if (ramp.real)
            for (int i = 0; i < count; i++) values.reals[i] = ramp.start + ((double)first + i) * ramp.step;
        else
            for (int i = 0; i < count; i++)
                values.integers[i] = ramp.integer_start + (uint64_t)(first + i) * ramp.integer_step;
        nd_store(&stream, to, nd_dense_tile(&values, 1, to.cols, dtype));
    }
    return ND_OK;
}

static nd_status fill_ramp(ramp_job ramp) {
    ND_OPEN(stream, ramp.out, ND_WRITE);
    ramp.stream = stream;
    return nd_parallel(nd_ceil_div(ramp.out->shape[0], RAMP_TASK), fill_ramp_part, &ramp);
}

nd_status nd_fill_real_ramp(const nd_array *out, double start, double step) {
    return fill_ramp((ramp_job){out, .real = true, .start = start, .step = step});
}

nd_status nd_fill_integer_ramp(const nd_array *out, uint64_t start, uint64_t step) {
    return fill_ramp((ramp_job){out, .integer_start = start, .integer_step = step});
}

typedef struct {
    const nd_array *out;
    nd_stream stream;
    int fd;
    int64_t offset, size;
    bool swap;
} file_read;

static nd_status read_part(void *context, int64_t index) {
    const file_read *job = context;
    nd_dtype dtype = job->out->dtype;
    nd_stream stream = job->stream;
    for (int64_t at = index * READ_TASK; at < nd_min((index + 1) * READ_TASK, job->size); at += READ_STEP) {
        nd_tile bytes = nd_dense_tile(job->out->data + at, 1, nd_min(READ_STEP, job->size - at), ND_U8);
        nd_stream_enter(&stream, bytes);
        ND_TRY(nd_file_read(job->fd, bytes.data, bytes.cols, job->offset + at));
        if (job->swap)
            nd_swap_components(bytes.data, (const void *[]){bytes.data}, bytes.cols / nd_itemsize(dtype), &dtype);
    }
    return ND_OK;
}

nd_status nd_fill_from_file(const nd_array *out, int fd, int64_t offset, bool swap) {
    bool aligned = (uintptr_t)out->data % (uintptr_t)nd_component_size(out->dtype) == 0;
    ND_OPEN(stream, out, ND_WRITE);
    file_read job = {out, stream, fd, offset, nd_size(out) * nd_itemsize(out->dtype), swap && aligned};
    ND_TRY(nd_parallel(nd_ceil_div(job.size, READ_TASK), read_part, &job));
    return swap && !aligned ? nd_swap_bytes(out, out) : ND_OK;
}

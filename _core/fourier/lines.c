/* A batch of lines is loaded as the columns of a matrix, transformed into a second one, and stored. */
#include "lines.h"

#include <stdatomic.h>
#include <string.h>

#include "access/stream.h"
#include "geometry/batches.h"
#include "kernels/fourier/columns.h"
#include "roots.h"
#include "runtime/pool.h"

#define BATCH_BYTES (16 * ND_KIB) /* of each matrix, unless its rows would then be shorter than the next */
#define SHORTEST_ROW_BYTES 128
#define TASK_POINTS 65536
#define FEWEST_LINES 8 /* along an axis, for it to be worth batching */

typedef struct {
    nd_stream written, read;
    nd_fourier how;
    nd_dtype dtype;
    bool from_pairs, to_pairs; /* an even number of real values goes as half as many complex ones */
    nd_batches batches;
    int64_t batches_per_task;
    nd_columns_plan columns;
    const char *turns; /* for the lines of a batch, beyond those of its first */
    atomic_bool overflowed;
} fourier_job;

static nd_tile top_rows(nd_tile t, int64_t rows) { return nd_subtile(t, 0, 0, rows, t.cols); }

static nd_tile every_other_row(nd_tile t, int first) {
    t.data += first * t.row_stride, t.rows = (t.rows + 1 - first) / 2, t.row_stride *= 2;
    return t;
}

static nd_tile component(nd_tile t, int imaginary) {
    t.data += imaginary * nd_component_size(t.dtype), t.dtype = nd_component_dtype(t.dtype);
    return t;
}

static void clear(nd_tile t) {
    static const double zero[2];
    if (t.rows > 0 && t.cols > 0) nd_tile_convert(t, (nd_tile){(char *)zero, t.rows, t.cols, 0, 0, t.dtype});
}

/* Moves the real rows 2 j and 2 j + 1 of a stream to or from the complex row j. */
static void move_pairs(nd_stream *stream, nd_tile pairs, nd_tile reals, bool store) {
    bool adjacent = reals.dtype == nd_component_dtype(pairs.dtype) && reals.row_stride == nd_itemsize(reals.dtype) &&
                    reals.rows % 2 == 0;
    for (int parity = 0; parity < (adjacent ? 1 : nd_min(2, reals.rows)); parity++) {
        nd_tile theirs = every_other_row(reals, parity), ours = adjacent ? pairs : component(pairs, parity);
        theirs.dtype = adjacent ? pairs.dtype : reals.dtype;
        store ? nd_store(stream, theirs, top_rows(ours, theirs.rows))
              : nd_load(stream, top_rows(ours, theirs.rows), theirs);
    }
}

static void load_batch(const fourier_job *job, nd_stream *stream, nd_tile batch, nd_tile source) {
    int64_t filled = job->from_pairs ? source.rows / 2 : source.rows;
    clear(nd_subtile(batch, filled, 0, batch.rows, batch.cols));
    clear(nd_columns(batch, source.cols, batch.cols));
    nd_tile used = nd_columns(batch, 0, source.cols);
    job->from_pairs ? move_pairs(stream, used, source, false) : nd_load(stream, top_rows(used, source.rows), source);
}

/* Turns the first half of Hermitian lines into what is to be transformed. */
static void prepare_for_reals(const fourier_job *job, nd_tile batch) {
    const nd_fourier_kernels *kernels = nd_kernels->fourier[job->dtype];
    clear(component(top_rows(batch, 1), 1));
    if (job->to_pairs) {
        clear(component(nd_subtile(batch, job->columns.rows, 0, 1, batch.cols), 1));
        kernels->untangle(&job->columns, batch.data, true);
    } else { /* the other half would only add the conjugate of this one's transform */
        kernels->scale(batch.data + batch.row_stride, job->how.points / 2 * batch.row_stride, 2);
    }
}

static void run_batch(const fourier_job *job, nd_stream *read, nd_stream *written, int64_t index, char *scratch) {
    const nd_fourier_kernels *kernels = nd_kernels->fourier[job->dtype];
    nd_batch lines = nd_batch_at(&job->batches, index);
    int64_t rows = job->columns.rows + 1;
    nd_tile target = lines.out, batch = nd_dense_tile(scratch, rows, job->batches.width, job->dtype);
    nd_tile result = nd_dense_tile(nd_element(batch, rows, 0), rows, batch.cols, job->dtype);

    load_batch(job, read, batch, lines.x);
    if (!nd_is_complex(target.dtype)) prepare_for_reals(job, batch);
    kernels->transform(&job->columns, result.data, batch.data);
    if (job->from_pairs) kernels->untangle(&job->columns, result.data, false);
    if (job->how.circle) {
        nd_fill_powers(nd_dense_tile(scratch, target.rows, 1, job->dtype), lines.position, job->how.circle);
        kernels->turn(&job->columns, result.data, target.rows, job->turns, scratch);
    }
    double scale = job->from_pairs ? job->how.scale / 2 : job->how.scale;
    if (scale != 1) kernels->scale(result.data, (rows - !job->from_pairs) * result.row_stride, scale);
    result = nd_subtile(result, 0, 0, target.rows, target.cols);
    if (job->to_pairs)
        move_pairs(written, result, target, true);
    else
        nd_store(written, target, nd_is_complex(target.dtype) ? result : component(result, 0));
}

static nd_status run_task(void *context, int64_t index) {
    fourier_job *job = context;
    nd_stream read = job->read, written = job->written;
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, 2 * (job->columns.rows + 1) * job->columns.row_bytes));
    if (fetestexcept(FE_OVERFLOW)) feclearexcept(FE_OVERFLOW);
    int64_t end = nd_min((index + 1) * job->batches_per_task, job->batches.count);
    for (int64_t batch = index * job->batches_per_task; batch < end; batch++)
        run_batch(job, &read, &written, batch, scratch.data);
    if (fetestexcept(FE_OVERFLOW)) job->overflowed = true;
    nd_block_release(&scratch);
    return ND_OK;
}

/* The last radix needs no turns, so the eights go there. */
static void choose_radices(int *radices, int64_t n) {
    if (n == 1) *radices++ = 1;
    for (int odd = 3; odd <= ND_LARGEST_RADIX && (n & (n - 1)); odd += 2)
        for (; n % odd == 0; n /= odd) *radices++ = odd;
    for (int bits = __builtin_ctzll((uint64_t)n), taken; bits > 0; bits -= taken)
        *radices++ = 1 << (taken = bits == 1 ? 1 : bits % 3 ? 2 : 3);
    *radices = 0;
}

static void plan_batches(fourier_job *job, const nd_array *out, const nd_array *x) {
    nd_batches *batches = &job->batches;
    nd_plan_batches(batches, out, x, FEWEST_LINES, job->how.circle != 0);
    int64_t rows = job->columns.rows, item = nd_itemsize(job->dtype);
    int64_t row_bytes = nd_round_up(nd_max(BATCH_BYTES / rows, 1), SHORTEST_ROW_BYTES);
    job->columns.row_bytes = nd_min(row_bytes, nd_round_up(batches->lines.shape[0] * item, nd_kernels->vector_bytes));
    nd_cut_batches(batches, job->columns.row_bytes / item);
    job->batches_per_task = nd_ceil_div(TASK_POINTS, rows * batches->width);
}

static void fill_tables(fourier_job *job, nd_tile roots, nd_tile turns) {
    nd_fill_powers(roots, 1, roots.rows);
    for (const int *radix = job->columns.radices; *radix; radix++)
        if (*radix % 2 && radix[0] != radix[1])
            nd_fill_circle((nd_tile){roots.data, *radix, 1, roots.rows / *radix * roots.row_stride, 0, roots.dtype});
    for (int64_t line = 0; line < turns.cols && turns.rows; line++)
        nd_fill_powers(nd_columns(turns, line, 1), line * nd_batch_at(&job->batches, 0).step, job->how.circle);
    job->columns.roots = roots.data;
    job->turns = turns.data;
}

nd_status nd_transform_lines(const nd_array *out, const nd_array *x, const nd_fourier *how, bool *overflowed) {
    ND_OPEN(read, x, ND_READ);
    ND_OPEN(written, out, ND_WRITE);
    int64_t n = how->points, kept = out->shape[out->ndim - 1];
    fourier_job job = {written, read, *how, nd_component_size(out->dtype) == 4 ? ND_C64 : ND_C128};
    job.to_pairs = n % 2 == 0 && !nd_is_complex(out->dtype);
    job.from_pairs = n % 2 == 0 && !job.to_pairs && !nd_is_complex(x->dtype) && kept <= n / 2 + 1;
    job.columns.rows = job.from_pairs || job.to_pairs ? n / 2 : n;
    job.columns.circle = n;
    job.columns.inverse = how->inverse;
    choose_radices(job.columns.radices, job.columns.rows);
    plan_batches(&job, out, x);

    nd_block tables;
    nd_tile turns = nd_dense_tile(NULL, how->circle ? kept : 0, job.batches.width, job.dtype);
    ND_TRY(nd_scratch_acquire(&tables, turns.rows * turns.row_stride + n * nd_itemsize(job.dtype)));
    turns.data = tables.data;
    fill_tables(&job, nd_dense_tile(nd_element(turns, turns.rows, 0), n, 1, job.dtype), turns);
    nd_status status = nd_parallel(nd_ceil_div(job.batches.count, job.batches_per_task), run_task, &job);
    nd_block_release(&tables);
    *overflowed = job.overflowed;
    return status;
}

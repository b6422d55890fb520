#include "map.h"

#include "boxes.h"
#include "geometry/plan.h"
#include "os/cpu.h"
#include "runtime/pool.h"
#include "access/stream.h"

#define OPERANDS (1 + ND_MAX_INPUTS) /* the output comes first */
#define BUFFER_BYTES (32 * ND_KIB)
#define STAGED_TILE_BYTES (8 * ND_KIB) /* so that the buffers of all the operands stay in the L1 cache */
#define STRIP_BYTES 1024               /* of a row that comes from memory, between prefetches */
#define CAST_STRIP_BYTES 2048
#define SHORTEST_STREAMED_ROW 2048         /* bytes; streaming stores are slow on the part lines at its ends */
#define SHORT_ROW_BYTES 256                /* shorter rows are packed, to give the kernel one long loop */
#define UNCACHED_BYTES (2 * ND_MIB)        /* from this size, operands are taken to come from memory */
#define SMALLEST_TASK_BYTES (128 * ND_KIB) /* a few microseconds, which repay handing it over */
#define SMALLEST_TILE 64                   /* elements, below which a longer axis is taken for the rows */
#define CROSSING_ROWS 64 /* of a tile that is transposed, so that it reads whole cache lines of any dtype */
#define LARGEST_TASK_BYTES (2 * ND_MIB)
#define COMPUTED_TILE 32768               /* elements, which repay setting up an expression */
#define DEAREST_COST 256                  /* from here every tile is a task */
#define WRITE_THROUGH_BYTES (16 * ND_MIB) /* a larger result would only push its own inputs out of the cache */

typedef struct {
    const nd_map_kernel *kernel; /* with no loop, a copy */
    const nd_array *arrays[OPERANDS];
    const nd_stream *streams;
    nd_plan grid; /* one step a tile */
    int row_axis; /* columns run along axis 0 */
    int64_t rows, cols, tile_rows, tile_cols, strip;
    int64_t row_strides[OPERANDS], col_strides[OPERANDS];
    int64_t tiles, tiles_per_task;
    nd_dtype tile_dtypes[OPERANDS]; /* an operand's own, if it has a cast, and otherwise the kernel's */
    nd_map_fn *casts[OPERANDS];     /* these go strip by strip, and so overlap with the reading and writing */
    bool has_casts;
    bool dense, from_memory, write_through, keep_holes, on_disk;
    bool computes_in_place; /* a computed array is made straight into memory */
    bool prefetch_to_l1;    /* a + b is a seventh faster so on Ice Lake, and slower on Zen */
} map_job;

typedef struct {
    nd_stream out;
    nd_reader in[ND_MAX_INPUTS];
    bool in_zeros; /* the last tile of a sparse copy was */
    _Alignas(64) char buffers[OPERANDS][BUFFER_BYTES];
} map_task;

/* `at` holds the grid's offsets: one for each operand, and then the tile's first column and row. */
static nd_tile tile_at(const map_job *job, const int64_t *at, int operand) {
    const int64_t *corner = at + 1 + job->kernel->inputs;
    return (nd_tile){job->arrays[operand]->data + at[operand],
                     nd_min(job->tile_rows, job->rows - corner[1]),
                     nd_min(job->tile_cols, job->cols - corner[0]),
                     job->row_strides[operand],
                     job->col_strides[operand],
                     job->arrays[operand]->dtype};
}

/* One row of a tile, as the kernel sees it. An input that is constant along the row does not advance. */
typedef struct {
    char *out;
    const void *in[ND_MAX_INPUTS];
    int64_t advance[ND_MAX_INPUTS];
    int64_t n;
} run;

static void apply_with_casts(const map_job *job, void *out, const void *const *given, int64_t n) {
    _Alignas(64) char strips[OPERANDS][CAST_STRIP_BYTES];
    const void *in[ND_MAX_INPUTS], *result = strips[0];
    for (int i = 0; i < job->kernel->inputs; i++) {
        in[i] = job->casts[1 + i] ? strips[1 + i] : given[i];
        if (job->casts[1 + i]) job->casts[1 + i](strips[1 + i], &given[i], n, NULL);
    }
    job->kernel->loop(job->casts[0] ? strips[0] : out, in, n, job->kernel->context);
    if (job->casts[0]) job->casts[0](out, &result, n, NULL);
}

/* Short strips let the reading, the arithmetic and the writing of a long row overlap. This loop keeps to
 * registers and its few arrays: behind streaming stores, anything else that goes through memory waits for
 * them. */
static void apply_in_strips(const map_job *job, run run, char *strip_buffer) {
    const nd_map_kernel *kernel = job->kernel;
    int64_t item = nd_itemsize(job->tile_dtypes[0]), strip = job->strip;
    for (int64_t done = 0; done < run.n; done += strip) {
        int64_t n = nd_min(strip, run.n - done);
        for (int i = 0; i < kernel->inputs && job->from_memory; i++) {
            if (job->prefetch_to_l1)
                nd_prefetch(run.in[i], ND_PREFETCH_DISTANCE / 2, n * run.advance[i]);
            else
                nd_prefetch_to_l2(run.in[i], ND_PREFETCH_DISTANCE / 2, n * run.advance[i]);
        }
        if (job->has_casts)
            apply_with_casts(job, strip_buffer ? strip_buffer : run.out, run.in, n);
        else if (kernel->loop)
            kernel->loop(strip_buffer ? strip_buffer : run.out, run.in, n, kernel->context);
        if (strip_buffer) nd_kernels->write_through(run.out, kernel->loop ? strip_buffer : run.in[0], n * item);
        run.out += n * item;
        for (int i = 0; i < kernel->inputs; i++) run.in[i] = (const char *)run.in[i] + n * run.advance[i];
    }
}

/* `out` has plain rows. It is written through `strip_buffer`, past the caches, if there is one. */
static void apply(const map_job *job, nd_tile out, const nd_tile *in, char *strip_buffer) {
    int inputs = job->kernel->inputs;
    bool one_row = nd_is_dense(out);
    for (int i = 0; i < inputs; i++) one_row &= in[i].cols == out.cols && nd_is_dense(in[i]);
    for (int64_t row = 0; row < (one_row ? 1 : out.rows); row++) {
        run run = {out.data + row * out.row_stride, .n = one_row ? out.rows * out.cols : out.cols};
        for (int i = 0; i < inputs; i++) {
            run.in[i] = in[i].data + row * in[i].row_stride;
            run.advance[i] = in[i].cols == out.cols ? nd_itemsize(in[i].dtype) : 0;
        }
        apply_in_strips(job, run, strip_buffer);
    }
}

static void map_tile(const map_job *job, map_task *task, const int64_t *at) {
    const nd_map_kernel *kernel = job->kernel;
    nd_tile out = tile_at(job, at, 0), in[ND_MAX_INPUTS];
    bool direct = out.dtype == job->tile_dtypes[0] && (job->dense ? nd_is_dense(out) : nd_has_plain_rows(out));
    bool computes = kernel->loop || (direct && job->write_through);
    for (int i = 0; i < kernel->inputs; i++) {
        nd_tile tile = tile_at(job, at, 1 + i);
        if (computes && tile.col_stride == 0) tile.cols = nd_min(tile.cols, job->strip);
        bool fills = !computes && tile.col_stride == 0 && tile.dtype == out.dtype && !task->in[i].stream.storage;
        in[i] = fills && !job->dense ? tile : nd_read(&task->in[i], tile, job->dense);
    }
    if (nd_task_has_failed()) return; /* what was read is not the input, and must not replace it */
    if (!computes) {
        nd_store(&task->out, out, in[0]);
    } else if (direct && (!task->out.storage || nd_stream_enter(&task->out, out))) {
        apply(job, out, in, job->write_through ? task->buffers[0] : NULL);
    } else {
        nd_tile result = nd_dense_tile(task->buffers[0], out.rows, out.cols, job->tile_dtypes[0]);
        apply(job, result, in, NULL);
        nd_store(&task->out, out, result);
    }
}

static nd_status copy_unless_zero(const map_job *job, map_task *task, const int64_t *at) {
    nd_tile out = tile_at(job, at, 0), source = tile_at(job, at, 1);
    if (nd_stream_is_hole(&task->in[0].stream, source) && out.dtype != ND_F8_E8M0) return ND_OK;
    /* Zeros in memory are likely never to have been touched, and then their faults are nearly all the work. */
    nd_span span = nd_tile_span(source);
    if (task->in_zeros && !task->in[0].stream.storage && nd_is_dense(source))
        nd_pages_fault_in(span.begin, span.end, false);
    nd_tile values = nd_read(&task->in[0], source, true);
    if (nd_task_has_failed()) return nd_poll();
    task->in_zeros = nd_is_all_zeros(values.data, out.rows * out.cols * nd_itemsize(out.dtype));
    return task->in_zeros ? ND_OK : nd_store_part(&task->out, out, values);
}

static nd_status run_task(void *context, int64_t index) {
    const map_job *job = context;
    map_task task;
    task.out = job->streams[0];
    task.in_zeros = false;
    for (int i = 0; i < job->kernel->inputs; i++)
        task.in[i] = nd_reader_open(&job->streams[1 + i], job->tile_dtypes[1 + i], task.buffers[1 + i]);
    int64_t first = index * job->tiles_per_task, end = nd_min(first + job->tiles_per_task, job->tiles);
    for (int64_t tile = first; tile < end; tile++) {
        int64_t at[ND_MAX_OPERANDS];
        nd_plan_offsets(&job->grid, tile, at);
        if (job->keep_holes)
            ND_TRY(copy_unless_zero(job, &task, at));
        else if (job->computes_in_place)
            nd_compute(&task.in[0].stream, tile_at(job, at, 0), tile_at(job, at, 1), job->write_through);
        else
            map_tile(job, &task, at);
        if (job->on_disk && tile % 16 == 15) ND_TRY(nd_poll()); /* a scattered tile can wait on the disk */
    }
    if (job->write_through) nd_kernels->fence();
    return ND_OK;
}

/* The axis along which some operand is stored, if that is not axis 0; otherwise 0. */
static int crossing_axis(const nd_plan *plan) {
    for (int i = 0; i < plan->operands; i++) {
        int finest = 0;
        for (int axis = 1; axis < plan->ndim; axis++)
            if (nd_stride_rank(plan->strides[axis][i]) < nd_stride_rank(plan->strides[finest][i])) finest = axis;
        if (finest > 0 && plan->strides[0][i] != 0) return finest;
    }
    return 0;
}

static int64_t widest_item(const nd_map_kernel *kernel) {
    int64_t widest = nd_itemsize(kernel->out_dtype);
    for (int i = 0; i < kernel->inputs; i++) widest = nd_max(widest, nd_itemsize(kernel->in_dtypes[i]));
    return widest;
}

/* A broadcast operand is left to its reader, which converts it only once. */
static void choose_casts(map_job *job, int64_t size) {
    const nd_map_kernel *kernel = job->kernel;
    job->has_casts = false;
    for (int i = 0; i <= kernel->inputs; i++) {
        nd_dtype own = job->arrays[i]->dtype, wanted = i ? kernel->in_dtypes[i - 1] : kernel->out_dtype;
        bool casts = kernel->loop && own != wanted && job->grid.strides[0][i] != 0 && nd_size(job->arrays[i]) == size;
        job->casts[i] = !casts ? NULL : i ? nd_kernels->cast[wanted][own] : nd_kernels->cast[own][wanted];
        job->tile_dtypes[i] = job->casts[i] ? own : wanted;
        job->has_casts |= job->casts[i] != NULL;
    }
}

static bool needs_staging(const map_job *job) {
    for (int i = 0; i <= job->kernel->inputs; i++) {
        nd_dtype dtype = job->tile_dtypes[i];
        int64_t stride = job->grid.strides[0][i];
        if (stride != 0 && (job->arrays[i]->dtype != dtype || stride != nd_itemsize(dtype))) return true;
    }
    return job->cols * widest_item(job->kernel) < SHORT_ROW_BYTES;
}

static void choose_tile(map_job *job, int64_t item) {
    const nd_plan *plan = &job->grid;
    int crossing = crossing_axis(plan);
    job->row_axis = crossing ? crossing : 1;
    if (plan->shape[0] * plan->shape[job->row_axis] < SMALLEST_TILE) job->row_axis = nd_plan_longest_axis(plan, 1);
    job->cols = plan->shape[0];
    job->rows = plan->shape[job->row_axis];
    bool small = !crossing && !job->keep_holes && needs_staging(job);
    int64_t area = (small ? STAGED_TILE_BYTES : BUFFER_BYTES) >> __builtin_ctzll(item);
    int64_t fewest_rows = crossing ? CROSSING_ROWS : 1;
    if (job->computes_in_place) {
        bool blocky = nd_is_blocky(job->arrays[1]->storage);
        area = blocky ? ND_BLOCK_AREA : COMPUTED_TILE;
        if (blocky) fewest_rows = ND_BLOCK_SIDE;
    }
    job->tile_cols = nd_min(job->cols, area / nd_min(job->rows, fewest_rows));
    job->tile_rows = job->rows == 1 ? 1 : nd_min(job->rows, area / job->tile_cols);
    job->dense = job->tile_cols * item < SHORT_ROW_BYTES;
    job->strip = (job->has_casts     ? CAST_STRIP_BYTES
                  : job->from_memory ? STRIP_BYTES
                                     : STAGED_TILE_BYTES) >>
                 __builtin_ctzll(item);
}

/* Turns the plan over elements into one over tiles. Two extra operands count a tile's first column and row. */
static void lay_grid(map_job *job) {
    nd_plan *grid = &job->grid;
    int operands = grid->operands;
    for (int i = 0; i < operands; i++) {
        job->col_strides[i] = grid->strides[0][i];
        job->row_strides[i] = grid->strides[job->row_axis][i];
    }
    grid->operands += 2;
    for (int axis = 0; axis < grid->ndim; axis++) {
        int64_t step = axis == 0 ? job->tile_cols : axis == job->row_axis ? job->tile_rows : 1;
        grid->strides[axis][operands] = axis == 0;
        grid->strides[axis][operands + 1] = axis == job->row_axis;
        grid->shape[axis] = nd_ceil_div(grid->shape[axis], step);
        for (int i = 0; i < grid->operands; i++) grid->strides[axis][i] *= step;
    }
    job->tiles = nd_plan_size(grid);
}

/* A few tasks a thread, but none so small that handing it over costs more than it saves. */
static int64_t tiles_per_task(const map_job *job, int64_t item) {
    int64_t work = job->tile_rows * job->tile_cols * item * job->kernel->cost;
    if (job->tiles <= 2 * SMALLEST_TASK_BYTES / work) return job->tiles;
    int64_t even_share = nd_ceil_div(job->tiles, 4 * nd_pool_threads());
    return nd_max(1, nd_clamp(even_share, SMALLEST_TASK_BYTES / work, LARGEST_TASK_BYTES / work));
}

static bool walks_against_a_file(const map_job *job) {
    for (int i = 0; i < job->grid.operands; i++)
        if (nd_on_disk(job->arrays[i]->storage) && nd_walks_against_file(&job->grid, i)) return true;
    return false;
}

static nd_status map_box(const void *context, const nd_array *const *boxes) {
    const nd_map_kernel *kernel = context;
    return kernel->loop ? nd_map(kernel, boxes[0], boxes + 1) : nd_copy(boxes[0], boxes[1]);
}

static nd_status run_map(const nd_map_kernel *kernel, const nd_array *out, const nd_array *const *in, bool keep_holes) {
    int64_t size = nd_size(out);
    if (size == 0) return ND_OK;
    map_job job; /* not zeroed: its plan is large, and small arrays would notice */
    nd_stream streams[OPERANDS];
    job.kernel = kernel;
    job.streams = streams;
    job.arrays[0] = out;
    int leader = 0; /* a file is walked in the order in which it is stored */
    bool in_place = false, blocky = false;
    int64_t result_bytes = size * nd_itemsize(out->dtype), bytes = result_bytes;
    for (int i = 0; i < kernel->inputs; i++) {
        job.arrays[1 + i] = in[i];
        in_place |= in[i]->data == out->data;
        blocky |= nd_is_blocky(in[i]->storage);
        nd_span span = nd_span_of(in[i]);
        bytes += span.end - span.begin;
        ND_TRY(nd_stream_open(&streams[1 + i], in[i], ND_READ));
        if (streams[1 + i].storage && !nd_on_disk(job.arrays[leader]->storage) && nd_size(in[i]) == size)
            leader = 1 + i;
    }
    job.on_disk = nd_on_disk(job.arrays[leader]->storage);
    job.write_through = result_bytes >= WRITE_THROUGH_BYTES && bytes >= 2 * WRITE_THROUGH_BYTES && !in_place &&
                        !nd_on_disk(out->storage);

    nd_plan_broadcast(&job.grid, job.arrays, 1 + kernel->inputs);
    nd_plan_sort(&job.grid, leader);
    if (!blocky) nd_plan_merge(&job.grid);
    nd_plan_pad(&job.grid, 2);

    /* Boxes keep no holes, so a sparse file is copied tile by tile in whatever order. */
    job.computes_in_place = !kernel->loop && nd_is_computed(in[0]->storage) && !nd_on_disk(out->storage);
    bool in_boxes = blocky ? !job.computes_in_place
                           : job.on_disk && walks_against_a_file(&job) && !(keep_holes && streams[1].sparse);
    job.keep_holes = keep_holes && !in_boxes;
    ND_OPEN(written, out, job.keep_holes ? ND_WRITE_PARTS : ND_WRITE);
    streams[0] = written;
    if (in_boxes) return nd_each_box(&job.grid, job.arrays, streams, map_box, kernel);

    choose_casts(&job, size);
    int64_t item = widest_item(kernel);
    for (int i = 0; i <= kernel->inputs; i++) item = nd_max(item, nd_itemsize(job.tile_dtypes[i]));
    job.prefetch_to_l1 = nd_cpu_is_intel();
    job.from_memory = size >= UNCACHED_BYTES / item && (job.prefetch_to_l1 || bytes >= ND_QUICK_L3_BYTES);
    choose_tile(&job, item);
    if (!job.dense && !job.computes_in_place)
        job.write_through &= job.cols * nd_itemsize(out->dtype) >= SHORTEST_STREAMED_ROW;
    lay_grid(&job);
    job.tiles_per_task = job.tiles == 1 ? 1 : tiles_per_task(&job, item);
    return nd_parallel(nd_ceil_div(job.tiles, job.tiles_per_task), run_task, &job);
}

static bool is_plain_run(const nd_array *x, nd_dtype dtype, int64_t size) {
    return x->dtype == dtype && !nd_on_disk(x->storage) && nd_size(x) == size && nd_is_contiguous(x, false) &&
           ((uintptr_t)x->data & (uintptr_t)(nd_component_size(dtype) - 1)) == 0;
}

nd_status nd_map(const nd_map_kernel *kernel, const nd_array *out, const nd_array *const *in) {
    /* For small arrays that the kernel can take as they are, planning would be a third of the time. */
    int64_t size = nd_size(out);
    bool small =
        size <= 2 * SMALLEST_TASK_BYTES && size * widest_item(kernel) * kernel->cost <= 2 * SMALLEST_TASK_BYTES;
    bool plain = small && is_plain_run(out, kernel->out_dtype, size);
    const void *data[ND_MAX_INPUTS];
    for (int i = 0; plain && i < kernel->inputs; i++) {
        plain = is_plain_run(in[i], kernel->in_dtypes[i], size);
        data[i] = in[i]->data;
    }
    if (!plain) return run_map(kernel, out, in, false);
    kernel->loop(out->data, data, size, kernel->context);
    return ND_OK;
}

static nd_status copy(const nd_array *out, const nd_array *x, bool keep_holes) {
    int cost = nd_is_computed(x->storage) ? (int)nd_min(x->storage->computation.cost, DEAREST_COST) : 1;
    nd_map_kernel kernel = {.inputs = 1, .cost = cost, .out_dtype = out->dtype, .in_dtypes = {out->dtype}};
    return run_map(&kernel, out, &x, keep_holes);
}

nd_status nd_copy(const nd_array *out, const nd_array *x) { return copy(out, x, false); }

nd_status nd_copy_sparse(const nd_array *out, const nd_array *x) { return copy(out, x, nd_on_disk(out->storage)); }

void nd_swap_components(void *out, const void *const *in, int64_t n, const void *context) {
    nd_dtype dtype = *(const nd_dtype *)context;
    nd_kernels->swap_bytes[nd_size_class(dtype) - nd_is_complex(dtype)](out, in, n << nd_is_complex(dtype), NULL);
}

nd_status nd_swap_bytes(const nd_array *out, const nd_array *x) {
    nd_map_kernel kernel = {nd_swap_components, &x->dtype, 1, 1, x->dtype, {x->dtype}};
    return nd_map(&kernel, out, &x);
}

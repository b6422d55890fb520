#include "expression.h"

#include "runtime/pool.h"

/* Tuned on the benchmarks' "lazy" group. */
enum {
    STRIP_BYTES = 1024,
    BUFFER_BYTES = 2048, /* short rows are joined up to this, since each strip of theirs costs more to read */
    SHORTEST_LONE_ROW_BYTES = 256,
    PREFETCH_BYTES = 4096,
    FULL_STAGED_OPERANDS = 8, /* with more, pieces shrink to bound the memory */
    WORK_BETWEEN_POLLS = 1 << 22,
};

/* An operand's part of the piece that is being filled. */
typedef struct operand {
    nd_tile tile;
    bool in_place;    /* its strips are used where they lie */
    int64_t prefetch; /* the offset from a strip to one that will be needed soon, or 0 */
    const char *ahead;
    struct operand *next_prefetched;
    nd_reader reader;
    nd_block staged;
} operand;

typedef struct {
    const nd_expression *expression;
    int64_t strip_rows, strip_cols;
    int64_t share; /* of a strip's elements, for one step to prefetch */
    operand *operands, *prefetched;
    const void **values; /* of each step, for the present strip */
    char *buffers;
    bool past_cache;
} machine;

static bool is_broadcast(nd_tile t) { return (t.rows > 1 && t.row_stride == 0) || (t.cols > 1 && t.col_stride == 0); }

static bool has_plain_strips(const machine *m, nd_tile tile) {
    return m->strip_rows > 1 ? nd_is_dense(tile) : nd_has_plain_rows(tile);
}

static bool has_equal_strips(const machine *m, nd_tile tile) {
    return (tile.row_stride == 0 || tile.rows <= m->strip_rows) && (tile.col_stride == 0 || tile.cols <= m->strip_cols);
}

static int64_t prefetch_offset(nd_tile tile) {
    int64_t row_bytes = tile.cols * nd_itemsize(tile.dtype);
    if (is_broadcast(tile)) return 0;
    bool is_one_stream = nd_is_dense(tile) || row_bytes > 2 * PREFETCH_BYTES;
    return is_one_stream ? PREFETCH_BYTES : tile.row_stride * nd_ceil_div(PREFETCH_BYTES, row_bytes);
}

/* Whatever would be dear strip by strip is read now. */
static nd_status prepare(const machine *m, operand *x) {
    nd_tile *tile = &x->tile;
    nd_stream *stream = &x->reader.stream;
    x->in_place = has_plain_strips(m, *tile) && nd_read_in_place(&x->reader, *tile);
    x->prefetch = x->in_place ? prefetch_offset(*tile) : 0;
    if (x->in_place) return ND_OK;
    if (has_equal_strips(m, *tile)) {
        *tile = nd_read(&x->reader, nd_subtile(*tile, 0, 0, m->strip_rows, m->strip_cols), true);
        tile->row_stride = tile->col_stride = 0;
        x->in_place = true;
    } else if (nd_is_computed(stream->storage) ||
               (!is_broadcast(*tile) && (stream->storage || nd_is_column_major(*tile)))) {
        nd_tile distinct =
            nd_subtile(*tile, 0, 0, tile->row_stride ? tile->rows : 1, tile->col_stride ? tile->cols : 1);
        ND_TRY(nd_load_dense(stream, &distinct, tile->dtype, &x->staged));
        tile->data = distinct.data;
        if (tile->row_stride) tile->row_stride = distinct.row_stride;
        if (tile->col_stride) tile->col_stride = distinct.col_stride;
        *stream = (nd_stream){0};
        x->in_place = has_plain_strips(m, *tile);
    }
    return nd_task_has_failed() ? nd_poll() : ND_OK;
}

static const void *read_strip(operand *x, int64_t row, int64_t col, const nd_tile *out) {
    if (!x->in_place) return nd_read(&x->reader, nd_subtile(x->tile, row, col, out->rows, out->cols), true).data;
    return nd_element(x->tile, row, col);
}

/* Each step asks for a share of the strips ahead, so that the memory works while the kernels do. */
static void prefetch_share(const machine *m, int64_t n) {
    for (operand *x = m->prefetched; x; x = x->next_prefetched) {
        int64_t bytes = n * nd_itemsize(x->tile.dtype);
        nd_prefetch_to_l2(x->ahead, x->prefetch, bytes);
        x->ahead += bytes;
    }
}

static void convert(const machine *m, const nd_step *step, void *result, int64_t n) {
    int64_t input = step->inputs[0];
    nd_tile from = nd_dense_tile((void *)m->values[input], 1, n, m->expression->steps[input].dtype);
    if (step->kind == ND_STEP_IMAGINARY_PART) {
        from.data += nd_itemsize(step->dtype);
        from.dtype = step->dtype;
    }
    nd_tile_convert(nd_dense_tile(result, 1, n, step->dtype), from);
}

static void check_exponents(const int64_t *exponents, int64_t n) {
    int64_t least = 0;
    for (int64_t i = 0; i < n; i++) least = nd_min(least, exponents[i]);
    if (least < 0)
        nd_fail_task(
            nd_fail(ND_VALUE_ERROR, "an integer cannot be raised to the negative power %lld", (long long)least));
}

static void run_strip(const machine *m, int64_t row, int64_t col, nd_tile out) {
    const nd_step *steps = m->expression->steps;
    const void **values = m->values;
    int64_t n = out.rows * out.cols, last = m->expression->step_count - 1;
    int64_t asked = 0, share = m->share;
    for (operand *x = m->prefetched; x; x = x->next_prefetched) x->ahead = nd_element(x->tile, row, col);
    for (int64_t i = 0; i <= last; i++) {
        const nd_step *step = &steps[i];
        if (step->kind == ND_STEP_READ) {
            values[i] = read_strip(&m->operands[step->inputs[0]], row, col, &out);
            continue;
        }
        if (asked < n) prefetch_share(m, nd_min(share, n - asked));
        asked += share;
        void *result =
            i == last && nd_is_dense(out) && !m->past_cache ? out.data : m->buffers + step->buffer * BUFFER_BYTES;
        if (step->kind == ND_STEP_APPLY)
            step->loop(result,
                       (const void *[]){values[step->inputs[0]], values[step->inputs[1]], values[step->inputs[2]]}, n,
                       step->context);
        else if (step->kind == ND_STEP_CHECK_EXPONENTS)
            check_exponents(values[step->inputs[0]], n);
        else
            convert(m, step, result, n);
        values[i] = result;
    }
    if (m->past_cache && nd_is_dense(out))
        nd_kernels->write_through(out.data, values[last], n * nd_itemsize(out.dtype));
    else if (values[last] != out.data)
        nd_tile_convert(out, nd_dense_tile((void *)values[last], out.rows, out.cols, out.dtype));
}

static nd_status run_strips(const machine *m, nd_tile to) {
    int64_t work = 0, strip_work = m->strip_rows * m->strip_cols * m->expression->source.storage.computation.cost;
    for (int64_t row = 0; row < to.rows; row += m->strip_rows) {
        for (int64_t col = 0; col < to.cols; col += m->strip_cols) {
            run_strip(m, row, col, nd_subtile(to, row, col, m->strip_rows, m->strip_cols));
            if ((work += strip_work) < WORK_BETWEEN_POLLS) continue;
            work = 0;
            ND_TRY(nd_poll());
        }
    }
    return ND_OK;
}

/* Joining rows that lie apart takes a copy, which cannot be prefetched for. */
static bool has_rows_to_leave_apart(const nd_source *source, const nd_patch *patch, nd_tile to) {
    for (int64_t i = 0; i < source->operand_count; i++) {
        nd_tile x = nd_patch_tile(patch, to, &source->operands[i], source->operands[i].strides);
        bool is_apart =
            x.row_stride && nd_has_plain_rows(x) && !nd_is_dense(x) && !nd_is_computed(source->streams[i].storage);
        if (is_apart && x.cols * nd_itemsize(x.dtype) >= SHORTEST_LONE_ROW_BYTES) return true;
    }
    return false;
}

static nd_status fill_piece(machine *m, const nd_patch *patch, nd_tile to, int64_t row, int64_t col) {
    const nd_expression *expression = m->expression;
    const nd_source *source = &expression->source;
    int64_t strip = STRIP_BYTES / expression->widest_item, prepared = 0;
    m->strip_cols = nd_min(to.cols, strip);
    bool joins_rows = 2 * to.cols <= strip && !has_rows_to_leave_apart(source, patch, to);
    m->strip_rows = joins_rows ? BUFFER_BYTES / expression->widest_item / to.cols : 1;

    int64_t computing_steps = nd_max(expression->step_count - source->operand_count, 1);
    m->share = nd_round_up(nd_ceil_div(m->strip_rows * m->strip_cols, computing_steps), 64 / expression->widest_item);
    m->prefetched = NULL;

    nd_status status = ND_OK;
    for (const nd_step *step = expression->steps; prepared < source->operand_count && status == ND_OK; step++) {
        if (step->kind != ND_STEP_READ) continue;
        const nd_array *array = &source->operands[prepared];
        operand *x = &m->operands[prepared];
        x->tile = nd_patch_tile(patch, to, array, array->strides);
        x->tile.data = nd_element(x->tile, row, col);
        x->reader =
            nd_reader_open(&source->streams[prepared++], array->dtype, m->buffers + step->buffer * BUFFER_BYTES);
        x->staged = (nd_block){0};
        status = prepare(m, x);
        if (x->prefetch) x->next_prefetched = m->prefetched, m->prefetched = x;
    }
    if (status == ND_OK) status = run_strips(m, to);
    while (prepared > 0) nd_block_release(&m->operands[--prepared].staged);
    return status;
}

static int64_t largest_piece(const nd_source *source) {
    int64_t staged = 1;
    for (int64_t i = 0; i < source->operand_count; i++)
        staged += source->streams[i].storage ||
                  (source->storage.computation.blocky && source->operands[i].strides[source->ndim - 1]);
    return nd_max(ND_BLOCK_AREA / nd_ceil_div(staged, FULL_STAGED_OPERANDS), STRIP_BYTES);
}

nd_status nd_fill_expression(nd_source *source, const nd_patch *patch, nd_tile to) {
    const nd_expression *expression = (const nd_expression *)source;
    int64_t buffer_bytes = expression->buffer_count * BUFFER_BYTES;
    int64_t operand_bytes = source->operand_count * (int64_t)sizeof(operand);
    nd_block scratch;
    ND_TRY(
        nd_scratch_acquire(&scratch, buffer_bytes + operand_bytes + expression->step_count * (int64_t)sizeof(void *)));
    machine m = {expression, .past_cache = patch->past_cache, .buffers = scratch.data,
                 .operands = (operand *)(scratch.data + buffer_bytes),
                 .values = (const void **)(scratch.data + buffer_bytes + operand_bytes)};

    int64_t area = largest_piece(source);
    int64_t cols = nd_even_piece(to.cols, nd_max(area / to.rows, ND_BLOCK_SIDE)),
            rows = nd_even_piece(to.rows, area / cols);
    nd_status status = ND_OK;
    for (int64_t row = 0; row < to.rows && status == ND_OK; row += rows)
        for (int64_t col = 0; col < to.cols && status == ND_OK; col += cols)
            status = fill_piece(&m, patch, nd_subtile(to, row, col, rows, cols), row, col);
    nd_block_release(&scratch);
    return status;
}

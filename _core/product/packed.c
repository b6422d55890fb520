#include "packed.h"

#include "os/cpu.h"
#include "storage/memory.h"

#define BLOCK_SHARE_OF_L2 2 /* the rest is for a, c and what is on its way */
#define FEW_ROWS 128        /* with so few, the next block arrives early, and blocks are halved to leave it room */
#define MOST_ROWS_TO_ASK_AHEAD                                                                                         \
    256 /* with more, packing hardly shows, and an early block crowds out the present one                              \
         */
#define LARGEST_UNPACKED (28 * ND_KIB) /* an operand that stays in the L1 cache gains nothing by packing */
#define SLOWEST_PACE 4                 /* lines a turn: asking in fewer turns interrupts the arithmetic less */

static int64_t block_bytes(void) {
    static _Atomic int64_t l2; /* asking can take a trip to the hypervisor */
    if (!l2) l2 = nd_clamp(nd_cpu_l2_bytes(), 256 * ND_KIB, 2 * ND_MIB);
    return l2 / BLOCK_SHARE_OF_L2;
}

/* Where the packed operands of a slice lie. */
typedef struct {
    const nd_packed_kernels *kernels;
    int64_t width, block_cols;         /* the columns of b in a strip, and in a block */
    int64_t left_stride, right_stride; /* from strip to strip */
    int64_t left_bytes;
} layout;

static layout layout_of(nd_dtype dtype, int64_t rows, int64_t cols, int64_t depth) {
    int64_t item = nd_itemsize(dtype), vector = nd_kernels->vector_bytes;
    layout l = {nd_kernels->packed[dtype], .width = vector / item};
    l.left_stride = nd_staggered(depth * l.kernels->left_width * item);
    l.right_stride = nd_staggered(depth * vector << nd_is_complex(dtype));
    l.left_bytes = nd_ceil_div(rows, l.kernels->left_width) * l.left_stride;
    int64_t strips = nd_ceil_div(cols, l.width),
            blocks = nd_ceil_div(strips * l.right_stride, block_bytes() >> (rows <= FEW_ROWS));
    l.block_cols = nd_round_up(nd_ceil_div(strips, blocks), ND_BLOCK_VECTORS) * l.width;
    return l;
}

/* A smaller slice may have a larger block, since it is cut into fewer. */
int64_t nd_packing_bytes(nd_dtype dtype, int64_t rows, int64_t cols, int64_t depth) {
    layout l = layout_of(dtype, rows, cols, depth);
    return l.left_bytes +
           nd_min(nd_ceil_div(cols, l.width) * l.right_stride, block_bytes() + ND_BLOCK_VECTORS * l.right_stride);
}

/* Spreads the asking for a tile over so many of the kernel's turns. */
static nd_upcoming upcoming(nd_tile tile, int64_t turns) {
    if (nd_is_column_major(tile)) tile = nd_transposed(tile);
    if (tile.rows == 0 || tile.cols == 0 || tile.col_stride != nd_itemsize(tile.dtype)) return (nd_upcoming){0};
    if (nd_is_dense(tile)) tile = nd_dense_tile(tile.data, 1, tile.rows * tile.cols, tile.dtype);
    int64_t bytes = tile.cols * tile.col_stride, lines = tile.rows * (bytes / 64 + 1);
    return (nd_upcoming){
        (uintptr_t)tile.data, 0,         bytes + (((uintptr_t)tile.data | (uint64_t)tile.row_stride) % 64 ? 48 : 0),
        tile.row_stride,      tile.rows, nd_max(nd_ceil_div(lines, turns), SLOWEST_PACE)};
}

typedef struct {
    const nd_block_product *slice;
    const nd_workspace *space;
    layout layout;
    bool gram;
    int64_t first_packed_row; /* of a */
} job;

static bool is_small(nd_tile x) { return nd_has_plain_rows(x) && x.rows * nd_abs(x.row_stride) <= LARGEST_UNPACKED; }

static bool serves_unpacked(nd_tile b, int64_t width) {
    return is_small(b) && b.cols % width == 0 && !nd_is_complex(b.dtype);
}

/* A left operand with plain rows is as good as packed, but the kernel reads whole bands, so a short last one is padded.
 */
static void pack_left(job *j) {
    const nd_packed_kernels *kernels = j->layout.kernels;
    nd_tile a = j->slice->a;
    bool whole = nd_is_column_major(a) &&
                 !(j->gram ? serves_unpacked(j->slice->b, j->layout.width) : is_small(nd_transposed(a)));
    j->first_packed_row = whole ? 0 : a.rows & -kernels->band_rows;
    a = nd_subtile(a, j->first_packed_row, 0, a.rows, a.cols);
    if (a.rows > 0) kernels->pack_left(j->space->scratch, j->layout.left_stride, &a);
}

/* The block `b`, which begins at column `first`. */
static nd_strips pack_right(const job *j, nd_tile b, int64_t first) {
    const layout *l = &j->layout;
    int64_t vector = nd_kernels->vector_bytes;
    if (j->gram && j->first_packed_row == 0 && !nd_is_complex(b.dtype))
        return (nd_strips){j->space->scratch + first / l->width * l->left_stride, vector, l->left_stride};
    if (serves_unpacked(b, l->width)) return (nd_strips){b.data, b.row_stride, vector};
    char *to = j->space->scratch + l->left_bytes;
    l->kernels->pack_right(to, l->right_stride, &b, j->slice->a.conjugated);
    return (nd_strips){to, vector, l->right_stride};
}

/* Widths are powers of two, and dividing by one for each band would show. */
static int64_t strip_of(int64_t position, int64_t width) { return position >> __builtin_ctzll((uint64_t)width); }

static void aim_at_row(nd_band *band, const job *j, int64_t row) {
    const nd_tile *a = &j->slice->a;
    int64_t item = nd_itemsize(a->dtype), width = j->layout.kernels->left_width, packed = row - j->first_packed_row;
    band->a = packed < 0 ? (nd_strided){nd_element(*a, row, 0), a->row_stride, a->col_stride}
                         : (nd_strided){j->space->scratch + strip_of(packed, width) * j->layout.left_stride +
                                            (packed & (width - 1)) * item,
                                        item, width * item};
}

static void multiply_block(const job *j, int64_t first) {
    const nd_block_product *p = j->slice;
    const layout *l = &j->layout;
    nd_tile b = nd_columns(p->b, first, l->block_cols);
    int64_t end = first + b.cols, rows = l->kernels->band_rows;
    int64_t top = p->part == ND_LOWER_PART ? first & -rows : 0, bottom = p->part == ND_UPPER_PART ? end : p->c.rows;
    nd_strips strips = pack_right(j, b, first);
    nd_band band = {
        .b = strips, .c_stride = p->c.row_stride, .depth = b.rows, .alpha = p->alpha[0], .accumulate = p->accumulate};

    /* The hardware foresees one stream, so a packed `a` is left to it. Rows are asked for a band ahead. */
    int64_t turns = nd_ceil_div(b.cols, ND_BLOCK_VECTORS * l->width) * nd_ceil_div(b.rows, ND_TURN_TERMS);
    bool rows_apart =
        j->first_packed_row > 0 && !nd_is_column_major(p->a) && !is_small(p->a) && !(j->gram && b.cols == p->b.cols);
    nd_upcoming next_rows = rows_apart ? upcoming(nd_subtile(p->a, 0, 0, rows, b.rows), turns) : (nd_upcoming){0};
    nd_tile next_b =
        end < p->b.cols ? nd_columns(p->b, end, l->block_cols) : nd_columns(j->space->next_b, 0, l->block_cols);
    if (p->c.rows <= MOST_ROWS_TO_ASK_AHEAD)
        band.upcoming[1] = upcoming(next_b, nd_ceil_div(bottom - top, rows) * turns);

    for (int64_t row = top; row < bottom; row += rows) {
        int64_t skipped = p->part == ND_UPPER_PART ? strip_of(nd_max(row - first, 0), l->width) : 0;
        int64_t from = first + skipped * l->width;
        int64_t to = p->part == ND_LOWER_PART ? nd_min(end, (row + rows + l->width - 1) & -l->width) : end;
        aim_at_row(&band, j, row);
        band.b.data = strips.data + skipped * strips.strip_stride;
        band.c = p->c.data + row * p->c.row_stride + from * nd_itemsize(b.dtype);
        band.rows = nd_min(rows, p->c.rows - row);
        band.cols = to - from;
        band.upcoming[0] = next_rows;
        band.upcoming[0].row += (uintptr_t)((row + rows) * p->a.row_stride);
        l->kernels->multiply(&band);
    }
}

void nd_multiply_packed(const nd_block_product *p, const nd_workspace *space) {
    job j = {p, space, layout_of(p->b.dtype, p->c.rows, p->c.cols, p->a.cols), nd_same_tile(p->a, nd_transposed(p->b))};
    pack_left(&j);
    for (int64_t first = 0; first < p->c.cols; first += j.layout.block_cols) multiply_block(&j, first);
}

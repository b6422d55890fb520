/* Vectors run along the rows, so nothing is transposed or added across lanes. A reflector is I - gain * u @ u.H, where
 * u has a `head` in one row of the top, and the block's own column below it.
 *
 * The top starts empty. Were it taken for rows of zeros, Q would have parts in those, and lose its orthogonality as
 * Gram-Schmidt does. So a column whose row of the top is still empty *borrows* a row of the block for its head, and
 * that row then moves up. */
#include "fold.h"

#include <float.h>

#include "multiples.h"

enum {
    ROWS = ND_FOLD_ROWS,
    REGISTER_ROWS = (VECTOR_BYTES == 64 ? 8 : 4) / PARTS,
    GROUP = REGISTER_ROWS < WIDTH ? REGISTER_ROWS : WIDTH, /* reflectors that are applied together */
    CHAINS = 8,                                            /* that hide the latency of an addition */
    LARGEST_EXPONENT = (BITS == 32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 2,
};

/* Columns have about unit size, so a squared norm under this is far below their rounding errors. */
#define NEGLIGIBLE (BITS == 32 ? 0x1p-80 : 0x1p-900)

typedef struct {
    scalar overlaps[GROUP]; /* u.H @ the earlier reflectors of its group */
    scalar head;
    T gain; /* zero for the identity */
} note;

typedef U Bits __attribute__((vector_size(VECTOR_BYTES)));

/* Some strips, with their part of the top. */
typedef struct {
    char *top, *block;
    int64_t row_stride, strip_stride;
} panel;

INLINE panel panel_at(const nd_fold_columns *c, int64_t first) {
    return (panel){c->top + first * ITEM_BYTES, c->block + first / WIDTH * c->strip_stride, c->row_stride,
                   c->strip_stride};
}

INLINE V *strip_of(panel p, int strip) { return (V *)(p.block + strip * p.strip_stride); }
INLINE V *top_row(panel p, int64_t row) { return (V *)(p.top + row * p.row_stride); }
INLINE const T *element(const V *v, int index) { return (const T *)v + index * PARTS; }

INLINE int strips_from(const nd_fold_columns *c, int64_t first) {
    return (int)nd_min(nd_ceil_div(c->count - first, WIDTH), ND_FOLD_STRIPS);
}

/* Zeros before an element. */
INLINE V from_element(V v, int index) {
    V lanes = {0};
    for (int lane = 0; lane < LANES; lane++) lanes[lane] = (T)lane;
    return (V)((Bits)v & (Bits)(lanes >= (T)(index * PARTS)));
}

INLINE V larger(V a, V b) {
    Bits first = (Bits)(a > b);
    return (V)((first & (Bits)a) | (~first & (Bits)b));
}

/* Brings the columns whose `peaks` are the largest so far back to about unit size. */
static void rescale(V *scales, V peaks, panel p, int64_t top_rows) {
    V ratios = splat(1);
    for (int lane = 0; lane < LANES; lane++) {
        T old = (*scales)[lane];
        if (old != 0 && !(peaks[lane] * old >= 4)) continue;
        int64_t exponent = peaks[lane] > 0 ? M(ilogb)(peaks[lane]) : -LARGEST_EXPONENT;
        (*scales)[lane] = M(ldexp)(1, (int)-nd_clamp(exponent, -LARGEST_EXPONENT, LARGEST_EXPONENT));
        if (old != 0) ratios[lane] = (*scales)[lane] / old;
    }
    for (int64_t row = 0; row < top_rows; row++) *top_row(p, row) *= ratios;
}

static void load_strip(const nd_fold_columns *columns, int64_t first, nd_tile rows, int64_t top_rows) {
    panel p = panel_at(columns, first);
    V *restrict strip = strip_of(p, 0), *scales = (V *)columns->scales + first / WIDTH, peaks = {0};
    int64_t lanes = nd_min(columns->count - first, WIDTH) * PARTS;
    const char *from = rows.data + first * ITEM_BYTES;
    for (int64_t i = 0; i < rows.rows; i++, from += rows.row_stride)
        strip[i] = lanes == LANES ? load(from) : load_part(from, lanes);
    for (int64_t i = rows.rows; i < ROWS; i++) strip[i] = (V){0};
    for (int i = 0; i < ROWS; i += 4) {
        V sizes[4];
        UNROLLED
        for (int k = 0; k < 4; k++) sizes[k] = (V)((Bits)strip[i + k] & ~(Bits)splat(-(T)0));
        peaks = larger(peaks, larger(larger(sizes[0], sizes[1]), larger(sizes[2], sizes[3])));
    }
    if (PARTS == 2) peaks = larger(peaks, swap_components(peaks));
    if (lane_bits((V)((*scales == 0) | (peaks * *scales >= 4)))) rescale(scales, peaks, p, top_rows);
    V scale = *scales;
    for (int i = 0; i < ROWS; i++) strip[i] *= scale;
}

static void load_strips(const nd_fold_columns *columns, int64_t first, nd_tile rows, int64_t top_rows) {
    for (int strip = 0; strip < strips_from(columns, first); strip++)
        load_strip(columns, first + strip * WIDTH, rows, top_rows);
}

/* The row of the block that a column borrows; negative if it needs none. */
INLINE int64_t borrowed_row(const nd_fold *f, int64_t column) { return column - f->earlier_rows; }

/* The reflectors from `first` on. Going back, the last of them comes first. */
INLINE void reflect(const nd_fold *f, int64_t first, panel p, int strips, bool back) {
    const note *notes = (const note *)f->notes + first;
    const V *u = strip_of(panel_at(&f->pivots, first), 0);
    const T *tails = element(u, (int)(first % WIDTH));
    V *block[ND_FOLD_STRIPS], w[GROUP][ND_FOLD_STRIPS];
    UNROLLED
    for (int s = 0; s < strips; s++) block[s] = strip_of(p, s);
    UNROLLED
    for (int j = 0; j < GROUP; j++) {
        nd_prefetch((const char *)top_row(p, first + j), 0, strips * VECTOR_BYTES);
        w[j][0] = w[j][1] = w[j][2] = (V){0};
    }
    for (int64_t i = 0; i < ROWS; i++) {
        UNROLLED
        for (int j = 0; j < GROUP; j++) {
            UNROLLED
            for (int s = 0; s < strips; s++)
                w[j][s] = add_conjugate_multiple(w[j][s], tails + i * LANES + j * PARTS, block[s][i]);
        }
    }
    UNROLLED
    for (int step = 0; step < GROUP; step++) {
        int j = back ? GROUP - 1 - step : step;
        V *top = top_row(p, first + j);
        UNROLLED
        for (int s = 0; s < strips; s++) {
            V sum = add_conjugate_multiple(w[j][s], notes[j].head, top[s]);
            UNROLLED
            for (int k = 0; k < step; k++)
                sum = back ? add_conjugate_multiple(sum, notes[GROUP - 1 - k].overlaps[j], w[GROUP - 1 - k][s])
                           : add_multiple(sum, notes[j].overlaps[k], w[k][s]);
            w[j][s] = sum * -notes[j].gain;
            top[s] = add_multiple(top[s], notes[j].head, w[j][s]);
        }
    }
    for (int64_t i = 0; i < ROWS; i++) {
        V row[ND_FOLD_STRIPS];
        UNROLLED
        for (int s = 0; s < strips; s++) row[s] = block[s][i];
        UNROLLED
        for (int j = 0; j < GROUP; j++) {
            UNROLLED
            for (int s = 0; s < strips; s++) row[s] = add_multiple(row[s], tails + i * LANES + j * PARTS, w[j][s]);
        }
        UNROLLED
        for (int s = 0; s < strips; s++) block[s][i] = row[s];
    }
}

/* Functions of their own, so that each has all the registers. */
#define REFLECTING(name, strips, back)                                                                                 \
    __attribute__((noinline)) static void name(const nd_fold *f, int64_t first, const panel *p) {                      \
        reflect(f, first, *p, strips, back);                                                                           \
    }
REFLECTING(reflect_one, 1, false)
REFLECTING(reflect_two, 2, false)
REFLECTING(reflect_three, 3, false)
REFLECTING(restore_one, 1, true)
REFLECTING(restore_two, 2, true)
REFLECTING(restore_three, 3, true)

static void exchange_borrowed_rows(const nd_fold *f, int64_t first, panel p, int strips) {
    for (int64_t column = first; column < nd_min(first + GROUP, f->pivots.count); column++) {
        int64_t row = borrowed_row(f, column);
        for (int s = 0; s < strips && row >= 0 && row < ROWS; s++) {
            V held = top_row(p, column)[s];
            top_row(p, column)[s] = strip_of(p, s)[row];
            strip_of(p, s)[row] = held;
        }
    }
}

/* Skipping identities is what makes a fold of triangles cost a third of a dense one. */
static void apply_group(const nd_fold *f, int64_t first, panel p, int strips, bool back) {
    static void (*const variants[2][ND_FOLD_STRIPS])(const nd_fold *, int64_t, const panel *) = {
        {reflect_one, reflect_two, reflect_three}, {restore_one, restore_two, restore_three}};
    bool acts = false, borrows = borrowed_row(f, first) >= 0;
    for (int j = 0; j < GROUP; j++) acts |= ((const note *)f->notes)[first + j].gain != 0;
    if (borrows && back) exchange_borrowed_rows(f, first, p, strips);
    if (acts) variants[back][strips - 1](f, first, &p);
    if (borrows && !back) exchange_borrowed_rows(f, first, p, strips);
}

/* A column's adjoint times the strip, over the rows from `begin`. */
INLINE V column_overlaps(const V *strip, int column, int64_t begin) {
    V sums[CHAINS] = {0};
    int64_t i = begin;
    for (; i % CHAINS; i++) sums[0] = add_conjugate_multiple(sums[0], element(strip + i, column), strip[i]);
    for (; i < ROWS; i += CHAINS) {
        UNROLLED
        for (int k = 0; k < CHAINS; k++)
            sums[k] = add_conjugate_multiple(sums[k], element(strip + i + k, column), strip[i + k]);
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

/* The gain is that of the head as it is rounded, which keeps the reflector orthogonal. */
INLINE void aim(note *h, const T *pivot, double squares) {
    double size = PARTS == 1 ? fabs(pivot[0]) : hypot(pivot[0], pivot[PARTS - 1]);
    double norm = sqrt(size * size + squares), head_squares = 0;
    for (int part = 0; part < PARTS; part++) {
        double phase = PARTS == 1 ? copysign(1.0, pivot[0]) : size > NEGLIGIBLE ? pivot[part] / size : part == 0;
        h->head[part] = (T)(pivot[part] + phase * norm);
        head_squares += (double)h->head[part] * h->head[part];
    }
    h->gain = (T)(2 / (head_squares + squares));
}

static void factor_column(const nd_fold *f, int64_t column, panel p) {
    note *h = memset((note *)f->notes + column, 0, sizeof *h);
    int64_t borrowed = borrowed_row(f, column), below = nd_max(borrowed + 1, 0);
    if (column >= f->pivots.count || borrowed >= ROWS) return;
    nd_prefetch_to_l2(f->upcoming, column * f->upcoming_step, f->upcoming_bytes);

    int j = (int)(column % WIDTH);
    V *strip = strip_of(p, 0), *top = top_row(p, column), *heads = borrowed < 0 ? top : strip + borrowed;
    V overlaps = column_overlaps(strip, j, below);
    T squares = overlaps[j * PARTS];
    if (!(squares < NEGLIGIBLE)) aim(h, element(heads, j), squares);
    overlaps = add_conjugate_multiple(overlaps, h->head, *heads);
    memcpy(h->overlaps, element(&overlaps, j / GROUP * GROUP), sizeof h->overlaps);

    V w = h->gain != 0 ? overlaps * -h->gain : (V){0}, later = from_element(w, j + 1), old_heads = *heads;
    UNROLLED
    for (int64_t i = below; i < ROWS; i++) strip[i] = add_multiple(strip[i], element(strip + i, j), later);
    *top = from_element(add_multiple(old_heads, h->head, w), j);
    if (borrowed < 0) return;
    memset((T *)heads + j * PARTS, 0, (size_t)(WIDTH - j) * ITEM_BYTES);
    memcpy((T *)heads + j * PARTS, h->head, sizeof h->head);
    memset(h->head, 0, sizeof h->head);
}

static void apply_groups(const nd_fold *f, int64_t begin, int64_t end, panel p, int strips) {
    for (int64_t group = begin; group < end && strips > 0; group += GROUP) apply_group(f, group, p, strips, false);
}

static void factor(const nd_fold *f, int64_t first) {
    int strips = strips_from(&f->pivots, first);
    apply_groups(f, 0, first, panel_at(&f->pivots, first), strips);
    for (; strips > 0; first += WIDTH) {
        for (int j = 0; j < WIDTH; j++) factor_column(f, first + j, panel_at(&f->pivots, first));
        if (--strips > 0) apply_groups(f, first, first + WIDTH, panel_at(&f->pivots, first + WIDTH), strips);
    }
}

static void carry(const nd_fold *f, const nd_fold_columns *others, int64_t first) {
    panel p = panel_at(others, first);
    int strips = strips_from(others, first);
    apply_groups(f, 0, f->pivots.count, p, strips);
    for (int s = 0; s < strips; s++) {
        V sums[CHAINS] = {0}, *norms = top_row(p, f->pivots.count) + s, squares = {0};
        for (int i = 0; i < ROWS; i += CHAINS) {
            UNROLLED
            for (int k = 0; k < CHAINS; k++) sums[k] += strip_of(p, s)[i + k] * strip_of(p, s)[i + k];
        }
        for (int k = 0; k < CHAINS; k++) squares += sums[k];
        if (PARTS == 2) squares += swap_components(squares);
        for (int lane = 0; lane < LANES; lane += PARTS)
            (*norms)[lane] = (T)sqrt((double)(*norms)[lane] * (*norms)[lane] + squares[lane]);
    }
}

static void unfold(const nd_fold *f, int64_t first) {
    V block[ND_FOLD_STRIPS][ROWS + 1];
    panel home = panel_at(&f->pivots, first), p = {home.top, (char *)block, home.row_stride, sizeof *block};
    int strips = strips_from(&f->pivots, first);
    memset(block, 0, (size_t)strips * sizeof *block);
    for (int64_t group = first + strips * WIDTH - GROUP; group >= 0; group -= GROUP) {
        int skipped = (int)nd_max(group - first, 0) / WIDTH; /* they are zero so far */
        panel rest = {(char *)(top_row(p, 0) + skipped), (char *)block[skipped], p.row_stride, p.strip_stride};
        apply_group(f, group, rest, strips - skipped, true);
    }
    for (int s = 0; s < strips; s++) memcpy(strip_of(home, s), block[s], ROWS * sizeof(V));
}

static void unscale(double *row, const nd_fold_columns *columns, int64_t index) {
    const T *values = (const T *)(columns->top + index * columns->row_stride), *scales = columns->scales;
    for (int64_t i = 0; i < columns->count * PARTS; i++) row[i] = (double)values[i] / scales[i];
}

static const nd_fold_kernels kernels = {sizeof(note), load_strips, factor, carry, unfold, unscale};

void install(nd_kernel_table *table) { table->fold[DTYPE] = &kernels; }

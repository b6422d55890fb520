#include "held.h"

#include "runtime/lapack.h"
#include "update.h"

#define SHARE_OF_ROOM 2 /* the rest is for the products, and for the pages that they read */
#define NARROWEST 64
#define WIDEST 2048     /* reading is then a small share of the time, even from a slow disk */
#define MOVED_LINES 256 /* by one task */

int64_t nd_held_width(nd_tile a) {
    int64_t fitting = nd_memory_room() / SHARE_OF_ROOM / (a.rows * nd_itemsize(a.dtype));
    return nd_round_up(nd_even_piece(a.cols, nd_clamp(fitting / NARROWEST * NARROWEST, NARROWEST, WIDEST)), NARROWEST);
}

/* Both have plain rows. */
typedef struct {
    nd_tile home, held;
    const nd_stream *stream;
    nd_access access;
} move;

static nd_status move_lines(void *context, int64_t task) {
    const move *m = context;
    int64_t begin = task * MOVED_LINES, end = begin + MOVED_LINES;
    nd_stream stream = *m->stream;
    if (m->access == ND_READ)
        nd_load(&stream, nd_row_range(m->held, begin, end), nd_row_range(m->home, begin, end));
    else
        nd_store(&stream, nd_row_range(m->home, begin, end), nd_row_range(m->held, begin, end));
    return ND_OK;
}

static nd_status move_panel(nd_tile home, nd_tile held, nd_access access, const nd_means *means) {
    if (!nd_is_row_major(home)) home = nd_transposed(home), held = nd_transposed(held);
    move m = {home, held, nd_stream_of(means, home), access};
    return nd_run_tasks(nd_ceil_div(home.rows, MOVED_LINES), means->threads, move_lines, &m);
}

static nd_tile panel_of(const nd_held_method *m, nd_tile x, int64_t first) {
    return nd_subtile(x, m->part == ND_LOWER_PART ? first : 0, first, x.rows, m->width);
}

static nd_status take_panel(const nd_held_method *m, int64_t first, char *memory) {
    nd_tile home = panel_of(m, m->a, first);
    nd_tile held = (nd_is_row_major(home) ? nd_dense_tile : nd_dense_matrix)(memory, home.rows, home.cols, home.dtype);
    ND_TRY(move_panel(panel_of(m, m->source, first), held, ND_READ, &m->means));
    ND_TRY(m->factor(m, (nd_range){first, first + home.cols}, held));
    return move_panel(home, held, ND_WRITE, &m->means);
}

nd_status nd_factor_held_panels(const nd_held_method *m) {
    nd_status status = ND_OK;
    for (int64_t first = 0; first < m->a.cols && status == ND_OK; first += m->width) {
        nd_tile home = panel_of(m, m->a, first);
        nd_block memory;
        ND_TRY(nd_scratch_acquire(&memory, home.rows * home.cols * nd_itemsize(home.dtype)));
        status = take_panel(m, first, memory.data);
        nd_block_release(&memory);
    }
    return status;
}

#include "broad.h"

#include <math.h>

enum {
    STAGED_SIDE_OF_FLOAT32 = 1024, /* a tile that is buffered or mirrored, which is then 4 MiB or so */
    STAGED_SIDE_OF_WIDER = 768,
    MIRRORED_SIDE = 256, /* if there is little arithmetic, a tile is mirrored while it is in the L2 cache */
    SIDE_UNIT = 16,      /* of the kernels' register blocks */
    SLICE_UNIT = 8,
    EXTRA_ROWS = 10, /* a tile costs as if it were so much larger: for packing b, */
    EXTRA_COLS = 40, /* and for reading a. Threads that write the same rows also prefetch each other's cache lines */
    SMALLEST_TASK = 400000,      /* multiplications: 10 microseconds, of which handing it over takes one */
    UNEVEN_TASKS_PER_THREAD = 8, /* with so many, one more hardly shows */
    DEEP_ASPECT = 8,             /* a summed axis so many times the result's side is shared out in chunks, */
    WANTED_CHUNKS = 64,          /* so many of them, */
    SHORTEST_CHUNK = 512,        /* if none is shorter than this. Adding one to its total costs as much as 30 terms */
};

static int64_t even_pieces(int64_t length, int64_t pieces, int64_t unit) {
    return nd_round_up(nd_ceil_div(length, pieces), unit);
}

void nd_cut_depth(nd_product_plan *plan, int64_t slice, int64_t slices) {
    int64_t k = plan->a.cols, chunks = nd_ceil_div(k, slice * slices), items = nd_plan_size(&plan->batch);
    int64_t shortest = nd_max(SHORTEST_CHUNK, DEEP_ASPECT * nd_max(plan->out.rows, plan->out.cols));
    if (!plan->alone && k >= 2 * shortest && chunks < WANTED_CHUNKS / items) {
        int64_t even = 2;
        while (even < chunks || (even < WANTED_CHUNKS / items && k / even >= 2 * shortest)) even *= 2;
        chunks = even;
    }
    int64_t chunk = even_pieces(k, chunks, SLICE_UNIT);
    plan->slice = even_pieces(chunk, nd_ceil_div(chunk, slice), SLICE_UNIT);
    nd_set_chunk(plan, chunk);
}

static int64_t largest_side(const nd_product_plan *plan) {
    bool revisited = !plan->in_place || plan->a.cols > plan->chunk || plan->mirrored;
    int64_t side = !revisited                      ? ND_LARGEST_TILE_SIDE
                   : nd_itemsize(plan->dtype) == 4 ? STAGED_SIDE_OF_FLOAT32
                                                   : STAGED_SIDE_OF_WIDER;
    bool mirrored_in_memory = plan->mirrored && !plan->streams[ND_PRODUCT_OUT]->storage;
    return mirrored_in_memory ? nd_clamp(2 * plan->a.cols, MIRRORED_SIDE, side) : side;
}

static bool balances(int64_t tasks, int64_t threads) {
    return tasks % threads == 0 || tasks >= UNEVEN_TASKS_PER_THREAD * threads;
}

typedef struct {
    int64_t down, across;
} grid;

/* The grid of at least so many tiles each way that finishes first, given `copies` of each tile. */
static grid share_whole(const nd_product_plan *plan, grid least, int64_t copies, int64_t threads,
                        int64_t smallest_side) {
    int64_t m = plan->out.rows, n = plan->out.cols, tasks = least.down * least.across * copies;
    if (threads == 1 || tasks >= UNEVEN_TASKS_PER_THREAD * threads) return least;
    int64_t wanted = nd_ceil_div(nd_round_up(tasks, threads), copies), shortest = INT64_MAX;
    grid best = least;
    for (int64_t across = least.across; across <= nd_clamp(n / smallest_side, least.across, wanted); across++) {
        int64_t down = nd_clamp(wanted / across, least.down, m / smallest_side);
        int64_t waves = nd_ceil_div(down * across * copies, threads);
        int64_t time = waves * (nd_ceil_div(m, down) + EXTRA_ROWS) * (nd_ceil_div(n, across) + EXTRA_COLS);
        if (time < shortest) shortest = time, best = (grid){down, across};
    }
    return best;
}

/* Tiles on the diagonal count half. */
static grid share_triangle(int64_t order, int64_t down, int64_t copies, int64_t threads, int64_t smallest_side) {
    if (threads > 1 && (down > 1 || !balances(copies, threads)))
        while (!balances(down * down * copies, 2 * threads) && order / (down + 1) >= smallest_side) down++;
    return (grid){down, down};
}

void nd_cut_result(nd_product_plan *plan, int64_t threads, int64_t smallest_side) {
    int64_t m = plan->out.rows, n = plan->out.cols, items = nd_plan_size(&plan->batch), copies = items * plan->slots;
    double work = (double)m * (double)n * (double)plan->a.cols;
    threads = (int64_t)fmax(1, fmin(work * (double)items / SMALLEST_TASK, (double)threads));
    grid tiles = {nd_ceil_div(m, largest_side(plan)), nd_ceil_div(n, largest_side(plan))};
    tiles = plan->part == ND_WHOLE ? share_whole(plan, tiles, copies, threads, smallest_side)
                                   : share_triangle(m, tiles.down, copies, threads, smallest_side);
    nd_set_tiles(plan, even_pieces(m, tiles.down, SIDE_UNIT), even_pieces(n, tiles.across, SIDE_UNIT));
    plan->items_per_task = (int64_t)(SMALLEST_TASK / work);
}

#include "tally.h"

#include <string.h>

#include "access/flat.h"
#include "access/lookup.h"
#include "runtime/split.h"

#define BLOCK 1024
#define CHUNK (256 * BLOCK)
#define CELL_BUDGET (16 * ND_MIB) /* for the copies of the totals that tasks count into */
#define MOST_SLOTS 64             /* such copies */

typedef struct {
    const nd_array *totals;
    const nd_stream *table; /* of the totals */
    nd_flat x, weights;
    bool weighted;
    const double *edges;
    int64_t size, bins, slots, cell_bytes, batch_size;
    char *spare_cells; /* cell 0 is `totals` itself */
} tally_job;

/* Threads must not share a cache line. */
static int64_t cell_pitch(const tally_job *job) { return nd_round_up(job->cell_bytes, 128); }

static void *cell_data(const tally_job *job, int64_t cell) {
    return cell == 0 ? job->totals->data : job->spare_cells + (cell - 1) * cell_pitch(job);
}

/* Guesses as if the edges were evenly spaced, and searches only if the edges disagree. */
static void find_bins(const tally_job *job, int64_t *bins, const double *values, int64_t n) {
    const double *edges = job->edges;
    double first = edges[0], last = edges[job->bins], scale = (double)job->bins / (last - first);
    for (int64_t i = 0; i < n; i++) {
        double value = values[i], guess = (value - first) * scale;
        if (!(value >= first && value <= last)) {
            bins[i] = -1;
            continue;
        }
        int64_t bin = guess < (double)job->bins ? (int64_t)guess : job->bins - 1;
        if (value < edges[bin] || value >= edges[bin + 1]) {
            bin = 0;
            for (int64_t left = job->bins; left > 1; left -= left / 2)
                bin += edges[bin + left / 2] <= value ? left / 2 : 0;
        }
        bins[i] = bin;
    }
}

static void add_weight(double *total, double weight) {
    double sum = total[0] + weight, taken = sum - total[0], lost = (total[0] - (sum - taken)) + (weight - taken);
    total[0] = sum;
    total[1] += lost == lost ? lost : 0;
}

/* Reads the bin and the weight of each element, a block at a time. */
typedef struct {
    nd_reader values, weights;
    const int64_t *bins;
    const double *weight; /* NULL without weights */
    double value_buffer[BLOCK], weight_buffer[BLOCK];
    int64_t bin_buffer[BLOCK];
} entries;

static void open_entries(entries *entries, const tally_job *job) {
    entries->values = job->edges ? nd_reader_open(&job->x.stream, ND_F64, entries->value_buffer)
                                 : nd_reader_open(&job->x.stream, ND_I64, entries->bin_buffer);
    entries->weights = nd_reader_open(&job->weights.stream, ND_F64, entries->weight_buffer);
}

static void read_entries(entries *entries, const tally_job *job, int64_t first, int64_t n) {
    const void *block = nd_flat_read(&job->x, &entries->values, first, n);
    if (job->edges) find_bins(job, entries->bin_buffer, block, n);
    entries->bins = job->edges ? entries->bin_buffer : block;
    entries->weight = job->weighted ? nd_flat_read(&job->weights, &entries->weights, first, n) : NULL;
}

static inline void add_entry(char *total, const double *weights, int64_t i) {
    if (weights)
        add_weight((double *)total, weights[i]);
    else
        ++*(int64_t *)total;
}

static nd_status tally_chunk(void *context, int64_t group, int64_t chunk, int64_t cell) {
    const tally_job *job = context;
    char *totals = cell_data(job, cell);
    if (chunk < job->slots && cell > 0) memset(totals, 0, (size_t)job->cell_bytes);
    entries entries;
    open_entries(&entries, job);
    for (int64_t first = chunk * CHUNK; first < nd_min((chunk + 1) * CHUNK, job->size); first += BLOCK) {
        int64_t n = nd_min(BLOCK, job->size - first);
        read_entries(&entries, job, first, n);
        const int64_t *bins = entries.bins;
        const double *weight = entries.weight;
        for (int64_t i = 0, count = job->bins; i < n; i++)
            if (bins[i] >= 0 && bins[i] < count) add_entry(totals + bins[i] * (weight ? 16 : 8), weight, i);
        if (entries.values.stream.storage || job->table->storage) ND_TRY(nd_poll());
    }
    return ND_OK;
}

/* Entries on their way to totals that are too many to be resident. */
typedef struct {
    char *totals;
    int64_t *offsets;
    double *weights;
} batch;

static void add_chosen(void *context, const int64_t *which, int64_t n) {
    const batch *batch = context;
    for (int64_t i = 0; i < n; i++) add_entry(batch->totals + batch->offsets[which[i]], batch->weights, which[i]);
}

static nd_status tally_batch(const tally_job *job, batch *batch, int64_t first, int64_t end) {
    nd_items items = {batch->totals, batch->offsets, 0, job->cell_bytes / job->bins};
    entries entries;
    open_entries(&entries, job);
    for (; first < end; first += BLOCK) {
        int64_t n = nd_min(BLOCK, end - first);
        read_entries(&entries, job, first, n);
        for (int64_t i = 0; i < n; i++) {
            if (entries.bins[i] < 0 || entries.bins[i] >= job->bins) continue;
            if (entries.weight) batch->weights[items.n] = entries.weight[i];
            batch->offsets[items.n++] = entries.bins[i] * items.bytes;
        }
    }
    return nd_visit_by_place(job->table, items, add_chosen, batch);
}

static nd_status tally_one_batch(void *context, int64_t index) {
    const tally_job *job = context;
    int64_t first = index * job->batch_size, n = nd_min(job->batch_size, job->size - first);
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, n * (job->weighted ? 16 : 8)));
    batch batch = {job->totals->data, (int64_t *)scratch.data, job->weighted ? (double *)scratch.data + n : NULL};
    nd_status status = tally_batch(job, &batch, first, first + n);
    nd_block_release(&scratch);
    return status;
}

static nd_status merge_cells(void *context, int64_t group, int64_t first_cell) {
    const tally_job *job = context;
    for (int64_t cell = 1; cell < job->slots; cell++) {
        for (int64_t i = 0; i < job->cell_bytes / 8; i++) {
            if (job->weighted)
                add_weight((double *)cell_data(job, 0) + i / 2 * 2, ((double *)cell_data(job, cell))[i]);
            else
                ((int64_t *)cell_data(job, 0))[i] += ((int64_t *)cell_data(job, cell))[i];
        }
    }
    return ND_OK;
}

nd_status nd_tally(const nd_array *totals, const nd_array *x, const nd_array *edges, const nd_array *weights) {
    tally_job job = {totals,
                     .weighted = weights != NULL,
                     .edges = edges ? (const double *)edges->data : NULL,
                     .size = nd_size(x),
                     .bins = totals->shape[0],
                     .cell_bytes = nd_size(totals) * 8};
    if (job.size == 0 || job.bins == 0) return ND_OK;
    ND_TRY(nd_flat_open(&job.x, x));
    if (weights) ND_TRY(nd_flat_open(&job.weights, weights));
    ND_OPEN(reserved, totals, ND_WRITE);
    ND_OPEN(table, totals, ND_SCATTER);
    job.table = &table;
    if (!nd_is_at_hand(&table)) {
        job.batch_size = nd_lookup_batch();
        return nd_parallel_waves(nd_ceil_div(job.size, job.batch_size), 1, tally_one_batch, &job);
    }
    int64_t chunks = nd_ceil_div(job.size, CHUNK);
    job.slots = nd_clamp(CELL_BUDGET / job.cell_bytes, 1, nd_min(chunks, MOST_SLOTS));

    nd_block spare;
    ND_TRY(nd_scratch_acquire(&spare, (job.slots - 1) * cell_pitch(&job)));
    job.spare_cells = spare.data;
    nd_status status = nd_split_run(&(nd_split){1, chunks, 1, job.slots, &job, tally_chunk, merge_cells});
    nd_block_release(&spare);
    return status;
}

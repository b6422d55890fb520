#include <string.h>

#include "flat.h"
#include "search.h"
#include "split.h"

#define BLOCK 1024
#define CHUNK (256 * BLOCK)
#define CELL_BUDGET (16 * ND_MIB)

typedef struct {
    const nd_array *totals;
    nd_flat x, weights;
    bool weighted;
    const double *edges;
    int64_t size, bins, slots, cell_bytes;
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

static nd_status tally_chunk(void *context, int64_t group, int64_t chunk, int64_t cell) {
    const tally_job *job = context;
    char *totals = cell_data(job, cell);
    if (chunk < job->slots && cell > 0) memset(totals, 0, (size_t)job->cell_bytes);
    double value_buffer[BLOCK], weight_buffer[BLOCK];
    int64_t bin_buffer[BLOCK];
    nd_reader values = job->edges ? nd_reader_open(job->x.array->storage, ND_F64, value_buffer)
                                  : nd_reader_open(job->x.array->storage, ND_I64, bin_buffer);
    nd_reader weights = nd_reader_open(job->weighted ? job->weights.array->storage : NULL, ND_F64, weight_buffer);
    nd_stream stream = nd_stream_open(cell == 0 ? job->totals->storage : NULL);
    for (int64_t first = chunk * CHUNK; first < nd_min((chunk + 1) * CHUNK, job->size); first += BLOCK) {
        int64_t n = nd_min(BLOCK, job->size - first);
        const void *block = nd_flat_read(&job->x, &values, first, n);
        if (job->edges) find_bins(job, bin_buffer, block, n);
        const int64_t *bins = job->edges ? bin_buffer : block;
        const double *weight = job->weighted ? nd_flat_read(&job->weights, &weights, first, n) : NULL;
        for (int64_t i = 0, count = job->bins; i < n; i++) {
            int64_t bin = bins[i];
            if (bin < 0 || bin >= count) continue;
            char *total = totals + bin * (weight ? 16 : 8);
            if (nd_on_disk(stream.storage)) nd_stream_enter(&stream, nd_dense_tile(total, 1, 1, ND_I64));
            if (weight)
                add_weight((double *)total, weight[i]);
            else
                ++*(int64_t *)total;
        }
    }
    return ND_OK;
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
    ND_TRY(nd_prepare_write(totals));
    int64_t chunks = nd_ceil_div(job.size, CHUNK);
    job.slots = nd_clamp(CELL_BUDGET / job.cell_bytes, 1, nd_min(chunks, 64));

    nd_block spare;
    ND_TRY(nd_scratch_acquire(&spare, (job.slots - 1) * cell_pitch(&job)));
    job.spare_cells = spare.data;
    nd_status status = nd_split_run(&(nd_split){1, chunks, 1, job.slots, &job, tally_chunk, merge_cells});
    nd_block_release(&spare);
    return status;
}

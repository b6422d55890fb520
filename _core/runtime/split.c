#include "split.h"

static int64_t waves_per_band(const nd_split *split) { return nd_ceil_div(split->chunks, split->slots) + 1; }

static nd_status run_task(void *context, int64_t index) {
    const nd_split *split = context;
    int64_t member = index % split->band, slot = index / split->band % split->slots;
    int64_t wave = index / (split->band * split->slots), waves = waves_per_band(split);
    int64_t group = wave / waves * split->band + member, chunk = wave % waves * split->slots + slot;
    if (group >= split->groups) return ND_OK;
    if (chunk < split->chunks) return split->accumulate(split->context, group, chunk, member * split->slots + slot);
    bool last_wave = wave % waves == waves - 1;
    return last_wave && slot == 0 ? split->finish(split->context, group, member * split->slots) : ND_OK;
}

nd_status nd_split_run(nd_split *split) {
    int64_t width = split->band * split->slots, bands = nd_ceil_div(split->groups, split->band);
    return nd_parallel_waves(bands * waves_per_band(split) * width, width, run_task, split);
}

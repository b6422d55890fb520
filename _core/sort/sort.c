#include "sort.h"

#include <math.h>
#include <string.h>

#include "kernels/kernels.h"
#include "line.h"
#include "runtime/pool.h"
#include "short.h"

#define DECODE_STEP 65536

typedef struct {
    const nd_line *line;
    nd_words words;
} decode_job;

static nd_status decode_step(void *context, int64_t index) {
    const decode_job *job = context;
    nd_words part = nd_word_range(job->words, index * DECODE_STEP, DECODE_STEP);
    nd_stream stream = *part.stream;
    nd_stream_enter(&stream, nd_word_tile(part));
    nd_kernels->decode_keys[job->line->key_dtype](part.data, part.data, part.n, job->line->descending);
    return ND_OK;
}

/* A stretch of the result whose values are all equal, and which can be refilled from its start. */
typedef struct {
    uint64_t key;
    int64_t next, end;
} tie;

static tie find_tie(const nd_line *line, nd_words sorted, double value) {
    float single = (float)value;
    union {
        uint32_t narrow;
        uint64_t wide;
    } key;
    nd_kernels->encode_keys[line->key_dtype](&key, sorted.dtype == ND_U32 ? (void *)&single : &value, 1,
                                             line->descending);
    uint64_t word = nd_word_at(&key, sorted.dtype, 0);
    return (tie){word, nd_first_at_least(sorted, word), nd_first_at_least(sorted, word + 1)};
}

/* Puts the zeros and NaNs back as they were, in their original order. */
static nd_status restore_ties(const nd_line *line, nd_words out, tie ties[2]) {
    nd_stream in = *line->stream, to = *out.stream;
    uint64_t values[ND_WORD_BLOCK], keys[ND_WORD_BLOCK];
    int64_t size = nd_itemsize(out.dtype);
    for (int64_t first = 0; first < out.n; first += ND_WORD_BLOCK) {
        nd_tile block = nd_columns(line->values, first, ND_WORD_BLOCK);
        nd_load(&in, nd_dense_tile(values, 1, block.cols, line->key_dtype), block);
        nd_kernels->encode_keys[line->key_dtype](keys, values, block.cols, line->descending);
        for (tie *tie = ties; tie < ties + 2; tie++) {
            if (tie->next < tie->end) nd_stream_enter(&to, nd_word_tile(nd_word_range(out, tie->next, block.cols)));
            for (int64_t i = 0; i < block.cols && tie->next < tie->end; i++)
                if (nd_word_at(keys, out.dtype, i) == tie->key)
                    memcpy(out.data + tie->next++ * size, (char *)values + i * size, (size_t)size);
        }
        if (first > 0) ND_TRY(nd_poll());
    }
    return ND_OK;
}

static nd_status sort_line(nd_line *line, nd_words out) {
    ND_TRY(nd_sort_words(out, &(nd_word_source){nd_line_keys, line, line->stream}, line->alone));
    tie ties[2];
    if (line->lossy) {
        ties[0] = find_tie(line, out, 0);
        ties[1] = find_tie(line, out, NAN);
    }
    ND_TRY(nd_parallel(nd_ceil_div(out.n, DECODE_STEP), decode_step, &(decode_job){line, out}));
    return line->lossy ? restore_ties(line, out, ties) : ND_OK;
}

nd_status nd_sort(const nd_array *out, const nd_array *x, bool descending) {
    if (nd_has_short_lines(x, false)) return nd_order_short_lines(out, x, descending, false);
    return nd_each_line(out, x, descending, sort_line);
}

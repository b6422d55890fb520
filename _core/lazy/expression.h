/* An elementwise expression as a source. Its steps are the eager operations' own loops, so the bits are theirs, run
 * one after another on a strip that stays in the L1 cache. */
#pragma once

#include "elementwise/map.h"
#include "source.h"

typedef enum {
    ND_STEP_READ,  /* the operand whose number is inputs[0] */
    ND_STEP_APPLY, /* the loop */
    ND_STEP_CAST,
    ND_STEP_IMAGINARY_PART,
    ND_STEP_CHECK_EXPONENTS, /* fails at a negative one. They are int64 */
} nd_step_kind;

typedef struct {
    nd_step_kind kind;
    nd_dtype dtype;
    nd_map_fn *loop;
    const void *context;
    int64_t inputs[ND_MAX_INPUTS]; /* earlier steps; any that is not used is 0 */
    int64_t buffer;                /* for its result. No other step writes to that of a read */
} nd_step;

/* The operands have the shape of the source, and are each read by one step, in order. The last step is the result. */
typedef struct {
    nd_source source;
    const nd_step *steps;
    int64_t step_count, buffer_count;
    int64_t widest_item;
} nd_expression;

nd_fill_fn nd_fill_expression;

/* A loop nest over several operands. Axis 0 is the innermost, and axes of extent 1 are left out. */
#pragma once

#include "layout.h"

#define ND_MAX_OPERANDS 8

typedef struct {
    int ndim, operands;
    int64_t shape[ND_MAX_RANK];
    int64_t strides[ND_MAX_RANK][ND_MAX_OPERANDS];
} nd_plan;

static inline void nd_plan_start(nd_plan *plan, int operands) {
    plan->ndim = 0;
    plan->operands = operands;
}

/* Adds an axis outside those already there. */
static inline void nd_plan_add_axis(nd_plan *plan, int64_t extent, const int64_t *strides) {
    if (extent == 1) return;
    plan->shape[plan->ndim] = extent;
    for (int i = 0; i < plan->operands; i++) plan->strides[plan->ndim][i] = strides[i];
    plan->ndim++;
}

static inline int64_t nd_plan_size(const nd_plan *plan) {
    int64_t size = 1;
    for (int axis = 0; axis < plan->ndim; axis++) size *= plan->shape[axis];
    return size;
}

/* Each operand's offset at the `index`th step of the nest. */
static inline void nd_plan_offsets(const nd_plan *plan, int64_t index, int64_t *offsets) {
    for (int i = 0; i < plan->operands; i++) offsets[i] = 0;
    for (int axis = 0; index > 0; axis++) {
        int64_t extent = plan->shape[axis], outer = index < extent ? 0 : index / extent;
        for (int i = 0; i < plan->operands; i++) offsets[i] += (index - outer * extent) * plan->strides[axis][i];
        index = outer;
    }
}

/* A plan in C order over the shape of `arrays[0]`, to which the others broadcast. */
void nd_plan_broadcast(nd_plan *plan, const nd_array *const *arrays, int count);

/* Puts the axes in the order in which one operand is stored. */
void nd_plan_sort(nd_plan *plan, int operand);

/* Joins neighbouring axes that every operand crosses evenly. */
void nd_plan_merge(nd_plan *plan);

/* Adds axes of extent 1 until there are `ndim`. */
void nd_plan_pad(nd_plan *plan, int ndim);

/* Moves an axis inwards to position `to`. */
void nd_plan_move_axis(nd_plan *plan, int from, int to);

/* The longest axis from `first` on. */
int nd_plan_longest_axis(const nd_plan *plan, int first);

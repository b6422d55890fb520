#include "plan.h"

#include <string.h>

void nd_plan_broadcast(nd_plan *plan, const nd_array *const *arrays, int count) {
    nd_plan_start(plan, count);
    for (int axis = arrays[0]->ndim - 1; axis >= 0; axis--) {
        int64_t strides[ND_MAX_OPERANDS];
        for (int i = 0; i < count; i++) strides[i] = nd_broadcast_stride(arrays[i], arrays[0]->ndim, axis);
        nd_plan_add_axis(plan, arrays[0]->shape[axis], strides);
    }
}

static void copy_axis(nd_plan *plan, int from, int to) {
    plan->shape[to] = plan->shape[from];
    memmove(plan->strides[to], plan->strides[from], sizeof plan->strides[to]);
}

void nd_plan_move_axis(nd_plan *plan, int from, int to) {
    if (from == to) return;
    int64_t extent = plan->shape[from], strides[ND_MAX_OPERANDS];
    memcpy(strides, plan->strides[from], sizeof strides);
    for (int axis = from; axis > to; axis--) copy_axis(plan, axis - 1, axis);
    plan->shape[to] = extent;
    memcpy(plan->strides[to], strides, sizeof strides);
}

void nd_plan_sort(nd_plan *plan, int operand) {
    for (int axis = 1; axis < plan->ndim; axis++) {
        int to = axis;
        int64_t rank = nd_stride_rank(plan->strides[axis][operand]);
        while (to > 0 && nd_stride_rank(plan->strides[to - 1][operand]) > rank) to--;
        nd_plan_move_axis(plan, axis, to);
    }
}

static bool continues(const nd_plan *plan, int inner, int outer) {
    for (int i = 0; i < plan->operands; i++)
        if (plan->strides[outer][i] != plan->strides[inner][i] * plan->shape[inner]) return false;
    return true;
}

void nd_plan_merge(nd_plan *plan) {
    if (plan->ndim < 2) return;
    int last = 0;
    for (int axis = 1; axis < plan->ndim; axis++) {
        if (continues(plan, last, axis))
            plan->shape[last] *= plan->shape[axis];
        else
            copy_axis(plan, axis, ++last);
    }
    plan->ndim = last + 1;
}

void nd_plan_pad(nd_plan *plan, int ndim) {
    for (; plan->ndim < ndim; plan->ndim++) {
        plan->shape[plan->ndim] = 1;
        memset(plan->strides[plan->ndim], 0, sizeof *plan->strides);
    }
}

int nd_plan_longest_axis(const nd_plan *plan, int first) {
    int longest = first;
    for (int axis = first + 1; axis < plan->ndim; axis++)
        if (plan->shape[axis] > plan->shape[longest]) longest = axis;
    return longest;
}

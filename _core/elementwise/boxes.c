#include "boxes.h"

#include "runtime/pool.h"
#include "storage/residency.h"

#define BOX_BYTES (4 * ND_MIB) /* of an operand: a square of float32 then has rows of a whole page */

typedef struct {
    nd_box_fn *work;
    const void *context;
    const nd_plan *plan;
    const nd_array *const *arrays;
    const nd_stream *streams;
    int64_t extents[ND_MAX_RANK]; /* of a box */
} box_job;

/* One operand's part of a box. */
typedef struct {
    nd_array there, staged;
    int64_t shape[ND_MAX_RANK], strides[ND_MAX_RANK], staged_strides[ND_MAX_RANK];
} part;

bool nd_walks_against_file(const nd_plan *plan, int operand) {
    int64_t reach = 0;
    for (int axis = 0; axis < plan->ndim; axis++) {
        int64_t stride = nd_abs(plan->strides[axis][operand]);
        if (stride > 0 && stride < ND_HUGE_PAGE && reach > nd_residency_window() / 2) return true;
        reach += (plan->shape[axis] - 1) * stride;
    }
    return false;
}

static int64_t stride_for_reach(const box_job *job, int axis, int operand) {
    const nd_plan *plan = job->plan;
    int64_t stride = nd_stride_rank(plan->strides[axis][operand]);
    if (!nd_is_blocky(job->streams[operand].storage) || stride == INT64_MAX) return stride;
    int finer_axes = 0;
    for (int other = 0; other < plan->ndim; other++)
        finer_axes += nd_stride_rank(plan->strides[other][operand]) < stride;
    return finer_axes < 2 ? nd_itemsize(job->arrays[operand]->dtype) : stride;
}

/* How far the box reaches along an axis in the file where that is least: what halving it would take from that file. */
static int64_t shortest_reach(const box_job *job, int axis) {
    int64_t stride = INT64_MAX;
    for (int i = 0; i < job->plan->operands; i++)
        if (job->streams[i].storage) stride = nd_min(stride, stride_for_reach(job, axis, i));
    return job->extents[axis] == 1 ? 0 : stride == INT64_MAX ? stride : stride * (job->extents[axis] - 1);
}

/* Returns the number of boxes. */
static int64_t choose_box(box_job *job) {
    const nd_plan *plan = job->plan;
    int64_t item = 1, size = nd_plan_size(plan), boxes = 1;
    for (int i = 0; i < plan->operands; i++) item = nd_max(item, nd_itemsize(job->arrays[i]->dtype));
    for (int axis = 0; axis < plan->ndim; axis++) job->extents[axis] = plan->shape[axis];
    while (size > BOX_BYTES / item) {
        int longest = 0;
        for (int axis = 1; axis < plan->ndim; axis++)
            if (shortest_reach(job, axis) >= shortest_reach(job, longest)) longest = axis;
        size /= job->extents[longest];
        size *= job->extents[longest] = nd_ceil_div(job->extents[longest], 2);
    }
    for (int axis = 0; axis < plan->ndim; axis++) boxes *= nd_ceil_div(plan->shape[axis], job->extents[axis]);
    return boxes;
}

static void locate(part *part, const box_job *job, int operand, int64_t box) {
    const nd_plan *plan = job->plan;
    const nd_array *x = job->arrays[operand];
    part->there = (nd_array){x->data, part->shape, part->strides, NULL, x->dtype, plan->ndim};
    for (int axis = 0; axis < plan->ndim; axis++) {
        int64_t count = nd_ceil_div(plan->shape[axis], job->extents[axis]), first = box % count * job->extents[axis];
        int at = plan->ndim - 1 - axis;
        part->strides[at] = plan->strides[axis][operand];
        part->shape[at] = part->strides[at] ? nd_min(job->extents[axis], plan->shape[axis] - first) : 1;
        part->there.data += first * part->strides[at];
        box /= count;
    }
    part->staged = part->there;
}

/* Lays the part out densely in `buffer`, in the order in which the file has it. */
static void stage(part *part, char *buffer) {
    part->staged.data = buffer;
    part->staged.strides = part->staged_strides;
    nd_set_strides_like(&part->staged, (const nd_array *[]){&part->there}, 1);
}

static void transfer(const part *part, nd_stream stream, bool store) {
    nd_plan plan;
    nd_plan_broadcast(&plan, (const nd_array *[]){&part->there, &part->staged}, 2);
    nd_plan_sort(&plan, 0);
    nd_plan_merge(&plan);
    nd_plan_pad(&plan, 2);
    for (int64_t first = 0; first < nd_plan_size(&plan); first += plan.shape[0] * plan.shape[1]) {
        int64_t offsets[ND_MAX_OPERANDS];
        nd_plan_offsets(&plan, first, offsets);
        nd_tile there = {part->there.data + offsets[0],
                         plan.shape[1],
                         plan.shape[0],
                         plan.strides[1][0],
                         plan.strides[0][0],
                         part->there.dtype};
        nd_tile staged = nd_dense_tile(part->staged.data + offsets[1], there.rows, there.cols, there.dtype);
        if (store)
            nd_store(&stream, there, staged);
        else
            nd_load(&stream, staged, there);
    }
}

static nd_status work_on_box(void *context, int64_t box) {
    const box_job *job = context;
    int operands = job->plan->operands;
    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, operands * BOX_BYTES));
    part parts[ND_MOST_BOXED];
    const nd_array *staged[ND_MOST_BOXED];
    for (int i = 0; i < operands; i++) {
        locate(&parts[i], job, i, box);
        staged[i] = &parts[i].staged;
        if (job->streams[i].storage) stage(&parts[i], scratch.data + i * BOX_BYTES);
        if (job->streams[i].storage && i > 0) transfer(&parts[i], job->streams[i], false);
    }
    nd_status status = nd_poll();
    if (status == ND_OK) status = job->work(job->context, staged);
    if (status == ND_OK && job->streams[0].storage) transfer(&parts[0], job->streams[0], true);
    nd_block_release(&scratch);
    return status;
}

nd_status nd_each_box(const nd_plan *plan, const nd_array *const *arrays, const nd_stream *streams, nd_box_fn *work,
                      const void *context) {
    box_job job = {work, context, plan, arrays, streams};
    return nd_parallel(choose_box(&job), work_on_box, &job);
}

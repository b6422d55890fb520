#include <math.h>

#include "runtime/pool.h"
#include "methods.h"

#define TASK_WORK 2e5                 /* multiplications */
#define CALL_WORK 200                 /* as many as starting on a matrix takes */
#define DRIVER_COST 16                /* an iterative driver takes so many times the cube of the order */
#define SMALLEST_SHARED_WORK 4e6      /* below this, a matrix stays on one thread */
#define SMALL_WORKSPACE (16 * ND_MIB) /* granted even at the memory limit, as other scratch is */

typedef struct {
    const nd_stack_request *request;
    nd_problem first;
    int operands;
    nd_stream streams[ND_MOST_OPERANDS];
    int64_t count, per_task;
} batch;

/* Whether `a` is column-major. The strides of axes that do not move are replaced by those that say so. */
static bool describe_columns(nd_tile *a) {
    nd_tile given = *a;
    int64_t item = nd_itemsize(a->dtype);
    *a = nd_dense_matrix(a->data, a->rows, a->cols, a->dtype);
    if (a->rows == 0 || a->cols == 0) return true;
    if (a->cols > 1) a->col_stride = given.col_stride;
    return (a->rows == 1 || given.row_stride == item) && a->col_stride % item == 0 && a->col_stride >= a->rows * item;
}

static bool describe_matrix(nd_tile *a, const nd_array *x) {
    *a = nd_first_matrix(x);
    nd_tile flipped = nd_transposed(*a);
    if (describe_columns(a)) return true;
    bool fits = describe_columns(&flipped);
    *a = nd_transposed(flipped);
    return fits;
}

bool nd_is_matrix_stack(const nd_array *x) {
    uint64_t addresses = (uintptr_t)x->data;
    for (int axis = 0; axis < x->ndim - 2; axis++) addresses |= (uint64_t)x->strides[axis];
    return addresses % (uint64_t)nd_component_size(x->dtype) == 0 && describe_matrix(&(nd_tile){0}, x);
}

static char *locate(const nd_array *x, const nd_array *leader, int64_t index) {
    char *data = x->data;
    for (int axis = leader->ndim - 3; axis > 0; index /= leader->shape[axis--])
        data += index % leader->shape[axis] * nd_broadcast_stride(x, leader->ndim, axis);
    return data + index * nd_broadcast_stride(x, leader->ndim, 0);
}

static nd_status name_the_matrix(const batch *b, int64_t index) {
    nd_error cause = *nd_last_error();
    if (b->request->stacks[0]->ndim == 2) return nd_fail(ND_VALUE_ERROR, "the matrix %s", cause.message);
    return nd_fail(ND_VALUE_ERROR, "matrix %" PRId64 " of the stack %s", index, cause.message);
}

/* A matrix that is too large for its stream is left to a method that stages blocks. For any other it is announced
 * whole, and again afterwards, since other threads may have released it in between. */
static nd_status run_matrix(const batch *b, nd_problem *problem, nd_stream *streams, int64_t index) {
    const nd_array *const *stacks = b->request->stacks;
    const nd_method *method = b->request->method;
    bool whole[ND_MOST_OPERANDS] = {0};
    for (int i = 0; i < b->operands; i++) {
        nd_tile *a = &problem->operands[i];
        a->data = locate(stacks[i], stacks[0], index);
        bool entered = !streams[i].storage || nd_stream_enter(&streams[i], *a);
        if (method->stages_blocks) problem->means.files[i] = entered ? NULL : &b->streams[i];
        if ((whole[i] = !entered && !method->stages_blocks)) nd_stream_announce(&streams[i], *a);
    }
    nd_status status = method->run(problem);
    for (int i = 0; i < b->operands; i++)
        if (whole[i]) nd_stream_announce(&streams[i], problem->operands[i]);
    return status == ND_VALUE_ERROR ? name_the_matrix(b, index) : status;
}

static nd_status run_task(void *context, int64_t task) {
    const batch *b = context;
    nd_problem problem = b->first;
    nd_stream streams[ND_MOST_OPERANDS];
    for (int i = 0; i < b->operands; i++) streams[i] = b->streams[i];
    nd_block workspace = {0};
    if (problem.workspace_bytes) ND_TRY(nd_scratch_acquire(&workspace, problem.workspace_bytes));
    problem.workspace = workspace.data;

    nd_status status = ND_OK;
    int64_t end = nd_min((task + 1) * b->per_task, b->count);
    for (int64_t index = task * b->per_task; index < end && status == ND_OK; index++)
        status = run_matrix(b, &problem, streams, index);
    nd_block_release(&workspace);
    return status;
}

/* The bytes of one problem's matrices that are on disk and will be resident together. */
static int64_t mapped_bytes(const batch *b) {
    int64_t bytes = 0;
    for (int i = 0; i < b->operands && !b->request->method->stages_blocks; i++) {
        nd_tile a = b->first.operands[i];
        if (b->streams[i].storage) bytes += a.rows * a.cols * nd_itemsize(a.dtype);
    }
    return bytes;
}

/* How many problems the memory limit has room for at once. */
static nd_status count_at_once(const batch *b, int64_t *count) {
    const nd_problem *p = &b->first;
    int64_t room = nd_memory_room(), each = p->workspace_bytes + mapped_bytes(b);
    *count = each <= SMALL_WORKSPACE ? INT64_MAX : room / each;
    if (p->workspace_bytes <= nd_max(room, SMALL_WORKSPACE)) return ND_OK;
    return nd_fail(
        ND_MEMORY_ERROR, "a %" PRId64 " x %" PRId64 " matrix needs %s of workspace, but the memory limit leaves %s",
        p->operands[0].rows, p->operands[0].cols, nd_format_size(p->workspace_bytes).text, nd_format_size(room).text);
}

/* Itself a task, since even a workspace query can take more stack than the caller has. */
static nd_status run_batch(void *context, int64_t only_task) {
    batch *b = context;
    const nd_array *const *stacks = b->request->stacks;
    const nd_method *method = b->request->method;
    double work = 0;
    for (; b->operands < ND_MOST_OPERANDS && stacks[b->operands]; b->operands++) {
        nd_tile *a = &b->first.operands[b->operands];
        if (!describe_matrix(a, stacks[b->operands]))
            return nd_fail(ND_TYPE_ERROR, "an operand is not laid out for BLAS");
        nd_access access = b->operands > 0 && method->writes_only_first ? ND_READ : ND_WRITE;
        ND_TRY(nd_stream_open(&b->streams[b->operands], stacks[b->operands], access));
        work = fmax(work, (double)a->rows * (double)a->cols * (double)nd_min(a->rows, a->cols));
    }
    b->count = nd_size(stacks[0]) / (b->first.operands[0].rows * b->first.operands[0].cols);

    bool driver = method->workspace_bytes != NULL;
    if (driver) b->first.workspace_bytes = method->workspace_bytes(&b->first);
    int64_t at_once;
    ND_TRY(count_at_once(b, &at_once));

    /* Threads take whole matrices if those go round, and otherwise share each one. A driver shares badly. */
    int threads = nd_pool_threads();
    bool shared = at_once < nd_min(threads, b->count) ||
                  (work >= SMALLEST_SHARED_WORK && b->count < (driver ? nd_max(2, threads / 2) : 4 * threads));
    b->first.means.threads = shared ? threads : 1;
    b->per_task = (int64_t)fmax(1, TASK_WORK / (work + CALL_WORK) / (driver ? DRIVER_COST : 1));
    int64_t tasks = nd_ceil_div(b->count, b->per_task);
    return nd_parallel_waves(tasks, shared ? 1 : tasks, run_task, b);
}

nd_status nd_run_on_stacks(const nd_stack_request *request) {
    if (nd_size(request->stacks[0]) == 0) return ND_OK;
    batch b = {request, {.lower = request->lower, .triangle_only = request->triangle_only}};
    nd_status status = nd_parallel(1, run_batch, &b);
    for (int i = 0; i < ND_MOST_OPERANDS; i++) nd_stream_close(&b.streams[i]);
    return status;
}

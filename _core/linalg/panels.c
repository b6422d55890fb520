/* The whole factorization is one job, with no barrier between steps. A task waits only for the earlier tasks
 * that wrote its inputs, and the next panel is updated and factored first, so that its slow, narrow work runs
 * beside the rest of the update. */
#include "panels.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "kernels/linalg/loops.h"
#include "storage/memory.h"
#include "update.h"

#define MOST_PANELS_PER_TASK 4
#define YIELDS_BEFORE_SLEEP 200 /* a wait is mostly short, but a panel can take milliseconds */
#define WANTED_PANELS 16        /* for the threads to share */
#define NARROWEST_PANEL 64      /* a shallower product is bound by reading and writing its result */
#define WIDEST_PANEL 256        /* a wider one only lengthens the part that one thread does */

typedef struct {
    int64_t source, first, last; /* applies panel `source` to the panels from `first` up to `last` */
} step;

typedef struct {
    const nd_panel_method *method;
    step *steps;
    _Atomic int64_t *stages; /* for each panel, how many have been applied to it; one more once it is factored */
} schedule;

int64_t nd_panel_width(int64_t order) {
    return nd_clamp(order / WANTED_PANELS / ND_LEAF_ORDER * ND_LEAF_ORDER, NARROWEST_PANEL, WIDEST_PANEL);
}

static nd_range columns_of(const nd_panel_method *m, int64_t first, int64_t last) {
    return (nd_range){first * m->width, nd_min(last * m->width, m->a.cols)};
}

static nd_status await_stage(const schedule *s, int64_t panel, int64_t stage) {
    for (int64_t tries = 0; s->stages[panel] < stage; tries++) {
        ND_TRY(nd_poll());
        if (tries < YIELDS_BEFORE_SLEEP)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
    return ND_OK;
}

static nd_status take_step(void *context, int64_t index) {
    const schedule *s = context;
    const nd_panel_method *m = s->method;
    step todo = s->steps[index];
    nd_range columns = columns_of(m, todo.first, todo.last);
    ND_TRY(await_stage(s, todo.source, todo.source + 1));
    for (int64_t panel = todo.first; panel < todo.last; panel++) ND_TRY(await_stage(s, panel, todo.source));
    ND_TRY(m->apply(m->a, columns_of(m, todo.source, todo.source + 1), columns, m->context));
    bool completes = todo.first == todo.source + 1;
    if (completes) ND_TRY(m->factor(m->a, columns, m->context));
    for (int64_t panel = todo.first; panel < todo.last; panel++) s->stages[panel] += 1 + completes;
    return ND_OK;
}

/* Wider tasks pack the source panel less often, so they are as wide as still gives each thread two. */
static int64_t list_steps(step *steps, int64_t panels, int threads) {
    int64_t count = 0;
    for (int64_t source = 0; source + 1 < panels; source++) {
        steps[count++] = (step){source, source + 1, source + 2};
        int64_t group = nd_clamp((panels - source) / (2 * threads), 1, MOST_PANELS_PER_TASK);
        for (int64_t first = source + 2; first < panels; first += group)
            steps[count++] = (step){source, first, nd_min(first + group, panels)};
    }
    return count;
}

nd_status nd_factor_panels(const nd_panel_method *m) {
    int64_t panels = nd_ceil_div(m->a.cols, m->width), stage_bytes = panels * (int64_t)sizeof(int64_t);
    ND_TRY(m->factor(m->a, columns_of(m, 0, 1), m->context));
    if (panels == 1) return ND_OK;

    nd_block scratch;
    ND_TRY(nd_scratch_acquire(&scratch, stage_bytes + panels * (panels - 1) / 2 * (int64_t)sizeof(step)));
    schedule s = {m, (step *)(scratch.data + stage_bytes), (_Atomic int64_t *)scratch.data};
    for (int64_t panel = 0; panel < panels; panel++) atomic_init(&s.stages[panel], panel == 0);
    int64_t count = list_steps(s.steps, panels, m->threads);
    nd_status status = nd_run_tasks(count, m->threads, take_step, &s);
    nd_block_release(&scratch);
    return status;
}

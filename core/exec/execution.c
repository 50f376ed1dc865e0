/* A flow from its first open to its last close. Whatever can be known to fail comes before the first commit. */
#include "exec/runtime.h"

#include "base/clock.h"
#include "plan/sessions.h"

typedef bool operator_hook(struct flow_operator *op, struct weir_error *error);

static bool call(struct running_operator *op, operator_hook *hook)
{
    struct weir_error error = {0};
    uint64_t began = clock_now();
    bool succeeded = !hook || hook(&op->op, &error);
    count_add(&op->busy_nanoseconds, clock_now() - began);
    if (!succeeded)
        run_stop(op->execution->run, WEIR_FAILED, op, &error);
    return succeeded;
}

static bool open_operators(struct execution *execution)
{
    for (size_t place = 0; place < execution->flow->component_count; place++) {
        struct running_operator *op = operator_at(execution, place);
        op->opened = op->takes_part;
        if (op->opened && !call(op, op->def->open))
            return false;
    }
    return true;
}

static bool prepare(struct execution *execution)
{
    struct weir_run *run = execution->run;
    struct weir_error error = {0};
    for (size_t place = 0; place < execution->flow->component_count; place++) {
        struct running_operator *op = operator_at(execution, place);
        if (op->opened && !call(op, op->def->prepare))
            return false;
    }
    if (!sessions_run_sql(run->sessions, execution->flow->node, "sql_after", &error) ||
        !sessions_prepare(run->sessions, &error))
        run_stop(run, WEIR_FAILED, NULL, &error);
    return !run->stopping;
}

static void close_operators(struct execution *execution)
{
    for (size_t place = execution->flow->component_count; place--;) {
        struct running_operator *op = operator_at(execution, place);
        pthread_mutex_lock(&execution->run->lock);
        struct running_work *work = op->oldest;
        op->oldest = NULL;
        pthread_mutex_unlock(&execution->run->lock);
        for (struct running_work *next; work; work = next) {
            next = work->next;
            work_free(work);
        }
        if (op->opened && op->def->close)
            op->def->close(&op->op);
    }
    for (size_t i = 0; i < execution->wire_count; i++)
        wire_free(&execution->wires[i]);
}

void execution_run(struct execution *execution)
{
    struct weir_run *run = execution->run;
    if (open_operators(execution))
        schedule(execution);
    /* A preview leaves out part of the flow, so nothing is to be concluded from it. */
    if (!run->stopping && !run->options.preview && prepare(execution) && run->options.mode == WEIR_COMMIT)
        execution_commit(execution);
    close_operators(execution);
}

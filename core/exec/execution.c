/* A flow from its first open to its last close. */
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
        attempt_stop(op->execution->attempt, WEIR_FAILED, op, &error);
    return succeeded;
}

static bool open_operators(struct execution *execution)
{
    for (size_t place = 0; place < execution->operator_count; place++) {
        struct running_operator *op = operator_at(execution, place);
        op->opened = op->takes_part;
        if (op->opened && !call(op, op->def->open))
            return false;
    }
    return true;
}

static bool prepare(struct execution *execution)
{
    struct attempt *attempt = execution->attempt;
    struct weir_error error = {0};
    for (size_t place = 0; place < execution->operator_count; place++) {
        struct running_operator *op = operator_at(execution, place);
        if (op->opened && !call(op, op->def->prepare))
            return false;
    }
    if (!sessions_run_sql(attempt->sessions, execution->flow->node, "sql_after", &error) ||
        !unit_prepare(attempt->unit, &error))
        return attempt_stop(attempt, WEIR_FAILED, NULL, &error);
    WEIR_EACH (op, execution->operators, execution->operator_count)
        if (op->opened && op->def->prepared_file &&
            !unit_put_file(attempt->unit, op->def->prepared_file(&op->op), &error))
            return attempt_stop(attempt, WEIR_FAILED, op, &error);
    return true;
}

static void close_operators(struct execution *execution)
{
    for (size_t place = execution->operator_count; place--;) {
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

bool execution_run(struct execution *execution)
{
    struct weir_run *run = execution->run;
    struct attempt *attempt = execution->attempt;
    if (open_operators(execution))
        schedule(execution);
    bool has_all_rows = !attempt->stopping;
    if (execution->failed)
        attempt_stop(attempt, WEIR_FAILED, execution->failed, &execution->failure);
    /* A preview leaves out part of the flow, so nothing is to be concluded from it. */
    if (!attempt->stopping && !run_only_looks(run))
        prepare(execution);
    close_operators(execution);
    return has_all_rows;
}

/* A flow from its first open to its last close. Whatever can be known to fail comes before the first commit. */
#include "exec/runtime.h"

#include "base/clock.h"
#include "plan/sessions.h"

typedef bool step_hook(struct step *step, struct weir_error *error);

static struct running_step *step_at(const struct execution *execution, size_t place)
{
    return &execution->steps[execution->flow->upstream_first[place]];
}

static bool call(struct running_step *step, step_hook *hook)
{
    struct weir_error error = {0};
    uint64_t began = clock_now();
    bool succeeded = !hook || hook(&step->step, &error);
    count_add(&step->busy_nanoseconds, clock_now() - began);
    if (!succeeded)
        run_stop(step->execution->run, WEIR_FAILED, step, &error);
    return succeeded;
}

static bool open_steps(struct execution *execution)
{
    for (size_t place = 0; place < execution->flow->component_count; place++) {
        struct running_step *step = step_at(execution, place);
        step->opened = step->takes_part;
        if (step->opened && !call(step, step->def->open))
            return false;
    }
    return true;
}

static bool prepare(struct execution *execution)
{
    struct weir_run *run = execution->run;
    struct weir_error error = {0};
    for (size_t place = 0; place < execution->flow->component_count; place++) {
        struct running_step *step = step_at(execution, place);
        if (step->opened && !call(step, step->def->prepare))
            return false;
    }
    if (!sessions_run_sql(run->sessions, execution->flow->node, "sql_after", &error) ||
        !sessions_prepare(run->sessions, &error))
        run_stop(run, WEIR_FAILED, NULL, &error);
    return !run->stopping;
}

static void close_steps(struct execution *execution)
{
    for (size_t place = execution->flow->component_count; place--;) {
        struct running_step *step = step_at(execution, place);
        pthread_mutex_lock(&execution->run->lock);
        struct running_task *task = step->oldest;
        step->oldest = NULL;
        pthread_mutex_unlock(&execution->run->lock);
        for (struct running_task *next; task; task = next) {
            next = task->next;
            task_free(task);
        }
        if (step->opened && step->def->close)
            step->def->close(&step->step);
    }
    for (size_t i = 0; i < execution->wire_count; i++)
        wire_free(&execution->wires[i]);
}

void execution_run(struct execution *execution)
{
    struct weir_run *run = execution->run;
    if (open_steps(execution))
        schedule(execution);
    /* A preview leaves out part of the flow, so nothing is to be concluded from it. */
    if (!run->stopping && !run->options.preview && prepare(execution) && run->options.mode == WEIR_COMMIT)
        execution_commit(execution);
    close_steps(execution);
}

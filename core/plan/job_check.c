/* Checks a job's tasks and their wires, and puts them in the order in which they would start. */
#include "plan/checker.h"

#include <string.h>

struct check checker_task_check(struct checker *checker, const struct weir_flow *job, struct weir_component *task)
{
    return (struct check){.arena = &checker->arena,
                          .host = checker->host,
                          .plan = &checker->plan,
                          .flow = job,
                          .component = task,
                          .settings = {task->node, task->type->properties, &checker->plan},
                          .sessions = checker->request.sessions,
                          .stopping = checker->request.stopping,
                          .checker = checker};
}

static void report_unknown_type(struct checker *checker, const struct weir_node *node)
{
    struct weir_spelling spelling = {.wanted = weir_node_text(node, "type")};
    for (size_t i = 0; spelling.wanted && all_tasks[i]; i++)
        weir_spelling_offer(&spelling, all_tasks[i]->type.name);
    if (!spelling.wanted)
        checker_report(checker, node->line, "type", "it needs a type, as in {type: flow, flow: load}");
    else
        checker_report(checker, weir_node_get(node, "type")->line, "type", "unknown type of task %s%s", spelling.wanted,
                       weir_component_type_find(spelling.wanted) ? "; that is a component, which goes in a flow"
                                                                 : weir_spelling_hint(&spelling).text);
}

static void check_held_tasks(struct checker *checker, const struct job_plan *job, const struct weir_component *task)
{
    const struct weir_node *tasks = weir_node_get(task ? task->node : job->flow.node, "tasks");
    if (tasks && checker_expect_map(checker, tasks, "{load: {type: flow, flow: load}}") && task && tasks->count &&
        job->tasks[task->index].end == task->index + 1)
        checker_report(checker, tasks->line, NULL, "containers may lie %d deep; move some tasks to a job of their own",
                       WEIR_MAX_NESTING);
}

static bool is_disabled(const struct weir_component *task)
{
    while (task && setting_bool(&(struct settings){task->node, weir_task_properties, NULL}, "enabled"))
        task = task->parent;
    return task != NULL;
}

static void check_task(struct checker *checker, const struct job_plan *job, struct weir_component *task)
{
    if (job->flow.name[0] && (strpbrk(task->node->key, "./") || !task->node->key[0]))
        checker_report(checker, task->node->line, NULL, "a task needs a name with no dot or slash");
    if (!task->type) {
        report_unknown_type(checker, task->node);
        return;
    }
    struct check check = checker_task_check(checker, &job->flow, task);
    const char *const *fixed = task->type->is_container ? CHOICES("type", "tasks") : CHOICES("type");
    size_t problems = checker->plan.problem_count;
    if (checker_fit_properties(checker, &check.settings, weir_task_properties, fixed) == FITS &&
        task_def_of(task)->check && !task_def_of(task)->check(&check)) {
        checker->arena.exhausted |= checker->plan.problem_count == problems;
        if (is_disabled(task)) /* its keys must still fit, but what it would do is no obstacle */
            checker_forget(checker, problems);
    }
    if (task->type->is_container)
        check_held_tasks(checker, job, task);
}

/* ---- Wires */

static void add_wire(struct checker *checker, struct weir_component *task, struct weir_input wire)
{
    if (WEIR_ARENA_EXTEND(&checker->arena, task->inputs, task->input_count))
        task->inputs[task->input_count++] = wire;
}

static void report_unknown_task(struct checker *checker, const struct job_plan *job, const char *key,
                                const struct weir_node *written, const char *name)
{
    struct weir_spelling spelling = {.wanted = name};
    bool is_elsewhere = false;
    for (size_t i = 0; i < job->flow.component_count && checker->plan.problem_count < MAX_HINTED_PROBLEMS; i++) {
        const struct weir_component *other = &job->flow.components[i];
        is_elsewhere |= strcmp(other->node->key, name) == 0;
        if (other->parent == checker->component->parent)
            weir_spelling_offer(&spelling, other->node->key);
    }
    if (is_elsewhere)
        checker_report(checker, written->line, key,
                       "%s is not in the same container, and a wire cannot leave or enter one; wire the container",
                       name);
    else
        checker_report(checker, written->line, key, "there is no task named %s%s", name,
                       weir_spelling_hint(&spelling).text);
}

static void read_wires(struct checker *checker, const struct job_plan *job, const struct name_table *siblings,
                       const char *key)
{
    struct weir_component *task = checker->component;
    size_t count;
    const struct weir_node *items = setting_items(&(struct settings){.node = task->node}, key, &count);
    WEIR_EACH (item, items, count) {
        if (!item->text)
            continue;
        const char *dot = strchrnul(item->text, '.');
        const char *name = weir_format(&checker->arena, "%.*s", (int)(dot - item->text), item->text);
        struct weir_input wire = {.property = key, .written = item->text, .from = name_table_get(siblings, name)};
        while (*dot && weir_task_outputs[wire.output].name && strcmp(weir_task_outputs[wire.output].name, dot + 1) != 0)
            wire.output++;
        if (!wire.from) {
            report_unknown_task(checker, job, key, item, name);
        } else if (!weir_task_outputs[wire.output].name) {
            checker_report(checker, item->line, key, "%s is no outcome of a task; write %s, %s.failed or %s.done",
                           item->text, name, name, name);
            wire.from = NULL;
        } else {
            wire.from->outputs[wire.output].reader_count++;
        }
        add_wire(checker, task, wire);
    }
}

static void wire_tasks(struct checker *checker, struct job_plan *job, const struct weir_component *container)
{
    struct name_table siblings = {.arena = &checker->arena};
    EACH_TASK (task, job, container)
        name_table_put(&siblings, task->node->key, task);
    EACH_TASK (task, job, container) {
        checker->component = &job->flow.components[task->index];
        read_wires(checker, job, &siblings, "after");
        read_wires(checker, job, &siblings, "after_any");
        if (!job->flow.name[0] && task->index)
            add_wire(checker, checker->component,
                     (struct weir_input){.property = "after", .written = task[-1].name, .from = task - 1});
    }
}

/* ---- Order */

struct ordering {
    bool *is_placed;
    size_t placed;
};

static struct weir_input *unplaced_wire(const struct ordering *ordering, const struct weir_component *task)
{
    WEIR_EACH (wire, task->inputs, task->input_count)
        if (wire->from && !ordering->is_placed[wire->from->index])
            return wire;
    return NULL;
}

/* Every task that is left waits for another, so to follow the wires is to end up in a circle. */
static void cut_circle(struct checker *checker, struct job_plan *job, const struct ordering *ordering,
                       const struct weir_component *task)
{
    for (size_t i = 0; i < job->flow.component_count; i++)
        task = unplaced_wire(ordering, task)->from;
    struct weir_text names = {.memory = checker->arena.memory};
    const struct weir_component *next = task;
    do {
        next = unplaced_wire(ordering, next)->from;
        weir_text_format(&names, "%s waits for %s", names.length ? ", which" : "", next->node->key);
    } while (next != task && names.length < KILOBYTE);
    struct weir_input *wire = unplaced_wire(ordering, task);
    checker->component = &job->flow.components[task->index];
    checker_report(checker, task->node->line, wire->property, "the wires make a circle: %s%s; remove one of them",
                   task->node->key, weir_text_keep(&names, &checker->arena));
    /* Past a screenful, all of its wires go, so that the search stays short. */
    do
        wire->from = NULL;
    while (checker->plan.problem_count > MAX_HINTED_PROBLEMS && (wire = unplaced_wire(ordering, task)));
}

static void order_tasks(struct checker *checker, struct job_plan *job, struct ordering *ordering,
                        const struct weir_component *container)
{
    wire_tasks(checker, job, container);
    for (;;) {
        const struct weir_component *next = NULL, *waiting = NULL;
        EACH_TASK (task, job, container) {
            if (!ordering->is_placed[task->index] && !unplaced_wire(ordering, waiting = task)) {
                next = task;
                break;
            }
        }
        if (!waiting)
            return;
        if (!next) {
            cut_circle(checker, job, ordering, waiting);
            continue;
        }
        ordering->is_placed[next->index] = true;
        job->flow.upstream_first[ordering->placed++] = next->index;
        order_tasks(checker, job, ordering, next);
    }
}

static void check_job(struct checker *checker, struct job_plan *job)
{
    struct weir_flow *flow = checker->flow = &job->flow;
    checker->component = NULL;
    if (!checker_expect_map(checker, flow->node, "{tasks: ...}"))
        return;
    if (!flow->name[0] && flow->node->place)
        checker_report(checker, flow->node->line, NULL, "a job needs a name");
    if (flow->name[0] && flow->component_count > WEIR_MAX_COMPONENTS) {
        checker_report(checker, flow->node->line, NULL, "a job may have %d tasks, and this has %zu; split it",
                       WEIR_MAX_COMPONENTS, flow->component_count);
        flow->component_count = 0;
        return;
    }
    checker_fit_properties(checker, &(struct settings){flow->node, weir_job_properties, &checker->plan}, NULL,
                           CHOICES("tasks"));
    check_held_tasks(checker, job, NULL);
    WEIR_EACH (task, flow->components, flow->component_count)
        check_task(checker, job, checker->component = task);
    struct ordering ordering = {.is_placed = WEIR_ARENA_NEW(&checker->arena, bool, flow->component_count)};
    if (ordering.is_placed)
        order_tasks(checker, job, &ordering, NULL);
}

static void check_wanted_job_exists(struct checker *checker)
{
    struct weir_spelling spelling = {.wanted = checker->request.options.job};
    if (!spelling.wanted || name_table_get(&checker->jobs_by_name, spelling.wanted))
        return;
    WEIR_EACH (job, checker->jobs, checker->job_count)
        weir_spelling_offer(&spelling, job->flow.name);
    checker_report(checker, 1, NULL, "there is no job named %s%s", spelling.wanted, weir_spelling_hint(&spelling).text);
}

void checker_check_jobs(struct checker *checker)
{
    struct weir_plan *plan = &checker->plan;
    checker->flow = NULL;
    check_wanted_job_exists(checker);
    WEIR_EACH (job, checker->jobs, checker->job_count)
        if (job->role.is_reached && !checker->arena.exhausted)
            check_job(checker, job);
    if (!checker->arena.exhausted)
        checker_check_uses(checker);
    plan->jobs = WEIR_ARENA_NEW(&checker->arena, struct weir_flow, checker->job_count);
    WEIR_EACH (job, checker->jobs, checker->job_count)
        if (job->role.is_reached && plan->jobs)
            plan->jobs[plan->job_count++] = job->flow;
}

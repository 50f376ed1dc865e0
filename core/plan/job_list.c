/* Lists the tasks of every job, and finds what they run and set. This comes before all else is checked, since a flow's
 * check depends on the job around it. */
#include "plan/checker.h"
#include "plan/registry.h"

#include <string.h>

static const struct weir_node no_entries = {.kind = WEIR_MAP};

static const struct weir_node *entries_of(const struct weir_node *owner, const char *key)
{
    const struct weir_node *node = weir_node_get(owner, key);
    return node && node->kind == WEIR_MAP ? node : &no_entries;
}

static bool holds_tasks(const struct weir_node *node, unsigned depth)
{
    const struct weir_component_type *type = weir_task_type_find(weir_node_text(node, "type"));
    return type && type->is_container && depth < WEIR_MAX_NESTING;
}

static size_t count_tasks(const struct weir_node *owner, unsigned depth)
{
    const struct weir_node *tasks = entries_of(owner, "tasks");
    size_t count = tasks->count;
    WEIR_EACH (node, tasks->items, tasks->count)
        count += holds_tasks(node, depth) ? count_tasks(node, depth + 1) : 0;
    return count;
}

static void add_tasks(struct checker *checker, struct job_plan *job, const struct weir_component *parent,
                      unsigned depth)
{
    const struct weir_node *tasks = entries_of(parent ? parent->node : job->flow.node, "tasks");
    for (size_t i = 0; i < tasks->count && !checker->arena.exhausted; i++) {
        size_t index = job->flow.component_count++;
        struct weir_component *task = &job->flow.components[index];
        *task = (struct weir_component){.name = tasks->items[i].key,
                                        .parent = parent,
                                        .index = index,
                                        .type = weir_task_type_find(weir_node_text(&tasks->items[i], "type")),
                                        .node = &tasks->items[i]};
        for (const struct weir_port *port = weir_task_outputs; port->name; port++)
            if (WEIR_ARENA_EXTEND(&checker->arena, task->outputs, task->output_count))
                task->outputs[task->output_count++] =
                    (struct weir_output){.name = port->name, .active = true, .known = true};
        if (holds_tasks(task->node, depth))
            add_tasks(checker, job, task, depth + 1);
        job->tasks[index].end = job->flow.component_count;
        job->flow.upstream_first[index] = index;
    }
}

static void qualify_shared_names(struct checker *checker, struct weir_flow *job)
{
    struct name_table first = {.arena = &checker->arena}, shared = {.arena = &checker->arena};
    WEIR_EACH (task, job->components, job->component_count)
        name_table_put(name_table_get(&first, task->name) ? &shared : &first, task->name, task);
    WEIR_EACH (task, job->components, job->component_count)
        if (task->parent && name_table_get(&shared, task->name))
            task->name = weir_format(&checker->arena, "%s/%s", task->parent->name, task->name);
}

static void add_job(struct checker *checker, const struct weir_node *node)
{
    size_t count = count_tasks(node, 0);
    struct job_plan *job = &checker->jobs[checker->job_count++];
    *job =
        (struct job_plan){.flow = {.name = node->key, .is_job = true, .node = node}, .first_task = checker->task_count};
    name_table_put(&checker->jobs_by_name, node->key, job);
    job->flow.components = WEIR_ARENA_NEW(&checker->arena, struct weir_component, count);
    job->flow.upstream_first = WEIR_ARENA_NEW(&checker->arena, size_t, count);
    job->tasks = WEIR_ARENA_NEW(&checker->arena, struct task_plan, count);
    add_tasks(checker, job, NULL, 0);
    if (node->key[0])
        qualify_shared_names(checker, &job->flow);
    flow_sort_names(&job->flow, &checker->arena);
    checker->task_count += count;
}

/* {tasks: {FLOW: {type: flow, flow: FLOW}, ...}}. NULL when out of memory. */
static const struct weir_node *make_up_job(struct checker *checker)
{
    const struct weir_check_options *options = &checker->request.options;
    const struct weir_node *flows = entries_of(checker->plan.root, "flows");
    size_t count = options->flow_count ? options->flow_count : flows->count;
    struct weir_node *job = WEIR_ARENA_NEW(&checker->arena, struct weir_node, 2 + 3 * count);
    if (!job)
        return NULL;
    struct weir_node *tasks = job + 2, *parts = tasks + count;
    job[0] = (struct weir_node){.kind = WEIR_MAP, .key = "", .items = job + 1, .count = 1, .line = flows->line};
    job[1] = (struct weir_node){.kind = WEIR_MAP, .key = "tasks", .items = tasks, .line = flows->line};
    for (size_t i = 0; i < count; i++) {
        const struct weir_node *flow = options->flow_count ? weir_node_get(flows, options->flows[i]) : &flows->items[i];
        if (!flow)
            continue;
        parts[2 * i] = (struct weir_node){.key = "type", .text = "flow", .line = flow->line};
        parts[2 * i + 1] = (struct weir_node){.key = "flow", .text = flow->key, .line = flow->line};
        tasks[job[1].count++] = (struct weir_node){
            .kind = WEIR_MAP, .key = flow->key, .items = &parts[2 * i], .count = 2, .line = flow->line};
    }
    return job;
}

/* ---- What tasks run */

static const char *named_by(const struct weir_component *task, enum weir_property_kind kind)
{
    const struct weir_property *property = task->type ? weir_property_of_kind(task->type->properties, kind) : NULL;
    return property ? weir_node_text(task->node, property->key) : NULL;
}

struct job_plan *checker_job_of(const struct checker *checker, const struct weir_component *task)
{
    const char *name = weir_node_text(task->node, "project") ? NULL : named_by(task, WEIR_PROPERTY_JOB);
    return name && name[0] ? name_table_get(&checker->jobs_by_name, name) : NULL;
}

struct flow_role *checker_flow_of(const struct checker *checker, const struct weir_component *task)
{
    const char *name = named_by(task, WEIR_PROPERTY_FLOW);
    return name ? name_table_get(&checker->roles, name) : NULL;
}

static bool is_in_transaction(const struct job_plan *job, const struct weir_component *task)
{
    bool is = job->role.is_in_transaction;
    for (; !is && task; task = task->parent)
        text_as_bool(weir_node_text(task->parent ? task->parent->node : job->flow.node, transaction_property.key), &is);
    return is;
}

/* Passes on to all that the job runs that it is reached, or in a transaction. Returns whether anything changed. */
static bool spread_from(struct checker *checker, struct job_plan *job)
{
    bool changed = false;
    WEIR_EACH (task, job->flow.components, job->flow.component_count) {
        struct job_plan *called = checker_job_of(checker, task);
        struct flow_role *flow = checker_flow_of(checker, task);
        struct role *role = called ? &called->role : flow ? &flow->role : NULL;
        if (!role)
            continue;
        struct role before = *role;
        role->is_reached |= job->role.is_reached;
        role->is_in_transaction |= is_in_transaction(job, task);
        if (job->flow.name[0] && (!role->task || (job->role.is_reached && !role->job->role.is_reached))) {
            role->job = job;
            role->task = task;
        }
        changed |= before.is_reached != role->is_reached || before.is_in_transaction != role->is_in_transaction;
    }
    return changed;
}

static void list_flows(struct checker *checker, bool are_reached)
{
    const struct weir_node *flows = entries_of(checker->plan.root, "flows");
    struct flow_role *roles = WEIR_ARENA_NEW(&checker->arena, struct flow_role, flows->count);
    for (size_t i = 0; roles && i < flows->count; i++) {
        roles[i] = (struct flow_role){.node = &flows->items[i], .role.is_reached = are_reached};
        name_table_put(&checker->roles, flows->items[i].key, &roles[i]);
    }
}

/* ---- What they set */

static void note_set_variables(struct checker *checker, const struct weir_node *owner,
                               const struct weir_component_type *type)
{
    for (const struct weir_property *const *property = type ? type->properties : NULL; property && *property;
         property++) {
        size_t count = 0;
        const struct weir_node *items = weir_property_names(*property, WEIR_NAMES_VARIABLE)
                                            ? setting_items(&(struct settings){.node = owner}, (*property)->key, &count)
                                            : NULL;
        WEIR_EACH (item, items, count)
            if (variable_named_by(*property, item))
                name_table_put(&checker->set_variables, variable_named_by(*property, item), item);
    }
}

static void note_supplied(struct checker *checker, const struct weir_node *with)
{
    for (size_t i = 0; with && with->kind == WEIR_MAP && i < with->count; i++)
        name_table_put(&checker->set_variables, with->items[i].key, with);
}

static void note_all_set_variables(struct checker *checker)
{
    note_supplied(checker, checker->request.supplied);
    WEIR_EACH (job, checker->jobs, checker->job_count) {
        WEIR_EACH (task, job->flow.components, job->flow.component_count) {
            note_set_variables(checker, task->node, task->type);
            if (checker_job_of(checker, task))
                note_supplied(checker, weir_node_get(task->node, "with"));
        }
    }
    const struct weir_node *flows = entries_of(checker->plan.root, "flows");
    WEIR_EACH (flow, flows->items, flows->count) {
        const struct weir_node *components = entries_of(flow, "components");
        WEIR_EACH (node, components->items, components->count)
            note_set_variables(checker, node, weir_component_type_find(weir_node_text(node, "type")));
    }
}

void checker_list_jobs(struct checker *checker)
{
    const struct weir_check_options *options = &checker->request.options;
    const struct weir_node *jobs = entries_of(checker->plan.root, "jobs");
    bool wants_all = !options->flow_count && !options->job;
    checker->jobs = WEIR_ARENA_NEW(&checker->arena, struct job_plan, jobs->count + 1);
    for (size_t i = 0; i < jobs->count && !checker->arena.exhausted; i++) {
        add_job(checker, &jobs->items[i]);
        checker->jobs[i].role.is_reached = wants_all || (options->job && strcmp(options->job, jobs->items[i].key) == 0);
    }
    const struct weir_node *made_up = options->flow_count || (!jobs->count && wants_all) ? make_up_job(checker) : NULL;
    if (made_up && !checker->arena.exhausted) {
        add_job(checker, made_up);
        checker->jobs[checker->job_count - 1].role.is_reached = true;
    }
    list_flows(checker, wants_all);
    if (checker->arena.exhausted)
        return;
    /* Each round goes one job deeper at least, and to go deeper than the limit is a problem anyway. */
    for (unsigned round = 0, changed = true; changed && round <= WEIR_MAX_NESTING + 1; round++) {
        changed = false;
        WEIR_EACH (job, checker->jobs, checker->job_count)
            changed |= spread_from(checker, job);
    }
    note_all_set_variables(checker);
}

/* ---- Likely values */

static void sample_up_to(struct checker *checker, const struct role *role, unsigned depth)
{
    if (!role->task || depth > WEIR_MAX_NESTING)
        return;
    sample_up_to(checker, &role->job->role, depth + 1);
    for (struct weir_component *task = role->job->flow.components; task <= role->task; task++) {
        if (!task->type || !task_def_of(task)->sample)
            continue;
        /* A loop that takes its turns from this flow has set nothing yet. */
        bool holds_it = task != role->task && task_is_within(role->task, task);
        if (task->type->is_container ? holds_it : task_is_within(role->task, task->parent)) {
            struct check check = checker_task_check(checker, &role->job->flow, task);
            task_def_of(task)->sample(&check);
        }
    }
}

void checker_sample_variables(struct checker *checker, const struct flow_role *flow)
{
    if (checker->request.takes_samples)
        sample_up_to(checker, &flow->role, 0);
}

const struct job_plan *plan_job(const struct weir_plan *plan, const char *name)
{
    const struct job_plan *job = name_table_get(&((const struct checker *)plan)->jobs_by_name, name);
    return job && job->role.is_reached ? job : NULL;
}

const struct weir_flow *weir_plan_job(const struct weir_plan *plan, const char *name)
{
    WEIR_EACH (job, plan->jobs, plan->job_count)
        if (strcmp(job->name, name) == 0)
            return job;
    return NULL;
}

size_t plan_task_count(const struct weir_plan *plan)
{
    return ((const struct checker *)plan)->task_count;
}

/* Works out what each task reads and changes. From that come the variables that are read before anything can set them,
 * and the tasks that must not run at once. */
#include "plan/checker.h"
#include "plan/registry.h"
#include "project/mentions.h"

#include <string.h>

static uint64_t *new_bits(struct checker *checker)
{
    return WEIR_ARENA_NEW(&checker->arena, uint64_t, checker->use_words);
}

static void set_bit(uint64_t *bits, size_t index)
{
    bits[index / 64] |= UINT64_C(1) << index % 64;
}

static void add_bits(const struct checker *checker, uint64_t *to, const uint64_t *bits)
{
    for (size_t i = 0; i < checker->use_words; i++)
        to[i] |= bits[i];
}

static bool start_uses(struct checker *checker, struct uses *uses)
{
    *uses = (struct uses){new_bits(checker), new_bits(checker)};
    return !checker->arena.exhausted;
}

static void add_uses(const struct checker *checker, const struct uses *to, const struct uses *uses)
{
    add_bits(checker, to->reads, uses->reads);
    add_bits(checker, to->changes, uses->changes);
}

bool tasks_clash(const struct weir_plan *plan, const struct task_plan *left, const struct task_plan *right)
{
    for (size_t i = 0; i < ((const struct checker *)plan)->use_words; i++)
        if (left->uses.changes[i] & (right->uses.reads[i] | right->uses.changes[i]) ||
            right->uses.changes[i] & left->uses.reads[i])
            return true;
    return false;
}

/* ---- What one task or flow mentions */

struct scan {
    struct checker *checker;
    struct uses uses;
    bool writes; /* to the connection that it names */
};

static void note_read(void *context, struct span name)
{
    const struct scan *scan = context;
    const struct variable_facts *variable = checker_variable(scan->checker, name);
    if (!variable || has_bit(scan->uses.reads, variable->index))
        return;
    set_bit(scan->uses.reads, variable->index);
    if (variable->formula && !variable->is_faulty)
        each_mention(variable->language, variable->formula, note_read, context);
}

static void note_change(const struct scan *scan, const char *name)
{
    const struct variable_facts *variable = name ? checker_variable(scan->checker, span_of(name)) : NULL;
    if (variable)
        set_bit(scan->uses.changes, variable->index);
}

static void scan_value(struct scan *scan, enum weir_language language, const struct weir_node *node)
{
    if (node->text)
        each_mention(language, node->text, note_read, scan);
    WEIR_EACH (item, node->items, node->count)
        scan_value(scan, language, item);
}

/* A server sees to its own users. An SQLite file has one writer at a time, and a cache serves one flow. */
static void note_connection(struct scan *scan, const char *name, bool writes)
{
    const struct weir_plan *plan = &scan->checker->plan;
    const struct connection_def *def = name ? plan_connection_def(plan, name) : NULL;
    if (!def)
        return;
    const struct weir_node *connections = weir_node_get(plan->root, "connections");
    const struct weir_node *node = weir_node_get(connections, name);
    scan_value(scan, WEIR_PLAIN_TEXT, node);
    if (!def->on_server)
        set_bit(writes || !def->driver ? scan->uses.changes : scan->uses.reads,
                plan->parameter_count + (size_t)(node - connections->items));
}

static void scan_properties(struct scan *scan, const struct weir_node *owner,
                            const struct weir_property *const *properties)
{
    for (; properties && *properties; properties++) {
        const struct weir_property_form *form = weir_property_form((*properties)->kind);
        size_t count;
        const struct weir_node *items = setting_items(&(struct settings){.node = owner}, (*properties)->key, &count);
        bool is_remark = strcmp((*properties)->key, "note") == 0 || strcmp((*properties)->key, "todo") == 0;
        for (size_t i = 0; i < count && !is_remark; i++) {
            scan_value(scan, form->language, &items[i]);
            if (form->names == WEIR_NAMES_VARIABLE)
                note_change(scan, variable_named_by(*properties, &items[i]));
            if (form->names == WEIR_NAMES_CONNECTION && form->shape == WEIR_SHAPE_MAP)
                note_connection(scan, items[i].key, true);
            else if (form->names == WEIR_NAMES_CONNECTION)
                note_connection(scan, items[i].text, scan->writes);
        }
    }
}

static bool scan_flow(struct checker *checker, struct flow_role *flow)
{
    struct scan scan = {.checker = checker};
    if (flow->uses.reads || !start_uses(checker, &scan.uses))
        return !checker->arena.exhausted;
    scan_properties(&scan, flow->node, weir_flow_properties);
    const struct weir_node *components = weir_node_get(flow->node, "components");
    for (size_t i = 0; components && i < components->count; i++) {
        const struct component_def *def = component_def_find(weir_node_text(&components->items[i], "type"));
        scan.writes = def && def->traits.writes_to_database;
        scan_properties(&scan, &components->items[i], def ? def->type.properties : NULL);
    }
    flow->uses = scan.uses;
    return true;
}

static bool scan_task(struct checker *checker, const struct weir_component *task, struct task_plan *plan)
{
    struct flow_role *flow = checker_flow_of(checker, task);
    if (!start_uses(checker, &plan->uses) || !(plan->needs = new_bits(checker)) || (flow && !scan_flow(checker, flow)))
        return false;
    struct scan scan = {checker, plan->uses, task->type && !task->type->is_container};
    scan_properties(&scan, task->node, weir_task_properties);
    scan_properties(&scan, task->node, task->type ? task->type->properties : NULL);
    if (flow)
        add_uses(checker, &plan->uses, &flow->uses);
    add_bits(checker, plan->needs, plan->uses.reads);
    for (size_t i = 0; task->type && task_def_of(task)->reads_any_variable && i < checker->plan.parameter_count; i++) {
        set_bit(plan->uses.reads, i);
        if (has_bit(plan->uses.changes, i)) /* a script names a variable to set it, too */
            plan->needs[i / 64] &= ~(UINT64_C(1) << i % 64);
    }
    return true;
}

/* ---- A job */

static void scan_job(struct checker *checker, struct job_plan *job, unsigned depth);

static void scan_call(struct checker *checker, struct job_plan *job, struct weir_component *task, unsigned depth)
{
    struct job_plan *called = checker_job_of(checker, task);
    if (!called)
        return;
    if (!called->is_on_the_way && !called->uses.reads && depth < WEIR_MAX_NESTING)
        scan_job(checker, called, depth + 1);
    checker->flow = &job->flow;
    checker->component = task;
    struct task_plan *plan = &job->tasks[task->index];
    if (called->is_on_the_way) {
        checker_report(checker, task->node->line, "job", "the jobs make a circle: %s would run again inside itself",
                       called->flow.name);
    } else if (depth + called->height >= WEIR_MAX_NESTING) {
        checker_report(checker, task->node->line, "job", "jobs may run each other %d deep", WEIR_MAX_NESTING);
    } else if (!checker->arena.exhausted) {
        job->height = MAX(job->height, called->height + 1);
        add_uses(checker, &plan->uses, &called->uses);
        const struct weir_node *with = weir_node_get(task->node, "with");
        for (size_t i = 0; i < checker->plan.parameter_count; i++) {
            if (weir_node_get(with, checker->plan.parameters[i].name))
                set_bit(plan->uses.changes, i);
            else if (has_bit(called->needs, i))
                set_bit(plan->needs, i);
        }
    }
}

static void report_unset(struct checker *checker, const struct weir_component *task, const char *name)
{
    const struct flow_role *flow = checker_flow_of(checker, task);
    const struct job_plan *job = checker_job_of(checker, task);
    const char *reader = flow ? flow->node->key : job ? job->flow.name : NULL;
    checker_report(checker, task->node->line, NULL,
                   "%s%s reads %s before anything can set it; %sgive it a value under parameters, or --set %s=VALUE",
                   flow  ? "the flow "
                   : job ? "the job "
                         : "it",
                   reader ? reader : "", name, checker->flow->name[0] ? "wire this after the task that sets it, " : "",
                   name);
}

/* A job that another runs may leave variables to that one. Flows that are only looked at may leave them to a job. */
static bool must_stand_alone(const struct checker *checker, const struct job_plan *job)
{
    const char *picked = checker->request.options.job;
    if (!job->flow.name[0])
        return !checker->request.takes_samples || !checker->request.options.flow_count;
    return picked ? strcmp(picked, job->flow.name) == 0 : !job->role.task;
}

/* Until the end, a container's uses are only its own, and so its changes are what it sets for its tasks. */
static void find_needs(struct checker *checker, struct job_plan *job)
{
    checker->flow = &job->flow;
    for (size_t place = 0; place < job->flow.component_count; place++) {
        struct weir_component *task = checker->component = &job->flow.components[job->flow.upstream_first[place]];
        const struct task_plan *plan = &job->tasks[task->index];
        if (!setting_bool(&(struct settings){task->node, weir_task_properties, NULL}, "enabled"))
            continue;
        for (size_t i = 0; i < checker->plan.parameter_count; i++) {
            if (!has_bit(plan->needs, i) || has_bit(job->uses.changes, i) || has_bit(job->needs, i))
                continue;
            set_bit(job->needs, i);
            if (checker->variables[i].is_unset && must_stand_alone(checker, job))
                report_unset(checker, task, checker->plan.parameters[i].name);
        }
        add_bits(checker, job->uses.changes, plan->uses.changes);
    }
}

static void scan_job(struct checker *checker, struct job_plan *job, unsigned depth)
{
    if (!start_uses(checker, &job->uses) || !(job->needs = new_bits(checker)))
        return;
    job->is_on_the_way = true;
    WEIR_EACH (task, job->flow.components, job->flow.component_count)
        if (scan_task(checker, task, &job->tasks[task->index]))
            scan_call(checker, job, task, depth);
    job->is_on_the_way = false;
    if (checker->arena.exhausted)
        return;
    find_needs(checker, job);
    for (size_t i = job->flow.component_count; i--;) {
        const struct weir_component *parent = job->flow.components[i].parent;
        add_uses(checker, parent ? &job->tasks[parent->index].uses : &job->uses, &job->tasks[i].uses);
    }
    set_bit(job->uses.changes, 64 * checker->use_words - 1 - (size_t)(job - checker->jobs));
}

void checker_check_uses(struct checker *checker)
{
    const struct weir_node *connections = weir_node_get(checker->plan.root, "connections");
    size_t count = checker->plan.parameter_count + (connections ? connections->count : 0) + checker->job_count;
    checker->use_words = count / 64 + 1;
    WEIR_EACH (job, checker->jobs, checker->job_count)
        if (job->role.is_reached && !job->uses.reads && (job->flow.name[0] || checker->set_variables.count))
            scan_job(checker, job, 0);
}

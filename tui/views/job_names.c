#include "views/job_names.h"

#include "views/nullable_text.h"

#include <string.h>

const char *flow_key(struct weir_arena *arena, const char *name, bool is_job)
{
    return name ? weir_format(arena, "%s%s", is_job ? WEIR_JOB_PREFIX : "", name) : NULL;
}

static const char *job_name(const char *key)
{
    return weir_starts_with(key, WEIR_JOB_PREFIX) ? key + strlen(WEIR_JOB_PREFIX) : NULL;
}

const struct weir_flow *flow_by_key(const struct weir_plan *plan, const char *key)
{
    const struct weir_flow *flow = weir_plan_flow(plan, key);
    if (flow || !job_name(key) || !plan->job_count)
        return flow;
    return *job_name(key) ? weir_plan_job(plan, job_name(key)) : plan->jobs;
}

const struct weir_flow *flow_or_job_at(const struct weir_plan *plan, size_t index)
{
    if (index < plan->flow_count)
        return &plan->flows[index];
    return index - plan->flow_count < plan->job_count ? &plan->jobs[index - plan->flow_count] : NULL;
}

struct weir_label flow_title(const char *key)
{
    const char *job = job_name(key);
    return job && *job ? weir_label_format("job %s", job) : weir_label_format("%s", job ? "all flows" : key);
}

bool problem_is_in(const struct weir_problem *problem, const struct weir_flow *flow)
{
    return flow && problem->is_in_job == flow->is_job && same_text(problem->flow, flow->name);
}

bool is_task(const struct weir_component *component)
{
    return component && !component->internal;
}

bool task_is_within(const struct weir_component *task, const struct weir_component *container)
{
    return task->parent && (task->parent == container || task_is_within(task->parent, container));
}

const struct weir_flow *task_subject(const struct weir_plan *plan, const struct weir_component *task)
{
    for (size_t i = 0; is_task(task) && task->type && task->type->properties[i]; i++) {
        const struct weir_property *property = task->type->properties[i];
        const char *name = weir_node_text(task->node, property->key);
        if (name && property->kind == WEIR_PROPERTY_FLOW)
            return weir_plan_flow(plan, name);
        if (name && property->kind == WEIR_PROPERTY_JOB && !weir_node_get(task->node, "project"))
            return weir_plan_job(plan, name);
    }
    return NULL;
}

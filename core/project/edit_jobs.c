/* Edits that only jobs have: making one, and moving tasks among containers. */
#include "project/flow_draft.h"

#include <string.h>

struct weir_node *add_job(struct draft *draft, const char *name)
{
    struct weir_arena *arena = &draft->arena;
    struct weir_node *jobs = check_new_name(draft, name) ? draft_top_section(draft, "jobs") : NULL;
    if (!jobs)
        return NULL;
    if (value_get(jobs, name)) {
        weir_fail(draft->error, "there is a job %s already", name);
        return NULL;
    }
    struct weir_node *job = value_push(arena, jobs, name, value_in_block_style(weir_value_map(arena)));
    struct weir_node *tasks = value_section(arena, job, "tasks"), *flow;
    for (size_t i = 0; tasks && jobs->count == 1 && (flow = value_item(value_get(draft->root, "flows"), i)); i++) {
        struct weir_node *task = value_in_flow_style(weir_value_map(arena));
        weir_value_add_text(arena, task, "type", "flow");
        weir_value_add_text(arena, task, "flow", flow->key);
        if (tasks->count)
            weir_value_add_text(arena, task, "after", tasks->items[tasks->count - 1].key);
        if (flow->key)
            value_push(arena, tasks,
                       free_name(tasks, strpbrk(flow->key, "./") ? plain_name(flow->key, "flow").text : flow->key).text,
                       task);
    }
    return job;
}

bool weir_edit_add_job(struct weir_project *project, const char *job, struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && add_job(&draft, job));
}

/* Takes the tasks out of the job, in their order. They must lie side by side, and `components` is then what is left
 * there. `index` gets the place of the first. */
static struct weir_node *take_tasks(struct flow_draft *job, const char *const *names, size_t count, size_t *index)
{
    struct weir_arena *arena = &job->draft.arena;
    struct weir_node *chosen = weir_value_map(arena), *taken = weir_value_map(arena), *siblings = NULL, *task;
    for (size_t i = 0; i < count; i++) {
        if (!(task = flow_component(job, names[i])) || !value_push(arena, chosen, task->key, task))
            return NULL;
        if (siblings && siblings != job->components) {
            weir_fail(job->draft.error, "%s and %s are in different containers", names[0], names[i]);
            return NULL;
        }
        siblings = job->components;
    }
    for (size_t i = 0; taken && (task = value_item(siblings, i));) {
        if (!value_get(chosen, task->key)) {
            i++;
            continue;
        }
        *index = taken->count ? *index : i;
        value_push(arena, taken, task->key, weir_value_copy(arena, task));
        value_remove(siblings, i);
    }
    return count && !arena->exhausted ? taken : NULL;
}

static bool has_wire(const struct flow_draft *job, struct weir_node *reader, const char *from)
{
    struct draft_wire wire;
    for (size_t input = 0; wire_at(job, reader, input, &wire); input++)
        if (strcmp(wire.from, from) == 0)
            return true;
    return false;
}

/* Cuts the wires that come into `readers` from `sources`. If there is a container, it takes the place of the end that
 * is moving into it. */
static void cut_wires(struct flow_draft *job, struct weir_node *sources, struct weir_node *readers,
                      struct weir_node *container, bool readers_move)
{
    struct weir_node *reader;
    struct draft_wire wire;
    for (size_t i = 0; (reader = value_item(readers, i)); i++) {
        for (size_t input = 0; wire_at(job, reader, input, &wire);) {
            struct wire_end end = wire_source(sources, wire.from);
            if (!end.component) {
                input++;
                continue;
            }
            wire_cut(wire);
            const char *from =
                !container || readers_move ? wire.from : wire_text(&job->draft.arena, container->key, end.output);
            struct weir_node *to = readers_move ? container : reader;
            if (container && from && !has_wire(job, to, from))
                wire_add(job, to, wire.property->key, from);
        }
    }
}

static bool put_tasks(struct flow_draft *job, struct weir_node *tasks, struct weir_node *owner)
{
    if (!open_components(job, owner))
        return false;
    WEIR_EACH (task, tasks->items, tasks->count) {
        if (value_get(job->components, task->key))
            return weir_fail(job->draft.error, "%s has a task %s already", owner->key, task->key);
        value_push(&job->draft.arena, job->components, task->key, task);
    }
    WEIR_EACH (task, tasks->items, tasks->count)
        canvas_forget(&job->draft, job->name, task->key);
    return true;
}

static bool move_tasks(struct flow_draft *job, const char *const *names, size_t count, const char *container)
{
    size_t index;
    struct weir_node *tasks = take_tasks(job, names, count, &index);
    if (!tasks)
        return false;
    cut_wires(job, job->components, tasks, NULL, true);
    cut_wires(job, tasks, job->components, NULL, false);
    struct weir_node *owner = container ? flow_component(job, container) : job->node;
    const struct weir_component_type *type = component_type(job, owner);
    if (container && (!type || !type->is_container))
        return weir_fail(job->draft.error, "%s cannot hold %s", container, names[0]);
    return put_tasks(job, tasks, owner);
}

bool weir_edit_move_tasks(struct weir_project *project, const char *job, const char *const *tasks, size_t count,
                          const char *container, struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft,
                        flow_draft_begin(&edit, project, job, error) && move_tasks(&edit, tasks, count, container));
}

static bool wrap_tasks(struct flow_draft *job, const char *const *names, size_t count, const char *type,
                       struct weir_label *name)
{
    size_t index;
    *name = free_name(taken_names(job), type);
    struct weir_node *tasks = take_tasks(job, names, count, &index);
    struct weir_node *container = tasks ? insert_component(job, type, name->text, index) : NULL;
    if (!container)
        return false;
    cut_wires(job, job->components, tasks, container, true);
    cut_wires(job, tasks, job->components, container, false);
    return put_tasks(job, tasks, container);
}

bool weir_edit_wrap_tasks(struct weir_project *project, const char *job, const char *const *tasks, size_t count,
                          const char *type, struct weir_label *name, struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft,
                        flow_draft_begin(&edit, project, job, error) && wrap_tasks(&edit, tasks, count, type, name));
}

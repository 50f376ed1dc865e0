#include "designer/model/rebase.h"
#include "designer/model/edit_context.h"
#include "designer/model/paths.h"
#include "views/job_names.h"
#include "views/nullable_text.h"

#include "weir/edit.h"

struct rebase {
    struct weir_project *project;
    const char *from, *to;
    struct weir_arena arena;
    struct weir_error *error;
};

/* Of a component, or of a connection where `flow` is NULL. */
static bool rebase_owner(struct rebase *move, const char *flow, const char *name, const struct weir_node *owner,
                         const struct weir_property *const *properties)
{
    for (; *properties; properties++) {
        const char *key = (*properties)->key, *path = weir_node_text(owner, key);
        if (!weir_property_names(*properties, WEIR_NAMES_FILE) || !path || path[0] == '/' || path[0] == '$' ||
            path[0] == '~' || same_text(path, "-"))
            continue;
        bool ends_in_slash = *path && !*weir_path_base_name(path);
        path = path_relative_to(&move->arena, move->to, path_from(&move->arena, move->from, path));
        if (ends_in_slash && *weir_path_base_name(path))
            path = weir_format(&move->arena, "%s/", path);
        bool moved = flow ? weir_edit_set_property_text(move->project, flow, name, key, path, move->error)
                          : weir_edit_set_text(move->project, WEIR_PATH("connections", name, key), path, move->error);
        if (!moved)
            return false;
    }
    return true;
}

/* A flow's components are taken as they are written, since what is in a part goes by the part's own folder. */
static bool rebase_flow(struct rebase *move, const struct weir_plan *plan, const struct weir_flow *flow)
{
    const char *key = flow_key(&move->arena, flow->name, flow->is_job);
    const struct weir_node *written =
        weir_node_get(weir_node_get(weir_node_get(plan->written, "flows"), key), "components");
    bool moved = true;
    for (size_t i = 0; moved && flow->is_job && i < flow->component_count; i++) {
        const struct weir_component *task = &flow->components[i];
        moved = !task->type || rebase_owner(move, key, task->name, task->node, task->type->properties);
    }
    for (size_t i = 0; moved && written && written->kind == WEIR_MAP && i < written->count; i++) {
        const struct weir_node *each = &written->items[i];
        const struct weir_component_type *type = weir_component_type_find(weir_node_text(each, "type"));
        moved = !type || rebase_owner(move, key, each->key, each, type->properties);
    }
    return moved;
}

bool rebase_paths(struct weir_project *project, const struct weir_plan *plan, const char *from, const char *to,
                  struct weir_error *error)
{
    struct rebase move = {project, from, to, {.memory = weir_host_memory(weir_project_host(project))}, error};
    const struct weir_node *connections = weir_node_get(plan->written, "connections");
    bool moved = true;
    for (size_t i = 0; moved && connections && i < connections->count; i++) {
        const struct weir_node *connection = &connections->items[i];
        const struct weir_connection_type *type = connection_type_of(connection);
        moved = !type || !connection->key || rebase_owner(&move, NULL, connection->key, connection, type->properties);
    }
    const struct weir_flow *flow;
    for (size_t i = 0; (flow = flow_or_job_at(plan, i)); i++)
        moved = moved && rebase_flow(&move, plan, flow);
    moved = moved && !move.arena.exhausted;
    weir_arena_clear(&move.arena);
    return moved;
}

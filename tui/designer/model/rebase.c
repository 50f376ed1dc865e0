#include "designer/model/rebase.h"
#include "designer/model/paths.h"
#include "designer/model/words.h"

#include "weir/edit.h"

struct rebase {
    struct weir_project *project;
    const char *from, *to;
    struct weir_arena arena;
    struct weir_error *error;
};

/* The new text of a property, or NULL if it needs none. */
static const char *moved_path(struct rebase *move, const struct weir_node *owner, const struct weir_property *property)
{
    const char *path = weir_node_text(owner, property->key);
    if (!weir_property_names(property, WEIR_NAMES_FILE))
        return NULL;
    if (!path || path[0] == '/' || path[0] == '$' || path[0] == '~' || same_text(path, "-"))
        return NULL;
    return path_relative_to(&move->arena, move->to, path_from(&move->arena, move->from, path));
}

static bool move_component(struct rebase *move, const char *flow, const struct weir_component *component)
{
    for (size_t i = 0; component->type && component->type->properties[i]; i++) {
        const struct weir_property *property = component->type->properties[i];
        const char *path = moved_path(move, component->node, property);
        if (path &&
            !weir_edit_set_property_text(move->project, flow, component->name, property->key, path, move->error))
            return false;
    }
    return true;
}

static bool move_connection(struct rebase *move, const struct weir_node *connection)
{
    const struct weir_connection_type *type =
        weir_connection_type_find(text_or(weir_node_text(connection, "type"), ""));
    for (size_t i = 0; type && connection->key && type->properties[i]; i++) {
        const char *path = moved_path(move, connection, type->properties[i]);
        if (path &&
            !weir_edit_set_text(move->project, WEIR_PATH("connections", connection->key, type->properties[i]->key),
                                path, move->error))
            return false;
    }
    return true;
}

bool rebase_paths(struct weir_project *project, const struct weir_plan *plan, const char *from, const char *to,
                  struct weir_error *error)
{
    struct rebase move = {project, from, to, {.memory = weir_host_memory(weir_project_host(project))}, error};
    const struct weir_node *connections = weir_node_get(plan->root, "connections");
    bool moved = true;
    for (size_t i = 0; moved && connections && i < connections->count; i++)
        moved = move_connection(&move, &connections->items[i]);
    WEIR_EACH (flow, plan->flows, moved ? plan->flow_count : 0)
        for (size_t i = 0; moved && i < flow->component_count; i++)
            moved = move_component(&move, flow->name, &flow->components[i]);
    moved = moved && !move.arena.exhausted;
    weir_arena_clear(&move.arena);
    return moved;
}

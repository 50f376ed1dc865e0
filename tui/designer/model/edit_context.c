#include "designer/model/edit_context.h"
#include "views/job_names.h"
#include "views/nullable_text.h"

#include <string.h>

const struct weir_property *property_of_kind(const struct weir_component *component, enum weir_property_kind kind)
{
    return component && component->type ? weir_property_of_kind(component->type->properties, kind) : NULL;
}

const struct weir_property *property_named(const struct weir_component *component, const char *key)
{
    if (!component || !component->type || !key)
        return NULL;
    const struct weir_property *property = weir_property_find(component->type->properties, key);
    return property ? property
                    : weir_property_find(is_task(component) ? weir_task_properties : weir_common_properties, key);
}

const char *text_of_kind(const struct weir_component *component, enum weir_property_kind kind)
{
    const struct weir_property *property = property_of_kind(component, kind);
    return property ? weir_node_text(component->node, property->key) : NULL;
}

const struct weir_connection_type *connection_type_of(const struct weir_node *connection)
{
    return weir_connection_type_find(text_or(weir_node_text(connection, "type"), ""));
}

bool is_source(const struct weir_component *component)
{
    return component && component->type && component->type->group == WEIR_SOURCE;
}

bool is_set(const struct weir_node *value)
{
    return value && (value->kind == WEIR_SCALAR ? !value->is_null : value->count > 0);
}

const struct weir_schema *columns_from(const struct weir_component *component, enum weir_columns_from side)
{
    static const struct weir_schema none = {0};
    if (!component || is_task(component))
        return &none;
    if (side == WEIR_FROM_OTHER_SIDE || is_source(component)) {
        /* A component that is not set up yet may not have worked out its other side. */
        if (component->other_side.count || component->input_count < 2)
            return &component->other_side;
    }
    size_t input = side == WEIR_FROM_OTHER_SIDE ? 1 : 0;
    const struct weir_output *output =
        input < component->input_count ? weir_input_source(&component->inputs[input]) : NULL;
    return output ? &output->schema : &none;
}

const char *output_name(struct weir_arena *arena, const struct weir_component *component, size_t output)
{
    bool has_named_outputs = false;
    for (size_t i = 0; component->type && component->type->properties[i]; i++)
        has_named_outputs |= component->type->properties[i]->names_outputs;
    if (output >= component->output_count || (output == 0 && !has_named_outputs))
        return copy_or_null(arena, component->node->key);
    return weir_format(arena, "%s.%s", component->node->key, component->outputs[output].name);
}

const struct weir_output *output_named(const struct weir_flow *flow, const char *name,
                                       const struct weir_component **owner)
{
    size_t length = strcspn(name, ".");
    const struct weir_component *component =
        flow ? weir_flow_component(flow, weir_label_format("%.*s", (int)length, name).text) : NULL;
    if (owner)
        *owner = component;
    for (size_t i = 0; component && i < component->output_count; i++)
        if (!name[length] || same_text(component->outputs[i].name, name + length + 1))
            return &component->outputs[i];
    return NULL;
}

bool is_downstream(const struct weir_flow *flow, const struct weir_component *start,
                   const struct weir_component *component, struct weir_arena *arena)
{
    const bool *feeds = start && component ? weir_flow_upstream(flow, component, arena) : NULL;
    return feeds && feeds[start->index];
}

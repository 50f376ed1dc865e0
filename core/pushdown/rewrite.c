#include "pushdown/rewrite.h"

#include "weir/edit.h"

#include <string.h>

struct rewriting {
    struct translation *translation;
    source_maker *source_for;
    struct weir_node *components;
};

/* The engine verifies the order, as it would any is_sorted. */
static void describe_rows(struct translation *translation, struct weir_node *source, const struct weir_output *output)
{
    struct weir_arena *arena = translation->arena;
    struct weir_node *columns = weir_value_map(arena), *positions = weir_value_map(arena);
    WEIR_EACH (field, output->schema.fields, output->schema.count)
        weir_value_add_text(arena, columns, field->name, weir_type_label(field->type).text);
    weir_value_add(arena, source, "columns", columns);
    WEIR_EACH (key, output->order.keys, positions ? output->order.count : 0) {
        const char *name = output->schema.fields[key->column].name;
        if (weir_node_get(positions, name))
            break;
        weir_value_add_text(arena, positions, name,
                            sql_format(translation, "%s%zu%s%s", key->descending ? "-" : "", positions->count + 1,
                                       key->nocase ? " nocase" : "", key->nopad ? " nopad" : ""));
    }
    if (output->order.count) {
        weir_value_add_text(arena, source, "is_sorted", "true");
        weir_value_add(arena, source, "sort_key_position", positions);
    }
}

/* Named after the component that it stands for, where that name is free. Inputs that want the same source share it. */
static const char *add_source(struct rewriting *rewriting, const struct weir_input *input,
                              const struct weir_node *source)
{
    struct translation *translation = rewriting->translation;
    const char *name = input->from->name;
    for (size_t number = 2; !translation->arena->exhausted; number++) {
        const struct weir_node *taken = weir_node_get(rewriting->components, name);
        if (taken ? weir_values_equal(taken, source) : number == 2 || !weir_flow_component(translation->flow, name))
            break;
        name = sql_format(translation, "%s_%zu", input->from->name, number);
    }
    weir_value_add(translation->arena, rewriting->components, name, source);
    return name;
}

static const char *rewired(struct rewriting *rewriting, const struct weir_component *reader,
                           const struct weir_input *input)
{
    struct translation *translation = rewriting->translation;
    if (!input_relation(translation, input))
        return input->written;
    struct weir_node *source = rewriting->source_for(translation, reader, input);
    if (source)
        describe_rows(translation, source, weir_input_source(input));
    return add_source(rewriting, input, source ? source : input->from->node);
}

static void keep_component(struct rewriting *rewriting, const struct weir_component *component)
{
    struct weir_arena *arena = rewriting->translation->arena;
    struct weir_node *node = weir_value_copy(arena, component->node), *list = weir_value_list(arena);
    WEIR_EACH (input, component->inputs, component->input_count) {
        enum weir_property_kind kind = weir_property_find(component->type->properties, input->property)->kind;
        if (kind == WEIR_PROPERTY_INPUT) {
            weir_value_add_text(arena, node, input->property, rewired(rewriting, component, input));
        } else if (kind == WEIR_PROPERTY_INPUTS) {
            weir_value_add_text(arena, list, NULL, rewired(rewriting, component, input));
            weir_value_add(arena, node, input->property, list);
        }
    }
    weir_value_add(arena, rewriting->components, component->name, node);
}

/* The loads go in front of the flow's own sql_after. */
static void add_inserts(struct translation *translation, struct weir_node *flow, const char *const *inserts)
{
    const struct weir_node *own = weir_node_get(flow, "sql_after");
    struct weir_node *steps = weir_value_map(translation->arena);
    size_t count = translation->flow->component_count;
    for (size_t index = 0; steps && index < count + (own ? own->count : 0); index++) {
        const char *connection = index < count ? translation->parts[index].connection : own->items[index - count].key;
        const char *sql = index < count ? inserts[index] : own->items[index - count].text;
        const char *earlier = sql ? weir_node_text(steps, connection) : NULL;
        if (sql)
            weir_value_add_text(translation->arena, steps, connection,
                                earlier ? sql_format(translation, "%s;\n%s", earlier, sql) : sql);
    }
    if (steps && steps->count)
        weir_value_add(translation->arena, flow, "sql_after", steps);
}

struct weir_project *rewrite_project(struct translation *translation, const struct weir_project *project,
                                     source_maker *source_for, const char *const *inserts, struct weir_error *error)
{
    struct weir_arena *arena = translation->arena;
    const struct weir_flow *flow = translation->flow;
    struct rewriting rewriting = {translation, source_for, weir_value_map(arena)};
    for (size_t rank = 0; rank < flow->component_count; rank++) {
        size_t index = flow->upstream_first[rank];
        if (!translation->parts[index].is_pushed || translation->parts[index].table)
            keep_component(&rewriting, &flow->components[index]);
    }
    struct weir_node *new_flow = weir_value_copy(arena, flow->node),
                     *root = weir_value_copy(arena, weir_project_root(project));
    struct weir_node *flows = weir_value_copy(arena, weir_node_get(root, "flows"));
    weir_value_add(arena, new_flow, "components", rewriting.components);
    if (inserts)
        add_inserts(translation, new_flow, inserts);
    weir_value_add(arena, flows, flow->name, new_flow);
    weir_value_add(arena, root, "flows", flows);
    if (arena->exhausted)
        return NULL;
    struct weir_text text = {.memory = arena->memory};
    weir_value_describe(&text, root);
    struct weir_project *rewritten =
        text.failed ? NULL
                    : weir_project_from_text(weir_project_host(project), weir_project_path(project), text.bytes, error);
    weir_text_free(&text);
    return rewritten;
}

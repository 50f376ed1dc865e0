/* Adding, removing, renaming, copying and setting up components. */
#include "project/flow_draft.h"
#include "project/place.h"
#include "project/writer.h"

#include <string.h>

static bool open_components(struct flow_draft *flow)
{
    if (flow->node->is_null)
        value_replace(flow->node, weir_value_map(&flow->draft.arena));
    if (flow->node->kind != WEIR_MAP)
        return weir_fail(flow->draft.error, "the flow %s should be a map with components", flow->name);
    flow->components = draft_section(&flow->draft, flow->node, "components");
    return flow->components != NULL;
}

/* A new component takes one line only where all the others do. */
static struct weir_node *map_styled_like(struct weir_arena *arena, const struct weir_node *siblings)
{
    bool in_flow = siblings->count > 0;
    for (size_t i = 0; i < siblings->count; i++)
        in_flow &= siblings->items[i].place && siblings->items[i].place->form != FORM_BLOCK;
    return in_flow ? value_in_flow_style(weir_value_map(arena)) : value_in_block_style(weir_value_map(arena));
}

static bool add_component(struct flow_draft *flow, const char *type, const char *wanted, const char *after,
                          struct weir_label *name)
{
    struct weir_arena *arena = &flow->draft.arena;
    if (!weir_component_type_find(type))
        return weir_fail(flow->draft.error, "there is no component type %s", type);
    if (!open_components(flow))
        return false;
    struct weir_label chosen = free_name(flow->components, plain_name(wanted ? wanted : type, type).text);
    if (name)
        *name = chosen;
    const struct weir_node *above = value_get(flow->components, after);
    size_t index = above ? value_index(flow->components, above) + 1 : flow->components->count;
    struct weir_node *component = map_styled_like(arena, flow->components);
    bool added = weir_value_add_text(arena, component, "type", type) &&
                 value_insert(arena, flow->components, index, chosen.text, component);
    canvas_forget(&flow->draft, flow->name, chosen.text);
    return added;
}

bool weir_edit_add_component(struct weir_project *project, const char *flow, const char *type, const char *wanted,
                             const char *after, struct weir_label *name, struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft, flow_draft_begin(&edit, project, flow, error) &&
                                         add_component(&edit, type, wanted, after, name));
}

/* Readers of the main output go over to `bypass`, if there is one; the rest are unwired. */
static void detach_readers(struct flow_draft *flow, struct weir_node *component, const char *bypass)
{
    const char *main_output = wire_output((struct wire_end){component, NULL});
    for (size_t i = 0; i < flow->components->count; i++) {
        struct weir_node *reader = value_item(flow->components, i);
        struct draft_wire wire;
        for (size_t input = 0; reader != component && wire_at(reader, input, &wire);) {
            struct wire_end end = wire_source(flow->components, wire.from);
            bool heals = bypass && wire_comes_from(end, component, main_output);
            if (heals)
                wire_repoint(&flow->draft.arena, wire, bypass);
            if (end.component == component && !heals)
                wire_cut(wire);
            else
                input++;
        }
    }
}

static bool remove_component(struct flow_draft *flow, const char *name, bool heal)
{
    struct weir_node *component = flow_component(flow, name);
    struct draft_wire wire;
    if (!component)
        return false;
    detach_readers(flow, component, heal && wire_at(component, 0, &wire) ? wire.from : NULL);
    struct weir_node removed = *component;
    value_remove_key(flow->components, name);
    for (size_t input = 0; wire_at(&removed, input, &wire); input++)
        update_redirect(flow, wire.from);
    canvas_forget(&flow->draft, flow->name, name);
    return true;
}

bool weir_edit_remove_component(struct weir_project *project, const char *flow, const char *component, bool heal,
                                struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft,
                        flow_draft_begin(&edit, project, flow, error) && remove_component(&edit, component, heal));
}

static bool rename_component(struct flow_draft *flow, const char *old, const char *name)
{
    struct weir_arena *arena = &flow->draft.arena;
    struct weir_node *component = flow_component(flow, old);
    struct draft_wire wire;
    if (!component || !check_new_name(&flow->draft, name))
        return false;
    for (size_t i = 0; i < flow->components->count; i++) {
        for (size_t input = 0; wire_at(value_item(flow->components, i), input, &wire); input++) {
            struct wire_end end = wire_source(flow->components, wire.from);
            if (end.component == component && strcmp(old, name) != 0)
                wire_repoint(arena, wire, wire_text(arena, name, end.output));
        }
    }
    return draft_rename(&flow->draft, flow->components, component, name) &&
           canvas_rename(&flow->draft, flow->name, old, name);
}

bool weir_edit_rename_component(struct weir_project *project, const char *flow, const char *component, const char *name,
                                struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft,
                        flow_draft_begin(&edit, project, flow, error) && rename_component(&edit, component, name));
}

static bool rename_output(struct flow_draft *flow, struct weir_node *component, const char *output, const char *name)
{
    struct weir_arena *arena = &flow->draft.arena;
    struct weir_node *outputs = NULL;
    struct draft_wire wire;
    if (!component || !check_new_name(&flow->draft, name))
        return false;
    for (const struct weir_property *const *property = component_properties(component); *property; property++)
        if ((*property)->names_outputs)
            outputs = own_property(component, (*property)->key);
    struct weir_node *entry = draft_find(&flow->draft, outputs, "output", output);
    if (!entry || !draft_rename(&flow->draft, outputs, entry, name))
        return false;
    for (size_t i = 0; i < flow->components->count; i++) {
        for (size_t input = 0; wire_at(value_item(flow->components, i), input, &wire); input++) {
            struct wire_end end = wire_source(flow->components, wire.from);
            if (end.output && wire_comes_from(end, component, output))
                wire_repoint(arena, wire, wire_text(arena, component->key, name));
        }
    }
    return true;
}

bool weir_edit_rename_output(struct weir_project *project, const char *flow, const char *component, const char *output,
                             const char *name, struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft, flow_draft_begin(&edit, project, flow, error) &&
                                         rename_output(&edit, flow_component(&edit, component), output, name));
}

static bool set_property(struct flow_draft *flow, const char *component, const char *key, const struct weir_node *value)
{
    struct weir_arena *arena = &flow->draft.arena;
    struct weir_node *owner = component ? flow_component(flow, component) : flow->node;
    if (!owner)
        return false;
    if (value)
        return put_property(arena, owner, component ? component_properties(owner) : weir_flow_properties, key,
                            weir_value_copy(arena, value));
    value_remove_key(owner, key);
    return true;
}

bool weir_edit_set_property(struct weir_project *project, const char *flow, const char *component, const char *key,
                            const struct weir_node *value, struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft,
                        flow_draft_begin(&edit, project, flow, error) && set_property(&edit, component, key, value));
}

bool weir_edit_set_property_text(struct weir_project *project, const char *flow, const char *component, const char *key,
                                 const char *text, struct weir_error *error)
{
    struct weir_node value = {.kind = WEIR_SCALAR, .text = text};
    return weir_edit_set_property(project, flow, component, key, text ? &value : NULL, error);
}

bool weir_copy_components(const struct weir_project *project, const char *flow, const char *const *components,
                          size_t count, struct weir_text *text, struct weir_error *error)
{
    const struct weir_node *flows = weir_node_get(weir_project_root(project), "flows");
    const struct weir_node *all = weir_node_get(weir_node_get(flows, flow), "components");
    struct writer writer = default_writer(text);
    *error = (struct weir_error){0};
    for (size_t i = 0; i < count; i++) {
        const struct weir_node *component = weir_node_get(all, components[i]);
        if (!component)
            return weir_fail(error, "there is no component %s", components[i]);
        write_block_entry(&writer, component, 0);
        write_new_line(&writer, 0);
    }
    return !text->failed;
}

/* Points a pasted component's wires at the copies, which follow `first` in the order of the originals. */
static void rewire_copy(struct flow_draft *flow, struct weir_node *copy, struct weir_node *originals, size_t first)
{
    struct weir_arena *arena = &flow->draft.arena;
    struct weir_node earlier = *flow->components;
    earlier.count = first;
    struct draft_wire wire;
    for (size_t input = 0; wire_at(copy, input, &wire);) {
        struct wire_end end = wire_source(originals, wire.from);
        if (end.component) {
            const char *name = flow->components->items[first + value_index(originals, end.component)].key;
            wire_repoint(arena, wire, wire_text(arena, name, end.output));
        } else if (!wire_source(&earlier, wire.from).component) {
            wire_cut(wire);
            continue;
        }
        input++;
    }
}

static bool paste(struct flow_draft *flow, const char *text, struct weir_text *names)
{
    struct weir_arena *arena = &flow->draft.arena;
    struct weir_document *copied =
        weir_document_parse(arena->memory, "pasted text", text, strlen(text), flow->draft.error);
    if (!copied)
        return false;
    struct weir_node *originals = weir_value_copy(arena, weir_document_root(copied));
    weir_document_free(copied);
    bool are_components = originals && originals->kind == WEIR_MAP && originals->count;
    for (size_t i = 0; are_components && i < originals->count; i++)
        are_components = weir_node_text(&originals->items[i], "type") != NULL;
    if (!are_components)
        return weir_fail(flow->draft.error, "what was pasted is not a set of components");
    if (!open_components(flow))
        return false;

    size_t first = flow->components->count;
    for (size_t i = 0; i < originals->count; i++) {
        struct weir_label name = free_name(flow->components, originals->items[i].key);
        if (!value_push(arena, flow->components, name.text, weir_value_copy(arena, &originals->items[i])))
            return false;
        if (names)
            weir_text_format(names, "%s\n", name.text);
    }
    for (size_t i = first; i < flow->components->count; i++)
        rewire_copy(flow, value_item(flow->components, i), originals, first);
    return !names || !names->failed;
}

bool weir_edit_paste(struct weir_project *project, const char *flow, const char *text, struct weir_text *names,
                     struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft, flow_draft_begin(&edit, project, flow, error) && paste(&edit, text, names));
}

bool weir_edit_duplicate(struct weir_project *project, const char *flow, const char *const *components, size_t count,
                         struct weir_text *names, struct weir_error *error)
{
    struct weir_text text = {.memory = weir_host_memory(weir_project_host(project))};
    bool done = weir_copy_components(project, flow, components, count, &text, error) &&
                weir_edit_paste(project, flow, weir_text_string(&text), names, error);
    weir_text_free(&text);
    return done;
}

/* Adding, removing, renaming, copying and setting up components. */
#include "project/flow_draft.h"
#include "project/place.h"
#include "project/writer.h"

#include <string.h>

/* A new component takes one line only where all the others do. */
static struct weir_node *map_styled_like(struct weir_arena *arena, const struct weir_node *siblings)
{
    bool in_flow = siblings->count > 0;
    for (size_t i = 0; i < siblings->count; i++)
        in_flow &= siblings->items[i].place && siblings->items[i].place->form != FORM_BLOCK;
    return in_flow ? value_in_flow_style(weir_value_map(arena)) : value_in_block_style(weir_value_map(arena));
}

struct weir_node *insert_component(struct flow_draft *flow, const char *type, const char *wanted, size_t index)
{
    struct weir_arena *arena = &flow->draft.arena;
    const struct weir_component_type *known = (flow->is_job ? weir_task_type_find : weir_component_type_find)(type);
    if (!known) {
        weir_fail(flow->draft.error,
                  flow->is_job ? "a job holds tasks, and %s is not one; open a flow first"
                               : "there is no component type %s",
                  type);
        return NULL;
    }
    struct weir_label name = free_name(taken_names(flow), plain_name(wanted ? wanted : type, type).text);
    struct weir_node *component =
        known->is_container ? value_in_block_style(weir_value_map(arena)) : map_styled_like(arena, flow->components);
    return weir_value_add_text(arena, component, "type", type)
               ? value_insert(arena, flow->components, index, name.text, component)
               : NULL;
}

static bool add_component(struct flow_draft *flow, const char *type, const char *wanted, const char *after,
                          struct weir_label *name)
{
    if (!open_components(flow, flow->node))
        return false;
    const struct weir_node *above =
        after && flow->is_job ? flow_component(flow, after) : value_get(flow->components, after);
    const struct weir_node *added = insert_component(
        flow, type, wanted, above ? value_index(flow->components, above) + 1 : flow->components->count);
    if (!added)
        return false;
    if (name)
        *name = weir_label_format("%s", added->key);
    canvas_forget(&flow->draft, flow->name, added->key);
    return true;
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
    const char *main_output = wire_output(flow, (struct wire_end){component, NULL});
    for (size_t i = 0; i < flow->components->count; i++) {
        struct weir_node *reader = value_item(flow->components, i);
        struct draft_wire wire;
        for (size_t input = 0; reader != component && wire_at(flow, reader, input, &wire);) {
            struct wire_end end = wire_source(flow->components, wire.from);
            bool heals = bypass && wire_comes_from(flow, end, component, main_output);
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
    detach_readers(flow, component, heal && wire_at(flow, component, 0, &wire) ? wire.from : NULL);
    struct weir_node removed = *component;
    value_remove_key(flow->components, removed.key);
    for (size_t input = 0; wire_at(flow, &removed, input, &wire); input++)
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
    if (strcmp(component->key, name) != 0 && value_get(taken_names(flow), name))
        return weir_fail(flow->draft.error, "the name %s is taken", weir_excerpt(name, strlen(name)).text);
    for (size_t i = 0; i < flow->components->count; i++) {
        for (size_t input = 0; wire_at(flow, value_item(flow->components, i), input, &wire); input++) {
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
    for (const struct weir_property *const *property = component_properties(flow, component); *property; property++)
        if ((*property)->names_outputs)
            outputs = own_property(component, (*property)->key);
    struct weir_node *entry = draft_find(&flow->draft, outputs, "output", output);
    if (!entry || !draft_rename(&flow->draft, outputs, entry, name))
        return false;
    for (size_t i = 0; i < flow->components->count; i++) {
        for (size_t input = 0; wire_at(flow, value_item(flow->components, i), input, &wire); input++) {
            struct wire_end end = wire_source(flow->components, wire.from);
            if (end.output && wire_comes_from(flow, end, component, output))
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
        return put_property(arena, owner,
                            component      ? component_properties(flow, owner)
                            : flow->is_job ? weir_job_properties
                                           : weir_flow_properties,
                            key, weir_value_copy(arena, value));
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
    struct flow_draft source;
    struct writer writer = default_writer(text);
    /* The draft is only read. */
    bool found = flow_draft_begin(&source, (struct weir_project *)project, flow, error);
    for (size_t i = 0; found && i < count; i++) {
        const struct weir_node *component = flow_component(&source, components[i]);
        if ((found = component != NULL)) {
            write_block_entry(&writer, component, 0);
            write_new_line(&writer, 0);
        }
    }
    draft_finish(&source.draft, false);
    return found && !text->failed;
}

/* Points a pasted component's wires at the copies, which follow `first` in the order of the originals. */
static void rewire_copy(struct flow_draft *flow, struct weir_node *copy, struct weir_node *originals, size_t first)
{
    struct weir_arena *arena = &flow->draft.arena;
    struct weir_node earlier = *flow->components;
    earlier.count = first;
    struct draft_wire wire;
    for (size_t input = 0; wire_at(flow, copy, input, &wire);) {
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

/* A container's tasks are copied in their turn, so that they too get free names. */
static bool add_copies(struct flow_draft *flow, struct weir_node *owner, struct weir_node *originals,
                       struct weir_text *names)
{
    struct weir_arena *arena = &flow->draft.arena;
    if (!open_components(flow, owner))
        return false;
    struct weir_node *copies = flow->components, *taken = taken_names(flow);
    size_t first = copies->count;
    for (size_t i = 0; i < originals->count; i++) {
        struct weir_label name = free_name(taken, originals->items[i].key);
        struct weir_node *copy = value_push(arena, copies, name.text, weir_value_copy(arena, &originals->items[i]));
        if (!copy || (taken != copies && !value_push(arena, taken, name.text, copy)))
            return false;
        if (flow->is_job)
            value_remove_key(copy, "tasks");
        if (names)
            weir_text_format(names, "%s\n", name.text);
    }
    for (size_t i = first; i < copies->count; i++)
        rewire_copy(flow, value_item(copies, i), originals, first);
    for (size_t i = 0; flow->is_job && i < originals->count; i++) {
        struct weir_node *tasks = value_get(value_item(originals, i), "tasks");
        if (tasks && tasks->kind == WEIR_MAP && !add_copies(flow, value_item(copies, first + i), tasks, NULL))
            return false;
    }
    return true;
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
    WEIR_EACH (original, originals->items, originals->count)
        if (!component_type(flow, original) && component_type(&(struct flow_draft){.is_job = !flow->is_job}, original))
            return weir_fail(flow->draft.error, "components go in a flow, and tasks in a job");
    return add_copies(flow, flow->node, originals, names) && (!names || !names->failed);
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

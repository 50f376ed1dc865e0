#include "project/parts.h"
#include "weir/plan.h"

#include <string.h>

static bool is_upstream(struct flow_draft *flow, const struct weir_node *sought, struct weir_node *component,
                        bool *visited)
{
    if (!component || component == sought)
        return component != NULL;
    size_t index = value_index(flow->components, component);
    if (visited[index])
        return false;
    visited[index] = true;
    struct draft_wire wire;
    for (size_t input = 0; wire_at(flow, component, input, &wire); input++)
        if (is_upstream(flow, sought, wire_source(flow->components, wire.from).component, visited))
            return true;
    return false;
}

static bool check_source(struct flow_draft *flow, const char *from, struct weir_node *reader)
{
    struct wire_end end = wire_source(flow->components, from);
    bool *visited = WEIR_ARENA_NEW(&flow->draft.arena, bool, flow->components->count);
    if (!end.component && flow->is_job)
        return weir_fail(flow->draft.error, "%s is not beside %s; a wire cannot enter or leave a container", from,
                         reader->key);
    if (!end.component && strchr(from, '/'))
        return weir_fail(flow->draft.error, "%s is inside a part, and is not one of its outputs", from);
    if (!end.component)
        return weir_fail(flow->draft.error, "there is no component %s", from);
    if (!wire_output(flow, end))
        return weir_fail(flow->draft.error, "%s has no output", from);
    if (visited && is_upstream(flow, reader, end.component, visited))
        return weir_fail(flow->draft.error, "a wire from %s to %s would make a loop", from, reader->key);
    return visited != NULL;
}

static const struct weir_property *choose_input(struct flow_draft *flow, const struct weir_node *reader,
                                                const char *key)
{
    const struct weir_property *only = NULL;
    size_t count = 0;
    for (const struct weir_property *const *next = component_properties(flow, reader); *next; next++) {
        const struct weir_property *property = *next;
        if (!weir_property_names(property, WEIR_NAMES_INPUT))
            continue;
        bool is_free = property->kind == WEIR_PROPERTY_INPUTS || !weir_node_text(reader, property->key);
        if (key ? strcmp(key, property->key) == 0 : is_free)
            return property;
        only = property;
        count++;
    }
    if (count == 1 && !key)
        return only;
    if (key || !count)
        weir_fail(flow->draft.error, "%s takes no %s", reader->key, key ? key : "input");
    else
        weir_fail(flow->draft.error, "every input of %s is taken; unwire one first", reader->key);
    return NULL;
}

/* A task waits for another in one way only, and a new wire joins those that it has. */
static bool wire_task(struct flow_draft *flow, const char *from, struct weir_node *reader, const char *key)
{
    struct weir_node *source = wire_source(flow->components, from).component;
    struct draft_wire old;
    for (size_t input = 0; wire_at(flow, reader, input, &old); input++) {
        if (wire_source(flow->components, old.from).component != source)
            continue;
        if (!key || strcmp(key, old.property->key) == 0)
            return wire_repoint(&flow->draft.arena, old, from);
        wire_cut(old);
        break;
    }
    return wire_add(flow, reader, key ? key : value_get(reader, "after_any") ? "after_any" : "after", from);
}

static bool wire(struct flow_draft *flow, const char *from, struct weir_node *reader, const char *key)
{
    struct weir_arena *arena = &flow->draft.arena;
    if (reader && flow->is_job)
        return check_source(flow, from, reader) && wire_task(flow, from, reader, key);
    const struct weir_property *property = reader ? choose_input(flow, reader, key) : NULL;
    if (!property || !check_source(flow, from, reader))
        return false;
    if (property->kind == WEIR_PROPERTY_INPUTS)
        return wire_add(flow, reader, property->key, from) && update_redirect(flow, from);
    const char *replaced = weir_node_text(reader, property->key);
    return put_property(arena, reader, component_properties(flow, reader), property->key,
                        weir_value_text(arena, from)) &&
           (!replaced || update_redirect(flow, replaced)) && update_redirect(flow, from);
}

bool weir_edit_wire(struct weir_project *project, const char *flow, const char *from, const char *reader,
                    const char *property, struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft,
                        flow_draft_begin(&edit, project, flow, error) &&
                            wire(&edit, written_output(&edit, from), flow_component(&edit, reader), property));
}

static bool find_wire(struct flow_draft *flow, const char *reader, size_t input, struct draft_wire *found)
{
    find_written_input(flow, &reader, &input);
    struct weir_node *component = flow_component(flow, reader);
    if (component && wire_at(flow, component, input, found))
        return true;
    if (component)
        weir_fail(flow->draft.error, "%s has no such wire", reader);
    return false;
}

bool weir_edit_unwire(struct weir_project *project, const char *flow, const char *reader, size_t input,
                      struct weir_error *error)
{
    struct flow_draft edit;
    struct draft_wire cut;
    bool found = flow_draft_begin(&edit, project, flow, error) && find_wire(&edit, reader, input, &cut);
    if (found)
        wire_cut(cut);
    return draft_finish(&edit.draft, found && update_redirect(&edit, cut.from));
}

static bool splice(struct flow_draft *flow, const char *name, const char *reader, size_t input)
{
    const char *output = name + strcspn(name, ".");
    struct weir_node *component =
        flow_component(flow, weir_format(&flow->draft.arena, "%.*s", (int)(output - name), name));
    struct draft_wire found;
    struct weir_node *first = component && flow->is_job ? flow_component(flow, reader) : NULL;
    if (first && !wire_at(flow, first, 0, &found))
        return wire(flow, component->key, first, NULL) &&
               (component < first || value_move(flow->components, value_index(flow->components, component),
                                                value_index(flow->components, first)));
    if (!component || !find_wire(flow, reader, input, &found) || !wire(flow, found.from, component, NULL) ||
        !check_source(flow, component->key, found.reader) ||
        !wire_repoint(&flow->draft.arena, found, weir_format(&flow->draft.arena, "%s%s", component->key, output)))
        return false;
    if (component > found.reader)
        value_move(flow->components, value_index(flow->components, component),
                   value_index(flow->components, found.reader));
    return true;
}

bool weir_edit_splice(struct weir_project *project, const char *flow, const char *component, const char *reader,
                      size_t input, struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft,
                        flow_draft_begin(&edit, project, flow, error) && splice(&edit, component, reader, input));
}

static bool flip_pairs(struct draft *draft, struct weir_node *pairs)
{
    struct weir_node *flipped = weir_value_map(&draft->arena);
    for (size_t i = 0; pairs && pairs->kind == WEIR_MAP && i < pairs->count; i++) {
        struct weir_node *pair = value_item(pairs, i);
        if (!pair->text || pair->is_null)
            continue;
        char *key = weir_arena_text(&draft->arena, pair->text);
        while (key && weir_key_take_option(key, false, &(struct weir_key){0}))
            continue;
        const char *text = key ? weir_arena_format(&draft->arena, "%s%s", pair->key, pair->text + strlen(key)) : NULL;
        if (value_get(flipped, key))
            return weir_fail(draft->error, "%s is paired with two columns, so the keys cannot be flipped", key);
        if (!weir_value_add_text(&draft->arena, flipped, key, text))
            return false;
        pair->key = key;
        pair->text = text;
    }
    return true;
}

static bool swap_inputs(struct flow_draft *flow, const char *name, size_t first_input, size_t second_input)
{
    struct draft_wire first, second;
    if (!find_wire(flow, name, first_input, &first) || !find_wire(flow, name, second_input, &second) ||
        !wire_repoint(&flow->draft.arena, first, second.from) || !wire_repoint(&flow->draft.arena, second, first.from))
        return false;
    if (first.property == second.property)
        return true;
    for (const struct weir_property *const *property = component_properties(flow, first.reader); *property;
         property++) {
        if ((*property)->kind == WEIR_PROPERTY_KEY_PAIRS &&
            !flip_pairs(&flow->draft, own_property(first.reader, (*property)->key)))
            return false;
        if ((*property)->kind == WEIR_PROPERTY_PICKS && (*property)->columns_from == WEIR_FROM_OTHER_SIDE)
            value_remove_key(first.reader, (*property)->key);
    }
    return true;
}

bool weir_edit_swap_inputs(struct weir_project *project, const char *flow, const char *component, size_t first,
                           size_t second, struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft,
                        flow_draft_begin(&edit, project, flow, error) && swap_inputs(&edit, component, first, second));
}

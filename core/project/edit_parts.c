/* Making a part of a group, and editing the wires of one that is in use. */
#include "project/parts.h"
#include "project/references.h"
#include "project/writer.h"
#include "weir/plan.h"

#include <string.h>

/* The flow with its parts in place, if `name` might lie in one; otherwise NULL. */
static struct weir_node *expanded_flow(struct flow_draft *flow, const char *name)
{
    if (flow->is_job || !strchr(name, '/') || wire_source(flow->components, name).component)
        return NULL;
    struct weir_project *whole = project_with_parts(flow->draft.project);
    const struct weir_node *flows = whole ? weir_node_get(weir_project_root(whole), "flows") : NULL;
    struct weir_node *copy = weir_value_copy(&flow->draft.arena, weir_node_get(flows, flow->name));
    weir_project_free(whole);
    return copy;
}

const char *written_output(struct flow_draft *flow, const char *from)
{
    struct weir_node *whole = expanded_flow(flow, from), *components = value_get(whole, "components"), *use;
    struct wire_end end = wire_source(components, from);
    for (size_t i = 0; (use = value_item(value_get(whole, WEIR_PARTS_KEY), i)); i++) {
        struct weir_node *outputs = value_get(use, "outputs"), *output;
        for (size_t j = 0; (output = value_item(outputs, j)) && output->text; j++)
            if (wire_comes_from(flow, wire_source(components, output->text), end.component, wire_output(flow, end)))
                return wire_text(&flow->draft.arena, use->key, j ? output->key : NULL);
    }
    return from;
}

void find_written_input(struct flow_draft *flow, const char **reader, size_t *input)
{
    struct weir_node *whole = expanded_flow(flow, *reader), *inner = value_get(value_get(whole, "components"), *reader);
    struct weir_label name = weir_label_format("%.*s", (int)strcspn(*reader, "/"), *reader);
    struct weir_node *use = value_get(value_get(whole, WEIR_PARTS_KEY), name.text);
    struct draft_wire wire, given;
    for (size_t i = 0; use && inner && wire_at(flow, inner, *input, &wire) && wire_at(flow, use, i, &given); i++) {
        if (strcmp(wire.from, given.from) == 0) {
            *reader = use->key;
            *input = i;
            return;
        }
    }
}

struct extraction {
    struct flow_draft flow;
    const struct weir_flow *checked;
    const char *group;
    struct weir_node *members;
    struct weir_node *inputs, *outputs; /* the name of each, under the wire that it stands for */
    struct weir_node *components;       /* of the part */
};

/* So that the part can be checked and edited alone, an input declares the columns and order that it has here. */
static void describe_input(struct weir_arena *arena, struct weir_node *input, const struct weir_output *output)
{
    if (!output || !output->known)
        return;
    struct weir_node *columns = weir_value_map(arena), *positions = weir_value_map(arena);
    WEIR_EACH (field, output->schema.fields, output->schema.count)
        value_push(arena, columns, field->name, weir_value_text(arena, weir_type_label(field->type).text));
    value_put(arena, input, "columns", columns);
    for (size_t i = 0; i < output->order.count; i++) {
        const struct weir_key *key = &output->order.keys[i];
        weir_value_add_text(arena, positions, output->schema.fields[key->column].name,
                            weir_format(arena, "%s%zu%s%s", key->descending ? "-" : "", i + 1,
                                        key->nocase ? " nocase" : "", key->nopad ? " nopad" : ""));
    }
    if (output->order.count && weir_value_add_text(arena, input, "is_sorted", "true"))
        value_put(arena, input, "sort_key_position", positions);
}

/* The name of the part's input or output for a wire that crosses its edge. It is made if need be. */
static const char *port_for(struct extraction *part, struct weir_node *ports, const char *from)
{
    struct weir_arena *arena = &part->flow.draft.arena;
    if (weir_node_text(ports, from))
        return weir_node_text(ports, from);
    bool is_input = ports == part->inputs;
    const char *dot = strchr(from, '.');
    struct weir_label name = plain_name(is_input ? from : ports->count && dot ? dot + 1 : "output", "rows");
    for (unsigned number = 2; weir_node_get(part->members, name.text) || weir_node_get(part->components, name.text);)
        name = weir_label_format("%s_%u", is_input ? "input" : "output", number++);
    struct weir_node *port = value_push(arena, part->components, name.text, weir_value_map(arena));
    weir_value_add_text(arena, port, "type", is_input ? "part_input" : "part_output");
    if (!is_input)
        weir_value_add_text(arena, port, "input", from);
    weir_value_add_text(arena, ports, from, name.text);
    return weir_node_text(ports, from);
}

static void move_members(struct extraction *part)
{
    struct weir_arena *arena = &part->flow.draft.arena;
    struct weir_node *member;
    struct draft_wire wire;
    for (size_t i = 0; (member = value_item(part->members, i)); i++) {
        const struct weir_component *checked = weir_flow_component(part->checked, member->key);
        for (size_t input = 0; wire_at(&part->flow, member, input, &wire); input++) {
            if (wire_source(part->members, wire.from).component)
                continue;
            const char *name = port_for(part, part->inputs, wire.from);
            wire_repoint(arena, wire, name);
            if (name && checked && input < checked->input_count)
                describe_input(arena, value_get(part->components, name), weir_input_source(&checked->inputs[input]));
        }
        value_remove_key(member, "group");
        value_remove_key(part->flow.components, member->key);
        canvas_forget(&part->flow.draft, part->flow.name, member->key);
    }
    WEIR_EACH (each, part->members->items, part->members->count)
        value_push(arena, part->components, each->key, each);
}

static void add_outputs(struct extraction *part)
{
    struct weir_arena *arena = &part->flow.draft.arena;
    struct weir_node *reader;
    struct draft_wire wire;
    for (size_t i = 0; (reader = value_item(part->flow.components, i)); i++)
        for (size_t input = 0; wire_at(&part->flow, reader, input, &wire); input++) {
            const char *name =
                wire_source(part->members, wire.from).component ? port_for(part, part->outputs, wire.from) : NULL;
            if (name)
                wire_repoint(arena, wire,
                             wire_text(arena, part->group, name == part->outputs->items->text ? NULL : name));
        }
    /* Rows that go nowhere yet will be wanted. */
    WEIR_EACH (member, part->members->items, part->members->count) {
        const struct weir_component *end = weir_flow_component(part->checked, member->key);
        if (end && end->output_count && !end->outputs->reader_count)
            port_for(part, part->outputs, weir_format(arena, "%s.%s", end->name, end->outputs->name));
    }
}

/* The part gets a copy of the parameters and connections that it uses. Gives its tree. */
static struct weir_node *part_project(struct extraction *part)
{
    struct draft *draft = &part->flow.draft;
    struct weir_arena *arena = &draft->arena;
    struct weir_node *project = draft->root, *root = draft->root = weir_value_map(arena);
    weir_value_add_text(arena, root, "weir", weir_label_format("%d", WEIR_FORMAT_VERSION).text);
    value_section(arena, root, "parameters");
    value_section(arena, root, "connections");
    value_put(arena, value_section(arena, value_section(arena, root, "flows"), part->group), "components",
              part->components);
    const struct weir_node *entry;
    for (size_t i = 0; (entry = value_item(value_get(project, "connections"), i)) && entry->key; i++) {
        struct reference_search search = {draft, entry->key, NULL, NULL};
        if (visit_properties(&search, visit_connection_use) && search.user)
            weir_value_add(arena, value_get(root, "connections"), entry->key, entry);
    }
    /* One parameter may bring in an earlier one. */
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; (entry = value_item(value_get(project, "parameters"), i)) && entry->key; i++)
            has_grown |= !value_get(value_get(root, "parameters"), entry->key) &&
                         follow_parameter(draft, entry->key, NULL) &&
                         weir_value_add(arena, value_get(root, "parameters"), entry->key, entry);
    }
    draft_drop_empty(root, "parameters");
    draft_drop_empty(root, "connections");
    draft->root = project;
    return root;
}

static const struct weir_node *use_of(struct extraction *part, const char *path, const struct weir_node *parameters)
{
    struct weir_arena *arena = &part->flow.draft.arena;
    struct weir_node *use = weir_value_map(arena), *inputs = weir_value_list(arena), *given = weir_value_map(arena);
    weir_value_add_text(arena, use, "type", "part");
    WEIR_EACH (input, part->inputs->items, part->inputs->count)
        weir_value_add_text(arena, inputs, NULL, input->key);
    value_put(arena, use, "inputs", part->inputs->count ? inputs : NULL);
    weir_value_add_text(arena, use, "path", path);
    for (size_t i = 0; parameters && i < parameters->count; i++)
        weir_value_add_text(arena, given, parameters->items[i].key,
                            weir_format(arena, "${%s}", parameters->items[i].key));
    value_put(arena, use, "parameters", parameters ? given : NULL);
    return use;
}

static bool make_part(struct extraction *part, const char *path, struct weir_text *text)
{
    struct weir_arena *arena = &part->flow.draft.arena;
    struct weir_node *entry;
    part->members = weir_value_map(arena);
    part->inputs = weir_value_map(arena);
    part->outputs = weir_value_map(arena);
    part->components = value_in_block_style(weir_value_map(arena));
    size_t place = 0;
    for (size_t i = 0; !arena->exhausted && (entry = value_item(part->flow.components, i)); i++) {
        const char *group = weir_node_text(entry, "group");
        if (group && strcmp(group, part->group) == 0) {
            place = part->members->count ? place : i;
            value_push(arena, part->members, entry->key, weir_value_copy(arena, entry));
        }
    }
    if (arena->exhausted || !check_new_name(&part->flow.draft, part->group))
        return false;
    if (!part->members->count || strchr(part->group, '/'))
        return weir_fail(part->flow.draft.error, "%s cannot name a part", part->group);
    move_members(part);
    if (value_get(part->flow.components, part->group))
        return weir_fail(part->flow.draft.error, "a component is named %s too; rename it first", part->group);
    add_outputs(part);
    const struct weir_node *root = arena->exhausted ? NULL : part_project(part);
    if (arena->exhausted)
        return false;
    struct writer writer = default_writer(text);
    WEIR_EACH (section, root->items, root->count) {
        write_block_entry(&writer, section, 0);
        write_new_line(&writer, 0);
    }
    const struct weir_node *use = use_of(part, path, weir_node_get(root, "parameters"));
    return value_insert(arena, part->flow.components, place, part->group, use) && !text->failed;
}

bool weir_edit_make_part(struct weir_project *project, const struct weir_flow *flow, const char *group,
                         const char *path, struct weir_text *text, struct weir_error *error)
{
    struct extraction part = {.checked = flow, .group = group};
    return draft_finish(&part.flow.draft, flow_draft_begin(&part.flow, project, flow->name, error) &&
                                              weir_project_may_be_copied(project, error) &&
                                              make_part(&part, path, text));
}

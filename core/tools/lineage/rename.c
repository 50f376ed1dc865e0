/* Renames a column in one draft, upstream first. An output *carries* the rename while it has the column under its
 * name; the plan from before the edit says which do. */
#include "data/expr/lexer.h"
#include "plan/component.h"
#include "project/flow_draft.h"
#include "weir/lineage.h"

#include <strings.h>

struct renaming {
    struct flow_draft draft;
    struct weir_arena *arena;
    const struct weir_flow *flow;
    const char *old, *name;
    bool **carries; /* for each output of each component */
};

static bool input_carries(const struct renaming *renaming, const struct weir_component *component, size_t number)
{
    const struct weir_input *input = number < component->input_count ? &component->inputs[number] : NULL;
    return input && input->from && renaming->carries[input->from->index][input->output];
}

/* The input whose column this is, under the same name: passed on, or computed in its place. SIZE_MAX if none. */
static size_t named_by_input(struct renaming *renaming, struct weir_column column)
{
    const struct weir_component *component = column.component;
    struct weir_origin *origins;
    size_t count = weir_column_origins(column, renaming->arena, &origins);
    if (count && origins->is_copy) {
        const char *before = weir_input_columns(component, origins->input)->fields[origins->column].name;
        return weir_names_match(before, renaming->old) ? origins->input : SIZE_MAX;
    }
    const struct weir_schema *first = weir_input_columns(component, 0);
    bool is_in_place = weir_schema_find(first, renaming->old) == (int)column.column &&
                       component->outputs[column.output].schema.count >= first->count &&
                       !weir_property_find(component->type->properties, "group_by");
    return is_in_place ? 0 : SIZE_MAX;
}

static struct weir_node *node_of(struct renaming *renaming, const struct weir_component *component)
{
    return value_get(renaming->draft.components, component->name);
}

static bool is_editable(struct renaming *renaming, const struct weir_component *component)
{
    return node_of(renaming, component) ||
           weir_fail(renaming->draft.draft.error,
                     "%s goes through %s, which is in a part; rename it with a Select after the part", renaming->old,
                     component->name);
}

/* {key: text} */
static struct weir_node *pair(struct renaming *renaming, const char *key, const char *text)
{
    struct weir_node *map = value_in_flow_style(weir_value_map(renaming->arena));
    return weir_value_add_text(renaming->arena, map, key, text) ? map : NULL;
}

/* Gives the name of a new Select that reads `from`, or NULL. */
static const char *add_select(struct renaming *renaming, size_t index, const char *from, const char *old,
                              const char *name)
{
    struct weir_arena *arena = renaming->arena;
    struct weir_node *select = insert_component(&renaming->draft, "select", weir_format(arena, "as %s", name), index);
    return weir_value_add_text(arena, select, "input", from) &&
                   value_put(arena, select, "rename", pair(renaming, name, old))
               ? select->key
               : NULL;
}

static bool rewire(struct renaming *renaming, const struct weir_component *reader, size_t input, const char *from)
{
    struct draft_wire wire;
    return from && is_editable(renaming, reader) &&
           (!wire_at(&renaming->draft, node_of(renaming, reader), input, &wire) ||
            wire_repoint(renaming->arena, wire, from));
}

static bool restore_name(struct renaming *renaming, const struct weir_component *reader, size_t input)
{
    struct draft_wire wire;
    struct weir_node *node = node_of(renaming, reader);
    return !wire_at(&renaming->draft, node, input, &wire) ||
           rewire(renaming, reader, input,
                  add_select(renaming, value_index(renaming->draft.components, node), wire.from, renaming->name,
                             renaming->old));
}

/* Whether it knows the column by a name that cannot be changed here: in code, in a cache, or from another input. */
static bool needs_old_name(const struct renaming *renaming, const struct weir_component *component)
{
    const struct weir_property *script = weir_property_of_kind(component->type->properties, WEIR_PROPERTY_SCRIPT);
    const char *code = script ? weir_node_text(component->node, script->key) : NULL;
    bool needs = component->internal->def->fills_connection || (code && strcasestr(code, renaming->old));
    for (size_t i = 0; component->internal->facts.aligns_inputs && i < component->input_count; i++)
        needs |= !input_carries(renaming, component, i) &&
                 weir_schema_find(weir_input_columns(component, i), renaming->old) >= 0;
    return needs;
}

/* Whether the names that its picks give are a table's, or become values. */
static bool picks_are_seen_outside(const struct weir_component *component, const struct weir_property *property)
{
    const struct weir_property *const *properties = component->type->properties;
    return property->kind == WEIR_PROPERTY_PICKS && property->columns_from == WEIR_FROM_INPUT &&
           (weir_property_of_kind(properties, WEIR_PROPERTY_TABLE) || weir_property_find(properties, "key_column"));
}

static bool loads_table(const struct weir_component *component)
{
    return component->type->group == WEIR_DESTINATION && component->internal->def->traits.writes_to_database;
}

static bool respell(struct renaming *renaming, const struct weir_mention *mention)
{
    struct weir_node *node = (struct weir_node *)mention->node;
    const char **written = mention->is_key ? &node->key : &node->text;
    struct weir_text text = {.memory = renaming->arena->memory};
    weir_text_append(&text, *written, mention->offset);
    if (mention->spelling == WEIR_SPELT_IN_EXPRESSION)
        weir_expression_add_name(&text, renaming->name);
    else if (mention->spelling == WEIR_SPELT_IN_SQL && renaming->name[word_length(renaming->name)])
        weir_text_add_quoted(&text, renaming->name, '"');
    else
        weir_text_add(&text, renaming->name);
    weir_text_add(&text, *written + mention->offset + mention->length);
    *written = weir_text_keep(&text, renaming->arena);
    return !renaming->arena->exhausted;
}

static bool respell_mentions(struct renaming *renaming, const struct weir_component *component, bool is_source)
{
    struct weir_node *node = node_of(renaming, component);
    struct weir_mention *mentions;
    for (size_t i = weir_column_mentions(component, node, renaming->arena, &mentions); i--;) {
        const struct weir_mention *mention = &mentions[i];
        const struct weir_property *property = mention->property;
        if (!weir_names_match(mention->name, renaming->old) ||
            (!is_source && !input_carries(renaming, component, mention->input)) ||
            (loads_table(component) && property->kind == WEIR_PROPERTY_COLUMNS))
            continue;
        bool is_bare = !mention->node->key || mention->node == value_get(node, property->key);
        if (is_bare && picks_are_seen_outside(component, property)
                ? !value_replace((struct weir_node *)mention->node, pair(renaming, mention->name, renaming->name))
                : !respell(renaming, mention))
            return false;
    }
    return true;
}

/* Renames the entry that gives a column its name, and gives whether there is one. */
static bool rename_entry(struct renaming *renaming, struct weir_node *value)
{
    bool found = false;
    struct weir_node *item;
    for (size_t i = 0; (item = value_item(value, i)); i++) {
        bool is_it = item->key && weir_names_match(item->key, renaming->old);
        item->key = is_it ? renaming->name : item->key;
        found |= is_it | rename_entry(renaming, item);
    }
    return found;
}

static bool rename_definition(struct renaming *renaming, const struct weir_component *component)
{
    bool found = false;
    for (const struct weir_property *const *each = component->type->properties; *each; each++) {
        enum weir_property_kind kind = (*each)->kind;
        if ((kind == WEIR_PROPERTY_EXPRESSIONS || kind == WEIR_PROPERTY_AGGREGATES || kind == WEIR_PROPERTY_PICKS) &&
            !(*each)->names_outputs && !picks_are_seen_outside(component, *each))
            found |= rename_entry(renaming, value_get(node_of(renaming, component), (*each)->key));
    }
    return found;
}

static bool list_written_columns(struct renaming *renaming, const struct weir_component *destination)
{
    const struct weir_schema *schema = weir_input_columns(destination, 0);
    struct weir_node *list = weir_value_list(renaming->arena);
    WEIR_EACH (field, schema->fields, schema->count)
        weir_value_add_text(renaming->arena, list, NULL, field->name);
    return put_property(renaming->arena, node_of(renaming, destination), destination->type->properties, "columns",
                        list);
}

/* Marks the outputs where the column has its name from an input that carries the rename. */
static bool mark_outputs(struct renaming *renaming, const struct weir_component *component)
{
    bool marked = false;
    for (size_t output = 0; output < component->output_count; output++) {
        const struct weir_output *path = &component->outputs[output];
        int column = path->known ? weir_schema_find(&path->schema, renaming->old) : -1;
        size_t input =
            column < 0 ? 0 : named_by_input(renaming, (struct weir_column){component, output, (size_t)column});
        marked |= renaming->carries[component->index][output] =
            column >= 0 && input_carries(renaming, component, input);
    }
    return marked;
}

static bool follow_into(struct renaming *renaming, const struct weir_component *component)
{
    bool is_reached = false, is_sound = true;
    for (size_t i = 0; i < component->input_count; i++) {
        is_reached |= input_carries(renaming, component, i);
        is_sound &= weir_input_columns(component, i)->count > 0;
    }
    if (!is_reached || !component->type)
        return true;
    if (!is_editable(renaming, component))
        return false;
    if (needs_old_name(renaming, component)) {
        for (size_t i = 0; i < component->input_count; i++)
            if (input_carries(renaming, component, i) && !restore_name(renaming, component, i))
                return false;
        return true;
    }
    WEIR_EACH (output, component->outputs, component->output_count)
        if (output->reader_count && !output->known)
            return weir_fail(renaming->draft.draft.error,
                             "%s cannot be followed past %s, whose columns are not known; first %s", renaming->old,
                             component->name,
                             component->problem_count ? "mend its problem"
                             : is_sound               ? "read its table's columns"
                                                      : "set up its inputs");
    if (loads_table(component) && !weir_node_get(component->node, "columns") &&
        !list_written_columns(renaming, component))
        return false;
    if (mark_outputs(renaming, component))
        rename_definition(renaming, component);
    return respell_mentions(renaming, component, false);
}

/* Puts a Select on each output that has the column and is read, and on `wanted`. */
static bool rename_after(struct renaming *renaming, const struct weir_component *origin, size_t wanted)
{
    for (size_t output = 0; output < origin->output_count; output++) {
        if (!renaming->carries[origin->index][output] || (output != wanted && !origin->outputs[output].reader_count))
            continue;
        const char *port = origin->outputs[output].name;
        const char *from = wire_text(renaming->arena, origin->name, strcmp(port, "output") == 0 ? NULL : port);
        const char *select =
            add_select(renaming, value_index(renaming->draft.components, node_of(renaming, origin)) + 1, from,
                       renaming->old, renaming->name);
        WEIR_EACH (reader, renaming->flow->components, renaming->flow->component_count)
            for (size_t i = 0; i < reader->input_count; i++)
                if (reader->inputs[i].from == origin && reader->inputs[i].output == output &&
                    !rewire(renaming, reader, i, select))
                    return false;
        if (!select)
            return false;
    }
    return true;
}

static void mark_all_outputs(struct renaming *renaming, const struct weir_component *component)
{
    for (size_t output = 0; output < component->output_count; output++)
        renaming->carries[component->index][output] =
            weir_schema_find(&component->outputs[output].schema, renaming->old) >= 0;
}

static bool rename_at_origin(struct renaming *renaming, struct weir_column column)
{
    /* Above a union it is several columns. */
    while (!column.component->internal->facts.aligns_inputs) {
        size_t number = named_by_input(renaming, column);
        if (number == SIZE_MAX)
            break;
        const struct weir_input *input = &column.component->inputs[number];
        column = (struct weir_column){input->from, input->output,
                                      (size_t)weir_schema_find(&weir_input_source(input)->schema, renaming->old)};
    }
    if (!is_editable(renaming, column.component))
        return false;
    mark_all_outputs(renaming, column.component);
    return rename_definition(renaming, column.component) || rename_after(renaming, column.component, column.output);
}

static bool rename_all(struct renaming *renaming, struct weir_column column, enum weir_renaming how)
{
    const struct weir_flow *flow = renaming->flow;
    renaming->carries = WEIR_ARENA_NEW(renaming->arena, bool *, flow->component_count);
    for (size_t i = 0; renaming->carries && i < flow->component_count; i++)
        renaming->carries[i] = WEIR_ARENA_NEW(renaming->arena, bool, flow->components[i].output_count);
    if (renaming->arena->exhausted || (how == WEIR_RENAME_AT_ORIGIN && !rename_at_origin(renaming, column)))
        return false;
    if (how == WEIR_RENAME_AFTER)
        mark_all_outputs(renaming, column.component);
    if (how == WEIR_RENAME_AFTER && !column.component->input_count &&
        !respell_mentions(renaming, column.component, true))
        return false;
    for (size_t rank = 0; rank < flow->component_count; rank++)
        if (!follow_into(renaming, &flow->components[flow->upstream_first[rank]]))
            return false;
    return !renaming->arena->exhausted;
}

/* Patterns, and a name that is taken further down, can still change what the flow does. */
static bool does_the_same(const struct weir_flow *before, const struct weir_plan *plan, struct weir_error *error)
{
    const struct weir_flow *after = weir_plan_flow(plan, before->name);
    WEIR_EACH (problem, plan->problems, plan->problem_count) {
        bool is_here = problem->component && !problem->is_in_job && strcmp(problem->flow, before->name) == 0;
        const struct weir_component *old = is_here ? weir_flow_component(before, problem->component) : NULL;
        if (is_here && (!old || !old->problem_count))
            return weir_fail(error, "that name would break %s: %s", problem->component, problem->message);
    }
    for (size_t rank = 0; after && rank < before->component_count; rank++) {
        const struct weir_component *old = &before->components[before->upstream_first[rank]];
        const struct weir_component *now = weir_flow_component(after, old->name);
        for (size_t i = 0; i < old->output_count; i++)
            if (old->outputs[i].known && old->outputs[i].schema.count != now->outputs[i].schema.count)
                return weir_fail(error, "with that name, %s would give other columns", old->name);
    }
    return true;
}

static bool check_renamed(const struct weir_project *project, struct weir_check_options options,
                          const struct renaming *renaming, size_t column, struct weir_error *error)
{
    struct weir_schema assumed = {0};
    for (size_t i = 0; options.assumed_source && i < options.assumed_columns.count; i++) {
        const struct weir_field *field = &options.assumed_columns.fields[i];
        schema_add(renaming->arena, &assumed, i == column ? renaming->name : field->name, field->type);
    }
    options.assumed_columns = assumed;
    struct weir_plan *plan = renaming->arena->exhausted ? NULL : weir_plan_check(project, &options);
    bool is_same = plan && does_the_same(renaming->flow, plan, error);
    weir_plan_free(plan);
    return is_same;
}

bool weir_edit_rename_column(struct weir_project *project, const struct weir_check_options *options,
                             const struct weir_flow *flow, struct weir_column column, const char *name,
                             enum weir_renaming how, struct weir_error *error)
{
    struct weir_arena arena = {.memory = weir_host_memory(weir_project_host(project))};
    struct renaming renaming = {.flow = flow, .old = weir_column_name(column), .name = weir_arena_text(&arena, name)};
    const char *before = weir_arena_text(&arena, weir_project_text(project));
    int holder = weir_schema_find(&column.component->outputs[column.output].schema, name);
    bool renamed =
        !arena.exhausted && (span_trim(span_of(name)).length || weir_fail(error, "a column needs a name")) &&
        (holder < 0 || holder == (int)column.column || weir_fail(error, "there is already a column %s", name));
    renaming.arena = &renaming.draft.draft.arena;
    renamed =
        renamed && draft_finish(&renaming.draft.draft, flow_draft_begin(&renaming.draft, project, flow->name, error) &&
                                                           rename_all(&renaming, column, how));
    renaming.arena = &arena;
    if (renamed && !(renamed = check_renamed(project, *options, &renaming, column.column, error)))
        weir_project_set_text(project, before, &(struct weir_error){0});
    weir_arena_clear(&arena);
    return renamed;
}

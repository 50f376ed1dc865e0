/* Where each output column comes from. A check notes only the columns that it makes or renames; any other is the
 * input's column of the same name. So a wide row that is passed on costs nothing. */
#include "weir/lineage.h"
#include "plan/checker.h"

bool check_link(struct check *check, const char *name, size_t input, size_t column, bool is_copy)
{
    struct component_plan *plan = plan_of(check->component);
    if (!WEIR_ARENA_EXTEND(check->arena, plan->links, plan->link_count))
        return false;
    plan->links[plan->link_count++] = (struct column_link){name, input, column, is_copy};
    return weir_schema_find(&plan->linked, name) >= 0 ||
           schema_add(check->arena, &plan->linked, name, TYPE_OF(WEIR_TEXT));
}

bool check_link_picks(struct check *check, size_t input, const struct picks *picks)
{
    const struct weir_schema *schema = weir_input_columns(check->component, input);
    for (size_t i = 0; i < picks->count; i++)
        if ((input || !weir_names_match(picks->names[i], schema->fields[picks->columns[i]].name)) &&
            !check_link(check, picks->names[i], input, picks->columns[i], true))
            return false;
    return true;
}

const struct weir_schema *weir_input_columns(const struct weir_component *component, size_t input)
{
    static const struct weir_schema none;
    if (input == WEIR_OWN_TABLE)
        return &component->other_side;
    const struct weir_output *source =
        input < component->input_count ? weir_input_source(&component->inputs[input]) : NULL;
    return source && source->known ? &source->schema : &none;
}

/* An error output has the rows as they came. */
static bool is_linked(const struct weir_component *component, size_t output, const char *name)
{
    return output != component->internal->error_output && weir_schema_find(&component->internal->linked, name) >= 0;
}

static size_t passing_inputs(const struct weir_component *component)
{
    return component->internal->facts.aligns_inputs ? component->input_count : MIN(component->input_count, 1);
}

static size_t add_origin(struct weir_arena *arena, struct weir_origin **origins, size_t count,
                         struct weir_origin origin)
{
    for (size_t i = 0; i < count; i++)
        if ((*origins)[i].input == origin.input && (*origins)[i].column == origin.column)
            return count;
    if (WEIR_ARENA_EXTEND(arena, *origins, count))
        (*origins)[count++] = origin;
    return count;
}

size_t weir_column_origins(struct weir_column column, struct weir_arena *arena, struct weir_origin **origins)
{
    const struct weir_component *component = column.component;
    const char *name = weir_column_name(column);
    bool has_links = is_linked(component, column.output, name);
    size_t count = 0;
    *origins = NULL;
    WEIR_EACH (link, component->internal->links, has_links ? component->internal->link_count : 0)
        if (link->column != NO_COLUMN && weir_names_match(link->name, name))
            count = add_origin(arena, origins, count, (struct weir_origin){link->input, link->column, link->is_copy});
    for (size_t input = 0; !has_links && input < passing_inputs(component); input++) {
        int found = weir_schema_find(weir_input_columns(component, input), name);
        if (found >= 0)
            count = add_origin(arena, origins, count, (struct weir_origin){input, (size_t)found, true});
    }
    return count;
}

size_t weir_column_heirs(const struct weir_component *component, size_t input, size_t column, size_t output,
                         struct weir_arena *arena, struct weir_origin **heirs)
{
    const struct weir_schema *schema = &component->outputs[output].schema;
    const char *name = weir_input_columns(component, input)->fields[column].name;
    size_t count = 0;
    *heirs = NULL;
    int found = input < passing_inputs(component) ? weir_schema_find(schema, name) : -1;
    if (found >= 0 && !is_linked(component, output, name))
        count = add_origin(arena, heirs, count, (struct weir_origin){input, (size_t)found, true});
    WEIR_EACH (link, component->internal->links, component->internal->link_count)
        if (link->input == input && link->column == column && is_linked(component, output, link->name) &&
            (found = weir_schema_find(schema, link->name)) >= 0)
            count = add_origin(arena, heirs, count, (struct weir_origin){input, (size_t)found, link->is_copy});
    return count;
}

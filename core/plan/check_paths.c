/* What a component's check reads of its inputs, and sets of its outputs, config and memory. */
#include "plan/checker.h"

void *check_config(struct check *check, size_t size)
{
    return plan_of(check->component)->config = weir_arena_alloc(check->arena, 1, size);
}

bool check_keep(struct check *check, void *thing, void (*release)(void *thing))
{
    struct kept_thing *kept = WEIR_ARENA_NEW(check->arena, struct kept_thing, 1);
    if (!kept) {
        release(thing);
        return false;
    }
    *kept = (struct kept_thing){thing, release, check->checker->kept};
    check->checker->kept = kept;
    return true;
}

const struct weir_output *check_input(const struct check *check, size_t input)
{
    return weir_input_source(&check->component->inputs[input]);
}

bool check_reads_only(struct check *check, size_t input, const size_t *columns, size_t count)
{
    bool **read = &plan_of(check->component)->columns_read[input];
    if (!*read)
        *read = WEIR_ARENA_NEW(check->arena, bool, check_input(check, input)->schema.count);
    for (size_t i = 0; *read && i < count; i++)
        (*read)[columns[i]] = true;
    return *read != NULL;
}

void check_limit_buffer_rows(struct check *check, uint32_t rows)
{
    uint32_t *limit = &plan_of(check->component)->max_buffer_rows;
    *limit = MAX(*limit ? MIN(*limit, rows) : rows, 1);
}

void check_needs_memory(struct check *check, size_t bytes, const char *what)
{
    plan_of(check->component)->fixed_for = what;
    plan_of(check->component)->fixed_bytes += bytes;
}

void check_set_output(struct check *check, size_t output, const struct weir_schema *schema,
                      const struct weir_order *order)
{
    const struct weir_component *component = check->component;
    struct weir_output *path = &component->outputs[output];
    path->known = true;
    path->schema = *schema;
    weir_schema_index(check->arena, &path->schema);
    path->order = order ? *order : (struct weir_order){0};
    const char *inherited =
        component->input_count && component->blocking != WEIR_BLOCKING ? check_input(check, 0)->ordered_by : NULL;
    path->ordered_by = !path->order.count ? NULL : inherited ? inherited : component->name;
    for (size_t i = 0; i < component->input_count && !path->unstable_by; i++)
        path->unstable_by = check_input(check, i)->unstable_by;
}

bool check_set_error_output(struct check *check, const struct weir_schema *schema)
{
    size_t output = check->component->internal->error_output;
    if (output == SIZE_MAX || !check->component->outputs[output].active)
        return true;
    struct weir_schema errors;
    if (!schema_copy(check->arena, &errors, schema))
        return false;
    for (size_t i = 0; check->component->type->group == WEIR_SOURCE && i < errors.count; i++)
        errors.fields[i].type = TYPE_OF(WEIR_TEXT);
    for (const char *const *name = CHOICES("ErrorColumn", "ErrorMessage"); *name; name++) {
        if (weir_schema_find(&errors, *name) >= 0)
            return check_problem(
                check, on_error_property.key,
                "the rows already have a column %s, which the error output adds; rename it, or let the errors fail",
                *name);
        if (!schema_add(check->arena, &errors, *name, TYPE_OF(WEIR_TEXT)))
            return false;
    }
    check_set_output(check, output, &errors, NULL);
    return true;
}

void check_order_varies(struct check *check)
{
    for (size_t i = 0; i < check->component->output_count; i++)
        check->component->outputs[i].unstable_by = check->component->name;
}

bool check_rests_on_row_order(struct check *check, size_t input, const char *what)
{
    const char *unstable_by = check_input(check, input)->unstable_by;
    if (!unstable_by)
        return true;
    check->component->caution = weir_arena_format(
        check->arena, "%s goes by row order, which varies from run to run after %s; sort on keys that settle it first",
        what, unstable_by);
    return check->component->caution != NULL;
}

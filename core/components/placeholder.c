/* Stands for a component that an import could not convert. */
#include "plan/component.h"

#include <string.h>

/* The column's own name if it belongs to that output, else NULL. */
static const char *column_of_output(const struct weir_component *component, size_t output, const char *declared)
{
    for (size_t i = 0; i < component->output_count; i++) {
        const char *name = component->outputs[i].name;
        if (weir_starts_with(declared, name) && declared[strlen(name)] == '.')
            return i == output ? declared + strlen(name) + 1 : NULL;
    }
    return output == 0 ? declared : NULL;
}

static bool check_output(struct check *check, size_t output, const struct weir_node *entry,
                         const struct weir_schema *declared)
{
    bool passes_input = strcmp(entry->text, "input") == 0;
    if (!passes_input && strcmp(entry->text, "own") != 0)
        return check_problem_at(check, "outputs", entry, "the output %s should be input or own", entry->key);

    struct weir_schema schema = {0};
    struct weir_order order = {0};
    if (passes_input && check->component->input_count) {
        order = check_input(check, 0)->order;
        if (!schema_copy(check->arena, &schema, &check_input(check, 0)->schema))
            return false;
    }
    WEIR_EACH (field, declared->fields, declared->count) {
        const char *name = column_of_output(check->component, output, field->name);
        if (name && !check_add_column(check, "columns", &schema, name, field->type))
            return false;
    }
    struct key_spec spec;
    if (output == 0 && !passes_input && !check_declared_order(check, &schema, &order, &spec))
        return false;
    check_set_output(check, output, &schema, &order);
    return true;
}

static bool check_placeholder(struct check *check)
{
    struct weir_schema declared = {0};
    size_t count;
    const struct weir_node *outputs = setting_items(&check->settings, "outputs", &count);
    if (!check_column_types(check, "columns", &declared))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!check_output(check, i, &outputs[i], &declared))
            return false;

    const char *original = setting_text(&check->settings, "stands_for");
    check->component->detail = original;
    if (strcasestr(original, "Grouping") || strcasestr(original, "Extraction")) /* of SSIS: fuzzy, and of terms */
        check->component->blocking = WEIR_BLOCKING;
    check->component->caution = weir_arena_format(
        check->arena, "this placeholder (%s) cannot run; replace it with components that do its work", original);
    return check->component->caution &&
           (!check->about_to_run || check_problem(check, NULL, "%s", check->component->caution));
}

const struct component_def placeholder_component = {
    .type =
        {
            .name = "placeholder",
            .title = "Placeholder",
            .summary = "Holds the place of a component that is yet to be built",
            .manual =
                "`weir import` writes one for a Script or third-party component. It keeps that component's wires and "
                "columns, so the rest of the flow can be checked, explained and diagnosed. A flow that has one "
                "refuses to run. In the designer, `f` turns it into a Lua script to fill in.\n\n"
                "```yaml\n"
                "validate:\n"
                "  type: placeholder\n"
                "  inputs: [people]\n"
                "  stands_for: Script Component\n"
                "  outputs: {valid: input, summary: own}\n"
                "  columns: {IsValid: bool, summary.Rows: int}\n"
                "```",
            .order_rule = "An output that passes its input on keeps that input's order.",
            .group = WEIR_TRANSFORMATION,
            .blocking = WEIR_STREAMING,
            .properties = PROPERTIES(
                PROPERTY(.key = "inputs", .kind = WEIR_PROPERTY_INPUTS, .help = "What it reads, if anything"),
                PROPERTY(.key = "stands_for", .kind = WEIR_PROPERTY_TEXT, .default_value = "not built yet",
                         .help = "The kind of component that belongs here"),
                PROPERTY(.key = "outputs", .kind = WEIR_PROPERTY_TEXT_MAP, .names_outputs = true,
                         .help = "For each output, `input` if it starts with the first input's columns, or else `own`"),
                PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_COLUMN_TYPES,
                         .help = "The columns that it makes: `name` on the first output, `output.name` on another"),
                PROPERTY(.key = "uses", .kind = WEIR_PROPERTY_TEXTS,
                         .help = "The columns that the script it stands for read"),
                PROPERTY(.key = "changes", .kind = WEIR_PROPERTY_TEXTS, .help = "The columns that it could change"),
                PROPERTY(.key = "reads", .kind = WEIR_PROPERTY_TEXTS, .help = "The variables that it read"),
                PROPERTY(.key = "writes", .kind = WEIR_PROPERTY_VARIABLES, .help = "The variables that it could set"),
                PROPERTY(.key = "language", .kind = WEIR_PROPERTY_TEXT, .help = "That of the script"),
                PROPERTY(.key = "source", .kind = WEIR_PROPERTY_TEXT, .help = "The script, to read; it is never run"),
                &is_sorted_property, &sort_key_position_property),
        },
    .traits = {.inputs = INPUTS_AS_THEY_COME},
    .check = check_placeholder,
};

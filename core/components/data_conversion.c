#include "components/common/expression_parts.h"
#include "io/text/text_format.h"
#include "plan/component.h"

static bool data_conversion_check(struct check *check)
{
    struct expression_config *config = check_config(check, sizeof *config);
    struct weir_schema wanted;
    if (!config || !check_column_types(check, "columns", &wanted))
        return false;
    config->items = WEIR_ARENA_NEW(check->arena, struct named_expr, wanted.count);
    struct expr_scope scope;
    if (!config->items || !check_expression_scope(check, config, &scope))
        return false;
    for (; config->count < wanted.count; config->count++) {
        const struct weir_field *field = &wanted.fields[config->count];
        struct weir_expression_error error;
        size_t column;
        if (!check_column(check, "columns", scope.names.schema, field->name, &column))
            return false;
        const struct expr *expr = expr_compile_conversion(check->arena, &scope, column, field->type, &error);
        if (!expr)
            return error.cause.message[0] &&
                   check_problem(check, "columns", "%s: %s", field->name, error.cause.message);
        config->items[config->count] = (struct named_expr){.name = field->name, .expr = expr};
    }
    check->component->detail = expression_names(check->arena, config);
    return check_computed_columns(check, config);
}

const struct component_def data_conversion_component = {
    .type =
        {
            .name = "data_conversion",
            .title = "Data Conversion",
            .summary = "Changes the types of columns",
            .synonyms = "cast, convert, astype, change type, to_datetime, to_numeric",
            .manual =
                "Converts each named column in place. Text is read as a source reads it: blank text is NULL, and "
                "a value with more digits than its type holds is a row error. Where `decimal_mark` or `date_order` is "
                "not set, the [source's](types.md#text-keeps-its-sources-settings) holds. Other types convert as "
                "[casts](expressions.md#casts) do, so numbers are rounded half away from zero, and true is -1. "
                "To keep the original as well, copy it first in a Derived Column.\n\n"
                "```yaml\n"
                "typed:\n"
                "  type: data_conversion\n"
                "  input: orders\n"
                "  columns: {Quantity: int, Total: \"decimal(9,2)\", Shipped: date}\n"
                "  date_order: day_first\n"
                "  on_error: redirect\n"
                "rejects: {type: csv_destination, input: typed.error, path: rejects.csv}\n"
                "```",
            .order_rule = "Keeps the input's order, up to the first key column whose type it changes.",
            .group = WEIR_TRANSFORMATION,
            .blocking = WEIR_STREAMING,
            .properties =
                PROPERTIES(&input_property,
                           PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_COLUMN_TYPES, .required = true,
                                    .help = "The columns to convert, each with its new type"),
                           &date_order_property, &decimal_mark_property, &first_year_property, &on_error_property),
            .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT),
        },
    .traits = {.is_row_by_row = true},
    .check = data_conversion_check,
    .to_sql = computed_columns_to_sql,
    .process = computed_columns_process,
    EXPRESSION_HOOKS,
};

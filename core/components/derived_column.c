#include "components/common/expression_parts.h"
#include "io/text/text_format.h"
#include "plan/component.h"

static bool derived_column_check(struct check *check)
{
    struct expression_config *config = check_expressions(check, "columns");
    if (!config || !check_computed_columns(check, config))
        return false;
    check->component->detail = expression_names(check->arena, config);
    return true;
}

const struct component_def derived_column_component = {
    .type =
        {
            .name = "derived_column",
            .title = "Derived Column",
            .summary = "Adds or replaces columns by expressions",
            .synonyms = "formula, expression, calculate, computed column, add column, assign, case when, coalesce, "
                        "fillna, replace, concatenate, text to columns, copy column, character map, audit",
            .manual =
                "Each entry of `columns` is a name and an [expression](expressions.md). A new name adds a column at "
                "the end. An existing name replaces that column in place, and it takes the expression's type. Every "
                "expression sees the columns as they arrived, so to use one result in another, add a second Derived "
                "Column.\n\n"
                "Text constants have double quotes of their own, so YAML needs single quotes around them. It also "
                "needs them around an expression that has `: ` in it, or starts with `[`, `!` or `@`.\n\n"
                "```yaml\n"
                "priced:\n"
                "  type: derived_column\n"
                "  input: orders\n"
                "  columns:\n"
                "    Total: Price * Quantity\n"
                "    Name: UPPER(TRIM(Name))\n"
                "    Size: 'Quantity > 100 ? \"bulk\" : \"retail\"'\n"
                "    Loaded: GETDATE()\n"
                "```\n\n"
                "It also does the work of SSIS's Copy Column, Character Map and Audit.",
            .order_rule = "Keeps the input's order, up to the first key column that it replaces.",
            .group = WEIR_TRANSFORMATION,
            .blocking = WEIR_STREAMING,
            .properties = PROPERTIES(&input_property,
                                     PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_EXPRESSIONS, .required = true,
                                              .help = "The columns to add or replace, each with its expression"),
                                     &cast_date_order_property, &cast_decimal_mark_property, &first_year_property,
                                     &on_error_property),
            .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT),
        },
    .traits = {.role = ROLE_DERIVATION, .is_row_by_row = true},
    .check = derived_column_check,
    .to_sql = computed_columns_to_sql,
    .process = computed_columns_process,
    EXPRESSION_HOOKS,
};

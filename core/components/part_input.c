/* Where rows enter a part. It is checked only when the part is opened alone. */
#include "plan/component.h"

static bool check_part_input(struct check *check)
{
    struct weir_schema schema = {0};
    struct weir_order order = {0};
    struct key_spec spec;
    if (!check_column_types(check, "columns", &schema) || !check_declared_order(check, &schema, &order, &spec))
        return false;
    check_set_output(check, 0, &schema, &order);
    return !check->about_to_run || check_problem(check, NULL, "a part has no rows of its own; run a flow that uses it");
}

const struct component_def part_input_component = {
    .type = {.name = "part_input",
             .title = "Part Input",
             .summary = "Stands for the rows that a part is given",
             .manual = "Its settings serve only to check and edit the [part](parts.md) alone. In use, the part gets "
                       "all the columns and the order of what is wired to it.\n\n"
                       "```yaml\norders: {type: part_input, columns: {OrderId: int}}\n```",
             .order_rule = "Has the order of what is wired to the part.",
             .group = WEIR_SOURCE,
             .properties = PROPERTIES(PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_COLUMN_TYPES,
                                               .help = "The columns that the part expects"),
                                      &is_sorted_property, &sort_key_position_property),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .check = check_part_input,
};

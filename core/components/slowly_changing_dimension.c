#include "components/slowly_changing_dimension/dimension.h"
#include "plan/component.h"

static const struct weir_property *const properties[] = {
    &input_property,
    &database_connection_property,
    &database_table_property,
    &database_query_property,
    PROPERTY(.key = "keys", .kind = WEIR_PROPERTY_KEY_PAIRS, .required = true,
             .help = "The business key: each input column, and the dimension's column that it must equal"),
    PROPERTY(.key = "changing", .kind = WEIR_PROPERTY_PICKS,
             .help = "Type 1 columns, which are overwritten; or {dimension column: input column}"),
    PROPERTY(.key = "historical", .kind = WEIR_PROPERTY_PICKS,
             .help = "Type 2 columns, whose change makes a new version; or {dimension column: input column}"),
    PROPERTY(.key = "fixed", .kind = WEIR_PROPERTY_PICKS,
             .help = "Columns that must never change; or {dimension column: input column}"),
    PROPERTY(.key = "current_where", .kind = WEIR_PROPERTY_SQL,
             .help = "The SQL condition that picks each key's current row, such as ValidTo IS NULL"),
    PROPERTY(.key = "valid_from", .kind = WEIR_PROPERTY_PICKS,
             .help = "When a row took effect, as {dimension column: input column}; a key may then change several times "
                     "in one load"),
    PROPERTY(.key = "valid_to", .kind = WEIR_PROPERTY_TEXT, .default_value = "ValidTo", .advanced = true,
             .help = "With valid_from: the new column for when the next version in the load begins"),
    PROPERTY(.key = "on_fixed_change", .kind = WEIR_PROPERTY_CHOICE, .choices = CHOICES("fail", "redirect"),
             .default_value = "fail", .help = "A change in a fixed column is a row error, or goes to the fixed output"),
    PROPERTY(.key = "inferred", .kind = WEIR_PROPERTY_COLUMN, .columns_from = WEIR_FROM_OTHER_SIDE, .advanced = true,
             .help = "The dimension's column that is true for a placeholder; its rows go to the inferred output"),
    &on_error_property,
    &reference_columns_property,
    NULL,
};

const struct component_def slowly_changing_dimension_component = {
    .type = {.name = "slowly_changing_dimension",
             .title = "Slowly Changing Dimension",
             .summary = "Compares rows with a dimension table, and routes them by what changed",
             .synonyms = "scd, type 2, history",
             .manual = "It writes nothing itself. Each row goes to the first of these outputs that applies:\n\n"
                       "| output | when | usual next step |\n"
                       "| --- | --- | --- |\n"
                       "| `new` | the key has no current row | insert |\n"
                       "| `inferred` | the current row is a placeholder | fill it in |\n"
                       "| `fixed` | a fixed column differs, under `on_fixed_change: redirect` | report |\n"
                       "| `historical` | a type 2 column differs | end the current row, then insert |\n"
                       "| `changing` | a type 1 column differs | update in place |\n"
                       "| `unchanged` | nothing differs | none |\n\n"
                       "NULL equals NULL here. Rows are compared with the dimension as it stood when the flow began, "
                       "so a business key that comes twice in one load is a row error, unless "
                       "[`valid_from`](lookups.md#several-changes-in-one-load) is set. So is a NULL key, and a key "
                       "with several current rows that differ. `on_error: ignore` leaves such rows out.\n\n"
                       "```yaml\n"
                       "changes:\n"
                       "  type: slowly_changing_dimension\n"
                       "  input: customers\n"
                       "  connection: warehouse\n"
                       "  table: dim_customer\n"
                       "  keys: {CustomerId: CustomerId}\n"
                       "  changing: [Name]\n"
                       "  historical: [City, Country]\n"
                       "  current_where: ValidTo IS NULL\n"
                       "```\n",
             .order_rule = "Every output keeps the input's order.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_STREAMING,
             .properties = properties,
             .outputs =
                 OUTPUTS({.name = "new"}, {.name = "unchanged"}, {.name = "changing"}, {.name = "historical"},
                         {.name = "fixed", .redirected_by = "on_fixed_change"}, {.name = "inferred"}, ERROR_OUTPUT)},
    .check = dimension_check,
    .describe_other_side = dimension_describe,
    .state_size = sizeof(struct dimension_state),
    .work_size = sizeof(struct dimension_work),
    .holds_rows = true,
    .open = dimension_open,
    .dispatch = dimension_dispatch,
    .process = dimension_process,
    .deliver = dimension_deliver,
    .release = dimension_release,
    .prepare = dimension_prepare,
    .close = dimension_close,
};

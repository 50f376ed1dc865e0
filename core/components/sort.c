#include "components/sort/sorter.h"
#include "plan/component.h"

static bool check_sort(struct check *check)
{
    const struct weir_schema *schema = &check_input(check, 0)->schema;
    struct sort_config *config = check_config(check, sizeof *config);
    struct weir_order order;
    if (!config || !check_keys(check, "keys", schema, &order))
        return false;
    config->unique = setting_bool(&check->settings, "unique");
    if (config->unique && order.count < schema->count && !check_rests_on_row_order(check, 0, "unique"))
        return false;
    check->facts->has_unique_keys = config->unique;
    check->component->detail = config->unique ? "unique" : NULL;
    check_set_output(check, 0, schema, &order);
    return key_spec_create(&config->spec, check->arena, schema, order.keys, order.count);
}

const struct component_def sort_component = {
    .type = {.name = "sort",
             .title = "Sort",
             .summary = "Orders the rows by one or more keys",
             .synonyms =
                 "order by, sort_values, dedup (unique: true), deduplicate (unique: true), distinct (unique: true), "
                 "unique (unique: true), remove duplicates (unique: true), drop_duplicates (unique: true)",
             .manual = "NULL is lowest, numbers compare by value and text by code point. Rows with equal keys stay in "
                       "the order they came in. After a key, `desc` reverses it, `nocase` ignores case and `nopad` "
                       "ignores trailing spaces.\n\n"
                       "No row leaves until the last has come. What does not fit the memory budget goes to disk.\n\n"
                       "```yaml\n"
                       "sorted: {type: sort, input: orders, keys: [CustomerId, Total desc]}\n"
                       "```\n",
             .order_rule = "The output is ordered by the keys.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_BLOCKING,
             .properties =
                 PROPERTIES(&input_property,
                            PROPERTY(.key = "keys", .kind = WEIR_PROPERTY_KEYS, .required = true,
                                     .help = "The columns to order by, each perhaps with desc, nocase or nopad"),
                            PROPERTY(.key = "unique", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
                                     .help = "Keeps only the first row of each key")),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.role = ROLE_SORT, .is_sorted_in_ssis = true},
    .check = check_sort,
    .to_sql = sort_to_sql,
    .state_size = sizeof(struct sorter),
    .work_size = sizeof(struct sort_work),
    .holds_rows = true,
    .open = sorter_open,
    .dispatch = sorter_dispatch,
    .process = sorter_process,
    .deliver = sorter_deliver,
    .release = sorter_release,
    .close = sorter_close,
};

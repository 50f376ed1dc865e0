#include "data/values/format.h"
#include "plan/component.h"

struct variable_config {
    const struct weir_node *entries;
    size_t *columns, count;
};

struct variable_state {
    struct batch *row;
};

static bool check_variables(struct check *check)
{
    const struct weir_schema *schema = &check_input(check, 0)->schema;
    struct variable_config *config = check_config(check, sizeof *config);
    if (!config)
        return false;
    config->entries = setting_items(&check->settings, "set", &config->count);
    config->columns = WEIR_ARENA_NEW(check->arena, size_t, config->count);
    for (size_t i = 0; config->columns && i < config->count; i++) {
        if (!check_column(check, "set", schema, config->entries[i].text, &config->columns[i]))
            return false;
        /* A column that declares no type is text, and is read as the variable's. */
        struct weir_type type = schema->fields[config->columns[i]].type;
        if (type.kind != WEIR_TEXT && !check_variable_takes(check, "set", config->entries[i].key, type))
            return false;
    }
    check->component->detail = config->entries->key;
    return config->columns && check_reads_only(check, 0, config->columns, config->count);
}

static bool keep_row(struct flow_operator *op, struct work *work)
{
    struct variable_state *state = op->state;
    if (state->row || work->input->rows > 1)
        return weir_fail(&work->error, "more than one row came, and it takes exactly one; aggregate them first");
    return (state->row = batch_share(op->memory, work->input)) != NULL;
}

static bool set_variables(struct flow_operator *op, struct weir_error *error)
{
    const struct variable_config *config = op->config;
    const struct variable_state *state = op->state;
    struct weir_text text = {.memory = op->memory};
    bool fine = state->row || weir_fail(error, "no row came, and it takes exactly one");
    for (size_t i = 0; fine && i < config->count; i++) {
        struct value value = column_get(&state->row->columns[config->columns[i]], 0);
        weir_text_truncate(&text, 0);
        fine = value_append_for_variable(&text, &operator_input_schema(op, 0)->fields[config->columns[i]], &value,
                                         error) &&
               operator_set_variable(op, config->entries[i].key, value.is_null ? NULL : weir_text_string(&text));
    }
    weir_text_free(&text);
    return fine;
}

static void close_variables(struct flow_operator *op)
{
    const struct variable_state *state = op->state;
    batch_free(state->row);
}

const struct component_def variable_destination_component = {
    .type = {.name = "variable_destination",
             .title = "Variable Destination",
             .summary = "Sets variables from the columns of one row",
             .synonyms = "recordset destination, select into",
             .manual =
                 "Exactly one row must come, as from an Aggregate with no `group_by`. The variables change when the "
                 "flow succeeds, for the [tasks](jobs.md#variables) and flows that follow.\n\n"
                 "```yaml\nmark: {type: variable_destination, input: latest, set: {since: Latest}}\n```\n",
             .group = WEIR_DESTINATION,
             .properties = PROPERTIES(&input_property,
                                      PROPERTY(.key = "set", .kind = WEIR_PROPERTY_VARIABLE_MAP, .required = true,
                                               .help = "Each variable, and the column that sets it"))},
    .check = check_variables,
    .state_size = sizeof(struct variable_state),
    .deliver = keep_row,
    .prepare = set_variables,
    .close = close_variables,
};

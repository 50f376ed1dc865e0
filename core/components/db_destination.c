#include "components/common/db_writing.h"
#include "plan/component.h"

static bool check_written_columns(struct check *check, struct writing_config *config)
{
    const struct weir_schema *input = &check_input(check, 0)->schema;
    struct picks picks;
    if (!check_picks(check, "columns", input, &picks))
        return false;
    if (!picks.count)
        config->write.schema = *input;
    config->columns = picks.count ? picks.columns : NULL;
    for (size_t i = 0; i < picks.count; i++)
        if (!check_add_column(check, "columns", &config->write.schema, picks.names[i],
                              input->fields[picks.columns[i]].type))
            return false;
    return true;
}

/* As far as its columns are written. */
static bool carry_order(struct check *check, struct writing_config *config)
{
    struct weir_order *order = &config->write.order;
    if (!(order->keys = WEIR_ARENA_NEW(check->arena, struct weir_key, config->order.count)))
        return false;
    for (size_t key = 0; key < config->order.count && key == order->count; key++) {
        struct weir_key carried = config->order.parts[key].key;
        size_t field = config->columns ? 0 : carried.column;
        while (config->columns && field < config->write.schema.count && config->columns[field] != carried.column)
            field++;
        carried.column = field;
        if (field < config->write.schema.count)
            order->keys[order->count++] = carried;
    }
    return true;
}

static bool check_destination(struct check *check)
{
    struct writing_config *config = check_config(check, sizeof *config);
    if (!config)
        return false;
    struct database_write *write = &config->write;
    write->connection = setting_text(&check->settings, "connection");
    write->mode = setting_choice(&check->settings, "mode");
    write->creates = setting_bool(&check->settings, "create");
    write->allows_skips = setting_bool(&check->settings, "allow_skips");
    write->keeps_sequences = !setting_bool(&check->settings, "advance_sequences");
    write->drops_identity = !setting_bool(&check->settings, "keep_identity");
    write->fills_defaults = !setting_bool(&check->settings, "keep_nulls");
    write->locks_table = setting_bool(&check->settings, "table_lock");
    write->skips_constraints = !setting_bool(&check->settings, "check_constraints");
    write->skips_triggers = !setting_bool(&check->settings, "fire_triggers");
    if (!check_table_name(check, &write->table) || !check_set_error_output(check, &check_input(check, 0)->schema))
        return false;
    check->component->detail = write->table;
    if (!check_written_columns(check, config) || !check_picks(check, "keys", &write->schema, &write->keys) ||
        !check_arrival_order(check, &config->order) || !carry_order(check, config))
        return false;
    if (write->mode == DATABASE_UPSERT && !write->keys.count)
        return check_problem(check, "keys", "an upsert needs keys: the columns that identify a row");
    if (write->mode == DATABASE_UPSERT && !check_rests_on_row_order(check, 0, "an upsert of a repeated key"))
        return false;
    return check_database_write(check, write);
}

static bool store_rows(struct flow_operator *op, struct work *work)
{
    return writing_store(op, work, NULL);
}

const struct component_def db_destination_component = {
    .type =
        {.name = "db_destination",
         .title = "Database Destination",
         .summary = "Loads rows into a table",
         .synonyms = "ole db destination, ado net destination, odbc destination, sql server destination, insert, bulk "
                     "insert, to_sql, write table",
         .manual = "Columns are bound by name, and the table's other columns keep their defaults. A missing "
                   "table is created. A table that has rows needs a `mode`:\n\n"
                   "| mode | does |\n"
                   "| --- | --- |\n"
                   "| `append` | adds the rows |\n"
                   "| `replace` | deletes the old rows first; the table, its indexes and its grants stay |\n"
                   "| `upsert` | updates the rows with the same `keys`, and inserts the rest; of a repeated key "
                   "the last row wins |\n\n"
                   "Nothing is committed until the whole flow has succeeded. A row that a constraint refuses, or "
                   "a value that its column would round, cut or retype, is a row error. With `on_error: ignore` "
                   "such a value is stored as NULL, and a refused row is left out.\n\n"
                   "```yaml\n"
                   "stock:\n"
                   "  type: db_destination\n"
                   "  input: counts\n"
                   "  connection: warehouse\n"
                   "  table: stock\n"
                   "  mode: upsert\n"
                   "  keys: [ProductId]\n"
                   "```\n",
         .order_rule = "Rows are stored as they arrive; `order` checks how they do.",
         .group = WEIR_DESTINATION,
         .blocking = WEIR_STREAMING,
         .properties = PROPERTIES(
             &input_property, &database_connection_property,
             PROPERTY(.key = "table", .kind = WEIR_PROPERTY_TABLE, .required = true,
                      .help = "The table to load; it is created if it is missing"),
             PROPERTY(.key = "mode", .kind = WEIR_PROPERTY_CHOICE,
                      .choices = CHOICES([DATABASE_APPEND] = "append", [DATABASE_REPLACE] = "replace",
                                         [DATABASE_UPSERT] = "upsert"),
                      .help = "What to do when the table has rows; without it, that is an error"),
             PROPERTY(.key = "keys", .kind = WEIR_PROPERTY_COLUMNS,
                      .help = "The columns that identify a row: for an upsert, and as a new table's primary key"),
             PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_PICKS,
                      .help = "The columns to write, or {table column: input column}; all if not set"),
             PROPERTY(.key = "create", .kind = WEIR_PROPERTY_BOOL, .default_value = "false", .advanced = true,
                      .help = "Creates a missing table even if its name is one slip from another table's"),
             PROPERTY(.key = "allow_skips", .kind = WEIR_PROPERTY_BOOL, .default_value = "false", .advanced = true,
                      .help = "Lets the table's triggers, rules and ON CONFLICT clauses drop or replace rows"),
             PROPERTY(.key = "advance_sequences", .kind = WEIR_PROPERTY_BOOL, .default_value = "true", .advanced = true,
                      .help = "On PostgreSQL, moves a serial or identity column's sequence past the loaded values"),
             PROPERTY(.key = "keep_identity", .kind = WEIR_PROPERTY_BOOL, .default_value = "true", .advanced = true,
                      .help = "On SQL Server, stores the values given for an identity column; else the server numbers "
                              "the rows"),
             PROPERTY(.key = "keep_nulls", .kind = WEIR_PROPERTY_BOOL, .default_value = "true", .advanced = true,
                      .help = "On a sqlserver connection, stores a NULL; else the column's default takes its place"),
             PROPERTY(.key = "table_lock", .kind = WEIR_PROPERTY_BOOL, .default_value = "false", .advanced = true,
                      .help = "On a sqlserver connection, locks the whole table, which is faster"),
             PROPERTY(.key = "check_constraints", .kind = WEIR_PROPERTY_BOOL, .default_value = "true", .advanced = true,
                      .help = "On a sqlserver connection, has a bulk copy check CHECK constraints and foreign keys"),
             PROPERTY(.key = "fire_triggers", .kind = WEIR_PROPERTY_BOOL, .default_value = "true", .advanced = true,
                      .help = "On a sqlserver connection, has a bulk copy fire the table's triggers"),
             &order_property, &keep_on_failure_property, &on_error_property),
         .outputs = OUTPUTS(ERROR_OUTPUT)},
    .traits = {.writes_to_database = true,
               .speed_advice = "a database takes rows on one thread: drop the table's indexes in sql_before and make "
                               "them in sql_after, or load in key order"},
    .check = check_destination,
    .to_sql = db_destination_to_sql,
    .deliver = store_rows,
    WRITING_PHASES,
};

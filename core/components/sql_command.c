#include "components/common/db_writing.h"
#include "plan/component.h"

static bool check_command(struct check *check)
{
    const struct weir_output *input = check_input(check, 0);
    struct writing_config *config = check_config(check, sizeof *config);
    if (!config || !check_set_error_output(check, &input->schema))
        return false;
    config->write = (struct database_write){.connection = setting_text(&check->settings, "connection"),
                                            .statement = setting_text(&check->settings, "sql"),
                                            .schema = input->schema,
                                            .mode = DATABASE_MODE_UNSET};
    check->component->detail = config->write.connection;
    check_set_output(check, 0, &input->schema, &input->order);
    return check_database_write(check, &config->write);
}

static bool run_for_rows(struct flow_operator *op, struct work *work)
{
    struct batch *passed = batch_slice(op->buffers, work->input, 0, work->input->rows);
    if (passed && writing_store(op, work, &passed))
        return work_emit(work, 0, passed);
    batch_free(passed);
    return false;
}

const struct component_def sql_command_component = {
    .type = {.name = "sql_command",
             .title = "SQL Command",
             .summary = "Runs a statement for each row, with the row's values bound",
             .synonyms = "ole db command, execute sql for each row, update, delete, stored procedure",
             .manual = "`:Name` stands for the row's value in that column, or else for a parameter; write "
                       "`:\"Order Id\"` for a name with spaces. Values are bound, never pasted into the SQL.\n\n"
                       "The statement runs inside the flow's transaction, and a row is passed on after its statement "
                       "has run. Previews run nothing. For many rows, a `db_destination` with `mode: upsert`, or a "
                       "staging table and `sql_after`, is faster.\n\n"
                       "```yaml\n"
                       "expire:\n"
                       "  type: sql_command\n"
                       "  input: changes.historical\n"
                       "  connection: warehouse\n"
                       "  sql: UPDATE customers SET ValidTo = :day WHERE Id = :Id AND ValidTo IS NULL\n"
                       "```\n",
             .order_rule = "Order is kept.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(&input_property, &database_connection_property,
                                      PROPERTY(.key = "sql", .kind = WEIR_PROPERTY_SQL, .required = true,
                                               .help = "One statement; :Name binds a column, or else a parameter"),
                                      &on_error_property),
             .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .traits =
        {.is_row_by_row = true,
         .is_order_sensitive = true,
         .writes_to_database = true,
         .speed_advice =
             "load the rows into a staging table, and run one statement over it in sql_after; or use mode: upsert"},
    .check = check_command,
    .deliver = run_for_rows,
    WRITING_PHASES,
};

#include "base/file.h"
#include "io/db/sqlite/markers.h"
#include "io/db/sqlite/sqlite.h"

static const char *locate(const struct session *session, struct weir_arena *arena, struct weir_error *error)
{
    return setting_path(&session->settings, "path", arena, error);
}

static bool try_statement(struct database *database, const char *sql, bool writes, bool flow_writes,
                          struct weir_error *error)
{
    (void)writes;
    bool has_begun = flow_writes ? sqlite_begin_writing(database, error)
                                 : sqlite_connect(database, error) && sqlite_begin_reading(database, error);
    return has_begun && database_run(database, sql, error);
}

static struct file *new_file(const struct database *database)
{
    return sqlite_link_of(database)->new_file;
}

const struct database_driver sqlite_driver = {
    .syntax = &sqlite_syntax,
    .dialect = &sqlite_dialect,
    .state_size = sizeof(struct sqlite_link),
    .cursor_size = sizeof(struct sqlite_cursor),
    .inserter_size = sizeof(struct sqlite_inserter),
    .locate = locate,
    .same_address = paths_are_one_file,
    .bind_parameter = sqlite_parameter_cell,
    .bind_command = sqlite_fit_command,

    .begin_writing = sqlite_begin_writing,
    .execute = sqlite_execute,
    .queries_only_read = true,
    .ask = sqlite_ask,
    .try_statement = try_statement,
    .end_task = sqlite_end_task,
    .new_file = new_file,
    .prepare = sqlite_prepare,
    .mark_commit = sqlite_mark_commit,
    .find_commit = sqlite_find_commit,
    .erase_trace = sqlite_erase_trace,
    .commit = sqlite_commit,
    .disconnect = sqlite_disconnect,

    .identify = sqlite_identify,
    .list_tables = sqlite_list_tables,
    .describe_table = sqlite_describe_table,
    .describe_query = sqlite_describe_query,
    .fit_query = sqlite_fit_query,
    .type_by_values = sqlite_type_by_values,
    .examine = sqlite_examine,

    .add_order_key = sqlite_add_order_key,
    .is_isolated = sqlite_is_isolated,
    .can_probe = sqlite_can_probe,
    .connect_parallel = sqlite_connect_parallel,
    .find_row_ids = sqlite_find_row_ids,
    .start = sqlite_start,
    .fetch = sqlite_fetch,
    .close_cursor = sqlite_close_cursor,

    .column_for = sqlite_column_for,
    .adapt = sqlite_adapt,
    .insert_obstacle = sqlite_insert_obstacle,
    .open_inserter = sqlite_open_inserter,
    .start_inserter = sqlite_start_inserter,
    .store = sqlite_store,
    .finish_inserter = sqlite_drop_indexes,
    .close_inserter = sqlite_close_inserter,
};

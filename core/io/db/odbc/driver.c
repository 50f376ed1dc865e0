#include "io/db/odbc/odbc.h"

static bool add_cells(struct odbc_statement *statement, struct sql_result *result, struct weir_error *error)
{
    struct database_shape shape = {0};
    bool added = statement_describe(statement, &statement->arena, &shape, error);
    for (size_t i = 0; added && i < shape.count; i++) {
        struct span text;
        added = statement_get_text(statement, i + 1, &text, error) &&
                sql_result_add(result, shape.columns[i].name, statement->got_null ? NULL : text.bytes);
    }
    return added;
}

static bool read_results(struct odbc_statement *statement, struct sql_result *result, struct weir_error *error)
{
    for (bool has_more = true; has_more;) {
        if (!statement_find_rows(statement, &has_more, error))
            return false;
        if (!has_more)
            break;
        sql_result_start(result);
        for (bool found = true; found; result->rows += found)
            if (!statement_fetch(statement, &found, error) ||
                (found && !result->rows && !add_cells(statement, result, error)))
                return false;
        if (!statement_next_result(statement, &has_more, error))
            return false;
    }
    return true;
}

static bool run_script(struct database *database, const struct sql_statement *sql, struct sql_result *result,
                       struct weir_error *error)
{
    struct odbc_statement statement;
    struct sql_statement plain = {0};
    bool done = statement_open(&statement, database, NULL, error) && odbc_check_undoable(database, sql->text, error);
    if (done && odbc_product(database)->with_variables && !strchr(sql->text, '{')) {
        done = (plain.text = odbc_product(database)->with_variables(database, sql, &statement.arena, error)) != NULL;
        sql = &plain;
    }
    done = done && statement_bind_parameters(&statement, sql, error) &&
           statement_run(&statement, odbc_users_statement(database, sql, NULL, &statement.arena), error) &&
           (result ? read_results(&statement, result, error) : statement_drain(&statement, error));
    statement_close(&statement);
    return done;
}

static bool run_each_statement(struct database *database, const struct sql_statement *sql, struct sql_result *result,
                               struct weir_error *error)
{
    struct weir_arena arena = {.memory = database->session->memory};
    size_t next = 0;
    bool done = true;
    for (const char *rest = sql->text; done && *rest; rest += *rest == ';') {
        const char *end = sql_statement_end(database->driver->syntax, rest);
        struct sql_statement part = {.text = weir_arena_copy(&arena, rest, (size_t)(end - rest))};
        size_t first = next;
        while (next < sql->marker_count && sql->text + sql->markers[next].offset < end)
            sql->markers[next++].offset -= (size_t)(rest - sql->text);
        part.marker_count = next - first;
        part.markers = part.marker_count ? &sql->markers[first] : NULL;
        done = part.text && run_script(database, &part, result, error);
        rest = end;
    }
    weir_arena_clear(&arena);
    return done;
}

bool odbc_execute(struct database *database, const struct sql_statement *sql, struct sql_result *result,
                  struct weir_error *error)
{
    return odbc_use_settings(database, NULL, error) &&
           (odbc_product(database)->takes_batches ? run_script : run_each_statement)(database, sql, result, error) &&
           odbc_check_transaction(database, error);
}

bool odbc_end_task(struct database *database, bool succeeded, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    bool moves_sequences = link->before_commit.length && database->session->mode == WEIR_COMMIT;
    bool done = !link->writing ||
                (odbc_use_settings(database, NULL, error) &&
                 (!succeeded || ((!moves_sequences || database_run(database, link->before_commit.bytes, error)) &&
                                 odbc_check_transaction(database, error))));
    weir_text_truncate(&link->before_commit, 0);
    return done;
}

const char *const *odbc_savepoints(const struct database *database)
{
    return odbc_product(database)->savepoints;
}

bool odbc_fit_query(struct database *database, struct sql_statement *query, struct weir_arena *arena,
                    struct weir_error *error)
{
    if (odbc_product(database)->fit_query)
        return odbc_product(database)->fit_query(database, query, arena, error);
    query->text = odbc_cast_markers(database, query, NULL, arena);
    return query->text != NULL;
}

const struct database_driver odbc_driver = {
    .state_size = sizeof(struct odbc_link),
    .inserter_size = sizeof(struct odbc_inserter),
    .locate = odbc_locate,
    ODBC_DRIVER,
};

#include "database/sqlite/sqlite.h"

#include <strings.h>

/* Frees the SQL. */
static bool compile(struct database_writer *writer, struct weir_text *sql, sqlite3_stmt **compiled,
                    struct weir_error *error)
{
    *compiled = sql->failed ? NULL : sqlite_compile(writer->database, sql->bytes, error);
    weir_text_free(sql);
    return *compiled != NULL;
}

static bool compile_insert(struct database_writer *writer, unsigned size, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->step->memory};
    writer_add_insert(&sql, writer, (size_t)1 << size);
    return compile(writer, &sql, &inserter->inserts[size], error);
}

static bool compile_for_table(struct database_writer *writer, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->step->memory};
    if (!compile_insert(writer, 0, error))
        return false;
    if (writer->write->mode == DATABASE_UPSERT)
        writer_add_update(&sql, writer);
    else if (writer->write->mode == DATABASE_REPLACE)
        weir_text_format(&sql, "DELETE FROM %s", writer->sql_name);
    else
        return true;
    return compile(writer, &sql, writer->write->mode == DATABASE_UPSERT ? &inserter->update : &inserter->empty, error);
}

static bool compile_command(struct database_writer *writer, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    const char *sql = writer->statement.text;
    return sqlite_compile_users(writer->database, &sql, &inserter->inserts[0], error) &&
           sqlite_check_markers(writer->database, inserter->inserts[0], writer->statement.markers, writer->target_count,
                                error);
}

/* Rows can share a statement unless the table could then keep half of one that fails, or accept a row because of
 * a later one. */
static bool choose_largest_insert(struct database_writer *writer, struct weir_error *error)
{
    static const char obstacles[] =
        "SELECT 1 FROM (SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master) "
        "WHERE tbl_name = ?1 COLLATE NOCASE AND (type = 'trigger' OR sql LIKE '%CONFLICT%' OR sql LIKE 'CREATE "
        "VIRTUAL%') "
        "UNION ALL SELECT 1 FROM pragma_foreign_key_list(?1) WHERE \"table\" = ?1 COLLATE NOCASE";
    struct sqlite_inserter *inserter = writer->inserter;
    struct database_answer found = {0};
    if (!sqlite_ask_about(writer->database, obstacles, writer->write->table, &writer->arena, &found, error))
        return false;
    size_t markers = (size_t)sqlite3_limit(sqlite_link_of(writer->database)->handle, SQLITE_LIMIT_VARIABLE_NUMBER, -1);
    while (!found.count && !inserter->update && inserter->largest + 1 < INSERT_SIZES &&
           writer->target_count << (inserter->largest + 1) <= MIN(markers, 4096))
        inserter->largest++;
    return true;
}

bool sqlite_open_inserter(struct database_writer *writer, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(writer->database);
    link->noting_writes = true;
    bool compiled = writer->write->table ? compile_for_table(writer, error) : compile_command(writer, error);
    link->noting_writes = false;
    return compiled && (!writer->write->table || choose_largest_insert(writer, error));
}

static bool is_loaded_by_another(const struct database_writer *writer, const char *table)
{
    for (const struct database_writer *other = writer->database->writers; other; other = other->next)
        if (other != writer && other->write->table && strcasecmp(other->write->table, table) == 0)
            return true;
    return false;
}

static bool defer_foreign_keys(struct database_writer *writer, struct weir_error *error)
{
    return sqlite_ask(writer->database, "PRAGMA defer_foreign_keys = ON", NULL, NULL, error);
}

/* Two destinations take their turns in no fixed order, so a row may arrive before the one that it refers to. */
static bool allow_for_parents(struct database_writer *writer, struct weir_error *error)
{
    struct database_answer parents = {0};
    if (!sqlite_ask_about(writer->database, "SELECT \"table\" FROM pragma_foreign_key_list(?1)", writer->write->table,
                          &writer->arena, &parents, error))
        return false;
    for (size_t i = 0; i < parents.count; i++)
        if (is_loaded_by_another(writer, parents.cells[i]))
            return defer_foreign_keys(writer, error);
    return true;
}

/* Rows of other tables may refer to the ones that are replaced, so long as those come back. */
static bool allow_for_children(struct database_writer *writer, struct weir_error *error)
{
    static const char sql[] = "SELECT child.name, link.on_delete FROM sqlite_master AS child, "
                              "pragma_foreign_key_list(child.name) AS link "
                              "WHERE child.type = 'table' AND link.\"table\" = ?1 COLLATE NOCASE";
    const char *table = writer->write->table;
    struct database_answer children = {0};
    if (!setting_bool(&writer->database->session->settings, "foreign_keys"))
        return true;
    if (!sqlite_ask_about(writer->database, sql, table, &writer->arena, &children, error))
        return false;
    for (size_t i = 0; i < children.count; i += 2) {
        const char *child = children.cells[i], *action = children.cells[i + 1];
        if (strcmp(action, "NO ACTION") != 0 && strcmp(action, "RESTRICT") != 0 &&
            !database_replaces(writer->database, child))
            return fail_replace_cascades(table, child, error);
    }
    return !children.count || defer_foreign_keys(writer, error);
}

/* Without an index, each row of an upsert would read the whole table. */
static bool index_keys(struct database_writer *writer, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    struct database_answer indexed = {0}, is_table = {0};
    const char *table = writer->write->table;
    if (!sqlite_examine(writer->database, table, &writer->arena, NULL, &indexed, error) ||
        !sqlite_ask_about(writer->database, "SELECT 1 FROM pragma_table_list(?1) WHERE type = 'table'", table,
                          &writer->arena, &is_table, error))
        return false;
    size_t first_key = writer->target_count - writer->write->keys.count;
    for (size_t key = first_key; key < writer->target_count; key++)
        for (size_t i = 0; i < indexed.count; i++)
            if (strcasecmp(indexed.cells[i], writer->targets[key].column.name) == 0)
                return true;
    if (!is_table.count)
        return true;
    inserter->has_passing_index = true;
    struct weir_text sql = {.memory = writer->step->memory};
    weir_text_format(&sql, "CREATE INDEX weir_upsert_%zu ON %s (", writer->step->component->index, writer->sql_name);
    writer_add_names(&sql, writer, first_key);
    weir_text_add(&sql, ")");
    return database_run(writer->database, &sql, error);
}

static bool step_to_end(sqlite3_stmt *statement)
{
    int status;
    do
        status = sqlite3_step(statement);
    while (status == SQLITE_ROW);
    sqlite3_reset(statement);
    return status == SQLITE_DONE;
}

bool sqlite_start_inserter(struct database_writer *writer, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    if (!writer->write->table)
        return true;
    if (!allow_for_parents(writer, error))
        return false;
    if (inserter->empty)
        return allow_for_children(writer, error) &&
               (step_to_end(inserter->empty) || sqlite_fail(writer->database, error));
    return !inserter->update || index_keys(writer, error);
}

static bool run_with_rows(sqlite3_stmt *statement, const char *at, uint32_t rows, size_t cells)
{
    int index = 1;
    for (uint32_t row = 0; row < rows; row++) {
        at += ROW_HEADER;
        for (size_t i = 0; i < cells; i++)
            if (sqlite_bind_cell(statement, index++, cell_read(&at)) != SQLITE_OK)
                return false;
    }
    return step_to_end(statement);
}

static enum store_result judge_failure(struct database_writer *writer, uint32_t rows, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(writer->database);
    int code = sqlite3_errcode(link->handle);
    bool is_rows_fault =
        code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG || code == SQLITE_ERROR;
    sqlite_fail(writer->database, error);
    if (!is_rows_fault || link->lock_expired || sqlite3_get_autocommit(link->handle))
        return ROWS_FAILED;
    /* SQLite prepares to undo a statement only for its constraints: another error can leave the first rows in. */
    return rows == 1 || code == SQLITE_CONSTRAINT ? ROWS_REFUSED : ROWS_FAILED;
}

enum store_result sqlite_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                               uint32_t *count, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    struct sqlite_link *link = sqlite_link_of(writer->database);
    unsigned size = inserter->largest;
    while (*count < 1u << size)
        size--;
    *count = 1u << size;
    if (!inserter->inserts[size] && !compile_insert(writer, size, error))
        return ROWS_FAILED;
    const char *rows = load->chunk.bytes + load->starts[first];
    bool stored = !inserter->update || run_with_rows(inserter->update, rows, 1, writer->target_count);
    if (stored && !(inserter->update && sqlite3_changes(link->handle)))
        stored = run_with_rows(inserter->inserts[size], rows, *count, writer->target_count);
    return stored && !link->lock_expired ? ROWS_STORED : judge_failure(writer, *count, error);
}

bool sqlite_finish_inserter(struct database_writer *writer, struct weir_error *error)
{
    const struct sqlite_inserter *inserter = writer->inserter;
    if (!inserter->has_passing_index)
        return true;
    struct weir_text sql = {.memory = writer->step->memory};
    weir_text_format(&sql, "DROP INDEX weir_upsert_%zu", writer->step->component->index);
    return database_run(writer->database, &sql, error);
}

void sqlite_close_inserter(struct database_writer *writer)
{
    struct sqlite_inserter *inserter = writer->inserter;
    for (size_t i = 0; i < INSERT_SIZES; i++)
        sqlite3_finalize(inserter->inserts[i]);
    sqlite3_finalize(inserter->update);
    sqlite3_finalize(inserter->empty);
}

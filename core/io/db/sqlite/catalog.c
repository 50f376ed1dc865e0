#include "io/db/sqlite/sqlite.h"

#include <stdlib.h>
#include <strings.h>

bool sqlite_identify(struct database *database, struct weir_error *error)
{
    database->product = weir_label_format("SQLite %s", sqlite3_libversion());
    return database_run(database, "SELECT 1 FROM sqlite_master LIMIT 1", error);
}

bool sqlite_list_tables(struct database *database, struct weir_arena *arena, struct database_answer *names,
                        struct weir_error *error)
{
    return sqlite_ask(database,
                      "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'",
                      arena, names, error);
}

static bool describe_result(sqlite3_stmt *compiled, struct weir_arena *arena, struct database_shape *shape)
{
    shape->count = (size_t)sqlite3_column_count(compiled);
    shape->columns = WEIR_ARENA_NEW(arena, struct database_column, shape->count);
    for (int i = 0; shape->columns && i < (int)shape->count; i++) {
        const char *name = sqlite3_column_name(compiled, i), *declared = sqlite3_column_decltype(compiled, i);
        name = name ? weir_arena_text(arena, name) : NULL;
        declared = weir_arena_text(arena, declared ? declared : "");
        if (!name || !declared)
            return false;
        shape->columns[i] = sqlite_column_declared_as(declared);
        shape->columns[i].name = name;
    }
    return shape->columns != NULL;
}

bool sqlite_describe_query(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                           struct database_shape *shape, struct weir_error *error)
{
    const char *sql = query->text;
    sqlite3_stmt *compiled = NULL;
    bool done = sql && sqlite_compile_users(database, &sql, &compiled, error) &&
                sqlite_check_markers(database, compiled, query->markers, query->marker_count, error) &&
                (sqlite3_stmt_readonly(compiled) || weir_fail(error, "a query only reads, and this one would write")) &&
                describe_result(compiled, arena, shape);
    sqlite3_finalize(compiled);
    return done;
}

/* By row id, under a name that no column hides, or by the primary key of a table that has none. */
static bool find_stored_order(struct database *database, const char *table, struct weir_arena *arena,
                              struct database_shape *shape, struct weir_error *error)
{
    static const char sql[] = "SELECT iif(wr, (SELECT group_concat(printf('\"%w\" COLLATE \"%w\"%s', name, coll, "
                              "iif(\"desc\", ' DESC', ''))) "
                              "FROM pragma_index_xinfo(?1) WHERE \"key\"), "
                              "(SELECT column1 FROM (VALUES ('_rowid_'), ('rowid'), ('oid')) "
                              "WHERE column1 NOT IN (SELECT lower(name) FROM pragma_table_xinfo(?1)))), type "
                              "FROM pragma_table_list(?1) ORDER BY schema <> 'temp'";
    struct database_answer found = {0};
    if (!sqlite_ask_about(database, sql, table, arena, &found, error))
        return false;
    if (found.count && *found.cells[0] && strcmp(found.cells[1], "table") == 0)
        shape->stored_order = found.cells[0];
    return true;
}

/* In a STRICT table, ANY keeps a value as it is given. */
static bool loosen_any(struct database *database, const char *table, struct weir_arena *arena,
                       struct database_shape *shape, struct weir_error *error)
{
    struct database_answer strict = {0};
    if (!sqlite_ask_about(database, "SELECT 1 FROM pragma_table_list(?1) WHERE strict", table, arena, &strict, error))
        return false;
    WEIR_EACH (column, shape->columns, strict.count ? shape->count : 0) {
        if (strcasecmp(column->type_name, "ANY") == 0) {
            column->native = AFFINITY_NONE;
            column->prefers_numbers = false;
        }
    }
    return true;
}

bool sqlite_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                           struct database_shape *shape, struct weir_error *error)
{
    struct database_answer found = {0};
    shape->sql_name = database_quote(database, arena, table);
    if (!shape->sql_name ||
        !sqlite_ask_about(database, "SELECT 1 FROM pragma_table_info(?1) LIMIT 1", table, arena, &found, error))
        return false;
    shape->missing = !found.count;
    if (shape->missing)
        return true;
    struct sql_statement query = {.text = weir_arena_format(arena, "SELECT * FROM %s", shape->sql_name)};
    return sqlite_describe_query(database, &query, arena, shape, error) &&
           find_stored_order(database, table, arena, shape, error) && loosen_any(database, table, arena, shape, error);
}

/* The span of the row ids takes two seeks, where counting would read the whole table. */
static bool estimate_rows(struct database *database, const char *table, struct weir_arena *arena, int64_t *rows,
                          struct weir_error *error)
{
    enum { SMALL_TABLE = 10000 };
    static const char has_row_ids[] = "SELECT 1 FROM pragma_table_list(?1) WHERE type = 'table' AND NOT wr";
    struct database_answer answer = {0};
    const char *name = database_quote(database, arena, table);
    if (!name || !sqlite_ask_about(database, has_row_ids, table, arena, &answer, error))
        return false;
    if (!answer.count)
        return true;
    if (!database_query(database, arena, &answer, error,
                        "SELECT iif(n < %d, n, min((SELECT max(_rowid_) FROM %s) - (SELECT min(_rowid_) FROM %s) + 1, "
                        "(SELECT page_count * page_size / 8 FROM pragma_page_count, pragma_page_size))) "
                        "FROM (SELECT count(*) AS n FROM (SELECT 1 FROM %s LIMIT %d))",
                        SMALL_TABLE, name, name, name, SMALL_TABLE))
        return false;
    *rows = strtoll(answer.cells[1], NULL, 10);
    return true;
}

bool sqlite_examine(struct database *database, const char *table, struct weir_arena *arena, int64_t *rows,
                    struct database_answer *indexed, struct weir_error *error)
{
    static const char sql[] =
        "SELECT name FROM pragma_table_info(?1) WHERE pk = 1 UNION "
        "SELECT part.name FROM pragma_index_list(?1) AS list, pragma_index_info(list.name) AS part "
        "WHERE part.seqno = 0 AND NOT list.partial";
    return sqlite_ask_about(database, sql, table, arena, indexed, error) &&
           estimate_rows(database, table, arena, rows, error);
}

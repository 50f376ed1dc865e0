/* Asking for rows by key. Starting a statement costs as much as finding a row, so one statement takes many keys:
 *
 *   WITH weir_keys(weir_key_0) AS (VALUES (?), (?), ...)
 *   SELECT ... FROM weir_keys CROSS JOIN customers WHERE Id = weir_key_0
 *
 * CROSS JOIN has SQLite go through the keys, in their order, and search the table for each. */
#include "io/db/sqlite/sqlite.h"

enum { KEYS_PER_STATEMENT = 64 };

/* The first test can use an index in the column's collation. The second keeps two keys from finding one row. */
static void add_key_condition(struct weir_text *sql, const struct database_reader *reader)
{
    for (size_t i = 0; i < reader->keys->count; i++) {
        size_t field = reader->keys->parts[i].key.column;
        weir_text_add(sql, i ? " AND " : "");
        reader_add_name(sql, reader, field);
        weir_text_format(sql, " = weir_key_%zu", i);
        if (reader_column(reader, field)->native == AFFINITY_TEXT) {
            weir_text_add(sql, " AND ");
            reader_add_name(sql, reader, field);
            weir_text_format(sql, " = weir_key_%zu COLLATE BINARY", i);
        }
    }
}

size_t sqlite_add_probe(struct weir_text *sql, const struct database_reader *reader)
{
    size_t columns = reader->keys->count;
    weir_text_add(sql, "WITH weir_keys(");
    sql_add_numbered(sql, "weir_key_", columns);
    for (size_t i = 0; i < KEYS_PER_STATEMENT * columns; i++)
        weir_text_add(sql, i % columns ? ", ?" : i ? "), (?" : ") AS (VALUES (?");
    weir_text_add(sql, ")) ");
    struct weir_text condition = {.memory = sql->memory};
    add_key_condition(&condition, reader);
    reader_add_select(sql, reader, "weir_keys CROSS JOIN ", reader->query.text, condition.bytes);
    sql->failed |= condition.failed;
    weir_text_free(&condition);
    return KEYS_PER_STATEMENT * columns;
}

/* Places that are left over get NULL, which finds nothing. */
bool sqlite_bind_next_keys(struct database_reader *reader, struct weir_error *error)
{
    struct sqlite_cursor *cursor = reader->cursor;
    const struct batch *keys = cursor->keys;
    sqlite3_reset(cursor->select);
    for (int marker = 1, place = 0; place < KEYS_PER_STATEMENT; place++, cursor->next_key++) {
        for (const struct column *column = keys->columns; column < keys->columns + keys->column_count; column++) {
            struct cell cell = {.tag = TAG_NULL};
            if (cursor->next_key < keys->rows && column->storage == STORE_BYTES)
                cell = (struct cell){.tag = TAG_TEXT, .span = column_span(column, cursor->next_key)};
            else if (cursor->next_key < keys->rows)
                cell = (struct cell){.tag = TAG_INTEGER, .integer = column->integers[cursor->next_key]};
            if (sqlite_bind_cell(cursor->select, marker++, cell) != SQLITE_OK)
                return sqlite_fail(reader->database, error);
        }
    }
    return true;
}

/* ---- Whether to ask at all */

static bool searches_by_key(const struct database_reader *reader, const char *detail)
{
    char wanted[256];
    for (size_t i = 0; i < reader->keys->count; i++) {
        sqlite3_snprintf(sizeof wanted, wanted, "%s=?", reader_column(reader, reader->keys->parts[i].key.column)->name);
        if (strstr(detail, wanted))
            return true;
    }
    return strstr(detail, "(rowid=?)") != NULL;
}

static bool is_about_keys_or_sorting(const char *detail)
{
    return strstr(detail, "weir_keys") || strstr(detail, " CONSTANT ROWS") ||
           weir_starts_with(detail, "USE TEMP B-TREE");
}

/* The plan's wording is no promise of SQLite's. Should it change, references are copied: slower, and still right. */
static bool probe_uses_index(struct database_reader *reader)
{
    struct weir_error ignored;
    sqlite3_stmt *plan = sqlite_compile_select(reader, "EXPLAIN QUERY PLAN ", &ignored);
    bool by_key = false, scans = false;
    while (plan && sqlite3_step(plan) == SQLITE_ROW) {
        const char *detail = (const char *)sqlite3_column_text(plan, 3);
        bool searches = detail && weir_starts_with(detail, "SEARCH ") && !strstr(detail, "AUTOMATIC");
        by_key |= searches && searches_by_key(reader, detail);
        scans |= !searches && !(detail && is_about_keys_or_sorting(detail));
    }
    sqlite3_finalize(plan);
    return by_key && !scans;
}

/* Text in an integer column, or a blob in a text column, may read as a key that SQLite would not find equal.
 * Both sort after the column's proper values, so the index tells at once. */
static bool may_hold_other_kinds(struct database_reader *reader, size_t field)
{
    struct weir_text sql = {.memory = reader->op->memory};
    struct weir_error ignored;
    weir_text_format(&sql, reader->read->table ? "SELECT 1 FROM %s WHERE " : "SELECT 1 FROM (%s) WHERE ",
                     reader->read->table ? reader->shape.sql_name : reader->query.text);
    reader_add_name(&sql, reader, field);
    weir_text_add(&sql, reader_column(reader, field)->native == AFFINITY_TEXT ? " >= x''" : " >= ''");
    sqlite3_stmt *search = sqlite_compile_bound(reader, &sql, 0, &ignored);
    bool may = !search || sqlite3_step(search) != SQLITE_DONE;
    sqlite3_finalize(search);
    return may;
}

bool sqlite_can_probe(struct database_reader *reader)
{
    const struct key_spec *keys = reader->keys;
    for (size_t i = 0; i < keys->count; i++) {
        const struct database_column *column = reader_column(reader, keys->parts[i].key.column);
        if (column->type.kind != WEIR_INT && (column->type.kind != WEIR_TEXT || column->native != AFFINITY_TEXT))
            return false;
    }
    if (!probe_uses_index(reader))
        return false;
    for (size_t i = 0; i < keys->count; i++)
        if (may_hold_other_kinds(reader, keys->parts[i].key.column))
            return false;
    return true;
}

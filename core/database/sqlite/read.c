#include "database/sqlite/sqlite.h"
#include "values/format.h"

#include <ctype.h>

static bool continues_name(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool may_name(const char *sql, const char *table)
{
    if (!*table || strpbrk(table, "\"'`")) /* a quote may be spelt twice */
        return true;
    for (const char *at = strcasestr(sql, table); at; at = strcasestr(at + 1, table))
        if ((at == sql || !continues_name(at[-1]) || !continues_name(*at)) && !continues_name(at[strlen(table)]))
            return true;
    return false;
}

/* SQL can read a table only if it names it, or a view does. Doubt costs no more than fetching the rows ahead. */
bool sqlite_is_isolated(struct database_reader *reader)
{
    static const char views[] =
        "SELECT sql FROM (SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master) "
        "WHERE type = 'view' OR sql LIKE 'CREATE VIRTUAL%'";
    const struct database_answer *written = &sqlite_link_of(reader->database)->written;
    struct database_answer texts = {0};
    struct weir_error ignored;
    if (!written->count)
        return true;
    if (!sqlite_ask(reader->database, views, &reader->arena, &texts, &ignored) ||
        !answer_add(&texts, &reader->arena, reader->read->table ? reader->read->table : reader->query.text))
        return false;
    for (size_t i = 0; i < texts.count; i++)
        for (size_t j = 0; j < written->count; j++)
            if (may_name(texts.cells[i], written->cells[j]))
                return false;
    return true;
}

/* The first test can use an index in the column's collation. The second keeps two keys from finding one row. */
static void add_key_condition(struct weir_text *sql, const struct database_reader *reader)
{
    for (size_t i = 0; i < reader->keys->count; i++) {
        size_t field = reader->keys->parts[i].key.column, marker = reader->query.marker_count + i + 1;
        weir_text_add(sql, i ? " AND " : "");
        reader_add_name(sql, reader, field);
        weir_text_format(sql, " = ?%zu", marker);
        if (reader_column(reader, field)->native == AFFINITY_TEXT) {
            weir_text_add(sql, " AND ");
            reader_add_name(sql, reader, field);
            weir_text_format(sql, " = ?%zu COLLATE BINARY", marker);
        }
    }
}

/* Frees the SQL. */
static sqlite3_stmt *compile_bound(struct database_reader *reader, struct weir_text *sql, struct weir_error *error)
{
    struct database *database = reader->database;
    sqlite3_stmt *compiled = sql->failed ? NULL : sqlite_compile(database, sql->bytes, error);
    weir_text_free(sql);
    if (compiled && sqlite_begin_reading(database, error) &&
        sqlite_bind_parameters(database, compiled, reader->query.markers, reader->query.marker_count, error))
        return compiled;
    sqlite3_finalize(compiled);
    return NULL;
}

static sqlite3_stmt *compile_select(struct database_reader *reader, const char *prefix, struct weir_error *error)
{
    struct weir_text sql = {.memory = reader->step->memory}, condition = sql;
    if (reader->keys)
        add_key_condition(&condition, reader);
    weir_text_add(&sql, prefix);
    reader_add_select(&sql, reader, reader->query.text, condition.bytes);
    sql.failed |= condition.failed;
    weir_text_free(&condition);
    return compile_bound(reader, &sql, error);
}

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

/* The plan's wording is no promise of SQLite's. Should it change, references are copied: slower, and still right. */
static bool probe_uses_index(struct database_reader *reader)
{
    struct weir_error ignored;
    sqlite3_stmt *plan = compile_select(reader, "EXPLAIN QUERY PLAN ", &ignored);
    bool by_key = false, scans = false;
    while (plan && sqlite3_step(plan) == SQLITE_ROW) {
        const char *detail = (const char *)sqlite3_column_text(plan, 3);
        bool searches = detail && strstr(detail, "SEARCH ") == detail && !strstr(detail, "AUTOMATIC");
        by_key |= searches && searches_by_key(reader, detail);
        scans |= !searches && !(detail && strstr(detail, "USE TEMP B-TREE") == detail);
    }
    sqlite3_finalize(plan);
    return by_key && !scans;
}

/* Text in an integer column, or a blob in a text column, may read as a key that SQLite would not find equal.
 * Both sort after the column's proper values, so the index tells at once. */
static bool may_hold_strays(struct database_reader *reader, size_t field)
{
    struct weir_text sql = {.memory = reader->step->memory};
    struct weir_error ignored;
    weir_text_format(&sql, reader->read->table ? "SELECT 1 FROM %s WHERE " : "SELECT 1 FROM (%s) WHERE ",
                     reader->read->table ? reader->shape.sql_name : reader->query.text);
    reader_add_name(&sql, reader, field);
    weir_text_add(&sql, reader_column(reader, field)->native == AFFINITY_TEXT ? " >= x''" : " >= ''");
    sqlite3_stmt *search = compile_bound(reader, &sql, &ignored);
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
        if (may_hold_strays(reader, keys->parts[i].key.column))
            return false;
    return true;
}

static bool bind_key(struct database_reader *reader, struct weir_error *error)
{
    struct sqlite_cursor *cursor = reader->cursor;
    sqlite3_reset(cursor->select);
    for (size_t i = 0; i < reader->keys->count; i++) {
        char room[FORMAT_ROOM];
        struct value value = column_get(&cursor->keys->columns[i], cursor->key);
        struct cell cell = cell_from_value(reader->keys->parts[i].type, &value, room);
        if (sqlite_bind_cell(cursor->select, (int)(reader->query.marker_count + i + 1), cell) != SQLITE_OK)
            return sqlite_fail(reader->database, error);
    }
    return true;
}

bool sqlite_start(struct database_reader *reader, const struct batch *keys, struct weir_error *error)
{
    struct sqlite_cursor *cursor = reader->cursor;
    if (!cursor->select)
        cursor->select = compile_select(reader, "", error);
    cursor->keys = keys;
    cursor->key = 0;
    return cursor->select && (!keys || bind_key(reader, error));
}

static bool copy_row(const struct database_reader *reader, sqlite3_stmt *select, struct database_chunk *chunk)
{
    struct weir_memory *memory = reader->step->buffers;
    size_t start = chunk->size;
    if (!chunk_begin_row(chunk, memory))
        return false;
    for (int i = 0, count = (int)reader->cell_count; i < count; i++) {
        struct cell cell = sqlite_cell_of(sqlite3_column_value(select, i));
        if ((cell.tag == TAG_TEXT && !cell.span.bytes) || !chunk_add_cell(chunk, memory, cell))
            return false;
    }
    chunk_end_row(chunk, start);
    return true;
}

bool sqlite_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct sqlite_cursor *cursor = reader->cursor;
    while (!reader->ended && !reader_chunk_is_full(reader, chunk)) {
        int status = sqlite3_step(cursor->select);
        if (status == SQLITE_ROW) {
            /* SQLite compiles the statement anew if another program has altered the table. */
            if (!chunk->rows && (size_t)sqlite3_column_count(cursor->select) != reader->cell_count)
                return fail_columns_changed(error);
            if (!copy_row(reader, cursor->select, chunk))
                return false;
        } else if (status != SQLITE_DONE) {
            return sqlite_fail(reader->database, error);
        } else {
            reader->ended = !cursor->keys || ++cursor->key == cursor->keys->rows;
            if (!reader->ended && !bind_key(reader, error))
                return false;
        }
    }
    return true;
}

void sqlite_close_cursor(struct database_reader *reader)
{
    struct sqlite_cursor *cursor = reader->cursor;
    sqlite3_finalize(cursor->select);
    *cursor = (struct sqlite_cursor){0};
}

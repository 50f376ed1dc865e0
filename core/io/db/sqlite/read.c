#include "io/db/sqlite/sqlite.h"

#include <stdlib.h>

/* SQL can read a table only if it names it, or a view does. A false alarm only has the rows fetched ahead. */
bool sqlite_is_isolated(struct database_reader *reader)
{
    static const char views[] =
        "SELECT sql FROM (SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master) "
        "WHERE type = 'view' OR sql LIKE 'CREATE VIRTUAL%'";
    const struct database_answer *written = &sqlite_link_of(reader->database)->written;
    struct database_answer texts = {0};
    struct weir_error ignored;
    if (sqlite_link_of(reader->database)->undoes_rows)
        return false;
    if (!written->count)
        return true;
    if (!sqlite_ask(reader->database, views, &reader->arena, &texts, &ignored) ||
        !answer_add(&texts, &reader->arena, reader->read->table ? reader->read->table : reader->query.text))
        return false;
    for (size_t i = 0; i < texts.count; i++)
        for (size_t j = 0; j < written->count; j++)
            if (text_may_name(texts.cells[i], written->cells[j]))
                return false;
    return true;
}

sqlite3_stmt *sqlite_compile_bound(struct database_reader *reader, struct weir_text *sql, size_t skipped,
                                   struct weir_error *error)
{
    struct database *database = reader->database;
    sqlite3_stmt *compiled = sql->failed ? NULL : sqlite_compile(database, sql->bytes, error);
    weir_text_free(sql);
    if (compiled && sqlite_begin_reading(database, error) &&
        sqlite_bind_parameters(database, compiled, skipped, reader->query.markers, reader->query.marker_count, error))
        return compiled;
    sqlite3_finalize(compiled);
    return NULL;
}

sqlite3_stmt *sqlite_compile_select(struct database_reader *reader, const char *prefix, struct weir_error *error)
{
    struct weir_text sql = {.memory = reader->op->memory};
    char in_range[32];
    size_t key_markers = 0;
    weir_text_add(&sql, prefix);
    if (reader->range)
        sqlite3_snprintf(sizeof in_range, in_range, "%s BETWEEN ? AND ?", reader->shape.stored_order);
    if (reader->keys)
        key_markers = sqlite_add_probe(&sql, reader);
    else
        reader_add_select(&sql, reader, "", reader->query.text, reader->range ? in_range : NULL);
    return sqlite_compile_bound(reader, &sql, key_markers, error);
}

bool sqlite_find_row_ids(struct database_reader *reader, struct row_id_range *ids)
{
    const char *id = reader->shape.stored_order, *table = reader->shape.sql_name;
    if (!id || *id == '"' || reader->read->order.count) /* a primary key's columns are quoted */
        return false;
    struct weir_text sql = {.memory = reader->op->memory};
    struct weir_error ignored;
    weir_text_format(&sql, "SELECT (SELECT min(%s) FROM %s), (SELECT max(%s) FROM %s)", id, table, id, table);
    sqlite3_stmt *ends = sqlite_compile_bound(reader, &sql, 0, &ignored);
    bool found = ends && sqlite3_step(ends) == SQLITE_ROW;
    if (found)
        *ids = (struct row_id_range){sqlite3_column_int64(ends, 0), sqlite3_column_int64(ends, 1)};
    sqlite3_finalize(ends);
    return found;
}

bool sqlite_start(struct database_reader *reader, const struct batch *keys, struct weir_error *error)
{
    struct sqlite_cursor *cursor = reader->cursor;
    if (!cursor->select && !(cursor->select = sqlite_compile_select(reader, "", error)))
        return false;
    if (reader->range) {
        sqlite_use_meter(&cursor->meter);
        sqlite3_reset(cursor->select);
        sqlite_use_meter(NULL);
        sqlite3_bind_int64(cursor->select, 1, reader->range->first);
        sqlite3_bind_int64(cursor->select, 2, reader->range->last);
    }
    if (!keys)
        return true;
    cursor->keys = keys;
    cursor->next_key = 0;
    sqlite_grow_cache(reader);
    sqlite_use_meter(&cursor->meter);
    bool bound = sqlite_bind_next_keys(reader, error);
    sqlite_use_meter(NULL);
    return bound;
}

/* `bytes` of the row have been seen. The pages of a table tell how large its largest is, without holding it. */
static bool fail_large(struct database_reader *reader, size_t bytes, struct weir_error *error)
{
    static const char sql[] = "SELECT max(mx_payload) FROM dbstat WHERE name = ?1";
    struct sqlite_link *link = sqlite_link_of(reader->database);
    struct database_answer reads = {0}, largest = {0};
    sqlite_use_meter(NULL);
    sqlite_list_reads(reader->database, sqlite3_sql(((struct sqlite_cursor *)reader->cursor)->select), &reads, error);
    link->checks_left = QUICK_QUERY_CHECKS;
    for (size_t i = 0; i + 1 < reads.count && link->checks_left; i += 2)
        if (!i || strcmp(reads.cells[i], reads.cells[i - 2]) != 0)
            sqlite_ask_about(reader->database, sql, reads.cells[i], &link->arena, &largest, error);
    link->checks_left = 0;
    for (size_t i = 0; i < largest.count; i++)
        bytes = MAX(bytes, strtoull(largest.cells[i], NULL, 10));
    return reader_fail_large_row(reader, bytes, error);
}

static bool fail_to_step(struct database_reader *reader, struct weir_error *error)
{
    size_t wanted = ((struct sqlite_cursor *)reader->cursor)->meter.refused;
    return wanted ? fail_large(reader, wanted, error) : sqlite_fail(reader->database, error);
}

static bool copy_row(struct database_reader *reader, sqlite3_stmt *select, struct database_chunk *chunk,
                     struct weir_error *error)
{
    struct weir_memory *memory = reader->op->buffers;
    size_t start = chunk->size, bytes = 0, max = reader->op->max_row_bytes;
    if (!chunk_begin_row(chunk, memory))
        return false;
    for (int i = 0, count = (int)reader->cell_count; i < count; i++) {
        struct cell cell = sqlite_cell_of(sqlite3_column_value(select, i));
        if (cell.tag == TAG_TEXT && !cell.span.bytes)
            return fail_to_step(reader, error);
        bytes += cell.tag >= TAG_TEXT ? cell.span.length : 0;
        if (bytes <= max && !chunk_add_cell(chunk, memory, cell))
            return false;
    }
    chunk_end_row(chunk, start);
    return bytes <= max || fail_large(reader, bytes, error);
}

static bool fetch_rows(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct sqlite_cursor *cursor = reader->cursor;
    while (!reader->ended && !reader_chunk_is_full(reader, chunk)) {
        int status = sqlite3_step(cursor->select);
        if (status == SQLITE_ROW) {
            /* SQLite compiles the statement anew if another program has altered the table. */
            if (!chunk->rows && (size_t)sqlite3_column_count(cursor->select) != reader->cell_count)
                return fail_columns_changed(error);
            if (!copy_row(reader, cursor->select, chunk, error))
                return false;
        } else if (status != SQLITE_DONE) {
            return fail_to_step(reader, error);
        } else {
            reader->ended = !cursor->keys || cursor->next_key >= cursor->keys->rows;
            if (!reader->ended && !sqlite_bind_next_keys(reader, error))
                return false;
        }
    }
    return true;
}

bool sqlite_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct sqlite_cursor *cursor = reader->cursor;
    size_t pages = MAX(sqlite_link_of(reader->database)->cache_bytes, SQLITES_CACHE_BYTES);
    sqlite_size_meter(&cursor->meter, pages, reader->op->max_row_bytes);
    sqlite_use_meter(&cursor->meter);
    bool done = fetch_rows(reader, chunk, error);
    sqlite_use_meter(NULL);
    size_t held = (size_t)MAX(cursor->meter.held - (int64_t)pages, 0);
    memory_charge(reader->database->session->memory, held - cursor->charged);
    cursor->charged = held;
    return done;
}

void sqlite_close_cursor(struct database_reader *reader)
{
    struct sqlite_cursor *cursor = reader->cursor;
    sqlite3_finalize(cursor->select);
    memory_charge(reader->database->session->memory, -cursor->charged);
    *cursor = (struct sqlite_cursor){0};
}

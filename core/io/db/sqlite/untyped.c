/* SQLite gives no type to an expression such as count(*), but it does to each value. As text, such numbers would sort
 * with 10 before 9, so the column takes the type that its first values are stored in. */
#include "io/db/sqlite/sqlite.h"

enum { ROWS_LOOKED_AT = 10000 };

enum { SEEN_INTEGER = 1, SEEN_WIDE_INTEGER = 2, SEEN_REAL = 4, SEEN_BLOB = 8, SEEN_TEXT = 16 };

static uint8_t storage_seen(sqlite3_stmt *compiled, int column)
{
    const int64_t max_in_a_float = INT64_C(1) << 53;
    switch (sqlite3_column_type(compiled, column)) {
    case SQLITE_INTEGER: {
        int64_t integer = sqlite3_column_int64(compiled, column);
        return integer < -max_in_a_float || integer > max_in_a_float ? SEEN_WIDE_INTEGER : SEEN_INTEGER;
    }
    case SQLITE_FLOAT:
        return SEEN_REAL;
    case SQLITE_BLOB:
        return SEEN_BLOB;
    case SQLITE_TEXT:
        return SEEN_TEXT;
    default:
        return 0;
    }
}

static enum weir_kind kind_that_holds(unsigned seen)
{
    if (seen == SEEN_BLOB)
        return WEIR_BYTES;
    if (seen && !(seen & ~(unsigned)(SEEN_INTEGER | SEEN_WIDE_INTEGER)))
        return WEIR_INT;
    return seen && !(seen & ~(unsigned)(SEEN_INTEGER | SEEN_REAL)) ? WEIR_FLOAT : WEIR_TEXT;
}

/* Returns SQLite's last status. */
static int look_at_rows(sqlite3_stmt *compiled, const struct database_shape *shape, uint8_t *seen, size_t *rows)
{
    int status = SQLITE_ROW;
    for (bool needs_more = true; needs_more && *rows < ROWS_LOOKED_AT; ++*rows) {
        if ((status = sqlite3_step(compiled)) != SQLITE_ROW)
            break;
        needs_more = false;
        for (size_t i = 0; i < shape->count; i++) {
            seen[i] |= storage_seen(compiled, (int)i);
            needs_more |= shape->columns[i].is_untyped && !(seen[i] & SEEN_TEXT);
        }
    }
    return status;
}

/* Asked only for its type, SQLite does not load a long value. */
static const char *select_samples(const struct sql_statement *query, const struct database_shape *shape,
                                  struct weir_arena *arena)
{
    struct weir_text sql = {.memory = arena->memory};
    weir_text_add(&sql, "WITH weir_rows(");
    sql_add_numbered(&sql, "c", shape->count);
    weir_text_format(&sql, ") AS (%s%s) SELECT ", query ? "" : "SELECT * FROM ", query ? query->text : shape->sql_name);
    for (size_t i = 0; i < shape->count; i++) {
        weir_text_add(&sql, i ? ", " : "");
        if (shape->columns[i].is_untyped)
            weir_text_format(&sql, "CASE typeof(c%zu) WHEN 'text' THEN '' WHEN 'blob' THEN x'' ELSE c%zu END", i, i);
        else
            weir_text_add(&sql, "NULL");
    }
    weir_text_add(&sql, " FROM weir_rows");
    return weir_text_finish(&sql, arena);
}

bool sqlite_type_by_values(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                           struct database_shape *shape, bool may_take_long, bool *is_slow, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    *is_slow = link->schema_only && !may_take_long;
    if (link->schema_only)
        return true;
    uint8_t *seen = WEIR_ARENA_NEW(arena, uint8_t, shape->count);
    sqlite3_stmt *compiled = seen ? sqlite_compile(database, select_samples(query, shape, arena), error) : NULL;
    bool done = compiled &&
                (!query || sqlite_bind_parameters(database, compiled, 0, query->markers, query->marker_count, error));
    if (done) {
        size_t rows = 0;
        struct weir_memory *memory = database->session->memory;
        struct sqlite_meter meter = {0};
        sqlite_size_meter(&meter, SQLITES_CACHE_BYTES, may_take_long ? memory_max_row_bytes(memory) : MEGABYTE);
        sqlite_use_meter(&meter);
        link->checks_left = may_take_long ? 0 : QUICK_QUERY_CHECKS;
        int status = look_at_rows(compiled, shape, seen, &rows);
        sqlite_use_meter(NULL);
        bool gave_up = !may_take_long && (link->checks_left == 0 || meter.refused);
        link->checks_left = 0;
        *is_slow = gave_up && rows == 0;
        /* A fault in the query's own work is for the run to report. */
        done = gave_up || status == SQLITE_ROW || status == SQLITE_DONE || status == SQLITE_ERROR ||
               (meter.refused ? fail_large_row(memory, meter.refused, "a row of the query", error)
                              : sqlite_fail(database, error));
    }
    sqlite3_finalize(compiled);
    for (size_t i = 0; done && i < shape->count; i++)
        if (shape->columns[i].is_untyped)
            shape->columns[i].type = TYPE_OF(kind_that_holds(seen[i]));
    return done;
}

/* Tables, and how SQLite's declared types map to weir's. */
#include "database/exact.h"
#include "database/sqlite/sqlite.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

bool sqlite_identify(struct database *database, struct weir_label *product, struct weir_error *error)
{
    snprintf(product->text, sizeof product->text, "SQLite %s", sqlite3_libversion());
    return sqlite_ask(database, "SELECT 1 FROM sqlite_master LIMIT 1", NULL, NULL, error);
}

bool sqlite_list_tables(struct database *database, struct weir_arena *arena, struct database_answer *names,
                        struct weir_error *error)
{
    return sqlite_ask(database,
                      "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'",
                      arena, names, error);
}

/* SQLite's own rules, in its order. */
static enum affinity affinity_of(const char *declared)
{
    if (strcasestr(declared, "INT"))
        return AFFINITY_INTEGER;
    if (strcasestr(declared, "CHAR") || strcasestr(declared, "CLOB") || strcasestr(declared, "TEXT"))
        return AFFINITY_TEXT;
    if (strcasestr(declared, "BLOB") || !*declared)
        return AFFINITY_NONE;
    if (strcasestr(declared, "REAL") || strcasestr(declared, "FLOA") || strcasestr(declared, "DOUB"))
        return AFFINITY_REAL;
    return AFFINITY_NUMERIC;
}

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool read_decimal_type(const char *declared, struct weir_type *type)
{
    const char *size = strchr(declared, '(');
    if (!size)
        return false;
    char *end;
    long precision = strtol(size + 1, &end, 10);
    end += strspn(end, " ");
    long scale = *end == ',' ? strtol(end + 1, NULL, 10) : 0;
    *type = (struct weir_type){WEIR_DECIMAL, (uint8_t)precision, (uint8_t)scale};
    return precision >= 1 && precision <= WEIR_MAX_PRECISION && scale >= 0 && scale <= precision;
}

static struct weir_type type_of(const char *declared, enum affinity affinity)
{
    static const struct {
        const char *start;
        enum weir_kind kind;
    } names[] = {{"BOOL", WEIR_BOOL},     {"DATETIME", WEIR_TIMESTAMP}, {"TIMESTAMP", WEIR_TIMESTAMP},
                 {"DATE", WEIR_DATE},     {"TIME", WEIR_TIME},          {"DECIMAL", WEIR_FLOAT},
                 {"NUMERIC", WEIR_FLOAT}, {"NUMBER", WEIR_FLOAT},       {"MONEY", WEIR_FLOAT},
                 {"BINARY", WEIR_BYTES},  {"VARBINARY", WEIR_BYTES}};
    struct weir_type decimal;
    if ((starts_with(declared, "DECIMAL") || starts_with(declared, "NUMERIC")) && read_decimal_type(declared, &decimal))
        return decimal;
    if (affinity == AFFINITY_INTEGER || affinity == AFFINITY_REAL)
        return TYPE_OF(affinity == AFFINITY_REAL ? WEIR_FLOAT : WEIR_INT);
    for (size_t i = 0; affinity == AFFINITY_NUMERIC && i < WEIR_COUNT(names); i++)
        if (starts_with(declared, names[i].start))
            return TYPE_OF(names[i].kind);
    return TYPE_OF(affinity == AFFINITY_NONE && *declared ? WEIR_BYTES : WEIR_TEXT);
}

static struct database_column column_declared_as(const char *declared)
{
    enum affinity affinity = affinity_of(declared);
    return (struct database_column){.type_name = declared,
                                    .type = type_of(declared, affinity),
                                    .native = (int)affinity,
                                    .lacks_nan = true,
                                    .prefers_numbers = affinity == AFFINITY_NUMERIC};
}

/* A wide decimal is kept as text: the word TEXT in its type stops SQLite from making it a float. */
bool sqlite_column_for(const struct database *database, struct weir_type type, bool is_key, struct weir_arena *arena,
                       struct database_column *column)
{
    (void)database, (void)is_key;
    static const char *const names[] = {
        [WEIR_TEXT] = "TEXT", [WEIR_INT] = "INTEGER", [WEIR_FLOAT] = "REAL",          [WEIR_BOOL] = "BOOLEAN",
        [WEIR_DATE] = "DATE", [WEIR_TIME] = "TIME",   [WEIR_TIMESTAMP] = "TIMESTAMP", [WEIR_BYTES] = "BLOB"};
    const char *declared = names[type.kind];
    if (type.kind == WEIR_DECIMAL)
        declared = weir_arena_format(arena, "DECIMAL%s(%u,%u)", type.precision > FLOAT_DIGITS ? "_TEXT" : "",
                                     type.precision, type.scale);
    if (declared)
        *column = column_declared_as(declared);
    return declared != NULL;
}

void sqlite_adapt(struct database_column *column, struct weir_type given)
{
    enum weir_kind kind = column->type.kind;
    bool is_loose = column->native == AFFINITY_NUMERIC &&
                    (given.kind == WEIR_TEXT ? kind == WEIR_DATE || kind == WEIR_TIME || kind == WEIR_TIMESTAMP
                                             : kind == WEIR_FLOAT || kind == WEIR_TEXT);
    if (column->native == AFFINITY_NONE)
        column->prefers_numbers = given.kind == WEIR_DECIMAL && given.precision <= FLOAT_DIGITS;
    if (column->native == AFFINITY_NONE || is_loose)
        column->type = given;
}

/* Frees the statement. */
static bool describe_result(sqlite3_stmt *compiled, struct weir_arena *arena, struct database_shape *shape)
{
    shape->count = (size_t)sqlite3_column_count(compiled);
    shape->columns = WEIR_ARENA_NEW(arena, struct database_column, shape->count);
    bool done = shape->columns != NULL;
    for (int i = 0; done && i < (int)shape->count; i++) {
        const char *name = sqlite3_column_name(compiled, i), *declared = sqlite3_column_decltype(compiled, i);
        name = name ? weir_arena_text(arena, name) : NULL;
        declared = weir_arena_text(arena, declared ? declared : "");
        done = name && declared;
        if (done) {
            shape->columns[i] = column_declared_as(declared);
            shape->columns[i].name = name;
        }
    }
    sqlite3_finalize(compiled);
    return done;
}

static bool compile_query(struct database *database, const struct sql_statement *query, sqlite3_stmt **compiled,
                          struct weir_error *error)
{
    const char *sql = query->text;
    if (!sql || !sqlite_compile_users(database, &sql, compiled, error))
        return false;
    if (sqlite_check_markers(*compiled, query->marker_count, error) &&
        (sqlite3_stmt_readonly(*compiled) || weir_fail(error, "a query only reads, and this one would write")))
        return true;
    sqlite3_finalize(*compiled);
    return false;
}

bool sqlite_describe_query(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                           struct database_shape *shape, struct weir_error *error)
{
    sqlite3_stmt *compiled;
    return compile_query(database, query, &compiled, error) && describe_result(compiled, arena, shape);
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
    return sqlite_describe_query(database, &query, arena, shape, error);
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
    const char *sql = weir_arena_format(
        arena,
        "SELECT iif(n < %d, n, min((SELECT max(_rowid_) FROM %s) - (SELECT min(_rowid_) FROM %s) + 1, "
        "(SELECT page_count * page_size / 8 FROM pragma_page_count, pragma_page_size))) "
        "FROM (SELECT count(*) AS n FROM (SELECT 1 FROM %s LIMIT %d))",
        SMALL_TABLE, name, name, name, SMALL_TABLE);
    if (!sqlite_ask(database, sql, arena, &answer, error))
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
           (!rows || estimate_rows(database, table, arena, rows, error));
}

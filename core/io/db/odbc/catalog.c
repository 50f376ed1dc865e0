/* Tables, and how ODBC's types map to weir's. */
#include "io/db/odbc/odbc.h"

#include <stdlib.h>
#include <strings.h>

enum { NAME_UNITS = 512, MAX_DECLARED_SIZE = 1 << 24 };

/* Any other type is text. The first of each kind is the one that weir's own values are bound as. */
static const struct odbc_type {
    SQLSMALLINT native;
    enum weir_kind kind;
} odbc_types[] = {
    {SQL_WVARCHAR, WEIR_TEXT},
    {SQL_BIGINT, WEIR_INT},
    {SQL_INTEGER, WEIR_INT},
    {SQL_SMALLINT, WEIR_INT},
    {SQL_TINYINT, WEIR_INT},
    {SQL_DECIMAL, WEIR_DECIMAL},
    {SQL_DOUBLE, WEIR_FLOAT},
    {SQL_FLOAT, WEIR_FLOAT},
    {SQL_REAL, WEIR_FLOAT},
    {SQL_BIT, WEIR_BOOL},
    {SQL_TYPE_DATE, WEIR_DATE},
    {SQL_TYPE_TIME, WEIR_TIME},
    {NATIVE_SQL_SERVER_TIME, WEIR_TIME},
    {SQL_TYPE_TIMESTAMP, WEIR_TIMESTAMP},
    {NATIVE_DATETIMEOFFSET, WEIR_TIMESTAMPTZ},
    {SQL_VARBINARY, WEIR_BYTES},
    {SQL_BINARY, WEIR_BYTES},
    {SQL_LONGVARBINARY, WEIR_BYTES},
};

enum catalog_call { LIST_TABLES, FIND_VIEW, LIST_CHILDREN, LIST_INDEXES };

/* `parts` are a catalog, a schema and a name, any of which may be NULL. */
static SQLRETURN call_catalog(struct odbc_statement *statement, enum catalog_call call, SQLWCHAR **parts,
                              SQLWCHAR *kinds)
{
    const struct odbc_library *api = statement->api;
    SQLHSTMT handle = statement->handle;
    if (call == LIST_CHILDREN)
        return api->SQLForeignKeysW(handle, parts[0], SQL_NTS, parts[1], SQL_NTS, parts[2], SQL_NTS, NULL, 0, NULL, 0,
                                    NULL, 0);
    if (call == LIST_INDEXES)
        return api->SQLStatisticsW(handle, parts[0], SQL_NTS, parts[1], SQL_NTS, parts[2], SQL_NTS, SQL_INDEX_ALL,
                                   SQL_QUICK);
    if (call == LIST_TABLES)
        return api->SQLTablesW(handle, NULL, 0, NULL, 0, NULL, 0, kinds, SQL_NTS);
    bool shifts = odbc_product(statement->database)->schemas_are_catalogs && parts[1];
    return api->SQLTablesW(handle, parts[shifts], SQL_NTS, shifts ? NULL : parts[1], SQL_NTS, parts[2], SQL_NTS, kinds,
                           SQL_NTS);
}

/* Gives the `count` columns of the call's result that are numbered in `fields`. */
static bool ask_catalog(struct database *database, enum catalog_call call, const struct sql_table_name *name,
                        const SQLUSMALLINT *fields, size_t count, struct weir_arena *arena,
                        struct database_answer *answer, struct weir_error *error)
{
    struct odbc_statement statement;
    SQLWCHAR *parts[3] = {0};
    bool done = statement_open(&statement, database, NULL, error);
    for (size_t i = 1; done && i <= MIN(name->count, 3); i++)
        parts[3 - i] = *name->parts[name->count - i] ? wide_copy(database, arena, name->parts[name->count - i]) : NULL;
    SQLWCHAR *kinds = done ? wide_copy(database, arena, call == FIND_VIEW ? "VIEW" : "TABLE,VIEW") : NULL;
    done = done && !arena->exhausted &&
           statement_check(&statement, call_catalog(&statement, call, parts, kinds), error) &&
           statement_answer(&statement, fields, count, arena, answer, error);
    statement_close(&statement);
    return done;
}

bool odbc_list_tables(struct database *database, struct weir_arena *arena, struct database_answer *names,
                      struct weir_error *error)
{
    static const SQLUSMALLINT schema_and_name[] = {2, 3};
    struct database_answer parts = {0};
    bool done = odbc_connect_main(database, error);
    /* There the driver lists the tables of every database, as if they were this one's. */
    if (done && odbc_product(database)->schemas_are_catalogs)
        done = odbc_ask(
            database, "SELECT '', table_name FROM information_schema.tables WHERE table_schema = database() ORDER BY 2",
            arena, &parts, error);
    else
        done = done && ask_catalog(database, LIST_TABLES, &(struct sql_table_name){0}, schema_and_name, 2, arena,
                                   &parts, error);
    for (size_t i = 0; done && i < parts.count; i += 2)
        if (strcmp(parts.cells[i], "sys") != 0 && strcasecmp(parts.cells[i], "information_schema") != 0)
            done = answer_add_table(names, arena, parts.cells[i], parts.cells[i + 1]);
    return done;
}

void odbc_adapt(struct database_column *column, struct weir_type given)
{
    if (column->max_decimals == SIZE_MAX) { /* it takes any number, as numerals */
        column->type = TYPE_OF(WEIR_TEXT);
        column->type_name = "numeric";
        column->holds_numerals = true;
    }
    if (column->native != NATIVE_ANY)
        return;
    column->native = AFFINITY_NONE;
    sqlite_adapt(column, given);
    column->holds = given.kind == WEIR_TEXT ? holds_all_but_nul : NULL;
}

static void size_column(struct database_column *column, SQLULEN size, SQLSMALLINT digits)
{
    if (column->type.kind == WEIR_DECIMAL && size && size <= WEIR_MAX_PRECISION && (SQLULEN)digits <= size) {
        column->type = (struct weir_type){.kind = WEIR_DECIMAL, .precision = (uint8_t)size, .scale = (uint8_t)digits};
    } else if (column->type.kind == WEIR_DECIMAL) {
        column->type = TYPE_OF(WEIR_TEXT);
        column->holds_numerals = true;
        column->max_decimals = (size_t)digits;
    } else if (type_def_of(column->type)->has_time_of_day) {
        column->tick_step =
            digits >= 0 && digits < TICK_DIGITS ? (int64_t)power_of_ten(TICK_DIGITS - (unsigned)digits) : 0;
    }
}

/* Says what the column would change, as far as its type tells. `size` is as the driver describes it. */
static void limit_column(const struct odbc_product *product, struct database_column *column, size_t size)
{
    int native = column->native;
    if (native == SQL_GUID) {
        column->is_guid = true;
        column->holds = holds_guid;
    } else if (column->type.kind == WEIR_TEXT) {
        column->is_padded = native == SQL_CHAR || native == SQL_WCHAR;
        column->holds = holds_text;
        if ((column->is_padded || native == SQL_VARCHAR || native == SQL_WVARCHAR) && size <= MAX_DECLARED_SIZE)
            column->max_characters = (uint32_t)size;
    } else if (column->type.kind == WEIR_FLOAT) {
        column->holds = holds_finite;
    } else if (column->type.kind == WEIR_BYTES && strcasecmp(column->type_name, "binary") == 0) {
        column->limits.size = size;
        column->holds = holds_exact_size;
    }
    if (product->refine_column)
        product->refine_column(column, size);
}

static const char *copy_name(const struct database *database, struct weir_arena *arena, const SQLWCHAR wide[NAME_UNITS])
{
    char text[3 * NAME_UNITS];
    wide_to_utf8(odbc_link_of(database)->to_utf8, text, wide, NAME_UNITS);
    return weir_arena_text(arena, text);
}

static bool describe_column(struct odbc_statement *statement, SQLUSMALLINT index, struct weir_arena *arena,
                            struct database_column *column, struct weir_error *error)
{
    SQLWCHAR name[NAME_UNITS] = {0}, type_name[NAME_UNITS] = {0};
    SQLSMALLINT length, native, digits, nullable;
    SQLULEN size;
    const struct odbc_library *api = statement->api;
    if (!statement_check(statement,
                         api->SQLDescribeColW(statement->handle, index, name, NAME_UNITS - 1, &length, &native, &size,
                                              &digits, &nullable),
                         error))
        return false;
    api->SQLColAttributeW(statement->handle, index, SQL_DESC_TYPE_NAME, type_name, NAME_UNITS, &length, NULL);
    *column = (struct database_column){.name = copy_name(statement->database, arena, name),
                                       .type_name = copy_name(statement->database, arena, type_name),
                                       .native = native == SQL_NUMERIC ? SQL_DECIMAL : native,
                                       .single_precision = native == SQL_REAL};
    if (!column->name || !column->type_name)
        return false;
    if (strcmp(column->type_name, "bool") == 0) /* PostgreSQL's driver calls it a varchar */
        column->native = SQL_BIT;
    for (size_t i = 0; i < WEIR_COUNT(odbc_types); i++)
        if (odbc_types[i].native == column->native)
            column->type = TYPE_OF(odbc_types[i].kind);
    size_column(column, size, digits);
    limit_column(odbc_product(statement->database), column, size);
    return true;
}

bool statement_describe(struct odbc_statement *statement, struct weir_arena *arena, struct database_shape *shape,
                        struct weir_error *error)
{
    SQLSMALLINT count = 0;
    bool done = statement_check(statement, statement->api->SQLNumResultCols(statement->handle, &count), error);
    shape->count = (size_t)count;
    shape->columns = WEIR_ARENA_NEW(arena, struct database_column, shape->count);
    done = done && shape->columns;
    for (SQLUSMALLINT i = 0; done && i < shape->count; i++)
        done = describe_column(statement, i + 1, arena, &shape->columns[i], error);
    return done;
}

static bool describe_select(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                            struct database_shape *shape, struct weir_error *error)
{
    const struct odbc_product *product = odbc_product(database);
    struct odbc_statement statement;
    bool done = statement_open(&statement, database, NULL, error) &&
                statement_prepare(&statement, odbc_cast_markers(database, query, NULL, arena), error) &&
                statement_bind_parameters(&statement, query, error) &&
                statement_describe(&statement, arena, shape, error);
    statement_close(&statement);
    return done && (!product->refine_query || product->refine_query(database, query, arena, shape, error));
}

bool odbc_describe_query(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error)
{
    struct sql_statement select = *query;
    if (!odbc_connect_main(database, error))
        return false;
    if (sql_query_kind(database->driver->syntax, query->text) != QUERY_SELECT) {
        if (!odbc_product(database)->select_like)
            return weir_fail(error, "on %s a query is exactly one SELECT; put other statements in sql_before",
                             database->product.text);
        if (!odbc_product(database)->select_like(database, &select, arena, error))
            return false;
    }
    shape->is_hidden = !select.text;
    return shape->is_hidden || describe_select(database, &select, arena, shape, error);
}

bool odbc_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error)
{
    if (!odbc_connect_main(database, error))
        return false;
    const struct odbc_product *product = odbc_product(database);
    struct sql_table_name name;
    if (!sql_split_table_name(table, arena, &name, error) ||
        (product->check_table_name && !product->check_table_name(table, arena, error)))
        return false;
    shape->sql_name = database_quote_table(database, table, arena, error);
    const char *sql =
        shape->sql_name ? weir_arena_format(arena, "SELECT * FROM %s WHERE 1 = 0", shape->sql_name) : NULL;
    bool asks_first = product->find_missing && !shape->is_only_read;
    if (!sql || (asks_first && !product->find_missing(database, table, arena, shape, error)))
        return false;
    if (shape->missing)
        return true;
    if (database_run(database, sql, error))
        return describe_select(database, &(struct sql_statement){.text = sql}, arena, shape, error) &&
               (!product->refine_table || product->refine_table(database, &name, arena, shape, error));
    const char *state = odbc_link_of(database)->state;
    shape->missing = error->message[0] && (strcmp(state, "42S02") == 0 || strcmp(state, "42P01") == 0 ||
                                           strstr(error->message, "no such table"));
    if (!shape->missing && product->find_missing && !asks_first)
        product->find_missing(database, table, arena, shape, &(struct weir_error){0});
    if (shape->missing)
        *error = (struct weir_error){0};
    return shape->missing;
}

bool odbc_find_view(struct database_writer *writer, struct database_answer *found, struct weir_error *error)
{
    struct database_answer views = {0};
    struct sql_table_name name;
    bool done = sql_split_table_name(writer->write->table, &writer->arena, &name, error) &&
                ask_catalog(writer->database, FIND_VIEW, &name, &(SQLUSMALLINT){3}, 1, &writer->arena, &views, error);
    for (size_t i = 0; done && i < views.count; i++) /* the name was taken for a pattern */
        if (strcasecmp(views.cells[i], name.parts[name.count - 1]) == 0)
            *found = views;
    return done;
}

static bool list_children(struct database_writer *writer, struct database_answer *found, struct weir_error *error)
{
    static const SQLUSMALLINT fields[] = {6, 7, 11};
    struct sql_table_name name;
    return sql_split_table_name(writer->write->table, &writer->arena, &name, error) &&
           ask_catalog(writer->database, LIST_CHILDREN, &name, fields, WEIR_COUNT(fields), &writer->arena, found,
                       error);
}

bool odbc_check_replace(struct database_writer *writer, struct weir_error *error)
{
    enum { SCHEMA, TABLE, RULE, FIELDS };
    const struct odbc_product *product = odbc_product(writer->database);
    struct database_answer view = {0}, found = {0}, names = {0};
    if (product->check_replace)
        return product->check_replace(writer, error);
    bool done = (product->find_view ? product->find_view : odbc_find_view)(writer, &view, error);
    if (done && view.count)
        return weir_fail_setting(error, "mode",
                                 "%s is a view, so weir cannot tell what emptying it would change; replace the table "
                                 "behind it, or use mode: upsert",
                                 writer->write->table);
    done = done && (product->list_children ? product->list_children : list_children)(writer, &found, error);
    for (size_t i = 0; done && i < found.count; i += FIELDS) {
        const char *const *row = &found.cells[i];
        int rule = *row[RULE] - '0';
        done = answer_add_table(&names, &writer->arena, row[SCHEMA], row[TABLE]);
        if (done && (rule == SQL_CASCADE || rule == SQL_SET_NULL || rule == SQL_SET_DEFAULT) &&
            !database_replaces(writer->database, row[TABLE]) &&
            !database_replaces(writer->database, names.cells[i / FIELDS]))
            return fail_replace_cascades(writer->write->table, row[TABLE], error);
    }
    return done;
}

bool odbc_examine(struct database *database, const char *table, struct weir_arena *arena, int64_t *rows,
                  struct database_answer *indexed, struct weir_error *error)
{
    enum { KIND, POSITION, COLUMN, CARDINALITY, FIELDS };
    static const SQLUSMALLINT fields[FIELDS] = {7, 8, 9, 11};
    struct sql_table_name name;
    struct database_answer found = {0};
    bool done = sql_split_table_name(table, arena, &name, error) &&
                ask_catalog(database, LIST_INDEXES, &name, fields, FIELDS, arena, &found, error);
    for (size_t i = 0; done && i < found.count; i += FIELDS) {
        const char *const *row = &found.cells[i];
        if (strtol(row[KIND], NULL, 10) == SQL_TABLE_STAT && *row[CARDINALITY])
            *rows = strtoll(row[CARDINALITY], NULL, 10);
        else if (strcmp(row[POSITION], "1") == 0)
            done = answer_add(indexed, arena, row[COLUMN]);
    }
    return done;
}

static const char *type_name_for(const struct odbc_product *product, struct weir_type type, bool is_key,
                                 struct weir_arena *arena)
{
    static const char *const standard[NATIVE_KIND_COUNT] = {
        [WEIR_TEXT] = "VARCHAR(4000)",  [WEIR_INT] = "BIGINT", [WEIR_FLOAT] = "DOUBLE PRECISION",
        [WEIR_BOOL] = "BOOLEAN",        [WEIR_DATE] = "DATE",  [WEIR_TIME] = "TIME",
        [WEIR_TIMESTAMP] = "TIMESTAMP", [WEIR_BYTES] = "BLOB"};
    const char *key_type = type.kind == WEIR_TEXT ? product->text_key_type : product->bytes_key_type;
    if (is_key && key_type && storage_of(type) == STORE_BYTES)
        return key_type;
    if (product->type_name)
        return product->type_name(type, arena);
    if (type.kind == WEIR_DECIMAL)
        return weir_arena_format(arena, "numeric(%u,%u)", type.precision, type.scale);
    const char *own = product->type_names ? product->type_names[type.kind] : NULL;
    return own ? own : standard[type.kind];
}

bool odbc_column_for(const struct database *database, struct weir_type type, bool is_key, struct weir_arena *arena,
                     struct database_column *column)
{
    const struct odbc_product *product = odbc_product(database);
    type = product->keeps_offsets ? type : type_travelling(type);
    *column = (struct database_column){.type = type,
                                       .type_name = type_name_for(product, type, is_key, arena),
                                       .tick_step = type_def_of(type)->has_time_of_day ? product->tick_step : 0};
    WEIR_EACH (known, odbc_types, WEIR_COUNT(odbc_types))
        if (known->kind == type.kind && !column->native)
            column->native = known->native;
    if (column->type_name)
        limit_column(product, column, 0);
    return column->type_name != NULL;
}

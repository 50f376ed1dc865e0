/* Tables, and how ODBC's types map to weir's. */
#include "io/db/odbc/odbc.h"
#include "io/db/sqlite/types.h"

#include <stdlib.h>
#include <strings.h>

enum { NAME_UNITS = 512 };

/* Any other type is text. The first of each kind is the one that weir's own values are bound as. */
static const struct known_type {
    SQLSMALLINT native;
    enum weir_kind kind;
} known_types[] = {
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
    {SQL_VARBINARY, WEIR_BYTES},
    {SQL_BINARY, WEIR_BYTES},
    {SQL_LONGVARBINARY, WEIR_BYTES},
};

bool odbc_identify(struct database *database, struct weir_label *product, struct weir_error *error)
{
    bool connected = odbc_connect_main(database, error);
    *product = odbc_link_of(database)->product_name;
    return connected;
}

bool odbc_list_tables(struct database *database, struct weir_arena *arena, struct database_answer *names,
                      struct weir_error *error)
{
    static const SQLUSMALLINT schema_and_name[] = {2, 3};
    struct odbc_statement statement;
    struct database_answer parts = {0};
    SQLWCHAR *kinds = wide_copy(arena, "TABLE,VIEW");
    bool done = statement_open(&statement, database, NULL, error) && kinds &&
                statement_check(&statement,
                                statement.api->SQLTablesW(statement.handle, NULL, 0, NULL, 0, NULL, 0, kinds, SQL_NTS),
                                error) &&
                statement_answer(&statement, schema_and_name, 2, arena, &parts, error);
    statement_close(&statement);
    for (size_t i = 0; done && i < parts.count; i += 2)
        if (strcmp(parts.cells[i], "sys") != 0 && strcasecmp(parts.cells[i], "information_schema") != 0)
            done = answer_add_table(names, arena, parts.cells[i], parts.cells[i + 1]);
    return done;
}

void odbc_follow_sqlite(struct database_column *column)
{
    const char *name = column->name;
    *column = sqlite_column_declared_as(column->type_name);
    column->name = name;
    column->native = column->native == AFFINITY_NONE ? NATIVE_ANY : SQL_WLONGVARCHAR;
    column->is_untyped = false; /* it is read as text */
}

void odbc_adapt(struct database_column *column, struct weir_type given)
{
    if (column->native != NATIVE_ANY)
        return;
    column->native = AFFINITY_NONE;
    sqlite_adapt(column, given);
    column->holds = given.kind == WEIR_TEXT ? holds_all_but_nul : NULL;
}

static void size_column(struct database_column *column, SQLULEN size, SQLSMALLINT digits)
{
    if (column->type.kind == WEIR_DECIMAL && size && size <= WEIR_MAX_PRECISION && (SQLULEN)digits <= size) {
        column->type = (struct weir_type){WEIR_DECIMAL, (uint8_t)size, (uint8_t)digits};
    } else if (column->type.kind == WEIR_DECIMAL) {
        column->type = TYPE_OF(WEIR_TEXT);
        column->holds_numerals = true;
        column->max_decimals = (size_t)digits;
    } else if (column->type.kind == WEIR_TIMESTAMP || column->type.kind == WEIR_TIME) {
        column->tick_step =
            digits >= 0 && digits < TICK_DIGITS ? (int64_t)power_of_ten(TICK_DIGITS - (unsigned)digits) : 0;
    }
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
    *column = (struct database_column){.type_name = narrow_copy(arena, type_name),
                                       .native = native == SQL_NUMERIC ? SQL_DECIMAL : native,
                                       .single_precision = native == SQL_REAL};
    if (!column->type_name)
        return false;
    if (strcmp(column->type_name, "bool") == 0) /* PostgreSQL's driver calls it a varchar */
        column->native = SQL_BIT;
    for (size_t i = 0; i < WEIR_COUNT(known_types); i++)
        if (known_types[i].native == column->native)
            column->type = TYPE_OF(known_types[i].kind);
    enum product product = odbc_product(statement->database);
    if (product == PRODUCT_POSTGRES && strcmp(column->type_name, "money") == 0) /* it is no float, and has a sign */
        column->type = TYPE_OF(WEIR_TEXT);
    if (product == PRODUCT_SQLITE)
        odbc_follow_sqlite(column);
    else
        size_column(column, size, digits);
    column->name = narrow_copy(arena, name);
    return column->name && odbc_limit_column(product, column, size, digits, arena);
}

/* MySQL describes a marker that a subquery selects as bytes. What is not bytes with a 1 for each marker is text. */
static bool find_marker_columns(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                                struct database_shape *shape, struct weir_error *error)
{
    bool has_bytes = false;
    WEIR_EACH (column, shape->columns, shape->count)
        has_bytes |= column->type.kind == WEIR_BYTES;
    if (!has_bytes || !query->marker_count || odbc_product(database) != PRODUCT_MYSQL)
        return true;
    char *sql = weir_arena_copy(arena, query->text, strlen(query->text));
    for (size_t i = 0; sql && i < query->marker_count; i++)
        sql[query->markers[i].offset] = '1';
    struct database_shape plain = {0};
    if (!sql || !odbc_describe_query(database, &(struct sql_statement){.text = sql}, arena, &plain, error))
        return false;
    for (size_t i = 0; i < shape->count; i++) {
        struct database_column *column = &shape->columns[i];
        if (column->type.kind != WEIR_BYTES || plain.columns[i].type.kind == WEIR_BYTES)
            continue;
        column->type = TYPE_OF(WEIR_TEXT);
        column->native = SQL_WLONGVARCHAR;
        column->max_characters = 0;
    }
    return true;
}

bool odbc_describe_query(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error)
{
    struct odbc_statement statement;
    SQLSMALLINT count = 0;
    bool done = statement_open(&statement, database, NULL, error) &&
                statement_prepare(&statement, odbc_cast_markers(database, query, NULL, arena), error) &&
                statement_bind_parameters(&statement, query, error) &&
                statement_check(&statement, statement.api->SQLNumResultCols(statement.handle, &count), error);
    shape->count = (size_t)count;
    shape->columns = WEIR_ARENA_NEW(arena, struct database_column, shape->count);
    done = done && shape->columns;
    for (SQLUSMALLINT i = 0; done && i < shape->count; i++)
        done = describe_column(&statement, i + 1, arena, &shape->columns[i], error);
    statement_close(&statement);
    return done && find_marker_columns(database, query, arena, shape, error);
}

bool odbc_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error)
{
    if (!odbc_connect_main(database, error) ||
        (odbc_product(database) == PRODUCT_POSTGRES && !postgres_check_name(table, arena, error)))
        return false;
    shape->sql_name = database_quote_table(database, table, arena, error);
    const char *sql =
        shape->sql_name ? weir_arena_format(arena, "SELECT * FROM %s WHERE 1 = 0", shape->sql_name) : NULL;
    if (!sql)
        return false;
    if (database_run(database, sql, error))
        return odbc_describe_query(database, &(struct sql_statement){.text = sql}, arena, shape, error) &&
               odbc_limit_table(database, table, arena, shape, error);
    const char *state = odbc_link_of(database)->state;
    shape->missing = error->message[0] && (strcmp(state, "42S02") == 0 || strcmp(state, "42P01") == 0 ||
                                           strstr(error->message, "no such table"));
    if (shape->missing)
        *error = (struct weir_error){0};
    return shape->missing;
}

/* Gives the catalog, schema and name; those left out are NULL. */
static bool split_table(const char *table, struct weir_arena *arena, SQLWCHAR *parts[3], struct weir_error *error)
{
    struct sql_table_name name;
    if (!sql_split_table_name(table, arena, &name, error))
        return false;
    for (size_t i = 0; i < 3; i++)
        parts[i] = i + name.count < 3 ? NULL : wide_copy(arena, name.parts[i + name.count - 3]);
    return !arena->exhausted;
}

bool odbc_is_view(struct database_writer *writer, bool *is_view, struct weir_error *error)
{
    struct database *database = writer->database;
    struct weir_arena *arena = &writer->arena;
    struct database_answer found = {0};
    struct odbc_statement statement = {0};
    SQLWCHAR *parts[3], *kind = wide_copy(arena, "VIEW");
    const char *literal = odbc_literal(database, arena, writer->sql_name);
    bool done = literal && kind && split_table(writer->write->table, arena, parts, error);
    if (done && odbc_product(database) == PRODUCT_SQL_SERVER) {
        const char *sql =
            weir_arena_format(arena, "SELECT 1 WHERE objectproperty(object_id(%s), 'IsView') = 1", literal);
        done = odbc_ask(database, sql, arena, &found, error);
        *is_view = found.count;
        return done;
    }
    if (done && odbc_product(database) == PRODUCT_MYSQL && parts[1]) { /* its schemas are ODBC's catalogs */
        parts[0] = parts[1];
        parts[1] = NULL;
    }
    done = done && statement_open(&statement, database, NULL, error) &&
           statement_check(&statement,
                           statement.api->SQLTablesW(statement.handle, parts[0], SQL_NTS, parts[1], SQL_NTS, parts[2],
                                                     SQL_NTS, kind, SQL_NTS),
                           error) &&
           statement_answer(&statement, &(SQLUSMALLINT){3}, 1, arena, &found, error);
    statement_close(&statement);
    const char *name = done ? narrow_copy(arena, parts[2]) : NULL;
    *is_view = false;
    for (size_t i = 0; name && i < found.count; i++) /* the name was taken for a pattern */
        *is_view |= strcasecmp(found.cells[i], name) == 0;
    return name != NULL;
}

/* Gives the schema, name and ON DELETE rule of each table that refers to the writer's. */
static bool list_children(struct database_writer *writer, struct database_answer *found, struct weir_error *error)
{
    static const SQLUSMALLINT fields[] = {6, 7, 11};
    struct database *database = writer->database;
    struct weir_arena *arena = &writer->arena;
    SQLWCHAR *parts[3];
    if (!split_table(writer->write->table, arena, parts, error))
        return false;
    if (odbc_product(database) == PRODUCT_MYSQL) { /* whose driver overlooks those in other schemas */
        const char *schema = parts[1] ? odbc_literal(database, arena, narrow_copy(arena, parts[1])) : "database()";
        const char *name = odbc_literal(database, arena, narrow_copy(arena, parts[2]));
        return schema && name &&
               odbc_ask(
                   database,
                   weir_arena_format(arena,
                                     "SELECT constraint_schema, table_name, %d FROM "
                                     "information_schema.referential_constraints WHERE unique_constraint_schema = "
                                     "%s AND referenced_table_name = %s AND delete_rule IN ('CASCADE', 'SET NULL')",
                                     SQL_CASCADE, schema, name),
                   arena, found, error);
    }
    struct odbc_statement statement;
    bool done = statement_open(&statement, database, NULL, error) &&
                statement_check(&statement,
                                statement.api->SQLForeignKeysW(statement.handle, parts[0], SQL_NTS, parts[1], SQL_NTS,
                                                               parts[2], SQL_NTS, NULL, 0, NULL, 0, NULL, 0),
                                error) &&
                statement_answer(&statement, fields, WEIR_COUNT(fields), arena, found, error);
    statement_close(&statement);
    return done;
}

bool odbc_check_replace(struct database_writer *writer, struct weir_error *error)
{
    enum { SCHEMA, TABLE, RULE, FIELDS };
    struct database_answer found = {0}, names = {0};
    if (odbc_product(writer->database) == PRODUCT_POSTGRES)
        return postgres_check_replace(writer, error);
    bool is_view, done = odbc_is_view(writer, &is_view, error);
    if (done && is_view)
        return weir_fail_setting(error, "mode",
                                 "%s is a view, so weir cannot tell what emptying it would change; replace the table "
                                 "behind it, or use mode: upsert",
                                 writer->write->table);
    done = done && list_children(writer, &found, error);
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
    SQLWCHAR *parts[3];
    if (!split_table(table, arena, parts, error))
        return false;
    struct odbc_statement statement;
    struct database_answer found = {0};
    bool done = statement_open(&statement, database, NULL, error) &&
                statement_check(&statement,
                                statement.api->SQLStatisticsW(statement.handle, parts[0], SQL_NTS, parts[1], SQL_NTS,
                                                              parts[2], SQL_NTS, SQL_INDEX_ALL, SQL_QUICK),
                                error) &&
                statement_answer(&statement, fields, FIELDS, arena, &found, error);
    statement_close(&statement);
    for (size_t i = 0; done && i < found.count; i += FIELDS) {
        const char *const *row = &found.cells[i];
        if (strtol(row[KIND], NULL, 10) == SQL_TABLE_STAT && *row[CARDINALITY])
            *rows = strtoll(row[CARDINALITY], NULL, 10);
        else if (strcmp(row[POSITION], "1") == 0)
            done = answer_add(indexed, arena, row[COLUMN]);
    }
    return done;
}

static const char *type_name_for(const struct odbc_link *link, struct weir_type type, bool is_key,
                                 struct weir_arena *arena)
{
    static const char *const standard[] = {
        [WEIR_TEXT] = "VARCHAR(4000)",  [WEIR_INT] = "BIGINT", [WEIR_FLOAT] = "DOUBLE PRECISION",
        [WEIR_BOOL] = "BOOLEAN",        [WEIR_DATE] = "DATE",  [WEIR_TIME] = "TIME",
        [WEIR_TIMESTAMP] = "TIMESTAMP", [WEIR_BYTES] = "BLOB"};
    static const char *const sql_server[] = {[WEIR_TEXT] = "nvarchar(max)",
                                             [WEIR_INT] = "bigint",
                                             [WEIR_FLOAT] = "float",
                                             [WEIR_BOOL] = "bit",
                                             [WEIR_DATE] = "date",
                                             [WEIR_TIME] = "time(7)",
                                             [WEIR_TIMESTAMP] = "datetime2(7)",
                                             [WEIR_BYTES] = "varbinary(max)"};
    static const char *const mysql[WEIR_COUNT(standard)] = {[WEIR_TEXT] = "LONGTEXT CHARACTER SET utf8mb4",
                                                            [WEIR_TIME] = "TIME(6)",
                                                            [WEIR_TIMESTAMP] = "DATETIME(6)",
                                                            [WEIR_BYTES] = "LONGBLOB"};
    enum product product = link->product;
    if (product == PRODUCT_POSTGRES || type.kind == WEIR_DECIMAL)
        return postgres_type_name(type, arena);
    if (product == PRODUCT_MYSQL && is_key && storage_of(type) == STORE_BYTES)
        return type.kind == WEIR_BYTES ? "VARBINARY(1000)"
               : link->is_mariadb      ? "VARCHAR(250) COLLATE utf8mb4_nopad_bin"
                                       : "VARCHAR(250) COLLATE utf8mb4_0900_bin";
    if (product == PRODUCT_MYSQL && mysql[type.kind])
        return mysql[type.kind];
    if (product != PRODUCT_SQL_SERVER)
        return standard[type.kind];
    if (is_key && storage_of(type) == STORE_BYTES) /* its keys hold 900 bytes, and ignore case unless told */
        return type.kind == WEIR_TEXT ? "nvarchar(450) COLLATE Latin1_General_100_BIN2" : "varbinary(900)";
    return sql_server[type.kind];
}

bool odbc_column_for(const struct database *database, struct weir_type type, bool is_key, struct weir_arena *arena,
                     struct database_column *column)
{
    enum product product = odbc_link_of(database)->product;
    const struct known_type *known = known_types;
    while (known->kind != type.kind)
        known++;
    *column = (struct database_column){.type = type, .native = known->native};
    column->type_name = product == PRODUCT_SQLITE ? sqlite_type_name(type, arena)
                                                  : type_name_for(odbc_link_of(database), type, is_key, arena);
    if (column->type_name && product == PRODUCT_SQLITE)
        odbc_follow_sqlite(column);
    if (product == PRODUCT_MYSQL && (type.kind == WEIR_TIME || type.kind == WEIR_TIMESTAMP))
        column->tick_step = TICKS_PER_SECOND / 1000000;
    return column->type_name && odbc_limit_column(product, column, 0, 0, arena);
}

/* MySQL and MariaDB. */
#include "base/characters.h"
#include "data/values/format.h"
#include "io/db/odbc/products/products.h"

#include <math.h>
#include <stdlib.h>

/* With this, MySQL refuses a value that it would cut or replace. */
#define MYSQL_STRICT_MODE                                                                                              \
    "sql_mode = concat(replace(@@sql_mode, 'EMPTY_STRING_IS_NULL', ''), ',STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO')"

/* MariaDB only warns of text that it has compared as a number. In a block, this makes that an error. */
#define MARIADB_STRICT_COMPARING                                                                                       \
    "DECLARE weir_why text; DECLARE EXIT HANDLER FOR 1292 BEGIN GET DIAGNOSTICS CONDITION 1 weir_why = MESSAGE_TEXT; " \
    "SET weir_why = concat(weir_why, '; compare each parameter with a value of its own type'); "                       \
    "SIGNAL SQLSTATE '42000' SET MESSAGE_TEXT = weir_why; END; "

#define SET_UTC "SET time_zone = '+00:00'"

enum { LOCK_TIMEOUT = 1205 };

static const struct server_error errors[] = {
    {1048, ABOUT_NULL},      /* a NULL where none may be */
    {1052, ABOUT_STATEMENT}, /* an ambiguous name */
    {1265, ABOUT_ROW},       /* it would be cut */
    {1366, ABOUT_ROW},       /* not in the character set */
    {3819, ABOUT_ROW},       /* a CHECK */
    {0},
};

static const char *const type_names[NATIVE_KIND_COUNT] = {[WEIR_TEXT] = "LONGTEXT CHARACTER SET utf8mb4",
                                                          [WEIR_BOOL] =
                                                              "BIT(1)", /* a BOOLEAN would come back as an int */
                                                          [WEIR_TIME] = "TIME(6)",
                                                          [WEIR_TIMESTAMP] = "DATETIME(6)",
                                                          [WEIR_BYTES] = "LONGBLOB"};

/* Without this, MySQL's driver holds a whole result in memory. */
static struct weir_label login_options(int lock_milliseconds)
{
    (void)lock_milliseconds;
    return (struct weir_label){"NO_CACHE=1;"};
}

/* The server gives up on a client that reads slowly, as a flow's source does while the rest is busy. */
static bool set_up_session(struct database *database, SQLHDBC connection, int lock_milliseconds,
                           struct weir_error *error)
{
    static const char sql[] =
        SET_UTC ", net_write_timeout = 31536000, sql_select_limit = 18446744073709551615, " MYSQL_STRICT_MODE;
    struct database_answer encoding = {0};
    if (!odbc_run_on(database, connection, sql, error) ||
        !odbc_ask_on(database, connection, "SELECT @@character_set_client", &odbc_link_of(database)->arena, &encoding,
                     error))
        return false;
    if (strcmp(encoding.cells[0], "utf8mb4") != 0)
        return weir_fail(
            error, "its character set is %s, which lacks some characters; put CHARSET=utf8mb4 in connection_string",
            encoding.cells[0]);
    int seconds = (lock_milliseconds + 999) / 1000;
    struct weir_label limit =
        weir_label_format("SET lock_wait_timeout = %d, innodb_lock_wait_timeout = %d", seconds, seconds);
    return !seconds || odbc_run_on(database, connection, limit.text, error);
}

/* Inside an XA transaction, the server itself refuses whatever would commit. Only reads have come before it. With an
 * older snapshot than READ COMMITTED takes, it could not use a table that is created meanwhile. */
static bool begin_xa(struct database *database, struct weir_error *error)
{
    enum { NOT_SUPPORTED = 1235 }; /* as in a Galera cluster */
    struct odbc_link *link = odbc_link_of(database);
    struct database_answer name = {0};
    if (!odbc_ask(database, "SELECT quote(concat('weir ', uuid()))", &link->arena, &name, error) ||
        !odbc_commit_on(database, link->main, error) ||
        !database_run(database, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", error))
        return false;
    if (database_run(database, weir_arena_format(&link->arena, "XA START %s", name.cells[0]), error))
        link->xa_name = name.cells[0];
    else if (error->message[0] && link->number == NOT_SUPPORTED)
        *error = (struct weir_error){0};
    else
        return false;
    return true;
}

static bool check_undoable(struct database *database, const char *sql, struct weir_error *error)
{
    return odbc_check_statement_kind(database, sql, error) && mysql_check_engines(database, sql, error);
}

/* For a write that mysql_check_engines could not foresee. MariaDB warns of one at any rollback, as it also does
 * once a temporary table has been made. */
static bool check_dry_run(struct database *database, struct weir_error *error)
{
    enum { LEVEL, NUMBER };
    struct weir_arena *arena = &odbc_link_of(database)->arena;
    struct database_answer none_made = {0}, warning = {0};
    if (database->session->mode == WEIR_DRY_RUN &&
        !odbc_ask(database, "SHOW SESSION STATUS WHERE variable_name = 'Com_create_temporary_table' AND value = '0'",
                  arena, &none_made, error))
        return false;
    if (!none_made.count)
        return true;
    return database_run(database, "SAVEPOINT weir_trial", error) &&
           database_run(database, "ROLLBACK TO weir_trial", error) &&
           odbc_ask(database, "SHOW WARNINGS", arena, &warning, error) &&
           (!warning.count || strcmp(warning.cells[NUMBER], "1196") != 0 ||
            weir_fail(error,
                      "a trigger or procedure on %s has written a table whose engine has no transactions, and the dry "
                      "run cannot undo that; change the table with ALTER TABLE ... ENGINE = InnoDB",
                      database->session->name));
}

/* A YEAR puts a century before two digits. */
static bool holds_year(const struct database_column *column, const struct value *value)
{
    (void)column;
    return value->integer == 0 || value->integer > 99;
}

static void refine_column(struct database_column *column, size_t size)
{
    (void)size;
    if (column->type.kind == WEIR_TIMESTAMP && strcmp(column->type_name, "timestamp") == 0)
        column->native = NATIVE_ZONED;
    else if (column->type.kind == WEIR_INT && strcmp(column->type_name, "year") == 0)
        column->holds = holds_year;
}

/* A DOUBLE(m,d). */
static bool holds_decimals(const struct database_column *column, const struct value *value)
{
    double scale = pow(10, (double)column->max_decimals);
    return isfinite(value->real) && round(value->real * scale) / scale == value->real;
}

static bool read_choices(const char *type, struct column_limits *limits, struct weir_arena *arena)
{
    struct scanner scanner = {&(struct sql_syntax){0}, type, type};
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner))
        if (*token.start == '\'' && !answer_add(&limits->choices, arena, sql_token_name(arena, token)))
            return false;
    return true;
}

static bool refine_table(struct database *database, const struct sql_table_name *name, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error)
{
    enum { NAME, TYPE, NULLABLE, KEY, DEFAULT, EXTRA, FIELDS };
    (void)name;
    struct database_answer rows = {0};
    if (!database_query(database, arena, &rows, error, "SHOW COLUMNS FROM %s", shape->sql_name))
        return false;
    for (size_t i = 0; i < shape->count; i++) {
        struct database_column *column = &shape->columns[i];
        struct column_limits *limits = &column->limits;
        const char *const *row = catalog_row_for(&rows, FIELDS, shape, i);
        const char *type = row ? row[TYPE] : "", *comma = strchr(type, ',');
        limits->replaces_null = row && column->native == NATIVE_ZONED && strcmp(row[NULLABLE], "NO") == 0;
        limits->trims = weir_starts_with(type, "char(");
        limits->max_bytes = strcmp(type, "tinytext") == 0 ? UINT8_MAX : strcmp(type, "text") == 0 ? UINT16_MAX : 0;
        limits->takes_several = weir_starts_with(type, "set(");
        if ((limits->takes_several || weir_starts_with(type, "enum(")) && !read_choices(type, limits, arena))
            return false;
        column->is_guid = strcmp(type, "uuid") == 0;
        column->type_name = row ? type : column->type_name;
        if (column->type.kind == WEIR_FLOAT && comma) {
            column->max_decimals = strtoul(comma + 1, NULL, 10);
            column->holds = holds_decimals;
        }
    }
    return true;
}

/* MySQL describes a marker that a subquery selects as bytes. What is not bytes with a 1 for each marker is text. */
static bool refine_query(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error)
{
    bool has_bytes = false;
    WEIR_EACH (column, shape->columns, shape->count)
        has_bytes |= column->type.kind == WEIR_BYTES;
    if (!has_bytes || !query->marker_count)
        return true;
    char *sql = weir_arena_text(arena, query->text);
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

/* The driver's own list overlooks those in other schemas. */
static bool list_children(struct database_writer *writer, struct database_answer *found, struct weir_error *error)
{
    const char *schema, *table;
    return mysql_name_table(writer, &schema, &table, error) &&
           database_query(writer->database, &writer->arena, found, error,
                          "SELECT constraint_schema, table_name, %d FROM information_schema.referential_constraints "
                          "WHERE unique_constraint_schema = %s AND referenced_table_name = %s "
                          "AND delete_rule IN ('CASCADE', 'SET NULL')",
                          SQL_CASCADE, schema, table);
}

/* In a dry run it is a temporary table, which not even a kill leaves behind. */
static bool create_table(struct database_writer *writer, const char *sql_name, const char *sql,
                         struct weir_error *error)
{
    bool is_dry = writer->op->mode != WEIR_COMMIT;
    sql = weir_arena_format(&writer->arena, "CREATE %s%s ENGINE = InnoDB", is_dry ? "TEMPORARY" : "",
                            sql + strlen("CREATE"));
    return is_dry ? database_run(writer->database, sql, error) : odbc_create_aside(writer, sql_name, sql, error);
}

/* A decimal goes as text, which the server would reckon with as a float. */
static struct weir_label cast_for(const char *sql, struct weir_type type, const struct weir_parameter *parameter)
{
    (void)sql, (void)parameter;
    return type.kind == WEIR_DECIMAL ? weir_type_label(type) : (struct weir_label){0};
}

/* Strict mode does as much for INSERT and UPDATE. */
static const char *wrap_mariadb_delete(const char *sql, bool has_markers, struct weir_arena *arena)
{
    if (!has_markers || !IS_WORD(sql_next_token(&(struct scanner){&odbc_syntax, sql, sql}), "DELETE"))
        return sql;
    return weir_arena_format(arena, "BEGIN NOT ATOMIC " MARIADB_STRICT_COMPARING "%s\n; END", sql);
}

/* The server fails on a key that the column's character set lacks, unless it is told to compare in another. */
static const char *key_marker(const struct database_column *column, struct cell *key)
{
    (void)column;
    bool is_ascii = key->tag != TAG_TEXT || character_count(key->span.bytes, key->span.length) == key->span.length;
    return is_ascii ? "?" : "CONVERT(? USING utf8mb4) COLLATE utf8mb4_bin";
}

/* A function that the query calls could write. */
static bool open_cursor(struct database_reader *reader, struct weir_error *error)
{
    return !reader->query.text || mysql_check_engines(reader->database, reader->query.text, error);
}

static void add_field(struct weir_text *sql, const struct database_reader *reader, const char *before, size_t cell)
{
    weir_text_format(sql, "%sweir_row.", before);
    weir_text_add_quoted(sql, reader_cell_column(reader, cell)->name, '`');
}

static void add_packed_field(struct weir_text *sql, const struct database_reader *reader, size_t cell)
{
    const struct database_column *column = reader_cell_column(reader, cell);
    enum weir_kind kind = column->type.kind;
    add_field(sql, reader,
              kind == WEIR_TEXT    ? ", ifnull(CAST(CONVERT("
              : kind == WEIR_BYTES ? ", ifnull(CAST(hex(CAST("
                                   : ", ifnull(CAST(",
              cell);
    /* As they are, a FLOAT has six digits, and ZEROFILL pads. */
    weir_text_add(sql, kind == WEIR_TEXT                          ? " USING utf8mb4)"
                       : kind == WEIR_BYTES                       ? " AS BINARY))"
                       : kind == WEIR_FLOAT                       ? " * 1e0"
                       : kind == WEIR_INT || kind == WEIR_DECIMAL ? " + 0"
                                                                  : "");
    weir_text_format(sql, " AS BINARY), x'%X'), x'%X'", PACKED_NULL, PACKED_END);
}

/* MariaDB's driver holds each result whole, so short rows are packed into small results, and each long one is a result
 * of its own. The driver frees results only as it leaves one that is unread, so one of one column follows each. */
static void add_mariadb_select(struct weir_text *sql, struct database_reader *reader, const char *select)
{
    enum { PACK_BYTES = 8192 };
    static const char send_pack[] = "SELECT 0, weir_pack; SELECT NULL; SET weir_pack = '';";
    struct odbc_cursor *cursor = reader->cursor;
    cursor->tells_sizes = cursor->has_result_per_row = true;
    weir_text_format(sql,
                     "BEGIN NOT ATOMIC DECLARE weir_size bigint; DECLARE weir_pack longblob DEFAULT ''; %s"
                     "weir_rows: FOR weir_row IN (%s\n) DO SET weir_size = 1",
                     reader->query.marker_count ? MARIADB_STRICT_COMPARING : "", select);
    for (size_t i = 0; i < reader->cell_count; i++) {
        if (odbc_may_be_long(reader_cell_column(reader, i))) {
            add_field(sql, reader, " + coalesce(length(", i);
            weir_text_add(sql, "), 0)");
        }
    }
    weir_text_format(sql, "; IF weir_size <= %d THEN SET weir_pack = concat(weir_pack",
                     odbc_link_of(reader->database)->text_type == SQL_C_CHAR ? PACK_BYTES : 0);
    for (size_t i = 0; i < reader->cell_count; i++)
        add_packed_field(sql, reader, i);
    weir_text_format(sql,
                     "); IF length(weir_pack) > %d THEN %s END IF; "
                     "ELSEIF weir_size > %zu THEN SELECT weir_size, NULL; LEAVE weir_rows; ELSE %s SELECT weir_size",
                     PACK_BYTES, send_pack, odbc_max_row_bytes(reader->database), send_pack);
    for (size_t i = 0; i < reader->cell_count; i++)
        add_field(sql, reader, ", ", i);
    weir_text_format(sql, "; END IF; END FOR; %s END", send_pack);
}

/* Defaults and triggers get the server's own time zone, unless values would too. sql_before may have made it lax. */
static bool open_table(struct database_writer *writer, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    inserter->settings_sql = "SET time_zone = DEFAULT, " MYSQL_STRICT_MODE;
    inserter->reset_sql = SET_UTC;
    WEIR_EACH (target, writer->targets, writer->target_count)
        if (target->column.native == NATIVE_ZONED)
            inserter->settings_sql = SET_UTC ", " MYSQL_STRICT_MODE;
    return mysql_load_in_groups(writer, error) &&
           mysql_check_engines(writer->database, weir_arena_format(&writer->arena, "DELETE FROM %s", writer->sql_name),
                               error);
}

/* The part of the descriptor that the two share. */
#define MYSQL_FAMILY                                                                                                   \
    .set_up_session = set_up_session, .errors = errors, .lock_timeout_error = LOCK_TIMEOUT, .begin = begin_xa,         \
    .check_undoable = check_undoable, .prepare = check_dry_run, .schemas_are_catalogs = true,                          \
    .refine_column = refine_column, .refine_table = refine_table, .refine_query = refine_query,                        \
    .list_children = list_children, .type_names = type_names, .bytes_key_type = "VARBINARY(1000)",                     \
    .tick_step = TICKS_PER_SECOND / 1000000, .create_table = create_table, .has_lock_tables = true,                    \
    .cast_for = cast_for, .fetching = FETCH_SINGLY, .before_text_key = "CAST(CONVERT(",                                \
    .after_text_key = " USING utf8mb4) AS BINARY)", .key_marker = key_marker, .open_cursor = open_cursor,              \
    .open_table = open_table, .runs_commands_singly = true

const struct odbc_product odbc_mysql = {.name = "MySQL",
                                        .login_options = login_options,
                                        .text_key_type = "VARCHAR(250) COLLATE utf8mb4_0900_bin",
                                        MYSQL_FAMILY};

const struct odbc_product odbc_mariadb = {
    .name = "MariaDB",
    .version = "MariaDB",
    .text_key_type = "VARCHAR(250) COLLATE utf8mb4_nopad_bin",
    .wrap_statement = wrap_mariadb_delete,
    .add_select = add_mariadb_select,
    MYSQL_FAMILY,
};

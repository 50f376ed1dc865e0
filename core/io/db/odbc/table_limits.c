/* The limits of a column that only its database's catalog tells. */
#include "data/sql_text/sql_tokens.h"
#include "io/db/odbc/odbc.h"

#include <iconv.h>
#include <math.h>
#include <stdlib.h>

enum { UTF8_CODE_PAGE = 65001 };

static struct odbc_limits *limits_to_set(const struct database_column *column)
{
    return (struct odbc_limits *)column->limits;
}

static bool add_character(iconv_t converter, uint8_t *repertoire, const uint8_t *bytes, size_t length)
{
    uint16_t unit = 0;
    char *from = (char *)bytes, *to = (char *)&unit;
    size_t room = sizeof unit;
    bool is_whole = iconv(converter, &from, &length, &to, &room) == 0;
    iconv(converter, NULL, NULL, &to, &room);
    repertoire[unit / 8] |= (uint8_t)(1 << unit % 8);
    return is_whole;
}

/* Just ASCII, if the code page is not known. */
static const uint8_t *repertoire_of(long code_page, struct weir_arena *arena)
{
    uint8_t *repertoire = WEIR_ARENA_NEW(arena, uint8_t, UNIT_VALUES / 8);
    iconv_t converter = iconv_open("UCS-2", weir_label_format("CP%ld", code_page).text);
    if ((intptr_t)converter == -1)
        return repertoire;
    for (unsigned first = 0x80; repertoire && first <= UINT8_MAX; first++)
        if (!add_character(converter, repertoire, &(uint8_t){(uint8_t)first}, 1))
            for (unsigned second = 0; second <= UINT8_MAX; second++)
                add_character(converter, repertoire, (uint8_t[]){(uint8_t)first, (uint8_t)second}, 2);
    iconv_close(converter);
    return repertoire;
}

/* The catalog's row for a column, or NULL. Each row begins with a name, and is likeliest in the column's own place. */
static const char *const *row_for(const struct database_answer *rows, size_t fields, const struct database_shape *shape,
                                  size_t column)
{
    size_t count = rows->count / fields;
    for (size_t i = 0; i < count; i++) {
        const char *const *row = &rows->cells[(column + i) % count * fields];
        if (strcmp(*row, shape->columns[column].name) == 0)
            return row;
    }
    return NULL;
}

static bool limit_sql_server(struct database *database, const struct sql_table_name *name, struct weir_arena *arena,
                             struct database_shape *shape, struct weir_error *error)
{
    enum { NAME, IS_IDENTITY, CODE_PAGE, FIELDS };
    bool is_temporary = name->parts[name->count - 1][0] == '#';
    const char *home = is_temporary ? "tempdb" : name->count == 3 ? database_quote(database, arena, *name->parts) : "";
    const char *object = odbc_literal(
        database, arena, weir_arena_format(arena, "%s%s", is_temporary ? "tempdb.." : "", shape->sql_name));
    struct database_answer rows = {0};
    if (!home || !object ||
        !odbc_ask(
            database,
            weir_arena_format(arena,
                              "SELECT name, is_identity, CAST(collationproperty(collation_name, 'CodePage') AS int) "
                              "FROM %s%ssys.columns WHERE object_id = object_id(%s) ORDER BY column_id",
                              home, *home ? "." : "", object),
            arena, &rows, error))
        return false;
    const uint8_t *repertoire = NULL;
    long last_page = -1;
    for (size_t i = 0; i < shape->count; i++) {
        const struct database_column *column = &shape->columns[i];
        struct odbc_limits *limits = limits_to_set(column);
        const char *const *row = row_for(&rows, FIELDS, shape, i);
        long page = row ? strtol(row[CODE_PAGE], NULL, 10) : 0;
        limits->is_identity = row && *row[IS_IDENTITY] == '1';
        if (column->native != SQL_CHAR && column->native != SQL_VARCHAR && column->native != SQL_LONGVARCHAR)
            continue;
        /* In these, a character may take several bytes. */
        limits->max_bytes = page == UTF8_CODE_PAGE || (page >= 932 && page <= 950) ? column->max_characters : 0;
        if (page == UTF8_CODE_PAGE)
            continue;
        limits->repertoire = repertoire = page == last_page ? repertoire : repertoire_of(page, arena);
        last_page = page;
    }
    return !arena->exhausted;
}

static bool limit_stored(struct database_writer *writer, struct database_target *target, struct token name,
                         struct weir_error *error)
{
    static const char fact[] = "CASE WHEN type_name(system_type_id) IN ('char', 'varchar', 'text') "
                               "THEN CAST(collationproperty(collation_name, 'CodePage') AS int) END";
    struct database_answer pages = {0};
    if (!name.start || target->column.type.kind != WEIR_TEXT || target->parameter)
        return true;
    if (!odbc_ask_about_column(writer->database, fact, sql_token_name(&writer->arena, name), writer->statement.text,
                               &writer->arena, &pages, error))
        return false;
    long page = pages.count == 1 ? strtol(pages.cells[0], NULL, 10) : 0;
    if (!page || page == UTF8_CODE_PAGE)
        return true;
    target->column.type_name = "varchar";
    return (limits_to_set(&target->column)->repertoire = repertoire_of(page, &writer->arena)) != NULL;
}

/* Follows SET a = ?, and INSERT INTO t (a, b) VALUES (?, ?), whose list of names `listed` goes through again. */
bool odbc_limit_stored_text(struct database_writer *writer, struct weir_error *error)
{
    const char *sql = writer->statement.text;
    struct scanner scanner = {writer->database->driver->syntax, sql, sql}, listed = {0};
    struct token clause = {0}, name = {0}, previous = {.start = ""};
    size_t depth = 0, marker = 0;
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        depth += (*token.start == '(') - (*token.start == ')');
        if (!depth && IS_WORD(token, "INSERT", "VALUES", "SET", "WHERE", "FROM", "SELECT", "WHEN", "OUTPUT"))
            clause = token;
        if (IS_WORD(clause, "INSERT") && *token.start == '(')
            listed = scanner;
        if (IS_WORD(clause, "SET") && !depth && *token.start == '=')
            name = previous;
        if (IS_WORD(clause, "VALUES") && listed.at && depth == 1 && strchr("(,", *token.start)) {
            name = sql_next_token(&listed);
            sql_next_token(&listed);
        }
        bool is_stored = IS_WORD(clause, "SET") ? !depth && *previous.start == '='
                                                : IS_WORD(clause, "VALUES") && depth == 1 && listed.at;
        if (marker < writer->target_count && token.start == sql + writer->statement.markers[marker].offset) {
            if (is_stored && !limit_stored(writer, &writer->targets[marker], name, error))
                return false;
            marker++;
        }
        previous = token;
    }
    return true;
}

/* MySQL's DOUBLE(m,d). */
static bool holds_decimals(const struct database_column *column, const struct value *value)
{
    double scale = pow(10, (double)column->max_decimals);
    return isfinite(value->real) && round(value->real * scale) / scale == value->real;
}

static bool read_choices(const char *type, struct odbc_limits *limits, struct weir_arena *arena)
{
    struct scanner scanner = {&(struct sql_syntax){0}, type, type};
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner))
        if (*token.start == '\'' && !answer_add(&limits->choices, arena, sql_token_name(arena, token)))
            return false;
    return true;
}

static bool limit_mysql(struct database *database, struct weir_arena *arena, struct database_shape *shape,
                        struct weir_error *error)
{
    enum { NAME, TYPE, NULLABLE, KEY, DEFAULT, EXTRA, FIELDS };
    struct database_answer rows = {0};
    if (!odbc_ask(database, weir_arena_format(arena, "SHOW COLUMNS FROM %s", shape->sql_name), arena, &rows, error))
        return false;
    for (size_t i = 0; i < shape->count; i++) {
        struct database_column *column = &shape->columns[i];
        struct odbc_limits *limits = limits_to_set(column);
        const char *const *row = row_for(&rows, FIELDS, shape, i);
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

static bool limit_postgres(struct database *database, struct weir_arena *arena, struct database_shape *shape,
                           struct weir_error *error)
{
    enum { NAME, TYPE, CHARACTERS, FIELDS };
    const char *table = odbc_literal(database, arena, shape->sql_name);
    struct database_answer rows = {0};
    if (!table ||
        !odbc_ask(database,
                  weir_arena_format(arena,
                                    "SELECT attname, format_type(base, size), "
                                    "information_schema._pg_char_max_length(base, size) FROM pg_attribute a "
                                    "JOIN pg_type t ON t.oid = atttypid, information_schema._pg_truetypid(a, t) base, "
                                    "information_schema._pg_truetypmod(a, t) size "
                                    "WHERE attrelid = to_regclass(%s) AND attnum > 0 ORDER BY attnum",
                                    table),
                  arena, &rows, error))
        return false;
    for (size_t i = 0; i < shape->count; i++) {
        const char *const *row = row_for(&rows, FIELDS, shape, i);
        if (row && shape->columns[i].type.kind == WEIR_TEXT) {
            shape->columns[i].type_name = row[TYPE];
            shape->columns[i].max_characters = (uint32_t)strtoul(row[CHARACTERS], NULL, 10);
        }
    }
    return true;
}

/* Its driver cuts the precision and scale off a type's name. */
static bool limit_sqlite(struct database *database, const struct sql_table_name *name, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error)
{
    const char *table = odbc_literal(database, arena, name->parts[name->count - 1]);
    struct database_answer types = {0};
    if (!table ||
        !odbc_ask(database,
                  weir_arena_format(arena, "SELECT type FROM pragma_table_xinfo(%s) WHERE hidden <> 1", table), arena,
                  &types, error))
        return false;
    for (size_t i = 0; i < MIN(shape->count, types.count); i++) {
        shape->columns[i].type_name = types.cells[i];
        odbc_follow_sqlite(&shape->columns[i]);
        if (!odbc_limit_column(PRODUCT_SQLITE, &shape->columns[i], 0, 0, arena))
            return false;
    }
    return true;
}

bool odbc_limit_table(struct database *database, const char *table, struct weir_arena *arena,
                      struct database_shape *shape, struct weir_error *error)
{
    struct sql_table_name name;
    if (!sql_split_table_name(table, arena, &name, error))
        return false;
    switch (odbc_product(database)) {
    case PRODUCT_SQL_SERVER:
        return limit_sql_server(database, &name, arena, shape, error);
    case PRODUCT_MYSQL:
        return limit_mysql(database, arena, shape, error);
    case PRODUCT_POSTGRES:
        return limit_postgres(database, arena, shape, error);
    case PRODUCT_SQLITE:
        return limit_sqlite(database, &name, arena, shape, error);
    default:
        return true;
    }
}

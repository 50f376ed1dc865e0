/* Tables, and how PostgreSQL's types map to weir's. */
#include "data/sql_text/sql_tokens.h"
#include "io/db/postgres/postgres.h"

#include <stdlib.h>

enum { MODIFIER_OFFSET = 4, FRACTION_DIGITS = 6, SHORT_TEXT = 1000 };

/* Any other type is text. */
static const struct builtin_type {
    enum postgres_type native;
    enum weir_kind kind;
    const char *name; /* NULL for the dialect's name for the kind */
} builtin_types[] = {
    {PG_TEXT, WEIR_TEXT, NULL},           {PG_VARCHAR, WEIR_TEXT, "varchar"},
    {PG_CHAR, WEIR_TEXT, "char"},         {PG_INT8, WEIR_INT, NULL},
    {PG_INT4, WEIR_INT, "integer"},       {PG_INT2, WEIR_INT, "smallint"},
    {PG_NUMERIC, WEIR_DECIMAL, NULL},     {PG_FLOAT8, WEIR_FLOAT, NULL},
    {PG_FLOAT4, WEIR_FLOAT, "real"},      {PG_BOOL, WEIR_BOOL, NULL},
    {PG_DATE, WEIR_DATE, NULL},           {PG_TIME, WEIR_TIME, NULL},
    {PG_TIMESTAMP, WEIR_TIMESTAMP, NULL}, {PG_TIMESTAMPTZ, WEIR_TIMESTAMP, "timestamptz"},
    {PG_BYTEA, WEIR_BYTES, NULL},
};

/* A numeric with no stated precision, or more than a decimal has, is read as text. */
static void size_numeric(struct database_column *column, int modifier, struct weir_arena *arena)
{
    int precision = (modifier - MODIFIER_OFFSET) >> 16, scale = (modifier - MODIFIER_OFFSET) & 0xFFFF;
    if (modifier < 0 || precision > WEIR_MAX_PRECISION || scale > precision) {
        column->type = TYPE_OF(WEIR_TEXT);
        column->holds_numerals = true;
        column->max_decimals = modifier < 0 ? SIZE_MAX : scale > 1000 ? 0 : (size_t)scale;
        return;
    }
    column->type = (struct weir_type){.kind = WEIR_DECIMAL, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
    column->type_name = postgres_type_name(column->type, arena);
}

static struct database_column column_of_type(int native, int modifier, struct weir_arena *arena)
{
    struct database_column column = {.type_name = "text",
                                     .native = native,
                                     .single_precision = native == PG_FLOAT4,
                                     .is_padded = native == PG_CHAR,
                                     .is_guid = native == PG_UUID};
    WEIR_EACH (known, builtin_types, WEIR_COUNT(builtin_types)) {
        if ((int)known->native == native) {
            column.type = TYPE_OF(known->kind);
            column.type_name = known->name ? known->name : postgres_dialect.type_names[known->kind];
        }
    }
    if (native == PG_NUMERIC) {
        size_numeric(&column, modifier, arena);
    } else if ((native == PG_VARCHAR || native == PG_CHAR) && modifier > MODIFIER_OFFSET) {
        column.max_characters = (uint32_t)(modifier - MODIFIER_OFFSET);
        column.type_name = weir_arena_format(arena, "%s(%u)", column.type_name, column.max_characters);
    } else if (column.type.kind == WEIR_TIME || column.type.kind == WEIR_TIMESTAMP) {
        int digits = modifier < 0 ? FRACTION_DIGITS : MIN(modifier, FRACTION_DIGITS);
        column.tick_step = (int64_t)power_of_ten((unsigned)(TICK_DIGITS - digits));
        column.type_name = weir_arena_format(arena, "%s(%d)", column.type_name, digits);
    }
    return column;
}

bool postgres_column_for(const struct database *database, struct weir_type type, bool is_key, struct weir_arena *arena,
                         struct database_column *column)
{
    (void)database, (void)is_key;
    if (type.kind == WEIR_TIMESTAMPTZ) {
        *column = column_of_type(PG_TIMESTAMPTZ, -1, arena);
        return column->type_name != NULL;
    }
    type = type_travelling(type);
    *column = (struct database_column){.type = type, .type_name = postgres_type_name(type, arena)};
    WEIR_EACH (known, builtin_types, WEIR_COUNT(builtin_types))
        if (known->kind == type.kind && !column->native)
            column->native = (int)known->native;
    return column->type_name != NULL;
}

bool postgres_identify(struct database *database, struct weir_error *error)
{
    const struct postgres_channel *channel = postgres_main(database, error);
    const char *version = channel ? channel->pq->PQparameterStatus(channel->connection, "server_version") : NULL;
    database->product = weir_label_format("PostgreSQL %s", version ? version : "");
    return channel != NULL;
}

bool postgres_list_tables(struct database *database, struct weir_arena *arena, struct database_answer *names,
                          struct weir_error *error)
{
    static const char sql[] =
        "SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE n.nspname END, c.relname "
        "FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
        "WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'";
    struct database_answer parts = {0};
    bool done = postgres_ask(database, sql, arena, &parts, error);
    for (size_t i = 0; done && i < parts.count; i += 2)
        done = answer_add_table(names, arena, parts.cells[i], parts.cells[i + 1]);
    return done;
}

static bool describe_result(const struct libpq *pq, const PGresult *result, struct weir_arena *arena,
                            struct database_shape *shape)
{
    shape->count = (size_t)pq->PQnfields(result);
    shape->columns = WEIR_ARENA_NEW(arena, struct database_column, shape->count);
    for (int i = 0; shape->columns && i < (int)shape->count; i++) {
        struct database_column *column = &shape->columns[i];
        *column = column_of_type((int)pq->PQftype(result, i), pq->PQfmod(result, i), arena);
        column->may_be_long = pq->PQfsize(result, i) < 0 && column->native != PG_NUMERIC &&
                              (!column->max_characters || column->max_characters > SHORT_TEXT);
        column->name = weir_arena_text(arena, pq->PQfname(result, i));
        if (!column->name || !column->type_name)
            return false;
    }
    return shape->columns != NULL;
}

/* Nothing is run: the statement is only parsed. */
static bool describe_select(struct database *database, const char *sql, struct weir_arena *arena,
                            struct database_shape *shape, struct weir_error *error)
{
    struct postgres_channel *channel = sql ? postgres_main(database, error) : NULL;
    if (!channel ||
        !channel_complete(channel, channel->pq->PQsendPrepare(channel->connection, "", sql, 0, NULL), error))
        return false;
    const struct libpq *pq = channel->pq;
    PGresult *result = channel_finish(channel, pq->PQsendDescribePrepared(channel->connection, ""), error);
    bool done = result && describe_result(pq, result, arena, shape);
    pq->PQclear(result);
    return done;
}

bool postgres_describe_query(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                             struct database_shape *shape, struct weir_error *error)
{
    return describe_select(database, postgres_replace_markers(query, true, arena), arena, shape, error);
}

/* As it is spelt, or else in lower case, as SQL would take it without quotes. */
static bool find_table(struct database *database, const char *table, struct weir_arena *arena,
                       struct database_shape *shape, struct weir_error *error)
{
    static const char sql[] = "SELECT oid::regclass FROM pg_class WHERE oid = $1";
    struct database_answer found = {0};
    shape->sql_name =
        postgres_check_name(table, arena, error) ? database_quote_table(database, table, arena, error) : NULL;
    char *folded = shape->sql_name ? weir_arena_text(arena, shape->sql_name) : NULL;
    if (!folded || !postgres_ask_about(database, sql, shape->sql_name, arena, &found, error))
        return false;
    for (char *at = folded; *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    if (!found.count && !strchr(table, '"') && !postgres_ask_about(database, sql, folded, arena, &found, error))
        return false;
    shape->missing = !found.count;
    if (found.count)
        shape->sql_name = found.cells[0];
    return true;
}

bool postgres_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                             struct database_shape *shape, struct weir_error *error)
{
    /* A row that fits its page is short. */
    static const char sql[] =
        "SELECT attnotnull, (SELECT relkind <> 'r' OR relhassubclass OR pg_relation_size(reltoastrelid) > 0 "
        "FROM pg_class WHERE oid = $1) FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped "
        "ORDER BY attnum";
    struct database_answer facts = {0};
    if (!find_table(database, table, arena, shape, error))
        return false;
    if (shape->missing)
        return true;
    if (!describe_select(database, weir_arena_format(arena, "SELECT * FROM %s", shape->sql_name), arena, shape,
                         error) ||
        !postgres_ask_about(database, sql, shape->sql_name, arena, &facts, error))
        return false;
    for (size_t i = 0; i < MIN(shape->count, facts.count / 2); i++) {
        shape->columns[i].never_null = facts.cells[2 * i][0] == 't';
        shape->columns[i].may_be_long &= facts.cells[2 * i + 1][0] == 't';
    }
    return true;
}

bool postgres_examine(struct database *database, const char *table, struct weir_arena *arena, int64_t *rows,
                      struct database_answer *indexed, struct weir_error *error)
{
    static const char size[] = "SELECT reltuples::bigint FROM pg_class WHERE oid = $1";
    static const char indexes[] = "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid "
                                  "AND attnum = indkey[0] WHERE indrelid = $1 AND indisvalid AND indpred IS NULL";
    struct database_shape shape = {0};
    struct database_answer estimate = {0};
    if (!find_table(database, table, arena, &shape, error) ||
        !postgres_ask_about(database, size, shape.sql_name, arena, &estimate, error))
        return false;
    *rows = estimate.count ? strtoll(estimate.cells[0], NULL, 10) : -1;
    return postgres_ask_about(database, indexes, shape.sql_name, arena, indexed, error);
}

static bool check_clock_defaults(struct database *database, const char *sql, struct span table,
                                 struct weir_error *error)
{
    static const char defaults[] =
        "SELECT attname FROM pg_attribute JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum WHERE attrelid = $1 "
        "AND atttypid IN ('timestamp'::regtype, 'date'::regtype, 'time'::regtype) "
        "AND pg_get_expr(adbin, adrelid) ~* 'now\\(|timestamp\\(|current_|localtime' "
        "AND pg_get_expr(adbin, adrelid) !~* 'time ?zone'";
    struct weir_arena arena = {.memory = database->session->memory};
    struct database_answer columns = {0};
    const char *name = weir_arena_copy(&arena, table.bytes, table.length),
               *zone = postgres_link_of(database)->zone.text;
    bool is_right = name && postgres_ask_about(database, defaults, name, &arena, &columns, error);
    for (size_t i = 0; is_right && i < columns.count; i++)
        is_right = text_may_name(sql, columns.cells[i]) ||
                   weir_fail(error,
                             "your SQL runs in UTC, so the default of %s.%s would not be the time in %s, as it is for "
                             "the database's other clients; give that column now() AT TIME ZONE '%s'",
                             name, columns.cells[i], zone, zone);
    weir_arena_clear(&arena);
    return is_right;
}

bool postgres_check_clock_defaults(struct database *database, const char *sql, struct weir_error *error)
{
    struct scanner scanner = {database->driver->syntax, sql, sql};
    if (!postgres_link_of(database)->zone.text[0])
        return true;
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        if (IS_WORD(token, "SET") && IS_WORD(sql_peek(scanner), "TIME", "TIMEZONE", "LOCAL") &&
            strcasestr(token.start, "zone"))
            return true; /* the SQL chooses its own */
        if (!IS_WORD(token, "INSERT") || !IS_WORD(sql_next_token(&scanner), "INTO"))
            continue;
        struct token first = sql_next_token(&scanner), last = first;
        while (*(token = sql_next_token(&scanner)).start == '.' || (token.start == last.end && last.end[-1] == '.'))
            last = token;
        if ((*token.start == '(' || IS_WORD(token, "DEFAULT", "AS")) &&
            !check_clock_defaults(database, sql, (struct span){first.start, (size_t)(last.end - first.start)}, error))
            return false;
    }
    return true;
}

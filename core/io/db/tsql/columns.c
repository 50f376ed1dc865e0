#include "data/values/timestamptz.h"
#include "io/db/tsql/tsql.h"

#include <iconv.h>
#include <stdlib.h>

enum { UTF8_CODE_PAGE = 65001 };

const char *tsql_type_name(struct weir_type type, struct weir_arena *arena)
{
    return type.kind == WEIR_TIMESTAMPTZ ? "datetimeoffset(7)" : dialect_type_name(&tsql_dialect, type, arena);
}

static int64_t midnight_of(unsigned year, unsigned month, unsigned day)
{
    return days_from_civil((struct civil_date){year, month, day}) * TICKS_PER_DAY;
}

/* It counts 300ths of a second, which come back as milliseconds that end in 0, 3 or 7. */
bool tsql_datetime_holds(int64_t ticks)
{
    int64_t since = ticks - midnight_of(1753, 1, 1), last_digit = since / TICKS_PER_MILLISECOND % 10;
    return since >= 0 && since % TICKS_PER_MILLISECOND == 0 && (last_digit == 0 || last_digit == 3 || last_digit == 7);
}

bool holds_old_datetime(const struct database_column *column, const struct value *value)
{
    (void)column;
    return tsql_datetime_holds((int64_t)value->integer);
}

bool holds_smalldatetime(const struct database_column *column, const struct value *value)
{
    (void)column;
    return value->integer >= midnight_of(1900, 1, 1) && value->integer < midnight_of(2079, 6, 7) &&
           value->integer % (60 * TICKS_PER_SECOND) == 0;
}

bool holds_datetimeoffset(const struct database_column *column, const struct value *value)
{
    (void)column;
    int offset = timestamptz_offset(value->integer);
    return offset % 60 == 0 && abs(offset) <= 14 * 3600;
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

bool tsql_object_of(const struct database *database, const char *table, struct weir_arena *arena,
                    struct tsql_object *object, struct weir_error *error)
{
    struct sql_table_name name;
    const char *sql_name = database_quote_table(database, table, arena, error);
    if (!sql_name || !sql_split_table_name(table, arena, &name, error))
        return false;
    bool is_temporary = name.parts[name.count - 1][0] == '#';
    const char *home = is_temporary ? "tempdb" : name.count == 3 ? database_quote(database, arena, *name.parts) : NULL;
    *object = (struct tsql_object){
        .home = home ? weir_format(arena, "%s.", home) : "",
        .name = quote_string(arena,
                             weir_format(arena, "%s%s", is_temporary && name.count == 1 ? "tempdb.." : "", sql_name)),
        .is_linked = name.count == WEIR_COUNT(name.parts)};
    return !arena->exhausted;
}

bool tsql_find_missing(struct database *database, const char *table, struct weir_arena *arena,
                       struct database_shape *shape, struct weir_error *error)
{
    struct database_answer missing = {0};
    struct tsql_object object;
    bool asked = tsql_object_of(database, table, arena, &object, error) &&
                 (object.is_linked || database_query(database, arena, &missing, error,
                                                     "SELECT 1 WHERE object_id(N%s) IS NULL", object.name));
    shape->missing = missing.count > 0;
    return asked;
}

bool tsql_limit_table(struct database *database, const char *table, struct weir_arena *arena,
                      struct database_shape *shape, bool (*has_code_page)(const struct database_column *column),
                      struct weir_error *error)
{
    enum { NAME, IS_IDENTITY, CODE_PAGE, FIELDS };
    struct database_answer rows = {0};
    struct tsql_object object;
    if (!tsql_object_of(database, table, arena, &object, error) ||
        !database_query(database, arena, &rows, error,
                        "SELECT name, is_identity, CAST(collationproperty(collation_name, 'CodePage') AS int) "
                        "FROM %ssys.columns WHERE object_id = object_id(N%s) ORDER BY column_id",
                        object.home, object.name))
        return false;
    const uint8_t *repertoire = NULL;
    long last_page = -1;
    for (size_t i = 0; i < shape->count; i++) {
        struct database_column *column = &shape->columns[i];
        struct column_limits *limits = &column->limits;
        const char *const *row = catalog_row_for(&rows, FIELDS, shape, i);
        long page = row ? strtol(row[CODE_PAGE], NULL, 10) : 0;
        limits->is_identity = row && *row[IS_IDENTITY] == '1';
        if (!has_code_page(column))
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

bool tsql_ask_about_column(struct database *database, const char *fact, const char *name, const char *sql,
                           struct weir_arena *arena, struct database_answer *answer, struct weir_error *error)
{
    struct weir_text words = {.memory = arena->memory};
    struct scanner scanner = {database->driver->syntax, sql, sql};
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        const char *word = sql_token_name(arena, token);
        words.failed |= !word;
        weir_text_format(&words, "/%s/", word ? word : "");
    }
    return database_query(database, arena, answer, error,
                          "SELECT DISTINCT %s FROM sys.columns WHERE lower(name) = lower(N%s) AND "
                          "charindex('/' + lower(object_name(object_id)) + '/', lower(N%s)) > 0",
                          fact, quote_string(arena, name), quote_string(arena, weir_text_finish(&words, arena)));
}

static bool limit_stored(struct database_writer *writer, struct database_target *target, struct token name,
                         struct weir_error *error)
{
    static const char fact[] = "CASE WHEN type_name(system_type_id) IN ('char', 'varchar', 'text') "
                               "THEN CAST(collationproperty(collation_name, 'CodePage') AS int) END";
    struct database_answer pages = {0};
    if (!name.start || target->column.type.kind != WEIR_TEXT || target->parameter)
        return true;
    if (!tsql_ask_about_column(writer->database, fact, sql_token_name(&writer->arena, name), writer->statement.text,
                               &writer->arena, &pages, error))
        return false;
    long page = pages.count == 1 ? strtol(pages.cells[0], NULL, 10) : 0;
    if (!page || page == UTF8_CODE_PAGE)
        return true;
    target->column.type_name = "varchar";
    return (target->column.limits.repertoire = repertoire_of(page, &writer->arena)) != NULL;
}

/* Follows SET a = ?, and INSERT INTO t (a, b) VALUES (?, ?), whose list of names `listed` goes through again. */
bool tsql_limit_stored_text(struct database_writer *writer, struct weir_error *error)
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

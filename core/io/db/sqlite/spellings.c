/* SQLite has no type for a date or time. It compares their text, in which 2026-01-31T08:00 is later than
 * 2026-01-31 12:00:00. So before a statement runs, the columns that its markers meet are looked at. Where their text
 * would mislead, the marker is given a collation that compares by value, at the price of the column's index. */
#include "data/values/format.h"
#include "data/values/type_def.h"
#include "io/db/exact.h"
#include "io/db/sqlite/markers.h"
#include "io/db/sqlite/sqlite.h"

#include <stdio.h>
#include <strings.h>

#define BY_VALUE " COLLATE weir_moment"

static bool read_as(enum weir_kind kind, struct span text, struct value *value)
{
    struct weir_error ignored;
    return cell_to_value((struct cell){.tag = TAG_TEXT, .span = text}, TYPE_OF(kind), NULL, value, &ignored) &&
           !value->is_null;
}

/* Spells a date or timestamp as weir writes the latter, and a time as it writes one. Other text is left as it is. */
static bool respell_ticks(struct span *text, char *room)
{
    struct value value;
    enum weir_kind kind = read_as(WEIR_TIMESTAMP, *text, &value) ? WEIR_TIMESTAMP : WEIR_TIME;
    if (kind == WEIR_TIME && !read_as(WEIR_TIME, *text, &value))
        return false;
    *text = cell_from_value(TYPE_OF(kind), &value, room).span;
    return true;
}

/* The same, and nanoseconds too, whose fraction is set aside meanwhile. */
static bool respell(struct span *text, char *room)
{
    if (respell_ticks(text, room))
        return true;
    char copy[FORMAT_ROOM / 4 * 3], rest[sizeof copy];
    snprintf(copy, sizeof copy, "%.*s", (int)MIN(text->length, sizeof copy), text->bytes);
    char *point = strrchr(copy, '.');
    size_t digits = point ? strspn(point + 1, "0123456789") : 0;
    if (digits <= TICK_DIGITS || text->length >= sizeof copy)
        return false;
    snprintf(rest, sizeof rest, "%.*s", (int)digits + 1, point);
    memmove(point, point + 1 + digits, strlen(point + digits));
    struct span whole = text_cell(copy).span;
    if (!respell_ticks(&whole, room))
        return false;
    *text = (struct span){room,
                          whole.length + (size_t)snprintf(room + whole.length, FORMAT_ROOM - whole.length, "%s", rest)};
    while (room[text->length - 1] == '0')
        text->length--;
    return true;
}

static int compare_by_value(struct span left, struct span right)
{
    char left_room[FORMAT_ROOM], right_room[FORMAT_ROOM];
    respell(&left, left_room);
    respell(&right, right_room);
    return spans_compare(left, right);
}

static int collate(void *context, int left_length, const void *left, int right_length, const void *right)
{
    (void)context;
    return compare_by_value((struct span){left, (size_t)left_length}, (struct span){right, (size_t)right_length});
}

int sqlite_add_datetime_collation(sqlite3 *handle)
{
    return sqlite3_create_collation(handle, "weir_moment", SQLITE_UTF8, NULL, collate);
}

/* Text with no digit, such as n/a, is no date in any spelling. */
bool sqlite_is_unread_datetime(struct cell cell)
{
    char room[FORMAT_ROOM];
    if (cell.tag != TAG_TEXT)
        return cell.tag != TAG_NULL;
    bool has_digit = false;
    for (size_t i = 0; i < cell.span.length; i++)
        has_digit |= is_digit(cell.span.bytes[i]);
    return has_digit && !respell(&cell.span, room);
}

static bool starts_with_iso_date(struct span text)
{
    return text.length >= strlen("2026-01-31") && text.bytes[4] == '-' && text.bytes[7] == '-';
}

bool sqlite_marker_is_datetime(const struct sql_marker *marker)
{
    const struct weir_parameter *parameter = marker->parameter;
    char room[FORMAT_ROOM];
    if (!parameter || parameter->is_null || marker->place == PLACE_ANY)
        return false;
    struct span text = text_cell(parameter->value).span;
    return parameter->is_typed ? type_def_of(parameter->type)->is_datetime
                               : starts_with_iso_date(text) && respell(&text, room);
}

/* ---- Scanning one column */

struct column_scan {
    struct database *database;
    struct database_writer *writer; /* of a command, or NULL */
    const struct sql_marker *marker;
    struct weir_type type; /* of the marker */
    bool is_datetime;
    const char *table, *column;
    bool knows_datetimes; /* the marker or the column declares that it holds them */
    bool found_column, misleads;
    struct weir_error *error;
};

static bool fail_stored(const struct column_scan *scan, struct cell cell, const char *advice)
{
    struct weir_text text = {.memory = scan->database->session->memory};
    cell_append(&text, cell);
    weir_fail(scan->error, "%s.%s holds %s %s, which SQLite would compare wrongly with :%s; %s", scan->table,
              scan->column, cell.tag < TAG_TEXT ? "the number" : "the text",
              weir_excerpt(weir_text_string(&text), text.length).text, scan->marker->name, advice);
    weir_text_free(&text);
    return false;
}

/* A command's column may bring any value, and so may date() and datetime(). */
static bool has_one_value(const struct sql_marker *marker)
{
    return marker->parameter && !marker->dated_column;
}

/* With one value, only its own comparisons count. */
static bool text_misleads(const struct column_scan *scan, struct span stored)
{
    char room[FORMAT_ROOM];
    struct value value;
    if (has_one_value(scan->marker)) {
        struct span given = text_cell(scan->marker->parameter->value).span;
        return spans_compare(stored, given) != compare_by_value(stored, given) ||
               (scan->type.kind != WEIR_TIME && !starts_with_iso_date(stored));
    }
    return !read_as(scan->type.kind, stored, &value) ||
           spans_compare(stored, cell_from_value(scan->type, &value, room).span) != 0;
}

static bool check_datetime(struct column_scan *scan, struct cell cell)
{
    char room[FORMAT_ROOM];
    if (sqlite_is_unread_datetime(cell) && (scan->knows_datetimes || cell.tag != TAG_TEXT))
        return fail_stored(scan, cell, "convert the column in the SQL, as datetime(x, 'unixepoch') does seconds");
    struct span respelt = cell.span;
    if (cell.tag != TAG_TEXT || !text_misleads(scan, cell.span) || !respell(&respelt, room))
        return true;
    scan->misleads = true;
    return !scan->marker->is_listed || fail_stored(scan, cell, "write = and OR in place of IN");
}

/* A column with no type converts nothing, so 7 and '7' differ. No column makes a number of 'true'. */
static bool check_kind(const struct column_scan *scan, struct cell cell)
{
    struct value value;
    bool is_other_kind =
        !sqlite_marker_is_number(scan->marker)
            ? cell.tag == TAG_INTEGER || cell.tag == TAG_REAL
            : cell.tag == TAG_TEXT &&
                  (scan->type.kind == WEIR_BOOL ? read_as(WEIR_BOOL, cell.span, &value) : looks_like_number(cell.span));
    return !is_other_kind || fail_stored(scan, cell, "give both one type, or CAST the column");
}

/* Of dates that begin with their year, only those within a zone's offset of the parameter can fall on its wrong side.
 * Any other way to store them shows in the least or the greatest. An index finds all these at once. */
static const char *select_values(const struct column_scan *scan, struct weir_arena *arena)
{
    const char *table = database_quote(scan->database, arena, scan->table);
    const char *column = database_quote(scan->database, arena, scan->column);
    if (!table || !column)
        return NULL;
    if (!scan->is_datetime) /* numbers sort before text */
        return weir_arena_format(arena, "SELECT %s FROM %s WHERE %s %s ''", column, table, column,
                                 sqlite_marker_is_number(scan->marker) ? ">=" : "<");
    if (!has_one_value(scan->marker) || scan->type.kind == WEIR_TIME)
        return weir_arena_format(arena, "SELECT %s FROM %s", column, table);
    return weir_arena_format(
        arena,
        "WITH weir_values(v) AS NOT MATERIALIZED (SELECT %s FROM %s) SELECT min(v) FROM weir_values WHERE v <> '' "
        "UNION ALL SELECT max(v) FROM weir_values WHERE v < ':' UNION ALL SELECT max(v) FROM weir_values UNION ALL "
        "SELECT v FROM weir_values WHERE v >= date(substr(?1, 1, 10), '-1 day') AND v < "
        "ifnull(date(substr(?1, 1, 10), '+2 days'), ':')",
        column, table);
}

static bool scan_values(struct column_scan *scan)
{
    struct database *database = scan->database;
    sqlite3_stmt *select = sqlite_compile(database, select_values(scan, &sqlite_link_of(database)->arena), scan->error);
    bool suits = select && sqlite_begin_reading(database, scan->error);
    if (suits && sqlite3_bind_parameter_count(select))
        sqlite_bind_cell(select, 1, text_cell(scan->marker->parameter->value));
    int status = SQLITE_DONE;
    while (suits && (status = sqlite3_step(select)) == SQLITE_ROW) {
        struct cell cell = sqlite_cell_of(sqlite3_column_value(select, 0));
        suits = scan->is_datetime ? check_datetime(scan, cell) : check_kind(scan, cell);
    }
    suits = suits && (status == SQLITE_DONE || sqlite_fail(database, scan->error));
    sqlite3_finalize(select);
    return suits;
}

static bool scan_column(struct column_scan *scan)
{
    static const char sql[] = "SELECT part.name, part.type, whole.type = 'table' "
                              "FROM pragma_table_xinfo(?1) AS part, pragma_table_list(?1) AS whole";
    struct database_answer columns = {0};
    struct weir_arena *arena = &sqlite_link_of(scan->database)->arena;
    if (!sqlite_ask_about(scan->database, sql, scan->table, arena, &columns, scan->error))
        return false;
    size_t at = 0;
    while (at < columns.count && strcasecmp(columns.cells[at], scan->column) != 0)
        at += 3;
    if (at == columns.count)
        return true;
    struct database_column column = sqlite_column_declared_as(columns.cells[at + 1]);
    bool is_table = columns.cells[at + 2][0] == '1', misled = scan->misleads;
    if (!scan->is_datetime)
        return !is_table || (sqlite_column_has_type(&column) && scan->type.kind != WEIR_BOOL) || scan_values(scan);
    scan->found_column = true;
    scan->knows_datetimes = type_def_of(scan->type)->is_datetime || type_def_of(column.type)->is_datetime;
    scan->misleads = false;
    if (!scan_values(scan))
        return false;
    bool wants_index = scan->misleads && is_table && scan->writer && !scan->marker->parameter;
    scan->misleads |= misled;
    const char *name = wants_index ? database_quote(scan->database, arena, scan->column) : NULL;
    return !wants_index ||
           (name && sqlite_plan_index(scan->writer, scan->table, weir_arena_format(arena, "%s" BY_VALUE, name)));
}

/* ---- A statement */

static bool may_meet_other_kind(const struct column_scan *scan)
{
    const struct weir_parameter *parameter = scan->marker->parameter;
    return scan->marker->place == PLACE_COLUMN && scan->type.kind != WEIR_BYTES &&
           (!parameter || scan->type.kind != WEIR_TEXT || looks_like_number(text_cell(parameter->value).span));
}

static bool is_listed_before(const struct database_answer *reads, size_t read)
{
    for (size_t i = 0; i < read; i += 2)
        if (strcmp(reads->cells[i + 1], reads->cells[read + 1]) == 0 &&
            strcmp(reads->cells[i], reads->cells[read]) == 0)
            return true;
    return false;
}

/* A name may stand for any of the columns so called that the statement reads. */
static bool scan_columns(struct column_scan *scan, const struct database_answer *reads)
{
    const struct sql_marker *marker = scan->marker;
    const char *names[] = {marker->dated_column ? marker->dated_column : marker->columns[0], marker->columns[1]};
    WEIR_EACH (name, names, WEIR_COUNT(names)) {
        for (size_t read = 0; *name && read < reads->count; read += 2) {
            scan->table = reads->cells[read];
            scan->column = reads->cells[read + 1];
            if (strcasecmp(scan->column, *name) == 0 && !is_listed_before(reads, read) && !scan_column(scan))
                return false;
        }
    }
    return true;
}

bool sqlite_fit_statement(struct database *database, struct database_writer *writer, struct sql_statement *statement,
                          struct weir_arena *arena, struct weir_error *error)
{
    struct database_answer reads = {0};
    struct weir_text sql = {.memory = arena->memory};
    size_t copied = 0;
    bool fits = !statement->marker_count || sqlite_list_reads(database, statement->text, &reads, error);
    for (size_t i = 0; fits && i < statement->marker_count; i++) {
        struct sql_marker *marker = &statement->markers[i];
        struct column_scan scan = {.database = database, .writer = writer, .marker = marker, .error = error};
        scan.type = marker->parameter ? marker->parameter->type
                    : writer          ? writer->write->schema.fields[writer->targets[i].field].type
                                      : TYPE_OF(WEIR_TEXT);
        if (marker->dated_column) /* SQLite passes a marker's collation on to the function's result */
            scan.type = TYPE_OF(marker->is_in_datetime ? WEIR_TIMESTAMP : WEIR_DATE);
        bool is_compared = marker->place != PLACE_ANY || marker->dated_column;
        scan.is_datetime = sqlite_marker_is_datetime(marker) || (type_def_of(scan.type)->is_datetime && is_compared);
        fits = !(scan.is_datetime || may_meet_other_kind(&scan)) || scan_columns(&scan, &reads);
        weir_text_append(&sql, statement->text + copied, marker->offset + 1 - copied);
        copied = marker->offset + 1;
        marker->offset = sql.length - 1;
        bool meets_column = marker->place == PLACE_COLUMN || marker->dated_column;
        if (scan.is_datetime && (scan.misleads || !scan.found_column || !meets_column))
            weir_text_add(&sql, BY_VALUE);
    }
    if (!fits || (sql.length == copied && !sql.failed)) {
        weir_text_free(&sql);
        return fits;
    }
    weir_text_add(&sql, statement->text + copied);
    statement->text = weir_text_finish(&sql, arena);
    return statement->text != NULL;
}

bool sqlite_fit_query(struct database *database, struct sql_statement *query, struct weir_arena *arena,
                      struct weir_error *error)
{
    return sqlite_fit_statement(database, NULL, query, arena, error);
}

/* Where rows enter a database's SQL: tables and queries. */
#include "data/values/parse.h"
#include "io/db/sqlite/markers.h"
#include "sql/translation.h"

#include "io/db/exact.h"

#include <string.h>

/* PostgreSQL's numbers for its two types of plain text. */
enum { TEXT_OID = 25, VARCHAR_OID = 1043 };

struct database *database_at_hand(struct translation *translation)
{
    enum weir_sql_dialect own;
    struct weir_error ignored;
    const char *connection = translation->part->connection;
    if (!translation->sessions || !connection_dialect(translation->plan, connection, &own) ||
        own != translation->dialect)
        return NULL;
    return database_get(translation->sessions, connection, &ignored);
}

const char *table_as_written(struct translation *translation, const char *table)
{
    struct sql_table_name name;
    struct weir_error ignored;
    if (translation->dialect == WEIR_SQL_SQLITE || !sql_split_table_name(table, translation->arena, &name, &ignored))
        return sql_identifier(translation, table);
    struct sql_list parts = {0};
    for (size_t index = 0; index < name.count; index++)
        sql_list_add(translation, &parts, sql_identifier(translation, name.parts[index]));
    return sql_joined(translation, &parts, ".");
}

static const char *sqlite_parameter(struct translation *translation, const struct sql_marker *marker)
{
    struct cell cell;
    sqlite_parameter_cell(marker, &cell, &(struct weir_error){0});
    if (cell.tag == TAG_TEXT)
        return sql_text(translation, marker->parameter->value);
    return cell.tag == TAG_REAL ? sql_literal(translation, TYPE_OF(WEIR_FLOAT), &(struct value){.real = cell.real})
                                : sql_literal(translation, TYPE_OF(WEIR_INT), &(struct value){.integer = cell.integer});
}

/* `database` may be NULL. Otherwise the SQL is a query, and is fitted to it as the engine's would be. */
static const char *fill_parameters(struct translation *translation, const char *sql, struct database *database)
{
    const struct database_driver *driver = translation->dialect == WEIR_SQL_SQLITE ? &sqlite_driver : &postgres_driver;
    struct sql_statement statement;
    struct weir_error error = {0};
    if (!database_mark_parameters(driver, translation->plan, sql, translation->arena, &statement, &error))
        return sql_refuse(translation, "%s", weir_error_text(&error));
    const char *written = statement.text;
    if (database && statement.marker_count && driver->fit_query &&
        !driver->fit_query(database, &statement, translation->arena, &error))
        return sql_refuse(translation, "%s", weir_error_text(&error));
    if (!has_engine(translation) && strcmp(written, statement.text) != 0)
        return sql_refuse(translation, "its query compares dates that are stored in several spellings");
    struct weir_text text = {.memory = translation->arena->memory};
    size_t copied = 0;
    for (size_t i = 0; i < statement.marker_count; i++) {
        const struct sql_marker *marker = &statement.markers[i];
        struct value value = parameter_value(marker->parameter);
        weir_text_append(&text, statement.text + copied, marker->offset - copied);
        weir_text_format(&text, " %s ",
                         driver == &sqlite_driver ? sqlite_parameter(translation, marker)
                                                  : sql_literal(translation, marker->parameter->type, &value));
        copied = marker->offset + 1;
    }
    weir_text_add(&text, statement.text + copied);
    return sql_keep(translation, &text);
}

const char *sql_with_parameters(struct translation *translation, const char *sql)
{
    return fill_parameters(translation, sql, NULL);
}

/* ---- Reading */

static void doubt_stored(struct translation *translation, const char *doubt, const struct weir_field *field)
{
    probe_doubt(translation, NULL, doubt,
                sql_format(translation, "%s: a value is not stored as a plain %s", field->name,
                           weir_type_label(field->type).text));
}

/* A decimal is stored as a float, or as text if its type is too long for one. */
static const char *sqlite_decimal(struct translation *translation, const char *stored, const struct weir_field *field)
{
    struct weir_type type = field->type;
    const char *unit =
        sql_literal(translation, TYPE_OF(WEIR_INT), &(struct value){.integer = power_of_ten(type.scale)});
    const char *digits = SQL_FILL(translation, "CAST(round($1 * $2) AS INTEGER)", stored, unit);
    const char *doubt = SQL_FILL(translation, "typeof($1) IN ('text', 'blob') OR $2 / $3.0 <> $1 OR abs($2) >= 1e15",
                                 stored, digits, unit);
    if (type.precision > FLOAT_DIGITS) {
        const char *from_text = SQL_FILL(translation, "CAST(replace($1, '.', '') AS INTEGER)", stored);
        doubt = SQL_FILL(translation, "iif(typeof($1) = 'text', $2 <> $1, $3)", stored,
                         sql_exported(translation, from_text, type, false), doubt);
        digits = SQL_FILL(translation, "iif(typeof($1) = 'text', $2, $3)", stored, from_text, digits);
    }
    doubt_stored(translation, doubt, field);
    return sql_fitted(translation, NULL, (struct sql_value){digits, type, field->name}, type);
}

/* Any SQLite column may hold any value. */
static const char *sqlite_value(struct translation *translation, const char *stored, const struct weir_field *field)
{
    static const char *const doubts[WEIR_KIND_COUNT] = {
        [WEIR_TEXT] = "typeof($1) NOT IN ('text', 'null') OR instr(CAST($1 AS BLOB), x'00')",
        [WEIR_INT] = "typeof($1) NOT IN ('integer', 'null')",
        [WEIR_FLOAT] = "typeof($1) NOT IN ('real', 'null') AND NOT (typeof($1) = 'integer' AND abs($1) < 1e15)",
        [WEIR_BOOL] = "typeof($1) NOT IN ('integer', 'null') OR $1 NOT IN (0, 1)",
        [WEIR_BYTES] = "typeof($1) NOT IN ('blob', 'null')",
    };
    enum weir_kind kind = field->type.kind;
    if (kind == WEIR_DECIMAL)
        return sqlite_decimal(translation, stored, field);
    doubt_stored(translation,
                 SQL_FILL(translation, doubts[kind] ? doubts[kind] : "typeof($1) NOT IN ('text', 'null')", stored),
                 field);
    if (!doubts[kind])
        sql_convert(translation, NULL, (struct sql_value){stored, TYPE_OF(WEIR_TEXT), field->name}, field->type);
    /* SQLite does not look whether text is UTF-8. On weir's own connections, weir_key gives NULL for any other. */
    if (kind == WEIR_TEXT && has_engine(translation))
        doubt_stored(translation,
                     sql_format(translation, "%s GLOB '*[^ -~]*' AND weir_key(%s, %d, 0, 0, 0, 0) IS NULL", stored,
                                stored, WEIR_TEXT),
                     field);
    /* A cast sheds the column's affinity, by which a date would be compared with the text 2026 as with a number. */
    if (kind == WEIR_INT || kind == WEIR_BOOL)
        return stored;
    return sql_collated(translation, sql_cast(translation, stored, field->type),
                        doubts[kind] ? field->type : TYPE_OF(WEIR_TEXT));
}

bool is_plain_text(const struct database_column *column)
{
    return column->native == TEXT_OID || column->native == VARCHAR_OID;
}

/* `column` is NULL if the server was not asked; it is then taken to have the declared type. */
static const char *postgres_value(struct translation *translation, const char *stored, const struct weir_field *field,
                                  const struct database_column *column)
{
    static const char *const doubts[WEIR_KIND_COUNT] = {
        [WEIR_DECIMAL] = "$1 = 'NaN'",
        [WEIR_DATE] = "$1 NOT BETWEEN '0001-01-01' AND '9999-12-31'",
        [WEIR_TIME] = "$1 = '24:00:00'",
        [WEIR_TIMESTAMP] = "$1 NOT BETWEEN '0001-01-01' AND '9999-12-31 23:59:59.999999'",
    };
    struct weir_type type = field->type, native = column ? column->type : type;
    if (native.kind == WEIR_TEXT || type.kind == WEIR_TEXT) {
        /* concat gives a value as the server would send it, where a cast may not. */
        const char *form =
            column && is_plain_text(column) ? "CAST($1 AS text)" : "CASE WHEN num_nulls($1) = 0 THEN concat($1) END";
        struct sql_value text = {sql_collated(translation, SQL_FILL(translation, form, stored), TYPE_OF(WEIR_TEXT)),
                                 TYPE_OF(WEIR_TEXT), field->name};
        return sql_convert(translation, NULL, text, type);
    }
    if (!weir_types_equal(native, type) || (column && column->single_precision))
        return sql_convert(
            translation, NULL,
            (struct sql_value){sql_cast(translation, stored, TYPE_OF(WEIR_TEXT)), TYPE_OF(WEIR_TEXT), field->name},
            type);
    const char *value = sql_cast(translation, stored, type);
    if (doubts[type.kind])
        doubt_stored(translation, SQL_FILL(translation, doubts[type.kind], value), field);
    return value;
}

/* A row id serves as it is, and then needs no sort. PostgreSQL counts whole rows, so that it reads them as it would for
 * the engine, and not in the order of an index that has just the columns which this statement needs. */
static const char *row_number(struct translation *translation, const char *stored_order)
{
    if (!stored_order)
        return sql_pick(translation, "row_number() OVER ()", "count(t.*) OVER (ROWS UNBOUNDED PRECEDING)", "");
    return SQL_FILL(translation, strchr(stored_order, '"') ? "row_number() OVER (ORDER BY $1)" : "t.$1", stored_order);
}

/* Without a stored order, ties come as the database happens to give them. So it is asked just what the engine would
 * ask. The OFFSET keeps SQLite from planning that anew. */
static const char *as_the_engine_reads(struct translation *translation, struct database_reader *reader,
                                       const char *source)
{
    struct sql_list columns = {0};
    struct weir_text keys = {.memory = translation->arena->memory};
    const struct database_read *read = reader->read;
    bool is_sqlite = translation->dialect == WEIR_SQL_SQLITE;
    /* SQLite's keys may call a function that only weir's own connections have. */
    if (!read->order.count || !reader->database || (is_sqlite && !has_engine(translation)))
        return is_sqlite ? SQL_FILL(translation, "(SELECT * FROM $1 LIMIT -1 OFFSET 0)", source) : source;
    for (size_t index = 0; index < read->schema.count; index++)
        sql_list_add(translation, &columns, sql_identifier(translation, reader_column(reader, index)->name));
    WEIR_EACH (key, read->order.keys, read->order.count) {
        weir_text_add(&keys, keys.length ? ", " : "");
        reader->database->driver->add_order_key(&keys, reader, key);
    }
    return SQL_FILL(translation, "(SELECT $1 FROM $2 AS t ORDER BY $3$4)", sql_joined(translation, &columns, ", "),
                    source, sql_keep(translation, &keys), is_sqlite ? " LIMIT -1 OFFSET 0" : "");
}

/* Leaves the reader's database NULL if it could not be asked. */
static void describe_read(struct translation *translation, struct database_reader *reader)
{
    const struct database_read *read = reader->read;
    struct database *database = database_at_hand(translation);
    struct weir_error ignored;
    reader->picks = WEIR_ARENA_NEW(translation->arena, size_t, read->schema.count + 1);
    bool is_known = database && reader->picks &&
                    database_describe(database, read, translation->arena, &reader->query, &reader->shape, &ignored);
    for (size_t index = 0; is_known && index < read->schema.count; index++)
        is_known =
            shape_find(&reader->shape, read->table, read->schema.fields[index].name, &reader->picks[index], &ignored);
    reader->database = is_known ? database : NULL;
}

/* Text is compared by its bytes, which go by code point only in UTF-8. */
static void refuse_other_encoding(struct translation *translation, struct database *database)
{
    struct database_answer encoding = {0};
    const char *sql = sql_pick(translation, "PRAGMA encoding", "SHOW server_encoding", "");
    if (database->driver->ask(database, sql, translation->arena, &encoding, &(struct weir_error){0}) &&
        encoding.count && strcmp(encoding.cells[0], sql_pick(translation, "UTF-8", "UTF8", "")) != 0)
        sql_refuse(translation, "its database holds text as %s, and not as UTF-8", encoding.cells[0]);
}

const struct relation *read_database(struct translation *translation, const struct database_read *read,
                                     const char *role)
{
    struct database_reader reader = {.read = read};
    describe_read(translation, &reader);
    if (reader.database)
        refuse_other_encoding(translation, reader.database);
    if (has_engine(translation) && !reader.shape.stored_order)
        refuse_varying_source(translation, reader.database, read);
    const char *source =
        !read->table ? sql_format(translation, "(\n%s\n  )", fill_parameters(translation, read->query, reader.database))
        : reader.database ? reader.shape.sql_name
                          : table_as_written(translation, read->table);
    struct query query = {0};
    for (size_t index = 0; index < read->schema.count; index++) {
        const struct weir_field *field = &read->schema.fields[index];
        const struct database_column *column = reader.database ? reader_column(&reader, index) : NULL;
        const char *stored =
            sql_format(translation, "t.%s", sql_identifier(translation, column ? column->name : field->name));
        query_add(translation, &query,
                  translation->dialect == WEIR_SQL_SQLITE ? sqlite_value(translation, stored, field)
                                                          : postgres_value(translation, stored, field, column),
                  sql_column(translation, &read->schema, index));
    }
    check_probes(translation, &(struct relation){.name = sql_format(translation, "%s AS t", source)});
    query_add_term(translation, &query, row_number(translation, reader.shape.stored_order), TYPE_OF(WEIR_INT), false);
    const char *from = sql_format(
        translation, "%s AS t", reader.shape.stored_order ? source : as_the_engine_reads(translation, &reader, source));
    const struct relation *rows =
        query_finish(translation, &query, read->order.count ? "rows" : role, &read->schema,
                     query_select(translation, &query, sql_format(translation, "FROM %s", from)));
    return read->order.count ? sorted_relation(translation, rows, &read->order, role) : rows;
}

void translate_db_source(struct translation *translation)
{
    /* Its config begins with this. */
    const struct database_read *read = translation->component->internal->config;
    translation->part->connection = read->connection;
    if (translation->has_fixed_dialect && translation->dialect == WEIR_SQL_SPARK)
        sql_refuse(translation, "Spark reads only CSV files here");
    else if (translation->only_connection && strcmp(translation->only_connection, read->connection) != 0)
        sql_refuse(translation, "it reads another connection, %s", read->connection);
    else if (!translation->has_fixed_dialect &&
             !connection_dialect(translation->plan, read->connection, &translation->dialect))
        sql_refuse(translation, "weir writes SQL for SQLite and PostgreSQL, and %s is neither", read->connection);
    if (translation->part->reason)
        return;
    const struct relation *rows = translation->part->outputs[0] = read_database(translation, read, "output");
    if (!read->order.count)
        check_claim(translation, rows, &translation->component->outputs[0].order);
}

/* Where rows enter a database's SQL: tables and queries. */
#include "components/common/table_sql.h"

#include "plan/registry.h"

#include <string.h>

const struct sql_dialect *connection_dialect(const struct weir_plan *plan, const char *connection)
{
    const struct connection_def *def = plan_connection_def(plan, connection);
    return def && def->driver ? def->driver->dialect : NULL;
}

struct database *current_database(struct translation *translation)
{
    struct weir_error ignored;
    const char *connection = translation->part->connection;
    if (!translation->sessions || connection_dialect(translation->plan, connection) != translation->dialect)
        return NULL;
    return database_get(translation->sessions, connection, &ignored);
}

const char *table_as_written(struct translation *translation, const char *table)
{
    struct sql_table_name name;
    struct weir_error ignored;
    if (translation->dialect->quirks->lacks_schemas ||
        !sql_split_table_name(table, translation->arena, &name, &ignored))
        return sql_identifier(translation, table);
    struct sql_list parts = {0};
    for (size_t index = 0; index < name.count; index++)
        sql_list_add(translation, &parts, sql_identifier(translation, name.parts[index]));
    return sql_joined(translation, &parts, ".");
}

/* A script may be in a dialect that its connection does not have, or that no driver has. */
static const struct database_driver *dialect_driver(const struct sql_dialect *dialect,
                                                    const struct database_driver *otherwise)
{
    for (const struct connection_def *const *def = all_connections; *def; def++)
        if ((*def)->driver && (*def)->driver->dialect == dialect)
            return (*def)->driver;
    return otherwise;
}

/* The value that the driver would bind. */
static const char *parameter_literal(struct translation *translation, const struct database_driver *driver,
                                     const struct sql_marker *marker)
{
    struct value value = parameter_value(marker->parameter);
    if (translation->dialect == &tsql_dialect && marker->parameter->type.kind == WEIR_TIMESTAMP &&
        has_engine(translation) && !value.is_null && value.integer % (TICKS_PER_SECOND / 100))
        return sql_refuse(translation, "as a constant, :%s would not equal a datetime", marker->name);
    if (!driver->bind_parameter || value.is_null)
        return sql_literal(translation, marker->parameter->type, &value);
    struct cell cell;
    driver->bind_parameter(marker, &cell, &(struct weir_error){0});
    if (cell.tag == TAG_TEXT)
        return sql_text(translation, marker->parameter->value);
    return cell.tag == TAG_REAL ? sql_literal(translation, TYPE_OF(WEIR_FLOAT), &(struct value){.real = cell.real})
                                : sql_literal(translation, TYPE_OF(WEIR_INT), &(struct value){.integer = cell.integer});
}

const char *sql_with_parameters(struct translation *translation, const char *sql, struct database *database)
{
    const struct database_driver no_driver = {.syntax = translation->dialect->tables->syntax};
    const struct database_driver *driver = dialect_driver(translation->dialect, &no_driver);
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
    for (size_t index = 0; index < statement.marker_count; index++) {
        sql_add_text_before(&text, &statement, index);
        weir_text_format(&text, " %s ", parameter_literal(translation, driver, &statement.markers[index]));
    }
    sql_add_text_before(&text, &statement, statement.marker_count);
    return weir_text_keep(&text, translation->arena);
}

/* ---- Reading */

/* The keys of the engine's own ORDER BY. */
static const char *engines_order(struct translation *translation, const struct database_reader *reader)
{
    struct weir_text keys = {.memory = translation->arena->memory};
    WEIR_EACH (key, reader->read->order.keys, reader->read->order.count) {
        weir_text_add(&keys, keys.length ? ", " : "");
        reader->database->driver->add_order_key(&keys, reader, key);
    }
    return weir_text_keep(&keys, translation->arena);
}

/* A row id serves as it is, and then needs no sort. */
static const char *row_number(struct translation *translation, const struct database_reader *reader)
{
    const char *stored_order = reader->shape.stored_order;
    if (!translation->dialect->tables->keep_row_order && reader->database && reader->read->order.count)
        return SQL_FILL(translation, "row_number() OVER (ORDER BY $1)", engines_order(translation, reader));
    if (!stored_order)
        return translation->dialect->tables->row_number;
    return SQL_FILL(translation, strchr(stored_order, '"') ? "row_number() OVER (ORDER BY $1)" : "t.$1", stored_order);
}

/* So does the key that a table is stored by, if it has one. Unlike a window, it lets a filter use an index. */
static struct database_answer find_row_key(struct translation *translation, const struct database_reader *reader)
{
    const char *form = translation->dialect->tables->row_key;
    if (!form || !reader->database || !reader->read->table || reader->read->order.count)
        return (struct database_answer){0};
    return ask_about(translation, reader->database, form, reader->shape.sql_name);
}

/* Without a stored order, ties come as the database happens to give them. So it is asked just what the engine would
 * ask. */
static const char *as_the_engine_reads(struct translation *translation, struct database_reader *reader,
                                       const char *source)
{
    struct sql_list columns = {0};
    const struct database_read *read = reader->read;
    const char *keep_order = translation->dialect->tables->keep_row_order;
    if (!keep_order)
        return source;
    if (!read->order.count || !reader->database ||
        (translation->dialect->quirks->orders_by_weir_key && !has_engine(translation)))
        return keep_order[0] ? SQL_FILL(translation, "(SELECT * FROM $1$2)", source, keep_order) : source;
    for (size_t index = 0; index < read->schema.count; index++)
        sql_list_add(translation, &columns, sql_identifier(translation, reader_column(reader, index)->name));
    return SQL_FILL(translation, "(SELECT $1 FROM $2 AS t ORDER BY $3$4)", sql_joined(translation, &columns, ", "),
                    source, engines_order(translation, reader), keep_order);
}

/* Leaves the reader's database NULL if it could not be asked. */
static void describe_read(struct translation *translation, struct database_reader *reader)
{
    const struct database_read *read = reader->read;
    struct database *database = current_database(translation);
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
    const struct sql_tables *tables = translation->dialect->tables;
    if (tables->encoding &&
        database->driver->ask(database, tables->encoding, translation->arena, &encoding, &(struct weir_error){0}) &&
        encoding.count && strcmp(encoding.cells[0], tables->utf8) != 0)
        sql_refuse(translation, "its database holds text as %s, and not as UTF-8", encoding.cells[0]);
}

const struct relation *sql_read_database(struct translation *translation, const struct database_read *read,
                                         const char *role)
{
    struct database_reader reader = {.read = read};
    describe_read(translation, &reader);
    if (reader.database)
        refuse_other_encoding(translation, reader.database);
    const struct sql_tables *tables = translation->dialect->tables;
    const char *obstacle = read->query && tables->subquery_obstacle ? tables->subquery_obstacle(read->query) : NULL;
    if (obstacle)
        sql_refuse(translation, "%s", obstacle);
    struct database_answer key = find_row_key(translation, &reader);
    if (has_engine(translation) && !reader.shape.stored_order && !key.count)
        refuse_varying_source(translation, reader.database, read);
    const char *source = !read->table      ? sql_format(translation, "(\n%s\n  )",
                                                        sql_with_parameters(translation, read->query, reader.database))
                         : reader.database ? reader.shape.sql_name
                                           : table_as_written(translation, read->table);
    struct sql_query query = {.translation = translation};
    for (size_t index = 0; index < read->schema.count; index++) {
        const struct weir_field *field = &read->schema.fields[index];
        const struct database_column *column = reader.database ? reader_column(&reader, index) : NULL;
        const char *stored =
            sql_format(translation, "t.%s", sql_identifier(translation, column ? column->name : field->name));
        struct sql_stored_column known = column ? stored_column(column) : (struct sql_stored_column){0};
        query_add(&query, tables->read_value(translation, stored, field, column ? &known : NULL),
                  sql_column(translation, &read->schema, index));
    }
    guards_to_checks(translation, &(struct relation){.name = sql_format(translation, "%s AS t", source)});
    for (size_t index = 0; index < key.count; index += 2)
        query_add_term(&query, sql_format(translation, "t.%s", key.cells[index]), ROW_KEY_TYPE,
                       *key.cells[index + 1] == '1');
    if (!key.count)
        query_add_term(&query, row_number(translation, &reader), TYPE_OF(WEIR_INT), false);
    const char *from =
        sql_format(translation, "FROM %s AS t",
                   reader.shape.stored_order ? source : as_the_engine_reads(translation, &reader, source));
    const struct relation *rows = query_finish(&query, read->order.count ? "rows" : role, &read->schema, from);
    return read->order.count ? sql_sorted(translation, rows, &read->order, role) : rows;
}

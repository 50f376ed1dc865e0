/* Where rows enter and leave a database's SQL: sources, the rows for the engine, and destinations. */
#include "database/sqlite/markers.h"
#include "sql/translation.h"
#include "values/parse.h"

#include "database/exact.h"
#include "database/writing_step.h"

#include <string.h>

/* PostgreSQL's numbers for its two types of plain text. */
enum { TEXT_OID = 25, VARCHAR_OID = 1043, TICKS_PER_MICROSECOND = 10 };

/* The database behind the component at hand, if it may be asked. */
static struct database *database_at_hand(struct translation *translation)
{
    enum weir_sql_dialect own;
    struct weir_error ignored;
    const char *connection = translation->part->connection;
    if (!translation->sessions || !connection_dialect(translation->plan, connection, &own) ||
        own != translation->dialect)
        return NULL;
    return database_get(translation->sessions, connection, &ignored);
}

/* For a table that could not be looked up. */
static const char *table_as_written(struct translation *translation, const char *table)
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

const char *sql_with_parameters(struct translation *translation, const char *sql)
{
    const struct database_driver *driver = translation->dialect == WEIR_SQL_SQLITE ? &sqlite_driver : &postgres_driver;
    struct sql_statement statement;
    struct weir_error error = {0};
    if (!database_mark_parameters(driver, translation->plan, sql, translation->arena, &statement, &error))
        return sql_refuse(translation, "%s", weir_error_text(&error));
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
    if (kind == WEIR_TEXT || kind == WEIR_FLOAT)
        return sql_collated(translation, sql_cast(translation, stored, field->type), field->type);
    return stored;
}

static bool is_plain_text(const struct database_column *column)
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

/* A row id serves as it is, and then needs no sort. */
static const char *row_number(struct translation *translation, const char *stored_order)
{
    if (!stored_order)
        return "row_number() OVER ()";
    return SQL_FILL(translation, strchr(stored_order, '"') ? "row_number() OVER (ORDER BY $1)" : "t.$1", stored_order);
}

const struct relation *read_database(struct translation *translation, const struct database_read *read,
                                     const char *role)
{
    struct database *database = database_at_hand(translation);
    struct database_shape shape = {0};
    struct sql_statement described;
    struct weir_error ignored;
    if (database && !database_describe(database, read, translation->arena, &described, &shape, &ignored))
        database = NULL;
    bool is_sqlite = translation->dialect == WEIR_SQL_SQLITE;
    const char *source = !read->table
                             ? sql_format(translation, "(\n%s\n  )", sql_with_parameters(translation, read->query))
                         : database ? shape.sql_name
                                    : table_as_written(translation, read->table);
    struct query query = {0};
    for (size_t index = 0; index < read->schema.count; index++) {
        const struct weir_field *field = &read->schema.fields[index];
        size_t place;
        const struct database_column *column =
            database && shape_find(&shape, read->table, field->name, &place, &ignored) ? &shape.columns[place] : NULL;
        const char *stored =
            sql_format(translation, "t.%s", sql_identifier(translation, column ? column->name : field->name));
        query_add(translation, &query,
                  is_sqlite ? sqlite_value(translation, stored, field)
                            : postgres_value(translation, stored, field, column),
                  sql_column(translation, &read->schema, index));
    }
    const char *from = sql_format(translation, "%s AS t", source);
    check_probes(translation, &(struct relation){.name = from});
    query_add_term(translation, &query, row_number(translation, shape.stored_order), TYPE_OF(WEIR_INT), false);
    query.relation.has_idle_terms =
        !is_sqlite && read->table && !weir_node_get(translation->component->node, "sort_key_position");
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

/* ---- Leaving */

static const char *select_rows(struct translation *translation, const struct relation *rows, bool is_stored,
                               bool in_order)
{
    struct query query = {0};
    for (size_t column = 0; column < rows->schema->count; column++) {
        const char *name = sql_column(translation, rows->schema, column);
        query_add(translation, &query, sql_exported(translation, name, rows->schema->fields[column].type, is_stored),
                  name);
    }
    const char *order = in_order && !rows->has_idle_terms ? sql_order(translation, rows->terms, rows->term_count) : "";
    const char *rest = sql_format(translation, "FROM %s%s%s", rows->name, order[0] ? "\n  ORDER BY " : "", order);
    return sql_statement(translation, rows, query_select(translation, &query, rest));
}

const char *sql_output_rows(struct translation *translation, const struct weir_component *component, size_t output)
{
    translation_focus(translation, component);
    return select_rows(translation, translation->part->outputs[output], false, true);
}

/* Whether the database's own INSERT stores every value of the type as it is. */
static bool stores_unchanged(const struct translation *translation, const struct database_column *column,
                             struct weir_type type)
{
    struct weir_type common;
    bool holds = type.kind == column->type.kind && type_common(type, column->type, &common) &&
                 weir_types_equal(common, column->type);
    if (!holds || column->most_characters || column->single_precision || column->tick_step > TICKS_PER_MICROSECOND)
        return false;
    if (translation->dialect == WEIR_SQL_POSTGRES)
        return type.kind != WEIR_TEXT || is_plain_text(column);
    if (type.kind == WEIR_DECIMAL)
        return type.scale == column->type.scale && column->prefers_numbers == (type.precision <= FLOAT_DIGITS);
    return type.kind != WEIR_TEXT || !column->prefers_numbers;
}

void translate_db_destination(struct translation *translation)
{
    const struct writing_config *config = translation->component->internal->config;
    const struct database_write *write = &config->write;
    struct sql_part *part = translation->part;
    if (strcmp(write->connection, part->connection) != 0)
        sql_refuse(translation, "it writes to another connection, %s", write->connection);
    if (write->mode == DATABASE_UPSERT)
        sql_refuse(translation, "an upsert takes its rows one after another");
    if (translation->component->internal->on_error != ON_ERROR_FAIL)
        sql_refuse(translation, "one INSERT cannot leave out the rows that the table refuses");
    const struct weir_order *order = &weir_input_source(translation->component->inputs)->order;
    for (size_t index = 0; index < config->order.count; index++) {
        struct weir_order rest = {order->keys + index, order->count - index};
        if (!order_starts_with(&rest, &(struct weir_order){&config->order.parts[index].key, 1})) {
            sql_refuse(translation, "its order is known only as the rows arrive");
            break;
        }
    }
    struct database *database = part->reason ? NULL : database_at_hand(translation);
    struct database_shape shape = {0};
    struct weir_error ignored;
    bool is_described =
        database && database->driver->describe_table(database, write->table, translation->arena, &shape, &ignored);
    part->table = is_described ? shape.sql_name : table_as_written(translation, write->table);
    part->is_new_table = is_described && shape.missing;
    WEIR_EACH (field, write->schema.fields, write->schema.count) {
        size_t place;
        bool is_there =
            is_described && !shape.missing && shape_find(&shape, write->table, field->name, &place, &ignored);
        if (is_there && !stores_unchanged(translation, &shape.columns[place], field->type))
            sql_refuse(translation, "the table's %s is %s, and the engine must see that no value changes there",
                       field->name, shape.columns[place].type_name);
        sql_list_add(translation, &part->targets,
                     sql_identifier(translation, is_there ? shape.columns[place].name : field->name));
    }
}

static size_t count_writers(const struct weir_flow *flow)
{
    size_t count = 0;
    for (size_t index = 0; index < flow->component_count; index++)
        count += component_may_write(&flow->components[index]);
    return count;
}

bool component_may_write(const struct weir_component *component)
{
    return weir_node_text(component->node, "connection") && component->type->group != WEIR_SOURCE &&
           strcmp(component->type->name, "lookup") != 0;
}

/* A flow reads its tables as they stood when it began. One INSERT does so by itself, unless another write comes first.
 */
struct table_load sql_table_load(struct translation *translation)
{
    const struct writing_config *config = translation->component->internal->config;
    const struct sql_part *part = translation->part;
    /* A server's table has no order, unless the flow insists. */
    bool in_order = translation->dialect == WEIR_SQL_SQLITE || config->order.count;
    const char *rows = select_rows(translation, input_at(translation, 0), true, in_order);
    const char *into =
        sql_format(translation, "INSERT INTO %s (%s)", part->table, sql_joined(translation, &part->targets, ", "));
    if (count_writers(translation->flow) == 1 && (config->write.mode != DATABASE_REPLACE || part->is_new_table))
        return (struct table_load){.insert = sql_format(translation, "%s\n%s", into, rows)};
    const char *aside = sql_identifier(
        translation, sql_format(translation, HIDDEN_PREFIX "load%zu", translation->component->index + 1));
    return (struct table_load){.staging = sql_format(translation, "CREATE TEMPORARY TABLE %s AS\n%s", aside, rows),
                               .insert =
                                   sql_format(translation, "%s SELECT * FROM %s;\nDROP TABLE %s", into, aside, aside)};
}

/* Where rows leave a database's SQL: for the engine, or into a table. */
#include "sql/translation.h"

#include "components/common/db_writing.h"
#include "io/db/driver.h"
#include "io/db/exact.h"

#include <string.h>

enum { TICKS_PER_MICROSECOND = 10 };

/* `load` is the destination that will store them, or NULL for the engine. */
static const char *select_rows(struct translation *translation, const struct relation *rows,
                               const struct writing_config *load)
{
    const struct weir_schema *schema = load ? &load->write.schema : rows->schema;
    struct query query = {0};
    for (size_t column = 0; column < schema->count; column++) {
        const char *value =
            sql_column(translation, rows->schema, load && load->columns ? load->columns[column] : column);
        query_add(translation, &query, sql_exported(translation, value, schema->fields[column].type, load != NULL),
                  sql_column(translation, schema, column));
    }
    const char *order = sql_order(translation, rows->terms, rows->term_count);
    const char *rest = sql_format(translation, "FROM %s%s%s", rows->name, order[0] ? "\n  ORDER BY " : "", order);
    return sql_statement(translation, rows, query_select(translation, &query, rest));
}

const char *sql_output_rows(struct translation *translation, const struct weir_component *component, size_t output)
{
    translation_focus(translation, component);
    return select_rows(translation, translation->part->outputs[output], NULL);
}

/* Whether the database's own INSERT stores every value of the type as it is. */
static bool stores_unchanged(const struct translation *translation, const struct database_column *column,
                             struct weir_type type)
{
    struct weir_type common;
    bool holds = type.kind == column->type.kind && type_common(type, column->type, &common) &&
                 weir_types_equal(common, column->type);
    if (!holds || column->max_characters || column->single_precision || column->tick_step > TICKS_PER_MICROSECOND)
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
    const char *obstacle =
        is_described && !shape.missing ? database_insert_obstacle(database, write, &shape, translation->arena) : NULL;
    if (obstacle)
        sql_refuse(translation, "%s", obstacle);
    WEIR_EACH (field, write->schema.fields, write->schema.count) {
        size_t place;
        bool is_there =
            is_described && !shape.missing && shape_find(&shape, write->table, field->name, &place, &ignored);
        if (is_there && !stores_unchanged(translation, &shape.columns[place], field->type))
            sql_refuse(translation, "the table's %s is %s, and the engine must see that no value changes there",
                       field->name, shape.columns[place].type_name);
        sql_column(translation, &write->schema, (size_t)(field - write->schema.fields)); /* refuses an odd name */
        sql_list_add(translation, &part->targets,
                     sql_identifier(translation, is_there ? shape.columns[place].name : field->name));
    }
    const struct relation *rows = input_at(translation, 0);
    WEIR_EACH (key, write->keys.columns, write->keys.count) {
        size_t column = config->columns ? config->columns[*key] : *key;
        probe_doubt(translation, NULL,
                    SQL_FILL(translation, "$1 IS NULL", sql_column(translation, rows->schema, column)),
                    sql_format(translation, "the key %s is NULL", write->schema.fields[*key].name));
    }
    check_probes(translation, rows);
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
    const char *rows = select_rows(translation, input_at(translation, 0), config);
    /* COPY, too, stores the values that it is given for an identity column. */
    const char *into =
        sql_format(translation, "INSERT INTO %s (%s)%s", part->table, sql_joined(translation, &part->targets, ", "),
                   sql_pick(translation, "", " OVERRIDING SYSTEM VALUE", ""));
    if (count_writers(translation->flow) == 1 && (config->write.mode != DATABASE_REPLACE || part->is_new_table))
        return (struct table_load){.insert = sql_format(translation, "%s\n%s", into, rows)};
    const char *aside = sql_identifier(
        translation, sql_format(translation, HIDDEN_PREFIX "load%zu", translation->component->index + 1));
    return (struct table_load){.staging = sql_format(translation, "CREATE TEMPORARY TABLE %s AS\n%s", aside, rows),
                               .insert =
                                   sql_format(translation, "%s SELECT * FROM %s;\nDROP TABLE %s", into, aside, aside)};
}

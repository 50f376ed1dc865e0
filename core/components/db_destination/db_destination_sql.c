/* Whether a table can be loaded by one INSERT. Pushdown writes that from the part. */
#include "components/common/db_writing.h"
#include "components/common/table_sql.h"

#include <string.h>

/* Whether the database's own INSERT stores every value of the type as it is. */
static bool stores_unchanged(const struct translation *translation, const struct database_column *column,
                             struct weir_type type)
{
    struct weir_type common;
    bool holds = type.kind == column->type.kind && type_common(type, column->type, &common) &&
                 weir_types_equal(common, column->type);
    if (!holds || column->max_characters || column->single_precision || column->tick_step > TICKS_PER_MICROSECOND)
        return false;
    struct sql_stored_column stored = stored_column(column);
    return translation->dialect->tables->stores_unchanged(&stored, type);
}

void db_destination_to_sql(struct translation *translation)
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
    if (write->drops_identity || write->fills_defaults || write->skips_triggers || write->skips_constraints)
        sql_refuse(translation, "one INSERT has none of the choices of a bulk copy");
    const struct weir_order *order = &weir_input_source(translation->component->inputs)->order;
    for (size_t index = 0; index < config->order.count; index++) {
        struct weir_order rest = {order->keys + index, order->count - index};
        if (!order_starts_with(&rest, &(struct weir_order){&config->order.parts[index].key, 1})) {
            sql_refuse(translation, "its order is known only as the rows arrive");
            break;
        }
    }
    struct database *database = part->reason ? NULL : current_database(translation);
    struct database_shape shape = {0};
    struct weir_error ignored;
    bool is_described =
        database && database->driver->describe_table(database, write->table, translation->arena, &shape, &ignored);
    part->table = is_described ? shape.sql_name : table_as_written(translation, write->table);
    part->write = write;
    part->columns = config->columns;
    part->is_new_table = is_described && shape.missing;
    const char *obstacle = is_described && !shape.missing
                               ? database->driver->insert_obstacle(database, write, shape.sql_name, translation->arena)
                               : NULL;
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
    const struct relation *rows = sql_input(translation, 0);
    WEIR_EACH (key, write->keys.columns, write->keys.count) {
        size_t column = config->columns ? config->columns[*key] : *key;
        guard_against(translation, NULL,
                      SQL_FILL(translation, "$1 IS NULL", sql_column(translation, rows->schema, column)),
                      "the key %s is NULL", write->schema.fields[*key].name);
    }
    guards_to_checks(translation, rows);
}

/* Where rows leave a database's SQL: for the engine, or into a table. */
#include "pushdown/placement.h"

/* `from` names the rows, or a table that has their columns and terms. `load` is the part of the destination that will
 * store them, or NULL for the engine. */
static const char *select_rows(struct translation *translation, const struct relation *rows, const char *from,
                               const struct sql_part *load)
{
    const struct weir_schema *schema = load ? &load->write->schema : rows->schema;
    struct sql_query query = {.translation = translation};
    for (size_t column = 0; column < schema->count; column++) {
        const char *value =
            sql_column(translation, rows->schema, load && load->columns ? load->columns[column] : column);
        query_add(&query, sql_exported(translation, value, schema->fields[column].type, load != NULL),
                  sql_column(translation, schema, column));
    }
    const char *order = sql_order(translation, rows->terms, rows->term_count);
    return query_select(&query, sql_format(translation, "FROM %s%s%s", from, order[0] ? "\n  ORDER BY " : "", order));
}

const char *sql_output_rows(struct translation *translation, const struct weir_component *component, size_t output)
{
    translation_focus(translation, component);
    const struct relation *rows = translation->part->outputs[output];
    return sql_statement(translation, rows, select_rows(translation, rows, rows->name, NULL));
}

bool component_may_write(const struct weir_component *component)
{
    const struct component_traits *traits = &component->internal->def->traits;
    return weir_node_text(component->node, "connection") && component->type->group != WEIR_SOURCE &&
           (traits->role != ROLE_LOOKUP || writes_to_database(traits, component->node));
}

/* A flow reads its tables as they stood when it began. One INSERT does so, unless another write comes first. */
struct table_load sql_table_load(struct translation *translation)
{
    const struct sql_part *part = translation->part;
    const struct relation *input = sql_input(translation, 0);
    const char *with = sql_with_clause(translation, input), *rows = select_rows(translation, input, input->name, part);
    const char *prefix = translation->dialect->tables->temporary_prefix;
    const char *into =
        sql_format(translation, "INSERT INTO %s (%s)%s", part->table, sql_joined(translation, &part->targets, ", "),
                   translation->dialect->tables->insert_options);
    size_t writers = 0;
    WEIR_EACH (component, translation->flow->components, translation->flow->component_count)
        writers += component_may_write(component);
    if (writers == 1 && (part->write->mode != DATABASE_REPLACE || part->is_new_table))
        return (struct table_load){.insert = sql_format(translation, "%s%s\n%s", with, into, rows)};
    const char *aside =
        sql_identifier(translation, sql_format(translation, "%s" HIDDEN_PREFIX "load%zu", prefix ? prefix : "",
                                               translation->component->index + 1));
    /* SELECT INTO keeps no order, so there the terms are stored too. */
    const char *staging = prefix ? sql_format(translation, "%sSELECT * INTO %s FROM %s", with, aside, input->name)
                                 : sql_format(translation, "CREATE TEMPORARY TABLE %s AS\n%s%s", aside, with, rows);
    rows = prefix ? select_rows(translation, input, aside, part) : SQL_FILL(translation, "SELECT * FROM $1", aside);
    return (struct table_load){.staging = staging,
                               .insert = sql_format(translation, "%s %s;\nDROP TABLE %s", into, rows, aside)};
}

/* A whole flow as Spark SQL: views on its files, then its checks, then the rows for each destination. */
#include "pushdown/spark.h"

bool spark_translate(struct translation *translation, struct weir_error *error)
{
    translation->has_fixed_dialect = true;
    if (!translate_flow(translation))
        return false;
    struct sql_list refusals = {0};
    for (size_t index = 0; index < translation->flow->component_count; index++) {
        const char *reason = translation->parts[index].reason;
        if (reason && !translation->parts[index].follows_engine)
            sql_list_add(translation, &refusals,
                         sql_format(translation, "%s (%s)", translation->flow->components[index].name, reason));
    }
    if (translation->arena->exhausted)
        return false;
    return !refusals.count || weir_fail(error, "Spark cannot take %s; run the flow %s in the engine",
                                        sql_joined(translation, &refusals, ", or "), translation->flow->name);
}

/* Each row as a line that weir reads back exactly: text is always in quotes, and NULL is nothing. */
static const char *write_rows(struct translation *translation, const struct relation *rows, const char *folder)
{
    struct sql_list fields = {0};
    for (size_t column = 0; column < rows->schema->count; column++) {
        const char *form = rows->schema->fields[column].type.kind == WEIR_TEXT
                               ? "coalesce('\"' || replace($1, '\"', '\"\"') || '\"', '')"
                           : rows->schema->fields[column].type.kind == WEIR_BYTES
                               ? "coalesce('\"' || hex($1) || '\"', '')"
                               : "coalesce(CAST($1 AS STRING), '')";
        sql_list_add(translation, &fields, SQL_FILL(translation, form, sql_column(translation, rows->schema, column)));
    }
    const char *order = sql_order(translation, rows->terms, rows->term_count);
    const char *body =
        sql_format(translation, "SELECT concat_ws(',',\n  %s) AS line\nFROM %s%s%s",
                   sql_joined(translation, &fields, ",\n  "), rows->name, order[0] ? " ORDER BY " : "", order);
    return sql_format(
        translation, "INSERT OVERWRITE DIRECTORY %s USING text\n%s",
        sql_text(translation, sql_format(translation, "file://%s", sql_absolute_path(translation, folder))),
        sql_statement(translation, rows, body));
}

static void add_statement(struct translation *translation, struct spark_statement **statements, size_t *count,
                          const char *doing, const char *sql)
{
    if (WEIR_ARENA_EXTEND(translation->arena, *statements, *count))
        (*statements)[(*count)++] = (struct spark_statement){doing, sql};
}

struct spark_statement *spark_statements(struct translation *translation, size_t *count)
{
    static const char *const settings[] = {
        "SET spark.sql.variable.substitute = false",
        "SET spark.sql.session.timeZone = UTC",
        "SET spark.sql.caseSensitive = false",
        "SET spark.sql.decimalOperations.allowPrecisionLoss = true",
        "SET spark.sql.csv.parser.columnPruning.enabled = false",
        "SET spark.sql.csv.filterPushdown.enabled = false",
        "SET spark.sql.ansi.enabled = true",
    };
    const struct weir_flow *flow = translation->flow;
    struct spark_statement *statements = NULL;
    *count = 0;
    for (size_t index = 0; index < WEIR_COUNT(settings); index++)
        add_statement(translation, &statements, count, NULL, settings[index]);
    for (size_t rank = 0; rank < flow->component_count; rank++) {
        size_t index = flow->upstream_first[rank];
        const struct sql_part *part = &translation->parts[index];
        if (part->set_up)
            add_statement(translation, &statements, count, NULL, part->set_up);
        for (size_t check = 0; check < part->checks.count; check++)
            add_statement(translation, &statements, count,
                          sql_format(translation, "checking %s", flow->components[index].name),
                          part->checks.items[check]);
    }
    /* The checks have passed, so an error could now come only from a row that the optimizer looks at too early. */
    add_statement(translation, &statements, count, NULL, "SET spark.sql.ansi.enabled = false");
    WEIR_EACH (component, flow->components, flow->component_count) {
        translation_focus(translation, component);
        if (translation->part->folder)
            add_statement(translation, &statements, count,
                          sql_format(translation, "making the rows for %s", component->name),
                          write_rows(translation, sql_input(translation, 0), translation->part->folder));
    }
    return translation->arena->exhausted ? NULL : statements;
}

bool spark_feeds(const struct translation *translation, const struct weir_component *component)
{
    return !translation->parts[component->index].is_pushed && component->input_count &&
           input_relation(translation, component->inputs);
}

#include "io/db/driver.h"

bool write_has_key(const struct database_write *write, size_t field)
{
    for (size_t i = 0; i < write->keys.count; i++)
        if (write->keys.columns[i] == field)
            return true;
    return false;
}

static bool add_target(struct database_writer *writer, const struct database_shape *shape, size_t field,
                       struct weir_error *error)
{
    const struct database_write *write = writer->write;
    const struct weir_field *given = &write->schema.fields[field];
    size_t found;
    if (!shape_find(shape, write->table, given->name, &found, error)) {
        struct weir_error cause = *error;
        return weir_fail_setting(error, "columns", "%s (columns can leave it out or rename it)", cause.message);
    }
    if (write->drops_identity && shape->columns[found].limits.is_identity)
        return (!write_has_key(write, field) && write->schema.count > 1) ||
               weir_fail_setting(error, "keep_identity", "%s is a key or the only column, so its values must be kept",
                                 given->name);
    struct database_target *target = &writer->targets[writer->target_count++];
    *target = (struct database_target){
        .column = shape->columns[found], .field = field, .is_key = write_has_key(write, field)};
    if (writer->database->driver->adapt)
        writer->database->driver->adapt(&target->column, type_travelling(given->type));
    if (given->type.kind == WEIR_BYTES && target->column.type.kind != WEIR_BYTES)
        return weir_fail_setting(error, "table", "%s holds bytes, but in table %s its type is %s", given->name,
                                 write->table, target->column.type_name);
    return true;
}

static bool find_any_row(struct database_writer *writer, struct database_answer *row, struct weir_error *error)
{
    return database_query(writer->database, &writer->arena, row, error, "SELECT 1 WHERE EXISTS (SELECT 1 FROM %s)",
                          writer->sql_name);
}

bool writer_check_emptied(struct database_writer *writer, struct weir_error *error)
{
    struct database_answer row = {0};
    if (!writer->write->allows_skips && !find_any_row(writer, &row, error))
        return false;
    return !row.count ||
           weir_fail_setting(error, "allow_skips",
                             "a trigger or rule of table %s keeps rows that replace would delete; if it is meant to, "
                             "set allow_skips: true",
                             writer->write->table);
}

bool writer_bind_table(struct database_writer *writer, const struct database_shape *shape, struct weir_error *error)
{
    const struct database_write *write = writer->write;
    writer->sql_name = shape->sql_name;
    writer->targets = WEIR_ARENA_NEW(&writer->arena, struct database_target, write->schema.count);
    if (!writer->targets)
        return false;
    for (int keys = 0; keys <= 1; keys++)
        for (size_t field = 0; field < write->schema.count; field++)
            if (write_has_key(write, field) == keys && !add_target(writer, shape, field, error))
                return false;
    struct database_answer row = {0};
    if (write->mode == DATABASE_MODE_UNSET && !find_any_row(writer, &row, error))
        return false;
    return !row.count ||
           weir_fail_setting(error, "mode", "table %s already has rows; set mode to append, replace or upsert",
                             write->table);
}

static bool bind_marker(const struct weir_schema *schema, const struct weir_plan *plan, struct sql_marker *marker,
                        struct database_target *target, struct weir_error *error)
{
    const char *name = marker->name;
    int field = weir_schema_find(schema, name);
    target->field = (size_t)field;
    target->parameter = marker->parameter = field < 0 ? plan_parameter(plan, name) : NULL;
    if (target->parameter && target->parameter->failure)
        return weir_fail(error, "%s", target->parameter->failure);
    if (target->parameter)
        target->constant = parameter_cell(target->parameter);
    if (field >= 0 || target->parameter)
        return true;
    struct weir_spelling spelling = {.wanted = name};
    for (size_t i = 0; i < schema->count; i++)
        weir_spelling_offer(&spelling, schema->fields[i].name);
    for (size_t i = 0; i < plan->parameter_count; i++)
        weir_spelling_offer(&spelling, plan->parameters[i].name);
    return weir_fail(error, ":%s is neither a column nor a parameter%s", name, weir_spelling_hint(&spelling).text);
}

bool fail_not_one_command(struct weir_error *error)
{
    return weir_fail(error, "a command is exactly one statement; chain a second sql_command for another");
}

bool writer_bind_statement(struct database_writer *writer, const struct database_driver *driver,
                           const struct weir_plan *plan, struct weir_error *error)
{
    const char *sql = writer->write->statement;
    if (!sql_is_one_statement(driver->syntax, sql) && !(driver->syntax->runs_on && sql[strspn(sql, "; \n")]))
        return fail_not_one_command(error);
    if (!sql_check_keeps_transaction(driver->syntax, sql, error) ||
        !sql_mark(driver->syntax, sql, &writer->arena, &writer->statement))
        return false;
    writer->target_count = writer->statement.marker_count;
    writer->targets = WEIR_ARENA_NEW(&writer->arena, struct database_target, writer->target_count);
    if (!writer->targets)
        return false;
    for (size_t i = 0; i < writer->target_count; i++)
        if (!bind_marker(&writer->write->schema, plan, &writer->statement.markers[i], &writer->targets[i], error))
            return false;
    return (!driver->bind_command || driver->bind_command(writer, error)) &&
           check_untyped_comparisons(&writer->statement, error);
}

void writer_add_each(struct weir_text *sql, const struct database_writer *writer, enum target_set set,
                     const char *pattern, const char *between)
{
    size_t first = set == KEY_TARGETS ? writer_first_key(writer) : 0;
    size_t end = set == VALUE_TARGETS ? writer_first_key(writer) : writer->target_count;
    for (size_t i = first, added = 0; i < end; i++) {
        if (set == VALUE_TARGETS && writer->targets[i].is_fixed)
            continue;
        weir_text_add(sql, added++ ? between : "");
        for (const char *at = pattern; *at; at++) {
            if (*at == '@')
                weir_text_add_quoted(sql, writer->targets[i].column.name, writer->database->quote);
            else
                weir_text_append(sql, at, 1);
        }
    }
}

void writer_add_insert(struct weir_text *sql, const struct database_writer *writer, size_t rows)
{
    weir_text_format(sql, "INSERT INTO %s (", writer->sql_name);
    writer_add_each(sql, writer, ALL_TARGETS, "@", ", ");
    weir_text_format(sql, ")%s", writer->insert_options ? writer->insert_options : "");
    for (size_t row = 0; row < rows; row++) {
        weir_text_add(sql, row ? "), (?" : " VALUES (?");
        for (size_t i = 1; i < writer->target_count; i++)
            weir_text_add(sql, ", ?");
    }
    weir_text_add(sql, ")");
}

void writer_add_assignments(struct weir_text *sql, const struct database_writer *writer)
{
    const struct database_target *targets = writer->targets;
    weir_text_format(sql, "UPDATE %s SET ", writer->sql_name);
    if (targets[0].is_key) { /* there is nothing to set, but the row must still be counted as found */
        weir_text_add_quoted(sql, targets[0].column.name, writer->database->quote);
        weir_text_add(sql, " = ");
        weir_text_add_quoted(sql, targets[0].column.name, writer->database->quote);
    }
    writer_add_each(sql, writer, VALUE_TARGETS, "@ = ?", ", ");
}

bool fail_row_skipped(struct weir_error *error)
{
    return weir_fail_setting(error, "allow_skips",
                             "a trigger or rule of the table skipped a row; if it is meant to, set allow_skips: true");
}

bool database_replaces(const struct database *database, const char *table)
{
    for (const struct database_writer *writer = database->writers; writer; writer = writer->next)
        if (writer->write->table && writer->write->mode == DATABASE_REPLACE &&
            (weir_names_match(writer->write->table, table) || strcmp(writer->sql_name, table) == 0))
            return true;
    return false;
}

bool fail_replace_cascades(const char *table, const char *child, struct weir_error *error)
{
    return weir_fail_setting(error, "mode",
                             "replacing the rows of %s would also change or delete rows of %s, through its foreign "
                             "key; use mode: upsert",
                             table, child);
}

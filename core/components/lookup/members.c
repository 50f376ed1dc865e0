/* `no_match: insert`. Missing keys are numbered as they first come, at delivery and so in row order. A member's row
 * follows from its key and that number, so only the numbers need be remembered. */
#include "components/lookup/lookup.h"
#include "data/columns/gather.h"
#include "data/values/parse.h"

/* ---- Checking */

static bool add_member_column(struct check *check, const char *key, struct members_plan *plan,
                              struct member_column column)
{
    const struct weir_field *field = &check->component->other_side.fields[column.reference];
    size_t count = plan->write.schema.count;
    if (weir_schema_find(&plan->write.schema, field->name) >= 0)
        return check_problem(check, key, "%s would get two values in a new member", field->name);
    if (!WEIR_ARENA_EXTEND(check->arena, plan->columns, count))
        return false;
    plan->columns[count] = column;
    struct weir_type type = column.key ? column.key->type : field->type;
    return schema_add(check->arena, &plan->write.schema, field->name, type);
}

static bool check_values(struct check *check, struct members_plan *plan)
{
    const struct weir_schema *reference = &check->component->other_side;
    size_t count;
    const struct weir_node *entries = setting_items(&check->settings, "insert_values", &count);
    WEIR_EACH (entry, entries, count) {
        struct member_column column = {0};
        struct weir_error error = {0};
        if (!check_column(check, "insert_values", reference, entry->key, &column.reference))
            return false;
        struct settings entry_settings = {setting_node(&check->settings, "insert_values"),
                                          PROPERTIES(PROPERTY(.key = entry->key)), check->plan};
        const char *text = setting_expanded(&entry_settings, entry->key, check->arena, &error);
        column.value.is_null = entry->is_null;
        if (!entry->is_null && (!text || !value_parse(reference->fields[column.reference].type, span_of(text),
                                                      &(struct text_style){0}, &column.value, &error)))
            return error.message[0] &&
                   check_problem_at(check, "insert_values", entry, "%s: %s", entry->key, error.message);
        if (!add_member_column(check, "insert_values", plan, column))
            return false;
    }
    return true;
}

/* Two that add rows to one table would each miss what the other has added. */
static bool check_sole_writer(struct check *check, const struct database_write *write, const char *key)
{
    WEIR_EACH (other, check->flow->components, check->flow->component_count) {
        const char *into = weir_node_text(other->node, "insert_into"), *table = weir_node_text(other->node, "table");
        const char *connection = weir_node_text(other->node, "connection");
        table = into ? into : table;
        if (other != check->component && other->type && table && connection &&
            writes_to_database(&other->internal->def->traits, other->node) &&
            strcmp(connection, write->connection) == 0 && weir_names_match(table, setting_text(&check->settings, key)))
            return check_problem(check, key, "%s also adds rows to %s; move one of the two to another flow",
                                 other->name, write->table);
    }
    return true;
}

bool check_members(struct check *check, struct lookup_config *config)
{
    const struct settings *settings = &check->settings;
    const struct reference_plan *reference = &config->reference;
    const char *surrogate = setting_text(settings, "surrogate_key"), *into = setting_text(settings, "insert_into");
    if (config->no_match != NO_MATCH_INSERT)
        return check_unset(check, (const char *const[]){"surrogate_key", "insert_values", "insert_into", NULL},
                           "no_match: insert");
    if (reference->source != REFERENCE_DATABASE || !config->keys.count)
        return check_problem(check, "no_match", "no_match: insert needs keys, and a reference in a database");
    if (!surrogate)
        return check_problem(check, "surrogate_key", "set surrogate_key to the column that numbers the table's rows");
    if (!into && !reference->database.table)
        return check_problem(check, "insert_into", "the reference is a query, so set insert_into to its table");
    struct members_plan *plan = config->members = WEIR_ARENA_NEW(check->arena, struct members_plan, 1);
    struct member_column first = {0};
    struct weir_error error = {0};
    if (!plan || !check_column(check, "surrogate_key", &check->component->other_side, surrogate, &first.reference))
        return false;
    if (check->component->other_side.fields[first.reference].type.kind != WEIR_INT)
        return check_problem(check, "surrogate_key", "%s must be an int; declare it under reference_columns",
                             surrogate);
    plan->write = (struct database_write){
        .connection = reference->database.connection,
        .table = into ? setting_expanded(settings, "insert_into", check->arena, &error) : reference->database.table,
        .mode = DATABASE_APPEND};
    if (!plan->write.table)
        return check_error(check, "insert_into", &error);
    bool ok = add_member_column(check, "surrogate_key", plan, first);
    for (size_t i = 0; ok && i < config->keys.count; i++)
        ok = add_member_column(
            check, "keys", plan,
            (struct member_column){reference->recipe.keys.parts[i].key.column, .key = &config->keys.parts[i]});
    return ok && check_values(check, plan) && check_sole_writer(check, &plan->write, into ? "insert_into" : "table") &&
           check_rests_on_row_order(check, 0, "the numbering of new members") &&
           (into || check_database_write(check, &plan->write));
}

bool check_member_rows(struct check *check, const struct lookup_config *config)
{
    const struct reference_plan *reference = &config->reference;
    struct members_plan *plan = config->members;
    if (!(plan->of_stored = WEIR_ARENA_NEW(check->arena, int, reference->recipe.shape.count)))
        return false;
    for (size_t i = 0; i < reference->recipe.shape.count; i++) {
        const struct weir_field *field = &reference->database.schema.fields[i];
        int place = plan->of_stored[i] = weir_schema_find(&plan->write.schema, field->name);
        if (place < 0 && config->as_of && i == config->as_of->since.column)
            return check_problem(check, "insert_values",
                                 "a new member must begin somewhere; set %s under insert_values", field->name);
        if (place >= 0 && !weir_types_equal(plan->write.schema.fields[place].type, field->type))
            return check_problem(check, "columns", "%s differs in type from the input's key; leave it out of columns",
                                 field->name);
    }
    return true;
}

/* ---- Running */

bool members_open(struct flow_operator *op, struct weir_error *error)
{
    const struct database_write *write = &((const struct lookup_config *)op->config)->members->write;
    struct members *members = &((struct lookup_state *)op->state)->members;
    members->seen = seen_keys_start(op, true);
    return database_find_highest(op, write, write->schema.fields[0].name, &members->highest, error) &&
           (op->mode == WEIR_INSPECT || (members->writer = database_writer_open(op, write, error)));
}

bool members_list_missing(struct flow_operator *op, struct probe_group *group, const struct batch *keys)
{
    const struct lookup_config *config = op->config;
    struct matches *matches = &group->matches;
    bool *is_known = byte_heap_alloc(&matches->heap, matches->key_count);
    group->missing = byte_heap_alloc(&matches->heap, matches->key_count * sizeof *group->missing);
    if (!is_known || !group->missing)
        return false;
    for (uint32_t key = 0; key < matches->key_count; key++)
        is_known[key] = matches->pieces[key];
    if (config->as_of)
        timelines_skip(&((struct lookup_state *)op->state)->timelines, &matches->keys, is_known);
    for (uint32_t row = 0; row < keys->rows; row++) {
        if (!is_known[matches->key_of_row[row]] && (config->reference.recipe.nulls_equal || !keys_have_null(keys, row)))
            group->missing[group->missing_count++] = row;
        is_known[matches->key_of_row[row]] = true;
    }
    return true;
}

/* The table's rows for these input rows, as far as weir sets them. */
static struct batch *member_rows(struct flow_operator *op, const struct batch *input, const uint64_t *numbers)
{
    const struct members_plan *plan = ((const struct lookup_config *)op->config)->members;
    const struct members *members = &((struct lookup_state *)op->state)->members;
    struct batch *rows = batch_create(op->buffers, plan->write.schema.count, input->rows);
    bool ok = rows && column_create(&rows->columns[0], op->buffers, STORE_INT64, input->rows, 0);
    for (uint32_t row = 0; ok && row < input->rows; row++)
        rows->columns[0].integers[row] = members->highest + 1 + (int64_t)numbers[row];
    for (size_t i = 1; ok && i < rows->column_count; i++) {
        if (plan->columns[i].key)
            rows->columns[i] = column_share(&input->columns[plan->columns[i].key->key.column]);
        else
            ok = column_create_constant(&rows->columns[i], op->buffers, storage_of(plan->write.schema.fields[i].type),
                                        input->rows, &plan->columns[i].value);
    }
    return ok ? rows : batch_abandon(rows);
}

/* Those of the rows whose numbers are from `first_new` on. */
static bool insert_new(struct flow_operator *op, const struct probe_group *group, const struct batch *rows,
                       const uint64_t *numbers, uint64_t first_new, struct weir_error *error)
{
    const struct lookup_config *config = op->config;
    struct database_writer *writer = ((struct lookup_state *)op->state)->members.writer;
    uint32_t *fresh = weir_alloc(op->buffers, rows->rows * sizeof *fresh), count = 0;
    for (uint32_t row = 0; fresh && row < rows->rows; row++)
        if (numbers[row] >= first_new)
            fresh[count++] = row;
    struct batch *inserted = fresh ? batch_filter(op->buffers, rows, fresh, count) : NULL;
    struct database_load load = {0};
    struct row_errors errors = {.op = op};
    bool ok = inserted &&
              (!writer || !count ||
               (database_encode(writer, inserted, &load, &errors) && database_store(writer, &load, &errors, error)));
    const struct row_error *refused = ok ? row_errors_first(&errors) : NULL;
    if (refused) {
        uint32_t row = group->missing[fresh[refused->row]];
        ok = weir_fail(error, "row %s: table %s refuses a new member for %s: %s%s%s",
                       weir_count_label(group->first_row + row + 1).text, config->members->write.table,
                       keys_label(&config->keys, operator_input_schema(op, 0), group->inputs[0], row).text,
                       refused->column, refused->column[0] ? ": " : "", refused->message);
    }
    operator_count(op, WEIR_INSERTED_ROWS, count);
    row_errors_free(&errors);
    database_load_free(&load);
    batch_free(inserted);
    weir_free(fresh);
    return ok;
}

static bool answer_with(struct flow_operator *op, struct probe_group *group, const struct batch *rows)
{
    const struct lookup_config *config = op->config;
    const struct row_shape *shape = &config->reference.recipe.shape;
    struct matches *matches = &group->matches;
    struct batch *stored = batch_create(op->buffers, shape->count, rows->rows);
    struct column packed = {0};
    bool ok = stored;
    for (size_t i = 0; ok && i < shape->count; i++) {
        if (config->members->of_stored[i] >= 0)
            stored->columns[i] = column_share(&rows->columns[config->members->of_stored[i]]);
        else
            ok = column_create_null(&stored->columns[i], op->buffers, shape->storages[i], rows->rows);
    }
    ok = ok && batch_pack_rows(&packed, op->buffers, stored);
    for (uint32_t i = 0; ok && i < rows->rows; i++)
        ok = (matches->pieces[matches->key_of_row[group->missing[i]]] =
                  piece_copy(&matches->heap, 1, column_span(&packed, i))) != NULL;
    column_release(&packed);
    batch_free(stored);
    return ok;
}

bool members_add(struct flow_operator *op, struct probe_group *group, struct weir_error *error)
{
    const struct lookup_config *config = op->config;
    struct members *members = &((struct lookup_state *)op->state)->members;
    uint64_t first_new = members->seen.count,
             *numbers = weir_alloc(op->buffers, group->missing_count * sizeof *numbers);
    struct batch *input = batch_filter(op->buffers, group->inputs[0], group->missing, group->missing_count);
    struct batch *keys = input ? keys_extract(op->buffers, &config->keys, input) : NULL, *rows = NULL;
    struct key_list list = {0};
    bool ok = numbers && keys && key_list_create(&list, op->buffers, keys) &&
              seen_keys_number(&members->seen, &list, numbers, error) &&
              (members->highest <= INT64_MAX - (int64_t)members->seen.count ||
               weir_fail(error, "%s has no higher number left", config->members->write.schema.fields[0].name)) &&
              (rows = member_rows(op, input, numbers)) && insert_new(op, group, rows, numbers, first_new, error) &&
              answer_with(op, group, rows);
    batch_free(rows);
    key_list_free(&list);
    batch_free(keys);
    batch_free(input);
    weir_free(numbers);
    return ok;
}

bool lookup_prepare(struct flow_operator *op, struct weir_error *error)
{
    const struct lookup_config *config = op->config;
    const struct members *members = &((struct lookup_state *)op->state)->members;
    if (members->writer && members->seen.count)
        operator_note(op, "added %s to %s", weir_counted_label(members->seen.count, "new member").text,
                      config->members->write.table);
    return !members->writer || database_writer_finish(members->writer, error);
}

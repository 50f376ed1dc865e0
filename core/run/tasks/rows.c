#include "plan/request.h"
#include "run/row_sets.h"

struct fetch {
    struct row_set *set;
    struct weir_text item;
};

static bool check_rows(struct check *check)
{
    const struct settings *settings = &check->settings;
    check->component->detail = setting_text(settings, "as");
    if (!setting_node(settings, "query") == !setting_node(settings, "flow"))
        return check_problem(check, NULL, "give it either a query or a flow");
    return check_row_source(check);
}

static bool keep_names(void *context, const struct weir_schema *schema, struct weir_error *error)
{
    (void)error;
    struct row_set *set = ((struct fetch *)context)->set;
    if (!schema_copy(&set->arena, &set->schema, schema))
        return false;
    WEIR_EACH (field, set->schema.fields, set->schema.count)
        field->name = weir_arena_text(&set->arena, field->name);
    return !set->arena.exhausted;
}

static bool keep_rows(void *context, const struct batch *batch, struct weir_error *error)
{
    struct fetch *fetch = context;
    const struct weir_schema *schema = &fetch->set->schema;
    for (uint32_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < schema->count; i++)
            if (!item_add_cell(&fetch->item, &schema->fields[i], &batch->columns[i], row, error))
                return false;
        if (!item_end(&fetch->item, &fetch->set->list, error))
            return false;
    }
    return true;
}

static bool run_rows(struct attempt *attempt, struct weir_error *error)
{
    (void)error;
    struct item_list list = attempt_new_list(attempt);
    struct weir_memory *memory = list.buffer.memory;
    struct fetch fetch = {weir_alloc(memory, sizeof *fetch.set), {.memory = memory}};
    if (!fetch.set)
        return false;
    *fetch.set = (struct row_set){.arena.memory = memory, .list = list};
    fetch.set->name = weir_arena_text(&fetch.set->arena, setting_text(&attempt->settings, "as"));
    bool fetched =
        fetch.set->name && attempt_fetch_rows(attempt, (struct wanted_rows){NULL, keep_names, keep_rows, &fetch});
    if (fetched)
        attempt_hold_rows(attempt, fetch.set);
    else
        row_sets_free(fetch.set);
    weir_text_free(&fetch.item);
    return fetched;
}

const struct task_def rows_task = {
    .type = TASK_TYPE(.name = "rows", .title = "Fetch Rows", .summary = "Fetches rows now, for a later loop",
                      .synonyms = "recordset, full result set",
                      .manual = "A `for_each` with `rows` goes through them as they were, whatever has changed since. "
                                "They last until the job ends, and `--resume` does not bring them back.\n\n"
                                "```yaml\n"
                                "late: {type: rows, connection: warehouse, query: SELECT Id FROM late, as: late}\n"
                                "```\n",
                      .properties = PROPERTIES(PROPERTY(.key = "as", .kind = WEIR_PROPERTY_TEXT, .required = true,
                                                        .help = "The name that a loop knows them by"),
                                               &rows_connection_property, &rows_query_property, &rows_flow_property,
                                               &rows_output_property)),
    .check = check_rows,
    .run = run_rows,
    .uses_data = true,
};

#include "run/row_sets.h"

#include "io/db/database.h"
#include "plan/connection.h"
#include "run/job_state.h"

const struct weir_property rows_connection_property = {
    .key = "connection", .kind = WEIR_PROPERTY_CONNECTION, .help = "The database of the query"};
const struct weir_property rows_query_property = {
    .key = "query", .kind = WEIR_PROPERTY_SQL, .help = "Takes the rows of this query"};
const struct weir_property rows_flow_property = {
    .key = "flow", .kind = WEIR_PROPERTY_FLOW, .help = "Runs this flow, and takes its rows"};
const struct weir_property rows_output_property = {
    .key = "output",
    .kind = WEIR_PROPERTY_TEXT,
    .advanced = true,
    .help = "Which rows of the flow: component or component.output; else the one output that nothing reads"};

bool check_row_source(struct check *check)
{
    const struct settings *settings = &check->settings;
    const char *connection = setting_text(settings, "connection");
    if (!setting_node(settings, "query") != !connection)
        return check_problem(check, "connection", "connection and query go together");
    if (!setting_node(settings, "flow") && setting_node(settings, "output"))
        return check_problem(check, "output", "output goes with flow");
    const struct connection_def *def = connection ? sessions_def(check->sessions, connection) : NULL;
    if (def && !def->driver)
        return check_problem(check, "connection", "%s is not a database", connection);
    if (!def || sql_is_pending(settings, "query"))
        return true;
    struct weir_error error = {0};
    const char *query = setting_sql(settings, "query", check->arena, &error);
    return (query && def->check_sql(def, check->plan, query, check->arena, &error)) ||
           check_error(check, "query", &error);
}

/* A query is a flow of one source. */
bool attempt_fetch_rows(struct attempt *attempt, struct wanted_rows rows)
{
    const struct settings *settings = &attempt->settings;
    rows.output = setting_text(settings, "output");
    if (setting_node(settings, "flow"))
        return attempt_run_flow(
            attempt, weir_node_get(weir_node_get(settings->plan->root, "flows"), setting_text(settings, "flow")),
            &rows);
    unsigned line = settings->node->line;
    struct weir_node keys[] = {{.key = "type", .text = "db_source", .line = line},
                               *setting_node(settings, "connection"),
                               *setting_node(settings, "query")};
    struct weir_node source = {
        .kind = WEIR_MAP, .key = "query", .items = keys, .count = WEIR_COUNT(keys), .line = line};
    struct weir_node components = {.kind = WEIR_MAP, .key = "components", .items = &source, .count = 1, .line = line};
    struct weir_node flow = {.kind = WEIR_MAP, .key = "", .items = &components, .count = 1, .line = line};
    return attempt_run_flow(attempt, &flow, &rows);
}

/* ---- Items */

void item_add_value(struct weir_text *item, const struct span *text)
{
    weir_text_add(item, text ? "=" : "-");
    weir_text_append(item, text ? text->bytes : "", text ? text->length : 0);
    weir_text_append(item, "", 1);
}

bool item_add_cell(struct weir_text *item, const struct weir_field *field, const struct column *column, uint32_t row,
                   struct weir_error *error)
{
    struct value value = column_get(column, row);
    weir_text_add(item, value.is_null ? "-" : "=");
    bool added = value_append_for_variable(item, field, &value, error);
    weir_text_append(item, "", 1);
    return added;
}

const char *item_next_value(const char **item)
{
    const char *mark = *item;
    *item += strlen(mark) + 1;
    return *mark == '-' ? NULL : mark + 1;
}

bool item_end(struct weir_text *item, struct item_list *list, struct weir_error *error)
{
    bool added = !item->failed && item_list_add(list, (struct span){item->bytes, item->length}, error);
    weir_text_truncate(item, 0);
    return added;
}

struct item_list attempt_new_list(struct attempt *attempt)
{
    struct weir_run *run = attempt->run;
    return (struct item_list){
        .buffer.memory = &run->memory,
        .spill = spill_file_start((struct spill_target){.host = run->host, .folder = run->options.temp_dir})};
}

/* ---- Held rows */

/* Takes the lock. */
static struct row_set **find_set(struct job_state *state, const char *name)
{
    pthread_mutex_lock(&state->rows_lock);
    struct row_set **link = &state->row_sets;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

void attempt_hold_rows(struct attempt *attempt, struct row_set *set)
{
    struct row_set **link = find_set(attempt->job->state, set->name), *old = *link;
    *link = set;
    if (old) {
        set->next = old->next;
        old->next = NULL;
    }
    pthread_mutex_unlock(&attempt->job->state->rows_lock);
    row_sets_free(old);
}

bool attempt_read_rows(struct attempt *attempt, const char *name,
                       bool (*read)(void *context, struct row_set *set, struct weir_error *error), void *context,
                       struct weir_error *error)
{
    struct row_set *set = *find_set(attempt->job->state, name);
    bool done = set ? item_list_rewind(&set->list, error) && read(context, set, error)
                    : weir_fail_setting(error, "rows", "no task of this run has fetched the rows %s yet", name);
    pthread_mutex_unlock(&attempt->job->state->rows_lock);
    return done;
}

void row_sets_free(struct row_set *set)
{
    for (struct row_set *next; set; set = next) {
        next = set->next;
        item_list_free(&set->list);
        weir_arena_clear(&set->arena);
        weir_free(set);
    }
}

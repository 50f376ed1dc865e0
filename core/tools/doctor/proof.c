/* What shows that a fix leaves the rows as they are: the plan, or a trial over all the rows that a run would read. */
#include "tools/doctor/examination.h"

#include "io/db/driver.h"
#include "plan/registry.h"

#include <fnmatch.h>
#include <string.h>

/* ---- By the plan */

bool never_ties(const struct weir_input *input, size_t key_count)
{
    const struct weir_component *from = input->from;
    if (traits_of(from)->is_row_by_row)
        return !from->internal->facts.repeats_rows && never_ties(from->inputs, key_count);
    return from->internal->facts.has_unique_keys && key_count >= from->outputs[0].order.count;
}

enum read_order order_of_read(const struct examination *exam, const struct database_read *read)
{
    struct sessions *sessions = read->table ? open_sessions(exam) : NULL;
    struct weir_error ignored;
    struct database *database = sessions && sessions_may_open(sessions, read->connection)
                                    ? database_get(sessions, read->connection, &ignored)
                                    : NULL;
    struct database_shape shape = {0};
    struct sql_statement query;
    enum read_order order = READ_AS_A_QUERY;
    bool is_known = database && database_describe(database, read, exam->arena, &query, &shape, &ignored);
    if (is_known && shape.stored_order)
        order = READ_AS_STORED;
    else if (is_known && sessions_def(sessions, read->connection)->on_server &&
             !(database->driver->may_be_ordered_view &&
               database->driver->may_be_ordered_view(database, shape.sql_name, exam->arena)))
        order = READ_IN_ANY_ORDER;
    sessions_free(sessions);
    return order;
}

/* ---- By a trial */

static bool runs_sql_on(const struct weir_node *flow, const char *key, const char *connection)
{
    return weir_node_get(weir_node_get(flow, key), connection) != NULL;
}

static bool may_write_for(struct examination *exam, const struct weir_node *writer, const struct weir_node *reader)
{
    const struct component_def *def = component_def_find(weir_node_text(writer, "type"));
    if (!def || (def->type.group != WEIR_DESTINATION && !writes_to_database(&def->traits, writer)))
        return false;
    const char *written = path_of(exam, writer), *read = path_of(exam, reader);
    if (written && read)
        return fnmatch(weir_path_base_name(read), weir_path_base_name(written), FNM_CASEFOLD) == 0;
    const char *one = weir_node_text(writer, "connection"), *other = weir_node_text(reader, "connection");
    return one && other && strcmp(one, other) == 0;
}

/* A trial runs neither the earlier flows nor sql_before, so it may read other rows than a run will. */
static bool is_written_first(struct examination *exam, const struct weir_node *reader)
{
    const char *connection = weir_node_text(reader, "connection");
    const struct weir_node *flow = weir_node_get(exam->plan->root, "flows")->items;
    for (; strcmp(flow->key, exam->flow->name) != 0; flow++) {
        if (runs_sql_on(flow, "sql_before", connection) || runs_sql_on(flow, "sql_after", connection))
            return true;
        const struct weir_node *components = weir_node_get(flow, "components");
        for (size_t i = 0; components && i < components->count; i++)
            if (may_write_for(exam, &components->items[i], reader))
                return true;
    }
    return runs_sql_on(flow, "sql_before", connection);
}

/* No gauges, unless the trial gives `component` the rows that a run would. */
static struct run_evidence try_on_real_rows(struct examination *exam, const char *project_text,
                                            const struct weir_component *component)
{
    const bool *feeds = weir_flow_upstream(exam->flow, component, exam->arena);
    if (!feeds || !project_text || !exam->may_try || !exam->reaches_sources)
        return (struct run_evidence){0};
    WEIR_EACH (each, exam->flow->components, exam->flow->component_count)
        if (feeds[each->index] && is_written_first(exam, each->node))
            return (struct run_evidence){0};
    return run_trial(exam, project_text);
}

const char *caveat_running(struct examination *exam, const char *project_text, const struct weir_component *source)
{
    struct run_evidence trial = try_on_real_rows(exam, project_text, source);
    weir_snapshot_free(trial.owned);
    return trial.complete ? NULL : "if all the rows come in that order, which no trial has shown";
}

const char *caveat_ties(struct examination *exam, struct trial_edit *edit, const struct weir_component *sort)
{
    edit_set_text(edit, sort->name, "unique", "true");
    struct run_evidence trial = try_on_real_rows(exam, edit_finish(edit), sort);
    bool has_none = trial.complete && gauge_in(&trial, sort)->rows_in == gauge_in(&trial, sort)->rows_out;
    weir_snapshot_free(trial.owned);
    return has_none ? NULL : TIES_MAY_MOVE;
}

/* A Lookup with a full cache gives no row until it has all of its reference. */
const char *caveat_loading(struct examination *exam, const char *project_text, const struct weir_component *lookup)
{
    if (lookup->input_count > 1 || (!setting_of(lookup, "table") && !setting_of(lookup, "query")))
        return NULL;
    struct run_evidence trial = try_on_real_rows(exam, project_text, lookup);
    bool is_loaded = trial.complete || gauge_in(&trial, lookup)->rows_out;
    weir_snapshot_free(trial.owned);
    return is_loaded ? NULL : "if every value of the reference fits its type, which no trial has shown";
}

#include "tools/trace/tracer.h"

#include "plan/component.h"
#include "plan/request.h"
#include "weir/edit.h"

enum { POLL_MILLISECONDS = 20 };

/* A name that no edit gives. */
#define TABLE_OF "the table of "

static struct probe *add_probe(struct tracer *tracer, const struct weir_component *component, size_t output,
                               struct probe like)
{
    struct probe *probe = WEIR_ARENA_NEW(&tracer->arena, struct probe, 1);
    struct probe **list = &tracer->stations[component->index].watching[output];
    if (!probe)
        return NULL;
    *probe = (struct probe){like.wanted, like.count, like.is_by_likeness, .arena.memory = tracer->arena.memory,
                            .next = *list};
    tracer->has_new_probes = true;
    return *list = probe;
}

static void want(struct tracer *tracer, struct probe *probe, struct wanted wanted)
{
    if (WEIR_ARENA_EXTEND(&tracer->arena, probe->wanted, probe->count))
        probe->wanted[probe->count++] = wanted;
}

/* Puts probes on this output, and upstream as far as all the keys are copied. */
static void probe_upstream(struct tracer *tracer, const struct weir_component *component, size_t output,
                           struct probe keys)
{
    struct station *station = &tracer->stations[component->index];
    if (station->outputs[output] || !(station->outputs[output] = add_probe(tracer, component, output, keys)))
        return;
    bool is_start = true;
    for (size_t input = 0; input < component->input_count; input++) {
        struct probe before = {0};
        WEIR_EACH (key, keys.wanted, keys.count) {
            struct weir_column column = {component, output,
                                         (size_t)weir_schema_find(&component->outputs[output].schema, key->column)};
            struct weir_origin *origins;
            size_t count = weir_column_origins(column, &tracer->arena, &origins);
            WEIR_EACH (origin, origins, count)
                if (origin->input == input && origin->is_copy)
                    want(tracer, &before,
                         (struct wanted){weir_input_columns(component, input)->fields[origin->column].name,
                                         .value = key->value});
        }
        if (before.count == keys.count)
            probe_upstream(tracer, component->inputs[input].from, component->inputs[input].output, before);
        is_start &= before.count < keys.count;
    }
    station->is_start |= is_start;
    /* It may have left by another output. */
    for (size_t other = 0; is_start && other < component->output_count; other++) {
        bool has_keys = component->outputs[other].known && !station->outputs[other];
        WEIR_EACH (key, keys.wanted, keys.count)
            has_keys &= weir_schema_find(&component->outputs[other].schema, key->column) >= 0;
        if (has_keys)
            station->outputs[other] = add_probe(tracer, component, other, keys);
    }
}

const struct probe *arrival_at(const struct tracer *tracer, const struct weir_component *component, size_t *input)
{
    for (*input = 0; *input < component->input_count; ++*input) {
        const struct probe *probe = probe_on_input(tracer, &component->inputs[*input]);
        if (probe && probe->same.count)
            return probe;
    }
    return NULL;
}

/* For a join, each pair of keys is two mentions: the first input's, and then the other side's. */
static size_t join_keys(struct tracer *tracer, const struct weir_component *component, struct weir_mention **keys)
{
    const struct component_traits *traits = &component->internal->def->traits;
    size_t count = traits->role == ROLE_LOOKUP || traits->inputs == INPUTS_JOINED
                       ? weir_column_mentions(component, component->node, &tracer->arena, keys)
                       : 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if ((*keys)[i].property->kind == WEIR_PROPERTY_KEY_PAIRS && strcmp((*keys)[i].property->key, "keys") == 0)
            (*keys)[kept++] = (*keys)[i];
    return kept;
}

/* The output's column that has the values of an input's, or NULL. */
static const char *copy_of(struct tracer *tracer, const struct weir_component *component, size_t input,
                           const char *name, size_t output)
{
    int column = weir_schema_find(weir_input_columns(component, input), name);
    struct weir_origin *heirs = NULL;
    size_t count = column < 0 ? 0 : weir_column_heirs(component, input, (size_t)column, output, &tracer->arena, &heirs);
    WEIR_EACH (heir, heirs, count)
        if (heir->is_copy)
            return component->outputs[output].schema.fields[heir->column].name;
    struct weir_mention *keys;
    for (size_t i = 0, mentions = input ? join_keys(tracer, component, &keys) : 0; i + 1 < mentions; i += 2)
        if (weir_names_match(keys[i + 1].name, name))
            return copy_of(tracer, component, 0, keys[i].name, output);
    return NULL;
}

static void probe_output(struct tracer *tracer, const struct weir_component *component, size_t input, size_t output)
{
    const struct probe *before = probe_on_input(tracer, &component->inputs[input]);
    struct probe probe = {.is_by_likeness = before->is_by_likeness};
    WEIR_EACH (wanted, before->wanted, before->count) {
        const char *copy = copy_of(tracer, component, input, wanted->column, output);
        if (copy)
            want(tracer, &probe, (struct wanted){copy, .value = wanted->value});
    }
    if (!probe.count || (probe.count < before->count && !before->is_by_likeness)) {
        probe = (struct probe){.is_by_likeness = true};
        for (size_t i = 0; i < before->same.schema.count; i++) {
            const char *copy = copy_of(tracer, component, input, before->same.schema.fields[i].name, output);
            if (copy)
                want(tracer, &probe, (struct wanted){copy, .value = before->same.cells[i]});
        }
    }
    if (probe.count)
        tracer->stations[component->index].outputs[output] = add_probe(tracer, component, output, probe);
}

static void probe_partner(struct tracer *tracer, const struct weir_component *component)
{
    struct station *station = &tracer->stations[component->index];
    struct weir_mention *keys;
    size_t side;
    const struct probe *arrival = station->partner ? NULL : arrival_at(tracer, component, &side);
    size_t count = arrival && side < 2 ? join_keys(tracer, component, &keys) : 0;
    struct probe probe = {0};
    for (size_t i = 0; i + 1 < count; i += 2) {
        const char *options = weir_format(&tracer->arena, "%s%s", keys[i].node->key + keys[i].length,
                                          keys[i].node->text + keys[i + 1].length);
        want(tracer, &probe,
             (struct wanted){keys[i + !side].name, kept_cell(&arrival->same, keys[i + side].name),
                             strcasestr(options, "nocase"), strcasestr(options, "nopad")});
    }
    if (!probe.count)
        return;
    const struct weir_input *other = keys[!side].input == WEIR_OWN_TABLE ? NULL : &component->inputs[keys[!side].input];
    const struct weir_component *from =
        other ? other->from
              : weir_flow_component(tracer->flow, weir_format(&tracer->arena, TABLE_OF "%s", component->name));
    const char *table = weir_node_text(component->node, "table");
    station->partner_name = other ? other->written : table ? table : "its query";
    if (from && from->internal->runnable)
        station->partner = add_probe(tracer, from, other ? other->output : 0, probe);
}

static void probe_downstream(struct tracer *tracer)
{
    for (size_t rank = 0; rank < tracer->flow->component_count; rank++) {
        const struct weir_component *component = &tracer->flow->components[tracer->flow->upstream_first[rank]];
        struct station *station = &tracer->stations[component->index];
        if (!component->internal->runnable || station->is_start)
            continue;
        for (size_t input = 0; input < component->input_count; input++) {
            const struct probe *before = probe_on_input(tracer, &component->inputs[input]);
            for (size_t output = 0;
                 before && (!before->is_done || before->same.count) && output < component->output_count; output++)
                if (!station->outputs[output] && component->outputs[output].known && component->outputs[output].active)
                    probe_output(tracer, component, input, output);
        }
        probe_partner(tracer, component);
    }
}

/* Each probe is on one output, whose rows come one batch at a time. */
static bool observe(void *context, const struct weir_component *component, size_t output, const struct batch *batch)
{
    const struct tracer *tracer = context;
    for (struct probe *probe = tracer->stations[component->index].watching[output]; probe && !probe->is_done;
         probe = probe->next)
        if (!probe_observe(probe, &component->outputs[output].schema, batch))
            return false;
    return true;
}

static bool run_once(struct tracer *tracer, struct weir_run_options options, struct weir_error *error)
{
    options.on_rows = observe;
    options.rows_context = tracer;
    struct weir_run *run = weir_run_start(tracer->project, &options, error);
    if (!run)
        return false;
    enum weir_outcome outcome;
    while ((outcome = weir_run_wait(run, POLL_MILLISECONDS)) == WEIR_RUNNING)
        if (options.check.cancel && atomic_load(options.check.cancel))
            weir_run_cancel(run);
    *error = *weir_run_error(run);
    weir_run_free(run);
    WEIR_EACH (component, tracer->flow->components, tracer->flow->component_count)
        for (size_t output = 0; output < component->output_count; output++)
            for (struct probe *probe = tracer->stations[component->index].watching[output]; probe; probe = probe->next)
                probe->is_done = true;
    tracer->has_new_probes = false;
    return outcome == WEIR_SUCCEEDED;
}

static bool add_table_sources(struct tracer *tracer, const struct weir_node *flow, struct weir_error *error)
{
    static const char *const keys[][2] = {
        {"connection", "connection"}, {"table", "table"}, {"query", "query"}, {"reference_columns", "columns"}};
    struct weir_arena *arena = &tracer->arena;
    const struct weir_node *components = weir_node_get(flow, "components");
    struct weir_node *all = weir_value_copy(arena, components);
    WEIR_EACH (component, components->items, components->count) {
        const char *type = weir_node_text(component, "type"), *path = weir_node_text(component, "path");
        const struct weir_component_type *known = weir_component_type_find(type);
        if (path && strcmp(path, "-") == 0 && known && known->group == WEIR_SOURCE)
            return weir_fail(error,
                             "%s reads standard input, and a trace must read it more than once; save it to a file",
                             component->key);
        if (!type || strcmp(type, "lookup") != 0 ||
            (!weir_node_text(component, "table") && !weir_node_text(component, "query")))
            continue;
        struct weir_node *source = weir_value_map(arena);
        weir_value_add_text(arena, source, "type", "db_source");
        for (size_t i = 0; i < WEIR_COUNT(keys); i++)
            if (weir_node_get(component, keys[i][0]))
                weir_value_add(arena, source, keys[i][1], weir_node_get(component, keys[i][0]));
        weir_value_add(arena, all, weir_format(arena, TABLE_OF "%s", component->key), source);
    }
    return !arena->exhausted &&
           (all->count == components->count ||
            weir_edit_set(tracer->project, WEIR_PATH("flows", flow->key, "components"), all, error));
}

static bool prepare(struct tracer *tracer, const struct weir_project *project, const struct weir_check_options *options,
                    struct weir_error *error)
{
    const struct weir_node *flow = weir_node_get(weir_node_get(weir_project_root(project), "flows"), *options->flows);
    const struct weir_node *components = weir_node_get(flow, "components");
    tracer->project = weir_project_from_text(weir_project_host(project), weir_project_path(project),
                                             weir_project_text(project), error);
    if (!tracer->project || (components && components->kind == WEIR_MAP && !add_table_sources(tracer, flow, error)) ||
        !(tracer->plan =
              plan_check(tracer->project,
                         &(struct check_request){.options = *options, .about_to_run = true, .takes_samples = true})))
        return false;
    if (!(tracer->flow = weir_plan_flow(tracer->plan, *options->flows)))
        return weir_fail(error, "%s",
                         tracer->plan->problem_count ? tracer->plan->problems->message : "there is no such flow");
    tracer->stations = WEIR_ARENA_NEW(&tracer->arena, struct station, tracer->flow->component_count);
    for (size_t i = 0; tracer->stations && i < tracer->flow->component_count; i++) {
        size_t outputs = tracer->flow->components[i].output_count;
        tracer->stations[i] = (struct station){.outputs = WEIR_ARENA_NEW(&tracer->arena, struct probe *, outputs),
                                               .watching = WEIR_ARENA_NEW(&tracer->arena, struct probe *, outputs)};
    }
    return !tracer->arena.exhausted;
}

/* The first key that it lacks, or NULL. */
static const char *lacking_key(const struct weir_output *output, const struct weir_trace_request *request,
                               struct weir_spelling *spelling)
{
    WEIR_EACH (key, request->keys, request->key_count) {
        if (output->known && weir_schema_find(&output->schema, key->column) >= 0)
            continue;
        *spelling = spelling->wanted == key->column ? *spelling : (struct weir_spelling){.wanted = key->column};
        WEIR_EACH (field, output->schema.fields, output->schema.count)
            weir_spelling_offer(spelling, field->name);
        return key->column;
    }
    return NULL;
}

/* A part's name stands for what gives that output of it, and a destination's for its input. */
static const char *output_meant(const struct weir_flow *flow, const char *name)
{
    const struct weir_component *named = weir_flow_component(flow, name);
    if (named && named->type && named->type->group == WEIR_DESTINATION && named->input_count && named->inputs->from)
        return named->inputs->written;
    const char *dot = strchr(name, '.');
    struct weir_label part = weir_label_format("%.*s", (int)strcspn(name, "."), name);
    const struct weir_node *outputs =
        weir_node_get(weir_node_get(weir_node_get(flow->node, WEIR_PARTS_KEY), part.text), "outputs");
    const char *inner =
        !outputs || !outputs->count ? NULL : weir_node_text(outputs, dot ? dot + 1 : outputs->items->key);
    return inner ? inner : name;
}

static bool place_keys(struct tracer *tracer, const struct weir_trace_request *request, struct weir_error *error)
{
    const struct weir_flow *flow = tracer->flow;
    const struct weir_component *component = NULL;
    struct weir_spelling spelling = {0};
    size_t output = 0;
    if (request->output && !flow_find_output(flow, output_meant(flow, request->output), &component, &output, error))
        return false;
    for (size_t rank = flow->component_count; !request->output && !component && rank--;) {
        const struct weir_component *each = &flow->components[flow->upstream_first[rank]];
        if (each->output_count && !weir_starts_with(each->name, TABLE_OF) &&
            !lacking_key(each->outputs, request, &spelling))
            component = each;
    }
    if (!component || lacking_key(&component->outputs[output], request, &spelling)) {
        const struct weir_problem *problem = tracer->plan->problem_count ? tracer->plan->problems : NULL;
        if (problem && !spelling.best)
            return weir_fail(error, "%s: %s", problem->component ? problem->component : flow->name, problem->message);
        return weir_fail(error, "%s has no column %s%s", component ? request->output : flow->name,
                         spelling.wanted ? spelling.wanted : request->keys->column, weir_spelling_hint(&spelling).text);
    }
    struct probe keys = {0};
    WEIR_EACH (key, request->keys, request->key_count)
        want(tracer, &keys, (struct wanted){key->column, .value = key->value});
    if (!tracer->arena.exhausted)
        probe_upstream(tracer, component, output, keys);
    return !tracer->arena.exhausted;
}

/* Where a key is converted or trimmed and no row comes out with it, the row may have been dropped before that.
 * Gives the output to start again from, or NULL. */
static const char *earlier_start(const struct tracer *tracer, const struct weir_trace_request *request,
                                 const struct weir_trace *trace, struct weir_arena *arena)
{
    const struct weir_component *start = trace->count == 1 && trace->steps->fate == WEIR_ROW_ABSENT
                                             ? weir_flow_component(tracer->flow, trace->steps->component)
                                             : NULL;
    const struct weir_output *before = start && start->input_count ? weir_input_source(start->inputs) : NULL;
    return before && !lacking_key(before, request, &(struct weir_spelling){0})
               ? weir_format(arena, "%s", start->inputs->written)
               : NULL;
}

static bool trace_from(const struct weir_project *project, const struct weir_run_options *given,
                       struct weir_trace_request *request, struct weir_arena *arena, struct weir_trace *trace,
                       struct weir_error *error)
{
    struct tracer tracer = {.arena.memory = arena->memory};
    struct weir_run_options options = *given;
    options.check.flows = &request->flow;
    options.check.flow_count = 1;
    options.check.contact_servers = true;
    options.scheduler = WEIR_SCHEDULER_WEIR;
    bool traced = prepare(&tracer, project, &options.check, error) && place_keys(&tracer, request, error);
    while (traced && (probe_downstream(&tracer), tracer.has_new_probes))
        traced = run_once(&tracer, options, error);
    traced = traced && tell_story(&tracer, arena, trace) && !tracer.arena.exhausted;
    request->output = traced ? earlier_start(&tracer, request, trace, arena) : NULL;
    for (size_t i = 0; tracer.stations && i < tracer.flow->component_count; i++)
        for (size_t output = 0; tracer.stations[i].watching && output < tracer.flow->components[i].output_count;
             output++)
            for (struct probe *probe = tracer.stations[i].watching[output]; probe; probe = probe->next)
                weir_arena_clear(&probe->arena);
    weir_plan_free(tracer.plan);
    if (tracer.project)
        weir_project_free(tracer.project);
    weir_arena_clear(&tracer.arena);
    return traced;
}

bool weir_trace_row(const struct weir_project *project, const struct weir_run_options *options,
                    const struct weir_trace_request *request, struct weir_arena *arena, struct weir_trace *trace,
                    struct weir_error *error)
{
    struct weir_trace_request next = *request;
    bool traced;
    while ((traced = trace_from(project, options, &next, arena, trace, error)) && next.output)
        continue;
    return traced && !arena->exhausted;
}

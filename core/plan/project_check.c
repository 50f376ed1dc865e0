/* Checks a project's top level, and makes its plan. */
#include "plan/checker.h"
#include "plan/registry.h"
#include "project/parts.h"
#include "project/project_document.h"

#include <string.h>

static const char *const top_keys[] = {"weir", "parameters", "connections", "jobs", "flows", "canvas"};

/* A section that is absent or is no map has no entries. */
static const struct weir_node *section(struct checker *checker, const char *key, const char *example)
{
    static const struct weir_node empty = {.kind = WEIR_MAP};
    const struct weir_node *node = weir_node_get(checker->plan.root, key);
    return node && checker_expect_map(checker, node, example) ? node : &empty;
}

static bool check_top_level(struct checker *checker)
{
    const struct weir_node *root = checker->plan.root, *version = weir_node_get(root, "weir");
    int64_t number = 0;
    if (!checker_expect_map(checker, root, "{weir: 1, flows: ...}"))
        return false;
    if (!version || !text_as_int(version->text, &number) || number < 1)
        checker_report(checker, version ? version->line : 1, NULL, "a project file starts with \"weir: %d\"",
                       WEIR_FORMAT_VERSION);
    else if (number > WEIR_FORMAT_VERSION)
        return checker_report(checker, version->line, NULL,
                              "this file has format %s, and this weir reads up to %d; upgrade weir", version->text,
                              WEIR_FORMAT_VERSION);
    for (size_t i = 0; i < root->count; i++) {
        struct weir_spelling spelling = {.wanted = root->items[i].key};
        for (size_t known = 0; known < WEIR_COUNT(top_keys); known++)
            weir_spelling_offer(&spelling, top_keys[known]);
        if (!spelling.best || strcmp(spelling.best, spelling.wanted) != 0)
            checker_unknown_key(checker, &root->items[i], &spelling);
    }
    return true;
}

static bool check_connection(struct checker *checker, const struct weir_node *node)
{
    const char *type = weir_node_text(node, "type");
    const struct connection_def *def = connection_def_find(type);
    if (def) {
        struct settings settings = {node, def->type.properties, &checker->plan};
        struct weir_error error = {0};
        if (checker_fit_properties(checker, &settings, NULL, CHOICES("type")) != FITS)
            return false;
        if (!def->check || def->check(&settings, &error))
            return true;
        const struct weir_node *culprit = weir_node_get(node, error.property);
        checker->arena.exhausted |= !error.message[0];
        return checker_report(checker, (culprit ? culprit : node)->line, error.property, "%s", error.message);
    }
    struct weir_text types = {.memory = checker->arena.memory};
    for (size_t i = 0; all_connections[i]; i++)
        weir_text_format(&types, "%s%s", i ? ", " : "", all_connections[i]->type.name);
    return checker_report(checker, node->line, "type", "the connection %s needs a type, one of %s", node->key,
                          weir_text_keep(&types, &checker->arena));
}

bool checker_connection_fits(const struct checker *checker, const struct weir_node *connection)
{
    return checker->connections_fit[connection - weir_node_get(checker->plan.root, "connections")->items];
}

static bool is_wanted(const struct checker *checker, const char *flow)
{
    const struct flow_role *role = name_table_get(&checker->roles, flow);
    return role && role->role.is_reached;
}

static void check_wanted_flows_exist(struct checker *checker, const struct weir_node *flows)
{
    for (size_t i = 0; i < checker->request.options.flow_count; i++) {
        struct weir_spelling spelling = {.wanted = checker->request.options.flows[i]};
        if (weir_node_get(flows, spelling.wanted))
            continue;
        if (spelling.wanted[0] && weir_node_get(weir_node_get(checker->plan.root, "jobs"), spelling.wanted)) {
            checker_report(checker, flows->line, NULL, "%s is a job; name one job, or any flows", spelling.wanted);
            continue;
        }
        WEIR_EACH (job, checker->jobs, checker->job_count)
            if (job->flow.name[0])
                weir_spelling_offer(&spelling, job->flow.name);
        struct weir_text names = {.memory = checker->arena.memory};
        for (size_t flow = 0; flow < flows->count; flow++) {
            weir_spelling_offer(&spelling, flows->items[flow].key);
            weir_text_format(&names, "%s%s", flow ? ", " : "; the project has ", flows->items[flow].key);
        }
        checker_report(checker, flows->line, NULL, "there is no %sflow named %s%s",
                       checker->job_count > 1 ? "job or " : "", spelling.wanted,
                       spelling.best ? weir_spelling_hint(&spelling).text : weir_text_string(&names));
        weir_text_free(&names);
    }
}

static bool fills_a_connection(const struct weir_node *flow)
{
    const struct weir_node *components = weir_node_get(flow, "components");
    for (size_t i = 0; components && i < components->count; i++) {
        const struct component_def *def = component_def_find(weir_node_text(&components->items[i], "type"));
        if (def && def->fills_connection)
            return true;
    }
    return false;
}

/* A flow that was not asked for is checked only so that later ones can see what it fills, and commits to nothing. */
static void check_flow_in_passing(struct checker *checker)
{
    struct check_request request = checker->request;
    size_t problems = checker->plan.problem_count;
    checker->request.only_feeding = NULL;
    checker_check_flow(checker);
    checker_forget(checker, problems);
    checker->request = request;
}

static void check_flows(struct checker *checker)
{
    const struct weir_node *flows = section(checker, "flows", "{load: {components: ...}}");
    struct weir_plan *plan = &checker->plan;
    size_t wanted_count = 0, max_count = 0, end = flows->count;
    check_wanted_flows_exist(checker, flows);
    while (end && !is_wanted(checker, flows->items[end - 1].key))
        end--;
    WEIR_EACH (node, flows->items, end)
        max_count += is_wanted(checker, node->key) || fills_a_connection(node);
    struct weir_flow *wanted = WEIR_ARENA_NEW(&checker->arena, struct weir_flow, max_count);
    plan->flows = WEIR_ARENA_NEW(&checker->arena, struct weir_flow, max_count);
    for (const struct weir_node *node = flows->items; end-- && !checker->arena.exhausted; node++) {
        if (!is_wanted(checker, node->key) && !fills_a_connection(node))
            continue;
        checker->flow = &plan->flows[plan->flow_count++];
        *checker->flow = (struct weir_flow){.name = node->key, .node = node};
        const struct flow_role *role = name_table_get(&checker->roles, node->key);
        checker->is_in_job =
            checker->request.caller ||
            (role->role.task && (checker->request.takes_samples || !checker->request.options.flow_count));
        checker->is_in_transaction =
            checker->request.is_in_transaction || (checker->is_in_job && role->role.is_in_transaction);
        checker_sample_variables(checker, role);
        if (is_wanted(checker, node->key)) {
            checker_check_flow(checker);
            wanted[wanted_count++] = *checker->flow;
        } else {
            check_flow_in_passing(checker);
        }
    }
    plan->flows = wanted;
    plan->flow_count = wanted_count;
}

static void check_flow_to_run(struct checker *checker)
{
    const struct check_request *request = &checker->request;
    const struct weir_node *node = request->flow;
    if (!(checker->flow = checker->plan.flows = WEIR_ARENA_NEW(&checker->arena, struct weir_flow, 1)))
        return;
    *checker->flow = (struct weir_flow){.name = node->key, .node = node};
    checker->plan.flow_count = 1;
    checker->is_in_transaction = request->is_in_transaction;
    checker_check_flow(checker);
}

static void check_project(struct checker *checker)
{
    if (!check_top_level(checker))
        return;
    if (checker->plan.environment)
        checker_apply_environment(checker);
    struct check_request *request = &checker->request;
    if (!request->variables && !request->without_flows) {
        section(checker, "jobs", "{nightly: {tasks: ...}}");
        checker_list_jobs(checker);
    }
    checker_check_parameters(checker, section(checker, "parameters", "{day: \"2026-01-31\"}"));
    const struct weir_node *connections = section(checker, "connections", "{crm: {type: sqlite, path: crm.db}}");
    checker->connections_fit = WEIR_ARENA_NEW(&checker->arena, bool, connections->count);
    /* A connection that a variable has spoilt fails the task that opens it, and no other. */
    for (size_t i = 0; checker->connections_fit && i < connections->count; i++)
        checker->connections_fit[i] = request->variables || check_connection(checker, &connections->items[i]);
    if (request->without_flows || checker->arena.exhausted)
        return;
    if (request->variables) {
        check_flow_to_run(checker);
        return;
    }

    struct sessions *own = NULL;
    if (!request->sessions)
        request->sessions = own = sessions_create(checker->host, &checker->plan, request->options.contact_servers);
    if (!request->sessions)
        checker->arena.exhausted = true;
    if (!checker->arena.exhausted)
        check_flows(checker);
    if (!checker->arena.exhausted)
        checker_check_jobs(checker);
    sessions_free(own);
}

struct weir_plan *plan_check(const struct weir_project *project, const struct check_request *request)
{
    struct weir_host *host = weir_project_host(project);
    struct checker *checker = weir_alloc(&host->memory, sizeof *checker);
    if (!checker)
        return NULL;
    *checker = (struct checker){
        .plan.facts = request->facts, .arena.memory = &host->memory, .host = host, .request = *request};
    checker->variables_by_name = checker->system_variables = checker->jobs_by_name = checker->roles =
        checker->set_variables = (struct name_table){.arena = &checker->arena};
    struct weir_run_facts *facts = &checker->plan.facts;
    if (!facts->now.tv_sec)
        clock_gettime(CLOCK_REALTIME, &facts->now);
    if (!facts->started.tv_sec)
        facts->started = facts->now;
    checker->plan.now = facts->now;
    facts_copy_texts(facts, &checker->arena);
    checker->plan.path = weir_arena_text(&checker->arena, weir_project_path(project));
    /* A run has put the parts in place already, so that they cannot change under it. */
    struct weir_project *whole = request->variables ? NULL : project_with_parts(project);
    checker->document = project_share_document(whole ? whole : project);
    checker->arena.exhausted |= !whole && !request->variables;
    weir_project_free(whole);
    if (!checker->arena.exhausted) {
        checker->plan.root = weir_document_root(checker->document);
        checker->plan.written = weir_project_root(project);
        checker->plan.environment = request->options.environment;
        check_project(checker);
    }
    if (!checker->arena.exhausted)
        return &checker->plan;
    weir_plan_free(&checker->plan);
    return NULL;
}

struct weir_plan *weir_plan_check(const struct weir_project *project, const struct weir_check_options *options)
{
    return plan_check(project, &(struct check_request){.options = options ? *options : (struct weir_check_options){0},
                                                       .takes_samples = true});
}

size_t plan_bytes(const struct weir_plan *plan)
{
    return arena_bytes(&((const struct checker *)plan)->arena);
}

double plan_shortfall(const struct weir_plan *plan)
{
    const struct checker *checker = (const struct checker *)plan;
    return 1 + (double)checker->skipped_components / (double)MAX(checker->checked_components, 1);
}

void weir_plan_free(struct weir_plan *plan)
{
    struct checker *checker = (struct checker *)plan;
    if (!checker)
        return;
    for (struct kept_thing *kept = checker->kept; kept; kept = kept->next)
        kept->release(kept->thing);
    weir_document_free(checker->document);
    weir_arena_clear(&checker->arena);
    weir_free(checker);
}

/* Checks a flow's components, upstream first, so that each sees the columns and order of its inputs. */
#include "plan/checker.h"
#include "project/place.h"

static bool inputs_are_known(const struct weir_component *component)
{
    for (size_t i = 0; i < component->input_count; i++) {
        const struct weir_output *source = weir_input_source(&component->inputs[i]);
        if (!source || !source->known || !source->active || !component->inputs[i].from->internal->runnable)
            return false;
    }
    return true;
}

/* The other side is the input that a second property names, until the component knows better. */
static void assume_other_side(struct weir_component *component)
{
    const struct weir_property *first = NULL;
    for (const struct weir_property *const *property = component->type->properties; property && *property; property++) {
        if ((*property)->kind != WEIR_PROPERTY_INPUT)
            continue;
        for (size_t i = 0; first && i < component->input_count; i++)
            if (component->inputs[i].property == (*property)->key && component->inputs[i].from)
                component->other_side = weir_input_source(&component->inputs[i])->schema;
        first = *property;
    }
}

static void read_engine_settings(const struct check *check)
{
    struct component_plan *plan = plan_of(check->component);
    const struct settings *settings = &check->settings;
    int on_error = setting_choice(settings, on_error_property.key);
    plan->on_error = on_error < 0 ? ON_ERROR_FAIL : (enum on_error)on_error;
    plan->max_buffer_rows = (uint32_t)setting_int(settings, "max_buffer_rows");
    const char *throttle = plan->def->traits.throttle_key;
    plan->max_buffers_per_input = throttle ? setting_int(settings, throttle) : -1;
}

static void check_redirects(struct check *check)
{
    WEIR_EACH (output, check->component->outputs, check->component->output_count) {
        if (output->redirected_by && output->active && !output->reader_count)
            check_problem(check, output->redirected_by,
                          "%s is redirect, but nothing reads %s.%s, so those rows would be lost; wire it, or change %s",
                          output->redirected_by, check->component->name, output->name, output->redirected_by);
    }
}

static bool check_assumed(struct check *check)
{
    const struct weir_schema *columns = &check->options->assumed_columns;
    const struct weir_property *const *properties = check->settings.properties;
    struct weir_schema schema = {0};
    struct weir_order order = {0};
    WEIR_EACH (field, columns->fields, columns->count)
        schema_add(check->arena, &schema, weir_format(check->arena, "%s", field->name), field->type);
    const char *added = weir_node_text(check->component->node, "file_name_column");
    if (check->arena->exhausted || (added && !schema_add(check->arena, &schema, added, TYPE_OF(WEIR_TEXT))) ||
        (weir_property_find(properties, "order_by") && !check_keys(check, "order_by", &schema, &order)) ||
        (weir_property_find(properties, is_sorted_property.key) && !order.count &&
         !check_declared_order(check, &schema, &order, &(struct key_spec){0})))
        return false;
    for (size_t output = 0; output < check->component->output_count; output++)
        if (output != check->component->internal->error_output)
            check_set_output(check, output, &schema, &order);
    return check_set_error_output(check, &schema);
}

static void run_own_check(struct checker *checker, struct check *check)
{
    struct weir_component *component = check->component;
    struct component_plan *plan = plan_of(component);
    size_t problems = checker->plan.problem_count;
    plan->columns_read = WEIR_ARENA_NEW(&checker->arena, bool *, component->input_count);
    checker->deferred = false;
    read_engine_settings(check);
    for (size_t i = 0; i < component->input_count && !plan->unread_source; i++)
        plan->unread_source = component->inputs[i].from->internal->unread_source;
    const char *assumed = check->options ? check->options->assumed_source : NULL;
    bool passed = plan->columns_read &&
                  (assumed && strcmp(assumed, component->name) == 0 ? check_assumed : plan->def->check)(check);
    plan->runnable = passed && checker->plan.problem_count == problems;
    if (!passed && checker->plan.problem_count == problems && !checker->deferred)
        checker->arena.exhausted = true;
    checker_blame_unread_source(checker, problems);
    if (checker->deferred && check->about_to_run)
        check_problem(check, NULL, "its columns cannot be read");
    for (size_t i = 0; !plan->runnable && i < component->output_count; i++)
        component->outputs[i].known = false;
}

static void check_component(struct checker *checker)
{
    struct weir_component *component = checker->component;
    const struct component_def *def = component->internal->def;
    struct check check = {.arena = &checker->arena,
                          .host = checker->host,
                          .plan = &checker->plan,
                          .flow = checker->flow,
                          .component = component,
                          .facts = &plan_of(component)->facts,
                          .settings = {component->node, def->type.properties, &checker->plan},
                          .sessions = checker->request.sessions,
                          .about_to_run = checker->request.about_to_run,
                          .stopping = checker->request.stopping,
                          .temp_dir = checker->request.temp_dir,
                          .options = checker->request.stopping ? NULL : &checker->request.options,
                          .checker = checker};
    enum fit fit = checker_fit_properties(checker, &check.settings, weir_common_properties, CHOICES("type"));
    assume_other_side(component);
    if (fit == FITS && inputs_are_known(component)) {
        run_own_check(checker, &check);
    } else if (fit != UNFIT && def->describe_other_side) {
        size_t problems = checker->plan.problem_count;
        def->describe_other_side(&check);
        checker_forget(checker, problems);
    }
    if (!checker->request.only_feeding)
        check_redirects(&check);
}

static bool has_room(struct checker *checker)
{
    size_t max_bytes = checker->request.max_bytes;
    bool has = !max_bytes || !checker->checked_components ||
               arena_bytes(&checker->arena) + arena_bytes(&checker->document->arena) <= max_bytes;
    ++*(has ? &checker->checked_components : &checker->skipped_components);
    return has;
}

/* NULL stands for all of them. */
static const bool *components_wanted(struct checker *checker)
{
    const struct weir_flow *flow = checker->flow;
    const struct weir_component *target;
    size_t output;
    struct weir_error error;
    if (!checker->request.only_feeding)
        return NULL;
    if (!flow_find_output(flow, checker->request.only_feeding, &target, &output, &error))
        checker_report(checker, flow->node->line, NULL, "%s", error.message);
    else if (!target->outputs[output].active)
        checker_report(checker, target->node->line, NULL, "no row goes to %s until %s is redirect",
                       checker->request.only_feeding, target->outputs[output].redirected_by);
    else
        return weir_flow_upstream(flow, target, &checker->arena);
    return WEIR_ARENA_NEW(&checker->arena, bool, flow->component_count);
}

void checker_check_flow(struct checker *checker)
{
    struct weir_flow *flow = checker->flow;
    if (!checker_expect_map(checker, flow->node, "{components: ...}"))
        return;
    checker_fit_properties(checker, &(struct settings){flow->node, weir_flow_properties, &checker->plan}, NULL,
                           CHOICES("components"));
    if (!checker_wire_flow(checker))
        return;
    const bool *wanted = components_wanted(checker);
    for (size_t i = 0; i < flow->component_count && !checker->arena.exhausted; i++) {
        checker->component = &flow->components[flow->upstream_first[i]];
        if (checker->component->type && (!wanted || wanted[checker->component->index]) && has_room(checker))
            check_component(checker);
    }
    if (!wanted)
        checker_check_files(checker);
    checker->component = NULL;
}

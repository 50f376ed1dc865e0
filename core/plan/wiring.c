/* Turns a flow's entries into a graph: components, their outputs and inputs, and an order with no loops. */
#include "plan/checker.h"
#include "plan/registry.h"

#include <string.h>

static struct settings settings_of(const struct checker *checker, const struct weir_component *component)
{
    return (struct settings){component->node, component->type->properties, &checker->plan};
}

static void report_unknown_type(struct checker *checker, const struct weir_node *node)
{
    struct weir_spelling spelling = {.wanted = weir_node_text(node, "type")};
    if (!spelling.wanted) {
        checker_report(checker, node->line, "type", "it needs a type, as in {type: sort, input: orders, keys: [Id]}");
        return;
    }
    for (size_t i = 0; all_components[i]; i++)
        weir_spelling_offer(&spelling, all_components[i]->type.name);
    checker_report(checker, weir_node_get(node, "type")->line, "type", "unknown type %s%s", spelling.wanted,
                   weir_spelling_hint(&spelling).text);
}

static void add_output(struct checker *checker, struct weir_output output)
{
    struct weir_component *component = checker->component;
    if (WEIR_ARENA_EXTEND(&checker->arena, component->outputs, component->output_count))
        component->outputs[component->output_count++] = output;
}

static void list_outputs(struct checker *checker)
{
    struct weir_component *component = checker->component;
    struct settings settings = settings_of(checker, component);
    for (const struct weir_property *const *property = settings.properties; property && *property; property++) {
        const struct weir_node *names = (*property)->names_outputs ? setting_node(&settings, (*property)->key) : NULL;
        for (size_t i = 0; names && names->kind == WEIR_MAP && i < names->count; i++)
            add_output(checker, (struct weir_output){.name = names->items[i].key, .active = true});
    }
    for (const struct weir_port *port = component->type->outputs; port && port->name; port++) {
        WEIR_EACH (named, component->outputs, component->output_count)
            if (strcmp(named->name, port->name) == 0)
                checker_report(checker, component->node->line, NULL,
                               "it has an output named %s of its own; choose another name", port->name);
        bool active = !port->redirected_by || setting_is(&settings, port->redirected_by, "redirect");
        if (port->redirected_by && strcmp(port->redirected_by, on_error_property.key) == 0)
            plan_of(component)->error_output = component->output_count;
        add_output(checker,
                   (struct weir_output){.name = port->name, .redirected_by = port->redirected_by, .active = active});
    }
}

static void add_component(struct checker *checker, const struct weir_node *node)
{
    struct weir_flow *flow = checker->flow;
    struct component_plan *internal = WEIR_ARENA_NEW(&checker->arena, struct component_plan, 1);
    if (!internal)
        return;
    const char *type = weir_node_text(node, "type");
    const struct component_def *stand_in = checker->request.stand_in;
    *internal = (struct component_plan){
        .def = stand_in && strcmp(type, stand_in->type.name) == 0 ? stand_in : component_def_find(type),
        .error_output = SIZE_MAX};
    struct weir_component *component = checker->component = &flow->components[flow->component_count];
    *component = (struct weir_component){
        .name = node->key, .index = flow->component_count++, .node = node, .internal = internal};
    if (strchr(node->key, '.') || !node->key[0])
        checker_report(checker, node->line, NULL,
                       "a component needs a name with no dot, since a dot comes before an output's name");
    if (!internal->def) {
        report_unknown_type(checker, node);
        return;
    }
    component->type = &internal->def->type;
    component->blocking = component->type->blocking;
    list_outputs(checker);
}

static void add_input(struct checker *checker, const char *property, const char *written, unsigned line)
{
    struct weir_component *component = checker->component;
    struct weir_input input = {.property = property, .written = written};
    struct weir_error error;
    /* An unknown type is reported once, where it stands. */
    if (!flow_find_output(checker->flow, written, &input.from, &input.output, &error) && !error.property[0])
        checker_report(checker, line, property, "%s", error.message);
    const struct weir_output *source = weir_input_source(&input);
    if (source && !source->active)
        checker_report(checker, line, property, "no row goes to %s; set %s: redirect on %s", written,
                       source->redirected_by, input.from->name);
    if (WEIR_ARENA_EXTEND(&checker->arena, component->inputs, component->input_count))
        component->inputs[component->input_count++] = input;
}

static void wait_for_fillers(struct checker *checker)
{
    const struct weir_component *component = checker->component;
    const char *connection = weir_node_text(component->node, "connection");
    for (size_t i = 0; connection && !component->internal->def->fills_connection && i < checker->flow->component_count;
         i++) {
        const struct weir_component *other = &checker->flow->components[i];
        const char *filled =
            other->type && other->internal->def->fills_connection ? weir_node_text(other->node, "connection") : NULL;
        if (filled && strcmp(filled, connection) == 0)
            add_input(checker, "connection", other->name, component->node->line);
    }
}

static void list_inputs(struct checker *checker)
{
    struct settings settings = settings_of(checker, checker->component);
    for (const struct weir_property *const *property = settings.properties; property && *property; property++) {
        if (!weir_property_names(*property, WEIR_NAMES_INPUT))
            continue;
        size_t count;
        const struct weir_node *items = setting_items(&settings, (*property)->key, &count);
        for (size_t i = 0; i < count; i++)
            if (items[i].text)
                add_input(checker, (*property)->key, items[i].text, items[i].line);
    }
    wait_for_fillers(checker);
}

enum visit_state { UNSEEN, ON_THE_WAY, PLACED };

struct placing {
    enum visit_state *visits;
    size_t placed;
};

/* Places what feeds a component, then the component. A wire that closes a loop is cut. */
static void place(struct checker *checker, struct placing *placing, size_t index)
{
    if (placing->visits[index] != UNSEEN)
        return;
    placing->visits[index] = ON_THE_WAY;
    struct weir_component *component = &checker->flow->components[index];
    WEIR_EACH (input, component->inputs, component->input_count) {
        if (!input->from)
            continue;
        if (placing->visits[input->from->index] == ON_THE_WAY) {
            checker->component = component;
            checker_report(checker, component->node->line, input->property, "the wire from %s makes a loop; remove it",
                           input->written);
            input->from = NULL;
            continue;
        }
        input->from->outputs[input->output].reader_count++;
        place(checker, placing, input->from->index);
    }
    placing->visits[index] = PLACED;
    checker->flow->upstream_first[placing->placed++] = index;
}

bool checker_wire_flow(struct checker *checker)
{
    struct weir_flow *flow = checker->flow;
    const struct weir_node *entries = weir_node_get(flow->node, "components");
    size_t count = entries && checker_expect_map(checker, entries, "{orders: {type: csv_source, path: orders.csv}}")
                       ? entries->count
                       : 0;
    if (count > WEIR_MAX_COMPONENTS)
        return checker_report(checker, entries->line, NULL, "a flow may have %d components, and this has %zu; split it",
                              WEIR_MAX_COMPONENTS, count);
    flow->components = WEIR_ARENA_NEW(&checker->arena, struct weir_component, count);
    flow->upstream_first = WEIR_ARENA_NEW(&checker->arena, size_t, count);
    struct placing placing = {.visits = WEIR_ARENA_NEW(&checker->arena, enum visit_state, count)};
    for (size_t i = 0; i < count && !checker->arena.exhausted; i++)
        add_component(checker, &entries->items[i]);
    if (!flow_sort_names(flow, &checker->arena))
        return false;
    for (size_t i = 0; i < count && !checker->arena.exhausted; i++) {
        checker->component = &flow->components[i];
        if (checker->component->type)
            list_inputs(checker);
    }
    for (size_t i = 0; i < count && !checker->arena.exhausted; i++)
        place(checker, &placing, i);
    checker->component = NULL;
    return !checker->arena.exhausted;
}

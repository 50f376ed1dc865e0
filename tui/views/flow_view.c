/* The shape of a flow's graph, which only an edit changes. Its looks are in flow_looks.c. */
#include "views/flow_view.h"

#include "views/labels.h"
#include "views/nullable_text.h"

#include <string.h>

#define MAX_TASK_WIDTH 36

static void add_port(struct weir_arena *arena, struct graph_port **ports, size_t *count, struct graph_port port)
{
    if (WEIR_ARENA_EXTEND(arena, *ports, *count))
        (*ports)[(*count)++] = port;
}

/* A reference, the rows that a component turns away, or a task's failure. */
static bool is_aside(const struct weir_input *input)
{
    if (is_task(input->from))
        return input->output == WEIR_ON_FAILURE;
    return weir_input_source(input)->redirected_by || same_text(input->property, "reference");
}

static void add_given_input(struct flow_view *view, const struct weir_component *component, size_t index)
{
    struct canvas_graph *graph = &view->graph;
    struct graph_node *node = &graph->nodes[component->index];
    const struct weir_input *input = &component->inputs[index];
    const char *name = input->from ? input_role(input) : input->written;
    add_port(&view->arena, &node->inputs, &node->input_count, (struct graph_port){.id = index, .name = name});
    node->inputs_are_a_list |= strcmp(input->property, "inputs") == 0;
    if (input->from && WEIR_ARENA_EXTEND(&view->arena, graph->edges, graph->edge_count))
        graph->edges[graph->edge_count++] = (struct graph_edge){.from = input->from->index,
                                                                .output = input->output,
                                                                .to = component->index,
                                                                .input = index,
                                                                .is_aside = is_aside(input)};
}

/* The inputs that the file gives, with an open port in the place of each one that it must still give. */
static void add_inputs(struct flow_view *view, const struct weir_component *component)
{
    struct graph_node *node = &view->graph.nodes[component->index];
    size_t next = 0;
    for (size_t i = 0; component->type && component->type->properties[i]; i++) {
        const struct weir_property *property = component->type->properties[i];
        if (!weir_property_names(property, WEIR_NAMES_INPUT))
            continue;
        size_t needed = !property->required ? 0 : property->kind == WEIR_PROPERTY_INPUTS ? 2 : 1;
        size_t first = next;
        for (; next < component->input_count && strcmp(component->inputs[next].property, property->key) == 0; next++)
            add_given_input(view, component, next);
        for (size_t given = next - first; given < needed; given++)
            add_port(&view->arena, &node->inputs, &node->input_count,
                     (struct graph_port){.id = NO_PORT, .name = needed > 1 ? "input" : property->key});
    }
    for (; next < component->input_count; next++)
        add_given_input(view, component, next);
}

static void add_outputs(struct weir_arena *arena, struct graph_node *node, const struct weir_component *component)
{
    for (size_t i = 0; i < component->output_count; i++) {
        const struct weir_output *output = &component->outputs[i];
        if (output->active || output->reader_count)
            add_port(arena, &node->outputs, &node->output_count,
                     (struct graph_port){i, output->name, weir_arena_text(arena, order_label(output).text)});
    }
    if (node->output_count == 1 && node->outputs[0].id == 0)
        node->outputs[0].name = NULL;
}

/* "before, on crm: DELETE FROM sales", a line for each connection; or NULL. */
static const char *sql_steps(struct weir_arena *arena, const struct weir_flow *flow, const char *moment)
{
    const struct weir_node *steps = weir_node_get(flow->node, weir_label_format("sql_%s", moment).text);
    struct weir_text text = {.memory = arena->memory};
    for (size_t i = 0; steps && steps->kind == WEIR_MAP && i < steps->count; i++) {
        const char *sql = text_or(steps->items[i].text, "");
        size_t length = strcspn(sql, "\r\n");
        weir_text_format(&text, "%s%s, on %s: %.*s%s", i ? "\n" : "", moment, steps->items[i].key, (int)length, sql,
                         sql[length + strspn(sql + length, "\r\n")] ? " …" : "");
    }
    return text.length ? weir_text_keep(&text, arena) : NULL;
}

/* "orders → sales, rejects" */
static const char *flow_ends(struct weir_arena *arena, const struct weir_flow *flow)
{
    struct weir_text text = {.memory = arena->memory};
    for (int writes = 0; writes <= 1; writes++) {
        const char *joint = text.length ? " → " : "";
        WEIR_EACH (each, flow->components, flow->component_count) {
            if (each->type && each->type->group == (writes ? WEIR_DESTINATION : WEIR_SOURCE)) {
                weir_text_format(&text, "%s%s", joint, each->name);
                joint = ", ";
            }
        }
    }
    weir_text_add(&text, text.length ? "" : "empty");
    return weir_text_keep(&text, arena);
}

/* A task shows the outputs that are wired, its condition above its note, and as much as it can of what it does. */
static void shape_task(struct flow_view *view, struct graph_node *node, const struct weir_component *task)
{
    const char *when = weir_node_text(task->node, "when");
    node->is_frame = task->type && task->type->is_container;
    node->frame = task->parent ? &view->graph.nodes[task->parent->index] : NULL;
    if (when)
        node->note =
            weir_arena_format(&view->arena, "when %s%s%s", when, node->note ? "\n" : "", text_or(node->note, ""));
    const struct weir_flow *flow = task_subject(view->plan, task);
    node->subtitle = flow && !flow->is_job && !node->is_frame && same_text(flow->name, task->node->key)
                         ? flow_ends(&view->arena, flow)
                         : text_or(task->detail, "");
    const struct weir_property *sql =
        task->type ? weir_property_of_kind(task->type->properties, WEIR_PROPERTY_SQL) : NULL;
    const char *statement = sql ? weir_node_text(task->node, sql->key) : NULL;
    if (statement)
        node->subtitle = weir_format(&view->arena, "%.*s", (int)strcspn(statement, "\r\n"), statement);
    if (reads_as_true(weir_node_text(task->node, "transaction")))
        node->subtitle = weir_format(&view->arena, "%s%sone commit", node->subtitle, *node->subtitle ? ", " : "");
    int wanted = larger(text_width(node->subtitle) + 2, when ? text_width("when ") + text_width(when) : 0);
    node->subtitle_width =
        smaller(larger(wanted, text_width(task->name) + text_width(component_title(task)) + 4), MAX_TASK_WIDTH);
    for (size_t i = 0; i < task->output_count; i++)
        if (task->outputs[i].reader_count)
            add_port(&view->arena, &node->outputs, &node->output_count,
                     (struct graph_port){.id = i, .name = i ? task->outputs[i].name : NULL});
    if (task->output_count && !node->output_count)
        add_port(&view->arena, &node->outputs, &node->output_count, (struct graph_port){.id = WEIR_ON_SUCCESS});
}

static bool build_graph(struct flow_view *view)
{
    const struct weir_flow *flow = view->flow;
    const char *key = flow_key(&view->arena, flow->name, flow->is_job);
    view->has_breakpoint = WEIR_ARENA_NEW(&view->arena, bool, flow->component_count);
    view->graph =
        (struct canvas_graph){.name = key,
                              .nodes = WEIR_ARENA_NEW(&view->arena, struct graph_node, 2 * flow->component_count),
                              .node_count = flow->component_count,
                              .upstream_first = flow->upstream_first,
                              .heading = sql_steps(&view->arena, flow, "before"),
                              .footing = sql_steps(&view->arena, flow, "after")};
    for (size_t i = 0; !view->arena.exhausted && i < flow->component_count; i++) {
        const struct weir_component *component = &flow->components[i];
        struct graph_node *node = &view->graph.nodes[i];
        struct weir_position position = {0};
        node->name = component->name;
        node->note = weir_node_text(component->node, "note");
        node->has_position = weir_canvas_position(view->plan->root, key, component->name, &position);
        node->position = (struct point){position.x, position.y};
        add_inputs(view, component);
        if (flow->is_job) {
            shape_task(view, node, component);
        } else {
            set_subtitle(&view->arena, node, component);
            add_outputs(&view->arena, node, component);
        }
    }
    if (!flow->is_job)
        add_groups(view);
    return !view->arena.exhausted;
}

bool flow_view_show(struct flow_view *view, const struct weir_plan *plan, const struct weir_flow *flow)
{
    weir_arena_clear(&view->arena);
    view->arena.memory = view->canvas.memory;
    view->plan = plan;
    view->flow = flow;
    view->places = NULL;
    canvas_show(&view->canvas, flow && build_graph(view) ? &view->graph : NULL);
    if (!flow || !view->canvas.graph) {
        view->flow = NULL;
        return !flow;
    }
    if (!flow->is_job && (view->shows_pushdown || weir_flow_wants_pushdown(flow)))
        view->places = weir_pushdown_places(&view->arena, plan, flow);
    flow_view_set_looks(view, (struct run_sample){0});
    return true;
}

void flow_view_free(struct flow_view *view)
{
    flow_view_show(view, NULL, NULL);
    weir_text_free(&view->toggled);
}

void flow_view_draw(struct flow_view *view, struct surface *surface, struct area area, struct run_sample sample)
{
    if (view->flow)
        flow_view_set_looks(view, sample);
    canvas_draw(&view->canvas, surface, area);
}

const struct weir_component *flow_view_selected(const struct flow_view *view)
{
    struct canvas_item item = view->canvas.selected;
    return item.kind == ITEM_NONE ? NULL : &view->flow->components[item.node];
}

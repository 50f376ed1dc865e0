#include "views/details.h"

#include "views/labels.h"
#include "views/nullable_text.h"
#include "widgets/pane_writer.h"

#include <ctype.h>
#include <string.h>

struct details {
    struct pane_writer *writer;
    const struct flow_view *view;
    struct run_sample sample;
    bool with_problems;
};

struct weir_label details_title(const struct flow_view *view)
{
    const struct weir_component *component = flow_view_selected(view);
    if (!component)
        return weir_label_format("%s", view->flow ? view->flow->name : "Details");
    if (view->canvas.selected.kind == ITEM_WIRE) {
        const struct weir_input *input = &component->inputs[view->canvas.selected.port];
        return weir_label_format("%s → %s",
                                 is_task(component) ? input->written : output_label(input->from, input->output).text,
                                 component->name);
    }
    return weir_label_format("%s · %s", component->name, component_title(component));
}

/* With no component, all of the flow's problems and those of the project as a whole. */
static void write_problems(struct details *details, const struct weir_component *component, const char *property)
{
    for (size_t i = 0; details->with_problems && i < details->view->plan->problem_count; i++) {
        const struct weir_problem *problem = &details->view->plan->problems[i];
        bool is_in_flow = problem_is_in(problem, details->view->flow);
        if (component ? !is_in_flow || !same_text(problem->component, component->name) : problem->flow && !is_in_flow)
            continue;
        if (property && !same_text(problem->property, property))
            continue;
        if (!component && problem->component)
            weir_text_format(&details->writer->value, "%s: ", problem->component);
        pane_write_notice(details->writer, U'✗', STYLE_ERROR, STYLE_PLAIN, problem->message);
    }
}

/* Tabs and carriage returns only lay out a query; but alone, as a delimiter, they are the value. */
static void add_scalar(struct weir_text *text, const char *value)
{
    bool has_words = value[strspn(value, " \t\r\n")] != '\0';
    if (!has_words)
        weir_text_add_printable(text, value, strlen(value));
    for (; has_words && *value; value++)
        weir_text_append(text, *value == '\t' || *value == '\r' ? " " : value, 1);
}

static void add_node(struct weir_text *text, const struct weir_node *node, const char *separator)
{
    if (node->kind == WEIR_SCALAR)
        add_scalar(text, node->is_null ? "" : node->text);
    for (size_t i = 0; i < node->count; i++) {
        weir_text_add(text, i ? separator : "");
        if (node->kind == WEIR_MAP)
            weir_text_format(text, "%s: ", node->items[i].key);
        add_node(text, &node->items[i], ", ");
    }
}

/* max_buffer_rows is shown as "Max buffer rows". */
static struct weir_label property_label(const char *key)
{
    struct weir_label label = weir_label_format("%s", key);
    label.text[0] = (char)toupper((unsigned char)label.text[0]);
    for (char *underscore; (underscore = strchr(label.text, '_'));)
        *underscore = ' ';
    return label;
}

static void write_properties(struct details *details, const struct weir_node *node,
                             const struct weir_property *const *properties)
{
    for (const struct weir_property *property; (property = *properties); properties++) {
        const struct weir_node *value = weir_node_get(node, property->key);
        /* The remarks and the columns are shown in places of their own. */
        if (strcmp(property->key, "note") == 0 || strcmp(property->key, "todo") == 0 ||
            property->kind == WEIR_PROPERTY_COLUMN_TYPES)
            continue;
        if (value)
            add_node(&details->writer->value, value, value->kind == WEIR_MAP ? "\n" : ", ");
        else if (property->kind == WEIR_PROPERTY_CHOICE && property->default_value && !property->advanced)
            weir_text_add(&details->writer->value, property->default_value);
        pane_write_value(details->writer, property_label(property->key).text, value ? STYLE_PLAIN : STYLE_DIM);
    }
}

void task_settings_write(struct pane_writer *writer, const struct weir_component *task)
{
    struct details details = {.writer = writer};
    if (task->type)
        write_properties(&details, task->node, task->type->properties);
    write_properties(&details, task->node, weir_task_properties);
}

static void write_order(struct details *details, const struct weir_output *output)
{
    order_describe(&details->writer->value, details->view->flow, output);
    pane_write_value(details->writer, "Order", output->order.count ? STYLE_ORDER : STYLE_DIM);
}

static void write_columns(struct details *details, const struct weir_output *output)
{
    struct pane_writer *writer = details->writer;
    if (!output || !output->known)
        return;
    pane_write_heading(writer, weir_counted_label(output->schema.count, "column").text);
    for (size_t i = 0; i < output->schema.count; i++) {
        const struct weir_field *field = &output->schema.fields[i];
        enum style style = STYLE_PLAIN;
        for (size_t j = 0; j < output->order.count; j++)
            if (output->order.keys[j].column == i) {
                weir_text_add(&writer->value, output->order.keys[j].descending ? "↓ " : "↑ ");
                style = STYLE_ORDER;
            }
        weir_text_add(&writer->value, weir_type_label(field->type).text);
        pane_write_row(writer, style, field->name, STYLE_DIM);
    }
}

static void write_count(struct details *details, const char *label, uint64_t count)
{
    if (count)
        pane_write_entry(details->writer, label, STYLE_PLAIN, weir_count_label(count).text);
}

static void write_figures(struct details *details, const struct weir_component *component)
{
    size_t index = sample_find_component(details->sample, component->name, component->index);
    if (index == NO_GAUGE)
        return;
    const struct weir_snapshot *gauges = sample_gauges(details->sample);
    const struct weir_component_gauge *gauge = &gauges->components[index];
    pane_write_gap(details->writer);
    if (sample_is_live(details->sample)) {
        pane_write_entry(details->writer, "Now", STYLE_PLAIN, activity_label(gauges, index).text);
        pane_format_entry(details->writer, "Holds", STYLE_PLAIN, "%s, %s",
                          weir_counted_label(gauge->held_rows, "row").text, weir_size_label(gauge->bytes).text);
    }
    if (component->input_count)
        pane_write_entry(details->writer, "Rows in", STYLE_PLAIN, weir_count_label(gauge->rows_in).text);
    if (gauge->rows_out || (component->type && component->type->group != WEIR_DESTINATION))
        pane_write_entry(details->writer, "Rows out", STYLE_PLAIN, weir_count_label(gauge->rows_out).text);
    pane_format_entry(details->writer, "At most", STYLE_PLAIN, "%s, %s",
                      weir_counted_label(gauge->peak_held_rows, "row").text, weir_size_label(gauge->peak_bytes).text);
    pane_write_entry(details->writer, "On disk", STYLE_WARNING, spill_label(gauge->spilled_bytes).text);
    pane_write_entry(details->writer, "Cache hits", STYLE_PLAIN, hit_rate_label(gauge).text);
    write_count(details, "No match", gauge->counters[WEIR_UNMATCHED_ROWS]);
    write_count(details, "Inserted", gauge->counters[WEIR_INSERTED_ROWS]);
    write_count(details, "Queries", gauge->counters[WEIR_QUERIES]);
    write_count(details, "Evictions", gauge->counters[WEIR_CACHE_EVICTIONS]);
    write_count(details, "Error rows", gauge->counters[WEIR_ERROR_ROWS]);
}

/* What leaves a component, or for a destination what it takes in. */
static const struct weir_output *main_output(const struct weir_component *component)
{
    if (component->output_count && component->outputs[0].active)
        return &component->outputs[0];
    return component->input_count ? weir_input_source(&component->inputs[0]) : NULL;
}

static void write_component(struct details *details, const struct weir_component *component)
{
    static const char *const costs[] = {[WEIR_STREAMING] = "rows pass straight through",
                                        [WEIR_SEMI_BLOCKING] = "may hold rows while it waits",
                                        [WEIR_BLOCKING] = "holds all rows before giving any"};
    const struct weir_output *output = main_output(component);
    write_problems(details, component, NULL);
    pane_write_notice(details->writer, '!', STYLE_WARNING, STYLE_PLAIN,
                      text_or(weir_node_text(component->node, "todo"), component->caution));
    pane_write_notice(details->writer, U'✎', STYLE_NULL, STYLE_NULL, weir_node_text(component->node, "note"));
    write_figures(details, component);
    if (!component->type)
        return;
    pane_write_gap(details->writer);
    write_properties(details, component->node, component->type->properties);
    write_properties(details, component->node, weir_common_properties);
    pane_write_gap(details->writer);
    if (details->view->places)
        place_describe(&details->writer->value, &details->view->places[component->index]);
    pane_write_value(details->writer, "Runs", STYLE_PLAIN);
    if (output)
        write_order(details, output);
    if (component->type->group == WEIR_TRANSFORMATION) {
        weir_text_format(&details->writer->value, "%s: %s", weir_blocking_name(component->blocking),
                         costs[component->blocking]);
        if (component->type->blocking == WEIR_BLOCKING && component->blocking != WEIR_BLOCKING)
            weir_text_add(&details->writer->value, "; in SSIS it blocks");
        pane_write_value(details->writer, "Class", STYLE_PLAIN);
    }
    write_columns(details, output);
}

static void write_wire_figures(struct details *details, const struct weir_component *component, size_t input)
{
    size_t index = sample_find_wire(details->sample, component, input, 0);
    if (index == NO_GAUGE)
        return;
    const struct weir_wire_gauge *wire = &sample_gauges(details->sample)->wires[index];
    pane_write_gap(details->writer);
    pane_write_entry(details->writer, "Rows", STYLE_PLAIN, weir_count_label(wire->rows).text);
    if (sample_is_live(details->sample)) {
        pane_format_entry(details->writer, "Rate", STYLE_PLAIN, "%s rows/s",
                          weir_short_count_label(sample_rate(details->sample, index)).text);
        pane_format_entry(details->writer, "Queued", wire_is_backed_up(wire) ? STYLE_WAITING : STYLE_PLAIN, "%s in %s",
                          weir_counted_label(wire->queued_rows, "row").text,
                          weir_counted_label(wire->queued_buffers, "buffer").text);
    }
    if (wire->partial_rows)
        pane_format_entry(details->writer, "Filling", STYLE_PLAIN, "%s of %s",
                          weir_count_label(wire->partial_rows).text, weir_counted_label(wire->buffer_rows, "row").text);
    write_count(details, "On disk", wire->spilled_rows);
    write_count(details, "Most queued", wire->peak_queued_rows);
    write_count(details, "Stalls", wire->stalls);
}

static void write_wire(struct details *details, const struct weir_component *component, size_t index)
{
    const struct weir_input *input = &component->inputs[index];
    const struct weir_output *output = weir_input_source(input);
    write_problems(details, component, input->property);
    pane_write_gap(details->writer);
    pane_write_entry(details->writer, "From", STYLE_PLAIN, output_label(input->from, input->output).text);
    weir_text_add(&details->writer->value, component->name);
    if (strcmp(input->property, "inputs") == 0)
        weir_text_format(&details->writer->value, ", as input %zu", index + 1);
    else if (input_role(input))
        weir_text_format(&details->writer->value, ", as %s", input->property);
    pane_write_value(details->writer, "To", STYLE_PLAIN);
    write_order(details, output);
    if (input->lacks_order.count)
        weir_order_describe(&details->writer->value, &input->lacks_order, &output->schema);
    pane_write_value(details->writer, "Needs", STYLE_ERROR);
    write_wire_figures(details, component, index);
    write_columns(details, output);
}

static void write_task(struct details *details, const struct weir_component *task)
{
    const struct weir_task_gauge *gauge = sample_task(details->sample, task);
    write_problems(details, task, NULL);
    pane_write_notice(details->writer, '!', STYLE_WARNING, STYLE_PLAIN,
                      text_or(weir_node_text(task->node, "todo"), task->caution));
    pane_write_notice(details->writer, U'✎', STYLE_NULL, STYLE_NULL, weir_node_text(task->node, "note"));
    if (gauge) {
        pane_write_entry(details->writer, "State", task_mark_of(gauge->state).style, task_figures_label(gauge).text);
        pane_write_entry(details->writer, "Error", STYLE_ERROR, gauge->error);
        pane_write_gap(details->writer);
    }
    task_settings_write(details->writer, task);
}

static void write_task_wire(struct details *details, const struct weir_component *task, const struct weir_input *wire)
{
    write_problems(details, task, wire->property);
    pane_write_entry(details->writer, "Starts", STYLE_PLAIN, task->name);
    pane_format_entry(details->writer, "If", STYLE_PLAIN, "%s %s", wire->from->name, wire_meaning(wire->output));
    if (task->input_count > 1)
        pane_write_entry(details->writer, "Needs", STYLE_PLAIN,
                         input_role(wire) ? "any one of its wires" : "all of its wires");
    pane_write_entry(details->writer, "When", STYLE_PLAIN, weir_node_text(task->node, "when"));
}

static void write_flow(struct details *details)
{
    write_problems(details, NULL, NULL);
    if (!details->view->flow)
        return;
    pane_write_gap(details->writer);
    pane_write_notice(details->writer, U'✎', STYLE_NULL, STYLE_NULL, weir_node_text(details->view->flow->node, "note"));
    pane_write_entry(details->writer, "Components", STYLE_PLAIN,
                     weir_count_label(details->view->flow->component_count).text);
    write_properties(details, details->view->flow->node, weir_flow_properties);
    const struct weir_plan *plan = details->view->plan;
    if (plan->parameter_count)
        pane_write_heading(details->writer, "Parameters");
    WEIR_EACH (parameter, plan->parameters, plan->parameter_count) {
        const char *value = weir_plan_shown_value(plan, parameter);
        pane_write_entry(details->writer, parameter->name, STYLE_PLAIN, value && *value ? value : "\"\"");
    }
}

/* Returns the number of lines, in view or not. */
static int write_selection(struct details *details, int top)
{
    const struct flow_view *view = details->view;
    const struct weir_component *component = flow_view_selected(view);
    surface_fill(details->writer->surface, details->writer->area, STYLE_PLAIN);
    details->writer->y = -top;
    details->writer->has_lines = details->writer->wants_gap = false;
    if (!component)
        write_flow(details);
    else if (is_task(component) && view->canvas.selected.kind == ITEM_WIRE)
        write_task_wire(details, component, &component->inputs[view->canvas.selected.port]);
    else if (is_task(component))
        write_task(details, component);
    else if (view->canvas.selected.kind == ITEM_WIRE)
        write_wire(details, component, view->canvas.selected.port);
    else
        write_component(details, component);
    return details->writer->y + top;
}

void details_draw(struct scroll *scroll, struct surface *surface, struct area area, const struct flow_view *view,
                  struct run_sample sample, bool with_problems)
{
    enum { NARROW_LABELS = 11, WIDE_LABELS = 13, WIDE_PANE = 44 };
    struct pane_writer writer = {.surface = surface,
                                 .area = area_part(area, (struct area){1, 0, area.width - 2, area.height}),
                                 .label_width = area.width < WIDE_PANE ? NARROW_LABELS : WIDE_LABELS,
                                 .value = {.memory = view->canvas.memory}};
    struct details details = {&writer, view, sample, with_problems};
    surface_fill(surface, area, STYLE_PLAIN);
    if (!view->plan)
        return;
    int top = scroll->top;
    scroll_fit(scroll, area.height, write_selection(&details, top));
    if (scroll->top != top)
        write_selection(&details, scroll->top);
    weir_text_free(&writer.value);
}

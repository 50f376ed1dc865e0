#include "cli/command.h"
#include "designer/model/paths.h"
#include "terminal/printing.h"
#include "views/details.h"
#include "views/labels.h"
#include "views/schedule.h"
#include "widgets/pane_writer.h"

#include <string.h>

enum { PAGE_WIDTH = 100, INDENT = 2, LABEL_WIDTH = 8, TASK_LABEL_WIDTH = 12 };

struct component_description {
    const struct flow_view *view;
    const struct weir_component *component;
    int lines;
};

static void describe_columns(struct pane_writer *writer, const struct weir_component *component,
                             const struct weir_output *output)
{
    const struct weir_output *input = component->input_count ? weir_input_source(&component->inputs[0]) : NULL;
    if (!output->known) {
        weir_text_add(&writer->value, "not known");
    } else if (input && input->known && weir_schemas_equal(&input->schema, &output->schema)) {
        weir_text_format(&writer->value, "those of %s", component->inputs[0].written);
    } else {
        for (size_t i = 0; i < output->schema.count; i++)
            weir_text_format(&writer->value, "%s%s: %s", i ? ", " : "", output->schema.fields[i].name,
                             weir_type_label(output->schema.fields[i].type).text);
    }
    pane_write_value(writer, "columns", STYLE_PLAIN);
}

static void describe_component(void *context, struct surface *surface, struct area area)
{
    struct component_description *description = context;
    const struct weir_component *component = description->component;
    struct pane_writer writer = {.surface = surface,
                                 .area = area,
                                 .label_width = is_task(component) ? TASK_LABEL_WIDTH : LABEL_WIDTH,
                                 .value = {.memory = description->view->canvas.memory}};
    weir_text_format(&writer.value, "%s: %s", component->name, component_title(component));
    if (component->parent)
        weir_text_format(&writer.value, ", in %s", component->parent->name);
    if (!is_task(component))
        weir_text_format(&writer.value, ", %s", weir_blocking_name(component->blocking));
    pane_write_heading(&writer, "");
    writer.area.x += INDENT;
    writer.area.width -= INDENT;
    pane_write_entry(&writer, "caution", STYLE_PLAIN, component->caution);
    if (description->view->places)
        place_describe(&writer.value, &description->view->places[component->index]);
    pane_write_value(&writer, "runs", STYLE_PLAIN);
    if (is_task(component))
        task_settings_write(&writer, component);
    for (size_t i = 0; !is_task(component) && i < component->output_count; i++) {
        const struct weir_output *output = &component->outputs[i];
        if (!output->active)
            continue;
        struct weir_label name = output_label(component, i);
        pane_write_entry(&writer, "output", STYLE_PLAIN, strcmp(name.text, component->name) != 0 ? name.text : NULL);
        order_describe(&writer.value, description->view->flow, output);
        pane_write_value(&writer, "order", STYLE_PLAIN);
        describe_columns(&writer, component, output);
    }
    description->lines = writer.y;
    weir_text_free(&writer.value);
}

static void explain_flow(struct weir_text *text, struct flow_view *view)
{
    const struct weir_flow *flow = view->flow;
    bool ascii = locale_is_ascii();
    weir_text_format(text, "%s%s ", text->length ? "\n" : "", flow->is_job ? "job" : "flow");
    weir_text_add_printable(text, flow->name, strlen(flow->name));
    weir_text_add(text, "\n\n");
    text->failed |= !canvas_print(&view->canvas, ascii, text);
    for (size_t i = 0; i < flow->component_count; i++) {
        struct component_description description = {view, &flow->components[flow->upstream_first[i]], 0};
        /* Drawing on no surface finds out how many lines there are. */
        describe_component(&description, &(struct surface){0}, (struct area){0, 0, PAGE_WIDTH, 0});
        weir_text_add(text, "\n");
        text->failed |= !print_view(text, ascii, PAGE_WIDTH, description.lines, describe_component, &description);
    }
}

static enum exit_status explain(struct invocation *call)
{
    enum exit_status status = invocation_check(call, false);
    if (status != EXIT_OK)
        return status;
    const struct weir_plan *plan = call->plan;
    const char *only = call->operand_count > 1 ? call->operands[1] : NULL;
    if (option_value(call, "schedule")) {
        schedule_describe(&call->output, plan, absolute_path(&call->arena, plan->path), only);
        return print_output(call);
    }
    struct flow_view view = {
        .canvas = {.memory = call->output.memory, .compact = option_value(call, "compact") != NULL},
        .opens_groups = true,
        .shows_pushdown = option_value(call, "pushdown") != NULL};
    /* The jobs come first. A job that was named is drawn with the flows that it runs, which are all that its plan has.
     */
    const struct weir_flow *job = only ? weir_plan_job(plan, only) : NULL;
    for (size_t i = 0; i < plan->job_count + plan->flow_count; i++) {
        const struct weir_flow *flow =
            flow_or_job_at(plan, (plan->flow_count + i) % (plan->job_count + plan->flow_count));
        if ((flow->is_job && !*flow->name) || (only && (!job || flow->is_job) && strcmp(flow->name, only) != 0))
            continue;
        if (flow_view_show(&view, plan, flow))
            explain_flow(&call->output, &view);
        else
            call->output.failed = true;
    }
    flow_view_free(&view);
    status = print_output(call);
    return report_problems(call->host, plan) ? status : EXIT_WRONG_CALL;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "FILE [JOB|FLOW]",
    .min_operands = 1,
    .max_operands = 2,
    .summary = "Draw jobs and flows as text, with each component's blocking class, order and columns",
    .examples = "weir explain orders.yaml\n"
                "weir explain orders.yaml load --compact\n"
                "weir explain orders.yaml --pushdown",
    .options = OPTIONS(
        OPTION(.name = "compact", .help = "draw each component on one line"),
        OPTION(.name = "pushdown", .help = "show what a database would run, and why the rest stays in the engine"),
        OPTION(.name = "schedule", .help = "print the cron and systemd lines that run it every night"), &set_option,
        &env_option),
    .run = explain,
};

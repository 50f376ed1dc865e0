/* `b` sets a breakpoint on a task, or with a condition on a flow's wire. */
#include "designer/features/following/following.h"
#include "designer/features/forms/forms.h"
#include "designer/features/runs/runs.h"
#include "weir/expression.h"

static struct breakpoint wire_breakpoint(struct designer *designer, const char *condition)
{
    const struct weir_input *wire = selected_wire(designer);
    return (struct breakpoint){designer->flow, wire->from->name,
                               output_name(&designer->scratch, wire->from, wire->output), condition};
}

static bool take_condition(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    const struct weir_plan *plan = designer->workspace->plan;
    if (!selected_wire(designer) || !selected_wire(designer)->from)
        return true;
    struct breakpoint breakpoint = wire_breakpoint(designer, *row->value ? row->value : "TRUE");
    struct weir_expression_scope scope = {.schema = &weir_input_source(selected_wire(designer))->schema,
                                          .parameters = plan->parameters,
                                          .parameter_count = plan->parameter_count};
    struct weir_expression_error error = {0};
    struct weir_type type;
    if (!weir_expression_check(designer->memory, &scope, breakpoint.condition, &type, &error))
        return show_message(designer, STYLE_ERROR, "%s", weir_error_text(&error.cause));
    if (type.kind != WEIR_BOOL)
        return show_message(designer, STYLE_ERROR, "A condition must be true or false; compare it with something");
    add_breakpoint(designer, breakpoint);
    show_message(designer, STYLE_PLAIN, "Runs that start now pause when %s leaves %s",
                 *row->value ? "such a row" : "a row", breakpoint.output);
    return true;
}

static void toggle_breakpoint(struct designer *designer)
{
    if (shows_job(designer)) {
        toggle_task_breakpoint(designer);
        return;
    }
    struct breakpoint breakpoint = wire_breakpoint(designer, NULL);
    const struct weir_component *reader = flow_view_selected(&designer->view);
    struct dialog_spec spec = {.scope = SCOPE_TYPING,
                               .subject.name = reader->name,
                               .title =
                                   weir_format(&designer->scratch, "Pause when a row leaves %s", breakpoint.output),
                               .intro = "Give a condition, or none for any row.",
                               .accept = take_condition};
    if (remove_breakpoint(designer, breakpoint))
        show_message(designer, STYLE_PLAIN, "Removed the breakpoint on %s", breakpoint.output);
    else /* The editor completes the columns of a first input. */
        (selected_wire(designer) == reader->inputs ? open_expression_editor : dialog_open)(designer, spec);
}

static const char *needs_task_or_wire(const struct designer *designer)
{
    if (shows_job(designer))
        return needs_task(designer);
    return selected_wire(designer) ? needs_known_columns(designer) : "Select a wire, or a task of a job";
}

// clang-format off
static const struct action breakpoint_rows[] = {
    {.name = "run.breakpoint", .keys = "b", .scopes = SCOPE_FLOW, .hint = "breakpoint", .hint_rank = 1,
     .label = "Set or remove a breakpoint: before a task, or on a wire with a condition",
     .why_not = needs_task_or_wire, .run = toggle_breakpoint},
};
const struct action_group breakpoint_actions = {"Running", breakpoint_rows, WEIR_COUNT(breakpoint_rows)};

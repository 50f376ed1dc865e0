/* The subject's name is an output, its entry the key column, and its answer the value. */
#include "weir/trace.h"
#include "designer/features/following/following.h"
#include "designer/features/preview/preview.h"

struct tracing {
    struct weir_run_options options;
    struct weir_trace_key key;
    struct weir_trace trace;
};

static bool trace_row(struct background_work *work)
{
    struct tracing *tracing = work->result;
    tracing->options.check = work->check;
    return weir_trace_row(work->project, &tracing->options,
                          &(struct weir_trace_request){work->flow, work->name, &tracing->key, 1}, &work->arena,
                          &tracing->trace, &work->error);
}

static enum style style_of(enum weir_fate fate)
{
    if (fate == WEIR_ROW_DROPPED || fate == WEIR_ROW_FAILS || fate == WEIR_ROW_ABSENT)
        return STYLE_ERROR;
    return fate == WEIR_ROW_UNMATCHED || fate == WEIR_ROW_MULTIPLIED || fate == WEIR_ROW_LOST ? STYLE_WARNING
           : fate == WEIR_ROW_CHANGED                                                         ? STYLE_ORDER
                                                                                              : STYLE_GOOD;
}

static void list_steps(struct designer *designer, struct dialog *dialog)
{
    const struct background_work *work = dialog->spec.work;
    const struct weir_flow *flow = current_flow(designer);
    dialog->note_style = dialog->waiting ? STYLE_DIM : STYLE_ERROR;
    if (dialog->waiting || !work->succeeded) {
        dialog->note = dialog->waiting ? "Reading the rows; nothing is written…" : weir_error_text(&work->error);
        return;
    }
    const struct weir_trace *trace = &((const struct tracing *)work->result)->trace;
    struct highlight *highlights = WEIR_ARENA_NEW(&dialog->list.arena, struct highlight, flow->component_count);
    WEIR_EACH (step, trace->steps, highlights ? trace->count : 0) {
        const struct weir_component *component = component_named(designer, step->component);
        if (component && component->output_count == step->output_count)
            highlights[component->index] =
                (struct highlight){weir_fate_name(step->fate), style_of(step->fate), step->outputs};
        list_add(&dialog->list, (struct row){.cells = {step->component, weir_fate_name(step->fate), step->reason},
                                             .styles = {STYLE_STRONG, style_of(step->fate), STYLE_DIM},
                                             .help = step->reason,
                                             .value = step->component});
    }
    dialog->highlights = highlights;
    if (!dialog->state)
        dialog->list.cursor = trace->telling;
    dialog->state = work->result;
}

static bool start_trace(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct background_work *work = create_work(designer, subject->name, trace_row);
    struct tracing *tracing = work ? work->result = WEIR_ARENA_NEW(&work->arena, struct tracing, 1) : NULL;
    if (!tracing) {
        background_free(work);
        return show_error(designer);
    }
    const char *value = text_or(subject->answer, row->value);
    *tracing = (struct tracing){
        designer->run_options,
        {copy_or_null(&work->arena, subject->entry), *value ? copy_or_null(&work->arena, value) : NULL},
        {0}};
    tracing->options.runs_scripts |= subject->answer != NULL;
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                               .title = weir_format(&designer->scratch, "The row with %s = %s",
                                                                    subject->entry, *value ? value : "NULL"),
                                               .dock = DOCK_BOXES,
                                               .fill = list_steps,
                                               .accept_hint = "close",
                                               .work = work});
    return true;
}

static bool take_value(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const struct weir_flow *flow = current_flow(designer);
    struct subject asked = *subject;
    asked.answer = row->value;
    WEIR_EACH (each, flow->components, designer->run_options.runs_scripts ? 0 : flow->component_count) {
        if (each->type && each->type->runs_script) {
            open_menu(designer, asked, "Run the script?",
                      weir_format(&designer->scratch, "A trace runs the whole flow, and so the script %s.", each->name),
                      start_trace);
            dialog_offer(designer, (struct row){.cells = {"Run it, and trace the row"}});
            return true;
        }
    }
    return start_trace(designer, subject, row);
}

static void ask_value(struct designer *designer, const char *output, const char *column, const char *suggestion)
{
    ask_text(designer, (struct subject){.name = output, .entry = column}, "Trace a row",
             weir_format(&designer->scratch, "Its value of %s, without quotes:", column), suggestion, take_value);
}

static bool take_column(struct designer *designer, const struct subject *subject, const struct row *row)
{
    ask_value(designer, subject->name, row->value, NULL);
    return true;
}

static void list_keys(struct designer *designer, struct dialog *dialog)
{
    struct weir_column output = selected_output(designer);
    if (output.component)
        offer_columns(dialog, &output.component->outputs[output.output].schema, NULL);
}

static const struct grid *grid_at_cell(const struct designer *designer)
{
    const struct grid *grid = &designer->preview->grid;
    return current_scope(designer) == SCOPE_ROWS && grid->rows && grid->rows->count && grid->row >= 0 &&
                   !grid->shows_profile && !shown_step_count(designer->preview)
               ? grid
               : NULL;
}

static const char *needs_key(const struct designer *designer)
{
    return grid_at_cell(designer) ? NULL : needs_known_columns(designer);
}

static void ask_key(struct designer *designer)
{
    enum { LONGEST_KEY = 1000 };
    const struct grid *grid = grid_at_cell(designer);
    if (grid) {
        struct weir_text value = {.memory = designer->memory};
        weir_rows_cell(grid->rows, (size_t)grid->row, (size_t)grid->column, LONGEST_KEY, &value);
        ask_value(designer, grid->rows_of.text, grid->rows->schema.fields[grid->column].name,
                  weir_text_keep(&value, &designer->scratch));
        return;
    }
    struct weir_column output = selected_output(designer);
    open_picker(designer,
                (struct dialog_spec){.subject.name = output_name(&designer->scratch, output.component, output.output),
                                     .title = "Trace a row",
                                     .intro = "See where a row goes, and why. By which column do you know it?",
                                     .accept = take_column},
                list_keys, false);
}

// clang-format off
static const struct action trace_rows[] = {
    {.name = "row.trace", .keys = "#", .scopes = SCOPE_FLOW | SCOPE_ROWS, .hint = "trace", .hint_rank = 6, .hint_only = SCOPE_FLOW,
     .label = "Trace a row: see where it is dropped or changed, and why", .synonyms = "why is it missing, find row, debug, data viewer",
     .why_not = needs_key, .run = ask_key},
};
const struct action_group trace_actions = {"Rows and findings", trace_rows, WEIR_COUNT(trace_rows)};

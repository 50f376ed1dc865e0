#include "designer/features/runs/runs.h"
#include "views/comparison.h"

enum { MAX_RUNS = 500 };

static const struct weir_recording *recording_in(const struct designer *designer, const struct monitor *monitor)
{
    struct run_sample sample = monitor_sample(monitor, designer->flow);
    return sample.job ? sample.job : sample.recording;
}

static const char *needs_two_runs(const struct designer *designer)
{
    bool has_both =
        recording_in(designer, &designer->runs->earlier) && recording_in(designer, &designer->runs->monitor);
    return has_both ? NULL : "Run it twice first, or compare runs from the history";
}

static void draw_comparison(struct designer *designer, struct dialog *dialog, struct surface *surface, struct area area)
{
    const struct weir_recording *before = recording_in(designer, &designer->runs->earlier);
    const struct weir_recording *after = recording_in(designer, &designer->runs->monitor);
    if (before)
        comparison_draw(&dialog->scroll, surface, area, before, after);
    scroll_draw_thumb(&dialog->scroll, surface, dialog->frame);
}

static void open_comparison(struct designer *designer)
{
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                               .title = "Two runs side by side",
                                               .wide = true,
                                               .draw = draw_comparison,
                                               .accept_hint = "close"});
}

static void draw_history(struct designer *designer, struct dialog *dialog, struct surface *surface, struct area area)
{
    history_list_draw(&designer->runs->history, surface, area);
    scroll_draw_thumb(&designer->runs->history.scroll, surface, dialog->frame);
}

static void move_in_history(struct designer *designer, struct dialog *dialog, int rows)
{
    (void)dialog;
    history_list_move(&designer->runs->history, rows);
}

static void mark_run(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    (void)row;
    struct history_list *history = &designer->runs->history;
    int64_t id = history_list_selected(history)->id;
    history->marked_id = history->marked_id == id ? 0 : id;
    designer->dialog->spec.accept_hint = history->marked_id ? "compare with the marked run" : "open";
}

static bool open_run(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    (void)row;
    struct runs *runs = designer->runs;
    const struct weir_run_summary *run = history_list_selected(&runs->history);
    int64_t marked = runs->history.marked_id == run->id ? 0 : runs->history.marked_id;
    if (is_running(designer))
        return show_message(designer, STYLE_WARNING, "A run is under way");
    archive_run(designer);
    /* The older of two is the one before. */
    if (!monitor_open(&runs->monitor, marked > run->id ? marked : run->id, &designer->error) ||
        (marked && !monitor_open(&runs->earlier, marked > run->id ? run->id : marked, &designer->error)))
        return show_error(designer);
    dialog_close(designer);
    arrange_panes(designer, shows_job(designer) ? ARRANGE_RUN : ARRANGE_DIAGNOSE);
    runs->rearranged = shows_job(designer);
    designer->announce(designer, CHANGE_RUN_BEGAN);
    designer->runs->is_current = true;
    if (marked)
        open_comparison(designer);
    return true;
}

static void open_history(struct designer *designer)
{
    struct history_list *history = &designer->runs->history;
    struct weir_history_query query = {
        .project = workspace_path(designer->workspace), .flow = designer->flow, .limit = MAX_RUNS};
    history_list_free(history);
    if (!history_list_load(history, designer->memory, &query, &designer->error))
        show_error(designer);
    else if (!history_list_selected(history))
        show_message(designer, STYLE_WARNING, "%s",
                     shows_all_flows(designer) ? "Open a flow to see its past runs"
                     : shows_job(designer)     ? "This job has no past runs"
                                               : "This flow has no past runs");
    else
        dialog_open(designer, (struct dialog_spec){.scope = SCOPE_SHEET,
                                                   .title = weir_format(&designer->scratch, "Past runs of %s",
                                                                        flow_title(designer->flow).text),
                                                   .wide = true,
                                                   .accept = open_run,
                                                   .accept_hint = "open",
                                                   .verbs = {[ROW_TOGGLE] = {mark_run, "mark to compare"}},
                                                   .draw = draw_history,
                                                   .move = move_in_history});
}

// clang-format off
static const struct action history_rows[] = {
    {.name = "run.compare", .keys = "=", .scopes = SCOPE_PANES, .hint = "compare", .hint_rank = 4,
     .label = "Set the last two runs side by side", .why_not = needs_two_runs, .run = open_comparison},
    {.name = "run.history", .keys = "@", .scopes = SCOPE_PANES,
     .label = "History: open or compare past runs", .run = open_history},
};
const struct action_group history_actions = {"Running", history_rows, WEIR_COUNT(history_rows)};

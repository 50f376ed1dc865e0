#include "cli/command.h"
#include "terminal/printing.h"
#include "views/comparison.h"
#include "views/history_list.h"

enum { PAGE_WIDTH = 120, ONE_RUN_WIDTH = 80, DEFAULT_RUNS = 20, MAX_RUNS = 10000 };

struct shown_runs {
    struct weir_recording *runs[2]; /* the second may be NULL */
    struct scroll scroll;
};

static void draw_list(void *list, struct surface *surface, struct area area)
{
    history_list_draw(list, surface, area);
}

static void draw_runs(void *context, struct surface *surface, struct area area)
{
    struct shown_runs *shown = context;
    comparison_draw(&shown->scroll, surface, area, shown->runs[0], shown->runs[1]);
}

static bool list_runs(struct invocation *call, size_t limit, struct weir_text *text, struct weir_error *error)
{
    struct weir_history_query query = {.project = call->operand_count > 0 ? call->operands[0] : NULL,
                                       .flow = call->operand_count > 1 ? call->operands[1] : NULL,
                                       .or_job = true,
                                       .limit = limit};
    struct history_list list = {0};
    if (!history_list_load(&list, text->memory, &query, error))
        return false;
    list.selected = -1;
    bool ok = print_view(text, locale_is_ascii(), PAGE_WIDTH, (int)list.count + 1, draw_list, &list);
    history_list_free(&list);
    return ok;
}

static bool show_runs(struct weir_host *host, const uint64_t ids[2], struct weir_text *text, struct weir_error *error)
{
    struct shown_runs shown = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < 2 && ids[i]; i++) {
        shown.runs[i] = weir_history_load(host, (int64_t)ids[i], error);
        ok = shown.runs[i] != NULL;
    }
    if (ok) {
        /* Drawing on no surface finds out how many lines there are. */
        int width = ids[1] ? PAGE_WIDTH : ONE_RUN_WIDTH;
        draw_runs(&shown, &(struct surface){0}, (struct area){.width = width});
        ok = print_view(text, locale_is_ascii(), width, shown.scroll.length, draw_runs, &shown);
    }
    weir_recording_free(shown.runs[0]);
    weir_recording_free(shown.runs[1]);
    return ok;
}

static enum exit_status history(struct invocation *call)
{
    uint64_t limit = DEFAULT_RUNS;
    uint64_t ids[2] = {0};
    if (!option_number(call, "last", 1, MAX_RUNS, &limit) || !option_number(call, "show", 1, INT64_MAX, &ids[0]) ||
        !option_number(call, "against", 1, INT64_MAX, &ids[1]))
        return EXIT_WRONG_CALL;
    bool clears = option_value(call, "clear") != NULL;
    if (ids[1] && !ids[0])
        return REFUSE_CALL("--against needs --show, to name the other run");
    if (clears && (call->operand_count || call->option_count > 1))
        return REFUSE_CALL("--clear forgets every run of every project, so it takes nothing else");

    struct weir_error error = {0};
    bool ok = clears   ? weir_history_clear(call->host, &error)
              : ids[0] ? show_runs(call->host, ids, &call->output, &error)
                       : list_runs(call, limit, &call->output, &error);
    return ok ? print_output(call) : report_error(&error, EXIT_FAILED);
}

const struct command history_command = {
    .name = "history",
    .operands = "[FILE [JOB|FLOW]]",
    .max_operands = 2,
    .summary = "List past runs, or show the figures of one or two",
    .examples = "weir history\n"
                "weir history orders.yaml load --last 5\n"
                "weir history --show 41 --against 42",
    .options =
        OPTIONS(OPTION(.name = "last", .letter = 'n', .argument = "N", .help = "how many runs to list (default: 20)"),
                OPTION(.name = "show", .argument = "N", .help = "show the figures of the run with this number"),
                OPTION(.name = "against", .argument = "N", .help = "set another run beside the one shown"),
                OPTION(.name = "clear", .help = "forget all runs")),
    .run = history,
};

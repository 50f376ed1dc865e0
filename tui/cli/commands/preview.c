#include "cli/command.h"
#include "cli/watch.h"
#include "terminal/printing.h"
#include "views/grid.h"

#include <unistd.h>

enum { DEFAULT_ROWS = 20, DEFAULT_PROFILE_ROWS = 10000, MAX_ROWS = 1000000, WIDEST_COLUMN = 60, PROFILE_WIDTH = 160 };

#define HEADING_LINES 2

static void draw_grid(void *grid, struct surface *surface, struct area area)
{
    grid_draw(grid, surface, area);
}

/* Later pages are drawn with their headings above the surface. */
static void draw_later_page(void *grid, struct surface *surface, struct area area)
{
    grid_draw(grid, surface, (struct area){0, -HEADING_LINES, area.width, area.height + HEADING_LINES});
}

static enum exit_status print_page(struct invocation *call, struct grid *grid, int width, int height, bool is_first)
{
    /* Only a terminal needs protecting from what its locale lacks; a file or a pipe gets the data as it is. */
    bool ascii = isatty(STDOUT_FILENO) && locale_is_ascii();
    call->output.failed |=
        !print_view(&call->output, ascii, width, height, is_first ? draw_grid : draw_later_page, grid);
    return print_output(call);
}

static enum exit_status print_grid(struct invocation *call, struct grid *grid)
{
    if (grid->shows_profile)
        return print_page(call, grid, PROFILE_WIDTH, (int)grid->rows->schema.count + 1, true);
    int width = grid_natural_width(grid);
    int lines = band_lines(width);
    int count = (int)grid->rows->count;
    enum exit_status status = print_page(call, grid, width, HEADING_LINES + smaller(count, lines), true);
    for (int top = lines; status == EXIT_OK && top < count; top += lines) {
        grid->scroll.top = top;
        status = print_page(call, grid, width, smaller(count - top, lines), false);
    }
    return status;
}

static enum exit_status show_rows(struct invocation *call, struct weir_run *run)
{
    struct grid grid = {.memory = weir_host_memory(call->host),
                        .output = weir_label_format("%s", call->operands[2]),
                        .shows_profile = option_value(call, "profile") != NULL,
                        .row = -1,
                        .widest_column = WIDEST_COLUMN};
    grid.failure.memory = grid.memory;
    grid_take_rows(&grid, weir_run_rows(run, grid.memory));
    enum exit_status status = grid.rows ? print_grid(call, &grid) : report_no_memory();
    if (status == EXIT_OK && grid.rows && !grid.rows->whole)
        complain("this is a sample: the first %s of %s; --rows N takes more",
                 weir_counted_label(grid.rows->count, "row").text, grid.output.text);
    grid_close(&grid);
    return status;
}

static enum exit_status preview(struct invocation *call)
{
    struct weir_run_options given = {0};
    uint64_t rows = option_value(call, "profile") ? DEFAULT_PROFILE_ROWS : DEFAULT_ROWS;
    if (!invocation_run_options(call, &given) || !option_number(call, "rows", 1, MAX_ROWS, &rows) ||
        !invocation_load_project(call, &given.check))
        return EXIT_WRONG_CALL;

    const char *flow = call->operands[1];
    struct weir_run_options options = preview_options(&given, &flow, call->operands[2], rows);
    options.on_note = print_note;
    struct weir_error error = {0};
    struct weir_run *run = weir_run_start(call->project, &options, &error);
    if (!run)
        return report_error(&error, EXIT_FAILED);
    watch_run(run, NULL, false);
    enum exit_status status = report_outcome(call->host, run);
    if (status == EXIT_OK)
        status = show_rows(call, run);
    weir_run_free(run);
    return status;
}

const struct command preview_command = {
    .name = "preview",
    .operands = "FILE FLOW OUTPUT",
    .min_operands = 3,
    .max_operands = 3,
    .summary = "Show the first rows of a component's output, and write nothing",
    .examples = "weir preview orders.yaml load orders\n"
                "weir preview orders.yaml load customer.no_match --rows 100\n"
                "weir preview orders.yaml load orders --profile",
    .options =
        OPTIONS(OPTION(.name = "rows", .letter = 'n', .argument = "N",
                       .help = "how many rows to take (default: 20, or 10,000 for a profile)"),
                OPTION(.name = "profile", .help = "show each column's NULL share, distinct values, range and order"),
                &set_option, &env_option, &run_scripts_option, &memory_option, &threads_option, &temp_dir_option),
    .run = preview,
};

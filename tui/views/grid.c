#include "views/grid.h"

#include "views/grid_columns.h"

static void end_loading(struct grid *grid)
{
    if (grid->run && !grid->is_tap)
        weir_run_free(grid->run);
    grid->run = NULL;
}

void grid_close(struct grid *grid)
{
    end_loading(grid);
    weir_rows_free(grid->rows);
    weir_free(grid->columns);
    weir_text_free(&grid->failure);
    *grid = (struct grid){.memory = grid->memory, .shows_profile = grid->shows_profile};
}

bool grid_is_open(const struct grid *grid)
{
    return grid->output.text[0] != '\0';
}

static void open_on(struct grid *grid, const char *output, size_t rows)
{
    struct weir_label name = weir_label_format("%s", output); /* it may be the grid's own */
    grid_close(grid);
    grid->output = name;
    grid->wanted_rows = rows;
    grid->failure.memory = grid->memory;
}

struct weir_run_options preview_options(const struct weir_run_options *given, const char *const *flow,
                                        const char *output, size_t rows)
{
    struct weir_run_options options = given ? *given : (struct weir_run_options){0};
    options.check.flows = flow;
    options.check.flow_count = 1;
    options.mode = WEIR_INSPECT;
    options.scheduler = WEIR_SCHEDULER_WEIR;
    options.start_paused = options.tappable = false;
    options.preview = output;
    options.preview_rows = rows;
    return options;
}

void grid_preview(struct grid *grid, const struct weir_project *project, const struct weir_run_options *options,
                  const char *flow, const char *output, size_t rows)
{
    struct weir_run_options preview = preview_options(options, &flow, output, rows);
    struct weir_error error = {0};
    struct weir_run *run = weir_run_start(project, &preview, &error);
    open_on(grid, output, rows);
    grid->run = run;
    if (!run)
        weir_text_add(&grid->failure, weir_error_text(&error));
}

void grid_tap(struct grid *grid, struct weir_run *run, const char *output, size_t rows)
{
    bool is_tapped = weir_run_tap(run, output, rows);
    open_on(grid, output, rows);
    grid->is_tap = true;
    if (is_tapped)
        grid->run = run;
    else
        weir_text_format(&grid->failure, "This run has no output %s to tap.", grid->output.text);
}

void grid_take_rows(struct grid *grid, struct weir_rows *rows)
{
    if (rows && grid->rows && rows->count == grid->rows->count && rows->schema.count == grid->rows->schema.count) {
        grid->rows->whole = rows->whole;
        weir_rows_free(rows);
        return;
    }
    struct grid_column *columns = rows ? weir_alloc_zeroed(grid->memory, rows->schema.count, sizeof *columns) : NULL;
    if (!columns) {
        weir_rows_free(rows);
        weir_text_truncate(&grid->failure, 0);
        weir_text_add(&grid->failure, "out of memory");
        return;
    }
    weir_rows_free(grid->rows);
    weir_free(grid->columns);
    grid->rows = rows;
    grid->columns = columns;
    grid->column = moved_within(grid->column, 0, (int)rows->schema.count);
    grid->row = smaller(grid->row, larger((int)rows->count - 1, 0));
}

static void note_failure(struct grid *grid, enum weir_outcome outcome)
{
    const struct weir_plan *refusal = outcome == WEIR_REFUSED ? weir_run_refusal(grid->run) : NULL;
    for (size_t i = 0; refusal && i < refusal->problem_count; i++) {
        const struct weir_problem *problem = &refusal->problems[i];
        if (problem->component)
            weir_text_format(&grid->failure, "%s: ", problem->component);
        weir_text_format(&grid->failure, "%s\n", problem->message);
    }
    if (!grid->failure.length && (outcome == WEIR_FAILED || outcome == WEIR_REFUSED))
        weir_text_add(&grid->failure, weir_error_text(weir_run_error(grid->run)));
}

bool grid_poll(struct grid *grid)
{
    if (!grid->run)
        return false;
    enum weir_outcome outcome = weir_run_wait(grid->run, 0);
    grid_take_rows(grid, weir_run_rows(grid->run, grid->memory));
    if (!grid->is_tap)
        note_failure(grid, outcome);
    /* A preview ends by itself once it is full; freeing it before then would mean waiting for it. */
    bool is_full = grid->rows && (grid->rows->whole || grid->rows->count >= grid->wanted_rows);
    if (outcome != WEIR_RUNNING || (grid->is_tap && is_full))
        end_loading(grid);
    return grid->run != NULL;
}

void grid_release_run(struct grid *grid)
{
    if (grid->is_tap && grid_poll(grid))
        end_loading(grid);
}

void grid_move(struct grid *grid, int columns, int rows)
{
    if (!grid->rows)
        return;
    int column_count = (int)grid->rows->schema.count;
    grid->column = moved_within(grid->column, grid->shows_profile ? rows : columns, column_count);
    if (!grid->shows_profile)
        grid->row = moved_within(grid->row, rows, (int)grid->rows->count);
}

struct weir_label grid_title(const struct grid *grid)
{
    const char *name = grid->output.text;
    size_t count = grid->rows ? grid->rows->count : 0;
    struct weir_label rows = weir_counted_label(count, "row");
    if (grid->run && count < grid->wanted_rows)
        return count ? weir_label_format("%s · %s so far…", name, rows.text) : weir_label_format("%s · loading…", name);
    if (grid->failure.length)
        return weir_label_format("%s · failed", name);
    if (grid->rows && grid->rows->whole)
        return weir_label_format("%s · %s%s", name, count > 1 ? "all " : "", rows.text);
    return weir_label_format(grid->is_tap ? "%s · a sample: %s from the run" : "%s · a sample: the first %s", name,
                             rows.text);
}

#include "views/grid.h"

#include "views/grid_columns.h"
#include "views/nullable_text.h"

static void end_loading(struct grid *grid)
{
    grid->run = NULL;
    grid->is_loading = false;
}

void grid_close(struct grid *grid)
{
    weir_rows_free(grid->rows);
    weir_free(grid->columns);
    weir_text_free(&grid->failure);
    *grid = (struct grid){.memory = grid->memory, .shows_profile = grid->shows_profile};
}

bool grid_is_open(const struct grid *grid)
{
    return grid->output.text[0] != '\0';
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

void grid_fail(struct grid *grid, const char *message)
{
    grid->failure.memory = grid->memory;
    weir_text_truncate(&grid->failure, 0);
    if (!*message)
        return;
    weir_text_add(&grid->failure, message);
    if (grid->is_outdated) {
        weir_rows_free(grid->rows);
        grid->rows = NULL;
    }
}

void grid_tap(struct grid *grid, struct weir_run *run, const char *output, size_t rows)
{
    grid_close(grid);
    grid->output = weir_label_format("%s", output);
    grid->wanted_rows = rows;
    grid->is_tap = true;
    grid->is_loading = weir_run_tap(run, output, rows);
    if (grid->is_loading)
        grid->run = run;
    else
        grid_fail(grid, weir_label_format("This run has no output %s to tap.", output).text);
}

/* The cursor and the freezing stay with the columns of the same names. */
static void carry_columns(struct grid *grid, const struct weir_schema *schema, struct grid_column *columns)
{
    const struct weir_schema *old = &grid->rows->schema;
    int cursor = grid->column;
    for (int i = 0; i < (int)old->count; i++) {
        int now = i == cursor || grid->columns[i].is_frozen ? weir_schema_find(schema, old->fields[i].name) : -1;
        if (now >= 0)
            columns[now].is_frozen = grid->columns[i].is_frozen;
        if (i == cursor && (now >= 0 || !same_text(grid->rows_of.text, grid->output.text)))
            grid->column = larger(now, 0);
    }
}

void grid_take_rows(struct grid *grid, struct weir_rows *rows)
{
    struct grid_column *columns = rows ? weir_alloc_zeroed(grid->memory, rows->schema.count, sizeof *columns) : NULL;
    if (!columns) {
        weir_rows_free(rows);
        grid_fail(grid, "out of memory");
        return;
    }
    if (grid->rows) {
        carry_columns(grid, &rows->schema, columns);
        /* The same rows stay on the same lines. */
        int64_t top = grid->scroll.top + (int64_t)grid->rows->skipped - (int64_t)rows->skipped;
        grid->scroll.top = top > 0 && top < GRID_ROWS ? (int)top : 0;
    }
    weir_rows_free(grid->rows);
    weir_free(grid->columns);
    grid->rows = rows;
    grid->rows_of = grid->output;
    grid->is_outdated = false;
    grid->columns = columns;
    grid->column = moved_within(grid->column, 0, (int)rows->schema.count);
    grid->row = smaller(grid->row, larger((int)rows->count - 1, 0));
}

bool grid_poll(struct grid *grid)
{
    if (!grid->run)
        return false;
    bool has_ended = weir_run_wait(grid->run, 0) != WEIR_RUNNING;
    grid_take_rows(grid, weir_run_rows(grid->run, grid->memory));
    if (has_ended || (grid->rows && (grid->rows->whole || grid->rows->count >= grid->wanted_rows)))
        end_loading(grid);
    return grid->run != NULL;
}

void grid_release_run(struct grid *grid)
{
    if (grid_poll(grid))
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

void grid_go_to(struct grid *grid, uint64_t row)
{
    if (!grid->rows)
        return;
    row -= row < grid->rows->skipped ? row : grid->rows->skipped;
    grid->row = row < grid->rows->count ? (int)row : larger((int)grid->rows->count - 1, 0);
}

bool grid_freeze(struct grid *grid)
{
    return grid->columns[grid->column].is_frozen ^= true;
}

struct weir_label grid_title(const struct grid *grid)
{
    const char *name = grid->output.text;
    size_t count = grid->rows && !grid->is_outdated ? grid->rows->count : 0;
    struct weir_label rows = weir_counted_label(count, "row");
    if (grid->is_loading)
        return count ? weir_label_format("%s · %s so far…", name, rows.text) : weir_label_format("%s · loading…", name);
    if (grid->failure.length)
        return weir_label_format("%s · failed", name);
    if (count && grid->rows->skipped)
        return weir_label_format("%s · rows %s to %s%s", name, weir_count_label(grid->rows->skipped + 1).text,
                                 weir_count_label(grid->rows->skipped + count).text,
                                 grid->rows->whole ? ", the last" : "");
    if (grid->rows && grid->rows->whole)
        return weir_label_format("%s · %s%s", name, count > 1 ? "all " : "", rows.text);
    return weir_label_format(grid->is_tap ? "%s · a sample: %s from the run" : "%s · the first %s", name, rows.text);
}

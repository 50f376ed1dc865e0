#include "views/grid_columns.h"
#include "views/labels.h"

#include <inttypes.h>
#include <string.h>

enum {
    HEADING_LINES = 2,
    COLUMN_GAP = 2,
    MAX_COLUMN_WIDTH = 32,
    MAX_CELL_BYTES = 1024, /* bytes; more than a line can show */
    MAX_FAILURE_LINES = 3
};

enum style grid_cell_text(const struct weir_rows *rows, size_t row, size_t column, size_t limit, struct weir_text *text)
{
    weir_text_truncate(text, 0);
    enum weir_cell_kind kind = weir_rows_cell(rows, row, column, limit, text);
    if (kind == WEIR_CELL_VALUE && text->length)
        return STYLE_PLAIN;
    weir_text_add(text, kind == WEIR_CELL_VALUE ? "\"\"" : kind == WEIR_CELL_NULL ? "<null>" : "<error>");
    return kind == WEIR_CELL_VALUE ? STYLE_DIM : kind == WEIR_CELL_NULL ? STYLE_NULL : STYLE_ERROR;
}

enum style grid_value(const struct grid *grid, int row, int column, struct weir_text *text)
{
    return grid_cell_text(grid->rows, (size_t)row, (size_t)column, MAX_CELL_BYTES, text);
}

static bool shows_cursor(const struct grid *grid)
{
    return grid->row >= 0 && !grid->hides_cursor;
}

/* A column is never made wider for a decimal's precision and scale alone. */
static struct weir_label type_heading(struct weir_type type, int width)
{
    struct weir_label label = weir_type_label(type);
    if (text_width(label.text) > width)
        label.text[strcspn(label.text, "(")] = '\0';
    return label;
}

static int column_width(struct grid *grid, int column)
{
    if (grid->columns[column].width)
        return grid->columns[column].width;
    const struct weir_field *field = &grid->rows->schema.fields[column];
    struct weir_text text = {.memory = grid->memory};
    int max_width = grid->widest_column ? grid->widest_column : MAX_COLUMN_WIDTH;
    int width = larger(text_width(field->name), text_width(type_heading(field->type, 0).text));
    for (int row = 0; row < (int)grid->rows->count && (width < max_width || field->type.kind != WEIR_TEXT); row++) {
        grid_value(grid, row, column, &text);
        width = larger(width, text_width(weir_text_string(&text)));
    }
    weir_text_free(&text);
    return grid->columns[column].width = weir_type_is_number(field->type) ? width : smaller(width, max_width);
}

/* The room for row numbers. */
static int margin_width(const struct grid *grid)
{
    return text_width(weir_label_format("%" PRIu64, grid->rows->skipped + grid->rows->count).text) + 1 + COLUMN_GAP;
}

int grid_natural_width(struct grid *grid)
{
    int width = margin_width(grid);
    for (int column = 0; column < (int)grid->rows->schema.count; column++)
        width += column_width(grid, column) + COLUMN_GAP;
    return width;
}

/* Frozen columns that have been passed stay at the left, while they take at most half of the width. */
static int next_shown(struct grid *grid, int column, int x, int width)
{
    while (column < grid->first_column &&
           !(grid->columns[column].is_frozen && x + column_width(grid, column) <= width / 2))
        column++;
    return column;
}

static void reveal_column(struct grid *grid, int width)
{
    grid->first_column = clamped(grid->first_column, grid->column - width / (1 + COLUMN_GAP), grid->column);
    for (; grid->first_column < grid->column; grid->first_column++) {
        int x = margin_width(grid);
        for (int column = 0; x <= width + COLUMN_GAP && (column = next_shown(grid, column, x, width)) <= grid->column;
             column++)
            x += column_width(grid, column) + COLUMN_GAP;
        if (x <= width + COLUMN_GAP)
            break;
    }
}

static void put_cell(struct surface *surface, struct area place, int y, bool at_right, int width, enum style style,
                     const char *text)
{
    /* A number that the pane's edge cuts must show that it is cut, so it then starts from the left. */
    int x = at_right && place.width >= width ? larger(width - text_width(text), 0) : 0;
    surface_text(surface, place, x, y, style, text);
}

static void draw_column(struct grid *grid, struct surface *surface, struct area area, int x, int column)
{
    const struct weir_field *field = &grid->rows->schema.fields[column];
    int width = column_width(grid, column);
    struct area place = area_part(area, (struct area){x, 0, width, area.height});
    bool at_right = weir_type_is_number(field->type);
    bool is_current = shows_cursor(grid) && column == grid->column;
    put_cell(surface, place, 0, at_right, width,
             is_current                        ? STYLE_FOCUS
             : grid->columns[column].is_frozen ? STYLE_ORDER
                                               : STYLE_STRONG,
             field->name);
    put_cell(surface, place, 1, at_right, width, STYLE_DIM, type_heading(field->type, width).text);

    struct weir_text text = {.memory = grid->memory};
    for (int y = HEADING_LINES, row = grid->scroll.top; row < scroll_end(&grid->scroll); y++, row++) {
        enum style style = grid_value(grid, row, column, &text);
        put_cell(surface, place, y, at_right, width, style, weir_text_string(&text));
        if (is_current && row == grid->row)
            surface_restyle(surface, area_part(area, (struct area){x - 1, y, width + 2, 1}), STYLE_SELECTED);
    }
    weir_text_free(&text);
}

static void draw_rows(struct grid *grid, struct surface *surface, struct area area)
{
    int margin = margin_width(grid);
    scroll_fit(&grid->scroll, area.height - HEADING_LINES, (int)grid->rows->count);
    if (grid->row >= 0)
        scroll_reveal(&grid->scroll, grid->row);
    reveal_column(grid, area.width - 1);
    for (int y = HEADING_LINES, row = grid->scroll.top; row < scroll_end(&grid->scroll); y++, row++)
        surface_text_before(surface, area, margin - COLUMN_GAP, y,
                            row == grid->row && shows_cursor(grid) ? STYLE_FOCUS : STYLE_DIM,
                            weir_label_format("%" PRIu64, grid->rows->skipped + (uint64_t)row + 1).text);

    struct area inside = {area.x, area.y, area.width - 1, area.height};
    int x = margin;
    int column = 0;
    for (; (column = next_shown(grid, column, x, inside.width)) < (int)grid->rows->schema.count && x < inside.width;
         column++) {
        draw_column(grid, surface, inside, x, column);
        x += column_width(grid, column) + COLUMN_GAP;
    }
    if (grid->first_column)
        surface_put(surface, area, 0, 0, U'◀', STYLE_KEY);
    if (column < (int)grid->rows->schema.count || x - COLUMN_GAP > inside.width)
        surface_put(surface, area, area.width - 1, 0, U'▶', STYLE_KEY);
    if (!grid->rows->count)
        surface_text(surface, area, margin, HEADING_LINES, STYLE_NULL,
                     grid->is_loading ? "Waiting for rows…" : "No rows.");
}

/* The cursor's cell in full, and its column's profile. */
static void draw_status(struct grid *grid, struct surface *surface, struct area line)
{
    const struct weir_profile *profile = grid_profile(grid, grid->column);
    struct weir_label place = weir_label_format("column %d of %zu", grid->column + 1, grid->rows->schema.count);
    struct weir_text text = {.memory = grid->memory};
    enum style style = grid_value(grid, grid->row, grid->column, &text);
    const char *meaning = style == STYLE_NULL    ? "NULL"
                          : style == STYLE_ERROR ? "a row error: a run stops here, unless on_error says otherwise"
                          : style == STYLE_DIM   ? "empty text"
                                                 : weir_text_string(&text);
    int x = surface_format(surface, line, 1, 0, STYLE_DIM, "%s: ", grid->rows->schema.fields[grid->column].name);
    x = surface_text(surface, line, x, 0, style, meaning);
    weir_text_free(&text);
    if (!profile)
        return;
    const char *trend = trend_words(profile);
    struct weir_label facts =
        weir_label_format("%s distinct · %d%% NULL · %s%s%s", weir_count_label(profile->distinct).text,
                          percentage(profile->nulls, grid->rows->count), trend, *trend ? " · " : "", place.text);
    const char *fitting = x + 3 + text_width(facts.text) <= line.width ? facts.text : place.text;
    if (x + 3 + text_width(fitting) <= line.width)
        surface_text_before(surface, line, line.width - 1, 0, STYLE_DIM, fitting);
}

/* Returns the area that is left for the rows that came before the failure. */
static struct area draw_failure(const struct grid *grid, struct surface *surface, struct area area)
{
    const char *message = weir_text_string(&grid->failure);
    bool has_rows = grid->rows && grid->rows->count;
    int lines = has_rows ? smaller(paragraph_height(message, area.width - 4), MAX_FAILURE_LINES) : area.height;
    surface_put(surface, area, 1, 0, U'✗', STYLE_ERROR);
    surface_paragraph(surface, area_part(area, (struct area){3, 0, area.width - 4, lines}), 0, STYLE_PLAIN, message);
    return area_part(area, (struct area){0, lines, area.width, area.height});
}

void grid_draw(struct grid *grid, struct surface *surface, struct area area)
{
    surface_fill(surface, area, STYLE_PLAIN);
    if (grid->failure.length)
        area = draw_failure(grid, surface, area);
    grid->view = area;
    if (!grid->rows || !grid->rows->schema.count) {
        draw_placeholder(surface, area, STYLE_NULL, grid->is_loading ? "Waiting for rows…" : "No rows.");
    } else if (grid->shows_profile) {
        grid_draw_profiles(grid, surface, area);
    } else if (shows_cursor(grid) && grid->rows->count && area.height > HEADING_LINES + 2) {
        grid->view.height--;
        draw_rows(grid, surface, grid->view);
        draw_status(grid, surface, (struct area){area.x, area.y + area.height - 1, area.width, 1});
    } else {
        draw_rows(grid, surface, area);
    }
    if (grid->is_outdated)
        surface_restyle(surface, area, STYLE_DIM);
}

void grid_point(struct grid *grid, int x, int y)
{
    if (!grid->rows || !grid->rows->schema.count || !area_holds(grid->view, x, y))
        return;
    int column_count = (int)grid->rows->schema.count;
    int line = y - grid->view.y;
    if (grid->shows_profile) {
        grid->column = moved_within(grid->profile_scroll.top, line - 1, column_count);
        return;
    }
    if (line >= HEADING_LINES)
        grid->row = moved_within(grid->scroll.top, line - HEADING_LINES, (int)grid->rows->count);
    int width = grid->view.width - 1, end = margin_width(grid);
    for (int column = 0; (column = next_shown(grid, column, end, width)) < column_count; column++) {
        grid->column = column;
        end += column_width(grid, column) + COLUMN_GAP;
        if (x - grid->view.x < end - 1)
            break;
    }
}

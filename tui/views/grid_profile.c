#include "views/grid_columns.h"
#include "views/labels.h"
#include "widgets/table.h"

enum { NAME, TYPE, NULLS, ERRORS, DISTINCT, MINIMUM, MAXIMUM, ORDER, COLUMN_COUNT };
enum { MAX_WIDTH = 32 };

const struct weir_profile *grid_profile(struct grid *grid, int column)
{
    struct grid_column *known = &grid->columns[column];
    if (!known->is_profiled)
        known->is_profiled = weir_rows_profile(grid->rows, (size_t)column, &known->profile);
    return known->is_profiled ? &known->profile : NULL;
}

const char *trend_words(const struct weir_profile *profile)
{
    return profile->trend == WEIR_ASCENDING ? "sorted ↑" : profile->trend == WEIR_DESCENDING ? "sorted ↓" : "";
}

static enum style profile_cell(struct grid *grid, int column, int fact, struct weir_text *text)
{
    const struct weir_field *field = &grid->rows->schema.fields[column];
    const struct weir_profile *profile = fact > TYPE ? grid_profile(grid, column) : NULL;
    weir_text_truncate(text, 0);
    if (fact <= TYPE) {
        weir_text_add(text, fact == NAME ? field->name : weir_type_label(field->type).text);
        return fact == NAME ? STYLE_STRONG : STYLE_DIM;
    }
    if (!profile)
        return STYLE_PLAIN;
    switch (fact) {
    case NULLS:
        weir_text_format(text, "%d%%", percentage(profile->nulls, grid->rows->count));
        return profile->nulls ? STYLE_PLAIN : STYLE_DIM;
    case ERRORS:
        weir_text_add(text, profile->errors ? weir_count_label(profile->errors).text : "");
        return STYLE_ERROR;
    case DISTINCT:
        weir_text_add(text, profile->distinct > 1 && profile->distinct == grid->rows->count ? "all " : "");
        weir_text_add(text, weir_count_label(profile->distinct).text);
        return STYLE_PLAIN;
    case ORDER:
        weir_text_add(text, trend_words(profile));
        return STYLE_ORDER;
    default:
        if (!profile->distinct)
            return STYLE_PLAIN;
        return grid_value(grid, (int)(fact == MINIMUM ? profile->min_row : profile->max_row), column, text);
    }
}

struct profile_cells {
    struct grid *grid;
    struct weir_text text;
};

static const char *profile_cell_text(void *owner, int column, int fact, enum style *style)
{
    struct profile_cells *cells = owner;
    *style = profile_cell(cells->grid, column, fact, &cells->text);
    return weir_text_string(&cells->text);
}

void grid_draw_profiles(struct grid *grid, struct surface *surface, struct area area)
{
    struct scroll *scroll = &grid->profile_scroll;
    scroll_fit(scroll, area.height - 1, (int)grid->rows->schema.count);
    scroll_reveal(scroll, grid->column);
    struct table_column columns[COLUMN_COUNT] = {
        [NAME] = {"column", 16, MAX_WIDTH, 7, false, 0},      [TYPE] = {"type", 14, MAX_WIDTH, 2, false, 0},
        [NULLS] = {"NULL", 4, MAX_WIDTH, 5, true, 0},         [ERRORS] = {"errors", 9, MAX_WIDTH, 6, true, 0},
        [DISTINCT] = {"distinct", 13, MAX_WIDTH, 4, true, 0}, [MINIMUM] = {"least", 10, MAX_WIDTH, 0, false, 0},
        [MAXIMUM] = {"greatest", 10, MAX_WIDTH, 0, false, 0}, [ORDER] = {"looks", 8, MAX_WIDTH, 3, false, 0},
    };
    struct profile_cells cells = {grid, {.memory = grid->memory}};
    struct table_list table = {columns, COLUMN_COUNT, &cells, profile_cell_text};
    /* The widths suit the lines in view, since only those need be profiled. */
    table_list_measure(&table, scroll->top, scroll_end(scroll));
    table_fit(columns, COLUMN_COUNT, 1, area.width - 1);
    table_list_draw(&table, surface, area, scroll, grid->row >= 0 && !grid->hides_cursor ? grid->column : -1);
    weir_text_free(&cells.text);
}

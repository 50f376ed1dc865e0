#include "views/grid_columns.h"
#include "views/labels.h"
#include "widgets/table.h"

enum { NAME, TYPE, NULLS, ERRORS, DISTINCT, LEAST, GREATEST, ORDER, COLUMN_COUNT };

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
        return grid_value(grid, (int)(fact == LEAST ? profile->least_row : profile->greatest_row), column, text);
    }
}

/* The widths suit the lines from `first` to before `end`, since only those need be profiled. */
static void plan_columns(struct grid *grid, struct table_column *columns, int first, int end, int width)
{
    enum { WIDEST = 32 };
    const struct table_column planned[COLUMN_COUNT] = {
        [NAME] = {"column", 16, 0, 7, false, 0},       [TYPE] = {"type", 14, 0, 2, false, 0},
        [NULLS] = {"NULL", 4, 0, 5, true, 0},          [ERRORS] = {"errors", 9, 0, 6, true, 0},
        [DISTINCT] = {"distinct", 13, 0, 4, true, 0},  [LEAST] = {"least", 10, 0, 0, false, 0},
        [GREATEST] = {"greatest", 10, 0, 0, false, 0}, [ORDER] = {"looks", 8, 0, 3, false, 0},
    };
    struct weir_text text = {.memory = grid->memory};
    for (int fact = 0; fact < COLUMN_COUNT; fact++) {
        int widest = 0;
        for (int column = first; column < end; column++) {
            profile_cell(grid, column, fact, &text);
            widest = larger(widest, text_width(weir_text_string(&text)));
        }
        columns[fact] = planned[fact];
        columns[fact].most = widest ? clamped(widest, text_width(planned[fact].heading), WIDEST) : 0;
        columns[fact].width = smaller(planned[fact].width, columns[fact].most);
    }
    weir_text_free(&text);
    table_fit(columns, COLUMN_COUNT, 1, width - 1);
}

void grid_draw_profiles(struct grid *grid, struct surface *surface, struct area area)
{
    struct scroll *scroll = &grid->profile_scroll;
    scroll_fit(scroll, area.height - 1, (int)grid->rows->schema.count);
    scroll_reveal(scroll, grid->column);
    int end = smaller(scroll->top + scroll->page, scroll->length);
    struct table_column columns[COLUMN_COUNT];
    plan_columns(grid, columns, scroll->top, end, area.width);
    table_draw_headings(surface, area, 0, columns, COLUMN_COUNT);

    struct weir_text text = {.memory = grid->memory};
    for (int y = 1, column = scroll->top; column < end; y++, column++) {
        for (int fact = 0; fact < COLUMN_COUNT; fact++) {
            enum style style = profile_cell(grid, column, fact, &text);
            table_put(surface, area, y, &columns[fact], style, weir_text_string(&text));
        }
        if (grid->row >= 0 && column == grid->column)
            surface_restyle(surface, area_part(area, (struct area){0, y, area.width, 1}), STYLE_SELECTED);
    }
    weir_text_free(&text);
}

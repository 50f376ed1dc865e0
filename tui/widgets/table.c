#include "widgets/table.h"

static int width_with_gaps(const struct table_column *columns, size_t count, int gap)
{
    int width = -gap;
    for (size_t i = 0; i < count; i++)
        width += columns[i].width ? columns[i].width + gap : 0;
    return width;
}

static struct table_column *least_important(struct table_column *columns, size_t count)
{
    struct table_column *found = NULL;
    for (size_t i = 0; i < count; i++)
        if (columns[i].width && (!found || columns[i].importance <= found->importance))
            found = &columns[i];
    return found;
}

void table_fit(struct table_column *columns, size_t count, int left, int right)
{
    int room = larger(right - left, 0);
    while (width_with_gaps(columns, count, 1) > room)
        least_important(columns, count)->width = 0;
    int gap = width_with_gaps(columns, count, 2) <= room ? 2 : 1;
    int spare = room - width_with_gaps(columns, count, gap);
    for (size_t i = 0; i < count; i++) {
        if (!columns[i].width)
            continue;
        int growth = clamped(columns[i].max_width - columns[i].width, 0, spare);
        spare -= growth;
        columns[i].width += growth;
        columns[i].x = left;
        left += columns[i].width + gap;
    }
}

struct area table_cell(struct area area, int y, const struct table_column *column)
{
    return area_part(area, (struct area){column->x, y, column->width, 1});
}

void table_put(struct surface *surface, struct area area, int y, const struct table_column *column, enum style style,
               const char *text)
{
    struct area cell = table_cell(area, y, column);
    if (column->at_right)
        surface_text_before(surface, cell, cell.width, 0, style, text);
    else
        surface_text(surface, cell, 0, 0, style, text);
}

void table_draw_headings(struct surface *surface, struct area area, int y, const struct table_column *columns,
                         size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_put(surface, area, y, &columns[i], STYLE_DIM, columns[i].heading);
}

void table_list_measure(const struct table_list *list, int first, int end)
{
    for (size_t i = 0; i < list->column_count; i++) {
        struct table_column *column = &list->columns[i];
        int widest = 0;
        for (int row = first; row < end; row++)
            widest = larger(widest, text_width(list->cell(list->owner, row, (int)i, &(enum style){0})));
        column->max_width =
            widest ? clamped(widest, text_width(column->heading), column->max_width ? column->max_width : widest) : 0;
        column->width = smaller(column->width, column->max_width);
    }
}

void table_list_draw(const struct table_list *list, struct surface *surface, struct area area,
                     const struct scroll *scroll, int selected)
{
    table_draw_headings(surface, area, 0, list->columns, list->column_count);
    for (int y = 1, row = scroll->top; row < scroll_end(scroll); y++, row++) {
        for (size_t i = 0; i < list->column_count; i++) {
            enum style style = STYLE_PLAIN;
            const char *text = list->cell(list->owner, row, (int)i, &style);
            table_put(surface, area, y, &list->columns[i], style, text);
        }
        if (row == selected)
            surface_restyle(surface, area_part(area, (struct area){0, y, area.width, 1}), STYLE_SELECTED);
    }
}

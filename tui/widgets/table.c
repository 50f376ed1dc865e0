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
    struct table_column *least = NULL;
    for (size_t i = 0; i < count; i++)
        if (columns[i].width && (!least || columns[i].importance <= least->importance))
            least = &columns[i];
    return least;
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
        int growth = clamped(columns[i].most - columns[i].width, 0, spare);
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

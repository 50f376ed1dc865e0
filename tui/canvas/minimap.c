/* The whole picture in a corner of the view: a mark for each box, on a dotted patch for the part that is in view. */
#include "canvas/diagram.h"

enum {
    MAX_COLUMNS = 16,
    MAX_LINES = 16,
    COLUMNS_A_CELL = 10,
    LINES_A_CELL = 5,
    MIN_VIEW_WIDTH = 60,
    MIN_VIEW_HEIGHT = 12
};

static struct area inside_of(struct area frame)
{
    return (struct area){frame.x + 1, frame.y + 1, frame.width - 2, frame.height - 2};
}

static struct point cell_of(const struct canvas *canvas, int x, int y)
{
    struct area extent = canvas->diagram->extent, map = inside_of(canvas->minimap);
    return (struct point){clamped((int)((int64_t)(x - extent.x) * map.width / extent.width), 0, map.width - 1),
                          clamped((int)((int64_t)(y - extent.y) * map.height / extent.height), 0, map.height - 1)};
}

static struct point cell_of_box(const struct canvas *canvas, const struct drawn_box *box)
{
    return cell_of(canvas, box->area.x + box->area.width / 2, box->area.y + 1);
}

static bool covers_a_box(const struct canvas *canvas, struct area area)
{
    struct point corner = canvas_point_at(canvas, area.x, area.y);
    WEIR_EACH (box, canvas->diagram->boxes, canvas->diagram->box_count)
        if (!box->node->is_frame &&
            area_overlap(box->area, (struct area){corner.x, corner.y, area.width, area.height}).width)
            return true;
    return false;
}

/* At the top right, unless the selected box is there, or only the left is free. */
static struct area minimap_area(const struct canvas *canvas)
{
    struct area extent = canvas_extent(canvas), view = canvas->view;
    if (canvas->hides_minimap || canvas->uncovered_lines || view.width < MIN_VIEW_WIDTH ||
        view.height < MIN_VIEW_HEIGHT || (extent.width < 2 * view.width && extent.height < 3 * view.height))
        return (struct area){0};
    int width = clamped(extent.width / COLUMNS_A_CELL, 3, MAX_COLUMNS) + 2;
    int height = clamped(extent.height / LINES_A_CELL, 2, smaller(MAX_LINES, view.height * 2 / 3 - 2)) + 2;
    struct area area = {view.x + view.width - width, view.y, width, height};
    struct area left = {view.x, view.y, width, height};
    bool is_in_the_way = area_overlap(area, canvas_selection_area(canvas)).width ||
                         (covers_a_box(canvas, area) && !covers_a_box(canvas, left));
    return is_in_the_way ? left : area;
}

void canvas_draw_minimap(struct canvas *canvas, struct surface *surface)
{
    canvas->minimap = minimap_area(canvas);
    if (!canvas->minimap.width)
        return;
    struct area map = surface_frame(surface, canvas->minimap, STYLE_BORDER, NULL);
    struct point first = cell_of(canvas, canvas->corner.x, canvas->corner.y);
    struct point last =
        cell_of(canvas, canvas->corner.x + canvas->view.width - 1, canvas->corner.y + canvas->view.height - 1);
    for (int y = first.y; y <= last.y; y++)
        for (int x = first.x; x <= last.x; x++)
            surface_put(surface, map, x, y, U'░', STYLE_DIM);
    /* Many boxes may share a cell, and one that has a problem must show. */
    for (int problems = 0; problems <= 1; problems++)
        WEIR_EACH (box, canvas->diagram->boxes, canvas->diagram->box_count) {
            struct point cell = cell_of_box(canvas, box);
            if (!box->fold && !box->has_fixed_ports && problems == (box->node->look.style == STYLE_ERROR))
                surface_put(surface, map, cell.x, cell.y, problems ? U'✗' : U'□', box->node->look.style);
        }
    if (canvas->selected.kind != ITEM_NONE) {
        struct point cell = cell_of_box(canvas, &canvas->diagram->boxes[canvas->selected.node]);
        surface_put(surface, map, cell.x, cell.y, U'■', STYLE_FOCUS);
    }
}

struct canvas_item canvas_minimap_item(const struct canvas *canvas, int x, int y)
{
    struct area extent = canvas_extent(canvas), map = inside_of(canvas->minimap);
    if (!canvas->diagram || !area_holds(map, x, y))
        return NO_ITEM;
    return diagram_box_nearest(canvas->diagram,
                               (struct area){.x = extent.x + (int)((int64_t)(x - map.x - 1) * extent.width / map.width),
                                             .y = extent.y + (int)((int64_t)(y - map.y) * extent.height / map.height)});
}

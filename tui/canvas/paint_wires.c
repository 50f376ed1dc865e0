#include "canvas/painter.h"
#include "canvas/router.h"

#include <uchar.h>

/* By arms: up is 1, right 2, down 4 and left 8. */
static const char32_t light_lines[] = U" │─╰││╭├─╯─┴╮┤┬┼";
static const char32_t heavy_lines[] = U" ┃━┗┃┃┏┣━┛━┻┓┫┳╋";
static const char32_t double_lines[] = U" ║═╚║║╔╠═╝═╩╗╣╦╬";
static const char32_t dashed_lines[] = U" ┆┄╰┆┆╭├┄╯┄┴╮┤┬┼";

static bool is_end(const struct path *path, int x, int y)
{
    struct point first = path->points[0];
    struct point last = path->points[path->count - 1];
    return (x == first.x && y == first.y) || (x == last.x && y == last.y);
}

/* Where two nets cross, the one going down is drawn unbroken over the other: only a junction has side arms. */
static void paint_from_plane(const struct painter *painter, const struct path *path)
{
    for (size_t i = 0; i + 1 < path->count; i++) {
        struct area part = area_overlap(path_segment(path, i), painter->visible);
        for (int y = part.y; y < part.y + part.height; y++)
            for (int x = part.x; x < part.x + part.width; x++) {
                struct spot spot = plane_read(&painter->diagram->plane, x, y);
                bool is_crossing = spot.across != spot.down && spot.arms == 0xf;
                if (!is_end(path, x, y))
                    paint_character(painter, x, y, is_crossing ? U'│' : light_lines[spot.arms], STYLE_WIRE);
            }
    }
}

/* Draws one path on top of all others, in lines that tell it apart without colour. */
static void paint_over(const struct painter *painter, const struct path *path, const char32_t *lines, enum style style)
{
    for (size_t i = 0; i + 1 < path->count; i++) {
        enum direction heading = direction_between(path->points[i], path->points[i + 1]);
        struct area part = area_overlap(path_segment(path, i), painter->visible);
        for (int y = part.y; y < part.y + part.height; y++)
            for (int x = part.x; x < part.x + part.width; x++)
                if (!is_end(path, x, y))
                    paint_character(painter, x, y, lines[DIRECTION_BIT(heading)], style);
        if (i > 0) {
            unsigned arms =
                DIRECTION_BIT(heading) | DIRECTION_BIT(direction_between(path->points[i], path->points[i - 1]));
            paint_character(painter, path->points[i].x, path->points[i].y, lines[arms], style);
        }
    }
}

void paint_wires(const struct painter *painter)
{
    const struct diagram *diagram = painter->diagram;
    for (size_t i = 0; i < diagram->wire_count; i++)
        paint_from_plane(painter, &diagram->wires[i].path);
    for (size_t i = 0; painter->chain.wire_count && i < diagram->wire_count; i++)
        if (painter_is_awaited(painter, painter_wire_gauge(painter, &diagram->wires[i])))
            paint_over(painter, &diagram->wires[i].path, double_lines, STYLE_WAITING);
    const struct drawn_wire *selected = diagram_wire(diagram, painter->canvas->selected);
    if (selected)
        paint_over(painter, &selected->path, heavy_lines, STYLE_FOCUS);
    if (painter->canvas->draft)
        paint_over(painter, &painter->canvas->draft->path, dashed_lines, STYLE_FOCUS);
}

#include "canvas/painter.h"
#include "canvas/router.h"

/* By arms: up is 1, right 2, down 4 and left 8. */
static const char32_t light_lines[] = U" │─╰││╭├─╯─┴╮┤┬┼";
static const char32_t heavy_lines[] = U" ┃━┗┃┃┏┣━┛━┻┓┫┳╋";
static const char32_t double_lines[] = U" ║═╚║║╔╠═╝═╩╗╣╦╬";
static const char32_t dashed_lines[] = U" ┆┄╰┆┆╭├┄╯┄┴╮┤┬┼";
static const char32_t broken_lines[] = U" ╎╌╰╎╎╭├╌╯╌┴╮┤┬┼";

static bool is_end(const struct wire_path *path, int x, int y)
{
    struct point first = path->points[0];
    struct point last = path->points[path->count - 1];
    return (x == first.x && y == first.y) || (x == last.x && y == last.y);
}

/* Where two nets cross, the one going down is drawn unbroken over the other: only a junction has side arms. */
static void paint_from_plane(const struct painter *painter, const struct wire_path *path, const struct edge_look *look)
{
    static const char32_t *const strokes[] = {
        [STROKE_SOLID] = light_lines, [STROKE_DASHED] = broken_lines, [STROKE_DOUBLE] = double_lines};
    for (size_t i = 0; i + 1 < path->count; i++) {
        struct area part = area_overlap(path_segment(path, i), painter->visible);
        for (int y = part.y; y < part.y + part.height; y++)
            for (int x = part.x; x < part.x + part.width; x++) {
                struct spot spot = plane_read(&painter->diagram->plane, x, y);
                bool is_crossing = spot.across != spot.down && spot.arms == 0xf;
                if (!is_end(path, x, y) && (!is_crossing || part.width == 1))
                    paint_character(painter, x, y,
                                    strokes[look->stroke][is_crossing ? DIRECTION_BIT(DIRECTION_UP) : spot.arms],
                                    look->style);
            }
    }
}

/* Draws one path on top of all others, in lines that tell it apart without colour. */
static void paint_over(const struct painter *painter, const struct wire_path *path, const char32_t *lines,
                       enum style style)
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
    WEIR_EACH (wire, diagram->wires, diagram->wire_count)
        paint_from_plane(painter, &wire->path, wire->look);
    WEIR_EACH (wire, diagram->wires, diagram->wire_count)
        if (wire->look->is_doubled)
            paint_over(painter, &wire->path, double_lines, wire->look->style);
    if (painter->selected_wire)
        paint_over(painter, &painter->selected_wire->path, heavy_lines, STYLE_FOCUS);
    if (painter->canvas->new_wire)
        paint_over(painter, &painter->canvas->new_wire->path, dashed_lines, STYLE_FOCUS);
}

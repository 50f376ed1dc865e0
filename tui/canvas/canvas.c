#include "canvas/canvas.h"

#include "canvas/diagram.h"
#include "terminal/printing.h"

#include <limits.h>
#include <string.h>

static struct canvas_item box_named(const struct diagram *diagram, const char *name)
{
    for (size_t i = 0; diagram && i < diagram->node_count; i++)
        if (strcmp(diagram->boxes[i].name, name) == 0)
            return box_item(i);
    return NO_ITEM;
}

struct canvas_item diagram_box_nearest(const struct diagram *diagram, struct area area)
{
    struct canvas_item nearest = NO_ITEM;
    int min_distance = INT_MAX;
    for (size_t i = 0; i < diagram->box_count; i++) {
        int distance = area_distance(diagram->boxes[i].area, area);
        if (distance < min_distance && box_is_reachable(diagram, i)) {
            min_distance = distance;
            nearest = box_item(i);
        }
    }
    return nearest;
}

static struct canvas_item carried_selection(const struct diagram *old, struct canvas_item selected,
                                            const struct diagram *diagram)
{
    if (selected.kind == ITEM_NONE)
        return old->box_count ? selected : diagram_box_nearest(diagram, (struct area){0});
    struct canvas_item box = box_named(diagram, old->boxes[selected.node].name);
    if (box.kind == ITEM_NONE)
        return diagram_box_nearest(diagram, old->boxes[selected.node].area);
    selected.node = box.node;
    return diagram_wire(diagram, selected) ? selected : box;
}

static void carry_over(struct canvas *canvas, const struct diagram *old)
{
    const struct diagram *diagram = canvas->diagram;
    canvas->follows_selection = true;
    if (!old || strcmp(old->graph_name, diagram->graph_name) != 0) {
        canvas->selected = diagram->box_count ? box_item(canvas->graph->upstream_first[0]) : NO_ITEM;
        canvas->corner = (struct point){diagram->extent.x, diagram->extent.y};
        canvas->needs_centring = true;
        return;
    }
    canvas->selected = carried_selection(old, canvas->selected, diagram);
    for (size_t i = 0; i < old->box_count; i++) {
        struct canvas_item box = box_named(old->boxes[i].is_multiselected ? diagram : NULL, old->boxes[i].name);
        if (box.kind == ITEM_BOX)
            canvas_multiselect(canvas, box.node, true);
    }
    /* Centring would move the picture under someone who is moving its boxes. */
    canvas->needs_centring |= !diagram->has_pins || old->compact != diagram->compact;
}

bool canvas_show(struct canvas *canvas, const struct canvas_graph *graph)
{
    struct diagram *old = canvas->diagram;
    canvas_end_new_wire(canvas);
    canvas->diagram = graph ? diagram_create(canvas->memory, graph, canvas->compact) : NULL;
    canvas->graph = canvas->diagram ? graph : NULL;
    if (canvas->diagram)
        carry_over(canvas, old);
    else
        canvas->selected = NO_ITEM;
    diagram_free(old);
    return canvas->diagram || !graph;
}

bool canvas_set_compact(struct canvas *canvas, bool compact)
{
    canvas->compact = compact;
    return canvas_show(canvas, canvas->graph);
}

struct area canvas_extent(const struct canvas *canvas)
{
    return canvas->diagram ? canvas->diagram->extent : (struct area){0};
}

static void draw_band(void *canvas, struct surface *surface, struct area area)
{
    canvas_draw(canvas, surface, area);
}

bool canvas_print(struct canvas *canvas, bool ascii, struct weir_text *text)
{
    struct area extent = canvas_extent(canvas);
    canvas->selected = NO_ITEM;
    canvas->needs_centring = canvas->follows_selection = false;
    for (int y = 0; y < extent.height; y += band_lines(extent.width)) {
        canvas->view = (struct area){0, 0, extent.width, smaller(band_lines(extent.width), extent.height - y)};
        canvas->corner = (struct point){extent.x, extent.y + y};
        if (!print_view(text, ascii, canvas->view.width, canvas->view.height, draw_band, canvas))
            return false;
    }
    return !text->failed;
}

static bool has_box(const struct canvas *canvas, size_t node)
{
    return canvas->diagram && node < canvas->diagram->node_count;
}

void canvas_select(struct canvas *canvas, struct canvas_item item)
{
    if (item.kind == ITEM_NONE || !has_box(canvas, item.node))
        item = NO_ITEM;
    else if (!diagram_wire(canvas->diagram, item))
        item = box_item(item.node);
    canvas->selected = item;
    canvas->follows_selection = true;
}

bool canvas_select_name(struct canvas *canvas, const char *name)
{
    struct canvas_item box = box_named(canvas->diagram, name);
    if (box.kind == ITEM_BOX)
        canvas_select(canvas, box);
    return box.kind == ITEM_BOX;
}

void canvas_multiselect(struct canvas *canvas, size_t node, bool is_member)
{
    if (has_box(canvas, node))
        canvas->diagram->boxes[node].is_multiselected = is_member;
}

bool canvas_is_multiselected(const struct canvas *canvas, size_t node)
{
    return has_box(canvas, node) && canvas->diagram->boxes[node].is_multiselected;
}

size_t canvas_multiselection_count(const struct canvas *canvas)
{
    size_t count = 0;
    for (size_t i = 0; has_box(canvas, i); i++)
        count += canvas_is_multiselected(canvas, i);
    return count;
}

void canvas_clear_multiselection(struct canvas *canvas)
{
    for (size_t i = 0; has_box(canvas, i); i++)
        canvas_multiselect(canvas, i, false);
}

struct point canvas_position(const struct canvas *canvas, size_t node)
{
    const struct drawn_box *box = has_box(canvas, node) ? &canvas->diagram->boxes[node] : &(struct drawn_box){0};
    return (struct point){box->area.x - box->origin.x, box->area.y - box->origin.y};
}

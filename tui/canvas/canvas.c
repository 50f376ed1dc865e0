#include "canvas/canvas.h"

#include "canvas/diagram.h"
#include "terminal/printing.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static struct canvas_item box_named(const struct diagram *diagram, const char *name)
{
    for (size_t i = 0; diagram && i < diagram->box_count; i++)
        if (strcmp(diagram->boxes[i].name, name) == 0)
            return (struct canvas_item){ITEM_BOX, i, 0};
    return (struct canvas_item){ITEM_NONE, 0, 0};
}

static struct canvas_item box_nearest(const struct diagram *diagram, struct area area)
{
    struct canvas_item nearest = {ITEM_NONE, 0, 0};
    int least = INT_MAX;
    for (size_t i = 0; i < diagram->box_count; i++) {
        int distance = abs(diagram->boxes[i].area.x - area.x) + 2 * abs(diagram->boxes[i].area.y - area.y);
        if (distance < least) {
            least = distance;
            nearest = (struct canvas_item){ITEM_BOX, i, 0};
        }
    }
    return nearest;
}

static struct canvas_item carried_selection(const struct diagram *old, struct canvas_item selected,
                                            const struct diagram *diagram)
{
    if (selected.kind == ITEM_NONE)
        return old->box_count ? selected : box_nearest(diagram, (struct area){0});
    struct canvas_item box = box_named(diagram, old->boxes[selected.component].name);
    if (box.kind == ITEM_NONE)
        return box_nearest(diagram, old->boxes[selected.component].area);
    selected.component = box.component;
    return diagram_wire(diagram, selected) ? selected : box;
}

static void carry_over(struct canvas *canvas, const struct diagram *old)
{
    const struct diagram *diagram = canvas->diagram;
    canvas->follows_selection = true;
    if (!old || strcmp(old->flow_name, diagram->flow_name) != 0) {
        canvas->selected = (struct canvas_item){ITEM_NONE, 0, 0};
        if (diagram->box_count)
            canvas->selected = (struct canvas_item){ITEM_BOX, canvas->flow->upstream_first[0], 0};
        canvas->corner = (struct point){diagram->extent.x, diagram->extent.y};
        canvas->needs_centring = true;
        return;
    }
    canvas->selected = carried_selection(old, canvas->selected, diagram);
    for (size_t i = 0; i < old->box_count; i++) {
        struct canvas_item box = box_named(old->boxes[i].is_marked ? diagram : NULL, old->boxes[i].name);
        if (box.kind == ITEM_BOX)
            canvas_mark(canvas, box.component, true);
    }
    /* Centring would move the picture under someone who is moving its boxes. */
    canvas->needs_centring |= !diagram->has_pins || old->compact != diagram->compact;
}

static bool lay_out(struct canvas *canvas)
{
    struct diagram *old = canvas->diagram;
    bool is_wanted = canvas->flow != NULL;
    canvas_end_draft(canvas);
    canvas->diagram =
        is_wanted ? diagram_create(canvas->memory, canvas->flow, canvas->plan->root, canvas->compact) : NULL;
    canvas->places = NULL;
    if (canvas->diagram && (canvas->shows_pushdown || weir_flow_wants_pushdown(canvas->flow)))
        canvas->places = weir_pushdown_places(&canvas->diagram->arena, canvas->plan, canvas->flow);
    if (canvas->diagram) {
        carry_over(canvas, old);
    } else {
        canvas->flow = NULL;
        canvas->selected = (struct canvas_item){ITEM_NONE, 0, 0};
    }
    diagram_free(old);
    return canvas->diagram || !is_wanted;
}

bool canvas_show(struct canvas *canvas, const struct weir_plan *plan, const struct weir_flow *flow)
{
    canvas->flow = flow;
    canvas->plan = plan;
    return lay_out(canvas);
}

bool canvas_set_compact(struct canvas *canvas, bool compact)
{
    canvas->compact = compact;
    return lay_out(canvas);
}

void canvas_free(struct canvas *canvas)
{
    canvas_show(canvas, NULL, NULL);
}

struct area canvas_extent(const struct canvas *canvas)
{
    return canvas->diagram ? canvas->diagram->extent : (struct area){0};
}

bool canvas_print(struct canvas *canvas, bool ascii, struct weir_text *text)
{
    struct surface surface = {.ascii = ascii};
    struct area extent = canvas_extent(canvas);
    bool ok = true;
    canvas->selected.kind = ITEM_NONE;
    canvas->needs_centring = canvas->follows_selection = false;
    for (int y = 0; ok && y < extent.height; y += band_lines(extent.width)) {
        canvas->view = (struct area){0, 0, extent.width, smaller(band_lines(extent.width), extent.height - y)};
        canvas->corner = (struct point){extent.x, extent.y + y};
        ok = surface_resize(&surface, text->memory, canvas->view.width, canvas->view.height);
        if (ok) {
            canvas_draw(canvas, &surface, canvas->view, (struct run_sample){0});
            surface_dump(&surface, text);
        }
    }
    surface_free(&surface);
    return ok && !text->failed;
}

static bool has_box(const struct canvas *canvas, size_t component)
{
    return canvas->diagram && component < canvas->diagram->box_count;
}

void canvas_select(struct canvas *canvas, struct canvas_item item)
{
    if (item.kind == ITEM_NONE || !has_box(canvas, item.component))
        item = (struct canvas_item){ITEM_NONE, 0, 0};
    else if (!diagram_wire(canvas->diagram, item))
        item = (struct canvas_item){ITEM_BOX, item.component, 0};
    canvas->selected = item;
    canvas->follows_selection = true;
}

bool canvas_select_name(struct canvas *canvas, const char *component)
{
    struct canvas_item box = box_named(canvas->diagram, component);
    if (box.kind == ITEM_BOX)
        canvas_select(canvas, box);
    return box.kind == ITEM_BOX;
}

const struct weir_component *canvas_selected_component(const struct canvas *canvas)
{
    return canvas->selected.kind == ITEM_NONE ? NULL : &canvas->flow->components[canvas->selected.component];
}

void canvas_mark(struct canvas *canvas, size_t component, bool marked)
{
    if (has_box(canvas, component))
        canvas->diagram->boxes[component].is_marked = marked;
}

bool canvas_is_marked(const struct canvas *canvas, size_t component)
{
    return has_box(canvas, component) && canvas->diagram->boxes[component].is_marked;
}

size_t canvas_marked_count(const struct canvas *canvas)
{
    size_t count = 0;
    for (size_t i = 0; has_box(canvas, i); i++)
        count += canvas_is_marked(canvas, i);
    return count;
}

void canvas_clear_marks(struct canvas *canvas)
{
    for (size_t i = 0; has_box(canvas, i); i++)
        canvas_mark(canvas, i, false);
}

struct point canvas_position(const struct canvas *canvas, size_t component)
{
    struct area area = has_box(canvas, component) ? canvas->diagram->boxes[component].area : (struct area){0};
    return (struct point){area.x, area.y};
}

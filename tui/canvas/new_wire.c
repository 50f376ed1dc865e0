#include "canvas/painter.h"
#include "canvas/router.h"

void canvas_end_draft(struct canvas *canvas)
{
    if (canvas->draft)
        weir_arena_clear(&canvas->draft->arena);
    weir_free(canvas->draft);
    canvas->draft = NULL;
}

static bool is_on_box(const struct diagram *diagram, struct point point)
{
    return plane_read(&diagram->plane, point.x, point.y).ground == GROUND_BOX;
}

static void start_draft(struct canvas *canvas, size_t component, size_t output, size_t target, struct point end)
{
    struct diagram *diagram = canvas->diagram;
    const struct box *box = &diagram->boxes[component];
    canvas_end_draft(canvas);
    struct wire_draft *draft = canvas->draft = weir_alloc(canvas->memory, sizeof *draft);
    if (!draft)
        return;
    *draft = (struct wire_draft){{.memory = canvas->memory}, component, output, target, end, {0}};

    /* An output that carries no rows yet has no port, so its wire starts from the box's corner. */
    struct port port = {.x = box->area.width - 2, .net = -1};
    for (size_t i = 0; i < box->output_count; i++)
        if (box->outputs[i].index == output)
            port = box->outputs[i];
    struct route_request request = {.from = output_point(box, &port), .to = end, .net = port.net};
    if (diagram->omits_wires || is_on_box(diagram, point_beside(end, DIRECTION_UP)))
        return;
    struct router router = {.memory = canvas->memory, .plane = &diagram->plane};
    if (!router_find(&router, &request, &draft->arena, &draft->path))
        draft->path.count = 0;
    router_free(&router);
}

/* The first input that is still open, or else a place on the border that no wire comes into. */
static struct point landing_point(const struct box *box)
{
    for (size_t i = 0; i < box->input_count; i++)
        if (!box->inputs[i].is_wired)
            return input_point(box, &box->inputs[i]);
    int x = box->input_count ? box->inputs[0].x - 2 : box->area.width / 2;
    return (struct point){box->area.x + larger(x, 0), box->area.y};
}

void canvas_draft_to_box(struct canvas *canvas, size_t component, size_t output, size_t target)
{
    if (!canvas->diagram || component >= canvas->diagram->box_count || target >= canvas->diagram->box_count)
        return;
    start_draft(canvas, component, output, target, landing_point(&canvas->diagram->boxes[target]));
    canvas->follows_selection = true;
}

void canvas_draft_to_point(struct canvas *canvas, size_t component, size_t output, struct point point)
{
    const struct diagram *diagram = canvas->diagram;
    if (!diagram || component >= diagram->box_count)
        return;
    for (size_t i = 0; i < diagram->box_count; i++)
        if (area_holds(diagram->boxes[i].area, point.x, point.y)) {
            if (i == component)
                canvas_end_draft(canvas);
            else
                start_draft(canvas, component, output, i, landing_point(&diagram->boxes[i]));
            return;
        }
    struct area bounds = diagram->plane.bounds;
    point.x = clamped(point.x, bounds.x, bounds.x + bounds.width - 1);
    point.y = clamped(point.y, bounds.y + 1, bounds.y + bounds.height - 1);
    start_draft(canvas, component, output, NO_PORT, point);
}

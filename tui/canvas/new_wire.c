#include "canvas/painter.h"
#include "canvas/router.h"

void canvas_end_new_wire(struct canvas *canvas)
{
    if (canvas->new_wire)
        weir_arena_clear(&canvas->new_wire->arena);
    weir_free(canvas->new_wire);
    canvas->new_wire = NULL;
}

static void start_new_wire(struct canvas *canvas, size_t node, size_t output, size_t target, struct point end)
{
    struct diagram *diagram = canvas->diagram;
    const struct drawn_box *box = &diagram->boxes[node];
    canvas_end_new_wire(canvas);
    struct new_wire *new_wire = canvas->new_wire = weir_alloc(canvas->memory, sizeof *new_wire);
    if (!new_wire)
        return;
    *new_wire = (struct new_wire){{.memory = canvas->memory}, node, output, target, end, {0}};

    /* An output that has no port yet starts from the box's corner. */
    const struct box_port *port = box_output(box, output), corner = {.x = box->area.width - 2, .net = -1};
    port = port ? port : &corner;
    struct route_request request = {.from = output_point(box, port), .to = end, .net = port->net};
    if (diagram->omits_wires || plane_read(&diagram->plane, end.x, end.y - 1).ground == GROUND_BOX)
        return;
    struct router router = {.memory = canvas->memory, .plane = &diagram->plane};
    if (!router_find(&router, &request, &new_wire->arena, &new_wire->path))
        new_wire->path.count = 0;
    router_free(&router);
}

/* The first input that is still open, or else a place on the border that no wire comes into. */
static struct point landing_point(const struct drawn_box *box)
{
    for (size_t i = 0; i < box->input_count; i++)
        if (!box->inputs[i].wire)
            return input_point(box, &box->inputs[i]);
    int x = box->input_count ? box->inputs[0].x - 2 : box->area.width / 2;
    return (struct point){box->area.x + larger(x, 0), box->area.y};
}

void canvas_new_wire_to_box(struct canvas *canvas, size_t node, size_t output, size_t target)
{
    if (!canvas->diagram || node >= canvas->diagram->box_count || target >= canvas->diagram->box_count)
        return;
    start_new_wire(canvas, node, output, target, landing_point(&canvas->diagram->boxes[target]));
    canvas->follows_selection = true;
}

void canvas_new_wire_to_point(struct canvas *canvas, size_t node, size_t output, struct point point)
{
    const struct diagram *diagram = canvas->diagram;
    if (!diagram || node >= diagram->box_count)
        return;
    const struct drawn_box *box = diagram_box_at(diagram, point);
    if (box && box->node != diagram->boxes[node].node->frame) {
        if (box == &diagram->boxes[node])
            canvas_end_new_wire(canvas);
        else
            start_new_wire(canvas, node, output, (size_t)(box - diagram->boxes), landing_point(box));
        return;
    }
    struct area bounds = diagram->plane.bounds;
    point.x = clamped(point.x, bounds.x, bounds.x + bounds.width - 1);
    point.y = clamped(point.y, bounds.y + 1, bounds.y + bounds.height - 1);
    start_new_wire(canvas, node, output, NO_PORT, point);
}

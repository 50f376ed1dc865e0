/* Wires between boxes that stand where the layers put them are routed link by link, through their passages, which
 * keeps every search small. A wire to or from a box that was moved is routed from end to end, after the others. */
#include "canvas/layers.h"
#include "canvas/router.h"

#include <stdlib.h>
#include <string.h>

enum { MARGIN_COLUMNS = 120, MARGIN_LINES = 40, MAX_CAPTION_WIDTH = 40 };

static void cover(struct plane *plane, struct area area, enum ground ground)
{
    for (int y = area.y; y < area.y + area.height; y++)
        for (int x = area.x; x < area.x + area.width; x++) {
            struct spot *spot = plane_spot(plane, x, y);
            if (spot && spot->ground < ground)
                spot->ground = (uint8_t)ground;
        }
}

/* Keeps a column free for a net, from `from` down to the line before `end`. */
static void keep(struct plane *plane, struct point from, int end, int net)
{
    for (int y = from.y; y < end; y++) {
        struct spot *spot = plane_spot(plane, from.x, y);
        if (spot && !spot->kept_for)
            spot->kept_for = net;
    }
}

static bool create_plane(struct diagram *diagram, struct area all)
{
    struct area bounds = {all.x - MARGIN_COLUMNS, all.y - MARGIN_LINES, all.width + 2 * MARGIN_COLUMNS,
                          all.height + 2 * MARGIN_LINES};
    return plane_create(&diagram->plane, &diagram->arena, bounds);
}

static bool prepare_plane(struct diagram *diagram, const struct layers *layers)
{
    struct area all = {0};
    WEIR_EACH (vertex, layers->vertices, layers->vertex_count) {
        struct area passage = {vertex->x, layers->layers[vertex->layer].y, 1, 1};
        all = area_union(all, vertex->box ? vertex->box->area : passage);
    }
    struct plane *plane = &diagram->plane;
    if (!create_plane(diagram, all))
        return false;
    WEIR_EACH (box, diagram->boxes, diagram->box_count) {
        cover(plane, box->area, GROUND_BOX);
        cover(plane, (struct area){box->area.x - 1, box->area.y, 1, box->area.height}, GROUND_BESIDE_BOX);
        cover(plane, (struct area){box->area.x + box->area.width, box->area.y, 1, box->area.height}, GROUND_BESIDE_BOX);
        for (size_t j = 0; j < box->output_count; j++)
            cover(plane, caption_area(box, &box->outputs[j], box->outputs[j].caption_wanted), GROUND_CAPTION);
    }
    WEIR_EACH (wire, diagram->wires, diagram->wire_count) {
        struct point from = output_point(&diagram->boxes[wire->from], wire->output);
        struct point to = input_point(&diagram->boxes[wire->to], wire->input);
        keep(plane, point_beside(to, DIRECTION_UP), to.y, wire_net(wire));
        keep(plane, from, from.y + (diagram->compact ? 1 : 2), wire_net(wire));
    }
    return !diagram->arena.exhausted;
}

static struct route_request link_request(const struct layers *layers, const struct link *link)
{
    const struct vertex *upper = link->vertices[ABOVE];
    const struct layer *layer = &layers->layers[upper->layer];
    return (struct route_request){
        .from = {link_x(link, ABOVE), layer->y + (upper->box ? upper->box->area.height - 1 : 0)},
        .to = {link_x(link, BELOW), layer[1].y},
        .net = link->net,
        .is_between_layers = true,
        .first_track = layer->first_track,
    };
}

static bool can_follow_layers(const struct diagram *diagram, const struct layers *layers, size_t wire)
{
    if (diagram->boxes[diagram->wires[wire].from].is_moved || diagram->boxes[diagram->wires[wire].to].is_moved)
        return false;
    for (const struct link *link = &layers->links[wire]; diagram->has_pins && link; link = link_onward(link)) {
        struct route_request request = link_request(layers, link);
        for (int y = request.from.y - 1; !link->ports[ABOVE] && y < request.first_track; y++)
            if (plane_read(&diagram->plane, request.from.x, y).ground == GROUND_BOX)
                return false;
    }
    return true;
}

/* Straight links go first. Then, since each link takes the highest track that is free, those that start furthest
 * along their way: the ones behind them can pass underneath without crossing. */
static int compare_links(const void *left_address, const void *right_address)
{
    const struct link *left = *(struct link *const *)left_address;
    const struct link *right = *(struct link *const *)right_address;
    int left_way = (link_x(left, BELOW) > link_x(left, ABOVE)) - (link_x(left, BELOW) < link_x(left, ABOVE));
    int right_way = (link_x(right, BELOW) > link_x(right, ABOVE)) - (link_x(right, BELOW) < link_x(right, ABOVE));
    if (left->vertices[ABOVE]->layer != right->vertices[ABOVE]->layer)
        return left->vertices[ABOVE]->layer - right->vertices[ABOVE]->layer;
    if (left_way != right_way)
        return (left_way + 3) % 3 - (right_way + 3) % 3;
    enum link_side side = link_x(left, ABOVE) != link_x(right, ABOVE) ? ABOVE : BELOW;
    return (link_x(right, side) - link_x(left, side)) * (left_way ? left_way : 1);
}

static bool route_link(struct layers *layers, struct router *router, struct link *link)
{
    struct route_request request = link_request(layers, link);
    size_t overlaps = router->overlaps;
    if (!router_find(router, &request, &layers->arena, &link->path))
        return false;
    layers->layers[link->vertices[ABOVE]->layer].is_jammed |= router->overlaps > overlaps;
    router_lay(router, &link->path, link->net);
    for (int y = request.first_track; y < request.to.y - 1; y++) {
        struct spot *spot = plane_spot(router->plane, request.from.x, y);
        if (spot && spot->kept_for == link->net)
            spot->kept_for = 0;
    }
    return true;
}

/* The column under a link's start is kept for it until it is routed. A link that ends in that column waits until
 * then, and passes below. Where links wait for each other, the first has to step round. */
static bool route_in_turn(struct layers *layers, struct router *router, struct link **links, size_t count)
{
    for (size_t done = 0, next = 0; done < count; next = done) {
        int layer = links[done]->vertices[ABOVE]->layer;
        for (; next < count && links[next]->vertices[ABOVE]->layer == layer; next++) {
            int owner =
                plane_read(router->plane, link_x(links[next], BELOW), layers->layers[layer].first_track).kept_for;
            if (!owner || owner == links[next]->net)
                break;
        }
        if (next == count || links[next]->vertices[ABOVE]->layer != layer)
            next = done;
        struct link *link = links[next];
        memmove(&links[done + 1], &links[done], (next - done) * sizeof(struct link *));
        links[done++] = link;
        if (!route_link(layers, router, link))
            return false;
    }
    return true;
}

static bool route_links(struct diagram *diagram, struct layers *layers, struct router *router)
{
    struct link **used = WEIR_ARENA_NEW(&layers->arena, struct link *, layers->link_count);
    if (!used)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < layers->link_count; i++)
        layers->links[i].is_used = false;
    for (size_t i = 0; i < diagram->wire_count; i++) {
        if (!can_follow_layers(diagram, layers, i))
            continue;
        for (struct link *link = &layers->links[i]; link && !link->is_used; link = link_onward(link)) {
            struct route_request request = link_request(layers, link);
            keep(&diagram->plane, request.from, larger(request.first_track, request.to.y - 1), link->net);
            keep(&diagram->plane, point_beside(request.to, DIRECTION_UP), request.to.y, link->net);
            link->is_used = true;
            used[count++] = link;
        }
    }
    qsort(used, count, sizeof(struct link *), compare_links);
    return route_in_turn(layers, router, used, count);
}

/* One link ends where the next begins, on a straight stretch, so that point is left out. */
static bool join_links(struct weir_arena *arena, const struct link *own, struct wire_path *path)
{
    size_t at = 1;
    path->count = 2;
    for (const struct link *link = own; link; link = link_onward(link)) {
        path->count += link->path.count - 2;
        at += own->before ? link->path.count - 2 : 0;
    }
    path->points = WEIR_ARENA_NEW(arena, struct point, path->count);
    for (const struct link *link = own; path->points && link; link = link_onward(link)) {
        size_t corners = link->path.count - 2;
        at -= own->before ? corners : 0;
        memcpy(path->points + at, link->path.points + 1, corners * sizeof *path->points);
        at += own->before ? 0 : corners;
        if (link->ports[ABOVE])
            path->points[0] = link->path.points[0];
        if (link->ports[BELOW])
            path->points[path->count - 1] = link->path.points[corners + 1];
    }
    return path->points != NULL;
}

static bool route_whole_wire(struct diagram *diagram, struct router *router, struct drawn_wire *wire)
{
    struct route_request request = {.from = output_point(&diagram->boxes[wire->from], wire->output),
                                    .to = input_point(&diagram->boxes[wire->to], wire->input),
                                    .net = wire_net(wire)};
    if (!router_find(router, &request, &diagram->arena, &wire->path))
        return false;
    router_lay(router, &wire->path, request.net);
    return true;
}

/* Lengthens a caption over the cells that nothing else is on, keeping a space after it. */
static void extend_caption(struct plane *plane, const struct drawn_box *box, struct box_port *port, int max_width,
                           bool is_reserved)
{
    for (; port->caption_room < max_width; port->caption_room++) {
        struct area area = caption_area(box, port, port->caption_room + 1);
        int x = port->faces_left ? area.x : area.x + area.width - 1;
        struct spot spot = plane_read(plane, x, area.y);
        struct spot next = plane_read(plane, port->faces_left ? x - 1 : x + 1, area.y);
        struct spot space = plane_read(plane, output_point(box, port).x + (port->faces_left ? -1 : 1), area.y);
        if (spot.arms || next.arms || space.arms || spot.ground == GROUND_BOX ||
            (!is_reserved && (spot.ground >= GROUND_CAPTION || next.ground >= GROUND_CAPTION)))
            break;
    }
    cover(plane, caption_area(box, port, port->caption_room), GROUND_CAPTION);
}

static void measure_captions(struct diagram *diagram)
{
    for (size_t i = 0; !diagram->compact && i < diagram->box_count; i++)
        WEIR_EACH (port, diagram->boxes[i].outputs, diagram->boxes[i].output_count) {
            port->caption_room = 0;
            extend_caption(&diagram->plane, &diagram->boxes[i], port, port->caption_wanted, true);
            if (port->wire)
                extend_caption(&diagram->plane, &diagram->boxes[i], port, MAX_CAPTION_WIDTH, false);
        }
}

bool diagram_route(struct diagram *diagram, struct layers *layers)
{
    struct router router = {.memory = diagram->arena.memory, .plane = &diagram->plane};
    bool ok = prepare_plane(diagram, layers) && route_links(diagram, layers, &router);
    for (size_t i = 0; ok && i < diagram->wire_count; i++)
        ok = layers->links[i].is_used ? join_links(&diagram->arena, &layers->links[i], &diagram->wires[i].path)
                                      : route_whole_wire(diagram, &router, &diagram->wires[i]);
    if (ok)
        measure_captions(diagram);
    diagram->overlaps = router.overlaps;
    router_free(&router);
    return ok && !router.failed && !diagram->arena.exhausted;
}

bool diagram_plot(struct diagram *diagram)
{
    struct router router = {.memory = diagram->arena.memory, .plane = &diagram->plane};
    if (!create_plane(diagram, diagram->extent))
        return false;
    WEIR_EACH (box, diagram->boxes, diagram->box_count) {
        if (box->fold)
            continue;
        struct area area = box->area;
        int head = box->node->is_frame ? box->head_height : area.height;
        cover(&diagram->plane, (struct area){area.x, area.y, area.width, head}, GROUND_BOX);
        cover(&diagram->plane, (struct area){area.x, area.y + area.height - 1, area.width, 1}, GROUND_BOX);
        for (int side = 0; side < 2; side++)
            cover(&diagram->plane, (struct area){area.x + side * (area.width - 1), area.y, 1, area.height}, GROUND_BOX);
    }
    WEIR_EACH (wire, diagram->wires, diagram->wire_count)
        router_lay(&router, &wire->path, wire_net(wire));
    return !diagram->arena.exhausted;
}

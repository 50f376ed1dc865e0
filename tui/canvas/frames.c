/* What lies in a frame is laid out as a diagram of its own, and the frame is then a large box among its neighbours. */
#include "canvas/diagram.h"

/* Copies of the boxes and wires that lie directly in one frame, or in none. */
struct part {
    struct diagram diagram;
    size_t *upstream_first, ordered;
    struct point corner; /* of its extent, within its frame */
};

/* Part 0 is the outermost; the frame that is node N has part N + 1. */
static struct part *part_of(struct part *parts, const struct canvas_graph *graph, size_t node)
{
    const struct graph_node *frame = graph->nodes[node].frame;
    return &parts[frame ? frame - graph->nodes + 1 : 0];
}

/* `places` gets the index of each box in its part, and then of each wire. */
static bool split(struct diagram *whole, const struct canvas_graph *graph, struct part *parts, size_t *places,
                  struct weir_arena *arena)
{
    for (size_t i = 0; i < whole->box_count; i++) {
        struct diagram *part = &part_of(parts, graph, i)->diagram;
        if (!WEIR_ARENA_EXTEND(arena, part->boxes, part->box_count))
            return false;
        places[i] = part->box_count++;
        part->boxes[places[i]] = whole->boxes[i];
    }
    for (size_t i = 0; i < whole->box_count; i++) {
        struct part *part = part_of(parts, graph, graph->upstream_first[i]);
        if (!WEIR_ARENA_EXTEND(arena, part->upstream_first, part->ordered))
            return false;
        part->upstream_first[part->ordered++] = places[graph->upstream_first[i]];
    }
    for (size_t i = 0; i < whole->wire_count; i++) {
        struct drawn_wire wire = whole->wires[i];
        struct diagram *part = &part_of(parts, graph, wire.to)->diagram;
        if (!WEIR_ARENA_EXTEND(arena, part->wires, part->wire_count))
            return false;
        wire.from = places[wire.from];
        wire.to = places[wire.to];
        places[whole->box_count + i] = part->wire_count;
        part->wires[part->wire_count++] = wire;
    }
    return true;
}

static bool lay_out_part(struct diagram *whole, struct part *part)
{
    struct diagram *diagram = &part->diagram;
    diagram->arena.memory = whole->arena.memory;
    diagram->compact = whole->compact;
    WEIR_EACH (wire, diagram->wires, diagram->wire_count)
        wire->input->wire = wire;
    bool ok = !diagram->box_count || diagram_lay_out(diagram, part->upstream_first);
    whole->has_pins |= diagram->has_pins;
    whole->omits_wires |= diagram->omits_wires;
    return ok;
}

static bool join(struct diagram *whole, const struct canvas_graph *graph, struct part *parts, const size_t *places)
{
    for (size_t i = 0; i < whole->box_count; i++) {
        const struct part *part = part_of(parts, graph, i);
        struct drawn_box *box = &whole->boxes[i];
        *box = part->diagram.boxes[places[i]];
        if (part > parts) {
            struct area frame = whole->boxes[part - parts - 1].area, extent = part->diagram.extent;
            box->origin = (struct point){frame.x + part->corner.x - extent.x, frame.y + part->corner.y - extent.y};
        }
        box->area.x += box->origin.x;
        box->area.y += box->origin.y;
    }
    for (size_t i = 0; i < whole->wire_count; i++) {
        struct drawn_wire *wire = &whole->wires[i];
        struct wire_path path = part_of(parts, graph, wire->to)->diagram.wires[places[whole->box_count + i]].path;
        struct point origin = whole->boxes[wire->to].origin;
        wire->input->wire = wire;
        wire->path = (struct wire_path){WEIR_ARENA_NEW(&whole->arena, struct point, path.count), path.count};
        for (size_t j = 0; wire->path.points && j < path.count; j++)
            wire->path.points[j] = (struct point){origin.x + path.points[j].x, origin.y + path.points[j].y};
    }
    whole->extent = parts[0].diagram.extent;
    return !whole->arena.exhausted && diagram_plot(whole);
}

bool diagram_lay_out_frames(struct diagram *diagram, const struct canvas_graph *graph)
{
    struct weir_arena arena = {.memory = diagram->arena.memory};
    struct part *parts = WEIR_ARENA_NEW(&arena, struct part, diagram->box_count + 1);
    size_t *places = WEIR_ARENA_NEW(&arena, size_t, diagram->box_count + diagram->wire_count);
    bool ok = parts && places && split(diagram, graph, parts, places, &arena);
    for (size_t i = diagram->box_count; ok && i-- > 0;) {
        struct part *inside = &parts[i + 1];
        ok = lay_out_part(diagram, inside);
        if (graph->nodes[i].is_frame)
            inside->corner = box_enclose(&part_of(parts, graph, i)->diagram.boxes[places[i]], inside->diagram.extent);
    }
    ok = ok && lay_out_part(diagram, &parts[0]) && join(diagram, graph, parts, places);
    for (size_t i = 0; parts && i <= diagram->box_count; i++)
        weir_arena_clear(&parts[i].diagram.arena);
    weir_arena_clear(&arena);
    return ok;
}

/* What lies in a frame is laid out as a diagram of its own, and the frame is then a large box among its neighbours. A
 * wire that crosses a group's frame is cut there: outside it ends at a port of the frame, and inside at a gate. */
#include "canvas/diagram.h"

#define NO_PIECE SIZE_MAX

/* One output's way through a frame. */
struct crossing {
    struct drawn_wire *wire; /* the first to take it */
    struct box_port *port;
    size_t gate, piece; /* the piece between that output and the frame */
};

/* Copies of the boxes and wires that lie directly in one frame, or in none. */
struct part {
    struct diagram diagram;
    struct point corner; /* of its extent, within its frame */
    struct point origin;
    struct crossing *crossings;
    size_t crossing_count;
};

/* A wire's index in the part that it leaves, the one that it lies in, and the one that it enters. */
struct pieces {
    size_t leaving, middle, entering;
    const struct box_port *exit, *entry; /* the ports of those frames, or NULL */
};

struct framing {
    struct diagram *whole;
    const struct canvas_graph *graph;
    struct weir_arena arena;
    struct part *parts; /* part 0 is the outermost; the frame that is node N has part N + 1 */
    size_t *places;     /* of each box in its part */
    struct pieces *pieces;
};

static struct part *part_of(const struct framing *framing, size_t node)
{
    const struct graph_node *frame = framing->graph->nodes[node].frame;
    return &framing->parts[frame ? frame - framing->graph->nodes + 1 : 0];
}

static struct drawn_box *copy_of(const struct framing *framing, size_t node)
{
    return &part_of(framing, node)->diagram.boxes[framing->places[node]];
}

static size_t frame_of(const struct framing *framing, const struct part *part)
{
    return (size_t)(part - framing->parts) - 1;
}

static size_t add_box(struct framing *framing, struct part *part, struct drawn_box box)
{
    if (!WEIR_ARENA_EXTEND(&framing->arena, part->diagram.boxes, part->diagram.box_count))
        return 0;
    part->diagram.boxes[part->diagram.box_count] = box;
    return part->diagram.box_count++;
}

static size_t add_piece(struct framing *framing, struct part *part, struct drawn_wire piece)
{
    if (!WEIR_ARENA_EXTEND(&framing->arena, part->diagram.wires, part->diagram.wire_count))
        return 0;
    part->diagram.wires[part->diagram.wire_count] = piece;
    return part->diagram.wire_count++;
}

/* Finds or makes the wire's way into or out of a group. NULL when out of memory. */
static struct crossing *cross(struct framing *framing, struct part *group, struct drawn_wire *wire, bool enters)
{
    static const struct graph_node no_node = {0};
    WEIR_EACH (crossing, group->crossings, group->crossing_count)
        if (crossing->wire->output == wire->output)
            return crossing;
    struct drawn_box *frame = copy_of(framing, frame_of(framing, group));
    struct box_port *port = enters ? &frame->inputs[frame->input_count++] : &frame->outputs[frame->output_count++];
    struct box_port *inner = WEIR_ARENA_NEW(&framing->arena, struct box_port, 1);
    if (!inner || !WEIR_ARENA_EXTEND(&framing->arena, group->crossings, group->crossing_count))
        return NULL;
    *port = *inner = (struct box_port){.net = wire->output->net, .wire = wire};
    port->place = (int)(port - (enters ? frame->inputs : frame->outputs));
    if (frame->node->is_folded) {
        port->name = enters ? wire->input->name : wire->output->name;
        port->caption = wire->output->caption;
    }
    struct drawn_box gate = {.node = &no_node,
                             .area = {0, 0, 1, 1},
                             .inputs = inner,
                             .outputs = inner,
                             .input_count = !enters,
                             .output_count = enters,
                             .has_fixed_ports = true,
                             .gate = enters ? GATE_IN : GATE_OUT};
    group->crossings[group->crossing_count] = (struct crossing){wire, port, add_box(framing, group, gate), NO_PIECE};
    return framing->arena.exhausted ? NULL : &group->crossings[group->crossing_count++];
}

static bool cut_wire(struct framing *framing, struct drawn_wire *wire, struct pieces *pieces)
{
    struct part *from = part_of(framing, wire->from), *to = part_of(framing, wire->to), *outside = framing->parts;
    struct drawn_wire middle = *wire;
    middle.from = framing->places[wire->from];
    middle.to = framing->places[wire->to];
    struct drawn_wire leaving = middle, entering = middle;
    if (from != to && from != outside) {
        struct crossing *out = cross(framing, from, wire, false);
        if (!out)
            return false;
        leaving.to = out->gate;
        leaving.input = from->diagram.boxes[out->gate].inputs;
        pieces->leaving = out->piece = out->piece == NO_PIECE ? add_piece(framing, from, leaving) : out->piece;
        pieces->exit = middle.output = out->port;
        middle.from = framing->places[frame_of(framing, from)];
    }
    if (from == to || to == outside) {
        pieces->middle = add_piece(framing, to, middle);
        return true;
    }
    struct crossing *in = cross(framing, to, wire, true);
    if (!in)
        return false;
    entering.from = in->gate;
    entering.output = to->diagram.boxes[in->gate].outputs;
    pieces->entering = add_piece(framing, to, entering);
    pieces->entry = middle.input = in->port;
    middle.to = framing->places[frame_of(framing, to)];
    pieces->middle = in->piece = in->piece == NO_PIECE ? add_piece(framing, outside, middle) : in->piece;
    return true;
}

/* Ports must not move once wires point to them, so a group gets room for one for each wire that crosses its frame. */
static bool reserve_ports(struct framing *framing)
{
    struct diagram *whole = framing->whole;
    size_t *counts = WEIR_ARENA_NEW(&framing->arena, size_t, whole->box_count + 1);
    if (!counts)
        return false;
    WEIR_EACH (wire, whole->wires, whole->wire_count) {
        const struct part *from = part_of(framing, wire->from), *to = part_of(framing, wire->to);
        counts[from - framing->parts] += from != to;
        counts[to - framing->parts] += from != to;
    }
    for (size_t i = whole->node_count; i < whole->box_count; i++) {
        whole->boxes[i].inputs = WEIR_ARENA_NEW(&whole->arena, struct box_port, counts[i + 1]);
        whole->boxes[i].outputs = WEIR_ARENA_NEW(&whole->arena, struct box_port, counts[i + 1]);
        whole->boxes[i].row = WEIR_ARENA_NEW(&whole->arena, struct box_port *, counts[i + 1]);
    }
    return !whole->arena.exhausted;
}

static bool split(struct framing *framing)
{
    struct diagram *whole = framing->whole;
    for (size_t i = 0; i < whole->box_count; i++)
        framing->places[i] = add_box(framing, part_of(framing, i), whole->boxes[i]);
    for (size_t i = 0; i < whole->wire_count; i++)
        if (framing->arena.exhausted || !cut_wire(framing, &whole->wires[i], &framing->pieces[i]))
            return false;
    return !framing->arena.exhausted;
}

static void list_upstream_first(const struct diagram *diagram, size_t box, bool *is_listed, size_t **next)
{
    if (is_listed[box])
        return;
    is_listed[box] = true;
    WEIR_EACH (input, diagram->boxes[box].inputs, diagram->boxes[box].input_count)
        if (input->wire)
            list_upstream_first(diagram, input->wire->from, is_listed, next);
    *(*next)++ = box;
}

static bool lay_out_part(struct framing *framing, struct part *part)
{
    struct diagram *diagram = &part->diagram, *whole = framing->whole;
    if (!diagram->box_count)
        return true;
    diagram->arena.memory = whole->arena.memory;
    diagram->compact = whole->compact;
    WEIR_EACH (wire, diagram->wires, diagram->wire_count)
        wire->input->wire = wire;
    size_t *order = WEIR_ARENA_NEW(&framing->arena, size_t, diagram->box_count), *next = order;
    bool *is_listed = WEIR_ARENA_NEW(&framing->arena, bool, diagram->box_count);
    for (size_t i = 0; order && is_listed && i < diagram->box_count; i++)
        list_upstream_first(diagram, i, is_listed, &next);
    bool ok = order && is_listed && diagram_lay_out(diagram, order);
    whole->has_pins |= diagram->has_pins;
    whole->omits_wires |= diagram->omits_wires;
    return ok;
}

/* A group's ports are in line with its gates, and the wires that come in must pass its name. */
static void enclose_group(struct drawn_box *frame, struct part *part)
{
    struct area contents = part->diagram.extent;
    int indent = 0;
    WEIR_EACH (gate, part->diagram.boxes, part->diagram.box_count)
        if (gate->gate == GATE_IN)
            indent = larger(indent, text_width(frame->name) + 1 - (gate->area.x - contents.x));
    frame->head_height = BOX_SUBTITLE_LINE;
    frame->area.width = text_width(frame->name) + 2 * BOX_PADDING;
    frame->has_fixed_ports = true;
    contents.width += indent;
    part->corner = box_enclose(frame, contents);
    part->corner.x += indent;
    WEIR_EACH (crossing, part->crossings, part->crossing_count)
        crossing->port->key = crossing->port->x =
            part->corner.x + part->diagram.boxes[crossing->gate].area.x - contents.x;
    box_sort_ports(frame, frame->inputs, frame->input_count);
    box_sort_ports(frame, frame->outputs, frame->output_count);
}

static void place_box(struct framing *framing, size_t index)
{
    struct diagram *whole = framing->whole;
    struct part *part = part_of(framing, index);
    struct drawn_box *box = &whole->boxes[index];
    *box = *copy_of(framing, index);
    if (part > framing->parts) {
        const struct drawn_box *frame = &whole->boxes[frame_of(framing, part)];
        struct area extent = part->diagram.extent;
        box->origin = part->origin =
            (struct point){frame->area.x + part->corner.x - extent.x, frame->area.y + part->corner.y - extent.y};
        box->fold = frame->node->is_folded ? frame : NULL;
    }
    box->area.x += box->origin.x;
    box->area.y += box->origin.y;
    if (box->fold)
        box->area = box->fold->area;
}

/* One piece ends where the next begins, on a straight stretch, so those ends are left out. */
static void append_piece(struct weir_arena *arena, struct wire_path *path, const struct part *part, size_t index)
{
    const struct wire_path *piece = &part->diagram.wires[index].path;
    bool follows = path->count && piece->count;
    path->count -= follows;
    for (size_t i = follows; i < piece->count && WEIR_ARENA_EXTEND(arena, path->points, path->count); i++)
        path->points[path->count++] =
            (struct point){part->origin.x + piece->points[i].x, part->origin.y + piece->points[i].y};
}

/* The ports of a hidden box stand where those of its group do. */
static void join_pieces(struct framing *framing, struct drawn_wire *wire, const struct pieces *pieces)
{
    struct diagram *whole = framing->whole;
    const struct part *from = part_of(framing, wire->from), *to = part_of(framing, wire->to);
    bool starts_hidden = whole->boxes[wire->from].fold, ends_hidden = whole->boxes[wire->to].fold;
    if (pieces->exit && starts_hidden)
        wire->output->x = pieces->exit->x;
    if (pieces->entry && ends_hidden) {
        size_t id = wire->input->id;
        *wire->input = *pieces->entry;
        wire->input->id = id;
    }
    wire->input->wire = wire;
    if (whole->omits_wires)
        return;
    if (pieces->exit && !starts_hidden)
        append_piece(&whole->arena, &wire->path, from, pieces->leaving);
    append_piece(&whole->arena, &wire->path, from == to ? to : framing->parts, pieces->middle);
    if (pieces->entry && !ends_hidden)
        append_piece(&whole->arena, &wire->path, to, pieces->entering);
}

static bool join(struct framing *framing)
{
    struct diagram *whole = framing->whole;
    /* A frame is placed before what lies in it, and the groups are the last nodes. */
    for (size_t i = 0; i < whole->box_count; i++)
        place_box(framing, (whole->node_count + i) % whole->box_count);
    WEIR_EACH (part, framing->parts, whole->box_count + 1)
        WEIR_EACH (crossing, part->crossings, part->crossing_count)
            crossing->port->wire = crossing->wire;
    for (size_t i = 0; i < whole->wire_count; i++)
        join_pieces(framing, &whole->wires[i], &framing->pieces[i]);
    whole->extent = framing->parts[0].diagram.extent;
    return !whole->arena.exhausted && diagram_plot(whole);
}

bool diagram_lay_out_frames(struct diagram *diagram, const struct canvas_graph *graph)
{
    struct framing framing = {.whole = diagram, .graph = graph, .arena.memory = diagram->arena.memory};
    framing.parts = WEIR_ARENA_NEW(&framing.arena, struct part, diagram->box_count + 1);
    framing.places = WEIR_ARENA_NEW(&framing.arena, size_t, diagram->box_count);
    framing.pieces = WEIR_ARENA_NEW(&framing.arena, struct pieces, diagram->wire_count);
    bool ok = !framing.arena.exhausted && reserve_ports(&framing) && split(&framing);
    for (size_t i = diagram->box_count; ok && i-- > 0;) {
        struct part *inside = &framing.parts[i + 1];
        if (!graph->nodes[i].is_frame)
            continue;
        ok = lay_out_part(&framing, inside);
        if (i < diagram->node_count)
            inside->corner = box_enclose(copy_of(&framing, i), inside->diagram.extent);
        else
            enclose_group(copy_of(&framing, i), inside);
    }
    ok = ok && lay_out_part(&framing, framing.parts) && join(&framing);
    for (size_t i = 0; framing.parts && i <= diagram->box_count; i++)
        weir_arena_clear(&framing.parts[i].diagram.arena);
    weir_arena_clear(&framing.arena);
    return ok;
}

/* The geometry of a flow's picture. It is made in stages, each in a file of its own:
 *
 *   shapes.c    gives each box its size and ports
 *   layers.c    puts the boxes in layers, and orders each layer for few crossings
 *   placing.c   turns layers and order into columns and lines
 *   pinning.c   moves the boxes that the project gives positions for
 *   wiring.c    routes the wires over a plane of cells (plane.c) by shortest path (router.c)
 *
 * Nothing here depends on a run, so the picture holds still while one goes on. */
#pragma once

#include "canvas/canvas.h"
#include "canvas/plane.h"

#define NO_PORT SIZE_MAX
#define BOX_GAP 2     /* the least columns between two boxes */
#define BOX_PADDING 2 /* the border, and a space */

/* The lines of a box, below its top border. */
enum { BOX_NAME_LINE = 1, BOX_SUBTITLE_LINE, BOX_NOTE_LINE };

struct port {
    size_t index;     /* in the component's inputs or outputs; NO_PORT for an input that it still lacks */
    int x;            /* from the box's left edge */
    const char *name; /* to show in the border, or NULL */
    bool faces_left;  /* the side that its name and caption are on */
    int name_room;
    bool is_wired;
    /* Outputs only. A net is all the wires from one output; they may share cells. */
    int net;
    int caption_wanted, caption_room; /* for order and figures, on the line below the box */
};

struct box {
    const char *name; /* a copy, which outlives the plan */
    struct area area; /* in the compact view, its first line holds only the arrowheads */
    struct port *inputs, *outputs;
    size_t input_count, output_count;
    int tag_line;  /* where its tag or its memory goes: beside the name, or beside a subtitle that is shorter */
    bool is_moved; /* it is not where the layers put it */
    bool is_marked;
};

/* The corners of a line, with both of its ends. */
struct path {
    struct point *points;
    size_t count;
};

struct drawn_wire {
    size_t from, to;
    struct port *output, *input;
    struct path path; /* from one port's cell to the other's */
};

struct diagram {
    struct weir_arena arena;
    const char *flow_name;
    bool compact, has_pins;
    bool omits_wires;  /* they are too long in all to be routed while someone waits, so their paths are empty */
    struct box *boxes; /* one for each component, in the same order */
    size_t box_count;
    struct drawn_wire *wires; /* by the box they lead into, then by its inputs */
    size_t wire_count;
    struct plane plane;
    struct area extent;
    size_t overlaps; /* wires that had no way but along another */
};

/* `root` gives positions, and may be NULL. Returns NULL when out of memory. */
struct diagram *diagram_create(struct weir_memory *memory, const struct weir_flow *flow, const struct weir_node *root,
                               bool compact);
/* Accepts NULL. */
void diagram_free(struct diagram *diagram);

struct point output_point(const struct box *box, const struct port *port);
struct point input_point(const struct box *box, const struct port *port);
/* The `length` cells beside an output's wire. */
struct area caption_area(const struct box *box, const struct port *port, int length);
/* The cells between one corner of a path and the next. */
struct area path_segment(const struct path *path, size_t index);
struct area area_union(struct area left, struct area right);
/* NULL if `item` is not a wire. */
const struct drawn_wire *diagram_wire(const struct diagram *diagram, struct canvas_item item);
struct canvas_item wire_item(const struct drawn_wire *wire);

/* What a box says beside its name, and under it. */
struct weir_label box_tag(const struct weir_component *component);
struct weir_label box_subtitle(const struct weir_component *component);
bool box_shape(struct box *box, struct weir_arena *arena, const struct weir_component *component, bool compact);

bool diagram_pin(struct diagram *diagram, struct weir_arena *scratch, const struct weir_node *root);

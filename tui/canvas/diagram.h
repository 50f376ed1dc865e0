/* The geometry of a graph's picture. It is made in stages, each in a file of its own:
 *
 *   shapes.c    gives each box its size and ports
 *   layers.c    puts the boxes in layers, and finds the main path
 *   ordering.c  orders each layer, and each box's ports, for few crossings
 *   placing.c   turns layers and order into columns and lines
 *   pinning.c   moves the boxes whose nodes have positions
 *   wiring.c    routes the wires over a plane of cells (plane.c) by shortest path (router.c)
 *   frames.c    does all that for each frame, from the inside out, and puts the parts together
 *
 * Nothing here depends on the graph's looks, so the picture holds still while they change. */
#pragma once

#include "canvas/canvas.h"
#include "canvas/plane.h"

#define NO_ITEM ((struct canvas_item){.kind = ITEM_NONE})
#define BOX_GAP 2          /* the fewest columns between two boxes */
#define MAX_ROOMY_INPUTS 4 /* more inputs than this stand close together, with no labels between them */
#define BOX_PADDING 2      /* the border, and a space */

/* The lines of a box, below its top border. */
enum { BOX_NAME_LINE = 1, BOX_SUBTITLE_LINE, BOX_NOTE_LINE };

/* Boxes and captions keep room for figures, so that the layout need not follow them. */
enum { FIGURE_WIDTH = 6 }; /* 156 MB, or 6.3 M */

struct box_port {
    size_t id;
    const char *name, *caption;
    int place;       /* among those on its border, from the left */
    double key;      /* for sorting */
    int x;           /* from the box's left edge */
    bool is_main;    /* the main path goes through it */
    int bus;         /* of inputs that share one arrow, the net that their wires form; else 0 */
    bool faces_left; /* the side that its name and caption are on */
    int name_room;
    const struct drawn_wire *wire; /* an output's first; NULL if there is none */
    /* Outputs only. A net is all the wires from one output; they may share cells. */
    int net;
    int caption_wanted, caption_room; /* in columns, on the line below the box */
};

struct drawn_box {
    const struct graph_node *node;
    const char *name; /* a copy, which outlives the graph */
    struct area area; /* in the compact view, its first line holds only the arrowheads */
    struct box_port *inputs, *outputs;
    size_t input_count, output_count;
    struct box_port **row; /* room to sort either in */
    bool has_fixed_ports;
    enum { GATE_NONE, GATE_IN, GATE_OUT } gate; /* it only marks where a wire crosses a group's frame */
    const struct drawn_box *fold;               /* the folded group that hides it, and whose area it has; or NULL */
    int tag_line;        /* where its tag goes: beside the name, or beside a subtitle that is shorter */
    int head_height;     /* the lines down to the end of its note; in a frame, other boxes follow */
    struct point origin; /* of the positions in the frame that it lies in */
    bool is_moved;       /* it is not where the layers put it */
    bool is_multiselected;
};

/* The corners of a line, with both of its ends. */
struct wire_path {
    struct point *points;
    size_t count;
};

struct drawn_wire {
    const struct edge_look *look;
    size_t from, to;
    struct box_port *output, *input;
    bool is_aside;
    struct wire_path path; /* from one port's cell to the other's */
};

struct diagram {
    struct weir_arena arena;
    const char *graph_name;
    bool compact, has_pins;
    bool omits_wires;             /* routing them would take too long, so their paths are empty */
    struct drawn_box *boxes;      /* one for each node, in the same order */
    size_t box_count, node_count; /* with the groups, and without */
    struct drawn_wire *wires;     /* one for each edge, likewise */
    size_t wire_count;
    struct plane plane;
    struct area extent;
    struct area heading, footing; /* within the extent */
    size_t overlaps;              /* wires that had no way but along another */
};

/* NULL when out of memory. */
struct diagram *diagram_create(struct weir_memory *memory, const struct canvas_graph *graph, bool compact);
/* Accepts NULL. */
void diagram_free(struct diagram *diagram);

static inline int wire_net(const struct drawn_wire *wire)
{
    return wire->input->bus ? wire->input->bus : wire->output->net;
}

static inline const struct drawn_box *box_shown(const struct drawn_box *box)
{
    return box->fold ? box->fold : box;
}

struct point output_point(const struct drawn_box *box, const struct box_port *port);
struct point input_point(const struct drawn_box *box, const struct box_port *port);
/* The `length` cells beside an output's wire. */
struct area caption_area(const struct drawn_box *box, const struct box_port *port, int length);
/* The cells between one corner of a path and the next. */
struct area path_segment(const struct wire_path *path, size_t index);
struct area area_union(struct area left, struct area right);
/* Between their corners, counting a line as two columns, which is about how tall it is. */
int area_distance(struct area from, struct area to);
/* NULL if `item` is not a wire. */
const struct drawn_wire *diagram_wire(const struct diagram *diagram, struct canvas_item item);
struct canvas_item wire_item(const struct drawn_wire *wire);
struct canvas_item box_item(size_t node);
/* NULL if the box has no such output. */
struct box_port *box_output(const struct drawn_box *box, size_t id);

struct canvas_item diagram_box_nearest(const struct diagram *diagram, struct area area);
/* Whether the keys and the mouse can come to it. */
bool box_is_reachable(const struct diagram *diagram, size_t index);
/* The innermost reachable box that holds the point, or NULL. */
const struct drawn_box *diagram_box_at(const struct diagram *diagram, struct point point);

/* These give false when out of memory. */
bool box_shape(struct drawn_box *box, struct weir_arena *arena, const struct graph_node *node, bool compact);
/* For a diagram with no frames, or what is in one frame. It also measures the extent. */
bool diagram_lay_out(struct diagram *diagram, const size_t *upstream_first);
bool diagram_lay_out_frames(struct diagram *diagram, const struct canvas_graph *graph);
/* Makes the plane anew, from boxes and wires that have their places. */
bool diagram_plot(struct diagram *diagram);
bool diagram_pin(struct diagram *diagram, struct weir_arena *scratch);
/* Makes a frame large enough, and gives the place in it for the corner of its contents. */
struct point box_enclose(struct drawn_box *frame, struct area contents);
/* Gives the ports their columns by their places, and widens the box if they need it. */
void box_space_ports(struct drawn_box *box, bool compact);
/* Lists the ports in the box's `row`, by their keys and then by their places, and gives them those places. */
void box_sort_ports(const struct drawn_box *box, struct box_port *ports, size_t count);

/* A graph as boxes and wires, with a selection and a place to look from. Start one as {.memory = account}. */
#pragma once

#include "canvas/graph.h"

enum item_kind {
    ITEM_NONE,
    ITEM_BOX,
    ITEM_WIRE,  /* named by where it ends: `port` is the input's id */
    ITEM_OUTPUT /* only from canvas_item_at: `port` is the output's id */
};

struct canvas_item {
    enum item_kind kind;
    size_t node, port;
};

enum direction { DIRECTION_UP, DIRECTION_RIGHT, DIRECTION_DOWN, DIRECTION_LEFT };

struct canvas {
    struct weir_memory *memory;
    const struct canvas_graph *graph; /* borrowed; NULL shows nothing */
    struct diagram *diagram;
    struct canvas_item selected; /* change it through canvas_select */
    bool compact;                /* change it through canvas_set_compact */
    struct area view;            /* where it was last drawn */
    struct point corner;         /* what is at the view's top left */
    bool follows_selection;      /* the next drawing scrolls to the selection */
    bool needs_centring;
    int uncovered_lines; /* unless 0, only these lines of the view will be seen, so the selected box is lifted there */
    bool hides_minimap;
    struct area minimap; /* where that was last drawn, if it was */
    size_t cycled_box;   /* whose wires canvas_cycle_wires is going round */
    struct new_wire *new_wire;
};

/* Lays a graph out; call it after each change to more than its looks. The old graph may be gone already. Selections
 * stay with the names they were on, and a selection that is gone passes to the nearest box. `graph` may be NULL.
 * When out of memory it gives false, and shows nothing. */
bool canvas_show(struct canvas *canvas, const struct canvas_graph *graph);
/* One line for each box, always laid out automatically. */
bool canvas_set_compact(struct canvas *canvas, bool compact);

void canvas_draw(struct canvas *canvas, struct surface *surface, struct area area);
/* Shows on the pane's frame where there is more to see. Call it after canvas_draw. */
void canvas_draw_overflow(const struct canvas *canvas, struct surface *surface, struct area frame);
/* Draws the whole picture small, in a corner of the view, if most of it is out of sight. Likewise. */
void canvas_draw_minimap(struct canvas *canvas, struct surface *surface);
/* Where the selected box is on the surface; empty if no box is selected. */
struct area canvas_selection_area(const struct canvas *canvas);
/* The smallest area that holds the whole picture. */
struct area canvas_extent(const struct canvas *canvas);
/* Appends the whole picture as text, and leaves nothing selected. False when out of memory. */
bool canvas_print(struct canvas *canvas, bool ascii, struct weir_text *text);
void canvas_scroll(struct canvas *canvas, int columns, int lines);

/* Also scrolls to it. */
void canvas_select(struct canvas *canvas, struct canvas_item item);
bool canvas_select_name(struct canvas *canvas, const char *name);
/* What an arrow key leads to from `item`: a box, by preference one that is wired to it; from a wire, up and down give
 * its ends, and left and right the wires beside it. Gives `item` itself if nothing is that way. */
struct canvas_item canvas_neighbour(const struct canvas *canvas, struct canvas_item item, enum direction direction);
/* Goes through the wires into and out of the selected box, and back to the box. `way` is 1 or -1. */
void canvas_cycle_wires(struct canvas *canvas, int way);

/* A set of boxes to act on together, which is independent of the selection. */
void canvas_multiselect(struct canvas *canvas, size_t node, bool is_member);
bool canvas_is_multiselected(const struct canvas *canvas, size_t node);
size_t canvas_multiselection_count(const struct canvas *canvas);
void canvas_clear_multiselection(struct canvas *canvas);

/* For the mouse: x and y are on the surface. */
struct point canvas_point_at(const struct canvas *canvas, int x, int y);
/* The box that a click on the minimap asks for. */
struct canvas_item canvas_minimap_item(const struct canvas *canvas, int x, int y);
struct canvas_item canvas_item_at(const struct canvas *canvas, int x, int y);
/* A box's top left corner, as its node would give it. To move a box, give its node a position and show the graph again.
 */
struct point canvas_position(const struct canvas *canvas, size_t node);

/* Shows a wire being drawn from an output, to a box or to a point, until it is ended or a graph is shown again. */
void canvas_new_wire_to_box(struct canvas *canvas, size_t node, size_t output, size_t target);
void canvas_new_wire_to_point(struct canvas *canvas, size_t node, size_t output, struct point point);
void canvas_end_new_wire(struct canvas *canvas);

/* A flow as boxes and wires, with a selection and a place to look from. Start one as {.memory = account}. */
#pragma once

#include "terminal/surface.h"
#include "views/run_sample.h"
#include "weir/sql.h"

enum item_kind {
    ITEM_NONE,
    ITEM_BOX,
    ITEM_WIRE,  /* named by where it ends: `port` is the index in the component's `inputs` */
    ITEM_OUTPUT /* only from canvas_item_at: `port` is the index in the component's `outputs` */
};

struct canvas_item {
    enum item_kind kind;
    size_t component, port;
};

enum direction { DIRECTION_UP, DIRECTION_RIGHT, DIRECTION_DOWN, DIRECTION_LEFT };

/* In the canvas's own cells, as the project's `canvas` section gives them. Either may be negative. */
struct point {
    int x, y;
};

struct canvas {
    struct weir_memory *memory;
    const struct weir_plan *plan; /* borrowed */
    const struct weir_flow *flow; /* NULL shows nothing */
    struct diagram *diagram;
    bool shows_pushdown;             /* set before canvas_show: even for a flow that does not ask for it */
    const struct weir_place *places; /* where each component runs, when pushdown is shown; otherwise NULL */
    struct canvas_item selected;     /* change it through canvas_select */
    bool compact;                    /* change it through canvas_set_compact */
    struct area view;                /* where it was last drawn */
    struct point corner;             /* what is at the view's top left */
    bool follows_selection;          /* the next drawing scrolls to the selection */
    bool needs_centring;
    size_t cycled_box; /* whose wires canvas_cycle_wires is going round */
    struct wire_draft *draft;
};

/* Lays a flow out; call it after each edit. The old plan may be gone already. The selection and the marks stay with
 * the names they were on; a selection that is gone passes to the nearest box. `flow` may be NULL.
 * When out of memory it gives false, and shows nothing. */
bool canvas_show(struct canvas *canvas, const struct weir_plan *plan, const struct weir_flow *flow);
/* One line for each box, always laid out automatically. */
bool canvas_set_compact(struct canvas *canvas, bool compact);
void canvas_free(struct canvas *canvas);

/* Draws inside a pane, with the run's figures if `moment` has any. Sizes never depend on those. */
void canvas_draw(struct canvas *canvas, struct surface *surface, struct area area, struct run_sample moment);
/* Marks on the pane's frame where there is more to see. Call it after canvas_draw. */
void canvas_draw_overflow(const struct canvas *canvas, struct surface *surface, struct area frame);
/* The smallest area that holds the whole picture. */
struct area canvas_extent(const struct canvas *canvas);
/* Appends the whole picture as text, and leaves nothing selected. False when out of memory. */
bool canvas_print(struct canvas *canvas, bool ascii, struct weir_text *text);
void canvas_scroll(struct canvas *canvas, int columns, int lines);

/* Also scrolls to it. */
void canvas_select(struct canvas *canvas, struct canvas_item item);
bool canvas_select_name(struct canvas *canvas, const char *component);
/* The selected box's component, or the one that the selected wire leads into; or NULL. */
const struct weir_component *canvas_selected_component(const struct canvas *canvas);
/* What an arrow key leads to from `item`: a box, for choice one that is wired to it; from a wire, up and down give
 * its ends, and left and right the wires beside it. Gives `item` itself if nothing is that way. */
struct canvas_item canvas_neighbour(const struct canvas *canvas, struct canvas_item item, enum direction direction);
/* Steps through the wires into and out of the selected box, and back to the box. `step` is 1 or -1. */
void canvas_cycle_wires(struct canvas *canvas, int step);

void canvas_mark(struct canvas *canvas, size_t component, bool marked);
bool canvas_is_marked(const struct canvas *canvas, size_t component);
size_t canvas_marked_count(const struct canvas *canvas);
void canvas_clear_marks(struct canvas *canvas);

/* For the mouse: x and y are on the surface. */
struct point canvas_point_at(const struct canvas *canvas, int x, int y);
struct canvas_item canvas_item_at(const struct canvas *canvas, int x, int y);
/* A box's top left corner. To move a box, write a new one to the project and show the flow again. */
struct point canvas_position(const struct canvas *canvas, size_t component);

/* Shows a wire being drawn from an output, to a box or to a point, until it is ended or the flow is shown again. */
void canvas_draft_to_box(struct canvas *canvas, size_t component, size_t output, size_t target);
void canvas_draft_to_point(struct canvas *canvas, size_t component, size_t output, struct point point);
void canvas_end_draft(struct canvas *canvas);

/* A flow or a job on a canvas, with the figures of a run. A node's index is its component's, and a port's id is its
 * index in the component's `inputs` or `outputs`. Start one as {.canvas.memory = account}. */
#pragma once

#include "canvas/canvas.h"
#include "views/job_names.h"
#include "views/run_sample.h"
#include "weir/sql.h"

/* How a box shows what is being followed. */
struct highlight {
    const char *text; /* in place of its subtitle; NULL where that does not come, and the box is dimmed */
    enum style style;
    const bool *outputs; /* by which it leaves; may be NULL */
};

struct flow_view {
    struct canvas canvas;
    const struct weir_plan *plan;       /* borrowed */
    const struct weir_flow *flow;       /* NULL shows nothing */
    bool shows_pushdown;                /* set before flow_view_show: even for a flow that does not ask for it */
    const struct weir_place *places;    /* where each component runs, when pushdown is shown; otherwise NULL */
    bool *has_breakpoint;               /* for each box; all false after flow_view_show */
    const struct highlight *highlights; /* for each component, in place of all other looks; or NULL */
    bool opens_groups;                  /* set before flow_view_show: none is folded */
    struct weir_text toggled;           /* the groups that the user has folded, and the parts opened */
    struct canvas_graph graph;
    struct weir_arena arena;
};

/* Lays a flow out, as canvas_show does; call it after each edit. The old plan may be gone already. */
bool flow_view_show(struct flow_view *view, const struct weir_plan *plan, const struct weir_flow *flow);
void flow_view_free(struct flow_view *view);
/* Adds the run's figures if `sample` has any. It lays nothing out. */
void flow_view_draw(struct flow_view *view, struct surface *surface, struct area area, struct run_sample sample);
/* The selected box's component, or the one that the selected wire leads into; or NULL. */
const struct weir_component *flow_view_selected(const struct flow_view *view);

/* The frame that a component of a flow is drawn in, or NULL. Accepts NULL. */
const struct graph_node *group_of(const struct flow_view *view, const struct weir_component *component);
/* The use of a part, or NULL; see WEIR_PARTS_KEY. */
const struct weir_node *part_named(const struct weir_flow *flow, const char *name);
/* Folds or opens it, from the next flow_view_show on. */
void toggle_group(struct flow_view *view, const char *group);

/* These set how the graph's nodes and edges look at that sample. The first serves for a job too. */
void flow_view_set_looks(struct flow_view *view, struct run_sample sample);
void job_view_set_looks(struct flow_view *view, struct run_sample sample);
void set_group_looks(struct flow_view *view, struct run_sample sample);

/* For flow_view.c, as it builds the graph. */
void add_groups(struct flow_view *view);
void set_subtitle(struct weir_arena *arena, struct graph_node *node, const struct weir_component *component);

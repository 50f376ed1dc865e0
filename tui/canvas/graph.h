/* What a canvas draws: each node as a box, and each edge as a wire from the bottom of one box to the top of another.
 * Whoever shows a graph owns it. The `look` members may change between drawings, since layout never reads them. */
#pragma once

#include "terminal/surface.h"

#define NO_PORT SIZE_MAX

/* In the canvas's own cells. Either may be negative. */
struct point {
    int x, y;
};

struct phrase {
    struct weir_label text;
    struct weir_label brief; /* stands in where the text does not fit; may be empty */
    enum style style;
};

struct bar {
    uint64_t value, full; /* none is drawn if `full` is 0 */
    enum style style;
};

/*  ╭───────────────────╮
 *  │ name          tag │
 *  │ subtitle    badge │   or   │ status figure badge │   or   │ ■■■■···· figure badge │
 *  │ note              │
 *  ╰─────────┬─────────╯
 *            │ count rate caption */
struct node_look {
    enum style style; /* of the border */
    bool is_dashed;
    struct phrase tag;   /* left out if it does not fit and has no brief form */
    struct phrase badge; /* the compact view shows its brief form, if it has one */
    struct phrase status, figure;
    struct bar bar;
};

enum stroke { STROKE_SOLID, STROKE_DASHED, STROKE_DOUBLE };

struct edge_look {
    enum style style;
    enum stroke stroke;            /* the same for all edges from one output */
    enum style arrow_style;        /* STYLE_PLAIN leaves it that of the box */
    bool is_doubled;               /* drawn in double lines, over the others */
    struct phrase label;           /* by the arrow, in place of the input's name */
    struct weir_label count, rate; /* by the output; its first edge speaks for all */
};

struct graph_port {
    size_t id;           /* the owner's number for it; NO_PORT for an input that stands for a missing edge */
    const char *name;    /* to show in the border, or NULL */
    const char *caption; /* to show below an output, or NULL */
};

struct graph_node {
    const char *name; /* unique in the graph */
    const char *subtitle;
    int subtitle_width; /* the box is made wide enough for this much of it */
    const char *note;   /* or NULL */
    struct graph_port *inputs, *outputs;
    size_t input_count, output_count;
    bool inputs_are_a_list;         /* so they are numbered if drawn out of order, and many arrive on one bus */
    bool is_frame;                  /* it is drawn around the nodes that lie in it */
    const struct graph_node *frame; /* the node that it lies in, or NULL; an edge can leave only a group */
    bool is_folded;                 /* a group that is no frame just now, but hides its nodes, */
    size_t face;                    /* and the one of them that is selected in its stead */
    bool has_position;              /* otherwise it is placed automatically */
    struct point position;          /* among the others in its frame */
    struct node_look look;
};

struct graph_edge {
    size_t from, output; /* a node's index, and the id of one of its outputs */
    size_t to, input;    /* likewise; an input takes at most one edge */
    bool is_aside;       /* the main path never takes it */
    struct edge_look look;
};

struct canvas_graph {
    const char *name;
    struct graph_node *nodes;
    size_t node_count;
    size_t group_count; /* frames after those nodes, which have no ports, lie in no other, and cannot be selected */
    struct graph_edge *edges; /* in order of `to`, and then of its inputs */
    size_t edge_count;
    const size_t *upstream_first;  /* the nodes' indexes, each after all that have an edge to it */
    const char *heading, *footing; /* text above and below the picture, or NULL */
};

/* The flow as a layered graph, in the manner of Sugiyama. Every link joins two neighbouring layers: where a net
 * goes further, it has a passage in each layer between, which keeps a column free for it. */
#pragma once

#include "canvas/diagram.h"

struct node {
    struct box *box;  /* NULL for a passage */
    int layer, place; /* its place in the layer, from the left */
    int x;
    double key; /* for sorting */
    bool is_listed;
    struct link *links[2]; /* by side */
};

enum side { ABOVE, BELOW };

struct link {
    struct node *nodes[2]; /* by side */
    int offsets[2];        /* of its ends, from each node's x */
    int net;
    struct link *next[2]; /* among the links that one node has on that side */
    struct link *before;  /* the link into the passage that this one leaves; else NULL */
    bool is_used;
    struct path path;
};

struct layer {
    struct node **nodes;
    int count;
    int y;
    int first_track;  /* the first line below it on which wires may run sideways */
    size_t crossings; /* between it and the next */
    bool is_jammed;   /* the wires below it could not be kept apart, */
    int jams;         /* and how often that was so before */
};

struct layers {
    struct weir_arena arena;
    struct layer *layers;
    int count;
    struct node *nodes; /* the boxes' own, in their order, and then the passages */
    size_t node_count;
    struct link *links; /* each wire's last, in the wires' order, and then those into passages */
    size_t link_count;
};

static inline int link_x(const struct link *link, enum side side)
{
    return link->nodes[side]->x + link->offsets[side];
}

/* All of these give false when out of memory. */
bool layers_build(struct layers *layers, struct diagram *diagram, const struct weir_flow *flow);
bool layers_order(struct layers *layers);
/* Gives each box its position. */
bool layers_place(struct layers *layers, struct diagram *diagram);
/* Gives each wire its path, and each output the room for its caption. */
bool diagram_route(struct diagram *diagram, struct layers *layers);

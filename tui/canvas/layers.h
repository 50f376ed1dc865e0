/* The graph in layers, in the manner of Sugiyama. Every link joins two neighbouring layers: where a net
 * goes further, it has a passage in each layer between, which keeps a column free for it. */
#pragma once

#include "canvas/diagram.h"

struct vertex {
    struct drawn_box *box; /* NULL for a passage */
    int layer, place;      /* its place in the layer, from the left */
    int x;
    double key; /* for sorting */
    bool is_listed;
    struct link *links[2]; /* by side */
};

enum link_side { ABOVE, BELOW };

struct link {
    struct vertex *vertices[2]; /* by side */
    int offsets[2];             /* of its ends, from each vertex's x */
    int net;
    struct link *next[2]; /* among the links that one vertex has on that side */
    struct link *before;  /* the link into the passage that this one leaves; else NULL */
    bool is_used;
    struct wire_path path;
};

struct layer {
    struct vertex **vertices;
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
    struct vertex *vertices; /* the boxes' own, in their order, and then the passages */
    size_t vertex_count;
    struct link *links; /* each wire's last, in the wires' order, and then those into passages */
    size_t link_count;
};

static inline int link_x(const struct link *link, enum link_side side)
{
    return link->vertices[side]->x + link->offsets[side];
}

/* All of these give false when out of memory. */
bool layers_build(struct layers *layers, struct diagram *diagram, const size_t *upstream_first);
bool layers_order(struct layers *layers);
/* Gives each box its position. */
bool layers_place(struct layers *layers, struct diagram *diagram);
/* Gives each wire its path, and each output the room for its caption. */
bool diagram_route(struct diagram *diagram, struct layers *layers);

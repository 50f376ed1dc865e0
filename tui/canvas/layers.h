/* The graph in layers, in the manner of Sugiyama. Every link joins two neighbouring layers: where a net
 * goes further, it has a passage in each layer between, which keeps a column free for it. */
#pragma once

#include "canvas/diagram.h"

struct vertex {
    struct drawn_box *box; /* NULL for a passage */
    int layer, place;      /* its place in the layer, from the left */
    int x;
    size_t part; /* the first box of those that wires join it to */
    double key;  /* for sorting */
    bool is_listed;
    bool is_main;          /* it is on its part's main path */
    bool is_fed;           /* or it is below that */
    struct link *links[2]; /* by side */
};

enum link_side { ABOVE, BELOW };

struct link {
    struct vertex *vertices[2]; /* by side */
    struct box_port *ports[2];  /* likewise; NULL at a passage */
    int net;
    struct link *next[2]; /* among the links that one vertex has on that side */
    struct link *before;  /* the link into the passage that this one leaves; else NULL */
    struct link *after;   /* on a bus, instead: the link out of the passage that this one enters */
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
    struct link *links; /* the one that each wire has to itself, in the wires' order, and then the shared ones */
    size_t link_count;
};

static inline int link_offset(const struct link *link, enum link_side side)
{
    return link->ports[side] ? link->ports[side]->x : 0;
}

/* Goes on from the link that a wire has to itself, to those that it shares. */
static inline struct link *link_onward(const struct link *link)
{
    return link->before ? link->before : link->after;
}

static inline int link_x(const struct link *link, enum link_side side)
{
    return link->vertices[side]->x + link_offset(link, side);
}

/* All of these give false when out of memory. */
bool layers_build(struct layers *layers, struct diagram *diagram, const size_t *upstream_first);
bool layers_order(struct layers *layers);
/* Gives each box its position. */
bool layers_place(struct layers *layers, struct diagram *diagram);
/* Gives each wire its path, and each output the room for its caption. */
bool diagram_route(struct diagram *diagram, struct layers *layers);

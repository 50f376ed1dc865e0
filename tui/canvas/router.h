/* Finds the cheapest way for one stretch of wire. */
#pragma once

#include "canvas/diagram.h"

/* Start one as {.memory = account, .plane = plane}; it keeps its working space from one search to the next. */
struct router {
    struct weir_memory *memory;
    struct plane *plane;
    struct route_visit *visits;
    size_t visit_count, visit_capacity;
    uint64_t *heap;
    size_t heap_count, heap_capacity;
    bool failed;     /* out of memory */
    size_t overlaps; /* routes that had to run along another net */
};

struct route_request {
    struct point from, to; /* it leaves and arrives heading down; either may be on a box */
    int net;
    bool is_between_layers; /* so that it can most likely do without going up, or turning above `first_track` */
    int first_track;
};

/* False if there is no way, or when out of memory. */
bool router_find(struct router *router, const struct route_request *request, struct weir_arena *arena,
                 struct wire_path *path);
/* Puts a path that was found on the plane, for later ones to keep clear of. */
void router_lay(struct router *router, const struct wire_path *path, int net);
void router_free(struct router *router);

enum direction direction_between(struct point from, struct point to);
struct point point_beside(struct point point, enum direction direction);

static inline enum direction opposite(enum direction direction)
{
    return (enum direction)((direction + 2) % 4);
}

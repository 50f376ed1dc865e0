/* What is on each cell of a diagram. The cells come in tiles, made when first needed, since most stay empty. */
#pragma once

#include "canvas/canvas.h"

#define DIRECTION_BIT(direction) (1U << (direction))

enum { TILE_WIDTH = 16, TILE_HEIGHT = 8 };

enum ground {
    GROUND_FREE,
    GROUND_BESIDE_BOX,
    GROUND_CAPTION,
    GROUND_BOX,
};

struct spot {
    int across, down; /* the nets that run through it each way; a bend has one net in both, a crossing two */
    int kept_for;     /* the net that is going to run down through it */
    uint32_t search;  /* the last search that came here, */
    uint8_t arrivals; /* and the directions it was heading in */
    uint8_t arms;     /* the directions that wires leave it in */
    uint8_t ground;
};

struct plane {
    struct weir_arena *arena;
    struct area bounds;
    struct spot **tiles;
    int tiles_across;
    uint32_t searches;
};

bool plane_create(struct plane *plane, struct weir_arena *arena, struct area bounds);
/* The point must be within the bounds. NULL when out of memory. */
struct spot *plane_spot(struct plane *plane, int x, int y);

static inline struct spot **plane_tile(const struct plane *plane, int x, int y, size_t *within_tile)
{
    size_t column = (size_t)(x - plane->bounds.x);
    size_t line = (size_t)(y - plane->bounds.y);
    *within_tile = line % TILE_HEIGHT * TILE_WIDTH + column % TILE_WIDTH;
    return &plane->tiles[line / TILE_HEIGHT * (size_t)plane->tiles_across + column / TILE_WIDTH];
}

/* For reading only; any point will do. Inline, since the router reads every cell of each track that it tries. */
static inline struct spot plane_read(const struct plane *plane, int x, int y)
{
    size_t index;
    const struct spot *tile = area_holds(plane->bounds, x, y) ? *plane_tile(plane, x, y, &index) : NULL;
    return tile ? tile[index] : (struct spot){0};
}

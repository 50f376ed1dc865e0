#include "views/canvas/plane.h"

bool plane_create(struct plane *plane, struct weir_arena *arena, struct area bounds)
{
    *plane = (struct plane){.arena = arena, .bounds = bounds, .tiles_across = bounds.width / TILE_WIDTH + 1};
    size_t tile_count = (size_t)plane->tiles_across * (size_t)(bounds.height / TILE_HEIGHT + 1);
    plane->tiles = WEIR_ARENA_NEW(arena, struct spot *, tile_count);
    return plane->tiles != NULL;
}

static struct spot **locate(const struct plane *plane, int x, int y, size_t *within_tile)
{
    size_t column = (size_t)(x - plane->bounds.x);
    size_t line = (size_t)(y - plane->bounds.y);
    *within_tile = line % TILE_HEIGHT * TILE_WIDTH + column % TILE_WIDTH;
    return &plane->tiles[line / TILE_HEIGHT * (size_t)plane->tiles_across + column / TILE_WIDTH];
}

struct spot *plane_spot(struct plane *plane, int x, int y)
{
    size_t index;
    struct spot **tile = locate(plane, x, y, &index);
    if (!*tile)
        *tile = WEIR_ARENA_NEW(plane->arena, struct spot, TILE_WIDTH * TILE_HEIGHT);
    return *tile ? &(*tile)[index] : NULL;
}

struct spot plane_read(const struct plane *plane, int x, int y)
{
    size_t index;
    const struct spot *tile = area_holds(plane->bounds, x, y) ? *locate(plane, x, y, &index) : NULL;
    return tile ? tile[index] : (struct spot){0};
}

#include "canvas/plane.h"

bool plane_create(struct plane *plane, struct weir_arena *arena, struct area bounds)
{
    *plane = (struct plane){.arena = arena, .bounds = bounds, .tiles_across = bounds.width / TILE_WIDTH + 1};
    size_t tile_count = (size_t)plane->tiles_across * (size_t)(bounds.height / TILE_HEIGHT + 1);
    plane->tiles = WEIR_ARENA_NEW(arena, struct spot *, tile_count);
    return plane->tiles != NULL;
}

struct spot *plane_spot(struct plane *plane, int x, int y)
{
    size_t index;
    struct spot **tile = plane_tile(plane, x, y, &index);
    if (!*tile)
        *tile = WEIR_ARENA_NEW(plane->arena, struct spot, TILE_WIDTH * TILE_HEIGHT);
    return *tile ? &(*tile)[index] : NULL;
}

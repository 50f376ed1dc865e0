#include "data/hash/extent.h"

bool extent_write(struct lanes *lanes, struct span bytes, struct extent *extent, struct weir_error *error)
{
    struct lane *lane = lanes_enter(lanes, error);
    if (!lane)
        return false;
    extent->file = lane->file;
    extent->offset = lane->size;
    bool written = lane_append(lane, bytes.bytes, bytes.length, error);
    lane_leave(lane);
    return written;
}

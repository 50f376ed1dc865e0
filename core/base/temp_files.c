#include "base/temp_files.h"

struct lanes lanes_start(struct weir_host *host, const char *folder)
{
    struct lanes lanes = {.host = host, .folder = folder};
    for (size_t i = 0; i < MOST_LANES; i++)
        lanes.list[i].lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return lanes;
}

/* When no lane is free and none can be added, the writer waits for the first. */
static struct lane *lock_lane(struct lanes *lanes)
{
    for (struct lane *lane = lanes->list; lane < lanes->list + MOST_LANES; lane++) {
        if (pthread_mutex_trylock(&lane->lock) != 0)
            continue;
        if (lane->file || lane == lanes->list || descriptors_are_plentiful())
            return lane;
        lane_leave(lane);
        break;
    }
    pthread_mutex_lock(&lanes->list->lock);
    return lanes->list;
}

struct lane *lanes_enter(struct lanes *lanes, struct weir_error *error)
{
    struct lane *lane = lock_lane(lanes);
    if (lane->file || (lane->file = file_create_spill(lanes->host, lanes->folder, error)))
        return lane;
    lane_leave(lane);
    return NULL;
}

bool lane_append(struct lane *lane, const void *bytes, size_t size, struct weir_error *error)
{
    lane->size += size;
    return file_write_at(lane->file, bytes, size, lane->size - size, error);
}

void lane_leave(struct lane *lane)
{
    pthread_mutex_unlock(&lane->lock);
}

void lanes_rewind(struct lanes *lanes)
{
    for (size_t i = 0; i < MOST_LANES; i++)
        lanes->list[i].size = 0;
}

void lanes_clear(struct lanes *lanes)
{
    lanes_rewind(lanes);
    for (size_t i = 0; i < MOST_LANES; i++) {
        file_close(lanes->list[i].file);
        lanes->list[i].file = NULL;
    }
}

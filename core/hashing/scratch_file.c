#include "hashing/scratch_file.h"

struct scratch_file scratch_start(struct weir_host *host, const char *folder)
{
    struct scratch_file scratch = {.host = host, .folder = folder};
    for (size_t i = 0; i < SCRATCH_LANES; i++)
        scratch.lanes[i].lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return scratch;
}

static struct scratch_lane *lock_lane(struct scratch_file *scratch, size_t any_number)
{
    for (struct scratch_lane *lane = scratch->lanes; lane < scratch->lanes + SCRATCH_LANES; lane++)
        if (pthread_mutex_trylock(&lane->lock) == 0)
            return lane;
    struct scratch_lane *lane = &scratch->lanes[any_number % SCRATCH_LANES];
    pthread_mutex_lock(&lane->lock);
    return lane;
}

bool scratch_write(struct scratch_file *scratch, struct span bytes, struct extent *extent, struct weir_error *error)
{
    struct scratch_lane *lane = lock_lane(scratch, bytes.length);
    if (!lane->file)
        lane->file = file_create_spill(scratch->host, scratch->folder, error);
    extent->file = lane->file;
    extent->offset = lane->size;
    lane->size += bytes.length;
    bool written = lane->file && file_write_at(lane->file, bytes.bytes, bytes.length, extent->offset, error);
    pthread_mutex_unlock(&lane->lock);
    return written;
}

void scratch_rewind(struct scratch_file *scratch)
{
    for (size_t i = 0; i < SCRATCH_LANES; i++)
        scratch->lanes[i].size = 0;
}

void scratch_clear(struct scratch_file *scratch)
{
    scratch_rewind(scratch);
    for (size_t i = 0; i < SCRATCH_LANES; i++) {
        file_close(scratch->lanes[i].file);
        scratch->lanes[i].file = NULL;
    }
}

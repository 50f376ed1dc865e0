#include "base/spill_file.h"

struct spill_file spill_file_start(struct spill_target target)
{
    struct spill_file spill = {.target = target};
    for (size_t i = 0; i < MAX_STRIPES; i++)
        spill.stripes[i].lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return spill;
}

/* When no stripe is free and none can be added, the writer waits for the first. */
static struct stripe *lock_stripe(struct spill_file *spill)
{
    for (struct stripe *stripe = spill->stripes; stripe < spill->stripes + MAX_STRIPES; stripe++) {
        if (pthread_mutex_trylock(&stripe->lock) != 0)
            continue;
        if (stripe->file || stripe == spill->stripes || descriptors_are_plentiful())
            return stripe;
        pthread_mutex_unlock(&stripe->lock);
        break;
    }
    pthread_mutex_lock(&spill->stripes->lock);
    return spill->stripes;
}

static bool append_to_stripe(struct stripe *stripe, const void *bytes, size_t size, struct weir_error *error)
{
    stripe->size += size;
    return file_write_at(stripe->file, bytes, size, stripe->size - size, error);
}

bool spill_file_append_block(struct spill_file *spill, const void *header, size_t header_size, const void *bytes,
                             size_t size, uint64_t *place, struct weir_error *error)
{
    struct stripe *stripe = lock_stripe(spill);
    *place = (stripe->size + header_size) * MAX_STRIPES + (uint64_t)(stripe - spill->stripes);
    bool is_open = stripe->file || (stripe->file = file_create_spill(spill->target.host, spill->target.folder, error));
    bool written = is_open && (!header_size || append_to_stripe(stripe, header, header_size, error)) &&
                   append_to_stripe(stripe, bytes, size, error);
    pthread_mutex_unlock(&stripe->lock);
    if (is_open && spill->target.count)
        spill->target.count(spill->target.context, size);
    return written;
}

bool spill_file_append(struct spill_file *spill, const void *bytes, size_t size, struct spill_extent *extent,
                       struct weir_error *error)
{
    uint64_t place;
    if (!spill_file_append_block(spill, NULL, 0, bytes, size, &place, error))
        return false;
    if (extent) {
        extent->file = spill->stripes[place % MAX_STRIPES].file;
        extent->offset = place / MAX_STRIPES;
    }
    return true;
}

uint64_t spill_file_size(const struct spill_file *spill)
{
    return spill->stripes->size;
}

bool spill_file_read(const struct spill_file *spill, void *bytes, size_t size, uint64_t offset,
                     struct weir_error *error)
{
    return file_read_at(spill->stripes->file, bytes, size, offset, error);
}

void spill_file_rewind(struct spill_file *spill)
{
    for (size_t i = 0; i < MAX_STRIPES; i++)
        spill->stripes[i].size = 0;
}

void spill_file_clear(struct spill_file *spill)
{
    spill_file_rewind(spill);
    for (size_t i = 0; i < MAX_STRIPES; i++) {
        file_close(spill->stripes[i].file);
        spill->stripes[i].file = NULL;
    }
}

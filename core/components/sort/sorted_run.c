#include "components/sort/sorted_run.h"

enum { CACHE_LINE = 64, PREFETCH_AHEAD = 16 };

static bool write_block(struct sorted_run *run, struct weir_memory *memory, struct spill *spill,
                        const struct sort_entry *entries, size_t rows, size_t bytes, struct weir_error *error)
{
    if (!WEIR_RESERVE(memory, run->blocks, run->capacity, run->count + 1))
        return false;
    /* A block of one row, which may be a very large one, is already in one piece. */
    char *copy = rows > 1 ? weir_alloc(memory, bytes) : NULL, *end = copy;
    if (rows > 1 && !copy)
        return false;
    for (size_t index = 0; copy && index < rows; index++)
        end = mempcpy(end, entries[index].row, row_header(entries[index].row).size);
    struct run_block *block = &run->blocks[run->count++];
    block->rows = (uint32_t)rows;
    run->largest = MAX(run->largest, bytes + rows * sizeof(struct sort_entry));
    bool written = spill_write(spill, copy ? copy : entries[0].row, bytes, &block->place, error);
    weir_free(copy);
    return written;
}

bool run_write(struct sorted_run *run, struct weir_memory *memory, struct spill *spill,
               const struct sort_entry *entries, size_t count, size_t block_bytes, struct weir_error *error)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t bytes = 0;
        for (; end < count && bytes < block_bytes; end++) {
            const char *ahead = entries[MIN(end + PREFETCH_AHEAD, count - 1)].row;
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + CACHE_LINE);
            bytes += row_header(entries[end].row).size;
        }
        if (!write_block(run, memory, spill, entries + first, end - first, bytes, error))
            return false;
    }
    return true;
}

bool run_append(struct sorted_run *run, struct weir_memory *memory, const struct sorted_run *more)
{
    if (!WEIR_RESERVE(memory, run->blocks, run->capacity, run->count + more->count))
        return false;
    for (size_t block = 0; block < more->count; block++)
        run->blocks[run->count++] = more->blocks[block];
    run->largest = MAX(run->largest, more->largest);
    return true;
}

struct slab *run_read_block(const struct run_block *block, struct weir_memory *memory, struct spill *spill,
                            size_t stride, struct slab *spare, struct weir_error *error)
{
    struct slab *slab = slab_create(memory, slab_size_for(block->rows, block->place.size, stride), stride, spare);
    if (!slab || !spill_read(spill, &block->place, slab->free, error)) {
        slabs_free(slab);
        return NULL;
    }
    spill_discard(spill, &block->place);
    slab_accept(slab, block->rows);
    return slab;
}

void run_add_loaded(struct sorted_run *run, struct slab *slab)
{
    *(run->loaded ? &run->newest->next : &run->loaded) = slab;
    run->newest = slab;
}

void run_drop_used(struct sorted_run *run, struct slab **spares)
{
    while (run->loaded && !run->loaded->slice.count) {
        struct slab *used = run->loaded;
        run->loaded = used->next;
        run->open_count--;
        used->next = *spares;
        *spares = used;
    }
}

void run_free(struct sorted_run *run)
{
    slabs_free(run->loaded);
    weir_free(run->blocks);
    *run = (struct sorted_run){0};
}

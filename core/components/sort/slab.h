/* A slab is one block of memory: packed rows from the front, and their entries from the back. */
#pragma once

#include "components/sort/packed_row.h"

/* Entries, and samples of them. There is a sample for about every `stride` bytes of rows, so that splitting the
 * samples evenly splits the bytes evenly, however the rows' sizes differ. */
struct entry_slice {
    struct sort_entry *entries, *samples;
    size_t count, sample_count;
};

/* A bucket gets this many samples, so a larger row need not have more. */
enum { SAMPLES_PER_BUCKET = 16 };

struct slab {
    struct slab *next;
    struct entry_slice slice; /* the rows that have not yet left */
    char *free;               /* where the next row goes */
    size_t stride;
    int64_t until_sample; /* in bytes */
};

/* What a slab must be given, to hold so many rows of so many bytes in all. */
size_t slab_size_for(size_t rows, size_t bytes, size_t stride);
/* Takes `spare`, which may be NULL, and uses its memory if that is enough. */
struct slab *slab_create(struct weir_memory *memory, size_t size, size_t stride, struct slab *spare);
/* Frees a whole list. */
void slabs_free(struct slab *slab);

/* Room for rows and their entries. The last row may scribble 8 bytes past it. */
static inline size_t slab_room(const struct slab *slab)
{
    return (size_t)((char *)slab->slice.entries - slab->free) - sizeof(uint64_t);
}

/* Takes in the rows that were written at `free`. Their entries, in that order, are then the first of the slice. */
void slab_accept(struct slab *slab, size_t rows);
/* Sorts its entries and its samples. False when out of memory. */
bool slab_sort(struct slab *slab, struct weir_memory *memory);

/* Takes the rows up to and including `last` off a sorted slice. With NULL it takes all, of any slice. */
struct entry_slice slice_cut(struct entry_slice *slice, const char *last);
void samples_sort(struct sort_entry *samples, size_t count);

/* Batches to packed rows, and back. */
#pragma once

#include "components/sort/slab.h"
#include "data/columns/keys.h"

/* A row of more than this cannot be sorted. */
#define MAX_ROW_BYTES (1024 * MEGABYTE)

struct packed_layout {
    const struct weir_schema *schema;
    const struct key_spec *spec;
    size_t decoded_keys; /* how many of the first keys give their columns back */
    size_t *columns;     /* the others that are kept; nothing downstream reads the rest */
    size_t column_count;
};

static inline bool layout_decodes(const struct packed_layout *layout, size_t column)
{
    for (size_t part = 0; part < layout->decoded_keys; part++)
        if (layout->spec->parts[part].key.column == column)
            return true;
    return false;
}

/* The packing of one batch. */
struct packing {
    const struct packed_layout *layout;
    struct weir_memory *memory;
    uint64_t first_number; /* how many rows came before */
    struct slab **slabs;   /* the first of this list is filled, and new ones go in front */
    size_t slab_size, stride;

    const char *first_row, *last_row;
    uint64_t out_of_order; /* rows that came before their predecessor */
};

bool rows_pack(struct packing *packing, const struct batch *batch, struct weir_error *error);
/* NULL when out of memory. */
struct batch *rows_unpack(const struct packed_layout *layout, struct weir_memory *memory,
                          const struct sort_entry *entries, uint32_t count);

/* Bytes that are freed all at once. Unlike an arena's, they are counted and not zeroed. */
#pragma once

#include "weir/memory.h"

/* Start one as {.memory = account}. */
struct byte_heap {
    struct weir_memory *memory;
    struct heap_chunk *chunks;
    char *next;
    size_t left, size;
};

/* Aligned to 8 bytes. WEIR_BLOCK_SLACK bytes after each piece may be read. */
void *byte_heap_alloc(struct byte_heap *heap, size_t size);
void byte_heap_clear(struct byte_heap *heap);

#include "data/hash/byte_heap.h"

#include "base/host.h"

enum { FIRST_CHUNK = 1024, LARGEST_CHUNK = 1 << 18 };

struct heap_chunk {
    struct heap_chunk *next;
    char bytes[];
};

void *byte_heap_alloc(struct byte_heap *heap, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > heap->left || !heap->next) {
        size_t room = MAX(size, MIN(MAX(heap->size / 2, (size_t)FIRST_CHUNK), (size_t)LARGEST_CHUNK));
        struct heap_chunk *chunk = weir_alloc(heap->memory, sizeof *chunk + room);
        if (!chunk)
            return NULL;
        chunk->next = heap->chunks;
        *heap = (struct byte_heap){heap->memory, chunk, chunk->bytes, room, heap->size + room};
    }
    char *bytes = heap->next;
    heap->next += size;
    heap->left -= size;
    return bytes;
}

void byte_heap_clear(struct byte_heap *heap)
{
    for (struct heap_chunk *chunk = heap->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        weir_free(chunk);
    }
    *heap = (struct byte_heap){.memory = heap->memory};
}

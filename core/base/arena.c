#include "base/host.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FIRST_CHUNK (3 * KILOBYTE)
#define LARGEST_CHUNK (48 * KILOBYTE)

struct weir_arena_chunk {
    struct weir_arena_chunk *next;
    size_t used, capacity;
    size_t total; /* the blocks of this chunk and those before */
    alignas(16) char bytes[];
};

static void *give_up(struct weir_arena *arena)
{
    arena->exhausted = true;
    return NULL;
}

void *weir_arena_alloc(struct weir_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        return give_up(arena);
    size = (size + 15) & ~(size_t)15;
    struct weir_arena_chunk *chunk = arena->chunks;
    if (!chunk || chunk->capacity - chunk->used < size) {
        size_t capacity = MAX(size, chunk ? MIN(2 * chunk->capacity, LARGEST_CHUNK) : FIRST_CHUNK);
        chunk = weir_alloc(arena->memory, sizeof *chunk + capacity);
        if (!chunk)
            return give_up(arena);
        *chunk = (struct weir_arena_chunk){
            .next = arena->chunks, .capacity = capacity, .total = arena_bytes(arena) + memory_block_size(chunk)};
        arena->chunks = chunk;
    }
    chunk->used += size;
    return memset(chunk->bytes + chunk->used - size, 0, size);
}

/* The capacity is never stored: it is the power of two at or above the count. */
bool weir_arena_extend(struct weir_arena *arena, void *array_address, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return true;
    void *old, *array = weir_arena_alloc(arena, MAX(2 * count, 1), item_size);
    if (!array)
        return false;
    memcpy(&old, array_address, sizeof old);
    if (count)
        memcpy(array, old, count * item_size);
    memcpy(array_address, &array, sizeof array);
    return true;
}

char *weir_arena_copy(struct weir_arena *arena, const char *bytes, size_t length)
{
    char *copy = weir_arena_alloc(arena, length + 1, 1);
    return copy && length ? memcpy(copy, bytes, length) : copy;
}

char *weir_arena_text(struct weir_arena *arena, const char *text)
{
    return weir_arena_copy(arena, text, strlen(text));
}

char *weir_arena_vformat(struct weir_arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = weir_arena_alloc(arena, size, 1);
    if (text)
        vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}

char *weir_arena_format(struct weir_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = weir_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

size_t arena_bytes(const struct weir_arena *arena)
{
    return arena->chunks ? arena->chunks->total : 0;
}

void weir_arena_clear(struct weir_arena *arena)
{
    for (struct weir_arena_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        weir_free(chunk);
    }
    *arena = (struct weir_arena){.memory = arena->memory};
}

/* All memory is allocated here. Every block is charged to an account, and through it to the accounts above. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define WEIR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* Points `item` at each of `count` items in turn. An empty array may be NULL, to which C lets not even 0 be added. */
#define WEIR_EACH(item, array, count)                                                                                  \
    for (__typeof__ (&*(array))(item) = (array); (count) && (item) < (array) + (count); (item)++)

/* Vector code may read and write this many bytes past the end of any block. */
#define WEIR_BLOCK_SLACK 64

/* A host keeps count of memory and open files. It may be shared by threads, and outlives all that is made with it. */
struct weir_host;
struct weir_memory;

struct weir_host *weir_host_create(void);
void weir_host_destroy(struct weir_host *host);
struct weir_memory *weir_host_memory(struct weir_host *host);

/* Blocks are aligned to 16 bytes. NULL means out of memory; a size of 0 is allowed. */
void *weir_alloc(struct weir_memory *memory, size_t bytes);
void *weir_alloc_zeroed(struct weir_memory *memory, size_t count, size_t item_size);
/* On failure the old block stays valid. */
void *weir_resize(struct weir_memory *memory, void *block, size_t bytes);
void weir_free(void *block);
char *weir_copy_text(struct weir_memory *memory, const char *text);

/* Grows `array` (a pointer lvalue) geometrically until `capacity` (a size_t lvalue) is at least `needed`. */
#define WEIR_RESERVE(memory, array, capacity, needed)                                                                  \
    weir_reserve(memory, &(array), &(capacity), needed, sizeof(__typeof__(*(array))))
bool weir_reserve(struct weir_memory *memory, void *array_address, size_t *capacity, size_t needed, size_t item_size);

/* Zeroed memory that is freed all at once. Start one as {.memory = account}. For one thread at a time. */
struct weir_arena {
    struct weir_memory *memory;
    struct weir_arena_chunk *chunks;
    bool exhausted; /* some allocation failed */
};

#define WEIR_ARENA_NEW(arena, type, count) ((type *)weir_arena_alloc(arena, count, sizeof(type)))
void *weir_arena_alloc(struct weir_arena *arena, size_t count, size_t item_size);
/* Makes room for one more item after the `count` that were added this way; returns false when out of memory. */
#define WEIR_ARENA_EXTEND(arena, array, count) weir_arena_extend(arena, &(array), count, sizeof(__typeof__(*(array))))
bool weir_arena_extend(struct weir_arena *arena, void *array_address, size_t count, size_t item_size);
/* Copies `length` bytes and adds a NUL. */
char *weir_arena_copy(struct weir_arena *arena, const char *bytes, size_t length);
char *weir_arena_text(struct weir_arena *arena, const char *text);
char *weir_arena_format(struct weir_arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *weir_arena_vformat(struct weir_arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void weir_arena_clear(struct weir_arena *arena);

/* The inside of a weir_schema_cache: what came of reading a file's head, under a key that holds all that it depends
 * on. Failing to remember something is no error. */
#pragma once

#include "plan/check.h"

/* What the head of a source's first file shows. */
struct file_schema {
    struct weir_schema columns;
    bool comma_is_likely; /* see text_style */
    size_t window_bytes;  /* that decompressing it takes */
    struct weir_error error;
};

/* Appends the file's identity and version, and the source's settings that bear on its schema, with the names of the
 * declared columns but not their types. False if the file cannot be cached now. */
bool schema_cache_key(struct weir_text *key, const struct check *check, const char *path,
                      const struct weir_schema *declared);
/* The columns are copied to the arena. */
bool schema_cache_get(struct weir_schema_cache *cache, const char *key, struct weir_arena *arena,
                      struct file_schema *schema);
void schema_cache_put(struct weir_schema_cache *cache, const char *key, const struct file_schema *schema);

/* For whatever else a format is slow to find in a file's head. Its keys begin with its name and a space. The first
 * appends to `bytes`. */
bool schema_cache_get_bytes(struct weir_schema_cache *cache, const char *key, struct weir_text *bytes);
void schema_cache_put_bytes(struct weir_schema_cache *cache, const char *key, struct span bytes);

/* As schema_copy, but the names are copied too. */
bool schema_clone(struct weir_arena *arena, struct weir_schema *copy, const struct weir_schema *schema);

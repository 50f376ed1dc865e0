#include "io/table/schema_cache.h"

#include "base/file.h"
#include "base/name_table.h"
#include "io/table/table_settings.h"
#include "plan/component.h"
#include "project/writer.h"

#include <pthread.h>

/* Past this, it starts afresh. */
#define MAX_CACHE_BYTES (32 * MEGABYTE)
/* File times move in ticks, so a file that has just changed may change again and show the same time. */
#define MIN_AGE_SECONDS 0.02

struct weir_schema_cache {
    pthread_mutex_t lock;
    struct weir_memory memory;
    struct weir_arena arena;
    struct name_table schemas, spans;
};

struct weir_schema_cache *weir_schema_cache_create(struct weir_host *host)
{
    struct weir_schema_cache *cache = weir_alloc(&host->memory, sizeof *cache);
    if (!cache)
        return NULL;
    *cache = (struct weir_schema_cache){PTHREAD_MUTEX_INITIALIZER, .arena.memory = &cache->memory,
                                        .schemas.arena = &cache->arena, .spans.arena = &cache->arena};
    memory_open_account(&cache->memory, &host->memory);
    return cache;
}

void weir_schema_cache_free(struct weir_schema_cache *cache)
{
    if (cache)
        weir_arena_clear(&cache->arena);
    weir_free(cache);
}

static bool bears_on_schema(const struct weir_property *property)
{
    return property != &source_columns_property && property != &on_error_property && property != &is_sorted_property &&
           property != &sort_key_position_property && property != &file_name_column_property;
}

bool schema_cache_key(struct weir_text *key, const struct check *check, const char *path,
                      const struct weir_schema *declared)
{
    struct stat file;
    struct timespec now;
    struct writer writer = default_writer(key);
    if (!path_status(path, &file) || clock_gettime(CLOCK_REALTIME, &now) != 0 ||
        difftime(now.tv_sec, file.st_ctim.tv_sec) + (double)(now.tv_nsec - file.st_ctim.tv_nsec) / 1e9 <
            MIN_AGE_SECONDS)
        return false;
    weir_text_format(key, "%s %ju %ju %jd %jd.%ld ", check->component->type->name, (uintmax_t)file.st_dev,
                     (uintmax_t)file.st_ino, (intmax_t)file.st_size, (intmax_t)file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
    weir_text_add_quoted(key, path, '\'');
    WEIR_EACH (field, declared->fields, declared->count) {
        weir_text_add(key, ",");
        weir_text_add_quoted(key, field->name, '\'');
    }
    for (const struct weir_property *const *property = check->settings.properties; *property; property++) {
        const struct weir_node *node = weir_node_get(check->settings.node, (*property)->key);
        weir_text_add(key, "\n");
        if (node && bears_on_schema(*property))
            write_flow_entry(&writer, node);
    }
    return !key->failed;
}

bool schema_clone(struct weir_arena *arena, struct weir_schema *copy, const struct weir_schema *schema)
{
    if (!schema_copy(arena, copy, schema))
        return false;
    WEIR_EACH (field, copy->fields, copy->count)
        field->name = weir_arena_text(arena, field->name);
    if (arena->exhausted)
        *copy = (struct weir_schema){0};
    return !arena->exhausted;
}

bool schema_cache_get(struct weir_schema_cache *cache, const char *key, struct weir_arena *arena,
                      struct file_schema *schema)
{
    pthread_mutex_lock(&cache->lock);
    const struct file_schema *known = name_table_get(&cache->schemas, key);
    struct weir_schema columns;
    bool found = known && schema_clone(arena, &columns, &known->columns);
    if (found) {
        *schema = *known;
        schema->columns = columns;
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

/* Under the lock. Gives the cache's own copy of the key, or NULL. */
static const char *begin_entry(struct weir_schema_cache *cache, const char *key)
{
    if (cache->arena.exhausted || memory_used(&cache->memory) > MAX_CACHE_BYTES) {
        weir_arena_clear(&cache->arena);
        cache->schemas = cache->spans = (struct name_table){.arena = &cache->arena};
    }
    return weir_arena_text(&cache->arena, key);
}

void schema_cache_put(struct weir_schema_cache *cache, const char *key, const struct file_schema *schema)
{
    pthread_mutex_lock(&cache->lock);
    key = begin_entry(cache, key);
    struct file_schema *copy = WEIR_ARENA_NEW(&cache->arena, struct file_schema, 1);
    if (copy && key) {
        *copy = *schema;
        if (schema_clone(&cache->arena, &copy->columns, &schema->columns))
            name_table_put(&cache->schemas, key, copy);
    }
    pthread_mutex_unlock(&cache->lock);
}

bool schema_cache_get_bytes(struct weir_schema_cache *cache, const char *key, struct weir_text *bytes)
{
    pthread_mutex_lock(&cache->lock);
    const struct span *found = name_table_get(&cache->spans, key);
    if (found)
        weir_text_append(bytes, found->bytes, found->length);
    pthread_mutex_unlock(&cache->lock);
    return found != NULL;
}

void schema_cache_put_bytes(struct weir_schema_cache *cache, const char *key, struct span bytes)
{
    pthread_mutex_lock(&cache->lock);
    key = begin_entry(cache, key);
    struct span *copy = WEIR_ARENA_NEW(&cache->arena, struct span, 1);
    bytes.bytes = weir_arena_copy(&cache->arena, bytes.bytes, bytes.length);
    if (copy && key && bytes.bytes) {
        *copy = bytes;
        name_table_put(&cache->spans, key, copy);
    }
    pthread_mutex_unlock(&cache->lock);
}

#include "components/common/reference/cache.h"

#define BLOCK_SIZE (256 * KILOBYTE)

bool cache_open(struct session *session, struct weir_error *error)
{
    struct cache *cache = session->state;
    *cache = (struct cache){.session = session, .arena.memory = session->memory, .last_block.memory = session->memory};
    pthread_mutex_init(&cache->lock, NULL);
    if (!setting_node(&session->settings, "path"))
        return true;
    const char *path = setting_path(&session->settings, "path", &cache->arena, error);
    if (path && strcmp(path, "-") == 0)
        return weir_fail_setting(error, "path", "a cache cannot be kept in a pipe; name a file");
    cache->path = path ? weir_copy_text(session->memory, path) : NULL;
    return cache->path;
}

static void forget_rows(struct cache *cache)
{
    shared_indexes_free(cache->indexes);
    if (!spill_file_size(&cache->filled))
        file_close(cache->file);
    spill_file_clear(&cache->filled);
    weir_text_free(&cache->last_block);
    weir_arena_clear(&cache->arena);
    cache->indexes = NULL;
    cache->file = NULL;
    cache->header = (struct cache_header){0};
    cache->last_block_rows = 0;
    cache->has_rows = false;
}

void cache_close(struct session *session)
{
    struct cache *cache = session->state;
    forget_rows(cache);
    weir_free((char *)cache->path);
    pthread_mutex_destroy(&cache->lock);
}

struct cache *cache_of(struct sessions *sessions, const char *name, struct weir_error *error)
{
    struct session *session = sessions_get(sessions, name, error);
    return session ? session->state : NULL;
}

/* ---- Filling */

bool cache_layout_copy(struct weir_arena *arena, struct cache_layout *copy, const struct cache_layout *layout)
{
    *copy = (struct cache_layout){.keys.keys = WEIR_ARENA_NEW(arena, struct weir_key, layout->keys.count)};
    for (size_t i = 0; copy->keys.keys && i < layout->keys.count; i++)
        copy->keys.keys[copy->keys.count++] = layout->keys.keys[i];
    for (size_t i = 0; i < layout->schema.count; i++) {
        const char *name = weir_arena_text(arena, layout->schema.fields[i].name);
        if (!name || !schema_add(arena, &copy->schema, name, layout->schema.fields[i].type))
            return false;
    }
    return copy->keys.keys;
}

bool cache_start_filling(struct cache *cache, const struct cache_layout *layout, struct spill_target target)
{
    forget_rows(cache);
    cache->is_fresh = true;
    cache->filled = spill_file_start(target);
    cache->has_rows = cache_layout_copy(&cache->arena, &cache->header.layout, layout);
    return cache->has_rows;
}

static struct cache_block describe_last_block(const struct cache *cache)
{
    const struct weir_text *rows = &cache->last_block;
    return (struct cache_block){spill_file_size(&cache->filled), cache_checksum(rows->bytes, rows->length),
                                (uint32_t)rows->length, cache->last_block_rows};
}

static bool store_last_block(struct cache *cache, struct weir_error *error)
{
    struct cache_header *header = &cache->header;
    struct cache_block block = describe_last_block(cache);
    struct spill_extent extent;
    if (!WEIR_ARENA_EXTEND(&cache->arena, header->blocks, header->block_count) ||
        !spill_file_append(&cache->filled, cache->last_block.bytes, block.size, &extent, error))
        return false;
    cache->file = extent.file;
    header->blocks[header->block_count++] = block;
    weir_text_truncate(&cache->last_block, 0);
    cache->last_block_rows = 0;
    return true;
}

bool cache_append(struct cache *cache, const struct column *packed_rows, struct weir_error *error)
{
    if (cache->last_block.length >= BLOCK_SIZE && !store_last_block(cache, error))
        return false;
    weir_text_append(&cache->last_block, packed_rows->bytes, column_byte_count(packed_rows));
    cache->last_block_rows += packed_rows->rows;
    return !cache->last_block.failed;
}

bool cache_check_path(const struct cache *cache, struct weir_error *error)
{
    if (!cache->path || !weir_file_exists(cache->path))
        return true;
    struct file *file = file_open(cache->session->host, cache->path, error);
    bool recognised = false;
    bool ok = file && cache_file_is_recognised(file, &recognised, error);
    if (ok && !recognised && !(file_is_regular(file) && file_size(file) == 0))
        ok = weir_fail(error,
                       "%s is not a weir cache file, so it is not overwritten; remove it, or give %s another path",
                       cache->path, cache->session->name);
    file_close(file);
    return ok;
}

bool cache_write(const struct cache *cache, struct file *file, struct weir_error *error)
{
    struct weir_memory *memory = cache->session->memory;
    struct cache_header header = {cache->header.layout, NULL, cache_block_count(cache)};
    header.blocks = weir_alloc(memory, header.block_count * sizeof *header.blocks);
    for (size_t i = 0; header.blocks && i < header.block_count; i++)
        header.blocks[i] = i < cache->header.block_count ? cache->header.blocks[i] : describe_last_block(cache);
    bool ok = header.blocks && cache_header_write(file, memory, &header, error);
    weir_free(header.blocks);
    for (size_t i = 0; ok && i < cache->header.block_count; i++) {
        char *bytes = cache_block_read(cache->file, memory, &cache->header.blocks[i], error);
        ok = bytes && file_write(file, bytes, cache->header.blocks[i].size, error);
        weir_free(bytes);
    }
    return ok && file_write(file, weir_text_string(&cache->last_block), cache->last_block.length, error);
}

/* ---- Reading */

bool cache_load(struct cache *cache, struct weir_error *error)
{
    if (cache->has_rows)
        return true;
    const char *name = cache->session->name;
    if (!cache->path)
        return weir_fail(error,
                         "nothing has filled the cache %s; run a flow with a cache_transform for it first, or give the "
                         "connection a path, so that it is kept between runs",
                         name);
    if (!weir_file_exists(cache->path))
        return weir_fail(error, "the cache %s has no file %s yet; run a flow with a cache_transform for it first", name,
                         cache->path);
    cache->file = file_open(cache->session->host, cache->path, error);
    cache->has_rows = cache->file && cache_header_read(cache->file, &cache->arena, &cache->header, error);
    if (!cache->has_rows)
        forget_rows(cache);
    return cache->has_rows;
}

uint64_t cache_row_count(const struct cache *cache)
{
    uint64_t rows = cache->last_block_rows;
    for (size_t i = 0; i < cache->header.block_count; i++)
        rows += cache->header.blocks[i].rows;
    return rows;
}

size_t cache_block_count(const struct cache *cache)
{
    return cache->header.block_count + (cache->last_block_rows > 0);
}

struct batch *cache_read_block(const struct cache *cache, size_t number, struct weir_error *error)
{
    struct weir_memory *memory = cache->session->memory;
    const struct weir_schema *schema = &cache->header.layout.schema;
    if (number == cache->header.block_count) {
        struct span rows = {cache->last_block.bytes, cache->last_block.length};
        return cache_block_decode(rows, cache->last_block_rows, schema, memory, error);
    }
    const struct cache_block *block = &cache->header.blocks[number];
    char *bytes = cache_block_read(cache->file, memory, block, error);
    if (!bytes)
        return NULL;
    struct batch *batch = cache_block_decode((struct span){bytes, block->size}, block->rows, schema, memory, error);
    weir_free(bytes);
    if (!batch)
        cache_file_blame(cache->file, error);
    return batch;
}

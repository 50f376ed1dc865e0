/* A chained hash table, with the keys that are not pinned also on a ring, from the least recently used. */
#include "lookup/recent_keys.h"

#include "base/file.h"
#include "base/host.h"

#include <pthread.h>

enum { FIRST_BUCKETS = 16, MOST_JOINED_SIZE = 16 * 1024, PREFETCH_AHEAD = 8 };

struct ring {
    struct ring *older, *newer;
};

struct recent_key {
    struct ring ring; /* first, so that a link is also its key */
    struct recent_key *next_in_bucket;
    struct hash_key key;
    uint32_t hash, pins, count, size;
    char bytes[]; /* the rows, then a long key */
};

struct recent_keys {
    struct weir_memory *memory;
    pthread_mutex_t lock;
    struct recent_key **buckets;
    size_t bucket_count, count, bytes;
    struct ring idle;
};

struct recent_keys *recent_keys_create(struct weir_memory *memory)
{
    struct recent_keys *recent = weir_alloc(memory, sizeof *recent);
    struct recent_key **buckets = weir_alloc_zeroed(memory, FIRST_BUCKETS, sizeof *buckets);
    if (!recent || !buckets) {
        weir_free(recent);
        weir_free(buckets);
        return NULL;
    }
    *recent = (struct recent_keys){.memory = memory,
                                   .buckets = buckets,
                                   .bucket_count = FIRST_BUCKETS,
                                   .bytes = memory_block_size(buckets),
                                   .idle = {&recent->idle, &recent->idle}};
    pthread_mutex_init(&recent->lock, NULL);
    return recent;
}

void recent_keys_free(struct recent_keys *recent)
{
    if (!recent)
        return;
    for (size_t bucket = 0; bucket < recent->bucket_count; bucket++) {
        for (struct recent_key *entry = recent->buckets[bucket], *next; entry; entry = next) {
            next = entry->next_in_bucket;
            weir_free(entry);
        }
    }
    weir_free(recent->buckets);
    pthread_mutex_destroy(&recent->lock);
    weir_free(recent);
}

static void leave_ring(struct ring *link)
{
    link->older->newer = link->newer;
    link->newer->older = link->older;
}

static void join_ring(struct recent_keys *recent, struct ring *link)
{
    *link = (struct ring){.older = recent->idle.older, .newer = &recent->idle};
    link->older->newer = recent->idle.older = link;
}

static struct recent_key **bucket_of(const struct recent_keys *recent, uint64_t hash)
{
    return &recent->buckets[hash & (recent->bucket_count - 1)];
}

/* The link that points to the key, or else the end of its bucket. */
static struct recent_key **link_to(const struct recent_keys *recent, const struct hash_key *key, uint64_t hash)
{
    struct recent_key **link = bucket_of(recent, hash);
    while (*link && !hash_keys_equal(&(*link)->key, key))
        link = &(*link)->next_in_bucket;
    return link;
}

void recent_keys_pin(struct recent_keys *recent, const struct key_list *keys, struct recent_key **pinned,
                     struct piece *pieces)
{
    pthread_mutex_lock(&recent->lock);
    for (uint32_t i = 0; i < keys->count; i++) {
        if (i + 2 * PREFETCH_AHEAD < keys->count) {
            __builtin_prefetch(bucket_of(recent, keys->hashes[i + 2 * PREFETCH_AHEAD]));
            __builtin_prefetch(*bucket_of(recent, keys->hashes[i + PREFETCH_AHEAD]));
        }
        struct recent_key *entry = pinned[i] = *link_to(recent, &keys->keys[i], keys->hashes[i]);
        if (!entry)
            continue;
        if (entry->pins++ == 0)
            leave_ring(&entry->ring);
        pieces[i] = (struct piece){.count = entry->count, .size = entry->size, .rows = entry->bytes};
    }
    pthread_mutex_unlock(&recent->lock);
}

void recent_keys_unpin(struct recent_keys *recent, struct recent_key *const *pinned, uint32_t count)
{
    pthread_mutex_lock(&recent->lock);
    for (uint32_t i = 0; i < count; i++) {
        if (pinned[i] && --pinned[i]->pins == 0)
            join_ring(recent, &pinned[i]->ring);
    }
    pthread_mutex_unlock(&recent->lock);
}

static bool make_room(struct recent_keys *recent, size_t bytes, size_t limit, uint64_t *evictions)
{
    while (recent->bytes + bytes > limit && recent->idle.newer != &recent->idle) {
        struct recent_key *oldest = (struct recent_key *)recent->idle.newer;
        leave_ring(&oldest->ring);
        *link_to(recent, &oldest->key, oldest->hash) = oldest->next_in_bucket;
        recent->bytes -= memory_block_size(oldest);
        recent->count--;
        weir_free(oldest);
        ++*evictions;
    }
    return recent->bytes + bytes <= limit;
}

static bool double_buckets(struct recent_keys *recent)
{
    struct recent_key **old = recent->buckets;
    struct recent_key **buckets = weir_alloc_zeroed(recent->memory, 2 * recent->bucket_count, sizeof *buckets);
    if (!buckets)
        return false;
    recent->buckets = buckets;
    recent->bucket_count *= 2;
    for (size_t bucket = 0; bucket < recent->bucket_count / 2; bucket++) {
        for (struct recent_key *entry = old[bucket], *next; entry; entry = next) {
            next = entry->next_in_bucket;
            entry->next_in_bucket = *bucket_of(recent, entry->hash);
            *bucket_of(recent, entry->hash) = entry;
        }
    }
    recent->bytes += memory_block_size(buckets) - memory_block_size(old);
    weir_free(old);
    return true;
}

/* Takes the entry. Another thread may have added the same key meanwhile. */
static bool insert(struct recent_keys *recent, struct recent_key *entry, size_t limit, uint64_t *evictions)
{
    pthread_mutex_lock(&recent->lock);
    bool ok = recent->count < recent->bucket_count || double_buckets(recent);
    if (ok && !*link_to(recent, &entry->key, entry->hash) &&
        make_room(recent, memory_block_size(entry), limit, evictions)) {
        *link_to(recent, &entry->key, entry->hash) = entry;
        join_ring(recent, &entry->ring);
        recent->bytes += memory_block_size(entry);
        recent->count++;
        entry = NULL;
    }
    pthread_mutex_unlock(&recent->lock);
    weir_free(entry);
    return ok;
}

static struct recent_key *create_entry(struct weir_memory *memory, struct hash_key key, uint64_t hash,
                                       const struct piece *piece, size_t size, struct weir_error *error)
{
    struct recent_key *entry = weir_alloc(memory, sizeof *entry + size + hash_key_long_size(&key));
    if (!entry)
        return NULL;
    if (key.tail & KEY_IS_LONG)
        key.bytes = memcpy(entry->bytes + size, key.bytes, hash_key_long_size(&key));
    *entry = (struct recent_key){.key = key, .hash = (uint32_t)hash};
    for (; piece; piece = piece->next) {
        if (piece->rows) {
            memcpy(entry->bytes + entry->size, piece->rows, piece->size);
        } else if (!file_read_at(piece->file, entry->bytes + entry->size, piece->size, piece->offset, error)) {
            weir_free(entry);
            return NULL;
        }
        entry->count += piece->count;
        entry->size += piece->size;
    }
    return entry;
}

bool recent_keys_add(struct recent_keys *recent, const struct key_list *keys, struct piece *const *found, size_t limit,
                     uint64_t *evictions, struct weir_error *error)
{
    for (uint32_t i = 0; i < keys->count; i++) {
        size_t size = 0, count = 0;
        for (const struct piece *piece = found[i]; piece; piece = piece->next) {
            size += piece->size;
            count += piece->count;
        }
        if ((count > 1 && size + count > MOST_JOINED_SIZE) || size > limit / 2)
            continue;
        struct recent_key *entry = create_entry(recent->memory, keys->keys[i], keys->hashes[i], found[i], size, error);
        if (!entry || !insert(recent, entry, limit, evictions))
            return false;
    }
    return true;
}

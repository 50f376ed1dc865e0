/* Keys are spread over shards, each with its lock and one block:
 *
 *   | slots, at most half of them used | tick, key, rows | tick, key, rows | free ... |
 *
 * A slot holds an entry's offset, and an entry the tick of its last use. Entries are only ever appended. A shard that
 * is full moves to a new block: a larger one while the limit allows, and after that without its least recently used
 * quarter. So nothing is deleted in place, and a key costs no allocation and no links. */
#include "components/common/reference/lru_cache.h"

#include "base/block_pool.h"
#include "data/columns/gather.h"
#include "data/hash/index_layout.h"

enum {
    SHARDS_PER_THREAD = 16,
    MAX_SHARDS = 128,
    MAX_JOINED_SIZE = 16 * 1024,
    PREFETCH_AHEAD = 8,
    AGE_GROUPS = 64,
    TICK_SIZE = sizeof(uint32_t)
};

#define MIN_SHARD_BYTES (32 * KILOBYTE)
#define MAX_SHARD_BYTES (1024 * MEGABYTE)
#define BLOCK_OVERHEAD (64 + WEIR_BLOCK_SLACK) /* at least what the allocator adds to a block */

struct shard_block {
    union {
        char *bytes;
        uint32_t *slots; /* 0 is empty */
    };
    uint32_t slot_count, count;
    uint32_t since;                /* no entry's tick is before this */
    uint32_t start, end, capacity; /* of the entries */
};

struct shard {
    pthread_mutex_t lock;
    struct shard_block block;
    uint32_t now; /* moves on with each batch of keys */
};

struct lru_cache {
    struct flow_operator *op;
    uint32_t shard_count;
    struct shard shards[];
};

struct lru_cache *lru_cache_create(struct flow_operator *op, size_t max_memory)
{
    uint32_t shard_count = 1;
    while (shard_count < MIN(SHARDS_PER_THREAD * op->threads, MAX_SHARDS) &&
           max_memory / shard_count >= 2 * MIN_SHARD_BYTES)
        shard_count *= 2;
    struct lru_cache *lru = weir_alloc(op->memory, sizeof *lru + shard_count * sizeof *lru->shards);
    if (!lru)
        return NULL;
    *lru = (struct lru_cache){op, shard_count};
    for (uint32_t i = 0; i < shard_count; i++)
        lru->shards[i] = (struct shard){.lock = PTHREAD_MUTEX_INITIALIZER};
    return lru;
}

void lru_cache_free(struct lru_cache *lru)
{
    for (uint32_t i = 0; lru && i < lru->shard_count; i++) {
        weir_free(lru->shards[i].block.bytes);
        pthread_mutex_destroy(&lru->shards[i].lock);
    }
    weir_free(lru);
}

/* ---- One block */

static inline struct index_entry entry_in(const struct shard_block *block, uint32_t offset)
{
    return entry_at(block->bytes + offset + TICK_SIZE);
}

static inline uint32_t size_with_tick(struct index_entry entry)
{
    return TICK_SIZE + (uint32_t)sizeof(struct entry_header) + hash_key_long_size(&entry.key) + entry.size;
}

static inline uint32_t *home_slot(const struct shard_block *block, uint64_t hash)
{
    return &block->slots[(hash >> 32) * block->slot_count >> 32];
}

/* The slot that holds the key, or else the empty one where it belongs. A NULL key is known to be new. */
static inline uint32_t *slot_for(const struct shard_block *block, const struct hash_key *key, uint64_t hash)
{
    uint32_t *slot = home_slot(block, hash);
    for (; *slot; slot = slot + 1 < block->slots + block->slot_count ? slot + 1 : block->slots) {
        if (!key)
            continue;
        struct index_entry entry = entry_in(block, *slot);
        if (hash_keys_equal(key, &entry.key))
            break;
    }
    return slot;
}

/* Returns where the entry goes. */
static char *append(struct shard_block *block, uint64_t hash, uint32_t size)
{
    *slot_for(block, NULL, hash) = block->end;
    block->count++;
    block->end += size;
    return block->bytes + block->end - size;
}

/* ---- Moving to a new block */

/* Entries fall into groups by age. Those above one group go, and so do the first bytes of that one. */
struct eviction {
    uint32_t now, shift, group, bytes;
};

static uint32_t age_group(const struct eviction *eviction, const char *entry)
{
    return (eviction->now - load_uint32(entry)) >> eviction->shift;
}

static struct eviction plan_eviction(const struct shard_block *block, uint32_t now, size_t kept_bytes)
{
    struct eviction eviction = {.now = now, .group = UINT32_MAX};
    if (block->end - block->start <= kept_bytes)
        return eviction;
    uint32_t bytes[AGE_GROUPS] = {0};
    while ((now - block->since) >> eviction.shift >= AGE_GROUPS)
        eviction.shift++;
    for (uint32_t at = block->start; at < block->end; at += size_with_tick(entry_in(block, at)))
        bytes[MIN(age_group(&eviction, block->bytes + at), AGE_GROUPS - 1U)] += size_with_tick(entry_in(block, at));
    for (eviction.group = 0; bytes[eviction.group] <= kept_bytes; eviction.group++)
        kept_bytes -= bytes[eviction.group];
    eviction.bytes = bytes[eviction.group] - (uint32_t)kept_bytes;
    return eviction;
}

static inline bool has_room(const struct shard_block *block, size_t size)
{
    return block->end + size <= block->capacity && block->count < block->slot_count / 2;
}

/* Divides the block between slots and entries as those so far would need it. */
static bool create_block(struct shard_block *block, struct weir_memory *memory, size_t size, size_t usual_entry)
{
    uint32_t slot_count = 2 * (uint32_t)(size / (usual_entry + 2 * sizeof *block->slots)) + 2;
    uint32_t start = slot_count * sizeof *block->slots;
    *block = (struct shard_block){.bytes = weir_alloc(memory, size),
                                  .slot_count = slot_count,
                                  .start = start,
                                  .end = start,
                                  .capacity = (uint32_t)size};
    return block->bytes && memset(block->slots, 0, start);
}

/* Makes room for an entry of `needed` bytes, an eighth of `limit` at most. */
static bool move_shard(struct shard *shard, struct weir_memory *memory, size_t needed, size_t limit,
                       uint64_t *evictions)
{
    struct shard_block old = shard->block, *block = &shard->block;
    size_t usual_entry = (old.end - old.start + needed) / (old.count + 1);
    if (!create_block(block, memory, MIN(2 * (size_t)old.capacity + 8 * needed, limit), usual_entry)) {
        *block = old;
        return false;
    }
    struct eviction eviction = plan_eviction(&old, shard->now, (size_t)(block->capacity - block->start) / 4 * 3);
    uint32_t oldest = 0;
    for (uint32_t at = old.start, size; at < old.end; at += size) {
        struct index_entry entry = entry_in(&old, at);
        uint32_t group = age_group(&eviction, old.bytes + at);
        size = size_with_tick(entry);
        if (group == eviction.group && eviction.bytes) {
            eviction.bytes -= MIN(eviction.bytes, size);
        } else if (group <= eviction.group && block->count + 1 < block->slot_count / 2) {
            copy_with_slack(append(block, hash_key_hash(&entry.key), size), old.bytes + at, size);
            oldest = MAX(oldest, shard->now - load_uint32(old.bytes + at));
        }
    }
    block->since = shard->now - oldest;
    *evictions += old.count - block->count;
    weir_free(old.bytes);
    return true;
}

/* ---- Batches of keys */

struct shard_visit {
    struct lru_cache *lru;
    const struct key_list *keys;

    struct byte_heap *heap; /* for finding */
    size_t max_bytes;
    bool *is_known;
    struct piece **copies;

    struct piece *const *found; /* for adding */
    size_t shard_limit;
    uint64_t *evictions;
    struct weir_error *error;
};

typedef bool visitor(const struct shard_visit *visit, struct shard *shard, uint32_t key);

/* A shard at a time, so that each lock is taken once. */
ALWAYS_INLINE bool visit_keys(const struct shard_visit *visit, visitor *visit_key)
{
    struct lru_cache *lru = visit->lru;
    const uint64_t *hashes = visit->keys->hashes;
    uint32_t starts[MAX_SHARDS + 1], *order = weir_alloc(lru->op->buffers, visit->keys->count * sizeof *order);
    bool ok = order;
    if (ok)
        hashes_partition(hashes, visit->keys->count, 0, lru->shard_count - 1, starts, order);
    for (uint32_t number = 0; ok && number < lru->shard_count; number++) {
        struct shard *shard = &lru->shards[number];
        pthread_mutex_lock(&shard->lock);
        shard->now++;
        for (uint32_t i = starts[number], end = starts[number + 1]; ok && i < end; i++) {
            if (shard->block.bytes && i + 2 * PREFETCH_AHEAD < end) {
                const char *entry = shard->block.bytes + *home_slot(&shard->block, hashes[order[i + PREFETCH_AHEAD]]);
                __builtin_prefetch(home_slot(&shard->block, hashes[order[i + 2 * PREFETCH_AHEAD]]));
                __builtin_prefetch(entry);
                __builtin_prefetch(entry + sizeof(struct entry_header) * 2);
            }
            ok = visit_key(visit, shard, order[i]);
        }
        pthread_mutex_unlock(&shard->lock);
    }
    weir_free(order);
    return ok;
}

static inline uint32_t offset_of_key(const struct shard_visit *visit, const struct shard *shard, uint32_t key)
{
    return shard->block.count ? *slot_for(&shard->block, &visit->keys->keys[key], visit->keys->hashes[key]) : 0;
}

static inline bool find_key(const struct shard_visit *visit, struct shard *shard, uint32_t key)
{
    uint32_t offset = offset_of_key(visit, shard, key);
    visit->is_known[key] = offset && visit->heap->size < visit->max_bytes;
    visit->copies[key] = NULL;
    if (!visit->is_known[key])
        return true;
    memcpy(shard->block.bytes + offset, &shard->now, TICK_SIZE);
    struct index_entry entry = entry_in(&shard->block, offset);
    return !entry.count ||
           (visit->copies[key] = piece_copy(visit->heap, entry.count, (struct span){entry.rows, entry.size}));
}

bool lru_cache_find(struct lru_cache *lru, const struct key_list *keys, struct byte_heap *heap, size_t max_bytes,
                    bool *is_known, struct piece **found)
{
    struct shard_visit visit = {lru, keys, .heap = heap, .max_bytes = max_bytes, .is_known = is_known, .copies = found};
    return visit_keys(&visit, find_key);
}

static inline bool add_key(const struct shard_visit *visit, struct shard *shard, uint32_t key)
{
    struct hash_key hash_key = visit->keys->keys[key];
    size_t size = 0, count = 0;
    for (const struct piece *piece = visit->found[key]; piece; piece = piece->next) {
        size += piece->size;
        count += piece->count;
    }
    size_t needed = size_with_tick((struct index_entry){.key = hash_key}) + size;
    /* Another thread may have added the same key meanwhile. */
    if ((count > 1 && size + count > MAX_JOINED_SIZE) || needed > visit->shard_limit / 8 ||
        offset_of_key(visit, shard, key))
        return true;
    struct shard_block *block = &shard->block;
    if (!has_room(block, needed) &&
        !move_shard(shard, visit->lru->op->memory, needed, visit->shard_limit, visit->evictions))
        return false;
    char *out = mempcpy(block->bytes + block->end, &shard->now, TICK_SIZE);
    out = entry_begin(out, (struct entry_header){hash_key, (uint32_t)count, (uint32_t)size});
    for (const struct piece *piece = visit->found[key]; piece; out += piece->size, piece = piece->next) {
        if (piece->rows)
            memcpy(out, piece->rows, piece->size);
        else if (!file_read_at(piece->file, out, piece->size, piece->offset, visit->error))
            return false;
    }
    append(block, visit->keys->hashes[key], (uint32_t)needed);
    return true;
}

bool lru_cache_add(struct lru_cache *lru, const struct key_list *keys, struct piece *const *found, size_t limit,
                   uint64_t *evictions, struct weir_error *error)
{
    /* A shard that is moving has two blocks. */
    size_t blocks = lru->shard_count + MIN(lru->op->threads, lru->shard_count);
    size_t charged = MIN((limit - MIN(limit, memory_block_size(lru))) / blocks, MAX_SHARD_BYTES), size = charged;
    while (block_size_for(size) > charged)
        size -= size / 64;
    struct shard_visit visit = {
        lru,           keys, .found = found, .shard_limit = size - MIN(size, BLOCK_OVERHEAD), .evictions = evictions,
        .error = error};
    return visit_keys(&visit, add_key);
}

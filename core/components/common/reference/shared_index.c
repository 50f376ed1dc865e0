/* Work items of several Lookups build one index together. Each waits only for others that are already running, so
 * waiting here cannot deadlock the flow. */
#include "components/common/reference/cache.h"

struct shared_index {
    struct shared_index *next;
    struct cache *cache;
    struct index_recipe recipe; /* in the cache's arena */
    bool in_memory;
    struct row_index *index;
    atomic_uint_fast64_t spilled; /* and not yet in a Lookup's gauge */

    /* Under the cache's lock: */
    pthread_cond_t changed;
    size_t next_block;
    unsigned adding, building;
    bool failed;
    struct weir_error failure;
};

static bool compare_alike(const struct index_recipe *left, const struct index_recipe *right)
{
    bool alike = left->nulls_equal == right->nulls_equal && left->keys.count == right->keys.count;
    for (size_t i = 0; alike && i < left->keys.count; i++) {
        const struct key_part *one = &left->keys.parts[i], *other = &right->keys.parts[i];
        alike = one->key.column == other->key.column && one->key.nocase == other->key.nocase &&
                one->key.nopad == other->key.nopad && weir_types_equal(one->peer, other->peer);
    }
    return alike;
}

static void count_spilled(void *shared, uint64_t bytes)
{
    ((struct shared_index *)shared)->spilled += bytes;
}

uint64_t shared_index_take_spilled(struct shared_index *shared)
{
    return atomic_exchange(&shared->spilled, 0);
}

static struct shared_index *add_index(struct cache *cache, const struct index_recipe *recipe, bool in_memory)
{
    const struct weir_schema *schema = &cache->header.layout.schema;
    const struct session *session = cache->session;
    struct shared_index *shared = WEIR_ARENA_NEW(&cache->arena, struct shared_index, 1);
    struct index_recipe own = {
        .keys = {WEIR_ARENA_NEW(&cache->arena, struct key_part, recipe->keys.count), recipe->keys.count},
        .stored = WEIR_ARENA_NEW(&cache->arena, size_t, schema->count),
        .kept = KEEP_ALL,
        .nulls_equal = recipe->nulls_equal};
    if (!shared || !own.keys.parts || !own.stored || !row_shape_create(&own.shape, &cache->arena, schema))
        return NULL;
    memcpy(own.keys.parts, recipe->keys.parts, recipe->keys.count * sizeof *own.keys.parts);
    for (size_t i = 0; i < schema->count; i++)
        own.stored[i] = i;
    struct spill_target spill = {session->host, session->temp_dir, count_spilled, shared};
    struct row_index *index = row_index_create(&(struct row_index_options){
        .memory = session->memory, .spill = spill, .stopping = session->stopping, .kept = own.kept});
    if (!index)
        return NULL;
    *shared = (struct shared_index){
        .next = cache->indexes, .cache = cache, .recipe = own, .in_memory = in_memory, .index = index};
    pthread_cond_init(&shared->changed, NULL);
    return cache->indexes = shared;
}

struct shared_index *cache_share_index(struct cache *cache, const struct index_recipe *recipe, bool in_memory,
                                       struct weir_error *error)
{
    pthread_mutex_lock(&cache->lock);
    struct shared_index *shared = cache->indexes;
    while (shared && !(shared->in_memory >= in_memory && compare_alike(&shared->recipe, recipe)))
        shared = shared->next;
    if (!shared && cache_load(cache, error))
        shared = add_index(cache, recipe, in_memory);
    pthread_mutex_unlock(&cache->lock);
    return shared;
}

struct row_index *shared_index_rows(const struct shared_index *shared)
{
    return shared->index;
}

void shared_indexes_free(struct shared_index *first)
{
    for (struct shared_index *shared = first; shared; shared = shared->next) {
        row_index_free(shared->index);
        pthread_cond_destroy(&shared->changed);
    }
}

static bool add_block(struct shared_index *shared, size_t number, struct index_limits limits, struct weir_error *error)
{
    const struct session *session = shared->cache->session;
    if (*session->stopping)
        return weir_fail(error, "stopped");
    struct batch *rows = cache_read_block(shared->cache, number, error);
    bool ok = rows && index_add_rows(shared->index, &shared->recipe, session->memory, limits, number, rows, error);
    batch_free(rows);
    return ok;
}

static void start_work(struct shared_index *shared, unsigned *workers)
{
    ++*workers;
    pthread_mutex_unlock(&shared->cache->lock);
}

static void end_work(struct shared_index *shared, unsigned *workers, bool ok, const struct weir_error *error)
{
    pthread_mutex_lock(&shared->cache->lock);
    if (!ok && !shared->failed) {
        shared->failed = true;
        shared->failure = *error;
    }
    if (--*workers == 0)
        pthread_cond_broadcast(&shared->changed);
}

bool shared_index_build(struct shared_index *shared, struct index_limits limits, struct weir_error *error)
{
    pthread_mutex_t *lock = &shared->cache->lock;
    pthread_mutex_lock(lock);
    while (!shared->failed && shared->next_block < cache_block_count(shared->cache)) {
        size_t number = shared->next_block++;
        start_work(shared, &shared->adding);
        end_work(shared, &shared->adding, add_block(shared, number, limits, error), error);
    }
    while (shared->adding)
        pthread_cond_wait(&shared->changed, lock);
    if (!shared->failed) {
        start_work(shared, &shared->building);
        end_work(shared, &shared->building, row_index_build(shared->index, limits, error), error);
    }
    while (shared->building)
        pthread_cond_wait(&shared->changed, lock);
    bool ok = !shared->failed;
    if (!ok)
        *error = shared->failure;
    pthread_mutex_unlock(lock);
    return ok;
}

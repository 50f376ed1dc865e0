/* A block comes from malloc if it is small, from the page pool if it is middling, and from a mapping of its own if it
 * is a huge page or more. From a kilobyte up to that, sizes are rounded up to classes, and a freed block is kept as a
 * spare in a cache of the core that freed it. */
#include "base/block_pool.h"

#include "base/page_pool.h"

#include <malloc.h>
#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#ifdef WEIR_SANITIZED
/* Sanitizers see only into blocks that come straight from malloc. */
#define MIN_POOLED SIZE_MAX
#define MIN_MAPPED SIZE_MAX
#define MIN_HUGE SIZE_MAX
#else
#define MIN_POOLED KILOBYTE
#define MIN_MAPPED (32 * KILOBYTE)
#define MIN_HUGE HUGE_PAGE
#endif

/* No account is charged for spare blocks or for holes in malloc's heap, so together they must fit well inside the 32 MB
 * that the process may have beyond its budget. */
#define MAX_SPARE_BYTES (10 * MEGABYTE)
#define SHRUNK_SPARE_BYTES (2 * HUGE_PAGE)
#define MAX_HEAP_HOLES (6 * MEGABYTE)

enum { CLASSES_PER_DOUBLING = 8, CLASS_COUNT = 20 * CLASSES_PER_DOUBLING /* enough for a huge page */ };

struct spare_block {
    struct spare_block *next;
    size_t size;
};

/* Each core reuses the blocks that it freed. Writing to one that another core has in its cache is slow enough to cost
 * a flow a fifth of its speed. */
struct cpu_cache {
    alignas(64) pthread_mutex_t lock;
    shared_count bytes;
    struct spare_block *spares[CLASS_COUNT];
    size_t class_bytes[CLASS_COUNT];
};

struct block_pool {
    shared_count spare_bytes, spare_allowance;
    shared_count heap_bytes, heap_high_water; /* of pooled blocks that come from malloc */
    struct page_pool free_pages;
    size_t cache_count;
    struct cpu_cache caches[];
};

struct block_pool *block_pool_create(void)
{
    size_t count = (size_t)MAX(get_nprocs_conf(), 1),
           size = sizeof(struct block_pool) + count * sizeof(struct cpu_cache);
    struct block_pool *pool = aligned_alloc(alignof(struct block_pool), size);
    if (!pool)
        return NULL;
    memset(pool, 0, size);
    pool->free_pages = PAGE_POOL_EMPTY;
    pool->spare_allowance = MAX_SPARE_BYTES;
    pool->cache_count = count;
    for (size_t i = 0; i < count; i++)
        pthread_mutex_init(&pool->caches[i].lock, NULL);
    return pool;
}

void block_pool_allow(struct block_pool *pool, size_t extra_bytes)
{
    pool->spare_allowance = MAX_SPARE_BYTES + extra_bytes;
    pool->free_pages.extra_slots = extra_bytes / (2 * HUGE_PAGE);
}

static struct cpu_cache *own_cache(struct block_pool *pool)
{
    return &pool->caches[(size_t)sched_getcpu() % pool->cache_count];
}

static bool is_pooled(size_t size)
{
    return size >= MIN_POOLED && size < MIN_HUGE;
}

/* Size classes near `size` are 2 to this power apart. */
static unsigned class_shift(size_t size)
{
    return 60 - (unsigned)__builtin_clzll(size);
}

static size_t class_of(size_t size)
{
    return class_shift(size) * CLASSES_PER_DOUBLING + (size >> class_shift(size)) % CLASSES_PER_DOUBLING;
}

size_t block_size_for(size_t bytes)
{
    if (bytes < MIN_POOLED)
        return bytes;
    size_t unit = bytes < MIN_HUGE ? (size_t)1 << class_shift(bytes) : PAGE;
    return (bytes + unit - 1) & ~(unit - 1);
}

/* The caches may use up to half of the allowance for spares. Free pages may use whatever the caches do not. */
static void limit_free_pages(struct block_pool *pool)
{
    size_t allowance = count_read(&pool->spare_allowance);
    page_pool_limit(&pool->free_pages, allowance - MIN(allowance / 2, count_read(&pool->spare_bytes)));
}

static void *take_uncached(struct block_pool *pool, size_t size)
{
    if (size < MIN_MAPPED)
        return malloc(size);
    if (size >= MIN_HUGE)
        return size == HUGE_PAGE ? page_pool_map_ready(&pool->free_pages) : pages_map(size);
    void *pages = page_pool_take(&pool->free_pages, size);
    limit_free_pages(pool);
    return pages;
}

static void give_uncached(struct block_pool *pool, void *block, size_t size)
{
    if (size < MIN_MAPPED)
        free(block);
    else if (size < MIN_HUGE)
        page_pool_add(&pool->free_pages, block, size);
    else
        pages_unmap(block, size);
}

/* Under the cache's lock. A negative amount, converted, subtracts. */
static void count_spares(struct block_pool *pool, struct cpu_cache *cache, size_t size_class, size_t bytes)
{
    cache->class_bytes[size_class] += bytes;
    count_add(&cache->bytes, bytes);
    count_add(&pool->spare_bytes, bytes);
}

void *block_take(struct block_pool *pool, size_t size)
{
    if (!is_pooled(size))
        return take_uncached(pool, size);
    struct cpu_cache *cache = own_cache(pool);
    pthread_mutex_lock(&cache->lock);
    struct spare_block **spares = &cache->spares[class_of(size)], *spare = *spares;
    if (spare) {
        *spares = spare->next;
        count_spares(pool, cache, class_of(size), -size);
    }
    pthread_mutex_unlock(&cache->lock);
    if (!spare && size < MIN_MAPPED)
        count_raise(&pool->heap_high_water, count_add(&pool->heap_bytes, size));
    return spare ? spare : take_uncached(pool, size);
}

bool block_comes_zeroed(size_t size)
{
    return size >= MIN_HUGE;
}

void *block_resize(struct block_pool *pool, void *block, size_t old_size, size_t new_size)
{
    if (old_size == new_size)
        return block;
    if (MIN(old_size, new_size) >= MIN_HUGE) {
        void *moved = mremap(block, old_size, new_size, MREMAP_MAYMOVE);
        return moved == MAP_FAILED ? NULL : moved;
    }
    void *copy = block_take(pool, new_size);
    if (copy) {
        memcpy(copy, block, MIN(old_size, new_size));
        block_give_back(pool, block, old_size);
    }
    return copy;
}

/* Unlinks the fullest class of the fullest cache: the size that the run reuses least. */
static struct spare_block *remove_fullest_class(struct block_pool *pool)
{
    struct cpu_cache *cache = pool->caches;
    for (size_t i = 1; i < pool->cache_count; i++)
        cache = count_read(&pool->caches[i].bytes) > count_read(&cache->bytes) ? &pool->caches[i] : cache;
    pthread_mutex_lock(&cache->lock);
    size_t fullest = 0;
    for (size_t i = 1; i < CLASS_COUNT; i++)
        fullest = cache->class_bytes[i] > cache->class_bytes[fullest] ? i : fullest;
    struct spare_block *spares = cache->spares[fullest];
    cache->spares[fullest] = NULL;
    count_spares(pool, cache, fullest, -cache->class_bytes[fullest]);
    pthread_mutex_unlock(&cache->lock);
    return spares;
}

/* Evicts spares from the caches until no more than `kept` bytes of them are left. */
static void evict_spares(struct block_pool *pool, size_t kept)
{
    while (count_read(&pool->spare_bytes) > kept) {
        for (struct spare_block *spare = remove_fullest_class(pool), *next; spare; spare = next) {
            next = spare->next;
            if (spare->size < MIN_MAPPED)
                count_add(&pool->heap_bytes, -spare->size);
            give_uncached(pool, spare, spare->size);
        }
        limit_free_pages(pool);
        uint64_t in_heap = count_read(&pool->heap_bytes);
        if (count_read(&pool->heap_high_water) > in_heap + MAX_HEAP_HOLES) {
            pool->heap_high_water = in_heap;
            malloc_trim(0);
        }
    }
}

void block_give_back(struct block_pool *pool, void *block, size_t size)
{
    if (!is_pooled(size)) {
        give_uncached(pool, block, size);
        return;
    }
    struct cpu_cache *cache = own_cache(pool);
    struct spare_block *spare = block;
    pthread_mutex_lock(&cache->lock);
    *spare = (struct spare_block){.next = cache->spares[class_of(size)], .size = size};
    cache->spares[class_of(size)] = spare;
    count_spares(pool, cache, class_of(size), size);
    pthread_mutex_unlock(&cache->lock);
    evict_spares(pool, count_read(&pool->spare_allowance) / 2);
}

void block_pool_trim(struct block_pool *pool)
{
    evict_spares(pool, 0);
    page_pool_limit(&pool->free_pages, 0);
    malloc_trim(0);
}

void block_pool_shrink(struct block_pool *pool)
{
    if (atomic_exchange(&pool->spare_allowance, SHRUNK_SPARE_BYTES) != SHRUNK_SPARE_BYTES)
        block_pool_trim(pool);
}

void block_pool_destroy(struct block_pool *pool)
{
    evict_spares(pool, 0);
    page_pool_limit(&pool->free_pages, 0);
    for (size_t i = 0; i < pool->cache_count; i++)
        pthread_mutex_destroy(&pool->caches[i].lock);
    free(pool);
}

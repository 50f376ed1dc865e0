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

/* Spare blocks and the heap's holes are on no account, so together they must fit well inside the 32 MB that the
 * process may have beyond its budget. */
#define MAX_SPARE_BYTES (10 * MEGABYTE)
#define STINTED_SPARE_BYTES (2 * HUGE_PAGE)
#define MAX_HEAP_HOLES (6 * MEGABYTE)

enum { CLASSES_PER_DOUBLING = 8, CLASS_COUNT = 20 * CLASSES_PER_DOUBLING /* enough for a huge page */ };

struct spare_block {
    struct spare_block *next;
    size_t size;
};

/* Each core reuses the blocks that it freed. Writing to one that another core has in its cache is slow enough to cost
 * a flow a fifth of its speed. */
struct rack {
    alignas(64) pthread_mutex_t lock;
    shared_count bytes;
    struct spare_block *spares[CLASS_COUNT];
    size_t class_bytes[CLASS_COUNT];
};

struct block_pool {
    shared_count spare_bytes, spare_allowance;
    shared_count heap_bytes, heap_high_water; /* of pooled blocks that come from malloc */
    struct page_stock stock;
    size_t rack_count;
    struct rack racks[];
};

struct block_pool *block_pool_create(void)
{
    size_t count = (size_t)MAX(get_nprocs_conf(), 1), size = sizeof(struct block_pool) + count * sizeof(struct rack);
    struct block_pool *pool = aligned_alloc(alignof(struct block_pool), size);
    if (!pool)
        return NULL;
    memset(pool, 0, size);
    pool->stock = PAGE_STOCK_EMPTY;
    pool->spare_allowance = MAX_SPARE_BYTES;
    pool->rack_count = count;
    for (size_t i = 0; i < count; i++)
        pthread_mutex_init(&pool->racks[i].lock, NULL);
    return pool;
}

void block_pool_allow(struct block_pool *pool, size_t extra_bytes)
{
    pool->spare_allowance = MAX_SPARE_BYTES + extra_bytes;
    pool->stock.extra_turns = extra_bytes / (2 * HUGE_PAGE);
}

static struct rack *own_rack(struct block_pool *pool)
{
    return &pool->racks[(size_t)sched_getcpu() % pool->rack_count];
}

static bool is_pooled(size_t size)
{
    return size >= MIN_POOLED && size < MIN_HUGE;
}

/* Sizes in a class's doubling differ by 2 to this power. */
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

/* The racks have half of what may be spare, and the stock has what they leave. */
static void limit_stock(struct block_pool *pool)
{
    size_t allowance = count_read(&pool->spare_allowance);
    stock_limit(&pool->stock, allowance - MIN(allowance / 2, count_read(&pool->spare_bytes)));
}

static void *take_unracked(struct block_pool *pool, size_t size)
{
    if (size < MIN_MAPPED)
        return malloc(size);
    if (size >= MIN_HUGE)
        return pages_map(size);
    void *pages = stock_take(&pool->stock, size);
    limit_stock(pool);
    return pages;
}

static void give_unracked(struct block_pool *pool, void *block, size_t size)
{
    if (size < MIN_MAPPED)
        free(block);
    else if (size < MIN_HUGE)
        stock_add(&pool->stock, block, size);
    else
        pages_unmap(block, size);
}

/* Under the rack's lock. A negative amount, converted, subtracts. */
static void count_spares(struct block_pool *pool, struct rack *rack, size_t size_class, size_t bytes)
{
    rack->class_bytes[size_class] += bytes;
    count_add(&rack->bytes, bytes);
    count_add(&pool->spare_bytes, bytes);
}

void *block_take(struct block_pool *pool, size_t size)
{
    if (!is_pooled(size))
        return take_unracked(pool, size);
    struct rack *rack = own_rack(pool);
    pthread_mutex_lock(&rack->lock);
    struct spare_block **spares = &rack->spares[class_of(size)], *spare = *spares;
    if (spare) {
        *spares = spare->next;
        count_spares(pool, rack, class_of(size), -size);
    }
    pthread_mutex_unlock(&rack->lock);
    if (!spare && size < MIN_MAPPED)
        count_raise(&pool->heap_high_water, count_add(&pool->heap_bytes, size));
    return spare ? spare : take_unracked(pool, size);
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

/* Takes out the fullest class of the fullest rack, which is what the run has least use for. */
static struct spare_block *remove_fullest_class(struct block_pool *pool)
{
    struct rack *rack = pool->racks;
    for (size_t i = 1; i < pool->rack_count; i++)
        rack = count_read(&pool->racks[i].bytes) > count_read(&rack->bytes) ? &pool->racks[i] : rack;
    pthread_mutex_lock(&rack->lock);
    size_t fullest = 0;
    for (size_t i = 1; i < CLASS_COUNT; i++)
        fullest = rack->class_bytes[i] > rack->class_bytes[fullest] ? i : fullest;
    struct spare_block *spares = rack->spares[fullest];
    rack->spares[fullest] = NULL;
    count_spares(pool, rack, fullest, -rack->class_bytes[fullest]);
    pthread_mutex_unlock(&rack->lock);
    return spares;
}

/* Clears spares off the racks until no more than `kept` bytes of them are left. */
static void shed(struct block_pool *pool, size_t kept)
{
    while (count_read(&pool->spare_bytes) > kept) {
        for (struct spare_block *spare = remove_fullest_class(pool), *next; spare; spare = next) {
            next = spare->next;
            if (spare->size < MIN_MAPPED)
                count_add(&pool->heap_bytes, -spare->size);
            give_unracked(pool, spare, spare->size);
        }
        limit_stock(pool);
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
        give_unracked(pool, block, size);
        return;
    }
    struct rack *rack = own_rack(pool);
    struct spare_block *spare = block;
    pthread_mutex_lock(&rack->lock);
    *spare = (struct spare_block){.next = rack->spares[class_of(size)], .size = size};
    rack->spares[class_of(size)] = spare;
    count_spares(pool, rack, class_of(size), size);
    pthread_mutex_unlock(&rack->lock);
    shed(pool, count_read(&pool->spare_allowance) / 2);
}

void block_pool_trim(struct block_pool *pool)
{
    shed(pool, 0);
    stock_limit(&pool->stock, 0);
    malloc_trim(0);
}

void block_pool_stint(struct block_pool *pool)
{
    if (atomic_exchange(&pool->spare_allowance, STINTED_SPARE_BYTES) != STINTED_SPARE_BYTES)
        block_pool_trim(pool);
}

void block_pool_destroy(struct block_pool *pool)
{
    shed(pool, 0);
    stock_limit(&pool->stock, 0);
    for (size_t i = 0; i < pool->rack_count; i++)
        pthread_mutex_destroy(&pool->racks[i].lock);
    free(pool);
}

#include "base/block_pool.h"

#include "base/host.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef WEIR_SANITIZED
/* Sanitizers see only into blocks that come straight from malloc. */
#define LEAST_POOLED SIZE_MAX
#define LEAST_MAPPED SIZE_MAX
#define LEAST_HUGE SIZE_MAX
#else
#define LEAST_POOLED KILOBYTE
#define LEAST_MAPPED (64 * KILOBYTE)
#define LEAST_HUGE HUGE_PAGE
#endif

#define PAGE (4 * KILOBYTE)
#define HUGE_PAGE (2 * MEGABYTE)

/* Spare blocks and the heap's holes are on no account, so together they must fit well inside the 32 MB that the
 * process may have beyond its budget. */
#define MOST_SPARE_BYTES (10 * MEGABYTE)
#define MOST_HEAP_HOLES (6 * MEGABYTE)

enum { CLASSES_PER_DOUBLING = 8, CLASS_COUNT = 20 * CLASSES_PER_DOUBLING /* enough for a huge page */ };

struct spare_block {
    struct spare_block *next;
    size_t size;
};

struct block_pool {
    pthread_mutex_t lock;
    struct spare_block *spares[CLASS_COUNT];
    size_t class_bytes[CLASS_COUNT], spare_bytes;
    size_t heap_bytes, heap_high_water; /* of pooled blocks that come from malloc */
};

struct block_pool *block_pool_create(void)
{
    struct block_pool *pool = calloc(1, sizeof *pool);
    if (pool)
        pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

void block_pool_destroy(struct block_pool *pool)
{
    block_pool_flush(pool);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static bool is_pooled(size_t size)
{
    return size >= LEAST_POOLED && size < LEAST_HUGE;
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
    if (bytes < LEAST_POOLED)
        return bytes;
    size_t unit = bytes < LEAST_HUGE ? (size_t)1 << class_shift(bytes) : PAGE;
    return (bytes + unit - 1) & ~(unit - 1);
}

static char *map_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

/* Only aligned ranges get huge pages. */
static void *map_huge_pages(size_t size)
{
    char *pages = map_pages(size + HUGE_PAGE);
    if (!pages)
        return NULL;
    size_t lead = -(uintptr_t)pages % HUGE_PAGE;
    if (lead)
        munmap(pages, lead);
    munmap(pages + lead + size, HUGE_PAGE - lead);
    madvise(pages + lead, size, MADV_HUGEPAGE);
    return pages + lead;
}

static void *take_from_system(size_t size)
{
    if (size < LEAST_MAPPED)
        return malloc(size);
    return size < LEAST_HUGE ? map_pages(size) : map_huge_pages(size);
}

static void give_to_system(void *block, size_t size)
{
    if (size < LEAST_MAPPED)
        free(block);
    else
        munmap(block, size);
}

void *block_take(struct block_pool *pool, size_t size)
{
    if (!is_pooled(size))
        return take_from_system(size);
    pthread_mutex_lock(&pool->lock);
    struct spare_block **spares = &pool->spares[class_of(size)], *spare = *spares;
    if (spare) {
        *spares = spare->next;
        pool->spare_bytes -= size;
        pool->class_bytes[class_of(size)] -= size;
    } else if (size < LEAST_MAPPED) {
        pool->heap_bytes += size;
        pool->heap_high_water = MAX(pool->heap_high_water, pool->heap_bytes);
    }
    pthread_mutex_unlock(&pool->lock);
    return spare ? spare : take_from_system(size);
}

bool block_comes_zeroed(size_t size)
{
    return size >= LEAST_HUGE;
}

void *block_resize(struct block_pool *pool, void *block, size_t old_size, size_t new_size)
{
    if (old_size == new_size)
        return block;
    if (MIN(old_size, new_size) >= LEAST_HUGE) {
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

/* Under the lock: takes out the class that holds the most, which is the one that the run has least use for. */
static struct spare_block *remove_fullest_class(struct block_pool *pool)
{
    size_t fullest = 0;
    for (size_t i = 1; i < CLASS_COUNT; i++)
        fullest = pool->class_bytes[i] > pool->class_bytes[fullest] ? i : fullest;
    struct spare_block *spares = pool->spares[fullest];
    pool->spare_bytes -= pool->class_bytes[fullest];
    if (spares && spares->size < LEAST_MAPPED)
        pool->heap_bytes -= pool->class_bytes[fullest];
    pool->class_bytes[fullest] = 0;
    pool->spares[fullest] = NULL;
    return spares;
}

/* Gives spares back to the system until no more than `kept` bytes of them are left. Lets go of the lock. */
static void shed_and_unlock(struct block_pool *pool, size_t kept)
{
    while (pool->spare_bytes > kept) {
        struct spare_block *spare = remove_fullest_class(pool);
        bool holed = pool->heap_high_water - pool->heap_bytes > MOST_HEAP_HOLES;
        if (holed)
            pool->heap_high_water = pool->heap_bytes;
        pthread_mutex_unlock(&pool->lock);
        for (struct spare_block *next; spare; spare = next) {
            next = spare->next;
            give_to_system(spare, spare->size);
        }
        if (holed)
            malloc_trim(0);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

void block_give_back(struct block_pool *pool, void *block, size_t size)
{
    if (!is_pooled(size)) {
        give_to_system(block, size);
        return;
    }
    struct spare_block *spare = block;
    pthread_mutex_lock(&pool->lock);
    *spare = (struct spare_block){.next = pool->spares[class_of(size)], .size = size};
    pool->spares[class_of(size)] = spare;
    pool->class_bytes[class_of(size)] += size;
    pool->spare_bytes += size;
    shed_and_unlock(pool, MOST_SPARE_BYTES);
}

void block_pool_flush(struct block_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    shed_and_unlock(pool, 0);
}

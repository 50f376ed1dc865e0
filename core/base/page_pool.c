#include "base/page_pool.h"

#include "base/clock.h"

#include <sys/mman.h>

/* Clearing a huge page takes a fraction of this. */
enum { SLOW_PAGE_NANOSECONDS = 1000000, SMALL_PAGE_TURNS = 32 };

/* Stands at the start of the pages that it describes. */
struct free_range {
    struct free_range *next;
    size_t size;
};

/* The system maps downwards, so the highest aligned range is taken: it tends to adjoin the one before. */
void *pages_map(size_t size)
{
    char *pages = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    size_t tail = (uintptr_t)pages % HUGE_PAGE, lead = HUGE_PAGE - tail;
    munmap(pages, lead);
    if (tail)
        munmap(pages + lead + size, tail);
    madvise(pages + lead, size, MADV_HUGEPAGE);
    return pages + lead;
}

/* A huge page can take far longer to come than its size in small ones: the system may have to make room for it, or a
 * virtual machine to get it back from its host. So after a slow one, small pages are used for a while. */
void *page_pool_map_ready(struct page_pool *pool)
{
    if (atomic_fetch_sub(&pool->small_page_turns, 1) > 0) {
        void *pages = mmap(NULL, HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        return pages == MAP_FAILED ? NULL : pages;
    }
    volatile char *page = pages_map(HUGE_PAGE);
    uint64_t began = clock_now();
    if (page)
        *page = 0;
    if (clock_now() - began > SLOW_PAGE_NANOSECONDS)
        pool->small_page_turns = SMALL_PAGE_TURNS;
    return (char *)page;
}

void pages_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

static void join_to_next(struct free_range *range)
{
    if (range && (char *)range + range->size == (char *)range->next)
        *range = (struct free_range){range->next->next, range->size + range->next->size};
}

static void insert(struct page_pool *pool, struct free_range *range, size_t size)
{
    struct free_range *before = NULL, **link = &pool->first;
    for (; *link && (uintptr_t)*link < (uintptr_t)range; link = &before->next)
        before = *link;
    *range = (struct free_range){*link, size};
    *link = range;
    join_to_next(range);
    join_to_next(before);
    pool->bytes += size;
}

/* From the end of the smallest extent that is enough. */
static void *cut(struct page_pool *pool, size_t size)
{
    struct free_range **best = NULL;
    for (struct free_range **link = &pool->first; *link; link = &(*link)->next)
        if ((*link)->size >= size && (!best || (*link)->size < (*best)->size))
            best = link;
    if (!best)
        return NULL;
    struct free_range *range = *best;
    range->size -= size;
    pool->bytes -= size;
    if (!range->size)
        *best = range->next;
    return (char *)range + range->size;
}

static bool has_free_slot(const struct page_pool *pool)
{
    return pool->slots_taken <= pool->extra_slots;
}

/* The lock is released for as long as the slot is held. */
static void take_slot(struct page_pool *pool)
{
    pool->slots_taken++;
    pthread_mutex_unlock(&pool->lock);
}

static void release_slot(struct page_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->slots_taken--;
    pthread_cond_broadcast(&pool->slot_released);
}

static bool add_fresh_pages(struct page_pool *pool)
{
    take_slot(pool);
    struct free_range *fresh = page_pool_map_ready(pool);
    release_slot(pool);
    if (fresh)
        insert(pool, fresh, HUGE_PAGE);
    return fresh != NULL;
}

void *page_pool_take(struct page_pool *pool, size_t size)
{
    void *pages;
    pthread_mutex_lock(&pool->lock);
    while (!(pages = cut(pool, size))) {
        if (!has_free_slot(pool))
            pthread_cond_wait(&pool->slot_released, &pool->lock);
        else if (!add_fresh_pages(pool))
            break;
    }
    pthread_mutex_unlock(&pool->lock);
    return pages;
}

void page_pool_add(struct page_pool *pool, void *pages, size_t size)
{
    pthread_mutex_lock(&pool->lock);
    insert(pool, pages, size);
    pthread_mutex_unlock(&pool->lock);
}

void page_pool_limit(struct page_pool *pool, size_t max)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->bytes > max && !has_free_slot(pool))
        pthread_cond_wait(&pool->slot_released, &pool->lock);
    if (pool->bytes > max) {
        struct free_range *range = pool->first;
        pool->first = NULL;
        pool->bytes = 0;
        take_slot(pool);
        for (struct free_range *next; range; range = next) {
            next = range->next;
            pages_unmap(range, range->size);
        }
        release_slot(pool);
    }
    pthread_mutex_unlock(&pool->lock);
}

#include "base/page_stock.h"

#include <sys/mman.h>

/* Stands at the start of the pages that it describes. */
struct extent {
    struct extent *next;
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

void pages_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

static void join_to_next(struct extent *extent)
{
    if (extent && (char *)extent + extent->size == (char *)extent->next)
        *extent = (struct extent){extent->next->next, extent->size + extent->next->size};
}

static void insert(struct page_stock *stock, struct extent *extent, size_t size)
{
    struct extent *before = NULL, **link = &stock->first;
    for (; *link && (uintptr_t)*link < (uintptr_t)extent; link = &before->next)
        before = *link;
    *extent = (struct extent){*link, size};
    *link = extent;
    join_to_next(extent);
    join_to_next(before);
    stock->bytes += size;
}

/* From the end of the smallest extent that is enough. */
static void *cut(struct page_stock *stock, size_t size)
{
    struct extent **best = NULL;
    for (struct extent **link = &stock->first; *link; link = &(*link)->next)
        if ((*link)->size >= size && (!best || (*link)->size < (*best)->size))
            best = link;
    if (!best)
        return NULL;
    struct extent *extent = *best;
    extent->size -= size;
    stock->bytes -= size;
    if (!extent->size)
        *best = extent->next;
    return (char *)extent + extent->size;
}

static void *take_stocked(struct page_stock *stock, size_t size)
{
    pthread_mutex_lock(&stock->lock);
    void *pages = cut(stock, size);
    pthread_mutex_unlock(&stock->lock);
    return pages;
}

static void *take_fresh(struct page_stock *stock, size_t size)
{
    struct extent *fresh = pages_map(HUGE_PAGE);
    if (!fresh)
        return NULL;
    fresh->next = NULL; /* so that the system clears the page while the lock is free */
    pthread_mutex_lock(&stock->lock);
    insert(stock, fresh, HUGE_PAGE);
    void *pages = cut(stock, size);
    pthread_mutex_unlock(&stock->lock);
    return pages;
}

void *stock_take(struct page_stock *stock, size_t size)
{
    void *pages = take_stocked(stock, size);
    if (pages)
        return pages;
    pthread_mutex_lock(&stock->system_lock);
    if (!(pages = take_stocked(stock, size)))
        pages = take_fresh(stock, size);
    pthread_mutex_unlock(&stock->system_lock);
    return pages;
}

void stock_add(struct page_stock *stock, void *pages, size_t size)
{
    pthread_mutex_lock(&stock->lock);
    insert(stock, pages, size);
    pthread_mutex_unlock(&stock->lock);
}

static bool holds_more_than(struct page_stock *stock, size_t most)
{
    pthread_mutex_lock(&stock->lock);
    bool holds_more = stock->bytes > most;
    pthread_mutex_unlock(&stock->lock);
    return holds_more;
}

void stock_limit(struct page_stock *stock, size_t most)
{
    if (!holds_more_than(stock, most))
        return;
    struct extent *extent = NULL;
    pthread_mutex_lock(&stock->system_lock);
    pthread_mutex_lock(&stock->lock);
    if (stock->bytes > most) {
        extent = stock->first;
        stock->first = NULL;
        stock->bytes = 0;
    }
    pthread_mutex_unlock(&stock->lock);
    for (struct extent *next; extent; extent = next) {
        next = extent->next;
        pages_unmap(extent, extent->size);
    }
    pthread_mutex_unlock(&stock->system_lock);
}

#include "base/page_pool.h"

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

static bool has_free_turn(const struct page_stock *stock)
{
    return stock->turns_taken <= stock->extra_turns;
}

/* A turn is spent without the lock. */
static void begin_turn(struct page_stock *stock)
{
    stock->turns_taken++;
    pthread_mutex_unlock(&stock->lock);
}

static void end_turn(struct page_stock *stock)
{
    pthread_mutex_lock(&stock->lock);
    stock->turns_taken--;
    pthread_cond_broadcast(&stock->turn_ended);
}

static bool add_fresh_pages(struct page_stock *stock)
{
    begin_turn(stock);
    struct extent *fresh = pages_map(HUGE_PAGE);
    if (fresh)
        fresh->next = NULL; /* so that the system clears the page now */
    end_turn(stock);
    if (fresh)
        insert(stock, fresh, HUGE_PAGE);
    return fresh != NULL;
}

void *stock_take(struct page_stock *stock, size_t size)
{
    void *pages;
    pthread_mutex_lock(&stock->lock);
    while (!(pages = cut(stock, size))) {
        if (!has_free_turn(stock))
            pthread_cond_wait(&stock->turn_ended, &stock->lock);
        else if (!add_fresh_pages(stock))
            break;
    }
    pthread_mutex_unlock(&stock->lock);
    return pages;
}

void stock_add(struct page_stock *stock, void *pages, size_t size)
{
    pthread_mutex_lock(&stock->lock);
    insert(stock, pages, size);
    pthread_mutex_unlock(&stock->lock);
}

void stock_limit(struct page_stock *stock, size_t most)
{
    pthread_mutex_lock(&stock->lock);
    while (stock->bytes > most && !has_free_turn(stock))
        pthread_cond_wait(&stock->turn_ended, &stock->lock);
    if (stock->bytes > most) {
        struct extent *extent = stock->first;
        stock->first = NULL;
        stock->bytes = 0;
        begin_turn(stock);
        for (struct extent *next; extent; extent = next) {
            next = extent->next;
            pages_unmap(extent, extent->size);
        }
        end_turn(stock);
    }
    pthread_mutex_unlock(&stock->lock);
}

/* Pages from the system. Blocks below a huge page are cut from huge pages too: a small page costs a fault when it is
 * first touched, a place in the TLB while it is used, and an interrupt on every core when it is unmapped. */
#pragma once

#include "base/host.h"

#include <pthread.h>

#define PAGE (4 * KILOBYTE)

/* Zeroed, and aligned to a huge page; NULL when out of memory. Here and below, sizes are whole pages. */
void *pages_map(size_t size);
void pages_unmap(void *pages, size_t size);

/* Mapped pages that nobody uses. Start one as PAGE_POOL_EMPTY. */
struct page_pool {
    pthread_mutex_t lock;
    struct free_range *first; /* by address */
    size_t bytes;

    /* Pages that are being mapped or unmapped are charged to no account, so a thread needs a slot to do either. There
     * is one slot, and as many more as the budget has room for. */
    shared_count extra_slots;
    unsigned slots_taken;
    pthread_cond_t slot_released;
    _Atomic int64_t small_page_turns;
};

#define PAGE_POOL_EMPTY                                                                                                \
    ((struct page_pool){.lock = PTHREAD_MUTEX_INITIALIZER, .slot_released = PTHREAD_COND_INITIALIZER})

/* At most a huge page, not zeroed; NULL when out of memory. */
void *page_pool_take(struct page_pool *pool, size_t size);
void page_pool_add(struct page_pool *pool, void *pages, size_t size);
/* If it holds more than `max` bytes, unmaps all of them, so that small fragments do not build up. */
void page_pool_limit(struct page_pool *pool, size_t max);
/* Fresh memory the size of a huge page, which the system has already cleared. NULL when out of memory. */
void *page_pool_map_ready(struct page_pool *pool);

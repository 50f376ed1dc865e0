/* Pages from the system. Blocks below a huge page are cut from huge pages too: a small page costs a fault when it is
 * first touched, a place in the TLB while it is used, and an interrupt on every core when it is unmapped. */
#pragma once

#include "base/host.h"

#include <pthread.h>

#define PAGE (4 * KILOBYTE)

/* Zeroed, and aligned to a huge page; NULL when out of memory. Here and below, sizes are whole pages. */
void *pages_map(size_t size);
void pages_unmap(void *pages, size_t size);

/* Mapped pages that nobody uses. Start one as PAGE_STOCK_EMPTY. */
struct page_stock {
    pthread_mutex_t lock;
    struct extent *first; /* by address */
    size_t bytes;

    /* Pages on their way from or to the system are on no account, so threads take turns: one at a time, and as many
     * more as the budget has room for. */
    shared_count extra_turns;
    unsigned turns_taken;
    pthread_cond_t turn_ended;
};

#define PAGE_STOCK_EMPTY                                                                                               \
    ((struct page_stock){.lock = PTHREAD_MUTEX_INITIALIZER, .turn_ended = PTHREAD_COND_INITIALIZER})

/* At most a huge page, not zeroed; NULL when out of memory. */
void *stock_take(struct page_stock *stock, size_t size);
void stock_add(struct page_stock *stock, void *pages, size_t size);
/* If it holds more than `most` bytes, gives all of them back to the system, so that no crumbs gather. */
void stock_limit(struct page_stock *stock, size_t most);

#include "support/testing.h"

#include "base/page_pool.h"

#include <string.h>
#include <sys/mman.h>

static bool is_mapped(void *page)
{
    unsigned char is_resident;
    return mincore(page, PAGE, &is_resident) == 0;
}

static void neighbours_join_in_any_order(void **state)
{
    (void)state;
    enum { PARTS = 4 };
    struct page_stock stock = PAGE_STOCK_EMPTY;
    char *parts[PARTS];
    for (size_t i = 0; i < PARTS; i++)
        parts[i] = stock_take(&stock, HUGE_PAGE / PARTS);
    assert_int_equal(stock.bytes, 0);
    static const size_t order[PARTS] = {0, 2, 3, 1};
    for (size_t i = 0; i < PARTS; i++)
        stock_add(&stock, parts[order[i]], HUGE_PAGE / PARTS);
    char *whole = stock_take(&stock, HUGE_PAGE);
    assert_ptr_equal(whole, parts[PARTS - 1]);
    assert_int_equal((uintptr_t)whole % HUGE_PAGE, 0);
    pages_unmap(whole, HUGE_PAGE);
}

static void past_its_limit_it_unmaps_only_what_is_unused(void **state)
{
    (void)state;
    struct page_stock stock = PAGE_STOCK_EMPTY;
    char *unused = stock_take(&stock, PAGE), *used = stock_take(&stock, PAGE);
    stock_add(&stock, unused, PAGE);
    stock_limit(&stock, HUGE_PAGE - PAGE);
    assert_true(is_mapped(unused));
    stock_limit(&stock, HUGE_PAGE - 2 * PAGE);
    assert_int_equal(stock.bytes, 0);
    assert_false(is_mapped(unused));
    assert_true(is_mapped(used));
    pages_unmap(used, PAGE);
}

struct borrower {
    struct page_stock *stock;
    uint64_t seed;
    size_t damaged_pages;
};

static void *borrow_at_random(void *argument)
{
    enum { HELD = 24, TURNS = 3000, MAX_PAGES = 96 };
    struct borrower *borrower = argument;
    struct {
        char *pages;
        size_t size;
        uint64_t stamp;
    } held[HELD] = {0};
    for (size_t turn = 0; turn < TURNS + HELD; turn++) {
        size_t slot = turn < TURNS ? random_below(&borrower->seed, HELD) : turn - TURNS;
        for (size_t at = 0; at < held[slot].size; at += PAGE)
            borrower->damaged_pages += memcmp(held[slot].pages + at, &held[slot].stamp, sizeof(uint64_t)) != 0;
        if (held[slot].size)
            stock_add(borrower->stock, held[slot].pages, held[slot].size);
        stock_limit(borrower->stock, 2 * HUGE_PAGE);
        if (turn >= TURNS)
            continue;
        held[slot].size = (1 + random_below(&borrower->seed, MAX_PAGES)) * PAGE;
        held[slot].pages = stock_take(borrower->stock, held[slot].size);
        held[slot].stamp = random_below(&borrower->seed, UINT64_MAX);
        for (size_t at = 0; at < held[slot].size; at += PAGE)
            memcpy(held[slot].pages + at, &held[slot].stamp, sizeof(uint64_t));
    }
    return NULL;
}

static void no_page_is_lent_twice(void **state)
{
    (void)state;
    enum { THREADS = 3 };
    struct page_stock stock = PAGE_STOCK_EMPTY;
    stock.extra_turns = 1;
    struct borrower borrowers[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        borrowers[i] = (struct borrower){.stock = &stock, .seed = i + 1};
        assert_int_equal(pthread_create(&threads[i], NULL, borrow_at_random, &borrowers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(borrowers[i].damaged_pages, 0);
    }
    stock_limit(&stock, 0);
}

struct crowd {
    struct page_stock stock;
    pthread_barrier_t start;
};

static void *take_one_page(void *argument)
{
    struct crowd *crowd = argument;
    pthread_barrier_wait(&crowd->start);
    return stock_take(&crowd->stock, PAGE);
}

static void threads_that_find_it_empty_share_one_huge_page(void **state)
{
    (void)state;
    enum { THREADS = 16 };
    struct crowd crowd = {.stock = PAGE_STOCK_EMPTY};
    pthread_t threads[THREADS];
    void *pages[THREADS];
    pthread_barrier_init(&crowd.start, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_one_page, &crowd), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], &pages[i]);
    pthread_barrier_destroy(&crowd.start);
    for (size_t i = 0; i < THREADS; i++)
        stock_add(&crowd.stock, pages[i], PAGE);
    assert_int_equal(crowd.stock.bytes, HUGE_PAGE);
    stock_limit(&crowd.stock, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_join_in_any_order),
        cmocka_unit_test(past_its_limit_it_unmaps_only_what_is_unused),
        cmocka_unit_test(no_page_is_lent_twice),
        cmocka_unit_test(threads_that_find_it_empty_share_one_huge_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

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
    struct page_pool pool = PAGE_POOL_EMPTY;
    char *parts[PARTS];
    for (size_t i = 0; i < PARTS; i++)
        parts[i] = page_pool_take(&pool, HUGE_PAGE / PARTS);
    assert_int_equal(pool.bytes, 0);
    static const size_t order[PARTS] = {0, 2, 3, 1};
    for (size_t i = 0; i < PARTS; i++)
        page_pool_add(&pool, parts[order[i]], HUGE_PAGE / PARTS);
    char *whole = page_pool_take(&pool, HUGE_PAGE);
    assert_ptr_equal(whole, parts[PARTS - 1]);
    assert_int_equal((uintptr_t)whole % HUGE_PAGE, 0);
    pages_unmap(whole, HUGE_PAGE);
}

static void past_its_limit_it_unmaps_only_what_is_unused(void **state)
{
    (void)state;
    struct page_pool pool = PAGE_POOL_EMPTY;
    char *unused = page_pool_take(&pool, PAGE), *used = page_pool_take(&pool, PAGE);
    page_pool_add(&pool, unused, PAGE);
    page_pool_limit(&pool, HUGE_PAGE - PAGE);
    assert_true(is_mapped(unused));
    page_pool_limit(&pool, HUGE_PAGE - 2 * PAGE);
    assert_int_equal(pool.bytes, 0);
    assert_false(is_mapped(unused));
    assert_true(is_mapped(used));
    pages_unmap(used, PAGE);
}

struct borrower {
    struct page_pool *pool;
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
            page_pool_add(borrower->pool, held[slot].pages, held[slot].size);
        page_pool_limit(borrower->pool, 2 * HUGE_PAGE);
        if (turn >= TURNS)
            continue;
        held[slot].size = (1 + random_below(&borrower->seed, MAX_PAGES)) * PAGE;
        held[slot].pages = page_pool_take(borrower->pool, held[slot].size);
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
    struct page_pool pool = PAGE_POOL_EMPTY;
    pool.extra_slots = 1;
    struct borrower borrowers[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        borrowers[i] = (struct borrower){.pool = &pool, .seed = i + 1};
        assert_int_equal(pthread_create(&threads[i], NULL, borrow_at_random, &borrowers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(borrowers[i].damaged_pages, 0);
    }
    page_pool_limit(&pool, 0);
}

struct crowd {
    struct page_pool pool;
    pthread_barrier_t start;
};

static void *take_one_page(void *argument)
{
    struct crowd *crowd = argument;
    pthread_barrier_wait(&crowd->start);
    return page_pool_take(&crowd->pool, PAGE);
}

static void threads_that_find_it_empty_share_one_huge_page(void **state)
{
    (void)state;
    enum { THREADS = 16 };
    struct crowd crowd = {.pool = PAGE_POOL_EMPTY};
    pthread_t threads[THREADS];
    void *pages[THREADS];
    pthread_barrier_init(&crowd.start, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_one_page, &crowd), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], &pages[i]);
    pthread_barrier_destroy(&crowd.start);
    for (size_t i = 0; i < THREADS; i++)
        page_pool_add(&crowd.pool, pages[i], PAGE);
    assert_int_equal(crowd.pool.bytes, HUGE_PAGE);
    page_pool_limit(&crowd.pool, 0);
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

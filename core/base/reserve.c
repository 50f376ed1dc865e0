#include "base/reserve.h"

#include "base/block_pool.h"
#include "weir/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Of the 32 MB that the process may have beyond its budget: how much reservations may count on, and a single row. */
#define RESERVED_LEEWAY (10 * MEGABYTE)
#define ROW_LEEWAY (14 * MEGABYTE)

/* Resident memory is checked once half of the budget is in use. At SHRINK_LEEWAY over the budget, spare blocks are
 * freed. At RESIDENT_LEEWAY a block is refused, but only if weir's own count is COUNTED_LEEWAY over too: otherwise the
 * memory must be the embedding program's. */
#define SHRINK_LEEWAY (22 * MEGABYTE)
#define RESIDENT_LEEWAY (29 * MEGABYTE)
#define COUNTED_LEEWAY (4 * MEGABYTE)
#define MIN_CREDIT (256 * KILOBYTE)
#define FOREIGN_CREDIT (8 * MEGABYTE)

/* Rows keep this much however much is reserved; and advice leaves them enough to move at a fair speed. */
#define MIN_FOR_ROWS (2 * MEGABYTE)
#define ADVISED_FOR_ROWS (16 * MEGABYTE)

static struct memory_budget *budget_of(const struct weir_memory *account)
{
    while (account && !account->budget)
        account = account->parent;
    return account ? account->budget : NULL;
}

static size_t fixed_bytes(const struct memory_budget *budget)
{
    return budget->plan_bytes + MAX(budget->foreseen, count_read(&budget->reserved));
}

size_t budget_for_rows(const struct memory_budget *budget)
{
    size_t fixed = MIN(fixed_bytes(budget), budget->bytes);
    return MAX(budget->bytes - fixed, MIN(budget->bytes, MIN_FOR_ROWS));
}

static size_t advised_megabytes(const struct memory_budget *budget, size_t needed)
{
    return (needed + MAX(budget->ample, ADVISED_FOR_ROWS)) / MEGABYTE + 1;
}

static bool fail_past_budget(const struct memory_budget *budget, const char *what, size_t bytes, size_t needed,
                             struct weir_error *error)
{
    return weir_fail(error, "%s takes %s, which is too much for the memory budget of %s; run with --memory %zuMB", what,
                     weir_size_label(bytes).text, weir_size_label(budget->bytes).text,
                     advised_megabytes(budget, needed));
}

bool fail_lacking_memory(const struct weir_memory *account, size_t bytes, const char *what, struct weir_error *error)
{
    const struct memory_budget *budget = budget_of(account);
    if (!budget)
        return false;
    size_t needed = budget->plan_bytes + MAX(budget->foreseen, count_read(&budget->reserved) + bytes);
    return fail_past_budget(budget, what, bytes, needed, error);
}

size_t memory_reservable(const struct weir_memory *account)
{
    const struct memory_budget *budget = budget_of(account);
    if (!budget)
        return SIZE_MAX;
    size_t max = budget->bytes + RESERVED_LEEWAY, taken = budget->plan_bytes + count_read(&budget->reserved);
    return max - MIN(max, taken);
}

bool memory_reserve(struct weir_memory *account, size_t bytes, const char *what, struct weir_error *error)
{
    struct memory_budget *budget = budget_of(account);
    if (budget && budget->plan_bytes + count_add(&budget->reserved, bytes) > budget->bytes + RESERVED_LEEWAY) {
        count_add(&budget->reserved, -bytes);
        return fail_lacking_memory(account, bytes, what, error);
    }
    memory_charge(account, bytes);
    return true;
}

void memory_unreserve(struct weir_memory *account, size_t bytes)
{
    struct memory_budget *budget = budget_of(account);
    if (budget)
        count_add(&budget->reserved, -bytes);
    memory_charge(account, -bytes);
}

size_t memory_max_row_bytes(const struct weir_memory *account)
{
    const struct memory_budget *budget = budget_of(account);
    if (!budget)
        return SIZE_MAX;
    size_t max = budget->bytes + ROW_LEEWAY;
    return (max - MIN(fixed_bytes(budget), budget->bytes + RESERVED_LEEWAY)) / budget->row_copies;
}

bool fail_large_row(const struct weir_memory *account, size_t row_bytes, const char *what, struct weir_error *error)
{
    const struct memory_budget *budget = budget_of(account);
    return budget &&
           fail_past_budget(budget, what, row_bytes, fixed_bytes(budget) + row_bytes * budget->row_copies, error);
}

bool budget_begin_flow(struct memory_budget *budget, struct weir_error *error)
{
    if (budget->plan_bytes > budget->bytes + RESERVED_LEEWAY)
        return fail_past_budget(budget, "the project's plan", budget->plan_bytes, fixed_bytes(budget), error);
    budget->watched_from = budget->bytes / 2 - MIN(budget->bytes / 2, budget->plan_bytes);
    return true;
}

/* 0 if it is unknown, and under sanitizers, which inflate it. */
static size_t resident_bytes(void)
{
    char pages[128] = "";
#ifndef WEIR_SANITIZED
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    pages[read(file, pages, sizeof pages - 1) > 0 ? sizeof pages - 1 : 0] = '\0';
    close(file);
#endif
    return strtoull(strchrnul(pages, ' '), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

bool budget_bears(const struct weir_memory *account, size_t growth)
{
    while (!account->budget)
        account = account->parent;
    struct memory_budget *budget = account->budget;
    if ((int64_t)count_add(&budget->credit, -growth) > 0)
        return true;
    size_t resident = resident_bytes(), max = budget->bytes + RESIDENT_LEEWAY, used = memory_used(account);
    if (resident > budget->bytes + SHRINK_LEEWAY)
        block_pool_shrink(account->host->pool);
    if (resident && resident + growth > max) {
        block_pool_trim(account->host->pool);
        resident = resident_bytes();
    }
    bool fits = !resident || resident + growth <= max;
    if (!fits && budget->plan_bytes + used > budget->bytes + COUNTED_LEEWAY) {
        count_raise(&budget->overrun, used);
        return false;
    }
    budget->credit = fits && resident ? MAX((max - resident - growth) / 2, MIN_CREDIT) : FOREIGN_CREDIT;
    return true;
}

bool fail_outgrown(const struct weir_memory *account, size_t for_rows, struct weir_error *error)
{
    const struct memory_budget *budget = budget_of(account);
    return weir_fail(
        error,
        "the flow's columns, components or values are too much for the memory budget of %s; run with --memory %zuMB",
        weir_size_label(budget->bytes).text,
        advised_megabytes(budget, fixed_bytes(budget) + for_rows - MIN(for_rows, budget->ample)));
}

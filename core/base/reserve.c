#include "base/reserve.h"

#include "weir/text.h"

/* Of the 32 MB that the process may have beyond its budget: how much reservations may count on, and a single row. */
#define RESERVED_LEEWAY (10 * MEGABYTE)
#define ROW_LEEWAY (14 * MEGABYTE)

/* Rows keep this much however much is reserved; and advice leaves them enough to move at a fair speed. */
#define LEAST_FOR_ROWS (2 * MEGABYTE)
#define ADVISED_FOR_ROWS (16 * MEGABYTE)

static struct memory_budget *budget_of(const struct weir_memory *account)
{
    while (account && !account->budget)
        account = account->parent;
    return account ? account->budget : NULL;
}

static size_t fixed_bytes(const struct memory_budget *budget)
{
    return MAX(budget->foreseen, count_read(&budget->reserved));
}

size_t budget_for_rows(const struct memory_budget *budget)
{
    size_t fixed = MIN(fixed_bytes(budget), budget->bytes);
    return MAX(budget->bytes - fixed, MIN(budget->bytes, LEAST_FOR_ROWS));
}

static bool fail_past_budget(const struct memory_budget *budget, const char *what, size_t bytes, size_t needed,
                             struct weir_error *error)
{
    size_t megabytes = (needed + ADVISED_FOR_ROWS) / MEGABYTE + 1;
    return weir_fail(error, "%s takes %s, which is too much for the memory budget of %s; run with --memory %zuMB", what,
                     weir_size_label(bytes).text, weir_size_label(budget->bytes).text, megabytes);
}

bool fail_lacking_memory(const struct weir_memory *account, size_t bytes, const char *what, struct weir_error *error)
{
    const struct memory_budget *budget = budget_of(account);
    return budget &&
           fail_past_budget(budget, what, bytes, MAX(budget->foreseen, count_read(&budget->reserved) + bytes), error);
}

size_t memory_reservable(const struct weir_memory *account)
{
    const struct memory_budget *budget = budget_of(account);
    if (!budget)
        return SIZE_MAX;
    size_t most = budget->bytes + RESERVED_LEEWAY, reserved = count_read(&budget->reserved);
    return most - MIN(most, reserved);
}

bool memory_reserve(struct weir_memory *account, size_t bytes, const char *what, struct weir_error *error)
{
    struct memory_budget *budget = budget_of(account);
    if (budget && count_add(&budget->reserved, bytes) > budget->bytes + RESERVED_LEEWAY) {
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

size_t memory_most_row_bytes(const struct weir_memory *account)
{
    const struct memory_budget *budget = budget_of(account);
    if (!budget)
        return SIZE_MAX;
    size_t most = budget->bytes + ROW_LEEWAY;
    return (most - MIN(fixed_bytes(budget), budget->bytes + RESERVED_LEEWAY)) / budget->row_copies;
}

bool fail_large_row(const struct weir_memory *account, size_t row_bytes, const char *what, struct weir_error *error)
{
    const struct memory_budget *budget = budget_of(account);
    return budget &&
           fail_past_budget(budget, what, row_bytes, fixed_bytes(budget) + row_bytes * budget->row_copies, error);
}

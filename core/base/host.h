/* What all memory and file calls share: accounts of memory, a count of open files, and the faults that tests inject. */
#pragma once

#include "base/counter.h"
#include "weir/memory.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define KILOBYTE ((size_t)1 << 10)
#define MEGABYTE ((size_t)1 << 20)
#define HUGE_PAGE (2 * MEGABYTE)

struct weir_memory {
    struct weir_host *host;
    struct weir_memory *parent;
    shared_count used, peak;
    struct memory_budget *budget; /* on a run's account only; see reserve.h */
};

/* Makes the operation numbered `fail_at` (from 1) fail, and with `lasting` all after it. 0 is off. */
struct fault_plan {
    atomic_uint_fast64_t operations;
    uint64_t fail_at;
    bool lasting;
};

struct weir_host {
    struct weir_memory memory;
    struct block_pool *pool;
    struct fault_plan memory_faults, file_faults;
    atomic_int open_files;
    bool portable;             /* for tests: take the portable path even where there is a vector one */
    uint64_t pretended_memory; /* for tests: how much the machine has, unless 0 */
};

/* An account must outlive its blocks. */
void memory_open_account(struct weir_memory *account, struct weir_memory *parent);

static inline size_t memory_used(const struct weir_memory *account)
{
    return count_read(&account->used);
}

/* Counts memory outside blocks; see also memory_reserve. A negative amount, converted, gives it back. */
void memory_charge(struct weir_memory *account, size_t bytes);
/* What a block is charged. */
size_t memory_block_size(const void *block);
size_t arena_bytes(const struct weir_arena *arena);
/* Resizes a block on the account that it has. */
void *memory_resize_block(void *block, size_t bytes);

static inline bool fault_strikes(struct fault_plan *plan)
{
    if (!plan->fail_at)
        return false;
    uint64_t operation = atomic_fetch_add(&plan->operations, 1) + 1;
    return operation == plan->fail_at || (plan->lasting && operation > plan->fail_at);
}

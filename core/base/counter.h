/* Figures that several threads keep without a lock. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef _Atomic uint64_t shared_count;

static inline uint64_t count_read(const shared_count *count)
{
    return atomic_load_explicit(count, memory_order_relaxed);
}

/* A negative amount, converted, subtracts. Returns the new count. */
static inline uint64_t count_add(shared_count *count, uint64_t amount)
{
    return atomic_fetch_add_explicit(count, amount, memory_order_relaxed) + amount;
}

static inline void count_raise(shared_count *count, uint64_t value)
{
    uint64_t seen = count_read(count);
    while (seen < value && !atomic_compare_exchange_weak(count, &seen, value))
        continue;
}

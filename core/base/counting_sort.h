#pragma once

#include <stddef.h>
#include <stdint.h>

/* The middle step of a counting sort: turns each bucket's count into where the bucket starts, and returns the largest
 * count. Placing the items then moves each start on to that of the next bucket. */
static inline uint32_t counts_to_starts(uint32_t *buckets, size_t bucket_count)
{
    uint32_t start = 0, largest = 0;
    for (size_t bucket = 0; bucket < bucket_count; bucket++) {
        uint32_t count = buckets[bucket];
        buckets[bucket] = start;
        start += count;
        largest = count > largest ? count : largest;
    }
    return largest;
}

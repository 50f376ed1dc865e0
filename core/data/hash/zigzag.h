/* Numbers in as few bytes as they need. */
#pragma once

#include <stdint.h>

/* Moves the sign to the lowest bit, so that small negative numbers are short too. */
static inline uint64_t zigzag_encode(uint64_t word)
{
    return word << 1 ^ -(word >> 63);
}

static inline uint64_t zigzag_decode(uint64_t word)
{
    return word >> 1 ^ -(word & 1);
}

/* 0 needs none. */
static inline unsigned significant_bytes(uint64_t number)
{
    return (71 - (unsigned)__builtin_clzll(number | 1)) / 8 - (number == 0);
}

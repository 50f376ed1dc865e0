/* Random numbers by position: the same seed and position always give the same number. */
#pragma once

#include "data/values/value.h"

/* The SplitMix64 sequence. For one seed, no two positions give the same number. */
static inline uint64_t random_at(uint64_t seed, uint64_t position)
{
    uint64_t bits = seed + (position + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* Scales random bits down to a number below `bound`. */
static inline uint64_t random_scaled(uint64_t bits, uint64_t bound)
{
    return (uint64_t)(((uint128)bits * bound) >> 64);
}

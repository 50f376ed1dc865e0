/* Vector code is compiled for AVX2 function by function, and chosen at run time. */
#pragma once

#include <stdbool.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#if defined(__x86_64__)
#include <immintrin.h>

#define HAVE_AVX2 1
#define AVX2_CODE __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))

static inline bool cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
}
#else
#define HAVE_AVX2 0
#define AVX2_CODE

static inline bool cpu_has_avx2(void)
{
    return false;
}
#endif

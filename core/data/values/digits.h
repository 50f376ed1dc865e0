/* Eight characters at a time in a 64-bit word, the first in its lowest byte. */
#pragma once

#include "data/values/value.h"
#include "data/values/vectors.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "weir needs a little-endian machine");

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))
#define EIGHT_ZEROS EACH_BYTE('0')
#define TEN_TO_THE_8 UINT64_C(100000000)

/* 10 to the power of 0 to 19. */
extern const uint64_t small_powers_of_ten[20];

ALWAYS_INLINE uint64_t load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

ALWAYS_INLINE void store_word(char *bytes, uint64_t word)
{
    memcpy(bytes, &word, sizeof word);
}

/* The top bit of each byte that equals `byte`. */
ALWAYS_INLINE uint64_t bytes_equal_to(uint64_t word, char byte)
{
    uint64_t differences = word ^ EACH_BYTE(byte);
    return ~(((differences & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f)) | differences) & EACH_BYTE(0x80);
}

/* The top bit of the first byte that is above 9, and perhaps of later ones. */
ALWAYS_INLINE uint64_t bytes_above_nine(uint64_t digits)
{
    return ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
}

/* Eight bytes of 0 to 9 as one number: neighbours are joined into pairs, then into fours, then into one. */
ALWAYS_INLINE uint64_t number_of_digits(uint64_t digits)
{
    uint64_t pairs = (digits * (1 + (10 << 8)) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (pairs * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return fours * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* Splits each 16-bit lane, below 100, into its two digits. */
ALWAYS_INLINE uint64_t digits_of_pairs(uint64_t pairs)
{
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (pairs - tens * 10) << 8;
}

/* The reverse of number_of_digits, for a number below TEN_TO_THE_8. */
ALWAYS_INLINE uint64_t digits_of_number(uint64_t number)
{
    uint64_t high = (uint32_t)number / 10000, fours = high | (number - high * 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    return digits_of_pairs(hundreds | (fours - hundreds * 100) << 16);
}

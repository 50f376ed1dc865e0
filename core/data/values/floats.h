/* Exact conversions between floats and decimal digits. Neither depends on the locale. */
#pragma once

#include "data/values/value.h"

/* The float nearest to digits × 10^exponent. */
double float_from_digits(uint64_t digits, int exponent);
/* The same for any number of digit characters, up to FLOAT_MAX_DIGITS. */
double float_from_long_digits(const char *digits, size_t count, int exponent);

/* More digits than can decide between two floats. */
#define FLOAT_MAX_DIGITS 800

struct float_digits {
    uint64_t digits;
    int exponent;
};

/* The fewest digits that read back as `magnitude`, which is finite and above zero; of those, the nearest. */
struct float_digits float_to_digits(double magnitude);
/* The same, perhaps with zeros at the end. From 1e-10 to 1e40 those make it 16 or 17 digits. */
struct float_digits float_to_padded_digits(double magnitude);

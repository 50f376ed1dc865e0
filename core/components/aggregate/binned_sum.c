#include "components/aggregate/binned_sum.h"

#include "base/host.h"

#include <math.h>

enum { BIN_BITS = 64, FRACTION_BITS = 52, EXPONENT_MASK = 0x7ff, FLOAT_BIAS = 1075 };
enum { PLUS_INFINITY = 1, MINUS_INFINITY = 2 };

/* A number's size over two bins, the higher of which is `top`. The lowest top is 1. */
struct term {
    uint128 size;
    uint32_t top, infinite;
    bool negative;
};

static inline struct term term_of_float(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    uint64_t exponent = bits >> FRACTION_BITS & EXPONENT_MASK, one = UINT64_C(1) << FRACTION_BITS;
    if (exponent == EXPONENT_MASK)
        return (struct term){.infinite = (real < 0 ? 0 : PLUS_INFINITY) | (real > 0 ? 0 : MINUS_INFINITY)};
    uint64_t digits = (bits & (one - 1)) | (exponent ? one : 0), place = MAX(exponent, 1);
    return (struct term){(uint128)digits << place % BIN_BITS, (uint32_t)(place / BIN_BITS + 1), 0, bits >> 63};
}

static inline struct term term_at(const struct column *column, uint32_t row)
{
    if (column->storage == STORE_DOUBLE)
        return term_of_float(column->reals[row]);
    int128 number = column->storage == STORE_INT128 ? column->wides[row] : column->integers[row];
    return (struct term){(uint128)(number < 0 ? -number : number), 1, 0, number < 0};
}

static void lower_bins(loose_int128 *bins, size_t count, size_t by)
{
    for (size_t bin = count; bin--;)
        bins[bin] = bin >= by ? bins[bin - by] : 0;
}

/* Makes room for terms up to `top`, and gives how many bins lie above theirs. `squares` may be NULL. */
static inline size_t raise_top(struct binned_sum *sum, loose_int128 *squares, uint32_t top)
{
    if (top > sum->top) {
        lower_bins(sum->bins, SUM_BINS, top - sum->top);
        if (squares)
            lower_bins(squares, SQUARE_BINS, 2 * (size_t)(top - sum->top));
        sum->top = top;
    }
    return sum->top - top;
}

static inline void add_term(struct binned_sum *sum, size_t bin, struct term term)
{
    int128 high = (int128)(term.size >> BIN_BITS), low = (uint64_t)term.size, flip = -(int128)term.negative;
    sum->infinite |= term.infinite;
    if (bin < SUM_BINS)
        sum->bins[bin] += (high ^ flip) - flip;
    if (bin + 1 < SUM_BINS)
        sum->bins[bin + 1] += (low ^ flip) - flip;
}

void binned_sums_add(char *const *records, size_t offset, const struct column *column, const uint32_t *rows,
                     uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct binned_sum *sum = (struct binned_sum *)(records[i] + offset);
        struct term term = term_of_float(column->reals[rows[i]]);
        add_term(sum, raise_top(sum, NULL, term.top), term);
    }
}

/* Adds a product to a bin and the one above it, as far as they are among the first `count`. */
static inline void add_product(loose_int128 *bins, size_t count, size_t bin, uint64_t left, uint64_t right, int times)
{
    uint128 product = (uint128)left * right;
    if (bin - 1 < count)
        bins[bin - 1] += (int128)(product >> BIN_BITS) * times;
    if (bin < count)
        bins[bin] += (int128)(uint64_t)product * times;
}

void moments_add(char *const *records, size_t offset, const struct column *column, const uint32_t *rows, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct moments *moments = (struct moments *)(records[i] + offset);
        struct term term = term_at(column, rows[i]);
        size_t bin = raise_top(&moments->sum, moments->squares, term.top);
        uint64_t high = (uint64_t)(term.size >> BIN_BITS), low = (uint64_t)term.size;
        add_term(&moments->sum, bin, term);
        add_product(moments->squares, SQUARE_BINS, 2 * bin + 1, high, high, 1);
        add_product(moments->squares, SQUARE_BINS, 2 * bin + 2, high, low, 2);
        add_product(moments->squares, SQUARE_BINS, 2 * bin + 3, low, low, 1);
    }
}

void binned_sum_combine(struct binned_sum *sum, const struct binned_sum *other)
{
    sum->infinite |= other->infinite;
    for (size_t above = raise_top(sum, NULL, other->top), bin = above; bin < SUM_BINS; bin++)
        sum->bins[bin] += other->bins[bin - above];
}

void moments_combine(struct moments *moments, const struct moments *other)
{
    size_t above = 2 * raise_top(&moments->sum, moments->squares, other->sum.top);
    for (size_t bin = above; bin < SQUARE_BINS; bin++)
        moments->squares[bin] += other->squares[bin - above];
    binned_sum_combine(&moments->sum, &other->sum);
}

/* Writes the size of the bins' total as `count` + 1 words, from the highest. Returns whether it is negative. */
static bool carry_bins(const loose_int128 *bins, size_t count, uint64_t *words)
{
    for (int sign = 1;; sign = -1) {
        int128 carry = 0;
        for (size_t bin = count; bin--; carry >>= BIN_BITS) {
            carry += bins[bin] * sign;
            words[bin + 1] = (uint64_t)carry;
        }
        words[0] = (uint64_t)carry;
        if (carry >= 0)
            return sign < 0;
    }
}

static long double value_of_words(const uint64_t *words, size_t count)
{
    long double value = 0;
    for (size_t word = 0; word < count; word++)
        value = value * 0x1p64L + (long double)words[word];
    return value;
}

/* The power of two that the lowest bin stands for. */
static int lowest_place(const struct binned_sum *sum, bool of_floats)
{
    return ((int)sum->top - (SUM_BINS - 1)) * BIN_BITS - (of_floats ? FLOAT_BIAS : 0);
}

long double binned_sum_value(const struct binned_sum *sum)
{
    if (sum->infinite)
        return sum->infinite == PLUS_INFINITY ? INFINITY : sum->infinite == MINUS_INFINITY ? -INFINITY : NAN;
    uint64_t words[SUM_BINS + 1];
    bool negative = carry_bins(sum->bins, SUM_BINS, words);
    long double size = ldexpl(value_of_words(words, WEIR_COUNT(words)), lowest_place(sum, true));
    return negative ? -size : size;
}

/* count * squares - sum * sum is worked out in full, since the two may agree in most of their digits. */
long double moments_deviation(const struct moments *moments, uint64_t count, struct weir_type type)
{
    enum { BINS = SQUARE_BINS + 2 };
    if (moments->sum.infinite)
        return NAN;
    uint64_t sum[SUM_BINS + 1], squares[SQUARE_BINS + 1], words[BINS + 1];
    loose_int128 spread[BINS] = {0};
    carry_bins(moments->sum.bins, SUM_BINS, sum);
    carry_bins(moments->squares, SQUARE_BINS, squares);
    for (size_t i = 0; i < WEIR_COUNT(squares); i++)
        add_product(spread, BINS, i + 1, squares[i], count, 1);
    for (size_t i = 0; i < WEIR_COUNT(sum); i++)
        for (size_t j = 0; j < WEIR_COUNT(sum); j++)
            add_product(spread, BINS, i + j + 1, sum[i], sum[j], -1);
    carry_bins(spread, BINS, words);
    long double variance = value_of_words(words, WEIR_COUNT(words)) / ((long double)count * (long double)(count - 1));
    return ldexpl(sqrtl(variance), lowest_place(&moments->sum, type.kind == WEIR_FLOAT)) /
           (long double)power_of_ten(type.scale);
}

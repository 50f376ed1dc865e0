/* Sums that are the same in whatever order their terms come, even of floats.
 *
 * The binary places are divided into fixed bins of 64. A term is cut at their borders, and each piece is added to its
 * bin without rounding. Only the highest bins in use are kept: that loses nothing of exact numbers, and of floats only
 * what is over 64 places below the last one of the largest term. All zero is an empty sum. */
#pragma once

#include "data/columns/column.h"

/* Records are aligned to 8 bytes only. */
typedef int128 loose_int128 __attribute__((aligned(8)));

enum { SUM_BINS = 3, SQUARE_BINS = 2 * SUM_BINS };

struct binned_sum {
    uint32_t top;      /* the number of bins[0], from which they fall */
    uint32_t infinite; /* a bit for each sign; both for NaN */
    loose_int128 bins[SUM_BINS];
};

/* What a standard deviation is worked out from. */
struct moments {
    struct binned_sum sum;
    loose_int128 squares[SQUARE_BINS];
};

/* These add rows[i] of a column of numbers to the state at `offset` in records[i]. The first takes only floats. */
void binned_sums_add(char *const *records, size_t offset, const struct column *column, const uint32_t *rows,
                     uint32_t count);
void moments_add(char *const *records, size_t offset, const struct column *column, const uint32_t *rows,
                 uint32_t count);

void binned_sum_combine(struct binned_sum *sum, const struct binned_sum *other);
void moments_combine(struct moments *moments, const struct moments *other);

long double binned_sum_value(const struct binned_sum *sum);
/* Of a sample of two or more values. */
long double moments_deviation(const struct moments *moments, uint64_t count, struct weir_type type);

#include "io/text/destination/vector_format.h"

#include "data/values/calendar.h"
#include "data/values/digits.h"

#if HAVE_AVX2
/* Each stage is a loop of its own over the tile: one long loop is slower, as each stage waits for the one before. */
struct lanes {
    __m256i digits[FORMAT_TILE_ROWS / 4], negative[FORMAT_TILE_ROWS / 4];
    size_t count;
};

/* Takes off the signs, and splits each magnitude into two numbers of four digits. False if any is above `max`. */
AVX2_CODE ALWAYS_INLINE bool split_into_fours(struct lanes *lanes, const int64_t *integers, size_t rows, uint64_t max)
{
    __m256i beyond = _mm256_setzero_si256();
    lanes->count = (rows + 3) / 4;
    for (size_t index = 0; index < lanes->count; index++) {
        __m256i values = _mm256_loadu_si256((const __m256i *)integers + index);
        if (UNLIKELY(4 * index + 4 > rows))
            values = _mm256_and_si256(values,
                                      _mm256_cmpgt_epi64(_mm256_set1_epi64x(rows % 4), _mm256_setr_epi64x(0, 1, 2, 3)));
        __m256i negative = lanes->negative[index] = _mm256_cmpgt_epi64(_mm256_setzero_si256(), values);
        __m256i magnitudes = _mm256_abs_epi32(values);
        __m256i high = _mm256_srli_epi64(_mm256_mul_epu32(magnitudes, _mm256_set1_epi64x(3518437209)), 45);
        __m256i low = _mm256_sub_epi32(magnitudes, _mm256_madd_epi16(high, _mm256_set1_epi64x(10000)));
        lanes->digits[index] = _mm256_or_si256(high, _mm256_slli_epi64(low, 32));
        __m256i limit = _mm256_add_epi64(_mm256_set1_epi64x((int64_t)max), negative);
        beyond = _mm256_or_si256(beyond, _mm256_cmpgt_epi64(_mm256_xor_si256(values, negative), limit));
    }
    return _mm256_testz_si256(beyond, beyond);
}

/* The rest of digits_of_number. */
AVX2_CODE ALWAYS_INLINE void split_into_digits(struct lanes *lanes)
{
    __m256i carry = _mm256_set1_epi16(10 * 256 - 1);
    __asm__("" : "+x"(carry)); /* compilers would multiply by this in a slower series of shifts */
    for (size_t index = 0; index < lanes->count; index++) {
        __m256i fours = lanes->digits[index];
        __m256i hundreds = _mm256_srli_epi16(_mm256_mulhi_epu16(fours, _mm256_set1_epi32(5243)), 3);
        __m256i rest = _mm256_sub_epi32(fours, _mm256_madd_epi16(hundreds, _mm256_set1_epi32(100)));
        __m256i pairs = _mm256_or_si256(hundreds, _mm256_slli_epi32(rest, 16));
        __m256i tens = _mm256_mulhi_epu16(pairs, _mm256_set1_epi16(6554));
        lanes->digits[index] = _mm256_sub_epi16(_mm256_slli_epi16(pairs, 8), _mm256_mullo_epi16(tens, carry));
    }
}

/* Moves the whole digits one place to the front, over a leading zero. */
AVX2_CODE ALWAYS_INLINE void make_room_for_mark(struct lanes *lanes, unsigned scale)
{
    __m256i whole = _mm256_set1_epi64x((int64_t)(UINT64_MAX >> 8 * scale));
    for (size_t index = 0; index < lanes->count; index++)
        lanes->digits[index] = _mm256_or_si256(_mm256_andnot_si256(whole, lanes->digits[index]),
                                               _mm256_srli_epi64(_mm256_and_si256(whole, lanes->digits[index]), 8));
}

/* Below the lowest bit, only a leading zero has the bit worth 8. A negative number keeps one, to become its sign; false
 * if it has none. */
AVX2_CODE ALWAYS_INLINE bool drop_leading_zeros(struct short_numbers *out, const struct lanes *lanes, unsigned scale)
{
    const unsigned units_at = 8 * (scale ? 6 - scale : 7);
    const uint64_t to_mark = scale ? (uint64_t)('0' - '.') << (units_at + 8) : 0;
    const __m256i characters = _mm256_set1_epi64x((int64_t)(EIGHT_ZEROS - to_mark));
    __m256i any_unused = _mm256_setzero_si256();
    for (size_t index = 0; index < lanes->count; index++) {
        __m256i digits = lanes->digits[index], negative = lanes->negative[index];
        __m256i shown = _mm256_or_si256(digits, _mm256_set1_epi64x(INT64_C(1) << units_at));
        __m256i below = _mm256_andnot_si256(shown, _mm256_add_epi64(shown, _mm256_set1_epi64x(-1)));
        __m256i zero_bits = _mm256_sad_epu8(_mm256_and_si256(below, _mm256_set1_epi8(8)), _mm256_setzero_si256());
        __m256i unused_bits = _mm256_add_epi64(zero_bits, _mm256_slli_epi64(negative, 3));
        __m256i words = _mm256_srlv_epi64(_mm256_or_si256(digits, characters), unused_bits);
        words = _mm256_sub_epi64(words, _mm256_and_si256(negative, _mm256_set1_epi64x('0' - '-')));
        _mm256_storeu_si256((__m256i *)out->words + index, words);
        _mm256_storeu_si256((__m256i *)out->lengths + index,
                            _mm256_sub_epi64(_mm256_set1_epi64x(8), _mm256_srli_epi64(unused_bits, 3)));
        any_unused = _mm256_or_si256(any_unused, unused_bits);
    }
    return _mm256_movemask_pd(_mm256_castsi256_pd(any_unused)) == 0;
}

AVX2_CODE bool vector_format_numbers(struct short_numbers *out, const struct column *column, size_t rows,
                                     unsigned scale)
{
    struct lanes lanes;
    if (scale > 6 || !split_into_fours(&lanes, column->integers, rows, small_powers_of_ten[scale ? 7 : 8] - 1))
        return false;
    split_into_digits(&lanes);
    if (scale > 0)
        make_room_for_mark(&lanes, scale);
    if (!drop_leading_zeros(out, &lanes, scale))
        return false;
    const uint8_t *restrict nulls = column->nulls;
    for (size_t row = 0; nulls && row < rows; row++)
        out->lengths[row] &= -(uint64_t)!nulls[row];
    return true;
}
#else
bool vector_format_numbers(struct short_numbers *out, const struct column *column, size_t rows, unsigned scale)
{
    (void)out, (void)column, (void)rows, (void)scale;
    return false;
}
#endif

/* Two numbers below 100 as four digits. */
ALWAYS_INLINE uint32_t four_digits(uint32_t first, uint32_t second)
{
    uint32_t pairs = first | second << 16, tens = (pairs * 103 >> 10) & 0x000f000f;
    return tens | (pairs - tens * 10) << 8 | 0x30303030;
}

/* The loops keep to 32 bits, in which the compiler makes vector code of them. */
AVX2_CODE bool vector_format_datetimes(struct datetime_pieces *out, const int64_t *values, size_t rows, bool has_time)
{
    enum { SECONDS_PER_DAY = 86400 };
    int32_t days[FORMAT_TILE_ROWS];
    uint32_t seconds[FORMAT_TILE_ROWS] = {0};
    uint64_t fractions = 0;
    for (size_t row = 0; !has_time && row < rows; row++)
        days[row] = (int32_t)values[row];
    for (size_t row = 0; has_time && row < rows; row++) {
        uint64_t ticks = (uint64_t)(values[row] - FIRST_DAY * TICKS_PER_DAY);
        uint64_t all_seconds = ticks / TICKS_PER_SECOND, all_days = all_seconds / SECONDS_PER_DAY;
        fractions |= ticks - all_seconds * TICKS_PER_SECOND;
        days[row] = (int32_t)((int64_t)all_days + FIRST_DAY);
        seconds[row] = (uint32_t)(all_seconds - all_days * SECONDS_PER_DAY);
    }
    for (size_t row = 0; !fractions && row < rows; row++) {
        struct civil_date date = civil_from_days(days[row]);
        uint32_t century = date.year * 5243 >> 19, minutes = (seconds[row] >> 2) * 34953 >> 19,
                 hour = minutes * 1093 >> 16;
        uint32_t month_day = four_digits(date.month, date.day), hour_minute = four_digits(hour, minutes - 60 * hour);
        out->pieces[0][row] = four_digits(century, date.year - 100 * century);
        out->pieces[1][row] = '-' | (month_day & 0xffff) << 8 | '-' << 24;
        out->pieces[2][row] = month_day >> 16 | ' ' << 16 | hour_minute << 24;
        out->pieces[3][row] = (hour_minute >> 8 & 0xff) | ':' << 8 | (hour_minute & 0xffff0000);
        out->pieces[4][row] = ':' | four_digits(seconds[row] - 60 * minutes, 0) << 8;
    }
    return !fractions;
}

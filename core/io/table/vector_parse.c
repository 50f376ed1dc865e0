/* Each 128-bit half of a vector holds the first 16 bytes of one cell. A group's cells 0 and 2 share one vector, and
 * 1 and 3 another, so that packing the two leaves the four in order. */
#include "io/table/vector_parse.h"

#include "base/host.h"

#if HAVE_AVX2
#define BOTH_HALVES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)
#define VECTOR_INLINE AVX2_CODE ALWAYS_INLINE

enum { MAX_DIGITS = 16, DATE_LENGTH = 10, TIMESTAMP_LENGTH = 19, ZERO = -1 /* in a shuffle */ };

VECTOR_INLINE __m256i load_two_cells(const char *text, const uint32_t *starts)
{
    return _mm256_loadu2_m128i((const __m128i *)(text + starts[2]), (const __m128i *)(text + starts[0]));
}

VECTOR_INLINE __m256i load_lengths(const struct cell_places *places, size_t group)
{
    return _mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)(places->lengths + group * GROUP_CELLS)));
}

/* Each two digits as a 16-bit number. */
VECTOR_INLINE __m256i join_digits(__m256i digits)
{
    return _mm256_maddubs_epi16(digits, _mm256_set1_epi16(10 | 1 << 8));
}

struct numeral_form {
    __m256i sources; /* for each of the 16 digits at the type's scale, how far from the mark it is written */
    __m256i mark, max_fraction_digits, max_whole_digits, ambiguous_digits;
};

struct two_numerals {
    __m256i fours; /* each four digits as a 32-bit number */
    __m256i minus; /* all ones in the first byte of one that is negative */
    __m256i faults;
};

/* `lengths` has each cell's length in all 16 of its bytes. */
VECTOR_INLINE struct two_numerals read_two_numerals(__m256i text, __m256i lengths, const struct numeral_form *form,
                                                    bool has_fraction)
{
    const __m256i places = BOTH_HALVES(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m256i zero = _mm256_setzero_si256(), is_first = _mm256_cmpeq_epi8(places, zero);
    __m256i to_end = _mm256_subs_epu8(lengths, places), mark_place = lengths, faults = zero;
    __m256i digits =
        _mm256_andnot_si256(_mm256_cmpeq_epi8(to_end, zero), _mm256_xor_si256(text, _mm256_set1_epi8('0')));
    __m256i minus = _mm256_and_si256(_mm256_cmpeq_epi8(digits, _mm256_set1_epi8('-' ^ '0')), is_first);
    __m256i not_digits = minus;
    if (has_fraction) {
        /* With two marks this is nonsense, but then one of them is left among the digits as a fault. */
        __m256i marks = _mm256_cmpeq_epi8(digits, form->mark);
        __m256i sums = _mm256_sad_epu8(_mm256_and_si256(marks, to_end), zero);
        __m256i tail = _mm256_shuffle_epi8(_mm256_add_epi8(sums, _mm256_bsrli_epi128(sums, 8)), zero);
        __m256i fraction_digits = _mm256_subs_epu8(tail, _mm256_set1_epi8(1));
        mark_place = _mm256_sub_epi8(lengths, tail);
        not_digits = _mm256_or_si256(minus, _mm256_and_si256(marks, _mm256_cmpeq_epi8(places, mark_place)));
        faults = _mm256_or_si256(_mm256_or_si256(_mm256_subs_epu8(fraction_digits, form->max_fraction_digits),
                                                 _mm256_subs_epu8(mark_place, form->max_whole_digits)),
                                 _mm256_cmpeq_epi8(fraction_digits, form->ambiguous_digits));
    }
    /* A sign or a mark may stand anywhere but last. */
    not_digits = _mm256_andnot_si256(_mm256_cmpeq_epi8(to_end, _mm256_set1_epi8(1)), not_digits);
    digits = _mm256_andnot_si256(not_digits, digits);
    faults = _mm256_or_si256(faults, _mm256_subs_epu8(digits, _mm256_set1_epi8(9)));
    /* A shuffle gives 0 for a source with its top bit set, which this leaves on all but 0 to 15. */
    __m256i sources = _mm256_adds_epu8(_mm256_add_epi8(form->sources, mark_place), _mm256_set1_epi8(0x70));
    __m256i pairs = join_digits(_mm256_shuffle_epi8(digits, sources));
    return (struct two_numerals){_mm256_madd_epi16(pairs, _mm256_set1_epi32(100 | 1 << 16)), minus, faults};
}

VECTOR_INLINE struct numeral_form numeral_form_of(struct weir_type type, struct fraction_style fractions)
{
    int8_t sources[MAX_DIGITS];
    for (int digit = 0, whole = MAX_DIGITS - type.scale; digit < MAX_DIGITS; digit++)
        sources[digit] = (int8_t)(digit - whole + (digit >= whole));
    return (struct numeral_form){
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)sources)),
        _mm256_set1_epi8((char)(fractions.mark ^ '0')), _mm256_set1_epi8((char)(fractions.is_unknown ? 0 : type.scale)),
        _mm256_set1_epi8((char)(MAX_DIGITS - type.scale)), _mm256_set1_epi8((char)fractions.ambiguous_digits)};
}

VECTOR_INLINE uint64_t read_numerals(const struct cell_places *places, struct weir_type type,
                                     struct fraction_style fractions, int64_t *values, bool has_fraction)
{
    const struct numeral_form form = numeral_form_of(type, fractions);
    const __m256i zero = _mm256_setzero_si256(),
                  max = _mm256_set1_epi64x((int64_t)small_powers_of_ten[type.precision] - 1);
    const char *text = places->text;
    uint64_t unread = 0;
    for (size_t group = 0, groups = places->groups; group < groups; group++) {
        const uint32_t *starts = places->starts + group * GROUP_CELLS;
        __m256i lengths = load_lengths(places, group);
        struct two_numerals even =
            read_two_numerals(load_two_cells(text, starts), _mm256_shuffle_epi8(lengths, zero), &form, has_fraction);
        struct two_numerals odd = read_two_numerals(
            load_two_cells(text, starts + 1), _mm256_shuffle_epi8(lengths, _mm256_set1_epi8(8)), &form, has_fraction);
        __m256i eights =
            _mm256_madd_epi16(_mm256_packus_epi32(even.fours, odd.fours), _mm256_set1_epi32(10000 | 1 << 16));
        __m256i magnitudes =
            _mm256_add_epi64(_mm256_mul_epu32(eights, _mm256_set1_epi64x(TEN_TO_THE_8)), _mm256_srli_epi64(eights, 32));
        __m256i negative = _mm256_cmpgt_epi64(_mm256_unpacklo_epi64(even.minus, odd.minus), zero);
        _mm256_storeu_si256((__m256i *)(values + group * GROUP_CELLS),
                            _mm256_sub_epi64(_mm256_xor_si256(magnitudes, negative), negative));
        __m256i faults = _mm256_or_si256(_mm256_or_si256(even.faults, odd.faults),
                                         _mm256_cmpgt_epi64(lengths, _mm256_set1_epi64x(MAX_DIGITS)));
        if (has_fraction)
            faults = _mm256_or_si256(faults, _mm256_cmpgt_epi64(magnitudes, max));
        if (UNLIKELY(!_mm256_testz_si256(faults, faults)))
            unread |= UINT64_C(1) << group;
    }
    return unread;
}

struct two_datetimes {
    __m256i fields; /* 16 bits each: century, year, month, day, hour, minute, second and 0 */
    __m256i faults; /* in the halves of the date and of the time, as the fields are */
};

VECTOR_INLINE struct two_datetimes read_two_datetimes(const char *text, const uint32_t *starts, char joiner,
                                                      bool has_time)
{
    enum { DIGIT = '0' };
    __m256i front = _mm256_xor_si256(load_two_cells(text, starts),
                                     BOTH_HALVES(DIGIT, DIGIT, DIGIT, DIGIT, '-', DIGIT, DIGIT, '-', DIGIT, DIGIT,
                                                 joiner, DIGIT, DIGIT, ':', DIGIT, DIGIT));
    __m256i digits =
        _mm256_shuffle_epi8(front, BOTH_HALVES(0, 1, 2, 3, 5, 6, 8, 9, 11, 12, 14, 15, ZERO, ZERO, ZERO, ZERO));
    __m256i faults = _mm256_shuffle_epi8(
        front, BOTH_HALVES(4, 7, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, 10, 13, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO));
    if (has_time) {
        __m256i back =
            _mm256_xor_si256(load_two_cells(text + 16, starts), _mm256_set1_epi32(':' | DIGIT << 8 | DIGIT << 16));
        digits = _mm256_or_si256(digits, _mm256_bslli_epi128(_mm256_srli_epi32(_mm256_slli_epi32(back, 8), 16), 12));
        faults = _mm256_or_si256(faults, _mm256_bslli_epi128(back, 15));
    }
    return (struct two_datetimes){join_digits(digits),
                                  _mm256_or_si256(faults, _mm256_subs_epu8(digits, _mm256_set1_epi8(9)))};
}

/* As days_from_civil, from each 64-bit lane's century, year, month and day. Leap days are left as faults. */
VECTOR_INLINE __m256i days_of_dates(__m256i fields, __m256i *faults)
{
    const __m256i one = _mm256_set1_epi64x(1), low_word = _mm256_set1_epi64x(0xffff);
    const __m256i month_lengths = BOTH_HALVES(0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0, 0, 0);
    __m256i year = _mm256_madd_epi16(fields, _mm256_set1_epi64x(100 | 1 << 16));
    __m256i month = _mm256_and_si256(_mm256_srli_epi64(fields, 32), low_word), day = _mm256_srli_epi64(fields, 48);
    __m256i last_day = _mm256_shuffle_epi8(month_lengths, _mm256_min_epu8(month, _mm256_set1_epi8(13)));
    *faults = _mm256_or_si256(*faults, _mm256_or_si256(_mm256_subs_epu16(day, last_day),
                                                       _mm256_subs_epu16(one, _mm256_min_epu16(day, year))));

    __m256i is_early = _mm256_cmpgt_epi64(_mm256_set1_epi64x(3), month);
    year = _mm256_add_epi64(year, is_early);
    month = _mm256_add_epi64(month, _mm256_and_si256(is_early, _mm256_set1_epi64x(12)));
    __m256i century = _mm256_srli_epi64(_mm256_mulhi_epu16(year, _mm256_set1_epi64x(5243)), 3);
    __m256i to_year =
        _mm256_add_epi64(_mm256_srli_epi64(_mm256_mul_epu32(year, _mm256_set1_epi64x(DAYS_PER_4_YEARS)), 2),
                         _mm256_sub_epi64(_mm256_srli_epi64(century, 2), century));
    /* (979 × month - 2919) / 32 is the days from March to the month. */
    __m256i to_month = _mm256_srli_epi64(
        _mm256_sub_epi64(_mm256_mul_epu32(month, _mm256_set1_epi64x(979)), _mm256_set1_epi64x(2919)), 5);
    return _mm256_add_epi64(_mm256_add_epi64(to_year, to_month),
                            _mm256_sub_epi64(day, _mm256_set1_epi64x(DAYS_BEFORE_EPOCH + 1)));
}

/* From each 64-bit lane's days, and its hour, minute and second. */
VECTOR_INLINE __m256i ticks_of_datetimes(__m256i days, __m256i fields, __m256i *faults)
{
    enum { TWOS_IN_A_DAY = 14 }; /* taken out, so that the rest fits 32 bits */
    *faults =
        _mm256_or_si256(*faults, _mm256_subs_epu16(fields, _mm256_set1_epi64x(23 | 59 << 16 | INT64_C(59) << 32)));
    __m256i parts = _mm256_madd_epi16(fields, _mm256_set1_epi64x(3600 | 60 << 16 | INT64_C(1) << 32));
    __m256i seconds = _mm256_add_epi32(parts, _mm256_srli_epi64(parts, 32));
    __m256i to_day =
        _mm256_slli_epi64(_mm256_mul_epi32(days, _mm256_set1_epi64x(TICKS_PER_DAY >> TWOS_IN_A_DAY)), TWOS_IN_A_DAY);
    return _mm256_add_epi64(to_day, _mm256_mul_epu32(seconds, _mm256_set1_epi64x(TICKS_PER_SECOND)));
}

VECTOR_INLINE uint64_t read_datetimes(const struct cell_places *places, int64_t *values, bool has_time)
{
    const char *text = places->text;
    char joiner = text[places->starts[0] + DATE_LENGTH] == 'T' ? 'T' : ' ';
    uint64_t unread = 0;
    for (size_t group = 0, groups = places->groups; group < groups; group++) {
        const uint32_t *starts = places->starts + group * GROUP_CELLS;
        __m256i lengths = load_lengths(places, group), is_empty = _mm256_cmpeq_epi64(lengths, _mm256_setzero_si256());
        struct two_datetimes even = read_two_datetimes(text, starts, joiner, has_time);
        struct two_datetimes odd = read_two_datetimes(text, starts + 1, joiner, has_time);
        __m256i faults =
            _mm256_or_si256(_mm256_unpacklo_epi64(even.faults, odd.faults),
                            _mm256_xor_si256(lengths, _mm256_set1_epi64x(has_time ? TIMESTAMP_LENGTH : DATE_LENGTH)));
        __m256i datetimes = days_of_dates(_mm256_unpacklo_epi64(even.fields, odd.fields), &faults);
        if (has_time) {
            faults = _mm256_or_si256(faults, _mm256_unpackhi_epi64(even.faults, odd.faults));
            datetimes = ticks_of_datetimes(datetimes, _mm256_unpackhi_epi64(even.fields, odd.fields), &faults);
        }
        _mm256_storeu_si256((__m256i *)(values + group * GROUP_CELLS), _mm256_andnot_si256(is_empty, datetimes));
        if (UNLIKELY(!_mm256_testc_si256(is_empty, faults)))
            unread |= UINT64_C(1) << group;
    }
    return unread;
}
#endif

AVX2_CODE uint64_t vector_parse(const struct cell_places *places, struct weir_type type,
                                struct fraction_style fractions, int64_t *values)
{
#if HAVE_AVX2
    if (type.kind == WEIR_INT)
        return read_numerals(places, type, fractions, values, false);
    if (type.kind == WEIR_DECIMAL && type.precision <= NARROW_PRECISION && type.scale < MAX_DIGITS)
        return read_numerals(places, type, fractions, values, true);
    if (type.kind == WEIR_DATE)
        return read_datetimes(places, values, false);
    if (type.kind == WEIR_TIMESTAMP)
        return read_datetimes(places, values, true);
#else
    (void)places, (void)type, (void)fractions, (void)values;
#endif
    return UINT64_MAX;
}

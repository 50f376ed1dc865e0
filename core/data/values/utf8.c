#include "data/values/digits.h"
#include "data/values/parse.h"

#include <utf8proc.h>

bool utf8_is_valid_portable(const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        if (length - at >= 8 && !(load_word(bytes + at) & EACH_BYTE(0x80))) {
            at += 8;
        } else if (!(bytes[at] & 0x80)) {
            at++;
        } else {
            utf8proc_int32_t code_point;
            utf8proc_ssize_t taken =
                utf8proc_iterate((const utf8proc_uint8_t *)bytes + at, (utf8proc_ssize_t)(length - at), &code_point);
            if (taken < 0)
                return false;
            at += (size_t)taken;
        }
    }
    return true;
}

#if HAVE_AVX2
/* Keiser and Lemire's method. Nearly every fault shows in the first twelve bits of two neighbouring bytes. Each of
 * those three nibbles looks up the faults that it could be part of, and a fault is there if all three agree. */
enum {
    CUT_SHORT = 1 << 0,  /* 11...... 0....... or 11...... 11...... */
    NO_LEAD = 1 << 1,    /* 0....... 10...... */
    OVERLONG_3 = 1 << 2, /* 11100000 100..... */
    TOO_HIGH = 1 << 3,   /* 11110100 and up, then 1001.... or 101..... */
    SURROGATE = 1 << 4,  /* 11101101 101..... */
    OVERLONG_2 = 1 << 5, /* 1100000. 10...... */
    BAD_FOUR = 1 << 6,   /* 11110000, or 11110101 and up, then 1000.... */
    TWO_TAILS = 1 << 7,  /* 10...... 10......, which is right only after a long lead */
    ANY_LOW = CUT_SHORT | NO_LEAD | TWO_TAILS,
    HIGH_LOW = ANY_LOW | TOO_HIGH | BAD_FOUR,
    ANY_TAIL = NO_LEAD | OVERLONG_2 | TWO_TAILS
};

// clang-format off
static const uint8_t faults_by_nibble[3][16] = {
    {NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD, NO_LEAD,
     TWO_TAILS, TWO_TAILS, TWO_TAILS, TWO_TAILS,
     CUT_SHORT | OVERLONG_2, CUT_SHORT, CUT_SHORT | OVERLONG_3 | SURROGATE, CUT_SHORT | TOO_HIGH | BAD_FOUR},
    {ANY_LOW | OVERLONG_2 | OVERLONG_3 | BAD_FOUR, ANY_LOW | OVERLONG_2, ANY_LOW, ANY_LOW,
     ANY_LOW | TOO_HIGH, HIGH_LOW, HIGH_LOW, HIGH_LOW,
     HIGH_LOW, HIGH_LOW, HIGH_LOW, HIGH_LOW, HIGH_LOW, HIGH_LOW | SURROGATE, HIGH_LOW, HIGH_LOW},
    {CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT,
     ANY_TAIL | OVERLONG_3 | BAD_FOUR, ANY_TAIL | OVERLONG_3 | TOO_HIGH,
     ANY_TAIL | SURROGATE | TOO_HIGH, ANY_TAIL | SURROGATE | TOO_HIGH,
     CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT}};
// clang-format on

AVX2_CODE ALWAYS_INLINE __m256i look_up(size_t table, __m256i nibbles)
{
    __m256i faults = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)faults_by_nibble[table]));
    return _mm256_shuffle_epi8(faults, _mm256_and_si256(nibbles, _mm256_set1_epi8(0x0f)));
}

AVX2_CODE ALWAYS_INLINE __m256i faults_in(__m256i previous, __m256i current)
{
    __m256i straddle = _mm256_permute2x128_si256(previous, current, 0x21);
    __m256i back_1 = _mm256_alignr_epi8(current, straddle, 15), back_2 = _mm256_alignr_epi8(current, straddle, 14),
            back_3 = _mm256_alignr_epi8(current, straddle, 13);
    __m256i faults = _mm256_and_si256(_mm256_and_si256(look_up(0, _mm256_srli_epi16(back_1, 4)), look_up(1, back_1)),
                                      look_up(2, _mm256_srli_epi16(current, 4)));
    __m256i after_long_lead = _mm256_or_si256(_mm256_subs_epu8(back_2, _mm256_set1_epi8(0xe0 - 0x80)),
                                              _mm256_subs_epu8(back_3, _mm256_set1_epi8(0xf0 - 0x80)));
    return _mm256_xor_si256(faults, _mm256_and_si256(after_long_lead, _mm256_set1_epi8((char)TWO_TAILS)));
}

AVX2_CODE static bool utf8_is_valid_avx2(const char *bytes, size_t length)
{
    __m256i faults = _mm256_setzero_si256(), previous = faults;
    size_t at = 0;
    /* Passing over plain ASCII pays only until the first other byte: after it, the branch is hard to predict. */
    while (length - at >= 32 && !_mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)(bytes + at))))
        at += 32;
    for (; length - at >= 32; at += 32) {
        __m256i current = _mm256_loadu_si256((const __m256i *)(bytes + at));
        faults = _mm256_or_si256(faults, faults_in(previous, current));
        previous = current;
    }
    char last[32] = {0};
    memcpy(last, bytes + at, length - at);
    faults = _mm256_or_si256(faults, faults_in(previous, _mm256_loadu_si256((const __m256i *)last)));
    return _mm256_testz_si256(faults, faults);
}
#endif

bool utf8_is_valid(const char *bytes, size_t length)
{
#if HAVE_AVX2
    if (length >= 32 && cpu_has_avx2())
        return utf8_is_valid_avx2(bytes, length);
#endif
    return utf8_is_valid_portable(bytes, length);
}

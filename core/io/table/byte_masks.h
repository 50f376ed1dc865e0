/* The bytes that matter to CSV among 64 of them, a bit for each. Code that uses these is written once, inline, and
 * compiled twice: with `vectors` true inside an AVX2_CODE function, and with it false. */
#pragma once

#include "base/host.h"
#include "data/values/digits.h"

struct byte_masks {
    uint64_t quotes, delimiters, line_ends;
};

static inline bool uses_vectors(const struct weir_memory *memory)
{
    return !memory->host->portable && cpu_has_avx2();
}

static inline struct byte_masks masks_portable(const char *text, char delimiter, char quote)
{
    /* Multiplying by this gathers the top bit of each byte into the top byte. */
    const uint64_t gather = UINT64_C(0x0002040810204081);
    struct byte_masks masks = {0};
    for (unsigned at = 0; at < 64; at += 8) {
        uint64_t word = load_word(text + at);
        masks.quotes |= (bytes_equal_to(word, quote) * gather >> 56) << at;
        masks.delimiters |= (bytes_equal_to(word, delimiter) * gather >> 56) << at;
        masks.line_ends |= ((bytes_equal_to(word, '\n') | bytes_equal_to(word, '\r')) * gather >> 56) << at;
    }
    return masks;
}

/* Each bit becomes the parity of the bits up to it, which for quotes is whether it stands inside them. */
static inline uint64_t running_parity_portable(uint64_t bits)
{
    for (unsigned distance = 1; distance < 64; distance *= 2)
        bits ^= bits << distance;
    return bits;
}

#if HAVE_AVX2
AVX2_CODE ALWAYS_INLINE uint64_t mask_of(__m256i low, __m256i high, char one, char other)
{
    __m256i first = _mm256_set1_epi8(one), second = _mm256_set1_epi8(other);
    low = _mm256_or_si256(_mm256_cmpeq_epi8(low, first), _mm256_cmpeq_epi8(low, second));
    high = _mm256_or_si256(_mm256_cmpeq_epi8(high, first), _mm256_cmpeq_epi8(high, second));
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

AVX2_CODE static inline struct byte_masks masks_avx2(const char *text, char delimiter, char quote)
{
    __m256i low = _mm256_loadu_si256((const __m256i *)text), high = _mm256_loadu_si256((const __m256i *)(text + 32));
    return (struct byte_masks){mask_of(low, high, quote, quote), mask_of(low, high, delimiter, delimiter),
                               mask_of(low, high, '\n', '\r')};
}

AVX2_CODE static inline uint64_t running_parity_avx2(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

AVX2_CODE static inline unsigned lowest_bit_avx2(uint64_t bits)
{
    return (unsigned)_tzcnt_u64(bits);
}

#define BY_PATH(vectors, on_avx2, portable) ((vectors) ? (on_avx2) : (portable))
#else
#define BY_PATH(vectors, on_avx2, portable) ((void)(vectors), (portable))
#endif

ALWAYS_INLINE struct byte_masks masks_at(const char *text, char delimiter, char quote, bool vectors)
{
    return BY_PATH(vectors, masks_avx2(text, delimiter, quote), masks_portable(text, delimiter, quote));
}

ALWAYS_INLINE uint64_t running_parity(uint64_t bits, bool vectors)
{
    return BY_PATH(vectors, running_parity_avx2(bits), running_parity_portable(bits));
}

/* Accepts 0, for which the answer means nothing. */
ALWAYS_INLINE unsigned lowest_bit(uint64_t bits, bool vectors)
{
    return BY_PATH(vectors, lowest_bit_avx2(bits), (unsigned)__builtin_ctzll(bits | UINT64_C(1) << 63));
}

/* The lowest `count` bits, or all of them. */
ALWAYS_INLINE uint64_t low_bits(size_t count)
{
    return ((UINT64_C(1) << (count & 63)) - 1) | -(uint64_t)(count >= 64);
}

/* Copies SHORT_TEXT bytes, whatever the length that is wanted. */
#define SHORT_TEXT 32

ALWAYS_INLINE void copy_short_text(char *to, const char *from)
{
    memcpy(to, from, SHORT_TEXT);
}

/* Copies at least 64 bytes, and whole multiples of that, so both sides need WEIR_BLOCK_SLACK. */
ALWAYS_INLINE void copy_in_lines(char *to, const char *from, size_t length)
{
    typedef char half_line __attribute__((vector_size(32), aligned(1), may_alias));
    size_t done = 0;
    do {
        *(half_line *)(to + done) = *(const half_line *)(from + done);
        *(half_line *)(to + done + 32) = *(const half_line *)(from + done + 32);
        done += 64;
    } while (done < length);
}

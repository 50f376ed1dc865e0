/* Counting, cutting and searching UTF-8, eight bytes at a time. The text must be followed by slack, as a column's is.
 * Broken UTF-8 gives odd results here, but never a read outside the text. */
#pragma once

#include "base/characters.h"
#include "data/values/digits.h"
#include "data/values/value.h"

#include <string.h>
#include <utf8proc.h>

/* The compiler maps this onto whatever vector instructions every processor of the target has. */
typedef uint8_t byte_vector __attribute__((vector_size(16)));

static inline byte_vector load_vector(const char *bytes)
{
    byte_vector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

static inline void store_vector(char *bytes, byte_vector vector)
{
    memcpy(bytes, &vector, sizeof vector);
}

/* Covers the first `length` bytes of a word, or all eight. */
static inline uint64_t first_bytes(size_t length)
{
    return length >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * length) - 1;
}

static inline struct span span_before(struct span text, size_t offset)
{
    return (struct span){text.bytes, offset};
}

static inline struct span span_after(struct span text, size_t offset)
{
    return (struct span){text.bytes + offset, text.length - offset};
}

static inline bool spans_equal(struct span left, struct span right)
{
    if (left.length != right.length || ((load_word(left.bytes) ^ load_word(right.bytes)) & first_bytes(left.length)))
        return false;
    return left.length <= 8 || memcmp(left.bytes + 8, right.bytes + 8, left.length - 8) == 0;
}

static inline bool span_is_ascii(struct span text)
{
    uint64_t seen = 0;
    size_t at = 0;
    for (; at + 8 <= text.length; at += 8)
        seen |= load_word(text.bytes + at);
    seen |= load_word(text.bytes + at) & first_bytes(text.length - at);
    return !(seen & EACH_BYTE(0x80));
}

static inline size_t count_continuations(uint64_t word)
{
    return (size_t)(((word & ~(word << 1)) >> 7 & EACH_BYTE(1)) * EACH_BYTE(1) >> 56);
}

static inline size_t count_characters(struct span text)
{
    size_t continuations = 0, at = 0;
    for (; at + 8 <= text.length; at += 8)
        continuations += count_continuations(load_word(text.bytes + at));
    return text.length - continuations -
           count_continuations(load_word(text.bytes + at) & first_bytes(text.length - at));
}

/* The bytes that the first `count` characters take. */
static inline size_t skip_characters(struct span text, uint64_t count)
{
    if (count >= text.length)
        return text.length;
    if (span_is_ascii(span_before(text, count)))
        return count;
    size_t at = 0;
    for (; at < text.length; at++)
        if (!is_continuation(text.bytes[at]) && count-- == 0)
            break;
    return at;
}

/* Decodes the first character of text that is not empty, and gives its size. A stray byte gives -1. */
static inline size_t first_character(struct span text, int32_t *character)
{
    *character = (unsigned char)text.bytes[0];
    if (*character < 0x80)
        return 1;
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)text.bytes, (utf8proc_ssize_t)text.length, character);
    return size > 0 ? (size_t)size : 1;
}

/* The offset of the first occurrence of `part`, which is not empty; or SIZE_MAX. Candidates must have the right first
 * and last byte. That is quadratic at worst, so long parts are left to the C library. */
static inline size_t find_span(struct span text, struct span part)
{
    if (part.length > text.length)
        return SIZE_MAX;
    if (part.length > 32) {
        const char *found = memmem(text.bytes, text.length, part.bytes, part.length);
        return found ? (size_t)(found - text.bytes) : SIZE_MAX;
    }
    uint64_t first = EACH_BYTE(part.bytes[0]), last = EACH_BYTE(part.bytes[part.length - 1]);
    size_t starts = text.length - part.length + 1;
    for (size_t base = 0; base < starts; base += 8) {
        const char *at = text.bytes + base;
        uint64_t candidates = bytes_equal_to((load_word(at) ^ first) | (load_word(at + part.length - 1) ^ last), 0);
        for (; candidates; candidates &= candidates - 1) {
            size_t offset = base + (size_t)__builtin_ctzll(candidates) / 8;
            if (offset >= starts)
                return SIZE_MAX;
            if (spans_equal((struct span){text.bytes + offset, part.length}, part))
                return offset;
        }
    }
    return SIZE_MAX;
}

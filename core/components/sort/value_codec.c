/* Every value begins with a word: a byte for its null flag and length, then that many bytes of a signed number, from
 * the lowest. For text that number is the length of the bytes that follow. A wide decimal is two words.
 * One length serves a whole strip, which costs less to find than each value's own. */
#include "components/sort/value_codec.h"

#include "base/host.h"
#include "components/sort/key_codec.h"
#include "data/columns/gather.h"

#include <endian.h>
#include <string.h>

enum { LENGTH_BITS = 4, LENGTH_MASK = (1 << LENGTH_BITS) - 1 };

/* A strip's first words; `room` is used if the column does not already have them as such. */
static const uint64_t *low_words(const struct column *column, uint32_t first, uint32_t rows, uint64_t *room)
{
    if (column->storage == STORE_BYTES)
        for (size_t row = 0; row < rows; row++)
            room[row] = column->offsets[first + row + 1] - column->offsets[first + row];
    else if (column->storage == STORE_INT128)
        for (size_t row = 0; row < rows; row++)
            room[row] = (uint64_t)column->wides[first + row];
    else if (column->storage == STORE_DOUBLE)
        memcpy(room, column->reals + first, rows * sizeof *room);
    else
        return (const uint64_t *)column->integers + first;
    return room;
}

/* What a wide decimal has beyond its first word, read as signed: mostly zero. */
static const uint64_t *high_words(const struct column *column, uint32_t first, uint32_t rows, uint64_t *room)
{
    for (size_t row = 0; row < rows; row++)
        room[row] = (uint64_t)((column->wides[first + row] - (int64_t)column->wides[first + row]) >> 64);
    return room;
}

static unsigned measure_words(const uint64_t *words, const uint8_t *nulls, uint32_t rows, size_t *sizes)
{
    uint64_t bits = 0;
    for (size_t row = 0; row < rows; row++)
        bits |= zigzag_encode(words[row]);
    unsigned length = significant_bytes(bits);
    for (size_t row = 0; row < rows; row++)
        sizes[row] += 1 + (nulls && nulls[row] ? 0 : length);
    return length;
}

uint8_t values_measure(const struct column *column, uint32_t first, uint32_t rows, size_t *sizes)
{
    uint64_t room[STRIP_ROWS];
    const uint8_t *nulls = column->nulls ? column->nulls + first : NULL;
    const uint64_t *words = low_words(column, first, rows, room);
    unsigned width = measure_words(words, nulls, rows, sizes);
    for (size_t row = 0; column->storage == STORE_BYTES && row < rows; row++)
        sizes[row] += words[row];
    if (column->storage == STORE_INT128)
        width |= measure_words(high_words(column, first, rows, room), nulls, rows, sizes) << LENGTH_BITS;
    return (uint8_t)width;
}

static void encode_words(const uint64_t *words, const uint8_t *nulls, uint32_t rows, unsigned length, char **cursors)
{
    for (size_t row = 0; row < rows; row++) {
        unsigned tag = nulls && nulls[row] ? (unsigned)nulls[row] << LENGTH_BITS : length;
        uint64_t word = htole64(zigzag_encode(words[row]));
        char *out = cursors[row];
        cursors[row] = out + 1 + (tag & LENGTH_MASK);
        *out = (char)tag;
        memcpy(out + 1, &word, sizeof word);
    }
}

void values_encode(const struct column *column, uint32_t first, uint32_t rows, uint8_t width, char **cursors)
{
    uint64_t room[STRIP_ROWS];
    const uint8_t *nulls = column->nulls ? column->nulls + first : NULL;
    const uint64_t *words = low_words(column, first, rows, room);
    encode_words(words, nulls, rows, width & LENGTH_MASK, cursors);
    if (column->storage == STORE_INT128)
        encode_words(high_words(column, first, rows, room), nulls, rows, width >> LENGTH_BITS, cursors);
    if (column->storage != STORE_BYTES)
        return;
    const char *text = column->bytes + column->offsets[first];
    for (size_t row = 0; row < rows; text += words[row++])
        cursors[row] = mempcpy(cursors[row], text, words[row]);
}

/* Returns whether any is NULL. */
static bool decode_words(const char **restrict cursors, uint32_t rows, uint64_t *restrict words,
                         uint8_t *restrict nulls)
{
    static const uint64_t masks[] = {
        0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
    unsigned tags = 0;
    for (size_t row = 0; row < rows; row++) {
        unsigned tag = (uint8_t)*cursors[row], length = tag & LENGTH_MASK;
        uint64_t word;
        memcpy(&word, cursors[row] + 1, sizeof word);
        cursors[row] += 1 + length;
        words[row] = zigzag_decode(le64toh(word) & masks[length]);
        nulls[row] = (uint8_t)(tag >> LENGTH_BITS);
        tags |= tag;
    }
    return tags >> LENGTH_BITS;
}

static bool decode_texts(struct column *column, uint32_t first, uint32_t rows, const uint64_t *lengths,
                         const char **cursors)
{
    size_t end = column->offsets[first], needed = end;
    for (size_t row = 0; row < rows; row++)
        needed += lengths[row];
    /* Growing copies the column, so the first strip asks for what all are likely to need. */
    size_t likely = first || rows == column->rows ? 0 : (needed + needed / 4) * column->rows / STRIP_ROWS;
    if (!column_reserve_bytes(column, MAX(needed, MIN(likely, 2 * MEGABYTE))))
        return false;
    char *bytes = column->bytes;
    uint32_t *ends = column->offsets + first + 1;
    for (size_t row = 0; row < rows; row++) {
        copy_with_slack(bytes + end, cursors[row], lengths[row]);
        cursors[row] += lengths[row];
        end += lengths[row];
        ends[row] = (uint32_t)end;
    }
    return true;
}

static void decode_wides(int128 *wides, uint32_t rows, const uint64_t *low, const char **cursors)
{
    uint64_t high[STRIP_ROWS];
    uint8_t nulls[STRIP_ROWS];
    decode_words(cursors, rows, high, nulls);
    for (size_t row = 0; row < rows; row++)
        wides[row] = (int128)((uint128)high[row] << 64) + (int64_t)low[row];
}

bool values_decode(struct column *column, uint32_t first, uint32_t rows, const char **cursors)
{
    uint64_t room[STRIP_ROWS], *words = column->storage == STORE_INT64 ? (uint64_t *)column->integers + first : room;
    uint8_t nulls[STRIP_ROWS];
    if (decode_words(cursors, rows, words, nulls))
        memcpy(column_nulls(column) + first, nulls, rows);
    if (column->storage == STORE_DOUBLE)
        memcpy(column->reals + first, words, rows * sizeof *words);
    if (column->storage == STORE_INT128)
        decode_wides(column->wides + first, rows, words, cursors);
    return column->storage != STORE_BYTES || decode_texts(column, first, rows, words, cursors);
}

/* An integer is a byte for its sign and length, then its significant bytes from the highest. Short keys leave room in
 * a digit for the next one. NULL is a zero byte.
 *
 * Text is its bytes, a zero among them followed by 0xff, and then 0x00 0x01. NULL is two zero bytes.
 *
 * A descending key has every bit turned over. */
#include "components/sort/key_codec.h"

#include "data/columns/gather.h"

#include <endian.h>
#include <string.h>

enum { NON_NEGATIVE = 0x80, WIDE_LENGTH = sizeof(int128), TEXT_END_BYTES = 2 };

static inline unsigned integer_length(int64_t integer)
{
    return significant_bytes((uint64_t)(integer ^ (integer >> 63)));
}

/* For a negative number, a greater length must give a lower byte. */
static inline char integer_tag(unsigned length, bool negative, uint64_t flip)
{
    return (char)((NON_NEGATIVE + length) ^ (negative ? UINT64_MAX : 0) ^ flip);
}

static inline char *put_word(char *out, uint64_t word, unsigned length)
{
    word = htobe64(word << ((64 - 8 * length) % 64));
    memcpy(out, &word, sizeof word);
    return out + length;
}

static inline char *put_integer(char *out, int64_t integer, uint64_t flip)
{
    unsigned length = integer_length(integer);
    *out = integer_tag(length, integer < 0, flip);
    return put_word(out + 1, (uint64_t)integer ^ flip, length);
}

static char *put_wide(char *out, int128 wide, uint64_t flip)
{
    if (wide == (int64_t)wide)
        return put_integer(out, (int64_t)wide, flip);
    *out = integer_tag(WIDE_LENGTH, wide < 0, flip);
    out = put_word(out + 1, (uint64_t)(wide >> 64) ^ flip, sizeof(uint64_t));
    return put_word(out, (uint64_t)wide ^ flip, sizeof(uint64_t));
}

static bool has_zero_bytes(const struct column *column, uint32_t first, uint32_t rows)
{
    return memchr(column->bytes + column->offsets[first], 0, column->offsets[first + rows] - column->offsets[first]);
}

static void measure_texts(const struct column *column, uint32_t first, uint32_t rows, size_t *lengths)
{
    const uint32_t *offsets = column->offsets + first;
    for (size_t row = 0; row < rows; row++)
        lengths[row] += offsets[row + 1] - offsets[row] + TEXT_END_BYTES;
    if (!has_zero_bytes(column, first, rows))
        return;
    for (size_t row = 0; row < rows; row++)
        for (size_t at = offsets[row]; at < offsets[row + 1]; at++)
            lengths[row] += !column->bytes[at];
}

void keys_measure(const struct batch *keys, uint32_t first, uint32_t rows, size_t *lengths)
{
    WEIR_EACH (column, keys->columns, keys->column_count) {
        if (column->storage == STORE_BYTES) {
            measure_texts(column, first, rows, lengths);
        } else if (column->storage == STORE_INT64) {
            const int64_t *integers = column->integers + first;
            for (size_t row = 0; row < rows; row++)
                lengths[row] += 1 + integer_length(integers[row]);
        } else {
            for (size_t row = 0; row < rows; row++) {
                int128 wide = column->wides[first + row];
                lengths[row] += 1 + (wide == (int64_t)wide ? integer_length((int64_t)wide) : WIDE_LENGTH);
            }
        }
    }
}

static char *put_escaped(char *out, struct span text)
{
    for (size_t at = 0; at < text.length; at++) {
        *out++ = text.bytes[at];
        if (!text.bytes[at])
            *out++ = (char)0xff;
    }
    return out;
}

static void encode_texts(struct column column, uint32_t first, uint32_t rows, bool descending, char **cursors)
{
    bool escapes = has_zero_bytes(&column, first, rows);
    for (uint32_t row = 0; row < rows; row++) {
        struct span text = column_span(&column, first + row);
        char *start = cursors[row];
        char *end = escapes ? put_escaped(start, text) : mempcpy(start, text.bytes, text.length);
        *end++ = 0;
        *end++ = !column_is_null(&column, first + row);
        cursors[row] = end;
        for (; descending && start < end; start++)
            *start = (char)~*start;
    }
}

static void encode_numbers(struct column column, uint32_t first, uint32_t rows, bool descending, char **cursors)
{
    uint64_t flip = descending ? UINT64_MAX : 0;
    if (column.storage == STORE_INT64)
        for (uint32_t row = 0; row < rows; row++)
            cursors[row] = put_integer(cursors[row], column.integers[first + row], flip);
    else
        for (uint32_t row = 0; row < rows; row++)
            cursors[row] = put_wide(cursors[row], column.wides[first + row], flip);
    /* A NULL's slot holds zero, which was written as one byte. */
    for (uint32_t row = 0; column.nulls && row < rows; row++)
        cursors[row][-1] = column.nulls[first + row] ? (char)flip : cursors[row][-1];
}

void keys_encode(const struct key_spec *spec, const struct batch *keys, uint32_t first, uint32_t rows, char **cursors)
{
    for (size_t part = 0; part < spec->count; part++) {
        if (keys->columns[part].storage == STORE_BYTES)
            encode_texts(keys->columns[part], first, rows, spec->parts[part].key.descending, cursors);
        else
            encode_numbers(keys->columns[part], first, rows, spec->parts[part].key.descending, cursors);
    }
}

bool key_part_keeps_values(const struct key_part *part)
{
    enum storage storage = storage_of(part->type);
    return storage == STORE_INT64 ||
           (storage == STORE_BYTES && !part->key.descending && !part->key.nocase && !part->key.nopad);
}

static void decode_integers(struct column *column, uint32_t first, uint32_t rows, uint64_t flip,
                            const char **restrict cursors)
{
    int64_t *restrict integers = column->integers + first;
    uint8_t nulls[STRIP_ROWS], any = 0;
    for (size_t row = 0; row < rows; row++) {
        uint8_t tag = (uint8_t)(*cursors[row] ^ (char)flip);
        uint64_t word, sign = -(uint64_t)(tag && tag < NON_NEGATIVE);
        unsigned length = (tag ^ (unsigned)sign) % NON_NEGATIVE;
        memcpy(&word, cursors[row] + 1, sizeof word);
        cursors[row] += 1 + length;
        /* In two steps, since all 64 bits may have to go. */
        integers[row] = (int64_t)((be64toh(word) ^ flip ^ sign) >> (32 - 4 * length) >> (32 - 4 * length) ^ sign);
        any |= nulls[row] = !tag;
    }
    if (any)
        memcpy(column_nulls(column) + first, nulls, rows);
}

static bool decode_texts(struct column *column, uint32_t first, uint32_t rows, const char **cursors)
{
    size_t end = column->offsets[first];
    for (uint32_t row = 0; row < rows; row++) {
        uint8_t mark; /* what follows a zero byte */
        do {
            size_t length = strlen(cursors[row]);
            if (!column_reserve_bytes(column, end + length + 1))
                return false;
            copy_with_slack(column->bytes + end, cursors[row], length + 1);
            mark = (uint8_t)cursors[row][length + 1];
            cursors[row] += length + TEXT_END_BYTES;
            end += length + (mark == UINT8_MAX);
        } while (mark == UINT8_MAX);
        column->offsets[first + row + 1] = (uint32_t)end;
        if (!mark)
            column_nulls(column)[first + row] = CELL_NULL;
    }
    return true;
}

bool keys_decode(const struct key_part *part, struct column *column, uint32_t first, uint32_t rows,
                 const char **cursors)
{
    if (column->storage == STORE_BYTES)
        return decode_texts(column, first, rows, cursors);
    decode_integers(column, first, rows, part->key.descending ? UINT64_MAX : 0, cursors);
    return true;
}

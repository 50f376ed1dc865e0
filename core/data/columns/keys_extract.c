#include "data/columns/gather.h"
#include "data/columns/keys.h"

#include "base/characters.h"
#include "base/folding.h"
#include "data/values/timestamptz.h"

#include <math.h>

bool key_spec_create(struct key_spec *spec, struct weir_arena *arena, const struct weir_schema *schema,
                     const struct weir_key *keys, size_t count)
{
    *spec = (struct key_spec){.parts = WEIR_ARENA_NEW(arena, struct key_part, count), .count = count};
    for (size_t i = 0; spec->parts && i < count; i++) {
        struct weir_type type = schema->fields[keys[i].column].type;
        spec->parts[i] = (struct key_part){.key = keys[i], .type = type, .peer = type};
    }
    return spec->parts != NULL;
}

/* Neither of these holds every value of the other, so they have a key form of their own. */
static bool is_int_with_float(struct weir_type left, struct weir_type right)
{
    return (left.kind == WEIR_INT && right.kind == WEIR_FLOAT) || (left.kind == WEIR_FLOAT && right.kind == WEIR_INT);
}

bool key_parts_pair(struct key_part *left, struct key_part *right)
{
    struct weir_type common;
    left->peer = right->type;
    right->peer = left->type;
    return is_int_with_float(left->type, right->type) || type_common(left->type, right->type, &common);
}

static struct weir_type compared_as(const struct key_part *part)
{
    struct weir_type common;
    type_common(part->type, part->peer, &common);
    return common;
}

enum storage key_part_storage(const struct key_part *part)
{
    if (is_int_with_float(part->type, part->peer))
        return STORE_INT128;
    enum storage storage = storage_of(compared_as(part));
    return storage == STORE_DOUBLE ? STORE_INT64 : storage;
}

/* An integer that orders as the float does. The two zeros are one key, and NaN is one key above all others. */
static int64_t rank_of_float(double real)
{
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    if (isnan(real))
        return INT64_MAX;
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

static bool rank_floats(struct column *out, struct weir_memory *memory, const struct column *column, bool is_single)
{
    if (!column_create(out, memory, STORE_INT64, column->rows, 0))
        return false;
    for (uint32_t row = 0; row < column->rows; row++)
        out->integers[row] = rank_of_float(is_single ? (double)(float)column->reals[row] : column->reals[row]);
    column_copy_nulls(out, column);
    return true;
}

/* The rank of the nearest float, and below it what an integer lost in becoming that float. */
static bool rank_ints_with_floats(struct column *out, struct weir_memory *memory, const struct column *column)
{
    if (!column_create(out, memory, STORE_INT128, column->rows, 0))
        return false;
    for (uint32_t row = 0; row < column->rows; row++) {
        bool whole = column->storage == STORE_INT64;
        double nearest = whole ? (double)column->integers[row] : column->reals[row];
        out->wides[row] =
            rank_of_float(nearest) * ((int128)1 << 32) + (whole ? column->integers[row] - (int128)nearest : 0);
    }
    column_copy_nulls(out, column);
    return true;
}

static bool drop_offsets(struct column *out, struct weir_memory *memory, const struct column *column)
{
    if (!column_create(out, memory, STORE_INT128, column->rows, 0))
        return false;
    for (uint32_t row = 0; row < column->rows; row++)
        out->wides[row] = timestamptz_of(timestamptz_instant(column->wides[row]), 0);
    column_copy_nulls(out, column);
    return true;
}

bool guid_digits(struct span text, char digits[GUID_DIGITS])
{
    size_t braces = text.length > 1 && text.bytes[0] == '{' && text.bytes[text.length - 1] == '}', count = 0;
    for (size_t at = braces; at < text.length - braces; at++) {
        if (text.bytes[at] == '-')
            continue;
        if (count == GUID_DIGITS || hex_digit(text.bytes[at]) < 0)
            return false;
        digits[count++] = (char)(text.bytes[at] | ' ');
    }
    return count == GUID_DIGITS;
}

static bool normalize_text(struct column *out, struct weir_memory *memory, const struct column *column,
                           const struct key_part *part)
{
    struct weir_key key = part->key;
    char digits[GUID_DIGITS];
    if (!column_create(out, memory, STORE_BYTES, column->rows, FOLDED_ROOM(column_byte_count(column))))
        return false;
    char *end = out->bytes;
    for (uint32_t row = 0; row < column->rows; row++) {
        struct span text = column_span(column, row);
        while (key.nopad && text.length && text.bytes[text.length - 1] == ' ')
            text.length--;
        if (part->is_guid && guid_digits(text, digits))
            text = (struct span){digits, GUID_DIGITS};
        end = key.nocase ? fold_case(end, text.bytes, text.length) : mempcpy(end, text.bytes, text.length);
        out->offsets[row + 1] = (uint32_t)(end - out->bytes);
    }
    column_copy_nulls(out, column);
    return true;
}

static bool extract_column(struct column *out, struct weir_memory *memory, const struct key_part *part,
                           const struct column *column)
{
    if (!column->rows)
        return column_create(out, memory, key_part_storage(part), 0, 0);
    if (part->type.kind == WEIR_TEXT && (part->key.nocase || part->key.nopad || part->is_guid))
        return normalize_text(out, memory, column, part);
    if (part->type.kind == WEIR_TIMESTAMPTZ)
        return drop_offsets(out, memory, column);
    if (is_int_with_float(part->type, part->peer))
        return rank_ints_with_floats(out, memory, column);
    if (!column_widen(out, memory, column, part->type, compared_as(part)))
        return false;
    if (out->storage != STORE_DOUBLE)
        return true;
    struct column floats = *out;
    bool ranked = rank_floats(out, memory, &floats, part->is_single);
    column_release(&floats);
    return ranked;
}

static struct batch *extract(struct weir_memory *memory, const struct key_spec *spec, const struct batch *batch,
                             bool is_watermark)
{
    struct batch *keys = batch_create(memory, spec->count, batch->rows);
    for (size_t i = 0; keys && i < spec->count; i++) {
        const struct key_part *part = &spec->parts[i];
        if (!extract_column(&keys->columns[i], memory, part, &batch->columns[is_watermark ? i : part->key.column]))
            return batch_abandon(keys);
    }
    return keys;
}

struct batch *keys_extract(struct weir_memory *memory, const struct key_spec *spec, const struct batch *batch)
{
    return extract(memory, spec, batch, false);
}

struct batch *keys_extract_watermark(struct weir_memory *memory, const struct key_spec *spec,
                                     const struct batch *watermark)
{
    return extract(memory, spec, watermark, true);
}

struct batch *watermark_at_row(struct weir_memory *memory, const struct weir_order *order, const struct batch *batch,
                               uint32_t row)
{
    struct batch *watermark = batch_create(memory, order->count, 1);
    for (size_t i = 0; watermark && i < order->count; i++)
        if (!column_gather(&watermark->columns[i], memory, &batch->columns[order->keys[i].column], &row, 1))
            return batch_abandon(watermark);
    return watermark;
}

struct batch *watermark_after_batch(struct weir_memory *memory, const struct weir_order *order,
                                    const struct batch *batch)
{
    if (!batch->watermark)
        return watermark_at_row(memory, order, batch, batch->rows - 1);
    struct batch *watermark = batch_create(memory, order->count, 1);
    for (size_t i = 0; watermark && i < order->count; i++)
        watermark->columns[i] = column_share(&batch->watermark->columns[i]);
    return watermark;
}

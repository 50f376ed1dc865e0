#include "io/parquet/stored.h"

#include "base/host.h"
#include "data/json/json_text.h"
#include "data/values/decimal.h"
#include "data/values/format.h"
#include "data/values/parse.h"
#include "data/values/timestamptz.h"
#include "io/parquet/library.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { UNSIGNED_DIGITS = 20, NANOSECOND_DIGITS = 9, SECONDS_PER_DAY = 86400 };

/* By the start of the C data interface's format string. */
static const struct stored_format {
    const char *prefix;
    enum stored_shape shape;
    enum weir_kind kind;
    unsigned width, scale;
} formats[] = {{"n", STORED_NULL, WEIR_TEXT, 0, 0},
               {"b", STORED_BOOL, WEIR_BOOL, 0, 0},
               {"c", STORED_SIGNED, WEIR_INT, 1, 0},
               {"s", STORED_SIGNED, WEIR_INT, 2, 0},
               {"i", STORED_SIGNED, WEIR_INT, 4, 0},
               {"l", STORED_SIGNED, WEIR_INT, 8, 0},
               {"C", STORED_UNSIGNED, WEIR_INT, 1, 0},
               {"S", STORED_UNSIGNED, WEIR_INT, 2, 0},
               {"I", STORED_UNSIGNED, WEIR_INT, 4, 0},
               {"L", STORED_UNSIGNED, WEIR_DECIMAL, 8, 0},
               {"e", STORED_FLOAT, WEIR_FLOAT, 2, 0},
               {"f", STORED_FLOAT, WEIR_FLOAT, 4, 0},
               {"g", STORED_FLOAT, WEIR_FLOAT, 8, 0},
               {"d:", STORED_DECIMAL, WEIR_TEXT, 16, 0},
               {"tdD", STORED_DATE, WEIR_DATE, 4, 0},
               {"ttm", STORED_TIME, WEIR_TIME, 4, 3},
               {"ttu", STORED_TIME, WEIR_TIME, 8, 6},
               {"ttn", STORED_TIME, WEIR_TIME, 8, 9},
               {"tsm:", STORED_TIMESTAMP, WEIR_TIMESTAMP, 8, 3},
               {"tsu:", STORED_TIMESTAMP, WEIR_TIMESTAMP, 8, 6},
               {"tsn:", STORED_TIMESTAMP, WEIR_TIMESTAMP, 8, 9},
               {"u", STORED_TEXT, WEIR_TEXT, 0, 0},
               {"z", STORED_BYTES, WEIR_BYTES, 0, 0},
               {"w:", STORED_BYTES, WEIR_BYTES, 0, 0},
               {"+l", STORED_LIST, WEIR_TEXT, 0, 0},
               {"+m", STORED_MAP, WEIR_TEXT, 0, 0},
               {"+s", STORED_STRUCT, WEIR_TEXT, 0, 0}};

/* `details` is the rest of the format string. */
static void refine_leaf(struct stored_type *type, const char *details, enum parquet_leaf leaf)
{
    char *rest;
    unsigned long number = strtoul(details, &rest, 10);
    type->has_int96 = leaf == LEAF_INT96;
    if (type->shape == STORED_DECIMAL) {
        type->scale = (unsigned)strtoul(rest + 1, &rest, 10);
        type->width = strcmp(rest, ",256") == 0 ? 32 : 16;
        if (number <= WEIR_MAX_PRECISION && type->width == 16)
            type->type = DECIMAL_TYPE(number, type->scale);
    } else if (type->type.kind == WEIR_DECIMAL) {
        type->type = DECIMAL_TYPE(UNSIGNED_DIGITS, 0);
    } else if (type->shape == STORED_TIMESTAMP && details[0]) {
        type->type = TYPE_OF(WEIR_TIMESTAMPTZ);
    } else if (type->shape == STORED_BYTES) {
        type->width = number;
        if (leaf != LEAF_PLAIN) {
            type->shape = leaf == LEAF_UUID ? STORED_UUID : leaf == LEAF_ENUM ? STORED_TEXT : STORED_INTERVAL;
            type->type = TYPE_OF(WEIR_TEXT);
        }
    }
}

bool stored_type_read(struct stored_type *type, const struct ArrowSchema *schema, struct parquet_handle *footer,
                      struct weir_arena *arena, struct weir_error *error)
{
    const struct stored_format *format = formats;
    while (!weir_starts_with(schema->format, format->prefix))
        if (++format == formats + WEIR_COUNT(formats))
            return weir_fail(error, "the column %s has a type that weir cannot read (Arrow's %s)",
                             weir_excerpt(schema->name, strlen(schema->name)).text, schema->format);
    *type = (struct stored_type){.name = weir_arena_text(arena, schema->name ? schema->name : ""),
                                 .shape = format->shape,
                                 .type = TYPE_OF(format->kind),
                                 .width = format->width,
                                 .scale = format->scale,
                                 .first_leaf = type->first_leaf,
                                 .end_leaf = type->first_leaf,
                                 .children = WEIR_ARENA_NEW(arena, struct stored_type, (size_t)schema->n_children),
                                 .child_count = (size_t)schema->n_children};
    if (arena->exhausted)
        return false;
    if (type->shape < STORED_LIST)
        refine_leaf(type, schema->format + strlen(format->prefix), parquet->leaf(footer, type->end_leaf++));
    WEIR_EACH (child, type->children, type->child_count) {
        child->first_leaf = type->end_leaf;
        if (!stored_type_read(child, schema->children[child - type->children], footer, arena, error))
            return false;
        type->end_leaf = child->end_leaf;
        type->has_int96 |= child->has_int96;
    }
    return true;
}

/* ---- One value. `slot` is a row plus the array's offset. */

static bool bit_at(const void *bits, int64_t slot)
{
    return ((const uint8_t *)bits)[slot / 8] >> slot % 8 & 1;
}

static bool is_null_at(struct stored_values values, int64_t slot)
{
    return values.type->shape == STORED_NULL || (values.array->buffers[0] && !bit_at(values.array->buffers[0], slot));
}

static inline int128 integer_at(const struct stored_type *type, const void *data, int64_t slot)
{
    if (type->shape == STORED_UNSIGNED)
        return type->width == 8   ? ((const uint64_t *)data)[slot]
               : type->width == 4 ? ((const uint32_t *)data)[slot]
               : type->width == 2 ? ((const uint16_t *)data)[slot]
                                  : ((const uint8_t *)data)[slot];
    return type->width == 16  ? ((const int128 *)data)[slot]
           : type->width == 8 ? ((const int64_t *)data)[slot]
           : type->width == 4 ? ((const int32_t *)data)[slot]
           : type->width == 2 ? ((const int16_t *)data)[slot]
           : type->width == 1 ? ((const int8_t *)data)[slot]
                              : bit_at(data, slot);
}

static double real_at(const struct stored_type *type, const void *data, int64_t slot)
{
    if (type->width > 2)
        return type->width == 8 ? ((const double *)data)[slot] : ((const float *)data)[slot];
    int half = ((const uint16_t *)data)[slot], exponent = half >> 10 & 31, fraction = half & 1023;
    double size =
        exponent == 31 ? (fraction ? NAN : INFINITY) : ldexp(fraction + (exponent ? 1024 : 0), MAX(exponent, 1) - 25);
    return half >> 15 ? -size : size;
}

static struct span bytes_at(struct stored_values values, int64_t slot)
{
    const void *const *buffers = values.array->buffers;
    if (values.type->width)
        return (struct span){(const char *)buffers[1] + slot * values.type->width, values.type->width};
    const int32_t *offsets = buffers[1];
    return (struct span){buffers[2] ? (const char *)buffers[2] + offsets[slot] : "", offsets[slot + 1] - offsets[slot]};
}

static int128 nanoseconds_at(struct stored_values values, int64_t slot)
{
    int128 count =
        integer_at(values.type, values.array->buffers[1], slot) * power_of_ten(NANOSECOND_DIGITS - values.type->scale);
    if (values.type->has_int96)
        count += (int64_t)(((const uint64_t *)values.nanoseconds->buffers[1])[slot] - (uint64_t)count);
    return count;
}

/* ---- A column at a time */

static void copy_nulls(struct column *out, const struct ArrowArray *array)
{
    if (!array->buffers[0] || array->null_count == 0)
        return;
    uint8_t *restrict nulls = column_nulls(out);
    for (uint32_t row = 0, rows = out->rows; row < rows; row++)
        nulls[row] = !bit_at(array->buffers[0], array->offset + row);
}

static bool copy_texts(struct column *out, struct weir_memory *memory, struct stored_values values, bool is_text)
{
    const int32_t *offsets = (const int32_t *)values.array->buffers[1] + values.array->offset;
    uint32_t rows = (uint32_t)values.array->length;
    size_t length = offsets[rows] - offsets[0];
    if (!column_create(out, memory, STORE_BYTES, rows, length))
        return false;
    memcpy(out->bytes, bytes_at(values, values.array->offset).bytes, length);
    out->bytes[length] = '\0';
    copy_nulls(out, values.array);
    bool cuts_character = false;
    for (uint32_t row = 0; row <= rows; row++) {
        out->offsets[row] = offsets[row] - offsets[0];
        cuts_character |= is_continuation(out->bytes[offsets[row] - offsets[0]]);
    }
    if (is_text && (cuts_character || !utf8_is_valid(out->bytes, length)))
        column_release(out);
    return true;
}

/* Gives false if some value is out of the type's range, or finer than a tick. */
static bool copy_narrow_integers(struct column *out, const struct stored_type *type, const struct ArrowArray *array)
{
    int64_t *restrict integers = out->integers, low = 0, high = 0, factor = 1;
    const uint8_t *nulls = out->nulls;
    const void *data = array->buffers[1];
    const size_t rows = out->rows, first = array->offset;
    bool is_exact = true;
    if (type->width == 8) {
        memcpy(integers, (const int64_t *)data + first, rows * sizeof *integers);
    } else if (type->width == 4 && type->shape != STORED_UNSIGNED) {
        for (size_t row = 0; row < rows; row++)
            integers[row] = ((const int32_t *)data)[first + row];
    } else {
        for (size_t row = 0; row < rows; row++) {
            int128 integer = integer_at(type, data, (int64_t)(first + row));
            integers[row] = (int64_t)integer;
            is_exact &= integer == integers[row];
        }
    }
    for (size_t row = 0; nulls && row < rows; row++)
        integers[row] &= (int64_t)nulls[row] - 1;
    if (type->type.kind == WEIR_INT)
        return true;
    bool has_seconds = type->shape == STORED_TIME || type->shape == STORED_TIMESTAMP;
    if (has_seconds && type->scale < TICK_DIGITS)
        factor = (int64_t)power_of_ten(TICK_DIGITS - type->scale);
    for (size_t row = 0; has_seconds && type->scale == NANOSECOND_DIGITS && row < rows; row++) {
        is_exact &= integers[row] % 100 == 0;
        integers[row] /= 100;
    }
    for (size_t row = 0; row < rows; row++) {
        low = MIN(low, integers[row]);
        high = MAX(high, integers[row]);
        integers[row] = (int64_t)((uint64_t)integers[row] * factor);
    }
    return is_exact && type_holds(type->type, (int128)low * factor) && type_holds(type->type, (int128)high * factor);
}

static bool copy_wide_integers(struct column *out, struct stored_values values)
{
    const struct stored_type *type = values.type;
    bool is_exact = true;
    for (uint32_t row = 0; is_exact && row < out->rows; row++) {
        int64_t slot = values.array->offset + row;
        int128 stored = 0;
        if (column_is_null(out, row)) {
        } else if (type->shape == STORED_TIMESTAMP) {
            int128 count = nanoseconds_at(values, slot);
            stored = count / 100;
            is_exact = stored * 100 == count && stored >= FIRST_TICK && stored <= LAST_TICK;
        } else {
            stored = integer_at(type, values.array->buffers[1], slot);
            is_exact = type_holds(type->type, stored);
        }
        if (out->storage == STORE_INT64)
            out->integers[row] = (int64_t)stored;
        else
            out->wides[row] = type->shape == STORED_TIMESTAMP ? timestamptz_of((int64_t)stored, 0) : stored;
    }
    return is_exact;
}

bool stored_to_column(struct column *out, struct weir_memory *memory, struct stored_values values,
                      struct weir_type type)
{
    const struct stored_type *stored = values.type;
    enum storage storage = storage_of(type);
    if (storage == STORE_BYTES)
        return (stored->shape != STORED_TEXT && stored->shape != STORED_BYTES) || stored->width ||
               copy_texts(out, memory, values, type.kind == WEIR_TEXT);
    if (!weir_types_equal(type, stored->type))
        return true;
    if (!column_create(out, memory, storage, (uint32_t)values.array->length, 0))
        return false;
    copy_nulls(out, values.array);
    if (storage == STORE_DOUBLE) {
        for (uint32_t row = 0; row < out->rows; row++)
            out->reals[row] =
                column_is_null(out, row) ? 0 : real_at(stored, values.array->buffers[1], values.array->offset + row);
    } else if (storage == STORE_INT128 || stored->has_int96 ? !copy_wide_integers(out, values)
                                                            : !copy_narrow_integers(out, stored, values.array)) {
        column_release(out);
    }
    return true;
}

/* ---- As text */

static void add_value(struct weir_text *text, enum weir_kind kind, struct value value)
{
    value_append(text, TYPE_OF(kind), &value);
}

static void add_decimal(struct weir_text *text, const struct stored_type *type, const void *data, int64_t slot)
{
    uint32_t limbs[8], left = 0, carry = 1;
    size_t count = type->width / sizeof *limbs, length = 0;
    memcpy(limbs, (const char *)data + slot * type->width, type->width);
    bool is_negative = limbs[count - 1] >> 31;
    for (size_t limb = 0; is_negative && limb < count; limb++)
        carry = __builtin_add_overflow(~limbs[limb], carry, &limbs[limb]);
    char digits[80];
    do {
        uint64_t rest = left = 0;
        for (size_t limb = count; limb--; rest %= 10) {
            rest = rest << 32 | limbs[limb];
            left |= limbs[limb] = (uint32_t)(rest / 10);
        }
        digits[length++] = (char)('0' + rest);
    } while ((left || length <= type->scale) && length < sizeof digits);
    weir_text_add(text, is_negative ? "-" : "");
    while (length--) {
        weir_text_add(text, length + 1 == type->scale ? "." : "");
        weir_text_append(text, &digits[length], 1);
    }
}

static int128 floor_divide(int128 dividend, int128 divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* Of any year. */
static void add_date(struct weir_text *text, int64_t day)
{
    int64_t era = (int64_t)floor_divide(day - FIRST_DAY, DAYS_PER_400_YEARS);
    struct civil_date date = civil_from_days(day - era * DAYS_PER_400_YEARS);
    int64_t year = date.year + era * 400;
    weir_text_format(text, "%0*" PRId64 "-%02u-%02u", year < 0 ? 5 : 4, year, date.month, date.day);
}

static void add_time(struct weir_text *text, const struct stored_type *type, int128 nanoseconds)
{
    int128 per_second = power_of_ten(NANOSECOND_DIGITS);
    if (type->shape == STORED_TIMESTAMP) {
        int128 day = floor_divide(nanoseconds, per_second * SECONDS_PER_DAY);
        add_date(text, (int64_t)day);
        nanoseconds -= day * per_second * SECONDS_PER_DAY;
    }
    weir_text_add(text, type->shape == STORED_TIMESTAMP ? " " : nanoseconds < 0 ? "-" : "");
    nanoseconds = nanoseconds < 0 ? -nanoseconds : nanoseconds;
    int64_t seconds = (int64_t)(nanoseconds / per_second);
    int fraction = (int)(nanoseconds % per_second), digits = NANOSECOND_DIGITS;
    weir_text_format(text, "%02" PRId64 ":%02d:%02d", seconds / 3600, (int)(seconds / 60 % 60), (int)(seconds % 60));
    for (; fraction && fraction % 10 == 0; fraction /= 10)
        digits--;
    if (fraction)
        weir_text_format(text, ".%0*d", digits, fraction);
    weir_text_add(text, type->type.kind == WEIR_TIMESTAMPTZ ? "+00:00" : "");
}

static void add_bytes(struct weir_text *text, enum stored_shape shape, struct span bytes)
{
    if (shape == STORED_UUID) {
        char hex[32];
        hex_format(hex, bytes);
        weir_text_format(text, "%.8s-%.4s-%.4s-%.4s-%.12s", hex, hex + 8, hex + 12, hex + 16, hex + 20);
    } else if (shape == STORED_INTERVAL) {
        uint32_t parts[3];
        memcpy(parts, bytes.bytes, sizeof parts);
        weir_text_format(text, "P%uM%uDT%u.%03uS", parts[0], parts[1], parts[2] / 1000, parts[2] % 1000);
    } else {
        weir_text_append(text, bytes.bytes, bytes.length);
    }
}

static struct stored_values child_of(struct stored_values values, size_t child)
{
    return (struct stored_values){&values.type->children[child], values.array->children[child],
                                  values.nanoseconds ? values.nanoseconds->children[child] : NULL};
}

static void add_json(struct weir_text *text, struct stored_values values, int64_t row, bool is_key)
{
    enum stored_shape shape = values.type->shape;
    int64_t slot = values.array->offset + row;
    if (is_null_at(values, slot)) {
        weir_text_add(text, is_key ? "\"null\"" : "null");
    } else if (!is_key && (shape == STORED_FLOAT ? isfinite(real_at(values.type, values.array->buffers[1], slot))
                                                 : shape <= STORED_DECIMAL || shape >= STORED_LIST)) {
        stored_to_text(text, values, row);
    } else {
        struct weir_text string = {.memory = text->memory};
        if (shape == STORED_BYTES)
            add_value(&string, WEIR_BYTES, (struct value){.span = bytes_at(values, slot)});
        else
            stored_to_text(&string, values, row);
        json_add_string(text, (struct span){weir_text_string(&string), string.length});
        text->failed |= string.failed;
        weir_text_free(&string);
    }
}

static void add_nested(struct weir_text *text, struct stored_values values, int64_t slot)
{
    enum stored_shape shape = values.type->shape;
    const int32_t *offsets = shape == STORED_STRUCT ? NULL : (const int32_t *)values.array->buffers[1] + slot;
    int64_t first = offsets ? offsets[0] : 0, end = offsets ? offsets[1] : (int64_t)values.type->child_count;
    weir_text_add(text, shape == STORED_LIST ? "[" : "{");
    for (int64_t item = first; item < end; item++) {
        struct stored_values child = child_of(values, offsets ? 0 : item);
        weir_text_add(text, item > first ? "," : "");
        if (shape == STORED_STRUCT)
            json_add_string(text, span_of(child.type->name));
        else if (shape == STORED_MAP)
            add_json(text, child_of(child, 0), child.array->offset + item, true);
        weir_text_add(text, shape == STORED_LIST ? "" : ":");
        if (shape == STORED_MAP)
            add_json(text, child_of(child, 1), child.array->offset + item, false);
        else
            add_json(text, child, offsets ? item : slot, false);
    }
    weir_text_add(text, shape == STORED_LIST ? "]" : "}");
}

bool stored_to_text(struct weir_text *text, struct stored_values values, int64_t row)
{
    const struct stored_type *type = values.type;
    int64_t slot = values.array->offset + row;
    if (is_null_at(values, slot))
        return false;
    const void *data = type->shape == STORED_STRUCT ? NULL : values.array->buffers[1];
    if (type->shape >= STORED_LIST)
        add_nested(text, values, slot);
    else if (type->shape >= STORED_TEXT)
        add_bytes(text, type->shape, bytes_at(values, slot));
    else if (type->shape >= STORED_TIME)
        add_time(text, type, nanoseconds_at(values, slot));
    else if (type->shape == STORED_DATE)
        add_date(text, (int64_t)integer_at(type, data, slot));
    else if (type->shape == STORED_DECIMAL)
        add_decimal(text, type, data, slot);
    else if (type->shape == STORED_FLOAT)
        add_value(text, WEIR_FLOAT, (struct value){.real = real_at(type, data, slot)});
    else
        value_append(text, type->type, &(struct value){.integer = integer_at(type, data, slot)});
    return true;
}

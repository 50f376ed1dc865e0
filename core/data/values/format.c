#include "data/values/format.h"

#include "data/values/format_written.h"

#define TEN_POWERS(from)                                                                                               \
    (from), (from)*10, (from)*100, (from)*1000, (from)*10000, (from)*100000, (from)*1000000, (from)*10000000,          \
        (from)*100000000
#define BILLION ((int128)1000000000)

const uint64_t small_powers_of_ten[20] = {TEN_POWERS(UINT64_C(1)), TEN_POWERS((uint64_t)BILLION),
                                          (uint64_t)(BILLION *BILLION), (uint64_t)(BILLION *BILLION * 10)};

int128 power_of_ten(unsigned exponent)
{
    static const int128 powers[WEIR_MAX_PRECISION + 1] = {
        TEN_POWERS((int128)1),
        TEN_POWERS(BILLION),
        TEN_POWERS(BILLION * BILLION),
        TEN_POWERS(BILLION * BILLION * BILLION),
        BILLION * BILLION * BILLION * BILLION,
        BILLION * BILLION * BILLION * BILLION * 10,
        BILLION * BILLION * BILLION * BILLION * 100,
    };
    return powers[exponent];
}

char *format_wide_decimal(char *out, int128 value, unsigned scale)
{
    if (value == (int64_t)value && scale <= NARROW_PRECISION)
        return format_decimal(out, (int64_t)value, scale);
    enum { HALF = 19 };
    uint128 magnitude = value < 0 ? -(uint128)value : (uint128)value;
    uint64_t high = (uint64_t)(magnitude / small_powers_of_ten[HALF]);
    unsigned width = scale + 1;
    *out = '-';
    out += value < 0;
    if (high != 0 || width > HALF) {
        out = format_digits(out, high, width > HALF ? width - HALF : 1);
        width = HALF;
    }
    out = format_digits(out, (uint64_t)magnitude - high * small_powers_of_ten[HALF], width);
    if (scale == 0)
        return out;
    memmove(out - scale + 1, out - scale, scale);
    *(out - scale) = '.';
    return out + 1;
}

char *hex_format(char *out, struct span bytes)
{
    static const char hex_digits[] = "0123456789abcdef";
    for (size_t index = 0; index < bytes.length; index++) {
        *out++ = hex_digits[(uint8_t)bytes.bytes[index] >> 4];
        *out++ = hex_digits[bytes.bytes[index] & 0xf];
    }
    return out;
}

void value_append(struct weir_text *text, struct weir_type type, const struct value *value)
{
    char written[FORMAT_ROOM];
    if (type.kind == WEIR_TEXT) {
        weir_text_append(text, value->span.bytes, value->span.length);
    } else if (type.kind == WEIR_BYTES) {
        for (size_t done = 0; done < value->span.length; done += FORMAT_ROOM / 2) {
            size_t left = value->span.length - done;
            struct span piece = {value->span.bytes + done, left < FORMAT_ROOM / 2 ? left : FORMAT_ROOM / 2};
            weir_text_append(text, written, (size_t)(hex_format(written, piece) - written));
        }
    } else {
        weir_text_append(text, written, (size_t)(value_format(written, type, value) - written));
    }
}

struct weir_label value_label(struct weir_type type, const struct value *value)
{
    enum { MAX_BYTES_SHOWN = 24 };
    if (value->is_null)
        return (struct weir_label){"NULL"};
    if (type.kind == WEIR_TEXT)
        return weir_excerpt(value->span.bytes, value->span.length);
    struct weir_label label;
    if (type.kind == WEIR_BYTES) {
        bool is_long = value->span.length > MAX_BYTES_SHOWN;
        struct span shown = {value->span.bytes, is_long ? MAX_BYTES_SHOWN : value->span.length};
        stpcpy(hex_format(stpcpy(label.text, "0x"), shown), is_long ? "..." : "");
    } else {
        *value_format(label.text, type, value) = '\0';
    }
    return label;
}

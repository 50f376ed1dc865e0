/* Functions that map each character: case, kana and width. */
#include "data/expr/kernels.h"

#include "data/values/spans.h"

enum {
    LONGEST_CHARACTER = 4,
    SHARP_S = 0xDF,
    KANA_DISTANCE = 0x60,    /* from a hiragana to its katakana */
    WIDTH_DISTANCE = 0xFEE0, /* from an ASCII character to its full-width form */
    WIDE_SPACE = 0x3000,
    FIRST_NARROW_KANA = 0xFF61,
    LAST_NARROW_KANA = 0xFF9F,
    VOICED_MARK = 0x3099, /* combining; the semi-voiced mark follows it */
    NARROW_VOICED_MARK = 0xFF9E
};

static inline void put_character(struct text_result *writer, int32_t character)
{
    writer->at += utf8proc_encode_char(character, (utf8proc_uint8_t *)writer->at);
}

/* Takes one character off the text, and has `map` write up to two for it. A stray byte is kept. */
ALWAYS_INLINE bool map_character(struct text_result *writer, struct span *text,
                                 void (*map)(struct text_result *, int32_t))
{
    if (!writer_reserve(writer, 2 * (size_t)LONGEST_CHARACTER))
        return false;
    int32_t character;
    size_t size = first_character(*text, &character);
    if (character < 0)
        *writer->at++ = text->bytes[0];
    else
        map(writer, character);
    *text = span_after(*text, size);
    return true;
}

/* ---- Case */

/* Runs of ASCII go sixteen bytes at a time. `first` is the first letter of the case to leave. */
ALWAYS_INLINE void change_case(struct text_result *writer, struct span text, uint8_t first,
                               void (*map)(struct text_result *, int32_t))
{
    while (text.length && writer_reserve(writer, text.length)) {
        char *out = writer->at;
        size_t plain = 0;
        for (uint64_t low = 0, high = 0; plain < text.length && !(low | high);) {
            byte_vector bytes = load_vector(text.bytes + plain);
            store_vector(out + plain, bytes ^ ((byte_vector)((byte_vector)(bytes - first) < 26) & 0x20));
            low = load_word(text.bytes + plain) & EACH_BYTE(0x80);
            high = load_word(text.bytes + plain + 8) & EACH_BYTE(0x80);
            plain += low ? (size_t)__builtin_ctzll(low) / 8 : high ? 8 + (size_t)__builtin_ctzll(high) / 8 : 16;
        }
        plain = MIN(plain, text.length);
        writer->at = out + plain;
        text = span_after(text, plain);
        while (text.length && (uint8_t)text.bytes[0] >= 0x80)
            if (!map_character(writer, &text, map))
                return;
    }
}

/* Unicode's one-to-one mapping leaves the sharp s alone, where utf8proc does not. */
static void put_upper(struct text_result *writer, int32_t character)
{
    put_character(writer, character == SHARP_S ? character : utf8proc_toupper(character));
}

static inline void write_upper(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    change_case(writer, vector_span(arguments, row), 'a', put_upper);
}

static void put_lower(struct text_result *writer, int32_t character)
{
    put_character(writer, utf8proc_tolower(character));
}

static inline void write_lower(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    change_case(writer, vector_span(arguments, row), 'A', put_lower);
}

bool kernel_change_case(struct call *call)
{
    return call->expr->op == OP_UPPER ? write_each_row(call, write_upper) : write_each_row(call, write_lower);
}

/* ---- Kana and width */

static void map_text(struct text_result *writer, struct span text, void (*map)(struct text_result *, int32_t))
{
    while (text.length && map_character(writer, &text, map))
        continue;
}

static bool is_hiragana(int32_t character)
{
    return (character >= 0x3041 && character <= 0x3096) || character == 0x309D || character == 0x309E;
}

static void put_hiragana(struct text_result *writer, int32_t character)
{
    put_character(writer, is_hiragana(character - KANA_DISTANCE) ? character - KANA_DISTANCE : character);
}

static void write_hiragana(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    map_text(writer, vector_span(arguments, row), put_hiragana);
}

bool kernel_hiragana(struct call *call)
{
    return write_each_row(call, write_hiragana);
}

static void put_katakana(struct text_result *writer, int32_t character)
{
    put_character(writer, is_hiragana(character) ? character + KANA_DISTANCE : character);
}

static void write_katakana(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    map_text(writer, vector_span(arguments, row), put_katakana);
}

bool kernel_katakana(struct call *call)
{
    return write_each_row(call, write_katakana);
}

/* Gives how many characters it splits into; at most two are kept. */
static utf8proc_ssize_t decompose(int32_t character, int32_t *parts, utf8proc_option_t how)
{
    return utf8proc_decompose_char(character, parts, 2, how, NULL);
}

static int32_t wide_kana(int32_t narrow)
{
    int32_t parts[2] = {narrow};
    decompose(narrow, parts, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
    return parts[0];
}

/* 0 if it has no half-width form. */
static int32_t narrow_kana(int32_t wide)
{
    for (int32_t narrow = FIRST_NARROW_KANA; wide > WIDE_SPACE && wide <= 0x30FF && narrow <= LAST_NARROW_KANA;
         narrow++)
        if (wide_kana(narrow) == wide)
            return narrow;
    return 0;
}

static void put_narrow(struct text_result *writer, int32_t character)
{
    int32_t parts[2] = {character};
    if (character == WIDE_SPACE || (character - WIDTH_DISTANCE > ' ' && character - WIDTH_DISTANCE <= '~')) {
        put_character(writer, character == WIDE_SPACE ? ' ' : character - WIDTH_DISTANCE);
        return;
    }
    bool is_voiced = character > WIDE_SPACE && decompose(character, parts, UTF8PROC_DECOMPOSE) == 2;
    int32_t narrow = narrow_kana(parts[0]);
    put_character(writer, narrow ? narrow : character);
    if (narrow && is_voiced)
        put_character(writer, NARROW_VOICED_MARK + parts[1] - VOICED_MARK);
}

static void write_narrow(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    map_text(writer, vector_span(arguments, row), put_narrow);
}

bool kernel_halfwidth(struct call *call)
{
    return write_each_row(call, write_narrow);
}

/* A voicing mark joins the kana before it, where the two make one character. */
static void put_wide(struct text_result *writer, int32_t character)
{
    enum { KANA_BYTES = 3 };
    if (character >= ' ' && character <= '~')
        character = character == ' ' ? WIDE_SPACE : character + WIDTH_DISTANCE;
    else if (character >= FIRST_NARROW_KANA && character <= LAST_NARROW_KANA)
        character = wide_kana(character);
    if ((character == VOICED_MARK || character == VOICED_MARK + 1) && writer->at - writer->start >= KANA_BYTES) {
        int32_t pair[2] = {0, character};
        size_t size = first_character((struct span){writer->at - KANA_BYTES, KANA_BYTES}, &pair[0]);
        if (size == KANA_BYTES && utf8proc_normalize_utf32(pair, 2, UTF8PROC_COMPOSE) == 1) {
            writer->at -= KANA_BYTES;
            character = pair[0];
        }
    }
    put_character(writer, character);
}

static void write_wide(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    map_text(writer, vector_span(arguments, row), put_wide);
}

bool kernel_fullwidth(struct call *call)
{
    return write_each_row(call, write_wide);
}

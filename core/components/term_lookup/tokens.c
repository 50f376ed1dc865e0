#include "components/term_lookup/tokens.h"

#include <string.h>
#include <utf8proc.h>

enum character_class { LETTER, JOINER, SPACE, SYMBOL };

static enum character_class classify_wide(const char *bytes, const char *end, size_t *length)
{
    utf8proc_int32_t character;
    utf8proc_ssize_t taken = utf8proc_iterate((const utf8proc_uint8_t *)bytes, end - bytes, &character);
    *length = taken > 0 ? (size_t)taken : 1;
    utf8proc_category_t category = taken > 0 ? utf8proc_category(character) : UTF8PROC_CATEGORY_CN;
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO)
        return LETTER;
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC ? SPACE : SYMBOL;
}

static inline bool is_plain_letter(unsigned byte)
{
    return (byte | 0x20) - 'a' < 26 || byte - '0' < 10;
}

/* Digits and combining marks count as letters. */
static inline enum character_class classify(const char *bytes, const char *end, size_t *length)
{
    unsigned byte = (unsigned char)*bytes;
    *length = 1;
    if (byte >= 0x80)
        return classify_wide(bytes, end, length);
    return is_plain_letter(byte) ? LETTER : byte <= ' ' ? SPACE : byte == '-' || byte == '_' ? JOINER : SYMBOL;
}

/* A hyphen or underscore between two letters stays inside the word. */
static const char *end_of_word(const char *at, const char *end)
{
    for (size_t length;; at += length) {
        while (at < end && is_plain_letter((unsigned char)*at))
            at++;
        if (at == end)
            return at;
        enum character_class class = classify(at, end, &length);
        size_t next_length;
        if (class != LETTER && (class != JOINER || at + 1 == end || classify(at + 1, end, &next_length) != LETTER))
            return at;
    }
}

struct span next_token(struct span *text)
{
    const char *start = text->bytes, *end = start + text->length, *after = end;
    for (size_t length; start < end; start += length) {
        enum character_class class = classify(start, end, &length);
        if (class != SPACE) {
            after = class == LETTER ? end_of_word(start + length, end) : start + length;
            break;
        }
    }
    *text = (struct span){after, (size_t)(end - after)};
    return (struct span){start, (size_t)(after - start)};
}

#define ENDING(plural, singular, whole_word)                                                                           \
    {                                                                                                                  \
        {plural, sizeof(plural) - 1}, {singular, sizeof(singular) - 1}, whole_word                                     \
    }

static const struct plural_ending {
    struct span plural, singular;
    bool whole_word;
} regular[] = {ENDING("s", "", false),    ENDING("ies", "y", false), ENDING("ses", "s", false),
               ENDING("xes", "x", false), ENDING("zes", "z", false), ENDING("hes", "h", false),
               ENDING("oes", "o", false), ENDING("ves", "f", false), ENDING("ives", "ife", false)},
  irregular[] = {ENDING("men", "man", false),  ENDING("children", "child", false), ENDING("people", "person", true),
                 ENDING("feet", "foot", true), ENDING("teeth", "tooth", true),     ENDING("geese", "goose", true),
                 ENDING("mice", "mouse", true)};

size_t singulars_of(struct span word, struct singular singulars[MAX_SINGULARS])
{
    if (word.length < 3 || word.length > LONGEST_PLURAL)
        return 0;
    const char *last = word.bytes + word.length - 1;
    if (last[0] == 's' && last[-1] == 's')
        return 0;
    const struct plural_ending *endings = *last == 's' ? regular : irregular;
    size_t count = 0, ending_count = *last == 's' ? WEIR_COUNT(regular) : WEIR_COUNT(irregular);
    WEIR_EACH (ending, endings, ending_count) {
        size_t length = ending->plural.length, stem = word.length - length;
        if (length > word.length || (ending->whole_word && stem) || word.bytes[stem] != ending->plural.bytes[0] ||
            memcmp(word.bytes + stem, ending->plural.bytes, length) != 0)
            continue;
        memcpy(mempcpy(singulars[count].letters, word.bytes, stem), ending->singular.bytes, ending->singular.length);
        singulars[count++].length = stem + ending->singular.length;
    }
    return count;
}

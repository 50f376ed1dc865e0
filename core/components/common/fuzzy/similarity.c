#include "components/common/fuzzy/similarity.h"

#include "base/host.h"
#include "data/hash/packed_rows.h"
#include "data/values/accents.h"
#include "data/values/spans.h"

#include <stdlib.h>

/* ---- Simplifying */

/* A text as it is built. It stops growing once it is too long. */
struct simplified {
    char bytes[4 * (MAX_FUZZY_LENGTH + 2)];
    size_t size;
    uint32_t length;
    uint64_t signature;
    bool ends_word;
};

ALWAYS_INLINE void put_character(struct simplified *out, int32_t character)
{
    uint64_t bit = UINT64_C(1) << (is_digit((char)character) ? 26 + character % 6 : (character - 1) % 32);
    out->signature |= bit | (out->signature & bit) << 32;
    out->length++;
    if (character < 0x80)
        out->bytes[out->size++] = (char)character;
    else
        out->size += (size_t)utf8proc_encode_char(character, (utf8proc_uint8_t *)out->bytes + out->size);
}

ALWAYS_INLINE void add_character(struct simplified *out, int32_t character, bool is_in_word)
{
    if (is_in_word && out->length <= MAX_FUZZY_LENGTH) {
        if (out->ends_word && out->length)
            put_character(out, ' ');
        put_character(out, character);
    }
    out->ends_word = !is_in_word;
}

static void add_wide_character(struct simplified *out, int32_t character)
{
    enum { MAX_PARTS = 32 };
    /* The first stands for what came before, which decides whether a mark is an accent. */
    int32_t parts[1 + MAX_PARTS] = {out->ends_word ? ' ' : 'a'};
    utf8proc_ssize_t count =
        utf8proc_decompose_char(character, parts + 1, MAX_PARTS,
                                UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE, NULL);
    count = drop_accents(parts, 1 + MIN(count, (utf8proc_ssize_t)MAX_PARTS));
    for (utf8proc_ssize_t i = 1; i < count; i++) {
        utf8proc_category_t category = utf8proc_category(parts[i]);
        add_character(out, parts[i], category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO);
    }
}

static void add_text(struct simplified *out, struct span text)
{
    for (int32_t character; text.length && out->length <= MAX_FUZZY_LENGTH;) {
        text = span_after(text, first_character(text, &character));
        bool is_letter = (unsigned)(character | ' ') - 'a' < 26;
        if (character >= 0x80)
            add_wide_character(out, character);
        else
            add_character(out, is_letter ? character | ' ' : character, is_letter || is_digit((char)character));
    }
    out->ends_word = true;
}

static int compare_words(const void *left, const void *right)
{
    return spans_compare(*(const struct span *)left, *(const struct span *)right);
}

static void sort_words(struct simplified *text)
{
    char copy[sizeof text->bytes];
    struct span words[MAX_FUZZY_LENGTH / 2 + 1];
    size_t count = 0;
    memcpy(copy, text->bytes, text->size);
    copy[text->size] = ' ';
    for (const char *at = copy; at < copy + text->size; at += words[count++].length + 1)
        words[count] = (struct span){at, (size_t)((const char *)rawmemchr(at, ' ') - at)};
    qsort(words, count, sizeof *words, compare_words);
    char *out = text->bytes;
    for (size_t i = 0; i < count; i++)
        out = mempcpy(out, words[i].bytes, words[i].length + 1);
}

static bool simplify_rows(struct fuzzy_texts *texts, const struct fuzzy_columns *columns, const struct batch *rows,
                          const struct batch *exact, const struct column *packed, uint32_t *row)
{
    struct simplified text;
    struct column *bytes = &texts->bytes;
    for (size_t size = 0, capacity = 0; *row < rows->rows; ++*row) {
        text.signature = text.size = text.length = 0;
        text.ends_word = true;
        for (size_t i = 0; i < columns->texts.count && (columns->nulls_equal || !keys_have_null(exact, *row)); i++)
            add_text(&text, column_span(&rows->columns[columns->texts.parts[i].key.column], *row));
        if (text.length > MAX_FUZZY_LENGTH)
            return true;
        if (columns->sorts_words)
            sort_words(&text);
        struct span prefix = column_span(packed, *row);
        size_t end = size + prefix.length + text.size;
        if (end > capacity && !column_reserve_bytes(bytes, capacity = end + end / 2))
            return false;
        memcpy(mempcpy(bytes->bytes + size, prefix.bytes, prefix.length), text.bytes, text.size);
        bytes->offsets[*row + 1] = (uint32_t)(size = end);
        texts->items[*row] = (struct fuzzy_text){{NULL, prefix.length}, {NULL, text.size}, text.length, text.signature};
    }
    for (uint32_t i = 0; i < rows->rows; i++) {
        texts->items[i].exact.bytes = bytes->bytes + bytes->offsets[i];
        texts->items[i].text.bytes = texts->items[i].exact.bytes + texts->items[i].exact.length;
    }
    return true;
}

bool fuzzy_texts_create(struct fuzzy_texts *texts, struct weir_memory *memory, const struct fuzzy_columns *columns,
                        const struct batch *rows, uint64_t first_row, struct weir_error *error)
{
    *texts = (struct fuzzy_texts){.items = weir_alloc(memory, rows->rows * sizeof *texts->items)};
    struct batch *exact = keys_extract(memory, &columns->exact, rows);
    struct column packed = {0};
    uint32_t row = 0;
    bool ok = texts->items && exact && batch_pack_rows(&packed, memory, exact) &&
              column_create(&texts->bytes, memory, STORE_BYTES, rows->rows, 0) &&
              simplify_rows(texts, columns, rows, exact, &packed, &row);
    if (ok && row < rows->rows)
        ok = weir_fail(error, "row %s: %s is more than %d characters; shorten it first",
                       weir_count_label(first_row + row + 1).text,
                       keys_label(&columns->texts, columns->schema, rows, row).text, MAX_FUZZY_LENGTH);
    column_release(&packed);
    batch_free(exact);
    return ok;
}

void fuzzy_texts_free(struct fuzzy_texts *texts)
{
    weir_free(texts->items);
    column_release(&texts->bytes);
    *texts = (struct fuzzy_texts){0};
}

/* ---- Edit distance, by Hyyrö's bit-parallel method: a column of the usual table is held as its differences. */

uint32_t max_distance(uint32_t length, double similarity)
{
    /* The other text is then longer by as many. The margin is for rounding. */
    return similarity * MAX_FUZZY_LENGTH <= length * (1 - similarity)
               ? MAX_FUZZY_LENGTH
               : (uint32_t)(length * (1 - similarity) / similarity + 1e-6);
}

enum { MAX_WORDS = MAX_FUZZY_LENGTH / 64 + 1, WIDE_SLOTS = 2048 };

struct fuzzy_pattern {
    const struct fuzzy_text *own;
    size_t words;
    /* Each character's number among the distinct ones, from 1. */
    uint16_t of_ascii[0x80];
    struct {
        int32_t character;
        uint16_t number;
    } wide[WIDE_SLOTS];
    bool has_wide;
    uint64_t places[(MAX_FUZZY_LENGTH + 1) * MAX_WORDS]; /* by number: a bit for each place that has the character */
};

struct fuzzy_pattern *pattern_create(struct weir_memory *memory)
{
    struct fuzzy_pattern *pattern = weir_alloc(memory, sizeof *pattern);
    if (pattern)
        memset(pattern, 0, offsetof(struct fuzzy_pattern, places));
    return pattern;
}

ALWAYS_INLINE uint16_t *number_of(struct fuzzy_pattern *pattern, int32_t character)
{
    if (character < 0x80)
        return &pattern->of_ascii[character];
    size_t slot = (size_t)character % WIDE_SLOTS;
    while (pattern->wide[slot].number && pattern->wide[slot].character != character)
        slot = (slot + 1) % WIDE_SLOTS;
    pattern->wide[slot].character = character;
    return &pattern->wide[slot].number;
}

static void set_pattern(struct fuzzy_pattern *pattern, const struct fuzzy_text *own)
{
    size_t words = pattern->words = (own->length + 63) / 64;
    memset(pattern->of_ascii, 0, sizeof pattern->of_ascii);
    if (pattern->has_wide)
        memset(pattern->wide, 0, sizeof pattern->wide);
    memset(pattern->places, 0, (own->length + 1) * words * sizeof *pattern->places);
    pattern->own = own;
    pattern->has_wide = own->length < own->text.length;
    struct span text = own->text;
    for (uint16_t place = 0, count = 0; text.length; place++) {
        int32_t character;
        text = span_after(text, first_character(text, &character));
        uint16_t *number = number_of(pattern, character);
        *number = *number ? *number : ++count;
        pattern->places[*number * words + place / 64] |= UINT64_C(1) << place % 64;
    }
}

ALWAYS_INLINE uint32_t distance_in_words(struct fuzzy_pattern *pattern, struct span other, size_t words)
{
    uint64_t rises[MAX_WORDS], falls[MAX_WORDS], diagonals[MAX_WORDS];
    for (size_t word = 0; word < words; word++) {
        rises[word] = UINT64_MAX;
        falls[word] = diagonals[word] = 0;
    }
    uint32_t distance = pattern->own->length, last = (distance - 1) % 64;
    for (const uint64_t *before = pattern->places, *matches; other.length; before = matches) {
        int32_t character;
        other = span_after(other, first_character(other, &character));
        matches = &pattern->places[*number_of(pattern, character) * words];
        uint64_t up = UINT64_C(1) << 63, down = 0, swappable = 0; /* their top bits carry into the next word */
        for (size_t word = 0; word < words; word++) {
            uint64_t up_in = up >> 63, down_in = down >> 63, swap_in = swappable >> 63;
            uint64_t equal = matches[word] | down_in, rise = rises[word];
            swappable = ~diagonals[word] & matches[word];
            uint64_t diagonal = diagonals[word] =
                (((equal & rise) + rise) ^ rise) | equal | falls[word] | ((swappable << 1 | swap_in) & before[word]);
            up = falls[word] | ~(diagonal | rise);
            down = diagonal & rise;
            rises[word] = down << 1 | down_in | ~(diagonal | up << 1 | up_in);
            falls[word] = (up << 1 | up_in) & diagonal;
        }
        distance += (uint32_t)((up >> last & 1) - (down >> last & 1));
    }
    return distance;
}

uint32_t edit_distance(struct fuzzy_pattern *pattern, const struct fuzzy_text *own, struct span other)
{
    if (pattern->own != own)
        set_pattern(pattern, own);
    return pattern->words == 1 ? distance_in_words(pattern, other, 1)
                               : distance_in_words(pattern, other, pattern->words);
}

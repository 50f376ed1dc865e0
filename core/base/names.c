#include "base/folding.h"
#include "base/host.h"
#include "weir/text.h"

#include <string.h>
#include <utf8proc.h>

/* Longer words get no suggestion. */
enum { LONGEST_SPELLING = 63 };

/* A name of more characters is compared in the form that it has. */
enum { LONGEST_COMPOSED = 2048 };

/* Gives the folded character at `*at` and moves past it. A stray byte gives a negative number. */
static inline int32_t next_folded(const char **at, const char *end)
{
    int32_t character = (unsigned char)**at;
    if (character < 0x80) {
        ++*at;
        return character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character;
    }
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)*at, end - *at, &character);
    if (size < 0)
        return -(int32_t)(unsigned char)*(*at)++;
    *at += size;
    return utf8proc_tolower(utf8proc_toupper(character));
}

char *fold_case(char *out, const char *bytes, size_t length)
{
    for (const char *end = bytes + length; bytes < end;) {
        int32_t character = next_folded(&bytes, end);
        if (character < 0x80)
            *out++ = (char)(character < 0 ? -character : character);
        else
            out += utf8proc_encode_char(character, (uint8_t *)out);
    }
    return out;
}

bool weir_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

int weir_compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

int weir_compare_strings_nocase(const void *left, const void *right)
{
    return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

/* Moves `*name` past leading spaces, and gives the end before trailing ones. */
static const char *trim(const char **name)
{
    while (**name == ' ' || **name == '\t')
        ++*name;
    const char *end = *name + strlen(*name);
    while (end > *name && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return end;
}

struct name_room {
    int32_t characters[LONGEST_COMPOSED + 1];
};

/* Like trim, but `*name` is then in Unicode's composed form, NFC. */
static const char *trim_and_compose(const char **name, struct name_room *room)
{
    const utf8proc_option_t nfc = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    const char *end = trim(name), *plain = *name;
    while (plain < end && (unsigned char)*plain < 0x80)
        plain++;
    if (plain == end)
        return end;
    utf8proc_ssize_t length =
        utf8proc_decompose((const uint8_t *)*name, end - *name, room->characters, LONGEST_COMPOSED, nfc);
    if (length < 0 || length > LONGEST_COMPOSED)
        return end;
    *name = (const char *)room->characters;
    return *name + utf8proc_reencode(room->characters, length, nfc);
}

uint32_t name_hash(const char *name)
{
    struct name_room room;
    uint64_t hash = 0;
    for (const char *end = trim_and_compose(&name, &room); name < end;)
        hash = ((hash ^ hash >> 32) + (uint32_t)next_folded(&name, end)) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(hash >> 32);
}

bool weir_names_match(const char *left, const char *right)
{
    struct name_room left_room, right_room;
    const char *left_end = trim_and_compose(&left, &left_room), *right_end = trim_and_compose(&right, &right_room);
    while (left < left_end && right < right_end)
        if (next_folded(&left, left_end) != next_folded(&right, right_end))
            return false;
    return left == left_end && right == right_end;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *left, size_t left_length, const char *right, size_t right_length)
{
    uint8_t cost[FOLDED_ROOM(LONGEST_SPELLING) + 1][FOLDED_ROOM(LONGEST_SPELLING) + 1];
    for (size_t i = 0; i <= left_length; i++) {
        for (size_t j = 0; j <= right_length; j++) {
            size_t best = i + j;
            if (i && j)
                best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + (left[i - 1] != right[j - 1]));
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[left_length][right_length];
}

void weir_spelling_offer(struct weir_spelling *spelling, const char *candidate)
{
    char wanted[FOLDED_ROOM(LONGEST_SPELLING)], offered[FOLDED_ROOM(LONGEST_SPELLING)];
    if (strlen(spelling->wanted) > LONGEST_SPELLING || strlen(candidate) > LONGEST_SPELLING)
        return;
    size_t wanted_length = (size_t)(fold_case(wanted, spelling->wanted, strlen(spelling->wanted)) - wanted);
    size_t offered_length = (size_t)(fold_case(offered, candidate, strlen(candidate)) - offered);
    size_t distance = edit_distance(wanted, wanted_length, offered, offered_length);
    size_t tolerated = (MAX(wanted_length, offered_length) + 1) / 3;
    if (wanted_length >= 3 && memmem(offered, offered_length, wanted, wanted_length))
        distance = MIN(distance, tolerated);
    if (distance <= tolerated && (!spelling->best || distance < spelling->distance)) {
        spelling->best = candidate;
        spelling->distance = distance;
    }
}

struct weir_label weir_spelling_hint(const struct weir_spelling *spelling)
{
    return spelling->best ? weir_label_format("; did you mean %s?", spelling->best) : (struct weir_label){0};
}

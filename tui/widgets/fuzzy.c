#include "widgets/fuzzy.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { SCATTERED = 1, INSIDE_WORD = 40, STARTS_WORD = 80, STARTS_LABEL = 100, WHOLE_LABEL = 200, MARKED_BYTES = 64 };

static bool starts_word(const char *label, size_t at)
{
    if (at == 0)
        return true;
    unsigned char before = (unsigned char)label[at - 1];
    return !isalnum(before) || (islower(before) && isupper((unsigned char)label[at]));
}

static void add_matched(struct fuzzy_match *match, size_t at, size_t length)
{
    for (size_t i = at; i < at + length && i < MARKED_BYTES; i++)
        match->bytes |= UINT64_C(1) << i;
}

static int match_whole(struct fuzzy_match *match, const char *word, size_t length, const char *label)
{
    int best = 0;
    size_t best_at = 0;
    for (size_t at = 0; label[at]; at++) {
        if (strncasecmp(label + at, word, length) != 0)
            continue;
        int score = starts_word(label, at) ? STARTS_WORD : INSIDE_WORD;
        if (at == 0)
            score = label[length] ? STARTS_LABEL : WHOLE_LABEL;
        if (score > best) {
            best = score;
            best_at = at;
        }
    }
    if (best)
        add_matched(match, best_at, length);
    return best;
}

static int match_scattered(struct fuzzy_match *match, const char *word, size_t length, const char *label)
{
    int score = SCATTERED;
    size_t found = 0;
    for (size_t at = 0; label[at] && found < length; at++) {
        if (tolower((unsigned char)label[at]) != tolower((unsigned char)word[found]))
            continue;
        score += starts_word(label, at) ? 4 : 0;
        add_matched(match, at, 1);
        found++;
    }
    return found == length ? score : 0;
}

struct fuzzy_match fuzzy_match(const char *typed, const char *label)
{
    struct fuzzy_match match = {.score = 1};
    for (const char *word = typed + strspn(typed, " "); *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        int score = match_whole(&match, word, length, label);
        if (!score)
            score = match_scattered(&match, word, length, label);
        if (!score)
            return (struct fuzzy_match){0};
        match.score += score;
        word += length;
    }
    return match;
}

static int match_phrase(const char *typed, const char *phrase)
{
    enum { PART_OF_PHRASE = 60, WHOLE_PHRASE = 99 }; /* for each word */
    int words = 0;
    for (const char *word = typed + strspn(typed, " "); *word; word += strspn(word, " "), words++) {
        size_t length = strcspn(word, " ");
        if (match_whole(&(struct fuzzy_match){0}, word, length, phrase) < STARTS_WORD)
            return 0;
        word += length;
    }
    return words * (strcasecmp(typed, phrase) == 0 ? WHOLE_PHRASE : PART_OF_PHRASE);
}

int synonym_match(const char *typed, const char *phrases, const char **best)
{
    int best_score = 0;
    for (int place = 0; *phrases; place++) {
        size_t length = strcspn(phrases, ",(");
        char phrase[MARKED_BYTES];
        snprintf(phrase, sizeof phrase, "%.*s", (int)(length - (phrases[length] == '(')), phrases);
        int score = match_phrase(typed, phrase) - place;
        if (score > best_score) {
            best_score = score;
            *best = phrases;
        }
        phrases += strcspn(phrases, ",");
        phrases += strspn(phrases, ", ");
    }
    return best_score;
}

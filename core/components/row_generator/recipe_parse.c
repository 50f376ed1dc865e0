#include "components/row_generator/recipe.h"

#include "base/host.h"
#include "data/values/parse.h"

#include <string.h>
#include <strings.h>

enum { MAX_WORDS = 1000000 };

static const char *const kind_names[] = {[RECIPE_RANDOM] = "random ",
                                         [RECIPE_SKEWED] = "skewed ",
                                         [RECIPE_CYCLE] = "cycle ",
                                         [RECIPE_WORDS] = "words ",
                                         [RECIPE_ONE_OF] = "one of "};

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length && text[length - 1] == ' '; length--)
        text[length - 1] = '\0';
    return text;
}

/* Ends `text` at the separator and returns what follows it, or NULL if it is not there. */
static char *split_at(char *text, const char *separator)
{
    char *found = strcasestr(text, separator);
    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(separator);
}

static bool parse_value(struct weir_type type, char *text, struct value *value, struct weir_error *error)
{
    text = trimmed(text);
    return value_parse(type, span_of(text), &(struct text_style){.decimal_mark = '.'}, value, error);
}

static size_t fraction_digits(const char *number)
{
    const char *point = strchr(number, '.');
    return point ? strspn(point + 1, "0123456789") : 0;
}

static struct weir_type range_type(const char *min, const char *max)
{
    if (strchr(min, ':'))
        return TYPE_OF(WEIR_TIMESTAMP);
    if (*min && strchr(min + 1, '-'))
        return TYPE_OF(WEIR_DATE);
    size_t scale = MAX(fraction_digits(min), fraction_digits(max));
    if (!scale)
        return TYPE_OF(WEIR_INT);
    return (struct weir_type){
        .kind = WEIR_DECIMAL, .precision = NARROW_PRECISION, .scale = (uint8_t)MIN(scale, NARROW_PRECISION)};
}

static bool parse_range(struct recipe *recipe, char *text, struct weir_error *error)
{
    char *max_text = split_at(text, " to ");
    if (!max_text)
        return weir_fail(error, "a range is written as 1 to 100");
    recipe->type = recipe->kind == RECIPE_WORDS ? TYPE_OF(WEIR_INT) : range_type(trimmed(text), max_text);
    struct value min, max;
    if (!parse_value(recipe->type, text, &min, error) || !parse_value(recipe->type, max_text, &max, error))
        return false;
    if (min.is_null || max.is_null || min.integer > max.integer)
        return weir_fail(error, "a range goes from its least value to its greatest, as in 1 to 100");
    int128 steps = (max.integer - min.integer) / (recipe->type.kind == WEIR_TIMESTAMP ? TICKS_PER_SECOND : 1);
    if (steps >= UINT64_MAX)
        return weir_fail(error, "the range has too many values; narrow it");
    recipe->min = (int64_t)min.integer;
    recipe->choices = (uint64_t)steps + 1;
    if (recipe->kind != RECIPE_WORDS)
        return true;
    if (min.integer < 0 || max.integer > MAX_WORDS)
        return weir_fail(error, "a text has from 0 to %s words", weir_count_label(MAX_WORDS).text);
    recipe->type = TYPE_OF(WEIR_TEXT);
    recipe->longest = (size_t)max.integer * LONGEST_WORD;
    return true;
}

static bool parse_texts(struct recipe *recipe, struct weir_arena *arena, char *text)
{
    recipe->type = TYPE_OF(WEIR_TEXT);
    while (text) {
        char *rest = split_at(text, "|");
        if (!WEIR_ARENA_EXTEND(arena, recipe->texts, recipe->choices))
            return false;
        text = trimmed(text);
        recipe->texts[recipe->choices++] = span_of(text);
        recipe->longest = MAX(recipe->longest, strlen(text));
        text = rest;
    }
    return true;
}

/* "0 every 5000" or "0 last" */
static bool parse_odd_rows(struct recipe *recipe, char *text, uint64_t rows, struct weir_error *error)
{
    char *every = split_at(text, " every ");
    struct value period = {.integer = rows};
    if (every && !parse_value(TYPE_OF(WEIR_INT), every, &period, error))
        return false;
    const char *after_last = every ? NULL : split_at(text, " last");
    if (every ? period.is_null || period.integer < 1 : !after_last || *after_last)
        return weir_fail(error, "the rows that differ are written as `but 0 every 5000` or `but 0 last`");
    recipe->odd_every = (uint64_t)period.integer;
    if (strcasecmp(trimmed(text), "NULL") == 0) {
        recipe->odd.is_null = true;
        return true;
    }
    if (recipe->type.kind == WEIR_TEXT)
        recipe->longest = MAX(recipe->longest, strlen(text));
    return parse_value(recipe->type, text, &recipe->odd, error);
}

bool recipe_parse(struct recipe *recipe, struct weir_arena *arena, const char *text, uint64_t rows,
                  struct weir_error *error)
{
    char *words = weir_arena_text(arena, text);
    if (!words)
        return false;
    words = trimmed(words);
    char *odd_rows = split_at(words, " but ");
    for (size_t kind = 0; kind < WEIR_COUNT(kind_names); kind++) {
        size_t length = strlen(kind_names[kind]);
        if (strncasecmp(words, kind_names[kind], length) != 0)
            continue;
        *recipe = (struct recipe){.kind = (enum recipe_kind)kind};
        bool parsed = kind == RECIPE_ONE_OF ? parse_texts(recipe, arena, words + length)
                                            : parse_range(recipe, words + length, error);
        return parsed && (!odd_rows || parse_odd_rows(recipe, odd_rows, rows, error));
    }
    return weir_fail(error,
                     "%s is not a recipe; write `random 1 to 100`, `skewed 1 to 100`, `cycle 1 to 7`, "
                     "`words 2 to 6` or `one of red|green`",
                     weir_excerpt(text, strlen(text)).text);
}

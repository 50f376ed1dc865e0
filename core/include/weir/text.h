/* Building, matching and showing text. All text is UTF-8. */
#pragma once

#include "weir/error.h"
#include "weir/memory.h"

#include <stdarg.h>
#include <stdint.h>

/* A growing string. Start one as {.memory = account}, append freely, and test `failed` once at the end. */
struct weir_text {
    struct weir_memory *memory;
    char *bytes; /* NUL-terminated; NULL until the first append */
    size_t length, capacity;
    bool failed;
};

void weir_text_append(struct weir_text *text, const char *bytes, size_t length);
void weir_text_add(struct weir_text *text, const char *string);
void weir_text_format(struct weir_text *text, const char *format, ...) WEIR_PRINTF(2, 3);
void weir_text_vformat(struct weir_text *text, const char *format, va_list arguments) WEIR_PRINTF(2, 0);
/* Appends `string` between two `quote` characters, doubling any inside: a CSV field, or an SQL name or literal. */
void weir_text_add_quoted(struct weir_text *text, const char *string, char quote);
/* Appends with control characters and broken UTF-8 spelt out (\n, \x1b), so that a terminal only shows them. */
void weir_text_add_printable(struct weir_text *text, const char *bytes, size_t length);
/* Never NULL. */
const char *weir_text_string(const struct weir_text *text);
void weir_text_truncate(struct weir_text *text, size_t length);
void weir_text_free(struct weir_text *text);
/* Frees the text, and gives a copy in the arena; NULL if either ran out of memory. */
char *weir_text_finish(struct weir_text *text, struct weir_arena *arena);

/* Strings in an arena that are never NULL. Out of memory they are "", so test the arena's `exhausted` at the end. */
const char *weir_format(struct weir_arena *arena, const char *format, ...) WEIR_PRINTF(2, 3);
const char *weir_vformat(struct weir_arena *arena, const char *format, va_list arguments) WEIR_PRINTF(2, 0);
/* Frees the text. */
const char *weir_text_keep(struct weir_text *text, struct weir_arena *arena);

/* The first character as weir_text_add_printable would show it, and how many bytes it takes up. */
struct weir_shown {
    char text[12];
    size_t consumed;
};

struct weir_shown weir_show_character(const char *bytes, size_t length);

/* Short strings returned by value, for use as arguments: printf("%s", weir_size_label(n).text). */
struct weir_label {
    char text[128];
};

struct weir_label weir_label_format(const char *format, ...) WEIR_PRINTF(1, 2);
/* A value for a message: quoted, printable, and cut short with "..." if it is long. */
struct weir_label weir_excerpt(const char *bytes, size_t length);
struct weir_label weir_size_label(uint64_t bytes);        /* 182 MB */
struct weir_label weir_count_label(uint64_t count);       /* 6,312,004 */
struct weir_label weir_short_count_label(uint64_t count); /* 6.3 M */
/* 1 row, or 1,200 rows */
struct weir_label weir_counted_label(uint64_t count, const char *noun);

/* Reads 256MB, "256 MB", 1g, 1.5GiB or a bare number of bytes. Units are powers of 1024. */
bool weir_size_parse(const char *text, uint64_t *bytes);

bool weir_starts_with(const char *text, const char *prefix);
/* For qsort, on an array of strings: by code point, or ignoring the case of ASCII letters. */
int weir_compare_strings(const void *left, const void *right);
int weir_compare_strings_nocase(const void *left, const void *right);

/* The rule for column names: case, surrounding spaces and the Unicode form of accents do not count. */
bool weir_names_match(const char *left, const char *right);

/* Finds the nearest spelling: start as {.wanted = word}, offer each candidate, then read `best` (NULL if none). */
struct weir_spelling {
    const char *wanted, *best;
    size_t distance;
};

void weir_spelling_offer(struct weir_spelling *spelling, const char *candidate);
/* "; did you mean X?", or "" when nothing is near. */
struct weir_label weir_spelling_hint(const struct weir_spelling *spelling);

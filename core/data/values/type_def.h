/* What the engine knows of a column type. Values sort, join and group as their storage does, so none of that is here.
 *
 * Loops that are made for one kind test for it, and leave any other to `parse` and `format`. Nothing switches on a
 * kind, so a new one needs only its descriptor, its name in enum weir_kind and its place in type_defs. */
#pragma once

#include "data/values/value.h"

struct text_style;
struct notation;

/* Takes text that is trimmed and not empty, and a value that is all zero. See value_parse_notation. */
typedef bool type_parser(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                         struct notation *notation, struct weir_error *error);

/* A decimal of 38 digits, with a sign, a zero and a point. */
enum { MAX_WRITTEN_LENGTH = 41 };

struct type_def {
    const char *name;
    const char *summary;   /* a few words or an example, for lists of types */
    const char *cast;      /* the one that messages suggest: (DT_I8) */
    const char *cast_name; /* DT_UUID adds the cast (DT_UUID); NULL if casts.c has the type's casts */

    /* STORE_BYTES is only for text and bytes, which borrow their text and have no `parse` or `format`. */
    enum storage storage;
    int64_t min, max; /* of the stored integer, unless both are 0; a cache file with any other is damaged */

    bool is_number;
    bool is_datetime, has_day, has_time_of_day;
    /* Where it meets `widens_to`, or what that widens to, it becomes that, and the stored integer is multiplied. 0 if
     * it widens to nothing. Numbers go by their digits instead. */
    int64_t widening_factor;
    enum weir_kind widens_to;

    /* Every driver, SQL dialect and workbook knows it. Any other type goes to them as text in its written form, and
     * is never pushed down. */
    bool is_native;
    uint8_t usual_width; /* of a workbook's column */

    type_parser *parse;
    /* Set one. It writes at most MAX_WRITTEN_LENGTH characters, which `parse` reads back, and returns their end. */
    char *(*format)(char *out, struct weir_type type, const struct value *value);
    char *(*format_int64)(char *out, int64_t stored);
};

extern const struct type_def *const type_defs[];

/* The native kinds come first. A table that only they index has this length. */
enum { NATIVE_KIND_COUNT = WEIR_BYTES + 1 };

static inline const struct type_def *type_def_of(struct weir_type type)
{
    return type_defs[type.kind];
}

static inline enum storage storage_of(struct weir_type type)
{
    return type.precision > NARROW_PRECISION ? STORE_INT128 : type_def_of(type)->storage;
}

/* The type that a database or workbook holds it as. */
static inline struct weir_type type_travelling(struct weir_type type)
{
    return type_def_of(type)->is_native ? type : TYPE_OF(WEIR_TEXT);
}

/* What the stored integer is multiplied by to become the wider type's, by `widens_to`; 0 if it does not widen so. */
int128 type_widening_factor(struct weir_type from, struct weir_type to);
/* The narrowest type that holds every value of both exactly, if there is one. */
bool type_common(struct weir_type left, struct weir_type right, struct weir_type *common);
/* Whether the type has a value that is stored as this integer. */
bool type_holds(struct weir_type type, int128 stored);

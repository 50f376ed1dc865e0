/* The columns of a table or query, as the database describes them. */
#pragma once

#include "io/db/query.h"

enum { UNIT_VALUES = 1 << 16 };

/* What a server's column would pad, cut or replace. All zero is no limit. */
struct column_limits {
    size_t size;                    /* in UTF-16 units for text, in bytes for binary(n) */
    int64_t least, most;            /* of a number's digits */
    size_t max_bytes;               /* of text */
    bool trims;                     /* it drops trailing spaces */
    const uint8_t *repertoire;      /* UNIT_VALUES bits, set for the characters of its code page */
    struct database_answer choices; /* of an ENUM or SET */
    bool takes_several;             /* of those */
    bool replaces_null;
    bool is_identity;
};

struct database_column {
    const char *name;
    const char *type_name; /* as the database spells it */
    struct weir_type type;
    bool never_null;
    bool may_be_long; /* its values may be past any budget, where the driver cannot stop one that is on its way */
    int native;       /* the driver's own code for the type */
    bool is_untyped;  /* the database names no type for it, and `type` is text until its values are seen */

    /* What would change a value without a word. */
    uint32_t max_characters; /* 0 is no limit */
    int64_t tick_step;       /* a time is kept to a multiple of this; 0 is exact */
    bool single_precision, lacks_nan;
    bool holds_numerals;  /* numbers too wide for a decimal, which weir has as text, */
    size_t max_decimals;  /* with up to this many digits after the point */
    bool prefers_numbers; /* whatever looks like a number is kept as a 64-bit integer or float */
    bool is_padded;       /* char(n), where trailing spaces are no part of the value */
    bool is_guid;         /* it takes several spellings, and gives back one */
    /* A driver's own test of a value of the column's type, or NULL; and what that goes by. */
    bool (*holds)(const struct database_column *column, const struct value *value);
    struct column_limits limits;
};

struct database_shape {
    struct database_column *columns;
    size_t count;
    const char *sql_name;     /* a table's, quoted; it is set for a missing one too */
    const char *stored_order; /* the ORDER BY for a table's own order, if it has one */
    bool is_only_read;        /* set beforehand, so that a driver need not find what a load would change */
    bool missing;
    bool is_hidden;           /* a script's columns, which cannot be told without running it */
    struct weir_schema index; /* empty, or the columns' names if no two match */
};

/* A missing table is an error here. `query` is set if the read has one. */
bool database_describe(struct database *database, const struct database_read *read, struct weir_arena *arena,
                       struct sql_statement *query, struct database_shape *shape, struct weir_error *error);
/* Here a missing table is not. */
bool database_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                             struct database_shape *shape, struct weir_error *error);
/* Finds a column by the rule for names. `table` is for the message, and NULL for a query. */
bool shape_find(const struct database_shape *shape, const char *table, const char *name, size_t *column,
                struct weir_error *error);
bool shape_to_schema(const struct database_shape *shape, struct weir_arena *arena, struct weir_schema *schema);
/* False only if the text cannot have the name in it. */
bool text_may_name(const char *text, const char *name);

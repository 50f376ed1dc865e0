/* A dialect is one file, core/sql/dialects/NAME.c, that defines `const struct sql_dialect NAME_dialect`. The build
 * lists that folder. Pushdown writes its SQL from it, and the database's driver takes its syntax and type names.
 *
 * Most members are forms: SQL in which $1, $2 ... stand for operands; see sql_fill. Each must give just what the engine
 * gives. Every member must be written, even one that is NULL: the macros at the foot count them. */
#pragma once

#include "data/expr/dates.h"
#include "data/sql_text/sql_text.h"
#include "data/values/type_def.h"

struct translation;

/* A value, with its type and the text for messages about it. */
struct sql_value {
    const char *sql;
    struct weir_type type;
    const char *label;
};

/* What the catalog says of a table's column. */
struct sql_stored_column {
    struct weir_type type;
    const char *type_name;
    int native; /* the driver's own code for the type */
    int64_t tick_step;
    bool single_precision, prefers_numbers;
};

/* Where a database departs from standard SQL. All zero is one that does not. */
struct sql_quirks {
    bool scales_decimals;        /* it has none, so each travels as its digits in a 64-bit integer */
    uint8_t rounded_scale;       /* a result that needs over 38 digits is rounded to this scale; 0 if it never is */
    bool has_32_bit_ints;        /* for constants and for a function's counts, unless they are cast */
    bool reorders_logic;         /* it takes the sides of AND and OR in any order */
    bool raises_float_overflow;  /* and does not give infinity */
    bool maps_unicode_case;      /* upper and lower agree with the engine beyond ASCII */
    bool lacks_min_of_bytes;     /* and max */
    bool misses_moving_extremes; /* its min and max over a moving frame can be wrong */
    bool indexes_materialized;   /* it indexes the searched side of a join only if that is MATERIALIZED */
    bool is_distributed;         /* a window over all the rows would put them on one machine */
    bool lacks_schemas;          /* a point is part of a table's name */
    bool freezes_clock;          /* now() stands still in a transaction */
    bool orders_by_weir_key;     /* its driver's ORDER BY may call a function that only weir's connections have */
    bool pads_when_comparing;    /* text with spaces and bytes with zeros, so both sides must be `collated` */
    bool is_strictly_typed;      /* constants, results and the sides of a wide sum need a cast */
    uint8_t max_case_depth;      /* 0 is no limit */
    size_t max_name_bytes;       /* likewise */
    const char *unsafe_in_name;  /* if set, columns go by position, and one with any of these gets another name */
};

/* Operators and functions. Where NULL is allowed, an expression that needs the form stays in the engine. */
struct sql_functions {
    const char *int_divide, *concatenate; /* the bare operators */
    const char *count;                    /* the bare name, for 64 bits */
    /* Of ints or decimals. For scaled decimals, $2 of ceiling and floor is 1 at their scale. */
    const char *abs, *sign, *ceiling, *floor;
    const char *bit_xor, *hex;
    /* Of text; any may be NULL. findstring is for the first occurrence, and never finds an empty part. */
    const char *len, *left, *right, *substring, *replace, *reverse, *codepoint, *upper, *lower, *findstring;
    const char *md5, *sha256, *lpad, *rpad; /* likewise; for padding, the length and the fill are constants */
    const char *bool_min, *bool_max;
    const char *sum; /* $2 is the widest type of the scale */

    const char *const *date_parts; /* by enum date_part: a whole number, of the timestamp $1 */
    const char *seconds;           /* from the Sunday before the year 1 */
    const char *add_seconds;       /* $1 times $3 of them, to $2 */
    const char *add_months;        /* likewise; NULL if it does not stop at a month's last day */
    const char *cut_to_second, *cut_to_millisecond;

    /* Conditions for guards. */
    const char *is_overflow;        /* of an exact result; NULL if the database raises an error itself */
    const char *is_wrong_codepoint; /* $0 is codepoint's result for $1; NULL if it never is */
    const char *is_outside_years;   /* $1 is the result of adding $2 to $3 */
    const char *has_odd_character;  /* one that it counts or orders otherwise; NULL if there is none */
    const char *is_not_ascii, *is_minus_zero;
};

/* Reading and loading tables, and scripts for the database's shell. */
struct sql_tables {
    const struct sql_syntax *syntax; /* of the user's own SQL */
    /* For CREATE TABLE; may be NULL, if the names are those for a CAST. Gives NULL when out of memory. */
    const char *(*column_type)(struct weir_type type, struct weir_arena *arena);
    const char *const *key_types; /* by kind, where a primary key's type differs; may be NULL */
    /* A stored value as the field's type, with guards for what does not fit. `column` is NULL if it is not known. */
    const char *(*read_value)(struct translation *translation, const char *stored, const struct weir_field *field,
                              const struct sql_stored_column *column);
    /* Whether an INSERT stores each value as it is, in a column whose type can hold it. */
    bool (*stores_unchanged)(const struct sql_stored_column *column, struct weir_type type);
    /* Why the user's query cannot stand in parentheses, or NULL. May be NULL. */
    const char *(*subquery_obstacle)(const char *query);
    const char *row_number;       /* of the rows of `t`, in the order that the engine would get them */
    const char *keep_row_order;   /* ends a subquery so that its rows come as they do alone; NULL if nothing does */
    const char *insert_options;   /* after an INSERT's columns */
    const char *create_table;     /* $1 with the columns $2, unless it is there; $3 is its name as text */
    const char *temporary_prefix; /* of a table that SELECT INTO makes; NULL for CREATE TEMPORARY TABLE */

    /* Queries of the catalog. $1 is the text of a table's name or of a query. */
    const char *encoding, *utf8;    /* and its answer for UTF-8; may be NULL */
    const char *row_key;            /* the unique columns that a table is stored by, each with 1 if it descends; */
    const char *null_row_key;       /* and a NULL for one. Both may be NULL. */
    const char *view_definitions;   /* of all that $1 may name, and that those may */
    const char *volatile_functions; /* that those may call; may be NULL */
    const char *varying_words;      /* its own for clocks, random values and dirty reads, with a space around each */

    /* Makes the shell stop at an error, and begins the transaction. */
    const char *(*script_start)(bool checks_foreign_keys);
    const char *script_end;
    const char *check_end; /* ends a statement, so that the shell prints nothing for it */
};

struct sql_dialect {
    const char *name, *alias; /* for --dialect; the alias may be NULL */
    const char *title;        /* for messages */
    const struct sql_quirks *quirks;
    const struct sql_functions *functions;
    const struct sql_tables *tables; /* NULL if spark-sql runs it, on CSV files */

    const char *quote;                   /* the one character around names */
    const char *escaped_characters;      /* in a string, beside control characters */
    const char *escape;                  /* of one, whose code is $1, or $2 in four hex digits */
    const char *string, *escaped_string; /* around the text $1, without any and with some */
    const char *const *type_names;       /* by native kind, for a CAST. A decimal's precision and scale are added. */
    const char *text_cast;               /* NULL for a plain CAST */
    const char *null;                    /* NULL for a cast of NULL */
    /* Any but text or NULL. `written` is weir's spelling of it. */
    const char *(*constant)(struct translation *translation, struct weir_type type, const struct value *value,
                            const char *written);

    const char *truth, *is_true;        /* a condition as a bool, and a bool as a condition */
    const char *collated, *uncollated;  /* text made to compare by code point, and made a plain value again */
    const char *ascending, *descending; /* after a key of ORDER BY, with NULL lowest */
    const char *any_order;              /* for a window that has no ORDER BY */
    const char *inner_join;             /* which searches its right side */
    const char *keys_equal;             /* l.$1 and r.$2 */
    const char *keys_not_distinct;      /* the same, where NULLs are equal */
    const char *fence;                  /* a SELECT of all of $1 that no expression is moved into; NULL if none is */
    const char *raise;                  /* an int that fails with the text $1 in its error; NULL for RAISERROR */

    const char *bool_to_text, *date_to_text, *time_to_text, *timestamp_to_text;
    const char *date_to_timestamp, *timestamp_to_date, *timestamp_to_time;
    /* These two give NULL if the database would not convert as the engine does. */
    const char *(*decimal_to_text)(struct translation *translation, struct sql_value value);
    const char *(*from_text)(struct translation *translation, const char *reached, struct sql_value text,
                             struct weir_type to);
    /* Of exact numbers, at the scale of `to`, rounded half away from zero. */
    const char *(*quotient)(struct translation *translation, struct sql_value dividend, struct sql_value divisor,
                            struct weir_type to);
};

/* Made by the build from core/sql/dialects; NULL-terminated. */
extern const struct sql_dialect *const all_dialects[];

/* For a CAST. NULL when out of memory. */
const char *dialect_type_name(const struct sql_dialect *dialect, struct weir_type type, struct weir_arena *arena);

/* What the drivers, and Spark's launcher, take from their own dialects. */
extern const struct sql_dialect sqlite_dialect, postgres_dialect, tsql_dialect, spark_dialect;
extern const struct sql_syntax sqlite_syntax, postgres_syntax;
const char *sqlite_type_name(struct weir_type type, struct weir_arena *arena);

static inline const char *postgres_type_name(struct weir_type type, struct weir_arena *arena)
{
    return dialect_type_name(&postgres_dialect, type, arena);
}

#define TSQL_BINARY_COLLATION " COLLATE Latin1_General_100_BIN2"
/* A key holds 900 bytes, and ignores case unless told. */
#define TSQL_TEXT_KEY_TYPE "nvarchar(450)" TSQL_BINARY_COLLATION
#define TSQL_BYTES_KEY_TYPE "varbinary(900)"
/* There is no snapshot, so locks keep what a check has read. Babelfish refuses this level. */
#define TSQL_HOLD_READS "IF serverproperty('Babelfish') IS NULL SET TRANSACTION ISOLATION LEVEL SERIALIZABLE"

/* Each takes an initializer with a comma after every entry, and fails to compile if an entry is missing. C itself
 * would make that one NULL. The structs that are counted hold only pointers. */
#define EVERY_DIALECT_MEMBER(...) EXACTLY(sizeof(struct sql_dialect) / sizeof(void *), __VA_ARGS__)
#define EVERY_FUNCTION(...) EXACTLY(sizeof(struct sql_functions) / sizeof(void *), __VA_ARGS__)
#define EVERY_TABLES_MEMBER(...) EXACTLY(sizeof(struct sql_tables) / sizeof(void *), __VA_ARGS__)
#define EVERY_DATE_PART(...) EXACTLY(DATE_PART_COUNT, __VA_ARGS__)
#define EVERY_KIND(...) EXACTLY(NATIVE_KIND_COUNT, __VA_ARGS__)

#define EXACTLY(count, ...)                                                                                            \
    __VA_ARGS__;                                                                                                       \
    _Static_assert(COMMA_COUNT(__VA_ARGS__) == (count), "an entry is missing: compare this with sql/dialect.h")
#define COMMA_COUNT(...)                                                                                               \
    ARGUMENT_41(__VA_ARGS__, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18,   \
                17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0)
#define ARGUMENT_41(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E, F, G, \
                    H, I, J, K, L, M, N, wanted, ...)                                                                  \
    wanted

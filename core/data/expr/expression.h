/* An expression is compiled once into a typed tree, and evaluated a column at a time.
 * The tree is read-only and lives in an arena; each thread that evaluates it has an evaluator of its own. */
#pragma once

#include "base/name_table.h"
#include "data/columns/batch.h"
#include "data/expr/dates.h"
#include "data/values/notation_guard.h"
#include "weir/expression.h"

#include <stdatomic.h>
#include <time.h>

#define EXPR_MAX_LENGTH ((size_t)256 << 10)
#define EXPR_MAX_NESTING 200                    /* brackets, calls and prefixes within each other */
#define EXPR_MAX_HEIGHT 1000                    /* operators applied to each other's results */
#define EXPR_MAX_VALUE_BYTES ((size_t)64 << 20) /* of one computed text */
#define EXPR_MAX_ROOM ((size_t)1 << 30)         /* for all the text that is being computed at one time */

enum expr_kind {
    EXPR_CONSTANT,
    EXPR_COLUMN,
    EXPR_CALL, /* an operator, function or cast: all its arguments are evaluated */
    /* These evaluate an argument only on the rows that need it. */
    EXPR_AND,
    EXPR_OR,
    EXPR_CHOICE, /* condition, value, condition, value ... otherwise */
    EXPR_COALESCE
};

/* What a call does, for those that SQL may do too. */
enum expr_operator {
    OP_OTHER, /* only its kernel knows */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_NEGATE,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_NOT,
    OP_NOT,
    OP_COMPARE,
    OP_IN,
    OP_CONCATENATE,
    OP_CONVERT,
    OP_CHECK_RANGE,
    OP_CHECK_LENGTH,
    OP_CHECK_SECONDS,
    OP_CUT_SECONDS,
    OP_LEN,
    OP_LEFT,
    OP_RIGHT,
    OP_SUBSTRING,
    OP_FINDSTRING,
    OP_REPLACE,
    OP_REVERSE,
    OP_TRIM,
    OP_LTRIM,
    OP_RTRIM,
    OP_CODEPOINT,
    OP_HEX,
    OP_UPPER,
    OP_LOWER,
    OP_ABS,
    OP_SIGN,
    OP_CEILING,
    OP_FLOOR,
    OP_ROUND,
    OP_SQUARE,
    OP_DATEPART,
    OP_DATEADD,
    OP_DATEDIFF,
    OP_ISNULL,
    OP_DATETRUNC,
    OP_LPAD,
    OP_RPAD,
    OP_MD5,
    OP_SHA256,
    OP_GREATEST,
    OP_LEAST,
    OP_UNACCENT,
};

/* The constants of an IN, sorted. */
struct value_set {
    const struct value *values;
    size_t count;
    bool has_null;
};

struct call;
/* Fills in call->result. False stops the evaluation; a row that goes wrong does not. */
typedef bool expr_kernel(struct call *call);

struct expr {
    enum expr_kind kind;
    enum expr_operator op;
    const char *name; /* of an infix operator or a function, as it is written */
    struct weir_type type;
    struct span source; /* within the expression's text */
    struct expr **arguments;
    size_t count;

    expr_kernel *kernel;
    bool sees_nulls;     /* otherwise a NULL argument gives NULL */
    bool is_light;       /* quick and cannot fail, so it may be evaluated on rows that do not need it */
    bool reads_row;      /* some part of it is a column, new for each row, or too large to work out beforehand */
    bool is_untyped;     /* a bare NULL, which takes the type of the values beside it */
    bool is_parameter;   /* that declares no type */
    uint8_t signed_bits; /* of an int that is cast to a narrow signed type; else 0 */
    unsigned height;

    struct value constant;
    struct column constant_column; /* the same as one row, with no store */

    /* What the node's kind or kernel needs beside its arguments. */
    union {
        size_t column;
        unsigned accepted; /* a comparison's outcomes: ORDER_LESS | ORDER_EQUAL ... */
        enum date_part part;
        unsigned normal_form; /* as utf8proc's options */
        struct {
            int64_t min, max;
        } range;
        struct {
            struct text_style style;
            bool as_source; /* read as a file's field is, not as a cast reads it */
            size_t number;  /* each conversion of text is a column to the notation guard */
        } reading;
        struct {
            const struct time_zone *zone; /* NULL unless it is constant */
            int choice; /* for a time that is skipped or repeated: -1 the earlier, 1 the later, 0 an error */
        } zoning;
        const struct date_pattern *date_pattern;
        const struct value_set *set;
    };
};

enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4 };

struct expr_scope {
    struct weir_expression_scope names;
    struct timespec now;
    struct text_style style;  /* the component's settings, which overrule those of the text's source */
    size_t *conversion_count; /* of a component's expressions so far; may be NULL */
};

/* NULL on failure. The tree borrows `text`. */
struct expr *expr_compile(struct weir_arena *arena, const struct expr_scope *scope, const char *text,
                          struct weir_expression_error *error);
/* A column converted to `type`, with text read as a source reads it. */
struct expr *expr_compile_conversion(struct weir_arena *arena, const struct expr_scope *scope, size_t column,
                                     struct weir_type type, struct weir_expression_error *error);

/* The text of a node, on one line, and cut short if it is long. */
struct weir_label expr_source_label(const struct expr *expr);

/* Keeps compiled regular expressions and time zones from one batch to the next. Start one as {.memory = account}. */
struct evaluator {
    struct weir_memory *memory;
    struct regex *regexes;
    struct weir_arena arena; /* of the zones */
    struct name_table zones;
};

void evaluator_free(struct evaluator *evaluator);

/* Fill in the first group; the rest start at zero. */
struct evaluation {
    struct evaluator *evaluator;
    struct weir_memory *memory;
    const struct batch *batch;
    /* Called once for each row that goes wrong; false stops the evaluation. */
    bool (*report)(void *context, uint32_t row, const struct expr *where, const struct weir_error *cause);
    void *context;
    uint8_t error_cell;          /* the null flag for such a row */
    bool first_error_ends;       /* rows after a failed one do not matter */
    const atomic_bool *stopping; /* may be NULL */
    struct sightings *sightings; /* may be NULL */
    uint32_t origin;             /* for the sightings */
    size_t value_limit;
    size_t room; /* for text, up to EXPR_MAX_ROOM; it falls by the size of the result */
    struct weir_error *error;

    uint8_t *failed; /* a flag for each row of the batch, once one has failed */
    uint32_t first_failed;
    bool met_limit;
    size_t lacking_room; /* how much, if that stopped it */
};

/* Evaluates on `count` rising rows of the batch, or on all of them when `rows` is NULL.
 * False means out of memory, or what `error` says. */
bool expr_evaluate(struct evaluation *evaluation, const struct expr *expr, const uint32_t *rows, uint32_t count,
                   struct column *result);

struct single_row {
    struct column result;         /* the caller releases it */
    const struct expr *failed_at; /* NULL unless the row went wrong */
    struct weir_error cause;
    bool met_limit; /* what went wrong was the value limit */
};

/* Evaluates on a batch of one row. False when out of memory. */
bool expr_evaluate_single(struct weir_memory *memory, const struct expr *expr, const struct batch *batch,
                          size_t value_limit, struct single_row *row);

/* Building the typed tree. The parser makes each node through these functions, which check its types, put in the
 * conversions it needs, and work out what is constant. One that returns NULL or false has filled in the error. */
#pragma once

#include "data/expr/expression.h"

struct compiler {
    struct weir_arena *arena;
    const struct expr_scope *scope;
    const char *text;
    struct weir_expression_error *error;
    unsigned conditions; /* how many enclosing operators may leave this part unevaluated */
};

/* Gives NULL, so that a failure is reported and passed up in one statement. */
struct expr *compiler_fail(struct compiler *compiler, struct span where, const char *format, ...) WEIR_PRINTF(3, 4);

static inline struct span span_through(struct span first, struct span last)
{
    return (struct span){first.bytes, (size_t)(last.bytes - first.bytes) + last.length};
}

/* ---- nodes.c */

struct expr *expr_constant(struct compiler *compiler, struct span source, struct weir_type type, struct value value);
struct expr *expr_text(struct compiler *compiler, struct span source, const char *text);
struct expr *expr_column(struct compiler *compiler, struct span source, size_t column);
/* Makes a node like `model`, copying its list of arguments, and folds it if it can. */
struct expr *expr_finish(struct compiler *compiler, const struct expr *model);
/* The same for a call on one operand that gives the operand's type. */
struct expr *expr_unary(struct compiler *compiler, struct expr *operand, enum expr_operator op, expr_kernel *kernel,
                        struct expr model);

/* An integer as the decimal type that holds it: a constant counts only the digits it has. */
struct weir_type expr_exact_type(const struct expr *expr);
/* Converts the values to one type. `what` names them in a message. */
bool expr_unify(struct compiler *compiler, struct expr **values, size_t count, const char *what);
/* Reports that `user` needs something else than `found`, with the cast that would make it `wanted`. */
struct expr *expr_mistyped(struct compiler *compiler, const char *user, const char *needs, const struct expr *found,
                           struct weir_type wanted);

/* ---- computed_style.c */

/* The type of a node that gives text, with the style that it takes from its arguments. */
struct weir_type computed_text_type(const struct expr *expr);

/* ---- operators.c */

struct expr *expr_prefix(struct compiler *compiler, struct span symbol, struct expr *operand);
struct expr *expr_not(struct compiler *compiler, struct span source, struct expr *operand);
struct expr *expr_infix(struct compiler *compiler, const char *symbol, struct expr *left, struct expr *right);
struct expr *expr_choice(struct compiler *compiler, struct expr **parts, size_t count);
/* The first of `values` is the one sought. */
struct expr *expr_in(struct compiler *compiler, struct span source, struct expr **values, size_t count);

/* ---- casts.c */

struct cast_type {
    const char *name, *signature, *help;
    struct weir_type type;
    const char *parameters; /* a letter each: length, code page, precision, scale, fraction digits */
    int64_t min, max;       /* of the stored integer, when `max` is not 0 */
    bool whole_seconds, milliseconds, is_guid;
};

struct cast {
    struct cast_type named;
    struct weir_type type;
    int64_t length;          /* 0 for any */
    int64_t fraction_digits; /* -1 for any */
};

/* Past the end it has no name. */
struct cast_type cast_type_at(size_t index);
bool cast_resolve(struct compiler *compiler, struct span source, struct span name, const int64_t *parameters,
                  size_t count, struct cast *cast);
struct expr *expr_cast(struct compiler *compiler, struct span source, const struct cast *cast, struct expr *operand);
/* Gives the operand itself if it has that type. */
struct expr *expr_convert(struct compiler *compiler, struct span source, struct expr *operand, struct weir_type type);
/* Makes each timestamptz a timestamp in UTC, for uses in which only the instant counts. */
bool expr_drop_offsets(struct compiler *compiler, struct expr **values, size_t count);
/* The cast that gives a type: (DT_I8). */
struct weir_label cast_label(struct weir_type type);

/* ---- functions.c and function_table.c */

struct function {
    const char *name, *signature, *help;
    const char *begins_group; /* the heading over it and the functions after it; NULL to go on under the last */
    const char *example;      /* the manual shows it with its result */
    /* A letter for each argument: t text, b text or bytes, i int, f a number as float, n any number, d a date or
     * timestamp as timestamp or a timestamptz, D those or a time, k any of them as it is, c constant text, a anything.
     * After a | they are optional; a + repeats the last. */
    const char *takes;
    enum weir_kind gives;
    enum expr_operator op;
    expr_kernel *kernel;
    bool sees_nulls, is_light;
    bool is_lazy; /* arguments after the first may go unevaluated */
    /* Optional: finishes a node whose arguments fit `takes`, when there is more to check or choose. */
    struct expr *(*bind)(struct compiler *compiler, struct expr *model);
};

/* NULL past the end. */
const struct function *function_at(size_t index);
const struct function *function_find(struct compiler *compiler, struct span name);
struct expr *expr_function(struct compiler *compiler, struct span source, const struct function *function,
                           struct expr **arguments, size_t count);

/* ---- variables.c */

struct system_variable {
    const char *name, *help; /* @[System::UserName] */
    struct expr *(*read)(struct compiler *compiler, struct span source);
};

/* NULL past the end. */
const struct system_variable *system_variable_at(size_t index);
/* `name` is what stands after the @, without brackets. */
struct expr *expr_variable(struct compiler *compiler, struct span source, const char *name);
/* For where a number is wanted: a parameter that holds one becomes it, and anything else stays as it is. */
struct expr *expr_number_if_parameter(struct compiler *compiler, struct expr *operand);
struct expr *expr_now(struct compiler *compiler, struct span source, bool in_utc);

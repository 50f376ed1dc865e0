/* Cuts an expression's text into tokens. */
#pragma once

#include "data/expr/compiler.h"

enum token_kind {
    TOKEN_END,
    TOKEN_SYMBOL,    /* an operator, bracket or comma */
    TOKEN_WORD,      /* a bare name */
    TOKEN_BRACKETED, /* [a name] */
    TOKEN_VARIABLE,  /* @name or @[a name] */
    TOKEN_NUMBER,
    TOKEN_STRING
};

struct token {
    enum token_kind kind;
    struct span source;
};

/* Reads the first token at or after `from`. */
bool token_read(struct compiler *compiler, const char *from, struct token *token);
/* Whether it is this symbol, or this word in any case. */
bool token_is(const struct token *token, const char *spelling);
/* A word, bracketed name or variable, without its marks. NULL when out of memory. */
const char *token_name(struct compiler *compiler, const struct token *token);
/* The constant for a number or string. */
struct expr *token_literal(struct compiler *compiler, const struct token *token, bool negated);

/* The length of the bare name that `text` starts with. */
size_t word_length(const char *text);
bool spelt_as(struct span word, const char *spelling);

/* Cuts an expression's text into tokens. */
#pragma once

#include "data/expr/compiler.h"

enum lexeme_kind {
    LEXEME_END,
    LEXEME_SYMBOL,    /* an operator, bracket or comma */
    LEXEME_WORD,      /* a bare name */
    LEXEME_BRACKETED, /* [a name] */
    LEXEME_VARIABLE,  /* @name or @[a name] */
    LEXEME_NUMBER,
    LEXEME_STRING
};

struct lexeme {
    enum lexeme_kind kind;
    struct span source;
};

/* Reads the first token at or after `from`. */
bool token_read(struct compiler *compiler, const char *from, struct lexeme *token);
/* Whether it is this symbol, or this word in any case. */
bool token_is(const struct lexeme *token, const char *spelling);
/* A word, bracketed name or variable, without its @ and brackets. NULL when out of memory. */
const char *token_name(struct compiler *compiler, const struct lexeme *token);
/* The constant for a number or string. */
struct expr *token_literal(struct compiler *compiler, const struct lexeme *token, bool negated);

/* The length of the bare name that `text` starts with. */
size_t word_length(const char *text);
/* The same for a "string" and a [name]; 0 if it is never closed. */
size_t string_length(const char *text);
size_t bracketed_length(const char *text);

/* SQL, a token at a time, past its blanks and comments. */
#pragma once

#include "data/sql_text/sql_text.h"

/* TOKEN_OTHER is a string, a quoted name, a dot with the word after it, or else one character. */
enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_PARAMETER, TOKEN_SEMICOLON, TOKEN_OTHER };

struct token {
    enum token_kind kind;
    const char *start, *end;
};

struct scanner {
    const struct sql_syntax *syntax;
    const char *text, *at;
};

struct token sql_next_token(struct scanner *scanner);
struct token sql_peek(struct scanner scanner);

#define IS_WORD(token, ...) sql_token_is_one_of(token, (const char *const[]){__VA_ARGS__, NULL})

bool sql_token_is_one_of(struct token token, const char *const *words);
/* The name that it spells, without a colon, a dot or quotes. NULL when out of memory. */
const char *sql_token_name(struct weir_arena *arena, struct token token);

/* `at` is on the opening quote. A doubled closing quote stands for one. */
const char *sql_quoted_end(const char *at, bool backslashes);
const char *sql_unquote(struct weir_arena *arena, const char *start, const char *end);

/* What an editor needs of Lua and SQL. Nothing here runs any code. */
#pragma once

#include "weir/plan.h"

enum weir_token_kind {
    WEIR_TOKEN_SPACE,
    WEIR_TOKEN_COMMENT,
    WEIR_TOKEN_TEXT,
    WEIR_TOKEN_NUMBER,
    WEIR_TOKEN_KEYWORD,
    WEIR_TOKEN_NAME,
    WEIR_TOKEN_SIGN
};

struct weir_token {
    enum weir_token_kind kind;
    const char *start;
    size_t length; /* 0 at the end of the code */
};

/* The token of Lua or SQL that starts here. One that is never closed runs to the end. */
struct weir_token weir_token_at(enum weir_language language, const char *code);
bool weir_token_is(struct weir_token token, const char *text);

/* Finds a script's first mistake, and its line in the script. `input` is a Script component's columns; NULL for a task.
 */
bool weir_script_check(struct weir_memory *memory, const struct weir_plan *plan, const struct weir_schema *input,
                       const char *code, unsigned *line, struct weir_error *error);

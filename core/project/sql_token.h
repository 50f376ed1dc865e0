/* Steps through SQL Server's SQL, for changes that must leave its strings and comments alone. */
#pragma once

#include "weir/text.h"

/* The length of the string, quoted name, comment or word that starts here; otherwise 1. */
size_t sql_token_length(const char *sql);
/* Appends a quoted token without its quotes or brackets. */
void sql_add_unquoted(struct weir_text *text, const char *token, size_t length);

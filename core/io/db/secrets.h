/* Passwords inside URLs and connection strings: refusing literal ones, filling them in, and hiding them. */
#pragma once

#include "plan/settings.h"

/* Fails if a setting that holds a URL or connection string has a password that is not ${env:NAME}. */
bool secrets_check(const struct settings *settings, const char *key, struct weir_error *error);

/* Appends a password in the form that the text around it needs. `before` is the character in front of it. */
typedef void secret_writer(struct weir_text *text, const char *secret, char before, bool in_url);
/* The setting, expanded, with each password written by `write`. NULL on failure. */
const char *secrets_expand(const struct settings *settings, const char *key, secret_writer *write,
                           struct weir_arena *arena, struct weir_error *error);
/* Blots out of the message the passwords that an expanded URL or connection string holds, and `password`. */
void secrets_hide(struct weir_error *error, const char *expanded, const char *password);
/* Blots out of a text that a program or script wrote the values of secret variables, and of each ${env:NAME} among the
 * settings. Returns whether there were any. */
bool secrets_hide_values(const struct settings *settings, char *text);

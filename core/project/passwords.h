/* Finding passwords in URLs and connection strings, and in a project. */
#pragma once

#include "data/values/value.h"
#include "weir/document.h"

/* Whether it is ${env:NAME}, and nothing else. */
bool is_environment_reference(struct span password);
bool is_url(const char *text);
/* The first password that starts after `from`; no bytes if there is none. */
struct span next_password(const char *text, const char *from);

#define FOR_EACH_PASSWORD(password, text)                                                                              \
    for (struct span password = next_password(text, text); (password).bytes;                                           \
         (password) = next_password(text, (password).bytes + (password).length))

/* Whether the text holds a password that is not ${env:NAME}. */
bool spells_out_password(const char *text);
/* How many of the project's connection settings and parameters do. */
size_t count_passwords(const struct weir_node *root);

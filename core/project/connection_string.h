/* The key=value; pairs of an ADO.NET, OLE DB or ODBC connection string. */
#pragma once

#include "weir/memory.h"

#include <stdbool.h>

struct connection_pair {
    const char *key;
    const char *written; /* the value, in any quotes or braces */
    const char *value;
};

/* Moves `*text` past the pair. False after the last, and when the arena has run out. */
bool connection_string_next(struct weir_arena *arena, const char **text, struct connection_pair *pair);

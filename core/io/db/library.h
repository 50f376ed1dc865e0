/* A server's client library is loaded when a flow first needs it, so that weir starts fast and runs without it. */
#pragma once

#include "weir/error.h"

#include <stddef.h>

struct library_function {
    const char *name;
    size_t offset; /* of its pointer in the table */
};

struct library {
    const char *file, *package;
    const struct library_function *functions;
    size_t count;
};

/* Fills a table of function pointers. The library then stays loaded. */
bool library_load(const struct library *library, void *table, struct weir_error *error);

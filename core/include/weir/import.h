/* Converts the data flows of an SSIS package (.dtsx) to a project. Nothing in the package is run or contacted. */
#pragma once

#include "weir/text.h"

enum weir_import_verdict {
    WEIR_IMPORT_MAPPED,       /* it does what it did in SSIS */
    WEIR_IMPORT_DIFFERS,      /* it runs, with the difference that `detail` states */
    WEIR_IMPORT_NEEDS_PERSON, /* it was left out, or cannot be trusted as it stands */
    WEIR_IMPORT_PLACEHOLDER   /* it keeps its columns and wires, and refuses to run */
};

/* What became of one component, connection or task. */
struct weir_import_item {
    const char *flow;     /* NULL for a connection, or a task of the control flow */
    const char *name;     /* in the project; NULL where it needs no counterpart */
    const char *original; /* its name in the package */
    const char *kind;     /* its kind in the package: Lookup, OLEDB */
    enum weir_import_verdict verdict;
    const char *detail; /* or NULL */
};

struct weir_import {
    const char *text; /* the project file, for weir_project_from_text */
    struct weir_import_item *items;
    size_t item_count;
    size_t flow_count;
    bool needs_person; /* some item does, or is a placeholder */
};

/* Whether the name ends in .dtsx, in any case. */
bool weir_is_package(const char *path);
/* `path` is a package, or a project folder whose packages all go into the one project. */
struct weir_import *weir_import_package(struct weir_host *host, const char *path, struct weir_error *error);
void weir_import_free(struct weir_import *import);
/* Appends the report: what was converted, what changed its meaning, and what needs a person. */
void weir_import_describe(struct weir_text *text, const struct weir_import *import);

/* Converts the data flows of an SSIS package (.dtsx) to a project. Nothing in the package is run or contacted. */
#pragma once

#include "weir/text.h"

enum weir_import_verdict {
    WEIR_IMPORT_MAPPED,       /* it does what it did in SSIS */
    WEIR_IMPORT_TO_SET_UP,    /* it does so once something outside the project is there, such as a password */
    WEIR_IMPORT_DIFFERS,      /* it runs, with the difference that a remark states */
    WEIR_IMPORT_NEEDS_PERSON, /* it was left out, or cannot be trusted as it stands */
    WEIR_IMPORT_PLACEHOLDER   /* it keeps its columns and wires, and refuses to run */
};

struct weir_import_remark {
    enum weir_import_verdict verdict;
    const char *text;
};

/* What became of one component, connection or task. */
struct weir_import_item {
    const char *package;              /* NULL for what the packages of a project share */
    const char *job;                  /* of a task, or else NULL */
    const char *flow;                 /* of a component, or else NULL */
    const char *name;                 /* in the project; NULL where it needs no counterpart */
    const char *original;             /* its name in the package */
    const char *kind;                 /* its kind in the package: Lookup, OLEDB */
    enum weir_import_verdict verdict; /* that of its most severe remark */
    struct weir_import_remark *remarks;
    size_t remark_count;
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
/* Appends the report: what needs a person, what changed its meaning, and what was converted. */
void weir_import_describe(struct weir_text *text, const struct weir_import *import);

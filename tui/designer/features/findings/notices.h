/* What the Findings pane lists: why the last run failed, the plan's problems, what is to do, the doctor's findings,
 * and remarks. */
#pragma once

#include "weir/doctor.h"

struct designer;

enum notice_kind { NOTICE_FAILURE, NOTICE_PROBLEM, NOTICE_TODO, NOTICE_FINDING, NOTICE_REMARK };

enum remedy {
    REMEDY_NONE,
    REMEDY_FORM,       /* open the component's form */
    REMEDY_PROPERTY,   /* edit `property` */
    REMEDY_CONNECTION, /* open the form of the one that `property` names */
    REMEDY_ORDER,
    REMEDY_REFRESH,
    REMEDY_SCRIPT, /* for a placeholder */
    REMEDY_DONE,   /* remove its todo */
    REMEDY_FINDING
};

struct notice {
    enum notice_kind kind;
    const char *flow, *component; /* or NULL */
    const char *text;
    const char *line; /* the text, after the component's name */
    enum remedy remedy;
    const char *remedy_label;
    const struct weir_property *property;
    const struct weir_finding *finding;
    const struct weir_fix *fix; /* the first that can be applied, or else the first */
    int first_line;             /* as last drawn */
};

struct notices {
    struct weir_arena arena;
    struct notice *items;
    size_t count, cursor;
    bool stale;
};

/* After each event: lists them again if they are stale. */
void notices_update(struct designer *designer);
/* The one that the fix key applies to: in the pane the one at the cursor, elsewhere the selected component's or else
 * the first that has a remedy. NULL if there is none. */
const struct notice *current_notice(const struct designer *designer);
const char *needs_notice(const struct designer *designer);

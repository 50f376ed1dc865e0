/* Unsaved edits, kept in the user's state folder against a crash. Each designer has a file of its own there, and holds
 * its lock, so that no other offers, overwrites or deletes it while that designer lives. */
#pragma once

#include "weir/text.h"

struct workspace;

/* All zero has no file. */
struct recovery {
    char *path;
    int lock;
};

/* Keeps the project's text aside if it has unsaved edits, and otherwise removes what was kept. */
bool recovery_update(struct workspace *workspace, struct weir_error *error);
/* Lets the file go, for a later designer to find. */
void recovery_release(struct recovery *recovery);
void recovery_discard(struct recovery *recovery);

struct recovered_edits {
    const char *text; /* NULL if there are none */
    bool are_behind;  /* the project's file has changed since they were made */
};

/* Edits to this project that a designer which has ended left unsaved. Their file becomes workspace->offered. */
struct recovered_edits recovery_find(struct workspace *workspace, struct weir_arena *arena);

/* Rows of a few cells with a cursor, under every picker, menu, form and grid of settings. */
#pragma once

#include "widgets/scroll.h"

#define ROW_CELLS 4

struct row {
    const char *cells[ROW_CELLS]; /* the first is the label; unused ones are NULL */
    enum style styles[ROW_CELLS];
    const char *help, *problem; /* shown while the cursor is on it */
    const char *alias;          /* it is also found by this */
    const char *synonyms;       /* and by one of these phrases, which ", " separates; it is then shown */
    const char *long_text;      /* and, failing all else, by a longer word that is in this */
    const char *tick;           /* a check box before the label, or NULL */
    bool heading;               /* the cursor passes over it */
    char hotkey;
    /* What it stands for, to whoever filled the list. */
    const char *value;
    const void *item;
    int tag;
    size_t index;
    /* Set by list_filter. */
    int score;
    size_t rank;
    uint64_t matched;
    const char *synonym; /* that it was found by, or NULL */
};

/* Start one as {.arena.memory = account}. */
struct list {
    struct weir_arena arena; /* for the rows and their text */
    struct row *rows;
    size_t count, cursor;
    struct scroll scroll;
    struct area area; /* as last drawn */
};

/* The cursor stays, so that a list can be filled again. */
void list_clear(struct list *list);
void list_add(struct list *list, struct row row);
void list_insert(struct list *list, size_t index, struct row row);
/* A row that shows its value, and then in dim cells what is said about it. Those may be NULL. */
void list_add_choice(struct list *list, const char *value, const char *about, const char *more);
void list_add_heading(struct list *list, const char *heading);
/* Keeps the rows whose label or second cell matches, the best first. */
void list_filter(struct list *list, const char *typed);
/* Keeps, in their order, the rows with a value whose label holds the pattern or whose second cell is it.
 * A pattern with a * must fit the whole label. */
void list_narrow(struct list *list, const char *pattern);

/* Both stop at the ends, and come to rest on a row that is no heading. */
void list_move(struct list *list, int rows);
void list_move_to(struct list *list, size_t row);
/* NULL if there is no row to choose. */
const struct row *list_current(const struct list *list);
/* The row drawn at a place on the surface, or -1. */
int list_row_at(const struct list *list, int x, int y);

int list_width(const struct list *list);
void list_draw(struct list *list, struct surface *surface, struct area area);

/* What a user can do. The actions drive the keys and their remapping, the palette, the help and the hints. */
#pragma once

#include "terminal/input.h"

struct designer;

/* Where the keys are going. */
enum scope {
    SCOPE_FLOW = 1 << 0,
    SCOPE_FINDINGS = 1 << 1,
    SCOPE_ROWS = 1 << 2,
    SCOPE_TIMELINE = 1 << 3,
    SCOPE_READING = 1 << 4, /* the details or the gauges */
    SCOPE_WIRING = 1 << 5,
    SCOPE_MENU = 1 << 6,   /* a choice among a few rows */
    SCOPE_SHEET = 1 << 7,  /* a form, or another list that is edited in place */
    SCOPE_TYPING = 1 << 8, /* a prompt or a picker: keys that type text are never actions here */
    SCOPE_PANES = SCOPE_FLOW | SCOPE_FINDINGS | SCOPE_ROWS | SCOPE_TIMELINE | SCOPE_READING,
    SCOPE_DIALOGS = SCOPE_MENU | SCOPE_SHEET | SCOPE_TYPING,
    SCOPE_ANY = SCOPE_PANES | SCOPE_WIRING | SCOPE_DIALOGS
};

struct action {
    const char *name;
    const char *keys; /* the defaults, separated by spaces; NULL leaves it to the palette */
    unsigned scopes;
    const char *label;
    const char *synonyms; /* see struct row */
    const char *hint;     /* its word in the footer, while it can be used; or NULL */
    int hint_rank;        /* when the footer is short of room, the highest ranks stay */
    unsigned hint_only;   /* the scopes that show the hint; 0 is all of its own */
    const char *(*hint_now)(const struct designer *designer); /* instead of `hint` */
    const char *(*why_not)(const struct designer *designer);  /* gives NULL when it can be used */
    void (*run)(struct designer *designer);
    void (*run_with)(struct designer *designer, int argument); /* instead of `run` */
    int argument;
};

struct action_group {
    const char *title;
    const struct action *actions;
    size_t count;
};

/* In designer/tables.c; it ends with NULL. Neighbours that have one title are listed as one group. */
extern const struct action_group *const action_groups[];

/* NULL past the end. */
const struct action *action_at(size_t index);
const struct action *action_named(const char *name);

/* NULL when it can be used now. */
const char *action_obstacle(const struct designer *designer, const struct action *action);
/* Its word for the footer now, or NULL. */
const char *action_hint(const struct designer *designer, const struct action *action);
/* Runs it, or says why not. */
void action_perform(struct designer *designer, const struct action *action);

struct binding {
    uint32_t key;
    const struct action *action;
};

/* What the user's designer.yaml says, over the defaults. */
struct preferences {
    struct weir_arena arena;
    struct binding *bindings;
    size_t binding_count;
    const char *theme; /* NULL for the default */
    bool mouse;
    struct weir_error mistake; /* in the file, to be shown once the designer is up */
};

/* Start with {.arena.memory = account}. After a failure, the defaults and the settings read so far apply. */
bool preferences_load(struct preferences *preferences, struct weir_host *host, struct weir_error *error);
bool preferences_store(struct weir_host *host, const char *key, const char *value, struct weir_error *error);

const struct action *action_for_key(const struct preferences *preferences, enum scope scope, uint32_t key);
/* The action's keys that work in `scopes`, separated by spaces; at most `limit` of them. */
struct weir_label action_keys(const struct preferences *preferences, const struct action *action, unsigned scopes,
                              size_t limit);
/* For messages: the first key of the action with that name, or else the way to it through the palette. */
struct weir_label key_of(const struct designer *designer, const char *action);

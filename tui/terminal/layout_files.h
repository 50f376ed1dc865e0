/* Finding themes and arrangements: first in the user's config folder, then among those built in from layouts/. */
#pragma once

#include "weir/document.h"

#define LAYOUT_FORMAT_VERSION "1"

enum layout_kind { LAYOUT_THEME, LAYOUT_ARRANGEMENT };

/* Appends the path of `name` in weir's folder under $XDG_CONFIG_HOME. False if the user has no such folder. */
bool config_path(const char *name, struct weir_text *path);

/* The names on offer, sorted and NULL-terminated. NULL when out of memory. */
const char **layout_names(struct weir_arena *arena, enum layout_kind kind);

struct layout_file {
    struct weir_text path; /* for messages */
    struct weir_document *document;
    struct weir_error *error; /* where the calls below put their failure */
};

/* `keys` is a NULL-terminated list of what the top level may hold. Close it, whether or not this fails. */
bool layout_file_open(struct layout_file *file, struct weir_host *host, enum layout_kind kind, const char *name,
                      const char *const *keys, struct weir_error *error);
void layout_file_close(struct layout_file *file);

/* These fail with "path:line: cause". */
bool layout_fail(const struct layout_file *file, const struct weir_node *node, const char *format, ...)
    WEIR_PRINTF(3, 4);
/* Finds `word` in a NULL-terminated list. `what` is its kind: "pane". */
bool layout_choose(const struct layout_file *file, const struct weir_node *node, const char *what, const char *word,
                   const char *const *choices, int *index);
bool layout_check_keys(const struct layout_file *file, const struct weir_node *map, const char *const *keys);
/* Reads `text` (which may be NULL) as digits followed by `suffix`. */
bool layout_number(const struct layout_file *file, const struct weir_node *node, const char *text, const char *suffix,
                   int max, int *number);

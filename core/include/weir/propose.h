/* What a file seems to need as a source, judged from its first bytes: the component, its settings and the types of
 * its columns. A proposal is only advice; a run goes by what the project file says. */
#pragma once

#include "weir/document.h"
#include "weir/types.h"

/* A property of the component, with values as a user would type them. */
struct weir_proposed_setting {
    const char *key;
    const char **values; /* one, or the items of a list */
    size_t count;
    bool is_list;
    /* The file reads more than one way, so the user must choose: `values` are the choices, the likeliest first. */
    bool is_open;
    const char *reason; /* a few words to show beside it: "2 title rows stand above the header" */
};

struct weir_proposal {
    const char *component_type;             /* csv_source */
    struct weir_proposed_setting *settings; /* only those that differ from their defaults; never path or columns */
    size_t setting_count;
    struct weir_schema columns; /* all of them, text ones too, in the file's order */
    struct weir_arena arena;
};

/* `path` can be opened as it is, or is a pattern. `given` is the map of a component that reads it, or NULL: the
 * settings there are kept to, and not proposed again. On failure there is nothing to free. */
bool weir_propose(struct weir_host *host, const char *path, const struct weir_node *given,
                  struct weir_proposal *proposal, struct weir_error *error);
void weir_proposal_free(struct weir_proposal *proposal);

/* What a file seems to need as a source, judged from its first bytes: the component, its settings and the types of
 * its columns. Under a proposal a value is read as it was meant, or the run stops. It is only advice; a run goes by
 * what the project file says. */
#pragma once

#include "weir/plan.h"

/* A property of the component, with values as a user would type them. */
struct weir_proposed_setting {
    const char *key;
    const char **values; /* one, or the items of a list */
    const char **names;  /* of the values, if they make a map; else NULL */
    size_t count;
    bool is_list;
    /* The file reads more than one way, so the user must choose: `values` are the choices, the safest first. An empty
     * one leaves the setting out, so that its columns stay text or a run stops at its row. */
    bool is_open;
    const char **examples; /* for each choice, a part of the file as it reads that; or NULL */
    const char *reason;    /* a few words to show beside it: "2 title rows stand above the header" */
};

/* A line of the outline of a JSON or XML file. */
struct weir_outline_line {
    unsigned depth;
    const char *name, *example; /* the example is a value, or how often it repeats */
    bool can_be_row;
    const char *rows, *expand; /* the settings that make it so; NULL leaves one out */
};

struct weir_proposal {
    const char *component_type;             /* csv_source */
    struct weir_proposed_setting *settings; /* only those that differ from their defaults; never path or columns */
    size_t setting_count;
    /* All of them, text ones too, in the file's order. There are none while they depend on an open setting. */
    struct weir_schema columns;
    struct weir_outline_line *outline;
    size_t outline_count;
    const char *telling_bytes; /* the part of a text file that best shows its encoding, as it is stored */
    size_t telling_length;
    struct weir_arena arena;
};

/* `path` can be opened as it is, or is a pattern. `given` is the map of a component that reads it, or NULL: the
 * type and settings there are kept to, and not proposed again. Propose again after each answer.
 * Of `options`, which may be NULL, it uses the cache and the cancel flag.
 * On failure there is nothing to free, and `component_type` is still set if the file exists. */
bool weir_propose(struct weir_host *host, const char *path, const struct weir_node *given,
                  const struct weir_check_options *options, struct weir_proposal *proposal, struct weir_error *error);
void weir_proposal_free(struct weir_proposal *proposal);

/* Adds those bytes as the encoding reads them, on one line. False, adding nothing, if the encoding is not known or
 * cannot read them. */
bool weir_show_decoded(struct weir_text *shown, const char *bytes, size_t length, const char *encoding);

struct weir_encoding {
    const char *name, *use; /* windows-1253, Greek */
};

/* Those worth offering, the commonest first; NULL past the end. A source takes any other that iconv knows. */
const struct weir_encoding *weir_encoding_at(size_t index);

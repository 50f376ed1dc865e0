/* What a component tells about itself, so that the checker and the doctor need not know it by name.
 * All zero is safe: nothing is then assumed of the component, and no fix rewrites it. */
#pragma once

#include "data/columns/keys.h"
#include "weir/document.h"

/* The relational operators that the doctor's fixes rewrite. A component that takes a role has the properties named
 * here, with the meaning that they have in the reference. */
enum component_role {
    ROLE_NONE,
    ROLE_DATABASE_SCAN, /* table, order_by */
    ROLE_PROJECTION,    /* only picks and renames columns */
    ROLE_DERIVATION,    /* columns */
    ROLE_SPLIT,         /* an output for each case, then one for the other rows, then one for errors */
    ROLE_SORT,          /* keys, unique */
    ROLE_UNION,         /* inputs */
    ROLE_MERGE,         /* inputs */
    ROLE_LOOKUP         /* all of a Lookup's, and its outputs */
};

/* How a component takes rows from several inputs. */
enum input_pattern {
    INPUTS_UNSTATED,
    INPUTS_AS_THEY_COME,
    INPUTS_MERGED,         /* in key order, passing every row on */
    INPUTS_JOINED,         /* in key order, pairing the rows of two */
    INPUTS_REFERENCE_FIRST /* all of the second, and then it streams the first */
};

/* True of every component of a type, even one that fails its check. */
struct component_traits {
    enum component_role role;
    enum input_pattern inputs;
    bool is_row_by_row;       /* takes each row alone and passes it on in its turn: synchronous, in SSIS's terms */
    bool is_order_sensitive;  /* though row by row, it does something else if the rows come in another order */
    bool adopts_input_order;  /* told of more keys in its input's order, it may order its own rows by them */
    bool sorts_input;         /* it sorts, stably, an input that is not in the order that it needs */
    bool is_sorted_in_ssis;   /* SSIS marks its output as sorted, though only by the keys where it pairs some */
    bool is_join;             /* gives a row for each pair that matches */
    bool writes_to_database;  /* on its `connection` */
    bool gains_from_pushdown; /* run on a server, it keeps most rows from crossing the network */
    const char *writing_key;  /* its property that has it write there, in the order of its rows; or NULL */
    const char *throttle_key; /* its property that limits the buffers queued on each input, or NULL */
    const char *speed_advice; /* the doctor's, for when it bounds a run's speed; NULL for the general advice */
};

static inline bool writes_to_database(const struct component_traits *traits, const struct weir_node *component)
{
    return traits->writes_to_database || (traits->writing_key && weir_node_text(component, traits->writing_key));
}

/* True of one component as it is set. Its check fills these in. */
struct component_facts {
    bool has_unique_keys;                        /* no two rows of its output are equal in the keys of its order */
    bool aligns_inputs;                          /* its columns are those of all its inputs, by name */
    bool repeats_rows;                           /* though row by row, it may give several rows for one */
    const struct database_read *database_read;   /* its rows or its reference, if they come from a database */
    const struct database_write *database_write; /* what it writes there, or NULL */
    const struct key_spec *match_keys;           /* over its first input: what it looks rows up by */
    const struct source_files *files;            /* those that it reads, or NULL */
};

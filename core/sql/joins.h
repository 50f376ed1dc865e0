/* Only inner and left joins are used, on keys that each side has worked out beforehand. Those are the joins that every
 * dialect runs with an index or a hash table, whatever the keys. */
#pragma once

#include "data/columns/keys.h"
#include "sql/translation.h"

/* A relation with its keys as hidden columns, and one that is never NULL, to tell a match by. */
struct sql_side {
    const struct relation *rows;
    struct sql_list keys;
    const char *presence;
};

struct weir_type join_key_type(struct translation *translation, const struct key_part *part);

/* `columns` maps the keys' columns to those of `rows`; it may be NULL.  */
struct sql_side join_keyed_side(struct translation *translation, const struct relation *rows,
                                const struct key_spec *keys, const size_t *columns, const char *role, bool is_searched);
/* One row for each key of a side. With `repeated_only`, only for those that have several. */
struct sql_side join_distinct_keys(struct translation *translation, const struct sql_side *side, bool repeated_only);
/* FROM left AS l JOIN right AS r ON ... */
const char *join_clause(struct sql_query *query, const struct sql_side *left, const struct sql_side *right,
                        bool keeps_left, bool nulls_equal);
/* The same, for the left rows that have no match. */
const char *join_unmatched(struct sql_query *query, const struct sql_side *left, const struct sql_side *right,
                           bool nulls_equal);
const char *sql_aliased(struct translation *translation, const char *alias, const char *name);

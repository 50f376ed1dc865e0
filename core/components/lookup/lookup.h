/* The parts of the Lookup component. */
#pragma once

#include "components/common/seen_keys.h"
#include "components/lookup/as_of.h"
#include "components/lookup/backlog.h"

enum lookup_output { LOOKUP_MATCH, LOOKUP_NO_MATCH };
enum no_match { NO_MATCH_FAIL, NO_MATCH_REDIRECT, NO_MATCH_IGNORE, NO_MATCH_INSERT };
enum duplicates { DUPLICATES_ERROR, DUPLICATES_FIRST, DUPLICATES_ALL };

/* The rows that `no_match: insert` adds. */
struct members_plan {
    struct database_write write; /* its first column is the surrogate key */
    struct member_column {
        size_t reference;           /* the column, as the file sees the reference */
        const struct key_part *key; /* of the input, that gives it its value; or else: */
        struct value value;
    } * columns;
    int *of_stored; /* for each stored column, its place among those, or -1 */
};

struct lookup_config {
    struct reference_plan reference;
    struct key_spec keys; /* over the input */
    size_t *added;        /* for each column that is added, its place among the stored ones */
    size_t added_count;
    bool *is_added; /* for each stored column */
    enum no_match no_match;
    enum duplicates duplicates;
    struct as_of *as_of;          /* or NULL */
    struct members_plan *members; /* likewise */
    const char *null_row;         /* for a miss that is ignored */
};

bool lookup_check(struct check *check);
bool lookup_describe_reference(struct check *check);
/* Reports the first of these properties that is set, as going only with `needed`. */
bool check_unset(struct check *check, const char *const *keys, const char *needed);
/* The first comes before the reference is cut down to the columns that are needed, and the second after. */
bool check_members(struct check *check, struct lookup_config *config);
bool check_member_rows(struct check *check, const struct lookup_config *config);
/* Leaves the columns numbered as in `reference`. */
bool check_as_of(struct check *check, struct lookup_config *config, const struct weir_schema *reference);
void as_of_set_shape(struct as_of *as_of, const struct row_shape *shape, const char *null_row);

/* ---- Running */

enum { MAX_GROUPED_BATCHES = 8 };

/* Some rows of a piece, for one input row. */
struct row_matches {
    uint32_t row, skipped, count;
    const struct piece *piece; /* NULL for a miss */
};

/* Batches that are probed for together, and then written one after another. */
struct probe_group {
    struct probe_group *next;
    atomic_uint owners; /* the queue, and work items */
    struct batch *inputs[MAX_GROUPED_BATCHES];
    uint32_t input_count, rows;
    uint64_t first_row;
    struct matches matches;
    size_t widest_row;                /* SIZE_MAX unless each key has one row at most, in memory */
    uint32_t *missing, missing_count; /* the first row of each key that needs a new member */

    uint32_t written_inputs, written_rows;
    struct row_matches
        cursor; /* where the next work item begins, in the next input; a NULL piece is the start of that row */
};

struct members {
    struct database_writer *writer; /* NULL under WEIR_INSPECT */
    int64_t highest;                /* surrogate key, as the flow began */
    struct seen_keys seen;
};

struct lookup_state {
    struct reference *reference;
    struct timelines timelines; /* for as_of */
    struct members members;
    struct weir_arena arena;
    const char *error_row; /* for a row error that is ignored; it also marks a key whose rows conflict */

    uint64_t rows_begun; /* to be answered or probed for */
    bool may_hold_back;
    struct lookup_backlog *backlog;
    struct probe_group *gathering;
    uint32_t group_size, usual_rows; /* in batches for the next group, and in rows of the last */
    unsigned probing;
    struct probe_group *first_probed, *last_probed; /* those whose rows are still to be written */
};

enum lookup_work_kind { LOOKUP_LOADS, LOOKUP_ANSWERS, LOOKUP_DEFERS, LOOKUP_SWEEPS, LOOKUP_PROBES, LOOKUP_WRITES };

struct lookup_work {
    enum lookup_work_kind kind;
    struct reference_work loading;
    size_t place; /* in the backlog */
    struct probe_group *group;

    /* For writing. */
    const struct batch *input;
    const uint32_t *key_of_row;
    struct row_matches *pairings; /* NULL for a whole input, row for row */
    size_t pairing_count;
    uint32_t rows; /* that they make */
    bool ends_batch;
};

bool lookup_open(struct flow_operator *op, struct weir_error *error);
enum dispatch lookup_dispatch(struct flow_operator *op, struct work *work);
bool lookup_process(struct flow_operator *op, struct work *work);
bool lookup_deliver(struct flow_operator *op, struct work *work);
void lookup_release(struct flow_operator *op, struct work *work);
bool lookup_prepare(struct flow_operator *op, struct weir_error *error);
void lookup_close(struct flow_operator *op);

/* Takes the batch. */
void probe_group_add(struct flow_operator *op, struct probe_group *group, struct batch *input);

/* Once every key has its rows: leaves each input row with those that it takes. */
bool probe_group_settle(struct flow_operator *op, struct probe_group *group, struct weir_error *error);

bool members_open(struct flow_operator *op, struct weir_error *error);
/* In process, and then in deliver, for a group of one batch. */
bool members_list_missing(struct flow_operator *op, struct probe_group *group, const struct batch *keys);
bool members_add(struct flow_operator *op, struct probe_group *group, struct weir_error *error);

/* Input rows, each beside a packed row of the reference. */
struct answers {
    const struct batch *input;
    uint32_t count;
    uint32_t *rows;     /* rising; they repeat only under `duplicates: all` */
    const char **found; /* NULL for a miss, and error_row for a conflict */
    bool ends_batch;
};

/* Sends each answer to its output, and emits the watermark. Uses up the two arrays. */
bool lookup_emit(struct flow_operator *op, struct work *work, struct answers *answers);

struct translation;
void lookup_to_sql(struct translation *translation);

/* What the checker settles about a Merge Join. */
#pragma once

#include "plan/check.h"

enum join_kind { JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL, JOIN_SEMI, JOIN_ANTI };
enum { LEFT_INPUT, RIGHT_INPUT };

struct join_config {
    enum join_kind kind;
    bool nulls_equal;
    struct key_spec keys[2];     /* for each input, in the sequence and direction of its order */
    struct weir_order orders[2]; /* of each input, in full */
    struct weir_order order;     /* of the output */
    struct picks right_columns;
};

bool check_join(struct check *check);

/* Whether that side's rows come out when they have no match. */
static inline bool join_keeps_left(const struct join_config *join)
{
    return join->kind == JOIN_LEFT || join->kind == JOIN_FULL || join->kind == JOIN_ANTI;
}

static inline bool join_keeps_right(const struct join_config *join)
{
    return join->kind == JOIN_RIGHT || join->kind == JOIN_FULL;
}

/* Whether it only asks if a left row has a match. */
static inline bool join_filters(const struct join_config *join)
{
    return join->kind == JOIN_SEMI || join->kind == JOIN_ANTI;
}

static inline bool join_key_can_match(const struct join_config *join, const struct batch *keys, uint32_t row)
{
    return join->nulls_equal || !keys_have_null(keys, row);
}

struct translation;
void merge_join_to_sql(struct translation *translation);

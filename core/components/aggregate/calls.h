/* The calls in an Aggregate's or a Window's `columns`, such as sum(Price * Quantity). */
#pragma once

#include "components/common/expression_parts.h"
#include "plan/stages.h"

enum group_function {
    CALL_COUNT,
    CALL_COUNT_DISTINCT,
    CALL_SUM,
    CALL_AVG,
    CALL_MIN,
    CALL_MAX,
    CALL_STDDEV,
    CALL_FIRST,
    CALL_LAST,
    CALL_MEDIAN, /* these three need every value: see collector.c */
    CALL_PERCENTILE,
    CALL_STRING_AGG,
    CALL_FILL_DOWN, /* from here on, only in a Window */
    CALL_LAG,
    CALL_LEAD,
    CALL_ROW_NUMBER,
    CALL_RANK,
    CALL_DENSE_RANK,
    CALL_FUNCTIONS
};

/* For a property's choices, which the designer offers with each fitting column in place of `column` or `number`. */
#define AGGREGATE_SUGGESTIONS                                                                                          \
    "count(*)", "sum(number)", "avg(number)", "min(column)", "max(column)", "count(column)", "count_distinct(column)", \
        "median(number)", "percentile(number, 0.9)", "stddev(number)", "first(column)", "last(column)",                \
        "string_agg(column, \", \")"

/* A percentile's fraction is held with this many digits. */
enum { FRACTION_DIGITS = 9, WHOLE_FRACTION = 1000000000 };

struct group_call {
    enum group_function function;
    const char *name; /* of its output column */
    const struct weir_node *entry;
    size_t column;         /* its argument; SIZE_MAX if it has none */
    struct weir_type type; /* of the result */
    int64_t number;        /* the rows of a lag or lead, or a percentile's fraction */
    struct span separator;
};

struct call_list {
    struct group_call *calls;
    size_t count;
    struct expression_config arguments; /* those that are not plain columns */
    struct weir_schema schema;          /* the input's columns, and then those arguments */
};

bool check_calls(struct check *check, bool for_window, struct call_list *list);
/* Adds a stage that works out the arguments, if any need it, and replaces `*rows`. */
bool stage_arguments(struct check *check, struct call_list *list, struct weir_input *rows);
/* The same in SQL. */
const struct relation *sql_arguments(struct translation *translation, const struct call_list *list);

const char *call_function_name(const struct group_call *call);

static inline bool call_collects(const struct group_call *call)
{
    return call->function >= CALL_MEDIAN && call->function <= CALL_STRING_AGG;
}

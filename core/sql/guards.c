/* Guards, and the checks that are made of them: statements that give no rows, and fail where the engine would, or
 * might. A guard is an aggregate's argument, which no optimizer can leave out or move. */
#include "sql/translation.h"

#include <string.h>

#define OPENING "(weir) "
#define CLOSING " (stop)"

enum { GUARDS_PER_CHECK = 100 };

struct span guard_message(const char *error)
{
    const char *start = strstr(error, OPENING), *end = start ? strstr(start, CLOSING) : NULL;
    if (!end)
        return (struct span){error, strcspn(error, "\n")};
    start += strlen(OPENING);
    return (struct span){start, (size_t)(end - start)};
}

static void add_guard(struct translation *translation, const char *form, const char *reached, const char *value)
{
    if (reached)
        value = SQL_FILL(translation, "CASE WHEN $1 THEN $2 END", reached, value);
    const char *guard = SQL_FILL(translation, form, value);
    sql_check_depth(translation, guard);
    for (size_t index = 0; index < translation->guards.count; index++)
        if (strcmp(translation->guards.items[index], guard) == 0)
            return;
    sql_list_add(translation, &translation->guards, guard);
}

/* Where no value can raise an error, each guard gives its message or else NULL. */
void guard_value(struct translation *translation, const char *reached, const char *value)
{
    add_guard(translation, translation->dialect->raise ? "count($1)" : "CASE WHEN count_big($1) < 0 THEN N'' END",
              reached, value);
}

void guard_against(struct translation *translation, const char *reached, const char *condition, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *problem = weir_vformat(translation->arena, format, arguments);
    va_end(arguments);
    const char *message = sql_format(translation, OPENING "%s: %s" CLOSING, translation->component->name, problem);
    const char *raise = translation->dialect->raise;
    message = SQL_FILL(translation, raise ? raise : "$1", sql_text(translation, message));
    add_guard(translation, raise ? "count($1)" : "max($1)", reached,
              SQL_FILL(translation, "CASE WHEN $1 THEN $2 END", condition, message));
}

void guard_stored(struct translation *translation, const char *is_odd, const struct weir_field *field)
{
    guard_against(translation, NULL, is_odd, "%s: a value is not stored as a plain %s", field->name,
                  weir_type_label(field->type).text);
}

static const char *check_of(struct translation *translation, const struct sql_list *guards, const struct relation *over)
{
    const char *with = sql_with_clause(translation, over);
    if (translation->dialect->raise)
        return sql_format(translation, "%sSELECT n FROM (\n  SELECT %s AS n\n  FROM %s\n) AS counted WHERE n < 0", with,
                          sql_joined(translation, guards, "\n       + "), over->name);
    const char *found = sql_format(translation, "@found%zu", ++translation->hidden_count);
    return sql_format(translation,
                      "DECLARE %s nvarchar(max);\n%sSELECT %s = concat(N'',\n       %s)\n  FROM %s;\n"
                      "IF %s <> N'' RAISERROR(N'%%s', 16, 1, %s)",
                      found, with, found, sql_joined(translation, guards, ",\n       "), over->name, found, found);
}

void guards_to_checks(struct translation *translation, const struct relation *over)
{
    struct sql_list guards = translation->guards;
    translation->guards = (struct sql_list){0};
    for (size_t first = 0; first < guards.count && !translation->part->reason; first += GUARDS_PER_CHECK) {
        struct sql_list some = {guards.items + first, MIN(guards.count - first, (size_t)GUARDS_PER_CHECK)};
        sql_list_add(translation, &translation->part->checks, check_of(translation, &some, over));
    }
}

/* ---- Claimed orders */

/* Checks each row against the one before it in its window, and gives the rows with `is_edge` set at a window's ends. */
static const struct relation *check_neighbours(struct translation *translation, const struct relation *rows,
                                               const char *filter, const struct weir_order *claim,
                                               const char *partition, const char **is_edge)
{
    const char *window = sql_format(translation, "OVER (%sORDER BY %s)", partition,
                                    sql_order(translation, rows->terms, rows->term_count));
    struct sql_query query = {.translation = translation};
    query_pass_columns(&query, rows, "");
    query_pass_terms(&query, rows, "");
    const char *has_previous = query_add_hidden(&query, sql_format(translation, "lag(1) %s", window));
    if (is_edge)
        *is_edge = sql_format(translation, " WHERE %s IS NULL OR %s IS NULL", has_previous,
                              query_add_hidden(&query, sql_format(translation, "lead(1) %s", window)));
    struct sql_list cases = {0};
    WEIR_EACH (key, claim->keys, claim->count) {
        struct weir_type type = rows->schema->fields[key->column].type;
        const char *value = sql_key(translation, rows->schema, key, type);
        const char *previous = query_add_hidden(&query, sql_format(translation, "lag(%s) %s", value, window));
        value = sql_collated(translation, value, type);
        previous = sql_other_side(translation, previous, type);
        sql_list_add(translation, &cases,
                     SQL_FILL(translation,
                              "WHEN $1 < $2 OR ($1 IS NULL AND $2 IS NOT NULL) THEN 0 "
                              "WHEN $1 > $2 OR ($2 IS NULL AND $1 IS NOT NULL) THEN 1",
                              key->descending ? value : previous, key->descending ? previous : value));
    }
    const char *from = sql_format(translation, "FROM %s%s", query_use(&query, rows), filter);
    const struct relation *pairs = query_finish(&query, "neighbours", rows->schema, from);
    guard_against(
        translation, NULL,
        SQL_FILL(translation, "$1 IS NOT NULL AND CASE $2 END = 1", has_previous, sql_joined(translation, &cases, " ")),
        "the rows are not in the order that is_sorted claims");
    guards_to_checks(translation, pairs);
    return pairs;
}

void guard_claimed_order(struct translation *translation, const struct relation *rows, const struct weir_order *claim)
{
    if (!claim->count || !rows->term_count)
        return;
    if (!translation->dialect->quirks->is_distributed) {
        check_neighbours(translation, rows, "", claim, "", NULL);
        return;
    }
    /* One window would put every row on one machine. So blocks are checked apart, and then their ends together. */
    struct sql_list block = {0};
    for (size_t index = 0; index < rows->term_count; index++)
        sql_list_add(translation, &block, rows->terms[index].name);
    const char *partition =
        sql_format(translation, "PARTITION BY %s %s 1000000 ", sql_joined(translation, &block, ", "),
                   translation->dialect->functions->int_divide);
    const char *edges;
    const struct relation *blocks = check_neighbours(translation, rows, "", claim, partition, &edges);
    check_neighbours(translation, blocks, edges, claim, "", NULL);
}

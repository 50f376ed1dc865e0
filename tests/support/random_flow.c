#include "support/random_flow.h"

#include "support/folder.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

/* A join is left out if it could give more than this. */
enum { MAX_PAIRS = 6000 };

#define FORMAT(...) weir_arena_format(&flow->fixture->arena, __VA_ARGS__)
#define PICK(...) (((const char *const[]){__VA_ARGS__})[draw(flow, WEIR_COUNT(((const char *const[]){__VA_ARGS__})))])

static size_t draw(struct random_flow *flow, size_t bound)
{
    return random_below(&flow->seed, bound);
}

static int add_line(void *text, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        weir_text_format(text, "%s%c", values[i] ? values[i] : "", i + 1 < count ? ',' : '\n');
    return 0;
}

static const char *ask(struct random_flow *flow, const char *sql)
{
    struct weir_text lines = {.memory = flow->fixture->memory};
    if (sqlite3_exec(flow->oracle, sql, add_line, &lines, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(flow->oracle));
    return weir_text_finish(&lines, &flow->fixture->arena);
}

static const char *add_component(struct random_flow *flow, const char *settings)
{
    const char *name = FORMAT("c%zu", flow->component_count++);
    const char *buffers = draw(flow, 8) ? "" : FORMAT(", max_buffer_rows: %zu", 1 + draw(flow, 4));
    weir_text_format(&flow->components, "      %s: {type: %s%s}\n", name, settings, buffers);
    return name;
}

static struct random_path *add_path(struct random_flow *flow, const char *name, bool ordered, const char *query)
{
    const char *table = FORMAT("p%zu", flow->path_count);
    const char *count = ask(flow, FORMAT("CREATE TABLE %s(k INTEGER, t TEXT, v INTEGER); INSERT INTO %s %s; CREATE "
                                         "INDEX %s_k ON %s(k); SELECT count(*) FROM %s",
                                         table, table, query, table, table, table));
    assert_true(flow->path_count < MAX_RANDOM_PATHS);
    flow->paths[flow->path_count] = (struct random_path){name, table, strtoul(count, NULL, 10), ordered, false};
    return &flow->paths[flow->path_count++];
}

static const char *random_text(struct random_flow *flow)
{
    if (flow->order_matters && !draw(flow, 3))
        return PICK("'ash '", "' '", "'10'", "'9'", "'1e1'", "'%_'", "'o''k'", "'\\n'", "'\uFFFF'", "'\U0001F332'",
                    "'Z'");
    return PICK("NULL", "'ash'", "'Ash'", "'birch'", "'ásh'", "'ash tree of the old wood'",
                "'ash tree of the old wold'");
}

static const char *random_rows_sql(struct random_flow *flow, const char *table)
{
    struct weir_text sql = {.memory = flow->fixture->memory};
    size_t rows = draw(flow, 10) ? flow->min_rows + draw(flow, 70) : 0, keys = 1 + flow->min_rows / 2 + draw(flow, 40);
    /* The keys may be stored in order, each once or twice. */
    size_t run = flow->order_matters && draw(flow, 2) ? 1 + draw(flow, 2) : 0;
    const char *values = NULL;
    weir_text_format(&sql, "CREATE TABLE %s(k BIGINT, t TEXT, v BIGINT);", table);
    for (size_t row = 0; row < rows; row++) {
        const char *key = run             ? FORMAT("%zu", row / run)
                          : draw(flow, 9) ? FORMAT("%d", (int)draw(flow, keys) - 3)
                                          : "NULL";
        const char *text = random_text(flow);
        /* A row of nothing but NULLs would be an empty line in a file. */
        const char *value = draw(flow, 9) || key[0] == 'N' ? FORMAT("%zu", draw(flow, 100)) : "NULL";
        if (!row || !flow->order_matters || run || draw(flow, 6))
            values = FORMAT("(%s, %s, %s)", key, text, value);
        weir_text_format(&sql, "%s%s", row ? ", " : FORMAT(" INSERT INTO %s VALUES ", table), values);
    }
    weir_text_add(&sql, rows ? ";\n" : "\n");
    /* An index tempts the database to give the rows in another order. */
    if (flow->order_matters && draw(flow, 2))
        weir_text_format(&sql, "CREATE INDEX %s_by ON %s(%s);\n", table, table, PICK("k, v DESC", "k DESC, t", "v, k"));
    return weir_text_finish(&sql, &flow->fixture->arena);
}

static const char *random_read(struct random_flow *flow, const char *table)
{
    const char *rest = PICK("", " ORDER BY v DESC", " WHERE v <> 7 ORDER BY k DESC");
    return draw(flow, 3) ? FORMAT("connection: %s, table: %s", flow->connection, table)
                         : FORMAT("connection: %s, query: 'SELECT * FROM %s%s'", flow->connection, table,
                                  flow->orders_by_setting ? "" : rest);
}

static void add_source(struct random_flow *flow, size_t index)
{
    const char *table = FORMAT("source%zu", index), *sql = random_rows_sql(flow, table), *place;
    bool ordered = flow->one_source || draw(flow, 2);
    const char *query = FORMAT("SELECT k, t, v FROM %s%s", table, ordered ? " ORDER BY k NULLS FIRST" : "");
    weir_text_add(&flow->source_sql, sql);
    ask(flow, sql);
    flow->table_count++;
    if (flow->orders_by_setting || (flow->connection && flow->order_matters && draw(flow, 4))) {
        const char *order =
            ordered ? PICK(", order_by: [k]", ", order_by: [k, t desc]") : PICK("", "", ", order_by: [v desc]");
        place = FORMAT("db_source, %s, columns: {k: int, t: text, v: int}%s", random_read(flow, table), order);
        add_path(flow, add_component(flow, place), ordered, query);
        return;
    }
    if (flow->connection) {
        place = FORMAT("db_source, connection: %s, query: '%s'", flow->connection, query);
    } else {
        write_file(FORMAT("%s.csv", table), FORMAT("k,t,v\n%s", ask(flow, query)));
        place = FORMAT("csv_source, path: %s.csv", table);
    }
    const char *claim = ordered ? ", is_sorted: true, sort_key_position: {k: 1}" : "";
    add_path(flow, add_component(flow, FORMAT("%s, columns: {k: int, t: text, v: int}%s", place, claim)), ordered,
             query);
}

/* Prefers a path that nothing reads yet, so that branches tend to meet again. */
static struct random_path *take_path(struct random_flow *flow)
{
    struct random_path *path = &flow->paths[draw(flow, flow->path_count)];
    for (int tries = 0; path->read && tries < 3; tries++)
        path = &flow->paths[draw(flow, flow->path_count)];
    path->read = true;
    return path;
}

static struct random_path *add_sort_of(struct random_flow *flow, const struct random_path *input)
{
    bool unique = !draw(flow, 5);
    const char *keys = unique ? "[k, v desc, t], unique: true" : PICK("[k]", "[k, t]", "[k, t nocase desc, v]");
    return add_path(flow, add_component(flow, FORMAT("sort, input: %s, keys: %s", input->name, keys)), true,
                    FORMAT("SELECT %s* FROM %s", unique ? "DISTINCT " : "", input->table));
}

/* Gives rows whose order varies one that does not. */
static void settle_order(struct random_flow *flow, struct random_path *path)
{
    if (!flow->order_matters)
        return;
    const char *keys = PICK("[k, t, v]", "[k, v desc, t]");
    path->name = add_component(flow, FORMAT("sort, input: %s, keys: %s", path->name, keys));
    path->ordered = true;
}

static bool gives_many_pairs(struct random_flow *flow, const struct random_path *left, const struct random_path *right)
{
    static const char pairs[] = "SELECT count(*) FROM (SELECT 1 FROM %s l JOIN %s r ON l.k IS r.k LIMIT %d)";
    return strtol(ask(flow, FORMAT(pairs, left->table, right->table, MAX_PAIRS)), NULL, 10) == MAX_PAIRS;
}

static void add_sort(struct random_flow *flow)
{
    add_sort_of(flow, take_path(flow));
}

static const struct random_path *take_ordered_path(struct random_flow *flow)
{
    struct random_path *path = take_path(flow);
    if (!path->ordered)
        path = add_sort_of(flow, path);
    path->read = true;
    return path;
}

static void add_split(struct random_flow *flow)
{
    const struct random_path *input = take_path(flow);
    const char *condition = PICK("v % 2 == 0", "v % 17 == 0", "k > 20", "k < 0", "v > k");
    const char *name =
        add_component(flow, FORMAT("conditional_split, input: %s, cases: {hit: '%s'}", input->name, condition));
    add_path(flow, FORMAT("%s.hit", name), input->ordered,
             FORMAT("SELECT * FROM %s WHERE %s", input->table, condition));
    add_path(flow, FORMAT("%s.default", name), input->ordered,
             FORMAT("SELECT * FROM %s WHERE (%s) IS NOT TRUE", input->table, condition));
}

static void add_derived_column(struct random_flow *flow)
{
    const struct random_path *input = take_path(flow);
    bool keeps_key = draw(flow, 3);
    const char *columns = keeps_key ? "v: 'REPLACENULL(v, 1) * 3 % 100', t: 't + \"s\"'" : "k: 'v / 7 - k'";
    add_path(flow, add_component(flow, FORMAT("derived_column, input: %s, columns: {%s}", input->name, columns)),
             input->ordered && keeps_key,
             FORMAT("SELECT %s FROM %s", keeps_key ? "k, t || 's', coalesce(v, 1) * 3 % 100" : "v / 7 - k, t, v",
                    input->table));
}

static void add_combination(struct random_flow *flow, bool merges)
{
    struct weir_label names = {0};
    const char *query = "";
    for (size_t i = 0, count = draw(flow, 4) ? 2 : 3; i < count; i++) {
        const struct random_path *input = merges ? take_ordered_path(flow) : take_path(flow);
        names = weir_label_format("%s%s%s", names.text, i ? ", " : "", input->name);
        query = FORMAT("%s%sSELECT * FROM %s", query, i ? " UNION ALL " : "", input->table);
    }
    struct random_path *all =
        add_path(flow, add_component(flow, FORMAT("%s, inputs: [%s]", merges ? "merge" : "union_all", names.text)),
                 merges, query);
    if (!merges)
        settle_order(flow, all);
}

static void add_merge(struct random_flow *flow)
{
    add_combination(flow, true);
}

static void add_union_all(struct random_flow *flow)
{
    add_combination(flow, false);
}

/* Folds the other side's v, which came as w, back into the three columns. */
static void add_folded(struct random_flow *flow, const char *input, bool ordered, const char *key, const char *from)
{
    const char *folded = add_component(
        flow,
        FORMAT("derived_column, input: %s, columns: {v: '(REPLACENULL(v, 0) + 3 * REPLACENULL(w, 5)) %% 100'}", input));
    add_path(flow, add_component(flow, FORMAT("select, input: %s, columns: [k, t, v]", folded)), ordered,
             FORMAT("SELECT %s, l.t, (coalesce(l.v, 0) + 3 * coalesce(r.v, 5)) %% 100 FROM %s", key, from));
}

static void add_merge_join(struct random_flow *flow)
{
    const struct random_path *left = take_ordered_path(flow), *right = take_ordered_path(flow);
    const char *join = gives_many_pairs(flow, left, right) ? PICK("semi", "anti")
                                                           : PICK("inner", "left", "right", "full", "semi", "anti");
    bool nulls_equal = !draw(flow, 3), filters = join[0] == 's' || join[0] == 'a';
    const char *on = nulls_equal ? "l.k IS r.k" : "l.k = r.k";
    const char *name = add_component(
        flow,
        FORMAT("merge_join, left: %s, right: %s, keys: {k: k}, join: %s, nulls_equal: %s, max_buffers_per_input: %zu%s",
               left->name, right->name, join, nulls_equal ? "true" : "false", draw(flow, 4),
               filters ? "" : ", right_columns: {w: v}"));
    if (filters)
        add_path(flow, name, true,
                 FORMAT("SELECT * FROM %s l WHERE %sEXISTS (SELECT 1 FROM %s r WHERE %s)", left->table,
                        join[0] == 'a' ? "NOT " : "", right->table, on));
    else
        add_folded(flow, name, true, "coalesce(l.k, r.k)",
                   FORMAT("%s l %s JOIN %s r ON %s", left->table, join, right->table, on));
}

static void add_lookup(struct random_flow *flow)
{
    const struct random_path *input = take_path(flow), *reference = take_path(flow);
    bool redirects = draw(flow, 3), adds = !gives_many_pairs(flow, input, reference);
    const char *cache = PICK("full", "full", "partial", "none");
    const char *name = add_component(
        flow,
        FORMAT("lookup, input: %s, reference: %s, keys: {k: k}, cache: %s, no_match: %s, columns: %s", input->name,
               reference->name, cache, redirects ? "redirect" : "ignore", adds ? "{w: v}, duplicates: all" : "[]"));
    const char *matches = FORMAT("EXISTS (SELECT 1 FROM %s r WHERE l.k = r.k)", reference->table);
    if (adds)
        add_folded(
            flow, name, input->ordered, "l.k",
            FORMAT("%s l %s JOIN %s r ON l.k = r.k", input->table, redirects ? "INNER" : "LEFT", reference->table));
    else
        add_path(flow, name, input->ordered,
                 FORMAT("SELECT * FROM %s l WHERE %s", input->table, redirects ? matches : "TRUE"));
    if (redirects)
        add_path(flow, FORMAT("%s.no_match", name), input->ordered,
                 FORMAT("SELECT * FROM %s l WHERE NOT %s", input->table, matches));
}

/* With no keys, the whole reference is one key. */
static void add_as_of(struct random_flow *flow)
{
    static const struct {
        const char *settings, *equal, *index;
    } keys[] = {{"", "TRUE", "v"}, {"keys: {t: t}, ", "l.t = r.t", "t, v"}, {"keys: {k: k}, ", "l.k = r.k", "k, v"}};
    static const struct {
        const char *settings, *counts, *since, *holds;
    } ways[] = {{"direction: before", "TRUE", "below", "TRUE"},
                {"direction: after", "TRUE", "above", "TRUE"},
                {"direction: nearest, within: 4", "TRUE",
                 "iif(above IS NULL OR l.v - below <= above - l.v, below, above)", "abs(r.v - l.v) <= 4"},
                {"until: k", "(r.k > r.v) IS NOT FALSE", "below", "(r.k > l.v) IS NOT FALSE"}};
    const struct random_path *input = take_path(flow), *reference = take_path(flow);
    /* Only the first two ways are always pushed down. */
    size_t key = draw(flow, WEIR_COUNT(keys)), way = draw(flow, flow->connection ? 2 : WEIR_COUNT(ways));
    /* Rows that begin together agree in v, so they are no error. */
    bool takes_all = input->rows * reference->rows < MAX_PAIRS && draw(flow, 2);
    const char *name = add_component(
        flow, FORMAT("lookup, input: %s, reference: %s, %sas_of: {v: v}, %s, cache: %s, no_match: ignore, "
                     "columns: {w: v}, duplicates: %s",
                     input->name, reference->name, keys[key].settings, ways[way].settings,
                     PICK("full", "full", "partial", "none"), takes_all ? "all" : "error"));
    ask(flow, FORMAT("CREATE INDEX %s_since ON %s(%s)", name, reference->table, keys[key].index));
    const char *versions = FORMAT("FROM %s r WHERE %s AND %s", reference->table, keys[key].equal, ways[way].counts);
    const char *neighbours = FORMAT("SELECT rowid AS id, *, (SELECT max(r.v) %s AND r.v <= l.v) AS below, "
                                    "(SELECT min(r.v) %s AND r.v >= l.v) AS above FROM %s l",
                                    versions, versions, input->table);
    add_folded(flow, name, input->ordered, "l.k",
               FORMAT("(%s LIMIT -1) l LEFT JOIN %s r ON r.v = %s AND %s AND %s%s", neighbours, reference->table,
                      ways[way].since, keys[key].equal, ways[way].holds, takes_all ? "" : " GROUP BY id"));
}

static void add_aggregate(struct random_flow *flow)
{
    const struct random_path *input = take_path(flow);
    const char *text = PICK("min(t)", "max(t)"),
               *number = PICK("sum(v)", "count(*)", "count(v)", "max(v)", "count_distinct(t)");
    struct random_path *groups =
        add_path(flow,
                 add_component(flow, FORMAT("aggregate, input: %s, group_by: [k], columns: {t: %s, v: %s}", input->name,
                                            text, number)),
                 input->ordered,
                 FORMAT("SELECT k, %s, %s FROM %s GROUP BY k", text, number[5] == '_' ? "count(DISTINCT t)" : number,
                        input->table));
    if (!input->ordered)
        settle_order(flow, groups);
}

/* A Window's or Top's keys. They leave ties only between equal rows, unless `has_ties`. */
struct random_window {
    const char *settings, *over;
    bool ordered;
};

static struct random_window random_window(struct random_flow *flow, const struct random_path *input, bool has_ties)
{
    static const struct {
        const char *partition, *order, *tying_order;
    } shapes[] = {{"k", "t, v", "t"},        {"k", "v desc, t", "v desc"},
                  {"", "k, t desc, v", "k"}, {"", "v desc, k, t", "v desc"},
                  {"t", "v, k desc", "v"},   {"k, t", "v", "v"}};
    size_t shape = flow->one_partition ? 2 + draw(flow, 2) : draw(flow, WEIR_COUNT(shapes));
    const char *partition = shapes[shape].partition,
               *order = has_ties ? shapes[shape].tying_order : shapes[shape].order;
    const char *keys = FORMAT("%s%s%s", partition, *partition ? ", " : "", order);
    const char *name =
        draw(flow, 3) ? input->name : add_component(flow, FORMAT("sort, input: %s, keys: [%s]", input->name, keys));
    return (struct random_window){FORMAT("input: %s, partition_by: [%s], order_by: [%s]", name, partition, order),
                                  FORMAT("%s%s ORDER BY %s", *partition ? "PARTITION BY " : "", partition, order),
                                  keys[0] == 'k'};
}

static void add_window(struct random_flow *flow)
{
    static const char *const numbers[][2] = {
        {"rank()", "rank()"}, {"dense_rank()", "dense_rank()"}, {"row_number()", "row_number()"},
        {"lag(v)", "lag(v)"}, {"lag(k, 9)", "lag(k, 9)"},       {"lead(v + k, 3)", "lead(v + k, 3)"},
        {"sum(v)", "sum(v)"}, {"sum(v * k)", "sum(v * k)"},     {"count(t)", "count(t)"},
        {"min(v)", "min(v)"}, {"first(v)", "first_value(v)"},   {"last(k)", "last_value(k)"}};
    static const char *const texts[][2] = {
        {"max(t)", "max(t)"}, {"first(t)", "first_value(t)"}, {"lead(t)", "lead(t)"}};
    const struct random_path *input = take_path(flow);
    size_t number = draw(flow, WEIR_COUNT(numbers)), text = draw(flow, WEIR_COUNT(texts)),
           rows = 1 + draw(flow, 12 + flow->min_rows);
    /* SQLite's min and max go wrong now and then in long moving frames. */
    if (numbers[number][0][0] == 'm' || texts[text][0][0] == 'm')
        rows = 1 + rows % 12;
    bool has_ties = number < 2 && draw(flow, 2);
    struct random_window window = random_window(flow, input, has_ties);
    const char *frame = has_ties ? "all" : PICK("so_far", "all", FORMAT("%zu", rows), FORMAT("%zu", rows));
    const char *bounds = frame[0] == 'a'   ? "BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
                         : frame[0] == 's' ? "UNBOUNDED PRECEDING"
                                           : FORMAT("%zu PRECEDING", rows - 1);
    text = has_ties ? 0 : text;
    const char *name = add_component(flow, FORMAT("window, %s, frame: %s, columns: {w: '%s', u: '%s'}", window.settings,
                                                  frame, numbers[number][0], texts[text][0]));
    name = add_component(flow,
                         FORMAT("derived_column, input: %s, columns: {w: '(w + 3 * REPLACENULL(v, 5)) %% 100'}", name));
    add_path(flow, add_component(flow, FORMAT("select, input: %s, columns: {k: k, t: u, v: w}", name)), window.ordered,
             FORMAT("SELECT k, %s OVER w, (%s OVER w + 3 * coalesce(v, 5)) %% 100 FROM %s WINDOW w AS (%s ROWS %s)",
                    texts[text][1], numbers[number][1], input->table, window.over, bounds));
}

static void add_top(struct random_flow *flow)
{
    const struct random_path *input = take_path(flow);
    bool ties = !draw(flow, 3);
    size_t rows = 1 + draw(flow, 5 + flow->min_rows);
    struct random_window window = random_window(flow, input, ties);
    const char *name =
        add_component(flow, FORMAT("top, %s, rows: %zu, ties: %s", window.settings, rows, ties ? "true" : "false"));
    const char *ranked = FORMAT("SELECT k, t, v FROM (SELECT *, %s() OVER (%s) AS n FROM %s)",
                                ties ? "rank" : "row_number", window.over, input->table);
    add_path(flow, name, window.ordered, FORMAT("%s WHERE n <= %zu", ranked, rows));
    if (!draw(flow, 3))
        add_path(flow, FORMAT("%s.rest", name), window.ordered, FORMAT("%s WHERE n > %zu", ranked, rows));
}

static void add_compare(struct random_flow *flow)
{
    const char *names[2], *tables[2], *keys = PICK("k", "k, t");
    for (size_t side = 0; side < 2; side++) {
        const struct random_path *input = take_path(flow);
        names[side] = add_component(flow, FORMAT("aggregate, input: %s, group_by: [%s], columns: {%sv: max(v %% 3)}",
                                                 input->name, keys, keys[1] ? "" : "t: min(t), "));
        tables[side] = FORMAT("(SELECT k, min(t) AS t, max(v %% 3) AS v FROM %s GROUP BY %s)", input->table, keys);
    }
    const char *name = add_component(flow, FORMAT("compare, old: %s, new: %s, keys: [%s]", names[0], names[1], keys));
    const char *same_key = keys[1] ? "l.k IS r.k AND l.t IS r.t" : "l.k IS r.k";
    static const char *const outputs[] = {"removed", "added", "changed", "unchanged"};
    for (size_t output = 0; output < WEIR_COUNT(outputs); output++)
        add_path(flow, FORMAT("%s.%s", name, outputs[output]), true,
                 FORMAT("SELECT * FROM %s l WHERE %sEXISTS (SELECT 1 FROM %s r WHERE %s%s)", tables[output > 0],
                        output < 2 ? "NOT " : "", tables[output == 0], same_key,
                        output < 2 ? "" : FORMAT(" AND (l.t IS r.t AND l.v IS r.v) = %d", output == 3)));
}

/* ---- Where order matters. The oracle's rows are then only about as many as the flow's. */

static struct random_path *add_like(struct random_flow *flow, const struct random_path *input, bool ordered,
                                    const char *settings)
{
    return add_path(flow, add_component(flow, settings), ordered, FORMAT("SELECT * FROM %s", input->table));
}

static void add_first_of_each(struct random_flow *flow)
{
    const struct random_path *input = take_path(flow);
    bool by_key = draw(flow, 3);
    add_like(flow, input, by_key,
             FORMAT("sort, input: %s, keys: [%s], unique: true", input->name, by_key ? "k" : PICK("v", "t nopad")));
}

static void add_sample(struct random_flow *flow)
{
    const struct random_path *input = take_path(flow);
    const char *type = PICK("percentage_sampling, percent: 70", "row_sampling, rows: 1010");
    add_like(flow, input, input->ordered, FORMAT("%s, input: %s", type, input->name));
}

static const char *random_reference(struct random_flow *flow)
{
    if (!flow->connection || !draw(flow, 4))
        return FORMAT("reference: %s", take_path(flow)->name);
    const char *order = PICK("", "", ", reference_order: [t desc]");
    return FORMAT("%s, reference_columns: {k: int, t: text, v: int}%s",
                  random_read(flow, FORMAT("source%zu", draw(flow, flow->table_count))), order);
}

/* One or two Lookups of the first match, in one reference. */
static void add_first_matches(struct random_flow *flow)
{
    struct random_path *input = take_path(flow);
    const char *reference = random_reference(flow), *cache = PICK("full", "full", "partial", "none");
    for (size_t count = 1 + draw(flow, 2); count--;) {
        input->read = true;
        const char *name = add_component(
            flow,
            FORMAT(
                "lookup, input: %s, %s, keys: {%s: k}, columns: {w: v}, cache: %s, duplicates: first, no_match: ignore",
                input->name, reference, PICK("k", "v"), cache));
        add_folded(flow, name, input->ordered, "l.k", FORMAT("%s l LEFT JOIN (SELECT 1 AS v) r", input->table));
        input = &flow->paths[flow->path_count - 1];
    }
}

/* A Lookup's few misses get a default, and rejoin in a Merge. */
static void add_rejoin(struct random_flow *flow)
{
    const struct random_path *input = take_ordered_path(flow);
    if (draw(flow, 2))
        input = add_like(flow, input, true, FORMAT("sort, input: %s, keys: [k], unique: true", input->name));
    flow->paths[input - flow->paths].read = true;
    const char *key = PICK("k", "v");
    const char *filled =
        add_component(flow, FORMAT("derived_column, input: %s, columns: {v: 'REPLACENULL(v, 5)'}", input->name));
    const char *known =
        add_component(flow, FORMAT("row_generator, rows: %d, columns: {w: random 1 to 9}", key[0] == 'k' ? 2000 : 99));
    const char *lookup = add_component(
        flow, FORMAT("lookup, input: %s, reference: %s, keys: {%s: Id}, no_match: redirect", filled, known, key));
    const char *defaults =
        add_component(flow, FORMAT("derived_column, input: %s.no_match, columns: {w: v + 1}", lookup));
    bool matches_first = draw(flow, 2);
    const char *merge = add_component(
        flow, FORMAT("merge, inputs: [%s, %s]", matches_first ? lookup : defaults, matches_first ? defaults : lookup));
    add_folded(flow, merge, true, "l.k", FORMAT("%s l LEFT JOIN (SELECT 1 AS v) r", input->table));
}

/* Rows with a key each are parted, brought together by a Union All, and sorted again. */
static void add_reunion(struct random_flow *flow)
{
    const struct random_path *input = take_path(flow);
    const char *firsts = add_component(flow, FORMAT("sort, input: %s, keys: [k], unique: true", input->name));
    const char *split = add_component(flow, FORMAT("conditional_split, input: %s, cases: {hit: v > 30}", firsts));
    const char *both = add_component(flow, FORMAT("union_all, inputs: [%s.default, %s.hit]", split, split));
    add_like(flow, input, true, FORMAT("sort, input: %s, keys: [k]", both));
}

static void add_destinations(struct random_flow *flow)
{
    WEIR_EACH (path, flow->paths, flow->path_count) {
        if (path->read)
            continue;
        const char *place = flow->connection && !flow->order_matters
                                ? FORMAT("db_destination, connection: %s, mode: replace, table: out%zu",
                                         flow->connection, flow->result_count)
                                : FORMAT("csv_destination, path: out%zu.csv", flow->result_count);
        add_component(flow, FORMAT("%s, input: %s", place, path->name));
        flow->results[flow->result_count++] = path;
    }
}

void random_flow_make(struct random_flow *flow)
{
    static void (*const makers[])(struct random_flow *) = {
        add_sort,      add_split,      add_split,      add_derived_column, add_merge,  add_merge,
        add_union_all, add_merge_join, add_merge_join, add_lookup,         add_lookup, add_aggregate,
        add_window,    add_window,     add_top,        add_compare};
    static void (*const order_makers[])(struct random_flow *) = {
        add_sort,          add_sort,   add_first_of_each, add_first_matches,
        add_first_matches, add_rejoin, add_reunion,       add_sample};
    static void (*const partition_makers[])(struct random_flow *) = {add_window,  add_window, add_window, add_top,
                                                                     add_compare, add_as_of,  add_as_of};
    flow->components.memory = flow->source_sql.memory = flow->fixture->memory;
    assert_int_equal(sqlite3_open(":memory:", &flow->oracle), SQLITE_OK);
    for (size_t i = 0, count = flow->one_source ? 1 : 1 + draw(flow, RANDOM_TABLES); i < count; i++)
        add_source(flow, i);
    if (flow->order_matters && draw(flow, 2))
        add_sort(flow);
    for (size_t steps = 2 + draw(flow, 7); steps; steps--) {
        if (flow->one_partition)
            partition_makers[draw(flow, WEIR_COUNT(partition_makers))](flow);
        else if (flow->order_matters && draw(flow, 2))
            order_makers[draw(flow, WEIR_COUNT(order_makers))](flow);
        else if (!flow->order_matters && !draw(flow, 8))
            add_as_of(flow);
        else
            makers[draw(flow, WEIR_COUNT(makers))](flow);
    }
    if (flow->one_source)
        add_merge(flow);
    add_destinations(flow);
}

const char *random_flow_expected(struct random_flow *flow, size_t result)
{
    const char *rows = ask(
        flow, FORMAT("SELECT iif(coalesce(k, t, v) IS NULL, '\"\"', k), t, v FROM %s", flow->results[result]->table));
    return sort_lines(flow->fixture, FORMAT("k,t,v\n%s", rows));
}

void random_flow_free(struct random_flow *flow)
{
    sqlite3_close(flow->oracle);
    weir_text_free(&flow->components);
    weir_text_free(&flow->source_sql);
}

const char *random_flow_results(struct random_flow *flow)
{
    const char *all = "";
    for (size_t result = 0; result < flow->result_count; result++)
        all = FORMAT("%sout%zu.csv\n%s", all, result, read_file(flow->fixture, FORMAT("out%zu.csv", result)));
    return all;
}

void random_flow_expect(struct random_flow *flow, const char *results, const char *change)
{
    const char *now = random_flow_results(flow);
    size_t same = 0;
    while (now[same] && now[same] == results[same])
        same++;
    if (now[same] == results[same])
        return;
    fputs(flow->components.bytes, stderr); /* too long for fail_msg */
    same -= MIN(same, 40);
    fail_msg("%s changes\n%.120s\nto\n%.120s", change, results + same, now + same);
}

uint64_t random_rounds(uint64_t usual)
{
    const char *factor = getenv("WEIR_ROUNDS");
    return usual * (factor ? strtoull(factor, NULL, 10) : 1);
}

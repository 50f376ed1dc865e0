#include "support/random_flow.h"

#include "support/folder.h"

#include <sqlite3.h>
#include <stdlib.h>

/* A join is left out if it could give more than this. */
enum { MOST_PAIRS = 6000 };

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
    const char *count =
        ask(flow, FORMAT("CREATE TABLE %s(k INTEGER, t TEXT, v INTEGER); INSERT INTO %s %s; SELECT count(*) FROM %s",
                         table, table, query, table));
    assert_true(flow->path_count < MOST_RANDOM_PATHS);
    flow->paths[flow->path_count] = (struct random_path){name, table, strtoul(count, NULL, 10), ordered, false};
    return &flow->paths[flow->path_count++];
}

static const char *random_rows_sql(struct random_flow *flow, const char *table)
{
    struct weir_text sql = {.memory = flow->fixture->memory};
    size_t rows = draw(flow, 10) ? draw(flow, 70) : 0, keys = 1 + draw(flow, 40);
    weir_text_format(&sql, "CREATE TABLE %s(k BIGINT, t TEXT, v BIGINT);", table);
    for (size_t row = 0; row < rows; row++) {
        const char *key = draw(flow, 9) ? FORMAT("%d", (int)draw(flow, keys) - 3) : "NULL";
        const char *text = PICK("NULL", "'ash'", "'Ash'", "'birch'", "'ásh'", "'ash tree of the old wood'",
                                "'ash tree of the old wold'");
        /* A row of nothing but NULLs would be an empty line in a file. */
        const char *value = draw(flow, 9) || key[0] == 'N' ? FORMAT("%zu", draw(flow, 100)) : "NULL";
        weir_text_format(&sql, "%s(%s, %s, %s)", row ? ", " : FORMAT(" INSERT INTO %s VALUES ", table), key, text,
                         value);
    }
    weir_text_add(&sql, rows ? ";\n" : "\n");
    return weir_text_finish(&sql, &flow->fixture->arena);
}

static void add_source(struct random_flow *flow, size_t index)
{
    const char *table = FORMAT("source%zu", index), *sql = random_rows_sql(flow, table), *place;
    bool ordered = flow->one_source || draw(flow, 2);
    const char *query = FORMAT("SELECT k, t, v FROM %s%s", table, ordered ? " ORDER BY k NULLS FIRST" : "");
    weir_text_add(&flow->source_sql, sql);
    ask(flow, sql);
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
    add_path(flow, add_component(flow, FORMAT("%s, inputs: [%s]", merges ? "merge" : "union_all", names.text)), merges,
             query);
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
    const char *join = left->rows * right->rows > MOST_PAIRS ? PICK("semi", "anti")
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
    bool redirects = draw(flow, 3), adds = input->rows * reference->rows <= MOST_PAIRS;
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

static void add_aggregate(struct random_flow *flow)
{
    const struct random_path *input = take_path(flow);
    const char *text = PICK("min(t)", "max(t)"),
               *number = PICK("sum(v)", "count(*)", "count(v)", "max(v)", "count_distinct(t)");
    add_path(flow,
             add_component(flow, FORMAT("aggregate, input: %s, group_by: [k], columns: {t: %s, v: %s}", input->name,
                                        text, number)),
             input->ordered,
             FORMAT("SELECT k, %s, %s FROM %s GROUP BY k", text, number[5] == '_' ? "count(DISTINCT t)" : number,
                    input->table));
}

static void add_destinations(struct random_flow *flow)
{
    WEIR_EACH (path, flow->paths, flow->path_count) {
        if (path->read)
            continue;
        const char *place = flow->connection ? FORMAT("db_destination, connection: %s, mode: replace, table: out%zu",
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
        add_union_all, add_merge_join, add_merge_join, add_lookup,         add_lookup, add_aggregate};
    flow->components.memory = flow->source_sql.memory = flow->fixture->memory;
    assert_int_equal(sqlite3_open(":memory:", &flow->oracle), SQLITE_OK);
    for (size_t i = 0, count = flow->one_source ? 1 : 1 + draw(flow, RANDOM_TABLES); i < count; i++)
        add_source(flow, i);
    for (size_t steps = 2 + draw(flow, 7); steps; steps--)
        makers[draw(flow, WEIR_COUNT(makers))](flow);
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

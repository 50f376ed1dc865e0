/* Each finding is made to appear. Every fix that it offers must leave the flow's rows as they were, and the first
 * must also cure it. */
#include "support/folder.h"

#include "weir/doctor.h"

#include <string.h>

enum { WHOLE_TRIAL_MILLISECONDS = 500000 };

#define DATABASE                                                                                                       \
    "CREATE TABLE people(Id INTEGER, Name TEXT);"                                                                      \
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000)"                                  \
    "INSERT INTO people SELECT i, iif(i = 3, NULL, 'name ' || i) FROM n;"
#define INDEX "CREATE INDEX by_id ON people(Id);"

#define OUT(input) "out: {type: csv_destination, input: " input ", path: out.csv}\n"
#define ORDERS(rows, who) "orders: {type: row_generator, rows: " rows ", id: OrderId, columns: {Who: " who "}}\n"
#define FIND(settings)                                                                                                 \
    "find: {type: lookup, input: orders, connection: crm, table: people, keys: {Who: Id}, columns: [Name], " settings  \
    "}\n"
#define BLOWUP(misses)                                                                                                 \
    ORDERS("30000", "random 1 to 9 but 0 " misses)                                                                     \
    FIND("no_match: redirect")                                                                                         \
    "unknown: {type: derived_column, input: find.no_match, columns: {Name: "                                           \
    "'\"unknown\"'}}\n"                                                                                                \
    "merged: {type: merge, inputs: [find.match, unknown]}\n" OUT("merged")

struct ailment {
    const char *kind, *words; /* of the first finding */
    const char *first_fix;    /* words of its label */
    const char *components, *sql;
    struct weir_run_options run;
    bool rows_were_refused; /* the flow fails until it is fixed */
};

static const char *project_text(struct fixture *fixture, const char *components)
{
    struct weir_text yaml = {.memory = fixture->memory};
    weir_text_add(&yaml, "weir: 1\nconnections:\n  crm: {type: sqlite, path: crm.db}\nflows:\n  main:\n    "
                         "buffer_rows: 500\n    components:\n");
    for (const char *line = components; *line; line = strchr(line, '\n') + 1)
        weir_text_format(&yaml, "      %.*s\n", (int)strcspn(line, "\n"), line);
    return weir_text_finish(&yaml, &fixture->arena);
}

static struct weir_diagnosis *diagnose(struct fixture *fixture, const char *yaml, struct weir_doctor_options options)
{
    struct weir_error error = {0};
    struct weir_project *project = weir_project_from_text(fixture->host, "flow.yaml", yaml, &error);
    const char *before = folder_digest(fixture);
    options.trial_milliseconds = WHOLE_TRIAL_MILLISECONDS;
    options.run.threads = 2;
    struct weir_diagnosis *diagnosis = weir_diagnose(project, "main", &options, &error);
    weir_project_free(project);
    if (!diagnosis)
        fail_msg("%s", weir_error_text(&error));
    assert_string_equal(folder_digest(fixture), before);
    return diagnosis;
}

static const struct weir_finding *finding_of(const struct weir_diagnosis *diagnosis, const char *kind)
{
    for (size_t i = 0; i < diagnosis->finding_count; i++)
        if (strcmp(diagnosis->findings[i].kind, kind) == 0)
            return &diagnosis->findings[i];
    return NULL;
}

static const char *rows_of(struct fixture *fixture, const char *yaml, const struct weir_run_options *options)
{
    run_successfully(fixture, yaml, options);
    return read_file(fixture, "out.csv");
}

static void expect_cure(struct fixture *fixture, struct ailment ailment)
{
    sqlite_rows(fixture, "crm.db", ailment.sql ? ailment.sql : DATABASE INDEX);
    const char *yaml = project_text(fixture, ailment.components);
    struct weir_diagnosis *diagnosis = diagnose(fixture, yaml, (struct weir_doctor_options){.run = ailment.run});
    const struct weir_finding *finding = finding_of(diagnosis, ailment.kind);
    if (!finding || finding != diagnosis->findings) {
        fail_msg("expected %s, and found: %s", ailment.kind,
                 diagnosis->finding_count ? diagnosis->findings->cause : "nothing");
        return;
    }
    assert_contains(finding->cause, ailment.words);
    assert_contains(finding->fixes[0].label, ailment.first_fix);
    const char *rows = rows_of(fixture, ailment.rows_were_refused ? finding->fixes[0].project_text : yaml, NULL);
    for (size_t i = 0; i < finding->fix_count; i++)
        if (finding->fixes[i].project_text)
            assert_true(strcmp(rows_of(fixture, finding->fixes[i].project_text, &ailment.run), rows) == 0);
    if (finding->fixes[0].project_text) {
        struct weir_diagnosis *after =
            diagnose(fixture, finding->fixes[0].project_text, (struct weir_doctor_options){.run = ailment.run});
        assert_null(finding_of(after, ailment.kind));
        weir_diagnosis_free(after);
    }
    weir_diagnosis_free(diagnosis);
}

static void a_starved_merge_gets_the_cure_that_works_in_ssis(void **state)
{
    expect_cure(*state, (struct ailment){"starved_merge", "from find.match while it waits for unknown",
                                         "drop the Merge", BLOWUP("every 300"), .run.scheduler = WEIR_SCHEDULER_SSIS});
}

/* One of the people has a NULL name, which must not become "unknown". */
static void a_merge_starved_by_late_misses_is_dropped(void **state)
{
    expect_cure(*state, (struct ailment){"starved_merge", "smaller buffers do not help", "drop the Merge",
                                         BLOWUP("last"), .run.scheduler = WEIR_SCHEDULER_SSIS});
}

static void a_blocked_branch_gets_its_own_source(void **state)
{
    expect_cure(
        *state,
        (struct ailment){
            "stalled_diamond", "first gives no row until it has read them all", "a source of its own",
            ORDERS("30000", "random 1 to 9") "first: {type: sort, input: orders, keys: [OrderId, Who], unique: true}\n"
                                             "merged: {type: merge, inputs: [orders, first]}\n" OUT("merged"),
            .sql = ""});
}

#define PARTED                                                                                                         \
    ORDERS("3000", "random 1 to 9")                                                                                    \
    "part: {type: conditional_split, input: orders, cases: {low: Who < 5}}\n"                                          \
    "both: {type: union_all, inputs: [part.low, part.default]}\n"

static void a_union_that_loses_a_wanted_order_becomes_a_merge(void **state)
{
    expect_cure(*state, (struct ailment){"lost_order", "sorted then holds every row", "make both a Merge",
                                         PARTED "sorted: {type: sort, input: both, keys: [OrderId]}\n" OUT("sorted"),
                                         .sql = ""});
    expect_cure(*state,
                (struct ailment){"lost_order", "out wants that order", "make both a Merge",
                                 PARTED "out: {type: csv_destination, input: both, path: out.csv, order: [OrderId]}\n",
                                 .sql = "", .rows_were_refused = true});
}

static void a_needless_sort_is_removed(void **state)
{
    struct fixture *fixture = *state;
    expect_cure(
        fixture,
        (struct ailment){
            "needless_sort", "orders has already put them in that order", "remove sorted",
            ORDERS("2000", "random 1 to 9") "sorted: {type: sort, input: orders, keys: [OrderId]}\n" OUT("sorted"),
            .sql = ""});
    write_file("in.csv", read_file(fixture, "out.csv"));
    expect_cure(fixture,
                (struct ailment){
                    "needless_sort", "best sorts what it needs by itself", "remove sorted",
                    ORDERS("2000", "random 1 to 9") "sorted: {type: sort, input: orders, keys: [Who, OrderId desc]}\n"
                                                    "best: {type: top, input: sorted, partition_by: [Who], order_by: "
                                                    "[OrderId desc]}\n" OUT("best"),
                    .sql = ""});
    expect_cure(fixture, (struct ailment){"needless_sort", "all 2,000 that were read from file", "mark file as sorted",
                                          "file: {type: csv_source, path: in.csv, columns: {OrderId: int}}\n"
                                          "sorted: {type: sort, input: file, keys: [OrderId]}\n" OUT("sorted"),
                                          .sql = ""});
    expect_cure(fixture, (struct ailment){"sort_in_database", "12 k rows", "ORDER BY",
                                          "table: {type: db_source, connection: crm, table: people}\n"
                                          "sorted: {type: sort, input: table, keys: [Id]}\n" OUT("sorted"),
                                          .sql = DATABASE});
}

/* The labels of the fixes and advice of one kind of finding, a line each, as the command shows them. */
static const char *cures_of(struct fixture *fixture, const char *yaml, const char *kind,
                            struct weir_doctor_options options)
{
    struct weir_diagnosis *diagnosis = diagnose(fixture, yaml, options);
    const struct weir_finding *finding = finding_of(diagnosis, kind);
    const char *cures = "";
    for (size_t i = 0; finding && i < finding->fix_count; i++)
        cures = weir_arena_format(&fixture->arena, "%s%s: %s\n", cures,
                                  finding->fixes[i].project_text ? "fix" : "advice", finding->fixes[i].label);
    weir_diagnosis_free(diagnosis);
    return cures;
}

static const struct weir_doctor_options usual = {0}, for_ssis = {.run.scheduler = WEIR_SCHEDULER_SSIS};

#define CURES(components, kind, options) cures_of(*state, project_text(*state, components), kind, options)

static void a_database_sort_keeps_the_ties(void **state)
{
    expect_cure(*state,
                (struct ailment){"sort_in_database", "12 k rows", "ORDER BY",
                                 "table: {type: db_source, connection: crm, table: people, order_by: [Half, Id desc]}\n"
                                 "sorted: {type: sort, input: table, keys: [Half, Ten]}\n" OUT("sorted"),
                                 .sql = DATABASE "ALTER TABLE people ADD Half INTEGER; ALTER TABLE people ADD Ten "
                                                 "INTEGER; UPDATE people SET Half = Id / 2, Ten = 10"});
    assert_contains(
        CURES("table: {type: db_source, connection: crm, query: 'SELECT * FROM people ORDER BY Half, Id DESC'}\n"
              "sorted: {type: sort, input: table, keys: [Half]}\n" OUT("sorted"),
              "sort_in_database", usual),
        "advice: have table ask");
}

static void a_sort_that_settles_ties_stays(void **state)
{
    assert_string_equal(
        CURES(ORDERS("2000", "random 1 to 9") "sorted: {type: sort, input: orders, keys: [Who, OrderId desc]}\n"
                                              "best: {type: top, input: sorted, partition_by: [Who]}\n" OUT("best"),
              "needless_sort", usual),
        "");
    assert_contains(CURES(ORDERS("50", "cycle 1 to 2") "both: {type: sort, input: orders, keys: [Who, OrderId]}\n"
                                                       "sorted: {type: sort, input: both, keys: [Who]}\n"
                                                       "merged: {type: merge, inputs: [sorted, both]}\n" OUT("merged"),
                          "needless_sort", usual),
                    "advice: remove sorted");
}

static void a_union_with_ties_gets_only_advice(void **state)
{
    assert_contains(
        CURES(ORDERS("50", "cycle 1 to 2") "both: {type: union_all, inputs: [orders, orders]}\n"
                                           "sorted: {type: sort, input: both, keys: [OrderId]}\n" OUT("sorted"),
              "lost_order", usual),
        "advice: make both a Merge");
}

static void only_all_of_the_real_rows_show_a_file_sorted(void **state)
{
    struct fixture *fixture = *state;
    const char *yaml = project_text(fixture, "file: {type: csv_source, path: in.csv, columns: {k: int}}\n"
                                             "sorted: {type: sort, input: file, keys: [k]}\n" OUT("sorted"));
    run_shell(fixture, NULL, "(echo k; seq 2000) > in.csv");
    struct weir_snapshot *last_run = run_successfully(fixture, yaml, NULL).gauges;
    last_run->seconds = 90;
    struct weir_doctor_options after_a_run = {.last_run = last_run};
    assert_contains(cures_of(fixture, yaml, "needless_sort", after_a_run), "fix: mark file");

    static const char earlier[] =
        "  first: {components: {n: {type: row_generator}, o: {type: csv_destination, input: n, path: in.csv}}}\n";
    const char *rewritten =
        weir_arena_format(&fixture->arena, "weir: 1\nflows:\n%s%s", earlier, strstr(yaml, "  main:"));
    assert_contains(cures_of(fixture, rewritten, "needless_sort", usual), "advice: mark file");

    run_shell(fixture, NULL, "(echo k; seq 1999; echo 0) > in.csv");
    assert_contains(cures_of(fixture, yaml, "needless_sort", after_a_run), "advice: mark file");
}

static void a_full_cache_must_be_able_to_load(void **state)
{
    sqlite_rows(*state, "crm.db", DATABASE INDEX "INSERT INTO people VALUES (99999, CAST(x'ff' AS TEXT))");
    assert_contains(CURES(ORDERS("8000", "random 1 to 12000") FIND("cache: partial, max_memory: 16KB") OUT("find"),
                          "cache_thrashes", usual),
                    "advice: set cache: full");
}

static void a_merge_stays_where_a_match_and_a_miss_may_tie(void **state)
{
    sqlite_rows(*state, "crm.db", DATABASE INDEX);
    const char *cures = CURES(
        "made: {type: row_generator, rows: 30000, columns: {Day: cycle 1 to 3, Who: random 1 to 9 but 0 every 301}}\n"
        "orders: {type: sort, input: made, keys: [Day]}\n" FIND(
            "no_match: redirect") "unknown: {type: derived_column, input: find.no_match, columns: {Name: "
                                  "'\"unknown\"'}}\n"
                                  "merged: {type: merge, inputs: [find.match, unknown]}\n" OUT("merged"),
        "starved_merge", for_ssis);
    assert_contains(cures, "delete the Merge merged, if rows with equal keys may come in another order\n");
    assert_contains(cures, "DefaultBufferMaxRows");
    assert_ptr_equal(strstr(cures, "fix: "),
                     strstr(cures, "fix: set max_buffer_rows: 1 on unknown (weir only: SSIS has no"));
}

static void a_second_lookup_keeps_its_matches_in_ssis(void **state)
{
    sqlite_rows(*state, "crm.db", DATABASE INDEX);
    const char *cures =
        CURES(ORDERS("30000", "random 1 to 9 but 0 every 300")
                  FIND("no_match: redirect") "again: {type: lookup, input: find.no_match, connection: crm, table: "
                                             "people, keys: {OrderId: Id}, no_match: ignore}\n"
                                             "merged: {type: merge, inputs: [find.match, again]}\n" OUT("merged"),
              "starved_merge", for_ssis);
    assert_contains(cures, "Put the Lookup again next on that path");
    assert_null(strstr(cures, "drop the Merge"));
}

static void in_ssis_an_aggregate_blocks_and_knows_no_order(void **state)
{
#define TOTALS                                                                                                         \
    ORDERS("30000", "cycle 1 to 2")                                                                                    \
    "totals: {type: aggregate, input: orders, group_by: [OrderId], columns: {n: count(*)}}\n"
#define JOINED(right)                                                                                                  \
    "joined: {type: merge_join, left: orders, right: " right ", keys: {OrderId: OrderId}}\n" OUT("joined")
    static const char sorted[] = TOTALS "sorted: {type: sort, input: totals, keys: [OrderId]}\n" JOINED("sorted");
    assert_contains(CURES(sorted, "needless_sort", usual), "fix: remove sorted");
    assert_string_equal(CURES(sorted, "needless_sort", for_ssis), "");
    assert_string_equal(CURES(TOTALS JOINED("totals"), "stalled_diamond", usual), "");
    expect_cure(*state, (struct ailment){"stalled_diamond", "totals gives no row until", "a source of its own",
                                         TOTALS JOINED("totals"), .sql = "", .run = for_ssis.run});
}

static void the_larger_table_is_not_cached(void **state)
{
    expect_cure(*state, (struct ailment){"larger_side_cached", "caches 12,000 rows", "cache: partial",
                                         .components = ORDERS("50", "random 1 to 9") FIND("cache: full") OUT("find")});
}

static void a_full_cache_over_budget_becomes_partial(void **state)
{
    expect_cure(*state, (struct ailment){"cache_over_budget", "does not fit in the budget of 128 KB", "cache: partial",
                                         ORDERS("5000", "random 1 to 9") FIND("cache: full") OUT("find"),
                                         .run.memory_budget = 128 * KILOBYTE});
}

static void a_partial_cache_that_thrashes_becomes_full(void **state)
{
    expect_cure(*state, (struct ailment){"cache_thrashes", "within 16KB", "cache: full",
                                         .components = ORDERS("8000", "random 1 to 12000")
                                             FIND("cache: partial, max_memory: 16KB") OUT("find")});
}

static void repeating_keys_get_a_cache(void **state)
{
    expect_cure(*state,
                (struct ailment){"repeating_keys", "each of 5,000 rows", "cache: partial",
                                 .components = ORDERS("5000", "random 1 to 9") FIND("cache: none") OUT("find")});
}

static void an_unindexed_reference_is_pointed_out(void **state)
{
    expect_cure(*state,
                (struct ailment){"unindexed_reference", "no index on Id", "cache: full",
                                 ORDERS("5000", "random 1 to 9") FIND("cache: partial") OUT("find"), .sql = DATABASE});
}

static void a_reference_loaded_twice_is_shared(void **state)
{
    expect_cure(
        *state,
        (struct ailment){"reference_loaded_twice", "find and again each load", "a cache that they share",
                         .components = ORDERS("5000", "random 1 to 9")
                             FIND("cache: full") "again: {type: lookup, input: find, connection: crm, table: people, "
                                                 "keys: {OrderId: Id}, columns: {Other: Name}}\n" OUT("again")});
}

static void a_join_throttle_is_reset(void **state)
{
    expect_cure(
        *state,
        (struct ailment){
            "join_throttle", "nothing holds back", "default of 5",
            ORDERS("50",
                   "random 1 to 9") "joined: {type: merge_join, left: orders, right: orders, keys: {OrderId: OrderId}, "
                                    "right_columns: [], max_buffers_per_input: 0}\n" OUT("joined"),
            .sql = ""});
}

static void a_many_to_many_key_is_pointed_out(void **state)
{
    expect_cure(*state, (struct ailment){
                            "many_to_many", "makes 5,000 rows out of 200", "join on more columns",
                            ORDERS("100", "cycle 1 to 2") "sorted: {type: sort, input: orders, keys: [Who]}\n"
                                                          "joined: {type: merge_join, left: sorted, right: sorted, "
                                                          "keys: {Who: Who}, right_columns: []}\n" OUT("joined"),
                            .sql = ""});
}

static void the_last_run_shows_what_bounds_the_speed(void **state)
{
    struct fixture *fixture = *state;
    sqlite_rows(fixture, "crm.db", DATABASE INDEX);
    const char *yaml = project_text(fixture, ORDERS("50", "random 1 to 9") FIND("cache: none") OUT("find"));
    struct run_result last = run_successfully(fixture, yaml, NULL);
    last.gauges->seconds = 90;
    for (size_t i = 0; i < last.gauges->component_count; i++)
        last.gauges->components[i].busy_nanoseconds = i == 1 ? 80 : 10;
    struct weir_diagnosis *diagnosis = diagnose(fixture, yaml, (struct weir_doctor_options){.last_run = last.gauges});
    assert_int_equal(diagnosis->finding_count, 1);
    assert_string_equal(diagnosis->findings->cause,
                        "find bounds the speed: it takes 80% of the working time, in a run of about 90 s.");
    const char *rows = read_file(fixture, "out.csv");
    assert_string_equal(rows_of(fixture, diagnosis->findings->fixes->project_text, NULL), rows);
    weir_diagnosis_free(diagnosis);
}

/* That a pushed flow gives the same rows is for tests/sql to show, with a server. */
static void work_that_a_server_could_do_is_pointed_out(void **state)
{
    const char *yaml = "weir: 1\nconnections: {dw: {type: postgres}}\nflows:\n  main:\n    components:\n"
                       "      sales: {type: db_source, connection: dw, table: sales, columns: {Shop: int}}\n"
                       "      totals: {type: aggregate, input: sales, group_by: [Shop], columns: {Sales: count(*)}}\n"
                       "      " OUT("totals");
    struct weir_diagnosis *diagnosis = diagnose(*state, yaml, (struct weir_doctor_options){0});
    assert_contains(diagnosis->basis, "the plan alone");
    assert_int_equal(diagnosis->finding_count, 1);
    assert_contains(diagnosis->findings->fixes->project_text, "pushdown: true");
    weir_diagnosis_free(diagnosis);
}

static void a_healthy_flow_has_no_findings(void **state)
{
    sqlite_rows(*state, "crm.db", DATABASE INDEX);
    struct weir_diagnosis *diagnosis =
        diagnose(*state, project_text(*state, BLOWUP("last")), (struct weir_doctor_options){0});
    assert_null(finding_of(diagnosis, "starved_merge"));
    assert_true(diagnosis->finding_count == 0 || finding_of(diagnosis, "slowest") == diagnosis->findings);
    assert_string_equal(diagnosis->basis, "a trial of all 30,000 rows");
    weir_diagnosis_free(diagnosis);
}

static void a_flow_with_no_data_is_rehearsed_on_generated_rows(void **state)
{
    const char *yaml = project_text(
        *state, "orders: {type: db_source, connection: crm, table: orders, columns: {OrderId: int, Who: int}, "
                "is_sorted: true, sort_key_position: {OrderId: 1}}\n" FIND(
                    "no_match: redirect") "unknown: {type: derived_column, input: find.no_match, columns: {Name: "
                                          "'\"unknown\"'}}\n"
                                          "merged: {type: merge, inputs: [find.match, unknown]}\n" OUT("merged"));
    struct weir_assumption assumptions[] = {{"orders", .rows = 40000}, {"find", .misses = 100}};
    struct weir_diagnosis *diagnosis =
        diagnose(*state, yaml, (struct weir_doctor_options){.assumptions = assumptions, .assumption_count = 2});
    assert_int_equal(diagnosis->finding_count, 1);
    assert_contains(diagnosis->findings->cause, "k rows (");
    assert_contains(diagnosis->findings->cause, "has had 100 rows");
    assert_contains(diagnosis->findings->fixes[0].label, "Ignore failure");
    weir_diagnosis_free(diagnosis);
}

static void a_rehearsal_blocks_where_ssis_would(void **state)
{
#define REJOINED(branch)                                                                                               \
    ORDERS("9", "cycle 1 to 2")                                                                                        \
    "slow: {" branch "}\n"                                                                                             \
    "joined: {type: merge_join, left: orders, right: slow, keys: {OrderId: OrderId}, right_columns: []}\n"
    struct weir_doctor_options options = {.assumptions = &(struct weir_assumption){"orders", .rows = 40000},
                                          .assumption_count = 1};
    assert_contains(CURES(REJOINED("type: aggregate, input: orders, group_by: [OrderId]"), "stalled_diamond", options),
                    "write the result of slow");
    assert_contains(
        CURES(REJOINED("type: placeholder, inputs: [orders], stands_for: Fuzzy Grouping, outputs: {output: input}"),
              "stalled_diamond", options),
        "write the result of slow");
}

static void a_rehearsal_takes_no_term_lookup_for_a_union(void **state)
{
    const char *yaml =
        project_text(*state, "lines: {type: csv_source, path: absent.csv}\n"
                             "terms: {type: csv_source, path: absent_too.csv}\n"
                             "found: {type: term_lookup, input: lines, reference: terms, search: Text, term: Term}\n"
                             "merged: {type: merge, inputs: [terms, found]}\n" OUT("merged"));
    struct weir_assumption assumptions[] = {{"lines", .rows = 5000}, {"terms", .rows = 100}};
    struct weir_diagnosis *diagnosis =
        diagnose(*state, yaml, (struct weir_doctor_options){.assumptions = assumptions, .assumption_count = 2});
    assert_contains(diagnosis->basis, "a trial of all 5,100 generated rows");
    weir_diagnosis_free(diagnosis);
}

static void the_command_shows_the_diff_and_saves_the_fix(void **state)
{
    struct fixture *fixture = *state;
    const char *output, *yaml = project_text(fixture, BLOWUP("every 300"));
    sqlite_rows(fixture, "crm.db", DATABASE INDEX);
    write_file("flow.yaml", yaml);
    assert_int_equal(run_shell(fixture, &output, "weir doctor flow.yaml --scheduler ssis --trial 500 --fix --dry-run"),
                     0);
    assert_contains(output, "flow.yaml:11: merged holds");
    assert_contains(output, "\n+      unknown: {");
    assert_string_equal(read_file(fixture, "flow.yaml"), yaml);
    assert_int_equal(run_shell(fixture, &output, "weir doctor flow.yaml --scheduler ssis --trial 500 --fix"), 0);
    assert_contains(read_file(fixture, "flow.yaml"), "no_match: ignore");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_starved_merge_gets_the_cure_that_works_in_ssis),
        FIXTURE_TEST(a_merge_starved_by_late_misses_is_dropped),
        FIXTURE_TEST(a_blocked_branch_gets_its_own_source),
        FIXTURE_TEST(a_union_that_loses_a_wanted_order_becomes_a_merge),
        FIXTURE_TEST(a_needless_sort_is_removed),
        FIXTURE_TEST(a_database_sort_keeps_the_ties),
        FIXTURE_TEST(a_sort_that_settles_ties_stays),
        FIXTURE_TEST(a_union_with_ties_gets_only_advice),
        FIXTURE_TEST(only_all_of_the_real_rows_show_a_file_sorted),
        FIXTURE_TEST(a_full_cache_must_be_able_to_load),
        FIXTURE_TEST(a_merge_stays_where_a_match_and_a_miss_may_tie),
        FIXTURE_TEST(a_second_lookup_keeps_its_matches_in_ssis),
        FIXTURE_TEST(in_ssis_an_aggregate_blocks_and_knows_no_order),
        FIXTURE_TEST(the_larger_table_is_not_cached),
        FIXTURE_TEST(a_full_cache_over_budget_becomes_partial),
        FIXTURE_TEST(a_partial_cache_that_thrashes_becomes_full),
        FIXTURE_TEST(repeating_keys_get_a_cache),
        FIXTURE_TEST(an_unindexed_reference_is_pointed_out),
        FIXTURE_TEST(a_reference_loaded_twice_is_shared),
        FIXTURE_TEST(a_join_throttle_is_reset),
        FIXTURE_TEST(a_many_to_many_key_is_pointed_out),
        FIXTURE_TEST(the_last_run_shows_what_bounds_the_speed),
        FIXTURE_TEST(work_that_a_server_could_do_is_pointed_out),
        FIXTURE_TEST(a_healthy_flow_has_no_findings),
        FIXTURE_TEST(a_flow_with_no_data_is_rehearsed_on_generated_rows),
        FIXTURE_TEST(a_rehearsal_blocks_where_ssis_would),
        FIXTURE_TEST(a_rehearsal_takes_no_term_lookup_for_a_union),
        FIXTURE_TEST(the_command_shows_the_diff_and_saves_the_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Every fix that the doctor offers for a random flow leaves its files as they were, byte for byte. */
#include "support/folder.h"
#include "support/postgres_server.h"
#include "support/random_flow.h"

#include "weir/doctor.h"

#include <stdio.h>
#include <string.h>

#ifdef WEIR_SANITIZED
enum { FLOWS = 4 };
#else
enum { FLOWS = 24 };
#endif

/* The doctor passes over sources of fewer rows. */
enum { ROWS = 1100, WHOLE_TRIAL_MILLISECONDS = 500000 };

struct ward {
    struct fixture *fixture;
    const char *connection; /* as YAML; NULL for files */
    void (*load)(struct fixture *fixture, const char *sql);
    struct weir_text made; /* the label of each fix that was tried */
};

static void try_fixes(struct ward *ward, struct random_flow *flow, const char *yaml, const char *expected,
                      struct weir_doctor_options options)
{
    struct weir_error error = {0};
    struct weir_project *project = weir_project_from_text(ward->fixture->host, "flow.yaml", yaml, &error);
    options.trial_milliseconds = WHOLE_TRIAL_MILLISECONDS;
    options.run.threads = 2;
    options.run.check.contact_servers = true;
    struct weir_diagnosis *diagnosis = weir_diagnose(project, "main", &options, &error);
    assert_non_null(diagnosis);
    WEIR_EACH (finding, diagnosis->findings, diagnosis->finding_count) {
        WEIR_EACH (fix, finding->fixes, finding->fix_count) {
            if (!fix->project_text)
                continue;
            run_successfully(ward->fixture, fix->project_text, &options.run);
            random_flow_expect(flow, expected, fix->label);
            weir_text_format(&ward->made, "%s: %s\n", finding->kind, fix->label);
        }
    }
    weir_diagnosis_free(diagnosis);
    weir_project_free(project);
}

/* As if it had read far more rows, and found them all in order. */
static const struct weir_snapshot *run_of_other_data(struct weir_snapshot *gauges)
{
    gauges->seconds = 90;
    WEIR_EACH (gauge, gauges->components, gauges->component_count) {
        gauge->rows_in *= 100;
        gauge->rows_out *= 100;
        gauge->counters[WEIR_ROWS_OUT_OF_ORDER] = 0;
    }
    return gauges;
}

static void try_flows(struct ward ward, uint64_t count, const char *const *wanted_fixes)
{
    struct fixture *fixture = ward.fixture;
    ward.made.memory = fixture->memory;
    for (uint64_t seed = 1; seed <= random_rounds(count); seed++) {
        struct random_flow flow = {.fixture = fixture,
                                   .seed = seed,
                                   .connection = ward.connection ? "db" : NULL,
                                   .one_source = seed % 3 == 0,
                                   .order_matters = true,
                                   .min_rows = ROWS};
        random_flow_make(&flow);
        if (ward.load)
            ward.load(fixture, flow.source_sql.bytes);
        const char *yaml = weir_arena_format(
            &fixture->arena,
            "weir: 1 # seed %d\nconnections: {%s}\nflows:\n  main:\n    buffer_rows: 32\n    components:\n%s",
            (int)seed, ward.connection ? ward.connection : "", flow.components.bytes);
        struct weir_snapshot *gauges = run_successfully(fixture, yaml, NULL).gauges;
        const char *expected = random_flow_results(&flow);
        struct weir_doctor_options options = {.run.scheduler = WEIR_SCHEDULER_SSIS};
        if (seed % 2 == 0)
            options = (struct weir_doctor_options){.last_run = run_of_other_data(gauges)};
        try_fixes(&ward, &flow, yaml, expected, options);
        if (seed % 4 == 1)
            try_fixes(&ward, &flow, yaml, expected, (struct weir_doctor_options){.without_trial = true});
        random_flow_free(&flow);
        weir_arena_clear(&fixture->arena);
    }
    for (; FLOWS > 4 && *wanted_fixes; wanted_fixes++)
        if (!strstr(weir_text_string(&ward.made), *wanted_fixes))
            fail_msg("no fix had \"%s\"", *wanted_fixes);
    assert_true(ward.made.length > 0);
    weir_text_free(&ward.made);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void fixes_keep_the_rows_from_files(void **state)
{
    try_flows((struct ward){.fixture = *state}, FLOWS,
              WORDS("drop the Merge", "max_buffer_rows", "a source of its own", "join_throttle", "lost_order",
                    "needless_sort: remove", "needless_sort: mark", "reference_loaded_twice"));
}

static void load_sqlite(struct fixture *fixture, const char *sql)
{
    remove("test.db");
    sqlite_rows(fixture, "test.db", weir_arena_format(&fixture->arena, "PRAGMA synchronous = OFF; %s", sql));
}

static void fixes_keep_the_rows_from_sqlite(void **state)
{
    try_flows((struct ward){*state, "db: {type: sqlite, path: test.db}", load_sqlite, {0}}, FLOWS,
              WORDS("sort_in_database", "a source of its own", "reference_loaded_twice", "set cache: full",
                    "set cache: partial"));
}

static void load_postgres(struct fixture *fixture, const char *sql)
{
    postgres_empty(fixture);
    postgres_rows(fixture, weir_arena_format(&fixture->arena, "%s ANALYZE source0", sql));
}

static void fixes_keep_the_rows_from_postgres(void **state)
{
    try_flows((struct ward){*state, "db: {type: postgres}", load_postgres, {0}}, FLOWS,
              WORDS("sort_in_database", "reference_loaded_twice", "set cache: full", "pushdown"));
}

int main(void)
{
    const struct CMUnitTest local[] = {
        FIXTURE_TEST(fixes_keep_the_rows_from_files),
        FIXTURE_TEST(fixes_keep_the_rows_from_sqlite),
    };
    const struct CMUnitTest on_a_server[] = {FIXTURE_TEST(fixes_keep_the_rows_from_postgres)};
    int failures = cmocka_run_group_tests(local, NULL, NULL);
    return failures ? failures : cmocka_run_group_tests(on_a_server, postgres_server_start, postgres_server_stop);
}

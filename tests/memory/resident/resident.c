/* The real program stays within its budget plus 32 MB, or refuses within that and names a budget that works. */
#include "support/numbered.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zstd.h>

enum { BUDGET = 16, LEEWAY = 32, WIDE = 16000 };

#define ROWS(count) "x0: {type: row_generator, rows: " #count ", columns: {w: words 2 to 6, v: random 1 to 1000000}},"

/* Gives the budget that the run asks for, or 0 if it succeeds. */
static long run_within(struct fixture *fixture, long budget)
{
    pid_t child = fork();
    if (!child) {
        dup2(open("said", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
        setenv("XDG_STATE_HOME", fixture->folder, 1);
        execl(WEIR_PROGRAM, "weir", "run", "flow.yaml", "--threads", "4", "--temp-dir", ".", "--memory",
              weir_label_format("%ldMB", budget).text, NULL);
        _exit(127);
    }
    int status;
    struct rusage usage;
    assert_int_equal(wait4(child, &status, 0, &usage), child);
    assert_in_range(usage.ru_maxrss, 1, (budget + LEEWAY) * 1024);
    if (!status)
        return 0;
    const char *said = read_file(fixture, "said");
    assert_contains(said, "--memory ");
    return strtol(strstr(said, "--memory ") + strlen("--memory "), NULL, 10);
}

static void assert_runs(struct fixture *fixture, const char *project)
{
    write_file("flow.yaml", project);
    assert_int_equal(run_within(fixture, BUDGET), 0);
}

static void assert_runs_as_advised(struct fixture *fixture, const char *project)
{
    write_file("flow.yaml", project);
    long advised = run_within(fixture, BUDGET);
    if (advised)
        assert_int_equal(run_within(fixture, advised), 0);
}

/* The key k counts from 0, and the rest of each row is the same. */
static void write_table(const char *names, const char *rest, int times, int rows)
{
    FILE *file = fopen("in.csv", "w");
    fprintf(file, "k,%s\n", names);
    for (int row = 0; row < rows; row++) {
        fprintf(file, "%d,", row);
        for (int i = 0; i < times; i++)
            fputs(rest, file);
        fputs("\n", file);
    }
    fclose(file);
}

/* As from a pipe, so that the frame does not state its size. */
static void write_zstd(const char *path, int window_log, int kilobytes)
{
    char line[1024], packed[4096];
    memset(line, 'x', sizeof line);
    line[sizeof line - 1] = '\n';
    FILE *file = fopen(path, "w");
    ZSTD_CCtx *context = ZSTD_createCCtx();
    for (int count = 1; count <= kilobytes; count++) {
        ZSTD_outBuffer out = {packed, sizeof packed, 0};
        ZSTD_compressStream2(context, &out, &(ZSTD_inBuffer){line, sizeof line, 0},
                             count < kilobytes ? ZSTD_e_continue : ZSTD_e_end);
        fwrite(packed, 1, out.pos, file);
    }
    ZSTD_freeCCtx(context);
    /* A frame may declare a larger window than it was made with, and this process stays small. */
    fseek(file, 5, SEEK_SET);
    fputc((window_log - 10) << 3, file);
    fclose(file);
}

static void many_destinations_run(void **state)
{
    const char *kinds[] = {"gz", "zst", "csv, encoding: cp1252"};
    WEIR_EACH (kind, kinds, WEIR_COUNT(kinds)) {
        struct weir_label item = weir_label_format("o#: {type: csv_destination, input: x0, path: o#.%s}", *kind);
        assert_runs(*state, PROJECT_OF((struct fixture *)*state, ROWS(3000) "%s", numbered(*state, item.text, 200)));
    }
}

static void many_sources_with_windows_take_turns(void **state)
{
    struct fixture *fixture = *state;
    write_zstd("in.zst", 21, 2000);
    assert_runs(fixture,
                PROJECT_OF(fixture, "%s, all: {type: union_all, inputs: [%s]}",
                           numbered(fixture, "s#: {type: csv_source, path: in.zst}", 60), numbered(fixture, "s#", 60)));
}

static void a_window_counts_as_far_as_it_is_filled(void **state)
{
    struct fixture *fixture = *state;
    const char *project = PROJECT_OF(fixture, "%s", "s: {type: csv_source, path: '*.zst'}");
    write_zstd("1.zst", 31, 3000);
    assert_runs(fixture, project);
    write_zstd("1.zst", 26, 70000);
    write_zstd("2.zst", 26, 70000);
    assert_runs_as_advised(fixture, project);
    assert_true(run_within(fixture, BUDGET) > 64);
    assert_contains(read_file(fixture, "said"), "zstd window");
}

static void many_holders_of_rows(void **state)
{
    struct fixture *fixture = *state;
    assert_runs(fixture,
                PROJECT_OF(fixture, ROWS(5000) "%s", numbered(fixture, "x#: {type: sort, input: x0, keys: [v]}", 200)));
    const char *items[] = {"x#: {type: aggregate, input: x0, group_by: [v, w]}",
                           "x#: {type: lookup, input: x@, reference: x0, keys: {Id: Id}, columns: {w#: w}}"};
    WEIR_EACH (item, items, WEIR_COUNT(items))
        assert_runs_as_advised(fixture, PROJECT_OF(fixture, ROWS(3000) "%s", numbered(fixture, *item, 150)));
}

static void terms_that_do_not_fit_are_measured(void **state)
{
    struct fixture *fixture = *state;
    assert_runs_as_advised(fixture, PROJECT_OF(fixture, ROWS(600000) "%s",
                                               "r: {type: derived_column, input: x0, columns: {t: '(DT_WSTR, 9)Id'}},"
                                               "a: {type: row_generator, columns: {w: words 1 to 3}},"
                                               "x: {type: term_lookup, input: a, reference: r, search: w, term: t}"));
}

#define SOURCE "x0: {type: csv_source, path: in.csv, is_sorted: true, sort_key_position: {k: 1}, columns: {k: int}},"
#define DESTINATION ", out: {type: csv_destination, input: x1, path: out.csv}"

/* Each reads the columns c1, c2 and so on. */
static void try_each_component(struct fixture *fixture, int columns)
{
    static const struct {
        const char *before, *item, *after;
    } components[] = {
        {"sort, input: x0, keys: [", "c#", "]"},
        {"aggregate, input: x0, group_by: [c1, k], columns: {", "d#: max(c#)", "}"},
        {"derived_column, input: x0, columns: {", "d#: LOWER(c#)", "}"},
        {"lookup, input: x0, reference: x0, keys: {k: k}, columns: {", "d#: c#", "}"},
        {"merge_join, left: x0, right: x0, keys: {k: k}, right_columns: {", "d#: c#", "}"},
        {"unpivot, input: x0, columns: [", "c#", "]"},
    };
    WEIR_EACH (component, components, WEIR_COUNT(components))
        assert_runs_as_advised(fixture, PROJECT_OF(fixture, SOURCE "x1: {type: %s%s%s}" DESTINATION, component->before,
                                                   numbered(fixture, component->item, columns), component->after));
}

static void many_columns(void **state)
{
    struct fixture *fixture = *state;
    write_table(numbered(fixture, "c#", WIDE), numbered(fixture, "#", WIDE), 1, 40);
    assert_runs(fixture, PROJECT_OF(fixture, SOURCE "%s" DESTINATION, "x1: {type: row_count, input: x0}"));
    try_each_component(fixture, WIDE);
    assert_runs_as_advised(
        fixture, PROJECT_OF(fixture, SOURCE "%s",
                            numbered(fixture, "x#: {type: derived_column, input: x@, columns: {d#: k}}", 100)));
}

static void large_values(void **state)
{
    write_table("c1", "0123456789", 300000, 10);
    try_each_component(*state, 1);
    write_table("c1", "0123456789", 1200000, 2);
    try_each_component(*state, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(many_destinations_run),
        FIXTURE_TEST(many_sources_with_windows_take_turns),
        FIXTURE_TEST(a_window_counts_as_far_as_it_is_filled),
        FIXTURE_TEST(many_holders_of_rows),
        FIXTURE_TEST(terms_that_do_not_fit_are_measured),
        FIXTURE_TEST(many_columns),
        FIXTURE_TEST(large_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

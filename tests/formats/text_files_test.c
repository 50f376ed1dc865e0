/* Files that are too large, or too alive, to be written down as cases. */
#include "support/testing.h"

#include "io/table/table_sample.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* `source` and `destination` are the keys of the two components, beside their types. */
static const char *copy_project(struct fixture *fixture, const char *source, const char *destination)
{
    return weir_arena_format(&fixture->arena,
                             "weir: 1\nflows:\n  main:\n    components:\n"
                             "      a: {type: csv_source, %s}\n"
                             "      out: {type: csv_destination, input: a, %s}\n",
                             source, destination);
}

static void copy(struct fixture *fixture, const char *source, const char *destination)
{
    run_successfully(fixture, copy_project(fixture, source, destination), &(struct weir_run_options){.threads = 3});
}

static const char *failure_of(struct fixture *fixture, const char *source)
{
    struct run_result result = run_project(fixture, copy_project(fixture, source, "path: out.csv"), NULL);
    assert_int_not_equal(result.outcome, WEIR_SUCCEEDED);
    assert_int_not_equal(access("out.csv", F_OK), 0);
    return result.messages;
}

static void append_repeated(const char *path, const char *text, size_t count)
{
    FILE *file = fopen(path, "a");
    assert_non_null(file);
    while (count-- > 0)
        fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

/* Adds a field as a file might hold it to `given`, and as weir writes it to `wanted`. The long ones hold what looks
 * like rows, so that blocks are cut in the wrong places. */
static void add_tricky_field(struct weir_text *given, struct weir_text *wanted, uint64_t *seed)
{
    static const char *const pieces[] = {"oak", "é", " ", "\"", ",", "\n", "\r\n", "\r", "\n1,elm,ash\n"};
    struct weir_text value = {.memory = given->memory};
    bool is_long = random_below(seed, 60) == 0;
    for (uint64_t count = random_below(seed, is_long ? 3000 : 4); count > 0; count--)
        weir_text_add(&value, pieces[is_long ? WEIR_COUNT(pieces) - 1 : random_below(seed, WEIR_COUNT(pieces))]);
    const char *text = weir_text_string(&value);
    if (strpbrk(text, "\",\r\n"))
        weir_text_add_quoted(wanted, text, '"');
    else
        weir_text_add(wanted, text);
    if (strpbrk(text, ",\r\n") || text[0] == '"' || (text[0] && random_below(seed, 2)))
        weir_text_add_quoted(given, text, '"');
    else
        weir_text_add(given, text);
    weir_text_free(&value);
}

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return lines;
}

static void rows_and_lines_do_not_depend_on_where_blocks_are_cut(void **state)
{
    struct fixture *fixture = *state;
    uint64_t seed = 3;
    for (unsigned round = 0; round < 30; round++) {
        struct weir_text given = {.memory = fixture->memory}, wanted = {.memory = fixture->memory};
        const char *line_end = (const char *[]){"\n", "\r\n", "\r"}[round % 3];
        weir_text_format(&given, "n,a,b%s", line_end);
        weir_text_add(&wanted, "n,a,b\n");
        for (unsigned row = 0; row < 600; row++) {
            weir_text_format(&given, "%u", row);
            weir_text_format(&wanted, "%u", row);
            for (unsigned field = 0; field < 2; field++) {
                weir_text_add(&given, ",");
                weir_text_add(&wanted, ",");
                add_tricky_field(&given, &wanted, &seed);
            }
            weir_text_add(&given, line_end);
            weir_text_add(&wanted, "\n");
        }
        write_file("a.csv", given.bytes);
        fixture->host->portable = round % 4 == 0;
        /* Under this other name for UTF-8 the file is decoded, and so is cut as a stream. */
        const char *source =
            weir_arena_format(&fixture->arena, "path: a.csv, columns: {n: int}, max_buffer_rows: %u%s",
                              1 + (unsigned)random_below(&seed, 200), round % 2 ? ", encoding: ISO-IR-193" : "");
        copy(fixture, source, "path: out.csv");
        assert_true(strcmp(read_file(fixture, "out.csv"), wanted.bytes) == 0);

        assert_int_equal(unlink("out.csv"), 0);
        append_repeated("a.csv", "last,,\n", 1);
        assert_contains(failure_of(fixture, source), weir_label_format("line %zu,", count_lines(given.bytes) + 1).text);
        weir_text_free(&given);
        weir_text_free(&wanted);
    }
}

/* As MySQL writes it, with or without quotes. */
static void add_escaped_field(struct weir_text *given, struct weir_text *wanted, uint64_t *seed)
{
    static const struct {
        const char *given, *wanted;
    } pieces[] = {{"oak", "oak"}, {"\\\\", "\\"},     {"\\\"", "\"\""}, {"\\,", ","},
                  {"\\\n", "\n"}, {"\r\\\n", "\r\n"}, {"\\n", "\n"},    {"\rx", "\rx"}};
    const char *quote = random_below(seed, 2) ? "\"" : "";
    weir_text_format(given, ",%s\\,", quote);
    weir_text_add(wanted, ",\",");
    for (uint64_t count = random_below(seed, random_below(seed, 60) ? 5 : 3000); count > 0; count--) {
        size_t piece = random_below(seed, WEIR_COUNT(pieces));
        weir_text_add(given, pieces[piece].given);
        weir_text_add(wanted, pieces[piece].wanted);
    }
    weir_text_add(given, quote);
    weir_text_add(wanted, "\"");
}

static void escapes_and_footers_do_not_depend_on_where_blocks_are_cut(void **state)
{
    struct fixture *fixture = *state;
    uint64_t seed = 5;
    for (unsigned round = 0; round < 12; round++) {
        struct weir_text given = {.memory = fixture->memory}, wanted = {.memory = fixture->memory};
        const char *line_end = round % 3 ? "\n" : "\r\n";
        weir_text_format(&given, "n,a,b%s", line_end);
        weir_text_add(&wanted, "n,a,b\n");
        for (unsigned row = 0; row < 1000; row++) {
            weir_text_format(&given, "%u", row);
            weir_text_format(&wanted, "%u", row);
            add_escaped_field(&given, &wanted, &seed);
            add_escaped_field(&given, &wanted, &seed);
            weir_text_add(&given, line_end);
            weir_text_add(&wanted, "\n");
        }
        write_file("a.csv", given.bytes);
        append_repeated("a.csv", "Total,\\N,1000\n", 1);
        append_repeated("a.csv", "\n", 70000 * (round % 2));
        append_repeated("a.csv", "A remark,,\n", 20);
        const char *source = weir_arena_format(&fixture->arena, "path: a.csv, escape: backslash, max_buffer_rows: %u",
                                               1 + (unsigned)random_below(&seed, 200));
        const char *failure = failure_of(fixture, source);
        assert_contains(failure, weir_label_format("line %zu:", count_lines(given.bytes) + 1).text);
        assert_contains(failure, "skip_last_rows: 21");
        copy(fixture, weir_arena_format(&fixture->arena, "%s, skip_last_rows: 21", source), "path: out.csv");
        assert_true(strcmp(read_file(fixture, "out.csv"), wanted.bytes) == 0);
        assert_int_equal(unlink("out.csv"), 0);
        weir_text_free(&given);
        weir_text_free(&wanted);
    }
}

static void what_the_first_rows_do_not_show_is_not_lost(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.csv", "k,v,,\n");
    append_repeated("a.csv", "1,x,,\n", 100000);
    append_repeated("a.csv", "2,y,late,\n", 1);
    copy(fixture, "path: a.csv", "path: late.csv");
    assert_contains(read_file(fixture, "late.csv"), "k,v,column3\n1,x,\n");
    assert_contains(read_file(fixture, "late.csv"), "\n2,y,late\n");

    const char *output;
    write_file("flow.yaml", copy_project(fixture, "path: '-'", "path: out.csv"));
    assert_int_equal(run_shell(fixture, &output, "cat a.csv | weir run flow.yaml 2>&1"), 1);
    assert_contains(output, "add column3 to columns");

    write_file("a.csv", "\"k\",\"v\"\n");
    append_repeated("a.csv", "\"1\",\"\"\n", 1000);
    append_repeated("a.csv", "\"2\",\n", 1);
    assert_contains(failure_of(fixture, "path: a.csv"), "quoted_nulls");
}

static void compressed_and_encoded_files_read_back(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.csv", "n,name\n");
    append_repeated("a.csv", "1,Zoë 😀\n22,\"a,b\"\n", 30000);
    static const char *const forms[] = {"path: b.gz", "path: b.zst", "path: b.txt, encoding: utf-16",
                                        "path: c.gz, encoding: gb18030"};
    for (size_t index = 0; index < WEIR_COUNT(forms); index++) {
        copy(fixture, "path: a.csv", forms[index]);
        copy(fixture, forms[index], "path: out.csv");
        assert_true(strcmp(read_file(fixture, "out.csv"), read_file(fixture, "a.csv")) == 0);
    }
    const char *output;
    assert_int_equal(run_shell(fixture, &output, "gzip -dc b.gz | cmp - a.csv"), 0);
}

static void an_encoded_file_is_appended_to(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.csv", "name\nZoë\n");
    for (size_t run = 0; run < 2; run++)
        copy(fixture, "path: a.csv", "path: b.txt, encoding: utf-16, line_end: crlf, append: true");
    const char *output;
    run_shell(fixture, &output, "iconv -f utf-16le -t utf-8 b.txt");
    assert_string_equal(output, "\ufeffname\r\nZoë\r\nZoë\r\n");
}

static void gzip_members_follow_one_another(void **state)
{
    struct fixture *fixture = *state;
    const char *output;
    assert_int_equal(
        run_shell(fixture, &output,
                  "printf 'n\\n1' > one; gzip -c one > a; printf '2\\n3\\n' | gzip >> a; printf '\\0\\0' >> a"),
        0);
    copy(fixture, "path: a", "path: out.csv");
    assert_string_equal(read_file(fixture, "out.csv"), "n\n12\n3\n");
}

static void damaged_compressed_files_are_refused(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.csv", "n\n");
    append_repeated("a.csv", "12345\n", 100000);
    static const char *const paths[] = {"b.gz", "b.zst"};
    for (size_t index = 0; index < WEIR_COUNT(paths); index++) {
        const char *keys = weir_arena_format(&fixture->arena, "path: %s", paths[index]);
        copy(fixture, "path: a.csv", keys);
        struct stat status;
        assert_int_equal(stat(paths[index], &status), 0);
        assert_int_equal(truncate(paths[index], status.st_size - 4), 0);
        assert_contains(failure_of(fixture, keys), "cut short");
        append_repeated(paths[index], "oops", 1);
        assert_contains(failure_of(fixture, keys), paths[index]);
    }
}

static void an_unclosed_quote_in_a_huge_file_is_refused_early(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.csv", "a,b\n1,2\n3,\"open\n");
    append_repeated("a.csv", "5,6\n", 20);
    assert_int_equal(truncate("a.csv", (off_t)1 << 30), 0);
    assert_contains(failure_of(fixture, "path: a.csv"), "line 3: a field's quote is never closed");
    assert_in_range(count_read(&fixture->memory->peak), 0, 3 * ROW_MAX_BYTES);
}

static void a_row_past_the_limit_is_refused_whatever_on_error_says(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.csv", "a,b\n");
    append_repeated("a.csv", "5,6\n", 20);
    assert_int_equal(truncate("a.csv", (off_t)1 << 30), 0);
    assert_contains(failure_of(fixture, "path: a.csv, on_error: ignore"), "line 22: the row is longer than the limit");
}

static void short_rows_in_a_wide_table_stay_within_the_budget(void **state)
{
    enum { COLUMNS = 500, SHORT_ROWS = 8000, BUDGET = 16 * MEGABYTE };
    struct fixture *fixture = *state;
    const char *files[] = {"in1.csv", "in2.csv"};
    for (size_t file = 0; file < WEIR_COUNT(files); file++) {
        for (int column = 0; column < COLUMNS; column++)
            append_repeated(files[file], weir_arena_format(&fixture->arena, "%sc%d", column ? "," : "", column), 1);
        for (int row = 0; row < 3; row++) {
            append_repeated(files[file], "\r\nfull", 1);
            append_repeated(files[file], ",a value of some length", COLUMNS - 1);
        }
        append_repeated(files[file], "\r\nx", SHORT_ROWS);
    }
    struct run_result result = run_successfully(fixture,
                                                "weir: 1\nflows:\n  main:\n    components:\n"
                                                "      a: {type: csv_source, path: in?.csv, on_error: redirect}\n"
                                                "      why: {type: select, input: a.error, columns: [ErrorMessage]}\n"
                                                "      out: {type: csv_destination, input: why, path: out.csv}\n",
                                                &(struct weir_run_options){.threads = 3, .memory_budget = BUDGET});
    assert_int_equal(gauge_of(&result, "out")->rows_in, 2 * SHORT_ROWS);
    assert_contains(read_file(fixture, "out.csv"), "in2.csv, line 8004: too few fields");
    assert_in_range(count_read(&fixture->memory->peak), 0, 2 * BUDGET);
}

static void a_file_that_an_earlier_flow_replaces_is_not_judged_by_its_old_header(void **state)
{
    write_file("a.csv", "k\n1\n");
    write_file("staged.csv", "old\n2\n");
    run_successfully(*state,
                     "weir: 1\nflows:\n  stage:\n    components:\n"
                     "      a: {type: csv_source, path: a.csv}\n"
                     "      out: {type: csv_destination, input: a, path: staged.csv}\n"
                     "  load:\n    components:\n"
                     "      a: {type: csv_source, path: staged.csv, columns: {k: int}}\n"
                     "      out: {type: csv_destination, input: a, path: out.csv}\n",
                     NULL);
    assert_string_equal(read_file(*state, "out.csv"), "k\n1\n");
}

static void a_field_of_megabytes_is_read(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.csv", "a,b\n1,\"");
    append_repeated("a.csv", "a line, with \"\"quotes\"\"\n", 200000);
    append_repeated("a.csv", "\"\n2,x\n", 1);
    copy(fixture, "path: a.csv", "path: out.csv");
    assert_true(strcmp(read_file(fixture, "out.csv"), read_file(fixture, "a.csv")) == 0);
}

static void columns_are_read_up_to_the_limit(void **state)
{
    struct fixture *fixture = *state;
    struct weir_text text = {.memory = fixture->memory};
    for (unsigned column = 1; column <= TABLE_MAX_COLUMNS; column++)
        weir_text_format(&text, column < TABLE_MAX_COLUMNS ? "c%u," : "c%u", column);
    write_file("a.csv", text.bytes);
    append_repeated("a.csv", ",more\n", 1);
    assert_contains(failure_of(fixture, "path: a.csv"), "limit of 16,384");

    write_file("a.csv", "\n\n\n\n\n\n\n\n\n");
    append_repeated("a.csv", text.bytes, 1);
    append_repeated("a.csv", "\n1", 1);
    append_repeated("a.csv", ",2", TABLE_MAX_COLUMNS - 1);
    append_repeated("a.csv", "\n", 1);
    copy(fixture, "path: a.csv", "path: out.csv");
    assert_true(strcmp(read_file(fixture, "out.csv"), strchr(read_file(fixture, "a.csv"), 'c')) == 0);
    weir_text_free(&text);
}

/* The destination is a pipe that nobody empties, which holds the run back while the source is changed. */
static void a_source_that_changes_during_the_run_fails_it(void **state)
{
    struct fixture *fixture = *state;
    static const char *const changes[] = {"truncate -s 500000 a.csv", "echo 7 >> a.csv"};
    write_file("flow.yaml", copy_project(fixture, "path: a.csv", "path: '-'"));
    for (size_t index = 0; index < WEIR_COUNT(changes); index++) {
        write_file("a.csv", "n\n");
        append_repeated("a.csv", "123456789\n", 400000);
        const char *output;
        run_shell(fixture, &output, "weir run flow.yaml --threads 1 | { read -r header; %s; cat > /dev/null; }",
                  changes[index]);
        assert_contains(output, "a.csv changed while it was being read");
    }
}

static void standard_input_and_output_make_a_pipeline(void **state)
{
    struct fixture *fixture = *state;
    const char *output;
    write_file("flow.yaml", copy_project(fixture, "path: '-', columns: {n: int}", "path: '-', order: [name]"));
    assert_int_equal(run_shell(fixture, &output, "printf 'name;N\\nelm;01\\noak;2' | gzip | weir run flow.yaml"), 0);
    assert_string_equal(output, "name,n\nelm,1\noak,2\n");
    assert_int_equal(run_shell(fixture, &output, "printf 'n,name\\n1,a' | weir run flow.yaml --dry-run 2> /dev/null"),
                     0);
    assert_string_equal(output, "");

    write_file("flow.yaml", copy_project(fixture, "path: '-'", "path: '-'"));
    assert_int_equal(run_shell(fixture, &output, "printf 'k,n\\na,1\\nb,2\\n,3' | weir run flow.yaml 2>&1"), 1);
    assert_contains(output, "looks like a total");
    assert_int_equal(run_shell(fixture, &output, "printf 'k,n\\n,1\\nb,2\\n,3' | weir run flow.yaml"), 0);
    assert_int_equal(run_shell(fixture, &output, "echo left | { weir check flow.yaml > /dev/null 2>&1 && cat; }"), 0);
    assert_string_equal(output, "left\n");
}

static void a_named_pipe_is_opened_once(void **state)
{
    struct fixture *fixture = *state;
    const char *output;
    write_file("flow.yaml", copy_project(fixture, "path: pipe, header: true", "path: out.csv"));
    assert_int_equal(run_shell(fixture, &output,
                               "mkfifo pipe; seq 100000 > pipe & weir run flow.yaml && seq 100000 | cmp - out.csv"),
                     0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(rows_and_lines_do_not_depend_on_where_blocks_are_cut),
        FIXTURE_TEST(escapes_and_footers_do_not_depend_on_where_blocks_are_cut),
        FIXTURE_TEST(what_the_first_rows_do_not_show_is_not_lost),
        FIXTURE_TEST(compressed_and_encoded_files_read_back),
        FIXTURE_TEST(an_encoded_file_is_appended_to),
        FIXTURE_TEST(gzip_members_follow_one_another),
        FIXTURE_TEST(damaged_compressed_files_are_refused),
        FIXTURE_TEST(an_unclosed_quote_in_a_huge_file_is_refused_early),
        FIXTURE_TEST(a_row_past_the_limit_is_refused_whatever_on_error_says),
        FIXTURE_TEST(short_rows_in_a_wide_table_stay_within_the_budget),
        FIXTURE_TEST(a_file_that_an_earlier_flow_replaces_is_not_judged_by_its_old_header),
        FIXTURE_TEST(a_field_of_megabytes_is_read),
        FIXTURE_TEST(columns_are_read_up_to_the_limit),
        FIXTURE_TEST(a_source_that_changes_during_the_run_fails_it),
        FIXTURE_TEST(standard_input_and_output_make_a_pipeline),
        FIXTURE_TEST(a_named_pipe_is_opened_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

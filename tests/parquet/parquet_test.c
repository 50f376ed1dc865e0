#include "support/testing.h"

#include "io/parquet/library.h"
#include "weir/propose.h"

#include <stdio.h>

#define FLOW "weir: 1\nflows:\n  main:\n    components:\n"

static struct run_result try_reading(struct fixture *fixture, const char *settings)
{
    return run_project(fixture,
                       weir_arena_format(&fixture->arena,
                                         FLOW "      in: {type: parquet_source, %s}\n"
                                              "      out: {type: csv_destination, input: in, path: out.csv}\n%s",
                                         settings,
                                         strstr(settings, "redirect")
                                             ? "      bad: {type: csv_destination, input: in.error, path: bad.csv}"
                                             : ""),
                       NULL);
}

static void expect(struct fixture *fixture, const char *settings, const char *rows)
{
    struct run_result result = try_reading(fixture, settings);
    assert_string_equal(result.outcome == WEIR_SUCCEEDED ? read_file(fixture, "out.csv") : result.messages, rows);
}

static void expect_refusal(struct fixture *fixture, const char *settings, const char *message)
{
    struct run_result result = try_reading(fixture, settings);
    assert_int_not_equal(result.outcome, WEIR_SUCCEEDED);
    assert_contains(result.messages, message);
}

static struct run_result convert(struct fixture *fixture, const char *csv, const char *columns, const char *settings)
{
    write_file("in.csv", csv);
    return run_project(fixture,
                       weir_arena_format(&fixture->arena,
                                         FLOW "      in: {type: csv_source, path: in.csv, columns: {%s}}\n"
                                              "      out: {type: parquet_destination, input: in, %s}\n",
                                         columns, settings),
                       NULL);
}

static void every_type_reads_back_as_it_was_written(void **state)
{
    const char *rows = "t,i,n,w,f,b,d,c,s,z,y\n"
                       "\"é,\",-9223372036854775808,-0.05,12345678901234567890123456.78,0.1,true,0001-01-01,"
                       "23:59:59.999999,9999-12-31 23:59:59.999999,1969-12-31 23:59:59.5+00:00,00ff\n"
                       "\"\",7,,,,false,,,,,\n"
                       ",,1.50,-1.00,-2.5,,9999-12-31,00:00:00,0001-01-01 00:00:00,2026-01-31 08:00:00+00:00,61\n";
    const char *columns = "i: int, n: 'decimal(9,2)', w: 'decimal(38,2)', f: float, b: bool, d: date, c: time, "
                          "s: timestamp, z: timestamptz, y: bytes";
    for (const char *const *codec = (const char *[]){"snappy", "zstd", "gzip", "none", NULL}; *codec; codec++) {
        assert_string_equal(
            convert(*state, rows, columns, weir_label_format("path: a, compression: %s", *codec).text).messages, "");
        expect(*state, "path: a", rows);
    }
    struct weir_proposal proposal;
    assert_true(weir_propose(((struct fixture *)*state)->host, "a", NULL, NULL, &proposal, &(struct weir_error){0}));
    assert_string_equal(proposal.component_type, "parquet_source");
    assert_string_equal(weir_type_label(proposal.columns.fields[3].type).text, "decimal(38,2)");
    assert_int_equal(proposal.columns.fields[9].type.kind, WEIR_TIMESTAMPTZ);
    weir_proposal_free(&proposal);
    convert(*state, "i\n", "i: int", "path: a");
    expect(*state, "path: a", "i\n");
}

static void the_destination_refuses_what_it_would_change(void **state)
{
    const char *rows = "s\n2026-01-31 08:00:00\n2026-01-31 08:00:00.1234567\n";
    assert_contains(convert(*state, rows, "s: timestamp", "path: a").messages,
                    "a, row 2: 2026-01-31 08:00:00.1234567 of column s is finer than a microsecond");
    convert(*state, rows, "s: timestamp", "path: a, time_unit: nanoseconds");
    expect(*state, "path: a", rows);
    assert_contains(convert(*state, "s\n9999-01-01\n", "s: timestamp", "path: a, time_unit: nanoseconds").messages,
                    "outside the years 1677 to 2262");
    assert_contains(convert(*state, "i\n2\n1\n", "i: int", "path: a, order: [i]").messages, "a, row 2");
    expect(*state, "path: a", rows);
}

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

/* Writes the file "a", with one column of a type that weir itself never writes. */
static void write_arrow(struct fixture *fixture, struct ArrowSchema *field, struct ArrowArray *values)
{
    struct library_port port = library_port_start(fixture->memory, NULL, "");
    struct ArrowSchema schema = {"+s", .n_children = 1, .children = &field, .release = release_schema};
    struct ArrowArray batch = {values->length,  .n_buffers = 1,      .buffers = (const void *[]){NULL},
                               .n_children = 1, .children = &values, .release = release_array};
    size_t footer_size;
    assert_true(parquet_load(&port.error));
    struct parquet_handle *writer = parquet->open_writer(&port.calls, &schema, "snappy");
    parquet->close(writer ? parquet->encode_group(&port.calls, writer, &batch, 1, &footer_size) : NULL);
    parquet->close(writer);
    assert_string_equal(port.error.message, "");
    write_bytes("a", port.written.bytes, port.written.length);
    weir_text_free(&port.written);
}

#define FIELD(format, ...) (&(struct ArrowSchema){format, "v", .flags = 2, .release = release_schema, __VA_ARGS__})
#define VALUES(count, ...)                                                                                             \
    (&(struct ArrowArray){count, -1, .n_buffers = WEIR_COUNT(((const void *[]){__VA_ARGS__})),                         \
                          .buffers = (const void *[]){__VA_ARGS__}, .release = release_array})

static void other_writers_types_are_exact_or_refused(void **state)
{
    const uint64_t unsigneds[] = {UINT64_MAX, 5}, wide[] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, 0, 0, 1, 0};
    write_arrow(*state, FIELD("L", ), VALUES(2, NULL, unsigneds));
    expect(*state, "path: a", "v\n18446744073709551615\n5\n");
    expect_refusal(*state, "path: a, columns: {v: int}", "a, row 1, column v");
    write_arrow(*state, FIELD("d:50,2,256", ), VALUES(2, NULL, wide));
    expect(*state, "path: a", "v\n-0.01\n3402823669209384634633746074317682114.56\n");
    const uint16_t halves[] = {0xc100, 0x3400};
    write_arrow(*state, FIELD("e", ), VALUES(2, NULL, halves));
    expect(*state, "path: a", "v\n-2.5\n0.25\n");
    const int64_t nanoseconds[] = {-100, 1};
    write_arrow(*state, FIELD("tsn:", ), VALUES(2, NULL, nanoseconds));
    expect_refusal(*state, "path: a", "row 2, column v: a timestamp cannot hold \"1970-01-01 00:00:00.000000001\"");
    expect(*state, "path: a, columns: {v: text}", "v\n1969-12-31 23:59:59.9999999\n1970-01-01 00:00:00.000000001\n");
    const int32_t days[] = {2932897, 1}, offsets[] = {0, 1, 2};
    write_arrow(*state, FIELD("tdD", ), VALUES(2, NULL, days));
    expect(*state, "path: a, on_error: redirect", "v\n1970-01-02\n");
    assert_contains(read_file(*state, "bad.csv"), "\n10000-01-01,v,");
    write_arrow(*state, FIELD("u", ), VALUES(2, NULL, offsets, "é"));
    expect_refusal(*state, "path: a", "is not UTF-8 text; declare the column as bytes");
    expect(*state, "path: a, columns: {v: bytes}", "v\nc3\na9\n");
    const int32_t ends[] = {0, 2, 2};
    const uint8_t first_only = 1;
    struct ArrowArray *lists = VALUES(2, NULL, ends), *items = VALUES(2, &first_only, offsets, "ab");
    struct ArrowSchema *item = FIELD("u", );
    lists->children = &items;
    lists->n_children = 1;
    write_arrow(*state, FIELD("+l", .n_children = 1, .children = &item), lists);
    expect(*state, "path: a", "v\n\"[\"\"a\"\",null]\"\n[]\n");
}

static void files_are_bound_by_name_and_converted(void **state)
{
    convert(*state, "k,v\n2,1.5\n", "k: int, v: 'decimal(4,1)'", "path: 1.parquet");
    convert(*state, "v,k\n7,1\n", "k: text, v: int", "path: 2.parquet");
    expect(*state, "path: '*.parquet', file_name_column: f", "k,v,f\n2,1.5,1.parquet\n1,7.0,2.parquet\n");
    expect_refusal(*state, "path: '*.parquet', is_sorted: true, sort_key_position: {k: 1}", "2.parquet, row 1");
    expect_refusal(*state, "path: 1.parquet, strict_columns: true, columns: {k: int}", "v");
    convert(*state, "k,v\n007,1\n", "k: text, v: int", "path: 3.parquet");
    expect_refusal(*state, "path: '*.parquet'", "\"007\" would change as int");
    expect(*state, "path: '*.parquet', columns: {k: int}", "k,v\n2,1.5\n1,7.0\n7,1.0\n");
    convert(*state, "k\n3\n", "k: int", "path: 3.parquet");
    expect_refusal(*state, "path: '*.parquet'", "3.parquet: there is no column v");
    expect(*state, "path: '*.parquet', missing_columns: fill", "k,v\n2,1.5\n1,7.0\n3,\n");
    write_file("4.parquet", "k,v\n1,2\n3,4\n");
    expect_refusal(*state, "path: '*.parquet', missing_columns: fill", "4.parquet: it cannot be read as Parquet");
    expect(*state, "path: none, if_missing: empty, columns: {k: int}", "k\n");
}

static void many_row_groups_keep_their_order_under_any_budget(void **state)
{
    struct fixture *fixture = *state;
    struct weir_run_options small = {.threads = 4, .memory_budget = 16 * MEGABYTE}, large = {.threads = 3};
    run_successfully(fixture,
                     FLOW "      n: {type: row_generator, rows: 60000}\n"
                          "      t: {type: derived_column, input: n, columns: {T: 'Id == 50001 ? \"x\" : "
                          "(DT_WSTR,9)Id'}}\n"
                          "      p: {type: parquet_destination, input: t, path: a}\n"
                          "      c: {type: csv_destination, input: t, path: in.csv}\n",
                     &small);
    const char *copy = FLOW "      p: {type: parquet_source, path: a, is_sorted: true, sort_key_position: {Id: 1}}\n"
                            "      c: {type: csv_destination, input: p, path: out.csv}\n";
    for (int i = 0; i < 2; i++) {
        run_successfully(fixture, copy, i ? &small : &large);
        assert_int_equal(run_shell(fixture, NULL, "cmp in.csv out.csv"), 0);
    }
    expect_refusal(fixture, "path: a, columns: {T: int}", "a, row 50,001, column T");
    run_successfully(fixture,
                     FLOW "      p: {type: parquet_source, path: a, columns: {T: int}}\n"
                          "      s: {type: select, input: p, columns: [Id]}\n"
                          "      c: {type: csv_destination, input: s, path: out.csv}\n",
                     NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_type_reads_back_as_it_was_written),
        FIXTURE_TEST(the_destination_refuses_what_it_would_change),
        FIXTURE_TEST(other_writers_types_are_exact_or_refused),
        FIXTURE_TEST(files_are_bound_by_name_and_converted),
        FIXTURE_TEST(many_row_groups_keep_their_order_under_any_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

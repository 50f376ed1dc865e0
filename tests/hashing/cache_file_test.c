#include "components/common/reference/cache_file.h"
#include "hashing/random_table.h"
#include "weir/files.h"

#define FILL                                                                                                           \
    "  fill:\n    components:\n"                                                                                       \
    "      r: {type: csv_source, path: r.csv, columns: {k: int, day: date, price: \"decimal(30,2)\"}}\n"               \
    "      keep: {type: cache_transform, input: r, connection: kept, keys: [k]}\n"
#define USE                                                                                                            \
    "  use:\n    components:\n"                                                                                        \
    "      a: {type: row_generator, rows: 2}\n"                                                                        \
    "      find: {type: lookup, input: a, connection: kept, keys: {Id: k}}\n"                                          \
    "      out: {type: csv_destination, input: find, path: out.csv}\n"
#define PROJECT(flows) "weir: 1\nconnections: {kept: {type: cache, path: kept.cache}}\nflows:\n" flows

#define ROWS "k,day,price,name\n2,2026-01-31,1.50,élan\n1,,,\n"
#define LOOKED_UP "Id,day,price,name\n1,,,\n2,2026-01-31,1.50,élan\n"

static struct span fill_cache(struct fixture *fixture)
{
    write_file("r.csv", ROWS);
    run_successfully(fixture, PROJECT(FILL), NULL);
    struct weir_text bytes = {.memory = fixture->memory};
    struct weir_error error;
    assert_true(weir_file_load(fixture->host, "kept.cache", MEGABYTE, &bytes, &error));
    struct span copy = {weir_arena_copy(&fixture->arena, bytes.bytes, bytes.length), bytes.length};
    weir_text_free(&bytes);
    return copy;
}

static void assert_refused(struct fixture *fixture, const char *cause)
{
    struct run_result result = run_project(fixture, PROJECT(USE), NULL);
    assert_int_not_equal(result.outcome, WEIR_SUCCEEDED);
    assert_contains(result.messages, "kept.cache");
    assert_contains(result.messages, cause);
}

static void a_later_run_reads_the_file(void **state)
{
    fill_cache(*state);
    run_successfully(*state, PROJECT(USE), NULL);
    assert_string_equal(read_file(*state, "out.csv"), LOOKED_UP);
}

static void a_file_of_many_blocks_keeps_its_rows_in_order(void **state)
{
    run_successfully(*state,
                     PROJECT("  fill:\n    components:\n"
                             "      r: {type: row_generator, rows: 99999, id: n, columns: {k: cycle 1 to 3}}\n"
                             "      last_first: {type: sort, input: r, keys: [n desc]}\n"
                             "      keep: {type: cache_transform, input: last_first, connection: kept, keys: [k]}\n"),
                     NULL);
    run_successfully(
        *state,
        PROJECT("  use:\n    components:\n"
                "      a: {type: row_generator, rows: 3}\n"
                "      find: {type: lookup, input: a, connection: kept, keys: {Id: k}, duplicates: first}\n"
                "      out: {type: csv_destination, input: find, path: out.csv}\n"),
        NULL);
    assert_string_equal(read_file(*state, "out.csv"), "Id,n\n1,99997\n2,99998\n3,99999\n");
}

static void a_dry_run_serves_later_flows_and_writes_nothing(void **state)
{
    write_file("r.csv", ROWS);
    struct run_result result =
        run_successfully(*state, PROJECT(FILL USE), &(struct weir_run_options){.mode = WEIR_DRY_RUN});
    assert_int_equal(gauge_of(&result, "find")->rows_out, 2);
    assert_refused(*state, "has no file");
}

static void a_failed_flow_leaves_the_old_file(void **state)
{
    fill_cache(*state);
    write_file("r.csv", "k,day,price,name\n1,,,new\nbad,,,\n");
    assert_int_equal(run_project(*state, PROJECT(FILL), NULL).outcome, WEIR_FAILED);
    run_successfully(*state, PROJECT(USE), NULL);
    assert_string_equal(read_file(*state, "out.csv"), LOOKED_UP);
}

static void any_changed_byte_or_cut_is_refused(void **state)
{
    struct span file = fill_cache(*state);
    char *bytes = (char *)file.bytes;
    for (size_t at = 0; at < file.length; at++) {
        bytes[at] ^= 4;
        write_bytes("kept.cache", bytes, file.length);
        assert_refused(*state, at < 8 ? "not a weir cache" : at < 12 ? "version" : "damaged");
        bytes[at] ^= 4;
        write_bytes("kept.cache", bytes, at);
        assert_refused(*state, at < 8 ? "not a weir cache" : "damaged");
    }
}

static void values_that_weir_never_writes_are_refused(void **state)
{
    static const struct {
        const char *type, *bytes;
        size_t size;
    } blocks[] = {
        {"bool", "\0\2\0\0\0\0\0\0\0", 9},
        {"date", "\0\0\0\0\1\0\0\0\0", 9},
        {"decimal(2,0)", "\0\x64\0\0\0\0\0\0\0", 9},
        {"int", "\1\1\0\0\0\0\0\0\0", 9},
        {"int", "\2\0\0\0\0\0\0\0\0", 9},
        {"int", "\0\0\0\0\0\0\0\0\0\0", 10},
        {"text", "\0\1\0\0\0\xff", 6},
        {"text", "\0\2\0\0\0a", 6},
    };
    struct fixture *fixture = *state;
    for (size_t i = 0; i < WEIR_COUNT(blocks); i++) {
        struct weir_field field = {.name = "x"};
        struct weir_error error = {0};
        char padded[16 + WEIR_BLOCK_SLACK] = {0};
        memcpy(padded, blocks[i].bytes, blocks[i].size);
        assert_true(weir_type_parse(blocks[i].type, &field.type, &error));
        assert_null(cache_block_decode((struct span){padded, blocks[i].size}, 1,
                                       &(struct weir_schema){.fields = &field, .count = 1}, fixture->memory, &error));
        assert_true(error.message[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_later_run_reads_the_file),
        FIXTURE_TEST(a_file_of_many_blocks_keeps_its_rows_in_order),
        FIXTURE_TEST(a_dry_run_serves_later_flows_and_writes_nothing),
        FIXTURE_TEST(a_failed_flow_leaves_the_old_file),
        FIXTURE_TEST(any_changed_byte_or_cut_is_refused),
        FIXTURE_TEST(values_that_weir_never_writes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

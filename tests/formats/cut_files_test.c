/* A compressed file that is not whole never passes as good or empty input. */
#include "support/testing.h"

#include "io/files/compress.h"

/* With no header, an empty file would be a good one. */
static enum weir_outcome read_back(struct fixture *fixture, const char *path, const char *bytes, size_t length)
{
    write_bytes(path, bytes, length);
    const char *project = weir_arena_format(&fixture->arena,
                                            "weir: 1\nflows: {main: {components: {a: {type: csv_source, path: %s, "
                                            "header: false, encoding: latin1, columns: {a: text}, on_error: ignore}}}}",
                                            path);
    struct run_result result = run_project(fixture, project, NULL);
    if (result.outcome != WEIR_SUCCEEDED)
        assert_contains(result.messages, path);
    return result.outcome;
}

static void a_file_is_good_only_when_whole(void **state)
{
    struct fixture *fixture = *state;
    const struct span rows = {"1\n2\n3\n1\n2\n3\n", 12};
    for (enum compression kind = COMPRESS_GZIP; kind <= COMPRESS_ZSTD; kind++) {
        struct weir_text file = {.memory = fixture->memory};
        struct gzip_sum sum = {0};
        gzip_sum_add(&sum, rows);
        weir_text_append(&file, gzip_header().bytes, kind == COMPRESS_GZIP ? gzip_header().length : 0);
        assert_true(compress_piece(kind, rows, &file));
        if (kind == COMPRESS_GZIP)
            gzip_append_trailer(&file, &sum);
        size_t whole = file.length;
        weir_text_add(&file, "some text that was added to the end\n");
        for (size_t length = 0; length <= file.length; length++) {
            enum weir_outcome outcome =
                read_back(fixture, kind == COMPRESS_GZIP ? "a.gz" : "a.zst", file.bytes, length);
            assert_int_equal(outcome == WEIR_SUCCEEDED, length == whole);
        }
        weir_text_free(&file);
    }
}

#define READ_BACK(path, literal) read_back(*state, path, literal, sizeof(literal) - 1)
#define BGZF_HEADER "\x1f\x8b\x08\4\0\0\0\0\0\xff\6\0BC\2\0"
#define BGZF_LINE BGZF_HEADER "\x1d\0\x4b\xe4\2\0\x07\xa1\xea\xdd\2\0\0\0"
#define ZSTD_LINE "\x28\xb5\x2f\xfd\x20\2\x11\0\0a\n"
#define PZSTD_LEAD "\x50\x2a\x4d\x18\4\0\0\0\x0b\0\0\0"

static void a_cut_between_parts_shows_where_the_format_lets_it(void **state)
{
    assert_int_equal(READ_BACK("a.gz", BGZF_LINE BGZF_HEADER "\x1b\0\3\0\0\0\0\0\0\0\0\0"), WEIR_SUCCEEDED);
    assert_int_not_equal(READ_BACK("a.gz", BGZF_LINE), WEIR_SUCCEEDED);
    assert_int_equal(READ_BACK("a.zst", PZSTD_LEAD ZSTD_LINE), WEIR_SUCCEEDED);
    assert_int_not_equal(READ_BACK("a.zst", PZSTD_LEAD ZSTD_LINE PZSTD_LEAD), WEIR_SUCCEEDED);
}

static void the_name_decides_only_where_the_bytes_could_be_text(void **state)
{
    assert_int_not_equal(READ_BACK("a.csv", "\x1f"), WEIR_SUCCEEDED);
    assert_int_not_equal(READ_BACK("a.csv", "\x28\xb5"), WEIR_SUCCEEDED);
    assert_int_equal(READ_BACK("a.csv", "("), WEIR_SUCCEEDED);
    assert_int_equal(READ_BACK("a.csv", ""), WEIR_SUCCEEDED);
    assert_int_equal(READ_BACK("a.gz", "plain\n"), WEIR_SUCCEEDED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_file_is_good_only_when_whole),
        FIXTURE_TEST(a_cut_between_parts_shows_where_the_format_lets_it),
        FIXTURE_TEST(the_name_decides_only_where_the_bytes_could_be_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/folder.h"

#include "base/file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void store(struct fixture *fixture, const char *path, const char *text)
{
    struct weir_error error = {0};
    if (!weir_file_store(fixture->host, path, text, strlen(text), &error))
        fail_msg("%s", error.message);
}

static void a_replaced_file_keeps_its_permissions_and_its_links(void **state)
{
    struct fixture *fixture = *state;
    struct stat status;
    write_file("real", "old");
    assert_int_equal(chmod("real", 0640), 0);
    assert_int_equal(symlink("real", "link"), 0);
    store(fixture, "link", "new");
    assert_string_equal(read_file(fixture, "real"), "new");
    assert_int_equal(lstat("link", &status), 0);
    assert_true(S_ISLNK(status.st_mode));
    assert_int_equal(stat("real", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
}

static void a_link_to_a_missing_file_is_followed(void **state)
{
    assert_int_equal(mkdir("folder", 0700), 0);
    assert_int_equal(symlink("target", "folder/link"), 0);
    assert_true(paths_are_one_file("folder/link", "./folder/target"));
    store(*state, "folder/link", "new");
    assert_string_equal(read_file(*state, "folder/target"), "new");
}

static void a_file_that_is_not_committed_leaves_no_trace(void **state)
{
    struct fixture *fixture = *state;
    struct weir_error error;
    write_file("out", "old");
    const char *before = folder_digest(fixture);
    struct file *file = file_create_aside(fixture->host, "out", &error);
    assert_true(file && file_write(file, "new", 3, &error) && file_prepare(file, &error));
    file_close(file);
    assert_string_equal(folder_digest(fixture), before);
}

static void what_a_kill_left_is_cleared_but_a_live_writer_is_not(void **state)
{
    struct fixture *fixture = *state;
    struct weir_error error;
    write_file(".out.weir-3", "left by a kill");
    struct file *slow = file_create_aside(fixture->host, "out", &error);
    assert_false(weir_file_exists(".out.weir-3"));
    assert_true(slow && file_write(slow, "slow", 4, &error) && file_prepare(slow, &error));
    store(fixture, "out", "quick");
    assert_true(file_commit(slow, &error));
    file_close(slow);
    assert_string_equal(read_file(fixture, "out"), "slow");
    assert_null(strstr(folder_digest(fixture), ".weir"));
}

static void of_two_files_that_build_on_one_only_the_first_takes_its_place(void **state)
{
    struct fixture *fixture = *state;
    struct weir_error error;
    write_file("out", "old");
    struct file *files[3];
    for (size_t i = 0; i < WEIR_COUNT(files); i++)
        file_guard_target(files[i] = file_create_aside(fixture->host, "out", &error));
    assert_true(file_write(files[0], "new", 3, &error) && file_prepare(files[0], &error));
    assert_false(file_prepare(files[1], &error));
    assert_true(file_commit(files[0], &error));
    file_close(files[0]);
    file_close(files[1]);
    assert_false(file_prepare(files[2], &error));
    assert_contains(error.message, "another program has changed out meanwhile");
    file_close(files[2]);
    assert_false(weir_file_update(fixture->host, "out", "old", "mine", 4, &error));
    assert_string_equal(read_file(fixture, "out"), "new");
    assert_true(weir_file_update(fixture->host, "out", "new", "mine", 4, &error));
    assert_string_equal(read_file(fixture, "out"), "mine");
}

static void a_file_that_shrinks_is_an_error(void **state)
{
    struct fixture *fixture = *state;
    struct weir_error error;
    char bytes[8];
    write_file("in", "12345678");
    struct file *file = file_open(fixture->host, "in", &error);
    assert_int_equal(truncate("in", 4), 0);
    assert_false(file_read_at(file, bytes, sizeof bytes, 0, &error));
    assert_contains(error.message, "in changed while it was being read");
    assert_false(file_check_unchanged(file, &error));
    file_close(file);
}

static void a_spill_file_has_no_name(void **state)
{
    struct fixture *fixture = *state;
    struct weir_error error;
    struct file *file = file_create_spill(fixture->host, ".", &error);
    assert_true(file && file_write_at(file, "rows", 4, 0, &error));
    assert_string_equal(folder_digest(fixture), "");
    file_close(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_replaced_file_keeps_its_permissions_and_its_links),
        FIXTURE_TEST(a_link_to_a_missing_file_is_followed),
        FIXTURE_TEST(a_file_that_is_not_committed_leaves_no_trace),
        FIXTURE_TEST(what_a_kill_left_is_cleared_but_a_live_writer_is_not),
        FIXTURE_TEST(of_two_files_that_build_on_one_only_the_first_takes_its_place),
        FIXTURE_TEST(a_file_that_shrinks_is_an_error),
        FIXTURE_TEST(a_spill_file_has_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* An installed copy works away from the checkout. */
#include "support/testing.h"

static void expect(struct fixture *fixture, const char *words, const char *command)
{
    const char *output;
    if (run_shell(fixture, &output, "PATH=\"$PWD/prefix/bin:$PATH\"; %s", command) != 0)
        fail_msg("%s: %s", command, output);
    assert_contains(output, words);
}

static void the_installed_program_library_and_files_work(void **state)
{
#ifdef WEIR_SANITIZED
    skip(); /* a program built without sanitizers cannot load this library */
#endif
    struct fixture *fixture = *state;
    expect(fixture, "bin/weir", "cmake --install '" WEIR_BUILD_DIR "' --prefix prefix");
    expect(fixture, "out-", "cp -R prefix/share/weir/samples . && weir run samples/sort-and-join.yaml && ls samples");
    expect(fixture, ".SS weir run FILE", "cat prefix/share/man/man1/weir.1");
    expect(fixture, "merge_join", "cat prefix/share/weir/weir.schema.json");
    expect(fixture, "--dry-run", "cat prefix/share/zsh/vendor-completions/_weir");
    expect(fixture, "ssis",
           "bash -c '. prefix/share/bash-completion/completions/weir; COMP_WORDS=(weir run --scheduler s) "
           "COMP_CWORD=3; _weir weir s --scheduler; echo $COMPREPLY'");
    write_file("in.csv", "Name\nelm\nash\n");
    expect(fixture, "sorted 2 rows",
           "cc -std=c11 samples/embedding/embed.c $(PKG_CONFIG_PATH=prefix/" WEIR_LIBDIR
           "/pkgconfig pkg-config --cflags --libs weir) "
           "-o embed && LD_LIBRARY_PATH=prefix/" WEIR_LIBDIR " ./embed in.csv Name out.csv");
    assert_string_equal(read_file(fixture, "out.csv"), "Name\nash\nelm\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(the_installed_program_library_and_files_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/testing.h"

#include "weir/files.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int fixture_set_up(void **state)
{
    struct fixture *fixture = calloc(1, sizeof *fixture);
    assert_non_null(fixture);
    fixture->host = weir_host_create();
    fixture->memory = weir_host_memory(fixture->host);
    fixture->arena.memory = fixture->memory;
    snprintf(fixture->folder, sizeof fixture->folder, "%s/weir-test-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    assert_non_null(mkdtemp(fixture->folder));
    assert_int_equal(chdir(fixture->folder), 0);
    /* With no TZ, each mktime in libzip copies the zone's name anew, under a lock of libc's that TSan cannot see. */
    setenv("TZ", ":/etc/localtime", 0);
    *state = fixture;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    return place->level ? remove(path) : 0;
}

void fixture_empty_folder(struct fixture *fixture)
{
    assert_int_equal(nftw(fixture->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

int fixture_tear_down(void **state)
{
    struct fixture *fixture = *state;
    weir_arena_clear(&fixture->arena);
    size_t leaked_bytes = memory_used(fixture->memory);
    int leaked_files = fixture->host->open_files;
    weir_host_destroy(fixture->host);
    assert_int_equal(chdir("/"), 0);
    fixture_empty_folder(fixture);
    rmdir(fixture->folder);
    free(fixture);
    if (leaked_bytes || leaked_files)
        print_error("leaked %zu bytes and %d files\n", leaked_bytes, leaked_files);
    return leaked_bytes || leaked_files ? -1 : 0;
}

void write_bytes(const char *path, const char *bytes, size_t length)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

static const char *read_stream(struct fixture *fixture, FILE *stream)
{
    struct weir_text text = {.memory = fixture->memory};
    char block[4096];
    for (size_t got; (got = fread(block, 1, sizeof block, stream));)
        weir_text_append(&text, block, got);
    return weir_text_finish(&text, &fixture->arena);
}

const char *read_file(struct fixture *fixture, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        fail_msg("there is no %s", path);
        return "";
    }
    const char *text = read_stream(fixture, file);
    fclose(file);
    return text;
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in:\n%s", part, text);
}

int run_shell(struct fixture *fixture, const char **output, const char *format, ...)
{
    struct weir_text command = {.memory = fixture->memory};
    weir_text_add(&command, "exec 2>&1; PATH=\"$(dirname '" WEIR_PROGRAM "'):$PATH\"; ");
    va_list arguments;
    va_start(arguments, format);
    weir_text_vformat(&command, format, arguments);
    va_end(arguments);
    FILE *shell = popen(weir_text_finish(&command, &fixture->arena), "re");
    assert_non_null(shell);
    const char *text = read_stream(fixture, shell);
    if (output)
        *output = text;
    int status = pclose(shell);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*seed ^ *seed >> 32) * 0xd6e8feb86659fd93U;
    return (mixed ^ mixed >> 32) % bound;
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* These ODBC drivers lose a few hundred bytes of their own over some statements. */
const char *__lsan_default_suppressions(void)
{
    return "leak:psqlodbcw.so\nleak:libmaodbc.so";
}
#endif

#ifdef __SANITIZE_THREAD__
const char *__tsan_default_suppressions(void);

/* MariaDB's driver races with itself in SQLCancel, which ODBC means for another thread. */
const char *__tsan_default_suppressions(void)
{
    return "race:libmaodbc.so\nmutex:libmaodbc.so";
}
#endif

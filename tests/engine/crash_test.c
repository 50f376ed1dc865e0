/* A job is killed at each operation on a file or database in turn, and so is the run that recovers. The run after that
 * must end where an undisturbed one does.
 *
 * This program stands in for the C library's calls, so it sees those of SQLite and libpq too. For a power cut it also
 * takes back whatever was not synced: names in folders, the contents of files, or both. */
#undef _FORTIFY_SOURCE
#include "support/folder.h"
#include "support/postgres_server.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))(uintptr_t)dlsym(RTLD_NEXT, #name))

enum loss { LOSES_NOTHING, LOSES_NAMES = 1, LOSES_CONTENTS = 2, LOSES_BOTH = 3 };

static int calls_left; /* 0 except in a run that is to be killed */
static enum loss loss;

static struct unsynced_name {
    char from[512], to[512], replaced[64]; /* "" where there is none */
    ino_t folders[2];
    bool is_synced;
} names[256];

static struct unsynced_file {
    ino_t inode; /* 0 once it is synced */
    int descriptor;
    ssize_t size;
    char *bytes;
} files[256];

static size_t name_count, file_count;

static void cut_power(void)
{
    for (size_t i = 0; loss & LOSES_CONTENTS && i < file_count; i++)
        if (files[i].inode && (ftruncate(files[i].descriptor, files[i].size) != 0 ||
                               pwrite(files[i].descriptor, files[i].bytes, (size_t)files[i].size, 0) < 0))
            abort();
    for (size_t i = loss & LOSES_NAMES ? name_count : 0; i--;) {
        const struct unsynced_name *name = &names[i];
        if (!name->is_synced && *name->to)
            *name->from ? rename(name->to, name->from) : remove(name->to);
        if (!name->is_synced && *name->replaced)
            rename(name->replaced, *name->to ? name->to : name->from);
    }
}

/* Whether this is a run that is to be killed, but not yet. */
static bool survives(void)
{
    if (calls_left && !--calls_left) {
        cut_power();
        raise(SIGKILL);
    }
    return calls_left;
}

static ino_t folder_of(const char *path)
{
    char folder[PATH_MAX];
    struct stat status = {0};
    snprintf(folder, sizeof folder, "%s", path);
    char *slash = strrchr(folder, '/');
    if (slash)
        *slash = '\0';
    stat(slash ? folder : ".", &status);
    return status.st_ino;
}

static void before_naming(const char *from, const char *to)
{
    if (!survives() || (*from && access(from, F_OK) != 0) || (!*from && access(to, F_OK) == 0))
        return;
    struct unsynced_name *name = &names[name_count++];
    snprintf(name->from, sizeof name->from, "%s", from);
    snprintf(name->to, sizeof name->to, "%s", to);
    name->folders[0] = folder_of(*from ? from : to);
    name->folders[1] = folder_of(*to ? to : from);
    snprintf(name->replaced, sizeof name->replaced, "lost/%d-%zu", getpid(), name_count);
    if (link(*to ? to : from, name->replaced) != 0)
        *name->replaced = '\0';
}

static void before_writing(int descriptor)
{
    struct stat status;
    if (!calls_left || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || !survives())
        return;
    for (size_t i = 0; i < file_count; i++)
        if (files[i].inode == status.st_ino)
            return;
    struct unsynced_file *file = &files[file_count++];
    *file = (struct unsynced_file){.inode = status.st_ino,
                                   .descriptor = open(weir_label_format("/proc/self/fd/%d", descriptor).text, O_RDWR),
                                   .bytes = malloc((size_t)status.st_size + 1)};
    file->size = pread(file->descriptor, file->bytes, (size_t)status.st_size, 0);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr): these stand in for libc's

/* The disk itself is left alone, which keeps the test short. */
int fsync(int descriptor)
{
    struct stat status;
    if (!survives() || fstat(descriptor, &status) != 0)
        return 0;
    for (size_t i = 0; i < file_count; i++)
        files[i].inode = files[i].inode == status.st_ino ? 0 : files[i].inode;
    for (size_t i = 0; i < name_count; i++)
        names[i].is_synced |= names[i].folders[0] == status.st_ino || names[i].folders[1] == status.st_ino;
    return 0;
}

int fdatasync(int descriptor)
{
    return fsync(descriptor);
}

ssize_t write(int descriptor, const void *bytes, size_t size)
{
    before_writing(descriptor);
    return REAL(write)(descriptor, bytes, size);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    before_writing(descriptor);
    return REAL(pwrite)(descriptor, bytes, size, offset);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    return pwrite(descriptor, bytes, size, offset);
}

int rename(const char *from, const char *to)
{
    before_naming(from, to);
    return REAL(rename)(from, to);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    before_naming(from, to);
    return REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    before_naming("", to);
    return REAL(linkat)(from_folder, from, to_folder, to, flags);
}

int mkdir(const char *path, mode_t mode)
{
    before_naming("", path);
    return REAL(mkdir)(path, mode);
}

int unlink(const char *path)
{
    before_naming(path, "");
    return REAL(unlink)(path);
}

int remove(const char *path)
{
    before_naming(path, "");
    return REAL(remove)(path);
}

/* Both before the server has a statement of the commit, and before its answer is read. */
ssize_t send(int socket, const void *bytes, size_t size, int flags)
{
    bool counts = memmem(bytes, size, "COMMIT", sizeof "COMMIT") || memmem(bytes, size, "txid_", strlen("txid_"));
    if (counts)
        survives();
    ssize_t sent = REAL(send)(socket, bytes, size, flags);
    if (counts)
        survives();
    return sent;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)

/* ---- The job */

static const char job[] =
    "weir: 1\n"
    "parameters: {file: {type: text}, total: {type: int, value: 0, keep: true}}\n"
    "connections: {db: %s}\n"
    "jobs: {night: {tasks: {each: {type: for_each, files: in/*.csv, set: {file: name}, transaction: true, tasks: {\n"
    "  load: {type: flow, flow: load},\n"
    "  %s"
    "  last: {type: file, action: copy, from: 'in/${file}', to: last.csv, overwrite: true},\n"
    "  archive: {type: file, action: move, from: 'in/${file}', to: done/}}}}}}\n"
    "flows: {load: {components: {\n"
    "  rows: {type: csv_source, path: 'in/${file}', columns: {n: int}},\n"
    "  %s"
    "  all: {type: csv_destination, input: rows, path: all.csv, append: true}}}}\n";
static const char audit[] =
    "sum: {type: sql, connection: db, sql: 'SELECT :total + count(*) AS n FROM t', set: {total: n}},\n";
static const char table[] = "t: {type: db_destination, input: rows, connection: db, table: t, mode: append},\n";

enum store { ONLY_FILES, SQLITE, SQLITE_WITH_LOG, NEW_SQLITE, POSTGRES };

static void lay_out(struct fixture *fixture, enum store store)
{
    fixture_empty_folder(fixture);
    assert_true(mkdir("in", 0700) == 0 && mkdir("lost", 0700) == 0);
    write_file("in/1.csv", "n\n1\n2\n");
    write_file("in/2.csv", "n\n3\n");
    if (store == POSTGRES)
        postgres_rows(fixture, "DROP TABLE IF EXISTS t; CREATE TABLE t(n int)");
    else if (store == SQLITE || store == SQLITE_WITH_LOG)
        sqlite_rows(fixture, "a.db",
                    store == SQLITE ? "CREATE TABLE t(n INT)" : "PRAGMA journal_mode = WAL; CREATE TABLE t(n INT)");
}

static struct weir_text listing;
static struct fixture *listed;

static int list_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)place;
    if (!weir_starts_with(path, "./lost") && !weir_starts_with(path, "./a.db"))
        weir_text_format(&listing, "\n%s %s", path,
                         kind == FTW_F ? weir_excerpt(read_file(listed, path), strlen(read_file(listed, path))).text
                                       : "");
    return 0;
}

/* Every file, the hidden ones too, and all that the database has. */
static const char *state_of(struct fixture *fixture, enum store store)
{
    listed = fixture;
    listing = (struct weir_text){.memory = fixture->memory};
    assert_int_equal(nftw(".", list_entry, 8, FTW_PHYS), 0);
    weir_text_add(&listing, "\n");
    if (store == POSTGRES)
        weir_text_add(&listing,
                      postgres_rows(fixture, "SELECT n FROM t UNION ALL SELECT -1 FROM pg_largeobject_metadata"));
    else if (store != ONLY_FILES)
        weir_text_add(&listing,
                      sqlite_rows(fixture, "a.db", "SELECT n FROM t UNION ALL SELECT name FROM sqlite_master"));
    return sort_lines(fixture, weir_text_finish(&listing, &fixture->arena));
}

/* False if the run ended first. */
static bool kill_at(struct fixture *fixture, const char *yaml, int call, enum loss lost)
{
    pid_t child = fork();
    if (!child) {
        calls_left = call;
        loss = lost;
        _exit(run_project(fixture, yaml, &(struct weir_run_options){.threads = 1}).outcome != WEIR_SUCCEEDED);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    return status != 0;
}

static void sweep(struct fixture *fixture, enum store store, enum loss lost)
{
    const char *yaml =
        weir_format(&fixture->arena, job, store == POSTGRES ? "{type: postgres}" : "{type: sqlite, path: a.db}",
                    store == ONLY_FILES ? "" : audit, store == ONLY_FILES ? "" : table);
    lay_out(fixture, store);
    run_successfully(fixture, yaml, NULL);
    const char *undisturbed = state_of(fixture, store);
    assert_string_equal(read_file(fixture, "all.csv"), "n\n1\n2\n3\n");
    assert_null(strstr(undisturbed, "weir"));
    uint64_t seed = 1;
    int call = 0;
    for (bool was_killed = true; was_killed;) {
        lay_out(fixture, store);
        was_killed = kill_at(fixture, yaml, ++call, lost);
        if (call % 2)
            kill_at(fixture, yaml, 1 + (int)random_below(&seed, 12), lost);
        run_successfully(fixture, yaml, NULL);
        const char *found = state_of(fixture, store);
        if (strcmp(found, undisturbed) != 0)
            fail_msg("after call %d, with loss %d:%s\nand not:%s", call, lost, found, undisturbed);
    }
    assert_true(call > 40);
}

static void files_alone_recover(void **state)
{
    for (enum loss lost = LOSES_NOTHING; lost <= LOSES_BOTH; lost++)
        sweep(*state, ONLY_FILES, lost);
}

static void sqlite_recovers(void **state)
{
    for (enum loss lost = LOSES_NOTHING; lost <= LOSES_BOTH; lost++)
        sweep(*state, SQLITE, lost);
    sweep(*state, SQLITE_WITH_LOG, LOSES_BOTH);
    sweep(*state, NEW_SQLITE, LOSES_BOTH);
}

static void postgres_recovers(void **state)
{
    sweep(*state, POSTGRES, LOSES_BOTH);
}

static void between_two_databases_the_user_decides(void **state)
{
    static const char yaml[] =
        "weir: 1\n"
        "connections: {a: {type: sqlite, path: a.db}, b: {type: sqlite, path: b.db}}\n"
        "jobs: {night: {tasks: {each: {type: for_each, files: in/1.csv, transaction: true, tasks: {\n"
        "  b: {type: sql, connection: b, sql: INSERT INTO t VALUES (1)},\n"
        "  a: {type: sql, connection: a, sql: INSERT INTO t VALUES (1)},\n"
        "  archive: {type: file, action: move, from: in/1.csv, to: 1.csv}}}}}}\n";
    struct fixture *fixture = *state;
    int call = 0;
    for (enum weir_recovery decision = WEIR_RECOVER_FINISH; decision <= WEIR_RECOVER_UNDO; decision++) {
        struct run_result result;
        do {
            lay_out(fixture, SQLITE);
            sqlite_rows(fixture, "b.db", "CREATE TABLE t(n INT)");
            assert_true(kill_at(fixture, yaml, ++call, LOSES_NOTHING));
        } while ((result = run_project(fixture, yaml, NULL)).outcome == WEIR_SUCCEEDED);
        assert_int_equal(result.outcome, WEIR_PARTIAL);
        assert_contains(
            result.messages,
            "committed: the connection a\nunchanged: the connection b\nunchanged: the move of in/1.csv to 1.csv");
        assert_non_null(weir_unfinished_commit(fixture->host, "flow.yaml"));
        run_successfully(fixture, yaml, &(struct weir_run_options){.recovery = decision});
        assert_string_equal(sqlite_rows(fixture, "a.db", "SELECT count(*) FROM t"),
                            decision == WEIR_RECOVER_FINISH ? "1\n" : "2\n");
        assert_int_equal(access("1.csv", F_OK), 0);
        assert_null(weir_unfinished_commit(fixture->host, "flow.yaml"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(files_alone_recover),
        FIXTURE_TEST(sqlite_recovers),
        FIXTURE_TEST(postgres_recovers),
        FIXTURE_TEST(between_two_databases_the_user_decides),
    };
    return cmocka_run_group_tests(tests, postgres_server_start, postgres_server_stop);
}

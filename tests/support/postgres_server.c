#include "support/postgres_server.h"

#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { START_NAPS = 6000, NAP_MICROSECONDS = 10000 };

static char programs[256];
/* Not under TMPDIR: a socket's path must be short, and another user may have to reach it. */
static char folder[] = "/tmp/weir-postgres-XXXXXX";
static pid_t keeper;
static int lifeline = -1;

static bool find_programs(void)
{
    glob_t found;
    if (glob("/usr/lib/postgresql/*/bin/initdb", 0, NULL, &found) != 0)
        return false;
    const char *newest = found.gl_pathv[found.gl_pathc - 1];
    snprintf(programs, sizeof programs, "%.*s", (int)(strrchr(newest, '/') - newest), newest);
    globfree(&found);
    return true;
}

static void point_clients_at_server(void)
{
    for (size_t i = 0; environ[i];) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(environ[i], "="), environ[i]);
        if (strncmp(name, "PG", 2) != 0 || !getenv(name) || unsetenv(name) != 0)
            i++;
    }
    setenv("PGHOST", folder, 1);
    setenv("PGPORT", "5432", 1);
    setenv("PGUSER", "postgres", 1);
    setenv("PGDATABASE", "postgres", 1);
    setenv("PGPASSFILE", "/nonexistent", 1);
}

/* The shell waits for its standard input to close, which it does however the test program ends, and then clears up.
 * The collation is one that differs from weir's order. */
static void become_keeper(int input)
{
    static const char script[] =
        "trap '\"$0/pg_ctl\" -D data -m immediate stop >/dev/null 2>&1; rm -rf \"$PGHOST\"' EXIT; "
        "\"$0/initdb\" -D data -U postgres -A trust -N -E UTF8 --locale=C --locale-provider=icu --icu-locale=en >log "
        "&& "
        "printf 'local all postgres trust\\nlocal all all scram-sha-256\\n' >data/pg_hba.conf && "
        "\"$0/pg_ctl\" -D data -l log -o \"-F -h '' -k $PGHOST\" start >/dev/null </dev/null && touch ready && read -r "
        "_";
    const struct passwd *user = geteuid() == 0 ? getpwnam("nobody") : NULL; /* PostgreSQL refuses to run as root */
    if (user && (chown(folder, user->pw_uid, user->pw_gid) || setgroups(0, NULL) || setgid(user->pw_gid) ||
                 setuid(user->pw_uid)))
        _exit(1);
    if (setsid() >= 0 && chdir(folder) == 0 && dup2(input, STDIN_FILENO) >= 0)
        execl("/bin/sh", "sh", "-c", script, programs, (char *)NULL);
    _exit(1);
}

int postgres_server_start(void **state)
{
    (void)state;
    int ends[2];
    if (!find_programs())
        fail_msg("PostgreSQL is not installed; scripts/test installs it");
    if (!mkdtemp(folder) || pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    point_clients_at_server();
    keeper = fork();
    if (keeper == 0)
        become_keeper(ends[0]);
    close(ends[0]);
    lifeline = ends[1];
    char ready[sizeof folder + 8];
    snprintf(ready, sizeof ready, "%s/ready", folder);
    for (int naps = 0; keeper > 0 && naps < START_NAPS && waitpid(keeper, NULL, WNOHANG) == 0; naps++) {
        if (access(ready, F_OK) == 0)
            return 0;
        usleep(NAP_MICROSECONDS);
    }
    return -1;
}

int postgres_server_stop(void **state)
{
    (void)state;
    close(lifeline);
    return waitpid(keeper, NULL, 0) == keeper ? 0 : -1;
}

const char *postgres_rows(struct fixture *fixture, const char *sql)
{
    const char *output;
    setenv("WEIR_TEST_SQL", sql, 1);
    int status = run_shell(fixture, &output,
                           "PGOPTIONS=--client-min-messages=error PGCLIENTENCODING=UTF8 PGTZ=UTC "
                           "'%s/psql' -XAtq -U postgres -P null=None -c \"$WEIR_TEST_SQL\"",
                           programs);
    if (status != 0)
        fail_msg("%s\n%s", sql, output);
    return output;
}

void postgres_empty(struct fixture *fixture)
{
    postgres_rows(fixture, "DROP SCHEMA public CASCADE; CREATE SCHEMA public");
}

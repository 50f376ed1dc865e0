#include "database/mariadb_server.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { START_NAPS = 6000, NAP_MICROSECONDS = 10000 };

static FILE *keeper;

/* The shell waits for its standard input to close, which it does however the test program ends, and then clears up. */
int mariadb_server_start(void **state)
{
    static char folder[] = "/tmp/weir-mariadb-XXXXXX"; /* a socket's path must be short */
    static const char script[] =
        "cd \"$WEIR_TEST_MARIADB\" || exit; trap 'kill -9 $!; wait; rm -rf \"$WEIR_TEST_MARIADB\"' EXIT; "
        "set -- --no-defaults --datadir=\"$PWD/data\" --innodb-log-file-size=8M --innodb-flush-method=nosync; "
        "mariadb-install-db \"$@\" --auth-root-authentication-method=normal >log 2>&1; /usr/sbin/mariadbd \"$@\" "
        "--tmpdir=\"$PWD\" --socket=\"$PWD/socket\" "
        "--skip-networking --user=\"$(id -un)\" "
        "--sql-mode= --default-time-zone=+13:00 >log 2>&1 </dev/null & "
        "read -r _";
    (void)state;
    if (access("/usr/sbin/mariadbd", X_OK) != 0)
        fail_msg("MariaDB is not installed; scripts/test installs it");
    if (!mkdtemp(folder) || setenv("WEIR_TEST_MARIADB", folder, 1) != 0 ||
        !(keeper = popen(script, "we"))) /* NOLINT(cert-env33-c) */
        return -1;
    struct weir_label socket = weir_label_format("%s/socket", folder);
    for (int naps = 0; naps < START_NAPS && access(socket.text, F_OK) != 0; naps++)
        usleep(NAP_MICROSECONDS);
    return access(socket.text, F_OK);
}

int mariadb_server_stop(void **state)
{
    (void)state;
    return pclose(keeper) < 0;
}

const char *mariadb_rows(struct fixture *fixture, const char *sql)
{
    const char *output;
    write_file("script.sql",
               weir_arena_format(&fixture->arena,
                                 "CREATE DATABASE IF NOT EXISTS d CHARSET utf8mb4; USE d;\nDELIMITER //\n%s//\n", sql));
    if (run_shell(fixture, &output,
                  "mariadb --no-defaults --default-character-set=utf8mb4 -u root -N -S \"$WEIR_TEST_MARIADB/socket\" "
                  "<script.sql"))
        fail_msg("%s\n%s", sql, output);
    return output;
}

void mariadb_empty(struct fixture *fixture)
{
    mariadb_rows(fixture, "DROP DATABASE d; CREATE DATABASE d CHARSET utf8mb4");
}

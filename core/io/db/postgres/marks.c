/* The server remembers whether each transaction committed. A mark is the transaction's number, and the cluster's. */
#include "io/db/postgres/postgres.h"

#include <stdlib.h>
#include <time.h>

#define CLUSTER "(SELECT system_identifier FROM pg_control_system())"

enum { POLL_NANOSECONDS = 50000000, MAX_POLLS = 300 };

/* A server that crashed would give the number out again, unless its log had reached the disk with a later one. So a
 * second connection commits a change that undoes itself. If it cannot, there is no mark. */
bool postgres_mark_commit(struct database *database, struct commit_mark *mark, struct weir_arena *arena,
                          struct weir_error *error)
{
    static const char begin[] = "SELECT txid_current_if_assigned(), CASE current_setting('synchronous_commit') "
                                "WHEN 'off' THEN set_config('synchronous_commit', 'local', true) END";
    struct database_answer number = {0}, cluster = {0};
    if (!postgres_ask(database, begin, arena, &number, error))
        return false;
    if (!*number.cells[0]) {
        mark->text = NULL;
        return true;
    }
    struct postgres_channel side;
    struct weir_error ignored;
    if (channel_open(&side, database, &ignored) &&
        channel_ask(&side, "SET synchronous_commit = local; SELECT " CLUSTER ", lo_unlink(lo_create(0))", arena,
                    &cluster, &ignored))
        mark->text = weir_arena_format(arena, "%s %s", number.cells[0], cluster.cells[0]);
    channel_close(&side);
    return !arena->exhausted;
}

/* The killed run's connection may take a moment to end. */
static const char *ask_status(struct database *database, const char *mark, struct weir_arena *arena,
                              struct weir_error *error)
{
    char *rest;
    long long number = strtoll(mark, &rest, 10), cluster = strtoll(rest, NULL, 10);
    for (int polls = 0;; polls++) {
        struct database_answer status = {0};
        if (!database_query(database, arena, &status, error,
                            "SELECT CASE WHEN " CLUSTER " = %lld THEN txid_status(%lld) ELSE 'elsewhere' END", cluster,
                            number))
            return NULL;
        if (strcmp(status.cells[0], "in progress") != 0 || polls == MAX_POLLS || database_is_stopping(database))
            return status.cells[0];
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
}

enum commit_state postgres_find_commit(struct sessions *sessions, const char *name, const char *mark,
                                       struct weir_error *error)
{
    struct database *database = database_get(sessions, name, error);
    if (!database)
        return COMMIT_UNKNOWN;
    struct weir_arena arena = {.memory = database->session->memory};
    const char *status = database->driver == &postgres_driver ? ask_status(database, mark, &arena, error) : "elsewhere";
    enum commit_state state = COMMIT_UNKNOWN;
    if (status && strcmp(status, "committed") == 0)
        state = COMMIT_DONE;
    else if (status && strcmp(status, "aborted") == 0)
        state = COMMIT_UNCHANGED;
    else if (status && strcmp(status, "elsewhere") == 0)
        weir_fail(error, "it now leads to another server; run with the --env and --set of the run that was cut short");
    else if (status)
        weir_fail(error, *status ? "its transaction is still open on the server" : "the server no longer remembers");
    weir_arena_clear(&arena);
    return state;
}

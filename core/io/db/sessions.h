/* A database and its transaction, and the hooks that make it a connection. */
#pragma once

#include "data/sql_text/sql_text.h"
#include "io/db/cells.h"
#include "plan/connection.h"
#include "weir/connections.h"

#include <pthread.h>

/* One database, however many connection names lead to it. */
struct database {
    const struct database_driver *driver;
    const struct session *owner;   /* the first that led here */
    const struct session *session; /* the first in the task under way, or else the owner */
    const char *address;           /* may hold a secret */
    void *state;                   /* driver->state_size zeroed bytes */
    struct database *sibling;      /* the next in a ring of the run's databases */
    uint32_t run_id;               /* the same for them all, and random */
    struct weir_label identity;    /* if the driver sets it as it connects: the same however the address is spelt */
    struct weir_label product;     /* its name and version */
    pthread_mutex_t lock;
    char quote;         /* around names; a driver may change it as it connects */
    bool lacks_utf8;    /* PostgreSQL holds its text in another encoding */
    bool unreachable;   /* the last failure was one to open, lock or connect */
    bool busy;          /* and it was a lock */
    bool waits_briefly; /* nothing is lost by giving up on a lock soon */

    bool has_written, ran_sql; /* after the second, only the transaction's own connection sees all */

    /* For one task. */
    struct database_reader *readers;
    struct database_writer *writers;
    bool flow_started;
    bool has_failed; /* the transaction is of no more use, because of this: */
    struct weir_error failure;
};

struct database_session {
    struct database *database;
    bool is_owner;
};

bool database_check_sql(const struct connection_def *def, const struct weir_plan *plan, const char *sql,
                        struct weir_arena *arena, struct weir_error *error);
bool database_session_open(struct session *session, struct weir_error *error);
bool database_session_execute(struct session *session, const char *sql, struct sql_result *result,
                              struct weir_error *error);
bool database_session_has_written(const struct session *session);
bool database_session_end_task(struct session *session, bool succeeded, struct weir_error *error);
bool database_session_savepoint(struct session *session, enum savepoint_action action, unsigned depth,
                                struct weir_error *error);
struct file *database_session_new_file(const struct session *session);
bool database_session_prepare(struct session *session, struct weir_error *error);
bool database_session_mark_commit(struct session *session, struct commit_mark *mark, struct weir_error *error);
bool database_session_commit(struct session *session, struct weir_error *error);
enum commit_state database_find_commit(const struct connection_def *def, struct sessions *sessions, const char *name,
                                       const char *mark, struct weir_error *error);
bool database_erase_trace(const struct connection_def *def, const char *trace);
void database_session_close(struct session *session);

/* The part of a connection_def that every database shares. */
#define DATABASE_CONNECTION(its_driver)                                                                                \
    .driver = &(its_driver), .state_size = sizeof(struct database_session), .check_sql = database_check_sql,           \
    .open = database_session_open, .execute = database_session_execute, .prepare = database_session_prepare,           \
    .has_written = database_session_has_written, .commit = database_session_commit,                                    \
    .end_task = database_session_end_task, .savepoint = database_session_savepoint,                                    \
    .new_file = database_session_new_file, .mark_commit = database_session_mark_commit,                                \
    .find_commit = database_find_commit, .erase_trace = database_erase_trace, .close = database_session_close

/* The SQL for each action, or NULL where it needs none. Each ends in the savepoint's name. */
extern const char *const standard_savepoints[SAVEPOINT_ACTIONS];

struct database *database_get(struct sessions *sessions, const char *connection, struct weir_error *error);
bool database_is_stopping(const struct database *database);
/* For the cause of a failure to connect, if there is one. Returns false. */
bool database_fail_to_connect(struct database *database, struct weir_error *error);

/* With the database locked, before each use by a work item. The first call of a flow fetches to disk the rows of each
 * reader that is not isolated, and then starts the writers. */
bool database_start_flow(struct database *database, struct weir_error *error);
/* Has every later work item report this error, and not one that only follows from it. Returns false. */
bool database_fail_flow(struct database *database, const struct weir_error *error);
/* A database that is not yet connected, and lives in the arena. NULL when out of memory. */
struct database *database_create(const struct session *session, const char *address, struct weir_arena *arena);
/* Once the operators are done: a reader that stopped early would stand in the way of what is left to write. */
void database_end_reading(struct database *database);

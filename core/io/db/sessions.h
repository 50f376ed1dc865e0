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
    const struct session *session; /* the first that led here, which owns it */
    const char *address;           /* may hold a secret */
    void *state;                   /* driver->state_size zeroed bytes */
    struct database *sibling;      /* the next in a ring of the run's databases */
    uint32_t run_id;               /* the same for them all, and random */
    struct weir_label identity;    /* if the driver sets it as it connects: the same however the address is spelt */
    struct weir_label product;     /* its name and version */
    pthread_mutex_t lock;
    char quote;         /* around names; a driver may change it as it connects */
    bool unreachable;   /* the last failure was one to open, lock or connect */
    bool busy;          /* and it was a lock */
    bool waits_briefly; /* nothing is lost by giving up on a lock soon */

    /* For one flow. */
    struct database_reader *readers;
    struct database_writer *writers;
    bool ran_sql, flow_started;
    bool has_failed; /* the transaction is of no more use, because of this: */
    struct weir_error failure;
};

struct database_session {
    struct database *database;
    bool is_owner;
    struct weir_arena arena;
};

bool database_check_sql(const struct connection_def *def, const struct weir_plan *plan, const char *sql,
                        struct weir_arena *arena, struct weir_error *error);
bool database_session_open(struct session *session, struct weir_error *error);
bool database_session_execute(struct session *session, const char *sql, struct weir_error *error);
bool database_session_prepare(struct session *session, struct weir_error *error);
bool database_session_has_written(const struct session *session);
bool database_session_commit(struct session *session, struct weir_error *error);
void database_session_end_flow(struct session *session);
void database_session_close(struct session *session);

/* The part of a connection_def that every database shares. */
#define DATABASE_CONNECTION(its_driver)                                                                                \
    .driver = &(its_driver), .state_size = sizeof(struct database_session), .check_sql = database_check_sql,           \
    .open = database_session_open, .execute = database_session_execute, .prepare = database_session_prepare,           \
    .has_written = database_session_has_written, .commit = database_session_commit,                                    \
    .end_flow = database_session_end_flow, .close = database_session_close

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

/* A connection type is one file, core/connections/NAME.c, that defines `const struct connection_def NAME_connection`.
 * The build lists that folder.
 *
 * A session is a connection in use. It opens when first asked for. A database's lasts for the check or the task, and
 * once it has written, until its unit of commit ends. Any other lasts for the run, so a cache serves later flows. */
#pragma once

#include "plan/settings.h"
#include "weir/run.h"

#include <stdatomic.h>

struct session {
    const char *name;
    const struct connection_def *def;
    struct settings settings;
    struct weir_host *host;
    struct weir_memory *memory; /* counts against the run's budget */
    enum weir_run_mode mode;    /* WEIR_INSPECT for a check */
    const char *temp_dir;
    const atomic_bool *stopping; /* NULL outside a run */
    struct session *earlier;     /* the one that opened before it, or NULL */
    void *state;                 /* state_size zeroed bytes */

    struct weir_arena arena;
    const char *key;          /* its project, and the values of its ${names} */
    struct sessions *used_by; /* once a task that wrote through it has ended: whose that was, */
    unsigned depth;           /* and how deep the unit lies that now has that work */
};

/* What the last statement that gave rows has given. */
struct sql_result {
    struct weir_arena arena;
    struct weir_parameter *cells; /* of its first row: each has a column's name, and a value or NULL */
    size_t count;
    uint64_t rows;
    bool keeps_first; /* later statements only add to `rows` */
};

void sql_result_start(struct sql_result *result);
/* False when out of memory, or `name` is NULL. */
bool sql_result_add(struct sql_result *result, const char *name, const char *value);

enum savepoint_action { SAVEPOINT_SET, SAVEPOINT_UNDO, SAVEPOINT_RELEASE, SAVEPOINT_ACTIONS };

/* By which recovery can tell whether a database has committed. */
struct commit_mark {
    const char *run;   /* given: a name for this run */
    const char *text;  /* "" if nothing can tell; NULL if the transaction has changed nothing */
    const char *trace; /* if it leaves something in the database: the same for all of the run's commits there */
};

enum commit_state { COMMIT_UNCHANGED, COMMIT_DONE, COMMIT_UNKNOWN };

/* The hooks are called from one thread. A database has them all, and for others they are optional. Operators share a
 * session from many. */
struct connection_def {
    struct weir_connection_type type;
    bool on_server;
    const struct database_driver *driver; /* NULL unless it is a database */
    size_t state_size;
    /* What the table of properties cannot judge, once they fit it. Contacts nothing, and names the property. */
    bool (*check)(const struct settings *settings, struct weir_error *error);
    /* The same for SQL steps; one that has `execute` needs it. */
    bool (*check_sql)(const struct connection_def *def, const struct weir_plan *plan, const char *sql,
                      struct weir_arena *arena, struct weir_error *error);
    bool (*open)(struct session *session, struct weir_error *error);
    /* Runs SQL inside the unit's transaction. `result` is NULL for a flow's SQL steps. */
    bool (*execute)(struct session *session, const char *sql, struct sql_result *result, struct weir_error *error);
    bool (*has_written)(const struct session *session);
    /* For one that has written, when the transaction goes on to another task. */
    bool (*end_task)(struct session *session, bool succeeded, struct weir_error *error);
    bool (*savepoint)(struct session *session, enum savepoint_action action, unsigned depth, struct weir_error *error);
    /* The file, made aside, of a database that it has begun; or NULL. */
    struct file *(*new_file)(const struct session *session);
    /* Does all of a commit that can be known to fail. A dry run calls it again and again. */
    bool (*prepare)(struct session *session, struct weir_error *error);
    /* Between those two, if there is more to commit than this. */
    bool (*mark_commit)(struct session *session, struct commit_mark *mark, struct weir_error *error);
    bool (*commit)(struct session *session, struct weir_error *error);
    /* In a later run. `error` says why it is unknown. */
    enum commit_state (*find_commit)(const struct connection_def *def, struct sessions *sessions, const char *name,
                                     const char *mark, struct weir_error *error);
    bool (*erase_trace)(const struct connection_def *def, const char *trace);
    /* Always called after open, even one that failed halfway. Undoes what was not committed. */
    void (*close)(struct session *session);
};

struct sessions;

/* The connection's descriptor, without opening it; NULL if the project has no such connection. */
const struct connection_def *sessions_def(const struct sessions *sessions, const char *name);
/* False for a server during a check that may not contact one. */
bool sessions_may_open(const struct sessions *sessions, const char *name);
/* For check and open functions only, which all run on one thread. */
struct session *sessions_get(struct sessions *sessions, const char *name, struct weir_error *error);

/* Sessions that only read, for a table browser or a connection test. The plan must outlive them. */
struct sessions *sessions_create(struct weir_host *host, const struct weir_plan *plan, bool contact_servers);
void sessions_free(struct sessions *sessions);

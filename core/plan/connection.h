/* A connection type is one file, core/connections/NAME.c, that defines `const struct connection_def NAME_connection`.
 * The build lists that folder.
 *
 * A session is a connection in use. It opens when first asked for and lasts for the check or the run, so a cache
 * serves later flows. Within a flow the order is: sql_before, the last check, the operators, the operators' prepare,
 * sql_after, the sessions' prepare, the sessions' commit, the operators' files, the operators' close, end_flow. */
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
};

/* The hooks are called from one thread, and are optional. Operators share a session from many. */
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
    /* Runs SQL steps inside the flow's transaction. */
    bool (*execute)(struct session *session, const char *sql, struct weir_error *error);
    bool (*prepare)(struct session *session, struct weir_error *error);
    /* Only a session that has written in this flow commits. */
    bool (*has_written)(const struct session *session);
    bool (*commit)(struct session *session, struct weir_error *error);
    /* After every flow: undoes whatever was not committed. */
    void (*end_flow)(struct session *session);
    /* Always called after open, even one that failed halfway. */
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

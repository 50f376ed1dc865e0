/* The hooks of a database's connection_def. Sessions that lead to one database share it, and so its transaction:
 * two would wait for each other's locks. */
#include "io/db/driver.h"

#include <stdlib.h>

static struct database *database_of(const struct session *session)
{
    const struct database_session *state = session->state;
    return state->database;
}

/* A session that shares another's database leaves the transaction to that one. */
static struct database *owned_database(const struct session *session)
{
    const struct database_session *state = session->state;
    return state->is_owner ? state->database : NULL;
}

/* Addresses that differ may lead to one database, which only its server can tell. */
static bool are_one_database(const struct database *known, struct database *fresh, bool *has_asked)
{
    const struct database_driver *driver = fresh->driver;
    if (known->driver != driver)
        return false;
    if (driver->same_address ? driver->same_address(known->address, fresh->address)
                             : strcmp(known->address, fresh->address) == 0)
        return true;
    if (!known->identity.text[0])
        return false;
    if (!*has_asked)
        driver->identify(fresh, &(struct weir_error){0});
    *has_asked = true;
    return strcmp(known->identity.text, fresh->identity.text) == 0;
}

/* Gives the database that an earlier session has, or else puts the fresh one in the ring. */
static struct database *find_shared(struct database *fresh)
{
    const struct session *earlier = fresh->session->earlier;
    while (earlier && !earlier->def->driver)
        earlier = earlier->earlier;
    fresh->run_id = earlier ? database_of(earlier)->run_id : arc4random() >> 1;
    if (!earlier)
        return fresh;
    struct database *first = database_of(earlier), *known = first;
    bool has_asked = false;
    while (!are_one_database(known, fresh, &has_asked)) {
        if ((known = known->sibling) == first) {
            fresh->sibling = first->sibling;
            return first->sibling = fresh;
        }
    }
    if (has_asked)
        fresh->driver->disconnect(fresh);
    return known;
}

struct database *database_create(const struct session *session, const char *address, struct weir_arena *arena)
{
    const struct database_driver *driver = session->def->driver;
    struct database *database = WEIR_ARENA_NEW(arena, struct database, 1);
    void *state = weir_arena_alloc(arena, 1, driver->state_size);
    if (!database || !state)
        return NULL;
    *database = (struct database){.driver = driver,
                                  .owner = session,
                                  .session = session,
                                  .address = address,
                                  .state = state,
                                  .sibling = database,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .quote = '"'};
    return database;
}

bool database_check_sql(const struct connection_def *def, const struct weir_plan *plan, const char *sql,
                        struct weir_arena *arena, struct weir_error *error)
{
    return database_mark_parameters(def->driver, plan, sql, arena, &(struct sql_statement){0}, error);
}

bool database_session_open(struct session *session, struct weir_error *error)
{
    struct database_session *state = session->state;
    const char *address = session->def->driver->locate(session, &session->arena, error);
    struct database *fresh = address ? database_create(session, address, &session->arena) : NULL;
    if (!fresh)
        return false;
    state->database = find_shared(fresh);
    state->is_owner = state->database == fresh;
    if (state->database->session->used_by)
        state->database->session = session;
    return true;
}

void database_end_reading(struct database *database)
{
    for (struct database_reader *reader = database->readers; reader; reader = reader->next) {
        subreaders_close(reader);
        database->driver->close_cursor(reader);
    }
}

bool database_session_execute(struct session *session, const char *sql, struct sql_result *result,
                              struct weir_error *error)
{
    struct database *database = database_of(session);
    const struct database_driver *driver = database->driver;
    struct weir_arena arena = {.memory = session->memory};
    struct sql_statement statement;
    pthread_mutex_lock(&database->lock);
    bool writes =
        !result || !driver->queries_only_read || !sql_check_query(driver->syntax, sql, &(struct weir_error){0});
    database->ran_sql |= writes;
    database->flow_started |= result != NULL; /* no flow will read after a task's SQL */
    database_end_reading(database);
    for (struct database *other = database->sibling; other != database; other = other->sibling)
        database_end_reading(other); /* it may be this one under another role, with readers that hold locks */
    bool done = sql_check_keeps_transaction(driver->syntax, sql, error) &&
                database_mark_parameters(driver, session->settings.plan, sql, &arena, &statement, error) &&
                (!writes || driver->begin_writing(database, error)) &&
                driver->execute(database, &statement, result, error);
    pthread_mutex_unlock(&database->lock);
    weir_arena_clear(&arena);
    return done;
}

bool database_session_prepare(struct session *session, struct weir_error *error)
{
    struct database *database = owned_database(session);
    return !database || database->driver->prepare(database, error);
}

bool database_session_has_written(const struct session *session)
{
    const struct database *database = owned_database(session);
    return database && (database->ran_sql || database->has_written);
}

bool database_session_end_task(struct session *session, bool succeeded, struct weir_error *error)
{
    struct database *database = database_of(session);
    database->ran_sql = true;
    database->flow_started = database->has_failed = false;
    return !database->driver->end_task || database->driver->end_task(database, succeeded, error);
}

const char *const standard_savepoints[SAVEPOINT_ACTIONS] = {"SAVEPOINT weir_rows", "ROLLBACK TO SAVEPOINT weir_rows",
                                                            "RELEASE SAVEPOINT weir_rows"};

bool database_session_savepoint(struct session *session, enum savepoint_action action, unsigned depth,
                                struct weir_error *error)
{
    struct database *database = database_of(session);
    const char *const *own = database->driver->savepoints ? database->driver->savepoints(database) : NULL;
    const char *sql = (own ? own : standard_savepoints)[action];
    return (!sql || database_run(database, weir_label_format("%s_%u", sql, depth).text, error)) &&
           (action != SAVEPOINT_UNDO || database_session_savepoint(session, SAVEPOINT_RELEASE, depth, error));
}

struct file *database_session_new_file(const struct session *session)
{
    const struct database *database = owned_database(session);
    return database && database->driver->new_file ? database->driver->new_file(database) : NULL;
}

bool database_session_mark_commit(struct session *session, struct commit_mark *mark, struct weir_error *error)
{
    struct database *database = database_of(session);
    mark->text = "";
    return !database->driver->mark_commit || database->driver->mark_commit(database, mark, &session->arena, error);
}

enum commit_state database_find_commit(const struct connection_def *def, struct sessions *sessions, const char *name,
                                       const char *mark, struct weir_error *error)
{
    return def->driver->find_commit ? def->driver->find_commit(sessions, name, mark, error) : COMMIT_UNKNOWN;
}

bool database_erase_trace(const struct connection_def *def, const char *trace)
{
    return !def->driver->erase_trace || def->driver->erase_trace(trace);
}

bool database_session_commit(struct session *session, struct weir_error *error)
{
    struct database *database = database_of(session);
    return database->driver->commit(database, error);
}

void database_session_close(struct session *session)
{
    struct database *database = database_of(session);
    if (!owned_database(session)) {
        if (database && database->session == session)
            database->session = database->owner;
        return;
    }
    database->driver->disconnect(database);
    struct database *before = database;
    while (before->sibling != database)
        before = before->sibling;
    before->sibling = database->sibling;
}

struct database *database_get(struct sessions *sessions, const char *connection, struct weir_error *error)
{
    const struct session *session = sessions_get(sessions, connection, error);
    if (session && !session->def->driver) {
        weir_fail_setting(error, "connection", "%s is a %s connection, not a database", connection,
                          session->def->type.name);
        return NULL;
    }
    return session ? database_of(session) : NULL;
}

bool database_is_stopping(const struct database *database)
{
    const atomic_bool *stopping = database->session->stopping;
    return stopping && atomic_load_explicit(stopping, memory_order_relaxed);
}

bool database_fail_flow(struct database *database, const struct weir_error *error)
{
    if (!database->has_failed)
        database->failure = *error;
    database->has_failed = true;
    return false;
}

bool database_start_flow(struct database *database, struct weir_error *error)
{
    if (database->has_failed) {
        *error = database->failure;
        return false;
    }
    if (database->flow_started)
        return true;
    database->flow_started = true;
    database->has_written |= database->writers != NULL;
    for (struct database_reader *reader = database->readers; reader; reader = reader->next)
        if (!reader_start_flow(reader, error))
            return database_fail_flow(database, error);
    for (struct database_writer *writer = database->writers; writer; writer = writer->next)
        if (!database->driver->start_inserter(writer, error))
            return database_fail_flow(database, error);
    return true;
}

bool database_fail_to_connect(struct database *database, struct weir_error *error)
{
    database->unreachable = error->message[0] != '\0';
    return database->unreachable && weir_fail_within(error, "cannot connect to %s", database->session->name);
}

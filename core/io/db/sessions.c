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
    state->arena.memory = session->memory;
    const char *address = session->def->driver->locate(session, &state->arena, error);
    struct database *fresh = address ? database_create(session, address, &state->arena) : NULL;
    if (!fresh)
        return false;
    state->database = find_shared(fresh);
    state->is_owner = state->database == fresh;
    return true;
}

void database_end_reading(struct database *database)
{
    for (struct database_reader *reader = database->readers; reader; reader = reader->next) {
        subreaders_close(reader);
        database->driver->close_cursor(reader);
    }
}

bool database_session_execute(struct session *session, const char *sql, struct weir_error *error)
{
    struct database *database = database_of(session);
    const struct database_driver *driver = database->driver;
    struct weir_arena arena = {.memory = session->memory};
    struct sql_statement statement;
    pthread_mutex_lock(&database->lock);
    database->ran_sql = true;
    database_end_reading(database);
    for (struct database *other = database->sibling; other != database; other = other->sibling)
        database_end_reading(other); /* it may be this one under another role, with readers that hold locks */
    bool done = sql_check_keeps_transaction(driver->syntax, sql, error) &&
                database_mark_parameters(driver, session->settings.plan, sql, &arena, &statement, error) &&
                driver->begin_writing(database, error) && driver->execute(database, &statement, error);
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
    return database && (database->ran_sql || database->writers);
}

bool database_session_commit(struct session *session, struct weir_error *error)
{
    struct database *database = database_of(session);
    return database->driver->commit(database, error);
}

void database_session_end_flow(struct session *session)
{
    struct database *database = owned_database(session);
    if (!database)
        return;
    database->driver->disconnect(database);
    database->ran_sql = database->flow_started = database->has_failed = false;
}

void database_session_close(struct session *session)
{
    struct database_session *state = session->state;
    database_session_end_flow(session);
    weir_arena_clear(&state->arena);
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

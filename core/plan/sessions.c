#include "plan/sessions.h"

#include "plan/registry.h"
#include "weir/edit.h"

#include <pthread.h>
#include <string.h>

struct sessions {
    struct session model;
    struct session *latest;
    bool contact_servers;
    struct sessions *of_run;   /* NULL unless these are a unit's */
    bool has_lock, has_filled; /* of the run's sessions */
    pthread_mutex_t lock;      /* a task has it from its first use of one to its end */
};

static const atomic_bool never_stopping;

struct sessions *sessions_create_like(const struct session *model, bool contact_servers)
{
    struct sessions *sessions = weir_alloc(model->memory, sizeof *sessions);
    if (sessions)
        *sessions =
            (struct sessions){.model = *model, .contact_servers = contact_servers, .lock = PTHREAD_MUTEX_INITIALIZER};
    return sessions;
}

struct sessions *sessions_create_for_unit(struct sessions *of_run)
{
    struct sessions *sessions = sessions_create_like(&of_run->model, true);
    if (sessions)
        sessions->of_run = of_run;
    return sessions;
}

struct sessions *sessions_create(struct weir_host *host, const struct weir_plan *plan, bool contact_servers)
{
    struct session model = {.settings.plan = plan, .host = host, .memory = &host->memory, .mode = WEIR_INSPECT};
    return sessions_create_like(&model, contact_servers);
}

/* Takes it off its list. */
static void session_close(struct session **link)
{
    struct session *session = *link;
    *link = session->earlier;
    if (session->state && session->def->close)
        session->def->close(session);
    weir_arena_clear(&session->arena);
    weir_free(session);
}

void sessions_free(struct sessions *sessions)
{
    while (sessions && sessions->latest)
        session_close(&sessions->latest);
    weir_free(sessions);
}

const struct connection_def *sessions_def(const struct sessions *sessions, const char *name)
{
    return plan_connection_def(sessions->model.settings.plan, name);
}

bool sessions_may_open(const struct sessions *sessions, const char *name)
{
    const struct connection_def *def = sessions_def(sessions, name);
    return !def || !def->on_server || sessions->contact_servers;
}

static struct session *session_create(const struct sessions *sessions, const struct connection_def *def,
                                      const char *name)
{
    struct session *session = weir_alloc(sessions->model.memory, sizeof *session);
    if (!session)
        return NULL;
    *session = sessions->model;
    struct settings *settings = &session->settings;
    settings->node = weir_node_get(weir_node_get(settings->plan->root, "connections"), name);
    settings->properties = def->type.properties;
    session->def = def;
    session->arena.memory = session->memory;
    session->name = weir_arena_text(&session->arena, name);
    session->key = weir_arena_text(&session->arena, settings->plan->path);
    WEIR_EACH (entry, settings->node->items, def->driver ? 0 : settings->node->count) {
        const char *value = entry->text && strchr(entry->text, '$')
                                ? setting_expanded(settings, entry->key, &session->arena, &(struct weir_error){0})
                                : NULL;
        if (value && session->key)
            session->key = weir_arena_format(&session->arena, "%s\n%s", session->key, value);
    }
    if (session->arena.exhausted)
        session_close(&session);
    return session;
}

static struct session *session_open(struct sessions *list, struct session *session, struct weir_error *error)
{
    session->earlier = list->latest;
    list->latest = session;
    session->state = weir_arena_alloc(&session->arena, 1, session->def->state_size);
    if (session->state && (!session->def->open || session->def->open(session, error)))
        return session;
    if (!error->property[0])
        strcpy(error->property, "connection");
    session_close(&list->latest);
    return NULL;
}

static bool lock_those_of_run(struct sessions *sessions, struct weir_error *error)
{
    enum { POLL_NANOSECONDS = 10000000 };
    while (!sessions->has_lock && pthread_mutex_trylock(&sessions->of_run->lock) != 0) {
        if (*sessions->model.stopping)
            return weir_fail(error, "cancelled");
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
    return sessions->has_lock = true;
}

static void unlock_those_of_run(struct sessions *sessions)
{
    if (sessions->has_lock)
        pthread_mutex_unlock(&sessions->of_run->lock);
    sessions->has_lock = false;
}

/* One whose settings have changed with a variable gives way. Takes `fresh`. */
static struct session *get_of_run(struct sessions *sessions, struct session *fresh, struct weir_error *error)
{
    if (!lock_those_of_run(sessions, error)) {
        session_close(&fresh);
        return NULL;
    }
    struct session **link = &sessions->of_run->latest;
    size_t project = strlen(fresh->settings.plan->path);
    while (*link && (strcmp((*link)->name, fresh->name) != 0 || strncmp((*link)->key, fresh->key, project) != 0))
        link = &(*link)->earlier;
    if (*link && strcmp((*link)->key, fresh->key) == 0) {
        (*link)->settings = fresh->settings;
        (*link)->stopping = fresh->stopping;
        session_close(&fresh);
        return *link;
    }
    if (*link)
        session_close(link);
    return session_open(sessions->of_run, fresh, error);
}

struct session *sessions_get(struct sessions *sessions, const char *name, struct weir_error *error)
{
    for (struct session *session = sessions->latest; session; session = session->earlier)
        if (!session->used_by && strcmp(session->name, name) == 0)
            return session;
    const struct connection_def *def = sessions_def(sessions, name);
    if (!def || !sessions_may_open(sessions, name)) {
        weir_fail(error,
                  def ? "the connection %s is to a server, which a check does not contact"
                      : "there is no connection named %s",
                  name);
        return NULL;
    }
    struct session *session = session_create(sessions, def, name);
    return session ? (sessions->of_run && !def->driver ? get_of_run : session_open)(sessions, session, error) : NULL;
}

void sql_result_start(struct sql_result *result)
{
    if (result->keeps_first && result->rows)
        return;
    weir_arena_clear(&result->arena);
    *result = (struct sql_result){.arena = result->arena, .keeps_first = result->keeps_first};
}

bool sql_result_add(struct sql_result *result, const char *name, const char *value)
{
    struct weir_arena *arena = &result->arena;
    if (name && WEIR_ARENA_EXTEND(arena, result->cells, result->count))
        result->cells[result->count++] = (struct weir_parameter){.name = weir_arena_text(arena, name),
                                                                 .value = value ? weir_arena_text(arena, value) : NULL};
    return name && !arena->exhausted;
}

bool sessions_run_sql(struct sessions *sessions, const struct weir_node *flow, const char *key,
                      struct weir_error *error)
{
    const struct weir_node *steps = weir_node_get(flow, key);
    for (size_t i = 0; steps && sessions->model.mode != WEIR_INSPECT && i < steps->count; i++) {
        const struct weir_node *step = &steps->items[i];
        struct session *session = sessions_get(sessions, step->key, error);
        if (!session || !session->def->execute(session, step->text, NULL, error))
            return weir_fail_within(error, "%s:%u: %s", sessions->model.settings.plan->path, step->line, key);
    }
    return true;
}

bool sessions_prepare(struct sessions *sessions, struct weir_error *error)
{
    for (struct session *session = sessions->latest; session; session = session->earlier)
        if (session->def->prepare && !session->def->prepare(session, error))
            return weir_fail_within(error, "%s", session->name);
    return true;
}

struct session *sessions_latest(const struct sessions *sessions)
{
    return sessions->latest;
}

void sessions_begin_task(struct sessions *sessions, const struct weir_plan *plan, const atomic_bool *stopping)
{
    sessions->model.settings.plan = plan;
    sessions->model.stopping = stopping;
}

static bool has_written(const struct session *session)
{
    return session->def->has_written && session->def->has_written(session);
}

/* Its task's plan is about to go. */
static bool keep_settings(struct session *session)
{
    struct settings *settings = &session->settings;
    settings->node = weir_value_copy(&session->arena, settings->node);
    settings->plan = plan_copy_variables(settings->plan, &session->arena);
    return settings->node && settings->plan;
}

bool sessions_end_task(struct sessions *sessions, unsigned depth)
{
    sessions->model.stopping = &never_stopping;
    for (struct session *session = sessions->has_lock ? sessions->of_run->latest : NULL; session;
         session = session->earlier) {
        if (!has_written(session))
            continue;
        session->def->end_task(session, true, &(struct weir_error){0});
        sessions->has_filled = true;
        session->used_by = sessions;
        session->depth = depth;
    }
    unlock_those_of_run(sessions);
    bool kept = true;
    for (struct session **link = &sessions->latest, *session; (session = *link);) {
        bool is_new = !session->used_by;
        session->stopping = &never_stopping;
        if (is_new && !(has_written(session) && (kept = kept && keep_settings(session)))) {
            session_close(link);
            continue;
        }
        session->used_by = sessions;
        session->depth = is_new ? depth : session->depth;
        link = &session->earlier;
    }
    return kept;
}

/* Of those that began writing in the unit at this depth, or inside it. */
static void close_or_pass_up(struct sessions *sessions, struct sessions *list, enum savepoint_action action,
                             unsigned depth)
{
    for (struct session **link = &list->latest, *session; (session = *link);) {
        bool is_inside = session->used_by == sessions && session->depth >= depth;
        if (is_inside && action == SAVEPOINT_UNDO) {
            session_close(link);
            continue;
        }
        session->depth = is_inside && depth ? depth - 1 : session->depth;
        session->used_by = is_inside && !depth ? NULL : session->used_by;
        link = &session->earlier;
    }
}

bool sessions_savepoint(struct sessions *sessions, enum savepoint_action action, unsigned depth,
                        struct weir_error *error)
{
    bool done = true;
    for (struct session *session = sessions->latest; done && session; session = session->earlier)
        if (session->depth < depth && !session->def->savepoint(session, action, depth, error))
            done = weir_fail_within(error, "%s", session->name);
    if (action == SAVEPOINT_SET || (!done && action == SAVEPOINT_RELEASE))
        return done;
    close_or_pass_up(sessions, sessions, action, depth);
    if (sessions->has_filled && lock_those_of_run(sessions, error))
        close_or_pass_up(sessions, sessions->of_run, action, depth);
    unlock_those_of_run(sessions);
    return done;
}

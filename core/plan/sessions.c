#include "plan/sessions.h"

#include "plan/registry.h"

#include <string.h>

struct sessions {
    struct session model;
    struct session *latest;
    bool contact_servers;
};

struct sessions *sessions_create_like(const struct session *model, bool contact_servers)
{
    struct sessions *sessions = weir_alloc(model->memory, sizeof *sessions);
    if (sessions)
        *sessions = (struct sessions){.model = *model, .contact_servers = contact_servers};
    return sessions;
}

struct sessions *sessions_create(struct weir_host *host, const struct weir_plan *plan, bool contact_servers)
{
    struct session model = {.settings.plan = plan, .host = host, .memory = &host->memory, .mode = WEIR_INSPECT};
    return sessions_create_like(&model, contact_servers);
}

static void session_free(struct session *session)
{
    if (session->state && session->def->close)
        session->def->close(session);
    weir_free(session->state);
    weir_free(session);
}

void sessions_free(struct sessions *sessions)
{
    for (struct session *session = sessions ? sessions->latest : NULL, *earlier; session; session = earlier) {
        earlier = session->earlier;
        session_free(session);
    }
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

struct session *sessions_get(struct sessions *sessions, const char *name, struct weir_error *error)
{
    for (struct session *session = sessions->latest; session; session = session->earlier)
        if (strcmp(session->name, name) == 0)
            return session;
    const struct connection_def *def = sessions_def(sessions, name);
    if (!def || !sessions_may_open(sessions, name)) {
        weir_fail(error,
                  def ? "the connection %s is to a server, which a check does not contact"
                      : "there is no connection named %s",
                  name);
        return NULL;
    }
    struct session *session = weir_alloc(sessions->model.memory, sizeof *session);
    if (!session)
        return NULL;
    *session = sessions->model;
    session->settings.node = weir_node_get(weir_node_get(session->settings.plan->root, "connections"), name);
    session->settings.properties = def->type.properties;
    session->name = session->settings.node->key;
    session->def = def;
    session->earlier = sessions->latest;
    session->state = weir_alloc_zeroed(session->memory, 1, def->state_size);
    if (session->state && (!def->open || def->open(session, error)))
        return sessions->latest = session;
    session_free(session);
    return NULL;
}

bool sessions_run_sql(struct sessions *sessions, const struct weir_node *flow, const char *key,
                      struct weir_error *error)
{
    const struct weir_node *steps = weir_node_get(flow, key);
    for (size_t i = 0; steps && sessions->model.mode != WEIR_INSPECT && i < steps->count; i++) {
        const struct weir_node *step = &steps->items[i];
        struct session *session = sessions_get(sessions, step->key, error);
        if (!session || !session->def->execute(session, step->text, error))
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

void sessions_end_flow(struct sessions *sessions)
{
    for (struct session *session = sessions->latest; session; session = session->earlier)
        if (session->def->end_flow)
            session->def->end_flow(session);
}

#include "io/db/postgres/postgres.h"

#include "io/db/library.h"
#include "io/db/secrets.h"

#include <ctype.h>
#include <stdlib.h>

#define LIBPQ_ENTRY(name) {#name, offsetof(struct libpq, name)},

static const struct library_function functions[] = {LIBPQ_FUNCTIONS(LIBPQ_ENTRY)};
static const struct library libpq = {"libpq.so.5", "libpq5", functions, WEIR_COUNT(functions)};

enum { LOGIN_URL, LOGIN_HOST, LOGIN_PORT, LOGIN_DATABASE, LOGIN_USER, LOGIN_PASSWORD, LOGIN_PARTS };

static void write_password(struct weir_text *text, const char *secret, char before, bool in_url)
{
    (void)before;
    for (; *secret; secret++) {
        if (in_url) {
            weir_text_format(text, "%%%02x", (unsigned char)*secret);
            continue;
        }
        weir_text_add(text, isalnum((unsigned char)*secret) ? "" : "\\");
        weir_text_append(text, secret, 1);
    }
}

static bool read_login(const struct session *session, struct weir_arena *arena, const char **login,
                       struct weir_error *error)
{
    static const char *const keys[] = {"url", "host", "port", "database", "user", "password"};
    login[LOGIN_URL] = secrets_expand(&session->settings, keys[LOGIN_URL], write_password, arena, error);
    for (size_t i = 1; i < LOGIN_PARTS; i++)
        login[i] = login[i - 1] ? setting_expanded(&session->settings, keys[i], arena, error) : NULL;
    return login[LOGIN_PASSWORD] != NULL;
}

const char *postgres_locate(const struct session *session, struct weir_arena *arena, struct weir_error *error)
{
    const char *login[LOGIN_PARTS];
    if (!read_login(session, arena, login, error))
        return NULL;
    return weir_arena_format(arena, "%s\n%s\n%s\n%s\n%s", login[LOGIN_URL], login[LOGIN_HOST], login[LOGIN_PORT],
                             login[LOGIN_DATABASE], login[LOGIN_USER]);
}

/* libpq would quote a url that it cannot read. And a password with a bare @ or / in it spills into the host, port
 * or database, which its messages name. */
static bool check_url(const struct libpq *pq, const char *url, bool *has_timeout, struct weir_error *error)
{
    PQconninfoOption *options = pq->PQconninfoParse(url, NULL);
    bool is_sound = options != NULL, is_url = strstr(url, "://") != NULL;
    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        bool is_place = is_among(option->keyword, " host port dbname ");
        if (is_url && is_place && option->val && *option->val && strchr(option->val + 1, '@'))
            is_sound = false;
        *has_timeout |= option->val && strcmp(option->keyword, "connect_timeout") == 0;
    }
    pq->PQconninfoFree(options);
    return is_sound || weir_fail(error, "its url is not of the form postgresql://user@host/database or key=value; in a "
                                        "password there, write @ as %%40, / as %%2F and %% as %%25");
}

static void drop_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

static bool log_in(struct postgres_channel *channel, const char **login, struct weir_error *error)
{
    const struct libpq *pq = channel->pq;
    bool has_timeout = getenv("PGCONNECT_TIMEOUT") != NULL;
    if (!check_url(pq, login[LOGIN_URL], &has_timeout, error))
        return false;
    /* Only the first dbname that is not empty is read as a connection string; later keys override it. */
    const char *url = *login[LOGIN_URL] ? login[LOGIN_URL] : "fallback_application_name=weir";
    const char *keys[] = {"dbname",
                          "host",
                          "port",
                          "dbname",
                          "user",
                          "password",
                          "connect_timeout",
                          "client_encoding",
                          "fallback_application_name",
                          NULL};
    const char *values[] = {url,
                            login[LOGIN_HOST],
                            login[LOGIN_PORT],
                            login[LOGIN_DATABASE],
                            login[LOGIN_USER],
                            login[LOGIN_PASSWORD],
                            has_timeout ? "" : "10",
                            "UTF8",
                            "weir",
                            NULL};
    channel->connection = pq->PQconnectdbParams(keys, values, 1);
    if (pq->PQstatus(channel->connection) != CONNECTION_OK) {
        weir_fail(error, "%s", pq->PQerrorMessage(channel->connection));
        secrets_hide(error, url, login[LOGIN_PASSWORD]);
        error_flatten(error);
        return false;
    }
    pq->PQsetNoticeProcessor(channel->connection, drop_notice, NULL);
    return pq->PQsetnonblocking(channel->connection, 1) == 0 || channel_fail(channel, error);
}

static bool connect_channel(struct postgres_channel *channel, struct weir_error *error)
{
    const struct session *session = channel->database->session;
    struct weir_arena arena = {.memory = session->memory};
    const char *login[LOGIN_PARTS];
    bool opened = read_login(session, &arena, login, error) && log_in(channel, login, error);
    weir_arena_clear(&arena);
    return opened;
}

/* Before any setting is changed. A server that only speaks PostgreSQL's protocol may be unable to tell. */
static void learn_identity(struct postgres_channel *channel)
{
    static const char sql[] =
        "SELECT md5(ROW(extract(epoch FROM pg_postmaster_start_time()), current_setting('port'), current_database(), "
        "session_user, current_user, ARRAY(SELECT ROW(name, setting) FROM pg_settings WHERE source = 'client' "
        "AND name <> 'application_name' ORDER BY name))::text)";
    struct database *database = channel->database;
    struct weir_arena arena = {.memory = database->session->memory};
    struct database_answer identity = {0};
    if (channel_ask(channel, sql, &arena, &identity, &(struct weir_error){0}) && identity.count)
        database->identity = weir_label_format("%s", identity.cells[0]);
    weir_arena_clear(&arena);
    const char *zone = channel->pq->PQparameterStatus(channel->connection, "TimeZone");
    if (zone && !is_among(zone, " UTC Etc/UTC GMT Etc/GMT "))
        postgres_link_of(database)->zone = weir_label_format("%s", zone);
}

bool channel_open(struct postgres_channel *channel, struct database *database, struct weir_error *error)
{
    struct postgres_link *link = postgres_link_of(database);
    *channel = (struct postgres_channel){.database = database, .pq = &link->pq};
    if ((link->pq.PQtransactionStatus || library_load(&libpq, &link->pq, error)) && connect_channel(channel, error)) {
        if (channel == &link->main) {
            learn_identity(channel);
            const char *encoding = link->pq.PQparameterStatus(channel->connection, "server_encoding");
            database->lacks_utf8 = encoding && strcmp(encoding, "UTF8") != 0;
        }
        channel_run(channel, weir_label_format(POSTGRES_LOCK_RUN_ID, database->run_id).text, &(struct weir_error){0});
        if (channel_run(channel, POSTGRES_FORMATS, error))
            return true;
    }
    channel_close(channel);
    return database_fail_to_connect(database, error);
}

/* The server sees no deadlock here: the connection with the lock is idle, and would be until the flow ended. The wait
 * may lead there through other programs' connections. */
bool channel_check_wait(const struct postgres_channel *channel, struct weir_error *error)
{
    struct postgres_channel monitor = {.database = channel->database, .pq = channel->pq, .is_monitor = true};
    struct weir_arena arena = {.memory = channel->database->session->memory};
    struct database_answer locked = {0};
    struct weir_error ignored;
    int waiter = channel->pq->PQbackendPID(channel->connection);
    const char *sql = weir_arena_format(
        &arena,
        "WITH RECURSIVE holders(pid) AS (SELECT unnest(pg_blocking_pids(%d)) "
        "UNION SELECT unnest(pg_blocking_pids(pid)) FROM holders) "
        "SELECT coalesce('table ' || relation::regclass, 'a row') FROM pg_locks WHERE pid = %d AND NOT granted "
        "AND EXISTS (SELECT FROM pg_locks JOIN holders USING (pid) WHERE pid <> %d AND locktype = 'advisory' "
        "AND classid = " POSTGRES_RUN_CLASS " AND objid = %u)",
        waiter, waiter, waiter, channel->database->run_id);
    bool is_stuck =
        connect_channel(&monitor, &ignored) && channel_ask(&monitor, sql, &arena, &locked, &ignored) && locked.count;
    channel_close(&monitor);
    if (is_stuck)
        weir_fail(error,
                  "%s would wait for ever for %s, which this flow has locked on another of its connections; reach it "
                  "through one connection and role, keep TRUNCATE and ALTER to sql_before and sql_after, or split the "
                  "flow in two",
                  channel->database->session->name, locked.cells[0]);
    weir_arena_clear(&arena);
    return !is_stuck;
}

void channel_cancel(struct postgres_channel *channel)
{
    const struct libpq *pq = channel->pq;
    if (pq->PQtransactionStatus(channel->connection) != PQTRANS_ACTIVE)
        return;
    char ignored[256];
    PGcancel *cancel = pq->PQgetCancel(channel->connection);
    if (cancel)
        pq->PQcancel(cancel, ignored, sizeof ignored);
    pq->PQfreeCancel(cancel);
}

/* A busy server would not notice the closing until its statement ended, and would hold its locks until then. */
void channel_close(struct postgres_channel *channel)
{
    if (!channel->connection)
        return;
    channel_cancel(channel);
    channel->pq->PQfinish(channel->connection);
    channel->connection = NULL;
}

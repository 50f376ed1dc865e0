#include "database/postgres/postgres.h"

#include "database/library.h"
#include "database/secrets.h"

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
        bool is_place = strstr(" host port dbname ", weir_label_format(" %s ", option->keyword).text) != NULL;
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

bool channel_open(struct postgres_channel *channel, struct database *database, struct weir_error *error)
{
    struct libpq *pq = &postgres_link_of(database)->pq;
    struct weir_arena arena = {.memory = database->session->memory};
    const char *login[LOGIN_PARTS];
    *channel = (struct postgres_channel){.database = database, .pq = pq};
    bool opened = (pq->PQtransactionStatus || library_load(&libpq, pq, error)) &&
                  read_login(database->session, &arena, login, error) && log_in(channel, login, error) &&
                  channel_run(channel, POSTGRES_FORMATS, error);
    weir_arena_clear(&arena);
    if (opened)
        return true;
    channel_close(channel);
    database->unreachable = error->message[0] != '\0';
    return database->unreachable && weir_fail_within(error, "cannot connect to %s", database->session->name);
}

void channel_close(struct postgres_channel *channel)
{
    const struct libpq *pq = channel->pq;
    if (!channel->connection)
        return;
    /* A busy server would not notice the closing until its statement ended, and would hold its locks until then. */
    if (pq->PQtransactionStatus(channel->connection) == PQTRANS_ACTIVE) {
        char ignored[256];
        PGcancel *cancel = pq->PQgetCancel(channel->connection);
        if (cancel)
            pq->PQcancel(cancel, ignored, sizeof ignored);
        pq->PQfreeCancel(cancel);
    }
    pq->PQfinish(channel->connection);
    channel->connection = NULL;
}

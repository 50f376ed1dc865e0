#include "io/db/secrets.h"
#include "io/db/sqlserver/sqlserver.h"

#include <unistd.h>

const char *sqlserver_locate(const struct session *session, struct weir_arena *arena, struct weir_error *error)
{
    struct tsql_login login;
    if (!tsql_read_login(&session->settings, arena, &login, error))
        return NULL;
    const char *parts[] = {login.host,
                           login.port       ? login.port
                           : login.instance ? login.instance
                                            : "1433",
                           login.database, login.uses_kerberos ? NULL : login.user,
                           tsql_encryption_names[login.encryption]};
    struct weir_text address = {.memory = arena->memory};
    WEIR_EACH (part, parts, WEIR_COUNT(parts))
        weir_text_add_quoted(&address, *part ? *part : "", '"');
    return weir_text_finish(&address, arena);
}

struct tds_relay *relay_of(const struct database *database, SQLHDBC connection)
{
    struct tds_relay *relay = sqlserver_link_of(database)->relays;
    while (relay && relay->connection != connection)
        relay = relay->next;
    return relay;
}

static const char *attributes_for(const struct tsql_login *login, unsigned port, struct weir_arena *arena,
                                  struct weir_error *error)
{
    const struct {
        const char *key, *value;
    } pairs[] = {{"Database", login->database},
                 {"UID", login->uses_kerberos ? NULL : login->user},
                 {"PWD", login->uses_kerberos ? NULL : login->password},
                 {"ServerSPN", login->spn},
                 {"ApplicationIntent", login->is_read_only ? "ReadOnly" : NULL}};
    struct weir_text text = {.memory = arena->memory};
    weir_text_format(&text, "Server=127.0.0.1;Port=%u;TDS_Version=7.4;Encryption=off;ClientCharset=UTF-8;", port);
    weir_text_add(&text, "PacketSize=16000;APP=weir;");
    for (size_t i = 0; i < WEIR_COUNT(pairs); i++) {
        const char *value = pairs[i].value;
        if (value && strstr(value, "};"))
            text.failed = !weir_fail(error, "FreeTDS cannot take a name or password that has \"};\" in it");
        if (value)
            weir_text_format(&text, strchr(value, ';') || *value == '{' ? "%s={%s};" : "%s=%s;", pairs[i].key, value);
    }
    return weir_text_finish(&text, arena);
}

static bool is_override(const char *variable)
{
    return weir_starts_with(variable, "TDSHOST=") || weir_starts_with(variable, "TDSPORT=") ||
           weir_starts_with(variable, "TDSVER=");
}

/* FreeTDS puts some variables before what it is told, so it is shown an environment without them. Other threads may
 * read either one meanwhile. */
static bool connect_unswayed(struct database *database, struct tds_relay *relay, const char *attributes,
                             struct weir_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    char **whole = environ;
    size_t count = 0, kept = 0;
    while (whole && whole[count])
        count++;
    char **others = WEIR_ARENA_NEW(&relay->arena, char *, count + 1);
    for (size_t i = 0; others && i < count; i++)
        if (!is_override(whole[i]))
            others[kept++] = whole[i];
    if (others && kept < count)
        environ = others;
    else
        pthread_mutex_unlock(&lock);
    bool done = others && odbc_log_in(database, relay->connection, attributes, error);
    if (others && kept < count) {
        environ = whole;
        pthread_mutex_unlock(&lock);
    }
    return done;
}

static bool log_in_through(struct database *database, struct tds_relay *relay, struct tsql_login *login,
                           struct weir_error *error)
{
    if (!tds_open(&relay->server, login, relay->packet, &relay->arena, error) || !relay_start(relay, error))
        return false;
    const char *attributes = attributes_for(login, relay->port, &relay->arena, error);
    if (attributes && connect_unswayed(database, relay, attributes, error))
        return true;
    relay_stop(relay);
    secrets_hide(error, "", login->password ? login->password : "");
    return login->uses_kerberos && error->message[0] &&
           weir_fail_within(error, "Kerberos needs a ticket from kinit, and a server that is registered as %s",
                            login->spn);
}

bool sqlserver_log_in(struct database *database, SQLHDBC connection, struct weir_error *error)
{
    struct sqlserver_link *link = database->state;
    struct weir_memory *memory = database->session->memory;
    struct tds_relay *relay = weir_alloc(memory, sizeof *relay);
    struct tsql_login login;
    if (!relay)
        return false;
    *relay = (struct tds_relay){
        .connection = connection, .server.socket = -1, .listener = -1, .arena.memory = memory, .next = link->relays};
    link->relays = relay;
    if (!tsql_read_login(&database->session->settings, &relay->arena, &login, error))
        return false;
    bool done = log_in_through(database, relay, &login, error);
    if (done || !relay->route_port)
        return done;
    /* Azure's gateway and a group's listener send the client on, once. */
    *error = (struct weir_error){0};
    login.host = weir_arena_copy(&relay->arena, relay->route_host, strcspn(relay->route_host, "\\"));
    login.port = weir_arena_format(&relay->arena, "%u", relay->route_port);
    login.spn = NULL;
    relay->packet_size = relay->route_port = 0;
    return login.host && login.port && log_in_through(database, relay, &login, error);
}

void sqlserver_log_out(struct database *database, SQLHDBC connection)
{
    struct tds_relay *relay = relay_of(database, connection), **place = &sqlserver_link_of(database)->relays;
    if (!relay)
        return;
    while (*place != relay)
        place = &(*place)->next;
    *place = relay->next;
    relay_stop(relay);
    weir_arena_clear(&relay->arena);
    weir_free(relay);
}

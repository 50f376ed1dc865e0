#include "io/db/tsql/login.h"

#include "io/db/secrets.h"
#include "io/db/servers.h"
#include "project/connection_string.h"

#include <ctype.h>
#include <strings.h>

const char *const tsql_encryption_names[] = {[ENCRYPTION_VERIFY] = "verify",
                                             [ENCRYPTION_STRICT] = "strict",
                                             [ENCRYPTION_TRUST] = "trust",
                                             [ENCRYPTION_OPTIONAL] = "optional",
                                             NULL};

/* They tune a client, and change neither where it connects nor what it reads. */
static const char harmless_keys[] =
    " provider driver persistsecurityinfo applicationname app workstationid wsid autotranslate packetsize pooling "
    "minpoolsize maxpoolsize connectionlifetime loadbalancetimeout poolblockingperiod enlist connectionreset "
    "connecttimeout connectiontimeout timeout commandtimeout generaltimeout connectretrycount connectretryinterval "
    "multipleactiveresultsets marsconnection mars_connection multisubnetfailover transparentnetworkipresolution "
    "networklibrary network net asynchronousprocessing oledbservices useprocedureforprepare "
    "tagwithcolumncollationwhenpossible datatypecompatibility typesystemversion ipaddresspreference ";

/* In lower case, and without spaces. */
static struct weir_label squeezed(const char *text)
{
    struct weir_label label = {0};
    for (size_t length = 0; *text && length < sizeof label.text / 2; text++)
        if (*text != ' ')
            label.text[length++] = (char)tolower((unsigned char)*text);
    return label;
}

/* Takes tcp:host\instance,port. */
static bool split_server(const char *server, struct weir_arena *arena, struct tsql_login *login)
{
    char *host = weir_arena_text(arena, server + (strncasecmp(server, "tcp:", 4) == 0 ? 4 : 0));
    if (!host)
        return false;
    char *comma = strchr(host, ','), *slash = strchr(host, '\\');
    login->port = comma ? comma + 1 + strspn(comma + 1, " ") : login->port;
    login->instance = slash ? slash + 1 : login->instance;
    if (comma)
        *comma = '\0';
    host[strcspn(host, "\\ ")] = '\0';
    login->host = is_among(squeezed(host).text, " . (local) ") ? "localhost" : host;
    return true;
}

static const char **text_for(struct tsql_login *login, const char *key)
{
    return is_among(key, " initialcatalog database ")    ? &login->database
           : is_among(key, " userid uid user username ") ? &login->user
           : is_among(key, " password pwd ")             ? &login->password
           : is_among(key, " hostnameincertificate ")    ? &login->certificate_name
           : is_among(key, " servercertificate ")        ? &login->ca_file
           : is_among(key, " serverspn ")                ? &login->spn
                                                         : NULL;
}

bool tsql_read_connection_string(const char *text, struct weir_arena *arena, struct tsql_login *login,
                                 struct weir_error *error)
{
    bool is_understood = true, trusts = false;
    for (struct connection_pair pair; connection_string_next(arena, &text, &pair);) {
        struct weir_label key = squeezed(pair.key), value = squeezed(pair.value);
        bool is_on = is_among(value.text, " true yes sspi mandatory ");
        bool is_bool = is_on || is_among(value.text, " false no optional ");
        if (!*pair.value || is_among(key.text, harmless_keys))
            continue;
        if (text_for(login, key.text))
            *text_for(login, key.text) = pair.value;
        else if (is_among(key.text, " datasource server address addr networkaddress "))
            split_server(pair.value, arena, login);
        else if (is_bool && is_among(key.text, " integratedsecurity trusted_connection "))
            login->uses_kerberos = is_on;
        else if (is_bool && is_among(key.text, " trustservercertificate "))
            trusts = is_on;
        else if ((is_bool || is_among(value.text, " strict ")) && is_among(key.text, " encrypt useencryptionfordata "))
            login->encryption = is_on ? ENCRYPTION_VERIFY : is_bool ? ENCRYPTION_OPTIONAL : ENCRYPTION_STRICT;
        else if (is_among(key.text, " applicationintent ") && is_among(value.text, " readonly readwrite "))
            login->is_read_only = is_among(value.text, " readonly ");
        else if (is_understood && !(is_among(key.text, " authentication ") && is_among(value.text, " sqlpassword ")))
            is_understood = weir_fail_setting(error, "connection_string",
                                              "weir cannot follow the connection string's %s; check how it and its "
                                              "value are spelt, or take it out",
                                              weir_excerpt(pair.key, strlen(pair.key)).text);
    }
    if (trusts && login->encryption == ENCRYPTION_VERIFY)
        login->encryption = ENCRYPTION_TRUST;
    return is_understood && !arena->exhausted;
}

static void write_password(struct weir_text *text, const char *password, char before, bool in_url)
{
    (void)in_url;
    bool is_quoted = strchr("\"'{", before);
    char closing = before == '{' ? '}' : is_quoted ? before : '"';
    weir_text_add(text, is_quoted ? "" : "\"");
    for (; *password; password++)
        weir_text_append(text, (char[]){*password, *password}, *password == closing ? 2 : 1);
    weir_text_add(text, is_quoted ? "" : "\"");
}

static bool check_login(const struct tsql_login *login, struct weir_error *error)
{
    int64_t port;
    if (!login->host || !*login->host)
        return weir_fail_setting(error, "host", "set host, or a connection_string that names the server");
    if (*login->host == '(' || strncasecmp(login->host, "np:", 3) == 0 || strncasecmp(login->host, "lpc:", 4) == 0)
        return weir_fail_setting(error, "host", "weir reaches SQL Server by TCP only, and %s is no host", login->host);
    if (login->port && !(text_as_int(login->port, &port) && port > 0 && port <= UINT16_MAX))
        return weir_fail_setting(error, "port", "%s is no port", weir_excerpt(login->port, strlen(login->port)).text);
    return login->uses_kerberos || login->user ||
           weir_fail_setting(error, "user", "set user and password, or kerberos: true for a Windows login");
}

bool tsql_read_login(const struct settings *settings, struct weir_arena *arena, struct tsql_login *login,
                     struct weir_error *error)
{
    const struct {
        const char *key, **text;
    } texts[] = {{"port", &login->port},
                 {"instance", &login->instance},
                 {"database", &login->database},
                 {"user", &login->user},
                 {"password", &login->password},
                 {"spn", &login->spn},
                 {"certificate_name", &login->certificate_name}};
    *login = (struct tsql_login){0};
    const char *text = secrets_expand(settings, "connection_string", write_password, arena, error);
    if (!text || !tsql_read_connection_string(text, arena, login, error) ||
        !(text = setting_expanded(settings, "host", arena, error)) || (*text && !split_server(text, arena, login)))
        return false;
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) {
        if (!(text = setting_expanded(settings, texts[i].key, arena, error)))
            return false;
        *texts[i].text = *text ? text : *texts[i].text;
    }
    if (setting_node(settings, "encryption"))
        login->encryption = setting_choice(settings, "encryption");
    if (setting_node(settings, "kerberos"))
        login->uses_kerberos = setting_bool(settings, "kerberos");
    return (!setting_node(settings, "ca_file") || (login->ca_file = setting_path(settings, "ca_file", arena, error))) &&
           check_login(login, error);
}

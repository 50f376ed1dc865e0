#include "database/odbc/odbc.h"

#include "database/library.h"
#include "database/secrets.h"

#include <time.h>

#define ODBC_ENTRY(name) {#name, offsetof(struct odbc_library, name)},

static const struct library_function functions[] = {ODBC_FUNCTIONS(ODBC_ENTRY)};
static const struct library unix_odbc = {"libodbc.so.2", "libodbc2", functions, WEIR_COUNT(functions)};

enum { LOGIN_SECONDS = 10, WATCH_NANOSECONDS = 50000000, NANOSECONDS = 1000000000 };

/* Some drivers take braces for part of the value, so they are added only where they are needed. */
static void write_value(struct weir_text *text, const char *value, char before, bool in_url)
{
    (void)in_url;
    bool needs_braces = before != '{' && strpbrk(value, ";{} ");
    weir_text_add(text, needs_braces ? "{" : "");
    for (; *value; value++)
        weir_text_append(text, *value == '}' ? "}}" : value, *value == '}' ? 2 : 1);
    weir_text_add(text, needs_braces ? "}" : "");
}

const char *odbc_locate(const struct session *session, struct weir_arena *arena, struct weir_error *error)
{
    static const struct {
        const char *key, *attribute;
    } extras[] = {{"user", "UID"}, {"password", "PWD"}};
    const char *value = secrets_expand(&session->settings, "connection_string", write_value, arena, error);
    struct weir_text text = {.memory = arena->memory};
    weir_text_add(&text, value ? value : "");
    for (size_t i = 0; value && i < WEIR_COUNT(extras); i++) {
        value = setting_expanded(&session->settings, extras[i].key, arena, error);
        if (value && *value) {
            bool is_ended = !text.length || text.bytes[text.length - 1] == ';';
            weir_text_format(&text, "%s%s=", is_ended ? "" : ";", extras[i].attribute);
            write_value(&text, value, '=', false);
        }
    }
    text.failed |= !value;
    return weir_text_finish(&text, arena);
}

static void *watch_for_stop(void *context)
{
    struct database *database = context;
    struct odbc_link *link = odbc_link_of(database);
    pthread_mutex_lock(&link->watch.lock);
    while (!link->watch.ends) {
        if (link->watch.running && database_is_stopping(database))
            link->api.SQLCancel(link->watch.running);
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + WATCH_NANOSECONDS) / NANOSECONDS;
        until.tv_nsec = (until.tv_nsec + WATCH_NANOSECONDS) % NANOSECONDS;
        pthread_cond_timedwait(&link->watch.ending, &link->watch.lock, &until);
    }
    pthread_mutex_unlock(&link->watch.lock);
    return NULL;
}

void odbc_watch(struct database *database, SQLHSTMT statement)
{
    struct odbc_watch *watch = &odbc_link_of(database)->watch;
    pthread_mutex_lock(&watch->lock);
    watch->running = statement;
    pthread_mutex_unlock(&watch->lock);
}

static bool start_environment(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    if (link->environment)
        return true;
    if (!library_load(&unix_odbc, &link->api, error) ||
        !SQL_SUCCEEDED(link->api.SQLAllocHandle(SQL_HANDLE_ENV, NULL, &link->environment)))
        return false;
    link->api.SQLSetEnvAttr(link->environment, SQL_ATTR_ODBC_VERSION, odbc_number(SQL_OV_ODBC3), 0);
    link->watch = (struct odbc_watch){.lock = PTHREAD_MUTEX_INITIALIZER, .ending = PTHREAD_COND_INITIALIZER};
    link->watch.started =
        database->session->stopping && pthread_create(&link->watch.thread, NULL, watch_for_stop, database) == 0;
    return true;
}

static bool log_in(struct database *database, SQLHDBC connection, struct weir_error *error)
{
    const struct odbc_library *api = &odbc_link_of(database)->api;
    struct weir_arena arena = {.memory = database->session->memory};
    SQLWCHAR *text = wide_copy(&arena, database->address);
    const char *password = setting_expanded(&database->session->settings, "password", &arena, error);
    bool done = text && password;
    if (done) {
        api->SQLSetConnectAttrW(connection, SQL_ATTR_LOGIN_TIMEOUT, odbc_number(LOGIN_SECONDS), 0);
        SQLRETURN status = api->SQLDriverConnectW(connection, NULL, text, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT);
        done = odbc_check(database, status, SQL_HANDLE_DBC, connection, error);
        if (!done)
            secrets_hide(error, database->address, password);
    }
    weir_arena_clear(&arena);
    return done;
}

SQLHDBC odbc_connect(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    SQLHDBC connection = NULL;
    if (start_environment(database, error) &&
        SQL_SUCCEEDED(link->api.SQLAllocHandle(SQL_HANDLE_DBC, link->environment, &connection)) &&
        log_in(database, connection, error) &&
        odbc_check(database,
                   link->api.SQLSetConnectAttrW(connection, SQL_ATTR_AUTOCOMMIT, odbc_number(SQL_AUTOCOMMIT_OFF), 0),
                   SQL_HANDLE_DBC, connection, error))
        return connection;
    odbc_close_connection(database, connection);
    database->unreachable = error->message[0] != '\0';
    if (database->unreachable)
        weir_fail_within(error, "cannot connect to %s", database->session->name);
    return NULL;
}

static struct weir_label ask_driver(const struct odbc_link *link, SQLUSMALLINT question)
{
    struct weir_label answer = {0};
    SQLWCHAR wide[sizeof answer.text / 3] = {0};
    link->api.SQLGetInfoW(link->main, question, wide, sizeof wide - sizeof *wide, NULL);
    wide_to_utf8(answer.text, wide, WEIR_COUNT(wide));
    return answer;
}

bool odbc_connect_main(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    if (link->main)
        return true;
    link->main = odbc_connect(database, error);
    if (!link->main)
        return false;
    struct weir_label name = ask_driver(link, SQL_DBMS_NAME), quote = ask_driver(link, SQL_IDENTIFIER_QUOTE_CHAR);
    link->product_name = weir_label_format("%s %s", name.text, ask_driver(link, SQL_DBMS_VER).text);
    link->product = strstr(name.text, "SQL Server")   ? PRODUCT_SQL_SERVER
                    : strstr(name.text, "PostgreSQL") ? PRODUCT_POSTGRES
                    : strstr(name.text, "SQLite")     ? PRODUCT_SQLITE
                                                      : PRODUCT_OTHER;
    database->quote = quote.text[0] == '`' ? '`' : '"';
    SQLUINTEGER extensions = 0, needed = SQL_GD_BLOCK | SQL_GD_BOUND | SQL_GD_ANY_COLUMN;
    link->api.SQLGetInfoW(link->main, SQL_GETDATA_EXTENSIONS, &extensions, sizeof extensions, NULL);
    link->rereads_in_blocks = (extensions & needed) == needed;
    return true;
}

void odbc_close_connection(struct database *database, SQLHDBC connection)
{
    const struct odbc_library *api = &odbc_link_of(database)->api;
    if (!connection)
        return;
    api->SQLEndTran(SQL_HANDLE_DBC, connection, SQL_ROLLBACK);
    api->SQLDisconnect(connection);
    api->SQLFreeHandle(SQL_HANDLE_DBC, connection);
}

void odbc_disconnect(struct database *database)
{
    struct odbc_link *link = odbc_link_of(database);
    if (link->watch.started) {
        pthread_mutex_lock(&link->watch.lock);
        link->watch.ends = true;
        pthread_cond_signal(&link->watch.ending);
        pthread_mutex_unlock(&link->watch.lock);
        pthread_join(link->watch.thread, NULL);
    }
    odbc_close_connection(database, link->main);
    if (link->environment)
        link->api.SQLFreeHandle(SQL_HANDLE_ENV, link->environment);
    *link = (struct odbc_link){0};
}

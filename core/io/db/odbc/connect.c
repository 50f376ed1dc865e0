#include "io/db/odbc/odbc.h"

#include "base/clock.h"
#include "io/db/library.h"
#include "io/db/secrets.h"

#define ODBC_ENTRY(name) {#name, offsetof(struct odbc_library, name)},

static const struct library_function functions[] = {ODBC_FUNCTIONS(ODBC_ENTRY)};

/* The first that matches counts. MariaDB may call itself MySQL. */
static const struct odbc_product *const products[] = {&odbc_sql_server, &odbc_postgres, &odbc_sqlite, &odbc_mariadb,
                                                      &odbc_mysql};

enum { OWN_LOCK_SECONDS = 15, WATCH_NANOSECONDS = 50000000 };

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
        condition_wait_until(&link->watch.ending, &link->watch.lock, clock_now() + WATCH_NANOSECONDS);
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
    const struct odbc_client *client = database->driver->odbc_client;
    struct library library = {client ? client->file : "libodbc.so.2", client ? client->package : "libodbc2", functions,
                              WEIR_COUNT(functions)};
    if (link->environment)
        return true;
    link->product = client ? client->product : NULL;
    link->to_wide = link->to_wide ? link->to_wide : wide_open(true);
    link->to_utf8 = link->to_utf8 ? link->to_utf8 : wide_open(false);
    if (!link->to_wide || !link->to_utf8)
        return weir_fail(error, "iconv cannot convert UTF-16, which ODBC needs");
    if (!library_load(&library, &link->api, error) ||
        !SQL_SUCCEEDED(link->api.SQLAllocHandle(SQL_HANDLE_ENV, NULL, &link->environment)))
        return false;
    link->api.SQLSetEnvAttr(link->environment, SQL_ATTR_ODBC_VERSION, odbc_number(SQL_OV_ODBC3), 0);
    link->arena.memory = link->before_commit.memory = database->session->memory;
    link->watch = (struct odbc_watch){.lock = PTHREAD_MUTEX_INITIALIZER};
    condition_init(&link->watch.ending);
    link->watch.started =
        database->session->stopping && pthread_create(&link->watch.thread, NULL, watch_for_stop, database) == 0;
    return true;
}

bool odbc_log_in(struct database *database, SQLHDBC connection, const char *attributes, struct weir_error *error)
{
    const struct odbc_library *api = &odbc_link_of(database)->api;
    struct weir_arena arena = {.memory = database->session->memory};
    SQLWCHAR *text = wide_copy(database, &arena, attributes);
    api->SQLSetConnectAttrW(connection, SQL_ATTR_LOGIN_TIMEOUT, odbc_number(LOGIN_SECONDS), 0);
    bool done =
        text && odbc_check(database,
                           api->SQLDriverConnectW(connection, NULL, text, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT),
                           SQL_HANDLE_DBC, connection, error);
    weir_arena_clear(&arena);
    return done;
}

/* `options` go before the user's own. */
static bool log_in(struct database *database, SQLHDBC connection, const char *options, struct weir_error *error)
{
    if (database->driver->odbc_client)
        return database->driver->odbc_client->log_in(database, connection, error);
    struct weir_arena arena = {.memory = database->session->memory};
    const char *password = setting_expanded(&database->session->settings, "password", &arena, error);
    bool done = password &&
                odbc_log_in(database, connection, weir_arena_format(&arena, "%s%s", options, database->address), error);
    if (password && !done)
        secrets_hide(error, database->address, password);
    weir_arena_clear(&arena);
    return done;
}

static struct weir_label ask_driver(const struct odbc_link *link, SQLHDBC connection, SQLUSMALLINT question)
{
    struct weir_label answer = {0};
    SQLWCHAR wide[sizeof answer.text / 3] = {0};
    link->api.SQLGetInfoW(connection, question, wide, sizeof wide - sizeof *wide, NULL);
    wide_to_utf8(link->to_utf8, answer.text, wide, WEIR_COUNT(wide));
    return answer;
}

static void identify(struct database *database, SQLHDBC connection)
{
    struct odbc_link *link = odbc_link_of(database);
    struct weir_label name = ask_driver(link, connection, SQL_DBMS_NAME);
    struct weir_label version = ask_driver(link, connection, SQL_DBMS_VER);
    database->product = weir_label_format("%s %s", name.text, version.text);
    for (size_t i = 0; !link->product && i < WEIR_COUNT(products); i++)
        if (strstr(name.text, products[i]->name) ||
            (products[i]->version && strstr(version.text, products[i]->version)))
            link->product = products[i];
    /* MariaDB's driver cuts and mixes up long values as it makes them UTF-16. */
    link->text_type = strstr(ask_driver(link, connection, SQL_DRIVER_NAME).text, "maodbc") ? SQL_C_CHAR : SQL_C_WCHAR;
    database->quote = ask_driver(link, connection, SQL_IDENTIFIER_QUOTE_CHAR).text[0] == '`' ? '`' : '"';
}

/* Whether another of the project's connections may lead to this database, and so hold a lock until the flow ends. */
static bool may_meet_own_lock(const struct database *database)
{
    const char *native = odbc_product(database)->connection_type;
    const struct weir_node *connections = weir_node_get(database->session->settings.plan->root, "connections");
    if (!connections) /* the session has outlived its task, and the project with it */
        return true;
    size_t count = 0;
    WEIR_EACH (connection, connections->items, connections->count) {
        const char *type = weir_node_text(connection, "type");
        count += type && (strcmp(type, "odbc") == 0 || (native && strcmp(type, native) == 0));
    }
    return count > 1;
}

/* How long a lock is waited for, or 0 to leave that to the database. */
static int lock_milliseconds(const struct database *database)
{
    const struct settings *settings = &database->session->settings;
    if (weir_node_get(settings->node, "lock_timeout"))
        return (int)MIN(MAX(1000 * setting_number(settings, "lock_timeout"), 1), INT32_MAX - 1000);
    return may_meet_own_lock(database) ? 1000 * OWN_LOCK_SECONDS : 0;
}

static struct weir_label needed_options(const struct database *database)
{
    const struct odbc_product *product = odbc_product(database);
    return product->login_options ? product->login_options(lock_milliseconds(database)) : (struct weir_label){0};
}

static bool open_connection(struct database *database, SQLHDBC connection, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    struct weir_label options = needed_options(database);
    if (!log_in(database, connection, options.text, error))
        return false;
    if (!link->text_type)
        identify(database, connection);
    if (!*options.text && *needed_options(database).text) {
        link->api.SQLDisconnect(connection);
        if (!log_in(database, connection, needed_options(database).text, error))
            return false;
    }
    const struct odbc_product *product = odbc_product(database);
    if (product->set_up_session && !product->set_up_session(database, connection, lock_milliseconds(database), error))
        return false;
    if (product->is_embedded) /* in a transaction that it knows of, SQLite's driver holds whole results again */
        return odbc_run_on(database, connection, "BEGIN", error);
    return odbc_check(database,
                      link->api.SQLSetConnectAttrW(connection, SQL_ATTR_AUTOCOMMIT, odbc_number(SQL_AUTOCOMMIT_OFF), 0),
                      SQL_HANDLE_DBC, connection, error);
}

SQLHDBC odbc_connect(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    SQLHDBC connection = NULL;
    if (start_environment(database, error) &&
        SQL_SUCCEEDED(link->api.SQLAllocHandle(SQL_HANDLE_DBC, link->environment, &connection)) &&
        open_connection(database, connection, error))
        return connection;
    odbc_close_connection(database, connection);
    database_fail_to_connect(database, error);
    return NULL;
}

bool odbc_connect_main(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    if (!link->main)
        link->main = odbc_connect(database, error);
    return link->main != NULL;
}

void odbc_close_connection(struct database *database, SQLHDBC connection)
{
    const struct odbc_library *api = &odbc_link_of(database)->api;
    if (!connection)
        return;
    api->SQLEndTran(SQL_HANDLE_DBC, connection, SQL_ROLLBACK);
    api->SQLDisconnect(connection);
    if (database->driver->odbc_client)
        database->driver->odbc_client->log_out(database, connection);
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
    odbc_drop_new_tables(database);
    weir_arena_clear(&link->arena);
    weir_text_free(&link->before_commit);
    if (link->environment)
        link->api.SQLFreeHandle(SQL_HANDLE_ENV, link->environment);
    if (link->to_wide)
        iconv_close(link->to_wide);
    if (link->to_utf8)
        iconv_close(link->to_utf8);
    *link = (struct odbc_link){0};
}

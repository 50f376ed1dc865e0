/* Connection managers. Only those that a flow uses become connections, and no password is ever carried over. */
#include "tools/import/importer.h"

#include "data/values/parse.h"
#include "io/db/tsql/login.h"
#include "project/connection_string.h"

#include <string.h>
#include <strings.h>

#define DATABASE_KEYS "Initial Catalog|Database"
#define USER_KEYS "User ID|UID|User|Username"
#define PASSWORD_KEYS "Password|PWD"

void read_manager(struct importer *importer, const struct xml *xml, bool of_project)
{
    const struct xml *data = xml_child(xml, "ObjectData");
    const char *name = xml_setting(xml, "ObjectName");
    struct manager read = {.xml = xml,
                           .settings = data ? data->first_child : NULL,
                           .original = name,
                           .kind = xml_setting(xml, "CreationName")};
    struct manager *manager = keep_copy(importer, &read, sizeof read);
    struct name_table *table = of_project ? &importer->project_managers : &importer->current->managers;
    name_table_put(table, xml_setting(xml, "DTSID"), manager);
    name_table_put(table,
                   weir_format(&importer->arena, "%s.ConnectionManagers[%s]", of_project ? "Project" : "Package", name),
                   manager);
}

struct manager *find_manager(struct importer *importer, const char *id, const char *reference)
{
    const char *guid = *id == '{' ? text_before(importer, id, ":") : id;
    const char *keys[] = {guid, reference, weir_format(&importer->arena, "Package.ConnectionManagers[%s]", id)};
    struct manager *manager = NULL;
    for (size_t i = 0; !manager && i < WEIR_COUNT(keys); i++)
        if (*keys[i] && !(manager = name_table_get(&importer->current->managers, keys[i])))
            manager = name_table_get(&importer->project_managers, keys[i]);
    if (manager && !manager->is_used &&
        WEIR_ARENA_EXTEND(&importer->arena, importer->used_managers, importer->used_manager_count)) {
        importer->used_managers[importer->used_manager_count++] = manager;
        manager->is_used = true;
    }
    if (manager || (!*id && !*reference))
        return manager;

    /* An Execute SQL task has only the id, so the name comes from a component that has both. */
    XML_EACH_BELOW (connection, *reference ? NULL : importer->package, "connection")
        if (strncmp(xml_attribute(connection, "connectionManagerID"), guid, strlen(guid)) == 0)
            reference = xml_attribute(connection, "connectionManagerRefId");
    const char *bracket = strchr(reference, '[');
    const char *name = bracket ? text_before(importer, bracket + 1, "]") : "missing";
    manager = keep_copy(importer, &(struct manager){.original = name, .kind = "OLEDB"}, sizeof *manager);
    name_table_put(&importer->project_managers, *guid ? guid : reference, manager);
    return manager;
}

bool manager_is(const struct manager *manager, const char *kind)
{
    return strncasecmp(manager->kind, kind, strlen(kind)) == 0;
}

const char *connection_setting(struct importer *importer, const char *connection_string, const char *keys)
{
    for (struct connection_pair pair; connection_string_next(&importer->arena, &connection_string, &pair);)
        if (is_one_of(pair.key, strlen(pair.key), keys))
            return pair.value;
    return "";
}

static void add_setting(struct weir_text *text, const char *key, const char *value)
{
    if (*value)
        weir_text_format(text, strchr(value, ';') && *value != '{' ? "%s%s={%s}" : "%s%s=%s", text->length ? ";" : "",
                         key, value);
}

bool is_for_sql_server(struct importer *importer, const struct manager *manager)
{
    const char *saved = xml_setting(manager->settings, "ConnectionString");
    const char *provider = connection_setting(importer, saved, "Provider");
    return !*connection_setting(importer, saved, "DSN") &&
           (strstr(manager->kind, "SqlClient") || strncasecmp(provider, "SQL", 3) == 0 ||
            strncasecmp(provider, "MSOLEDBSQL", 10) == 0 ||
            strcasestr(connection_setting(importer, saved, "Driver"), "SQL Server"));
}

static void describe_sql_server(struct importer *importer, const char *saved, struct weir_node *connection,
                                struct weir_import_item *item)
{
    struct tsql_login login = {0};
    struct weir_error error = {0};
    if (!tsql_read_connection_string(saved, &importer->arena, &login, &error))
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON, "Part of its connection string is left out: %s.",
               error.message);
    if (!login.host)
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON, "It names no server; set host.");
    const char *const settings[][2] = {
        {"type", "sqlserver"},
        {"host", login.host ? login.host : ""},
        {"port", login.port},
        {"instance", login.instance},
        {"database", login.database},
        {"kerberos", login.uses_kerberos ? "true" : NULL},
        {"spn", login.spn},
        {"encryption", login.encryption == ENCRYPTION_VERIFY ? NULL : tsql_encryption_names[login.encryption]},
        {"certificate_name", login.certificate_name},
        {"connection_string", login.is_read_only ? "ApplicationIntent=ReadOnly" : NULL}};
    for (size_t i = 0; i < WEIR_COUNT(settings); i++)
        if (settings[i][1])
            put_text(importer, connection, settings[i][0], settings[i][1]);
    if (login.encryption == ENCRYPTION_VERIFY)
        remark(importer, item, WEIR_IMPORT_TO_SET_UP,
               "weir verifies the server's certificate; for one of the server's own making, set encryption: trust.");
}

static void describe_odbc(struct importer *importer, const struct manager *manager, const char *saved,
                          struct weir_node *connection, struct weir_import_item *item)
{
    struct weir_text text = {.memory = importer->arena.memory};
    if (*connection_setting(importer, saved, "DSN|Driver")) {
        for (struct connection_pair pair; connection_string_next(&importer->arena, &saved, &pair);)
            if (!is_one_of(pair.key, strlen(pair.key), USER_KEYS "|Provider") && !is_secret(pair.key, pair.written))
                add_setting(&text, pair.key, pair.written);
    } else {
        add_setting(&text, "DSN", manager->name);
        remark(importer, item, WEIR_IMPORT_TO_SET_UP, "%s; define the ODBC data source %s, or rebind it.",
               manager->xml ? "Its provider has no known ODBC driver" : "Its .conmgr file is not beside the package",
               manager->name);
    }
    put_text(importer, connection, "type", "odbc");
    put_text(importer, connection, "connection_string", weir_text_keep(&text, &importer->arena));
}

/* What an expression computes, unless that holds a secret; or NULL. */
static const char *computed_setting(struct importer *importer, const struct manager *manager, const char *property)
{
    const struct mention mention = {importer, manager->xml, manager->item};
    const char *expression = take_expression(importer, manager->xml, property);
    if (!expression || !mentions_secret(&mention, expression))
        return computed_text(&mention, manager->xml, property);
    remark(importer, manager->item, WEIR_IMPORT_DIFFERS,
           "An expression with a secret in it computed its %s, which now keeps the value that was saved.", property);
    return NULL;
}

static void follow_expressions(struct importer *importer, const struct manager *manager, struct weir_node *connection)
{
    const char *saved = xml_setting(manager->settings, "ConnectionString");
    bool is_sql_server = is_for_sql_server(importer, manager);
    if (!is_sql_server && !*connection_setting(importer, saved, "DSN|Driver")) {
        XML_EACH (expression, manager->xml, "PropertyExpression") /* the data source replaces them */
            take_expression(importer, manager->xml, xml_attribute(expression, "Name"));
        return;
    }
    const char *whole = computed_setting(importer, manager, "ConnectionString");
    const char *server = is_sql_server ? computed_setting(importer, manager, "ServerName") : NULL;
    const char *database = is_sql_server ? computed_setting(importer, manager, "InitialCatalog") : NULL;
    const char *user = computed_setting(importer, manager, "UserName");
    while (whole && connection && connection->count > 1)
        value_remove(connection, 1);
    if (server) {
        value_remove_key(connection, "port");
        value_remove_key(connection, "instance");
    }
    const char *const settings[][2] = {
        {"connection_string", whole}, {"host", server}, {"database", database}, {"user", user}};
    for (size_t i = 0; i < WEIR_COUNT(settings); i++)
        if (settings[i][1])
            put_text(importer, connection, settings[i][0], settings[i][1]);
}

static void describe_mail_server(struct importer *importer, const struct manager *manager, struct weir_node *connection)
{
    const char *saved = xml_setting(manager->settings, "ConnectionString");
    const char *host = computed_setting(importer, manager, "SmtpServer");
    put_text(importer, connection, "type", "smtp");
    put_text(importer, connection, "host", host ? host : connection_setting(importer, saved, "SmtpServer"));
    put_text(importer, connection, "port", "25");
    put_text(importer, connection, "tls",
             is_true(connection_setting(importer, saved, "EnableSsl")) ? "starttls" : "none");
    if (is_true(connection_setting(importer, saved, "UseWindowsAuthentication")))
        remark(importer, manager->item, WEIR_IMPORT_TO_SET_UP,
               "It logged in as the Windows user; give it a user and a password.");
}

static void describe_database(struct importer *importer, const struct manager *manager, struct weir_node *connection,
                              struct weir_import_item *item)
{
    const char *saved = xml_setting(manager->settings, "ConnectionString");
    const char *user = connection_setting(importer, saved, USER_KEYS);
    if (is_for_sql_server(importer, manager))
        describe_sql_server(importer, saved, connection, item);
    else
        describe_odbc(importer, manager, saved, connection, item);
    if (*user)
        put_text(importer, connection, "user", user);
    follow_expressions(importer, manager, connection);
    if (take_expression(importer, manager->xml, "Password") || *user ||
        *connection_setting(importer, saved, PASSWORD_KEYS)) {
        const char *variable = environment_name(importer, weir_format(&importer->arena, "%s_password", manager->name));
        put_format(importer, connection, "password", "${env:%s}", variable);
        remark(importer, item, WEIR_IMPORT_TO_SET_UP, "Its password comes from the environment variable %s.", variable);
    }
    if (is_true(xml_setting(manager->settings, "Retain")))
        remark(importer, item, WEIR_IMPORT_DIFFERS,
               "Its tasks shared one session. They now do so, and see each other's #tables, only in a transaction.");
}

static void describe_cache(struct importer *importer, const struct manager *manager, struct weir_node *connection,
                           struct weir_import_item *item)
{
    const char *saved = xml_setting(manager->settings, "ConnectionString");
    put_text(importer, connection, "type", "cache");
    if (!*saved || !is_true(xml_setting(manager->settings, "UseFile")))
        return;
    const char *path =
        import_path(&(struct mention){importer, manager->xml, item}, manager->xml, "ConnectionString", saved);
    put_format(importer, connection, "path", "%s.cache", path);
    remark(importer, item, WEIR_IMPORT_DIFFERS, "weir cannot read a .caw file, and keeps one of its own beside it.");
}

/* The designer's own name for one is SERVER.Database, or SERVER.Database.user. */
static const char *short_name(struct importer *importer, const struct manager *manager)
{
    const char *database =
        connection_setting(importer, xml_setting(manager->settings, "ConnectionString"), DATABASE_KEYS);
    const char *dot = strrchr(manager->original, '.');
    if (*database && strcasestr(manager->original, weir_format(&importer->arena, ".%s.", database)))
        return database;
    return dot && dot[1] ? dot + 1 : manager->original;
}

const char *use_connection(struct importer *importer, struct manager *manager)
{
    if (manager->name)
        return manager->name;
    const char *wanted = short_name(importer, manager);
    manager->name = unique_name(importer, importer->connections, wanted, "database");
    struct weir_node *connection = value_in_block_style(weir_value_map(&importer->arena));
    struct weir_import_item *item = manager->item = add_item(importer, manager->original, "connection");
    if (manager_is(manager, "CACHE"))
        describe_cache(importer, manager, connection, item);
    else if (manager_is(manager, "SMTP"))
        describe_mail_server(importer, manager, connection);
    else
        describe_database(importer, manager, connection, item);
    /* The packages of a folder often each define the same one. */
    const char *plain = unique_name(importer, NULL, wanted, "database");
    if (!manager_is(manager, "CACHE") && weir_values_equal(connection, weir_node_get(importer->connections, plain)))
        manager->name = plain;
    if (item)
        item->name = manager->name;
    put_value(importer, importer->connections, manager->name, connection);
    return manager->name;
}

static void account_for_manager(struct importer *importer, const struct manager *manager)
{
    static const struct known_settings known = {
        "ObjectName|CreationName|ConnectionString|Retain|FileUsageType|UseFile",
        "DTS|refId|DTSID|Description|DelayValidation|ConnectRetryCount|ConnectRetryInterval|ConnectByProxy|Timeout|"
        "ConnectUsingManagedIdentity=False|DataSourceID|UseEncryption"};
    struct mention mention = {importer, manager->xml,
                              manager->item ? manager->item : add_item(importer, manager->original, "connection")};
    const char *header_end = xml_setting(manager->settings, "HeaderRowDelimiter");
    account_for_settings(&mention, manager->xml, &known, 1);
    if (!manager_is(manager, "FLATFILE")) /* which its components see to */
        account_for_settings(&mention, manager->settings, &known, 1);
    remark_on_property_expressions(&mention, manager->xml);
    if (number_in(xml_setting(manager->settings, "HeaderRowsToSkip")) > 0 && *header_end &&
        !strstr(header_end, "_x000A_") && !strstr(header_end, "_x000D_"))
        remark(importer, mention.item, WEIR_IMPORT_NEEDS_PERSON,
               "The rows that it skipped did not end with their lines.");
    if (!manager->item)
        drop_if_unremarked(importer, mention.item);
}

/* One that only a placeholder uses has not been converted at all. */
void account_for_managers(struct importer *importer)
{
    WEIR_EACH (manager, importer->used_managers, importer->used_manager_count)
        if ((*manager)->name || strstr((*manager)->kind, "FILE") || manager_is(*manager, "EXCEL"))
            account_for_manager(importer, *manager);
    importer->used_manager_count = 0;
}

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
    struct name_table *table = of_project ? &importer->project_managers : &importer->managers;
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
        if (*keys[i] && !(manager = name_table_get(&importer->managers, keys[i])))
            manager = name_table_get(&importer->project_managers, keys[i]);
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
        remark(importer, item, WEIR_IMPORT_DIFFERS,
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
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON, "%s; define the ODBC data source %s, or rebind it.",
               manager->xml ? "Its provider has no known ODBC driver" : "Its .conmgr file is not beside the package",
               manager->name);
    }
    put_text(importer, connection, "type", "odbc");
    put_text(importer, connection, "connection_string", weir_text_keep(&text, &importer->arena));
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
    if (*user || *connection_setting(importer, saved, PASSWORD_KEYS)) {
        const char *variable = environment_name(importer, weir_format(&importer->arena, "%s_password", manager->name));
        put_format(importer, connection, "password", "${env:%s}", variable);
        remark(importer, item, WEIR_IMPORT_DIFFERS, "Its password comes from the environment variable %s.", variable);
    }
    if (xml_child(manager->xml, "PropertyExpression"))
        remark(importer, item, WEIR_IMPORT_DIFFERS,
               "Expressions set its properties; it keeps the values that were saved, whatever the parameters say.");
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
    manager->name = unique_name(importer, importer->connections, short_name(importer, manager), "database");
    struct weir_node *connection = value_in_block_style(weir_value_map(&importer->arena));
    struct weir_import_item *item = manager->item = add_item(importer, manager->original, "connection");
    if (item)
        item->name = manager->name;
    if (manager_is(manager, "CACHE"))
        describe_cache(importer, manager, connection, item);
    else
        describe_database(importer, manager, connection, item);
    put_value(importer, importer->connections, manager->name, connection);
    return manager->name;
}

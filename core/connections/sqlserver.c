#include "io/db/secrets.h"
#include "io/db/servers.h"
#include "io/db/tsql/login.h"
#include "plan/component.h"

static bool check_server(const struct settings *settings, struct weir_error *error)
{
    if (!setting_node(settings, "host") && !setting_node(settings, "connection_string"))
        return weir_fail_setting(error, "host", "set host, or a connection_string that names the server");
    return secrets_check(settings, "connection_string", error);
}

const struct connection_def sqlserver_connection = {
    .type = {.name = "sqlserver",
             .title = "SQL Server",
             .summary = "Microsoft SQL Server or Azure SQL, with bulk copy",
             .manual = "Set `host`, or give an ADO.NET or OLE DB `connection_string`; the other keys override that. "
                       "Each text takes `${parameter}` and `${env:NAME}`, and a password comes only from the "
                       "environment.\n\n"
                       "```yaml\n"
                       "connections:\n"
                       "  erp:\n"
                       "    type: sqlserver\n"
                       "    host: erp.example.com\n"
                       "    database: Sales\n"
                       "    user: loader\n"
                       "    password: ${env:ERP_PASSWORD}\n"
                       "```\n",
             .properties = PROPERTIES(
                 PROPERTY(.key = "host", .kind = WEIR_PROPERTY_TEXT, .help = "The server's name or address"),
                 PROPERTY(.key = "port", .kind = WEIR_PROPERTY_TEXT,
                          .help = "The server's port; without it, the instance's or else 1433"),
                 PROPERTY(.key = "instance", .kind = WEIR_PROPERTY_TEXT,
                          .help = "A named instance, whose port the SQL Server Browser tells"),
                 PROPERTY(.key = "database", .kind = WEIR_PROPERTY_TEXT,
                          .help = "The database on that server; without it, the login's default"),
                 PROPERTY(.key = "user", .kind = WEIR_PROPERTY_TEXT, .help = "The login, or DOMAIN\\user"),
                 PROPERTY(.key = "password", .kind = WEIR_PROPERTY_SECRET,
                          .help = "${env:NAME}, the environment variable that holds the password"),
                 PROPERTY(.key = "kerberos", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
                          .help = "Logs in with the ticket from kinit, in place of user and password"),
                 PROPERTY(.key = "encryption", .kind = WEIR_PROPERTY_CHOICE, .choices = tsql_encryption_names,
                          .default_value = "verify",
                          .help = "verify checks the certificate; strict is TDS 8; trust takes any certificate; "
                                  "optional also takes a server that cannot encrypt"),
                 PROPERTY(.key = "ca_file", .kind = WEIR_PROPERTY_READ_PATH,
                          .help = "A PEM file of the certificates to trust, in place of the system's"),
                 PROPERTY(.key = "connection_string", .kind = WEIR_PROPERTY_TEXT,
                          .help = "An ADO.NET or OLE DB connection string, for what the other keys leave out"),
                 PROPERTY(.key = "certificate_name", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
                          .help = "The name that the certificate must have, if that is not the host"),
                 PROPERTY(.key = "spn", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
                          .help = "The server's Kerberos name, if that is not MSSQLSvc/host:port"),
                 &lock_timeout_property)},
    .on_server = true,
    .check = check_server,
    DATABASE_CONNECTION(sqlserver_driver),
};

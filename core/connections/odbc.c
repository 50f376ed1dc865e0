#include "io/db/secrets.h"
#include "io/db/servers.h"
#include "plan/component.h"

static bool check_connection_string(const struct settings *settings, struct weir_error *error)
{
    return secrets_check(settings, "connection_string", error);
}

const struct connection_def odbc_connection = {
    .type = {.name = "odbc",
             .title = "ODBC",
             .summary = "Any database with a unixODBC driver, such as MariaDB",
             .manual = "`connection_string` names a data source (`DSN=sales`) or a driver and its settings. Each key "
                       "takes `${parameter}` and `${env:NAME}`, and a password comes only from the environment.\n\n"
                       "```yaml\n"
                       "connections:\n"
                       "  erp:\n"
                       "    type: odbc\n"
                       "    connection_string: Driver={ODBC Driver 18 for SQL Server};Server=erp;Database=Sales\n"
                       "    user: loader\n"
                       "    password: ${env:ERP_PASSWORD}\n"
                       "```\n",
             .properties = PROPERTIES(
                 PROPERTY(.key = "connection_string", .kind = WEIR_PROPERTY_TEXT, .required = true,
                          .help = "DSN=name, or Driver={name} and the driver's settings, with semicolons between"),
                 PROPERTY(.key = "user", .kind = WEIR_PROPERTY_TEXT, .help = "The name to log in with, passed as UID"),
                 PROPERTY(.key = "password", .kind = WEIR_PROPERTY_SECRET,
                          .help = "${env:NAME}, the environment variable that holds the password; passed as PWD"),
                 &lock_timeout_property)},
    .on_server = true,
    .check = check_connection_string,
    DATABASE_CONNECTION(odbc_driver),
};

#include "io/db/secrets.h"
#include "io/db/servers.h"
#include "plan/component.h"

static bool check_url(const struct settings *settings, struct weir_error *error)
{
    return secrets_check(settings, "url", error);
}

const struct connection_def postgres_connection = {
    .type = {.name = "postgres",
             .title = "PostgreSQL",
             .summary = "A PostgreSQL server, through libpq",
             .manual = "Every key is optional: what is left out comes from `url`, then from the PG* variables and the "
                       "password file, as with psql. Each takes `${parameter}` and `${env:NAME}`. A password comes "
                       "only from the environment or the password file.\n\n"
                       "```yaml\n"
                       "connections:\n"
                       "  warehouse:\n"
                       "    type: postgres\n"
                       "    host: db.example.com\n"
                       "    database: sales\n"
                       "    user: loader\n"
                       "    password: ${env:SALES_PASSWORD}\n"
                       "```\n",
             .properties = PROPERTIES(
                 PROPERTY(.key = "host", .kind = WEIR_PROPERTY_TEXT,
                          .help = "The server's name or address, or the folder of its socket"),
                 PROPERTY(.key = "port", .kind = WEIR_PROPERTY_TEXT, .help = "The server's port, usually 5432"),
                 PROPERTY(.key = "database", .kind = WEIR_PROPERTY_TEXT, .help = "The database on that server"),
                 PROPERTY(.key = "user", .kind = WEIR_PROPERTY_TEXT, .help = "The role to log in as"),
                 PROPERTY(.key = "password", .kind = WEIR_PROPERTY_SECRET,
                          .help = "${env:NAME}, the environment variable that holds the password"),
                 PROPERTY(.key = "url", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
                          .help = "A libpq URL or connection string, for anything else, such as sslmode=verify-full"))},
    .on_server = true,
    .check = check_url,
    DATABASE_CONNECTION(postgres_driver),
};

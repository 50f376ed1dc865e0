#include "io/db/driver.h"
#include "plan/component.h"

const struct connection_def sqlite_connection = {
    .type = {.name = "sqlite",
             .title = "SQLite",
             .summary = "A database in a file",
             .manual = "A flow that writes creates the file if it is missing, once the flow has "
                       "succeeded. Checks and previews only read.\n\n"
                       "```yaml\n"
                       "connections:\n"
                       "  crm: {type: sqlite, path: crm.db}\n"
                       "```\n",
             .properties = PROPERTIES(
                 PROPERTY(.key = "path", .kind = WEIR_PROPERTY_READ_PATH, .required = true,
                          .help = "The database file"),
                 PROPERTY(.key = "lock_timeout", .kind = WEIR_PROPERTY_NUMBER, .default_value = "15", .advanced = true,
                          .help = "How many seconds to wait while another program has the file locked"),
                 PROPERTY(.key = "foreign_keys", .kind = WEIR_PROPERTY_BOOL, .default_value = "true", .advanced = true,
                          .help = "Enforces the foreign keys that the tables declare"))},
    DATABASE_CONNECTION(sqlite_driver),
};

/* Where a sqlserver connection leads, and as whom. */
#pragma once

#include "plan/settings.h"

enum tsql_encryption { ENCRYPTION_VERIFY, ENCRYPTION_STRICT, ENCRYPTION_TRUST, ENCRYPTION_OPTIONAL };

extern const char *const tsql_encryption_names[];

/* What is not set is NULL. */
struct tsql_login {
    const char *host, *port, *instance, *database, *user, *password;
    const char *ca_file, *certificate_name, *spn;
    enum tsql_encryption encryption;
    bool uses_kerberos, is_read_only;
};

/* Adds what an ADO.NET or OLE DB connection string says. It fails for a key that it cannot follow, but reads them all.
 */
bool tsql_read_connection_string(const char *text, struct weir_arena *arena, struct tsql_login *login,
                                 struct weir_error *error);
/* From all of a connection's settings, expanded. */
bool tsql_read_login(const struct settings *settings, struct weir_arena *arena, struct tsql_login *login,
                     struct weir_error *error);

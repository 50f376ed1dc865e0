/* Drivers whose headers were missing at build time. Flows that use them can still be checked. */
#include "io/db/servers.h"

#if !defined(WEIR_POSTGRES) || !defined(WEIR_ODBC) || !defined(WEIR_SQLSERVER)
static const char *refuse(const struct session *session, struct weir_arena *arena, struct weir_error *error)
{
    (void)arena;
    weir_fail(error, "this weir was built without %s; install %s and build it again", session->def->type.title,
              session->def->driver == &odbc_driver        ? "unixodbc-dev"
              : session->def->driver == &sqlserver_driver ? "unixodbc-dev and libgnutls28-dev"
                                                          : "libpq-dev");
    return NULL;
}
#endif

#ifndef WEIR_POSTGRES
const struct database_driver postgres_driver = {
    .syntax = &postgres_syntax, .dialect = &postgres_dialect, .locate = refuse};
#endif

#ifndef WEIR_ODBC
const struct database_driver odbc_driver = {.syntax = &odbc_syntax, .locate = refuse};
#endif

#ifndef WEIR_SQLSERVER
const struct database_driver sqlserver_driver = {.syntax = &odbc_syntax, .locate = refuse};
#endif

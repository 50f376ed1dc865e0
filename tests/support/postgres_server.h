/* A throwaway PostgreSQL server, on a socket in a folder of its own. It dies with the test program. */
#pragma once

#include "support/testing.h"

/* cmocka group set-up and tear-down. In between, the PG* variables lead to the server, so that `{type: postgres}` and
 * psql need no settings. The user postgres needs no password; any other does. */
int postgres_server_start(void **state);
int postgres_server_stop(void **state);

/* Runs SQL through psql. Gives the rows as sqlite_rows does: a line each, with | between values and None for NULL. */
const char *postgres_rows(struct fixture *fixture, const char *sql);
/* Drops everything in the schema public. */
void postgres_empty(struct fixture *fixture);

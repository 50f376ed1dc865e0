/* The T-SQL server that WEIR_TEST_SQLSERVER names, as in `Server=host,1433;Database=test;User ID=me;Password=secret`.
 * The tests drop every table and view of that database. */
#pragma once

#include "support/testing.h"

#define TSQL_CONNECTION "type: sqlserver, connection_string: '${env:WEIR_TEST_SQLSERVER}'"
/* FreeTDS's shell, which takes a script on its standard input. It fails if the server reports an error. */
#define TSQL_SHELL "sh -c \"$WEIR_TEST_TSQL_SHELL\""

/* False, with a remark, if the variable is not set. */
bool tsql_server_is_named(void);
bool tsql_is_babelfish(struct fixture *fixture);
/* Runs SQL, in which TEXT and strings are Unicode. Gives the rows as sqlite_rows does. */
const char *tsql_rows(struct fixture *fixture, const char *sql);
void tsql_empty(struct fixture *fixture);

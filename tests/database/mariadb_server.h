/* A throwaway MariaDB server, whose own settings are the laxest. It dies with the test program. */
#pragma once

#include "support/testing.h"

#define MARIADB                                                                                                        \
    "type: odbc, user: root, connection_string: 'Driver={MariaDB "                                                     \
    "Unicode};Socket=${env:WEIR_TEST_MARIADB}/socket;Database=d'"

/* cmocka group set-up and tear-down. */
int mariadb_server_start(void **state);
int mariadb_server_stop(void **state);

/* Gives a line for each row, with tabs between values. */
const char *mariadb_rows(struct fixture *fixture, const char *sql);
void mariadb_empty(struct fixture *fixture);

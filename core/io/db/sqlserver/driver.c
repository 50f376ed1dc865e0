#include "io/db/sqlserver/sqlserver.h"

static const struct odbc_client freetds = {
    .file = "/usr/$LIB/odbc/libtdsodbc.so",
    .package = "tdsodbc",
    .product = &odbc_sql_server,
    .log_in = sqlserver_log_in,
    .log_out = sqlserver_log_out,
    .open_table = sqlserver_open_table,
    .load_rows = sqlserver_load_rows,
    .finish_table = sqlserver_finish_table,
};

const struct database_driver sqlserver_driver = {
    .state_size = sizeof(struct sqlserver_link),
    .inserter_size = sizeof(struct sqlserver_inserter),
    .odbc_client = &freetds,
    .locate = sqlserver_locate,
    ODBC_DRIVER,
};

/* Stands in for SQL Server on a loopback port, for the real FreeTDS driver. It runs no SQL: it answers from a script,
 * keeps track of whether a transaction stands, and logs what it is sent. */
#pragma once

#include "support/testing.h"

/* The first rule whose text is in a statement answers it. Any other statement succeeds, with no rows. */
struct tds_rule {
    const char *text;
    const char *columns; /* "id int,v varchar"; also nvarchar, real and date, and with no rows most others */
    const char *rows;    /* "1|a|2|b|", a date as its days since the year 1 */
    unsigned repeats;    /* of those rows, beyond the first time */
    int error;           /* its number; it follows the rows */
    bool aborts;         /* the transaction */
    bool hangs;          /* until it is cancelled; it makes the file "hangs" */
    bool hangs_up;       /* before the last packet of its answer */
};

#define SCRIPT(...) ((const struct tds_rule[]){__VA_ARGS__, {0}})
#define TABLE(its_columns)                                                                                             \
    {                                                                                                                  \
        .text = "FROM \"t\" WHERE 1 = 0", .columns = (its_columns)                                                     \
    }
#define CATALOG(its_rows)                                                                                              \
    {                                                                                                                  \
        .text = "is_identity", .columns = "name nvarchar,identity int,page int", .rows = (its_rows)                    \
    }
#define NO_ROWS(its_text)                                                                                              \
    {                                                                                                                  \
        .text = (its_text), .columns = "one int"                                                                       \
    }
#define PLAIN_TABLE CATALOG(""), NO_ROWS("SELECT 1 WHERE")

/* All zero is one that cannot encrypt. */
struct tds_server {
    const char *name; /* in its certificate, which it writes to ca.pem */
    bool has_expired;
    bool is_strict;   /* it speaks TDS 8 */
    bool routes;      /* the first login on, to itself as localhost */
    bool logs_logins; /* as "login USER PASSWORD DATABASE" */
};

/* Gives its port. */
unsigned tds_listen(struct fixture *fixture, const struct tds_rule *script, struct tds_server kind);
/* The script ends with an empty rule. Gives the settings of an odbc connection. */
const char *tds_start(struct fixture *fixture, const struct tds_rule *script);
/* Gives a line for each statement that ran, with " <" and the value of each parameter after it. Text that came as a
 * varchar is in 'quotes', and as an nvarchar in N'quotes', with ? for what is not ASCII. A bulk copy gives a line
 * "row" for each, with all but integers and text in hexadecimal; its rules see those, as do those of the INSERT after
 * it. */
const char *tds_stop(struct fixture *fixture);

/* Stands in for SQL Server on a loopback port, for the real FreeTDS driver. It runs no SQL: it answers from a script,
 * keeps track of whether a transaction stands, and logs what it is sent. */
#pragma once

#include "support/testing.h"

/* The first rule whose text is in a statement answers it. Any other statement succeeds, with no rows. */
struct tds_rule {
    const char *text;
    const char *columns; /* "id int,v varchar"; also nvarchar, real and date, and with no rows (small)datetime */
    const char *rows;    /* "1|a|2|b|", a date as its days since the year 1 */
    unsigned repeats;    /* of those rows, beyond the first time */
    int error;           /* its number; it follows the rows */
    bool aborts;         /* the transaction */
};

/* The script ends with an empty rule. Gives the settings of a connection. */
const char *tds_start(struct fixture *fixture, const struct tds_rule *script);
/* Gives a line for each statement that ran, with " <" and the value of each parameter after it. Text that came as a
 * varchar is in 'quotes', and as an nvarchar in N'quotes', with ? for what is not ASCII. */
const char *tds_stop(struct fixture *fixture);

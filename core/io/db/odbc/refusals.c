/* Tells a row that the server refuses from a statement that would fail for any row. The second must never be a row
 * error: with on_error: ignore, a replace would empty the table. */
#include "io/db/odbc/odbc.h"

/* Errors whose SQLSTATE misleads, by the server's own number. */
static const struct known_error {
    enum product product;
    SQLINTEGER number;
    enum { ABOUT_ROW, ABOUT_STATEMENT, ABOUT_NULL } subject;
} known_errors[] = {
    {PRODUCT_SQL_SERVER, 206, ABOUT_STATEMENT},  /* types that clash */
    {PRODUCT_SQL_SERVER, 220, ABOUT_ROW},        /* overflow */
    {PRODUCT_SQL_SERVER, 233, ABOUT_NULL},       /* a NULL where none may be */
    {PRODUCT_SQL_SERVER, 257, ABOUT_STATEMENT},  /* no implicit conversion */
    {PRODUCT_SQL_SERVER, 272, ABOUT_STATEMENT},  /* a rowversion is updated */
    {PRODUCT_SQL_SERVER, 273, ABOUT_STATEMENT},  /* or inserted */
    {PRODUCT_SQL_SERVER, 515, ABOUT_NULL},       /* a NULL where none may be */
    {PRODUCT_SQL_SERVER, 529, ABOUT_STATEMENT},  /* no explicit conversion */
    {PRODUCT_SQL_SERVER, 544, ABOUT_STATEMENT},  /* an identity is given */
    {PRODUCT_SQL_SERVER, 545, ABOUT_STATEMENT},  /* or left out */
    {PRODUCT_SQL_SERVER, 2628, ABOUT_ROW},       /* too long */
    {PRODUCT_SQL_SERVER, 8101, ABOUT_STATEMENT}, /* an identity with no column list */
    {PRODUCT_SQL_SERVER, 8102, ABOUT_STATEMENT}, /* an identity is updated */
    {PRODUCT_SQL_SERVER, 8115, ABOUT_ROW},       /* overflow */
    {PRODUCT_SQL_SERVER, 8169, ABOUT_ROW},       /* no GUID */
    {PRODUCT_SQL_SERVER, 50000, ABOUT_ROW},      /* RAISERROR */
    {PRODUCT_MYSQL, 1048, ABOUT_NULL},           /* a NULL where none may be */
    {PRODUCT_MYSQL, 1052, ABOUT_STATEMENT},      /* an ambiguous name */
    {PRODUCT_MYSQL, 1265, ABOUT_ROW},            /* it would be cut */
    {PRODUCT_MYSQL, 1366, ABOUT_ROW},            /* not in the character set */
    {PRODUCT_MYSQL, 3819, ABOUT_ROW},            /* a CHECK */
};

bool odbc_blame_row(struct database *database)
{
    struct odbc_link *link = odbc_link_of(database);
    memcpy(link->state, "22000", sizeof link->state);
    link->number = 0;
    return false;
}

static bool check_loss(struct database_writer *writer, size_t target, const char *row, uint32_t count,
                       struct weir_error *error)
{
    const struct postgres_loss *loss = &((struct odbc_inserter *)writer->inserter)->losses[target];
    const struct database_column *column = &writer->targets[target].column;
    struct odbc_statement statement;
    struct database_answer changed = {0};
    struct weir_text sql = {.memory = writer->arena.memory};
    bool done = statement_open(&statement, writer->database, NULL, error);
    weir_text_add(&sql, "SELECT * FROM (VALUES ");
    for (uint32_t i = 0; done && i < count; i++, row += row_size(row)) {
        const char *at = row + ROW_HEADER;
        struct cell cell = cell_read(&at);
        for (size_t skipped = 0; skipped < target; skipped++)
            cell = cell_read(&at);
        weir_text_add(&sql, i ? ", (?::text)" : "(?::text)");
        done = statement_bind(&statement, column, &cell, 1, error);
    }
    weir_text_add(&sql, ") weir_values(");
    weir_text_add_quoted(&sql, column->name, '"');
    weir_text_format(&sql, ") WHERE NOT (%s) LIMIT 1", loss->condition);
    done = done && !sql.failed && statement_run(&statement, sql.bytes, error) &&
           statement_answer(&statement, NULL, 1, &statement.arena, &changed, error);
    if (done && changed.count) {
        weir_fail(error, "%s, of type %s, would not hold %s unchanged; convert the value first, or alter the column",
                  column->name, loss->type, weir_excerpt(*changed.cells, strlen(*changed.cells)).text);
        done = odbc_blame_row(writer->database);
    }
    weir_text_free(&sql);
    statement_close(&statement);
    return done;
}

bool odbc_check_losses(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error)
{
    const struct odbc_inserter *inserter = writer->inserter;
    for (size_t i = 0; i < writer->target_count; i++)
        if (inserter->losses[i].condition && !check_loss(writer, i, rows, count, error))
            return false;
    return true;
}

/* If not, the column that needs a value is one that the destination leaves out. */
static bool names_null_of_row(const struct database_writer *writer, const char *row, const char *message)
{
    row += ROW_HEADER;
    WEIR_EACH (target, writer->targets, writer->target_count)
        if (cell_read(&row).tag == TAG_NULL && (!writer->write->table || strstr(message, target->column.name)))
            return true;
    return !writer->write->table; /* a command may work a NULL out */
}

/* A parameter is the same for every row. */
static bool quotes_parameter(const struct database_writer *writer, const char *message)
{
    WEIR_EACH (target, writer->targets, writer->target_count) {
        const char *value = target->parameter ? target->parameter->value : NULL;
        if (value && (strstr(message, weir_label_format("'%s'", value).text) ||
                      strstr(message, weir_label_format("\"%s\"", value).text)))
            return true;
    }
    return false;
}

bool odbc_rows_are_at_fault(const struct database_writer *writer, const char *rows, uint32_t count,
                            const struct weir_error *error)
{
    const struct odbc_link *link = odbc_link_of(writer->database);
    const char class[] = {link->state[0], link->state[1], '\0'}, *message = error->message;
    if (!*class || !*message || (strcmp(class, "22") == 0 && quotes_parameter(writer, message)))
        return false;
    /* Bad data, a broken constraint, a view's check or a trigger's own error. SQLite's driver has one state for all. */
    bool is_about_row =
        strstr("22 23 44 45 P0", class) ||
        (link->product == PRODUCT_SQLITE && (strstr(message, "constraint") || strstr(message, "mismatch")));
    bool is_about_null = strcmp(link->state, "23502") == 0 || strstr(message, "NOT NULL constraint failed");
    WEIR_EACH (known, known_errors, WEIR_COUNT(known_errors)) {
        if (known->product == link->product && known->number == link->number) {
            is_about_row = known->subject != ABOUT_STATEMENT;
            is_about_null = known->subject == ABOUT_NULL;
        }
    }
    return is_about_row && (!is_about_null || count > 1 || names_null_of_row(writer, rows, message));
}

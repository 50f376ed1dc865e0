/* Tells a row that the server refuses from a statement that would fail for any row. The second must never be a row
 * error: with on_error: ignore, a replace would empty the table. */
#include "io/db/odbc/odbc.h"

bool odbc_blame_row(struct database *database)
{
    struct odbc_link *link = odbc_link_of(database);
    memcpy(link->state, "22000", sizeof link->state);
    link->number = 0;
    return false;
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
    const struct odbc_product *product = odbc_product(writer->database);
    const char class[] = {link->state[0], link->state[1], '\0'}, *message = error->message;
    if (!*class || !*message || (strcmp(class, "22") == 0 && quotes_parameter(writer, message)))
        return false;
    /* Bad data, a broken constraint, a view's check, a policy or a trigger's own error. */
    bool is_about_row = strstr("22 23 44 45 P0", class) || strstr(message, "new row violates row-level security") ||
                        (product->has_one_sqlstate && (strstr(message, "constraint") || strstr(message, "mismatch")));
    bool is_about_null = strcmp(link->state, "23502") == 0 || strstr(message, "NOT NULL constraint failed");
    for (const struct server_error *known = product->errors; known && known->number; known++) {
        if (known->number == link->number) {
            is_about_row = known->subject != ABOUT_STATEMENT;
            is_about_null = known->subject == ABOUT_NULL;
        }
    }
    return is_about_row && (!is_about_null || count > 1 || names_null_of_row(writer, rows, message));
}

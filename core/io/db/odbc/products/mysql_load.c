/* A group of rows as one INSERT, with its values written out. It serves an upsert, and MySQL's driver, which runs an
 * array of markers row by row. A statement that fails stores none of its rows. */
#include "data/values/format.h"
#include "io/db/odbc/products/products.h"

enum { NO_DEFAULT = 1364, SEVERAL_ROWS = 1242 };

static bool is_plain(struct span text)
{
    bool is_odd = false;
    WEIR_EACH (byte, (const uint8_t *)text.bytes, text.length)
        is_odd |= *byte < ' ' || *byte > '~' || *byte == '\'' || *byte == '\\';
    return !is_odd;
}

static void add_value(struct weir_text *sql, struct cell cell)
{
    char digits[FORMAT_ROOM];
    if (cell.tag == TAG_NULL) {
        weir_text_add(sql, "NULL");
    } else if (cell.tag == TAG_INTEGER) {
        char *end = value_format(digits, TYPE_OF(WEIR_INT), &(struct value){.integer = cell.integer});
        weir_text_append(sql, digits, (size_t)(end - digits));
    } else if (cell.tag == TAG_REAL) { /* with no exponent, it would be a decimal */
        char *end = value_format(digits, TYPE_OF(WEIR_FLOAT), &(struct value){.real = cell.real});
        weir_text_append(sql, digits, (size_t)(end - digits));
        weir_text_add(sql, memchr(digits, 'e', (size_t)(end - digits)) ? "" : "e0");
    } else if (cell.tag == TAG_TEXT && is_plain(cell.span)) {
        weir_text_add(sql, "'");
        weir_text_append(sql, cell.span.bytes, cell.span.length);
        weir_text_add(sql, "'");
    } else {
        weir_text_add(sql, cell.tag == TAG_TEXT ? "_utf8mb4 x'" : "_binary x'");
        value_append(sql, TYPE_OF(WEIR_BYTES), &(struct value){.span = cell.span});
        weir_text_add(sql, "'");
    }
}

/* A key that matches only by its collation makes the statement fail. */
static void add_update(struct weir_text *sql, const struct database_writer *writer)
{
    weir_text_add(sql, " ON DUPLICATE KEY UPDATE ");
    writer_add_each(sql, writer, VALUE_TARGETS, "@ = VALUES(@), ", "");
    writer_add_each(sql, writer, KEY_TARGETS,
                    "@ = if(CAST(@ AS BINARY) = CAST(VALUES(@) AS BINARY), @, (SELECT NULL UNION ALL SELECT NULL))",
                    ", ");
}

static bool add_rows(struct weir_text *sql, struct database_writer *writer, const char *rows, uint32_t count,
                     struct weir_error *error)
{
    for (uint32_t row = 0; row < count; row++) {
        rows += ROW_HEADER;
        for (size_t i = 0; i < writer->target_count; i++) {
            struct cell cell = cell_read(&rows);
            if (!odbc_check_null(writer, &writer->targets[i].column, cell, error))
                return false;
            weir_text_add(sql, i ? "," : row ? "),(" : ") VALUES (");
            add_value(sql, cell);
        }
    }
    weir_text_add(sql, ")");
    return true;
}

static bool store_group(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->arena.memory};
    bool upserts = writer->write->mode == DATABASE_UPSERT;
    weir_text_format(&sql, "INSERT INTO %s (", writer->sql_name);
    writer_add_each(&sql, writer, ALL_TARGETS, "@", ", ");
    if (!add_rows(&sql, writer, rows, count, error)) {
        weir_text_free(&sql);
        return false;
    }
    if (upserts)
        add_update(&sql, writer);
    if (database_run_text(writer->database, &sql, error))
        return true;
    /* Alone, each row gets the right error, or an UPDATE that needs no default. */
    SQLINTEGER number = error->message[0] && upserts ? odbc_link_of(writer->database)->number : 0;
    inserter->one_by_one |= number == NO_DEFAULT;
    return (number == NO_DEFAULT || number == SEVERAL_ROWS) && odbc_blame_row(writer->database);
}

/* ON DUPLICATE KEY is an upsert only where the keys are the one unique index, and no trigger takes it for an insert. */
static bool can_upsert_groups(struct database_writer *writer, bool *can, struct weir_error *error)
{
    enum { INDEX, COLUMN, PREFIX, FIELDS };
    struct weir_arena *arena = &writer->arena;
    struct database_answer parts = {0}, triggers = {0};
    const char *schema, *table;
    if (!mysql_name_table(writer, &schema, &table, error) ||
        !database_query(writer->database, arena, &parts, error,
                        "SELECT index_name, column_name, sub_part FROM information_schema.statistics "
                        "WHERE table_schema = %s AND table_name = %s AND non_unique = 0",
                        schema, table) ||
        !database_query(
            writer->database, arena, &triggers, error,
            "SELECT 1 FROM information_schema.triggers WHERE event_object_schema = %s AND event_object_table = %s",
            schema, table))
        return false;
    *can = !triggers.count && parts.count == FIELDS * writer->write->keys.count;
    for (size_t i = 0; *can && i < parts.count; i += FIELDS) {
        const char *const *row = &parts.cells[i];
        bool is_key = false;
        WEIR_EACH (target, writer->targets, writer->target_count)
            is_key |= target->is_key && strcmp(target->column.name, row[COLUMN]) == 0;
        *can = is_key && !*row[PREFIX] && strcmp(row[INDEX], parts.cells[INDEX]) == 0;
    }
    return true;
}

bool mysql_name_table(struct database_writer *writer, const char **schema, const char **table, struct weir_error *error)
{
    struct sql_table_name name;
    if (!sql_split_table_name(writer->write->table, &writer->arena, &name, error))
        return false;
    *schema = name.count > 1 ? mysql_literal(&writer->arena, name.parts[name.count - 2]) : "database()";
    *table = mysql_literal(&writer->arena, name.parts[name.count - 1]);
    return true;
}

bool mysql_load_in_groups(struct database_writer *writer, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    bool can = odbc_link_of(writer->database)->text_type != SQL_C_CHAR; /* MariaDB's own driver sends arrays faster */
    if (writer->write->mode == DATABASE_UPSERT && !can_upsert_groups(writer, &can, error))
        return false;
    inserter->store_group = can ? store_group : NULL;
    return true;
}

/* SQLite, through sqliteodbc. It takes every value as text or a number, and its own rules for types apply. */
#include "io/db/odbc/products/products.h"
#include "io/db/sqlite/markers.h"

/* Without StepAPI, the driver holds a whole result in memory. It also does its own waiting for locks. */
static struct weir_label login_options(int lock_milliseconds)
{
    return lock_milliseconds ? weir_label_format("StepAPI=1;Timeout=%d;", lock_milliseconds)
                             : (struct weir_label){"StepAPI=1;"};
}

static void refine_column(struct database_column *column, size_t size)
{
    (void)size;
    const char *name = column->name;
    *column = sqlite_column_declared_as(column->type_name);
    column->name = name;
    column->native = column->native == AFFINITY_NONE ? NATIVE_ANY : SQL_WLONGVARCHAR;
    column->is_untyped = false; /* it is read as text */
    if (column->type.kind == WEIR_TEXT)
        column->holds = holds_all_but_nul;
}

/* The driver cuts the precision and scale off a type's name. */
static bool refine_table(struct database *database, const struct sql_table_name *name, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error)
{
    struct database_answer types = {0};
    bool done =
        database_query(database, arena, &types, error, "SELECT type FROM pragma_table_xinfo(%s) WHERE hidden <> 1",
                       quote_string(arena, name->parts[name->count - 1]));
    for (size_t i = 0; done && i < MIN(shape->count, types.count); i++) {
        shape->columns[i].type_name = types.cells[i];
        refine_column(&shape->columns[i], 0);
    }
    return done;
}

static bool fit_parameter(struct database *database, const char *sql, const struct sql_marker *marker,
                          struct weir_arena *arena, struct database_column *column, struct cell *cell,
                          struct weir_error *error)
{
    *column = (struct database_column){0};
    return sqlite_parameter_cell(marker, cell, error) &&
           odbc_fit_sqlite_marker(database, sql, marker, cell, arena, error);
}

/* The driver cuts a float to 15 digits and text at a NUL, and takes text like X'41' for bytes. So each value comes as
 * text, after a letter that says what it is. The OFFSET has each value worked out once. */
static void add_select(struct weir_text *sql, struct database_reader *reader, const char *select)
{
    weir_text_add(sql, "SELECT * FROM (WITH weir_cells(");
    sql_add_numbered(sql, "c", reader->cell_count);
    weir_text_format(sql, ") AS (SELECT * FROM (%s\n) LIMIT -1 OFFSET 0)", select);
    for (size_t i = 0; i < reader->cell_count; i++)
        weir_text_format(sql,
                         "%s CASE typeof(c%zu) WHEN 'real' THEN 'r' || quote(c%zu) WHEN 'blob' THEN 'b' || hex(c%zu) "
                         "ELSE CASE WHEN instr(c%zu, char(0)) THEN 'b' || hex(c%zu) ELSE 't' || c%zu END END",
                         i ? "," : " SELECT", i, i, i, i, i, i);
    weir_text_add(sql, " FROM weir_cells)");
}

/* One column's cells may be of several types, which an array cannot hold. */
static bool open_table(struct database_writer *writer, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    struct database_answer view = {0};
    bool done = odbc_find_view(writer, &view, error);
    inserter->one_by_one = true;
    inserter->counts_rows = !view.count && !writer->write->allows_skips;
    WEIR_EACH (target, writer->targets, writer->target_count)
        if (done && target->is_key && writer->write->mode == DATABASE_UPSERT)
            done =
                odbc_check_sqlite_spelling(writer->database, writer->sql_name, &target->column, &writer->arena, error);
    return done;
}

static bool open_command(struct database_writer *writer, struct weir_error *error)
{
    const struct sql_statement *sql = &writer->statement;
    bool done = sqlite_fit_command(writer, error);
    for (size_t i = 0; done && i < writer->target_count; i++)
        done = odbc_fit_sqlite_marker(writer->database, sql->text, &sql->markers[i], &writer->targets[i].constant,
                                      &writer->arena, error);
    return done;
}

const struct odbc_product odbc_sqlite = {
    .name = "SQLite",
    .connection_type = "sqlite",
    .login_options = login_options,
    .has_one_sqlstate = true,
    .is_embedded = true,
    .syntax = &sqlite_syntax,
    .refine_column = refine_column,
    .refine_table = refine_table,
    .type_name = sqlite_type_name,
    .datetime_binding = BIND_AS_TEXT,
    .fit_parameter = fit_parameter,
    .fit_query = odbc_fill_in_sqlite_query,
    .fetching = FETCH_SINGLY,
    .tags_values = true,
    .after_text_key = " COLLATE BINARY",
    .cannot_probe = true, /* its columns may hold anything */
    .add_select = add_select,
    .runs_commands_singly = true,
    .open_table = open_table,
    .open_command = open_command,
};

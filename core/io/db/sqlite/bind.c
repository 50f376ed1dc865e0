#include "io/db/sqlite/markers.h"
#include "io/db/sqlite/sqlite.h"

#include <strings.h>

bool sqlite_bind_parameters(struct database *database, sqlite3_stmt *compiled, size_t skipped,
                            const struct sql_marker *markers, size_t count, struct weir_error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct cell cell;
        if (!sqlite_parameter_cell(&markers[i], &cell, error))
            return false;
        if (sqlite_bind_cell(compiled, (int)(skipped + i + 1), cell) != SQLITE_OK)
            return sqlite_fail(database, error);
    }
    return true;
}

/* Compiles the statement again, for the authorizer to see. */
bool sqlite_list_reads(struct database *database, const char *sql, struct database_answer *reads,
                       struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    link->reads = reads;
    sqlite3_stmt *again = sqlite_compile(database, sql, error);
    link->reads = NULL;
    sqlite3_finalize(again);
    return again != NULL;
}

/* The name may stand for any of the columns so called that the statement reads, so all must suit. */
static bool suits_column(struct database *database, const struct sql_marker *marker, const char *name,
                         const struct database_answer *reads, struct weir_error *error)
{
    struct weir_arena *arena = &sqlite_link_of(database)->arena;
    bool found = false;
    for (size_t read = 0; read < reads->count; read += 2) {
        struct database_answer columns = {0};
        if (strcasecmp(reads->cells[read + 1], name) != 0)
            continue;
        if (!sqlite_ask_about(database, "SELECT name, type FROM pragma_table_xinfo(?1)", reads->cells[read], arena,
                              &columns, error))
            return false;
        for (size_t i = 0; i < columns.count; i += 2) {
            if (strcasecmp(columns.cells[i], name) != 0)
                continue;
            struct database_column column = sqlite_column_declared_as(columns.cells[i + 1]);
            if (!sqlite_marker_suits(marker, &column, error))
                return false;
            found = true;
        }
    }
    return found || sqlite_marker_suits(marker, NULL, error);
}

bool sqlite_check_markers(struct database *database, sqlite3_stmt *compiled, const struct sql_marker *markers,
                          size_t count, struct weir_error *error)
{
    if ((size_t)sqlite3_bind_parameter_count(compiled) != count)
        return weir_fail(error, "nothing is bound to ?, @name or $name; write :name, after a space");
    struct database_answer reads = {0};
    WEIR_EACH (marker, markers, count)
        WEIR_EACH (name, marker->columns, WEIR_COUNT(marker->columns))
            if (*name && sqlite_marker_needs_columns(marker) &&
                !((reads.count || sqlite_list_reads(database, sqlite3_sql(compiled), &reads, error)) &&
                  suits_column(database, marker, *name, &reads, error)))
                return false;
    return true;
}

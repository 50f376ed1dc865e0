/* What a table's triggers, conflict clauses and foreign keys mean for a load. */
#include "data/sql_text/sql_tokens.h"
#include "io/db/sqlite/sqlite.h"

#include <strings.h>

#define DEFER_KEYS "PRAGMA defer_foreign_keys = ON"

static void read_conflict_clauses(const char *sql, struct sqlite_table_traits *traits)
{
    struct scanner scanner = {&sqlite_syntax, sql, sql};
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        if (IS_WORD(token, "ON") && IS_WORD(sql_next_token(&scanner), "CONFLICT")) {
            traits->may_intervene = true;
            traits->loses_conflicts |= IS_WORD(sql_next_token(&scanner), "IGNORE", "REPLACE");
        }
    }
}

bool sqlite_find_traits(struct database *database, const char *table, struct weir_arena *arena,
                        struct sqlite_table_traits *traits, struct weir_error *error)
{
    static const char sql[] =
        "SELECT type, sql FROM (SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master) "
        "WHERE tbl_name = ?1 COLLATE NOCASE AND type <> 'index' "
        "UNION ALL SELECT 'own parent', '' FROM pragma_foreign_key_list(?1) WHERE \"table\" = ?1 COLLATE NOCASE";
    struct database_answer parts = {0};
    if (!sqlite_ask_about(database, sql, table, arena, &parts, error))
        return false;
    for (size_t i = 0; i < parts.count; i += 2) {
        const char *type = parts.cells[i], *definition = parts.cells[i + 1];
        bool is_table = strcmp(type, "table") == 0 && !weir_starts_with(definition, "CREATE VIRTUAL");
        traits->is_table |= is_table;
        traits->is_view |= strcmp(type, "view") == 0;
        traits->may_intervene |= strcmp(type, "trigger") == 0;
        if (is_table)
            read_conflict_clauses(definition, traits);
        traits->needs_single_rows |= !is_table || traits->may_intervene;
    }
    return true;
}

/* Each table that refers to this one, and whether a DELETE here changes it. */
static bool find_children(struct database *database, const char *table, struct weir_arena *arena,
                          struct database_answer *children, struct weir_error *error)
{
    static const char sql[] =
        "SELECT child.name, link.on_delete NOT IN ('NO ACTION', 'RESTRICT') AND child.name <> ?1 COLLATE NOCASE "
        "FROM sqlite_master AS child, pragma_foreign_key_list(child.name) AS link "
        "WHERE child.type = 'table' AND link.\"table\" = ?1 COLLATE NOCASE";
    return !setting_bool(&database->session->settings, "foreign_keys") ||
           sqlite_ask_about(database, sql, table, arena, children, error);
}

const char *sqlite_insert_obstacle(struct database *database, const struct database_write *write, const char *sql_name,
                                   struct weir_arena *arena)
{
    (void)sql_name;
    struct sqlite_table_traits traits = {0};
    struct database_answer children = {0};
    struct weir_error ignored;
    if (!sqlite_find_traits(database, write->table, arena, &traits, &ignored) ||
        (write->mode == DATABASE_REPLACE && !find_children(database, write->table, arena, &children, &ignored)))
        return "the table could not be looked at";
    for (size_t i = 0; i < children.count; i += 2)
        if (*children.cells[i + 1] == '1')
            return CASCADE_OBSTACLE;
    return traits.may_intervene
               ? "the table has a trigger or an ON CONFLICT clause, and the engine must see that no row is dropped"
               : NULL;
}

/* Two destinations store their rows in no fixed order, so a row may arrive before the one that it refers to. */
static bool allow_for_parents(struct database_writer *writer, struct weir_error *error)
{
    struct database_answer parents = {0};
    if (!sqlite_ask_about(writer->database, "SELECT \"table\" FROM pragma_foreign_key_list(?1)", writer->write->table,
                          &writer->arena, &parents, error))
        return false;
    for (size_t i = 0; i < parents.count; i++)
        for (const struct database_writer *other = writer->database->writers; other; other = other->next)
            if (other != writer && other->write->table && strcasecmp(other->write->table, parents.cells[i]) == 0)
                return database_run(writer->database, DEFER_KEYS, error);
    return true;
}

/* Rows of other tables may refer to the ones that are replaced, so long as those come back. */
static bool allow_for_children(struct database_writer *writer, const char *table, struct weir_error *error)
{
    struct database_answer children = {0};
    if (!find_children(writer->database, table, &writer->arena, &children, error))
        return false;
    for (size_t i = 0; i < children.count; i += 2)
        if (*children.cells[i + 1] == '1' && !database_replaces(writer->database, children.cells[i]))
            return fail_replace_cascades(writer->write->table, children.cells[i], error);
    return !children.count || database_run(writer->database, DEFER_KEYS, error);
}

/* A view's rows are in the tables that its trigger deletes from. */
bool sqlite_allow_for_keys(struct database_writer *writer, struct weir_error *error)
{
    const struct sqlite_inserter *inserter = writer->inserter;
    bool allowed = allow_for_parents(writer, error) &&
                   (!inserter->empty || allow_for_children(writer, writer->write->table, error));
    for (size_t i = 0; allowed && inserter->traits.is_view && i < inserter->emptied.count; i++)
        allowed = allow_for_children(writer, inserter->emptied.cells[i], error);
    return allowed;
}

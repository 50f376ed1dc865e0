/* A staging table, for an upsert, for a table that COPY would not load as INSERT does, and for columns that might
 * change a value. Those are text here, with a constraint that the table's type would hold it. */
#include "io/db/postgres/postgres.h"

#include <stdlib.h>

#define LOSS_CONSTRAINT "weir_holds_"

/* Appends the targets' names, with a cast for each that is staged as text. */
static void add_columns(struct weir_text *sql, const struct database_writer *writer, bool as_staged)
{
    const struct postgres_inserter *inserter = writer->inserter;
    for (size_t i = 0; i < writer->target_count; i++) {
        const char *name = writer->targets[i].column.name, *type = inserter->losses[i].type;
        weir_text_add(sql, i ? ", " : "");
        weir_text_add_quoted(sql, name, '"');
        if (type)
            weir_text_format(sql, "::%s", as_staged ? "text" : type);
    }
}

static void add_key_match(struct weir_text *sql, const struct database_writer *writer)
{
    writer_add_each(sql, writer, KEY_TARGETS, "weir_old.@ = weir_new.@", " AND ");
}

/* In the table's types; of an upsert's repeated key, the last. */
static const char *select_staged(struct database_writer *writer)
{
    const struct postgres_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->arena.memory};
    bool upserts = writer->write->mode == DATABASE_UPSERT;
    if (upserts) {
        weir_text_add(&sql, "(SELECT DISTINCT ON (");
        writer_add_each(&sql, writer, KEY_TARGETS, "@", ", ");
        weir_text_add(&sql, ") * FROM ");
    }
    weir_text_add(&sql, "(SELECT ");
    add_columns(&sql, writer, false);
    weir_text_format(&sql, ", weir_row FROM %s)", inserter->name);
    if (upserts) {
        weir_text_add(&sql, " weir_staged ORDER BY ");
        writer_add_each(&sql, writer, KEY_TARGETS, "@", ", ");
        weir_text_add(&sql, ", weir_row DESC)");
    }
    return weir_text_finish(&sql, &writer->arena);
}

static void add_update(struct weir_text *sql, const struct database_writer *writer, const char *rows)
{
    weir_text_format(sql, "UPDATE %s AS weir_old SET ", writer->sql_name);
    writer_add_each(sql, writer, VALUE_TARGETS, "@ = weir_new.@", ", ");
    weir_text_format(sql, " FROM %s weir_new WHERE ", rows);
    add_key_match(sql, writer);
}

/* Unlike ON CONFLICT, this needs no unique index, and an update needs no value for other NOT NULL columns. */
static void add_insert(struct weir_text *sql, const struct database_writer *writer, const char *rows)
{
    weir_text_format(sql, "INSERT INTO %s (", writer->sql_name);
    writer_add_each(sql, writer, ALL_TARGETS, "@", ", ");
    weir_text_add(sql, ") OVERRIDING SYSTEM VALUE SELECT ");
    writer_add_each(sql, writer, ALL_TARGETS, "@", ", ");
    weir_text_format(sql, " FROM %s weir_new", rows);
    if (writer->write->mode == DATABASE_UPSERT) {
        weir_text_format(sql, " WHERE NOT EXISTS (SELECT FROM %s AS weir_old WHERE ", writer->sql_name);
        add_key_match(sql, writer);
        weir_text_add(sql, ")");
    }
    weir_text_add(sql, " ORDER BY weir_row");
}

enum { NEW_ROWS, FOUND_ROWS, CHANGED_ROWS };

/* Counts the rows of each of those kinds that an upsert has staged. */
static const char *select_change_counts(struct database_writer *writer, const char *rows)
{
    struct weir_text sql = {.memory = writer->arena.memory};
    weir_text_add(&sql, "SELECT count(*) - count(weir_same), count(weir_same), count(*) FILTER (WHERE NOT weir_same) ");
    weir_text_format(&sql, "FROM %s weir_new LEFT JOIN LATERAL (SELECT true", rows);
    writer_add_each(&sql, writer, VALUE_TARGETS, " AND weir_old.@::text IS NOT DISTINCT FROM weir_new.@::text", "");
    weir_text_format(&sql, " AS weir_same FROM %s AS weir_old WHERE ", writer->sql_name);
    add_key_match(&sql, writer);
    weir_text_add(&sql, ") weir_found ON true");
    return weir_text_finish(&sql, &writer->arena);
}

/* One statement sorts the rows once. But it would give no count of the updates, and rules cannot rewrite it. */
static bool write_statements(struct database_writer *writer)
{
    struct postgres_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->arena.memory};
    const char *rows = select_staged(writer);
    bool upserts = writer->write->mode == DATABASE_UPSERT, updates = upserts && writer_has_values(writer);
    if (!rows ||
        (upserts && postgres_counts_rows(writer) && !(inserter->count_changes = select_change_counts(writer, rows))))
        return false;
    if (updates && inserter->traits.may_skip) {
        add_update(&sql, writer, rows);
        inserter->update = weir_text_finish(&sql, &writer->arena);
        if (!inserter->update)
            return false;
        sql = (struct weir_text){.memory = writer->arena.memory};
    } else if (updates) {
        weir_text_format(&sql, "WITH weir_last AS %s, weir_updates AS (", rows);
        add_update(&sql, writer, rows = "weir_last");
        weir_text_add(&sql, ") ");
    }
    add_insert(&sql, writer, rows);
    weir_text_format(&sql, "; TRUNCATE %s", inserter->name);
    inserter->insert = weir_text_finish(&sql, &writer->arena);
    return inserter->insert != NULL;
}

bool postgres_create_stage(struct database_writer *writer, struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->arena.memory};
    weir_text_format(&sql, "CREATE TEMP TABLE %s ON COMMIT DROP AS SELECT ", inserter->name);
    add_columns(&sql, writer, true);
    weir_text_format(
        &sql, " FROM %s WITH NO DATA; ALTER TABLE %s ADD weir_row bigint GENERATED ALWAYS AS IDENTITY (CACHE 10000)",
        writer->sql_name, inserter->name);
    for (size_t i = 0; i < writer->target_count; i++)
        if (inserter->losses[i].condition)
            weir_text_format(&sql, ", ADD CONSTRAINT " LOSS_CONSTRAINT "%zu CHECK (%s)", i,
                             inserter->losses[i].condition);
    /* A repeated key splits the group, so that each of its rows is judged. */
    if (writer->write->mode == DATABASE_UPSERT && !inserter->is_streamed) {
        weir_text_add(&sql, ", ADD UNIQUE (");
        writer_add_each(&sql, writer, KEY_TARGETS, "@", ", ");
        weir_text_add(&sql, ")");
    }
    return database_run_text(writer->database, &sql, error) && write_statements(writer);
}

/* A trigger may skip an update that would change nothing. */
static bool update_rows(struct database_writer *writer, uint64_t *new_rows, struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    struct postgres_channel *channel = &postgres_link_of(writer->database)->main;
    struct weir_arena arena = {.memory = writer->arena.memory};
    struct database_answer answer = {0};
    uint64_t counts[] = {[NEW_ROWS] = *new_rows, [FOUND_ROWS] = 0, [CHANGED_ROWS] = 0};
    bool done = !inserter->count_changes || channel_ask(channel, inserter->count_changes, &arena, &answer, error);
    for (size_t i = 0; i < answer.count; i++)
        counts[i] = strtoull(answer.cells[i], NULL, 10);
    weir_arena_clear(&arena);
    *new_rows = counts[NEW_ROWS];
    if (!done || (inserter->update && !channel_run(channel, inserter->update, error)))
        return false;
    channel->rows_at_fault = counts[CHANGED_ROWS] && channel->changed < counts[FOUND_ROWS];
    return !channel->rows_at_fault || fail_row_skipped(error);
}

bool postgres_empty_stage(struct database_writer *writer, uint64_t *new_rows, struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    if (writer->write->mode == DATABASE_UPSERT) {
        struct weir_text sql = {.memory = writer->arena.memory};
        weir_text_format(&sql, IN_DATABASES_ZONE "ANALYZE %s (", inserter->name);
        writer_add_each(&sql, writer, KEY_TARGETS, "@", ", ");
        weir_text_add(&sql, ")");
        if (!database_run_text(writer->database, &sql, error) || !update_rows(writer, new_rows, error))
            return false;
    }
    return database_run(writer->database, inserter->insert, error);
}

void postgres_explain_loss(const struct database_writer *writer, struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    const char *constraint = inserter->losses ? strstr(error->message, LOSS_CONSTRAINT) : NULL;
    size_t target = constraint ? strtoull(constraint + strlen(LOSS_CONSTRAINT), NULL, 10) : SIZE_MAX;
    if (target < writer->target_count && inserter->losses[target].type)
        weir_fail(error,
                  "column %s: a column of type %s would not hold the value unchanged; convert the value first, or "
                  "alter the column",
                  writer->targets[target].column.name, inserter->losses[target].type);
}

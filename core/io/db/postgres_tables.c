#include "io/db/postgres_tables.h"

#include <stdlib.h>

/* The table, with its partitions and heirs. */
#define FAMILY                                                                                                         \
    "WITH RECURSIVE family(id) AS (SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits, family WHERE inhparent = "   \
    "id) "

bool postgres_ask_about(struct database *database, const char *sql, const char *sql_name, struct weir_arena *arena,
                        struct database_answer *answer, struct weir_error *error)
{
    struct weir_text text = {.memory = arena->memory};
    for (const char *marker; (marker = strstr(sql, "$1")); sql = marker + strlen("$1")) {
        weir_text_append(&text, sql, (size_t)(marker - sql));
        weir_text_add(&text, "to_regclass(");
        weir_text_add_quoted(&text, sql_name, '\'');
        weir_text_add(&text, ")");
    }
    weir_text_add(&text, sql);
    bool done = !text.failed && database->driver->ask(database, text.bytes, arena, answer, error);
    weir_text_free(&text);
    return done;
}

bool postgres_check_name(const char *table, struct weir_arena *arena, struct weir_error *error)
{
    enum { LONGEST_NAME = 63 };
    struct sql_table_name name;
    if (!sql_split_table_name(table, arena, &name, error))
        return false;
    for (size_t i = 0; i < name.count; i++)
        if (strlen(name.parts[i]) > LONGEST_NAME)
            return weir_fail_setting(error, "table",
                                     "PostgreSQL would cut the name %s to %d bytes, and so could take it for another; "
                                     "shorten it",
                                     name.parts[i], LONGEST_NAME);
    return true;
}

bool postgres_find_traits(struct database *database, const char *sql_name, struct weir_arena *arena,
                          struct postgres_table_traits *traits, struct weir_error *error)
{
    /* The low bits of tgtype say "for each row" and "before". */
    static const char sql[] = FAMILY
        ", triggers AS (SELECT tgtype FROM pg_trigger WHERE tgrelid = ANY (ARRAY(SELECT id FROM family)) "
        "AND NOT tgisinternal AND tgenabled <> 'D') "
        "SELECT (relhasrules OR row_security_active(oid))::int, "
        "(relhasrules OR EXISTS (SELECT FROM triggers WHERE tgtype & 3 = 3))::int, "
        "(relkind = 'r' AND relhassubclass)::int, "
        "(EXISTS (SELECT FROM triggers) OR EXISTS (SELECT FROM pg_attrdef WHERE adrelid = $1 "
        "AND pg_get_expr(adbin, adrelid) ~* 'now|time|date'))::int, "
        "EXISTS (SELECT FROM pg_constraint WHERE conrelid = $1 AND confrelid = $1)::int FROM pg_class WHERE oid = $1";
    struct database_answer found = {0};
    if (!postgres_ask_about(database, sql, sql_name, arena, &found, error))
        return false;
    if (found.count)
        *traits = (struct postgres_table_traits){.needs_insert = *found.cells[0] == '1',
                                                 .may_skip = *found.cells[1] == '1',
                                                 .has_heirs = *found.cells[2] == '1',
                                                 .may_use_clock = *found.cells[3] == '1',
                                                 .is_own_parent = *found.cells[4] == '1'};
    return true;
}

bool postgres_find_fixed_targets(struct database_writer *writer, struct weir_error *error)
{
    struct database_answer names = {0};
    if (writer->write->mode == DATABASE_UPSERT &&
        !postgres_ask_about(writer->database,
                            "SELECT attname FROM pg_attribute WHERE attrelid = $1 AND attidentity = 'a'",
                            writer->sql_name, &writer->arena, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        WEIR_EACH (target, writer->targets, writer_first_key(writer))
            target->is_fixed |= strcmp(target->column.name, names.cells[i]) == 0;
    return true;
}

bool postgres_count_inserts(struct database_writer *writer, uint64_t *count, struct weir_error *error)
{
    struct weir_arena arena = {.memory = writer->arena.memory};
    struct database_answer sum = {0};
    bool done =
        postgres_ask_about(writer->database, FAMILY "SELECT sum(pg_stat_get_xact_tuples_inserted(id)) FROM family",
                           writer->sql_name, &arena, &sum, error);
    *count = done ? strtoull(sum.cells[0], NULL, 10) : 0;
    weir_arena_clear(&arena);
    return done;
}

/* A partition is replaced with any table that it is part of. */
static bool is_replaced(struct database_writer *writer, const char *table, bool *replaced, struct weir_error *error)
{
    struct database_answer wholes = {0};
    *replaced = database_replaces(writer->database, table);
    if (!postgres_ask_about(writer->database, "SELECT relid::text FROM pg_partition_ancestors($1)", table,
                            &writer->arena, &wholes, error))
        return false;
    for (size_t i = 0; i < wholes.count; i++)
        *replaced |= database_replaces(writer->database, wholes.cells[i]);
    return true;
}

static bool check_heir(struct database_writer *writer, const char *heir, struct weir_error *error)
{
    struct database_answer row = {0};
    if (!database_query(writer->database, &writer->arena, &row, error, "SELECT 1 FROM ONLY %s LIMIT 1", heir))
        return false;
    return !row.count || weir_fail_setting(error, "mode",
                                           "replacing the rows of %s would also delete those of %s, which inherits "
                                           "from it; use mode: append, with the DELETE that is meant in sql_before",
                                           writer->write->table, heir);
}

/* A DELETE reaches partitions, heirs, and the tables under a view. */
bool postgres_check_replace(struct database_writer *writer, struct weir_error *error)
{
    static const char sql[] =
        "WITH RECURSIVE reached(id, is_heir) AS (SELECT $1::oid, false UNION SELECT next.* FROM reached, LATERAL ("
        "SELECT inhrelid, NOT (SELECT relispartition FROM pg_class WHERE oid = inhrelid) FROM pg_inherits "
        "WHERE inhparent = id UNION ALL SELECT refobjid, false FROM pg_rewrite r JOIN pg_depend ON objid = r.oid "
        "AND classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass "
        "WHERE ev_class = id AND ev_type = '1') AS next), "
        "ids AS (SELECT ARRAY(SELECT id FROM reached) AS ids) "
        "SELECT conrelid::regclass::text, 'key' FROM pg_constraint, ids WHERE confrelid = ANY (ids) "
        "AND confdeltype IN ('c', 'n', 'd') AND conrelid <> confrelid "
        "UNION ALL SELECT id::regclass::text, 'heir' FROM reached WHERE is_heir";
    struct database_answer others = {0};
    if (!postgres_ask_about(writer->database, sql, writer->sql_name, &writer->arena, &others, error))
        return false;
    for (size_t i = 0; i < others.count; i += 2) {
        bool replaced;
        if (!is_replaced(writer, others.cells[i], &replaced, error))
            return false;
        if (!replaced && *others.cells[i + 1] == 'k')
            return fail_replace_cascades(writer->write->table, others.cells[i], error);
        if (!replaced && !check_heir(writer, others.cells[i], error))
            return false;
    }
    return true;
}

/* ---- Sequences */

enum { COLUMN, SEQUENCE, DIRECTION, BOUNDS, MAY_READ, MAY_MOVE, SEQUENCE_FACTS };

static bool fail_sequence(const struct database_writer *writer, const char *const *facts, struct weir_error *error)
{
    return weir_fail_setting(error, "advance_sequences",
                             "this role cannot move the sequence %s past the values loaded into %s.%s, so later "
                             "inserts could repeat them; grant it SELECT on the table and SELECT and UPDATE on the "
                             "sequence, or set advance_sequences: false",
                             facts[SEQUENCE], writer->write->table, facts[COLUMN]);
}

static bool plan_sequence(struct database_writer *writer, const char *const *facts, struct weir_text *sql,
                          struct weir_error *error)
{
    struct weir_arena *arena = &writer->arena;
    struct database_answer furthest = {0};
    const char *column = database_quote(writer->database, arena, facts[COLUMN]);
    const char *is_behind =
        weir_arena_format(arena, "(v %s last_value OR v = last_value AND NOT is_called)", facts[DIRECTION]);
    if (!database_query(writer->database, arena, &furthest, error,
                        "SELECT v FROM (SELECT %s(%s) AS v FROM %s WHERE %s %s) t, %s WHERE %s",
                        *facts[DIRECTION] == '>' ? "max" : "min", column, writer->sql_name, column, facts[BOUNDS],
                        facts[SEQUENCE], is_behind))
        return false;
    if (!furthest.count)
        return true;
    if (*facts[MAY_MOVE] != '1')
        return fail_sequence(writer, facts, error);
    weir_text_add(sql, "SELECT setval(");
    weir_text_add_quoted(sql, facts[SEQUENCE], '\'');
    weir_text_format(sql, ", v) FROM (SELECT CAST(%s AS bigint) AS v) t, %s WHERE %s; ", furthest.cells[0],
                     facts[SEQUENCE], is_behind);
    return !sql->failed;
}

static bool loads_integers(const struct database_writer *writer, const char *column)
{
    WEIR_EACH (target, writer->targets, writer->target_count)
        if (strcmp(target->column.name, column) == 0)
            return target->column.type.kind == WEIR_INT;
    return false;
}

bool postgres_plan_sequences(struct database_writer *writer, struct weir_text *sql, struct weir_error *error)
{
    static const char sequences[] =
        "SELECT attname, seqrelid::regclass::text, CASE WHEN seqincrement > 0 THEN '>' ELSE '<' END, "
        "format('BETWEEN %s AND %s', seqmin, seqmax), "
        "(has_sequence_privilege(seqrelid, 'SELECT') AND has_column_privilege(attrelid, attnum, 'SELECT'))::int, "
        "has_sequence_privilege(seqrelid, 'UPDATE')::int "
        "FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum "
        "JOIN pg_sequence ON seqrelid = to_regclass(CASE WHEN attidentity <> '' "
        "THEN pg_get_serial_sequence(attrelid::regclass::text, attname) "
        "ELSE substring(pg_get_expr(adbin, adrelid) FROM '^nextval\\(''(.*)''::regclass\\)$') END) "
        "WHERE attrelid = $1 AND NOT attisdropped";
    struct database_answer found = {0};
    if (!writer->write->table || writer->write->keeps_sequences || writer->made_table)
        return true;
    if (!postgres_ask_about(writer->database, sequences, writer->sql_name, &writer->arena, &found, error))
        return false;
    for (size_t i = 0; i < found.count; i += SEQUENCE_FACTS) {
        const char *const *facts = &found.cells[i];
        if (!loads_integers(writer, facts[COLUMN]))
            continue;
        if (*facts[MAY_READ] != '1')
            return fail_sequence(writer, facts, error);
        if (sql && !plan_sequence(writer, facts, sql, error))
            return false;
    }
    return true;
}

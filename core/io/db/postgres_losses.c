/* The types that weir has only as text are read by the server, which rounds or cuts some values without a word. Each
 * column's type is taken apart, through domains, arrays, ranges and records, and each part adds its test.
 *
 * The main test is the same for any type with a modifier, as in interval(0): the value must equal what the type without
 * the modifier makes of it. The others are for types that have no wider form. */
#include "io/db/postgres_tables.h"
#include "io/db/servers.h"

#include <stdlib.h>

enum nesting { ALONE, IN_ARRAY, IN_RANGE, IN_RECORD };

enum { COLUMN, DECLARED, PART, WIDE_PART, MODIFIER, NESTING, FACTS };

static const char parts_sql[] =
    "WITH RECURSIVE parts(name, declared, id, modifier, nesting) AS ("
    "SELECT attname, format_type(atttypid, atttypmod), atttypid, atttypmod, 0 FROM pg_attribute "
    "WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped "
    "UNION ALL SELECT name, declared, inside.* FROM parts JOIN pg_type t ON t.oid = id, LATERAL ("
    "SELECT typbasetype, typtypmod, nesting WHERE typtype = 'd' "
    "UNION ALL SELECT typelem, modifier, greatest(nesting, 1) WHERE typtype = 'b' AND typcategory = 'A' "
    "UNION ALL SELECT rngsubtype, -1, greatest(nesting, 2) FROM pg_range r WHERE typtype IN ('r', 'm') "
    "AND id::text IN (rngtypid::text, to_json(r) ->> 'rngmultitypid') "
    "UNION ALL SELECT atttypid, atttypmod, 3 FROM pg_attribute "
    "WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped) AS inside) "
    "SELECT name, declared, typname, format_type(id, -1), modifier, nesting FROM parts JOIN pg_type t ON t.oid = id "
    "WHERE typtype = 'b' AND typcategory <> 'A' AND typname <> 'text'";

/* In a test, @ is the text and # is the column's type. */
#define DIGITS_OF(text) "regexp_replace(" text ", '[eE][-+]?[0-9]+|[^1-9]', '', 'g')"
#define STRINGS_OF(text) "regexp_replace(" text ", '(\\\\.|[^\"\\\\])+', '', 'g')"

static const struct loss_test {
    const char *parts; /* between spaces */
    enum nesting deepest;
    const char *condition;
} tests[] = {
    {" money float4 float8 ", IN_RECORD, DIGITS_OF("@::#::text") " = " DIGITS_OF("@")},
    /* The server's locale may take the point for a mark between thousands. */
    {" money ", ALONE, "CASE WHEN @ ~ '^-?[0-9]+([.][0-9]+)?$' THEN @::#::numeric = @::numeric ELSE true END"},
    {" time timetz timestamp timestamptz interval ", IN_RECORD, "@ !~ '[.][0-9]{6,}[1-9]'"},
    {" time timestamp ", IN_RANGE, "@ !~ ':[0-9.]+ *[-+][0:]*[1-9]'"},
    {" date ", IN_RANGE, "@ !~ '[1-9]0?:|:0?[1-9]'"},
    {" oid xid cid ", IN_RECORD, "@::#::text = @ OR @ !~ '-'"}, /* -1 would wrap round */
    /* Of a repeated key it keeps one. */
    {" jsonb ", ALONE, STRINGS_OF("@::#::text") " = " STRINGS_OF("@")},
};

static void add_test(struct weir_text *sql, const char *condition, const char *const *facts)
{
    weir_text_add(sql, sql->length ? " AND " : "");
    for (const char *at = condition; *at; at++) {
        if (*at == '@')
            weir_text_add_quoted(sql, facts[COLUMN], '"');
        else if (*at == '#')
            weir_text_add(sql, facts[DECLARED]);
        else
            weir_text_append(sql, at, 1);
    }
}

static void add_tests(struct weir_text *sql, const char *const *facts)
{
    enum nesting nesting = (enum nesting)strtol(facts[NESTING], NULL, 10);
    bool is_cut = is_among(facts[PART], " name char "), has_modifier = *facts[MODIFIER] != '-';
    if (nesting == ALONE && is_among(facts[PART], " varchar bpchar "))
        return; /* weir counts their characters */
    if (nesting <= IN_ARRAY && (is_cut || has_modifier)) {
        const char *wide = is_cut ? "text" : facts[WIDE_PART], *brackets = nesting == IN_ARRAY ? "[]" : "";
        add_test(sql, "@::#", facts);
        weir_text_format(sql, "::%s%s = ", wide, brackets);
        weir_text_add_quoted(sql, facts[COLUMN], '"');
        weir_text_format(sql, "::%s%s", wide, brackets);
    } else if (has_modifier && !is_among(facts[PART], " varchar bpchar ")) {
        add_test(sql, tests[0].condition, facts);
    }
    WEIR_EACH (test, tests, WEIR_COUNT(tests))
        if (nesting <= test->deepest && is_among(facts[PART], test->parts))
            add_test(sql, test->condition, facts);
}

const struct postgres_loss *postgres_find_losses(struct database_writer *writer, struct weir_error *error)
{
    struct weir_arena *arena = &writer->arena;
    struct postgres_loss *losses = WEIR_ARENA_NEW(arena, struct postgres_loss, writer->target_count);
    struct weir_schema names = {0};
    struct database_answer parts = {0};
    for (size_t i = 0; i < writer->target_count; i++)
        if (!schema_add(arena, &names, writer->targets[i].column.name, writer->targets[i].column.type))
            return NULL;
    if (!losses || (!writer->made_table &&
                    !postgres_ask_about(writer->database, parts_sql, writer->sql_name, arena, &parts, error)))
        return NULL;
    for (size_t i = 0; i < parts.count; i += FACTS) {
        const char *const *facts = &parts.cells[i];
        int target = weir_schema_find(&names, facts[COLUMN]);
        if (target < 0 || writer->targets[target].column.type.kind != WEIR_TEXT)
            continue;
        struct weir_text condition = {.memory = arena->memory};
        weir_text_add(&condition, losses[target].condition ? losses[target].condition : "");
        add_tests(&condition, facts);
        const char *all = weir_text_finish(&condition, arena);
        if (!all)
            return NULL;
        if (*all)
            losses[target] = (struct postgres_loss){facts[DECLARED], all};
    }
    return losses;
}

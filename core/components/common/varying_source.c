/* The checks and each output read a source anew, so one that may give other rows each time stays in the engine. */
#include "sql/translation.h"

#include "data/sql_text/sql_tokens.h"
#include "io/db/driver.h"

#include <strings.h>

/* $1 is the source's text. With it, these are the definitions of all the views that it may name, and that those may. */
#define SQLITE_TEXTS                                                                                                   \
    "WITH RECURSIVE texts(sql) AS (SELECT $1 UNION SELECT v.sql FROM texts, (SELECT * FROM sqlite_master UNION ALL "   \
    "SELECT * FROM sqlite_temp_master) AS v WHERE v.type = 'view' AND instr(lower(texts.sql), lower(v.name))) "
#define POSTGRES_TEXTS                                                                                                 \
    "WITH RECURSIVE texts(sql) AS (SELECT CAST($1 AS text) UNION SELECT pg_get_viewdef(v.oid) FROM texts, pg_class "   \
    "AS v WHERE v.relkind = 'v' AND strpos(lower(texts.sql), lower(v.relname)) > 0) "

static void scan(struct translation *translation, const char *sql)
{
    bool is_sqlite = translation->dialect == WEIR_SQL_SQLITE, is_limited = false, is_ordered = false;
    struct scanner scanner = {is_sqlite ? &sqlite_syntax : &postgres_syntax, sql, sql};
    for (struct token token; (token = sql_next_token(&scanner)).kind != TOKEN_END;) {
        is_limited |= IS_WORD(token, "LIMIT", "OFFSET", "FETCH");
        is_ordered |= IS_WORD(token, "ORDER");
        /* PostgreSQL's now() stands still in a transaction, and SQLite's only in a statement. */
        if (IS_WORD(token, "RANDOM", "RANDOMBLOB", "TABLESAMPLE", "STATEMENT_TIMESTAMP") ||
            (is_sqlite && (IS_WORD(token, "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP") ||
                           strncasecmp(token.start, "'now'", sizeof "'now'" - 1) == 0)))
            sql_refuse(translation, "with %.*s, it may give other rows each time", (int)(token.end - token.start),
                       token.start);
    }
    if (is_limited && !is_ordered)
        sql_refuse(translation, "with a limit and no ORDER BY, it may give other rows each time");
}

static struct database_answer ask_about(struct translation *translation, struct database *database, const char *form,
                                        const char *text)
{
    struct database_answer answer = {0};
    struct weir_error error = {0};
    const char *sql = SQL_FILL(translation, form, sql_text(translation, text));
    if (!database->driver->ask(database, sql, translation->arena, &answer, &error))
        sql_refuse(translation, "%s", weir_error_text(&error));
    return answer;
}

void refuse_varying_source(struct translation *translation, struct database *database, const struct database_read *read)
{
    if (read->query)
        scan(translation, read->query);
    if (!database)
        return;
    const char *text = read->query ? read->query : read->table;
    struct database_answer views = ask_about(translation, database,
                                             sql_pick(translation, SQLITE_TEXTS "SELECT sql FROM texts WHERE sql <> $1",
                                                      POSTGRES_TEXTS "SELECT sql FROM texts WHERE sql <> $1", ""),
                                             text);
    for (size_t index = 0; index < views.count; index++)
        scan(translation, views.cells[index]);
    if (translation->dialect != WEIR_SQL_POSTGRES)
        return;
    struct database_answer functions =
        ask_about(translation, database,
                  POSTGRES_TEXTS "SELECT proname FROM texts, regexp_matches(sql, '(\\w+)\"?\\s*[(]', 'g') AS called, "
                                 "pg_proc WHERE provolatile = 'v' AND proname IN (called[1], lower(called[1]))",
                  text);
    if (functions.count)
        sql_refuse(translation, "with the volatile function %s, it may give other rows each time", functions.cells[0]);
}

#include "io/db/tsql/tsql.h"

#include <strings.h>

const struct server_error tsql_errors[] = {
    {206, ABOUT_STATEMENT},  /* types that clash */
    {220, ABOUT_ROW},        /* overflow */
    {233, ABOUT_NULL},       /* a NULL where none may be */
    {257, ABOUT_STATEMENT},  /* no implicit conversion */
    {272, ABOUT_STATEMENT},  /* a rowversion is updated */
    {273, ABOUT_STATEMENT},  /* or inserted */
    {515, ABOUT_NULL},       /* a NULL where none may be */
    {529, ABOUT_STATEMENT},  /* no explicit conversion */
    {544, ABOUT_STATEMENT},  /* an identity is given */
    {545, ABOUT_STATEMENT},  /* or left out */
    {2628, ABOUT_ROW},       /* too long */
    {8101, ABOUT_STATEMENT}, /* an identity with no column list */
    {8102, ABOUT_STATEMENT}, /* an identity is updated */
    {8115, ABOUT_ROW},       /* overflow */
    {8169, ABOUT_ROW},       /* no GUID */
    {50000, ABOUT_ROW},      /* RAISERROR */
    {0},
};

const char *const tsql_savepoints[SAVEPOINT_ACTIONS] = {"SAVE TRANSACTION weir_rows", "ROLLBACK TRANSACTION weir_rows"};

static bool keeps_implicit_transactions(const struct database *database, const char *sql, struct weir_error *error)
{
    struct scanner scanner = {database->driver->syntax, sql, sql};
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        if (IS_WORD(token, "IMPLICIT_TRANSACTIONS", "ANSI_DEFAULTS") && !IS_WORD(sql_peek(scanner), "ON"))
            return fail_not_undoable(database, token, error);
    }
    return true;
}

/* After a WHILE. No depth outlasts `WHILE @@TRANCOUNT > 0 COMMIT`. */
static bool commits_to_the_end(struct scanner scanner)
{
    bool counts = false;
    struct token token = sql_next_token(&scanner);
    for (; token.kind == TOKEN_OTHER || IS_WORD(token, "BEGIN"); token = sql_next_token(&scanner))
        counts |= strncasecmp(token.start, "@TRANCOUNT", strlen("@TRANCOUNT")) == 0;
    return counts && IS_WORD(token, "COMMIT");
}

/* A dry run is a promise to change nothing, which cannot be given for SQL that is not seen. */
static const char *unseen_sql(const struct database *database, struct weir_error *error)
{
    if (database->session->mode != WEIR_DRY_RUN)
        return "";
    weir_fail(error,
              "this calls SQL that is put together as it runs, or a procedure on which the user lacks VIEW DEFINITION; "
              "that could commit, so a dry run refuses it");
    return NULL;
}

/* After an EXEC: the text that it runs, or the definition of its procedure. */
static const char *executed_sql(struct database *database, struct scanner scanner, struct weir_arena *arena,
                                struct weir_error *error)
{
    struct token first = sql_next_token(&scanner);
    while (first.kind != TOKEN_END && (strchr("(@=", *first.start) || IS_WORD(first, "N", "sp_executesql")))
        first = sql_next_token(&scanner);
    if (*first.start == '\'')
        return *sql_peek(scanner).start == '+' && !unseen_sql(database, error) ? NULL : sql_token_name(arena, first);
    const char *end = first.end;
    for (struct token next; (next = sql_next_token(&scanner)).start == end && (*end == '.' || end[-1] == '.') && *end;)
        end = next.end;
    const char *name = quote_string(arena, weir_arena_copy(arena, first.start, (size_t)(end - first.start)));
    struct database_answer found = {0};
    if (!database_query(database, arena, &found, error,
                        "SELECT definition FROM sys.sql_modules WHERE object_id = object_id(N%s)", name))
        return NULL;
    if (found.count && *found.cells[0])
        return found.cells[0];
    bool is_system = !strncasecmp(first.start, "sp_", 3) || !strncasecmp(first.start, "sys.", 4);
    return is_system ? "" : unseen_sql(database, error);
}

static bool has_no_commit_loop(struct database *database, const char *sql, unsigned depth, struct weir_error *error)
{
    enum { MAX_CALLS_DEEP = 4 };
    struct weir_arena arena = {.memory = database->session->memory};
    struct scanner scanner = {database->driver->syntax, sql, sql};
    bool is_safe = true;
    for (struct token token; is_safe && (token = sql_next_token(&scanner)).kind != TOKEN_END;) {
        if (IS_WORD(token, "WHILE") && commits_to_the_end(scanner)) {
            is_safe = weir_fail(error, "this calls SQL that repeats COMMIT while @@TRANCOUNT is above 0, which would "
                                       "commit the flow's work so far; have it commit only what it began");
        } else if (IS_WORD(token, "EXEC", "EXECUTE", "CALL") && depth < MAX_CALLS_DEEP) {
            const char *called = executed_sql(database, scanner, &arena, error);
            is_safe = called && has_no_commit_loop(database, called, depth + 1, error);
        }
    }
    weir_arena_clear(&arena);
    return is_safe;
}

bool tsql_check_undoable(struct database *database, const char *sql, struct weir_error *error)
{
    return keeps_implicit_transactions(database, sql, error) && has_no_commit_loop(database, sql, 0, error);
}

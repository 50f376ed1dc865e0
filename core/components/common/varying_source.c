/* The checks and each output read a source anew, so one that may give other rows each time stays in the engine. */
#include "components/common/table_sql.h"

#include "data/sql_text/sql_tokens.h"

#include <string.h>
#include <strings.h>

static void scan(struct translation *translation, const char *sql)
{
    bool is_limited = false, is_ordered = false;
    struct scanner scanner = {translation->dialect->tables->syntax, sql, sql};
    for (struct token token; (token = sql_next_token(&scanner)).kind != TOKEN_END;) {
        is_limited |= IS_WORD(token, "LIMIT", "OFFSET", "FETCH") || (scanner.syntax->runs_on && IS_WORD(token, "TOP"));
        is_ordered |= IS_WORD(token, "ORDER");
        if (IS_WORD(token, "RANDOM", "RANDOMBLOB", "TABLESAMPLE", "STATEMENT_TIMESTAMP") ||
            strcasestr(translation->dialect->tables->varying_words,
                       weir_label_format(" %.*s ", (int)(token.end - token.start), token.start).text) ||
            (!translation->dialect->quirks->freezes_clock &&
             (IS_WORD(token, "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP") ||
              strncasecmp(token.start, "'now'", sizeof "'now'" - 1) == 0)))
            sql_refuse(translation, "with %.*s, it may give other rows each time", (int)(token.end - token.start),
                       token.start);
    }
    if (is_limited && !is_ordered)
        sql_refuse(translation, "with a limit and no ORDER BY, it may give other rows each time");
}

struct database_answer ask_about(struct translation *translation, struct database *database, const char *form,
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
    const struct sql_tables *tables = translation->dialect->tables;
    const char *text = read->query ? read->query : read->table;
    struct database_answer views = ask_about(translation, database, tables->view_definitions, text);
    for (size_t index = 0; index < views.count; index++)
        scan(translation, views.cells[index]);
    if (!tables->volatile_functions)
        return;
    struct database_answer functions = ask_about(translation, database, tables->volatile_functions, text);
    if (functions.count)
        sql_refuse(translation, "with the volatile function %s, it may give other rows each time", functions.cells[0]);
}

#include "support/tsql_server.h"

#include "data/sql_text/sql_tokens.h"

#include <stdlib.h>
#include <string.h>

bool tsql_server_is_named(void)
{
    static const char shell[] =
        "setting() { printf '%s\\n' \"$WEIR_TEST_SQLSERVER\" | sed -nE \"s/^(.*;)? *$1=([^;]*).*/\\\\2/Ip\"; }; "
        "server=$(setting Server),1433; port=${server#*,}; "
        "LC_ALL=C.UTF-8 TDSVER=7.4 tsql -H \"${server%%,*}\" -p \"${port%%,*}\" -D \"$(setting Database)\" "
        "-U \"$(setting 'User ID')\" -P \"$(setting Password)\" -o fhq -t '|' 2>tsql.log; "
        "! grep -A1 -E '^(Msg|Error) ' tsql.log";
    if (getenv("WEIR_TEST_SQLSERVER"))
        return setenv("WEIR_TEST_TSQL_SHELL", shell, 1) == 0;
    print_message("T-SQL is left out: WEIR_TEST_SQLSERVER names no server\n");
    return false;
}

const char *tsql_rows(struct fixture *fixture, const char *sql)
{
    struct weir_text script = {.memory = fixture->memory};
    struct scanner scanner = {&odbc_syntax, sql, sql};
    for (struct token token; (token = sql_next_token(&scanner)).kind != TOKEN_END; sql = token.end) {
        weir_text_format(&script, "%.*s%s", (int)(token.start - sql), sql,
                         *token.start == '\'' && token.start[-1] != '\'' ? "N" : "");
        if (IS_WORD(token, "CREATE") && IS_WORD(sql_peek(scanner), "VIEW")) /* it must begin a batch */
            weir_text_add(&script, "\nGO\n");
        struct span word = {token.start, (size_t)(token.end - token.start)};
        word = IS_WORD(token, "TEXT") ? span_of("nvarchar(400)") : word;
        weir_text_append(&script, word.bytes, word.length);
    }
    weir_text_add(&script, "\nGO\n");
    sql = weir_text_finish(&script, &fixture->arena);
    write_file("script.sql", sql);
    const char *output;
    if (run_shell(fixture, &output, TSQL_SHELL " <script.sql >rows.txt && sed s/NULL/None/g rows.txt") != 0)
        fail_msg("%s\n%s", sql, output);
    return output;
}

bool tsql_is_babelfish(struct fixture *fixture)
{
    return strstr(tsql_rows(fixture, "SELECT @@VERSION"), "Babelfish");
}

/* The newest go first, as they may refer to older ones. */
void tsql_empty(struct fixture *fixture)
{
    const char *drops =
        tsql_rows(fixture, "SELECT 'DROP VIEW ' + quotename(name) FROM sys.views WHERE is_ms_shipped = 0 "
                           "SELECT 'DROP TABLE ' + quotename(name) FROM sys.tables "
                           "WHERE is_ms_shipped = 0 ORDER BY create_date DESC, object_id DESC");
    if (*drops)
        tsql_rows(fixture, drops);
}

/* Any text as the user's SQL, in each dialect. */
#include "io/db/servers.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct sql_syntax *const syntaxes[] = {&sqlite_syntax, &postgres_syntax, &odbc_syntax};
    struct weir_host *host = weir_host_create();
    struct weir_arena arena = {.memory = weir_host_memory(host)};
    const char *sql = weir_arena_copy(&arena, (const char *)data, size);
    for (size_t i = 0; i < WEIR_COUNT(syntaxes); i++) {
        struct sql_statement statement;
        struct weir_error ignored;
        if (!sql_mark(syntaxes[i], sql, &arena, &statement))
            abort();
        WEIR_EACH (marker, statement.markers, statement.marker_count)
            if (statement.text[marker->offset] != '?')
                abort();
        sql_check_query(syntaxes[i], sql, &ignored);
        sql_check_keeps_transaction(syntaxes[i], sql, &ignored);
    }
    weir_arena_clear(&arena);
    weir_host_destroy(host);
    return 0;
}

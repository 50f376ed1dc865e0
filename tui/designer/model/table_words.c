#include "designer/model/table_words.h"

#include <ctype.h>
#include <string.h>

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool names_table(const char *sql, const char *table)
{
    const char *name = strrchr(table, '.') ? strrchr(table, '.') + 1 : table;
    for (const char *at = sql; *name && (at = strcasestr(at, name)); at++)
        if ((at == sql || !is_in_name(at[-1])) && !is_in_name(at[strlen(name)]))
            return true;
    return false;
}

bool read_table_words(struct background_work *work)
{
    struct table_words *words = work->result = WEIR_ARENA_NEW(&work->arena, struct table_words, 1);
    if (!words || !background_check(work) ||
        !weir_connection_tables(work->host, work->plan, work->name, &work->arena, &words->tables, &work->error))
        return false;
    words->columns = WEIR_ARENA_NEW(&work->arena, struct weir_schema *, words->tables.count);
    /* A table that cannot be read has no columns to offer. */
    for (size_t i = 0; words->columns && i < words->tables.count && !atomic_load(&work->cancel); i++)
        if (names_table(work->table, words->tables.names[i]) &&
            (words->columns[i] = WEIR_ARENA_NEW(&work->arena, struct weir_schema, 1)))
            weir_connection_columns(work->host, work->plan, work->name, words->tables.names[i], &work->arena,
                                    words->columns[i], &work->error);
    return !work->arena.exhausted;
}

bool lacks_columns(const struct table_words *words, const char *sql)
{
    for (size_t i = 0; i < words->tables.count; i++)
        if (!words->columns[i] && names_table(sql, words->tables.names[i]))
            return true;
    return false;
}

#include "io/db/driver.h"

bool database_run(struct database *database, const char *sql, struct weir_error *error)
{
    return sql && database->driver->ask(database, sql, NULL, NULL, error);
}

bool database_run_text(struct database *database, struct weir_text *sql, struct weir_error *error)
{
    bool done = !sql->failed && database_run(database, sql->bytes, error);
    weir_text_free(sql);
    return done;
}

bool database_query(struct database *database, struct weir_arena *arena, struct database_answer *answer,
                    struct weir_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *sql = arena->exhausted ? NULL : weir_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return sql && database->driver->ask(database, sql, arena, answer, error);
}

bool answer_add(struct database_answer *answer, struct weir_arena *arena, const char *text)
{
    const char *copy = weir_arena_text(arena, text ? text : "");
    if (!copy || !WEIR_ARENA_EXTEND(arena, answer->cells, answer->count))
        return false;
    answer->cells[answer->count++] = copy;
    return true;
}

const char *database_quote(const struct database *database, struct weir_arena *arena, const char *name)
{
    struct weir_text text = {.memory = arena->memory};
    weir_text_add_quoted(&text, name, database->quote);
    return weir_text_finish(&text, arena);
}

const char *quote_string(struct weir_arena *arena, const char *text)
{
    struct weir_text sql = {.memory = arena->memory, .failed = !text};
    weir_text_add_quoted(&sql, text ? text : "", '\'');
    return weir_text_finish(&sql, arena);
}

void sql_add_numbered(struct weir_text *sql, const char *prefix, size_t count)
{
    for (size_t i = 0; i < count; i++)
        weir_text_format(sql, "%s%s%zu", i ? ", " : "", prefix, i);
}

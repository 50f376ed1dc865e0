/* Creating a table that is missing, unless its name is a mistyped one. */
#include "base/characters.h"
#include "base/folding.h"
#include "io/db/driver.h"

/* A changed letter in a shorter word, as in part_a and part_b, makes a series. */
enum { SHORTEST_WORD = 3 };

static bool is_in_word(char character)
{
    return (character >= 'a' && character <= 'z') || (unsigned char)character >= 0x80;
}

static bool is_all(struct span text, bool (*is_kind)(char))
{
    for (size_t i = 0; i < text.length; i++)
        if (!is_kind(text.bytes[i]))
            return false;
    return true;
}

static size_t word_length_around(const char *name, struct span part)
{
    const char *start = part.bytes, *end = start + part.length;
    while (start > name && is_in_word(start[-1]))
        start--;
    while (is_in_word(*end))
        end++;
    return character_count(start, (size_t)(end - start));
}

static bool is_one_edit(struct span less, struct span more)
{
    size_t fewer = character_count(less.bytes, less.length), count = character_count(more.bytes, more.length);
    if (fewer <= 1 && count <= 1)
        return true;
    size_t first = 1;
    while (first < more.length && is_continuation(more.bytes[first]))
        first++;
    bool is_swap = count == 2 && less.length == more.length &&
                   memcmp(less.bytes, more.bytes + first, more.length - first) == 0 &&
                   memcmp(less.bytes + more.length - first, more.bytes, first) == 0;
    return is_swap || (!fewer && spans_match(more, span_of("es"))) ||
           (spans_match(less, span_of("y")) && spans_match(more, span_of("ies")));
}

/* Both are in lower case. What they share at either end is set aside. Another number is never a typo. */
static bool is_typo(const char *shorter, const char *longer)
{
    struct span less = text_cell(shorter).span, more = text_cell(longer).span;
    if (less.length > more.length)
        return is_typo(longer, shorter);
    size_t start = 0, end = 0;
    while (start < less.length && shorter[start] == longer[start])
        start++;
    while (start && is_continuation(longer[start]))
        start--;
    while (start + end < less.length && shorter[less.length - end - 1] == longer[more.length - end - 1])
        end++;
    while (end && is_continuation(longer[more.length - end]))
        end--;
    less = (struct span){shorter + start, less.length - start - end};
    more = (struct span){longer + start, more.length - start - end};
    if (!more.length)
        return true;
    if (!is_one_edit(less, more) || (is_all(less, is_digit) && is_all(more, is_digit)))
        return false;
    return !is_all(less, is_in_word) || !is_all(more, is_in_word) || word_length_around(longer, more) >= SHORTEST_WORD;
}

static const char *folded(struct weir_arena *arena, const char *name)
{
    char *copy = WEIR_ARENA_NEW(arena, char, FOLDED_ROOM(strlen(name)) + 1);
    if (copy)
        fold_case(copy, name, strlen(name));
    return copy;
}

static bool has_schemas(const struct database_driver *driver)
{
    return !driver->dialect || !driver->dialect->quirks->lacks_schemas;
}

static bool split_name(struct database_writer *writer, const char *table, struct sql_table_name *name,
                       struct weir_error *error)
{
    if (has_schemas(writer->database->driver))
        return sql_split_table_name(table, &writer->arena, name, error);
    /* The name is taken whole, so main.orders would be a new table beside orders. */
    *name = (struct sql_table_name){.parts = {table + (weir_starts_with(table, "main.") ? strlen("main.") : 0)},
                                    .count = 1};
    return true;
}

/* The table with this last part, in the schema that the writer names. */
static const char *neighbour(struct database_writer *writer, const struct sql_table_name *name, const char *last)
{
    if (!has_schemas(writer->database->driver))
        return last;
    struct weir_text text = {.memory = writer->arena.memory};
    for (size_t i = 0; i + 1 < name->count; i++) {
        sql_add_name_part(&text, name->parts[i]);
        weir_text_add(&text, ".");
    }
    sql_add_name_part(&text, last);
    return weir_text_finish(&text, &writer->arena);
}

static bool flow_made(const struct database *database, const char *sql_name)
{
    for (const struct database_writer *writer = database->writers; writer; writer = writer->next)
        if (writer->made_table && writer->sql_name && strcmp(writer->sql_name, sql_name) == 0)
            return true;
    return false;
}

bool writer_check_new_name(struct database_writer *writer, struct weir_error *error)
{
    struct database *database = writer->database;
    struct weir_arena *arena = &writer->arena;
    struct database_answer tables = {0};
    struct sql_table_name name, other;
    if (writer->write->creates)
        return true;
    if (!split_name(writer, writer->write->table, &name, error) ||
        !database->driver->list_tables(database, arena, &tables, error))
        return false;
    const char *wanted = folded(arena, name.parts[name.count - 1]);
    for (size_t i = 0; wanted && i < tables.count; i++) {
        const char *last = split_name(writer, tables.cells[i], &other, error) ? other.parts[other.count - 1] : NULL;
        const char *offered = last ? folded(arena, last) : NULL;
        if (!offered)
            return false;
        if (!is_typo(wanted, offered))
            continue;
        struct database_shape shape = {0};
        const char *meant = neighbour(writer, &name, last);
        if (!meant || !database->driver->describe_table(database, meant, arena, &shape, error))
            return false;
        if (!shape.missing && !flow_made(database, shape.sql_name))
            return weir_fail_setting(error, "table",
                                     "there is no table %s in %s; did you mean %s? To make a new one, set create: true",
                                     writer->write->table, database->session->name, meant);
    }
    return wanted != NULL;
}

bool database_spell_table(const struct database *database, const struct database_write *write, const char *sql_name,
                          struct weir_arena *arena, struct weir_text *sql)
{
    weir_text_format(sql, "CREATE TABLE %s (", sql_name);
    for (size_t i = 0; i < write->schema.count; i++) {
        const struct weir_field *field = &write->schema.fields[i];
        struct database_column column;
        if (!database->driver->column_for(database, field->type, write_has_key(write, i), arena, &column))
            return false;
        weir_text_add(sql, i ? ", " : "");
        weir_text_add_quoted(sql, field->name, database->quote);
        weir_text_format(sql, " %s", column.type_name);
    }
    for (size_t i = 0; i < write->keys.count; i++) {
        weir_text_add(sql, i ? ", " : ", PRIMARY KEY (");
        weir_text_add_quoted(sql, write->schema.fields[write->keys.columns[i]].name, database->quote);
    }
    weir_text_add(sql, write->keys.count ? "))" : ")");
    return !sql->failed;
}

bool writer_create_table(struct database_writer *writer, const char *sql_name, struct weir_error *error)
{
    struct database *database = writer->database;
    const struct database_write *write = writer->write;
    struct weir_text sql = {.memory = writer->arena.memory};
    const struct database_driver *driver = database->driver;
    bool made = database_spell_table(database, write, sql_name, &writer->arena, &sql) &&
                (driver->create_table ? driver->create_table(writer, sql_name, sql.bytes, error)
                                      : database_run(database, sql.bytes, error));
    weir_text_free(&sql);
    return made || weir_fail_within(error, "cannot create table %s", write->table);
}

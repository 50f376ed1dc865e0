/* The little that an import does to SQL: it is carried over as text, not parsed. */
#include "tools/import/importer.h"

#include "data/sql_text/sql_text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"

const char *import_table_name(struct importer *importer, const char *name)
{
    struct sql_table_name split;
    struct weir_error ignored;
    if (strstr(name, "${") || !sql_split_table_name(name, &importer->arena, &split, &ignored))
        return name;
    struct weir_text table = {.memory = importer->arena.memory};
    for (size_t i = split.count == 2 && is_word(split.parts[0], "dbo"); i < split.count; i++) {
        weir_text_add(&table, table.length ? "." : "");
        sql_add_name_part(&table, split.parts[i]);
    }
    return weir_text_keep(&table, &importer->arena);
}

bool take_word(const char **text, const char *word)
{
    *text += strspn(*text, SPACES);
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

/* Moves past all three, or not at all. */
static bool take_words(const char **text, const char *first, const char *second, const char *third)
{
    const char *rest = *text;
    if (!take_word(&rest, first) || !take_word(&rest, second) || !take_word(&rest, third))
        return false;
    *text = rest;
    return true;
}

const char *whole_table_of(struct importer *importer, const char *query)
{
    if (!take_words(&query, "select", "*", "from"))
        return NULL;
    query += strspn(query, SPACES);
    const char *end = query;
    while (*end && (isalnum((unsigned char)*end) || strchr("_.[\"", *end)))
        end += sql_token_length(end);
    if (end == query || end[strspn(end, SPACES ";")])
        return NULL;
    return import_table_name(importer, weir_format(&importer->arena, "%.*s", (int)(end - query), query));
}

const char *lone_select(const char *query)
{
    struct weir_error ignored;
    do
        query += strspn(query, SPACES ";");
    while (take_words(&query, "set", "nocount", "on") || take_words(&query, "set", "fmtonly", "off"));
    return strstr(query, "${") || sql_check_query(&odbc_syntax, query, &ignored) ? query : NULL;
}

bool has_batches(const char *sql)
{
    return *sql_next_batch(&odbc_syntax, sql).rest;
}

/* A line loses the spaces at its end, unless they are inside a literal. */
static void add_token(struct weir_text *text, const char *token, size_t length)
{
    while (*token == '\n' && text->length && strchr(" \t", text->bytes[text->length - 1]))
        weir_text_truncate(text, text->length - 1);
    weir_text_append(text, token, length);
}

const char *sql_marker_for(struct importer *importer, const char *name)
{
    struct weir_text text = {.memory = importer->arena.memory};
    bool is_plain = !isdigit((unsigned char)*name);
    for (const char *next = weir_starts_with(name, "System::") ? "" : name; *next; next++)
        is_plain &= isalnum((unsigned char)*next) || *next == '_';
    weir_text_add(&text, ":");
    if (is_plain)
        weir_text_add(&text, name);
    else
        weir_text_add_quoted(&text, name, '"');
    return weir_text_keep(&text, &importer->arena);
}

const char *with_markers(struct importer *importer, const char *sql, const char *const *markers, size_t count)
{
    struct weir_text text = {.memory = importer->arena.memory};
    size_t placeholders = 0;
    sql = with_line_feeds(importer, sql + strspn(sql, SPACES));
    struct sql_batch batch = sql_next_batch(&odbc_syntax, sql);
    bool is_one_batch = batch.repeats == 1 && !batch.rest[strspn(batch.rest, SPACES)];
    for (const char *end = is_one_batch ? batch.end : sql + strlen(sql); sql < end; sql += sql_token_length(sql)) {
        if (*sql == '?' && placeholders++ < count && markers[placeholders - 1]) {
            weir_text_add(&text, markers[placeholders - 1]);
        } else {
            placeholders += *sql == '?' ? count : 0;
            add_token(&text, sql, sql_token_length(sql));
        }
    }
    while (text.length && strchr(SPACES, text.bytes[text.length - 1]))
        weir_text_truncate(&text, text.length - 1);
    const char *converted = weir_text_keep(&text, &importer->arena);
    return placeholders == count ? converted : NULL;
}

const char *import_sql(struct importer *importer, const char *sql, const char *const *names, size_t count)
{
    const char **markers = WEIR_ARENA_NEW(&importer->arena, const char *, count);
    for (size_t i = 0; markers && i < count; i++)
        markers[i] = names && names[i] ? sql_marker_for(importer, names[i]) : NULL;
    return markers ? with_markers(importer, sql, markers, count) : NULL;
}

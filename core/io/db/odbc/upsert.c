/* An upsert asks whether each key is there. A count of updated rows would not do: MySQL leaves out those that did not
 * change, a view or NOCOUNT gives none, and a trigger may give its own. */
#include "io/db/odbc/odbc.h"

/* Whether the server may take different text as equal in it, as a collation does. */
static bool is_collated(const struct database_column *column)
{
    return column->type.kind == WEIR_TEXT && !column->is_guid &&
           (strcasestr(column->type_name, "char") || strcasestr(column->type_name, "text"));
}

static struct span without_padding(const struct database_column *column, struct span text)
{
    while (column->is_padded && text.length && text.bytes[text.length - 1] == ' ')
        text.length--;
    return text;
}

/* Holds the keys of the row that was just fetched against those that were asked for. */
static bool is_same_key(struct database_writer *writer, const char *keys, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    for (size_t first = writer_first_key(writer), i = first; i < writer->target_count; i++) {
        const struct database_column *column = &writer->targets[i].column;
        struct cell key = cell_read(&keys);
        struct span stored;
        if (key.tag != TAG_TEXT || !is_collated(column))
            continue;
        if (!statement_get_text(&inserter->find, i - first + 1, &stored, error))
            return false;
        if (spans_match(without_padding(column, key.span), without_padding(column, stored)))
            continue;
        weir_fail(error,
                  "column %s takes the key %s as equal to %s, which another row has; spell both alike, or give the "
                  "column a binary collation",
                  column->name, weir_excerpt(key.span.bytes, key.span.length).text,
                  weir_excerpt(stored.bytes, stored.length).text);
        return odbc_blame_row(writer->database);
    }
    return true;
}

static bool bind_keys(struct database_writer *writer, const char *keys, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    for (size_t i = writer_first_key(writer); i < writer->target_count; i++) {
        const struct database_column *column = &writer->targets[i].column;
        struct cell key = cell_read(&keys);
        if (key.tag == TAG_TEXT && column->is_padded && is_partly_padded(column, key.span)) {
            weir_fail(error, "column %s could not tell the key %s from one without its last spaces; trim it first",
                      column->name, weir_excerpt(key.span.bytes, key.span.length).text);
            return odbc_blame_row(writer->database);
        }
        if (!statement_bind(&inserter->find, column, &key, 1, error))
            return false;
    }
    return true;
}

bool odbc_find_key(struct database_writer *writer, const char *row, bool *found, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    const char *keys = row + ROW_HEADER;
    for (size_t i = 0; i < writer_first_key(writer); i++)
        cell_read(&keys);
    bool has_row = true, done = bind_keys(writer, keys, error) && statement_run_prepared(&inserter->find, error);
    *found = false;
    while (done && has_row) {
        done = statement_fetch(&inserter->find, &has_row, error) && (!has_row || is_same_key(writer, keys, error));
        *found |= has_row;
    }
    done = done && statement_drain(&inserter->find, error);
    statement_unbind(&inserter->find);
    return done;
}

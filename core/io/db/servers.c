#include "io/db/servers.h"

const struct weir_property lock_timeout_property = {
    .key = "lock_timeout",
    .kind = WEIR_PROPERTY_NUMBER,
    .advanced = true,
    .help = "How many seconds to wait for a lock; by default 15 if another connection may lead "
            "to the same database, and else as the server sets it"};

bool fail_connection_lost(const struct database *database, struct weir_error *error)
{
    return weir_fail_within(error, "lost the connection to %s, so the flow's work there is rolled back",
                            database->session->name);
}

bool is_among(const char *word, const char *words)
{
    return strstr(words, weir_label_format(" %s ", word).text) != NULL;
}

bool fail_not_undoable(const struct database *database, struct token word, struct weir_error *error)
{
    return weir_fail(error,
                     "%.*s is refused: on %s it could commit the flow's work so far, even in a dry run or a flow that "
                     "then fails; run it before or after weir%s",
                     (int)(word.end - word.start), word.start, database->product.text,
                     IS_WORD(word, "TRUNCATE") ? ", or use DELETE" : "");
}

void error_flatten(struct weir_error *error)
{
    char *to = error->message;
    for (const char *from = error->message; *from; from++) {
        if (!strchr(" \t\r\n", *from))
            *to++ = *from;
        else if (to > error->message && to[-1] != ' ')
            *to++ = ' ';
    }
    to -= to > error->message && to[-1] == ' ';
    *to = '\0';
}

void postgres_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key)
{
    const struct database_column *column = reader_column(reader, key->column);
    struct weir_type type = reader->read->schema.fields[key->column].type;
    bool has_offset = type.kind == WEIR_TIMESTAMPTZ;
    type = has_offset ? type : type_travelling(type);
    bool is_text = type.kind == WEIR_TEXT;
    bool as_stored = !is_text && (type.kind == column->type.kind || column->holds_numerals);
    const char *cast = has_offset ? "timestamptz" : postgres_dialect.type_names[type.kind];
    bool converts = is_text && reader->database->lacks_utf8, keeps_padding = is_text && column->is_padded;
    weir_text_add(sql, converts ? "convert_to(" : "");
    weir_text_add(sql, is_text && key->nocase ? "lower(" : "(");
    weir_text_add(sql, is_text && key->nopad ? "rtrim(" : "(");
    weir_text_add(sql, keeps_padding ? "textin(bpcharout(" : ""); /* which a cast would drop */
    reader_add_name(sql, reader, key->column);
    weir_text_format(sql, "%s%s%s))%s", keeps_padding ? "))" : "", as_stored ? "" : "::", as_stored ? "" : cast,
                     converts  ? ", 'UTF8')"
                     : is_text ? " COLLATE \"C\""
                               : "");
    weir_text_add(sql, key->descending ? " DESC" : "");
    if (!column->never_null) /* an ordinary index serves only where this is left out */
        weir_text_add(sql, key->descending ? " NULLS LAST" : " NULLS FIRST");
}

const char *database_quote_table(const struct database *database, const char *table, struct weir_arena *arena,
                                 struct weir_error *error)
{
    struct sql_table_name name;
    if (!sql_split_table_name(table, arena, &name, error))
        return NULL;
    struct weir_text text = {.memory = arena->memory};
    for (size_t i = 0; i < name.count; i++) {
        weir_text_add(&text, i ? "." : "");
        if (*name.parts[i])
            weir_text_add_quoted(&text, name.parts[i], database->quote);
    }
    return weir_text_finish(&text, arena);
}

bool answer_add_table(struct database_answer *names, struct weir_arena *arena, const char *schema, const char *table)
{
    struct weir_text text = {.memory = arena->memory};
    sql_add_name_part(&text, schema);
    weir_text_add(&text, *schema ? "." : "");
    sql_add_name_part(&text, table);
    bool added = !text.failed && answer_add(names, arena, text.bytes);
    weir_text_free(&text);
    return added;
}

bool reader_can_share_connection(const struct database_reader *reader)
{
    const struct database *database = reader->database;
    return !database->writers && (reader->keys || !database->readers->next);
}

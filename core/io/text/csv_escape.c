#include "io/text/csv_escape.h"

/* Those that MySQL and PostgreSQL write. Any other character stands for itself. */
static char escaped_character(char letter)
{
    static const char letters[] = "0bfnrtvZ", characters[] = "\0\b\f\n\r\t\v\x1a";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return (char)(found ? characters[found - letters] : letter);
}

struct table_field csv_unescape(const struct csv_dialect *dialect, struct table_field written, char *room)
{
    bool is_anywhere = dialect->escape == ESCAPE_ANYWHERE;
    if (is_anywhere && field_is_null_escape(written))
        return (struct table_field){{room, 0}, false};
    const char *at = written.text.bytes + written.is_quoted;
    const char *end = written.text.bytes + written.text.length - written.is_quoted;
    char *out = room;
    while (at < end) {
        char character = *at++;
        if (character == dialect->quote && written.is_quoted)
            at++;
        else if (character == '\\' && at < end && is_anywhere)
            character = escaped_character(*at++);
        else if (character == '\\' && at < end && written.is_quoted && (*at == '\\' || *at == dialect->quote))
            character = *at++;
        *out++ = character;
    }
    size_t length = (size_t)(out - room);
    return (struct table_field){{room, length},
                                written.is_quoted || (is_anywhere && (length == 0 || length < written.text.length))};
}

enum escape_rule csv_escape_in_bad_row(const struct csv_dialect *dialect, const struct found_row *row)
{
    /* A quote may go wrong on a later line than the one on which it opens. */
    size_t length = MAX(row->text.length, row->shape == ROW_TEXT_AFTER_QUOTE ? row->looked_at : 0);
    const char *at = row->text.bytes, *end = at + length;
    enum escape_rule shown = ESCAPE_UNSET;
    while (dialect->escape == ESCAPE_UNSET && (at = memchr(at, '\\', (size_t)(end - at)))) {
        if (++at < end && *at == dialect->quote)
            return ESCAPE_IN_QUOTES;
        if (row->shape == ROW_WHOLE && (at == end || *at == dialect->delimiter[0]))
            shown = ESCAPE_ANYWHERE;
    }
    return shown;
}

bool field_escapes_quotes(const struct csv_dialect *dialect, struct table_field field)
{
    const char *at = field.text.bytes, *end = at + field.text.length;
    bool has_quote = false;
    for (; !field.is_quoted && at < end && (at = memchr(at, dialect->quote, (size_t)(end - at))); at++) {
        if (at == field.text.bytes || at[-1] != '\\')
            return false;
        has_quote = true;
    }
    return has_quote;
}

bool text_may_have_null_escape(struct span text)
{
    const char *at = text.bytes, *end = at + text.length;
    while (at < end && (at = memchr(at, '\\', (size_t)(end - at))))
        if (++at < end && *at == 'N')
            return true;
    return false;
}

#include "project/writer.h"

#include "weir/edit.h"

#include <string.h>
#include <utf8proc.h>

/* A list or map that would run past this column gets a line for each entry. */
#define FLOW_WIDTH 100

struct writer default_writer(struct weir_text *out)
{
    return (struct writer){.out = out, .newline = "\n", .indent = 2, .list_indent = 2};
}

void write_new_line(struct writer *writer, size_t column)
{
    weir_text_format(writer->out, "%s%*s", writer->newline, (int)column, "");
}

/* Reads one character. A broken byte comes back as a letter: it is written as it is, for the parser to refuse. */
static size_t next_character(const char *text, utf8proc_int32_t *character)
{
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), character);
    if (length > 0)
        return (size_t)length;
    *character = 'x';
    return 1;
}

/* Those that YAML forbids in a file, or takes for a line break. */
static bool needs_escape(utf8proc_int32_t character)
{
    return character < 0x20 || (character >= 0x7F && character <= 0x9F) || character == 0x2028 || character == 0x2029 ||
           character == 0xFEFF || character == 0xFFFE || character == 0xFFFF;
}

static bool holds_escapes(const char *text, const char *allowed)
{
    for (utf8proc_int32_t character; *text;) {
        bool is_allowed = strchr(allowed, *text) != NULL;
        text += next_character(text, &character);
        if (needs_escape(character) && !is_allowed)
            return true;
    }
    return false;
}

static bool can_be_plain(const char *text, bool in_flow)
{
    if (spells_null(text) || strcmp(text, "<<") == 0 || strncmp(text, "...", 3) == 0)
        return false;
    if (strchr("?:,[]{}#&*!|>'\"%@` ", text[0]) || (text[0] == '-' && strchr("- ", text[1])))
        return false;
    if (strchr(": ", text[strlen(text) - 1]) || strstr(text, ": ") || strstr(text, " #"))
        return false;
    const char *opening = strrchr(text, '(');
    return !in_flow || (!strpbrk(text, ",[]{}:?") && (!opening || strchr(opening, ')')));
}

static void write_double_quoted(struct weir_text *out, const char *text)
{
    weir_text_add(out, "\"");
    for (utf8proc_int32_t character; *text;) {
        size_t length = next_character(text, &character);
        const char *shorthands = "\n\t\r\"\\", *found = strchr(shorthands, *text);
        if (found)
            weir_text_format(out, "\\%c", "ntr\"\\"[found - shorthands]);
        else if (needs_escape(character))
            weir_text_format(out, "\\u%04X", (unsigned)character);
        else
            weir_text_append(out, text, length);
        text += length;
    }
    weir_text_add(out, "\"");
}

void write_scalar(struct writer *writer, const char *text, bool in_flow, enum place_form preferred)
{
    bool escapes = holds_escapes(text, "");
    bool wants_quotes = preferred == FORM_SINGLE_QUOTED || preferred == FORM_DOUBLE_QUOTED;
    if (!escapes && !wants_quotes && can_be_plain(text, in_flow))
        weir_text_add(writer->out, text);
    else if (!escapes && (preferred == FORM_SINGLE_QUOTED || strpbrk(text, "\"\\")))
        weir_text_add_quoted(writer->out, text, '\'');
    else
        write_double_quoted(writer->out, text);
}

bool suits_block_scalar(const char *text)
{
    if (!strchr(text, '\n') || strchr(" \t\n", text[0]) || holds_escapes(text, "\n\t"))
        return false;
    size_t end = strlen(text);
    end -= text[end - 1] == '\n';
    return !strchr(" \t\n", text[end - 1]);
}

static void write_block_scalar(struct writer *writer, const char *text, size_t column, struct span comment)
{
    weir_text_add(writer->out, text[strlen(text) - 1] == '\n' ? " |" : " |-");
    weir_text_append(writer->out, comment.bytes, comment.length);
    while (*text) {
        size_t length = strcspn(text, "\n");
        write_new_line(writer, length ? column : 0);
        weir_text_append(writer->out, text, length);
        text += length + (text[length] == '\n');
    }
}

void write_flow_entry(struct writer *writer, const struct weir_node *item)
{
    if (item->key) {
        write_scalar(writer, item->key, true, FORM_PLAIN);
        weir_text_add(writer->out, ": ");
    }
    write_flow_value(writer, item);
}

void write_flow_value(struct writer *writer, const struct weir_node *value)
{
    if (value->is_null) {
        /* Its spelling is kept, since null_value: NULL takes it as text. */
        weir_text_add(writer->out, value->text && value->text[0] ? value->text : "null");
        return;
    }
    if (value->kind == WEIR_SCALAR) {
        write_scalar(writer, value->text, true, FORM_PLAIN);
        return;
    }
    bool is_map = value->kind == WEIR_MAP, padded = is_map && writer->pads_braces && value->count;
    weir_text_add(writer->out, !is_map ? "[" : padded ? "{ " : "{");
    for (size_t i = 0; i < value->count; i++) {
        weir_text_add(writer->out, i ? ", " : "");
        write_flow_entry(writer, &value->items[i]);
    }
    weir_text_add(writer->out, !is_map ? "]" : padded ? " }" : "}");
}

static bool may_take_one_line(const struct weir_node *value, bool nested)
{
    if (value->kind == WEIR_SCALAR)
        return !strchr(value->text, '\n');
    const struct weir_node_place *place = value->place && value->place->target ? value->place->target : value->place;
    bool was_flow = place && place->form == FORM_FLOW, was_block = place && place->form == FORM_BLOCK;
    if (value->count && was_block)
        return false;
    for (size_t i = 0; i < value->count; i++)
        if ((value->items[i].count && !was_flow && !nested) || !may_take_one_line(&value->items[i], true))
            return false;
    return true;
}

static size_t current_column(const struct weir_text *out)
{
    const char *start = weir_text_string(out), *newline = memrchr(start, '\n', out->length);
    return newline ? (size_t)(start + out->length - newline - 1) : out->length;
}

static bool write_if_it_fits(struct writer *writer, const struct weir_node *collection)
{
    if (!may_take_one_line(collection, false))
        return false;
    size_t before = writer->out->length;
    weir_text_add(writer->out, " ");
    write_flow_value(writer, collection);
    if (!collection->count || current_column(writer->out) <= FLOW_WIDTH)
        return true;
    weir_text_truncate(writer->out, before);
    return false;
}

void write_block_value(struct writer *writer, const struct weir_node *value, size_t column, struct span comment)
{
    if (value->kind == WEIR_SCALAR && !writer->quotes_lines && suits_block_scalar(value->text)) {
        write_block_scalar(writer, value->text, column + writer->indent, comment);
        return;
    }
    if (value->kind == WEIR_SCALAR && !value->is_null) {
        weir_text_add(writer->out, " ");
        write_scalar(writer, value->text, false, FORM_PLAIN);
    }
    bool is_written = value->kind == WEIR_SCALAR || write_if_it_fits(writer, value);
    weir_text_append(writer->out, comment.bytes, comment.length);
    if (is_written)
        return;

    bool follows_dash = !value->key;
    column += follows_dash ? 2 : value->kind == WEIR_LIST ? writer->list_indent : writer->indent;
    for (size_t i = 0; i < value->count; i++) {
        if (i == 0 && follows_dash && !comment.length)
            weir_text_add(writer->out, " ");
        else
            write_new_line(writer, column);
        write_block_entry(writer, &value->items[i], column);
    }
}

void write_block_entry(struct writer *writer, const struct weir_node *item, size_t column)
{
    if (item->key)
        write_scalar(writer, item->key, false, FORM_PLAIN);
    weir_text_add(writer->out, item->key ? ":" : "-");
    write_block_value(writer, item, column, (struct span){"", 0});
}

void weir_value_describe(struct weir_text *text, const struct weir_node *value)
{
    struct writer writer = default_writer(text);
    if (!value || value->is_null)
        return;
    if (value->kind == WEIR_SCALAR)
        write_scalar(&writer, value->text, false, FORM_PLAIN);
    else
        write_flow_value(&writer, value);
}

#include "io/text/destination/appending.h"

#include "base/characters.h"
#include "io/files/text_input.h"

#include <ctype.h>
#include <strings.h>

/* Quotes and case do not count. */
static bool begins_with_header(struct span text, struct span header)
{
    const char *at = text.bytes, *end = at + text.length;
    for (size_t index = 0; index < header.length; index++) {
        if (header.bytes[index] == '"')
            continue;
        while (at < end && *at == '"')
            at++;
        if (at == end || tolower((unsigned char)*at++) != tolower((unsigned char)header.bytes[index]))
            return false;
    }
    while (at < end && *at == '"')
        at++;
    return at == end || *at == '\n' || *at == '\r';
}

/* The first line end outside quotes; empty if the text has none. */
static struct span first_line_end(struct span text)
{
    bool is_quoted = false;
    for (size_t at = 0; at < text.length; at++) {
        is_quoted ^= text.bytes[at] == '"';
        if (!is_quoted && text.bytes[at] == '\n')
            return span_of("\n");
        if (!is_quoted && text.bytes[at] == '\r')
            return span_of(at + 1 < text.length && text.bytes[at + 1] == '\n' ? "\r\n" : "\r");
    }
    return span_of("");
}

static bool adopt_line_end(const struct flow_operator *op, struct span head, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    struct text_writer *writer = op->state;
    struct span found = first_line_end(head);
    if (!found.length || !destination->line_end.length)
        return true;
    writer->line_end = found;
    return !destination->is_line_end_chosen || strcmp(found.bytes, destination->line_end.bytes) == 0 ||
           weir_fail_setting(error, "line_end",
                             "cannot append to %s: its lines end in %s; drop line_end to keep to that",
                             destination->path, weir_excerpt(found.bytes, found.length).text);
}

static bool check_old_head(const struct flow_operator *op, struct text_input *old, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    struct span head, header = destination->header;
    header.length -= MIN(header.length, destination->line_end.length);
    if (!stream_peek(old->text, 3 * header.length + STREAM_STEP, &head, error))
        return false;
    const char *found = old->encoding ? old->encoding : "UTF-8";
    if (strcasecmp(found, destination->encoding ? destination->encoding : "UTF-8") != 0)
        return weir_fail_setting(error, "encoding", "cannot append to %s: it is %s; set encoding", destination->path,
                                 found);
    if ((old->encoding ? old->text->inner : old->text) != old->raw)
        return weir_fail_setting(error, "append", "cannot append to %s: it is compressed", destination->path);
    if (header.length == 0 || destination->line_end.length == 0 || begins_with_header(head, header))
        return adopt_line_end(op, head, error);
    struct span line = find_line(head, true).text;
    return weir_fail_setting(error, "append",
                             "cannot append to %s: its header is %s, not %s; put the columns in its order with a "
                             "Select, and match its delimiter",
                             destination->path, weir_excerpt(line.bytes, line.length).text,
                             weir_excerpt(header.bytes, header.length).text);
}

bool append_examine_old_file(struct flow_operator *op, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    const struct text_writer *writer = op->state;
    file_guard_target(writer->file);
    if (!weir_file_exists(destination->path))
        return true;
    struct text_input old;
    bool fine = text_input_open(&old, op->buffers, destination->path, destination->encoding, NULL, error) &&
                (file_size(old.file) == 0 || check_old_head(op, &old, error));
    text_input_close(&old);
    return fine;
}

/* A file in a narrow encoding has no byte-order mark to tell it by. Cuts `*length` back to whole characters. */
static bool check_utf8(const char *path, const char *bytes, size_t *length, bool is_last, struct weir_error *error)
{
    for (int back = 0; !is_last && back < 4 && is_continuation(bytes[--*length]); back++)
        continue;
    return utf8_is_valid(bytes, *length) ||
           weir_fail_setting(error, "encoding", "cannot append to %s: it is not UTF-8; set encoding", path);
}

static bool copy_bytes(struct flow_operator *op, struct file *old, struct old_tail *tail, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    const struct text_writer *writer = op->state;
    char *bytes = weir_alloc(op->buffers, STREAM_STEP + WEIR_BLOCK_SLACK);
    bool fine = bytes != NULL;
    uint64_t size = file_size(old);
    for (size_t done = 0, length; fine && done < size; done += length) {
        length = MIN(STREAM_STEP, size - done);
        fine = (!*op->stopping || weir_fail(error, "cancelled")) && file_read_at(old, bytes, length, done, error) &&
               (destination->encoding || check_utf8(destination->path, bytes, &length, done + length == size, error)) &&
               file_write(writer->file, bytes, length, error);
    }
    weir_free(bytes);
    tail->length = MIN(sizeof tail->bytes, size);
    return fine && file_read_at(old, tail->bytes, tail->length, size - tail->length, error);
}

bool append_copy_old_file(struct flow_operator *op, struct old_tail *tail, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    if (!weir_file_exists(destination->path))
        return true;
    struct file *old = file_open(op->host, destination->path, error);
    bool fine = old && copy_bytes(op, old, tail, error);
    file_close(old);
    return fine;
}

#include "formats/appending.h"

#include "formats/text_input.h"

#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>

static struct file_identity identity_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (struct file_identity){0};
    return (struct file_identity){status.st_ino, (uint64_t)status.st_size, status.st_mtim.tv_sec,
                                  status.st_mtim.tv_nsec};
}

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

static bool check_old_head(const struct text_destination *destination, struct text_input *old, struct weir_error *error)
{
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
        return true;
    struct span line = find_line(head, true).text;
    return weir_fail_setting(error, "append",
                             "cannot append to %s: its header is %s, not %s; put the columns in its order with a "
                             "Select, and match its delimiter",
                             destination->path, weir_excerpt(line.bytes, line.length).text,
                             weir_excerpt(header.bytes, header.length).text);
}

static bool copy_bytes(struct step *step, struct file *old, struct old_tail *tail, struct weir_error *error)
{
    const struct text_writer *writer = step->state;
    char *bytes = weir_alloc(step->buffers, step->buffer_bytes);
    bool fine = bytes != NULL;
    uint64_t size = file_size(old);
    for (uint64_t done = 0; fine && done < size; done += step->buffer_bytes) {
        size_t length = MIN(step->buffer_bytes, size - done);
        fine = (!*step->stopping || weir_fail(error, "cancelled")) && file_read_at(old, bytes, length, done, error) &&
               file_write(writer->file, bytes, length, error);
    }
    weir_free(bytes);
    tail->length = MIN(sizeof tail->bytes, size);
    return fine && file_read_at(old, tail->bytes, tail->length, size - tail->length, error);
}

bool append_copy_old_file(struct step *step, struct old_tail *tail, struct weir_error *error)
{
    const struct text_destination *destination = step->config;
    struct text_writer *writer = step->state;
    writer->old_file = identity_of(destination->path);
    if (writer->old_file.size == 0)
        return true;
    struct text_input old;
    bool fine = text_input_open(&old, step->buffers, destination->path, destination->encoding, NULL, error) &&
                check_old_head(destination, &old, error) && copy_bytes(step, old.file, tail, error);
    text_input_close(&old);
    return fine;
}

bool append_check_old_file(const struct step *step, struct weir_error *error)
{
    const struct text_destination *destination = step->config;
    const struct text_writer *writer = step->state;
    struct file_identity now = identity_of(destination->path);
    return memcmp(&now, &writer->old_file, sizeof now) == 0 ||
           weir_fail(error, "%s changed while rows were being appended to it; run again", destination->path);
}

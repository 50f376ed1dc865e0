#include "io/xlsx/xml_part.h"

#include "base/characters.h"
#include "base/host.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define CHUNK_BYTES (32 * KILOBYTE)
/* The parser keeps a whole tag in memory, and each open one. */
#define MAX_TAG_BYTES MEGABYTE
enum { MAX_DEPTH = 100, ESCAPE_BYTES = 7, MAX_NAME_BYTES = 100 };

static const char *without_prefix(const char *name)
{
    for (const char *letter = name; *letter; letter++)
        if (*letter == ':')
            return letter + 1;
    return name;
}

static void note_event(struct xml_part *part, bool succeeded)
{
    part->last_event_at = part->bytes_read;
    if (succeeded)
        return;
    part->has_failed = true;
    XML_StopParser(part->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct xml_part *part = context;
    if (part->has_failed)
        return;
    part->prefixed_name = name;
    if (++part->depth > MAX_DEPTH)
        note_event(part, archive_fail(part->archive, part->error, "%s nests deeper than %d", part->name, MAX_DEPTH));
    else
        note_event(part, !part->start || part->start(part, without_prefix(name), attributes));
}

static void on_end(void *context, const char *name)
{
    struct xml_part *part = context;
    part->depth--;
    part->prefixed_name = name;
    if (!part->has_failed)
        note_event(part, !part->end || part->end(part, without_prefix(name)));
    if (!part->has_failed && !part->depth && part->only_element)
        xml_part_pause(part);
}

static bool add_text(struct xml_part *part, struct span text)
{
    size_t kept = MIN(text.length, part->max_text - MIN(part->max_text, part->text->length));
    while (kept && kept < text.length && is_continuation(text.bytes[kept]))
        kept--;
    weir_text_append(part->text, text.bytes, kept);
    part->dropped_bytes += text.length - kept;
    return !part->text->failed;
}

static void on_text(void *context, const char *bytes, int length)
{
    struct xml_part *part = context;
    struct span text = {bytes, (size_t)length};
    if (!part->has_failed)
        note_event(part, part->characters ? part->characters(part, text) : !part->text || add_text(part, text));
}

static void on_comment(void *context, const char *text)
{
    struct xml_part *part = context;
    if (part->comment)
        part->comment(part, text);
}

static void on_doctype(void *context, const char *name, const char *system_id, const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    struct xml_part *part = context;
    note_event(part, archive_fail(part->archive, part->error, "%s has a DOCTYPE, which no workbook may", part->name));
}

bool xml_part_open(struct xml_part *part, struct archive *archive, const char *name, struct weir_error *error)
{
    zip_stat_t facts = {0};
    zip_int64_t index = archive_find(archive, name);
    part->archive = archive;
    part->name = name;
    if (index >= 0 && zip_stat_index(archive->zip, (zip_uint64_t)index, 0, &facts) == 0)
        part->entry = zip_fopen_index(archive->zip, facts.index, 0);
    if (!part->entry && (index >= 0 || !part->stand_in))
        return archive_fail(archive, error, "%s: %s", name, zip_strerror(archive->zip));
    part->size = facts.size;
    part->checksum = facts.crc;
    part->parser = XML_ParserCreate(NULL);
    if (!part->parser)
        return false;
    XML_SetUserData(part->parser, part);
    XML_SetElementHandler(part->parser, on_start, on_end);
    XML_SetCharacterDataHandler(part->parser, on_text);
    XML_SetCommentHandler(part->parser, on_comment);
    XML_SetStartDoctypeDeclHandler(part->parser, on_doctype);
    return true;
}

static enum XML_Status parse_next_chunk(struct xml_part *part)
{
    void *chunk = XML_GetBuffer(part->parser, CHUNK_BYTES);
    zip_int64_t length = chunk ? zip_fread(part->entry, chunk, CHUNK_BYTES) : 0;
    if (length < 0)
        archive_fail(part->archive, part->error, "%s: %s", part->name, zip_file_strerror(part->entry));
    else if (part->bytes_read - part->last_event_at > MAX_TAG_BYTES)
        archive_fail(part->archive, part->error, "%s has a tag of more than %s", part->name,
                     weir_size_label(MAX_TAG_BYTES).text);
    else if (chunk) {
        part->bytes_read += (uint64_t)length;
        return XML_ParseBuffer(part->parser, (int)length, length == 0);
    }
    part->has_failed = true;
    return XML_STATUS_ERROR;
}

/* Where the element's tag begins, or NULL. In text, an angle bracket is always escaped. */
static const char *find_tag(const char *xml, const char *end, const char *name)
{
    for (const char *at = xml; (at = memmem(at, (size_t)(end - at), name, strlen(name))); at++) {
        const char *start = at;
        while (start > xml && at - start < MAX_NAME_BYTES && (isalnum((unsigned char)start[-1]) || start[-1] == ':'))
            start--;
        if (start > xml && start[-1] == '<')
            return start - 1;
    }
    return NULL;
}

static enum XML_Status skip_to_element(struct xml_part *part)
{
    enum { OVERLAP = 2 * MAX_NAME_BYTES };
    char xml[OVERLAP + CHUNK_BYTES];
    for (size_t kept = 0;;) {
        zip_int64_t length = zip_fread(part->entry, xml + kept, CHUNK_BYTES);
        if (length < 0) {
            archive_fail(part->archive, part->error, "%s: %s", part->name, zip_file_strerror(part->entry));
            part->has_failed = true;
            return XML_STATUS_ERROR;
        }
        if (length == 0)
            return XML_Parse(part->parser, "<none/>", strlen("<none/>"), XML_FALSE);
        const char *end = xml + kept + length;
        bool is_utf16 = !kept && memchr(xml, '\0', (size_t)length);
        const char *tag = is_utf16 ? xml : find_tag(xml, end, part->only_element);
        if (tag) {
            part->bytes_read = (uint64_t)(end - tag);
            return XML_Parse(part->parser, tag, (int)(end - tag), XML_FALSE);
        }
        kept = MIN((size_t)(end - xml), OVERLAP);
        memmove(xml, end - kept, kept);
    }
}

static enum XML_Status parse_more(struct xml_part *part)
{
    if (part->is_paused)
        return XML_ResumeParser(part->parser);
    if (!part->entry)
        return XML_Parse(part->parser, part->stand_in, (int)strlen(part->stand_in), XML_TRUE);
    return part->only_element && !part->bytes_read ? skip_to_element(part) : parse_next_chunk(part);
}

bool xml_part_advance(struct xml_part *part, struct weir_error *error)
{
    part->error = error;
    enum XML_Status status = parse_more(part);
    if (status == XML_STATUS_ERROR)
        return !part->has_failed && archive_fail(part->archive, error, "%s: %s", part->name,
                                                 XML_ErrorString(XML_GetErrorCode(part->parser)));
    XML_ParsingStatus progress;
    XML_GetParsingStatus(part->parser, &progress);
    part->is_paused = progress.parsing == XML_SUSPENDED;
    part->has_ended = progress.parsing == XML_FINISHED || (part->is_paused && part->only_element);
    return true;
}

void xml_part_pause(struct xml_part *part)
{
    XML_StopParser(part->parser, XML_TRUE);
}

void xml_part_close(struct xml_part *part)
{
    if (part->entry)
        zip_fclose(part->entry);
    XML_ParserFree(part->parser);
    *part = (struct xml_part){0};
}

bool xml_part_read(struct xml_part *part, struct archive *archive, const char *name, struct weir_error *error)
{
    bool fine = xml_part_open(part, archive, name, error);
    while (fine && !part->has_ended)
        fine = xml_part_advance(part, error);
    xml_part_close(part);
    return fine;
}

bool xml_part_has_room(struct xml_part *part, size_t count, size_t max)
{
    return count < max || archive_fail(part->archive, part->error, "%s lists more than %s entries", part->name,
                                       weir_count_label(max).text);
}

const char *attribute_value(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(without_prefix(attributes[0]), name) == 0)
            return attributes[1];
    return "";
}

bool attribute_is_true(const char **attributes, const char *name)
{
    const char *value = attribute_value(attributes, name);
    return strcmp(value, "1") == 0 || strcmp(value, "true") == 0;
}

/* The UTF-16 unit that the text starts by escaping, or -1. */
static int escaped_unit(const char *text, size_t length)
{
    if (length < ESCAPE_BYTES || text[0] != '_' || text[1] != 'x' || text[ESCAPE_BYTES - 1] != '_')
        return -1;
    for (size_t digit = 2; digit < ESCAPE_BYTES - 1; digit++)
        if (!isxdigit((unsigned char)text[digit]))
            return -1;
    return (int)strtol(text + 2, NULL, 16);
}

/* Returns how many bytes the escape takes; 0 if there is none, or it is only half of a character. */
static size_t read_escape(const char *text, size_t length, int *character)
{
    enum { HIGH_HALF = 0xd800, LOW_HALF = 0xdc00, HALF_MASK = 0x3ff };
    *character = escaped_unit(text, length);
    if (*character < 0 || (*character & ~HALF_MASK) == LOW_HALF)
        return 0;
    if ((*character & ~HALF_MASK) != HIGH_HALF)
        return ESCAPE_BYTES;
    int low = escaped_unit(text + ESCAPE_BYTES, length - ESCAPE_BYTES);
    *character = 0x10000 + ((*character & HALF_MASK) << 10 | (low & HALF_MASK));
    return (low & ~HALF_MASK) == LOW_HALF ? 2 * ESCAPE_BYTES : 0;
}

void xml_unescape(struct weir_text *text, size_t from)
{
    if (from == text->length || !memchr(text->bytes + from, '_', text->length - from))
        return;
    char *out = text->bytes + from;
    for (const char *in = out, *end = text->bytes + text->length; in < end;) {
        int character;
        size_t escape = read_escape(in, (size_t)(end - in), &character);
        if (escape)
            out += utf8proc_encode_char(character, (utf8proc_uint8_t *)out);
        else
            *out++ = *in;
        in += MAX(escape, 1);
    }
    weir_text_truncate(text, (size_t)(out - text->bytes));
}

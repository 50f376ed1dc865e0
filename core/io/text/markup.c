#include "io/text/markup.h"

#include "data/json/json_cursor.h"
#include "data/values/parse.h"
#include "io/files/text_input.h"

#include <strings.h>

static bool begins_as_xml(struct span text)
{
    static const char *const tags[] = {"<?xml", "<!DOCTYPE", "<html", "<!--"};
    WEIR_EACH (tag, tags, WEIR_COUNT(tags))
        if (text.length > strlen(*tag) && strncasecmp(text.bytes, *tag, strlen(*tag)) == 0)
            return true;
    /* Some tables have names such as <DATE>,<OPEN>. */
    const char *tag_end = text.bytes[0] == '<' ? memchr(text.bytes, '>', text.length) : NULL;
    return tag_end && !(tag_end + 1 < text.bytes + text.length && strchr(",;|", tag_end[1])) &&
           (memmem(text.bytes, text.length, "</", 2) || memmem(text.bytes, text.length, "/>", 2));
}

/* Some tables have names such as [Id],[Name]. */
static bool begins_as_json(struct span text)
{
    struct json_cursor cursor = {.at = text.bytes, .end = text.bytes + text.length}, inside = cursor;
    if (text.length < 2 || (text.bytes[0] != '{' && text.bytes[0] != '['))
        return false;
    inside.at++;
    char next = json_peek(&inside);
    if (next == '"' || next == '{' || next == '[' || text.bytes[1] == '\n' || text.bytes[1] == '\r')
        return true;
    return json_pass_value(&cursor) ? cursor.at == cursor.end || strchr(" \r\n{[", *cursor.at)
                                    : cursor.at == cursor.end;
}

enum markup markup_of(struct span head)
{
    head = span_trim(head);
    return head.length == 0       ? MARKUP_NONE
           : begins_as_xml(head)  ? MARKUP_XML
           : begins_as_json(head) ? MARKUP_JSON
                                  : MARKUP_NONE;
}

enum markup markup_of_file(struct weir_host *host, const char *path)
{
    struct weir_error ignored = {0};
    struct text_input input;
    struct span head = {0};
    bool is_read = text_input_open(&input, weir_host_memory(host), path, NULL, NULL, &ignored) &&
                   stream_peek(input.text, STREAM_STEP, &head, &ignored);
    enum markup markup = is_read ? markup_of(head) : MARKUP_NONE;
    head = is_read ? span_trim(head) : span_of("?");
    bool is_open = head.length == 0 || strchr("{[<", head.bytes[0]);
    text_input_close(&input);
    const char *name = weir_path_base_name(path);
    if (markup || !is_open)
        return markup;
    return strcasestr(name, ".json") || strcasestr(name, ".ndjson") ? MARKUP_JSON
           : strcasestr(name, ".xml")                               ? MARKUP_XML
                                                                    : MARKUP_NONE;
}

bool fail_markup(const char *file, enum markup markup, struct weir_error *error)
{
    return weir_fail_setting(
        error, "delimiter", "%s is %s, not delimited text; read it with %s, or set delimiter if it is CSV after all",
        file, markup == MARKUP_JSON ? "JSON" : "XML", markup == MARKUP_JSON ? "json_source" : "xml_source");
}

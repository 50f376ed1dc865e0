#include "io/xlsx/xml_draft.h"

#include "base/host.h"

#define DRAIN_BYTES (32 * KILOBYTE)

bool xml_draft_open(struct xml_draft *draft, struct weir_memory *memory, const char *temp_dir, struct weir_error *error)
{
    *draft = (struct xml_draft){file_create_spill(memory->host, temp_dir, error), .xml.memory = memory};
    return draft->file != NULL;
}

static bool write_out(struct xml_draft *draft, struct weir_error *error)
{
    if (draft->xml.failed ||
        (draft->xml.length && !file_write_at(draft->file, draft->xml.bytes, draft->xml.length, draft->written, error)))
        return false;
    draft->written += draft->xml.length;
    weir_text_truncate(&draft->xml, 0);
    return true;
}

bool xml_draft_drain(struct xml_draft *draft, struct weir_error *error)
{
    return draft->xml.length < DRAIN_BYTES || write_out(draft, error);
}

bool xml_draft_flush(struct xml_draft *draft, struct weir_error *error)
{
    if (!write_out(draft, error))
        return false;
    weir_text_free(&draft->xml);
    return true;
}

bool xml_draft_put(struct xml_draft *draft, struct archive *archive, const char *part, struct weir_arena *arena,
                   struct weir_error *error)
{
    struct zip_window *bytes = WEIR_ARENA_NEW(arena, struct zip_window, 1);
    if (!bytes || !xml_draft_flush(draft, error))
        return false;
    *bytes = (struct zip_window){.file = draft->file, .start = draft->put, .size = draft->written - draft->put};
    draft->put = draft->written;
    return archive_put(archive, part, bytes, error);
}

void xml_draft_close(struct xml_draft *draft)
{
    file_close(draft->file);
    weir_text_free(&draft->xml);
    *draft = (struct xml_draft){0};
}

/* A parser would turn a carriage return into a line feed, and in an attribute, either of them or a tab into a space. */
static const char *entity_of(char byte, bool is_attribute)
{
    static const char *const entities['>' + 1] = {['&'] = "&amp;",  ['<'] = "&lt;",   ['>'] = "&gt;", ['\r'] = "&#13;",
                                                  ['"'] = "&quot;", ['\n'] = "&#10;", ['\t'] = "&#9;"};
    bool is_safe = (unsigned char)byte > '>' || (!is_attribute && (byte == '"' || byte == '\n' || byte == '\t'));
    return is_safe ? NULL : entities[(unsigned char)byte];
}

void xml_add_escaped(struct weir_text *xml, struct span text, bool is_attribute)
{
    size_t copied = 0;
    for (size_t at = 0; at < text.length; at++) {
        const char *entity = entity_of(text.bytes[at], is_attribute);
        if (entity) {
            weir_text_append(xml, text.bytes + copied, at - copied);
            weir_text_add(xml, entity);
            copied = at + 1;
        }
    }
    if (copied < text.length)
        weir_text_append(xml, text.bytes + copied, text.length - copied);
}

void xml_add_attribute(struct weir_text *xml, const char *name, const char *value)
{
    weir_text_add(xml, " ");
    weir_text_add(xml, name);
    weir_text_add(xml, "=\"");
    xml_add_escaped(xml, span_of(value), true);
    weir_text_add(xml, "\"");
}

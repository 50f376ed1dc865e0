#include "io/xlsx/xml_edit.h"

#include <string.h>

/* A start tag is left open until it is known whether the element is empty. */
static struct weir_text *past_tag(struct xml_edit *edit)
{
    if (edit->is_in_tag)
        weir_text_add(&edit->draft->xml, ">");
    edit->is_in_tag = false;
    return &edit->draft->xml;
}

void xml_edit_add(struct xml_edit *edit, const char *xml)
{
    const char *name = edit->part.prefixed_name, *colon = strchr(name, ':');
    struct weir_text *out = past_tag(edit);
    for (const char *tag; colon && (tag = strchr(xml, '<')); xml = tag) {
        tag += 1 + (tag[1] == '/');
        weir_text_append(out, xml, (size_t)(tag - xml));
        weir_text_append(out, name, (size_t)(colon + 1 - name));
    }
    weir_text_add(out, xml);
}

static bool copy_start(struct xml_part *part, const char *name, const char **attributes)
{
    struct xml_edit *edit = part->context;
    if (edit->dropped_depth)
        return true;
    edit->drops = false;
    edit->attribute = NULL;
    if (edit->start)
        edit->start(edit, name, attributes);
    if (edit->drops) {
        edit->dropped_depth = part->depth;
        return xml_draft_drain(edit->draft, part->error);
    }
    struct weir_text *out = past_tag(edit);
    weir_text_add(out, "<");
    weir_text_add(out, part->prefixed_name);
    for (; *attributes; attributes += 2)
        if (!edit->attribute || strcmp(attributes[0], edit->attribute) != 0)
            xml_add_attribute(out, attributes[0], attributes[1]);
    if (edit->attribute)
        xml_add_attribute(out, edit->attribute, edit->value.text);
    edit->is_in_tag = true;
    return xml_draft_drain(edit->draft, part->error);
}

static bool copy_end(struct xml_part *part, const char *name)
{
    struct xml_edit *edit = part->context;
    if (edit->dropped_depth) {
        edit->dropped_depth = part->depth < edit->dropped_depth ? 0 : edit->dropped_depth;
        return true;
    }
    edit->after = NULL;
    if (edit->end)
        edit->end(edit, name);
    if (!part->depth && edit->appended)
        xml_edit_add(edit, edit->appended);
    if (edit->is_in_tag)
        weir_text_add(&edit->draft->xml, "/>");
    else
        weir_text_format(&edit->draft->xml, "</%s>", part->prefixed_name);
    edit->is_in_tag = false;
    if (edit->after)
        xml_edit_add(edit, edit->after);
    return true;
}

static bool copy_characters(struct xml_part *part, struct span text)
{
    struct xml_edit *edit = part->context;
    if (!edit->dropped_depth)
        xml_add_escaped(past_tag(edit), text, false);
    return xml_draft_drain(edit->draft, part->error);
}

bool xml_edit_part(struct xml_edit *edit, struct archive *archive, const char *part, struct xml_draft *draft,
                   struct weir_arena *arena, struct weir_error *error)
{
    edit->part = (struct xml_part){copy_start, copy_end, edit, copy_characters, .stand_in = edit->stand_in};
    edit->draft = draft;
    weir_text_add(&draft->xml, XML_DECLARATION);
    return xml_part_read(&edit->part, archive, part, error) && xml_draft_put(draft, archive, part, arena, error);
}

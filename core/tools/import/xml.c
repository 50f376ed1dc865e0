#include "tools/import/xml.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct xml_builder {
    XML_Parser parser;
    struct weir_arena *arena;
    struct xml *root, *open, *last_closed;
    struct weir_text text;
    unsigned depth;
    const char *refusal;
};

static void stop(struct xml_builder *builder, const char *refusal)
{
    builder->refusal = refusal;
    XML_StopParser(builder->parser, XML_FALSE);
}

static const char *without_prefix(struct weir_arena *arena, const char *name)
{
    const char *colon = strchr(name, ':');
    return weir_arena_text(arena, colon ? colon + 1 : name);
}

static void open_element(void *context, const char *tag, const char **attributes)
{
    struct xml_builder *builder = context;
    struct weir_arena *arena = builder->arena;
    size_t count = 0;
    while (attributes[count])
        count++;
    struct xml element = {.tag = without_prefix(arena, tag),
                          .text = "",
                          .attributes = WEIR_ARENA_NEW(arena, const char *, count + 1),
                          .parent = builder->open};
    for (size_t i = 0; element.attributes && i < count; i++)
        element.attributes[i] = i % 2 ? weir_arena_text(arena, attributes[i]) : without_prefix(arena, attributes[i]);
    struct xml *stored = WEIR_ARENA_NEW(arena, struct xml, 1);
    if (!stored || arena->exhausted || ++builder->depth > XML_MAX_DEPTH) {
        stop(builder, "its elements nest past the limit of 200 levels");
        return;
    }
    *stored = element;
    *(builder->last_closed ? &builder->last_closed->next_sibling
      : builder->open      ? &builder->open->first_child
                           : &builder->root) = stored;
    builder->open = stored;
    builder->last_closed = NULL;
    weir_text_truncate(&builder->text, 0);
}

static void close_element(void *context, const char *tag)
{
    (void)tag;
    struct xml_builder *builder = context;
    if (builder->refusal)
        return;
    if (!builder->open->first_child && builder->text.length)
        builder->open->text = weir_arena_text(builder->arena, weir_text_string(&builder->text));
    builder->last_closed = builder->open;
    builder->open = builder->open->parent;
    builder->depth--;
}

static void add_characters(void *context, const char *bytes, int length)
{
    weir_text_append(&((struct xml_builder *)context)->text, bytes, (size_t)length);
}

static void refuse_doctype(void *context, const char *name, const char *system, const char *public, int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    stop(context, "it has a DOCTYPE, which SSIS never writes");
}

static const struct xml *parse(struct weir_arena *arena, const char *name, const char *encoding, const char *bytes,
                               size_t length, struct weir_error *error)
{
    struct xml_builder builder = {
        .parser = XML_ParserCreate(encoding), .arena = arena, .text = {.memory = arena->memory}};
    if (!builder.parser) {
        arena->exhausted = true;
        return NULL;
    }
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, open_element, close_element);
    XML_SetCharacterDataHandler(builder.parser, add_characters);
    XML_SetStartDoctypeDeclHandler(builder.parser, refuse_doctype);
    bool parsed = XML_Parse(builder.parser, bytes, (int)length, XML_TRUE) == XML_STATUS_OK;
    arena->exhausted |= builder.text.failed || XML_GetErrorCode(builder.parser) == XML_ERROR_NO_MEMORY;
    if (!parsed && !arena->exhausted)
        weir_fail(error, "%s:%lu: the file is damaged, or is not from SSIS: %s", name,
                  XML_GetCurrentLineNumber(builder.parser),
                  builder.refusal ? builder.refusal : XML_ErrorString(XML_GetErrorCode(builder.parser)));
    XML_ParserFree(builder.parser);
    weir_text_free(&builder.text);
    return parsed && !arena->exhausted ? builder.root : NULL;
}

const struct xml *xml_parse_inner(struct weir_arena *arena, const char *text)
{
    struct weir_error ignored;
    text += strspn(text, " \t\r\n");
    return parse(arena, "", "UTF-8", text, strlen(text), &ignored);
}

const struct xml *xml_parse(struct weir_arena *arena, const char *name, const struct weir_text *content,
                            struct weir_error *error)
{
    return parse(arena, name, NULL, weir_text_string(content), content->length, error);
}

static const struct xml *first_with_tag(const struct xml *element, const char *tag)
{
    while (element && strcmp(element->tag, tag) != 0)
        element = element->next_sibling;
    return element;
}

/* Variables lists Variable, and properties lists property. */
static bool is_plural_of(const char *plural, const char *tag)
{
    size_t stem = strlen(tag);
    bool ends_in_y = tag[stem - 1] == 'y';
    stem -= ends_in_y;
    return strncmp(plural, tag, stem) == 0 && strcmp(plural + stem, ends_in_y ? "ies" : "s") == 0;
}

const struct xml *xml_child(const struct xml *parent, const char *tag)
{
    for (const struct xml *child = parent ? parent->first_child : NULL; child; child = child->next_sibling) {
        if (strcmp(child->tag, tag) == 0)
            return child;
        if (is_plural_of(child->tag, tag))
            return first_with_tag(child->first_child, tag);
    }
    return NULL;
}

const struct xml *xml_next(const struct xml *element)
{
    return element ? first_with_tag(element->next_sibling, element->tag) : NULL;
}

const struct xml *xml_find(const struct xml *root, const struct xml *after, const char *tag)
{
    while (after) {
        if (after->first_child) {
            after = after->first_child;
        } else {
            while (after != root && !after->next_sibling)
                after = after->parent;
            after = after == root ? NULL : after->next_sibling;
        }
        if (after && strcmp(after->tag, tag) == 0)
            break;
    }
    return after;
}

const char *xml_text(const struct xml *element)
{
    return element ? element->text : "";
}

const char *xml_attribute(const struct xml *element, const char *name)
{
    for (const char **pair = element ? element->attributes : NULL; pair && *pair; pair += 2)
        if (is_word(pair[0], name))
            return pair[1];
    return "";
}

const char *xml_either(const struct xml *element, const char *name, const char *other_name)
{
    const char *value = xml_attribute(element, name);
    return *value ? value : xml_attribute(element, other_name);
}

size_t xml_count(const struct xml *parent, const char *tag)
{
    size_t count = 0;
    XML_EACH (child, parent, tag)
        count++;
    return count;
}

const struct xml *xml_named(const struct xml *parent, const char *tag, const char *name)
{
    XML_EACH (child, parent, tag)
        if (is_word(xml_attribute(child, "Name"), name))
            return child;
    return NULL;
}

const char *xml_setting(const struct xml *element, const char *name)
{
    const char *value = xml_attribute(element, name);
    return *value ? value : xml_text(xml_named(element, "Property", name));
}

const char *xml_property(const struct xml *element, const char *name)
{
    return xml_text(xml_named(element, "property", name));
}

bool is_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

bool is_one_of(const char *text, size_t length, const char *words)
{
    for (; *words; words += *words == '|') {
        size_t word_length = strcspn(words, "|");
        if (word_length == length && strncasecmp(words, text, length) == 0)
            return true;
        words += word_length;
    }
    return false;
}

long number_in(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

bool is_true(const char *text)
{
    return is_word(text, "true") || number_in(text) != 0;
}

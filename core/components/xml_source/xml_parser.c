#include "components/xml_source/xml_parser.h"

#include "data/values/parse.h"
#include "io/files/encoding.h"
#include "io/tree/path_tree.h"

/* Expat holds a whole tag or comment, and scans it again each time that more of it comes. */
#define MAX_TAG_BYTES (4 * MEGABYTE)

/* Expat gives its allocator no context. */
static _Thread_local struct weir_memory *account;

static void *allocate(size_t bytes)
{
    return weir_alloc(account, bytes);
}

static void *resize(void *block, size_t bytes)
{
    return weir_resize(account, block, bytes);
}

struct span xml_local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return span_of(colon ? colon + 1 : name);
}

bool xml_attribute_is_markup(const char *name)
{
    return weir_starts_with(name, "xmlns") || weir_starts_with(name, "xsi:");
}

bool xml_is_nil(const char **attributes)
{
    for (; *attributes; attributes += 2)
        if (strchr(attributes[0], ':') && strcmp(xml_local_name(attributes[0]).bytes, "nil") == 0)
            return strcmp(attributes[1], "true") == 0 || strcmp(attributes[1], "1") == 0;
    return false;
}

static void note_event(struct xml_parser *parser, bool succeeded)
{
    parser->unparsed = 0;
    if (succeeded)
        return;
    parser->has_failed = true;
    XML_StopParser(parser->expat, XML_FALSE);
}

static bool fail_outside_entity(struct xml_parser *parser, const char *name)
{
    return weir_fail(parser->error, "the entity %s lies outside the file, and weir fetches nothing",
                     weir_excerpt(name, strlen(name)).text);
}

/* Where declarations lie outside the file, expat drops an unknown entity from an attribute without a word. */
static bool check_references(struct xml_parser *parser, const char *text)
{
    for (const char *at = text; (at = strchr(at, '&')); at++) {
        struct weir_label name = weir_label_format("%.*s", (int)strcspn(at + 1, ";"), at + 1);
        if (at[1] != '#' && !name_table_get(&parser->entities, name.text))
            return fail_outside_entity(parser, name.text);
    }
    return true;
}

static bool check_tag(struct xml_parser *parser)
{
    weir_text_truncate(&parser->tag, 0);
    parser->is_reading_tag = true;
    XML_DefaultCurrent(parser->expat);
    parser->is_reading_tag = false;
    return !parser->tag.failed && check_references(parser, weir_text_string(&parser->tag));
}

static void on_other(void *context, const char *text, int length)
{
    struct xml_parser *parser = context;
    parser->unparsed = 0;
    if (parser->is_reading_tag)
        weir_text_append(&parser->tag, text, (size_t)length);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct xml_parser *parser = context;
    if (parser->has_failed)
        return;
    weir_text_append(&parser->open_names, "/", parser->depth > 0);
    weir_text_add(&parser->open_names, name);
    note_event(parser, !parser->open_names.failed &&
                           (++parser->depth <= TREE_MAX_DEPTH ||
                            weir_fail(parser->error, "elements nest deeper than the limit of %d", TREE_MAX_DEPTH)) &&
                           (!parser->has_outside_declarations || !*attributes || check_tag(parser)) &&
                           parser->start(parser, name, attributes));
}

static void on_end(void *context, const char *name)
{
    struct xml_parser *parser = context;
    if (parser->has_failed)
        return;
    note_event(parser, parser->end(parser));
    parser->depth--;
    if (!parser->has_failed)
        weir_text_truncate(&parser->open_names, parser->open_names.length - strlen(name) - (parser->depth > 0));
}

static void on_text(void *context, const char *text, int length)
{
    struct xml_parser *parser = context;
    if (!parser->has_failed)
        note_event(parser, parser->text(parser, (struct span){text, (size_t)length}));
}

static void on_entity(void *context, const char *name, int is_parameter, const char *value, int length,
                      const char *base, const char *system_id, const char *public_id, const char *notation)
{
    (void)base, (void)system_id, (void)public_id, (void)notation;
    struct xml_parser *parser = context;
    if (is_parameter || !value)
        return;
    const char *kept = weir_arena_text(&parser->arena, name),
               *text = weir_arena_copy(&parser->arena, value, (size_t)length);
    /* One that is made of an unknown entity is unknown too. */
    bool is_known = kept && text && check_references(parser, text);
    *parser->error = (struct weir_error){0};
    note_event(parser, !parser->arena.exhausted && (!is_known || name_table_put(&parser->entities, kept, kept)));
}

static int on_outside_declarations(void *context)
{
    ((struct xml_parser *)context)->has_outside_declarations = true;
    return XML_STATUS_OK;
}

static void on_skipped_entity(void *context, const char *name, int is_parameter)
{
    note_event(context, is_parameter || fail_outside_entity(context, name));
}

static int on_outside_entity(XML_Parser expat, const char *context, const char *base, const char *system_id,
                             const char *public_id)
{
    (void)context, (void)base, (void)public_id;
    struct xml_parser *parser = XML_GetUserData(expat);
    parser->has_failed = !fail_outside_entity(parser, system_id);
    return XML_STATUS_ERROR;
}

bool xml_parser_open(struct xml_parser *parser, struct weir_memory *memory)
{
    static const XML_Memory_Handling_Suite allocator = {allocate, resize, weir_free};
    static const char *const built_in[] = {"amp", "lt", "gt", "quot", "apos"};
    account = parser->arena.memory = parser->open_names.memory = parser->tag.memory = memory;
    parser->entities.arena = &parser->arena;
    WEIR_EACH (name, built_in, WEIR_COUNT(built_in))
        if (!name_table_put(&parser->entities, *name, *name))
            return false;
    XML_Parser expat = parser->expat = XML_ParserCreate_MM("UTF-8", &allocator, NULL);
    if (!expat)
        return false;
    XML_SetUserData(expat, parser);
    XML_SetElementHandler(expat, on_start, on_end);
    XML_SetCharacterDataHandler(expat, on_text);
    XML_SetDefaultHandlerExpand(expat, on_other);
    XML_SetEntityDeclHandler(expat, on_entity);
    XML_SetNotStandaloneHandler(expat, on_outside_declarations);
    XML_SetSkippedEntityHandler(expat, on_skipped_entity);
    XML_SetExternalEntityRefHandler(expat, on_outside_entity);
    return true;
}

static void explain_fault(struct xml_parser *parser, enum XML_Error code)
{
    int offset, size;
    const char *buffer = XML_GetInputContext(parser->expat, &offset, &size);
    struct span rest = buffer ? (struct span){buffer + offset, (size_t)MIN(size - offset, 4)} : span_of("");
    bool is_character = rest.length == 0;
    for (size_t length = 1; length <= rest.length; length++)
        is_character |= utf8_is_valid(rest.bytes, length);
    if (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN || code == XML_ERROR_UNCLOSED_CDATA_SECTION)
        weir_fail(parser->error, "the file ends before its XML is complete");
    else if (code == XML_ERROR_AMPLIFICATION_LIMIT_BREACH)
        weir_fail(parser->error, "entities expand to more than the limit of 100 times the size of the file");
    else if (code == XML_ERROR_INVALID_TOKEN && !is_character)
        weir_fail_setting(
            parser->error, "encoding",
            "the text is not valid in its encoding; set encoding to the file's own, such as windows-1252");
    else if (code == XML_ERROR_INVALID_TOKEN)
        weir_fail(parser->error, "this is not XML, at character %lu; in text, & and < must be written &amp; and &lt;",
                  XML_GetCurrentColumnNumber(parser->expat) + 1);
    else if (code == XML_ERROR_JUNK_AFTER_DOC_ELEMENT)
        weir_fail(
            parser->error,
            "more follows the outermost element; XML needs one element around all rows, as FOR XML gives with ROOT");
    else if (code == XML_ERROR_MISPLACED_XML_PI)
        weir_fail(parser->error, "nothing may stand before <?xml, not even a blank line");
    else if (code != XML_ERROR_NO_MEMORY)
        weir_fail(parser->error, "this is not XML: %s", XML_ErrorString(code));
}

bool xml_parser_feed(struct xml_parser *parser, struct span text, struct weir_error *error)
{
    enum { SHOWN_PATH_BYTES = 100 };
    account = parser->arena.memory;
    parser->error = error;
    if (parser->unparsed > MAX_TAG_BYTES)
        return weir_fail(error, "a tag or comment is longer than the limit of %s", weir_size_label(MAX_TAG_BYTES).text);
    parser->unparsed += text.length;
    enum XML_Status status = parser->is_paused
                                 ? XML_ResumeParser(parser->expat)
                                 : XML_Parse(parser->expat, text.bytes, (int)text.length, text.length == 0);
    XML_ParsingStatus progress;
    XML_GetParsingStatus(parser->expat, &progress);
    parser->is_paused = status == XML_STATUS_SUSPENDED;
    parser->has_ended = progress.parsing == XML_FINISHED;
    if (status != XML_STATUS_ERROR)
        return true;
    if (!parser->has_failed)
        explain_fault(parser, XML_GetErrorCode(parser->expat));
    const struct weir_text *path = &parser->open_names;
    return error->message[0] && path->length > 0 &&
           weir_fail_within(error, "in %s",
                            path->length > SHOWN_PATH_BYTES ? weir_excerpt(path->bytes, path->length).text
                                                            : path->bytes);
}

void xml_parser_pause(struct xml_parser *parser)
{
    XML_StopParser(parser->expat, XML_TRUE);
}

uint64_t xml_parser_line(const struct xml_parser *parser)
{
    return XML_GetCurrentLineNumber(parser->expat);
}

void xml_parser_close(struct xml_parser *parser)
{
    XML_ParserFree(parser->expat);
    weir_arena_clear(&parser->arena);
    weir_text_free(&parser->open_names);
    weir_text_free(&parser->tag);
    *parser = (struct xml_parser){0};
}

/* The encoding that the declaration names, or that its first bytes show; or "". */
static struct weir_label declared_encoding(struct span head)
{
    enum { DECLARATION_BYTES = 100 };
    struct weir_label start = weir_label_format("%.*s", (int)MIN(head.length, DECLARATION_BYTES), head.bytes);
    if (head.length >= 2 && (memcmp(head.bytes, "<\0", 2) == 0 || memcmp(head.bytes, "\0<", 2) == 0))
        return weir_label_format(head.bytes[0] ? "utf-16le" : "utf-16be");
    start.text[weir_starts_with(start.text, "<?xml") ? strcspn(start.text, ">") : 0] = '\0';
    const char *name = strstr(start.text, "encoding");
    name = name ? name + strlen("encoding") : "";
    name += strspn(name, " \t\r\n=\"'");
    /* .NET writes utf-16 over text that is then saved as UTF-8; real UTF-16 could not have been read so far. */
    return weir_label_format("%.*s", strncasecmp(name, "utf-16", strlen("utf-16")) == 0 ? 0 : (int)strcspn(name, "\"'"),
                             name);
}

bool xml_decode(struct text_input *input, const struct settings *settings, struct weir_error *error)
{
    struct span head;
    if (input->encoding || input->text->position > 0 || setting_node(settings, "encoding"))
        return true;
    if (!stream_peek(input->text, KILOBYTE, &head, error))
        return false;
    struct weir_label declared = declared_encoding(head);
    const char *encoding = NULL;
    if (declared.text[0] && !encoding_resolve(declared.text, &encoding, &(bool){false}, error))
        return weir_fail_within(error, "%s", input->text->name);
    input->encoding = encoding ? "as declared" : NULL; /* its own name does not outlive this call */
    return !encoding || stream_add_decoding(&input->text, encoding, error);
}

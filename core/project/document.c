/* Builds two trees from libyaml's events: the places, as written, and the resolved nodes that readers see.
 * An alias shares its anchor's nodes, so expansion is only counted, never carried out. */
#include "base/characters.h"
#include "base/name_table.h"
#include "project/place.h"
#include "project/syntax_error.h"

#include <string.h>

struct tree_size {
    size_t values, bytes;
};

struct anchor {
    const struct weir_node_place *place;
    struct tree_size extent;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct weir_arena *arena;
    struct weir_arena scratch;
    struct name_table anchors;
    struct weir_node_place *spare; /* that of a key, which is needed no more */
    struct tree_size expanded;
    const char *name, *text;
    size_t character, offset; /* libyaml counts characters; this pair converts to bytes */
    struct weir_error *error;
};

size_t byte_order_mark_length(const char *text)
{
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

bool spells_null(const char *text)
{
    return !*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0 || strcmp(text, "Null") == 0 ||
           strcmp(text, "NULL") == 0;
}

static size_t offset_of(struct reader *reader, yaml_mark_t mark)
{
    for (; reader->character < mark.index && reader->text[reader->offset]; reader->character++)
        while (is_continuation(reader->text[++reader->offset])) {
        }
    for (; reader->character > mark.index; reader->character--)
        while (is_continuation(reader->text[--reader->offset])) {
        }
    return reader->offset;
}

WEIR_PRINTF(3, 4) static bool refuse(struct reader *reader, unsigned line, const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return weir_fail(reader->error, "%s:%u: %s", reader->name, line, cause);
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) ||
           fail_syntax(reader->error, reader->name, reader->text + byte_order_mark_length(reader->text),
                       &reader->parser);
}

static bool count_expansion(struct reader *reader, unsigned line, struct tree_size more)
{
    reader->expanded.values += more.values;
    reader->expanded.bytes += more.bytes;
    if (reader->expanded.values <= DOCUMENT_MAX_VALUES && reader->expanded.bytes <= DOCUMENT_MAX_EXPANDED_BYTES)
        return true;
    return refuse(reader, line, "with its aliases written out, the file passes the limit of %s values or %s",
                  weir_count_label(DOCUMENT_MAX_VALUES).text, weir_size_label(DOCUMENT_MAX_EXPANDED_BYTES).text);
}

/* YAML takes the expression !ISNULL(x) for a tag, and would drop it without a word. */
static bool check_tag(struct reader *reader, const struct weir_node_place *place, const yaml_char_t *tag)
{
    static const char standard[] = "tag:yaml.org,2002:";
    if (!tag || strncmp((const char *)tag, standard, sizeof standard - 1) == 0)
        return true;
    return refuse(reader, place->value.line,
                  "a value that starts with ! must be quoted; put the whole value in single quotes");
}

static bool leaves_parenthesis_open(const char *text)
{
    const char *opening = strrchr(text, '(');
    return opening && !strchr(opening, ')');
}

static const enum place_form scalar_forms[] = {[YAML_PLAIN_SCALAR_STYLE] = FORM_PLAIN,
                                               [YAML_SINGLE_QUOTED_SCALAR_STYLE] = FORM_SINGLE_QUOTED,
                                               [YAML_DOUBLE_QUOTED_SCALAR_STYLE] = FORM_DOUBLE_QUOTED,
                                               [YAML_LITERAL_SCALAR_STYLE] = FORM_BLOCK_SCALAR,
                                               [YAML_FOLDED_SCALAR_STYLE] = FORM_BLOCK_SCALAR};

static bool read_scalar(struct reader *reader, struct weir_node_place *place)
{
    const yaml_event_t *event = &reader->event;
    const char *text = (const char *)event->data.scalar.value;
    size_t length = event->data.scalar.length;
    if (!check_tag(reader, place, event->data.scalar.tag))
        return false;
    if (strlen(text) != length)
        return refuse(reader, place->value.line, "\\0 inside double quotes is a NUL character; use single quotes");
    place->form = scalar_forms[event->data.scalar.style];
    if (place->form == FORM_PLAIN && reader->text[place->end] == ',' && leaves_parenthesis_open(text))
        return refuse(reader, place->value.line,
                      "inside { } or [ ], the comma after %s ends the value; quote it, as in \"decimal(9,2)\"",
                      weir_excerpt(text, length).text);
    while (place->form == FORM_BLOCK_SCALAR && strchr(" \r\n", reader->text[place->end - 1]))
        place->end--;
    place->value.kind = WEIR_SCALAR;
    place->value.is_null = place->form == FORM_PLAIN && !event->data.scalar.tag && spells_null(text);
    place->value.text = weir_arena_copy(reader->arena, text, length);
    return place->value.text && count_expansion(reader, place->value.line, (struct tree_size){1, length});
}

static bool read_alias(struct reader *reader, struct weir_node_place *place)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct anchor *anchor = name_table_get(&reader->anchors, name);
    unsigned line = place->value.line;
    if (!anchor)
        return refuse(reader, line, "*%s names no anchor above it; define &%s first, or quote the value", name, name);
    if (!anchor->place->complete)
        return refuse(reader, line, "*%s stands inside its own anchor", name);
    place->form = FORM_ALIAS;
    place->target = anchor->place;
    place->height = anchor->place->height;
    place->has_sharing = true;
    place->value = anchor->place->value;
    place->value.key = NULL;
    place->value.line = line;
    place->value.place = place;
    return count_expansion(reader, line, anchor->extent);
}

static bool add_item(struct reader *reader, struct weir_node *collection, const struct weir_node *item)
{
    struct weir_node *items = (struct weir_node *)collection->items;
    if (!WEIR_ARENA_EXTEND(reader->arena, items, collection->count))
        return false;
    items[collection->count++] = *item;
    collection->items = items;
    return true;
}

/* Adds the entries that `<<` brings in, but for those whose key is taken. */
static bool merge_into(struct reader *reader, struct weir_node *map, const struct weir_node *merge,
                       struct name_table *keys)
{
    const struct weir_node *sources = merge->kind == WEIR_LIST ? merge->items : merge;
    size_t source_count = merge->kind == WEIR_LIST ? merge->count : 1;
    for (size_t s = 0; s < source_count; s++) {
        if (sources[s].kind != WEIR_MAP)
            return refuse(reader, merge->line, "<< takes an alias of a map, or a list of them");
        for (size_t i = 0; i < sources[s].count; i++) {
            const struct weir_node *entry = &sources[s].items[i];
            if (name_table_get(keys, entry->key))
                continue;
            if (!name_table_put(keys, entry->key, entry) || !add_item(reader, map, entry))
                return false;
        }
    }
    return true;
}

static bool resolve_entries(struct reader *reader, struct weir_node_place *place)
{
    struct name_table keys = {.arena = &reader->scratch};
    for (size_t i = 0; place->value.kind == WEIR_MAP && i < place->entry_count; i++) {
        const struct weir_node *entry = &place->entries[i]->value;
        const struct weir_node *earlier = name_table_get(&keys, entry->key);
        if (earlier)
            return refuse(reader, entry->line, "the key %s is repeated (first on line %u); remove or rename one",
                          weir_excerpt(entry->key, strlen(entry->key)).text, earlier->line);
        if (!name_table_put(&keys, entry->key, entry))
            return false;
    }
    for (size_t i = 0; i < place->entry_count; i++) {
        const struct weir_node_place *entry = place->entries[i];
        if (!(entry->is_merge ? merge_into(reader, &place->value, &entry->value, &keys)
                              : add_item(reader, &place->value, &entry->value)))
            return false;
    }
    return true;
}

static struct weir_node_place *read_node(struct reader *reader, unsigned depth);

static struct weir_node_place *read_map_entry(struct reader *reader, unsigned depth)
{
    struct weir_node_place *key = read_node(reader, depth);
    if (!key || !advance(reader))
        return NULL;
    if (key->value.kind != WEIR_SCALAR) {
        refuse(reader, key->value.line, "a key that starts with [ or { must be quoted");
        return NULL;
    }
    struct weir_node_place *entry = read_node(reader, depth);
    if (!entry)
        return NULL;
    entry->value.key = key->value.text;
    entry->value.line = key->value.line;
    entry->key_start = key->start;
    entry->key_end = key->end;
    entry->is_merge = key->form == FORM_PLAIN && strcmp(key->value.text, "<<") == 0;
    if (!key->anchor)
        reader->spare = key;
    return entry;
}

/* Sets the form and content of the collection that the current event opens. */
static bool open_collection(struct reader *reader, struct weir_node_place *place)
{
    const yaml_event_t *event = &reader->event;
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    bool in_flow = is_map ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                          : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    /* The event takes in the bracket, and the first dash of a list that is not indented. */
    char last = place->end > place->start ? reader->text[place->end - 1] : (char)'\0';
    bool took_opener = in_flow ? last == '{' || last == '[' : !is_map && last == '-';
    place->value.kind = is_map ? WEIR_MAP : WEIR_LIST;
    place->form = !in_flow ? FORM_BLOCK : took_opener ? FORM_FLOW : FORM_FLOW_PAIR;
    place->content = place->end - took_opener;
    return check_tag(reader, place, is_map ? event->data.mapping_start.tag : event->data.sequence_start.tag);
}

static bool read_collection(struct reader *reader, struct weir_node_place *place, unsigned depth)
{
    if (!open_collection(reader, place) || !advance(reader))
        return false;
    while (reader->event.type != YAML_MAPPING_END_EVENT && reader->event.type != YAML_SEQUENCE_END_EVENT) {
        struct weir_node_place *entry =
            place->value.kind == WEIR_MAP ? read_map_entry(reader, depth + 1) : read_node(reader, depth + 1);
        if (!entry || !WEIR_ARENA_EXTEND(reader->arena, place->entries, place->entry_count) || !advance(reader))
            return false;
        entry->parent = place;
        entry->index = place->entry_count;
        place->entries[place->entry_count++] = entry;
        place->end = entry->end;
        place->has_sharing |= entry->has_sharing;
        if (entry->height >= place->height)
            place->height = entry->height + 1;
    }
    if (place->form == FORM_FLOW)
        place->end = offset_of(reader, reader->event.end_mark);
    return count_expansion(reader, place->value.line, (struct tree_size){1, 0}) && resolve_entries(reader, place);
}

static const char *event_anchor(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return (const char *)event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT:
        return (const char *)event->data.sequence_start.anchor;
    case YAML_MAPPING_START_EVENT:
        return (const char *)event->data.mapping_start.anchor;
    default:
        return NULL;
    }
}

static struct anchor *define_anchor(struct reader *reader, struct weir_node_place *place, const char *name)
{
    struct anchor *anchor = WEIR_ARENA_NEW(&reader->scratch, struct anchor, 1);
    place->anchor = weir_arena_text(reader->arena, name);
    place->has_sharing = true;
    if (!anchor || !place->anchor || !name_table_put(&reader->anchors, place->anchor, anchor))
        return NULL;
    anchor->place = place;
    return anchor;
}

static bool check_depth(struct reader *reader, const struct weir_node_place *place, unsigned depth)
{
    return depth + place->height <= DOCUMENT_MAX_DEPTH ||
           refuse(reader, place->value.line, "nesting passes the limit of %d levels", DOCUMENT_MAX_DEPTH);
}

/* Reads the node that the current event begins, and stops on its last event. */
static struct weir_node_place *read_node(struct reader *reader, unsigned depth)
{
    struct weir_node_place *place =
        reader->spare ? reader->spare : WEIR_ARENA_NEW(reader->arena, struct weir_node_place, 1);
    if (!place)
        return NULL;
    reader->spare = NULL;
    *place = (struct weir_node_place){.value = {.line = (unsigned)reader->event.start_mark.line + 1, .place = place}};
    place->start = offset_of(reader, reader->event.start_mark);
    place->end = offset_of(reader, reader->event.end_mark);

    const char *anchor_name = event_anchor(&reader->event);
    struct anchor *anchor = anchor_name ? define_anchor(reader, place, anchor_name) : NULL;
    if ((anchor_name && !anchor) || !check_depth(reader, place, depth))
        return NULL;

    struct tree_size before = reader->expanded;
    if (reader->event.type == YAML_SCALAR_EVENT)
        place->complete = read_scalar(reader, place);
    else if (reader->event.type == YAML_ALIAS_EVENT)
        place->complete = read_alias(reader, place) && check_depth(reader, place, depth);
    else
        place->complete = read_collection(reader, place, depth);
    if (anchor)
        anchor->extent =
            (struct tree_size){reader->expanded.values - before.values, reader->expanded.bytes - before.bytes};
    return place->complete ? place : NULL;
}

static bool read_stream(struct reader *reader, struct weir_document *document)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct weir_node_place *root = advance(reader) ? read_node(reader, 0) : NULL;
        if (!root)
            return false;
        if (root->start == root->end)
            continue;
        if (document->root)
            return refuse(reader, root->value.line, "a second YAML document starts here; remove the --- above it");
        document->root = root;
    }
    return false;
}

static bool check_bytes(const char *name, const char *text, size_t length, struct weir_error *error)
{
    if (length > DOCUMENT_MAX_BYTES)
        return weir_fail(error, "%s: the file is larger than the limit of %s", name,
                         weir_size_label(DOCUMENT_MAX_BYTES).text);
    if (length >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0))
        return weir_fail(error, "%s:1: the file is in UTF-16; save it as UTF-8", name);
    const char *next_line = memmem(text, length, "\xC2\x85", 2); /* libyaml would make it a space */
    unsigned line = 1;
    for (; next_line && text < next_line; text++)
        line += *text == '\n';
    return !next_line ||
           weir_fail(error, "%s:%u: YAML takes U+0085 for a line end; write it as \\N in double quotes", name, line);
}

static bool read_document(struct weir_document *document, const char *name, struct weir_error *error)
{
    size_t skipped = byte_order_mark_length(document->text);
    struct reader reader = {.arena = &document->arena,
                            .scratch = {.memory = document->arena.memory},
                            .name = name,
                            .text = document->text,
                            .offset = skipped,
                            .error = error};
    reader.anchors.arena = &reader.scratch;
    if (!yaml_parser_initialize(&reader.parser))
        return false;
    yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)document->text + skipped,
                                 document->length - skipped);
    bool read = read_stream(&reader, document);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    weir_arena_clear(&reader.scratch);
    return read;
}

struct weir_document *weir_document_parse(struct weir_memory *memory, const char *name, const char *text, size_t length,
                                          struct weir_error *error)
{
    *error = (struct weir_error){0};
    if (!check_bytes(name, text, length, error))
        return NULL;
    struct weir_document *document = weir_alloc_zeroed(memory, 1, sizeof *document);
    if (!document)
        return NULL;
    document->arena.memory = memory;
    document->owners = 1;
    document->text = weir_arena_copy(&document->arena, text, length);
    document->length = length;
    if (document->text && read_document(document, name, error))
        return document;
    weir_document_free(document);
    return NULL;
}

void weir_document_free(struct weir_document *document)
{
    if (!document || atomic_fetch_sub(&document->owners, 1) > 1)
        return;
    weir_document_free(document->written);
    weir_arena_clear(&document->arena);
    weir_free(document);
}

const char *weir_document_text(const struct weir_document *document)
{
    return document->text;
}

const struct weir_node *weir_document_root(const struct weir_document *document)
{
    static const struct weir_node empty = {.kind = WEIR_MAP, .line = 1};
    return document->root ? &document->root->value : &empty;
}

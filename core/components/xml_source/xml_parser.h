/* Expat, for files from outside: its memory is counted, its depth is limited, and it fetches nothing. */
#pragma once

#include "base/name_table.h"
#include "io/files/text_input.h"
#include "plan/settings.h"

#include <expat.h>

/* Set the handlers, and open it. It must not move while it is open. Names come with their prefix. A handler that fails
 * fills in parser->error, or leaves it empty when out of memory. */
struct xml_parser {
    bool (*start)(struct xml_parser *parser, const char *name, const char **attributes);
    bool (*end)(struct xml_parser *parser);
    bool (*text)(struct xml_parser *parser, struct span text);
    void *context;

    XML_Parser expat;
    struct weir_error *error;
    struct weir_arena arena;
    struct name_table entities;
    struct weir_text open_names, tag;
    size_t unparsed; /* bytes since the last event */
    unsigned depth;
    bool has_outside_declarations, is_reading_tag, is_paused, has_failed, has_ended;
};

/* False when out of memory; close it all the same. */
bool xml_parser_open(struct xml_parser *parser, struct weir_memory *memory);
/* Parses more UTF-8; none at the end of the file. While it is paused, it goes on with the last instead. */
bool xml_parser_feed(struct xml_parser *parser, struct span text, struct weir_error *error);
void xml_parser_pause(struct xml_parser *parser);
uint64_t xml_parser_line(const struct xml_parser *parser);
void xml_parser_close(struct xml_parser *parser);

/* Decodes the input as its XML declaration says, unless a byte-order mark or the setting `encoding` has decided. */
bool xml_decode(struct text_input *input, const struct settings *settings, struct weir_error *error);
struct span xml_local_name(const char *name);
/* Whether it is about the document, as xmlns and xsi:nil are, and so is no value. */
bool xml_attribute_is_markup(const char *name);
bool xml_is_nil(const char **attributes);

/* One XML file inside a workbook, streamed to handlers. Names come without their prefix.
 * A document type is refused, so no entity is ever expanded or fetched. */
#pragma once

#include "data/values/value.h"
#include "io/xlsx/archive.h"

#include <expat.h>

/* Set what is wanted of the first group of members, and open it. It must not move while it is open.
 * A handler that fails fills in part->error, or leaves it empty when out of memory. */
struct xml_part {
    bool (*start)(struct xml_part *part, const char *name, const char **attributes);
    bool (*end)(struct xml_part *part, const char *name);
    void *context;
    bool (*characters)(struct xml_part *part, struct span text); /* in place of `text` */
    void (*comment)(struct xml_part *part, const char *text);
    const char *only_element; /* it skips to the first of this name, which is far quicker than parsing */
    const char *stand_in;     /* XML to read if the archive has no such part */

    struct weir_text *text; /* while a handler has this set, character data is added to it */
    size_t max_text;        /* what would make that longer is only counted */
    size_t dropped_bytes;
    const char *prefixed_name; /* of the element, during a handler */

    struct archive *archive;
    const char *name;
    zip_file_t *entry;
    XML_Parser parser;
    struct weir_error *error;
    uint64_t bytes_read, size, last_event_at;
    uint32_t checksum;
    unsigned depth;
    bool is_paused, has_failed, has_ended;
};

/* `name` is borrowed. Close it even if this fails. */
bool xml_part_open(struct xml_part *part, struct archive *archive, const char *name, struct weir_error *error);
/* Goes on for some kilobytes, or until a handler pauses it. Not once it has ended. */
bool xml_part_advance(struct xml_part *part, struct weir_error *error);
void xml_part_pause(struct xml_part *part);
void xml_part_close(struct xml_part *part);
/* Opens it, reads it all and closes it. */
bool xml_part_read(struct xml_part *part, struct archive *archive, const char *name, struct weir_error *error);

/* Fails once a list in the part is as long as it may be. */
bool xml_part_has_room(struct xml_part *part, size_t count, size_t max);

/* "" if it is absent. */
const char *attribute_value(const char **attributes, const char *name);
bool attribute_is_true(const char **attributes, const char *name);
/* Turns each _x000D_ from `from` on into the character that it stands for. */
void xml_unescape(struct weir_text *text, size_t from);

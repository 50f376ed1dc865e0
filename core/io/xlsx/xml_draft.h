/* XML that is being written to a file with no name, to become parts of a workbook. */
#pragma once

#include "io/xlsx/xml_part.h"

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"

/* Add to `xml` freely, and drain it often. */
struct xml_draft {
    struct file *file;
    struct weir_text xml;
    uint64_t written, put; /* bytes that are in the file, and of those, in parts */
};

bool xml_draft_open(struct xml_draft *draft, struct weir_memory *memory, const char *temp_dir,
                    struct weir_error *error);
/* Writes `xml` out if much has gathered. */
bool xml_draft_drain(struct xml_draft *draft, struct weir_error *error);
/* Writes all of it out, and frees its memory. */
bool xml_draft_flush(struct xml_draft *draft, struct weir_error *error);
/* Makes a part of all that was added since the last. The draft and the arena must last until the archive is saved. */
bool xml_draft_put(struct xml_draft *draft, struct archive *archive, const char *part, struct weir_arena *arena,
                   struct weir_error *error);
void xml_draft_close(struct xml_draft *draft);

void xml_add_escaped(struct weir_text *xml, struct span text, bool is_attribute);
/* With a space before it. */
void xml_add_attribute(struct weir_text *xml, const char *name, const char *value);

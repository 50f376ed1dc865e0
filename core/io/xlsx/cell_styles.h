/* The styles of the cells that are written. Those that a workbook lacks are added after its own. */
#pragma once

#include "io/xlsx/xml_edit.h"

enum { MAX_SHOWN_SCALE = 30 };

enum cell_look {
    LOOK_GENERAL,
    LOOK_HEADER,
    LOOK_TEXT,
    LOOK_DATE,
    LOOK_TIME,
    LOOK_FINE_TIME, /* with milliseconds */
    LOOK_TIMESTAMP,
    LOOK_FINE_TIMESTAMP,
    LOOK_WHOLE, /* and then one for each scale */
    LOOK_COUNT = LOOK_WHOLE + MAX_SHOWN_SCALE + 1
};

struct cell_styles {
    const char *part, *stand_in;
    /* For each look, its number format and its style, or -1 if the workbook has none. */
    long formats[LOOK_COUNT], ids[LOOK_COUNT], bold_font;
    long last_format, format_count, font_count, style_count; /* of those in the part */
    long added_count;
    bool lists_formats;
};

/* `stand_in` is as for xml_part. It and `part` are borrowed. */
bool cell_styles_read(struct cell_styles *styles, struct archive *archive, const char *part, const char *stand_in,
                      struct weir_error *error);
/* Sees that ids[look] is set. */
void cell_styles_need(struct cell_styles *styles, enum cell_look look);
bool cell_styles_save(const struct cell_styles *styles, struct archive *archive, struct xml_draft *draft,
                      struct weir_arena *arena, struct weir_error *error);

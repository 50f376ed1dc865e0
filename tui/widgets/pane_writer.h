/* Writes a pane from top to bottom: labelled entries, notices and headings, wrapped to its width. */
#pragma once

#include "terminal/surface.h"

struct pane_writer {
    struct surface *surface;
    struct area area;
    int y; /* of the next line; it starts above the area when that is scrolled */
    int label_width;
    struct weir_text value; /* the caller may build up the start of a value here; each call below empties it */
    bool has_lines, wants_gap;
};

/* The label with the value beside it, or under it if either is too long for that. An empty value writes nothing. */
void pane_write_value(struct pane_writer *writer, const char *label, enum style style);
/* These two add to the value first. `text` may be NULL. */
void pane_write_entry(struct pane_writer *writer, const char *label, enum style style, const char *text);
void pane_format_entry(struct pane_writer *writer, const char *label, enum style style, const char *format, ...)
    WEIR_PRINTF(4, 5);
/* Likewise, after a symbol such as ✗. */
void pane_write_notice(struct pane_writer *writer, uint32_t symbol, enum style symbol_style, enum style style,
                       const char *text);
/* `left`, and the value at the right edge. */
void pane_write_row(struct pane_writer *writer, enum style left_style, const char *left, enum style style);
/* After a gap. */
void pane_write_heading(struct pane_writer *writer, const char *text);
/* A blank line before whatever is written next. */
void pane_write_gap(struct pane_writer *writer);

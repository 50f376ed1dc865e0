/* Writes a pane from top to bottom: labelled entries, notices and headings, wrapped to its width. */
#pragma once

#include "terminal/surface.h"

struct sheet {
    struct surface *surface;
    struct area area;
    int y; /* of the next line; it starts above the area when that is scrolled */
    int label_width;
    struct weir_text value; /* built up by the caller; each call below writes it out and empties it */
    bool has_lines, wants_gap;
};

/* The label with the value beside it, or under it if either is too long for that. An empty value writes nothing. */
void sheet_entry(struct sheet *sheet, const char *label, enum style style);
/* The value after a mark, such as ✗. */
void sheet_notice(struct sheet *sheet, uint32_t mark, enum style mark_style, enum style style);
/* `left`, and the value at the right edge. */
void sheet_row(struct sheet *sheet, enum style left_style, const char *left, enum style style);
/* The value as a heading, after a gap. */
void sheet_heading(struct sheet *sheet);
/* A blank line before whatever is written next. */
void sheet_gap(struct sheet *sheet);

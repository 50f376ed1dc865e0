/* A grid of character cells. Everything is drawn on one, so drawing needs no terminal: the screen copies a surface
 * to ncurses, and `weir explain` and tests read one as text. */
#pragma once

#include "weir/text.h"

#include <uchar.h>

/* What a cell means. A theme in layouts/ gives each its colours and attributes. */
enum style {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_STRONG,
    STYLE_BAR,
    STYLE_KEY,
    STYLE_BORDER,
    STYLE_FOCUS,
    STYLE_SELECTED,
    STYLE_FIELD,
    STYLE_SOURCE,
    STYLE_TRANSFORMATION,
    STYLE_DESTINATION,
    STYLE_WIRE,
    STYLE_ORDER,
    STYLE_WAITING,
    STYLE_GAUGE,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_ERROR,
    STYLE_NULL,
    STYLE_MATCH,
    STYLE_COUNT
};

struct area {
    int x, y, width, height;
};

static inline int smaller(int left, int right)
{
    return left < right ? left : right;
}

static inline int larger(int left, int right)
{
    return left > right ? left : right;
}

/* `min` wins if the two limits clash. */
static inline int clamped(int value, int min, int max)
{
    return larger(min, smaller(value, max));
}

static inline bool area_holds(struct area area, int x, int y)
{
    return x >= area.x && y >= area.y && x < area.x + area.width && y < area.y + area.height;
}

/* What two areas share; it has no width or height if that is nothing. */
struct area area_overlap(struct area left, struct area right);
/* The part of `area` that `part`, counted from its corner, covers. */
struct area area_part(struct area area, struct area part);

#define CELL_CHARACTERS 3

struct screen_cell {
    uint32_t characters[CELL_CHARACTERS]; /* a base and its combining marks; none in a wide character's second cell */
    enum style style;
};

struct surface {
    int width, height;
    bool ascii; /* lines, arrows and blocks are stored as their nearest ASCII, and other characters as ? */
    struct screen_cell *cells;
};

/* Also blanks it. Start from all zero. */
bool surface_resize(struct surface *surface, struct weir_memory *memory, int width, int height);
void surface_free(struct surface *surface);

/* All drawing is clipped to `area` and to the surface. x and y count from the area's corner, and may be negative. */
void surface_fill(struct surface *surface, struct area area, enum style style);
void surface_put(struct surface *surface, struct area area, int x, int y, uint32_t character, enum style style);
/* One line, cut with an ellipsis at the area's edge. Control characters are shown, never stored. Returns the next x. */
int surface_text(struct surface *surface, struct area area, int x, int y, enum style style, const char *text);
int surface_format(struct surface *surface, struct area area, int x, int y, enum style style, const char *format, ...)
    WEIR_PRINTF(6, 7);
/* Wraps at spaces and line ends, from line `y`. Returns the next free line, even one past the area. */
int surface_paragraph(struct surface *surface, struct area area, int y, enum style style, const char *text);
/* `lines` gives the corners, then the lines across and down: U"┌┐└┘─│". */
void surface_border(struct surface *surface, struct area area, struct area box, const char32_t *lines,
                    enum style style);
/* Blanks the area, and draws a border with a title. Returns the inside. */
struct area surface_frame(struct surface *surface, struct area area, enum style style, const char *title);

/* Ends the text just before column `end`, or cuts it as surface_text does if it starts outside. Returns its first x. */
int surface_text_before(struct surface *surface, struct area area, int end, int y, enum style style, const char *text);
/* Changes the style of an area, and keeps its characters. */
void surface_restyle(struct surface *surface, struct area area, enum style style);

/* The cells that surface_text would use. */
int text_width(const char *text);
/* The lines that surface_paragraph would use. */
int paragraph_height(const char *text, int width);
/* The bytes of the first of those lines, and where the next one starts. */
size_t paragraph_line(const char *text, int width, const char **rest);
/* Appends the lines, without trailing spaces. */
void surface_dump(const struct surface *surface, struct weir_text *text);

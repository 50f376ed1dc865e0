#include "terminal/surface.h"

#include "terminal/ascii.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#define REPLACEMENT 0xfffdU

/* What one character of a text puts on the screen: itself, or the spelling of one that must not reach a terminal. */
struct glyph {
    uint32_t character;
    char spelling[12];
    int width;
};

static bool is_shown_as_it_is(int32_t character)
{
    switch (utf8proc_category(character)) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
        return false;
    default:
        return true;
    }
}

static struct glyph spelt(const char *prefix, int digits, uint32_t number)
{
    struct glyph glyph = {0};
    if (number == '\n' || number == '\r' || number == '\t')
        glyph.width = snprintf(glyph.spelling, sizeof glyph.spelling, "\\%c", "tn..r"[number - '\t']);
    else
        glyph.width = snprintf(glyph.spelling, sizeof glyph.spelling, "%s%0*x", prefix, digits, number);
    return glyph;
}

static struct glyph next_glyph(const char **text, const char *end)
{
    uint8_t first = (uint8_t)(*text)[0];
    if (first >= ' ' && first < 0x7f) {
        ++*text;
        return (struct glyph){.character = first, .width = 1};
    }
    int32_t character;
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)*text, end - *text, &character);
    *text += length > 0 ? length : 1;
    if (length <= 1)
        return spelt("\\x", 2, first);
    if (!is_shown_as_it_is(character))
        return spelt("\\u", 4, (uint32_t)character);
    if (utf8proc_category(character) == UTF8PROC_CATEGORY_CN)
        character = REPLACEMENT; /* terminals disagree on the width of an unassigned character */
    bool is_spacing_mark = utf8proc_category(character) == UTF8PROC_CATEGORY_MC; /* ncurses gives it a cell */
    return (struct glyph){.character = (uint32_t)character,
                          .width = is_spacing_mark ? 1 : utf8proc_charwidth(character)};
}

/* Stops counting once it is past `limit`. */
static int span_width(const char *text, const char *end, int limit)
{
    int width = 0;
    while (text < end && width <= limit)
        width += next_glyph(&text, end).width;
    return width;
}

int text_width(const char *text)
{
    return span_width(text, text + strlen(text), INT32_MAX / 2);
}

struct area area_overlap(struct area left, struct area right)
{
    int x = larger(left.x, right.x);
    int y = larger(left.y, right.y);
    int width = smaller(left.x + left.width, right.x + right.width) - x;
    int height = smaller(left.y + left.height, right.y + right.height) - y;
    return width > 0 && height > 0 ? (struct area){x, y, width, height} : (struct area){x, y, 0, 0};
}

struct area area_part(struct area area, struct area part)
{
    return area_overlap(area, (struct area){area.x + part.x, area.y + part.y, part.width, part.height});
}

static struct area visible_part(const struct surface *surface, struct area area)
{
    return area_overlap(area, (struct area){0, 0, surface->width, surface->height});
}

static struct screen_cell *cell_at(const struct surface *surface, int x, int y)
{
    return &surface->cells[(size_t)y * (size_t)surface->width + (size_t)x];
}

bool surface_resize(struct surface *surface, struct weir_memory *memory, int width, int height)
{
    size_t count = (size_t)larger(width, 0) * (size_t)larger(height, 0);
    struct screen_cell *cells = weir_alloc(memory, count * sizeof *cells);
    if (!cells)
        return false;
    for (size_t i = 0; i < count; i++)
        cells[i] = (struct screen_cell){{' '}, STYLE_PLAIN};
    weir_free(surface->cells);
    *surface = (struct surface){larger(width, 0), larger(height, 0), surface->ascii, cells};
    return true;
}

void surface_free(struct surface *surface)
{
    weir_free(surface->cells);
    *surface = (struct surface){.ascii = surface->ascii};
}

/* Before cells x to x + width are written: blanks the outer half of a wide character that they would cut in two. */
static void break_wide_characters(struct surface *surface, int x, int y, int width)
{
    struct screen_cell *first = cell_at(surface, x, y);
    if (x > 0 && !first->characters[0])
        first[-1] = (struct screen_cell){{' '}, first[-1].style};
    if (x + width < surface->width && !first[width].characters[0])
        first[width].characters[0] = ' ';
}

void surface_fill(struct surface *surface, struct area area, enum style style)
{
    area = visible_part(surface, area);
    for (int y = area.y; y < area.y + area.height; y++) {
        break_wide_characters(surface, area.x, y, area.width);
        for (int x = area.x; x < area.x + area.width; x++)
            *cell_at(surface, x, y) = (struct screen_cell){{' '}, style};
    }
}

void surface_restyle(struct surface *surface, struct area area, enum style style)
{
    area = visible_part(surface, area);
    for (int y = area.y; y < area.y + area.height; y++)
        for (int x = area.x; x < area.x + area.width; x++)
            cell_at(surface, x, y)->style = style;
}

/* x and y are on the surface. Returns the cell if the character itself was stored there. */
static struct screen_cell *store(struct surface *surface, struct area clip, int x, int y, struct glyph glyph,
                                 enum style style)
{
    if (glyph.width == 2 && (surface->ascii || !area_holds(clip, x, y) || !area_holds(clip, x + 1, y))) {
        struct glyph half = {.character = surface->ascii ? '?' : ' ', .width = 1};
        store(surface, clip, x, y, half, style);
        store(surface, clip, x + 1, y, half, style);
        return NULL;
    }
    if (!area_holds(clip, x, y))
        return NULL;
    break_wide_characters(surface, x, y, glyph.width);
    struct screen_cell *cell = cell_at(surface, x, y);
    *cell = (struct screen_cell){{surface->ascii ? nearest_ascii(glyph.character) : glyph.character}, style};
    if (glyph.width == 2)
        cell[1] = (struct screen_cell){{0}, style};
    return surface->ascii ? NULL : cell;
}

void surface_put(struct surface *surface, struct area area, int x, int y, uint32_t character, enum style style)
{
    struct glyph glyph = {.character = character, .width = utf8proc_charwidth((int32_t)character)};
    if (!glyph.width || !is_shown_as_it_is((int32_t)character))
        glyph = (struct glyph){.character = REPLACEMENT, .width = 1};
    store(surface, visible_part(surface, area), area.x + x, area.y + y, glyph, style);
}

static void combine(struct screen_cell *base, uint32_t mark)
{
    for (size_t i = 1; base && i < CELL_CHARACTERS; i++)
        if (!base->characters[i]) {
            base->characters[i] = mark;
            return;
        }
}

static int draw_span(struct surface *surface, struct area area, int x, int y, enum style style, const char *text,
                     const char *end)
{
    if (x >= area.width)
        return x;
    struct area clip = visible_part(surface, area);
    bool is_cut = span_width(text, end, area.width - x) > area.width - x;
    struct screen_cell *base = NULL;
    while (text < end) {
        struct glyph glyph = next_glyph(&text, end);
        if (x + glyph.width > area.width - is_cut)
            break;
        if (glyph.spelling[0]) {
            base = NULL;
            for (int i = 0; i < glyph.width; i++)
                surface_put(surface, area, x + i, y, (uint32_t)glyph.spelling[i], style);
        } else if (glyph.width) {
            base = store(surface, clip, area.x + x, area.y + y, glyph, style);
        } else {
            combine(base, glyph.character);
        }
        x += glyph.width;
    }
    for (uint32_t filler = U'…'; is_cut && x < area.width; filler = ' ')
        surface_put(surface, area, x++, y, filler, style);
    return x;
}

int surface_text(struct surface *surface, struct area area, int x, int y, enum style style, const char *text)
{
    return draw_span(surface, area, x, y, style, text, text + strlen(text));
}

int surface_text_before(struct surface *surface, struct area area, int end, int y, enum style style, const char *text)
{
    int x = larger(0, end - text_width(text));
    area.width = smaller(area.width, end);
    surface_text(surface, area, x, y, style, text);
    return x;
}

int surface_format(struct surface *surface, struct area area, int x, int y, enum style style, const char *format, ...)
{
    char line[4096]; /* more than the widest terminal shows */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    return surface_text(surface, area, x, y, style, line);
}

/* Gives the end of the first line of `text` at this width, and where the next line starts. */
static const char *wrap(const char *text, const char *end, int width, const char **next)
{
    const char *last_space = NULL;
    const char *at = text;
    for (int used = 0; at < end && *at != '\n';) {
        const char *start = at;
        if (*start == ' ' && start > text)
            last_space = start;
        used += next_glyph(&at, end).width;
        if (used > width && start > text) {
            const char *line_end = last_space ? last_space : start;
            *next = line_end + strspn(line_end, " ");
            return line_end;
        }
    }
    *next = at < end ? at + 1 : end;
    return at;
}

int surface_paragraph(struct surface *surface, struct area area, int y, enum style style, const char *text)
{
    for (const char *end = text + strlen(text), *next; text < end; text = next, y++) {
        const char *line_end = wrap(text, end, area.width, &next);
        if (y >= 0 && y < area.height)
            draw_span(surface, area, 0, y, style, text, line_end);
    }
    return y;
}

int paragraph_height(const char *text, int width)
{
    int lines = 0;
    for (const char *end = text + strlen(text); text < end; lines++)
        wrap(text, end, width, &text);
    return lines;
}

size_t paragraph_line(const char *text, int width, const char **rest)
{
    return (size_t)(wrap(text, text + strlen(text), width, rest) - text);
}

void surface_border(struct surface *surface, struct area area, struct area box, const char32_t *lines, enum style style)
{
    enum { TOP_LEFT, TOP_RIGHT, BOTTOM_LEFT, BOTTOM_RIGHT, ACROSS, DOWN };
    int right = box.x + box.width - 1;
    int bottom = box.y + box.height - 1;
    for (int x = box.x; x <= right; x++) {
        surface_put(surface, area, x, box.y, lines[x == box.x ? TOP_LEFT : x == right ? TOP_RIGHT : ACROSS], style);
        surface_put(surface, area, x, bottom,
                    lines[x == box.x   ? BOTTOM_LEFT
                          : x == right ? BOTTOM_RIGHT
                                       : ACROSS],
                    style);
    }
    for (int y = box.y + 1; y < bottom; y++) {
        surface_put(surface, area, box.x, y, lines[DOWN], style);
        surface_put(surface, area, right, y, lines[DOWN], style);
    }
}

struct area surface_frame(struct surface *surface, struct area area, enum style style, const char *title)
{
    surface_fill(surface, area, STYLE_PLAIN);
    if (area.width < 2 || area.height < 2)
        return (struct area){area.x, area.y, 0, 0};
    surface_border(surface, area, (struct area){0, 0, area.width, area.height}, U"┌┐└┘─│", style);
    if (title && *title && area.width > 4) {
        struct area heading = {area.x + 2, area.y, area.width - 4, 1};
        int end = surface_text(surface, heading, 0, 0, style == STYLE_BORDER ? STYLE_STRONG : style, title);
        surface_put(surface, area, 1, 0, ' ', style);
        surface_put(surface, area, end + 2, 0, ' ', style);
    }
    return (struct area){area.x + 1, area.y + 1, area.width - 2, area.height - 2};
}

void surface_dump(const struct surface *surface, struct weir_text *text)
{
    for (int y = 0; y < surface->height; y++) {
        size_t line_end = text->length;
        for (int x = 0; x < surface->width; x++) {
            const uint32_t *characters = cell_at(surface, x, y)->characters;
            for (size_t i = 0; i < CELL_CHARACTERS && characters[i]; i++) {
                uint8_t bytes[4];
                size_t length = (size_t)utf8proc_encode_char((int32_t)characters[i], bytes);
                weir_text_append(text, (const char *)bytes, length);
                if (characters[i] != ' ')
                    line_end = text->length;
            }
        }
        weir_text_truncate(text, line_end);
        weir_text_add(text, "\n");
    }
}

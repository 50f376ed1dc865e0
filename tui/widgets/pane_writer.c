#include "widgets/pane_writer.h"

/* A value that would wrap in less room than this goes under its label instead. */
#define NARROW_VALUE 24
#define INDENT 2

void pane_write_gap(struct pane_writer *writer)
{
    writer->wants_gap = writer->has_lines;
}

static const char *begin_line(struct pane_writer *writer)
{
    writer->y += writer->wants_gap;
    writer->wants_gap = false;
    writer->has_lines = true;
    return weir_text_string(&writer->value);
}

static void wrap_value(struct pane_writer *writer, int x, enum style style)
{
    struct area area = {writer->area.x + x, writer->area.y, writer->area.width - x, writer->area.height};
    writer->y = surface_paragraph(writer->surface, area, writer->y, style, weir_text_string(&writer->value));
    weir_text_truncate(&writer->value, 0);
}

void pane_write_value(struct pane_writer *writer, const char *label, enum style style)
{
    if (!writer->value.length)
        return;
    const char *value = begin_line(writer);
    int x =
        larger(surface_text(writer->surface, writer->area, 0, writer->y, STYLE_DIM, label), writer->label_width) + 1;
    int room = writer->area.width - x;
    if (room < NARROW_VALUE && (room < 1 || paragraph_height(value, room) > 1)) {
        writer->y++;
        x = INDENT;
    }
    wrap_value(writer, x, style);
}

void pane_write_entry(struct pane_writer *writer, const char *label, enum style style, const char *text)
{
    weir_text_add(&writer->value, text ? text : "");
    pane_write_value(writer, label, style);
}

void pane_format_entry(struct pane_writer *writer, const char *label, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    weir_text_vformat(&writer->value, format, arguments);
    va_end(arguments);
    pane_write_value(writer, label, style);
}

void pane_write_notice(struct pane_writer *writer, uint32_t symbol, enum style symbol_style, enum style style,
                       const char *text)
{
    weir_text_add(&writer->value, text ? text : "");
    if (!writer->value.length)
        return;
    begin_line(writer);
    surface_put(writer->surface, writer->area, 0, writer->y, symbol, symbol_style);
    wrap_value(writer, INDENT, style);
}

void pane_write_row(struct pane_writer *writer, enum style left_style, const char *left, enum style style)
{
    const char *value = begin_line(writer);
    struct area before = writer->area;
    before.width = surface_text_before(writer->surface, writer->area, smaller(writer->area.width, 2 * NARROW_VALUE),
                                       writer->y, style, value) -
                   1;
    surface_text(writer->surface, before, 0, writer->y++, left_style, left);
    weir_text_truncate(&writer->value, 0);
}

void pane_write_heading(struct pane_writer *writer, const char *text)
{
    weir_text_add(&writer->value, text);
    pane_write_gap(writer);
    begin_line(writer);
    wrap_value(writer, 0, STYLE_STRONG);
}

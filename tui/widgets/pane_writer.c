#include "widgets/pane_writer.h"

/* A value that would wrap in less room than this goes under its label instead. */
#define NARROW_VALUE 24
#define INDENT 2

void sheet_gap(struct sheet *sheet)
{
    sheet->wants_gap = sheet->has_lines;
}

static const char *begin_line(struct sheet *sheet)
{
    sheet->y += sheet->wants_gap;
    sheet->wants_gap = false;
    sheet->has_lines = true;
    return weir_text_string(&sheet->value);
}

static void write_value(struct sheet *sheet, int x, enum style style)
{
    struct area area = {sheet->area.x + x, sheet->area.y, sheet->area.width - x, sheet->area.height};
    sheet->y = surface_paragraph(sheet->surface, area, sheet->y, style, weir_text_string(&sheet->value));
    weir_text_truncate(&sheet->value, 0);
}

void sheet_entry(struct sheet *sheet, const char *label, enum style style)
{
    if (!sheet->value.length)
        return;
    const char *value = begin_line(sheet);
    int x = larger(surface_text(sheet->surface, sheet->area, 0, sheet->y, STYLE_DIM, label), sheet->label_width) + 1;
    int room = sheet->area.width - x;
    if (room < NARROW_VALUE && (room < 1 || paragraph_height(value, room) > 1)) {
        sheet->y++;
        x = INDENT;
    }
    write_value(sheet, x, style);
}

void sheet_notice(struct sheet *sheet, uint32_t mark, enum style mark_style, enum style style)
{
    if (!sheet->value.length)
        return;
    begin_line(sheet);
    surface_put(sheet->surface, sheet->area, 0, sheet->y, mark, mark_style);
    write_value(sheet, INDENT, style);
}

void sheet_row(struct sheet *sheet, enum style left_style, const char *left, enum style style)
{
    const char *value = begin_line(sheet);
    struct area before = sheet->area;
    before.width = surface_text_before(sheet->surface, sheet->area, smaller(sheet->area.width, 2 * NARROW_VALUE),
                                       sheet->y, style, value) -
                   1;
    surface_text(sheet->surface, before, 0, sheet->y++, left_style, left);
    weir_text_truncate(&sheet->value, 0);
}

void sheet_heading(struct sheet *sheet)
{
    sheet_gap(sheet);
    begin_line(sheet);
    write_value(sheet, 0, STYLE_STRONG);
}

/* From the top: the introduction, the editor, the dialog's note, the rows, and the current row's help. A dialog's top
 * edge and width do not depend on what is typed, so that it holds still. */
#include "designer/shell/shell.h"

enum { NARROWEST = 64, WIDEST = 104, PICKER_WIDTH = 88, HELP_LINES = 4, PICKER_ROWS = 28, PADDING = 2, SLIVERS = 16 };

struct dialog_parts {
    int intro, editor, note, rows, help;
};

static int dialog_width(const struct dialog *dialog, struct area room)
{
    if (dialog->spec.wide)
        return room.width;
    int wanted = list_width(&dialog->list) + 2 * PADDING;
    if (dialog->spec.scope == SCOPE_SHEET || (dialog->spec.scope == SCOPE_TYPING && dialog->spec.fill))
        wanted = dialog->spec.scope == SCOPE_SHEET ? larger(wanted, PICKER_WIDTH) : PICKER_WIDTH;
    /* A sliver of what lies beneath would only be noise. */
    wanted = clamped(wanted, NARROWEST, WIDEST);
    return wanted + SLIVERS < room.width ? wanted : room.width;
}

/* As tall as the longest, so that moving the cursor changes no size. */
static int tallest_help(const struct dialog *dialog, int width)
{
    int tallest = 0;
    WEIR_EACH (row, dialog->list.rows, dialog->list.count)
        if (tallest < HELP_LINES)
            tallest = larger(tallest, paragraph_height(text_or(row->problem, ""), width) +
                                          paragraph_height(text_or(row->help, ""), width));
    return smaller(tallest, HELP_LINES);
}

/* Each part's height includes the line that sets it apart from its neighbour. */
static struct dialog_parts measure(const struct dialog *dialog, int width, int height)
{
    const struct dialog_spec *spec = &dialog->spec;
    bool typing = spec->scope == SCOPE_TYPING;
    struct dialog_parts parts = {.rows = spec->draw || spec->wide ? height : (int)dialog->list.count};
    if (typing)
        parts.editor = clamped(editor_height(&dialog->editor, width - 2),
                               spec->multiline && (!spec->fill || spec->completes_only) ? 4 : 1, height / 2);
    if (spec->fill && !spec->wide && (typing || dialog->waiting))
        parts.rows = clamped(parts.rows, !spec->multiline && !spec->completes_only, PICKER_ROWS);
    if (spec->intro)
        parts.intro = paragraph_height(spec->intro, width) + (!typing && parts.rows && !dialog->note);
    if (dialog->note)
        parts.note = clamped(paragraph_height(dialog->note, width) + !typing, 2, height / 3);
    parts.help = tallest_help(dialog, width);
    parts.help = smaller(parts.help + (parts.help > 0), height / (spec->dock ? 2 : 3));
    int left = height - parts.editor - parts.note - parts.help;
    parts.intro = clamped(left - smaller(parts.rows, 4), 0, parts.intro);
    parts.rows = clamped(left - parts.intro, 0, parts.rows);
    return parts;
}

static struct area take_lines(struct area *rest, int lines)
{
    struct area taken = area_part(*rest, (struct area){0, 0, rest->width, lines});
    rest->y += taken.height;
    rest->height -= taken.height;
    return taken;
}

static void draw_help(const struct dialog *dialog, struct surface *surface, struct area area)
{
    const struct row *row = list_current(&dialog->list);
    if (!row || !(row->problem || row->help))
        return;
    for (int x = 0; x < area.width; x++)
        surface_text(surface, area, x, 0, STYLE_BORDER, "─");
    int y = surface_paragraph(surface, area, 1, STYLE_ERROR, text_or(row->problem, ""));
    surface_paragraph(surface, area, y, STYLE_PLAIN, text_or(row->help, ""));
}

static struct caret draw_code_page(struct dialog *dialog, struct surface *surface, struct area room)
{
    enum { NOTE_LINES = 2, POPUP_ROWS = 8 };
    struct area rest = surface_frame(surface, dialog->frame = room, STYLE_FOCUS, dialog->spec.title);
    struct area page = take_lines(&rest, rest.height - NOTE_LINES);
    struct caret caret = editor_draw(&dialog->editor, surface, page);
    surface_paragraph(surface, area_part(rest, (struct area){1, 0, rest.width - 2, rest.height}), 0, dialog->note_style,
                      text_or(dialog->note, ""));
    struct area popup = {caret.x - 1, caret.y + 1, list_width(&dialog->list) + 4,
                         smaller((int)dialog->list.count, POPUP_ROWS) + 2};
    popup.x = clamped(popup.x, page.x, page.x + page.width - popup.width);
    if (popup.y + popup.height > page.y + page.height && caret.y - popup.height >= page.y)
        popup.y = caret.y - popup.height;
    if (dialog->list.count)
        list_draw(&dialog->list, surface, surface_frame(surface, area_overlap(popup, room), STYLE_BORDER, NULL));
    return caret;
}

struct caret dialog_draw(struct designer *designer, struct dialog *dialog, struct surface *surface, struct area room)
{
    const struct dialog_spec *spec = &dialog->spec;
    if (spec->language)
        return draw_code_page(dialog, surface, room);
    int width = dialog_width(dialog, room), drop = spec->wide ? 0 : clamped((room.height - 20) / 4, 0, 6);
    struct dialog_parts parts = measure(dialog, larger(width - 2 * PADDING, 4), larger(room.height - drop - 2, 1));
    int height = parts.intro + parts.editor + parts.note + parts.rows + parts.help + 2;
    if (spec->scope != SCOPE_TYPING || !spec->fill)
        drop = (room.height - height) / 3;
    dialog->frame = area_part(room, (struct area){(room.width - width) / 2, drop, width, height});
    struct area inside = surface_frame(surface, dialog->frame, STYLE_FOCUS, spec->title);
    struct area rest = area_part(inside, (struct area){1, 0, inside.width - 2, inside.height});

    struct caret caret = {0};
    surface_paragraph(surface, take_lines(&rest, parts.intro), 0, STYLE_PLAIN, text_or(spec->intro, ""));
    if (parts.editor) {
        struct area field = take_lines(&rest, parts.editor);
        surface_text(surface, field, 0, 0, STYLE_KEY, "❯");
        caret = editor_draw(&dialog->editor, surface, area_part(field, (struct area){2, 0, field.width, field.height}));
    }
    surface_paragraph(surface, take_lines(&rest, parts.note), 0, dialog->note_style, text_or(dialog->note, ""));
    struct area rows = take_lines(&rest, parts.rows);
    if (spec->draw)
        spec->draw(designer, dialog, surface, rows);
    else if (!dialog->list.count && !spec->multiline && !spec->completes_only && !dialog->note)
        surface_text(surface, rows, 2, 0, STYLE_DIM, dialog->waiting ? "Looking…" : "Nothing matches");
    if (!spec->draw)
        list_draw(&dialog->list, surface, rows);
    draw_help(dialog, surface, rest);
    return caret;
}

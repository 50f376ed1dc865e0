#include "canvas/painter.h"

#include "widgets/bar.h"

#include <string.h>

#define MIN_DETAIL_WIDTH 12

bool box_is_selected(const struct painter *painter, const struct drawn_box *box)
{
    const struct canvas *canvas = painter->canvas;
    const struct drawn_box *boxes = painter->diagram->boxes;
    if (canvas->new_wire && canvas->new_wire->target != NO_PORT)
        return box_shown(&boxes[canvas->new_wire->target]) == box;
    return canvas->selected.kind == ITEM_BOX && box_shown(&boxes[canvas->selected.node]) == box;
}

static struct area box_line(const struct drawn_box *box, int line)
{
    return (struct area){box->area.x + BOX_PADDING, box->area.y + line, box->area.width - 2 * BOX_PADDING, 1};
}

static void paint_name(const struct painter *painter, const struct drawn_box *box, struct area room)
{
    enum style style = box_is_selected(painter, box) ? STYLE_SELECTED : STYLE_STRONG;
    int width = paint_text(painter, room, false, style, box->name);
    if (style == STYLE_SELECTED) {
        paint_character(painter, room.x - 1, room.y, ' ', style);
        paint_character(painter, room.x + width, room.y, ' ', style);
    }
    if ((box->node->is_folded ? &painter->diagram->boxes[box->node->face] : box)->is_multiselected)
        paint_character(painter, room.x - 1, room.y, U'●', style == STYLE_SELECTED ? style : STYLE_KEY);
}

/* Paints at the right of the room, and takes the text and a space from it. */
static void paint_at_end(const struct painter *painter, struct area *room, enum style style, const char *text)
{
    if (*text)
        room->width -= 1 + paint_text(painter, *room, true, style, text);
}

static void paint_tag(const struct painter *painter, const struct phrase *tag, struct area *room, const char *beside)
{
    bool fits = text_width(beside) + 1 + text_width(tag->text.text) <= room->width;
    paint_at_end(painter, room, tag->style, fits ? tag->text.text : tag->brief.text);
}

/* Of "title · detail", the title alone reads better than one with a stump of its detail. */
static void paint_subtitle(const struct painter *painter, struct area room, const char *subtitle)
{
    const char *dot = strstr(subtitle, " · ");
    bool drops_detail = dot && text_width(subtitle) > room.width && dot - subtitle + MIN_DETAIL_WIDTH > room.width;
    paint_text(painter, room, false, STYLE_DIM,
               drops_detail ? weir_label_format("%.*s", (int)(dot - subtitle), subtitle).text : subtitle);
}

static void paint_subtitle_line(const struct painter *painter, const struct drawn_box *box)
{
    const struct node_look *look = &box->node->look;
    struct area room = box_line(box, BOX_SUBTITLE_LINE);
    paint_at_end(painter, &room, look->badge.style, look->badge.text.text);
    if (box->tag_line == BOX_SUBTITLE_LINE)
        paint_tag(painter, &look->tag, &room, box->node->subtitle);
    paint_at_end(painter, &room, look->figure.style, phrase_within(&look->figure, room.width));
    if (look->bar.full)
        draw_bar(painter->surface, painter->canvas->view, room.x - painter->visible.x, room.y - painter->visible.y,
                 room.width, look->bar.value, look->bar.full, look->bar.style);
    else if (look->status.text.text[0] || look->figure.text.text[0])
        paint_text(painter, room, false, look->status.style, phrase_within(&look->status, room.width));
    else
        paint_subtitle(painter, room, box->node->subtitle);
}

static void paint_note(const struct painter *painter, const struct drawn_box *box)
{
    const char *note = box->node->note;
    for (int line = BOX_NOTE_LINE; note && line < box->head_height; line++) {
        struct area room = box_line(box, line);
        const char *rest;
        size_t length = paragraph_line(note, room.width, &rest);
        bool is_cut = *rest && line == box->head_height - 1;
        paint_text(painter, room, false, STYLE_NULL,
                   weir_label_format("%.*s%s", (int)length, note, is_cut ? "…" : "").text);
        note = rest;
    }
}

static void paint_compact_box(const struct painter *painter, const struct drawn_box *box)
{
    struct area room = box_line(box, BOX_NAME_LINE);
    const struct phrase *badge = &box->node->look.badge;
    bool is_selected = box_is_selected(painter, box);
    const char32_t *brackets = box->node->look.is_dashed ? U"()" : U"[]";
    paint_character(painter, box->area.x, room.y, is_selected ? U'▶' : brackets[0], box->node->look.style);
    paint_character(painter, box->area.x + box->area.width - 1, room.y, is_selected ? U'◀' : brackets[1],
                    box->node->look.style);
    paint_text(painter, (struct area){room.x + 1, room.y, room.width, 1}, true, badge->style, phrase_within(badge, 1));
    int slack = larger(1, (room.width - text_width(box->name)) / 2);
    paint_name(painter, box, (struct area){room.x + slack, room.y, room.width - slack - 1, 1});
}

void paint_box(const struct painter *painter, const struct drawn_box *box)
{
    if (painter->diagram->compact && !box->node->is_frame) {
        paint_compact_box(painter, box);
        return;
    }
    const char32_t *lines = box_is_selected(painter, box) ? U"┏┓┗┛━┃"
                            : box->node->look.is_dashed   ? U"╭╮╰╯╌╎"
                            : box->node->is_frame         ? U"┌┐└┘─│"
                                                          : U"╭╮╰╯─│";
    struct area border = {box->area.x - painter->visible.x, box->area.y - painter->visible.y, box->area.width,
                          box->area.height};
    surface_border(painter->surface, painter->canvas->view, border, lines, box->node->look.style);
    struct area room = box_line(box, BOX_NAME_LINE);
    if (box->tag_line == BOX_NAME_LINE)
        paint_tag(painter, &box->node->look.tag, &room, box->name);
    paint_name(painter, box, room);
    if (box->head_height > BOX_SUBTITLE_LINE)
        paint_subtitle_line(painter, box);
    paint_note(painter, box);
}

#include "widgets/scroll.h"

int moved_within(int position, int distance, int count)
{
    return clamped(position + clamped(distance, -count, count), 0, count - 1);
}

void scroll_by(struct scroll *scroll, int lines)
{
    scroll->top = moved_within(scroll->top, lines, larger(scroll->length - scroll->page, 0) + 1);
}

void scroll_fit(struct scroll *scroll, int page, int length)
{
    scroll->page = larger(page, 0);
    scroll->length = length;
    scroll_by(scroll, 0);
}

void scroll_reveal(struct scroll *scroll, int line)
{
    scroll->top = larger(0, clamped(scroll->top, line - larger(scroll->page, 1) + 1, line));
}

int scroll_end(const struct scroll *scroll)
{
    return smaller(scroll->top + scroll->page, scroll->length);
}

void scroll_draw_thumb(const struct scroll *scroll, struct surface *surface, struct area frame)
{
    int track = frame.height - 2;
    int hidden = scroll->length - scroll->page;
    if (hidden <= 0 || track < 2)
        return;
    int size = clamped(track * scroll->page / scroll->length, 1, track - 1);
    int start = (int)(((int64_t)(track - size) * scroll->top + hidden / 2) / hidden);
    for (int y = start; y < start + size; y++)
        surface_put(surface, frame, frame.width - 1, 1 + y, U'┃', STYLE_DIM);
}

#include "designer/features/findings/doctor.h"
#include "designer/features/findings/notices.h"

enum { INDENT = 2 };

static struct weir_label findings_title(const struct designer *designer)
{
    const struct notices *notices = designer->notices;
    bool has_problems = notices->count && notices->items[0].kind <= NOTICE_PROBLEM;
    const char *title = has_problems                                              ? "Problems"
                        : notices->count && notices->items[0].kind == NOTICE_TODO ? "To do"
                                                                                  : "Findings";
    return notices->count > 1 ? weir_label_format("%s · %zu", title, notices->count) : weir_label_format("%s", title);
}

/* These two draw from line `y`, which may be out of view, and give the next one. */
static int draw_remedy(const struct designer *designer, struct surface *surface, struct area body, int y,
                       const struct notice *notice, bool current)
{
    bool has_key = current && notice->remedy;
    int x = surface_text(surface, body, 0, y, has_key ? STYLE_KEY : STYLE_DIM,
                         has_key ? key_of(designer, "findings.fix").text : "→");
    body.x += x + 1;
    body.width -= x + 1;
    return surface_paragraph(surface, body, y, has_key ? STYLE_GOOD : STYLE_DIM, notice->remedy_label);
}

static int draw_notice(const struct designer *designer, struct surface *surface, struct area area, int y,
                       const struct notice *notice, bool current)
{
    static const struct {
        const char *sign;
        enum style style;
    } kinds[] = {[NOTICE_FAILURE] = {"✗", STYLE_ERROR},
                 [NOTICE_PROBLEM] = {"!", STYLE_ERROR},
                 [NOTICE_TODO] = {"!", STYLE_WARNING},
                 [NOTICE_FINDING] = {"!", STYLE_WARNING},
                 [NOTICE_REMARK] = {"•", STYLE_DIM}};
    struct area body = {area.x + INDENT, area.y, area.width - INDENT, area.height};
    bool is_cursor = current && designer->layout.focus == PANE_FINDINGS;
    surface_text(surface, area, 0, y, is_cursor ? STYLE_SELECTED : kinds[notice->kind].style,
                 is_cursor ? "›" : kinds[notice->kind].sign);
    y = surface_paragraph(surface, body, y, is_cursor ? STYLE_STRONG : STYLE_PLAIN, notice->line);
    return notice->remedy_label ? draw_remedy(designer, surface, body, y, notice, current) : y;
}

static const char *all_clear(const struct designer *designer)
{
    if (designer->doctor->examination)
        return "Examining the flow…";
    return designer->doctor->diagnosis ? "No findings: the flow looks healthy." : "Run the flow to see its findings.";
}

static void draw_findings(struct designer *designer, struct surface *surface, struct area area)
{
    struct notices *notices = designer->notices;
    area = area_part(area, (struct area){1, 0, area.width - 2, area.height});
    if (!notices->count)
        surface_paragraph(surface, area, 0, STYLE_DIM, all_clear(designer));
    const struct notice *current = current_notice(designer);
    struct area unseen = {area.x, area.y, area.width, 0};
    struct scroll *scroll = &designer->layout.scrolls[PANE_FINDINGS];
    int length = 0, first = 0, last = 0;
    WEIR_EACH (notice, notices->items, notices->count) {
        notice->first_line = length;
        length = draw_notice(designer, surface, unseen, length, notice, notice == current);
        if (notice == current) {
            first = notice->first_line;
            last = length - 1;
        }
    }
    scroll_fit(scroll, area.height, length);
    scroll_reveal(scroll, last);
    scroll_reveal(scroll, first);
    for (size_t i = 0; i < notices->count && notices->items[i].first_line < scroll->top + area.height; i++)
        draw_notice(designer, surface, area, notices->items[i].first_line - scroll->top, &notices->items[i],
                    &notices->items[i] == current);
    /* Where the cause fills the pane, its fix takes the last line. */
    if (current && current->remedy && last - first >= area.height) {
        struct area line = area_part(area, (struct area){INDENT, area.height - 1, area.width, 1});
        surface_fill(surface, line, STYLE_PLAIN);
        draw_remedy(designer, surface, line, 0, current, true);
    }
}

static const char *needs_notice_or_diagnosis(const struct designer *designer)
{
    return is_diagnosing(designer) || (designer->layout.focus == PANE_FINDINGS && designer->doctor->examination)
               ? NULL
               : needs_notice(designer);
}

static void move_among_notices(struct designer *designer, struct point by)
{
    struct notices *notices = designer->notices;
    if (notices->count)
        notices->cursor = (size_t)moved_within((int)notices->cursor, by.y, (int)notices->count);
}

static void press_on_notice(struct designer *designer, const struct event *event)
{
    struct notices *notices = designer->notices;
    int line = event->y - pane_inside(designer, PANE_FINDINGS).y + designer->layout.scrolls[PANE_FINDINGS].top;
    for (size_t i = 0; i < notices->count && notices->items[i].first_line <= line; i++)
        notices->cursor = i;
}

const struct pane_def findings_pane = {.scope = SCOPE_FINDINGS,
                                       .title_now = findings_title,
                                       .why_idle = needs_notice_or_diagnosis,
                                       .draw = draw_findings,
                                       .scroll = move_among_notices,
                                       .press = press_on_notice};

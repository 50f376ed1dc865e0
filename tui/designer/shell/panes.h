/* The panes, and how the screen is shared among them. */
#pragma once

#include "designer/shell/action.h"
#include "views/arrangement.h"
#include "views/flow_view.h"
#include "widgets/scroll.h"

typedef void pointer_handler(struct designer *designer, const struct event *event);

struct pane_def {
    enum scope scope; /* the one that the keys are in while it has the focus */
    const char *title;
    struct weir_label (*title_now)(const struct designer *designer); /* instead of `title` */
    const char *(*why_idle)(const struct designer *designer); /* gives NULL when it has something to show; or NULL */
    void (*draw)(struct designer *designer, struct surface *surface, struct area inside);
    void (*scroll)(struct designer *designer, struct point by); /* NULL moves layout.scrolls */
    pointer_handler *press;                                     /* or NULL */
};

/* In designer/tables.c. */
extern const struct pane_def *const pane_defs[PANE_COUNT];

struct pane_layout {
    struct weir_label name; /* of the arrangement */
    struct arrangement *arrangement;
    struct area whole, panes[PANE_COUNT]; /* as last drawn */
    struct scroll scrolls[PANE_COUNT];
    enum pane focus;
    bool zoomed;           /* the focused pane has the whole screen */
    pointer_handler *drag; /* a press sets it, to follow the pointer until the button is released */
};

enum arrangement_choice { ARRANGE_DESIGN, ARRANGE_RUN, ARRANGE_DIAGNOSE };

bool use_arrangement(struct designer *designer, const char *name);
void arrange_panes(struct designer *designer, int choice);
bool is_diagnosing(const struct designer *designer);

void scroll_pane(struct designer *designer, enum pane pane, struct point by);
/* Within its frame. */
struct area pane_inside(const struct designer *designer, enum pane pane);
void draw_panes(struct designer *designer, struct surface *surface, struct area whole);

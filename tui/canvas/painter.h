/* What drawing the boxes and drawing the wires share. Positions are the diagram's. */
#pragma once

#include "canvas/diagram.h"

/* A wire that is being drawn. */
struct new_wire {
    struct weir_arena arena;
    size_t from, output;
    size_t target; /* a box, or NO_PORT */
    struct point end;
    struct wire_path path; /* empty if there is no way */
};

struct painter {
    const struct canvas *canvas;
    const struct diagram *diagram;
    struct surface *surface;
    struct area visible; /* the part of the diagram that is in view */
    const struct drawn_wire *selected_wire;
};

/* Centres the picture or scrolls to the selection, if either is due. */
void canvas_position_view(struct canvas *canvas, struct area view);

void paint_character(const struct painter *painter, int x, int y, uint32_t character, enum style style);
/* At the left or right of the first line of `room`, and cut to fit it. Returns the width used. */
int paint_text(const struct painter *painter, struct area room, bool at_right, enum style style, const char *text);

/* The phrase's text if it fits in `width`, or has no brief form; else that form. */
const char *phrase_within(const struct phrase *phrase, int width);

bool box_is_selected(const struct painter *painter, const struct drawn_box *box);

void paint_box(const struct painter *painter, const struct drawn_box *box);
void paint_wires(const struct painter *painter);
/* These go over the boxes: ports, their names, and the labels of the wires at each end. */
void paint_ports(const struct painter *painter);

/* What drawing the boxes and drawing the wires share. Positions are the diagram's. */
#pragma once

#include "canvas/diagram.h"

/* A wire that is being drawn. */
struct wire_draft {
    struct weir_arena arena;
    size_t from, output;
    size_t target; /* a box, or NO_PORT */
    struct point end;
    struct path path; /* empty if there is no way */
};

struct painter {
    const struct canvas *canvas;
    const struct diagram *diagram;
    struct surface *surface;
    struct area visible; /* the part of the diagram that is in view */
    struct run_sample moment;
    const struct weir_snapshot *gauges; /* NULL if there is no run */
    struct wait_chain chain;
};

void paint_character(const struct painter *painter, int x, int y, uint32_t character, enum style style);
/* At the left or right of the first line of `room`, and cut to fit it. Returns the width used. */
int paint_text(const struct painter *painter, struct area room, bool at_right, enum style style, const char *text);

/* Indexes in the gauges, or NO_GAUGE. */
size_t painter_box_gauge(const struct painter *painter, size_t box);
size_t painter_wire_gauge(const struct painter *painter, const struct drawn_wire *wire);
bool painter_is_awaited(const struct painter *painter, size_t wire_gauge);

/* The style of a box's border. */
enum style box_style(const struct painter *painter, size_t index);
bool box_is_selected(const struct painter *painter, size_t index);

void paint_box(const struct painter *painter, size_t index);
void paint_wires(const struct painter *painter);
/* These go over the boxes: ports, their names, and the figures of the wires at each end. */
void paint_ports(const struct painter *painter);

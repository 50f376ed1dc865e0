/* A value as a share of a bar. */
#pragma once

#include "terminal/surface.h"

/* How many of `parts` the value fills. Any value above 0 fills at least one. */
int filled_parts(uint64_t value, uint64_t full, int parts);
/* ■■■···, `width` cells long. */
void draw_bar(struct surface *surface, struct area area, int x, int y, int width, uint64_t value, uint64_t full,
              enum style style);

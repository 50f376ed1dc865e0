/* A theme gives each style its colours and attributes. */
#pragma once

#include "terminal/surface.h"

/* The terminal's own foreground or background. Other colours are numbers in its palette, from 0 to 255. */
#define COLOUR_DEFAULT (-1)

enum attribute {
    ATTRIBUTE_BOLD = 1 << 0,
    ATTRIBUTE_DIM = 1 << 1,
    ATTRIBUTE_ITALIC = 1 << 2,
    ATTRIBUTE_UNDERLINE = 1 << 3,
    ATTRIBUTE_REVERSE = 1 << 4
};

struct look {
    int foreground, background;
    unsigned attributes;
};

struct theme {
    struct look looks[STYLE_COUNT];
};

/* `name` may be NULL, for the default. `colour_count` is what the terminal can show: 0 under NO_COLOR. A theme that
 * needs more gives way to `basic` or `monochrome`. On failure `theme` is unchanged. */
bool theme_load(struct weir_host *host, const char *name, int colour_count, struct theme *theme,
                struct weir_error *error);

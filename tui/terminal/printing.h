/* Showing a surface as text, in what the locale allows. */
#pragma once

#include "terminal/surface.h"

/* Whether the user's locale can show nothing but ASCII. */
bool locale_is_ascii(void);

/* A large view is printed in bands of this many lines, so that its surface stays small. */
int band_lines(int width);

/* Appends what `draw` puts on a surface of that size. False when out of memory. */
bool print_view(struct weir_text *text, bool ascii, int width, int height,
                void (*draw)(void *view, struct surface *surface, struct area area), void *view);

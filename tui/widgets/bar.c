#include "widgets/bar.h"

int filled_parts(uint64_t value, uint64_t full, int parts)
{
    if (!value)
        return 0;
    return value >= full ? parts : larger(1, (int)((double)value / (double)full * parts + 0.5));
}

void draw_bar(struct surface *surface, struct area area, int x, int y, int width, uint64_t value, uint64_t full,
              enum style style)
{
    int filled = filled_parts(value, full, width);
    for (int i = 0; i < width; i++)
        surface_put(surface, area, x + i, y, i < filled ? U'■' : U'·', i < filled ? style : STYLE_DIM);
}

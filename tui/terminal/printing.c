#include "terminal/printing.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>

#define BAND_CELLS (1 << 18)

bool locale_is_ascii(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!locale)
        return true;
    bool is_ascii = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") != 0;
    freelocale(locale);
    return is_ascii;
}

int band_lines(int width)
{
    return larger(1, BAND_CELLS / larger(width, 1));
}

bool print_view(struct weir_text *text, bool ascii, int width, int height,
                void (*draw)(void *view, struct surface *surface, struct area area), void *view)
{
    struct surface surface = {.ascii = ascii};
    if (!surface_resize(&surface, text->memory, width, height))
        return false;
    draw(view, &surface, (struct area){0, 0, width, height});
    surface_dump(&surface, text);
    surface_free(&surface);
    return !text->failed;
}

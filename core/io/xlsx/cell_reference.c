#include "io/xlsx/cell_reference.h"

enum { LETTERS = 26 };

const char *cell_place_parse(const char *text, struct cell_place *place)
{
    *place = (struct cell_place){0};
    for (text += *text == '$'; *text >= 'A' && *text <= 'Z' && place->column <= SHEET_MAX_COLUMNS; text++)
        place->column = place->column * LETTERS + (uint32_t)(*text - 'A' + 1);
    for (text += *text == '$'; *text >= '0' && *text <= '9' && place->row <= SHEET_MAX_ROWS; text++)
        place->row = place->row * 10 + (uint32_t)(*text - '0');
    return text;
}

bool cell_range_parse(const char *text, struct cell_range *range)
{
    text = cell_place_parse(text, &range->first);
    range->last = range->first;
    if (*text == ':')
        text = cell_place_parse(text + 1, &range->last);
    return !*text && range->first.column && range->first.column <= range->last.column &&
           range->last.column <= SHEET_MAX_COLUMNS && range->first.row && range->first.row <= range->last.row;
}

char *column_letters(char *out, uint32_t column)
{
    char *end = out + 1 + (column > LETTERS) + (column > LETTERS * (LETTERS + 1));
    for (char *letter = end; letter > out; column = (column - 1) / LETTERS)
        *--letter = (char)('A' + (column - 1) % LETTERS);
    return end;
}

struct weir_label cell_place_label(struct cell_place place)
{
    char letters[COLUMN_LETTERS_ROOM];
    return weir_label_format("%.*s%u", (int)(column_letters(letters, place.column) - letters), letters, place.row);
}

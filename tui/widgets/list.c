#include "widgets/list.h"

#include "widgets/fuzzy.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 2, GAP = 2, LONGER_WORD = 4 };

void list_clear(struct list *list)
{
    weir_arena_clear(&list->arena);
    list->rows = NULL;
    list->count = 0;
}

void list_insert(struct list *list, size_t index, struct row row)
{
    if (!WEIR_ARENA_EXTEND(&list->arena, list->rows, list->count))
        return;
    memmove(&list->rows[index + 1], &list->rows[index], (list->count++ - index) * sizeof row);
    list->rows[index] = row;
}

void list_add(struct list *list, struct row row)
{
    list_insert(list, list->count, row);
}

void list_add_choice(struct list *list, const char *value, const char *about, const char *more)
{
    list_add(list, (struct row){.cells = {value, about, more}, .styles = {[1] = STYLE_DIM, STYLE_DIM}, .value = value});
}

void list_add_heading(struct list *list, const char *heading)
{
    list_add(list, (struct row){.cells = {heading}, .heading = true});
}

static int compare_matches(const void *left, const void *right)
{
    const struct row *first = left, *second = right;
    if (first->score != second->score)
        return second->score - first->score;
    return first->rank < second->rank ? -1 : 1;
}

void list_filter(struct list *list, const char *typed)
{
    if (!*typed)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct row row = list->rows[i];
        struct fuzzy_match match = fuzzy_match(typed, row.cells[0]);
        if (!match.score && row.cells[1] && strcasestr(row.cells[1], typed))
            match.score = 2;
        if (!match.score && row.long_text && strlen(typed) >= LONGER_WORD && strcasestr(row.long_text, typed))
            match.score = 1;
        if (row.alias && fuzzy_match(typed, row.alias).score > match.score)
            match.score = fuzzy_match(typed, row.alias).score;
        const char *phrase = NULL;
        int score = row.synonyms ? synonym_match(typed, row.synonyms, &phrase) : 0;
        if (phrase && score > match.score) {
            match = (struct fuzzy_match){.score = score};
            row.synonym = weir_format(&list->arena, "%.*s", (int)strcspn(phrase, ","), phrase);
            row.cells[0] = weir_format(&list->arena, "%s · %s", row.cells[0], row.synonym);
        }
        row.score = match.score;
        row.matched = match.bytes;
        row.rank = i;
        if (row.score && !row.heading)
            list->rows[kept++] = row;
    }
    list->count = kept;
    if (kept)
        qsort(list->rows, kept, sizeof *list->rows, compare_matches);
}

static bool fits_pattern(const struct row *row, const char *pattern)
{
    if (strchr(pattern, '*'))
        return fnmatch(pattern, row->cells[0], FNM_CASEFOLD | FNM_NOESCAPE) == 0;
    return strcasestr(row->cells[0], pattern) || (row->cells[1] && strcasecmp(row->cells[1], pattern) == 0);
}

void list_narrow(struct list *list, const char *pattern)
{
    size_t kept = 0;
    WEIR_EACH (row, list->rows, list->count)
        if (row->value && fits_pattern(row, pattern))
            list->rows[kept++] = *row;
    list->count = kept;
}

static bool skip_headings(struct list *list, int way)
{
    /* Going up past the first row wraps to a number beyond the last. */
    size_t row = list->cursor;
    while (row < list->count && list->rows[row].heading)
        row += (size_t)way;
    if (row < list->count)
        list->cursor = row;
    return row < list->count;
}

void list_move(struct list *list, int rows)
{
    int way = rows < 0 ? -1 : 1;
    long wanted = (long)list->cursor + rows;
    list->cursor = (size_t)moved_within(0, wanted > INT_MAX ? INT_MAX : (int)wanted, (int)list->count);
    if (!skip_headings(list, way))
        skip_headings(list, -way);
}

void list_move_to(struct list *list, size_t row)
{
    list->cursor = row;
    list_move(list, 0);
}

const struct row *list_current(const struct list *list)
{
    return list->cursor < list->count && !list->rows[list->cursor].heading ? &list->rows[list->cursor] : NULL;
}

int list_row_at(const struct list *list, int x, int y)
{
    int row = list->scroll.top + y - list->area.y;
    return area_holds(list->area, x, y) && row < (int)list->count && !list->rows[row].heading ? row : -1;
}

static int cell_width(const struct row *row, size_t cell)
{
    return text_width(row->cells[cell]) + (cell == 0 && row->tick ? text_width(row->tick) + 1 : 0);
}

static bool is_last_cell(const struct row *row, size_t cell)
{
    return cell + 1 == ROW_CELLS || !row->cells[cell + 1];
}

/* Where each column starts. A row's last cell runs on to the edge, so it widens no column. */
static void place_columns(const struct list *list, int width, int starts[ROW_CELLS])
{
    starts[0] = MARGIN;
    for (size_t cell = 0; cell + 1 < ROW_CELLS; cell++) {
        int widest = 0;
        WEIR_EACH (row, list->rows, list->count)
            if (row->cells[cell] && !is_last_cell(row, cell))
                widest = larger(widest, cell_width(row, cell));
        starts[cell + 1] = starts[cell] + smaller(widest, (width - starts[cell]) * 3 / 4) + GAP;
    }
}

int list_width(const struct list *list)
{
    int starts[ROW_CELLS], widest = 0;
    place_columns(list, INT16_MAX, starts);
    WEIR_EACH (row, list->rows, list->count)
        for (size_t cell = 0; cell < ROW_CELLS && row->cells[cell]; cell++)
            if (is_last_cell(row, cell) && starts[cell] + cell_width(row, cell) > widest)
                widest = starts[cell] + cell_width(row, cell);
    return widest + MARGIN;
}

static void show_matches(struct surface *surface, struct area line, int x, const struct row *row)
{
    const char *label = row->cells[0];
    for (int at = 0; at < 64 && label[at]; at++) {
        if (!(row->matched >> at & 1) || (unsigned char)label[at] >= 0x80)
            continue;
        int column = x + text_width(weir_label_format("%.*s", at, label).text);
        if (column + 1 < line.width)
            surface_put(surface, line, column, 0, (uint32_t)label[at], STYLE_MATCH);
    }
}

static void draw_row(struct surface *surface, struct area line, const struct row *row, const int starts[ROW_CELLS],
                     bool current)
{
    if (current) {
        surface_fill(surface, line, STYLE_SELECTED);
        surface_text(surface, line, 0, 0, STYLE_SELECTED, "›");
    } else if (row->problem) {
        surface_text(surface, line, 0, 0, STYLE_ERROR, "!");
    }
    for (size_t cell = 0; cell < ROW_CELLS && row->cells[cell]; cell++) {
        struct area room = line;
        if (!is_last_cell(row, cell) && starts[cell + 1] - 1 < room.width)
            room.width = starts[cell + 1] - 1;
        enum style style = current ? STYLE_SELECTED : row->heading ? STYLE_STRONG : row->styles[cell];
        int x = row->heading && is_last_cell(row, 0) ? 0 : starts[cell];
        if (cell == 0 && row->tick)
            x = surface_text(surface, room, x, 0, style, row->tick) + 1;
        surface_text(surface, room, x, 0, style, row->cells[cell]);
        if (cell == 0 && !current)
            show_matches(surface, room, x, row);
    }
}

void list_draw(struct list *list, struct surface *surface, struct area area)
{
    struct scroll *scroll = &list->scroll;
    list->area = area;
    if (area.height <= 0)
        return;
    /* The headings just above the cursor come into view with it. */
    size_t first = list->cursor;
    while (first > 0 && first <= list->count && list->rows[first - 1].heading)
        first--;
    scroll_fit(scroll, area.height, (int)list->count);
    scroll_reveal(scroll, (int)first);
    scroll_reveal(scroll, (int)list->cursor);

    int starts[ROW_CELLS];
    place_columns(list, area.width, starts);
    for (int row = scroll->top; row < scroll_end(scroll); row++) {
        struct area line = {area.x, area.y + row - scroll->top, area.width - (scroll->length > scroll->page ? 2 : 0),
                            1};
        draw_row(surface, line, &list->rows[row], starts, list_current(list) == &list->rows[row]);
    }
    if (scroll->top > 0)
        surface_text(surface, area, area.width - 1, 0, STYLE_DIM, "↑");
    if (scroll_end(scroll) < scroll->length)
        surface_text(surface, area, area.width - 1, area.height - 1, STYLE_DIM, "↓");
}

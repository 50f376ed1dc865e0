#include "views/arrangement.h"

#include "terminal/layout_files.h"

#include <string.h>

#define MAX_CELLS 10000

/* A pane, or an area that is split among further parts. */
struct screen_part {
    enum pane pane;
    struct screen_part *parts;
    size_t count;
    bool side_by_side;
    unsigned panes; /* all that it holds */
    /* Along its parent's direction. One with neither cells nor percent shares what is left. */
    int cells, percent, min, max;
    int needs_width, needs_height; /* of a variant */
};

struct arrangement {
    struct weir_arena arena;
    struct screen_part *variants;
    size_t count;
};

static const char *const pane_names[PANE_COUNT + 1] = {
    [PANE_FLOW] = "flow",           [PANE_DETAILS] = "details",   [PANE_GAUGES] = "gauges",
    [PANE_FINDINGS] = "findings",   [PANE_TIMELINE] = "timeline", [PANE_ROWS] = "rows",
    [PANE_VARIABLES] = "variables", [PANE_LOG] = "log",
};

struct arrangement_reader {
    struct layout_file file;
    struct weir_arena *arena;
    unsigned panes; /* those met so far in this variant */
};

static bool read_cells(struct arrangement_reader *reader, const struct weir_node *node, int *cells)
{
    return !node || layout_number(&reader->file, node, node->text, "", MAX_CELLS, cells);
}

static bool read_sizes(struct arrangement_reader *reader, const struct weir_node *node, struct screen_part *part)
{
    const struct weir_node *size = weir_node_get(node, "size");
    bool ok = size && size->text && strchr(size->text, '%')
                  ? layout_number(&reader->file, size, size->text, "%", 100, &part->percent)
                  : read_cells(reader, size, &part->cells);
    part->max = MAX_CELLS;
    return ok && read_cells(reader, weir_node_get(node, "least"), &part->min) &&
           read_cells(reader, weir_node_get(node, "most"), &part->max);
}

static bool read_pane(struct arrangement_reader *reader, const struct weir_node *node, struct screen_part *part)
{
    int pane;
    if (!layout_choose(&reader->file, node, "pane", node->text ? node->text : "", pane_names, &pane))
        return false;
    if (reader->panes & PANE_BIT(pane))
        return layout_fail(&reader->file, node, "the %s pane is placed twice", pane_names[pane]);
    part->pane = (enum pane)pane;
    part->panes = PANE_BIT(pane);
    reader->panes |= part->panes;
    return true;
}

static bool read_content(struct arrangement_reader *reader, const struct weir_node *node, struct screen_part *part)
{
    static const char *const keys[] = {"pane", "rows", "columns", "size", "least", "most", NULL};
    const struct weir_node *pane = weir_node_get(node, "pane");
    const struct weir_node *rows = weir_node_get(node, "rows");
    const struct weir_node *columns = weir_node_get(node, "columns");
    if ((pane != NULL) + (rows != NULL) + (columns != NULL) != 1)
        return layout_fail(&reader->file, node, "give one of `pane`, `rows` and `columns` here");
    if (pane)
        return read_pane(reader, pane, part);

    const struct weir_node *list = rows ? rows : columns;
    if (list->kind != WEIR_LIST || !list->count)
        return layout_fail(&reader->file, list, "`%s` needs a list of parts", list->key);
    part->side_by_side = list == columns;
    part->count = list->count;
    part->parts = WEIR_ARENA_NEW(reader->arena, struct screen_part, list->count);
    for (size_t i = 0; part->parts && i < list->count; i++) {
        if (!layout_check_keys(&reader->file, &list->items[i], keys) ||
            !read_sizes(reader, &list->items[i], &part->parts[i]) ||
            !read_content(reader, &list->items[i], &part->parts[i]))
            return false;
        part->panes |= part->parts[i].panes;
    }
    return part->parts != NULL;
}

static bool read_variant(struct arrangement_reader *reader, const struct weir_node *node, struct screen_part *variant)
{
    static const char *const keys[] = {"needs", "pane", "rows", "columns", NULL};
    reader->panes = 0;
    if (!layout_check_keys(&reader->file, node, keys) || !read_content(reader, node, variant))
        return false;
    if (!(variant->panes & PANE_BIT(PANE_FLOW)))
        return layout_fail(&reader->file, node, "every variant needs the flow pane");
    const struct weir_node *needs = weir_node_get(node, "needs");
    if (!needs)
        return true;
    if (needs->kind != WEIR_LIST || needs->count != 2)
        return layout_fail(&reader->file, needs, "write `needs` as [width, height]");
    return read_cells(reader, &needs->items[0], &variant->needs_width) &&
           read_cells(reader, &needs->items[1], &variant->needs_height);
}

static bool read_variants(struct arrangement_reader *reader, struct arrangement *arrangement)
{
    const struct weir_node *root = weir_document_root(reader->file.document);
    const struct weir_node *list = weir_node_get(root, "variants");
    if (!list || list->kind != WEIR_LIST || !list->count)
        return layout_fail(&reader->file, list ? list : root, "an arrangement needs a list of `variants`");
    arrangement->count = list->count;
    arrangement->variants = WEIR_ARENA_NEW(reader->arena, struct screen_part, list->count);
    for (size_t i = 0; arrangement->variants && i < list->count; i++)
        if (!read_variant(reader, &list->items[i], &arrangement->variants[i]))
            return false;
    return arrangement->variants != NULL;
}

struct arrangement *arrangement_load(struct weir_host *host, const char *name, struct weir_error *error)
{
    static const char *const keys[] = {"weir_layout", "variants", NULL};
    struct arrangement *arrangement = weir_alloc_zeroed(weir_host_memory(host), 1, sizeof *arrangement);
    if (!arrangement)
        return NULL;
    arrangement->arena.memory = weir_host_memory(host);
    struct arrangement_reader reader = {.arena = &arrangement->arena};
    bool ok = layout_file_open(&reader.file, host, LAYOUT_ARRANGEMENT, name, keys, error) &&
              read_variants(&reader, arrangement);
    layout_file_close(&reader.file);
    if (ok)
        return arrangement;
    arrangement_free(arrangement);
    return NULL;
}

void arrangement_free(struct arrangement *arrangement)
{
    if (arrangement)
        weir_arena_clear(&arrangement->arena);
    weir_free(arrangement);
}

/* Parts with a size take theirs, the others share the rest, and the last one takes up any slack. */
static void share_out(const struct screen_part *split, int total, unsigned idle, int sizes[PANE_COUNT])
{
    enum { SHARES = -1, SMALLEST_PANE = 3 };
    int left = total;
    int sharers = 0;
    size_t last = 0;
    for (size_t i = 0; i < split->count; i++) {
        const struct screen_part *part = &split->parts[i];
        bool shown = part->panes & ~idle;
        sizes[i] = shown && !part->cells && !part->percent ? SHARES : 0;
        sharers += sizes[i] == SHARES;
        last = shown ? i : last;
    }
    for (size_t i = 0; i < split->count; i++) {
        const struct screen_part *part = &split->parts[i];
        if (sizes[i] == SHARES || !(part->panes & ~idle))
            continue;
        int wanted = clamped(part->cells + total * part->percent / 100, part->min, part->max);
        sizes[i] = clamped(wanted, 0, left - sharers * SMALLEST_PANE);
        left -= sizes[i];
    }
    for (size_t i = 0; i < split->count; i++)
        if (sizes[i] == SHARES) {
            sizes[i] = left - left * (sharers - 1) / larger(sharers, 1);
            sharers--;
            left -= sizes[i];
        }
    sizes[last] += left;
}

static void place(const struct screen_part *part, struct area area, unsigned idle, struct area areas[PANE_COUNT])
{
    if (!(part->panes & ~idle) || area.width <= 0 || area.height <= 0)
        return;
    if (!part->count) {
        areas[part->pane] = area;
        return;
    }
    int sizes[PANE_COUNT] = {0}; /* every part holds a pane of its own */
    int *start = part->side_by_side ? &area.x : &area.y;
    int *length = part->side_by_side ? &area.width : &area.height;
    share_out(part, *length, idle, sizes);
    for (size_t i = 0; i < part->count; i++) {
        *length = sizes[i];
        place(&part->parts[i], area, idle, areas);
        *start += sizes[i];
    }
}

void arrangement_place(const struct arrangement *arrangement, struct area whole, unsigned idle,
                       struct area areas[PANE_COUNT])
{
    const struct screen_part *variant = arrangement->variants;
    while (variant < &arrangement->variants[arrangement->count - 1] &&
           (whole.width < variant->needs_width || whole.height < variant->needs_height))
        variant++;
    memset(areas, 0, PANE_COUNT * sizeof *areas);
    place(variant, whole, idle, areas);
}

#include "views/history_list.h"

#include "views/job_names.h"
#include "views/labels.h"
#include "widgets/table.h"

#include <inttypes.h>
#include <string.h>

enum { ID, STARTED, FLOW, OUTCOME, TIME, ROWS, PEAK, DISK, ENVIRONMENT, KIND, COLUMN_COUNT };

bool history_list_load(struct history_list *list, struct weir_memory *memory, const struct weir_history_query *query,
                       struct weir_error *error)
{
    history_list_free(list);
    list->arena.memory = memory;
    list->names_projects = !query->project;
    if (weir_history_list(query, &list->arena, &list->runs, &list->count, error))
        return true;
    history_list_free(list);
    return false;
}

void history_list_free(struct history_list *list)
{
    weir_arena_clear(&list->arena);
    *list = (struct history_list){0};
}

void history_list_move(struct history_list *list, int lines)
{
    list->selected = moved_within(list->selected, lines, (int)list->count);
}

const struct weir_run_summary *history_list_selected(const struct history_list *list)
{
    return list->selected >= 0 && (size_t)list->selected < list->count ? &list->runs[list->selected] : NULL;
}

static struct weir_label cell_label(const struct history_list *list, const struct weir_run_summary *run, int column)
{
    const char *slash = strrchr(run->project, '/');
    switch (column) {
    case ID:
        return weir_label_format("%" PRId64, run->id);
    case STARTED:
        return date_label(run->started);
    case FLOW:
        return list->names_projects
                   ? weir_label_format("%s › %s", slash ? slash + 1 : run->project, flow_title(run->flow).text)
                   : flow_title(run->flow);
    case OUTCOME:
        return outcome_label(run);
    case TIME:
        return duration_label(run->seconds);
    case ROWS:
        return weir_short_count_label(run->rows_read);
    case PEAK:
        return weir_size_label(run->peak_bytes);
    case DISK:
        return spill_label(run->spilled_bytes);
    case ENVIRONMENT:
        return weir_label_format("%s", run->environment ? run->environment : "");
    default:
        return run_kind_label(run);
    }
}

struct history_cells {
    const struct history_list *list;
    struct weir_label label;
};

static const char *history_cell(void *owner, int row, int column, enum style *style)
{
    struct history_cells *cells = owner;
    const struct weir_run_summary *run = &cells->list->runs[row];
    *style = column == OUTCOME ? outcome_style(run->outcome) : column == ID || column == KIND ? STYLE_DIM : STYLE_PLAIN;
    cells->label = cell_label(cells->list, run, column);
    return cells->label.text;
}

void history_list_draw(struct history_list *list, struct surface *surface, struct area area)
{
    struct scroll *scroll = &list->scroll;
    surface_fill(surface, area, STYLE_PLAIN);
    scroll_fit(scroll, area.height - 1, (int)list->count);
    if (!list->count) {
        draw_placeholder(surface, area, STYLE_DIM, "No runs have been recorded yet.");
        return;
    }
    if (list->selected >= 0)
        scroll_reveal(scroll, list->selected);
    struct table_column columns[COLUMN_COUNT] = {
        [ID] = {"run", 20, 0, 8, true, 0},           [STARTED] = {"started", 16, 0, 7, false, 0},
        [FLOW] = {"flow", 12, 0, 6, false, 0},       [OUTCOME] = {"outcome", 16, 0, 5, false, 0},
        [TIME] = {"time", 9, 0, 3, true, 0},         [ROWS] = {"rows", 6, 0, 0, true, 0},
        [PEAK] = {"peak", 7, 0, 4, true, 0},         [DISK] = {"disk", 7, 0, 1, true, 0},
        [ENVIRONMENT] = {"env", 12, 0, 5, false, 0}, [KIND] = {"", 20, 0, 2, false, 0},
    };
    struct table_list table = {columns, COLUMN_COUNT, &(struct history_cells){.list = list}, history_cell};
    table_list_measure(&table, 0, (int)list->count);
    table_fit(columns, COLUMN_COUNT, 2, area.width - 1);
    for (int y = 1, row = scroll->top; row < scroll_end(scroll); y++, row++) {
        if (list->runs[row].id == list->marked_id)
            surface_put(surface, area, 1, y, U'●', STYLE_KEY);
        if (row == list->selected)
            surface_put(surface, area, 0, y, U'▸', STYLE_SELECTED);
    }
    table_list_draw(&table, surface, area, scroll, list->selected);
}

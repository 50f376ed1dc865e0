#include "views/history_list.h"

#include "views/labels.h"
#include "widgets/table.h"

#include <inttypes.h>
#include <string.h>

enum { ID, STARTED, FLOW, OUTCOME, TIME, ROWS, PEAK, DISK, KIND, COLUMN_COUNT };

bool history_list_load(struct history_list *list, struct weir_memory *memory, const struct weir_history_query *query,
                       struct weir_error *error)
{
    history_list_free(list);
    list->arena.memory = memory;
    if (!weir_history_list(query, &list->arena, &list->runs, &list->count, error)) {
        history_list_free(list);
        return false;
    }
    list->names_projects = !query->project;
    return true;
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
        return list->names_projects ? weir_label_format("%s › %s", slash ? slash + 1 : run->project, run->flow)
                                    : weir_label_format("%s", run->flow);
    case OUTCOME:
        return outcome_label(run);
    case TIME:
        return duration_label(run->seconds);
    case ROWS:
        return weir_short_count_label(run->rows_read);
    case PEAK:
        return weir_size_label(run->peak_bytes);
    case DISK:
        return run->spilled_bytes ? weir_size_label(run->spilled_bytes) : (struct weir_label){""};
    default:
        return run_kind_label(run);
    }
}

static void plan_columns(const struct history_list *list, struct table_column *columns, int width)
{
    const struct table_column planned[COLUMN_COUNT] = {
        [ID] = {"run", 20, 0, 8, true, 0},     [STARTED] = {"started", 16, 0, 7, false, 0},
        [FLOW] = {"flow", 12, 0, 6, false, 0}, [OUTCOME] = {"outcome", 16, 0, 5, false, 0},
        [TIME] = {"time", 9, 0, 3, true, 0},   [ROWS] = {"rows", 6, 0, 0, true, 0},
        [PEAK] = {"peak", 7, 0, 4, true, 0},   [DISK] = {"disk", 7, 0, 1, true, 0},
        [KIND] = {"", 20, 0, 2, false, 0},
    };
    for (int i = 0; i < COLUMN_COUNT; i++) {
        int widest = 0;
        for (size_t j = 0; j < list->count; j++)
            widest = larger(widest, text_width(cell_label(list, &list->runs[j], i).text));
        columns[i] = planned[i];
        columns[i].most = widest ? larger(widest, text_width(planned[i].heading)) : 0;
        columns[i].width = smaller(planned[i].width, columns[i].most);
    }
    table_fit(columns, COLUMN_COUNT, 2, width - 1);
}

void history_list_draw(struct history_list *list, struct surface *surface, struct area area)
{
    surface_fill(surface, area, STYLE_PLAIN);
    scroll_fit(&list->scroll, area.height - 1, (int)list->count);
    if (!list->count) {
        draw_placeholder(surface, area, STYLE_DIM, "No runs have been recorded yet.");
        return;
    }
    struct table_column columns[COLUMN_COUNT];
    plan_columns(list, columns, area.width);
    table_draw_headings(surface, area, 0, columns, COLUMN_COUNT);
    if (list->selected >= 0)
        scroll_reveal(&list->scroll, list->selected);
    for (int y = 1, index = list->scroll.top; y < area.height && (size_t)index < list->count; y++, index++) {
        const struct weir_run_summary *run = &list->runs[index];
        for (int i = 0; i < COLUMN_COUNT; i++) {
            enum style style = i == OUTCOME           ? outcome_style(run->outcome)
                               : i == ID || i == KIND ? STYLE_DIM
                                                      : STYLE_PLAIN;
            table_put(surface, area, y, &columns[i], style, cell_label(list, run, i).text);
        }
        if (run->id == list->marked_id)
            surface_put(surface, area, 1, y, U'●', STYLE_KEY);
        if (index == list->selected) {
            surface_put(surface, area, 0, y, U'▸', STYLE_SELECTED);
            surface_restyle(surface, area_part(area, (struct area){0, y, area.width, 1}), STYLE_SELECTED);
        }
    }
}

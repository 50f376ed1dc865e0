/* Past runs to choose from, the newest first. Start from all zero. */
#pragma once

#include "weir/history.h"
#include "widgets/scroll.h"

struct history_list {
    struct weir_arena arena;
    struct weir_run_summary *runs;
    size_t count;
    bool names_projects; /* the runs may be of any project */
    int selected;        /* -1 for none */
    int64_t marked_id;   /* a run chosen to compare with another, or 0 */
    struct scroll scroll;
};

bool history_list_load(struct history_list *list, struct weir_memory *memory, const struct weir_history_query *query,
                       struct weir_error *error);
void history_list_free(struct history_list *list);

void history_list_move(struct history_list *list, int lines);
/* NULL if the list is empty. */
const struct weir_run_summary *history_list_selected(const struct history_list *list);
void history_list_draw(struct history_list *list, struct surface *surface, struct area area);

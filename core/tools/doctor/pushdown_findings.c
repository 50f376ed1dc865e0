/* Rows that travel from a server only to be reduced. A load gains nothing: the server must sort its rows. */
#include "tools/doctor/examination.h"

#include "weir/sql.h"

#include <string.h>

enum { ROWS_WORTH_A_FINDING = 100000 };

/* After a Union All or a hashed Aggregate the server has an order of its own, and "first" may go by it. */
static const char *caveat_first_rows(struct examination *exam)
{
    WEIR_EACH (each, exam->flow->components, exam->flow->component_count)
        WEIR_EACH (input, each->inputs, each->caution ? each->input_count : 0)
            if (weir_input_source(input)->unstable_by)
                return SAY("if %s may take its rows in another order", each->name);
    return NULL;
}

void find_pushdown(struct examination *exam, const struct weir_component *component)
{
    uint64_t rows = gauge_in(&exam->evidence, component)->rows_in;
    size_t found = exam->diagnosis->finding_count;
    bool is_reported = found && strcmp(exam->diagnosis->findings[found - 1].kind, "pushdown") == 0;
    if (!traits_of(component)->gains_from_pushdown || weir_flow_wants_pushdown(exam->flow) || is_reported ||
        (exam->evidence.gauges && (double)rows * exam->evidence.scale < ROWS_WORTH_A_FINDING))
        return;
    const struct weir_place *places = weir_pushdown_places(exam->arena, exam->plan, exam->flow);
    const char *connection = places ? places[component->index].connection : NULL;
    if (!weir_connection_is_on_server(exam->plan, connection))
        return;
    add_finding(exam, "pushdown", component,
                "%s rows travel from the server %s to reach %s, and the server could do that work itself.",
                rows ? projected_rows(&exam->evidence, rows).text : "all the", connection, component->name);
    const struct weir_node *node = weir_node_get(weir_node_get(exam->plan->root, "connections"), connection);
    bool locks = strcmp(weir_node_text(node, "type"), "sqlserver") == 0;
    struct trial_edit edit = edit_begin(exam);
    edit_set_text(&edit, NULL, "pushdown", "true");
    if (offer_edit(exam, SAY("set pushdown: true on the flow %s", exam->flow->name), edit_finish(&edit),
                   locks ? "if other programs can wait to write the tables that it reads" : caveat_first_rows(exam)))
        note_for_ssis(exam, "SSIS has no such setting: there, write the work into the source's query");
}

/* What the user knows of data that is out of reach, so that the doctor can try the flow on generated rows. */
#include "designer/features/findings/doctor.h"

#include <ctype.h>
#include <string.h>

enum { ROWS, MISSES, MAX_DIGITS = 15 };

static void add_figure(struct designer *designer, struct dialog *dialog, const char *component, const char *label,
                       int which)
{
    const struct weir_assumption *assumption = doctor_assumption(designer->doctor, component);
    uint64_t figure = !assumption ? 0 : which == ROWS ? assumption->rows : assumption->misses;
    list_add(&dialog->list,
             (struct row){.cells = {component, label,
                                    figure ? copy_or_null(&dialog->list.arena, weir_count_label(figure).text) : "?"},
                          .styles = {STYLE_STRONG},
                          .value = component,
                          .tag = which});
}

static void list_figures(struct designer *designer, struct dialog *dialog)
{
    const struct weir_flow *flow = current_flow(designer);
    for (size_t i = 0; flow && i < flow->component_count; i++) {
        const struct weir_component *component = &flow->components[i];
        if (is_source(component))
            add_figure(designer, dialog, component->name, "rows", ROWS);
        if (property_named(component, "no_match"))
            add_figure(designer, dialog, component->name, "rows that miss", MISSES);
    }
}

static bool set_figure(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (row->value[strspn(row->value, "0123456789, ")] || strlen(row->value) > MAX_DIGITS)
        return show_message(designer, STYLE_ERROR, "Type a whole number, such as 5,000,000");
    uint64_t figure = 0;
    for (const char *next = row->value; *next; next++)
        figure = isdigit((unsigned char)*next) ? figure * 10 + (uint64_t)(*next - '0') : figure;
    struct weir_assumption *assumption = doctor_assumption(designer->doctor, subject->name);
    if (assumption)
        *(subject->index == ROWS ? &assumption->rows : &assumption->misses) = figure;
    arrange_panes(designer, ARRANGE_DIAGNOSE);
    doctor_forget(designer);
    return true;
}

static bool ask_figure(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    ask_text(designer, (struct subject){.name = row->value, .index = (size_t)row->tag},
             weir_format(&designer->scratch, "%s › %s", row->value, row->cells[1]), NULL, NULL, set_figure);
    return true;
}

void open_assumptions(struct designer *designer)
{
    dialog_open(designer,
                (struct dialog_spec){.scope = SCOPE_SHEET,
                                     .title = "Diagnose without the data",
                                     .intro = "Give the sizes that you know. When you close this, the flow is "
                                              "tried on generated rows, by SSIS's rules.",
                                     .fill = list_figures,
                                     .accept = ask_figure,
                                     .accept_hint = "edit"});
}

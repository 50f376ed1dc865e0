#include "designer/features/forms/forms.h"
#include "designer/handlers.h"
#include "designer/model/joins.h"
#include "designer/model/ordering.h"

/* ---- An input that lacks its order */

enum { SORT_ALL, SORT_ONE, VERIFY };

/* A clash of names comes to light only once the inputs are in order. */
static void continue_after_fix(struct designer *designer, const char *reader)
{
    resolve_name_clash(designer, reader, false);
    offer_order_fixes(designer, component_named(designer, reader));
}

static bool read_whole_source(struct background_work *work)
{
    return verify_source(work->project, work->flow, work->name, &work->cancel, &work->error);
}

static void keep_verified_claim(struct designer *designer, struct dialog *dialog)
{
    struct edit_context edit = begin_edit(designer);
    const struct weir_component *reader = component_named(designer, dialog->spec.subject.name);
    if (commit_edit(designer, claim_wanted_order(&edit, &reader->inputs[dialog->spec.subject.index]),
               "Verified the order of %s, and marked it IsSorted", dialog->spec.work->name))
        continue_after_fix(designer, reader->name);
}

static bool verify_and_claim(struct designer *designer, const struct weir_component *reader, size_t input)
{
    struct edit_context edit = begin_edit(designer);
    const char *source = source_to_claim(&reader->inputs[input])->name;
    struct background_work *work = background_create(edit.project, edit.flow, source, read_whole_source);
    if (work)
        edit.project = work->project;
    if (!work || !claim_wanted_order(&edit, &reader->inputs[input])) {
        background_free(work);
        return show_error(designer);
    }
    await_work(designer, (struct subject){.name = reader->name, .index = input},
              words(edit.arena, "Reading all of %s to verify its order", source), work, keep_verified_claim);
    return true;
}

static bool fix_order(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const struct weir_component *reader = component_named(designer, subject->name);
    if (row->tag == VERIFY)
        return verify_and_claim(designer, reader, row->index);
    struct edit_context edit = begin_edit(designer);
    size_t count = 0;
    bool sorted = true;
    for (size_t i = 0; sorted && i < reader->input_count; i++) {
        if (lacks_order(&reader->inputs[i]) && (row->tag == SORT_ALL || i == row->index)) {
            sorted = insert_sort(&edit, reader, i);
            count++;
        }
    }
    if (!commit_edit(designer, sorted, "Inserted %s before %s", count > 1 ? "Sorts" : "a Sort", reader->name))
        return false;
    continue_after_fix(designer, reader->name);
    return true;
}

static void offer_for_input(struct designer *designer, const struct weir_input *input, size_t index)
{
    struct weir_arena *arena = &designer->scratch;
    const char *order = wanted_order(arena, input);
    dialog_offer(designer,
                 (struct row){.cells = {words(arena, "Insert a Sort after %s", input->written), order},
                              .styles = {[1] = STYLE_ORDER},
                              .help = "Works on rows in any order. A Sort holds all its rows, on disk if need be.",
                              .tag = SORT_ONE,
                              .index = index});
    const struct weir_component *source = source_to_claim(input);
    if (source)
        dialog_offer(designer,
                     (struct row){.cells = {words(arena, "Verify and mark %s IsSorted", source->name), order},
                                  .styles = {[1] = STYLE_ORDER},
                                  .help =
                                      "Faster, if the rows are in order already. They are all read now to make sure, "
                                      "and every run checks them again.",
                                  .tag = VERIFY,
                                  .index = index});
}

void offer_order_fixes(struct designer *designer, const struct weir_component *component)
{
    size_t count = unordered_input_count(component);
    if (!count)
        return;
    struct weir_arena *arena = &designer->scratch;
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                               .subject = {.name = component->name},
                                               .title = words(arena, "%s needs sorted rows", component->name),
                                               .answer = fix_order});
    if (count > 1)
        dialog_offer(designer, (struct row){.cells = {"Insert a Sort on each input"},
                                            .help = "Works on rows in any order.",
                                            .tag = SORT_ALL});
    for (size_t i = 0; i < component->input_count; i++)
        if (lacks_order(&component->inputs[i]))
            offer_for_input(designer, &component->inputs[i], i);
}

/* ---- Notices */

const char *needs_notice(const struct designer *designer)
{
    return designer->notices.count ? NULL : "There are no problems or findings";
}

const char *needs_fix(const struct designer *designer)
{
    const struct notice *notice = notice_at_hand(designer);
    return notice && notice->remedy ? NULL : "There is nothing to fix";
}

static void go_to_notice(struct designer *designer, const struct notice *notice)
{
    if (notice->flow && !same_text(notice->flow, designer->flow))
        show_flow(designer, notice->flow);
    if (notice->component)
        canvas_select_name(&designer->canvas, notice->component);
}

static bool apply_finding_fix(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    const struct weir_fix *fix = row->item;
    struct edit_context edit = begin_edit(designer);
    if (fix->project_text)
        commit_edit(designer, weir_fix_apply(doctor_diagnosis(&designer->doctor), fix, edit.project, edit.error),
               "Fixed: %s", fix->label);
    else
        show_page(designer, "This one is for you to do", fix->label);
    return true;
}

static void apply_remedy(struct designer *designer, const struct notice *notice)
{
    go_to_notice(designer, notice);
    const struct weir_component *component = component_named(designer, notice->component);
    /* A setting that a run asked for is best judged by the rows that it gives. */
    struct subject subject = {.name = notice->component,
                              .property = notice->property,
                              .then =
                                  notice->kind == NOTICE_FAILURE && is_source(component) ? preview_selection : NULL};
    if (notice->remedy == REMEDY_PROPERTY && notice->property == other_side_picks(component) &&
        resolve_name_clash(designer, notice->component, true))
        return;
    if (notice->remedy == REMEDY_ORDER)
        offer_order_fixes(designer, component);
    else if (notice->remedy == REMEDY_REFRESH)
        refresh_source(designer, component);
    else if (notice->remedy == REMEDY_PROPERTY)
        edit_property(designer, subject, notice->text);
    else if (notice->remedy == REMEDY_FORM)
        open_form(designer, OWNER_COMPONENT, notice->component);
    else
        apply_finding_fix(designer, NULL, &(struct row){.item = notice->fix});
}

void apply_fix(struct designer *designer)
{
    apply_remedy(designer, notice_at_hand(designer));
}

static bool apply_chosen_remedy(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    (void)row;
    if (!needs_fix(designer))
        apply_fix(designer);
    return true;
}

void open_notice(struct designer *designer)
{
    const struct notice *notice = notice_at_hand(designer);
    const char *title = text_or(notice->component, "Finding");
    go_to_notice(designer, notice);
    if (!notice->remedy_label) {
        show_page(designer, title, notice->text);
        return;
    }
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                               .title = title,
                                               .intro = notice->text,
                                               .accept_hint = "apply",
                                               .answer = notice->finding ? apply_finding_fix : apply_chosen_remedy});
    if (!notice->finding)
        dialog_offer(designer, (struct row){.cells = {notice->remedy_label}});
    for (size_t i = 0; notice->finding && i < notice->finding->fix_count; i++) {
        const struct weir_fix *fix = &notice->finding->fixes[i];
        dialog_offer(designer, (struct row){.cells = {fix->label},
                                            .styles = {fix->project_text ? STYLE_PLAIN : STYLE_DIM},
                                            .help = fix->label,
                                            .item = fix});
    }
}

void show_findings(struct designer *designer)
{
    const struct notice *notice = notice_at_hand(designer);
    designer->notices.cursor = notice ? (size_t)(notice - designer->notices.items) : 0;
    designer->zoomed = designer->panes[PANE_FINDINGS].width <= 0;
    designer->focus = PANE_FINDINGS;
}

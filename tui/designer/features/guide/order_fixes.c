#include "designer/features/forms/forms.h"
#include "designer/features/guide/guide.h"
#include "designer/model/ordering.h"

enum { SORT_ALL, SORT_ONE, VERIFY };

/* A clash of names comes to light only once the inputs are in order. */
static void continue_after_fix(struct designer *designer, const char *reader)
{
    resolve_name_clash(designer, reader, false);
    offer_order_fixes(designer, component_named(designer, reader));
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
    struct background_work *work = create_work(designer, source, verify_source);
    if (work)
        edit.project = work->project;
    if (!work || !claim_wanted_order(&edit, &reader->inputs[input])) {
        background_free(work);
        return show_error(designer);
    }
    await_work(designer, (struct subject){.name = reader->name, .index = input},
               weir_format(edit.arena, "Reading all of %s to verify its order", source), work, keep_verified_claim);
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
    struct weir_text keys = {.memory = arena->memory};
    weir_order_describe(&keys, &input->lacks_order, &weir_input_source(input)->schema);
    const char *order = weir_text_keep(&keys, arena);
    dialog_offer(designer,
                 (struct row){.cells = {weir_format(arena, "Insert a Sort after %s", input->written), order},
                              .styles = {[1] = STYLE_ORDER},
                              .help = "Works on rows in any order. A Sort holds all its rows, on disk if need be.",
                              .tag = SORT_ONE,
                              .index = index});
    const struct weir_component *source = source_to_claim(input);
    if (source)
        dialog_offer(designer,
                     (struct row){.cells = {weir_format(arena, "Verify and mark %s IsSorted", source->name), order},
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
    open_menu(designer, (struct subject){.name = component->name},
              weir_format(arena, "%s needs sorted rows", component->name), NULL, fix_order);
    if (count > 1)
        dialog_offer(designer, (struct row){.cells = {"Insert a Sort on each input"},
                                            .help = "Works on rows in any order.",
                                            .tag = SORT_ALL});
    for (size_t i = 0; i < component->input_count; i++)
        if (lacks_order(&component->inputs[i]))
            offer_for_input(designer, &component->inputs[i], i);
}

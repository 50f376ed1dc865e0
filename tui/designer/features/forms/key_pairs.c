/* Choosing the keys of a join: one of the proposed pairs, or a column from each side. subject.entry is the pair that
 * the new one replaces, by its first column, or NULL. */
#include "designer/features/forms/editors.h"
#include "designer/model/joins.h"

bool resolve_name_clash(struct designer *designer, const char *name, bool as_own_revision)
{
    const struct weir_component *component = component_named(designer, name);
    struct subject picks = {.name = name, .property = other_side_picks(component)};
    if (!picks.property || !field_problem(designer, &picks))
        return false;
    struct edit_context edit = begin_edit(designer);
    struct weir_text renamed = {.memory = designer->memory};
    bool resolved = rename_clashing_columns(&edit, component, &renamed), clashed = renamed.length > 0;
    if (clashed)
        (as_own_revision ? commit_edit : amend_edit)(designer, resolved, "Took %s, since both sides have the name",
                                                     renamed.bytes);
    weir_text_free(&renamed);
    return clashed;
}

static bool set_pair(struct designer *designer, const struct subject *subject, const char *left, const char *right)
{
    struct entries pairs = field_entries(designer, subject, &designer->scratch);
    struct property_entry *replaced = entries_find(&pairs, left);
    if (!replaced)
        replaced = entries_find(&pairs, subject->entry);
    if (replaced) {
        replaced->name = left;
        replaced->value = right;
    } else {
        entries_add(&pairs, (struct property_entry){.name = left, .value = right});
    }
    dialog_point_at(designer, left);
    if (!field_set_entries(designer, subject, &pairs))
        return false;
    resolve_name_clash(designer, subject->name, false);
    return true;
}

static bool take_right_column(struct designer *designer, const struct subject *subject, const struct row *row)
{
    return set_pair(designer, subject, subject->answer, row->value);
}

static bool take_left_column(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct dialog_spec spec = {
        .subject = *subject,
        .intro = weir_format(&designer->scratch, "%s matches which column of the other side?", row->value),
        .current = row->value,
        .accept = take_right_column};
    spec.subject.answer = row->value;
    spec.subject.index = WEIR_FROM_OTHER_SIDE;
    pick_column(designer, spec);
    return true;
}

static void pick_both_columns(struct designer *designer, struct subject subject)
{
    subject.index = WEIR_FROM_INPUT;
    pick_column(designer, (struct dialog_spec){.subject = subject,
                                               .intro = "Match on which column of the first input?",
                                               .accept = take_left_column});
}

static bool take_pair(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const struct key_proposal *pair = row->item;
    if (pair)
        return set_pair(designer, subject, pair->left->name, pair->right->name);
    pick_both_columns(designer, *subject);
    return true;
}

static void list_pairs(struct designer *designer, struct dialog *dialog)
{
    struct weir_arena *arena = &dialog->list.arena;
    const struct weir_component *component = subject_component(designer, &dialog->spec.subject);
    struct key_proposals pairs = component ? propose_join_keys(component, arena) : (struct key_proposals){0};
    WEIR_EACH (pair, pairs.items, pairs.count) {
        const char *left = type_text_of(arena, pair->left->type), *right = type_text_of(arena, pair->right->type);
        list_add(&dialog->list,
                 (struct row){.cells = {weir_format(arena, "%s = %s", pair->left->name, pair->right->name),
                                        same_text(left, right) ? left : weir_format(arena, "%s, %s", left, right),
                                        pair == pairs.items ? "proposed" : NULL},
                              .styles = {[1] = STYLE_DIM, [2] = STYLE_GOOD},
                              .item = pair});
    }
    list_add(&dialog->list, (struct row){.cells = {"Other columns…"}, .styles = {STYLE_KEY}});
}

void pick_key_pair(struct designer *designer, struct subject subject, const char *intro)
{
    const struct weir_component *component = subject_component(designer, &subject);
    if (!component || !propose_join_keys(component, &designer->scratch).count)
        pick_both_columns(designer, subject);
    else
        open_picker(designer, (struct dialog_spec){.subject = subject, .intro = intro, .accept = take_pair}, list_pairs,
                    false);
}

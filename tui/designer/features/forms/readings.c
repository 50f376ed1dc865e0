/* A setting that a source's file leaves open, such as date_order, and its encoding at any time. Beside each choice
 * stands a part of the file, as that choice would read it. */
#include "designer/features/forms/editors.h"
#include "designer/model/sources.h"

static bool take_reading(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    const char *key = subject->property->key;
    const struct weir_component *source = subject_component(designer, subject);
    if (!*row->value)
        return true;
    bool set = source ? choose_reading(&edit, source, key, row->value)
                      : weir_fail(edit.error, "%s is no longer there", subject->name);
    return field_commit(designer, subject, set, "Set");
}

/* The subject's entry holds bytes of the file, its index their length, and its answer the likeliest encoding. */
static struct row encoding_row(struct dialog *dialog, const char *name, const char *use)
{
    struct weir_text shown = {.memory = dialog->arena.memory};
    bool is_read = weir_show_decoded(&shown, dialog->spec.subject.entry, dialog->spec.subject.index, name);
    const char *text = weir_text_keep(&shown, &dialog->list.arena);
    return (struct row){.cells = {name, use, is_read ? text : "cannot read all of this file"},
                        .styles = {[1] = STYLE_DIM, [2] = is_read ? STYLE_PLAIN : STYLE_DIM},
                        .value = name,
                        .tag = is_read};
}

static void list_encodings(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    struct list *list = &dialog->list;
    const char *typed = copy_or_null(&list->arena, editor_text(&dialog->editor));
    const struct weir_encoding *encoding;
    for (size_t i = 0; (encoding = weir_encoding_at(i)); i++) {
        struct row row = encoding_row(dialog, encoding->name, encoding->use);
        bool is_first = same_text(encoding->name, dialog->spec.subject.answer);
        if (row.tag || is_first || *typed)
            list_insert(list, is_first ? 0 : list->count, row);
    }
    list_filter(list, typed);
    struct weir_text nothing = {.memory = dialog->arena.memory};
    if (*typed && !(list->count && same_text(list->rows[0].value, typed)) && weir_show_decoded(&nothing, "", 0, typed))
        list_insert(list, 0, encoding_row(dialog, typed, "as typed"));
}

/* The source's own settings are left out, since it may be they that keep the file from being read. */
static bool offer_encodings(struct designer *designer, struct dialog_spec spec, const struct weir_component *source)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_proposal proposal;
    const char *path = text_of_kind(source, WEIR_PROPERTY_READ_PATH);
    if (!path || !propose_for_file(&edit, path, NULL, &proposal))
        return false;
    /* A file with a byte-order mark leaves nothing to choose. */
    if (!proposal.telling_bytes) {
        weir_proposal_free(&proposal);
        return false;
    }
    const struct weir_proposed_setting *open = open_setting(&proposal, spec.subject.property->key);
    spec.subject.answer = open && !field_value(designer, &spec.subject) ? open->values[0] : spec.current;
    spec.current = NULL;
    spec.intro = weir_format(edit.arena,
                             "%s%s%sChoose the one in which the text looks right, or type any other that iconv knows.",
                             open ? "In this file " : "", open ? open->reason : "", open ? ". " : "");
    spec.own_filter = true;
    struct dialog *below = designer->dialog;
    open_picker(designer, spec, list_encodings, false);
    if (designer->dialog != below) {
        struct subject *subject = &designer->dialog->spec.subject;
        subject->entry = weir_arena_copy(&designer->dialog->arena, proposal.telling_bytes, proposal.telling_length);
        subject->index = subject->entry ? proposal.telling_length : 0;
    }
    weir_proposal_free(&proposal);
    return true;
}

/* ---- The outline of a JSON or XML file */

static bool set_typed_path(struct designer *designer, const struct subject *subject, const struct row *row)
{
    return field_set_text(designer, subject, row->value);
}

static bool is_chosen(const struct weir_outline_line *line, const struct weir_component *source)
{
    const char *rows = weir_node_text(source->node, "rows"), *expand = weir_node_text(source->node, "expand");
    return same_text(text_or(line->rows, ""), text_or(rows, "")) &&
           same_text(text_or(line->expand, "-"), text_or(expand, "-"));
}

static bool take_outline_line(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const struct weir_outline_line *line = row->item;
    const struct weir_component *source = subject_component(designer, subject);
    struct edit_context edit = begin_edit(designer);
    if (!line)
        ask_text(designer, *subject, NULL, subject->property->help, field_text(designer, subject), set_typed_path);
    if (!line || !source || is_chosen(line, source))
        return true;
    return field_commit(designer, subject, choose_rows(&edit, source, line->rows, line->expand), "Set");
}

static void offer_outline_line(struct designer *designer, const struct weir_outline_line *line,
                               const struct weir_component *source)
{
    struct dialog *dialog = designer->dialog;
    struct weir_arena *arena = &dialog->arena;
    struct weir_outline_line *kept = WEIR_ARENA_NEW(arena, struct weir_outline_line, 1);
    if (!kept)
        return;
    *kept = (struct weir_outline_line){.rows = copy_or_null(arena, line->rows),
                                       .expand = copy_or_null(arena, line->expand)};
    if (line->can_be_row && is_chosen(line, source))
        dialog->list.cursor = dialog->list.count;
    list_add(&dialog->list,
             (struct row){.cells = {weir_format(arena, "%*s%s", 2 * (int)line->depth, "", line->name),
                                    copy_or_null(arena, line->example)},
                          .styles = {line->can_be_row ? STYLE_STRONG : STYLE_PLAIN, STYLE_DIM},
                          .help = weir_format(arena, "rows: %s%s%s", text_or(line->rows, "(each value of the file)"),
                                              line->expand ? "   expand: " : "", text_or(line->expand, "")),
                          .value = "",
                          .item = kept});
}

/* It may be the source's own rows that keep the file from being read. */
static bool offer_outline(struct designer *designer, struct dialog_spec spec, const struct weir_component *source)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_proposal proposal;
    const char *path = text_of_kind(source, WEIR_PROPERTY_READ_PATH);
    if (!path || (!propose_for_source(&edit, source, &proposal) && !propose_for_file(&edit, path, NULL, &proposal)))
        return false;
    struct dialog *below = designer->dialog;
    if (proposal.outline_count)
        dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                                   .subject = spec.subject,
                                                   .accept = take_outline_line,
                                                   .intro = "Choose what makes a row. Its columns are then proposed."});
    bool is_offered = designer->dialog != below;
    for (size_t i = 0; is_offered && i < proposal.outline_count; i++)
        offer_outline_line(designer, &proposal.outline[i], source);
    if (is_offered)
        dialog_offer(designer, (struct row){.cells = {"[ Type a path ]"}, .styles = {STYLE_KEY}, .value = ""});
    weir_proposal_free(&proposal);
    return is_offered;
}

bool offer_readings(struct designer *designer, struct dialog_spec spec)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_proposal proposal;
    const struct weir_component *source = subject_component(designer, &spec.subject);
    const char *key = spec.subject.property->key;
    spec.accept = take_reading;
    if (is_source(source) && same_text(key, "encoding"))
        return offer_encodings(designer, spec, source);
    if (is_source(source) && (same_text(key, "rows") || same_text(key, "expand")))
        return offer_outline(designer, spec, source);
    if (!propose_for_source(&edit, source, &proposal))
        return false;
    const struct weir_proposed_setting *open = open_setting(&proposal, key);
    if (open) {
        spec.intro = weir_format(edit.arena, "%s\n\nIn this file: %s", spec.intro, open->reason);
        spec.scope = SCOPE_MENU;
        spec.current = NULL;
        dialog_open(designer, spec);
        const char *unset = same_text(key, "keep_footer") ? "decide later" : "keep as text";
        for (size_t i = 0; i < open->count; i++)
            dialog_offer(designer, (struct row){.cells = {*open->values[i] ? open->values[i] : unset,
                                                          open->examples ? open->examples[i] : NULL},
                                                .value = open->values[i]});
    }
    weir_proposal_free(&proposal);
    return open != NULL;
}

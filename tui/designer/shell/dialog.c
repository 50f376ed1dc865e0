#include "designer/shell/dialog.h"
#include "designer/shell/shell.h"

#include <string.h>
#include <strings.h>

/* Most background work ends at once, and its dialog is then never drawn. */
enum { GRACE_MILLISECONDS = 8 };

static void narrow_rows(struct dialog *dialog)
{
    struct list *list = &dialog->list;
    list_narrow(list, dialog->pattern);
    const char *label = weir_format(&list->arena, "All %zu that match %s", list->count, dialog->pattern);
    list_insert(list, 0, (struct row){.cells = {label}, .styles = {STYLE_KEY}, .tick = "", .tag = TAG_ALL});
}

/* Enter should not make `dim_cu` while `dim_customer` is on offer. */
static size_t place_of_typed(const struct dialog *dialog, const char *typed)
{
    size_t place = 0;
    while (place < dialog->list.count &&
           (!dialog->spec.typed_first || strncasecmp(dialog->list.rows[place].cells[0], typed, strlen(typed)) == 0))
        place++;
    return place;
}

static void fill_dialog(struct designer *designer, struct dialog *dialog)
{
    const struct dialog_spec *spec = &dialog->spec;
    dialog->stale = false;
    if (spec->fill) {
        list_clear(&dialog->list);
        dialog->note = NULL;
        dialog->highlights = NULL;
        dialog->lit_row = dialog->list.cursor;
        spec->fill(designer, dialog);
    }
    if (dialog->pattern)
        narrow_rows(dialog);
    const char *typed = editor_text(&dialog->editor);
    if (spec->fill && spec->scope == SCOPE_TYPING && !spec->own_filter) {
        list_filter(&dialog->list, typed);
        if (spec->free_text && *typed && !(dialog->list.count && same_text(dialog->list.rows[0].value, typed))) {
            const char *value = copy_or_null(&dialog->list.arena, typed);
            list_insert(&dialog->list, place_of_typed(dialog, typed),
                        (struct row){.cells = {value, spec->typed_first ? "new" : "as typed"},
                                     .styles = {[1] = STYLE_DIM},
                                     .value = value});
        }
    }
    for (size_t i = dialog->list.count; i-- > 0;)
        if (same_text(dialog->list.rows[i].value, spec->current))
            dialog->list.cursor = i;
    if (dialog->list.count)
        dialog->spec.current = NULL;
    list_move(&dialog->list, 0);
}

void dialog_open(struct designer *designer, struct dialog_spec spec)
{
    struct dialog *dialog = weir_alloc_zeroed(designer->memory, 1, sizeof *dialog);
    if (!dialog) {
        background_free(spec.work);
        show_message(designer, STYLE_ERROR, "out of memory");
        return;
    }
    dialog->arena.memory = dialog->list.arena.memory = dialog->editor.text.memory = designer->memory;
    if (!spec.title && spec.subject.property)
        spec.title =
            weir_format(&designer->scratch, "%s › %s",
                        spec.subject.owner == OWNER_FLOW ? flow_title(spec.subject.name).text : spec.subject.name,
                        spec.subject.property->key);
    const char **texts[] = {&spec.title,         &spec.intro,          &spec.current, &spec.subject.name,
                            &spec.subject.entry, &spec.subject.answer, &spec.folder};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        *texts[i] = copy_or_null(&dialog->arena, *texts[i]);
    dialog->editor.multiline = spec.multiline;
    dialog->editor.language = spec.language;
    editor_set(&dialog->editor, text_or(spec.initial, ""));
    dialog->editor.suggested = spec.suggested;
    spec.initial = NULL;
    spec.wide |= spec.dock != DOCK_NONE;
    dialog->spec = spec;
    dialog->stale = true;
    dialog->below = designer->dialog;
    designer->dialog = dialog;
    dialog->spec.work = NULL;
    dialog_start_work(designer, dialog, spec.work);
}

void dialog_start_work(struct designer *designer, struct dialog *dialog, struct background_work *work)
{
    abandon_work(designer, dialog->spec.work);
    dialog->spec.work = work;
    dialog->waiting = work != NULL;
    if (work) {
        background_start(work);
        background_wait(work, GRACE_MILLISECONDS);
    }
}

void dialog_close(struct designer *designer)
{
    struct dialog *dialog = designer->dialog;
    designer->dialog = dialog->below;
    dialog->below = designer->closed_dialogs;
    designer->closed_dialogs = dialog;
    if (designer->dialog)
        designer->dialog->stale = true;
}

void dialogs_close_all(struct designer *designer)
{
    while (designer->dialog)
        dialog_close(designer);
}

/* It goes back above `below`, and so under any that have been opened since. */
static void reopen(struct designer *designer, struct dialog *dialog, const struct dialog *below)
{
    struct dialog **link = &designer->closed_dialogs;
    while (*link != dialog)
        link = &(*link)->below;
    *link = dialog->below;
    for (link = &designer->dialog; *link && *link != below;)
        link = &(*link)->below;
    dialog->below = *link;
    *link = dialog;
}

static void end_wait(struct designer *designer, struct dialog *dialog)
{
    dialog_close(designer);
    if (dialog->spec.work->succeeded) {
        dialog->spec.succeeded(designer, dialog);
    } else {
        designer->guided.text[0] = '\0';
        show_page(designer, "That did not work", weir_error_text(&dialog->spec.work->error));
    }
}

void dialogs_update(struct designer *designer)
{
    for (struct dialog *dialog; (dialog = designer->dialog);) {
        if (dialog->waiting && background_wait(dialog->spec.work, 0)) {
            dialog->waiting = false;
            dialog->stale = true;
            if (dialog->spec.succeeded)
                end_wait(designer, dialog);
        } else if (dialog->stale || (dialog->spec.dock == DOCK_LIGHTS && dialog->lit_row != dialog->list.cursor)) {
            fill_dialog(designer, dialog);
        } else {
            break;
        }
    }
    const struct row *row =
        designer->dialog && designer->dialog->spec.dock == DOCK_BOXES ? list_current(&designer->dialog->list) : NULL;
    if (row)
        canvas_select_name(&designer->view.canvas, row->value);
    while (designer->closed_dialogs) {
        struct dialog *dialog = designer->closed_dialogs;
        designer->closed_dialogs = dialog->below;
        abandon_work(designer, dialog->spec.work);
        list_clear(&dialog->list);
        editor_free(&dialog->editor);
        weir_arena_clear(&dialog->arena);
        weir_free(dialog);
    }
}

void dialogs_follow_rename(struct designer *designer, enum owner owner, const char *from, const char *to)
{
    for (struct dialog *dialog = designer->dialog; dialog; dialog = dialog->below)
        if (dialog->spec.subject.owner == owner && same_text(dialog->spec.subject.name, from))
            dialog->spec.subject.name = copy_or_null(&dialog->arena, to);
    if (owner == OWNER_COMPONENT && same_text(designer->guided.text, from))
        designer->guided = weir_label_format("%s", to);
}

void dialog_accept(struct designer *designer)
{
    struct dialog *dialog = designer->dialog, *below = dialog->below;
    const struct dialog_spec *spec = &dialog->spec;
    const struct row typed = {.value = editor_text(&dialog->editor)};
    bool takes_text = spec->scope == SCOPE_TYPING && (!spec->fill || spec->multiline || spec->completes_only);
    bool stays_open = spec->stays_open || spec->scope == SCOPE_SHEET;
    const struct row *row = takes_text ? &typed : list_current(&dialog->list);
    if (!spec->accept || (!row && !spec->draw)) {
        if ((!spec->accept || stays_open) && !dialog->waiting)
            dialog_close(designer);
    } else if (row && row->tag == TAG_ADD) {
        apply_verb(designer, ROW_ADD);
    } else if (row && row->tag == TAG_COMPLETE) {
        editor_set(&dialog->editor, row->value);
        dialog_typed(designer);
    } else if (stays_open) {
        spec->accept(designer, &spec->subject, row);
    } else {
        dialog_close(designer);
        if (!spec->accept(designer, &spec->subject, row))
            reopen(designer, dialog, below);
    }
}

void dialog_point_at(struct designer *designer, const char *value)
{
    if (designer->dialog)
        designer->dialog->spec.current = copy_or_null(&designer->dialog->arena, value);
}

void dialog_narrow(struct designer *designer, const char *pattern)
{
    struct dialog *dialog = designer->dialog;
    const struct row *row = list_current(&dialog->list);
    dialog_point_at(designer, row && !pattern ? row->value : NULL);
    dialog->pattern = copy_or_null(&dialog->arena, pattern);
    dialog->list.cursor = pattern ? 0 : dialog->list.cursor;
    fill_dialog(designer, dialog);
}

void dialog_typed(struct designer *designer)
{
    designer->dialog->stale = true;
    designer->dialog->list.cursor = 0;
}

bool dialog_take_hotkey(struct designer *designer, uint32_t key)
{
    struct dialog *dialog = designer->dialog;
    for (size_t i = 0; dialog && dialog->spec.scope == SCOPE_MENU && i < dialog->list.count; i++) {
        if (dialog->list.rows[i].hotkey && (uint32_t)dialog->list.rows[i].hotkey == key) {
            list_move_to(&dialog->list, i);
            dialog_accept(designer);
            return true;
        }
    }
    return false;
}

void dialog_offer(struct designer *designer, struct row row)
{
    if (!designer->dialog)
        return;
    struct list *list = &designer->dialog->list;
    for (size_t i = 0; i < ROW_CELLS; i++)
        row.cells[i] = copy_or_null(&list->arena, row.cells[i]);
    row.help = copy_or_null(&list->arena, row.help);
    row.value = copy_or_null(&list->arena, row.value);
    if (row.hotkey)
        row.tick = weir_format(&list->arena, "%c ", row.hotkey);
    list_add(list, row);
}

void offer_to_add(struct dialog *dialog)
{
    list_add(&dialog->list, (struct row){.cells = {"Add…"}, .styles = {STYLE_KEY}, .tag = TAG_ADD});
}

void offer_columns(struct dialog *dialog, const struct weir_schema *schema, const void *item)
{
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = copy_or_null(&dialog->list.arena, schema->fields[i].name);
        const char *type = type_text_of(&dialog->list.arena, schema->fields[i].type);
        list_add(
            &dialog->list,
            (struct row){.cells = {name, type}, .styles = {[1] = STYLE_DIM}, .value = name, .item = item, .index = i});
    }
}

void open_menu(struct designer *designer, struct subject subject, const char *title, const char *intro,
               accept_handler *accept)
{
    struct dialog_spec spec = {
        .scope = SCOPE_MENU, .subject = subject, .title = title, .intro = intro, .accept = accept};
    dialog_open(designer, spec);
}

void ask_text(struct designer *designer, struct subject subject, const char *title, const char *intro,
              const char *suggestion, accept_handler *accept)
{
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_TYPING,
                                               .subject = subject,
                                               .title = title,
                                               .intro = intro,
                                               .initial = suggestion,
                                               .suggested = true,
                                               .accept = accept});
}

void ask_rename(struct designer *designer, struct subject subject, const char *entry, const char *suggestion,
                accept_handler *accept)
{
    subject.entry = entry;
    ask_text(designer, subject, weir_format(&designer->scratch, "Rename %s", entry), NULL, suggestion, accept);
}

void open_picker(struct designer *designer, struct dialog_spec spec, dialog_hook *fill, bool free_text)
{
    spec.scope = SCOPE_TYPING;
    spec.fill = fill;
    spec.free_text = free_text;
    dialog_open(designer, spec);
}

static void draw_page(struct designer *designer, struct dialog *dialog, struct surface *surface, struct area area)
{
    (void)designer;
    scroll_fit(&dialog->scroll, area.height, paragraph_height(dialog->spec.subject.entry, area.width));
    surface_paragraph(surface, area, -dialog->scroll.top, STYLE_PLAIN, dialog->spec.subject.entry);
    scroll_draw_thumb(&dialog->scroll, surface, dialog->frame);
}

void show_page(struct designer *designer, const char *title, const char *text)
{
    enum { SHORT_PAGE = 12, NARROW_PAGE = 60 };
    struct dialog_spec spec = {.scope = SCOPE_MENU, .title = title, .intro = text, .accept_hint = "close"};
    if (paragraph_height(text, NARROW_PAGE) > SHORT_PAGE) {
        spec.intro = NULL;
        spec.subject.entry = text;
        spec.wide = true;
        spec.draw = draw_page;
    }
    dialog_open(designer, spec);
}

void await_work(struct designer *designer, struct subject subject, const char *doing, struct background_work *work,
                dialog_hook *finished)
{
    if (!work) {
        show_message(designer, STYLE_ERROR, "out of memory");
        return;
    }
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                               .subject = subject,
                                               .title = "Please wait",
                                               .intro = weir_format(&designer->scratch, "%s…", doing),
                                               .work = work,
                                               .succeeded = finished});
}

const char *verb_hint(const struct designer *designer, int verb)
{
    const struct dialog *dialog = designer->dialog;
    const struct row *row = dialog ? list_current(&dialog->list) : NULL;
    bool has_row = row && (row->value || (verb == ROW_TOGGLE && row->tick));
    return dialog && (has_row || verb == ROW_ADD || dialog->spec.move) ? dialog->spec.verbs[verb].hint : NULL;
}

void apply_verb(struct designer *designer, int verb)
{
    struct dialog *dialog = designer->dialog;
    const struct row *row = list_current(&dialog->list);
    /* The cursor goes with a row that moves. */
    if (row && (verb == ROW_RAISE || verb == ROW_LOWER))
        dialog_point_at(designer, row->value);
    dialog->stale = true;
    dialog->spec.subject.direction = (verb == ROW_LOWER) - (verb == ROW_RAISE);
    dialog->spec.verbs[verb].run(designer, &dialog->spec.subject, row);
}

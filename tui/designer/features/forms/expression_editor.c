/* An expression, with what could complete the word at the cursor, and its error or its result on a real row. */
#include "designer/features/forms/editors.h"
#include "weir/expression.h"
#include "weir/rows.h"

#include <ctype.h>
#include <string.h>

enum { SAMPLE_ROWS = 1, LONGEST_CELL = 4096, LONGEST_SHOWN = 160 };

static void free_rows(void *rows)
{
    weir_rows_free(rows);
}

static bool fetch_sample(struct background_work *work)
{
    struct weir_run_options options = {.preview = work->name, .preview_rows = SAMPLE_ROWS};
    struct weir_run *run = background_run(work, work->flow, options);
    work->result = run ? weir_run_rows(run, weir_host_memory(work->host)) : NULL;
    work->free_result = free_rows;
    weir_run_free(run);
    return work->result != NULL;
}

/* The first row in its written form, or NULL if there is none to be had. */
static const char **sample_cells(struct dialog *dialog, const struct weir_schema *schema)
{
    const struct weir_rows *rows =
        dialog->spec.work && !dialog->waiting ? dialog->spec.work->result : dialog->spec.subject.rows;
    if (!rows || !rows->count || rows->schema.count != schema->count)
        return NULL;
    const char **cells = WEIR_ARENA_NEW(&dialog->list.arena, const char *, schema->count);
    for (size_t i = 0; cells && i < schema->count; i++) {
        struct weir_text text = {.memory = dialog->arena.memory};
        bool has_value = weir_rows_cell(rows, 0, i, LONGEST_CELL, &text) == WEIR_CELL_VALUE;
        const char *value = weir_text_keep(&text, &dialog->list.arena);
        cells[i] = has_value ? value : NULL;
    }
    return cells;
}

static size_t word_start(const struct editor *editor)
{
    const char *text = editor_text(editor);
    size_t start = editor->cursor;
    for (size_t i = start; i-- > 0 && text[i] != ']';)
        if (text[i] == '[')
            return i - (i > 0 && text[i - 1] == '@');
    while (start > 0 && (isalnum((unsigned char)text[start - 1]) || (unsigned char)text[start - 1] >= 0x80 ||
                         strchr("_@", text[start - 1])))
        start--;
    return start;
}

static bool is_inside_text(const struct editor *editor)
{
    bool inside = false;
    for (size_t i = 0; i < editor->cursor; i++) {
        inside ^= editor->text.bytes[i] == '"';
        i += inside && editor->text.bytes[i] == '\\';
    }
    return inside;
}

static void list_words(struct dialog *dialog, const struct weir_plan *plan, const struct weir_expression_scope *scope,
                       const char *const *cells)
{
    struct weir_arena *arena = &dialog->list.arena;
    for (size_t i = 0; i < scope->schema->count; i++) {
        const struct weir_field *field = &scope->schema->fields[i];
        struct weir_text spelling = {.memory = arena->memory};
        weir_expression_add_name(&spelling, field->name);
        const char *name = weir_text_keep(&spelling, arena);
        list_add_choice(&dialog->list, name, type_text_of(arena, field->type),
                        cells ? text_or(cells[i], "NULL") : NULL);
    }
    WEIR_EACH (parameter, scope->parameters, scope->parameter_count)
        list_add_choice(&dialog->list, weir_format(arena, "@[%s]", parameter->name), "parameter",
                        weir_plan_shown_value(plan, parameter));
    struct weir_expression_word word;
    for (size_t i = 0; weir_expression_word_at(i, &word); i++)
        list_add(
            &dialog->list,
            (struct row){.cells = {word.name, word.group, same_text(word.signature, word.name) ? NULL : word.signature},
                         .styles = {[1] = STYLE_DIM, [2] = STYLE_DIM},
                         .help = word.help,
                         .value = word.kind == WEIR_WORD_FUNCTION ? weir_format(arena, "%s(", word.name) : word.name});
}

static void check_expression(struct dialog *dialog, const struct weir_expression_scope *scope, const char *const *cells)
{
    struct weir_arena *arena = &dialog->list.arena;
    struct editor *editor = &dialog->editor;
    struct weir_expression_error error = {0};
    struct weir_expression_result result = {.text.memory = arena->memory};
    const char *text = editor_text(editor);
    bool sound = cells ? weir_expression_evaluate(arena->memory, scope, text, cells, &result, &error)
                       : weir_expression_check(arena->memory, scope, text, &result.type, &error);
    /* A word that is still being typed is no mistake yet. */
    size_t start = word_start(editor);
    bool unfinished = !*text || (!sound && dialog->list.count && start < editor->cursor && error.offset == start);
    editor->error_start = error.offset;
    editor->error_end = sound || unfinished ? 0 : error.offset + (error.length ? error.length : 1);
    dialog->note_style = unfinished ? STYLE_DIM : sound ? STYLE_GOOD : error.in_row ? STYLE_WARNING : STYLE_ERROR;
    if (unfinished)
        dialog->note = "Text goes in \"double quotes\". Compare with == and choose with a ? b : c.";
    else if (!sound)
        dialog->note =
            weir_format(arena, "✗ %s%s", error.in_row ? "on the first row: " : "", weir_error_text(&error.cause));
    else if (cells)
        dialog->note =
            weir_format(arena, "✓ %.*s   (%s, on the first row)", LONGEST_SHOWN,
                        result.is_null ? "NULL" : weir_text_string(&result.text), type_text_of(arena, result.type));
    else
        dialog->note = weir_format(arena, "✓ %s", type_text_of(arena, result.type));
    weir_text_free(&result.text);
}

static void list_completions(struct designer *designer, struct dialog *dialog)
{
    const struct weir_plan *plan = designer->workspace->plan;
    const struct subject *subject = &dialog->spec.subject;
    struct weir_expression_scope scope = {field_columns(designer, subject),
                                          plan->parameters,
                                          plan->parameter_count,
                                          plan->path,
                                          designer->flow,
                                          subject->name,
                                          subject_node(designer, subject),
                                          &plan->facts};
    const char *const *cells = sample_cells(dialog, scope.schema);
    const struct editor *editor = &dialog->editor;
    size_t start = word_start(editor);
    const char *word =
        weir_format(&dialog->list.arena, "%.*s", (int)(editor->cursor - start), editor_text(editor) + start);
    /* With no word begun in the middle of the text, the arrow keys are wanted for moving about. */
    if ((*word || editor->cursor == editor->text.length) && !is_inside_text(editor) && !isdigit((unsigned char)*word)) {
        list_words(dialog, plan, &scope, cells);
        list_filter(&dialog->list, word + (*word == '['));
    }
    check_expression(dialog, &scope, cells);
}

static void complete_word(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    editor_replace(&dialog->editor, word_start(&dialog->editor), dialog->editor.cursor,
                   list_current(&dialog->list)->value);
}

void open_expression_editor(struct designer *designer, struct dialog_spec spec)
{
    const struct weir_component *component = subject_component(designer, &spec.subject);
    spec.scope = SCOPE_TYPING;
    spec.multiline = spec.own_filter = true;
    spec.fill = list_completions;
    spec.complete = complete_word;
    spec.accept_hint = "accept";
    if (component && !is_task(component) && component->input_count)
        spec.work = create_work(designer, component->inputs[0].written, fetch_sample);
    dialog_open(designer, spec);
}

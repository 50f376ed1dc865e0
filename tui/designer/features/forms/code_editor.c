/* A page of Lua or SQL, with what could complete the word being typed, and a script's first mistake. */
#include "designer/features/forms/editors.h"
#include "designer/model/table_words.h"
#include "weir/script.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { TEMPLATE_COLUMNS = 6 };

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *const lua_words[][2] = {
    {"emit(", "gives a row"}, /* first, as a task has none */
    {"log(", "writes to the log"},
    {"error(", "fails the row or the task"},
    {"vars.", "the variables"},
    {"decimal(", "an exact number, from text or a number"},
    {"round(", "round(x, places) gives a decimal"},
    {"tonumber(", "a decimal or text, as a Lua number"},
    {"tostring(", "any value, as text"},
    {"pairs(", "a table's keys and values, in order"},
    {"ipairs(", "a list's items"},
};

/* Where the name before the cursor starts. */
static size_t name_start(const struct editor *editor)
{
    const char *text = editor_text(editor);
    size_t start = editor->cursor;
    while (start > 0 && (isalnum((unsigned char)text[start - 1]) || text[start - 1] == '_'))
        start--;
    return start;
}

static bool is_plain_name(const char *name)
{
    struct weir_token token = weir_token_at(WEIR_LUA_TEXT, name);
    bool is_plain = token.kind == WEIR_TOKEN_NAME && !name[token.length];
    for (; *name; name++)
        is_plain &= (unsigned char)*name < 0x80;
    return is_plain;
}

/* .name, or ["an odd name"] */
static const char *lua_field(struct weir_arena *arena, const char *name)
{
    return weir_format(arena,
                       is_plain_name(name)     ? ".%s"
                       : strpbrk(name, "\"\\") ? "[ [==[%s]==] ]"
                                               : "[\"%s\"]",
                       name);
}

/* The row's `index` is where the text that it replaces starts. */
static void offer_word(struct dialog *dialog, size_t start, const char *name, const char *about, const char *value)
{
    WEIR_EACH (row, dialog->list.rows, dialog->list.count)
        if (same_text(row->cells[0], name))
            return;
    list_add(&dialog->list,
             (struct row){.cells = {name, about}, .styles = {[1] = STYLE_DIM}, .value = value, .index = start});
}

static void offer_field(struct dialog *dialog, size_t dot, const char *name, struct weir_type type)
{
    struct weir_arena *arena = &dialog->list.arena;
    offer_word(dialog, dot, weir_format(arena, "%s", name), type_text_of(arena, type), lua_field(arena, name));
}

/* Those that start like the one being typed. */
static void offer_names_in_use(struct dialog *dialog, size_t start)
{
    const struct editor *editor = &dialog->editor;
    const char *typed = editor_text(editor) + start;
    struct weir_token token;
    for (const char *at = editor_text(editor); (token = weir_token_at(editor->language, at)).length;
         at += token.length) {
        if (token.kind == WEIR_TOKEN_NAME && at != typed && strncasecmp(at, typed, editor->cursor - start) == 0) {
            const char *name = weir_format(&dialog->list.arena, "%.*s", (int)token.length, at);
            offer_word(dialog, start, name, NULL, name);
        }
    }
}

static enum weir_token_kind kind_before_cursor(const struct editor *editor)
{
    struct weir_token token = {.start = editor_text(editor)};
    while (token.start + token.length < editor_text(editor) + editor->cursor)
        token = weir_token_at(editor->language, token.start + token.length);
    return token.kind;
}

static const struct table_words *table_words_of(const struct dialog *dialog)
{
    return dialog->spec.work && !dialog->waiting && dialog->spec.work->succeeded ? dialog->spec.work->result : NULL;
}

/* A condition is on the component's own table. */
static struct background_work *ask_for_words(struct designer *designer, const struct subject *subject, const char *sql)
{
    const struct weir_component *component = subject_component(designer, subject);
    const char *connection = subject->property->kind == WEIR_PROPERTY_SQL_STEPS
                                 ? subject->entry
                                 : text_of_kind(component, WEIR_PROPERTY_CONNECTION);
    struct background_work *work = connection ? create_work(designer, connection, read_table_words) : NULL;
    if (work)
        work->table =
            weir_format(&work->arena, "%s %s", sql, text_or(text_of_kind(component, WEIR_PROPERTY_TABLE), ""));
    return work;
}

static void offer_database_name(struct dialog *dialog, size_t start, const char *typed, const char *name,
                                const char *about, bool needs_quotes)
{
    struct weir_text quoted = {.memory = dialog->list.arena.memory};
    if (strncasecmp(name, typed, strlen(typed)) != 0)
        return;
    name = copy_or_null(&dialog->list.arena, name);
    if (needs_quotes)
        weir_text_add_quoted(&quoted, name, '"');
    offer_word(dialog, start, name, about, needs_quotes ? weir_text_keep(&quoted, &dialog->list.arena) : name);
}

static void offer_tables_and_columns(struct designer *designer, struct dialog *dialog, size_t start, const char *typed)
{
    const struct table_words *words = table_words_of(dialog);
    const struct weir_node *connection =
        words ? weir_node_get(weir_node_get(designer->workspace->plan->root, "connections"), dialog->spec.work->name)
              : NULL;
    bool folds_case = same_text(weir_node_text(connection, "type"), "postgres");
    for (size_t i = 0; words && i < words->tables.count; i++) {
        const struct weir_schema *columns = words->columns[i];
        WEIR_EACH (field, columns ? columns->fields : NULL, columns ? columns->count : 0)
            offer_database_name(dialog, start, typed, field->name,
                                weir_format(&dialog->list.arena, "%s, of %s", weir_type_label(field->type).text,
                                            words->tables.names[i]),
                                !is_plain_name(field->name) || (folds_case && strpbrk(field->name, CAPITALS)));
    }
    for (size_t i = 0; words && *typed && i < words->tables.count; i++)
        offer_database_name(dialog, start, typed, words->tables.names[i], "table",
                            folds_case && is_plain_name(words->tables.names[i]) &&
                                strpbrk(words->tables.names[i], CAPITALS));
}

static void list_words(struct designer *designer, struct dialog *dialog)
{
    const struct weir_plan *plan = designer->workspace->plan;
    const struct weir_component *component = subject_component(designer, &dialog->spec.subject);
    struct weir_arena *arena = &dialog->list.arena;
    const char *text = editor_text(&dialog->editor);
    size_t start = name_start(&dialog->editor);
    const char *typed = weir_format(arena, "%.*s", (int)(dialog->editor.cursor - start), text + start);
    bool is_lua = dialog->editor.language == WEIR_LUA_TEXT;
    if (!is_lua && start && text[start - 1] == ':' && (start < 2 || text[start - 2] != ':') &&
        same_text(dialog->spec.subject.property->key, "sql"))
        offer_columns(dialog, field_columns(designer, &dialog->spec.subject), NULL);
    if (!is_lua && offer_variables(designer, dialog, WEIR_SQL_TEXT))
        return;
    bool is_marked = is_lua && start > 1 && text[start - 1] == '.' && text[start - 2] != '.';
    bool is_variable = is_marked && start >= 5 && weir_starts_with(text + start - 5, "vars.");
    WEIR_EACH (variable, plan->parameters, is_variable ? plan->parameter_count : 0)
        offer_field(dialog, start - 1, variable->name, variable->type);
    if (is_marked && start >= 4 && weir_starts_with(text + start - 4, "row.") && component && !is_task(component)) {
        const struct weir_schema *sides[] = {field_columns(designer, &dialog->spec.subject),
                                             &component->outputs[0].schema};
        for (size_t side = 0; side < WEIR_COUNT(sides); side++)
            WEIR_EACH (field, sides[side]->fields, sides[side]->count)
                offer_field(dialog, start - 1, field->name, field->type);
    }
    for (size_t i = is_task(component); !is_marked && is_lua && *typed && i < WEIR_COUNT(lua_words); i++)
        if (weir_starts_with(lua_words[i][0], typed))
            offer_word(dialog, start, lua_words[i][0], lua_words[i][1], lua_words[i][0]);
    if (!is_lua && (*typed || (start && text[start - 1] == '.')))
        offer_tables_and_columns(designer, dialog, start, typed);
    if (!is_marked && *typed)
        offer_names_in_use(dialog, start);
    list_filter(&dialog->list, typed);
    if (dialog->list.count && same_text(dialog->list.rows[0].cells[0], typed))
        dialog->list.count = 0;
}

static bool check_code(struct designer *designer, struct dialog *dialog, struct weir_error *error)
{
    const struct subject *subject = &dialog->spec.subject;
    const struct weir_component *component = subject_component(designer, subject);
    dialog->editor.error_line = 0;
    return dialog->editor.language != WEIR_LUA_TEXT ||
           weir_script_check(designer->memory, designer->workspace->plan,
                             !component || is_task(component) ? NULL : field_columns(designer, subject),
                             editor_text(&dialog->editor), &dialog->editor.error_line, error);
}

static void fill_code(struct designer *designer, struct dialog *dialog)
{
    struct editor *editor = &dialog->editor;
    enum weir_token_kind kind = kind_before_cursor(editor);
    if (editor->is_typing && (kind == WEIR_TOKEN_NAME || kind == WEIR_TOKEN_SIGN))
        list_words(designer, dialog);
    if (!dialog->list.count && table_words_of(dialog) && lacks_columns(table_words_of(dialog), editor_text(editor)))
        dialog_start_work(designer, dialog, ask_for_words(designer, &dialog->spec.subject, editor_text(editor)));
    struct weir_error error = {0};
    bool is_sound = check_code(designer, dialog, &error);
    /* A word that is still being typed is no mistake yet. */
    if (dialog->list.count)
        editor->error_line = 0;
    dialog->note_style = is_sound || dialog->list.count ? STYLE_DIM : STYLE_ERROR;
    if (dialog->note_style == STYLE_DIM)
        dialog->note = dialog->spec.intro;
    else if (editor->error_line)
        dialog->note = weir_format(&dialog->list.arena, "✗ line %u: %s", editor->error_line, weir_error_text(&error));
    else
        dialog->note = weir_format(&dialog->list.arena, "✗ %s", weir_error_text(&error));
}

static void complete_code(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    const struct row *row = list_current(&dialog->list);
    if (row)
        editor_replace(&dialog->editor, row->index, dialog->editor.cursor, row->value);
    else
        editor_apply(&dialog->editor, EDITOR_INDENT);
    dialog->editor.is_typing = row && row->value[strlen(row->value) - 1] == '.';
}

/* Gives the line to start on. */
static unsigned write_template(struct designer *designer, const struct subject *subject, struct weir_text *code)
{
    if (is_task(subject_component(designer, subject))) {
        weir_text_add(code, "-- vars.name is a variable. To set one, list it under set.\n"
                            "-- log(\"text\") writes to the log, and error(\"text\") fails the task.\n");
        return 3;
    }
    const struct weir_schema *input = field_columns(designer, subject);
    weir_text_add(code, "-- A local here lasts from row to row.\n\nfunction on_row(row)\n  -- ");
    for (size_t i = 0; i < input->count && i < TEMPLATE_COLUMNS; i++)
        if (!strpbrk(input->fields[i].name, "\r\n"))
            weir_text_format(code, "row%s, ", lua_field(&designer->scratch, input->fields[i].name));
    weir_text_add(code, "and those added under columns. NULL is nil.\n  \n  emit(row)\nend\n\n"
                        "function on_end()\n  -- Rows may be emitted here too.\nend\n");
    return 5;
}

void open_code_editor(struct designer *designer, struct dialog_spec spec)
{
    struct weir_text template = {.memory = designer->memory};
    spec.language = weir_property_form(spec.subject.property->kind)->language;
    unsigned line =
        !spec.initial && spec.language == WEIR_LUA_TEXT ? write_template(designer, &spec.subject, &template) : 0;
    spec.initial = text_or(spec.initial, weir_text_keep(&template, &designer->scratch));
    spec.current = NULL;
    spec.scope = SCOPE_TYPING;
    spec.multiline = spec.own_filter = spec.wide = true;
    spec.fill = fill_code;
    spec.complete = complete_code;
    spec.work = spec.language == WEIR_SQL_TEXT ? ask_for_words(designer, &spec.subject, spec.initial) : NULL;
    const struct dialog *below = designer->dialog;
    dialog_open(designer, spec);
    struct dialog *dialog = designer->dialog;
    if (dialog != below && (line || !check_code(designer, dialog, &(struct weir_error){0})))
        editor_go_to_line(&dialog->editor, line ? line : dialog->editor.error_line);
}

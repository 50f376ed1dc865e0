#include "designer/shell/shell.h"

#include "weir/expression.h"

#include <ctype.h>
#include <string.h>

/* Where the mention that ends at the cursor starts, or -1. Its name starts at `*name`. */
static int mention_start(const struct editor *editor, bool in_sql, size_t *name)
{
    const char *text = editor_text(editor);
    size_t at = editor->cursor;
    while (at && (isalnum((unsigned char)text[at - 1]) || text[at - 1] == '_' || (!in_sql && text[at - 1] == ':')))
        at--;
    *name = at;
    at -= !in_sql && at && text[at - 1] == '{';
    return at && text[at - 1] == (in_sql ? ':' : '$') && (at < 2 || text[at - 2] != text[at - 1]) ? (int)at - 1 : -1;
}

bool offer_variables(const struct designer *designer, struct dialog *dialog, enum weir_language language)
{
    const struct weir_plan *plan = designer->workspace->plan;
    struct list *list = &dialog->list;
    bool in_sql = language == WEIR_SQL_TEXT;
    size_t name, cursor = dialog->editor.cursor;
    int start = mention_start(&dialog->editor, in_sql, &name);
    if (start < 0)
        return false;
    WEIR_EACH (parameter, plan->parameters, plan->parameter_count)
        list_add_choice(list, parameter->name, parameter->is_typed ? type_text_of(&list->arena, parameter->type) : "",
                        weir_plan_shown_value(plan, parameter));
    struct weir_expression_word word;
    for (size_t i = 0; weir_expression_word_at(i, &word); i++)
        if (word.kind == WEIR_WORD_VARIABLE)
            list_add(list, (struct row){
                               .cells = {weir_format(&list->arena, "%.*s", (int)strlen(word.name) - 3, word.name + 2)},
                               .help = word.help});
    const char *text = editor_text(&dialog->editor);
    list_filter(list, weir_format(&list->arena, "%.*s", (int)(cursor - name), text + name));
    WEIR_EACH (row, list->rows, list->count) {
        row->value = weir_format(&list->arena,
                                 !in_sql                         ? "%.*s${%s}"
                                 : strpbrk(row->cells[0], ": -") ? "%.*s:[%s]"
                                                                 : "%.*s:%s",
                                 start, text, row->cells[0]);
        row->tag = TAG_COMPLETE;
    }
    return true;
}

#include "designer/model/placeholders.h"

#include "views/job_names.h"
#include "views/nullable_text.h"

#include <ctype.h>
#include <string.h>

#define UNWRITTEN "error(\"this script is not written yet\")"
/* A script has one output. For more, it names each row's in this column, and a split follows it. */
#define OUTPUT_COLUMN "ToOutput"

static bool is_placeholder(const struct weir_component *component)
{
    return component && component->type && same_text(component->type->name, "placeholder");
}

const char *todo_of(const struct weir_component *component)
{
    return text_or(weir_node_text(component->node, "todo"),
                   is_placeholder(component) ? "It is a placeholder, and cannot run." : NULL);
}

bool can_become_script(const struct weir_component *component)
{
    return is_placeholder(component) && (is_task(component) || component->input_count <= 1);
}

/* row.Total, or row["Unit price"]. */
static void add_field(struct weir_text *code, const char *table, const char *name)
{
    bool is_plain = !isdigit((unsigned char)*name);
    for (const char *next = name; *next; next++)
        is_plain &= isalnum((unsigned char)*next) || *next == '_';
    weir_text_format(code, is_plain ? "%s." : "%s[\"", table);
    weir_text_add_printable(code, name, strlen(name));
    weir_text_add(code, is_plain ? "" : "\"]");
}

static void add_names(struct weir_text *code, const char *words, const char *table, const struct weir_node *names)
{
    for (size_t i = 0; names && i < names->count; i++) {
        weir_text_add(code, i ? ", " : words);
        add_field(code, table, text_or(names->items[i].text, ""));
        weir_text_add(code, i + 1 < names->count ? "" : "\n");
    }
}

static void add_row_function(struct weir_text *code, const struct weir_component *placeholder,
                             const struct weir_node *columns, bool keeps_columns)
{
    add_names(code, "-- It read ", "row", weir_node_get(placeholder->node, "uses"));
    add_names(code, "-- It could change ", "row", weir_node_get(placeholder->node, "changes"));
    add_names(code, "-- A Variable Destination after it can set ", "vars", weir_node_get(placeholder->node, "writes"));
    weir_text_format(code, "function on_row(row)\n  " UNWRITTEN "\n%s", keeps_columns ? "" : "  local made = {}\n");
    WEIR_EACH (column, columns->items, columns->count) {
        weir_text_add(code, "  -- ");
        add_field(code, keeps_columns ? "row" : "made", column->key);
        if (!same_text(column->key, OUTPUT_COLUMN))
            weir_text_format(code, " = (%s)", text_or(column->text, ""));
        for (size_t i = 0; same_text(column->key, OUTPUT_COLUMN) && i < placeholder->output_count; i++)
            weir_text_format(code, " %s \"%s\"", i ? "or" : "=", placeholder->outputs[i].name);
        weir_text_add(code, "\n");
    }
    weir_text_format(code, "  emit(%s)\nend\n", keeps_columns ? "row" : "made");
}

/* The source comes first, since the editor opens at the end. `columns` is NULL for a task. */
static const char *first_code(const struct edit_context *edit, const struct weir_component *placeholder,
                              const struct weir_node *columns, bool keeps_columns)
{
    struct weir_text code = {.memory = edit->arena->memory};
    const char *source = weir_node_text(placeholder->node, "source");
    if (source)
        weir_text_format(&code, "-- As it was, in %s:\n",
                         text_or(weir_node_text(placeholder->node, "language"), "SSIS"));
    for (size_t length; source && *source; source += length + !!source[length]) {
        length = strcspn(source, "\r\n");
        weir_text_format(&code, "--%s%.*s\n", length ? " " : "", (int)length, source);
    }
    weir_text_add(&code, source ? "\n" : "");
    add_names(&code, "-- It read ", "vars", weir_node_get(placeholder->node, "reads"));
    if (columns) {
        add_row_function(&code, placeholder, columns, keeps_columns);
    } else {
        add_names(&code, "-- It could set ", "vars", weir_node_get(placeholder->node, "writes"));
        weir_text_add(&code, UNWRITTEN "\n");
    }
    return weir_text_keep(&code, edit->arena);
}

static bool set_text(const struct edit_context *edit, const char *component, const char *key, const char *text)
{
    return weir_edit_set_property_text(edit->project, edit->flow, component, key, text, edit->error);
}

static bool set_value(const struct edit_context *edit, const char *component, const char *key,
                      const struct weir_node *value)
{
    return weir_edit_set_property(edit->project, edit->flow, component, key, value && value->count ? value : NULL,
                                  edit->error);
}

static bool change_type(const struct edit_context *edit, const struct weir_component *placeholder, const char *type)
{
    bool fine = set_value(edit, placeholder->name, "todo", NULL);
    for (const struct weir_property *const *property = placeholder->type->properties; fine && *property; property++)
        fine = set_value(edit, placeholder->name, (*property)->key, NULL);
    return fine && set_text(edit, placeholder->name, "type", type);
}

/* Those that any output adds. */
static struct weir_node *made_columns(const struct edit_context *edit, const struct weir_component *placeholder)
{
    const struct weir_node *declared = weir_node_get(placeholder->node, "columns");
    struct weir_node *columns = weir_value_map(edit->arena);
    for (size_t i = 0; declared && declared->kind == WEIR_MAP && i < declared->count; i++) {
        const char *name = declared->items[i].key;
        WEIR_EACH (output, placeholder->outputs, placeholder->output_count)
            if (name == declared->items[i].key && weir_starts_with(name, output->name) &&
                name[strlen(output->name)] == '.')
                name += strlen(output->name) + 1;
        weir_value_add(edit->arena, columns, name, &declared->items[i]);
    }
    if (placeholder->output_count > 1)
        weir_value_add_text(edit->arena, columns, OUTPUT_COLUMN, "text");
    return columns;
}

static bool add_helper(const struct edit_context *edit, const struct weir_component *placeholder, const char *type,
                       const char *role, struct weir_label *name)
{
    return weir_edit_add_component(edit->project, edit->flow, type,
                                   weir_format(edit->arena, "%s %s", placeholder->name, role), placeholder->name, name,
                                   edit->error);
}

static bool turn_into_split(const struct edit_context *edit, const struct weir_component *placeholder,
                            const char *script)
{
    struct weir_node *cases = weir_value_map(edit->arena);
    WEIR_EACH (output, placeholder->outputs, placeholder->output_count)
        weir_value_add_text(edit->arena, cases, output->name,
                            weir_format(edit->arena, OUTPUT_COLUMN " == \"%s\"", output->name));
    return change_type(edit, placeholder, "conditional_split") && set_text(edit, placeholder->name, "input", script) &&
           set_value(edit, placeholder->name, "cases", cases);
}

static bool turn_into_row_script(const struct edit_context *edit, const struct weir_component *placeholder,
                                 struct weir_label *name)
{
    const struct weir_node *outputs = weir_node_get(placeholder->node, "outputs"),
                           *columns = made_columns(edit, placeholder);
    bool keeps_columns = !placeholder->output_count, fine = columns != NULL;
    for (size_t i = 0; outputs && i < outputs->count; i++)
        keeps_columns |= same_text(outputs->items[i].text, "input");
    struct weir_label start = {0};
    if (fine && !placeholder->input_count)
        fine =
            add_helper(edit, placeholder, "row_generator", "start", &start) && set_text(edit, start.text, "rows", "1");
    if (fine && placeholder->output_count > 1)
        fine =
            add_helper(edit, placeholder, "script", "script", name) && turn_into_split(edit, placeholder, name->text);
    else if (fine)
        fine = (!placeholder->output_count || same_text(placeholder->outputs->name, "output") ||
                weir_edit_rename_output(edit->project, edit->flow, name->text, placeholder->outputs->name, "output",
                                        edit->error)) &&
               change_type(edit, placeholder, "script");
    return fine &&
           set_text(edit, name->text, "input", placeholder->input_count ? placeholder->inputs->written : start.text) &&
           set_value(edit, name->text, "columns", columns) &&
           (keeps_columns || set_text(edit, name->text, "keep_columns", "false")) &&
           set_text(edit, name->text, "code", first_code(edit, placeholder, columns, keeps_columns));
}

bool turn_into_script(const struct edit_context *edit, const struct weir_component *placeholder,
                      struct weir_label *name)
{
    *name = weir_label_format("%s", placeholder->name);
    bool turned = is_task(placeholder)
                      ? change_type(edit, placeholder, "script") &&
                            set_value(edit, name->text, "set", weir_node_get(placeholder->node, "writes")) &&
                            set_text(edit, name->text, "code", first_code(edit, placeholder, NULL, false))
                      : turn_into_row_script(edit, placeholder, name);
    return turned && set_text(edit, name->text, "todo", "Write its Lua, in place of the line that fails.");
}

/* Windows paths, and the expressions that build them. Each folder becomes a parameter, so that it is rebound once. */
#include "tools/import/importer.h"

#include "project/windows_path.h"
#include "tools/import/expression.h"

#include <string.h>

struct path_text {
    const struct mention *mention;
    struct weir_text text;
    unsigned variables;
};

static const char *with_slashes(struct importer *importer, const char *path)
{
    char *copy = weir_arena_text(&importer->arena, path);
    for (char *next = copy; next && (next = strchr(next, '\\'));)
        *next = '/';
    return copy ? copy : "";
}

static bool add_terms(struct path_text *built, const char *expression);

static bool add_variable(struct path_text *built, const char *name)
{
    struct importer *importer = built->mention->importer;
    struct variable *variable = find_variable(built->mention, name);
    if (!variable || ++built->variables > MAX_VARIABLES)
        return false;
    if (variable->pattern) {
        variable->pattern_used = true;
        weir_text_add(&built->text, variable->pattern);
        return true;
    }
    if (*variable->expression)
        return add_terms(built, variable->expression);
    const char *parameter = use_parameter(built->mention, variable);
    if (strchr(variable->value, '\\'))
        put_text(importer, importer->parameters, parameter, with_slashes(importer, variable->value));
    weir_text_format(&built->text, "${%s}", parameter);
    return true;
}

/* Adds an expression that only joins literals and variables, each perhaps cast to text. */
static bool add_terms(struct path_text *built, const char *expression)
{
    struct importer *importer = built->mention->importer;
    while (*(expression += strspn(expression, " \t\r\n+"))) {
        const char *name;
        size_t length = variable_at(importer, expression, &name);
        if (length) {
            if (!add_variable(built, name))
                return false;
        } else if (*expression == '"') {
            length = literal_length(expression);
            for (size_t i = 1; i + 1 < length; i++)
                weir_text_append(&built->text, expression + (i += expression[i] == '\\'), 1);
        } else if (strncmp(expression, "(DT_WSTR", 8) == 0 || strncmp(expression, "(DT_STR", 7) == 0) {
            length = strcspn(expression, ")");
            length += expression[length] == ')';
        } else {
            return false;
        }
        expression += length;
    }
    return true;
}

static const char *with_folder_parameter(struct importer *importer, const char *path)
{
    if (!is_windows_path(path))
        return path;
    size_t length = strcspn(path, "$*?");
    while (length > 0 && path[length] != '/')
        length--;
    const char *folder = weir_format(&importer->arena, "%.*s", (int)length, path);
    const char *parameter = name_table_get(&importer->folders, folder);
    if (!parameter) {
        parameter = unique_name(importer, importer->parameters, FOLDER_PARAMETER, "");
        put_text(importer, importer->parameters, parameter, folder);
        name_table_put(&importer->folders, folder, parameter);
    }
    return weir_format(&importer->arena, "${%s}%s", parameter, path + length);
}

const char *import_path(const struct mention *mention, const struct xml *owner, const char *property, const char *saved)
{
    struct importer *importer = mention->importer;
    const char *expression = xml_text(xml_named(owner, "PropertyExpression", property));
    struct path_text built = {.mention = mention, .text = {.memory = importer->arena.memory}};
    bool is_translated = *expression && add_terms(&built, expression);
    const char *translated = weir_text_keep(&built.text, &importer->arena);
    if (*expression && !is_translated)
        remark(importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
               "Its path was computed as %s; here it is the path that was saved.", expression);
    return with_folder_parameter(importer, with_slashes(importer, is_translated ? translated : saved));
}

/* What a package computes from its variables: expressions, and the texts and paths that they make. SSIS works one out
 * whenever it is read, as weir does a parameter that follows from others. */
#include "tools/import/expression.h"

#include "base/host.h"
#include "data/expr/lexer.h"
#include "project/flow_draft.h"
#include "project/mentions.h"
#include "project/windows_path.h"
#include "tools/import/casts.h"
#include "tools/import/locales.h"
#include "weir/plan.h"

#include <ctype.h>
#include <string.h>

#define SPACES " \t\r\n"

const char *plain_text(struct importer *importer, const char *text)
{
    if (!strstr(text, "${"))
        return text;
    if (!importer->dollar)
        importer->dollar = add_parameter(importer, "dollar", "$");
    struct weir_text escaped = {.memory = importer->arena.memory};
    for (; *text; text++) {
        if (weir_starts_with(text, "${"))
            weir_text_format(&escaped, "${%s}", importer->dollar);
        else
            weir_text_append(&escaped, text, 1);
    }
    return weir_text_keep(&escaped, &importer->arena);
}

/* The text of the string literal that starts here. */
static const char *literal_text(struct importer *importer, const char *literal)
{
    struct weir_expression_result result;
    weir_expression_evaluate(importer->arena.memory, &(struct weir_expression_scope){0},
                             weir_format(&importer->arena, "%.*s", (int)literal_length(literal), literal), NULL,
                             &result, &(struct weir_expression_error){0});
    return weir_text_keep(&result.text, &importer->arena);
}

/* The length of the literal, variable, [name] or other character that starts here. */
static size_t token_length(const char *at)
{
    if (*at == '@')
        return 1 + (at[1] == '[' ? token_length(at + 1) : word_length(at + 1));
    return *at == '"' ? literal_length(at) : MAX(*at == '[' ? bracketed_length(at) : 1, 1);
}

/* Moves past the next variable that the expression mentions, and gives it. NULL at the end. */
static struct variable *next_variable(const struct mention *mention, const char **expression)
{
    struct variable *variable = NULL;
    for (const char *name; **expression && !variable; *expression += token_length(*expression))
        if (variable_at(mention->importer, *expression, &name))
            variable = find_variable(mention, name);
    return variable;
}

/* ---- Paths */

const char *with_slashes(struct importer *importer, const char *path)
{
    char *copy = weir_arena_text(&importer->arena, path);
    for (char *next = copy; next && (next = strchr(next, '\\'));)
        *next = '/';
    return copy ? copy : "";
}

/* The parameter that stands for a Windows path's folder, so that it is rebound once. Moves past that folder. */
static const char *folder_parameter(struct importer *importer, const char **path)
{
    size_t length = strcspn(*path, "$*?");
    while (length > 0 && (*path)[length] != '/')
        length--;
    const char *folder = weir_format(&importer->arena, "%.*s", (int)length, *path);
    char *key = weir_arena_text(&importer->arena, folder);
    for (char *next = key; next && *next; next++)
        *next = (char)tolower((unsigned char)*next);
    const char *parameter = key ? name_table_get(&importer->folders, key) : "";
    if (!parameter)
        name_table_put(&importer->folders, key, parameter = add_parameter(importer, FOLDER_PARAMETER, folder));
    *path += length;
    return parameter;
}

const char *local_path(struct importer *importer, const char *path)
{
    path = with_slashes(importer, path);
    if (!is_windows_path(path) || !path[2])
        return path;
    const char *parameter = folder_parameter(importer, &path);
    return weir_format(&importer->arena, "${%s}%s", parameter, path);
}

/* A variable that goes into a path, and those that go into it, have slashes for backslashes. */
static void mark_as_paths(const struct mention *mention, const char *expression, unsigned depth)
{
    struct importer *importer = mention->importer;
    for (struct variable *variable; depth < MAX_VARIABLES && (variable = next_variable(mention, &expression));) {
        if (variable->is_used_as_path || variable->is_secret)
            continue;
        variable->is_used_as_path = variable->is_path = true;
        struct weir_node *entry = variable->parameter ? value_get(importer->parameters, variable->parameter) : NULL;
        if (entry && entry->text)
            entry->text = with_slashes(importer, entry->text);
        mark_as_paths(&(struct mention){importer, variable->owner, NULL}, variable->sources, depth + 1);
    }
}

void find_path_variables(struct importer *importer)
{
    const struct xml *package = importer->package;
    XML_EACH_BELOW (task, package, "ExpressionTask") {
        const char *assignment = xml_attribute(task, "Expression");
        struct variable *target = next_variable(&(struct mention){importer, task, NULL}, &assignment);
        if (target)
            target->sources = weir_format(&importer->arena, "%s %s", target->sources, assignment);
    }
    XML_EACH_BELOW (property, package, "PropertyExpression") {
        const char *name = xml_attribute(property, "Name"), *kind = xml_setting(property->parent, "CreationName");
        if (is_one_of(name, strlen(name), "Directory|ExcelFilePath|Source|Destination") ||
            (is_word(name, "ConnectionString") && strstr(kind, "FILE")))
            mark_as_paths(&(struct mention){importer, property, NULL}, xml_text(property), 0);
    }
    XML_EACH_BELOW (task, package, "FileSystemData")
        mark_as_paths(&(struct mention){importer, task, NULL},
                      weir_format(&importer->arena, "@[%s] @[%s]", xml_attribute(task, "TaskSourcePath"),
                                  xml_attribute(task, "TaskDestinationPath")),
                      0);
}

/* Passes on to a variable what holds for those that it follows from. */
static void inherit(const struct mention *mention, const char *expression, struct variable *heir, unsigned depth)
{
    struct importer *importer = mention->importer;
    for (const char *at = expression; *at; at += token_length(at))
        heir->is_path |= *at == '"' && at[1] && strchr(":\\", at[2]) && is_windows_path(literal_text(importer, at));
    for (struct variable *variable; depth < MAX_VARIABLES && (variable = next_variable(mention, &expression));) {
        if (*variable->expression && !variable->has_inherited) {
            variable->has_inherited = true;
            inherit(&(struct mention){importer, variable->owner, NULL}, variable->expression, variable, depth + 1);
        }
        heir->is_path |= variable->is_path;
        heir->holds_secret |= variable->is_secret || variable->holds_secret;
    }
}

bool mentions_secret(const struct mention *mention, const char *expression)
{
    struct variable heir = {0};
    inherit(&(struct mention){mention->importer, mention->scope, NULL}, expression, &heir, 0);
    return heir.holds_secret || is_secret("", expression);
}

/* As in SUBSTRING(@[path], 12, 4), which holds only while the folder keeps its length. */
static bool counts_from_start(const char *expression, const char *variable, const char *after)
{
    const char *end = variable;
    while (end > expression && strchr(SPACES "(", end[-1]))
        end--;
    const char *start = end;
    while (start > expression && isalpha((unsigned char)start[-1]))
        start--;
    if (!is_one_of(start, (size_t)(end - start), "SUBSTRING|LEFT") || !take_word(&after, ","))
        return false;
    long first = number_in(after);
    after += strspn(after, SPACES "0123456789");
    return first > 1 || (first == 1 && take_word(&after, ",") && number_in(after) > 0);
}

/* ---- Expressions */

static void add_variable(struct weir_text *text, const struct mention *mention, struct variable *variable)
{
    if (variable && variable->is_fixed)
        weir_text_format(text, "%s%s", is_text_variable(variable) ? "" : variable->type->cast,
                         text_literal(mention->importer, variable->value));
    else
        weir_text_format(text, "@[%s]", use_parameter(mention, variable));
}

static void add_path_literal(struct weir_text *text, struct importer *importer, const char *literal)
{
    const char *path = with_slashes(importer, literal_text(importer, literal));
    const char *parameter = is_windows_path(path) && path[2] ? folder_parameter(importer, &path) : NULL;
    if (parameter)
        weir_text_format(text, "(@[%s] + %s)", parameter, text_literal(importer, path));
    else
        weir_text_add(text, text_literal(importer, path));
}

const char *import_variables(const struct mention *mention, const char *expression, bool is_about_paths)
{
    struct importer *importer = mention->importer;
    struct weir_text text = {.memory = importer->arena.memory};
    struct variable heir = {.is_path = is_about_paths};
    inherit(mention, expression, &heir, 0);
    for (const char *at = expression + strspn(expression, SPACES), *name; *at;) {
        size_t blanks = strspn(at, SPACES), length = blanks ? blanks : token_length(at);
        if (variable_at(importer, at, &name)) {
            struct variable *variable = need_variable(mention, name);
            add_variable(&text, mention, variable);
            if (variable && (variable->is_whole_path || is_windows_path(variable->value)) &&
                counts_from_start(expression, at, at + length))
                remark(importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
                       "It counts characters from the start of the path in %s, which changes with its folder.", name);
        } else if (*at == '"' && heir.is_path && memchr(at, '\\', length)) {
            add_path_literal(&text, importer, at);
        } else if (!blanks || at[length]) {
            weir_text_append(&text, blanks ? " " : at, blanks ? 1 : length);
        }
        at += length;
    }
    return weir_text_keep(&text, &importer->arena);
}

/* If weir does not accept it, the check of the project will tell. */
const char *expression_for(const struct mention *mention, const char *expression, struct variable *target)
{
    struct importer *importer = mention->importer;
    if (target)
        inherit(mention, expression, target, 0);
    const char *text = import_variables(mention, expression, target && target->is_path);
    struct weir_expression_scope scope = parameter_scope(importer);
    struct cast_rules rules = {.locale = locale_of(mention->scope)};
    struct weir_type type = {.kind = WEIR_KIND_COUNT};
    text = with_ssis_casts(importer, &scope, text, rules);
    weir_expression_check(importer->arena.memory, &scope, text, &type, &(struct weir_expression_error){0});
    bool fits = !target || type.kind == WEIR_KIND_COUNT || strcmp(weir_type_label(type).text, target->type->name) == 0;
    return fits ? text : ssis_cast(importer, target->type->cast, text, type, rules);
}

bool import_assignment(const struct mention *mention, const char *assignment, struct weir_node *assignments)
{
    const char *name;
    assignment += strspn(assignment, SPACES);
    size_t length = variable_at(mention->importer, assignment, &name);
    assignment += length;
    if (!length || !take_word(&assignment, "=") || *assignment == '=')
        return false;
    struct variable *target = need_variable(mention, name);
    const char *expression = expression_for(mention, assignment, target);
    put_text(mention->importer, assignments, set_variable(mention, target), expression);
    return true;
}

/* ---- Texts, which are written with ${name} */

/* The end of the term that starts here: a + outside any parentheses, or the end. NULL at a weaker operator. */
static const char *term_end(const char *at)
{
    for (size_t depth = 0; *at && (depth || *at != '+'); at += token_length(at)) {
        depth += (size_t)(*at == '(') - (depth && *at == ')');
        if (!depth && strchr("?<>=&|^-", *at))
            return NULL;
    }
    return at;
}

/* A literal, or a variable that is or is cast to text. NULL for any other term. */
static const char *simple_term(const struct mention *mention, const char *at, const char *end)
{
    struct importer *importer = mention->importer;
    const char *name;
    bool is_cast = take_word(&at, "(DT_WSTR") || take_word(&at, "(DT_STR");
    at += is_cast ? strcspn(at, ")") : 0;
    at += is_cast && *at;
    at += strspn(at, SPACES);
    const char *after = *at ? at + token_length(at) : at;
    if (after + strspn(after, SPACES) != end)
        return NULL;
    if (*at == '"')
        return plain_text(importer, literal_text(importer, at));
    const struct variable *variable = variable_at(importer, at, &name) ? need_variable(mention, name) : NULL;
    bool is_pasted = variable && (is_text_variable(variable) || (is_cast && strcmp(variable->type->name, "int") == 0));
    return is_pasted ? variable_text(mention, name) : NULL;
}

/* The terms from the first that is not simple to the last become one parameter. Without a name for it, gives NULL. */
static const char *import_text(const struct mention *mention, const char *expression, bool is_path, const char *name)
{
    struct importer *importer = mention->importer;
    struct weir_text before = {.memory = importer->arena.memory}, after = before;
    const char *first = NULL, *last = NULL;
    for (const char *at = expression, *end; *at; at = end + (*end == '+')) {
        const char *term = (end = term_end(at)) ? simple_term(mention, at, end) : NULL;
        if (term) {
            weir_text_add(first ? &after : &before, term);
            continue;
        }
        if (!end)
            weir_text_truncate(&before, 0);
        weir_text_truncate(&after, 0);
        first = !end ? expression : first ? first : at;
        last = end = end ? end : at + strlen(at);
    }
    const char *start = weir_text_keep(&before, &importer->arena), *rest = weir_text_keep(&after, &importer->arena);
    if (first && !name)
        return NULL;
    if (first) {
        struct variable made = {.type = &(struct value_type){"text", "(DT_NTEXT)", NULL}, .is_path = is_path};
        const char *middle =
            expression_for(mention, weir_format(&importer->arena, "%.*s", (int)(last - first), first), &made);
        const char *parameter = name_table_get(&importer->formulas, middle);
        if (!parameter) {
            name_table_put(&importer->formulas, middle, parameter = add_parameter(importer, name, ""));
            declare_parameter(importer, parameter, "text", "expression", middle);
        }
        start = weir_format(&importer->arena, "%s${%s}%s", start, parameter, rest);
    }
    return is_path ? local_path(importer, start) : start;
}

const char *joined_text(const struct mention *mention, const char *expression, bool is_path)
{
    return import_text(mention, expression, is_path, NULL);
}

static const char *name_after(struct importer *importer, const struct xml *owner, const char *part)
{
    while (owner && owner->parent && (!*xml_setting(owner, "ObjectName") || *xml_setting(owner, "ObjectName") == '{'))
        owner = owner->parent;
    const char *words = weir_format(&importer->arena, "%s %s", xml_setting(owner, "ObjectName"), part);
    return weir_format(&importer->arena, "%s", plain_name(words, "text").text);
}

/* SQL's placeholders and transactions can be converted only where they are in sight. */
const char *variable_text(const struct mention *mention, const char *name)
{
    struct importer *importer = mention->importer;
    struct variable *variable = need_variable(mention, name);
    if (!variable)
        return "";
    if (variable->is_fixed)
        return plain_text(importer, variable->value);
    if (!(strchr(variable->value, '?') || strcasestr(variable->value, "COMMIT")) || variable->is_set ||
        variable->is_path || *variable->name == '$' || importer->variable_depth >= MAX_VARIABLES ||
        ++importer->copied_variables > WEIR_MAX_COMPONENTS)
        return weir_format(&importer->arena, "${%s}", use_parameter(mention, variable));
    variable->was_copied = true;
    if (!*variable->expression)
        return plain_text(importer, variable->value);
    importer->variable_depth++;
    const char *text = import_text(&(struct mention){importer, variable->owner, mention->item}, variable->expression,
                                   false, name_after(importer, mention->scope, "part"));
    importer->variable_depth--;
    return text;
}

/* ---- Property expressions */

static const char *address_of(struct importer *importer, const struct xml *element)
{
    return weir_format(&importer->arena, "%p", (const void *)element);
}

const char *take_expression(struct importer *importer, const struct xml *owner, const char *property)
{
    const struct xml *expression = xml_named(owner, "PropertyExpression", property);
    if (!expression)
        return NULL;
    name_table_put(&importer->taken, address_of(importer, expression), expression);
    return xml_text(expression);
}

const char *computed_text(const struct mention *mention, const struct xml *owner, const char *property)
{
    struct importer *importer = mention->importer;
    const char *expression = take_expression(importer, owner, property);
    return expression ? import_text(&(struct mention){importer, owner, mention->item}, expression, false,
                                    name_after(importer, owner, property))
                      : NULL;
}

const char *import_path(const struct mention *mention, const struct xml *owner, const char *property, const char *saved)
{
    struct importer *importer = mention->importer;
    const struct mention inner = {importer, owner, mention->item};
    const char *expression = take_expression(importer, owner, property);
    const char *whole =
        !expression && is_word(property, "ExcelFilePath") ? computed_text(mention, owner, "ConnectionString") : NULL;
    if (whole && *connection_setting(importer, whole, "Data Source"))
        return local_path(importer, connection_setting(importer, whole, "Data Source"));
    if (whole)
        remark(importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
               "An expression computed its connection string; here its path is the one that was saved.");
    if (!expression)
        return local_path(importer, plain_text(importer, saved));
    mark_as_paths(&inner, expression, 0);
    return import_text(&inner, expression, true, name_after(importer, owner, "path"));
}

const char *variable_path(const struct mention *mention, const char *name)
{
    mark_as_paths(mention, weir_format(&mention->importer->arena, "@[%s]", name), 0);
    return variable_text(mention, name);
}

const char *as_one_mention(const struct mention *mention, const char *text, const char *part)
{
    struct importer *importer = mention->importer;
    if (!text || !strstr(text, "${") || is_one_mention(text))
        return text;
    return weir_format(&importer->arena, "${%s}",
                       add_parameter(importer, name_after(importer, mention->scope, part), text));
}

void remark_on_property_expressions(const struct mention *mention, const struct xml *owner)
{
    struct importer *importer = mention->importer;
    XML_EACH (expression, owner, "PropertyExpression") {
        const char *name = xml_attribute(expression, "Name");
        if (!name_table_get(&importer->taken, address_of(importer, expression)) &&
            !is_one_of(name, strlen(name), "Description|DelayValidation|LoggingMode|MaxConcurrentExecutables"))
            remark(importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
                   "An expression computed its %s; here that keeps its saved value.", name);
    }
}

/* SSIS's variables and parameters, which become the project's parameters. */
#include "io/db/exact.h"
#include "tools/import/importer.h"

#include <ctype.h>
#include <string.h>

/* A package numbers its types as OLE Automation does, and Project.params as .NET's TypeCode does. */
static const struct {
    long in_package, in_project;
    const char *cast, *type;
} value_types[] = {
    {11, 3, "(DT_BOOL)", "bool"},
    {16, 5, "(DT_I1)", "int"},
    {17, 6, "(DT_UI1)", "int"},
    {2, 7, "(DT_I2)", "int"},
    {3, 9, "(DT_I4)", "int"},
    {19, 10, "(DT_UI4)", "int"},
    {20, 11, "(DT_I8)", "int"},
    {21, 12, "(DT_I8)", "int"},
    {4, 13, "(DT_R8)", "float"},
    {5, 14, "(DT_R8)", "float"},
    {14, 15, "(DT_NUMERIC,28,10)", "decimal(28,10)"},
    {7, 16, "(DT_DBTIMESTAMP)", "timestamp"},
};

static const char *cast_for(const char *code, bool in_project)
{
    for (size_t i = 0; i < WEIR_COUNT(value_types); i++)
        if (number_in(code) == (in_project ? value_types[i].in_project : value_types[i].in_package))
            return value_types[i].cast;
    return "";
}

/* A package saves a date as 1/31/2026 8:00:00 PM, whatever its locale. */
static const char *written_date(struct importer *importer, const char *saved)
{
    long parts[6] = {0};
    const char *next = saved;
    for (size_t i = 0; i < WEIR_COUNT(parts) && isdigit((unsigned char)*next); i++) {
        parts[i] = number_in(next);
        next += strspn(next, "0123456789");
        next += strspn(next, "/: ");
    }
    if (!strchr(saved, '/'))
        return saved;
    if (*next == 'A' || *next == 'P')
        parts[3] = parts[3] % 12 + (*next == 'P' ? 12 : 0);
    return weir_format(&importer->arena, "%04ld-%02ld-%02ld %02ld:%02ld:%02ld", parts[2], parts[0], parts[1], parts[3],
                       parts[4], parts[5]);
}

bool is_secret(const char *name, const char *value)
{
    static const char *const names[] = {"password", "passwd", "pwd", "secret", "token", "apikey", "api_key"};
    static const char *const keys[] = {"password=", "pwd=", "accountkey="};
    for (size_t i = 0; i < WEIR_COUNT(names); i++)
        if (strcasestr(name, names[i]))
            return true;
    for (size_t i = 0; i < WEIR_COUNT(keys); i++)
        if (strcasestr(value, keys[i]))
            return true;
    return false;
}

const char *environment_name(struct importer *importer, const char *wanted)
{
    char *name = weir_arena_format(&importer->arena, "%s%s", isdigit((unsigned char)*wanted) ? "_" : "", wanted);
    for (char *next = name; next && *next; next++)
        *next = isalnum((unsigned char)*next) ? (char)toupper((unsigned char)*next) : (char)'_';
    return name ? name : "";
}

static const char *bare_name(const char *name)
{
    const char *separator = strstr(name, "::");
    return separator ? separator + 2 : name;
}

/* Text declares its type only where it could be taken for a number. NULL if there is none to declare. */
static const char *type_to_declare(const struct variable *variable)
{
    for (size_t i = 0; *variable->value && i < WEIR_COUNT(value_types); i++)
        if (strcmp(variable->cast, value_types[i].cast) == 0)
            return value_types[i].type;
    return looks_like_number(text_cell(variable->value).span) ? "text" : NULL;
}

static const char *add_parameter(struct importer *importer, const struct variable *variable)
{
    const char *name = bare_name(variable->name);
    char *word = weir_arena_format(&importer->arena, "%s%s", isdigit((unsigned char)*name) || !*name ? "_" : "", name);
    if (!word)
        return "";
    for (char *next = word; *next; next++)
        if (!isalnum((unsigned char)*next) && (unsigned char)*next < 0x80)
            *next = '_';
    const char *chosen = word;
    for (unsigned number = 2; weir_node_get(importer->parameters, chosen) && *chosen; number++)
        chosen = weir_format(&importer->arena, "%s_%u", word, number);
    const char *type = type_to_declare(variable);
    struct weir_node *entry = type ? value_in_flow_style(weir_value_map(&importer->arena))
                                   : weir_value_text(&importer->arena, variable->value);
    if (type) {
        put_text(importer, entry, "type", type);
        put_text(importer, entry, "value", variable->value);
    }
    value_put(&importer->arena, importer->parameters, chosen, entry);
    return chosen;
}

static void define(struct importer *importer, struct name_table *table, const char *id, bool sensitive,
                   struct variable settings)
{
    struct variable *variable = keep_copy(importer, &settings, sizeof settings);
    if (!variable)
        return;
    variable->shadowed = name_table_get(table, variable->name);
    name_table_put(table, variable->name, variable);
    if (*id)
        name_table_put(table, id, variable);
    if (strcmp(variable->cast, "(DT_BOOL)") == 0)
        variable->value = is_true(variable->value) ? "true" : "false";
    if (strcmp(variable->cast, "(DT_DBTIMESTAMP)") == 0)
        variable->value = written_date(importer, variable->value);
    if (sensitive || is_secret(variable->name, variable->value) || is_secret("", variable->expression)) {
        variable->is_secret = true;
        variable->value =
            weir_format(&importer->arena, "${env:%s}", environment_name(importer, bare_name(variable->name)));
        variable->expression = "";
        remark(importer, add_item(importer, variable->name, "variable"), WEIR_IMPORT_DIFFERS,
               "It holds a secret, so its value was not copied.");
    }
    /* A secret becomes a parameter only once it is used, or every run would ask for it. */
    if (!*variable->expression && !variable->is_secret)
        variable->parameter = add_parameter(importer, variable);
}

void read_project_parameters(struct importer *importer, const struct xml *parameters)
{
    XML_EACH (parameter, parameters, "Parameter")
        define(
            importer, &importer->project_variables, xml_setting(parameter, "ID"),
            is_true(xml_setting(parameter, "Sensitive")),
            (struct variable){.name = weir_format(&importer->arena, "$Project::%s", xml_attribute(parameter, "Name")),
                              .value = xml_setting(parameter, "Value"),
                              .expression = "",
                              .cast = cast_for(xml_setting(parameter, "DataType"), true)});
}

static const struct xml *enclosing_task(const struct xml *element)
{
    while (element->parent && strcmp(element->tag, "Executable") != 0 && strcmp(element->tag, "EventHandler") != 0)
        element = element->parent;
    return element;
}

/* `names` is one variable, or several parted by commas. */
static void note_assignment(struct importer *importer, const struct xml *where, const char *names)
{
    const struct xml *task = enclosing_task(where);
    struct mention mention = {importer, task, NULL};
    for (size_t length; *names; names += length + (names[length] == ',')) {
        length = strcspn(names, ",");
        struct variable *variable = find_variable(&mention, weir_format(&importer->arena, "%.*s", (int)length, names));
        if (variable)
            variable->set_by = xml_setting(task, "ObjectName");
    }
}

/* For the variable on the left of "@[User::x] = ...". */
static void note_assigned_by(struct importer *importer, const struct xml *where, const char *assignment)
{
    assignment += strspn(assignment, " \t\r\n@[");
    note_assignment(importer, where, text_before(importer, assignment, "]= "));
}

static void find_assignments(struct importer *importer)
{
    const struct xml *package = importer->package;
    XML_EACH_BELOW (binding, package, "ResultBinding")
        note_assignment(importer, binding, xml_attribute(binding, "DtsVariableName"));
    XML_EACH_BELOW (binding, package, "ParameterBinding")
        if (!is_word(xml_attribute(binding, "ParameterDirection"), "Input"))
            note_assignment(importer, binding, xml_attribute(binding, "DtsVariableName"));
    XML_EACH_BELOW (mapping, package, "ForEachVariableMapping")
        note_assignment(importer, mapping, xml_setting(mapping, "VariableName"));
    XML_EACH_BELOW (script, package, "ScriptProject")
        note_assignment(importer, script, xml_attribute(script, "ReadWriteVariables"));
    XML_EACH_BELOW (task, package, "ExpressionTask")
        note_assigned_by(importer, task, xml_attribute(task, "Expression"));
    XML_EACH_BELOW (task, package, "Executable")
        note_assigned_by(importer, task, xml_setting(task, "AssignExpression"));
    XML_EACH_BELOW (component, package, "component") {
        note_assignment(importer, component, xml_property(component, "VariableName"));
        note_assignment(importer, component, xml_property(component, "ReadWriteVariables"));
    }
}

void read_variables(struct importer *importer)
{
    XML_EACH (parameter, importer->package, "PackageParameter")
        define(importer, &importer->variables, xml_setting(parameter, "DTSID"),
               is_true(xml_setting(parameter, "Sensitive")),
               (struct variable){
                   .name = weir_format(&importer->arena, "$Package::%s", xml_setting(parameter, "ObjectName")),
                   .owner = importer->package,
                   .value = xml_setting(parameter, "ParameterValue"),
                   .expression = "",
                   .cast = cast_for(xml_setting(parameter, "DataType"), false)});
    XML_EACH_BELOW (variable, importer->package, "Variable") {
        const struct xml *value = xml_child(variable, "VariableValue");
        const char *space = xml_setting(variable, "Namespace");
        if (!value || strcmp(space, "System") == 0)
            continue;
        bool is_computed = is_true(xml_setting(variable, "EvaluateAsExpression"));
        define(importer, &importer->variables, xml_setting(variable, "DTSID"), false,
               (struct variable){
                   .name = weir_format(&importer->arena, "%s::%s", space, xml_setting(variable, "ObjectName")),
                   .owner = enclosing_task(variable),
                   .value = xml_text(value),
                   .expression = is_computed ? xml_setting(variable, "Expression") : "",
                   .cast = cast_for(xml_attribute(value, "DataType"), false)});
    }
    find_assignments(importer);
}

static struct variable *find_qualified(const struct mention *mention, const char *name)
{
    struct variable *latest = name_table_get(&mention->importer->variables, name);
    for (const struct xml *scope = mention->scope; latest && scope; scope = scope->parent)
        for (struct variable *variable = latest; variable; variable = variable->shadowed)
            if (variable->owner == scope)
                return variable;
    return latest ? latest : name_table_get(&mention->importer->project_variables, name);
}

struct variable *find_variable(const struct mention *mention, const char *name)
{
    static const char *const spaces[] = {"", "User::", "$Package::", "$Project::"};
    struct variable *variable = NULL;
    for (size_t i = 0; *name && !variable && i < WEIR_COUNT(spaces); i++)
        variable = find_qualified(mention, weir_format(&mention->importer->arena, "%s%s", spaces[i], name));
    if (variable || !weir_starts_with(name, "$Project::"))
        return variable;

    struct importer *importer = mention->importer;
    name = weir_format(&importer->arena, "%s", name);
    remark(importer, add_item(importer, name, "parameter"), WEIR_IMPORT_NEEDS_PERSON,
           "No Project.params beside the package defines it; give it a value.");
    define(importer, &importer->project_variables, "", false,
           (struct variable){.name = name, .value = "", .expression = "", .cast = ""});
    return find_qualified(mention, name);
}

static void remark_on_changing_value(const struct mention *mention, const struct variable *variable)
{
    if (variable->is_secret)
        remark(mention->importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
               "It uses the secret %s, whose value was not copied.", variable->name);
    else if (variable->set_by)
        remark(mention->importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
               "It uses %s, which \"%s\" set during the run; here that keeps its saved value.", variable->name,
               variable->set_by);
    else if (strchr(variable->expression, '@') || strcasestr(variable->expression, "DATE("))
        remark(mention->importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
               "It uses %s, which an expression computed; here that keeps its saved value.", variable->name);
}

const char *use_parameter(const struct mention *mention, struct variable *variable)
{
    remark_on_changing_value(mention, variable);
    if (!variable->parameter)
        variable->parameter = add_parameter(mention->importer, variable);
    return variable->parameter;
}

const char *use_saved_value(const struct mention *mention, const char *name)
{
    const struct variable *variable = find_variable(mention, name);
    if (variable)
        remark_on_changing_value(mention, variable);
    return variable && !variable->is_secret ? variable->value : "";
}

void remark_on_property_expressions(const struct mention *mention, const struct xml *owner, const char *handled)
{
    XML_EACH (expression, owner, "PropertyExpression")
        if (strcmp(xml_attribute(expression, "Name"), handled) != 0)
            remark(mention->importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
                   "An expression computed its %s; here that keeps its saved value.",
                   xml_attribute(expression, "Name"));
}

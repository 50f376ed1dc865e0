/* SSIS's variables and parameters, which become the project's parameters. A variable gets one when it is first used. */
#include "io/db/exact.h"
#include "project/windows_path.h"
#include "tools/import/expression.h"

#include <ctype.h>
#include <string.h>

/* A package numbers its types as OLE Automation does, and Project.params as .NET's TypeCode does. */
static const struct {
    long in_package, in_project;
    struct value_type type;
} value_types[] = {
    {8, 18, {"text", "(DT_NTEXT)", "nvarchar(max)"}},
    {11, 3, {"bool", "(DT_BOOL)", "bit"}},
    {16, 5, {"int", "(DT_I1)", "smallint"}},
    {17, 6, {"int", "(DT_UI1)", "tinyint"}},
    {2, 7, {"int", "(DT_I2)", "smallint"}},
    {3, 9, {"int", "(DT_I4)", "int"}},
    {19, 10, {"int", "(DT_UI4)", "bigint"}},
    {20, 11, {"int", "(DT_I8)", "bigint"}},
    {21, 12, {"int", "(DT_I8)", "bigint"}},
    {4, 13, {"float", "(DT_R8)", "float"}},
    {5, 14, {"float", "(DT_R8)", "float"}},
    {14, 15, {"decimal(28,10)", "(DT_NUMERIC,28,10)", "decimal(28,10)"}},
    {7, 16, {"timestamp", "(DT_DBTIMESTAMP)", "datetime"}},
};

static const struct value_type *type_for(const char *code, bool in_project)
{
    for (size_t i = 0; i < WEIR_COUNT(value_types); i++)
        if (number_in(code) == (in_project ? value_types[i].in_project : value_types[i].in_package))
            return &value_types[i].type;
    return &value_types[0].type;
}

bool is_text_variable(const struct variable *variable)
{
    return variable->type == &value_types[0].type;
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

const char *written_value(struct importer *importer, const struct value_type *type, const char *saved)
{
    bool is_date = strcmp(type->name, "timestamp") == 0;
    if (strcmp(type->name, "bool") == 0)
        return is_true(saved) ? "true" : "false";
    if (!*saved && type != &value_types[0].type)
        return is_date ? "1899-12-30 00:00:00" : "0";
    return is_date ? written_date(importer, saved) : saved;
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

/* ---- Parameters */

const char *add_parameter(struct importer *importer, const char *wanted, const char *value)
{
    char *word =
        weir_arena_format(&importer->arena, "%s%s", isdigit((unsigned char)*wanted) || !*wanted ? "_" : "", wanted);
    if (!word)
        return "";
    for (char *next = word; *next; next++)
        if (!isalnum((unsigned char)*next) && (unsigned char)*next < 0x80)
            *next = '_';
    const char *chosen = word;
    for (unsigned number = 2; weir_node_get(importer->parameters, chosen) && *chosen; number++)
        chosen = weir_format(&importer->arena, "%s_%u", word, number);
    put_text(importer, importer->parameters, chosen, value);
    return chosen;
}

void declare_parameter(struct importer *importer, const char *name, const char *type, const char *key, const char *text)
{
    struct weir_node *entry = weir_value_map(&importer->arena);
    put_text(importer, entry, "type", type);
    put_text(importer, entry, key, text);
    value_put(&importer->arena, importer->parameters, name, entry);
}

/* Text declares its type only where it could be taken for a number. */
static void write_parameter(struct importer *importer, struct variable *variable)
{
    const struct mention mention = {importer, variable->owner, NULL};
    const char *value = variable->is_secret          ? variable->value
                        : !*variable->expression     ? plain_text(importer, variable->value)
                        : is_text_variable(variable) ? joined_text(&mention, variable->expression, variable->is_path)
                                                     : NULL;
    if (value && variable->is_path && !*variable->expression)
        value = with_slashes(importer, value);
    if (!value)
        declare_parameter(importer, variable->parameter, variable->type->name, "expression",
                          expression_for(&(struct mention){importer, variable->owner, variable->item},
                                         variable->expression, variable));
    else if (is_text_variable(variable) && *value && !variable->is_set && !looks_like_number(text_cell(value).span))
        put_text(importer, importer->parameters, variable->parameter, value);
    else
        declare_parameter(importer, variable->parameter, variable->type->name, "value", value);
}

const char *use_parameter(const struct mention *mention, struct variable *variable)
{
    struct importer *importer = mention->importer;
    if (!variable)
        return "";
    if (variable->is_secret)
        remark(importer, mention->item, WEIR_IMPORT_TO_SET_UP, "It uses the secret %s, which now comes from %s.",
               variable->name, variable->value);
    if (variable->parameter)
        return variable->parameter;
    variable->parameter = add_parameter(importer, bare_name(variable->name), "");
    variable->item = mention->item;
    if (++importer->variable_depth > MAX_VARIABLES)
        remark(importer, mention->item, WEIR_IMPORT_NEEDS_PERSON, "Its variables follow from others more than %d deep.",
               MAX_VARIABLES);
    else
        write_parameter(importer, variable);
    importer->variable_depth--;
    return variable->parameter;
}

const char *set_variable(const struct mention *mention, struct variable *variable)
{
    struct importer *importer = mention->importer;
    importer->assignments++;
    if (!variable)
        return "";
    /* In SSIS too, the expression wins. */
    if (*variable->expression || variable->is_fixed) {
        const char *unused =
            add_parameter(importer, weir_format(&importer->arena, "%s_unused", bare_name(variable->name)), "");
        declare_parameter(importer, unused, variable->type->name, "value", written_value(importer, variable->type, ""));
        return unused;
    }
    if (variable->was_copied)
        remark(importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
               "It sets %s, but an earlier task's SQL is the value that this was saved with.", variable->name);
    variable->is_set = true;
    use_parameter(mention, variable);
    write_parameter(importer, variable);
    return variable->parameter;
}

struct weir_expression_scope parameter_scope(struct importer *importer)
{
    const struct weir_node *given = importer->parameters;
    /* One list serves all calls, and grows by doubling. */
    if (importer->scope_room < given->count) {
        importer->scope = WEIR_ARENA_NEW(&importer->arena, struct weir_parameter, 2 * given->count);
        importer->scope_room = importer->scope ? 2 * given->count : 0;
    }
    size_t count = importer->scope ? given->count : 0;
    for (size_t i = 0; i < count; i++) {
        const char *type = weir_node_text(&given->items[i], "type");
        struct weir_parameter *parameter = &importer->scope[i];
        *parameter = (struct weir_parameter){
            .name = given->items[i].key, .value = "", .is_typed = true, .is_null = true, .is_pending = true};
        weir_type_parse(type ? type : "text", &parameter->type, &(struct weir_error){0});
    }
    return (struct weir_expression_scope){.parameters = importer->scope, .parameter_count = count};
}

/* ---- Reading them */

static struct variable *define(struct importer *importer, struct name_table *table, const char *id, bool sensitive,
                               struct variable settings)
{
    struct variable *variable = keep_copy(importer, &settings, sizeof settings);
    if (!variable)
        return NULL;
    variable->shadowed = name_table_get(table, variable->name);
    name_table_put(table, variable->name, variable);
    if (*id)
        name_table_put(table, id, variable);
    variable->expression = variable->expression ? variable->expression : "";
    variable->sources = variable->expression;
    variable->value = written_value(importer, variable->type, variable->value);
    variable->is_path = is_windows_path(variable->value) && !*variable->expression;
    bool may_hold_secret = is_text_variable(variable) && *variable->value && !*variable->expression;
    if (sensitive || (may_hold_secret && is_secret(variable->name, variable->value)) ||
        is_secret("", variable->expression)) {
        variable->is_secret = true;
        variable->value =
            weir_format(&importer->arena, "${env:%s}", environment_name(importer, bare_name(variable->name)));
        variable->expression = "";
    }
    return variable;
}

/* A secret becomes a parameter only once it is used, or every run would ask for it. */
static void offer_parameter(struct importer *importer, struct variable *variable)
{
    if (variable && !variable->is_secret)
        use_parameter(&(struct mention){.importer = importer}, variable);
}

void read_project_parameters(struct importer *importer, const struct xml *parameters)
{
    XML_EACH (parameter, parameters, "Parameter") {
        struct variable settings = {.name =
                                        weir_format(&importer->arena, "$Project::%s", xml_attribute(parameter, "Name")),
                                    .value = xml_setting(parameter, "Value"),
                                    .type = type_for(xml_setting(parameter, "DataType"), true)};
        offer_parameter(importer, define(importer, &importer->project_variables, xml_setting(parameter, "ID"),
                                         is_true(xml_setting(parameter, "Sensitive")), settings));
    }
}

static const struct xml *enclosing_task(const struct xml *element)
{
    while (element->parent && strcmp(element->tag, "Executable") != 0 && strcmp(element->tag, "EventHandler") != 0)
        element = element->parent;
    return element;
}

static void read_variable(struct importer *importer, const struct xml *xml)
{
    static const struct known_settings known = {
        "ObjectName|Namespace|Expression|EvaluateAsExpression|ParameterValue|DataType|Sensitive",
        "DTSID|CreationName|Description|IncludeInDebugDump|RaiseChangedEvent|ReadOnly|Required"};
    struct package *package = importer->current;
    const struct xml *value = xml_child(xml, "VariableValue");
    const char *space = value ? xml_setting(xml, "Namespace") : "$Package";
    if (strcmp(space, "System") == 0)
        return;
    struct variable *variable = define(
        importer, &package->variables, xml_setting(xml, "DTSID"), is_true(xml_setting(xml, "Sensitive")),
        (struct variable){
            .name = weir_format(&importer->arena, "%s::%s", space, xml_setting(xml, "ObjectName")),
            .owner = enclosing_task(xml),
            .earlier = package->latest_variable,
            .value = value ? xml_text(value) : xml_setting(xml, "ParameterValue"),
            .expression = is_true(xml_setting(xml, "EvaluateAsExpression")) ? xml_setting(xml, "Expression") : "",
            .type = type_for(value ? xml_attribute(value, "DataType") : xml_setting(xml, "DataType"), false)});
    if (!variable)
        return;
    package->latest_variable = variable;
    if (!value)
        offer_parameter(importer, variable);
    struct mention mention = {importer, xml, add_item(importer, variable->name, "variable")};
    account_for_settings(&mention, xml, &known, 1);
    drop_if_unremarked(importer, mention.item);
}

void read_variables(struct importer *importer)
{
    XML_EACH (parameter, importer->package, "PackageParameter")
        read_variable(importer, parameter);
    XML_EACH_BELOW (variable, importer->package, "Variable")
        read_variable(importer, variable);
    find_path_variables(importer);
}

/* ---- Finding one */

/* The name of one that weir has, or else NULL. A package's container began when the run did. */
static const char *system_counterpart(const struct mention *mention, const char *name)
{
    const char *bare = bare_name(name);
    if (is_word(bare, "ContainerStartTime") && (!mention->scope || !enclosing_task(mention->scope)->parent))
        return "System::StartTime";
    if (is_word(bare, "EventHandlerStartTime"))
        return "System::Now";
    return is_one_of(
               bare, strlen(bare),
               "StartTime|ContainerStartTime|ExecutionInstanceGUID|MachineName|UserName|ErrorDescription|SourceName")
               ? name
               : NULL;
}

static struct variable *system_variable(const struct mention *mention, const char *name)
{
    /* Each has its type, and the setting that holds it or else its value. */
    static const struct {
        const char *names, *type, *setting, *value;
        bool is_made_up;
    } fixed[] = {
        {"PackageName|TaskName", "8", "ObjectName", "", false},
        {"PackageID|TaskID", "8", "DTSID", "", false},
        {"VersionGUID|VersionComments|CreatorName|CreatorComputerName", "8", NULL, "", false},
        {"VersionMajor", "3", NULL, "1", false},
        {"VersionMinor|VersionBuild|LocaleID", "3", NULL, "0", false},
        {"CreationDate", "7", NULL, "", false},
        {"InteractiveMode|OfflineMode", "11", NULL, "", false},
        {"ServerExecutionID", "20", NULL, "0", true},
        {"ErrorCode", "3", NULL, "-1", true},
        {"SourceID|SourceDescription|SourceParentGUID|ParentContainerGUID|ProductVersion", "8", NULL, "", true}};
    struct importer *importer = mention->importer;
    const char *bare = bare_name(name), *counterpart = system_counterpart(mention, name);
    struct variable made = {.name = name, .parameter = counterpart, .value = "", .is_fixed = !counterpart};
    made.type = type_for(strstr(name, "StartTime") ? "7" : "8", false);
    bool is_known = counterpart, is_of_task = weir_starts_with(bare, "Task") && mention->scope;
    for (size_t i = 0; !is_known && i < WEIR_COUNT(fixed); i++) {
        if (!(is_known = is_one_of(bare, strlen(bare), fixed[i].names)))
            continue;
        const char *saved = xml_setting(is_of_task ? enclosing_task(mention->scope) : importer->package,
                                        fixed[i].setting ? fixed[i].setting : bare);
        made.type = type_for(fixed[i].type, false);
        made.value = *saved ? saved : fixed[i].value;
        if (fixed[i].is_made_up)
            remark(importer, mention->item, WEIR_IMPORT_DIFFERS, "weir has no %s, so it is always %s.", name,
                   *made.value ? made.value : "empty");
    }
    struct name_table *table = &importer->current->system_variables;
    struct variable *earlier = name_table_get(table, name);
    if (!is_known || (earlier && !counterpart && !is_of_task))
        return earlier;
    return define(importer, table, "", false, made);
}

static struct variable *find_qualified(const struct mention *mention, const char *name)
{
    struct importer *importer = mention->importer;
    if (weir_starts_with(name, "System::"))
        return system_variable(mention, name);
    struct variable *latest = name_table_get(&importer->current->variables, name);
    for (const struct xml *scope = mention->scope; latest && scope && *name != '{'; scope = scope->parent)
        for (struct variable *variable = latest; variable; variable = variable->shadowed)
            if (variable->owner == scope)
                return variable;
    return latest ? latest : name_table_get(&importer->project_variables, name);
}

struct variable *find_variable(const struct mention *mention, const char *name)
{
    static const char *const spaces[] = {"", "User::", "$Package::", "$Project::", "System::"};
    struct importer *importer = mention->importer;
    struct variable *variable = NULL;
    for (size_t i = 0; *name && !variable && i < WEIR_COUNT(spaces); i++)
        variable = find_qualified(mention, weir_format(&importer->arena, "%s%s", spaces[i], name));
    /* Outside expressions, packages spell a name in any case. */
    for (struct variable *other = importer->current->latest_variable; other && !variable; other = other->earlier)
        if (is_word(other->name, name))
            variable = find_qualified(mention, other->name);
    if (variable || !weir_starts_with(name, "$Project::"))
        return variable;
    name = weir_format(&importer->arena, "%s", name);
    remark(importer, add_item(importer, name, "parameter"), WEIR_IMPORT_NEEDS_PERSON,
           "No Project.params beside the package defines it; give it a value.");
    return define(importer, &importer->project_variables, "", false,
                  (struct variable){.name = name, .value = "", .type = type_for("", true)});
}

struct variable *need_variable(const struct mention *mention, const char *name)
{
    struct importer *importer = mention->importer;
    struct variable *variable = find_variable(mention, name);
    if (variable)
        return variable;
    remark(importer, mention->item, WEIR_IMPORT_NEEDS_PERSON,
           "It uses %s, which neither the package nor weir defines; here that starts empty.", name);
    return define(
        importer, &importer->current->variables, "", false,
        (struct variable){.name = weir_format(&importer->arena, "%s", name), .value = "", .type = type_for("", false)});
}

#include "tools/import/expression.h"

#include "base/host.h"
#include "data/expr/lexer.h"
#include "tools/import/conversion.h"
#include "tools/import/locales.h"
#include "weir/expression.h"
#include "weir/plan.h"

#include <ctype.h>
#include <string.h>

/* Rewriting casts takes a call for each that is nested. A longer expression keeps its casts, which refuse long text. */
#define LONGEST_TO_CUT 20000

struct expression_import {
    struct conversion *conversion;
    const struct stream *stream;
    struct weir_text text;
    unsigned variables, kinds_used;
};

const char *expression_name(struct importer *importer, const char *name)
{
    struct weir_text text = {.memory = importer->arena.memory};
    weir_expression_add_name(&text, name);
    return weir_text_keep(&text, &importer->arena);
}

const char *text_literal(struct importer *importer, const char *text)
{
    struct weir_text literal = {.memory = importer->arena.memory};
    weir_text_add(&literal, "\"");
    for (; *text; text++) {
        const char *special = "\"\\\t\r\n", *found = strchr(special, *text);
        if (found)
            weir_text_format(&literal, "\\%c", "\"\\trn"[found - special]);
        else
            weir_text_append(&literal, text, 1);
    }
    weir_text_add(&literal, "\"");
    return weir_text_keep(&literal, &importer->arena);
}

size_t literal_length(const char *expression)
{
    return string_length(expression) ? string_length(expression) : strlen(expression);
}

size_t variable_at(struct importer *importer, const char *expression, const char **name)
{
    if (*expression != '@')
        return 0;
    bool bracketed = expression[1] == '[';
    size_t length = bracketed ? strcspn(expression + 2, "]") : word_length(expression + 1);
    *name = weir_format(&importer->arena, "%.*s", (int)length, expression + 1 + bracketed);
    return bracketed ? 2 + length + (expression[2 + length] == ']') : 1 + length;
}

static void translate(struct expression_import *translation, const char *expression);

const char *system_variable_text(struct conversion *conversion, const char *name)
{
    static const char *const settings[][2] = {
        {"System::PackageName", "ObjectName"},  {"System::PackageID", "DTSID"},
        {"System::VersionGUID", "VersionGUID"}, {"System::CreatorName", "CreatorName"},
        {"System::TaskName", "ObjectName"},     {"System::TaskID", "DTSID"}};
    for (size_t i = 0; i < WEIR_COUNT(settings); i++) {
        if (strcmp(name, settings[i][0]) != 0)
            continue;
        const struct xml *owner = strstr(name, "Task") ? conversion->pipeline->task : conversion->importer->package;
        return text_literal(conversion->importer, xml_setting(owner, settings[i][1]));
    }
    return weir_format(conversion->arena, "@[%s]", name);
}

static void add_variable(struct expression_import *translation, const char *name)
{
    struct conversion *conversion = translation->conversion;
    struct variable *variable = find_variable(&conversion->mention, name);
    const struct imported_column *file_name = variable ? find_column(translation->stream, variable->name) : NULL;
    if (!variable) {
        weir_text_add(&translation->text, system_variable_text(conversion, name));
    } else if (file_name) {
        weir_expression_add_name(&translation->text, file_name->name);
        DIFFERS(conversion, "%s is now the path that the source read the row from.", variable->name);
    } else if (!*variable->expression) {
        const char *parameter = use_parameter(&conversion->mention, variable);
        weir_text_format(&translation->text, "%s@[%s]", variable->cast, parameter);
    } else if (++translation->variables > MAX_VARIABLES) {
        give_up(conversion, "the variable %s is computed from itself", variable->name);
    } else {
        weir_text_format(&translation->text, "%s(", variable->cast);
        translate(translation, variable->expression);
        weir_text_add(&translation->text, ")");
    }
}

/* What a DT_DATE is in SSIS, and so what a cast to a number gives. */
#define DAYS_SINCE_1899 "(DATEDIFF(\"ss\",(DT_DBTIMESTAMP)\"1899-12-30\",%s) / 86400.0)"

static bool ends_in_number_cast(const struct weir_text *text)
{
    const char *cast = strrchr(weir_text_string(text), '(');
    return cast && is_one_of(cast, strlen(cast), "(DT_I4)|(DT_I8)|(DT_UI4)|(DT_UI8)|(DT_R4)|(DT_R8)");
}

/* Reads #{id} or #12. An id may hold braces, but ends with the bracket after its column's name. */
static size_t add_column_by_id(struct expression_import *translation, const char *expression)
{
    struct conversion *conversion = translation->conversion;
    bool braced = expression[1] == '{';
    const char *start = expression + 1 + braced, *end = braced ? strstr(start, "]}") : NULL;
    size_t length = end ? (size_t)(end + 1 - start) : braced ? strcspn(start, "}") : strspn(start, "0123456789");
    const char *lineage = weir_format(conversion->arena, "%.*s", (int)length, start);
    struct imported_column column = need_column(conversion, translation->stream, lineage);
    const char *name = expression_name(conversion->importer, column.name);
    translation->kinds_used |= 1U << column.type.kind;
    if (column.type.kind == WEIR_TIMESTAMP && ends_in_number_cast(&translation->text))
        weir_text_format(&translation->text, DAYS_SINCE_1899, name);
    else
        weir_text_add(&translation->text, name);
    return (size_t)(start - expression) + length + (braced && start[length]);
}

/* A saved function's name is in brackets, and a column's may follow its component's: [LEN](x), [Source].[Name]. */
static size_t add_bracketed(struct expression_import *translation, const char *expression)
{
    size_t inner = strcspn(expression + 1, "]"), length = 1 + inner + (expression[1 + inner] == ']');
    if (expression[length] == '.')
        return length + 1;
    if (expression[length] == '(')
        weir_text_append(&translation->text, expression + 1, inner);
    else
        weir_text_append(&translation->text, expression, length);
    return length;
}

static void translate(struct expression_import *translation, const char *expression)
{
    while (*expression) {
        const char *name;
        size_t length = variable_at(translation->conversion->importer, expression, &name);
        if (length) {
            add_variable(translation, name);
        } else if (*expression == '#') {
            length = add_column_by_id(translation, expression);
        } else if (*expression == '[') {
            length = add_bracketed(translation, expression);
        } else if ((length = strspn(expression, " \t\r\n"))) {
            weir_text_add(&translation->text, translation->text.length && expression[length] ? " " : "");
        } else {
            length = *expression == '"' ? literal_length(expression) : 1;
            weir_text_append(&translation->text, expression, length);
        }
        expression += length;
    }
}

/* Gives up on an expression that weir does not accept. */
static struct weir_type expression_type(struct conversion *conversion, const struct stream *stream, const char *text)
{
    const struct weir_node *given = conversion->importer->parameters;
    struct weir_schema schema = {.fields = WEIR_ARENA_NEW(conversion->arena, struct weir_field, stream->count),
                                 .count = stream->count};
    struct weir_parameter *parameters = WEIR_ARENA_NEW(conversion->arena, struct weir_parameter, given->count);
    struct weir_type type = {0};
    if (!schema.fields || !parameters)
        return type;
    for (size_t i = 0; i < stream->count; i++)
        schema.fields[i] = (struct weir_field){stream->columns[i].name, stream->columns[i].type};
    for (size_t i = 0; i < given->count; i++)
        parameters[i] =
            (struct weir_parameter){.name = given->items[i].key, .value = weir_parameter_written(&given->items[i])};
    struct weir_expression_scope scope = {.schema = &schema, .parameters = parameters, .parameter_count = given->count};
    struct weir_expression_error error = {0};
    if (!weir_expression_check(conversion->arena->memory, &scope, text, &type, &error)) {
        conversion->arena->exhausted |= !error.cause.message[0];
        give_up(conversion, "weir does not accept the expression %s: %s", text, error.cause.message);
    }
    return type;
}

/* The length of the literal, [name], word or other character that starts here, or of a whole (group). */
static size_t piece_length(const char *expression)
{
    size_t length = 0, depth = 0;
    do {
        const char *at = expression + length;
        size_t digits = strspn(at, "0123456789");
        depth += (size_t)(*at == '(') - (depth && *at == ')');
        length += *at == '"' ? literal_length(at)
                             : MAX(*at == '[' ? bracketed_length(at) : digits + word_length(at + digits), 1);
    } while (depth && expression[length]);
    return length;
}

static bool is_one_term(const char *expression)
{
    return !*expression || !expression[piece_length(expression)];
}

/* What a cast applies to: further casts and signs, and then a value or a call. */
static size_t operand_length(const char *expression)
{
    size_t length = 0;
    while (expression[length] && (strchr(" -!~@", expression[length]) || strncmp(expression + length, "(DT_", 4) == 0))
        length += piece_length(expression + length);
    if (expression[length])
        length += piece_length(expression + length);
    while (expression[length] == '(' || expression[length] == '.' || isdigit((unsigned char)expression[length]))
        length += piece_length(expression + length);
    return length;
}

/* Where truncation was ignored, (DT_WSTR,5)x cut x, and weir's cast never does. So it becomes LEFT((DT_NTEXT)x,5). */
static void add_with_cuts(struct weir_text *text, const char *expression, const char *end)
{
    while (expression < end) {
        bool is_cast = strncmp(expression, "(DT_WSTR,", 9) == 0 || strncmp(expression, "(DT_STR,", 8) == 0;
        size_t length = *expression == '(' && !is_cast ? 1 : piece_length(expression);
        if (is_cast) {
            const char *operand = expression + length;
            length += operand_length(operand);
            weir_text_add(text, "LEFT((DT_NTEXT)");
            add_with_cuts(text, operand, expression + length);
            weir_text_format(text, ",%ld)", number_in(strchr(expression, ',') + 1));
        } else {
            length += is_one_of(expression, length, "NULL") && expression[length] == '('
                          ? piece_length(expression + length)
                          : 0;
            weir_text_append(text, expression, length);
        }
        expression += length;
    }
}

/* Before 2012, an input column does not repeat its type. */
static const struct xml *typed_column(const struct conversion *conversion, const struct xml *column)
{
    const struct xml *origin = element_with_id(conversion, lineage_of(column));
    return *xml_attribute(column, "cachedDataType") || !origin ? column : origin;
}

/* An overflow that failed the package need not fail the flow, but one that was redirected or ignored must still be. */
static bool handles_overflow(struct conversion *conversion, const struct xml *column)
{
    const char *cast = cast_to(conversion->importer, typed_column(conversion, column));
    const char *disposition = xml_attribute(column, "errorRowDisposition");
    return is_one_of(cast, strlen(cast), "(DT_I1)|(DT_I2)|(DT_I4)|(DT_UI1)|(DT_UI2)|(DT_UI4)") &&
           is_one_of(disposition, strlen(disposition), "RedirectRow|IgnoreFailure");
}

const char *fit_to_column(struct conversion *conversion, const char *expression, struct weir_type type,
                          const struct xml *column)
{
    const struct xml *typed = typed_column(conversion, column);
    const char *truncation = xml_attribute(column, "truncationRowDisposition");
    long length = number_in(xml_either(typed, "length", "cachedLength"));
    bool is_limited = type_of(typed).kind == WEIR_TEXT && length > 0;
    bool cuts = is_limited && is_word(truncation, "IgnoreFailure");
    if (!weir_types_equal(type, type_of(typed)) || (is_limited && is_word(truncation, "RedirectRow")) ||
        handles_overflow(conversion, column))
        expression = weir_format(conversion->arena, is_one_term(expression) ? "%s%s" : "%s(%s)",
                                 cuts ? "(DT_NTEXT)" : cast_to(conversion->importer, typed), expression);
    return cuts ? weir_format(conversion->arena, "LEFT(%s,%ld)", expression, length) : expression;
}

const char *import_expression(struct conversion *conversion, const struct xml *owner, const struct stream *stream)
{
    struct expression_import translation = {
        .conversion = conversion, .stream = stream, .text.memory = conversion->arena->memory};
    const char *saved = xml_property(owner, "Expression");
    translate(&translation, *saved ? saved : xml_property(owner, "FriendlyExpression"));
    const char *text = weir_text_keep(&translation.text, conversion->arena);
    if (strlen(text) <= LONGEST_TO_CUT && is_word(xml_attribute(owner, "truncationRowDisposition"), "IgnoreFailure")) {
        struct weir_text cutting = {.memory = conversion->arena->memory};
        add_with_cuts(&cutting, text, text + strlen(text));
        text = weir_text_keep(&cutting, conversion->arena);
    }
    struct weir_type type = expression_type(conversion, stream, text);
    if (strcmp(owner->tag, "output") != 0)
        text = fit_to_column(conversion, text, type, owner);
    remark_on_casts(conversion, text, translation.kinds_used);
    return text;
}

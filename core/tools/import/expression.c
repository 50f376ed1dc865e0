#include "tools/import/expression.h"

#include "base/host.h"
#include "data/expr/lexer.h"
#include "tools/import/casts.h"
#include "tools/import/conversion.h"
#include "tools/import/locales.h"
#include "weir/expression.h"
#include "weir/plan.h"

#include <string.h>

struct expression_import {
    struct conversion *conversion;
    const struct stream *stream;
    struct weir_text text;
    const char *stand_in; /* a column that it uses, whose value is not SSIS's */
    bool uses_file_name;
};

const char *expression_name(struct importer *importer, const char *name)
{
    struct weir_text text = {.memory = importer->arena.memory};
    weir_expression_add_name(&text, name);
    return weir_text_keep(&text, &importer->arena);
}

const char *column_value(struct conversion *conversion, const char *lineage, const char *name)
{
    bool is_guid = is_word(xml_attribute(element_with_id(conversion, lineage), "dataType"), "guid");
    return weir_format(conversion->arena, "%s%s", is_guid ? "(DT_GUID)" : "",
                       expression_name(conversion->importer, name));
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

static bool is_file_name(const struct xml *column)
{
    const struct xml *component = column;
    while (component && strcmp(component->tag, "component") != 0)
        component = component->parent;
    return component && is_word(xml_property(component, "FileNameColumnName"), xml_attribute(column, "name"));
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
    translation->uses_file_name |= is_file_name(element_with_id(conversion, lineage));
    weir_text_add(&translation->text, column_value(conversion, lineage, column.name));
    if (is_stand_in(conversion, lineage))
        translation->stand_in = column.name;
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
            weir_text_append(&translation->text, expression, length);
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

static struct weir_expression_scope scope_of(struct conversion *conversion, const struct stream *stream)
{
    struct weir_expression_scope scope = parameter_scope(conversion->importer);
    struct weir_schema *schema = WEIR_ARENA_NEW(conversion->arena, struct weir_schema, 1);
    struct weir_field *fields = WEIR_ARENA_NEW(conversion->arena, struct weir_field, stream->count);
    if (!schema || !fields)
        return scope;
    *schema = (struct weir_schema){.fields = fields, .count = stream->count};
    for (size_t i = 0; i < stream->count; i++)
        fields[i] = (struct weir_field){stream->columns[i].name, stream->columns[i].type};
    scope.schema = schema;
    return scope;
}

static struct cast_rules cast_rules_of(const struct conversion *conversion, const struct xml *owner)
{
    return (struct cast_rules){locale_of(conversion->xml),
                               disposition_of(owner, "truncationRowDisposition") == IGNORES};
}

/* Before 2012, an input column does not repeat its type. */
static const struct xml *typed_column(const struct conversion *conversion, const struct xml *column)
{
    const struct xml *origin = element_with_id(conversion, lineage_of(column));
    return *xml_attribute(column, "cachedDataType") || !origin ? column : origin;
}

const char *cast_to_column(struct conversion *conversion, const char *expression, struct weir_type type,
                           const struct xml *column)
{
    return ssis_cast(conversion->importer, cast_to(conversion->importer, typed_column(conversion, column)), expression,
                     type, cast_rules_of(conversion, column));
}

/* A new column's length and range come from its expression, so they are checked only where a failure was handled. */
static bool needs_cast(struct conversion *conversion, struct weir_type type, const struct xml *column)
{
    const struct xml *typed = typed_column(conversion, column);
    const char *cast = cast_to(conversion->importer, typed);
    unsigned errors = disposition_of(column, "errorRowDisposition"),
             truncation = disposition_of(column, "truncationRowDisposition");
    if (!weir_types_equal(type, type_of(typed)))
        return true;
    if (weir_starts_with(cast, "(DT_WSTR"))
        return truncation > FAILS ||
               (truncation == FAILS && errors == FAILS && strcmp(column->tag, "inputColumn") == 0);
    return errors > FAILS && is_one_of(cast, strlen(cast), "(DT_I1)|(DT_I2)|(DT_I4)|(DT_UI1)|(DT_UI2)|(DT_UI4)");
}

const char *import_expression(struct conversion *conversion, const struct xml *owner, const struct stream *stream)
{
    struct expression_import translation = {
        .conversion = conversion, .stream = stream, .text.memory = conversion->arena->memory};
    const char *saved = xml_property(owner, "Expression");
    translate(&translation, *saved ? saved : xml_property(owner, "FriendlyExpression"));
    const char *text = import_variables(&conversion->mention, weir_text_keep(&translation.text, conversion->arena),
                                        translation.uses_file_name);
    bool is_condition = strcmp(owner->tag, "output") == 0;
    if (translation.stand_in && (is_condition || strpbrk(text, "=<>")))
        remark_on_stand_in(conversion, translation.stand_in);
    else if (translation.stand_in)
        mark_stand_in(conversion, lineage_of(owner));

    struct weir_expression_scope scope = scope_of(conversion, stream);
    struct weir_expression_error error = {0};
    struct weir_type type = {0};
    text = with_ssis_casts(conversion->importer, &scope, text, cast_rules_of(conversion, owner));
    if (!weir_expression_check(conversion->arena->memory, &scope, text, &type, &error) && !error.in_row) {
        conversion->arena->exhausted |= !error.cause.message[0];
        give_up(conversion, "weir does not accept the expression %s: %s", text, error.cause.message);
    }
    return !is_condition && needs_cast(conversion, type, owner) ? cast_to_column(conversion, text, type, owner) : text;
}

void set_cast_locale(struct conversion *conversion, struct weir_node *component, const struct weir_node *expressions)
{
    unsigned kinds = 0, kinds_used = 0;
    for (size_t i = 0; expressions && i < expressions->count; i++)
        kinds |= kinds_cast_to(expressions->items[i].text);
    set_locale(conversion->importer, component, locale_of(conversion->xml), kinds);
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn")
        kinds_used |= 1U << type_of(typed_column(conversion, column)).kind;
    if (kinds & 1U << WEIR_TEXT && kinds_used & (1U << WEIR_DECIMAL | 1U << WEIR_FLOAT | 1U << WEIR_TIMESTAMP))
        DIFFERS(conversion, TEXT_FORMS_DIFFER);
}

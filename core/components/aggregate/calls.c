#include "components/aggregate/calls.h"

#include "data/values/decimal.h"
#include "data/values/parse.h"
#include "sql/translation.h"

#include <ctype.h>

extern const struct component_def derived_column_component;

/* An average has at least this many digits after the point, as far as 38 digits leave room. */
enum { AVERAGE_SCALE = 6 };
/* An argument that is written in more than this is named after its output column. */
enum { ARGUMENT_NAME_BYTES = 40 };

static const struct {
    const char *name;
    bool needs_number;
    const char *setting; /* what may follow the argument */
} functions[CALL_FUNCTIONS] = {
    [CALL_COUNT] = {.name = "count"},
    [CALL_COUNT_DISTINCT] = {.name = "count_distinct"},
    [CALL_SUM] = {.name = "sum", .needs_number = true},
    [CALL_AVG] = {.name = "avg", .needs_number = true},
    [CALL_MIN] = {.name = "min"},
    [CALL_MAX] = {.name = "max"},
    [CALL_STDDEV] = {.name = "stddev", .needs_number = true},
    [CALL_FIRST] = {.name = "first"},
    [CALL_LAST] = {.name = "last"},
    [CALL_MEDIAN] = {.name = "median", .needs_number = true},
    [CALL_PERCENTILE] = {"percentile", true, "a fraction from 0 to 1 of at most 9 places, as percentile(Total, 0.9)"},
    [CALL_STRING_AGG] = {"string_agg", false, "a fixed separator, as string_agg(Name, \"; \")"},
    [CALL_FILL_DOWN] = {.name = "fill_down"},
    [CALL_LAG] = {"lag", false, "a fixed number of rows from 0 up, as lag(Total, 2)"},
    [CALL_LEAD] = {"lead", false, "a fixed number of rows from 0 up, as lead(Total, 2)"},
    [CALL_ROW_NUMBER] = {.name = "row_number"},
    [CALL_RANK] = {.name = "rank"},
    [CALL_DENSE_RANK] = {.name = "dense_rank"},
};

const char *call_function_name(const struct group_call *call)
{
    return functions[call->function].name;
}

struct call_reader {
    struct check *check;
    struct call_list *list;
    struct expr_scope scope;
    struct group_call *call;
};

#define REFUSE(reader, format, ...)                                                                                    \
    check_problem_at((reader)->check, "columns", (reader)->call->entry, "%s: " format, (reader)->call->name,           \
                     __VA_ARGS__)

static bool read_function(const struct call_reader *reader, const char *name, bool for_window)
{
    struct weir_spelling spelling = {.wanted = name};
    struct weir_text names = {.memory = reader->check->arena->memory};
    enum group_function end = for_window ? CALL_FUNCTIONS : CALL_FILL_DOWN, *function = &reader->call->function;
    for (*function = CALL_COUNT; *function < CALL_FUNCTIONS; ++*function)
        if (weir_names_match(name, functions[*function].name))
            return *function < end || REFUSE(reader, "%s gives a value for each row, so it belongs in a Window", name);
    for (enum group_function each = CALL_COUNT; each < end; each++) {
        weir_spelling_offer(&spelling, functions[each].name);
        weir_text_format(&names, "%s%s", !each ? "" : each + 1 < end ? ", " : " and ", functions[each].name);
    }
    return REFUSE(reader, "the functions are %s, not %s%s", weir_text_keep(&names, reader->check->arena), name,
                  weir_spelling_hint(&spelling).text);
}

/* The first comma or closing parenthesis that is outside other parentheses, names and text; or the end. */
static const char *argument_end(const char *text)
{
    for (int depth = 0; *text && (depth || !strchr(",)", *text)); text++) {
        depth += (*text == '(') - (*text == ')');
        if (*text == '"' || *text == '[')
            for (char close = *text == '"' ? '"' : ']'; text[1] && *++text != close;)
                text += close == '"' && *text == '\\' && text[1];
    }
    return text;
}

static bool is_bare_name(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isalpha((unsigned char)*at) && !strchr("_ ", *at) && !(*at & 0x80) &&
            !(at > text && isdigit((unsigned char)*at)))
            return false;
    return !weir_names_match(text, "true") && !weir_names_match(text, "false");
}

/* Calls share a column for arguments that are written alike. */
static bool add_argument(const struct call_reader *reader, const char *text, const struct expr *expr)
{
    struct call_list *list = reader->list;
    struct weir_arena *arena = reader->check->arena;
    bool is_short = strlen(text) <= ARGUMENT_NAME_BYTES && !strchr(text, '\n');
    const char *name = is_short ? text : weir_arena_format(arena, "the argument of %s", reader->call->name);
    for (int found; name && (found = weir_schema_find(&list->schema, name)) >= 0;) {
        reader->call->column = (size_t)found;
        if (reader->call->column >= reader->scope.names.schema->count &&
            strcmp(list->schema.fields[found].name, text) == 0)
            return true;
        name = weir_arena_format(arena, "(%s)", name);
    }
    reader->call->column = list->schema.count;
    list->arguments.items[list->arguments.count++] = (struct named_expr){reader->call->name, expr, list->schema.count};
    return name && schema_add(arena, &list->schema, name, expr->type);
}

static bool read_expression(const struct call_reader *reader, const char *text)
{
    const struct expr *expr =
        text ? check_expression(reader->check, "columns", reader->call->entry, &reader->scope, text) : NULL;
    if (!expr || expr->kind != EXPR_COLUMN)
        return expr && add_argument(reader, text, expr);
    reader->call->column = expr->column;
    return true;
}

/* A column's name as it stands, or else an expression. */
static bool read_argument(const struct call_reader *reader, const char *text)
{
    static const char distinct[] = "distinct ";
    const struct weir_schema *input = reader->scope.names.schema;
    struct group_call *call = reader->call;
    if (call->function == CALL_COUNT && weir_schema_find(input, text) < 0 &&
        strncasecmp(text, distinct, strlen(distinct)) == 0) {
        call->function = CALL_COUNT_DISTINCT;
        text += strlen(distinct) + strspn(text + strlen(distinct), " ");
    }
    bool is_name = weir_schema_find(input, text) >= 0 || is_bare_name(text);
    if (is_name ? !check_column(reader->check, "columns", input, text, &call->column) : !read_expression(reader, text))
        return false;
    const struct weir_field *field = &reader->list->schema.fields[call->column];
    if (functions[call->function].needs_number && !weir_type_is_number(field->type))
        return REFUSE(reader, "%s needs a number, and %s is %s; declare its type in the source, or convert it",
                      call_function_name(call), field->name, weir_type_label(field->type).text);
    if (call->function != CALL_STRING_AGG || field->type.kind == WEIR_TEXT)
        return true;
    struct weir_text cast = {.memory = reader->check->arena->memory};
    weir_text_add(&cast, "(DT_NTEXT)(");
    (is_name ? weir_expression_add_name : weir_text_add)(&cast, text);
    weir_text_add(&cast, ")");
    return read_expression(reader, weir_text_finish(&cast, reader->check->arena));
}

static bool take_setting(struct group_call *call, const struct expr *setting)
{
    if (setting->kind != EXPR_CONSTANT || setting->constant.is_null)
        return false;
    if (call->function == CALL_STRING_AGG) {
        call->separator = setting->constant.span;
        return setting->type.kind == WEIR_TEXT;
    }
    bool is_fraction = call->function == CALL_PERCENTILE;
    int digits = is_fraction ? FRACTION_DIGITS : 0;
    int128 number;
    if (!type_is_exact(setting->type) || setting->type.scale > digits ||
        !decimal_rescale((struct decimal){setting->constant.integer, setting->type.scale},
                         DECIMAL_TYPE(NARROW_PRECISION, digits), &number))
        return false;
    call->number = (int64_t)number;
    return number >= 0 && (!is_fraction || number <= WHOLE_FRACTION);
}

static bool read_arguments(const struct call_reader *reader, const char *text)
{
    struct group_call *call = reader->call;
    const char *name = call_function_name(call), *wanted = functions[call->function].setting;
    if (call->function >= CALL_ROW_NUMBER)
        return !*text || REFUSE(reader, "%s takes nothing, as it goes by order_by; write %s()", name, name);
    if (call->function == CALL_COUNT && strcmp(text, "*") == 0)
        return true;
    if (!*text)
        return REFUSE(reader, "%s needs a column or an expression%s", name, call->function ? "" : ", or * for rows");
    const char *end = weir_schema_find(reader->scope.names.schema, text) < 0 ? argument_end(text) : strchr(text, 0);
    if (*end == ')')
        return REFUSE(reader, "%s", "write one function; a derived_column after this can combine several");
    if (*end && !wanted)
        return REFUSE(reader, "%s takes one column or expression", name);
    const char *argument = copy_trimmed(reader->check->arena, text, end);
    if (!argument || !read_argument(reader, argument))
        return false;
    call->number = call->function == CALL_MEDIAN ? WHOLE_FRACTION / 2 : 1;
    call->separator = span_of(",");
    if (!*end && call->function != CALL_PERCENTILE)
        return true;
    const struct expr *setting = NULL;
    if (*end && !*argument_end(end + 1) &&
        !(setting = check_expression(reader->check, "columns", call->entry, &reader->scope, end + 1)))
        return false;
    return (setting && take_setting(call, setting)) || REFUSE(reader, "%s takes a value and then %s", name, wanted);
}

static struct weir_type result_type(enum group_function function, struct weir_type type)
{
    if (function == CALL_COUNT || function == CALL_COUNT_DISTINCT)
        return TYPE_OF(WEIR_INT);
    if (function == CALL_STDDEV)
        return TYPE_OF(WEIR_FLOAT);
    if (function == CALL_SUM && type.kind == WEIR_DECIMAL)
        return DECIMAL_TYPE(WEIR_MAX_PRECISION, type.scale);
    if (function == CALL_SUM || !functions[function].needs_number || type.kind == WEIR_FLOAT)
        return type;
    int whole_digits = digits_before_point(type);
    int scale = MAX(type.scale, MIN(AVERAGE_SCALE, WEIR_MAX_PRECISION - whole_digits));
    return DECIMAL_TYPE(whole_digits + scale, scale);
}

static bool read_call(const struct call_reader *reader, bool for_window)
{
    struct weir_arena *arena = reader->check->arena;
    struct group_call *call = reader->call;
    const char *text = copy_trimmed(arena, call->entry->text, strchr(call->entry->text, 0));
    if (!text)
        return false;
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (open && !close)
        return REFUSE(reader, "%s",
                      "the call has no closing parenthesis; inside { }, put quotes around one that has a comma");
    if (!open || close[1] || text + strcspn(text, "+-*/%?<>=") < open)
        return REFUSE(reader, "%s",
                      "write one function, such as sum(Total) or count(*); a derived_column after this can work out "
                      "anything more");
    const char *name = copy_trimmed(arena, text, open), *arguments = copy_trimmed(arena, open + 1, close);
    if (!name || !arguments || !read_function(reader, name, for_window) || !read_arguments(reader, arguments))
        return false;
    call->type = call->column == SIZE_MAX ? TYPE_OF(WEIR_INT)
                                          : result_type(call->function, reader->list->schema.fields[call->column].type);
    return true;
}

static bool link_call(const struct call_reader *reader)
{
    const struct group_call *call = reader->call;
    size_t width = reader->scope.names.schema->count;
    return call->column == SIZE_MAX || call->column < width
               ? check_link(reader->check, call->name, 0, call->column, false)
               : check_link_expression(reader->check, call->name,
                                       reader->list->arguments.items[call->column - width].expr);
}

bool check_calls(struct check *check, bool for_window, struct call_list *list)
{
    struct call_reader reader = {.check = check, .list = list};
    const struct weir_node *entries = setting_items(&check->settings, "columns", &list->count);
    list->calls = WEIR_ARENA_NEW(check->arena, struct group_call, list->count);
    /* A call may need its argument, and that as text. */
    list->arguments.items = WEIR_ARENA_NEW(check->arena, struct named_expr, 2 * list->count);
    if (!list->calls || !list->arguments.items || !check_expression_scope(check, &list->arguments, &reader.scope) ||
        !schema_copy(check->arena, &list->schema, reader.scope.names.schema))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        reader.call = &list->calls[i];
        *reader.call = (struct group_call){.name = entries[i].key, .entry = &entries[i], .column = SIZE_MAX};
        if (!read_call(&reader, for_window) || !link_call(&reader))
            return false;
    }
    check_expression_widths(check, &list->arguments);
    return true;
}

bool stage_arguments(struct check *check, struct call_list *list, struct weir_input *rows)
{
    if (!list->arguments.count)
        return true;
    struct weir_component *stage = check_add_stage(check, &derived_column_component, &list->arguments, rows, 1);
    if (!stage)
        return false;
    stage->outputs->schema = list->schema;
    *rows = stage_output(stage);
    return true;
}

const struct relation *sql_arguments(struct translation *translation, const struct call_list *list)
{
    return list->arguments.count ? sql_computed(translation, &list->arguments, &list->schema, "arguments")
                                 : sql_input(translation, 0);
}

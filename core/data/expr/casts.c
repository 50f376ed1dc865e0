/* SSIS's types. A cast is a conversion to one of weir's types, and then a node for any limit that the SSIS type adds:
 * a range, a length, a precision of seconds, or the form of a GUID. */
#include "data/expr/kernels.h"

enum { SSIS_DECIMAL_DIGITS = 29, MILLISECOND_DIGITS = 3 };

#define INTEGER(of_name, lowest, highest, of_help)                                                                     \
    {                                                                                                                  \
        .name = #of_name, .signature = "(" #of_name ")", .help = (of_help), .type = {.kind = WEIR_INT},                \
        .min = (lowest), .max = (highest)                                                                              \
    }

static const struct cast_type cast_types[] = {
    {.name = "DT_BOOL",
     .signature = "(DT_BOOL)",
     .help = "bool. A number is true unless it is 0. Cast back to a number, true is -1.",
     .type = {.kind = WEIR_BOOL}},
    INTEGER(DT_I1, INT8_MIN, INT8_MAX, "int, from -128 to 127."),
    INTEGER(DT_I2, INT16_MIN, INT16_MAX, "int, from -32,768 to 32,767."),
    INTEGER(DT_I4, INT32_MIN, INT32_MAX, "int, within 32 bits."),
    INTEGER(DT_I8, 0, 0, "int. A fraction is rounded half away from zero."),
    INTEGER(DT_UI1, 0, UINT8_MAX, "int, from 0 to 255."),
    INTEGER(DT_UI2, 0, UINT16_MAX, "int, from 0 to 65,535."),
    INTEGER(DT_UI4, 0, UINT32_MAX, "int, from 0 to 4,294,967,295."),
    INTEGER(DT_UI8, 0, INT64_MAX, "int, from 0 to the largest int."),
    {.name = "DT_R4", .signature = "(DT_R4)", .help = "float, with all 64 bits kept.", .type = {.kind = WEIR_FLOAT}},
    {.name = "DT_R8", .signature = "(DT_R8)", .help = "float.", .type = {.kind = WEIR_FLOAT}},
    {.name = "DT_CY",
     .signature = "(DT_CY)",
     .help = "decimal(19,4), within the range of SQL Server's money.",
     .type = {.kind = WEIR_DECIMAL, .precision = 19, .scale = 4},
     .min = INT64_MIN,
     .max = INT64_MAX},
    {.name = "DT_DECIMAL",
     .signature = "(DT_DECIMAL, scale)",
     .help = "decimal(29, scale).",
     .type = {.kind = WEIR_DECIMAL, .precision = SSIS_DECIMAL_DIGITS},
     .parameters = "s"},
    {.name = "DT_NUMERIC",
     .signature = "(DT_NUMERIC, precision, scale)",
     .help = "decimal(precision, scale). Further fraction digits are rounded half away from zero.",
     .type = {.kind = WEIR_DECIMAL},
     .parameters = "ps"},
    {.name = "DT_WSTR",
     .signature = "(DT_WSTR, length)",
     .help = "text of at most that many characters; longer text is an error.",
     .type = {.kind = WEIR_TEXT},
     .parameters = "l"},
    {.name = "DT_STR",
     .signature = "(DT_STR, length, code_page)",
     .help = "The same. The code page changes nothing: a destination's encoding does that.",
     .type = {.kind = WEIR_TEXT},
     .parameters = "lc"},
    {.name = "DT_NTEXT", .signature = "(DT_NTEXT)", .help = "text of any length.", .type = {.kind = WEIR_TEXT}},
    {.name = "DT_TEXT",
     .signature = "(DT_TEXT, code_page)",
     .help = "text of any length.",
     .type = {.kind = WEIR_TEXT},
     .parameters = "c"},
    {.name = "DT_GUID",
     .signature = "(DT_GUID)",
     .help = "text, checked to be a GUID and written in capitals between braces.",
     .type = {.kind = WEIR_TEXT},
     .is_guid = true},
    {.name = "DT_BYTES",
     .signature = "(DT_BYTES, length)",
     .help = "bytes, at most that many. Text gives its UTF-8, and casts back from it.",
     .type = {.kind = WEIR_BYTES},
     .parameters = "l"},
    {.name = "DT_IMAGE", .signature = "(DT_IMAGE)", .help = "bytes of any length.", .type = {.kind = WEIR_BYTES}},
    {.name = "DT_DBDATE",
     .signature = "(DT_DBDATE)",
     .help = "date. A time of day is dropped.",
     .type = {.kind = WEIR_DATE}},
    {.name = "DT_DBTIME",
     .signature = "(DT_DBTIME)",
     .help = "time, cut to whole seconds. A date is dropped.",
     .type = {.kind = WEIR_TIME},
     .whole_seconds = true},
    {.name = "DT_DBTIME2",
     .signature = "(DT_DBTIME2, digits)",
     .help = "time, cut to 0 to 7 fraction digits.",
     .type = {.kind = WEIR_TIME},
     .parameters = "f"},
    {.name = "DT_DBTIMESTAMP",
     .signature = "(DT_DBTIMESTAMP)",
     .help = "timestamp, cut to milliseconds; text with more digits is an error. A date gives its midnight, and a "
             "time that time today.",
     .type = {.kind = WEIR_TIMESTAMP},
     .milliseconds = true},
    {.name = "DT_DBTIMESTAMP2",
     .signature = "(DT_DBTIMESTAMP2, digits)",
     .help = "timestamp, cut to 0 to 7 fraction digits.",
     .type = {.kind = WEIR_TIMESTAMP},
     .parameters = "f"},
    {.name = "DT_DBTIMESTAMPOFFSET",
     .signature = "(DT_DBTIMESTAMPOFFSET, digits)",
     .help = "timestamptz, cut to 0 to 7 fraction digits. A value with no offset is in UTC, and a cast to a date, time "
             "or timestamp moves it there.",
     .type = {.kind = WEIR_TIMESTAMPTZ},
     .parameters = "f"},
    {.name = "DT_DATE", .signature = "(DT_DATE)", .help = "timestamp.", .type = {.kind = WEIR_TIMESTAMP}},
    {.name = "DT_FILETIME",
     .signature = "(DT_FILETIME)",
     .help = "The same as (DT_DBTIMESTAMP).",
     .type = {.kind = WEIR_TIMESTAMP},
     .milliseconds = true},
};

struct cast_type cast_type_at(size_t index)
{
    if (index < WEIR_COUNT(cast_types))
        return cast_types[index];
    for (size_t kind = 0, next = WEIR_COUNT(cast_types); kind != WEIR_KIND_COUNT; kind++) {
        const struct type_def *def = type_defs[kind];
        if (def->cast_name && next++ == index)
            return (struct cast_type){.name = def->cast_name,
                                      .signature = def->cast,
                                      .help = def->summary,
                                      .type = TYPE_OF((enum weir_kind)kind)};
    }
    return (struct cast_type){0};
}

struct weir_label cast_label(struct weir_type type)
{
    if (type.kind == WEIR_DECIMAL)
        return weir_label_format("(DT_NUMERIC,%d,%d)", MAX(type.precision, NARROW_PRECISION), type.scale);
    return weir_label_format("%s", type_def_of(type)->cast);
}

static bool apply_parameter(struct compiler *compiler, struct span source, char letter, int64_t value,
                            struct cast *cast)
{
    const char *rule = NULL;
    if (letter == 'l') {
        rule = value < 1 ? "the length must be at least 1" : NULL;
        cast->length = value;
    } else if (letter == 'p') {
        rule = value < 1 || value > WEIR_MAX_PRECISION ? "the precision must be from 1 to 38" : NULL;
        cast->type.precision = (uint8_t)value;
    } else if (letter == 's') {
        rule = value > cast->type.precision ? "the scale cannot be more than the precision, which counts all digits"
                                            : NULL;
        cast->type.scale = (uint8_t)value;
    } else if (letter == 'f') {
        rule = value > TICK_DIGITS ? "a fraction of a second has from 0 to 7 digits" : NULL;
        cast->fraction_digits = value;
    }
    return !rule || compiler_fail(compiler, source, "%s", rule) != NULL;
}

bool cast_resolve(struct compiler *compiler, struct span source, struct span name, const int64_t *parameters,
                  size_t count, struct cast *cast)
{
    struct weir_spelling spelling = {.wanted = weir_arena_copy(compiler->arena, name.bytes, name.length)};
    if (!spelling.wanted)
        return false;
    const struct cast_type *named = &cast->named;
    for (size_t index = 0; (cast->named = cast_type_at(index)).name && !span_is_word(name, named->name); index++)
        weir_spelling_offer(&spelling, named->name);
    if (!named->name)
        return compiler_fail(compiler, name, "there is no type %s%s", weir_excerpt(name.bytes, name.length).text,
                             spelling.best ? weir_spelling_hint(&spelling).text
                                           : "; types have SSIS's names, such as DT_I4 and DT_DBDATE") != NULL;
    if (count != (named->parameters ? strlen(named->parameters) : 0))
        return compiler_fail(compiler, source, "this type is written %s", named->signature) != NULL;
    cast->type = named->type;
    cast->length = 0;
    cast->fraction_digits = named->whole_seconds ? 0 : named->milliseconds ? MILLISECOND_DIGITS : -1;
    for (size_t index = 0; index < count; index++)
        if (!apply_parameter(compiler, source, named->parameters[index], parameters[index], cast))
            return false;
    return true;
}

/* NULL if there is no such conversion. */
static expr_kernel *conversion_kernel(struct weir_type from, struct weir_type to)
{
    if (storage_of(from) == STORE_BYTES && storage_of(to) == STORE_BYTES)
        return kernel_recode;
    if (to.kind == WEIR_TEXT)
        return kernel_to_text;
    if (from.kind == WEIR_TEXT)
        return kernel_from_text;
    if (type_def_of(from)->is_datetime && type_def_of(to)->is_datetime &&
        (from.kind == WEIR_TIMESTAMPTZ || to.kind == WEIR_TIMESTAMPTZ))
        return kernel_through_utc;
    if (type_def_of(from)->is_datetime && type_def_of(to)->is_datetime)
        return from.kind == WEIR_TIMESTAMP || to.kind == WEIR_TIMESTAMP ? kernel_to_datetime : NULL;
    if (!weir_type_is_number(from) && from.kind != WEIR_BOOL)
        return NULL;
    if (to.kind == WEIR_BOOL)
        return kernel_to_bool;
    if (to.kind == WEIR_FLOAT)
        return kernel_to_float;
    return weir_type_is_number(to) ? kernel_to_exact : NULL;
}

static bool cannot_fail(const struct expr *operand, struct weir_type to)
{
    struct weir_type from = expr_exact_type(operand);
    if (from.kind == WEIR_DECIMAL && to.kind == WEIR_DECIMAL)
        return to.scale >= from.scale && to.precision - to.scale >= from.precision - from.scale;
    return storage_of(from) != STORE_BYTES &&
           (to.kind == WEIR_FLOAT || to.kind == WEIR_BOOL || type_def_of(to)->is_datetime);
}

/* Takes the type, the source and how text is read from `model`. */
static struct expr *convert_as(struct compiler *compiler, struct expr *operand, struct expr model)
{
    if (operand->is_untyped)
        return expr_constant(compiler, model.source, model.type, operand->constant);
    if (weir_types_equal(operand->type, model.type))
        return operand;
    struct expr *arguments[] = {operand, NULL};
    model.kind = EXPR_CALL;
    model.op = OP_CONVERT;
    model.arguments = arguments;
    model.count = 1;
    model.kernel = conversion_kernel(operand->type, model.type);
    model.is_light = cannot_fail(operand, model.type);
    if (!model.kernel) {
        const char *advice = "";
        if (type_def_of(model.type)->is_datetime && weir_type_is_number(operand->type))
            advice = "; for a number such as 20260131, write PARSEDATE((DT_WSTR,8)x, \"yyyyMMdd\")";
        else if (type_def_of(operand->type)->is_datetime && weir_type_is_number(model.type))
            advice = "; use DATEPART, DATEDIFF or FORMATDATE";
        return compiler_fail(compiler, model.source.length ? model.source : operand->source,
                             "%s cannot be converted to %s%s", weir_type_label(operand->type).text,
                             weir_type_label(model.type).text, advice);
    }
    if (model.kernel == kernel_through_utc && operand->type.kind != WEIR_TIMESTAMP &&
        model.type.kind != WEIR_TIMESTAMP) {
        operand = expr_convert(compiler, model.source, operand, TYPE_OF(WEIR_TIMESTAMP));
        return operand ? convert_as(compiler, operand, model) : NULL;
    }
    if (model.kernel == kernel_from_text) {
        const struct expr_scope *scope = compiler->scope;
        model.reading.style = text_style_within(scope->style, operand->type);
        model.reading.style.is_lenient = !model.reading.as_source;
        model.reading.number = scope->conversion_count ? (*scope->conversion_count)++ : 0;
    }
    if (operand->type.kind == WEIR_TIME && model.type.kind == WEIR_TIMESTAMP)
        arguments[model.count++] = expr_now(compiler, model.source, false);
    return expr_finish(compiler, &model);
}

struct expr *expr_convert(struct compiler *compiler, struct span source, struct expr *operand, struct weir_type type)
{
    return convert_as(compiler, operand, (struct expr){.type = type, .source = source});
}

bool expr_drop_offsets(struct compiler *compiler, struct expr **values, size_t count)
{
    for (struct expr **value = values; value < values + count; value++)
        if ((*value)->type.kind == WEIR_TIMESTAMPTZ &&
            !(*value = expr_convert(compiler, (*value)->source, *value, TYPE_OF(WEIR_TIMESTAMP))))
            return false;
    return true;
}

struct expr *expr_compile_conversion(struct weir_arena *arena, const struct expr_scope *scope, size_t column,
                                     struct weir_type type, struct weir_expression_error *error)
{
    *error = (struct weir_expression_error){0};
    struct compiler compiler = {.arena = arena, .scope = scope, .text = "", .error = error};
    struct expr model = {.type = type, .source = {compiler.text, 0}, .reading.as_source = true};
    struct expr *operand = expr_column(&compiler, model.source, column);
    return operand ? convert_as(&compiler, operand, model) : NULL;
}

struct expr *expr_cast(struct compiler *compiler, struct span source, const struct cast *cast, struct expr *operand)
{
    const struct cast_type *named = &cast->named;
    struct expr *converted = expr_convert(compiler, source, operand, cast->type);
    if (!converted)
        return NULL;
    struct expr model = {.source = source, .range = {named->min, named->max}};
    if (named->max) {
        struct expr *checked = expr_unary(compiler, converted, OP_CHECK_RANGE, kernel_check_range, model);
        if (checked && named->min < 0 && cast->type.kind == WEIR_INT)
            checked->signed_bits = (uint8_t)(__builtin_popcountll((uint64_t)named->max) + 1);
        return checked;
    }
    if (named->is_guid)
        return expr_unary(compiler, converted, OP_OTHER, kernel_guid, model);
    if (cast->length) {
        model.range.max = cast->length;
        return expr_unary(compiler, converted, OP_CHECK_LENGTH, kernel_check_length, model);
    }
    if (cast->fraction_digits >= 0 && cast->fraction_digits < TICK_DIGITS && operand->type.kind != WEIR_DATE) {
        model.range.max = (int64_t)power_of_ten((unsigned)(TICK_DIGITS - cast->fraction_digits));
        if (named->milliseconds && operand->type.kind == WEIR_TEXT)
            return expr_unary(compiler, converted, OP_CHECK_SECONDS, kernel_check_seconds, model);
        return expr_unary(compiler, converted, OP_CUT_SECONDS, kernel_cut_seconds, model);
    }
    converted->source = source;
    converted->signed_bits = 0;
    return converted;
}

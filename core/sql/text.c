/* Names, constants and types, and the building of text. */
#include "sql/translation.h"

#include "data/sql_text/sql_tokens.h"
#include "data/values/format.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A form that repeats an operand doubles it at each level of an expression. */
#define MAX_FORM_BYTES (64 * KILOBYTE)

const char *sql_refuse(struct translation *translation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!translation->part->reason)
        translation->part->reason = weir_arena_vformat(translation->arena, format, arguments);
    va_end(arguments);
    return "";
}

const char *sql_format(struct translation *translation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = weir_vformat(translation->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *sql_fill(struct translation *translation, const char *form, const char *const *values)
{
    struct weir_text text = {.memory = translation->arena->memory};
    for (const char *at = form; *at; at++) {
        if (*at == '$' && at[1] >= '0' && at[1] <= '9')
            weir_text_add(&text, values[*++at - '0']);
        else
            weir_text_append(&text, at, 1);
    }
    if (text.length <= MAX_FORM_BYTES)
        return weir_text_keep(&text, translation->arena);
    weir_text_free(&text);
    return sql_refuse(translation, "an expression is too long as SQL");
}

void sql_list_add(struct translation *translation, struct sql_list *list, const char *item)
{
    if (WEIR_ARENA_EXTEND(translation->arena, list->items, list->count))
        list->items[list->count++] = item;
}

const char *sql_joined(struct translation *translation, const struct sql_list *list, const char *separator)
{
    struct weir_text text = {.memory = translation->arena->memory};
    for (size_t index = 0; index < list->count; index++) {
        weir_text_add(&text, index ? separator : "");
        weir_text_add(&text, list->items[index]);
    }
    return weir_text_keep(&text, translation->arena);
}

/* ---- Names */

const char *sql_identifier(struct translation *translation, const char *name)
{
    struct weir_text text = {.memory = translation->arena->memory};
    weir_text_add_quoted(&text, name, translation->dialect->quote[0]);
    return weir_text_keep(&text, translation->arena);
}

static bool has_control_character(const char *text)
{
    while ((unsigned char)*text >= ' ')
        text++;
    return *text != '\0';
}

const char *sql_column(struct translation *translation, const struct weir_schema *schema, size_t column)
{
    const struct sql_quirks *quirks = translation->dialect->quirks;
    const char *name = schema->fields[column].name;
    bool is_odd =
        !name[0] || has_control_character(name) || strncasecmp(name, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) == 0;
    if (quirks->unsafe_in_name && (is_odd || strpbrk(name, quirks->unsafe_in_name)))
        name = sql_format(translation, HIDDEN_PREFIX "%016llx", (unsigned long long)XXH3_64bits(name, strlen(name)));
    else if (is_odd || (quirks->max_name_bytes && strlen(name) > quirks->max_name_bytes))
        return sql_refuse(translation, "the database cannot take the column name %s",
                          weir_excerpt(name, strlen(name)).text);
    return sql_identifier(translation, name);
}

const char *sql_absolute_path(struct translation *translation, const char *path)
{
    char folder[PATH_MAX];
    return path[0] == '/' || !getcwd(folder, sizeof folder) ? path : sql_format(translation, "%s/%s", folder, path);
}

/* ---- Constants */

/* Control characters are spelt out, so that a script survives a shell, an editor and a terminal. */
const char *sql_string(struct translation *translation, struct span text)
{
    const struct sql_dialect *dialect = translation->dialect;
    struct weir_text out = {.memory = translation->arena->memory};
    bool has_escapes = false;
    for (size_t index = 0; index < text.length; index++) {
        unsigned char byte = (unsigned char)text.bytes[index];
        bool is_escaped = byte < ' ' || byte == 0x7F || strchr(dialect->escaped_characters, byte);
        has_escapes |= is_escaped;
        if (!is_escaped)
            weir_text_append(&out, byte == '\'' ? "''" : text.bytes + index, byte == '\'' ? 2 : 1);
        else
            weir_text_add(&out, SQL_FILL(translation, dialect->escape, sql_format(translation, "%u", byte),
                                         sql_format(translation, "%04X", byte)));
    }
    const char *inside = weir_text_keep(&out, translation->arena);
    return SQL_FILL(translation, has_escapes ? dialect->escaped_string : dialect->string, inside);
}

const char *sql_text(struct translation *translation, const char *text)
{
    return sql_string(translation, span_of(text));
}

const char *dialect_type_name(const struct sql_dialect *dialect, struct weir_type type, struct weir_arena *arena)
{
    const char *name = dialect->type_names[type_travelling(type).kind];
    if (type.kind != WEIR_DECIMAL || dialect->quirks->scales_decimals)
        return name;
    return weir_arena_format(arena, "%s(%u,%u)", name, type.precision, type.scale);
}

const char *sql_type(struct translation *translation, struct weir_type type)
{
    const char *name = dialect_type_name(translation->dialect, type, translation->arena);
    return name ? name : "";
}

const char *sql_cast(struct translation *translation, const char *value, struct weir_type type)
{
    const char *own = type.kind == WEIR_TEXT ? translation->dialect->text_cast : NULL;
    return SQL_FILL(translation, own ? own : "CAST($1 AS $2)", value, sql_type(translation, type));
}

const char *sql_null(struct translation *translation, struct weir_type type)
{
    if (type.kind == ROW_KEY_TYPE.kind)
        return translation->dialect->tables->null_row_key;
    return translation->dialect->null ? translation->dialect->null : sql_cast(translation, "NULL", type);
}

const char *sql_collated(struct translation *translation, const char *value, struct weir_type type)
{
    if (type.kind == WEIR_BYTES && translation->dialect->quirks->pads_when_comparing)
        return sql_refuse(translation, "%s overlooks trailing zeros as it compares bytes", translation->dialect->title);
    return type.kind == WEIR_TEXT ? SQL_FILL(translation, translation->dialect->collated, value) : value;
}

const char *sql_other_side(struct translation *translation, const char *value, struct weir_type type)
{
    return translation->dialect->quirks->pads_when_comparing ? sql_collated(translation, value, type) : value;
}

const char *sql_uncollated(struct translation *translation, const char *value, struct weir_type type)
{
    return type.kind == WEIR_TEXT ? SQL_FILL(translation, translation->dialect->uncollated, value) : value;
}

const char *sql_truth(struct translation *translation, const char *condition)
{
    return SQL_FILL(translation, translation->dialect->truth, condition);
}

const char *sql_is_true(struct translation *translation, const char *value)
{
    return SQL_FILL(translation, translation->dialect->is_true, value);
}

const char *sql_bool(struct translation *translation, bool value)
{
    return sql_literal(translation, TYPE_OF(WEIR_BOOL), &(struct value){.integer = value});
}

/* COALESCE and NULLIF are short for a CASE. Each bit of `levels` says whether a bracket that is open is one. */
void sql_check_depth(struct translation *translation, const char *sql)
{
    const struct sql_dialect *dialect = translation->dialect;
    if (!dialect->quirks->max_case_depth)
        return;
    struct scanner scanner = {dialect->tables->syntax, sql, sql};
    uint64_t levels = 0;
    for (struct token token, previous = {0}; (token = sql_next_token(&scanner)).kind != TOKEN_END; previous = token) {
        if (*token.start == '(' || IS_WORD(token, "CASE"))
            levels = levels << 1 | (*token.start != '(' || IS_WORD(previous, "COALESCE", "NULLIF"));
        else if (*token.start == ')' || IS_WORD(token, "END"))
            levels >>= 1;
        if (__builtin_popcountll(levels) > dialect->quirks->max_case_depth || levels >> 63)
            sql_refuse(translation, "an expression is nested too deeply for %s", dialect->title);
    }
}

const char *sql_numeral(struct translation *translation, const char *written)
{
    return written[0] == '-' ? SQL_FILL(translation, "($1)", written) : written;
}

const char *sql_standard_constant(struct translation *translation, struct weir_type type, const struct value *value,
                                  const char *written)
{
    if (type.kind == WEIR_BOOL)
        return value->integer ? "TRUE" : "FALSE";
    if (type.kind == WEIR_BYTES)
        return SQL_FILL(translation, "X'$1'", written);
    if ((type.kind == WEIR_TIME || type.kind == WEIR_TIMESTAMP) && value->integer % TICKS_PER_MICROSECOND)
        return sql_refuse(translation, "%s is finer than the microseconds that SQL keeps", written);
    return sql_cast(translation, type.kind == WEIR_DECIMAL ? written : sql_text(translation, written), type);
}

const char *sql_literal(struct translation *translation, struct weir_type type, const struct value *value)
{
    if (value->is_null)
        return sql_null(translation, type);
    if (type.kind == WEIR_TEXT && memchr(value->span.bytes, '\0', value->span.length))
        return sql_refuse(translation, "SQL cannot hold a NUL character");
    if (type.kind == WEIR_TEXT)
        return sql_string(translation, value->span);
    struct weir_text text = {.memory = translation->arena->memory};
    value_append(&text, type, value);
    return translation->dialect->constant(translation, type, value, weir_text_keep(&text, translation->arena));
}

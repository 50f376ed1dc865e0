/* weir/expression.h, on top of the compiler and evaluator. */
#include "weir/expression.h"

#include "base/host.h"
#include "data/expr/lexer.h"
#include "data/values/format.h"
#include "data/values/spans.h"

#include <stdlib.h>

static struct expr *compile_now(struct weir_arena *arena, const struct weir_expression_scope *names, const char *text,
                                struct weir_expression_error *error)
{
    struct expr_scope scope = {.names = *names};
    const struct weir_node *settings = names->settings;
    const char *year = weir_node_text(settings, "first_year");
    scope.style = text_style_named(weir_node_text(settings, "decimal_mark"), weir_node_text(settings, "date_order"),
                                   year ? (unsigned)strtoul(year, NULL, 10) : 0);
    if (names->facts)
        scope.now = names->facts->now;
    if (!scope.now.tv_sec)
        clock_gettime(CLOCK_REALTIME, &scope.now);
    return expr_compile(arena, &scope, text, error);
}

bool weir_expression_check(struct weir_memory *memory, const struct weir_expression_scope *scope, const char *text,
                           struct weir_type *type, struct weir_expression_error *error)
{
    struct weir_arena arena = {.memory = memory};
    const struct expr *expr = compile_now(&arena, scope, text, error);
    if (expr)
        *type = expr->type;
    weir_arena_clear(&arena);
    return expr != NULL;
}

static bool read_cell(struct weir_arena *arena, struct weir_type type, const char *cell, struct value *value,
                      struct weir_error *error)
{
    *value = (struct value){.is_null = !cell};
    if (!cell)
        return true;
    struct span text = span_of(cell);
    if (type.kind != WEIR_BYTES)
        return value_parse(type, text, &(struct text_style){.decimal_mark = '.'}, value, error);
    char *bytes = WEIR_ARENA_NEW(arena, char, text.length + 1);
    value->span.bytes = bytes;
    return bytes && hex_parse(text, bytes, &value->span.length, error);
}

static struct batch *read_row(struct weir_arena *arena, const struct weir_schema *schema, const char *const *cells,
                              struct weir_error *error)
{
    struct batch *batch = batch_create_for(arena->memory, schema, 1);
    for (size_t column = 0; batch && column < schema->count; column++) {
        struct value value;
        if (!read_cell(arena, schema->fields[column].type, cells[column], &value, error) ||
            !column_set(&batch->columns[column], 0, &value)) {
            batch_free(batch);
            return NULL;
        }
    }
    return batch;
}

static bool evaluate_row(struct weir_memory *memory, const struct expr *expr, const char *text,
                         const struct batch *batch, struct weir_expression_result *result,
                         struct weir_expression_error *error)
{
    struct single_row row;
    if (!expr_evaluate_single(memory, expr, batch, EXPR_MAX_VALUE_BYTES, &row))
        return false;
    if (row.failed_at) {
        *error = (struct weir_expression_error){.cause = row.cause,
                                                .offset = (size_t)(row.failed_at->source.bytes - text),
                                                .length = row.failed_at->source.length,
                                                .in_row = true};
    } else {
        struct value value = column_get(&row.result, 0);
        result->type = expr->type;
        result->is_null = value.is_null;
        if (!value.is_null)
            value_append(&result->text, expr->type, &value);
    }
    column_release(&row.result);
    return !row.failed_at && !result->text.failed;
}

bool weir_expression_evaluate(struct weir_memory *memory, const struct weir_expression_scope *scope, const char *text,
                              const char *const *cells, struct weir_expression_result *result,
                              struct weir_expression_error *error)
{
    *result = (struct weir_expression_result){.text = {.memory = memory}};
    struct weir_arena arena = {.memory = memory};
    const struct weir_schema no_columns = {0};
    const struct expr *expr = compile_now(&arena, scope, text, error);
    struct batch *batch =
        expr ? read_row(&arena, scope->schema ? scope->schema : &no_columns, cells, &error->cause) : NULL;
    bool done = batch && evaluate_row(memory, expr, text, batch, result, error);
    batch_free(batch);
    weir_arena_clear(&arena);
    return done;
}

/* Appends the text on one line, and gives the number of terminal cells that it takes. */
static size_t add_flattened(struct weir_text *out, struct span text)
{
    size_t width = 0;
    while (text.length) {
        int32_t character;
        size_t size = first_character(text, &character);
        bool shows = character > 0 && utf8proc_category(character) != UTF8PROC_CATEGORY_CC;
        weir_text_append(out, shows ? text.bytes : " ", shows ? size : 1);
        width += shows ? (size_t)utf8proc_charwidth(character) : 1;
        text = span_after(text, size);
    }
    return width;
}

static size_t character_start(const char *text, size_t offset)
{
    while (offset && is_continuation(text[offset]))
        offset--;
    return offset;
}

void weir_expression_point(struct weir_text *out, const char *text, const struct weir_expression_error *error)
{
    const size_t before = 36, shown = 72;
    size_t length = strlen(text), spot = MIN(error->offset, length);
    size_t first = length > shown && spot > before ? character_start(text, spot - before) : 0;
    size_t last = character_start(text, MIN(first + shown, length));
    spot = MIN(spot, last);
    size_t spot_end = MIN(spot + error->length, last);
    weir_text_add(out, first ? "  ..." : "  ");
    size_t indent = (first ? 5 : 2) + add_flattened(out, (struct span){text + first, spot - first});
    size_t carets = add_flattened(out, (struct span){text + spot, spot_end - spot});
    add_flattened(out, (struct span){text + spot_end, last - spot_end});
    weir_text_format(out, "%s\n%*s^", last < length ? "..." : "", (int)indent, "");
    for (; carets > 1; carets--)
        weir_text_add(out, "^");
    weir_text_add(out, "\n");
}

void weir_expression_add_name(struct weir_text *out, const char *name)
{
    struct span word = {name, word_length(name)};
    if (word.length && !name[word.length] && !span_is_word(word, "TRUE") && !span_is_word(word, "FALSE") &&
        !span_is_word(word, "NULL") && strncasecmp(name, "DT_", 3) != 0) {
        weir_text_add(out, name);
        return;
    }
    weir_text_add(out, "[");
    for (const char *at = name; *at; at++)
        weir_text_append(out, *at == ']' ? "]]" : at, *at == ']' ? 2 : 1);
    weir_text_add(out, "]");
}

bool weir_expression_word_at(size_t index, struct weir_expression_word *word)
{
    const struct function *function;
    const char *group = NULL;
    for (size_t at = 0; (function = function_at(at)); at++) {
        group = function->begins_group ? function->begins_group : group;
        *word = (struct weir_expression_word){WEIR_WORD_FUNCTION, function->name, function->signature, group,
                                              function->help};
        if (index-- == 0)
            return true;
    }
    struct cast_type cast;
    for (size_t at = 0; (cast = cast_type_at(at)).name; at++) {
        *word = (struct weir_expression_word){WEIR_WORD_CAST, cast.name, cast.signature, "Casts", cast.help};
        if (index-- == 0)
            return true;
    }
    const struct system_variable *variable = system_variable_at(index);
    if (variable)
        *word = (struct weir_expression_word){WEIR_WORD_VARIABLE, variable->name, variable->name, "System variables",
                                              variable->help};
    return variable != NULL;
}

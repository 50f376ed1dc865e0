#include "tools/trace/probe.h"

#include "base/folding.h"
#include "data/values/format.h"
#include "data/values/parse.h"
#include "plan/check.h"

/* A longer value is a near match of nothing. */
enum { LONGEST_NEAR = 256 };

enum likeness { UNLIKE, NEAR, SAME };

static bool match_but_for_case(struct span one, struct span other)
{
    char first[FOLDED_ROOM(LONGEST_NEAR)], second[FOLDED_ROOM(LONGEST_NEAR)];
    if (one.length > LONGEST_NEAR || other.length > LONGEST_NEAR)
        return spans_match(one, other);
    return spans_match((struct span){first, (size_t)(fold_case(first, one.bytes, one.length) - first)},
                       (struct span){second, (size_t)(fold_case(second, other.bytes, other.length) - second)});
}

/* 7 of 007 or 7.0; any other text as it is. */
static struct span bare_number(struct span text)
{
    struct span bare = text;
    for (size_t i = 0; i < text.length; i++)
        if (!is_digit(text.bytes[i]) && text.bytes[i] != '.')
            return text;
    while (bare.length && memchr(bare.bytes, '.', bare.length) && strchr("0.", bare.bytes[bare.length - 1]))
        bare.length--;
    while (bare.length > 1 && bare.bytes[0] == '0')
        bare = (struct span){bare.bytes + 1, bare.length - 1};
    return bare;
}

static struct span unpadded(struct span text)
{
    while (text.length && text.bytes[text.length - 1] == ' ')
        text.length--;
    return text;
}

static enum likeness compare_texts(const struct wanted *wanted, struct span text)
{
    struct span value = span_of(wanted->value);
    if (wanted->nopad) {
        value = unpadded(value);
        text = unpadded(text);
    }
    if (wanted->nocase ? match_but_for_case(value, text) : spans_match(value, text))
        return SAME;
    return match_but_for_case(bare_number(span_trim(value)), bare_number(span_trim(text))) ? NEAR : UNLIKE;
}

const char *difference_between(struct weir_arena *arena, const char *one, const char *other)
{
    struct span first = span_trim(span_of(one)), second = span_trim(span_of(other));
    const char *inner = spans_match(first, second)          ? NULL
                        : match_but_for_case(first, second) ? "case"
                                                            : "how the number is written, as it is text";
    bool in_spaces = !inner || strlen(one) - first.length != strlen(other) - second.length;
    return !inner ? "spaces" : in_spaces ? weir_format(arena, "spaces and %s", inner) : inner;
}

/* Lowers each row's likeness to that of its cell. */
static bool compare_column(const struct wanted *wanted, struct weir_type type, const struct column *column,
                           uint8_t *likeness, struct weir_memory *memory)
{
    struct value sought = {.is_null = true};
    bool is_parsed =
        wanted->value && column->storage != STORE_BYTES &&
        value_parse(type, span_of(wanted->value), &(struct text_style){0}, &sought, &(struct weir_error){0});
    struct weir_text hex = {.memory = memory};
    for (uint32_t row = 0; row < column->rows; row++) {
        if (!likeness[row])
            continue;
        struct value value = column_get(column, row);
        enum likeness found;
        if (value.is_null || !wanted->value) {
            found = value.is_null && !wanted->value ? SAME : UNLIKE;
        } else if (column->storage != STORE_BYTES) {
            bool is_equal =
                column->storage == STORE_DOUBLE ? value.real == sought.real : value.integer == sought.integer;
            found = is_parsed && !sought.is_null && is_equal ? SAME : UNLIKE;
        } else if (type.kind == WEIR_TEXT) {
            found = compare_texts(wanted, value.span);
        } else {
            weir_text_truncate(&hex, 0);
            value_append(&hex, type, &value);
            found = compare_texts(wanted, span_of(weir_text_string(&hex)));
        }
        likeness[row] = found < likeness[row] ? (uint8_t)found : likeness[row];
    }
    bool compared = !hex.failed;
    weir_text_free(&hex);
    return compared;
}

static void keep_row(struct kept_row *kept, struct weir_arena *arena, const struct weir_schema *schema,
                     const struct batch *batch, uint32_t row)
{
    kept->cells = WEIR_ARENA_NEW(arena, const char *, schema->count);
    for (size_t i = 0; kept->cells && i < schema->count; i++) {
        struct value value = column_get(&batch->columns[i], row);
        struct weir_text text = {.memory = arena->memory};
        kept->has_error |= value.is_null && batch->columns[i].nulls[row] == CELL_ERROR;
        schema_add(arena, &kept->schema, weir_format(arena, "%s", schema->fields[i].name), schema->fields[i].type);
        if (value.is_null)
            continue;
        value_append(&text, schema->fields[i].type, &value);
        kept->cells[i] = weir_text_keep(&text, arena);
    }
}

bool probe_observe(struct probe *probe, const struct weir_schema *schema, const struct batch *batch)
{
    uint8_t *likeness = weir_alloc(probe->arena.memory, batch->rows);
    bool compared = likeness != NULL;
    if (likeness)
        memset(likeness, SAME, batch->rows);
    for (size_t i = 0; compared && i < probe->count; i++) {
        int column = weir_schema_find(schema, probe->wanted[i].column);
        if (column < 0)
            memset(likeness, UNLIKE, batch->rows);
        else
            compared = compare_column(&probe->wanted[i], schema->fields[column].type, &batch->columns[column], likeness,
                                      probe->arena.memory);
    }
    for (uint32_t row = 0; compared && row < batch->rows; row++) {
        struct kept_row *kept = likeness[row] == SAME ? &probe->same : &probe->near;
        if (likeness[row] && !kept->count++)
            keep_row(kept, &probe->arena, schema, batch, row);
    }
    weir_free(likeness);
    return compared && !probe->arena.exhausted;
}

const char *kept_cell(const struct kept_row *row, const char *column)
{
    int found = weir_schema_find(&row->schema, column);
    return found < 0 ? NULL : row->cells[found];
}

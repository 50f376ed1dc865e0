#include "weir/rows.h"

#include "base/characters.h"
#include "base/host.h"
#include "data/values/format.h"
#include "exec/tap.h"

#include <string.h>

struct weir_rows *weir_run_rows(struct weir_run *run, struct weir_memory *memory)
{
    struct weir_rows *rows = weir_alloc_zeroed(memory, 1, sizeof *rows);
    if (!rows)
        return NULL;
    rows->arena.memory = memory;
    struct tapped_rows tapped = {0};
    if (!run_read_tap(run, &rows->arena, &tapped)) {
        weir_rows_free(rows);
        return NULL;
    }
    rows->schema = tapped.schema;
    rows->batch = tapped.batch;
    rows->count = tapped.batch ? tapped.batch->rows : 0;
    rows->failing = tapped.failing;
    rows->failure = tapped.failure;
    rows->skipped = tapped.skipped;
    rows->whole = tapped.whole;
    return rows;
}

void weir_rows_free(struct weir_rows *rows)
{
    if (!rows)
        return;
    batch_free(rows->batch);
    weir_arena_clear(&rows->arena);
    weir_free(rows);
}

enum weir_cell_kind weir_rows_cell(const struct weir_rows *rows, size_t row, size_t column, size_t limit,
                                   struct weir_text *text)
{
    const struct column *values = &rows->batch->columns[column];
    if (column_is_null(values, (uint32_t)row))
        return values->nulls[row] == CELL_ERROR ? WEIR_CELL_ERROR : WEIR_CELL_NULL;

    struct weir_type type = rows->schema.fields[column].type;
    struct value value = column_get(values, (uint32_t)row);
    if (type.kind == WEIR_TEXT) {
        size_t length = MIN(value.span.length, limit);
        while (length < value.span.length && is_continuation(value.span.bytes[length]))
            length++;
        weir_text_add_printable(text, value.span.bytes, length);
        return WEIR_CELL_VALUE;
    }
    if (type.kind == WEIR_BYTES)
        value.span.length = MIN(value.span.length, limit / 2 + 1);
    value_append(text, type, &value);
    return WEIR_CELL_VALUE;
}

static void add_text_constant(struct weir_text *text, struct span value)
{
    weir_text_add(text, "\"");
    WEIR_EACH (byte, value.bytes, value.length) {
        if ((unsigned char)*byte < ' ' || *byte == '\x7f')
            weir_text_format(text, "\\x%04X", (unsigned)*byte);
        else
            weir_text_format(text, "%s%c", strchr("\"\\", *byte) ? "\\" : "", *byte);
    }
    weir_text_add(text, "\"");
}

void weir_rows_constant(const struct weir_rows *rows, size_t row, size_t column, struct weir_text *text)
{
    struct weir_type type = rows->schema.fields[column].type;
    struct value value = column_get(&rows->batch->columns[column], (uint32_t)row);
    if (type.kind == WEIR_TEXT) {
        add_text_constant(text, value.span);
        return;
    }
    bool is_bare = type.kind == WEIR_INT || type.kind == WEIR_DECIMAL || type.kind == WEIR_BOOL;
    weir_text_add(text, is_bare ? "" : type.kind == WEIR_FLOAT ? "(DT_R8)\"" : "\"");
    value_append(text, type, &value);
    weir_text_add(text, is_bare ? "" : "\"");
}

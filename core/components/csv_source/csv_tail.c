#include "components/csv_source/csv_source_sql.h"

#include "io/table/footer.h"
#include "io/text/csv_sample.h"

#define TAIL_BYTES (16 * KILOBYTE)

/* The last whole lines of a plain file. Empty if they cannot be read, as reading the rows will find again. */
static struct span read_tail(struct weir_arena *arena, const struct text_input *input)
{
    size_t size = text_input_is_direct(input) ? (size_t)MIN(file_size(input->file), TAIL_BYTES) : 0;
    char *bytes = size ? weir_arena_alloc(arena, size, 1) : NULL;
    if (!bytes || !file_read_at(input->file, bytes, size, file_size(input->file) - size, &(struct weir_error){0}))
        return (struct span){0};
    size_t cut = find_line((struct span){bytes, size}, true).length;
    return (struct span){bytes + cut, size - cut};
}

/* Passes all but the last rows, and fails on one that is not whole. */
static bool read_through(const struct text_table *table, struct span *tail, struct weir_error *error)
{
    for (size_t wanted = STREAM_STEP;;) {
        if (!stream_peek(table->input.text, wanted, tail, error))
            return false;
        bool is_last = tail->length < wanted;
        size_t passed = 0;
        struct found_row row;
        for (size_t at = 0; at < tail->length; at += row.length) {
            passed = at + TAIL_BYTES <= tail->length ? at : passed;
            row = csv_find_row(&table->layout.dialect, (struct span){tail->bytes + at, tail->length - at}, is_last);
            if (row.shape == ROW_UNFINISHED)
                break;
            if (row.shape != ROW_WHOLE)
                return fail_row_state(row.shape, error);
        }
        *tail = (struct span){tail->bytes + passed, tail->length - passed};
        if (is_last)
            return true;
        stream_skip(table->input.text, passed);
        wanted = STREAM_STEP + 2 * tail->length;
    }
}

/* Spark takes the end of a file for the end of a quoted field. After a last line end, a check of its own sees that. */
bool csv_check_tail(const struct text_table *table, bool keeps_footer, struct weir_error *error)
{
    struct weir_arena arena = {.memory = table->arena.memory};
    struct text_head tail = {.text = read_tail(&arena, &table->input), .is_whole_file = true};
    bool has_line_end = tail.text.length && tail.text.bytes[tail.text.length - 1] == '\n';
    struct csv_sample last;
    bool is_fine =
        (has_line_end || read_through(table, &tail.text, error)) &&
        csv_sample_take(&last, &tail, &(struct text_format){.layout = table->layout}, TAIL_BYTES, false, &arena);
    size_t footer_rows = is_fine && !keeps_footer ? count_footer_rows(&last.table) : 0;
    weir_arena_clear(&arena);
    return footer_rows ? weir_fail(error, "it ends with what looks like a total or a footer; set keep_footer: true if "
                                          "that is data")
                       : is_fine;
}

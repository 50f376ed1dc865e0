#include "formats/oracles.h"

#include "data/values/parse.h"
#include "io/text/row_layout.h"

#include <csv.h>

/* Rows are compared as text, in which each field is its length and its bytes. */
struct transcript {
    struct weir_text text;
    size_t columns, fields, row_start;
    bool has_content;
};

static void add_field(void *bytes, size_t length, void *any_transcript)
{
    struct transcript *transcript = any_transcript;
    weir_text_format(&transcript->text, bytes ? "%zu:" : "null", length);
    weir_text_append(&transcript->text, bytes, length);
    transcript->fields++;
    transcript->has_content |= bytes != NULL;
}

static void end_row(int terminator, void *any_transcript)
{
    (void)terminator;
    struct transcript *transcript = any_transcript;
    if (transcript->fields != transcript->columns || !transcript->has_content)
        weir_text_truncate(&transcript->text, transcript->row_start);
    else
        weir_text_add(&transcript->text, "\n");
    *transcript = (struct transcript){transcript->text, transcript->columns, .row_start = transcript->text.length};
}

static int is_nothing(unsigned char character)
{
    (void)character;
    return 0;
}

/* Keeps the rows that have the right number of fields. False if libcsv refuses the text. */
static bool read_with_libcsv(struct span text, char delimiter, unsigned char options, struct transcript *transcript)
{
    struct csv_parser parser;
    csv_init(&parser, options | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_nothing);
    bool accepted = csv_parse(&parser, text.bytes, text.length, add_field, end_row, transcript) == text.length &&
                    csv_fini(&parser, add_field, end_row, transcript) == 0;
    csv_free(&parser);
    return accepted;
}

static void add_cell(struct transcript *transcript, struct table_field cell, bool may_be_doubled)
{
    struct weir_text plain = {.memory = transcript->text.memory};
    for (size_t at = 0; at < cell.text.length; at++) {
        weir_text_append(&plain, cell.text.bytes + at, 1);
        at += may_be_doubled && cell.is_quoted && cell.text.bytes[at] == '"';
    }
    add_field(cell.is_quoted || plain.length ? (char *)weir_text_string(&plain) : NULL, plain.length, transcript);
    weir_text_free(&plain);
}

/* Keeps the rows that have no fault. */
static void read_as_block(struct span text, const struct row_layout *layout, struct transcript *transcript)
{
    struct weir_text block = {.memory = transcript->text.memory};
    weir_text_append(&block, text.bytes, text.length);
    struct row_faults faults = {.messages.memory = block.memory};
    struct cell_grid grid = {.text = &block, .quote = '"', .faults = &faults};
    csv_split_block(layout, &grid, &(struct block_split){.is_last = true, .room = SIZE_MAX});
    for (size_t row = 0, fault = 0; row < grid.row_count; row++) {
        if (fault < faults.count && faults.items[fault].row == row) {
            fault++;
            continue;
        }
        for (size_t cell = 0; cell < layout->columns; cell++)
            add_cell(transcript, grid_cell(&grid, row, cell), grid.has_doubled_quotes);
        end_row(0, transcript);
    }
    grid_free(&grid);
    row_faults_free(&faults);
    weir_text_free(&block);
}

/* Returns whether every row was whole. */
static bool read_row_by_row(struct span text, const struct csv_dialect *dialect, struct transcript *transcript)
{
    struct weir_arena arena = {.memory = transcript->text.memory};
    bool all_whole = true;
    while (text.length > 0) {
        struct found_row row = csv_find_row(dialect, text, true);
        struct table_row fields;
        csv_split_row(dialect, &row, SIZE_MAX, &arena, &fields);
        all_whole &= row.shape == ROW_WHOLE;
        for (size_t index = 0; row.shape == ROW_WHOLE && index < fields.count; index++)
            add_cell(transcript, fields.fields[index], false);
        end_row(0, transcript);
        text = (struct span){text.bytes + row.length, text.length - row.length};
    }
    weir_arena_clear(&arena);
    return all_whole;
}

static bool same(const struct transcript *one, const struct transcript *other)
{
    return one->text.length == other->text.length &&
           memcmp(weir_text_string(&one->text), weir_text_string(&other->text), one->text.length) == 0;
}

const char *check_csv_split(struct weir_host *host, struct span text, char delimiter, size_t columns)
{
    /* weir takes a row that begins with Ctrl-Z for the end of a file, and libcsv does not. */
    if (memchr(text.bytes, '\x1a', text.length))
        return NULL;
    enum { VECTORS, PORTABLE, ROW_BY_ROW, LAX, STRICT, WAYS };
    struct row_layout layout = {{.delimiter = {delimiter}, .delimiter_length = 1, .quote = '"', .trims = false},
                                columns,
                                .row_bytes = 8,
                                .usual_fields = columns,
                                .max_fields = columns};
    struct transcript read[WAYS];
    for (size_t way = 0; way < WAYS; way++)
        read[way] = (struct transcript){.text.memory = weir_host_memory(host), .columns = columns};
    for (size_t way = VECTORS; way <= PORTABLE; way++) {
        host->portable = way == PORTABLE;
        read_as_block(text, &layout, &read[way]);
    }
    bool all_whole = read_row_by_row(text, &layout.dialect, &read[ROW_BY_ROW]);
    bool is_strict = read_with_libcsv(text, delimiter, CSV_STRICT | CSV_STRICT_FINI, &read[STRICT]);
    read_with_libcsv(text, delimiter, 0, &read[LAX]);
    /* weir allows spaces after a closing quote; libcsv does only where it trims every field. */
    bool lax_applies = all_whole && !memmem(text.bytes, text.length, "\" ", 2);

    const char *difference = !same(&read[VECTORS], &read[PORTABLE])              ? "the two scans differ"
                             : !same(&read[VECTORS], &read[ROW_BY_ROW])          ? "the scan and the row finder differ"
                             : is_strict && !all_whole                           ? "strict libcsv accepts a refused row"
                             : is_strict && !same(&read[VECTORS], &read[STRICT]) ? "strict libcsv differs"
                             : lax_applies && !same(&read[VECTORS], &read[LAX])  ? "lax libcsv differs"
                                                                                 : NULL;
    for (size_t way = 0; way < WAYS; way++)
        weir_text_free(&read[way].text);
    return difference;
}

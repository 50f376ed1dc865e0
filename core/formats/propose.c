#include "weir/propose.h"

#include "formats/csv_sample.h"
#include "formats/encoding.h"
#include "formats/propose_columns.h"
#include "formats/source_files.h"
#include "formats/text_table.h"
#include "plan/component.h"
#include "workbooks/archive.h"
#include "workbooks/sheet_propose.h"

#define SAMPLE_BYTES (256 * KILOBYTE)
enum { SAMPLE_ROWS = 2000 };

struct text_proposer {
    struct proposer common;
    const char *path;
    struct text_format format;
    struct text_input input;
    struct text_head head;
};

static bool read_head(struct text_proposer *proposer, struct weir_error *error)
{
    text_input_close(&proposer->input);
    return text_input_open(&proposer->input, proposer->common.scratch->memory, proposer->path,
                           proposer->format.encoding, NULL, error) &&
           text_head_read(&proposer->head, &proposer->input, &proposer->format, SAMPLE_BYTES, error);
}

/* Bytes do not say what their encoding is, so these are only the likely ones. NULL if it is UTF-8. */
static const char *const *likely_encodings(const struct text_head *head)
{
    static const char *const little_first[] = {"utf-16le", "utf-16be", NULL};
    static const char *const big_first[] = {"utf-16be", "utf-16le", NULL};
    static const char *const of_one_byte[] = {"windows-1252", "windows-1250", "windows-1251",
                                              "macintosh",    "cp850",        NULL};
    struct span text = head->text;
    if (text_has_nul_bytes(text))
        return text.bytes[0] ? little_first : big_first;
    while (!head->is_whole_file && text.length > 0 && text.bytes[text.length - 1] & 0x80)
        text.length--;
    return utf8_is_valid(text.bytes, text.length) ? NULL : of_one_byte;
}

static bool propose_encoding(struct text_proposer *proposer, struct weir_error *error)
{
    if (!read_head(proposer, error))
        return false;
    const char *const *encodings = likely_encodings(&proposer->head);
    if (!encodings || proposer->input.encoding || weir_node_get(proposer->common.given, source_encoding_property.key))
        return true;
    propose_setting(&proposer->common, source_encoding_property.key, encodings, false, "the file is not UTF-8");
    proposer->format.encoding = encodings[0];
    return read_head(proposer, error);
}

static void propose_title_rows(struct text_proposer *proposer, const struct csv_sample *sample)
{
    size_t titles = 0;
    for (size_t row = 0; row < sample->header.row; row++)
        titles += !row_is_empty(&sample->table.rows[row]);
    const struct table_row *header = &sample->table.rows[sample->header.row];
    if (titles == 0 && 2 * row_filled_width(header) > header->count)
        return;
    uint64_t lines = text_head_line(&proposer->head, header->offset) - 1 - (proposer->head.declared_delimiter != 0);
    propose_setting(
        &proposer->common, skip_rows_property.key, CHOICES(weir_label_format("%zu", (size_t)lines).text), false,
        weir_label_format("%zu title row%s above the table", titles, titles == 1 ? " stands" : "s stand").text);
    proposer->format.header.is_placed = true;
}

static void propose_trailing_delimiters(struct proposer *common, const struct csv_sample *sample)
{
    const struct table_row *header = &sample->table.rows[sample->header.row];
    bool all_trail = sample->agreeing_rows > 0;
    for (const struct table_row *row = header + 1; row < sample->table.rows + sample->table.count; row++)
        all_trail &=
            row_field_count(row) == 0 || (row->count > header->count && row_filled_width(row) <= header->count);
    if (all_trail)
        propose_setting(common, "surplus_fields", CHOICES("drop_empty"), false,
                        "every row but the header ends with a delimiter");
}

static bool propose_table(struct text_proposer *proposer, struct weir_error *error)
{
    struct proposer *common = &proposer->common;
    struct header_rules *header = &proposer->format.header;
    struct csv_sample sample;
    if (!csv_sample_take(&sample, &proposer->head, &proposer->format, SAMPLE_ROWS, true, common->scratch))
        return false;
    if (sample.dialect.trims)
        propose_setting(common, "trim", CHOICES("true"), false, "a space follows each delimiter");
    common->rules = proposer->format.cells;
    common->rules.style.comma_is_likely = sample.dialect.delimiter[0] == ';';
    if (sample.rival)
        propose_setting(common, "delimiter",
                        CHOICES(delimiter_name(sample.dialect.delimiter[0]), delimiter_name(sample.rival)), false,
                        "both would do as the delimiter");
    if (sample.header.row < sample.table.count) {
        propose_title_rows(proposer, &sample);
        propose_trailing_delimiters(common, &sample);
        if (!weir_node_get(common->given, "header") &&
            row_looks_like_data(&sample.table, sample.header.row, &common->rules)) {
            propose_setting(common, "header", CHOICES("false"), false, "the first row holds values, not names");
            header->has_header = false;
        }
    }
    struct weir_schema names;
    header->is_placed = true;
    if (!header_columns(&sample.table, sample.header.row, header, common->scratch, &names, error))
        return error->message[0] && weir_fail_within(error, "%s", proposer->path);
    return propose_columns(common, &names, &sample.table, sample.header.row + header->has_header);
}

static bool propose_text(struct proposer common, const char *path, struct weir_error *error)
{
    struct text_proposer proposer = {.common = common, .path = path};
    common.proposal->component_type = "csv_source";
    struct settings settings = {common.given, weir_component_type_find(common.proposal->component_type)->properties,
                                NULL};
    bool fine = text_format_from_settings(&proposer.format, &settings, common.scratch, error) &&
                propose_encoding(&proposer, error) && propose_table(&proposer, error);
    text_input_close(&proposer.input);
    return fine;
}

bool weir_propose(struct weir_host *host, const char *path, const struct weir_node *given,
                  struct weir_proposal *proposal, struct weir_error *error)
{
    struct weir_arena scratch = {.memory = weir_host_memory(host)};
    struct source_files files;
    *proposal = (struct weir_proposal){.arena.memory = scratch.memory};
    *error = (struct weir_error){0};
    bool fine =
        source_files_find(&files, path, 0, &scratch, error) &&
        (!files.is_pipe || weir_fail(error, "%s can be read only once, so declare its columns yourself", path)) &&
        (starts_like_workbook(host, files.paths[0]) ? propose_sheet : propose_text)(
            (struct proposer){proposal, given, .scratch = &scratch}, files.paths[0], error);
    weir_arena_clear(&scratch);
    if (!fine)
        weir_proposal_free(proposal);
    return fine;
}

void weir_proposal_free(struct weir_proposal *proposal)
{
    weir_arena_clear(&proposal->arena);
    *proposal = (struct weir_proposal){0};
}

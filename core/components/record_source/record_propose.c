/* A file is taken for one of several record types if each line begins with one of a few short codes, the first is a
 * header's, and each code has lines of one shape, though not all the same. Widths cannot be told, so the rest of a
 * fixed-width record is one field, for the user to cut up. */
#include "components/record_source/record_source.h"
#include "data/values/spans.h"
#include "io/table/proposer.h"
#include "io/text/source/propose_text.h"
#include "io/text/text_format.h"

#include <ctype.h>

#define TAIL_BYTES (4 * KILOBYTE)
enum { MAX_TYPES = 12, MAX_CODE_BYTES = 7, MAX_ROWS = 2000 };

struct seen_type {
    struct span code;
    size_t size, count; /* in fields or characters; and its records */
};

struct record_survey {
    struct weir_arena *arena;
    struct span head, last_line; /* the second only where the head does not reach it */
    struct csv_dialect dialect;
    size_t code_width;
    struct seen_type types[MAX_TYPES], *last;
    size_t type_count;
    bool is_whole_file, is_decoded;
    struct table_sample records; /* a row's offset is the number of its type */
};

static bool is_code(struct span text)
{
    for (size_t at = 0; at < text.length; at++)
        if (!isupper((uint8_t)text.bytes[at]) && !is_digit(text.bytes[at]))
            return false;
    return text.length > 0 && text.length <= MAX_CODE_BYTES;
}

static bool add_record(struct record_survey *survey, const struct found_row *line)
{
    struct table_row row = {0};
    if (line->text.length == 0)
        return true;
    if (line->shape != ROW_WHOLE || !WEIR_ARENA_EXTEND(survey->arena, survey->records.rows, survey->records.count) ||
        (!survey->code_width && !csv_split_row(&survey->dialect, line, line->field_count, survey->arena, &row)))
        return false;
    struct span code =
        row.count ? row.fields[0].text : span_before(line->text, MIN(survey->code_width, line->text.length));
    size_t size = row.count ? row.count : count_characters(line->text);
    while (row.offset < survey->type_count && !spans_match(survey->types[row.offset].code, code))
        row.offset++;
    if (!is_code(code) || row.offset == MAX_TYPES || size < survey->code_width + !survey->code_width * 2)
        return false;
    if (row.offset == survey->type_count)
        survey->types[survey->type_count++] = (struct seen_type){.code = code, .size = size};
    survey->last = &survey->types[row.offset];
    survey->last->count++;
    survey->records.rows[survey->records.count++] = row;
    return survey->last->size == size;
}

static bool ends_with_trailer(const struct record_survey *survey)
{
    return (survey->is_whole_file || survey->last_line.length > 0) && survey->last->count == 1 &&
           strchr("TFEZ9", survey->last->code.bytes[0]);
}

static bool fits(struct record_survey *survey, char delimiter, size_t code_width)
{
    survey->dialect = (struct csv_dialect){.delimiter = {delimiter}, .delimiter_length = 1, .quote = '"'};
    survey->code_width = code_width;
    survey->type_count = 0;
    survey->records = (struct table_sample){0};
    for (int part = 0; part < 2; part++) {
        bool is_last = survey->is_whole_file || part > 0;
        for (struct span rest = part ? survey->last_line : survey->head; rest.length > 0;) {
            struct found_row line =
                code_width ? find_line(rest, is_last) : csv_find_row(&survey->dialect, rest, is_last);
            if (line.shape == ROW_UNFINISHED)
                break;
            if (!add_record(survey, &line))
                return false;
            rest = span_after(rest, line.length);
        }
    }
    bool sizes_differ = false, has_repeats = false;
    WEIR_EACH (type, survey->types, survey->type_count) {
        sizes_differ |= type->size != survey->types[0].size;
        has_repeats |= type->count > 1;
    }
    return survey->type_count > 1 && (has_repeats || ends_with_trailer(survey)) && (sizes_differ || code_width > 1);
}

static bool read_last_line(struct record_survey *survey, const struct text_input *input, struct weir_error *error)
{
    char *tail = weir_arena_alloc(survey->arena, 1, TAIL_BYTES);
    size_t end = TAIL_BYTES;
    if (!tail || !file_read_at(input->file, tail, TAIL_BYTES, file_size(input->file) - TAIL_BYTES, error))
        return false;
    while (end > 0 && (tail[end - 1] == '\n' || tail[end - 1] == '\r'))
        end--;
    const char *start = memrchr(tail, '\n', end);
    survey->last_line = start ? (struct span){start + 1, (size_t)(tail + end - start - 1)} : span_of("");
    return true;
}

/* False with no message if it is no such file. */
static bool survey_records(struct record_survey *survey, const char *path, const char *encoding,
                           struct weir_error *error)
{
    struct text_input input;
    struct span *head = &survey->head;
    bool fine = text_input_open(&input, survey->arena->memory, path, encoding, NULL, error) &&
                stream_peek(input.text, STREAM_STEP, head, error) && head->length > 0 &&
                strchr("H0\"", head->bytes[0]) &&
                (head->bytes = weir_arena_copy(survey->arena, head->bytes, head->length));
    survey->is_whole_file = head->length < STREAM_STEP;
    survey->is_decoded = input.encoding != NULL;
    fine = fine && (survey->is_whole_file || !text_input_is_direct(&input) || read_last_line(survey, &input, error));
    text_input_close(&input);
    for (const char *delimiter = ",;|\t"; fine && *delimiter; delimiter++)
        if (fits(survey, *delimiter, 0))
            return strchr("H0", survey->types[0].code.bytes[0]) != NULL;
    return fine && (weir_starts_with(head->bytes, "HDR")
                        ? fits(survey, ',', strlen("HDR"))
                        : head->bytes[0] == 'H' && is_digit(head->bytes[1]) && fits(survey, ',', 1));
}

bool is_record_file(struct weir_host *host, const char *path)
{
    struct weir_arena arena = {.memory = weir_host_memory(host)};
    bool is_found = survey_records(&(struct record_survey){.arena = &arena}, path, NULL, &(struct weir_error){0});
    weir_arena_clear(&arena);
    return is_found;
}

/* Gives its entry in `records`, and adds its columns and their values. */
static const char *describe_type(const struct record_survey *survey, size_t number, const char *name,
                                 struct weir_schema *columns)
{
    const struct seen_type *type = &survey->types[number];
    struct weir_text text = {.memory = survey->arena->memory};
    weir_text_append(&text, type->code.bytes, type->code.length);
    for (size_t field = 1; field < (survey->code_width ? 1 + (type->size > survey->code_width) : type->size); field++) {
        const char *column = weir_format(survey->arena, "%s_%zu", name, field);
        weir_text_format(&text, survey->code_width ? ", %s %zu" : ", %s", column, type->size - survey->code_width);
        schema_add(survey->arena, columns, column, TYPE_OF(WEIR_TEXT));
    }
    return weir_text_keep(&text, survey->arena);
}

/* Moves each record's fields to the columns of its type, which begin at `starts`. */
static bool spread_fields(struct record_survey *survey, const size_t *starts, size_t width)
{
    survey->records.count = MIN(survey->records.count, MAX_ROWS);
    WEIR_EACH (row, survey->records.rows, survey->records.count) {
        struct table_field *fields = WEIR_ARENA_NEW(survey->arena, struct table_field, width);
        if (!fields)
            return false;
        memcpy(fields + starts[row->offset], row->fields + 1, (row->count - 1) * sizeof *fields);
        *row = (struct table_row){.fields = fields, .count = width};
    }
    return true;
}

bool propose_records(struct proposer *proposer, const char *path, struct weir_error *error)
{
    struct record_survey survey = {.arena = proposer->scratch};
    struct text_format format;
    if (!text_format_from_settings(&format, &proposer->given, proposer->scratch, error))
        return false;
    if (!survey_records(&survey, path, format.encoding, error))
        return !error->message[0];
    if ((!survey.is_decoded && !propose_encoding(proposer, survey.head, survey.is_whole_file)) ||
        setting_node(&proposer->given, "records"))
        return true;
    const char *names[MAX_TYPES + 1] = {0}, *entries[MAX_TYPES + 1] = {0};
    size_t starts[MAX_TYPES];
    struct weir_schema columns = {0};
    bool has_trailer = ends_with_trailer(&survey);
    for (size_t number = 0; number < survey.type_count; number++) {
        const struct seen_type *type = &survey.types[number];
        const char *role = number == 0 && type->count == 1      ? "header"
                           : has_trailer && type == survey.last ? "trailer"
                                                                : NULL;
        names[number] = role ? role
                             : weir_format(survey.arena, "%s%.*s", is_digit(type->code.bytes[0]) ? "type" : "",
                                           (int)type->code.length, type->code.bytes);
        starts[number] = columns.count;
        entries[number] = describe_type(&survey, number, names[number], &columns);
        if (role)
            propose_setting(proposer, role, role, "it stands once, at one end of the file");
    }
    propose_map(proposer, "records", names, entries, "each line begins with one of these codes");
    if (survey.code_width)
        return true;
    propose_setting(proposer, "delimiter", delimiter_name(survey.dialect.delimiter[0]), "it follows each code");
    if (!spread_fields(&survey, starts, columns.count))
        return false;
    proposer->rules = format.cells;
    proposer->rules.style.comma_is_likely = survey.dialect.delimiter[0] == ';';
    propose_columns(proposer, &columns, &survey.records, 0);
    return true;
}

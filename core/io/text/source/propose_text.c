/* A text file's layout is worked out a setting at a time, since each depends on those before. A question
 * ends the proposal, so that nothing is written down that only one answer would suit. */
#include "io/text/source/propose_text.h"
#include "data/values/spans.h"
#include "io/text/csv_sample.h"
#include "io/text/text_table.h"
#include "plan/component.h"

#define SAMPLE_BYTES (256 * KILOBYTE)
enum { SAMPLE_ROWS = 2000 };

struct text_proposer {
    struct proposer common;
    const char *path;
    struct text_format format;
    struct text_input input;
    struct text_head head;
    struct csv_sample sample;
};

/* The same rows in another dialect. Running out of memory shows in the arena. */
static struct csv_sample sample_in(struct text_proposer *proposer, struct csv_dialect dialect)
{
    struct csv_sample sample;
    struct text_format format = proposer->format;
    format.layout.dialect = dialect;
    format.may_trim = false;
    if (!csv_sample_take(&sample, &proposer->head, &format, SAMPLE_ROWS, true, proposer->common.scratch))
        sample = (struct csv_sample){0};
    return sample;
}

static bool rows_differ(const struct table_row *one, const struct table_row *other)
{
    for (size_t index = 0; index < MIN(one->count, other->count); index++)
        if (one->fields[index].text.length != other->fields[index].text.length)
            return true;
    return one->count != other->count || one->is_malformed != other->is_malformed;
}

/* Asks which of two samples is right, and shows the first row in which they differ. False if it has asked. */
static bool ask_between(struct proposer *common, const char *key, const char *const *choices,
                        const struct csv_sample *one, const struct csv_sample *other, const char *reason)
{
    const char *examples[2] = {0};
    for (size_t row = 0; !examples[0] && row < MIN(one->table.count, other->table.count); row++) {
        const struct table_row *rows[] = {&one->table.rows[row], &other->table.rows[row]};
        for (size_t index = 0; rows_differ(rows[0], rows[1]) && index < WEIR_COUNT(rows); index++)
            examples[index] = rows[index]->is_malformed ? "a row with a bad quote" : row_example(common, rows[index]);
    }
    return !propose_question(common, key, choices, examples, reason);
}

/* A decimal comma in each row fits as a delimiter does, and wins if the first row ends with an empty field. */
static char rival_of_comma(struct text_proposer *proposer)
{
    const struct csv_sample *sample = &proposer->sample;
    if (sample->dialect.delimiter[0] != ',' || proposer->format.layout.dialect.delimiter_length ||
        proposer->head.declared_delimiter || sample->header.row == sample->table.count)
        return 0;
    struct csv_dialect dialect = sample->dialect;
    struct span head = proposer->head.text;
    for (const char *delimiter = ";\t|"; *delimiter; delimiter++) {
        dialect.delimiter[0] = *delimiter;
        bool fits = sample->agreeing_rows > 0;
        size_t fields = 0;
        for (size_t row = sample->header.row; fits && row < sample->table.count; row++) {
            size_t offset = sample->table.rows[row].offset;
            size_t count = csv_find_row(&dialect, span_after(head, offset), true).field_count;
            fits = count > 1 && (!fields || count == fields);
            fields = count;
        }
        if (fits)
            return *delimiter;
    }
    return 0;
}

/* The rival comes first, since values hold commas far more often than the other delimiters. */
static bool propose_delimiter(struct text_proposer *proposer)
{
    struct csv_sample *sample = &proposer->sample;
    if (!sample->rival && !(sample->rival = rival_of_comma(proposer)))
        return true;
    struct csv_dialect dialect = sample->dialect;
    dialect.delimiter[0] = sample->rival;
    struct csv_sample rival = sample_in(proposer, dialect);
    return ask_between(&proposer->common, "delimiter",
                       CHOICES(delimiter_name(sample->rival), delimiter_name(sample->dialect.delimiter[0])), &rival,
                       sample, "both would do as the delimiter");
}

static size_t count_malformed(const struct csv_sample *sample)
{
    size_t count = 0;
    WEIR_EACH (row, sample->table.rows, sample->table.count)
        count += row->is_malformed;
    return count;
}

static size_t count_misfits(const struct csv_sample *sample)
{
    return sample->other_rows + count_malformed(sample);
}

/* This comes before the delimiter, since the rows that it mends would count against the right one. */
static void propose_escaped_quotes(struct text_proposer *proposer)
{
    struct csv_dialect dialect = proposer->format.layout.dialect;
    struct span head = proposer->head.text;
    if (dialect.escape != ESCAPE_UNSET || !head.length ||
        !memmem(head.bytes, head.length, (char[]){'\\', dialect.quote}, 2))
        return;
    dialect.escape = ESCAPE_IN_QUOTES;
    struct csv_sample escaped = sample_in(proposer, dialect);
    dialect = escaped.dialect;
    dialect.escape = ESCAPE_UNSET;
    struct csv_sample plain = sample_in(proposer, dialect);
    if (count_misfits(&escaped) < count_misfits(&plain) &&
        csv_likely_escape(&proposer->head, &plain) != ESCAPE_ANYWHERE) {
        propose_setting(&proposer->common, "escape", "in_quotes", "a backslash stands before each quote in a field");
        proposer->sample = escaped;
    }
}

/* Where the rows split well without escapes, a backslash may be only a backslash. */
static bool propose_backslashes(struct text_proposer *proposer)
{
    static const char reason[] = "there are backslashes, as in a database's dump";
    const struct csv_sample *sample = &proposer->sample;
    struct csv_dialect dialect = sample->dialect;
    if (dialect.escape != ESCAPE_UNSET || csv_likely_escape(&proposer->head, sample) != ESCAPE_ANYWHERE)
        return true;
    dialect.escape = ESCAPE_ANYWHERE;
    struct csv_sample escaped = sample_in(proposer, dialect);
    return count_misfits(&escaped) < count_misfits(sample)
               ? ask_between(&proposer->common, "escape", CHOICES("backslash", "none"), &escaped, sample, reason)
               : ask_between(&proposer->common, "escape", CHOICES("none", "backslash"), sample, &escaped, reason);
}

/* Among the names; or anywhere, if some rows do not fit. */
static bool has_apostrophes(const struct csv_sample *sample)
{
    const struct table_sample *table = &sample->table;
    for (size_t row = sample->header.row; row < table->count && (row == sample->header.row || sample->other_rows);
         row++)
        WEIR_EACH (field, table->rows[row].fields, table->rows[row].count)
            if (!field->is_quoted && field->text.length > 1 && field->text.bytes[0] == '\'')
                return true;
    return false;
}

/* The usual quote comes first: under it a stray one stops the run, and an apostrophe is kept. */
static bool propose_quote(struct text_proposer *proposer)
{
    const struct csv_sample *sample = &proposer->sample;
    struct csv_dialect dialect = sample->dialect;
    bool has_bad_quotes = count_malformed(sample) > 0;
    if (!has_bad_quotes && !has_apostrophes(sample))
        return true;
    dialect.quote = has_bad_quotes ? NO_QUOTE : '\'';
    struct csv_sample other = sample_in(proposer, dialect);
    return count_misfits(&other) > 0 ||
           ask_between(&proposer->common, "quote", CHOICES("\"", has_bad_quotes ? "none" : "'"), sample, &other,
                       has_bad_quotes ? "some quotes do not pair up" : "fields stand between apostrophes");
}

/* One space after each delimiter is a part of it. Any others may be a part of the values. */
static bool propose_trim(struct text_proposer *proposer)
{
    const struct csv_sample *sample = &proposer->sample;
    struct csv_dialect dialect = sample->dialect;
    if (!dialect.trims)
        return true;
    dialect.trims = false;
    struct csv_sample spaced = sample_in(proposer, dialect);
    for (size_t row = sample->header.row + 1; row < spaced.table.count; row++) {
        for (size_t index = 0; index < spaced.table.rows[row].count; index++) {
            struct table_field field = spaced.table.rows[row].fields[index];
            if (!field.is_quoted && field.text.length - without_padding(field.text).length > (index > 0))
                return ask_between(&proposer->common, "trim", CHOICES("false", "true"), &spaced, sample,
                                   "a space follows each delimiter, and some values have more around them");
        }
    }
    propose_setting(&proposer->common, "trim", "true", "a space follows each delimiter");
    return true;
}

/* The header may instead have lost a delimiter, which shows in the value that its last name gets. */
static void propose_trailing_delimiters(struct proposer *common, const struct csv_sample *sample)
{
    const struct table_row *header = &sample->table.rows[sample->header.row];
    bool all_trail = sample->agreeing_rows > 0;
    for (const struct table_row *row = header + 1; row < sample->table.rows + sample->table.count; row++)
        all_trail &=
            row_field_count(row) == 0 || (row->count > header->count && row_filled_width(row) <= header->count);
    if (!all_trail)
        return;
    struct span name = header->fields[header->count - 1].text;
    struct span value = sample_value(&sample->table, sample->header.row + 1, header->count - 1);
    struct weir_label last =
        weir_label_format("the last column is %s, as in %s", weir_excerpt(name.bytes, name.length).text,
                          weir_excerpt(value.bytes, value.length).text);
    propose_question(common, "surplus_fields", CHOICES("error", "drop_empty"),
                     CHOICES("the header lacks a name, and a run stops", last.text),
                     "every row but the header ends with a delimiter");
}

static bool is_underlined(const struct text_proposer *proposer)
{
    const struct csv_sample *sample = &proposer->sample;
    if (sample->header.row + 1 >= sample->table.count)
        return false;
    const struct table_row *names = &sample->table.rows[sample->header.row];
    struct row_layout layout = {.dialect = sample->dialect, .columns = names->count};
    struct found_row header = csv_find_row(&sample->dialect, span_after(proposer->head.text, names->offset), true);
    return text_after_header(&layout, &proposer->head, &header) > names[1].offset;
}

static bool propose_table(struct text_proposer *proposer, struct weir_error *error)
{
    struct proposer *common = &proposer->common;
    struct header_rules *rules = &proposer->format.header;
    struct csv_sample *sample = &proposer->sample;
    struct table_sample *table = &sample->table;
    if (!csv_sample_take(sample, &proposer->head, &proposer->format, SAMPLE_ROWS, true, common->scratch))
        return false;
    propose_escaped_quotes(proposer);
    if (!propose_delimiter(proposer) || !propose_backslashes(proposer) || !propose_quote(proposer))
        return true;
    size_t *header = &sample->header.row;
    uint64_t above = *header == table->count ? 0
                                             : text_head_line(&proposer->head, table->rows[*header].offset) - 1 -
                                                   (proposer->head.declared_delimiter != 0);
    bool is_whole = proposer->head.is_whole_file && sample->end == proposer->head.text.length;
    bool is_placed = propose_header(common, table, above, header, rules);
    /* With no names to go by, a run or the next proposal might choose another. */
    if ((!is_placed || !rules->has_header) && !proposer->head.declared_delimiter &&
        !weir_node_get(common->given.node, "delimiter"))
        propose_setting(common, "delimiter", delimiter_name(sample->dialect.delimiter[0]), "it fits the rows best");
    if (!is_placed || !propose_trim(proposer))
        return true;
    size_t first_row = *header + rules->has_header + (rules->has_header && is_underlined(proposer));
    if (is_whole)
        propose_footer(common, table, first_row);
    if (*header < table->count && table->rows[*header].is_malformed)
        return weir_fail(error, "%s: its first row has a bad quote", proposer->path);
    if (*header < table->count)
        propose_trailing_delimiters(common, sample);
    struct weir_schema names;
    if (!header_columns(table, *header, rules, common->scratch, &names, error))
        return error->message[0] && weir_fail_within(error, "%s", proposer->path);
    common->rules = proposer->format.cells;
    common->rules.style.comma_is_likely = sample->dialect.delimiter[0] == ';';
    propose_columns(common, &names, table, first_row);
    return true;
}

bool propose_text(struct proposer *common, const char *path, struct weir_error *error)
{
    struct text_proposer proposer = {.common = *common, .path = path};
    struct text_input *input = &proposer.input;
    bool fine = text_format_from_settings(&proposer.format, &common->given, common->scratch, error) &&
                text_input_open(input, common->scratch->memory, path, proposer.format.encoding, NULL, error) &&
                text_head_read(&proposer.head, input, &proposer.format, SAMPLE_BYTES, error);
    if (fine &&
        (input->encoding || propose_encoding(&proposer.common, proposer.head.text, proposer.head.is_whole_file)))
        fine = propose_table(&proposer, error);
    text_input_close(input);
    return fine;
}

/* The rows around a table. Skipping a line loses it, and so does taking it for the header. Either is proposed only
 * where the rows are unambiguous; otherwise the first choice is the one that keeps the most. */
#include "io/table/footer.h"
#include "io/table/proposed_spellings.h"
#include "io/table/proposer.h"
#include "plan/component.h"

enum { ROWS_COMPARED = 50 };

enum shape { SHAPE_BLANK, SHAPE_WORDS, SHAPE_YEAR, SHAPE_VALUE };

/* A value is a number, a date, a code of digits or a truth, in any spelling. */
static enum shape shape_of(struct span text)
{
    if (text.length == 0 || looks_like_null(text))
        return SHAPE_BLANK;
    if (text.length == 4 && count_any_of(text, "0123456789") == 4 &&
        (memcmp(text.bytes, "19", 2) == 0 || memcmp(text.bytes, "20", 2) == 0))
        return SHAPE_YEAR;
    bool is_figures = count_any_of(text, "0123456789") > count_letters(text) && is_digit(text.bytes[0]);
    return is_figures || text_is_figure(text) || span_is_word(text, "true") || span_is_word(text, "false")
               ? SHAPE_VALUE
               : SHAPE_WORDS;
}

/* How many of a row's fields stand out from those below them as names would, and how many are like them. */
struct likeness {
    size_t names, values;
};

static struct likeness compare_with_rows_below(const struct table_sample *sample, size_t row)
{
    struct likeness likeness = {0};
    bool recurs = false;
    for (size_t column = 0; column < sample->rows[row].count; column++) {
        struct span text = sample_value(sample, row, column);
        size_t below[SHAPE_VALUE + 1] = {0};
        for (size_t other = row + 1; other < MIN(sample->count, row + ROWS_COMPARED); other++) {
            struct span value = sample_value(sample, other, column);
            below[shape_of(value)]++;
            recurs |= text.length > 0 && spans_match(value, text);
        }
        enum shape shape = shape_of(text);
        bool has_values = below[SHAPE_YEAR] + below[SHAPE_VALUE] > below[SHAPE_WORDS];
        if (shape == SHAPE_WORDS && has_values)
            likeness.names++;
        else
            likeness.values += shape == SHAPE_VALUE || (shape == SHAPE_YEAR && below[SHAPE_YEAR] > 0);
    }
    likeness.values += recurs && likeness.names == 0;
    return likeness;
}

/* Whether the rows above `row` can be nothing but titles: they could not be the header, nor are they records. */
static bool has_only_titles_above(const struct table_sample *sample, size_t row)
{
    struct likeness header = compare_with_rows_below(sample, row);
    size_t width = row_filled_width(&sample->rows[row]);
    /* One word may name one column, whose values are such as Smith, J. */
    bool may_be_name = row == 1 && width == 2 && sample->rows[0].count == 1 && row_filled_count(sample->rows) == 1 &&
                       count_any_of(sample_value(sample, 0, 0), " ") == 0;
    if (header.names == 0 && (header.values > 0 || may_be_name))
        return false;
    for (const struct table_row *above = sample->rows; above < sample->rows + row; above++) {
        size_t filled = row_filled_count(above);
        if (above->is_malformed)
            return false;
        /* A row with one cell filled could also be a header that names one column, unless that is a phrase. */
        struct span lone = filled == 1 ? span_trim(above->fields[row_filled_width(above) - 1].text) : (struct span){0};
        if (filled == 0 || (filled == 1 && above->count == 1) || (width > 2 && count_any_of(lone, " ") > 0))
            continue;
        bool is_sparse = filled == 1 || 2 * filled <= width ||
                         (filled < width && row_is_title(sample, (size_t)(above - sample->rows)));
        if (header.names == 0 || !is_sparse)
            return false;
    }
    return true;
}

static bool propose_titles(struct proposer *proposer, const struct table_sample *sample, size_t row,
                           uint64_t lines_above)
{
    const struct table_row *header = &sample->rows[row], *first = NULL;
    size_t titles = 0;
    for (size_t above = row; above-- > 0;) {
        if (!row_is_empty(&sample->rows[above])) {
            first = &sample->rows[above];
            titles++;
        }
    }
    struct weir_label lines = weir_label_format("%zu", (size_t)lines_above);
    if (first && !has_only_titles_above(sample, row))
        return !propose_question(proposer, skip_rows_property.key, CHOICES("0", lines.text),
                                 CHOICES(row_example(proposer, first), row_example(proposer, header)),
                                 "the table could begin at either of these rows");
    if (first || row_is_title(sample, row))
        propose_setting(
            proposer, skip_rows_property.key, lines.text,
            weir_label_format("%zu title row%s above the table", titles, titles == 1 ? " stands" : "s stand").text);
    return true;
}

static bool propose_names(struct proposer *proposer, const struct table_sample *sample, size_t row)
{
    struct likeness first = compare_with_rows_below(sample, row);
    const char *shown = row_example(proposer, &sample->rows[row]);
    return first.names >= first.values || !propose_question(proposer, "header", CHOICES("false", "true"),
                                                            CHOICES(weir_label_format("values: %s", shown).text,
                                                                    weir_label_format("names:  %s", shown).text),
                                                            "the first row looks like those below it");
}

/* A source that is in use says where its header is, by the names that it declares. With no header, they stay. */
static bool follow_declared(struct proposer *proposer, const struct table_sample *sample, struct header_rules *rules,
                            size_t *row)
{
    struct header_rules known = *rules;
    struct header_place place;
    const struct weir_node *columns = weir_node_get(proposer->given.node, "columns");
    size_t count = columns && columns->kind == WEIR_MAP ? columns->count : 0;
    known.declared =
        (struct weir_schema){.fields = WEIR_ARENA_NEW(proposer->scratch, struct weir_field, count + 1), .count = 0};
    for (; known.declared.fields && known.declared.count < count; known.declared.count++)
        known.declared.fields[known.declared.count].name = columns->items[known.declared.count].key;
    if (!rules->has_header && !columns_go_by_place(&known.declared) &&
        known.declared.count == width_without_header(sample, *row, rules))
        *rules = known;
    if (!header_locate(sample, &known, proposer->scratch, &place) || 2 * place.matches <= known.declared.count)
        return false;
    *row = place.row;
    return true;
}

bool propose_header(struct proposer *proposer, const struct table_sample *sample, uint64_t lines_above, size_t *row,
                    struct header_rules *rules)
{
    rules->is_placed = true;
    if (*row == sample->count)
        return true;
    if (!follow_declared(proposer, sample, rules, row) &&
        (!propose_titles(proposer, sample, *row, lines_above) || !propose_names(proposer, sample, *row)))
        return false;
    const char *key = repeated_names_property.key;
    struct weir_error error = {0};
    if (!header_columns(sample, *row, rules, proposer->scratch, &(struct weir_schema){0}, &error) &&
        strcmp(error.property, key) == 0) {
        propose_setting(proposer, key, "number", "two columns have the same name");
        rules->numbers_repeats = !weir_node_get(proposer->given.node, key);
    }
    return true;
}

/* The row may be data or not, so the first choice is neither, and leaves it to stop the run. */
void propose_footer(struct proposer *proposer, struct table_sample *sample, size_t first_row)
{
    struct table_sample body = {sample->rows + first_row, sample->count - MIN(first_row, sample->count)};
    const char *given = weir_node_text(proposer->given.node, keep_footer_property.key);
    size_t rows = count_footer_rows(&body), left = rows;
    bool keeps = false;
    if (rows == 0 || weir_node_get(proposer->given.node, skip_last_rows_property.key) ||
        (given && text_as_bool(given, &keeps) && keeps))
        return;
    /* A line with no delimiter, such as (3 rows affected), could not be read as a row of a wider table. */
    bool may_be_data = proposer->has_number_cells || body.rows[0].count == 1;
    while (left > 0) {
        const struct table_row *row = &sample->rows[--sample->count];
        left -= !row_is_empty(row);
        may_be_data |= row->count > 1 && !row_is_empty(row);
    }
    const char *shown = row_example(proposer, &sample->rows[sample->count]);
    if (!may_be_data || !propose_question(proposer, keep_footer_property.key, CHOICES("", "false", "true"),
                                          CHOICES("a run stops there", weir_label_format("leaves out %s", shown).text,
                                                  "reads it as data"),
                                          "the table ends with what looks like a total or a footer"))
        propose_setting(proposer, skip_last_rows_property.key, weir_label_format("%zu", rows).text,
                        "a total or a footer stands below the table");
}

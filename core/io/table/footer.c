#include "io/table/footer.h"

#include "base/folding.h"
#include "io/table/cell_parse.h"

#include <ctype.h>
#include <math.h>

/* Phrases in lower case, each ended by a bar. */
static const char before_total[] = "grand|sub|report|overall|net|gross|";
static const char totals[] =
    "total|totals|subtotal|sum|summe|gesamt|gesamtsumme|gesamtergebnis|insgesamt|totaal|totale|"
    "totales|totalt|totaux|suma|summa|razem|celkem|итого|всего|合計|合计|总计|總計|합계|";
static const char also_totals[] = "all|overall|";
static const char after_group[] = "total|subtotal|summe|ergebnis|";
static const char trailers[] = "EOF|TRL|TRLR|TRAILER|FOOTER|"; /* in upper case, since a Trailer may be for sale */
static const char after_total[] = "amount|sales|revenue|cost|costs|value|due|count|rows|records|items|general|général|"
                                  "geral|ht|ttc|";
static const char total_of[] = "for|of|all|";
static const char statistics[] = "average|avg|mean|median|min|minimum|max|maximum|count|";
static const char counted[] = "row|rows|record|records|";
static const char also_counted[] = "item|items|lines|entries|";
static const char after_count[] = "s|affected|selected|returned|exported|retrieved|processed|found|fetched|in set|";
static const char before_made[] = "report|file|data|";
static const char made[] = "generated|printed|exported|downloaded|extracted|";
static const char also_made[] = "created|produced|prepared|run|";
static const char after_made[] = "on|by|at|from|with|date|";
static const char notes[] = "completion time|record count|row count|number of records|number of rows|end of report|"
                            "end of file|end of data|trailer record|source:|sources:|note:|notes:|copyright|©|"
                            "confidential information|";

static const char *skip_punctuation(const char *at)
{
    return at + strspn(at, " \t-_*#=()[]:.");
}

/* Moves past one of the phrases, if `*at` begins with it as whole words. */
static bool take_phrase(const char **at, const char *phrases)
{
    for (const char *bar; (bar = strchr(phrases, '|')); phrases = bar + 1) {
        size_t length = (size_t)(bar - phrases);
        if (strncmp(*at, phrases, length) == 0 && (bar[-1] == ':' || !isalnum((uint8_t)(*at)[length]))) {
            *at = skip_punctuation(*at + length);
            return true;
        }
    }
    return false;
}

/* As in "3 rows" or "3 items found". A bare "3 items" may be a value. */
static bool is_row_count(const char *at)
{
    const char *after = at + strspn(at, "0123456789,");
    if (after == at)
        return false;
    after = skip_punctuation(after);
    if (take_phrase(&after, also_counted))
        return (!*after && after[-1] == ')') || take_phrase(&after, after_count);
    return take_phrase(&after, counted) && (!*after || take_phrase(&after, after_count));
}

static bool is_note(const char *at, bool is_set_apart)
{
    if (take_phrase(&at, "page|"))
        return isdigit((uint8_t)*at) && strstr(at, " of ");
    if (take_phrase(&at, notes))
        return true;
    /* A bare "Created by admin" may be a line of a log. */
    bool names_file = take_phrase(&at, before_made);
    return (take_phrase(&at, made) || ((names_file || is_set_apart) && take_phrase(&at, also_made))) &&
           (isdigit((uint8_t)*at) || at[-1] == ':' || at[-2] == ':' || take_phrase(&at, after_made));
}

/* A figure, but not a date, which no total has. */
static bool is_amount(struct span text)
{
    size_t dashes = 0;
    for (size_t at = 1; at < text.length; at++)
        dashes += (text.bytes[at] == '-' || text.bytes[at] == '/') && text.bytes[at - 1] != ' ';
    return dashes < 2 && text_is_figure(text);
}

/* Total Energies is no total. `*has_amount` is for "Total: 30". */
static bool is_total_label(const char *at, bool *has_amount)
{
    take_phrase(&at, before_total);
    if (!take_phrase(&at, totals))
        return false;
    take_phrase(&at, after_total);
    *has_amount = is_amount(span_of(at)) || is_row_count(at);
    return !*at || *has_amount || (at[-1] == '(' && at[strlen(at) - 1] == ')') || take_phrase(&at, total_of);
}

/* As in "East Total", which is how a spreadsheet labels a subtotal. */
static bool is_group_total_label(const char *label)
{
    const char *last_word = strrchr(label, ' ');
    return last_word++ && take_phrase(&last_word, after_group) && !*last_word;
}

enum { LABEL_BYTES = 96 };

/* A row's first cell that is not blank, in lower case, and how many of each kind the others are. */
struct row_summary {
    char label[FOLDED_ROOM(LABEL_BYTES) + 1];
    size_t blanks, amounts, dates, units, words;
};

static struct row_summary summarise(const struct table_row *row)
{
    enum { LONGEST_UNIT = 3 };
    struct row_summary cells = {0};
    WEIR_EACH (field, row->fields, row->count) {
        struct span text = span_trim(field->text);
        if (text.length == 0 || looks_like_null(text))
            cells.blanks++;
        else if (!cells.label[0])
            fold_case(cells.label, text.bytes, MIN(text.length, LABEL_BYTES));
        else if (text_is_figure(text))
            ++*(is_amount(text) ? &cells.amounts : &cells.dates);
        else
            ++*(text.length <= LONGEST_UNIT ? &cells.units : &cells.words);
    }
    return cells;
}

/* Whether a row reads as a total (Total,,30). */
static bool is_total(const struct row_summary *cells)
{
    const char *label = skip_punctuation(cells->label);
    bool has_amount = false;
    return (is_total_label(label, &has_amount) || (cells->blanks > 0 && is_group_total_label(label))) &&
           (cells->amounts > 0 || has_amount) && cells->dates + cells->words == 0 &&
           (cells->units == 0 || cells->blanks > 0);
}

static bool is_trailer(struct span first_cell)
{
    char label[sizeof "TRAILER "] = {0};
    const char *at = memcpy(label, first_cell.bytes, MIN(first_cell.length, sizeof label - 1));
    return take_phrase(&at, trailers) && !*at;
}

/* Whether it reads as that, as a trailer (EOF,2) or as a program's closing note ("(3 rows affected)"). */
static bool row_is_footer(const struct table_row *row)
{
    struct row_summary cells = summarise(row);
    const char *label = skip_punctuation(cells.label);
    size_t others = cells.amounts + cells.dates + cells.units + cells.words;
    if (is_total(&cells) || (cells.label[0] && cells.words == 0 && is_trailer(span_trim(row->fields[0].text))))
        return true;
    if (is_row_count(label))
        return others == 0;
    bool has_date = cells.dates > 0 || strstr(label, " 20") || strstr(label, "/20") || strstr(label, ".20");
    /* A note may run on into the next cell. */
    return is_note(label, cells.blanks > 0 || has_date) && others <= 1 && (cells.words == 0 || cells.blanks > 0);
}

bool row_may_be_total(const struct table_row *row)
{
    struct row_summary cells = summarise(row);
    const char *label = skip_punctuation(cells.label);
    bool has_amount;
    if (span_trim(row->fields[0].text).length > 0)
        return is_total_label(label, &has_amount) || (take_phrase(&label, also_totals) && !*label);
    return is_amount(span_of(cells.label)) && cells.dates + cells.words == 0;
}

double amount_in(struct span text, const struct text_style *style)
{
    struct weir_error ignored;
    struct value value;
    bool is_number = value_parse(TYPE_OF(WEIR_FLOAT), span_trim(text), style, &value, &ignored);
    return is_number && !value.is_null ? value.real : 0;
}

bool running_sum_add(struct running_sum *sum, double amount)
{
    /* The total of a single row could as well be a second row with the same amount. */
    bool is_total = amount != 0 && sum->amounts > 1 && fabs(sum->sum - amount) <= 1e-9 * fabs(amount);
    sum->sum += amount;
    sum->amounts += amount != 0;
    return is_total;
}

bool row_is_remark(const struct table_row *row)
{
    struct row_summary cells = summarise(row);
    const char *label = skip_punctuation(cells.label);
    return row->count > 1 && (row_filled_width(row) <= 1 || (take_phrase(&label, statistics) && !*label));
}

size_t count_footer_rows(const struct table_sample *last_rows)
{
    size_t count = 0, passed = 0;
    for (size_t index = last_rows->count; index-- > 0;) {
        const struct table_row *row = &last_rows->rows[index];
        if (row_is_empty(row))
            continue;
        passed++;
        if (row_is_footer(row))
            count = passed;
        else if (row->count > 1 ? !row_is_remark(row) : last_rows->rows[0].count == 1)
            break;
    }
    return count;
}

bool fail_footer(size_t rows, size_t skipped, struct weir_error *error)
{
    return weir_fail_setting(error, "skip_last_rows",
                             "this row looks like a total or a footer; set skip_last_rows: %zu to leave it out, or "
                             "keep_footer: true if it is data",
                             skipped + rows);
}

bool fail_subtotal(struct weir_error *error)
{
    return weir_fail_setting(error, "keep_footer",
                             "this row looks like a subtotal; set keep_footer: true to read such rows, and leave them "
                             "out with a Conditional Split");
}

size_t footer_find_subtotal(struct footer_search *search)
{
    for (size_t row = 0; row < search->grid->row_count; row++) {
        grid_read_row(search->grid, row, &search->cells);
        struct row_summary cells = summarise(&search->cells);
        if (is_total(&cells))
            return row;
    }
    return SIZE_MAX;
}

static bool footer_is_at(struct footer_search *search, size_t row)
{
    grid_read_row(search->grid, row, &search->cells);
    if (row_is_footer(&search->cells))
        return true;
    if (!search->line_at)
        return false;
    struct table_field line = {search->line_at(search->context, search->grid->rows[row].origin), false};
    return row_is_footer(&(struct table_row){.fields = &line, .count = 1});
}

void footer_find(struct footer_search *search, size_t max_rows, bool redirects_faults)
{
    const struct cell_grid *grid = search->grid;
    size_t faults = redirects_faults ? grid->faults->count : 0, end = grid->row_count;
    for (search->first_row = end; end > 0 && grid->row_count - end < max_rows; end--) {
        if (faults > 0 && grid->faults->items[faults - 1].row == end - 1)
            faults--;
        else if (footer_is_at(search, end - 1))
            search->first_row = end - 1;
        else if (!row_is_remark(&search->cells) && !row_is_empty(&search->cells))
            break;
    }
    search->data_end = end;
}

bool footer_explain_fault(struct footer_search *search)
{
    struct row_faults *faults = search->grid->faults;
    struct row_fault *fault = faults->items;
    if (!footer_is_at(search, fault->row))
        return true;
    fault->property = "skip_last_rows";
    fault->message = weir_arena_format(&faults->messages, "%s; if the row is a total or a footer, set %s",
                                       fault->message, fault->property);
    return fault->message != NULL;
}

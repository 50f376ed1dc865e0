/* The frequency table and the histogram of a column. The engine counts the whole output, and choosing a line filters
 * the rows to it. */
#include "designer/features/preview/explore.h"
#include "designer/features/preview/fetch.h"
#include "views/labels.h"
#include "widgets/bar.h"

#include <math.h>
#include <stdlib.h>

enum { VALUE, ROWS, ALL_ROWS, ALL_VALUES }; /* the columns of the counts */
enum { BAR_WIDTH = 20, LONGEST_VALUE = 32, MAX_BINS = 16 };

/* Bin i takes the values from edges[i] up to edges[i + 1]. The edges are expressions. */
struct bins {
    struct weir_label edges[MAX_BINS + 2];
    int count;
};

/* With the expression as the column `value`. Their order is of no account. */
static struct background_work *fetch_values(struct designer *designer, const char *expression)
{
    struct background_work *work = create_fetch(designer);
    if (!work)
        return NULL;
    struct row_steps *steps = &((struct row_fetch *)work->result)->steps;
    while (steps->count && same_text(steps->items[steps->count - 1].type, "sort"))
        steps->count--;
    struct row_step step = step_of_type(&designer->scratch, "derived_column", NULL);
    step_put(&step, "columns", (struct property_entry){.name = "value", .value = expression});
    steps_add(steps, &step);
    return work;
}

static void add_totals(struct designer *designer, struct background_work *work, const char *type, const char *group,
                       const struct property_entry *totals, size_t count)
{
    struct row_step step = step_of_type(&designer->scratch, type, NULL);
    if (group)
        step_put(&step, "group_by", (struct property_entry){.name = group});
    WEIR_EACH (total, totals, count)
        step_put(&step, "columns", *total);
    if (work)
        steps_add(&((struct row_fetch *)work->result)->steps, &step);
}

/* The commonest first. */
static struct background_work *fetch_counts(struct designer *designer, const char *expression)
{
    static const struct property_entry totals[] = {{.name = "n", .value = "count(*)"},
                                                   {.name = "all_rows", .value = "sum(n)"},
                                                   {.name = "all_values", .value = "count(*)"}};
    struct background_work *work = fetch_values(designer, expression);
    add_totals(designer, work, "aggregate", "value", totals, 1);
    add_totals(designer, work, "window", NULL, totals + 1, 2);
    struct row_step top = step_of_type(&designer->scratch, "top", NULL);
    step_put(&top, "order_by", (struct property_entry){.name = "n", .descending = true});
    step_put(&top, "order_by", (struct property_entry){.name = "value"});
    weir_value_add_text(top.arena, top.settings, "rows", weir_label_format("%d", GRID_ROWS).text);
    if (work)
        steps_add(&((struct row_fetch *)work->result)->steps, &top);
    return work;
}

/* "" for a NULL. */
static struct weir_label cell_label(const struct weir_rows *rows, size_t row, size_t column)
{
    struct weir_text text = {.memory = rows->arena.memory};
    weir_rows_cell(rows, row, column, sizeof(struct weir_label), &text);
    struct weir_label label = weir_label_format("%s", weir_text_string(&text));
    weir_text_free(&text);
    return label;
}

static uint64_t number_at(const struct weir_rows *rows, size_t row, size_t column)
{
    return strtoull(cell_label(rows, row, column).text, NULL, 10);
}

/* NULL, with a note that says why, if there are none. */
static const struct weir_rows *counts_of(struct dialog *dialog)
{
    const struct background_work *work = dialog->spec.work;
    const struct weir_rows *rows =
        work && !dialog->waiting && work->succeeded ? ((struct row_fetch *)work->result)->rows : NULL;
    dialog->note_style = rows || dialog->waiting ? STYLE_DIM : STYLE_ERROR;
    if (dialog->waiting)
        dialog->note = "Counting the whole output…";
    else if (!rows || !rows->count)
        dialog->note = rows ? "There are no rows." : work ? weir_error_text(&work->error) : "out of memory";
    return dialog->note ? NULL : rows;
}

static void add_line(struct dialog *dialog, const struct weir_rows *counts, struct row row, uint64_t rows)
{
    struct weir_arena *arena = &dialog->list.arena;
    uint64_t most = number_at(counts, 0, ROWS), all = number_at(counts, 0, ALL_ROWS);
    const char *share = rows && rows * 100 < all ? "<1" : weir_format(arena, "%d", percentage(rows, all));
    row.cells[1] = weir_format(arena, "%*s %4s%%", text_width(weir_count_label(most).text), weir_count_label(rows).text,
                               text_or(share, ""));
    struct weir_text bar = {.memory = arena->memory};
    for (int i = filled_parts(rows, most, BAR_WIDTH); i > 0; i--)
        weir_text_add(&bar, "■");
    row.cells[2] = weir_text_keep(&bar, arena);
    row.styles[2] = STYLE_GAUGE;
    list_add(&dialog->list, row);
}

static void list_frequencies(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    struct weir_arena *arena = &dialog->list.arena;
    const struct weir_rows *counts = counts_of(dialog);
    if (!counts)
        return;
    for (size_t i = 0; i < counts->count; i++) {
        struct weir_text text = {.memory = arena->memory};
        struct row row = {.styles = {grid_cell_text(counts, i, VALUE, LONGEST_VALUE, &text)},
                          .value = value_condition(arena, dialog->spec.subject.entry, counts, i, VALUE, true)};
        weir_text_add(&text,
                      text.length >= LONGEST_VALUE && counts->schema.fields[VALUE].type.kind == WEIR_TEXT ? "…" : "");
        row.cells[0] = weir_text_keep(&text, arena);
        add_line(dialog, counts, row, number_at(counts, i, ROWS));
    }
    uint64_t values = number_at(counts, 0, ALL_VALUES);
    dialog->note = weir_format(arena, "%s in all %s%s", weir_counted_label(values, "value").text,
                               weir_counted_label(number_at(counts, 0, ALL_ROWS), "row").text,
                               values > counts->count ? weir_format(arena, "; the %s commonest are listed",
                                                                    weir_count_label(counts->count).text)
                                                      : "");
}

static struct dialog_spec counts_spec(struct designer *designer, const char *kind, struct background_work *work)
{
    return (struct dialog_spec){.subject = column_subject(designer),
                                .title =
                                    weir_format(&designer->scratch, "%s of %s", kind, column_subject(designer).entry),
                                .work = work,
                                .accept = take_filter,
                                .accept_hint = "keep these rows"};
}

static const char *column_expression(struct designer *designer)
{
    return spelt_name(&designer->scratch, column_subject(designer).entry);
}

void show_frequencies(struct designer *designer)
{
    open_picker(designer, counts_spec(designer, "Values", fetch_counts(designer, column_expression(designer))),
                list_frequencies, false);
}

/* ---- The histogram */

/* Of a round width: 1, 2 or 5 times a power of ten. */
static void bin_numbers(struct bins *bins, long double least, long double greatest, bool is_whole)
{
    long double span = fmaxl(greatest - least, is_whole ? MAX_BINS : fmaxl(fabsl(least) * 1e-12L, 1e-300L)) / MAX_BINS;
    long double unit = powl(10, floorl(log10l(span)));
    long double width = unit * (span <= unit ? 1 : span <= 2 * unit ? 2 : span <= 5 * unit ? 5 : 10);
    long double first = floorl(least / width + 1e-12L);
    for (int i = 0; i <= MAX_BINS + 1; i++) {
        bins->edges[bins->count = i] = weir_label_format("%.18Lg", (first + i) * width);
        if (strtold(bins->edges[i].text, NULL) > greatest)
            break;
    }
}

/* Of days, weeks, or a round number of months. */
static void bin_dates(struct bins *bins, const char *least, const char *greatest)
{
    static const int widths[] = {1, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 12000};
    struct tm start = {0}, end = {0};
    strptime(least, "%Y-%m-%d", &start);
    strptime(greatest, "%Y-%m-%d", &end);
    int days = (int)((timegm(&end) - timegm(&start)) / 86400), first = (start.tm_year + 1900) * 12 + start.tm_mon;
    int span = (end.tm_year + 1900) * 12 + end.tm_mon - first, months = 0;
    for (size_t i = 0; days >= 7 * MAX_BINS && months * MAX_BINS <= span; i++)
        months = widths[i];
    for (int i = 0; i <= MAX_BINS + 1; i++) {
        struct tm edge = start;
        if (months)
            edge = (struct tm){.tm_year = -1900, .tm_mon = (first / months + i) * months, .tm_mday = 1};
        else
            edge.tm_mday += i * (days < MAX_BINS ? 1 : 7);
        bool is_past = timegm(&edge) > timegm(&end);
        bins->edges[bins->count = i] =
            weir_label_format("\"%04d-%02d-%02d\"", edge.tm_year + 1900, edge.tm_mon + 1, edge.tm_mday);
        if (is_past)
            break;
    }
}

/* As in the counting, the first and last bins have no outer edge. */
static const char *bin_condition(struct weir_arena *arena, const char *name, const struct bins *bins, int bin)
{
    const char *from = bin ? weir_format(arena, "%s >= %s", name, bins->edges[bin].text) : "";
    const char *to = bin + 1 < bins->count ? weir_format(arena, "%s < %s", name, bins->edges[bin + 1].text) : "";
    if (bin == bins->count || bins->count == 1)
        return weir_format(arena, "%sISNULL(%s)", bin == bins->count ? "" : "!", name);
    return weir_format(arena, "%s%s%s", from, *from && *to ? " && " : "", to);
}

static void list_bins(struct designer *designer, struct dialog *dialog)
{
    struct weir_arena *arena = &dialog->list.arena;
    const struct weir_rows *counts = counts_of(dialog);
    if (!counts)
        return;
    const struct bins *bins = ((struct row_fetch *)dialog->spec.work->result)->context;
    uint64_t rows[MAX_BINS + 2] = {0};
    for (size_t i = 0; i < counts->count; i++)
        rows[cell_label(counts, i, VALUE).text[0] ? (int)number_at(counts, i, VALUE) : bins->count] =
            number_at(counts, i, ROWS);
    for (int i = 0; i < bins->count + (rows[bins->count] > 0); i++) {
        struct row row = {.cells = {"<null>"}, .styles = {STYLE_NULL}};
        if (i < bins->count) {
            int quote = bins->edges[i].text[0] == '"';
            row = (struct row){.cells = {weir_format(arena, "from %.*s", text_width(bins->edges[i].text) - 2 * quote,
                                                     bins->edges[i].text + quote)}};
        }
        row.value = bin_condition(arena, column_expression(designer), bins, i);
        add_line(dialog, counts, row, rows[i]);
    }
    dialog->note = weir_format(arena, "All %s", weir_counted_label(number_at(counts, 0, ALL_ROWS), "row").text);
}

static void count_bins(struct designer *designer, struct dialog *waited)
{
    const struct weir_rows *range = ((struct row_fetch *)waited->spec.work->result)->rows;
    struct weir_label least = cell_label(range, 0, 0), greatest = cell_label(range, 0, 1);
    long double low = strtold(least.text, NULL), high = strtold(greatest.text, NULL);
    if (!least.text[0] || !isfinite(high - low)) {
        show_message(designer, STYLE_WARNING, least.text[0] ? "Its values have no finite range" : "It has no values");
        return;
    }
    struct bins bins;
    struct weir_type type = range->schema.fields[0].type;
    if (weir_type_is_number(type))
        bin_numbers(&bins, low, high, type.kind == WEIR_INT);
    else
        bin_dates(&bins, least.text, greatest.text);
    const char *name = column_expression(designer);
    const char *choice = weir_format(&designer->scratch, "ISNULL(%s) ? NULL : ", name);
    for (int i = 1; i < bins.count; i++)
        choice = weir_format(&designer->scratch, "%s%s < %s ? %d : ", choice, name, bins.edges[i].text, i - 1);
    struct dialog_spec spec = counts_spec(
        designer, "Histogram", fetch_counts(designer, weir_format(&designer->scratch, "%s%d", choice, bins.count - 1)));
    struct bins *kept = spec.work ? WEIR_ARENA_NEW(&spec.work->arena, struct bins, 1) : NULL;
    if (!kept) {
        background_free(spec.work);
        return;
    }
    *kept = bins;
    ((struct row_fetch *)spec.work->result)->context = kept;
    spec.scope = SCOPE_MENU;
    spec.fill = list_bins;
    dialog_open(designer, spec);
}

void show_histogram(struct designer *designer)
{
    static const struct property_entry ends[] = {{.name = "least", .value = "min(value)"},
                                                 {.name = "greatest", .value = "max(value)"}};
    struct background_work *work = fetch_values(designer, column_expression(designer));
    add_totals(designer, work, "aggregate", NULL, ends, WEIR_COUNT(ends));
    await_work(designer, (struct subject){0}, "Finding the range of the whole output", work, count_bins);
}

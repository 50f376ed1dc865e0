#include "components/common/expander.h"
#include "components/term_lookup/term_tree.h"
#include "data/columns/gather.h"

#include <stdlib.h>

/* However small the budget, the terms may take this much. */
#define MIN_TERM_BYTES (8 * MEGABYTE)

/* Their tables double, and rows that are held may have only a part of the budget. */
enum { ROOM_TO_GROW = 3 };

enum { TEXT_INPUT, REFERENCE_INPUT };
enum { TERM_COLUMN, FREQUENCY_COLUMN, ADDED_COLUMNS };

struct term_config {
    struct key_spec searched, term; /* extracting these folds case, if that is wanted */
    struct picks carried;
    bool case_sensitive, prefers_longest;
};

struct term_state {
    struct expander expander;
    struct term_tree tree;
    struct weir_text spellings; /* each term as the reference first wrote it, */
    uint32_t *spelling_ends;    /* after a first end of 0 */
    size_t end_capacity;
    size_t offered_bytes; /* of the reference so far */
    size_t fitting_bytes; /* of those that came until the terms outgrew the budget; else 0 */
    bool loaded;
};

struct hit {
    uint32_t row, term, frequency;
};

struct hits {
    struct hit *items;
    size_t count, capacity;
};

static bool check_text_column(struct check *check, const char *key, size_t input, struct key_spec *spec)
{
    const struct weir_schema *schema = &check_input(check, input)->schema;
    struct weir_key column = {.nocase = !setting_bool(&check->settings, "case_sensitive")};
    if (!check_column(check, key, schema, setting_text(&check->settings, key), &column.column))
        return false;
    const struct weir_field *field = &schema->fields[column.column];
    if (field->type.kind != WEIR_TEXT)
        return check_problem(check, key, "%s is %s, and terms are text; convert it with a data_conversion", field->name,
                             weir_type_label(field->type).text);
    return key_spec_create(spec, check->arena, schema, &column, 1);
}

static bool check_term_lookup(struct check *check)
{
    struct term_config *config = check_config(check, sizeof *config);
    const struct weir_schema *input = &check_input(check, TEXT_INPUT)->schema;
    struct weir_schema schema;
    struct weir_order order;
    if (!config || !check_text_column(check, "search", TEXT_INPUT, &config->searched) ||
        !check_text_column(check, "term", REFERENCE_INPUT, &config->term))
        return false;
    bool carries = setting_node(&check->settings, "carry")
                       ? check_picks(check, "carry", input, &config->carried)
                       : check_all_but_keys(check, input, &config->searched, &config->carried);
    if (!carries || !check_carried_columns(check, &config->carried, &schema, &order) ||
        !check_new_column(check, "term_column", &schema, TYPE_OF(WEIR_TEXT)) ||
        !check_new_column(check, "frequency_column", &schema, TYPE_OF(WEIR_INT)))
        return false;
    config->case_sensitive = setting_bool(&check->settings, "case_sensitive");
    config->prefers_longest = setting_is(&check->settings, "overlap", "longest");
    if (!check_link(check, setting_text(&check->settings, "term_column"), 1,
                    (size_t)weir_schema_find(&check_input(check, 1)->schema, setting_text(&check->settings, "term")),
                    false))
        return false;
    check_set_output(check, 0, &schema, &order);
    return check_reads_only(check, REFERENCE_INPUT, &config->term.parts[0].key.column, 1);
}

static bool add_spelling(struct flow_operator *op, struct span spelling)
{
    struct term_state *state = op->state;
    uint32_t count = state->tree.term_count;
    weir_text_append(&state->spellings, spelling.bytes, spelling.length);
    if (state->spellings.failed || state->spellings.length > COLUMN_MAX_BYTES ||
        !WEIR_RESERVE(op->memory, state->spelling_ends, state->end_capacity, count + 1))
        return false;
    state->spelling_ends[0] = 0;
    state->spelling_ends[count] = (uint32_t)state->spellings.length;
    return true;
}

static bool load_terms(struct flow_operator *op, const struct batch *reference)
{
    const struct term_config *config = op->config;
    struct term_state *state = op->state;
    state->offered_bytes += column_size(&reference->columns[config->term.parts[0].key.column]);
    if (state->fitting_bytes)
        return true;
    if (!state->spellings.memory) {
        state->spellings.memory = op->memory;
        state->tree = term_tree_start(op->memory);
    }
    struct batch *terms = keys_extract(op->buffers, &config->term, reference);
    bool added = terms != NULL, is_new;
    for (uint32_t row = 0; added && row < reference->rows; row++)
        added = term_tree_add(&state->tree, column_span(&terms->columns[0], row), &is_new) &&
                (!is_new || add_spelling(op, column_span(&reference->columns[config->term.parts[0].key.column], row)));
    batch_free(terms);
    if (operator_bytes(op) > MAX(operator_allowance(op), MIN_TERM_BYTES))
        state->fitting_bytes = state->offered_bytes;
    return added;
}

/* The terms must be in memory. Those that did not fit were only measured, to tell how much they all need. */
static bool fail_many_terms(const struct flow_operator *op, struct weir_error *error)
{
    const struct term_state *state = op->state;
    double times = (double)state->offered_bytes / (double)state->fitting_bytes;
    return fail_lacking_memory(op->memory, (size_t)(ROOM_TO_GROW * times * (double)operator_bytes(op)),
                               "the list of terms, with room to grow,", error);
}

static enum dispatch dispatch_terms(struct flow_operator *op, struct work *work)
{
    struct term_state *state = op->state;
    while (!state->loaded) {
        struct batch *reference;
        enum dispatch arrival = operator_take(op, work, REFERENCE_INPUT, &reference);
        if (arrival == DISPATCH_WAIT)
            return DISPATCH_WAIT;
        state->loaded = arrival == DISPATCH_DONE;
        bool taken = state->loaded ? !state->fitting_bytes || fail_many_terms(op, &work->error)
                                   : arrival == DISPATCH_WORK && load_terms(op, reference);
        batch_free(reference);
        if (!taken)
            return DISPATCH_FAILED;
    }
    return expander_dispatch(op, work);
}

static int compare_hits(const void *left, const void *right)
{
    uint32_t left_term = ((const struct hit *)left)->term, right_term = ((const struct hit *)right)->term;
    return (left_term > right_term) - (left_term < right_term);
}

/* Leaves one hit for each term among those from `first` on. */
static void sum_hits(struct hits *hits, size_t first)
{
    if (hits->count - first < 2)
        return;
    qsort(hits->items + first, hits->count - first, sizeof *hits->items, compare_hits);
    struct hit *last = &hits->items[first];
    for (const struct hit *hit = last + 1; hit < hits->items + hits->count; hit++) {
        if (hit->term == last->term)
            last->frequency++;
        else
            *++last = *hit;
    }
    hits->count = (size_t)(last + 1 - hits->items);
}

static bool find_hits(struct flow_operator *op, const struct column *texts, struct hits *hits)
{
    const struct term_config *config = op->config;
    for (uint32_t row = 0; row < texts->rows; row++) {
        struct term_search search = {.tree = &((const struct term_state *)op->state)->tree,
                                     .text = column_span(texts, row),
                                     .lowers_first_words = config->case_sensitive,
                                     .prefers_longest = config->prefers_longest,
                                     .opens_sentence = true};
        size_t first = hits->count;
        for (uint32_t term = term_search_next(&search); term != NO_TERM; term = term_search_next(&search)) {
            if (!WEIR_RESERVE(op->buffers, hits->items, hits->capacity, hits->count + 1))
                return false;
            hits->items[hits->count++] = (struct hit){row, term, 1};
        }
        sum_hits(hits, first);
    }
    return true;
}

static bool write_hits(struct flow_operator *op, const struct hits *hits, uint32_t *rows, struct batch *added)
{
    const struct term_state *state = op->state;
    const struct column spellings = {.storage = STORE_BYTES,
                                     .rows = state->tree.term_count,
                                     .offsets = state->spelling_ends,
                                     .bytes = state->spellings.bytes};
    struct column *frequencies = &added->columns[FREQUENCY_COLUMN];
    if (!column_create(frequencies, op->buffers, STORE_INT64, added->rows, 0))
        return false;
    uint32_t *terms = rows + added->rows;
    for (uint32_t index = 0; index < added->rows; index++) {
        rows[index] = hits->items[index].row;
        terms[index] = hits->items[index].term;
        frequencies->integers[index] = hits->items[index].frequency;
    }
    return column_gather(&added->columns[TERM_COLUMN], op->buffers, &spellings, terms, added->rows);
}

static bool count_terms(struct flow_operator *op, const struct batch *input, uint32_t **rows, struct batch **added)
{
    struct batch *texts = keys_extract(op->buffers, &((const struct term_config *)op->config)->searched, input);
    struct hits hits = {0};
    if (texts && find_hits(op, &texts->columns[0], &hits)) {
        *rows = weir_alloc(op->buffers, 2 * hits.count * sizeof **rows);
        *added = batch_create(op->buffers, ADDED_COLUMNS, (uint32_t)hits.count);
    }
    bool counted = *rows && *added && write_hits(op, &hits, *rows, *added);
    weir_free(hits.items);
    batch_free(texts);
    return counted;
}

static bool look_up_terms(struct flow_operator *op, struct work *work)
{
    const struct term_config *config = op->config;
    return expander_process(op, work, &config->carried, config->carried.count, count_terms);
}

static void close_terms(struct flow_operator *op)
{
    struct term_state *state = op->state;
    expander_close(op);
    key_table_clear(&state->tree.nodes);
    weir_text_free(&state->spellings);
    weir_free(state->spelling_ends);
}

static const struct weir_property *const properties[] = {
    &input_property,
    PROPERTY(.key = "reference", .kind = WEIR_PROPERTY_INPUT, .required = true,
             .help = "The rows that list the terms; they are read first, and kept in memory"),
    PROPERTY(.key = "search", .kind = WEIR_PROPERTY_COLUMN, .required = true, .help = "The text column to search"),
    PROPERTY(.key = "term", .kind = WEIR_PROPERTY_COLUMN, .required = true, .columns_from = WEIR_FROM_OTHER_SIDE,
             .help = "The reference's column of words and phrases"),
    PROPERTY(.key = "carry", .kind = WEIR_PROPERTY_COLUMNS,
             .help = "The input's columns to keep; by default all but the one that is searched"),
    PROPERTY(.key = "case_sensitive", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
             .help = "Lets case count, but for the capital that opens a sentence"),
    PROPERTY(.key = "overlap", .kind = WEIR_PROPERTY_CHOICE, .default_value = "longest",
             .choices = CHOICES("longest", "shortest"), .advanced = true,
             .help = "Which counts of the terms that begin at one word; SSIS takes the shortest"),
    PROPERTY(.key = "term_column", .kind = WEIR_PROPERTY_TEXT, .default_value = "Term", .advanced = true,
             .help = "The new column for the term"),
    PROPERTY(.key = "frequency_column", .kind = WEIR_PROPERTY_TEXT, .default_value = "Frequency", .advanced = true,
             .help = "The new column for how often it was found"),
    NULL,
};

const struct component_def term_lookup_component = {
    .type = {.name = "term_lookup",
             .title = "Term Lookup",
             .summary = "Counts the words and phrases of a list in a text column",
             .synonyms = "word count, keywords",
             .manual = "Each row gives one row for each term found in its text, in the reference's order, with `Term` "
                       "and `Frequency`. A row with none gives no row.\n\n"
                       "Terms match whole words, and a hyphen or underscore inside a word belongs to it. A singular "
                       "term also counts its English plural, unless that is listed itself; in a phrase this holds for "
                       "the last word. No word is counted for two terms.\n\n"
                       "```yaml\n"
                       "mentions: {type: term_lookup, input: reviews, search: Review, reference: products, "
                       "term: Product}\n"
                       "```\n",
             .order_rule = "Keeps the input's order, up to the first key that is not carried.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_SEMI_BLOCKING,
             .properties = properties,
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.inputs = INPUTS_REFERENCE_FIRST},
    .check = check_term_lookup,
    .state_size = sizeof(struct term_state),
    .work_size = sizeof(struct expander_work),
    .holds_rows = true,
    .wants_watermarks = true,
    .dispatch = dispatch_terms,
    .process = look_up_terms,
    .deliver = expander_deliver,
    .release = expander_release,
    .close = close_terms,
};

/* With valid_from, a key may come several times, in the order of that column. A work item has all of a key's rows. */
#include "components/slowly_changing_dimension/dimension.h"
#include "data/values/format.h"

/* Where the last key of the batch begins; NO_ROW if it is the key that is held. */
static bool find_last_key(struct flow_operator *op, const struct batch *batch, uint32_t *start)
{
    const struct dimension_config *config = op->config;
    struct dimension_state *state = op->state;
    struct batch *keys = keys_extract(op->buffers, &config->keys, batch), *before = state->last_keys;
    if (!keys)
        return false;
    for (*start = keys->rows - 1; *start && keys_compare(&config->keys, keys, *start - 1, keys, *start) == 0;)
        --*start;
    if (!*start && (!before || keys_compare(&config->keys, before, before->rows - 1, keys, 0) == 0))
        *start = NO_ROW;
    batch_free(before);
    state->last_keys = keys;
    return true;
}

enum dispatch take_whole_keys(struct flow_operator *op, struct work *work)
{
    struct pieces *held = &((struct dimension_state *)op->state)->held;
    for (size_t whole = 0;;) {
        struct batch *batch;
        uint32_t start = NO_ROW;
        enum dispatch arrival = operator_take(op, work, 0, &batch);
        if (arrival == DISPATCH_WORK) {
            bool is_found = find_last_key(op, batch, &start);
            whole = start == NO_ROW ? 0 : held->rows + start;
            if (!pieces_add(held, batch) || !is_found)
                return DISPATCH_FAILED;
        } else if (arrival != DISPATCH_DONE || !(whole = held->rows)) {
            return arrival;
        }
        if (whole)
            return (work->input = pieces_take(held, whole)) ? DISPATCH_WORK : DISPATCH_FAILED;
    }
}

/* One batch, with its attributes extracted from the input and from the dimension. */
struct versions {
    struct flow_operator *op;
    struct work *work;
    const struct batch *stored;
    struct batch *own[ATTRIBUTE_SETS], *theirs[ATTRIBUTE_SETS];
    uint32_t *next;   /* for each row, the one that ends its version, or NO_ROW */
    uint32_t *latest; /* and the one whose type 1 values it takes */
};

/* With an earlier row, or with the dimension's if that is NO_ROW. */
static int compare_with(const struct versions *versions, size_t set, uint32_t row, uint32_t earlier)
{
    const struct dimension_config *config = versions->op->config;
    return keys_compare(&config->attributes[set].input, versions->own[set], row,
                        earlier == NO_ROW ? versions->theirs[set] : versions->own[set],
                        earlier == NO_ROW ? row : earlier);
}

static bool refuse_untimely(const struct versions *versions, uint32_t row)
{
    const struct dimension_config *config = versions->op->config;
    const struct dimension_work *item = versions->work->data;
    const struct key_part *own = config->attributes[VALID_FROM].input.parts;
    const struct key_part *theirs = config->attributes[VALID_FROM].stored.parts;
    const char *name = operator_input_schema(versions->op, 0)->fields[own->key.column].name;
    if (keys_have_null(versions->own[VALID_FROM], row))
        return dimension_refuse(versions->op, versions->work, row, name, "does not say when it changed");
    if (item->routes[row] != ROUTE_UNCHANGED || compare_with(versions, VALID_FROM, row, NO_ROW) >= 0)
        return true;
    struct value since = column_get(&versions->stored->columns[theirs->key.column], row);
    struct weir_label cause =
        weir_label_format("changes before its current version began, on %s; was it loaded already?",
                          value_label(theirs->type, &since).text);
    return dimension_refuse(versions->op, versions->work, row, name, cause.text);
}

static bool refuse_fixed(const struct versions *versions, uint32_t row, uint32_t first)
{
    const struct dimension_config *config = versions->op->config;
    const struct attributes *fixed = &config->attributes[ROUTE_FIXED];
    const struct batch *other = first == NO_ROW ? versions->theirs[ROUTE_FIXED] : versions->own[ROUTE_FIXED];
    uint32_t other_row = first == NO_ROW ? row : first;
    struct key_spec start = {fixed->input.parts, 1};
    while (keys_compare(&start, versions->own[ROUTE_FIXED], row, other, other_row) == 0)
        start.count++;
    const struct key_part *part = &(first == NO_ROW ? &fixed->stored : &fixed->input)->parts[start.count - 1];
    const struct batch *rows = first == NO_ROW ? versions->stored : versions->work->input;
    return dimension_refuse_fixed(versions->op, versions->work, row, start.count - 1, part->type,
                                  column_get(&rows->columns[part->key.column], other_row));
}

/* The rows of one key come routed as new, inferred or unchanged, by what the dimension has for it. */
static bool route_key(const struct versions *versions, uint32_t start, uint32_t end)
{
    const struct dimension_config *config = versions->op->config;
    uint8_t *routes = ((struct dimension_work *)versions->work->data)->routes;
    uint32_t first = NO_ROW, version = NO_ROW, last = NO_ROW; /* `first` takes the place of a row in the dimension */
    for (uint32_t row = start; row < end; row++) {
        versions->next[row] = NO_ROW;
        if (routes[row] != ROUTE_ERROR && !refuse_untimely(versions, row))
            return false;
        if (routes[row] == ROUTE_ERROR)
            continue;
        if (last == NO_ROW && routes[row] != ROUTE_UNCHANGED) {
            first = version = row;
        } else if (compare_with(versions, ROUTE_FIXED, row, first)) {
            routes[row] = ROUTE_FIXED;
            if (config->fixed_change_fails && !refuse_fixed(versions, row, first))
                return false;
            continue;
        } else if (compare_with(versions, ROUTE_HISTORICAL, row, version)) {
            routes[row] = ROUTE_HISTORICAL;
            if (version != NO_ROW)
                versions->next[version] = row;
            version = row;
        } else {
            routes[row] = ROUTE_UNCHANGED;
        }
        last = row;
    }
    if (version == NO_ROW && last != NO_ROW && compare_with(versions, ROUTE_CHANGING, last, NO_ROW))
        routes[last] = ROUTE_CHANGING;
    for (uint32_t row = start; row < end; row++)
        versions->latest[row] = row == version || versions->next[row] != NO_ROW ? last : row;
    return true;
}

static struct batch *dated_rows(const struct versions *versions)
{
    const struct dimension_config *config = versions->op->config;
    const struct batch *input = versions->work->input;
    const struct key_spec *changing = &config->attributes[ROUTE_CHANGING].input;
    const struct column *since = &input->columns[config->attributes[VALID_FROM].input.parts->key.column];
    struct weir_memory *memory = versions->op->buffers;
    struct batch *dated = batch_create(memory, input->column_count + 1, input->rows);
    bool ok = dated && column_gather(&dated->columns[input->column_count], memory, since, versions->next, input->rows);
    for (size_t i = 0; ok && i < input->column_count; i++)
        dated->columns[i] = column_share(&input->columns[i]);
    for (size_t i = 0; ok && i < changing->count; i++) {
        size_t column = changing->parts[i].key.column;
        column_release(&dated->columns[column]);
        ok = column_gather(&dated->columns[column], memory, &input->columns[column], versions->latest, input->rows);
    }
    return ok ? dated : batch_abandon(dated);
}

struct batch *route_versions(struct flow_operator *op, struct work *work, const struct batch *stored)
{
    const struct dimension_config *config = op->config;
    const struct hash_key *keys = ((struct dimension_work *)work->data)->keys.keys;
    uint32_t rows = stored->rows;
    struct versions versions = {op, work, stored, .next = weir_alloc(op->buffers, sizeof(uint32_t) * 2 * rows)};
    bool ok = versions.next;
    versions.latest = ok ? versions.next + rows : NULL;
    for (size_t set = ROUTE_CHANGING; ok && set < ATTRIBUTE_SETS; set++)
        ok = (versions.own[set] = keys_extract(op->buffers, &config->attributes[set].input, work->input)) &&
             (versions.theirs[set] = keys_extract(op->buffers, &config->attributes[set].stored, stored));
    for (uint32_t start = 0, end; ok && start < rows; start = end) {
        for (end = start + 1; end < rows && hash_keys_equal(&keys[start], &keys[end]);)
            end++;
        ok = route_key(&versions, start, end);
    }
    struct batch *dated = ok ? dated_rows(&versions) : NULL;
    for (size_t set = 0; set < ATTRIBUTE_SETS; set++) {
        batch_free(versions.own[set]);
        batch_free(versions.theirs[set]);
    }
    weir_free(versions.next);
    return dated;
}

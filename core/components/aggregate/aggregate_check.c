#include "components/aggregate/aggregate.h"

#include "base/host.h"
#include "data/values/decimal.h"
#include "data/values/parse.h"

/* An average has at least this many digits after the point, as far as 38 digits leave room. */
enum { AVERAGE_SCALE = 6 };

/* Each has tables of its own, which take this much before they hold anything. */
#define DISTINCT_COUNT_BYTES (32 * KILOBYTE)

enum aggregate_function { COUNT, COUNT_DISTINCT, SUM, AVG, MIN_OF, MAX_OF, FUNCTION_COUNT };

static const char *const function_names[FUNCTION_COUNT] = {"count", "count_distinct", "sum", "avg", "min", "max"};

struct aggregate_call {
    enum aggregate_function function;
    size_t column; /* SIZE_MAX in count(*) */
};

/* An Aggregate while its check builds it. */
struct aggregate_draft {
    struct check *check;
    struct aggregate_config *config;
    const struct weir_schema *input;
    struct weir_order group;
    struct weir_schema output;
    /* For count(*) and then each column: its accumulators, numbered from 1. */
    uint32_t (*accumulator_numbers)[ACCUMULATE_MAX + 1];
};

/* The argument is a column's name as it stands; or as in SQL and expressions, after DISTINCT or in brackets. */
static bool parse_argument(const struct aggregate_draft *draft, const char *argument, struct aggregate_call *call)
{
    static const char distinct[] = "distinct ";
    struct check *check = draft->check;
    if (call->function == COUNT && strcmp(argument, "*") == 0) {
        call->column = SIZE_MAX;
        return true;
    }
    if (weir_schema_find(draft->input, argument) < 0 && call->function == COUNT &&
        strncasecmp(argument, distinct, strlen(distinct)) == 0) {
        call->function = COUNT_DISTINCT;
        argument += strlen(distinct) + strspn(argument + strlen(distinct), " ");
    }
    size_t length = strlen(argument);
    if (weir_schema_find(draft->input, argument) < 0 && length > 2 && argument[0] == '[' && argument[length - 1] == ']')
        argument = weir_arena_copy(check->arena, argument + 1, length - 2);
    return argument && check_column(check, "columns", draft->input, argument, &call->column);
}

static bool parse_call(const struct aggregate_draft *draft, const struct weir_node *entry, struct aggregate_call *call)
{
    struct check *check = draft->check;
    const char *text = copy_trimmed(check->arena, entry->text, entry->text + strlen(entry->text));
    if (!text)
        return false;
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close[1])
        return check_problem_at(check, "columns", entry,
                                "%s: write one function of one column, such as sum(Total) or count(*); a "
                                "derived_column can work out anything more, before or after",
                                entry->key);
    const char *name = copy_trimmed(check->arena, text, open), *argument = copy_trimmed(check->arena, open + 1, close);
    if (!name || !argument)
        return false;
    struct weir_spelling spelling = {.wanted = name};
    for (call->function = COUNT; call->function < FUNCTION_COUNT; call->function++) {
        if (weir_names_match(name, function_names[call->function]))
            return parse_argument(draft, argument, call);
        weir_spelling_offer(&spelling, function_names[call->function]);
    }
    return check_problem_at(check, "columns", entry,
                            "%s: the functions are count, count_distinct, sum, avg, min and max, not %s%s", entry->key,
                            name, weir_spelling_hint(&spelling).text);
}

static bool shape_of_keys(struct weir_arena *arena, const struct key_spec *keys, struct row_shape *shape)
{
    *shape = (struct row_shape){WEIR_ARENA_NEW(arena, enum storage, keys->count), keys->count};
    for (size_t i = 0; shape->storages && i < keys->count; i++)
        shape->storages[i] = key_part_storage(&keys->parts[i]);
    return shape->storages;
}

static bool add_distinct(struct aggregate_draft *draft, const struct accumulator *accumulator)
{
    struct aggregate_config *config = draft->config;
    struct weir_arena *arena = draft->check->arena;
    size_t count = draft->group.count;
    struct weir_key *keys = WEIR_ARENA_NEW(arena, struct weir_key, count + 1);
    if (!keys || !WEIR_ARENA_EXTEND(arena, config->distincts, config->distinct_count))
        return false;
    for (size_t i = 0; i < count; i++)
        keys[i] = draft->group.keys[i];
    keys[count].column = accumulator->column;
    struct distinct_count *distinct = &config->distincts[config->distinct_count++];
    distinct->tally = (struct accumulator){.kind = ACCUMULATE_ROWS, .offset = accumulator->offset};
    return key_spec_create(&distinct->keys, arena, draft->input, keys, count + 1) &&
           shape_of_keys(arena, &distinct->keys, &distinct->shape);
}

/* Measures share an accumulator that they both need. */
static bool add_accumulator(struct aggregate_draft *draft, struct accumulator *accumulator)
{
    struct accumulator_list *list = &draft->config->accumulators;
    uint32_t *number = &draft->accumulator_numbers[accumulator->column + 1][accumulator->kind];
    if (*number) {
        *accumulator = list->accumulators[*number - 1];
        return true;
    }
    *number = (uint32_t)list->count + 1;
    return accumulator_list_add(list, draft->check->arena, accumulator) &&
           (accumulator->kind != ACCUMULATE_DISTINCT || add_distinct(draft, accumulator));
}

static struct weir_type result_type(enum aggregate_function function, struct weir_type type)
{
    if (function == COUNT || function == COUNT_DISTINCT)
        return TYPE_OF(WEIR_INT);
    if (function == SUM && type.kind == WEIR_DECIMAL)
        return DECIMAL_TYPE(WEIR_MAX_PRECISION, type.scale);
    if (function != AVG || type.kind == WEIR_FLOAT)
        return type;
    int whole_digits = digits_before_point(type);
    int scale = MAX(type.scale, MIN(AVERAGE_SCALE, WEIR_MAX_PRECISION - whole_digits));
    return DECIMAL_TYPE(whole_digits + scale, scale);
}

static bool add_measure(struct aggregate_draft *draft, const char *key, const char *name, struct aggregate_call call)
{
    static const struct {
        enum measure_kind measure;
        enum accumulator_kind accumulator;
    } kinds[FUNCTION_COUNT] = {
        [COUNT] = {MEASURE_COUNT, ACCUMULATE_VALUES}, [COUNT_DISTINCT] = {MEASURE_COUNT, ACCUMULATE_DISTINCT},
        [SUM] = {MEASURE_SUM, ACCUMULATE_SUM},        [AVG] = {MEASURE_AVERAGE, ACCUMULATE_SUM},
        [MIN_OF] = {MEASURE_BEST, ACCUMULATE_MIN},    [MAX_OF] = {MEASURE_BEST, ACCUMULATE_MAX},
    };
    struct check *check = draft->check;
    bool counts_rows = call.column == SIZE_MAX;
    struct weir_type type = counts_rows ? TYPE_OF(WEIR_INT) : draft->input->fields[call.column].type;
    struct measure *measure = &draft->config->measures[draft->output.count];
    *measure =
        (struct measure){.kind = kinds[call.function].measure,
                         .accumulator = {.kind = counts_rows ? ACCUMULATE_ROWS : kinds[call.function].accumulator,
                                         call.column,
                                         storage_of(type)},
                         .values = {.kind = ACCUMULATE_VALUES, .column = call.column},
                         .type = type};
    return add_accumulator(draft, &measure->accumulator) &&
           (measure->kind == MEASURE_COUNT || add_accumulator(draft, &measure->values)) &&
           check_add_column(check, key, &draft->output, name, result_type(call.function, type));
}

/* Where equal keys may be spelt differently, one spelling is chosen that does not depend on the order of rows. */
static bool add_key(struct aggregate_draft *draft, struct weir_key key, const char *name)
{
    struct weir_type type = draft->input->fields[key.column].type;
    if (type.kind == WEIR_FLOAT || type.kind == WEIR_TIMESTAMPTZ)
        return add_measure(draft, "group_by", name, (struct aggregate_call){MAX_OF, key.column});
    if (type.kind == WEIR_TEXT && (key.nocase || key.nopad))
        return add_measure(draft, "group_by", name, (struct aggregate_call){MIN_OF, key.column});
    draft->config->measures[draft->output.count].kind = MEASURE_KEY;
    return check_add_column(draft->check, "group_by", &draft->output, name, type);
}

/* A key's column as the file spells it, without the words that follow. */
static const char *spelling_of_key(const struct aggregate_draft *draft, size_t index)
{
    size_t count;
    const char *written = setting_items(&draft->check->settings, "group_by", &count)[index].text;
    const char *name = draft->input->fields[draft->group.keys[index].column].name;
    for (const char *end = written + strlen(written); end; end = memrchr(written, ' ', (size_t)(end - written))) {
        const char *spelling = copy_trimmed(draft->check->arena, written, end);
        if (spelling && weir_names_match(spelling, name))
            return spelling;
    }
    return name;
}

static bool add_entry(struct aggregate_draft *draft, const struct weir_node *entry)
{
    struct aggregate_call call = {0};
    if (!parse_call(draft, entry, &call))
        return false;
    if (call.function == SUM || call.function == AVG) {
        const struct weir_field *field = &draft->input->fields[call.column];
        if (!weir_type_is_number(field->type))
            return check_problem_at(
                draft->check, "columns", entry,
                "%s: %s needs a number, and %s is %s; declare its type in the source, or convert it", entry->key,
                function_names[call.function], field->name, weir_type_label(field->type).text);
    }
    return add_measure(draft, "columns", entry->key, call);
}

/* It streams if the input's order begins with the group's keys, in any sequence and direction. */
static bool plan_order(struct aggregate_draft *draft, struct weir_order *order)
{
    struct check *check = draft->check;
    struct aggregate_config *config = draft->config;
    const struct weir_order *sorted = &check_input(check, 0)->order;
    size_t count = draft->group.count;
    struct weir_key *keys = WEIR_ARENA_NEW(check->arena, struct weir_key, count);
    config->sorted_places = WEIR_ARENA_NEW(check->arena, size_t, count);
    if (!keys || !config->sorted_places)
        return false;
    if (!count || sorted->count < count)
        return true;
    const struct weir_key **sorted_by =
        order_keys_by_column(check->arena, &(struct weir_order){sorted->keys, count}, draft->input->count);
    if (!sorted_by)
        return false;
    for (size_t place = 0; place < count; place++) {
        struct weir_key wanted = draft->group.keys[place];
        const struct weir_key *found = sorted_by[wanted.column];
        if (!found || found->nocase != wanted.nocase || found->nopad != wanted.nopad)
            return true;
        size_t i = (size_t)(found - sorted->keys);
        keys[i] = *found;
        keys[i].column = config->sorted_places[i] = place;
    }
    config->streams = true;
    *order = (struct weir_order){keys, count};
    return key_spec_create(&config->sorted_keys, check->arena, draft->input, sorted->keys, count);
}

static bool say_what_is_read(const struct aggregate_draft *draft)
{
    const struct aggregate_config *config = draft->config;
    size_t *columns = WEIR_ARENA_NEW(draft->check->arena, size_t, draft->group.count + config->accumulators.count),
           count = 0;
    if (!columns)
        return false;
    for (size_t i = 0; i < draft->group.count; i++)
        columns[count++] = draft->group.keys[i].column;
    for (size_t i = 0; i < config->accumulators.count; i++) {
        if (config->accumulators.accumulators[i].kind != ACCUMULATE_ROWS)
            columns[count++] = config->accumulators.accumulators[i].column;
    }
    return check_reads_only(draft->check, 0, columns, count);
}

bool aggregate_check(struct check *check)
{
    check->facts->has_unique_keys = true;
    struct aggregate_config *config = check_config(check, sizeof *config);
    struct aggregate_draft draft = {.check = check, .config = config, .input = &check_input(check, 0)->schema};
    size_t entry_count;
    const struct weir_node *entries = setting_items(&check->settings, "columns", &entry_count);
    if (!config || !check_keys(check, "group_by", draft.input, &draft.group))
        return false;
    if (!draft.group.count && !entry_count)
        return check_problem(check, "columns", "there is nothing to work out; set group_by, columns or both");
    config->accumulators.record_size = sizeof(struct hash_key);
    config->measures = WEIR_ARENA_NEW(check->arena, struct measure, draft.group.count + entry_count);
    draft.accumulator_numbers =
        weir_arena_alloc(check->arena, draft.input->count + 1, sizeof *draft.accumulator_numbers);
    bool ok = config->measures && draft.accumulator_numbers &&
              key_spec_create(&config->keys, check->arena, draft.input, draft.group.keys, draft.group.count) &&
              shape_of_keys(check->arena, &config->keys, &config->key_shape);
    for (size_t i = 0; ok && i < draft.group.count; i++)
        ok = add_key(&draft, draft.group.keys[i], spelling_of_key(&draft, i));
    for (size_t i = 0; ok && i < entry_count; i++)
        ok = add_entry(&draft, &entries[i]);
    struct weir_order order = {0};
    if (!ok || !plan_order(&draft, &order) || !say_what_is_read(&draft))
        return false;

    check_set_output(check, 0, &draft.output, &order);
    if (!config->streams)
        check_needs_memory(check, config->distinct_count * DISTINCT_COUNT_BYTES, "counting distinct values");
    if (config->streams)
        check->component->blocking = WEIR_STREAMING;
    else if (draft.group.count)
        check_order_varies(check);
    check->component->detail = config->streams ? "streaming" : draft.group.count ? "hashed" : "total";
    return true;
}

#include "plan/component.h"
#include "sql/translation.h"

#include <strings.h>

/* Each * in the pattern stands for any text, which goes in place of the same * in `replacement`. NULL if the name
 * does not fit. */
static const char *rewrite_name(struct weir_arena *arena, const char *name, const char *pattern,
                                const char *replacement)
{
    size_t length = strcspn(pattern, "*");
    if (strncasecmp(name, pattern, length) != 0)
        return NULL;
    const char *written = "";
    for (name += length, pattern += length; *pattern++; name += length, pattern += length) {
        length = strcspn(pattern, "*");
        const char *start = name;
        while (*name && (pattern[length] ? strncasecmp(name, pattern, length) : strcasecmp(name, pattern)) != 0)
            name++;
        if (strlen(name) < length)
            return NULL;
        int kept = (int)strcspn(replacement, "*"), matched = replacement[kept] ? (int)(name - start) : 0;
        written = weir_format(arena, "%s%.*s%.*s", written, kept, replacement, matched, start);
        replacement += kept + (replacement[kept] != '\0');
    }
    return weir_format(arena, "%s%s", written, replacement);
}

/* Gives the columns that `node` names their new names; "" drops one. */
static bool change_names(struct check *check, const char *key, const struct weir_node *node, const char *new_name,
                         const struct weir_schema *schema, const char **changed)
{
    bool found = true;
    for (size_t i = 0; node && node->kind != WEIR_SCALAR && i < node->count; i++)
        found &= change_names(check, key, &node->items[i], new_name ? new_name : node->items[i].key, schema, changed);
    if (!node || node->kind != WEIR_SCALAR)
        return found;
    if (!new_name)
        return check_problem(check, key, "give %s its new name, as {New: %s}", node->text, node->text);
    size_t column = 0, end = schema->count;
    bool is_pattern = strchr(node->text, '*') && weir_schema_find(schema, node->text) < 0;
    if (!is_pattern && !check_column(check, key, schema, node->text, &column))
        return false;
    for (found = false, end = is_pattern ? end : column + 1; column < end; column++) {
        const char *old = schema->fields[column].name;
        const char *name = is_pattern ? rewrite_name(check->arena, old, node->text, new_name) : new_name;
        if (name && new_name[0] && !name[0])
            return check_problem(check, key, "%s would have no name left", old);
        if (name && !is_pattern && changed[column] && name[0])
            return check_problem(check, key, "%s is already %s", old, changed[column][0] ? "renamed" : "dropped");
        found |= name != NULL;
        changed[column] = changed[column] ? changed[column] : name;
    }
    return found || check_problem(check, key, "no column fits the pattern %s", node->text) ||
           check_problem_was(check, WEIR_ERROR_UNKNOWN_COLUMN);
}

/* `columns`, or else all of them; then `drop`, and then `rename`. */
static bool check_selection(struct check *check, const struct weir_schema *input, struct picks *picks)
{
    const struct weir_node *drop = setting_node(&check->settings, "drop");
    const struct weir_node *rename = setting_node(&check->settings, "rename");
    bool keeps_others = !setting_node(&check->settings, "columns") && (drop || rename);
    if (!(keeps_others ? check_all_but_keys(check, input, &(struct key_spec){0}, picks)
                       : check_picks(check, "columns", input, picks)))
        return false;
    struct weir_schema picked = {0};
    const char **changed = WEIR_ARENA_NEW(check->arena, const char *, picks->count);
    for (size_t i = 0; changed && i < picks->count; i++)
        if (!check_add_column(check, "columns", &picked, picks->names[i], TYPE_OF(WEIR_TEXT)))
            return false;
    if (!changed || !change_names(check, "drop", drop, "", &picked, changed) ||
        !change_names(check, "rename", rename, NULL, &picked, changed))
        return false;
    picks->count = 0;
    for (size_t i = 0; i < picked.count; i++) {
        picks->columns[picks->count] = picks->columns[i];
        picks->names[picks->count] = changed[i] ? changed[i] : picks->names[i];
        picks->count += !changed[i] || changed[i][0];
    }
    if (!picks->count && picked.count)
        return check_problem(check, "drop", "no column would be left");
    return picks->count || check_problem(check, "columns", "pick at least one column, or set drop or rename");
}

static bool select_check(struct check *check)
{
    const struct weir_output *input = check_input(check, 0);
    struct picks *picks = check_config(check, sizeof *picks);
    size_t *new_index = WEIR_ARENA_NEW(check->arena, size_t, input->schema.count);
    if (!picks || !new_index || !check_selection(check, &input->schema, picks))
        return false;

    struct weir_schema schema = {0};
    for (size_t i = 0; i < picks->count; i++)
        if (!check_add_column(check, "rename", &schema, picks->names[i], input->schema.fields[picks->columns[i]].type))
            return false;
    for (size_t column = 0; column < input->schema.count; column++)
        new_index[column] = SIZE_MAX;
    for (size_t i = picks->count; i--;)
        new_index[picks->columns[i]] = i;

    struct weir_order order;
    if (!order_carry(check->arena, &input->order, new_index, &order))
        return false;
    check_set_output(check, 0, &schema, &order);
    check->component->detail = weir_arena_format(check->arena, "%zu of %zu columns", picks->count, input->schema.count);
    return check_link_picks(check, 0, picks) && check_reads_only(check, 0, picks->columns, picks->count);
}

static bool select_process(struct flow_operator *op, struct work *work)
{
    const struct picks *picks = op->config;
    return work_emit(work, 0, batch_project(op->buffers, work->input, picks->columns, picks->count));
}

static void select_to_sql(struct translation *translation)
{
    const struct picks *picks = translation->component->internal->config;
    const struct relation *input = sql_input(translation, 0);
    struct sql_query query = {.translation = translation};
    for (size_t index = 0; index < picks->count; index++)
        query_add(&query, sql_column(translation, input->schema, picks->columns[index]),
                  sql_column(translation, sql_output_schema(translation, 0), index));
    query_pass_terms(&query, input, "");
    query_finish_output(&query, 0, query_from(&query, input));
}

const struct component_def select_component = {
    .type = {.name = "select",
             .title = "Select",
             .summary = "Keeps, drops, renames and reorders columns",
             .synonyms = "drop columns, remove columns, rename, reorder, choose columns, project, alias",
             .manual =
                 "`columns` applies first, then `drop`, and then `rename`. A column may be picked twice under two "
                 "names. No data is copied.\n\n"
                 "In `drop` and `rename`, a `*` stands for any text, and a pattern must fit some column. A `*` in "
                 "the new name repeats that text. Where several entries fit a column, the first counts.\n\n"
                 "```yaml\nslim: {type: select, input: orders, columns: [OrderId, {Amount: Total}]}\n"
                 "tidy: {type: select, input: orders, drop: [Note, \"tmp_*\"], rename: {Amount: Total, \"*\": "
                 "\"src_*\"}}\n```\n",
             .order_rule = "Keeps the order, up to the first key that it drops.",
             .group = WEIR_TRANSFORMATION,
             .properties =
                 PROPERTIES(&input_property,
                            PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_PICKS,
                                     .help = "The columns to keep, in order; {new: old} renames one"),
                            PROPERTY(.key = "drop", .kind = WEIR_PROPERTY_COLUMNS,
                                     .help = "The columns to leave out, while the others stay; * stands for any text"),
                            PROPERTY(.key = "rename", .kind = WEIR_PROPERTY_PICKS,
                                     .help = "New names as {new: old}, while the others stay; * stands for any text")),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.role = ROLE_PROJECTION, .is_row_by_row = true},
    .check = select_check,
    .to_sql = select_to_sql,
    .process = select_process,
};

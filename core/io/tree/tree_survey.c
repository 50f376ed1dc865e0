#include "io/tree/tree_survey.h"

#include "data/values/parse.h"
#include "io/files/encoding.h"
#include "plan/check.h"

#define HEAD_BYTES (512 * KILOBYTE)
enum {
    MAX_VALUES = 2000,
    MAX_VALUE_BYTES = 200,
    MAX_FIELDS_OF_OBJECT = 100 /* one with more is a map, not a record */
};

bool tree_survey_file(struct tree_survey *survey, const struct tree_syntax *syntax, const char *path,
                      const struct settings *settings, struct weir_arena *arena, struct weir_error *error)
{
    *survey = (struct tree_survey){.settings = settings, .path = path};
    struct text_input input = {0};
    const char *encoding = setting_text(settings, "encoding");
    bool fine = (!encoding || encoding_resolve(encoding, &encoding, &(bool){false}, error)) &&
                text_input_open(&input, arena->memory, path, encoding, NULL, error) &&
                (!syntax->decode || syntax->decode(&input, settings, error)) &&
                stream_peek(input.text, HEAD_BYTES, &survey->head, error) &&
                (survey->head.bytes = weir_arena_copy(arena, survey->head.bytes, survey->head.length)) &&
                tree_start(&survey->tree, arena, syntax->is_xml);
    survey->is_whole_file = survey->head.length < HEAD_BYTES;
    survey->is_decoded = input.encoding != NULL;
    text_input_close(&input);
    if (!fine)
        return false;
    /* A fault further on is left to the run, which may redirect it. */
    struct weir_error cause = {0};
    if (syntax->survey(survey, &cause) || !cause.message[0] || survey->tree.count > 2)
        return !arena->exhausted;
    *error = cause;
    return false;
}

struct tree_node *tree_survey_child(struct tree_survey *survey, struct tree_node *parent, struct span name,
                                    bool is_attribute)
{
    struct tree_node *child =
        survey->tree.count <= TABLE_MAX_COLUMNS ? tree_add_name(&survey->tree, parent, name, is_attribute) : NULL;
    if (child)
        child->count++;
    return child;
}

void tree_survey_value(struct tree_survey *survey, struct tree_node *node, struct span value)
{
    node->has_scalars = true;
    value.length = MIN(value.length, MAX_VALUE_BYTES);
    if (node->value_count < MAX_VALUES && WEIR_ARENA_EXTEND(survey->tree.arena, node->values, node->value_count) &&
        (value.bytes = weir_arena_copy(survey->tree.arena, value.bytes, value.length)))
        node->values[node->value_count++] = value;
}

static bool add_column(struct tree_survey *survey, struct tree_node *node, const char *name, const char *path)
{
    struct weir_arena *arena = survey->tree.arena;
    size_t count = survey->columns.count;
    if (!WEIR_ARENA_EXTEND(arena, survey->column_nodes, count) || !WEIR_ARENA_EXTEND(arena, survey->paths, count))
        return false;
    survey->column_nodes[count] = node;
    survey->paths[count] = path ? path : tree_path(&survey->tree, survey->row, node);
    node->column = name;
    return schema_add(arena, &survey->columns, name, TYPE_OF(WEIR_TEXT));
}

/* A survey does not count what a position, a test or a prefix picks. */
static bool may_be_present(const struct tree_node *node)
{
    for (const struct tree_node *step = node; step->parent; step = step->parent)
        if (step->position || step->test_name || step->prefix || step == step->parent->number)
            return true;
    return node->count > 0;
}

/* Those of another file's, of which this one has none, are left out. */
static bool add_given_columns(struct tree_survey *survey, struct weir_error *error)
{
    const struct weir_node *paths = setting_node(survey->settings, "paths");
    const char *index = setting_text(survey->settings, "index_column");
    bool has_any = false;
    for (const char *const *key = (const char *[]){"columns", "paths", NULL}; *key; key++) {
        const struct weir_node *given = setting_node(survey->settings, *key);
        for (size_t entry = 0; given && given->kind == WEIR_MAP && entry < given->count; entry++) {
            const char *name = given->items[entry].key, *path = weir_node_text(paths, name);
            if (weir_schema_find(&survey->columns, name) >= 0 || (index && weir_names_match(index, name)))
                continue;
            size_t count;
            struct tree_node *const *named = tree_children_named(survey->row, span_of(name), &count);
            struct tree_node *node = path    ? tree_add_path(&survey->tree, survey->row, path, error)
                                     : count ? *named
                                             : tree_add_name(&survey->tree, survey->row, span_of(name), false);
            if (!node || !add_column(survey, node, name, path))
                return false;
            has_any |= may_be_present(node);
            if (!survey->absent_path && !may_be_present(node))
                survey->absent_path = survey->paths[survey->columns.count - 1];
        }
    }
    if (!has_any)
        survey->columns = (struct weir_schema){0};
    return true;
}

static bool is_free_name(const struct tree_survey *survey, const char *name)
{
    const char *index = setting_text(survey->settings, "index_column");
    return span_trim(span_of(name)).length > 0 && weir_schema_find(&survey->columns, name) < 0 &&
           !(index && weir_names_match(index, name));
}

/* The last step, with as many before it as tell it from the other columns; failing that, with a number. */
static const char *name_column(const struct tree_survey *survey, const struct tree_node *node)
{
    struct weir_arena *arena = survey->tree.arena;
    const char *name = "";
    /* An XML row has a name of its own. */
    for (; node != (survey->tree.is_xml ? survey->row->parent : survey->row); node = node->parent) {
        if (node == node->parent->each || !utf8_is_valid(node->name.bytes, node->name.length))
            continue;
        const char *step = survey->has_array_rows && node->depth == 1 ? weir_format(arena, "column%zu", node->position)
                                                                      : node->name.bytes;
        name = weir_format(arena, "%s%s%s", step, *step && *name ? "_" : "", name);
        if (is_free_name(survey, name))
            return name;
    }
    const char *stem = name = *name ? name : "value";
    for (unsigned number = 2; !is_free_name(survey, name) && !arena->exhausted; number++)
        name = weir_format(arena, "%s_%u", stem, number);
    return name;
}

static bool is_one_value(const struct tree_survey *survey, const struct tree_node *node)
{
    if (survey->tree.is_xml)
        return node->has_scalars || !node->first_child;
    return !(node->each && node->each->leads_to_rows) &&
           (node->has_scalars || node->each || !node->first_child ||
            (node->child_count > MAX_FIELDS_OF_OBJECT && node != survey->row));
}

/* Lists the nodes that would make columns, in the order of the file. */
static bool list_values(struct tree_survey *survey, struct tree_node *node)
{
    if (node->count == 0 || (node->repeats && !node->leads_to_rows))
        return true;
    bool is_value = is_one_value(survey, node);
    if (is_value && !node->column && !add_column(survey, node, "", NULL))
        return false;
    for (struct tree_node *child = node->first_child; child; child = child->next)
        if ((!is_value || child->is_attribute) && !list_values(survey, child))
            return false;
    return true;
}

/* The nearest to the row get the plainest names. */
static bool name_columns(struct tree_survey *survey, size_t given)
{
    struct weir_schema listed = survey->columns;
    struct weir_arena *arena = survey->tree.arena;
    if (!schema_copy(arena, &survey->columns, &(struct weir_schema){.fields = listed.fields, .count = given}))
        return false;
    for (unsigned depth = 0; survey->columns.count < listed.count; depth++) {
        for (size_t column = given; column < listed.count; column++) {
            if (survey->column_nodes[column]->depth != depth)
                continue;
            listed.fields[column].name = name_column(survey, survey->column_nodes[column]);
            if (!schema_add(arena, &survey->columns, listed.fields[column].name, TYPE_OF(WEIR_TEXT)))
                return false;
        }
    }
    survey->columns = (struct weir_schema){.fields = listed.fields, .count = listed.count};
    return true;
}

bool tree_survey_columns(struct tree_survey *survey, const char *rows, struct weir_error *error)
{
    struct tree_node *row = tree_add_rows(&survey->tree, rows, error);
    if (!row)
        return false;
    for (const struct tree_node *step = row; step->parent; step = step->parent)
        if (step == step->parent->each && step->count == 0 && step->parent->count > 0)
            return weir_fail_setting(error, "columns", "a * in rows needs declared columns");
    survey->row = row = row->each && row->each->repeats ? row->each : row;
    if (row->count == 0)
        return weir_fail_setting(error, rows ? "rows" : "columns",
                                 "%s has no rows%s%s near its start; %sdeclare its columns", survey->path,
                                 rows ? " at " : "", rows ? rows : "", rows ? "mend the path, or " : "");
    struct tree_node *last = tree_add_expand(&survey->tree, row, setting_text(survey->settings, "expand"), error);
    for (struct tree_node *node = last; node; node = node->parent)
        node->leads_to_rows = true;
    if (!last || !add_given_columns(survey, error))
        return false;
    size_t given = survey->columns.count;
    return list_values(survey, row) && name_columns(survey, given) &&
           (survey->columns.count > 0 ||
            weir_fail_setting(error, "columns",
                              "the first rows of %s have no single values; set expand, or declare columns",
                              survey->path));
}

/* weir_propose, for JSON and XML: the outline of the file, the likeliest rows, and their columns. */
#include "data/values/parse.h"
#include "io/text/source/propose_text.h"
#include "io/tree/tree_survey.h"

enum { MAX_OUTLINE_LINES = 300, MAX_SAMPLE_CELLS = 1 << 20 };

/* NULL if it holds no elements, or several of different names. */
static const struct tree_node *only_element_in(const struct tree_node *node)
{
    const struct tree_node *found = NULL;
    for (const struct tree_node *child = node->first_child; child; child = child->next) {
        if (found && !child->is_attribute)
            return NULL;
        found = child->is_attribute ? found : child;
    }
    return found;
}

/* Of the outermost nodes that repeat and have fields, the commonest; or NULL. */
static const struct tree_node *commonest_record(const struct tree_node *node)
{
    if (node->repeats)
        return node->first_child ? node : NULL;
    const struct tree_node *best = NULL;
    for (const struct tree_node *child = node->first_child; child; child = child->next) {
        const struct tree_node *found = commonest_record(child);
        best = found && (!best || found->count > best->count) ? found : best;
    }
    return best;
}

static const struct tree_node *likeliest_row(const struct tree_survey *survey)
{
    const struct tree_node *document = survey->tree.nodes[0], *node = commonest_record(document);
    if (!survey->tree.is_xml)
        return node && !strstr(survey->path, ".jsonl") && !strstr(survey->path, ".ndjson") ? node : document;
    if (node)
        return node;
    /* A list of one, or of plain values, lies inside elements that hold nothing else. */
    node = document;
    for (const struct tree_node *child;
         (child = only_element_in(node)) && (node == document || child->first_child || child->repeats);)
        node = child;
    return node;
}

/* What `rows` or `expand` would say to lead to a node; NULL for nothing. */
static const char *setting_for(const struct path_tree *tree, const struct tree_node *from, const struct tree_node *to)
{
    const struct tree_node *holder = to->parent && to == to->parent->each && to->repeats ? to->parent : to;
    return to == from || !holder->parent ? NULL : tree_path(tree, from, holder);
}

static struct weir_label example_at(const struct path_tree *tree, const struct tree_node *node)
{
    if (node->repeats)
        return node->count > 1 ? weir_counted_label(node->count, "time") : weir_label_format("once");
    struct span value = node->value_count ? node->values[0] : span_of("");
    return value.length > 0 && (tree->is_xml || node->has_strings)
               ? weir_excerpt(value.bytes, value.length)
               : weir_label_format("%.*s", (int)value.length, value.bytes);
}

/* `outer` and `inner` are the first and the last of its ancestors that repeat, if any do. An array and its elements
 * make one line. */
static void add_outline(struct weir_proposal *proposal, const struct path_tree *tree, const struct tree_node *node,
                        unsigned depth, const struct tree_node *outer, const struct tree_node *inner)
{
    struct weir_arena *arena = &proposal->arena;
    const struct tree_node *items = node->each && node->each->repeats ? node->each : node;
    if (items->repeats) {
        outer = outer ? outer : items;
        inner = items;
    }
    if (proposal->outline_count == MAX_OUTLINE_LINES ||
        !WEIR_ARENA_EXTEND(arena, proposal->outline, proposal->outline_count))
        return;
    const struct tree_node *row = outer ? outer : node->first_child || depth == 0 ? node : node->parent;
    const char *rows = setting_for(tree, tree->nodes[0], row), *expand = outer ? setting_for(tree, outer, inner) : NULL;
    const char *name = !node->parent ? "the file" : tree->is_xml ? node->step : node->name.bytes;
    proposal->outline[proposal->outline_count++] =
        (struct weir_outline_line){.depth = depth,
                                   .name = weir_format(arena, "%s%s", name, items != node ? " [ ]" : ""),
                                   .example = weir_arena_text(arena, example_at(tree, items).text),
                                   .can_be_row = items->repeats || row == node,
                                   .rows = rows ? weir_arena_text(arena, rows) : NULL,
                                   .expand = expand ? weir_arena_text(arena, expand) : NULL};
    for (const struct tree_node *child = items->first_child; child; child = child->next)
        add_outline(proposal, tree, child, depth + 1, outer, inner);
}

/* A JSON string is text, though it spells a number; only dates and times have no other form. */
static bool stays_text(const struct tree_node *node)
{
    struct weir_error ignored;
    struct value value;
    for (size_t index = 0; node->has_strings && index < node->value_count; index++)
        for (const char *mark = ".,"; *mark; mark++)
            if (node->values[index].length > 0 &&
                (value_parse(TYPE_OF(WEIR_FLOAT), node->values[index], &(struct text_style){.decimal_mark = *mark},
                             &value, &ignored) ||
                 value_parse(TYPE_OF(WEIR_BOOL), node->values[index], &(struct text_style){0}, &value, &ignored)))
                return true;
    return false;
}

/* Each column's values are stacked from the top, since types do not depend on which share a row. */
static bool sample_values(const struct tree_survey *survey, struct table_sample *sample)
{
    size_t width = survey->columns.count;
    *sample = (struct table_sample){0};
    WEIR_EACH (node, survey->column_nodes, width)
        sample->count = MAX(sample->count, MIN((*node)->value_count, MAX_SAMPLE_CELLS / width));
    sample->rows = WEIR_ARENA_NEW(survey->tree.arena, struct table_row, sample->count + 1);
    struct table_field *fields = WEIR_ARENA_NEW(survey->tree.arena, struct table_field, sample->count * width + 1);
    if (!sample->rows || !fields)
        return false;
    for (size_t row = 0; row < sample->count; row++)
        sample->rows[row] = (struct table_row){.fields = fields + row * width, .count = width};
    for (size_t column = 0; column < width; column++) {
        const struct tree_node *node = survey->column_nodes[column];
        bool is_text = stays_text(node) || (!survey->tree.is_xml && node->first_child);
        for (size_t row = 0; !is_text && row < MIN(sample->count, node->value_count); row++)
            fields[row * width + column] = (struct table_field){node->values[row], node->has_strings};
    }
    return true;
}

static void propose_paths(struct proposer *proposer, const struct tree_survey *survey)
{
    const char **names = WEIR_ARENA_NEW(proposer->scratch, const char *, survey->columns.count + 1);
    const char **paths = WEIR_ARENA_NEW(proposer->scratch, const char *, survey->columns.count + 1);
    size_t count = 0, namesakes;
    for (size_t column = 0; names && paths && column < survey->columns.count; column++) {
        const struct tree_node *node = survey->column_nodes[column];
        const char *name = survey->columns.fields[column].name;
        tree_children_named(survey->row, node->name, &namesakes);
        if (node->parent != survey->row || strcmp(node->step, name) != 0 || namesakes > 1) {
            names[count] = name;
            paths[count++] = survey->paths[column];
        }
    }
    if (count > 0)
        propose_map(proposer, "paths", names, paths, "these columns are not found by their names");
}

bool propose_tree(struct proposer *proposer, const struct tree_syntax *syntax, const char *path,
                  struct weir_error *error)
{
    struct tree_survey survey;
    struct table_sample sample;
    bool is_read = tree_survey_file(&survey, syntax, path, &proposer->given, proposer->scratch, error);
    if (survey.tree.count > 0 && !survey.is_decoded && !propose_encoding(proposer, survey.head, survey.is_whole_file))
        return true;
    if (!is_read || !cell_rules_from_settings(&proposer->rules, &proposer->given, proposer->scratch))
        return false;
    /* XML's outline begins at its outermost element. */
    add_outline(proposer->proposal, &survey.tree, survey.tree.nodes[syntax->is_xml && survey.tree.count > 1], 0, NULL,
                NULL);
    const char *rows = setting_text(&proposer->given, "rows");
    bool is_placed = rows || setting_node(&proposer->given, "expand") || setting_node(&proposer->given, "columns");
    if ((!is_placed || (!rows && syntax->is_xml)) &&
        (rows = setting_for(&survey.tree, survey.tree.nodes[0], likeliest_row(&survey))))
        propose_setting(proposer, "rows", rows, "this is what repeats");
    if (!tree_survey_columns(&survey, rows, error) || !sample_values(&survey, &sample))
        return false;
    proposer->has_number_cells = !syntax->is_xml;
    propose_paths(proposer, &survey);
    propose_columns(proposer, &survey.columns, &sample, 0);
    return true;
}

/* The check: from settings, to a tree whose nodes have slots. */
#include "io/tree/tree_source.h"

const struct weir_property tree_columns_property = {
    .key = "columns",
    .kind = WEIR_PROPERTY_COLUMN_TYPES,
    .columns_from = WEIR_FROM_OTHER_SIDE,
    .help = "The columns to read, with their types; with none, the first rows give the columns, all as text"};

const struct weir_property tree_index_property = {
    .key = "index_column",
    .kind = WEIR_PROPERTY_TEXT,
    .describes_table = true,
    .help = "Adds a column of this name that numbers the rows of each expand, from 1"};

const struct weir_property tree_missing_columns_property = {
    .key = "missing_columns",
    .kind = WEIR_PROPERTY_CHOICE,
    .choices = CHOICES([DRIFT_IS_ERROR] = "error", [DRIFT_IS_ALLOWED] = "fill"),
    .default_value = "error",
    .advanced = true,
    .help = "For a path that no row has, which may be a typing slip: fill reads it as NULL"};

static bool add_index_column(struct check *check, struct weir_schema *columns)
{
    const char *name = setting_text(&check->settings, tree_index_property.key);
    if (name && !setting_node(&check->settings, "expand"))
        return check_problem(check, tree_index_property.key, "index_column numbers the rows of expand; set that too");
    return !name || check_add_column(check, tree_index_property.key, columns, name, TYPE_OF(WEIR_INT));
}

/* Only the whole file can prove a slip, so a run does not look ahead. */
static void warn_of_slip(struct check *check, const struct tree_source *source)
{
    const struct source_files *files = &source->feed.base.files;
    struct weir_arena scratch = {.memory = check->arena->memory};
    struct tree_survey survey;
    struct weir_error ignored = {0};
    if (!check->stopping && !check->about_to_run && !files->is_pipe && !source->fills_missing &&
        tree_survey_file(&survey, source->syntax, files->paths[0], &check->settings, &scratch, &ignored) &&
        tree_survey_columns(&survey, setting_text(&check->settings, "rows"), &ignored) && survey.absent_path)
        check->component->caution = weir_format(check->arena, "the first rows have nothing at %s", survey.absent_path);
    weir_arena_clear(&scratch);
}

static bool read_tree_schema(struct check *check, struct file_source *base, const struct weir_schema *declared,
                             struct file_schema *schema)
{
    struct tree_source *source = (struct tree_source *)base;
    if (declared->count > 0) {
        warn_of_slip(check, source);
        return feed_read_schema(check, base, declared, schema);
    }
    if (base->files.is_pipe)
        return weir_fail_setting(&schema->error, "path", "a pipe can be read only once, so declare its columns");
    struct weir_arena scratch = {.memory = check->arena->memory};
    struct tree_survey survey;
    struct weir_schema found = {0};
    bool fine =
        tree_survey_file(&survey, source->syntax, base->files.paths[0], &check->settings, &scratch, &schema->error) &&
        tree_survey_columns(&survey, setting_text(&check->settings, "rows"), &schema->error) &&
        schema_clone(check->arena, &found, &survey.columns) &&
        (source->feed.places = WEIR_ARENA_NEW(check->arena, const char *, found.count + 1));
    for (size_t column = 0; fine && column < found.count; column++)
        fine = (source->feed.places[column] = weir_arena_text(check->arena, survey.paths[column])) != NULL;
    weir_arena_clear(&scratch);
    source->unread_advice = "is new or repeats, so the first rows gave it no column; declare the columns to read";
    return fine && add_index_column(check, &found) && feed_read_schema(check, base, &found, schema);
}

/* Those of `columns`, then those that only `paths` names, then the index. */
static bool declare_columns(struct check *check, struct tree_source *source, struct weir_schema *declared)
{
    size_t count;
    const struct weir_node *paths = setting_items(&check->settings, "paths", &count);
    const char *index = setting_text(&check->settings, tree_index_property.key);
    if (!check_column_types(check, "columns", declared))
        return false;
    if (declared->count + count == 0)
        return true;
    const char **places = source->feed.places = WEIR_ARENA_NEW(check->arena, const char *, declared->count + count + 1);
    WEIR_EACH (path, paths, count) {
        if (!places || (weir_schema_find(declared, path->key) < 0 &&
                        !schema_add(check->arena, declared, path->key, TYPE_OF(WEIR_TEXT))))
            return false;
        if (places[weir_schema_find(declared, path->key)] || (index && weir_names_match(index, path->key)))
            return check_problem_at(check, "paths", path, "%s has a value already", path->key);
        places[weir_schema_find(declared, path->key)] = path->text;
    }
    bool has_index = index && weir_schema_find(declared, index) >= 0 && setting_node(&check->settings, "expand") &&
                     declared->fields[weir_schema_find(declared, index)].type.kind == WEIR_INT;
    return places && (has_index || add_index_column(check, declared));
}

static bool place_rows(struct check *check, struct tree_source *source)
{
    struct weir_error error = {0};
    struct tree_node *last;
    if (!tree_start(&source->tree, check->arena, source->syntax->is_xml) ||
        !(source->row = tree_add_rows(&source->tree, setting_text(&check->settings, "rows"), &error)))
        return check_error(check, "rows", &error);
    if (!source->syntax->is_xml && !(source->row = tree_add_name(&source->tree, source->row, span_of("*"), false)))
        return false;
    if (!(last = tree_add_expand(&source->tree, source->row, setting_text(&check->settings, "expand"), &error)))
        return check_error(check, "expand", &error);
    for (struct tree_node *node = last; node; node = node->parent) {
        node->leads_to_rows = true;
        node->begins_level =
            node->depth >= source->row->depth && (source->syntax->is_xml || node == node->parent->each);
    }
    return true;
}

static bool place_column(struct check *check, struct tree_source *source, size_t column)
{
    const char *name = source->feed.base.columns.fields[column].name, **path = &source->feed.places[column];
    const char *index = setting_text(&check->settings, tree_index_property.key);
    struct weir_error error = {0};
    if (index && weir_names_match(index, name)) {
        *path = "";
        return true;
    }
    struct tree_node *node = source->column_nodes[column] =
        *path ? tree_add_path(&source->tree, source->row, *path, &error)
              : tree_add_name(&source->tree, source->row, span_of(name), false);
    if (!node)
        return check_error(check, "paths", &error);
    for (const struct tree_node *step = node; *path && step->parent; step = step->parent)
        if (step == step->parent->each && !step->leads_to_rows)
            return check_problem(check, "paths",
                                 "%s stands for many values; set expand: %s for a row for each, or name one, as /0",
                                 *path, tree_path(&source->tree, source->row, step->parent));
    node->is_implied |= !*path;
    node->column = node->column ? node->column : name;
    *path = *path ? *path : tree_path(&source->tree, source->row, node);
    return true;
}

/* A key can lead to only one node. */
static bool check_implied_keys(struct check *check, const struct path_tree *tree)
{
    for (size_t id = 0, namesakes; !tree->is_xml && id < tree->count; id++) {
        const struct tree_node *node = tree->nodes[id];
        if (node->is_implied && tree_children_named(node->parent, node->name, &namesakes) && namesakes > 1)
            return check_problem(check, "paths", "a path spells %s in another case, so give that column a path too",
                                 node->column);
    }
    return true;
}

/* Slots go level by level, so that those of one level lie together. */
static bool give_slots(struct check *check, struct tree_source *source)
{
    struct feed_source *feed = &source->feed;
    struct tree_node **nodes = source->tree.nodes;
    for (size_t id = 1; id < source->tree.count; id++) {
        nodes[id]->level = nodes[id]->parent->level + (nodes[id]->begins_level && nodes[id] != source->row);
        source->last_level = MAX(source->last_level, nodes[id]->level);
    }
    if (!(source->level_slots = WEIR_ARENA_NEW(check->arena, size_t, source->last_level + 2)))
        return false;
    for (unsigned level = 0; level <= source->last_level; level++) {
        source->level_slots[level] = feed->slot_count;
        for (size_t id = 0; id < source->tree.count; id++)
            if (nodes[id]->column && nodes[id]->level == level)
                nodes[id]->slot = feed->slot_count++;
    }
    source->index_slot = setting_node(&check->settings, tree_index_property.key) ? feed->slot_count++ : NO_COLUMN;
    source->level_slots[source->last_level + 1] = feed->slot_count;
    for (size_t column = 0; column < feed->base.columns.count; column++)
        feed->cells[column] =
            2 * (source->column_nodes[column] ? source->column_nodes[column]->slot : source->index_slot);
    return true;
}

bool tree_source_check(struct check *check, const struct tree_syntax *syntax, const struct feed_format *format)
{
    static const struct file_format files = {
        .read_schema = read_tree_schema, .is_written_whole = true, .is_uncached = true};
    struct tree_source *source = feed_source_begin_check(check, sizeof *source, format);
    struct weir_schema declared;
    if (!source)
        return false;
    struct feed_source *feed = &source->feed;
    source->syntax = syntax;
    source->fills_missing = setting_choice(&check->settings, tree_missing_columns_property.key) == DRIFT_IS_ALLOWED;
    if (setting_bool(&check->settings, strict_columns_property.key))
        source->unread_advice = "is read by no column, and strict_columns is set; add it to columns";
    if (!place_rows(check, source) || !declare_columns(check, source, &declared) ||
        !check_file_source(check, &feed->base, &files, &declared, feed->rules.style))
        return false;
    size_t count = feed->base.columns.count;
    if (count > TABLE_MAX_COLUMNS)
        return check_problem(check, "columns", "there are more columns than the limit of %s",
                             weir_count_label(TABLE_MAX_COLUMNS).text);
    source->column_nodes = WEIR_ARENA_NEW(check->arena, struct tree_node *, count);
    feed->cells = WEIR_ARENA_NEW(check->arena, size_t, count);
    bool fine = source->column_nodes && feed->cells && weir_schema_index(check->arena, &feed->base.columns);
    for (size_t column = 0; fine && column < count; column++)
        fine = place_column(check, source, column);
    return fine && check_implied_keys(check, &source->tree) && give_slots(check, source);
}

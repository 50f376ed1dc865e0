#include "components/json_source/json_source.h"
#include "io/text/csv_scan.h"
#include "io/text/markup.h"
#include "io/text/text_format.h"

struct json_surveyor {
    struct tree_survey *survey;
    struct json_cursor cursor;
    struct weir_text room;
};

/* An array `is_row` if its elements are fields, which go by their place. */
static bool survey_value(struct json_surveyor *surveyor, struct tree_node *node, bool is_row)
{
    struct json_cursor *cursor = &surveyor->cursor;
    char first = json_peek(cursor);
    const char *start = cursor->at;
    if (first != '{' && first != '[') {
        if (!json_pass_value(cursor) || (cursor->at == cursor->end && !surveyor->survey->is_whole_file))
            return false;
        struct span text = {start + (first == '"'), (size_t)(cursor->at - start) - (first == '"' ? 2 : 0)};
        node->has_strings |= first == '"';
        if (first != 'n')
            tree_survey_value(surveyor->survey, node,
                              first == '"' ? json_key_text(cursor, text, &surveyor->room) : text);
        return true;
    }
    if (!json_enter(cursor))
        return false;
    for (size_t count = 0; json_has_next(cursor, first == '{' ? '}' : ']', count); count++) {
        struct weir_label index = weir_label_format(is_row ? "%zu" : "*", count);
        struct span key = span_of(index.text);
        if (first == '{' && !json_pass_key(cursor, &key))
            return false;
        struct tree_node *child = tree_survey_child(
            surveyor->survey, node, first == '{' ? json_key_text(cursor, key, &surveyor->room) : key, false);
        if (child)
            child->repeats |= first == '[' && !is_row;
        if (!child || !survey_value(surveyor, child, false))
            return false;
    }
    return !cursor->expected;
}

static bool survey_json(struct tree_survey *survey, struct weir_error *error)
{
    struct span head = survey->head;
    struct json_surveyor surveyor = {
        survey, {.at = head.bytes, .end = head.bytes + head.length}, {.memory = survey->tree.arena->memory}};
    struct json_cursor *cursor = &surveyor.cursor, after_first = *cursor;
    struct tree_node *document = survey->tree.nodes[0];
    bool has_several = json_pass_value(&after_first) && json_has_more(&after_first), fine = true;
    survey->has_array_rows = has_several && json_peek(cursor) == '[' && !json_array_holds_records(*cursor);
    for (; fine && json_has_more(cursor); document->count++)
        fine = survey_value(&surveyor, document, survey->has_array_rows);
    document->repeats = has_several;
    survey->tree.arena->exhausted |= surveyor.room.failed;
    weir_text_free(&surveyor.room);
    if (!cursor->expected || (cursor->at == cursor->end && !survey->is_whole_file))
        return true;
    size_t line = 1 + count_line_ends(span_before(head, (size_t)(cursor->at - head.bytes)), false);
    return json_explain(cursor, "the file", error) || weir_fail_within(error, "%s, line %zu", survey->path, line);
}

static const struct tree_syntax json_syntax = {.survey = survey_json};

static bool check_json_source(struct check *check)
{
    static const struct feed_format format = {.begin_file = json_begin_file,
                                              .read = json_read_block,
                                              .split = json_split_block,
                                              .finish = tree_source_finish};
    return tree_source_check(check, &json_syntax, &format);
}

static bool propose_json(struct proposer *proposer, const char *path, struct weir_error *error)
{
    return propose_tree(proposer, &json_syntax, path, error);
}

static bool is_json_file(struct weir_host *host, const char *path)
{
    return markup_of_file(host, path) == MARKUP_JSON;
}

const struct component_def json_source_component = {
    .type = {.name = "json_source",
             .title = "JSON Source",
             .summary = "Reads JSON and JSON Lines files",
             .synonyms = "read_json, json_normalize, openjson, jsonl, ndjson",
             .manual = "Each line, or each element of the array at `rows`, is a row. A column reads the key of its own "
                       "name, or the path that `paths` gives it. Numbers keep their digits, and an object or array "
                       "is read as its JSON text. [JSON and XML](json-and-xml.md) has the rules in full.\n\n"
                       "```yaml\n"
                       "lines:\n"
                       "  type: json_source\n"
                       "  path: orders.jsonl\n"
                       "  columns: {id: int, customer: text, sku: text, qty: int}\n"
                       "  paths: {customer: /customer/name, sku: /lines/*/sku, qty: /lines/*/qty}\n"
                       "  expand: /lines\n"
                       "  index_column: line\n"
                       "```\n",
             .order_rule = "Rows come in the order of the file; an order claimed with is_sorted is verified.",
             .group = WEIR_SOURCE,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &source_path_property,
                 PROPERTY(.key = "rows", .kind = WEIR_PROPERTY_TEXT, .describes_table = true,
                          .help = "The path of the array that holds the rows, such as /data/orders, if it lies inside "
                                  "an object"),
                 &tree_columns_property,
                 PROPERTY(.key = "paths", .kind = WEIR_PROPERTY_TEXT_MAP, .describes_table = true,
                          .columns_from = WEIR_FROM_OTHER_SIDE,
                          .help = "Where in a row each column is, such as /customer/name, if not under its own name"),
                 PROPERTY(.key = "expand", .kind = WEIR_PROPERTY_TEXT, .describes_table = true,
                          .help = "An array in each row that gives a row for each element: with /lines, a path can be "
                                  "/lines/*/sku"),
                 &tree_index_property, &source_encoding_property, TREE_SOURCE_PROPERTIES),
             .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .check = check_json_source,
    .propose = propose_json,
    .recognizes_file = is_json_file,
    .state_size = sizeof(struct json_reader),
    .work_size = sizeof(struct json_block),
    .open = tree_source_open,
    FEED_SOURCE_HOOKS,
};

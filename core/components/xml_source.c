#include "components/xml_source/xml_rows.h"
#include "data/values/parse.h"
#include "io/files/encoding.h"
#include "io/text/markup.h"
#include "io/text/text_format.h"

#include <inttypes.h>

struct xml_surveyor {
    struct tree_survey *survey;
    struct tree_node *node;
    struct weir_text text; /* since the last tag */
};

static void note_text(struct xml_surveyor *surveyor)
{
    struct span text = span_trim((struct span){weir_text_string(&surveyor->text), surveyor->text.length});
    if (text.length > 0)
        tree_survey_value(surveyor->survey, surveyor->node, text);
    weir_text_truncate(&surveyor->text, 0);
}

static struct tree_node *count_child(struct tree_survey *survey, struct tree_node *parent, const char *name,
                                     bool is_attribute)
{
    struct tree_node *child = tree_survey_child(survey, parent, xml_local_name(name), is_attribute);
    if (child) {
        child->repeats |= child->last_seen_in == parent->count && parent->parent;
        child->last_seen_in = parent->count;
    }
    return child;
}

static bool survey_start(struct xml_parser *parser, const char *name, const char **attributes)
{
    struct xml_surveyor *surveyor = parser->context;
    note_text(surveyor);
    if (!(surveyor->node = count_child(surveyor->survey, surveyor->node, name, false)))
        return false;
    for (; *attributes; attributes += 2) {
        struct tree_node *child = xml_attribute_is_markup(*attributes)
                                      ? NULL
                                      : count_child(surveyor->survey, surveyor->node, *attributes, true);
        if (child)
            tree_survey_value(surveyor->survey, child, span_of(attributes[1]));
    }
    return true;
}

static bool survey_end(struct xml_parser *parser)
{
    struct xml_surveyor *surveyor = parser->context;
    note_text(surveyor);
    surveyor->node = surveyor->node->parent;
    return true;
}

static bool survey_text(struct xml_parser *parser, struct span text)
{
    weir_text_append(&((struct xml_surveyor *)parser->context)->text, text.bytes, text.length);
    return true;
}

static bool survey_xml(struct tree_survey *survey, struct weir_error *error)
{
    struct weir_arena *arena = survey->tree.arena;
    struct xml_surveyor surveyor = {survey, survey->tree.nodes[0], {.memory = arena->memory}};
    struct xml_parser parser = {.start = survey_start, .end = survey_end, .text = survey_text, .context = &surveyor};
    bool fine = xml_parser_open(&parser, arena->memory) && xml_parser_feed(&parser, survey->head, error) &&
                (!survey->is_whole_file || xml_parser_feed(&parser, span_of(""), error));
    if (error->message[0])
        weir_fail_within(error, "%s, line %" PRIu64, survey->path, xml_parser_line(&parser));
    arena->exhausted |= surveyor.text.failed || (!fine && !error->message[0] && surveyor.node);
    weir_text_free(&surveyor.text);
    xml_parser_close(&parser);
    return fine;
}

static const struct tree_syntax xml_syntax = {.is_xml = true, .decode = xml_decode, .survey = survey_xml};

static bool check_xml_source(struct check *check)
{
    static const struct feed_format format = {
        .begin_file = xml_begin_file, .read = xml_read_block, .finish = tree_source_finish, .end_file = xml_end_file};
    return tree_source_check(check, &xml_syntax, &format);
}

static bool propose_xml(struct proposer *proposer, const char *path, struct weir_error *error)
{
    return propose_tree(proposer, &xml_syntax, path, error);
}

static bool is_xml_file(struct weir_host *host, const char *path)
{
    return markup_of_file(host, path) == MARKUP_XML;
}

const struct component_def xml_source_component = {
    .type =
        {.name = "xml_source",
         .title = "XML Source",
         .summary = "Reads XML files",
         .synonyms = "read_xml, xpath, openxml",
         .manual = "Each element at `rows` is a row. A column reads the element or attribute of its own name, or "
                   "the path that `paths` gives it. Names match without their prefix. Nothing outside the file is "
                   "fetched. [JSON and XML](json-and-xml.md) has the rules in full.\n\n"
                   "```yaml\n"
                   "actions:\n"
                   "  type: xml_source\n"
                   "  path: customers.xml\n"
                   "  rows: Actions/Action\n"
                   "  columns: {id: int, kind: text, city: text, sent: date}\n"
                   "  paths: {id: Customer/@id, city: Customer/Address/City, sent: ../@sent}\n"
                   "```\n",
         .order_rule = "Rows come in the order of the file; an order claimed with is_sorted is verified.",
         .group = WEIR_SOURCE,
         .blocking = WEIR_STREAMING,
         .properties = PROPERTIES(
             &source_path_property,
             PROPERTY(.key = "rows", .kind = WEIR_PROPERTY_TEXT, .required = true, .describes_table = true,
                      .help = "The path of the elements that are rows, from the outermost one, such as Orders/Order; "
                              "or //Order at any depth"),
             &tree_columns_property,
             PROPERTY(.key = "paths", .kind = WEIR_PROPERTY_TEXT_MAP, .describes_table = true,
                      .columns_from = WEIR_FROM_OTHER_SIDE,
                      .help = "Where each column is, from the row, such as Customer/@id or ../@day, if not under its "
                              "own name"),
             PROPERTY(.key = "expand", .kind = WEIR_PROPERTY_TEXT, .describes_table = true,
                      .help =
                          "Elements in each row that give a row each: with Lines/Line, a path can be Lines/Line/Sku"),
             &tree_index_property,
             PROPERTY(.key = "encoding", .kind = WEIR_PROPERTY_TEXT, .describes_table = true, .advanced = true,
                      .choices = common_encodings,
                      .help = "The file's encoding, where its XML declaration is wrong or missing"),
             TREE_SOURCE_PROPERTIES),
         .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .check = check_xml_source,
    .propose = propose_xml,
    .recognizes_file = is_xml_file,
    .state_size = sizeof(struct xml_reader),
    .work_size = sizeof(struct feed_block),
    .open = tree_source_open,
    FEED_SOURCE_HOOKS,
};

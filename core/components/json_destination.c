#include "data/json/json_text.h"
#include "data/values/format.h"
#include "io/text/destination/text_destination.h"
#include "io/tree/path_tree.h"

#include <math.h>

/* A row is its columns in the order of their keys, each after the text that leads to it: ,"customer":{"name": */
struct json_member {
    size_t column;
    struct span lead;
    bool is_json;
};

struct json_style {
    struct json_member *members;
    size_t count;
    struct span tail;
    bool is_array;
};

static bool add_json_text(struct weir_text *out, struct span text, struct weir_error *error)
{
    struct json_cursor cursor = {.at = text.bytes, .end = text.bytes + text.length};
    if (!json_pass_value(&cursor) || !json_pass_end(&cursor))
        return json_explain(&cursor, "the text", error);
    json_add_compact(out, text);
    return true;
}

/* There is room for FORMAT_ROOM bytes and two quotes. */
static bool add_value(struct weir_text *out, const struct json_member *member, struct weir_type type,
                      const struct value *value, struct weir_error *error)
{
    char *at = out->bytes + out->length;
    if (value->is_null) {
        at = stpcpy(at, "null");
    } else if (member->is_json) {
        return add_json_text(out, value->span, error);
    } else if (type.kind == WEIR_TEXT) {
        json_add_string(out, value->span);
        return true;
    } else if (type.kind == WEIR_BYTES) {
        weir_text_add(out, "\"");
        value_append(out, type, value);
        weir_text_add(out, "\"");
        return true;
    } else if (type.kind == WEIR_FLOAT && !isfinite(value->real)) {
        return weir_fail(error, "JSON has no number for %s", value_label(type, value).text);
    } else if (weir_type_is_number(type) || type.kind == WEIR_BOOL) {
        at = value_format(at, type, value);
    } else {
        char *start = at, *space;
        at = value_format(start + 1, type, value);
        if ((space = memchr(start + 1, ' ', (size_t)(at - start - 1))))
            *space = 'T';
        *start = *at++ = '"';
    }
    out->length = (size_t)(at - out->bytes);
    return true;
}

static bool write_json(struct weir_text *out, const struct batch *batch, const struct weir_schema *schema,
                       const void *any_style, struct span line_end, struct weir_error *error)
{
    const struct json_style *style = any_style;
    for (uint32_t row = 0; row < batch->rows; row++) {
        WEIR_EACH (member, style->members, style->count) {
            const struct weir_field *field = &schema->fields[member->column];
            struct value value = column_get(&batch->columns[member->column], row);
            size_t room = out->length + member->lead.length + FORMAT_ROOM + strlen("\"\"") + 1;
            if (room > out->capacity && !WEIR_RESERVE(out->memory, out->bytes, out->capacity, room))
                return false;
            memcpy(out->bytes + out->length, member->lead.bytes, member->lead.length);
            out->length += member->lead.length;
            if (!add_value(out, member, field->type, &value, error))
                return weir_fail_within(error, "column %s", field->name);
        }
        weir_text_append(out, style->tail.bytes, style->tail.length);
        weir_text_append(out, line_end.bytes, style->is_array ? 0 : line_end.length);
    }
    return !out->failed;
}

static bool place_columns(struct check *check, const struct weir_schema *schema, struct path_tree *tree)
{
    size_t count, column;
    const struct weir_node *entries = setting_items(&check->settings, "paths", &count);
    const char **paths = WEIR_ARENA_NEW(check->arena, const char *, schema->count + 1);
    if (!paths || !tree_start(tree, check->arena, false))
        return false;
    WEIR_EACH (entry, entries, count) {
        if (!check_column(check, "paths", schema, entry->key, &column))
            return false;
        paths[column] = entry->text;
    }
    for (column = 0; column < schema->count; column++) {
        struct weir_error error = {0};
        const char *name = schema->fields[column].name;
        struct tree_node *node = paths[column] ? tree_add_path(tree, tree->nodes[0], paths[column], &error)
                                               : tree_add_name(tree, tree->nodes[0], span_of(name), false);
        if (!node)
            return check_error(check, "paths", &error);
        bool is_taken = node->first_child || !node->parent;
        for (const struct tree_node *step = node; step->parent; step = step->parent) {
            if (paths[column] && step == step->parent->each)
                return check_problem(check, "paths", "%s: rows are not gathered into arrays, so a path has no *", name);
            is_taken |= step->column != NULL;
        }
        if (is_taken)
            return check_problem(check, "paths", "%s shares its path with another column; give each a key of its own",
                                 name);
        node->column = name;
        node->slot = column;
    }
    return true;
}

static struct span take_lead(struct weir_text *lead, struct weir_arena *arena)
{
    struct span kept = {weir_arena_copy(arena, weir_text_string(lead), lead->length), lead->length};
    weir_text_truncate(lead, 0);
    return kept;
}

static void list_members(struct json_style *style, const struct tree_node *node, struct weir_text *lead,
                         struct weir_arena *arena)
{
    weir_text_add(lead, "{");
    for (const struct tree_node *child = node->first_child; child; child = child->next) {
        json_add_string(lead, child->name);
        weir_text_add(lead, ":");
        if (child->column)
            style->members[style->count++] =
                (struct json_member){.column = child->slot, .lead = take_lead(lead, arena)};
        else
            list_members(style, child, lead, arena);
        weir_text_add(lead, child->next ? "," : "");
    }
    weir_text_add(lead, "}");
}

static bool mark_json_columns(struct check *check, const struct weir_schema *schema, struct json_style *style)
{
    struct picks picks;
    if (!check_picks(check, "json_columns", schema, &picks))
        return false;
    WEIR_EACH (column, picks.columns, picks.count) {
        if (schema->fields[*column].type.kind != WEIR_TEXT)
            return check_problem(check, "json_columns", "%s is not text, so it holds no JSON",
                                 schema->fields[*column].name);
        WEIR_EACH (member, style->members, style->count)
            member->is_json |= member->column == *column;
    }
    return true;
}

static bool check_json_destination(struct check *check)
{
    const struct weir_schema *schema = &check_input(check, 0)->schema;
    struct text_destination *destination = check_config(check, sizeof *destination);
    struct json_style *style = WEIR_ARENA_NEW(check->arena, struct json_style, 1);
    struct path_tree tree;
    if (!destination || !style ||
        !(style->members = WEIR_ARENA_NEW(check->arena, struct json_member, schema->count + 1)))
        return false;
    *destination = (struct text_destination){.style = style, .write_rows = write_json};
    if (!text_destination_check(check, destination) || !place_columns(check, schema, &tree))
        return false;
    const char *extension = strcasestr(weir_path_base_name(destination->path), ".json");
    style->is_array = setting_node(&check->settings, "format") ? setting_is(&check->settings, "format", "array")
                                                               : extension && strchr(".", extension[strlen(".json")]);
    if (style->is_array && destination->appends)
        return check_problem(check, append_property.key, "an array cannot be appended to; set format: lines");
    destination->line_end = span_of("\n");
    if (style->is_array) {
        destination->header = span_of("[");
        destination->separator_length = strlen(",");
        destination->footer = span_of("\n]\n");
    }
    struct weir_text lead = {.memory = check->arena->memory};
    weir_text_add(&lead, style->is_array ? ",\n" : "");
    list_members(style, tree.nodes[0], &lead, check->arena);
    style->tail = take_lead(&lead, check->arena);
    bool fine = !lead.failed && !check->arena->exhausted;
    weir_text_free(&lead);
    return fine && mark_json_columns(check, schema, style);
}

const struct component_def json_destination_component = {
    .type = {.name = "json_destination",
             .title = "JSON Destination",
             .summary = "Writes a JSON or JSON Lines file",
             .synonyms = "to_json, jsonl, ndjson",
             .manual = "Each row is an object, with a key for each column; `paths` nests some. Numbers keep their "
                       "digits, NULL is null, and dates and times are ISO 8601 strings. "
                       "[JSON and XML](json-and-xml.md#writing-json) has the rules in full.\n\n"
                       "```yaml\n"
                       "out:\n"
                       "  type: json_destination\n"
                       "  input: orders\n"
                       "  path: orders.jsonl\n"
                       "  paths: {Name: /customer/name, City: /customer/city}\n"
                       "```\n",
             .order_rule = "Rows are written as they arrive; `order` says how that must be, and is verified.",
             .file_extension = "json",
             .group = WEIR_DESTINATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &input_property, &destination_path_property,
                 PROPERTY(.key = "format", .kind = WEIR_PROPERTY_CHOICE, .choices = CHOICES("lines", "array"),
                          .help = "An object on each line, or one array of them; if not set, a .json file is an array"),
                 PROPERTY(.key = "paths", .kind = WEIR_PROPERTY_TEXT_MAP,
                          .help =
                              "Where in the object a column goes, such as /customer/name, if not under its own name"),
                 PROPERTY(.key = "json_columns", .kind = WEIR_PROPERTY_COLUMNS,
                          .help = "Text columns that hold JSON, to be written as that and not as strings"),
                 &order_property, &keep_on_failure_property, &append_property, &compression_property,
                 &on_error_property),
             .outputs = OUTPUTS(ERROR_OUTPUT)},
    .check = check_json_destination,
    TEXT_DESTINATION_HOOKS,
};

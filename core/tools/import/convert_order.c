/* Sort, and the components that bring inputs together. Each lists its output columns anew. */
#include "tools/import/conversion.h"

#include "tools/import/expression.h"

#include <stdlib.h>
#include <string.h>

/* The column whose attribute or property `name` is this position, from 1, in either direction; or NULL. */
static const struct xml *column_ranked(const struct xml *input, long position,
                                       const char *(*read)(const struct xml *, const char *), const char *name)
{
    XML_EACH (column, input, "inputColumn")
        if (labs(number_in(read(column, name))) == position)
            return column;
    return NULL;
}

/* The columns that Sort drops are dropped before it, so that they take no memory. */
void convert_sort(struct conversion *conversion)
{
    const struct wired_input *input = &conversion->inputs[0];
    struct selection selection = {0};
    struct name_table names = {.arena = conversion->arena};
    XML_EACH (column, output_at(conversion, 0), "outputColumn") {
        const char *source = id_property(conversion, column, "SortColumnId");
        name_table_put(&names, source,
                       select_column(conversion, &selection, lineage_of(column), xml_attribute(column, "name"),
                                     need_column(conversion, &input->stream, source)));
    }
    struct weir_node *keys = new_list(conversion);
    const struct xml *key;
    for (long position = 1; (key = column_ranked(input->xml, position, xml_property, "NewSortKeyPosition"));
         position++) {
        struct imported_column column = need_column(conversion, &input->stream, lineage_of(key));
        const char *name = name_table_get(&names, lineage_of(key));
        if (!name)
            name = select_column(conversion, &selection, "", column.name, column);
        bool is_descending = number_in(xml_property(key, "NewSortKeyPosition")) < 0;
        const char *words =
            comparison_words(conversion, column.type, number_in(xml_property(key, "NewComparisonFlags")));
        put_format(conversion->importer, keys, NULL, "%s%s%s", name, is_descending ? " desc" : "", words);
        remark_on_text_order(conversion, column.type);
    }
    if (keys && !keys->count)
        give_up(conversion, "it has no sort keys");

    struct stream stream = apply_selection(conversion, "columns", &input->stream, &selection);
    struct emitted sort = emit(conversion, NULL, "sort", &stream);
    set_value(conversion, sort, "keys", keys);
    if (is_true(xml_property(conversion->xml, "EliminateDuplicates")))
        set_text(conversion, sort, "unique", "true");
    publish(conversion, output_at(conversion, 0), stream_from(conversion, &stream, sort.name, NULL));
}

/* Gives an input the output's names for its columns. */
static struct stream align_input(struct conversion *conversion, const struct wired_input *input,
                                 const struct stream *output)
{
    struct selection selection = {0};
    XML_EACH (xml, input->xml, "inputColumn") {
        struct imported_column source = need_column(conversion, &input->stream, lineage_of(xml));
        const struct imported_column *target =
            find_column(output, id_property(conversion, xml, "OutputColumnLineageID"));
        if (target)
            select_column(conversion, &selection, target->lineage, target->name, source);
    }
    if (!selection.wanted.count)
        give_up(conversion, "one of its inputs maps no column");
    return apply_selection(conversion, "input", &input->stream, &selection);
}

static void combine_inputs(struct conversion *conversion, const char *type, bool last_first)
{
    struct importer *importer = conversion->importer;
    struct stream listed = {0};
    XML_EACH (column, output_at(conversion, 0), "outputColumn")
        add_output_column(conversion, &listed, column);
    bool has_gaps = false;
    struct weir_node *inputs = new_list(conversion), *unmapped = new_map(conversion);
    struct stream output = {0};
    for (size_t i = 0; i < conversion->input_count; i++) {
        size_t index = last_first ? conversion->input_count - 1 - i : i;
        struct stream aligned = align_input(conversion, &conversion->inputs[index], &listed);
        put_text(importer, inputs, NULL, aligned.from);
        has_gaps |= aligned.count < listed.count;
        output.from = aligned.from;
        WEIR_EACH (column, aligned.columns, aligned.count)
            if (!find_column(&output, column->lineage))
                add_column(conversion, &output, column->lineage, column->name, column->type);
    }
    if (conversion->input_count > 1) {
        struct emitted combined = emit(conversion, NULL, type, NULL);
        set_value(conversion, combined, "inputs", inputs);
        if (has_gaps)
            set_text(conversion, combined, "fill_missing", "true");
        output.from = combined.name;
    }
    XML_EACH (column, output_at(conversion, 0), "outputColumn")
        if (!find_column(&output, lineage_of(column)))
            put_format(importer, unmapped, add_output_column(conversion, &output, column), "NULL%s",
                       cast_to(importer, column));
    publish(conversion, output_at(conversion, 0), apply_expressions(conversion, "unmapped", &output, unmapped));
}

void convert_union_all(struct conversion *conversion)
{
    combine_inputs(conversion, "union_all", false);
}

/* On a tie SSIS takes its second input first, and weir its first. */
void convert_merge(struct conversion *conversion)
{
    combine_inputs(conversion, "merge", true);
}

struct join_key {
    struct imported_column left, right;
    const char *words;
};

/* The <outputColumn> that an input is ordered by at this position. Before 2012, only the upstream column says so. */
static const struct xml *sort_key_of(const struct conversion *conversion, const struct wired_input *input,
                                     long position)
{
    const struct xml *cached = column_ranked(input->xml, position, xml_attribute, "cachedSortKeyPosition");
    if (cached)
        return element_with_id(conversion, lineage_of(cached));
    for (size_t i = 0; i < input->stream.count; i++) {
        const struct xml *origin = element_with_id(conversion, input->stream.columns[i].lineage);
        if (labs(number_in(xml_attribute(origin, "sortKeyPosition"))) == position)
            return origin;
    }
    return NULL;
}

struct imported_join {
    struct join_key *keys;
    size_t key_count;
    bool is_full, is_inner;
};

static struct imported_join read_join(struct conversion *conversion)
{
    enum { FULL, LEFT, INNER };
    long type = number_in(xml_property(conversion->xml, "JoinType"));
    long count = number_in(xml_property(conversion->xml, "NumKeyColumns"));
    struct imported_join join = {.is_full = type == FULL, .is_inner = type == INNER};
    for (long position = 1; position <= count || position == 1; position++) {
        const struct xml *left = sort_key_of(conversion, &conversion->inputs[0], position);
        const struct xml *right = sort_key_of(conversion, &conversion->inputs[1], position);
        if (!left || !right || !WEIR_ARENA_EXTEND(conversion->arena, join.keys, join.key_count)) {
            give_up(conversion, "its inputs are not marked as sorted on its keys");
            break;
        }
        struct join_key *key = &join.keys[join.key_count++];
        key->left = need_column(conversion, &conversion->inputs[0].stream, lineage_of(left));
        key->right = need_column(conversion, &conversion->inputs[1].stream, lineage_of(right));
        key->words = comparison_words(conversion, key->left.type, number_in(xml_attribute(left, "comparisonFlags")));
    }
    return join;
}

/* weir's key column holds whichever side is present. So a full join needs a copy of the left key, to stay NULL where
 * SSIS's does; and in an inner join the left key can stand for the right one, which keeps the order known. */
static struct imported_column left_column_for(struct conversion *conversion, const struct imported_join *join,
                                              struct imported_column column, struct stream *left,
                                              struct weir_node *copies)
{
    for (size_t i = 0; join->is_full && i < join->key_count; i++) {
        if (strcmp(join->keys[i].left.lineage, column.lineage) != 0)
            continue;
        const char *source = expression_name(conversion->importer, column.name);
        column.name = add_column(conversion, left, "", column.name, column.type);
        put_text(conversion->importer, copies, column.name, source);
    }
    return column;
}

static const struct imported_column *equal_left_key(const struct imported_join *join, struct imported_column right)
{
    for (size_t i = 0; join->is_inner && i < join->key_count; i++)
        if (strcmp(join->keys[i].right.lineage, right.lineage) == 0 && !*join->keys[i].words)
            return &join->keys[i].left;
    return NULL;
}

static struct emitted emit_join(struct conversion *conversion, const struct imported_join *join,
                                const struct stream *left)
{
    struct emitted joined = emit(conversion, NULL, "merge_join", NULL);
    struct weir_node *keys = new_map(conversion);
    set_text(conversion, joined, "left", left->from);
    set_text(conversion, joined, "right", conversion->inputs[1].stream.from);
    set_text(conversion, joined, "join", join->is_full ? "full" : join->is_inner ? "inner" : "left");
    WEIR_EACH (key, join->keys, join->key_count)
        put_format(conversion->importer, keys, key->left.name, "%s%s", key->right.name, key->words);
    set_value(conversion, joined, "keys", keys);
    if (!is_word(xml_property(conversion->xml, "TreatNullsAsEqual"), "false"))
        set_text(conversion, joined, "nulls_equal", "true");
    const char *buffers = xml_property(conversion->xml, "MaxBuffersPerInput");
    if (*buffers && strcmp(buffers, "5") != 0)
        set_text(conversion, joined, "max_buffers_per_input", buffers);
    return joined;
}

void convert_merge_join(struct conversion *conversion)
{
    struct imported_join join = read_join(conversion);
    const struct wired_input *left_input = &conversion->inputs[0], *right_input = &conversion->inputs[1];
    struct stream left = stream_from(conversion, &left_input->stream, left_input->stream.from, NULL);
    struct weir_node *copies = new_map(conversion), *right_columns = new_list(conversion);
    struct name_table from_left = {.arena = conversion->arena};
    struct selection selection = {0};
    XML_EACH (column, output_at(conversion, 0), "outputColumn") {
        const struct xml *source = element_with_id(conversion, id_property(conversion, column, "InputColumnID"));
        if (source && source->parent->parent == left_input->xml) {
            struct imported_column own = need_column(conversion, &left_input->stream, lineage_of(source));
            name_table_put(&from_left, lineage_of(column), left_column_for(conversion, &join, own, &left, copies).name);
        }
    }
    left = apply_expressions(conversion, "left keys", &left, copies);
    struct emitted joined = emit_join(conversion, &join, &left);
    struct stream output = stream_from(conversion, &left, joined.name, NULL);

    XML_EACH (column, output_at(conversion, 0), "outputColumn") {
        const char *lineage = lineage_of(element_with_id(conversion, id_property(conversion, column, "InputColumnID")));
        const char *name = xml_attribute(column, "name"), *left_name = name_table_get(&from_left, lineage_of(column));
        struct imported_column source =
            need_column(conversion, left_name ? &left_input->stream : &right_input->stream, lineage);
        const struct imported_column *left_key = left_name ? NULL : equal_left_key(&join, source);
        if (left_name || left_key) {
            source.name = left_name ? left_name : left_key->name;
        } else {
            const char *added = add_column(conversion, &output, "", name, source.type);
            add_pick(conversion, right_columns, added, source.name);
            source.name = added;
        }
        select_column(conversion, &selection, lineage_of(column), name, source);
    }
    value_put(conversion->arena, joined.node, "right_columns", right_columns);
    publish(conversion, output_at(conversion, 0), apply_selection(conversion, "columns", &output, &selection));
}

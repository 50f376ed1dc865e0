/* Fuzzy Lookup and Fuzzy Grouping. Each lists its output columns anew, and tells their parts by ColumnType. */
#include "tools/import/conversion.h"

#include "tools/import/expression.h"

#include <stdlib.h>

enum { EXACT = 1 };

/* A component as it is put together: all the columns that weir's gives, and those of them that SSIS's gave. */
struct fuzzy_parts {
    struct emitted component;
    struct stream made;
    struct selection selection;
    struct weir_node *keys, *exact, *picks, *similarities;
};

static struct fuzzy_parts begin_fuzzy(struct conversion *conversion, const char *type,
                                      struct weir_node *(*new_keys)(struct conversion *))
{
    const struct stream *input = &conversion->inputs[0].stream;
    struct emitted component = emit(conversion, NULL, type, input);
    DIFFERS(conversion,
            "weir measures similarity by edits, so scores differ from SSIS's, and so may the matches. Try the "
            "threshold on your data.");
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn")
        if (strtod(xml_property(column, "MinSimilarity"), NULL) > 0)
            DIFFERS(conversion, "The threshold of a single column no longer holds, but only that of the whole row.");
    return (struct fuzzy_parts){component,
                                stream_from(conversion, input, component.name, NULL),
                                {.sources = NULL},
                                new_keys(conversion),
                                new_keys(conversion),
                                new_list(conversion),
                                new_list(conversion)};
}

/* Gives the name of a column that weir's component is to add. */
static const char *add_made(struct conversion *conversion, struct fuzzy_parts *parts, const struct xml *column)
{
    struct imported_column made = {"", add_output_column(conversion, &parts->made, column), type_of(column)};
    select_column(conversion, &parts->selection, lineage_of(column), xml_attribute(column, "name"), made);
    return made.name;
}

static struct imported_column source_in(struct conversion *conversion, const struct xml *column, const char *property)
{
    const char *id = id_property(conversion, column, property);
    const struct xml *source = element_with_id(conversion, id);
    return need_column(conversion, &conversion->inputs[0].stream, source ? lineage_of(source) : id);
}

static void finish_fuzzy(struct conversion *conversion, struct fuzzy_parts *parts, const struct weir_node *scores)
{
    const char *threshold = xml_property(conversion->xml, "MinSimilarity");
    if (parts->keys && !parts->keys->count)
        give_up(conversion, "none of its columns is matched fuzzily");
    set_value(conversion, parts->component, "keys", parts->keys);
    set_value(conversion, parts->component, "exact", parts->exact);
    set_text(conversion, parts->component, "threshold", *threshold ? threshold : "0");
    value_put(conversion->arena, parts->component.node, "columns", parts->picks);
    set_value(conversion, parts->component, "key_similarities", parts->similarities);
    if (!weir_node_get(parts->component.node, "similarity_column"))
        set_text(conversion, parts->component, "similarity_column",
                 add_column(conversion, &parts->made, "", "Similarity", (struct weir_type){.kind = WEIR_FLOAT}));
    struct stream scored = apply_expressions(conversion, "scores", &parts->made, scores);
    publish(conversion, output_at(conversion, 0), apply_selection(conversion, "columns", &scored, &parts->selection));
}

void convert_fuzzy_lookup(struct conversion *conversion)
{
    enum { COPIED, SIMILARITY, CONFIDENCE };
    struct importer *importer = conversion->importer;
    const char *table = text_property(conversion, conversion->xml, "ReferenceTableName");
    if (!*table)
        give_up(conversion, "it names only a saved index, and no table");
    struct emitted reference = emit(conversion, "reference", "db_source", NULL);
    set_connection(conversion, reference);
    set_text(conversion, reference, "table", import_table_name(importer, table));
    set_value(conversion, reference, "columns", reference_columns(conversion));

    struct fuzzy_parts parts = begin_fuzzy(conversion, "fuzzy_lookup", new_map);
    struct weir_node *scores = new_map(conversion);
    set_text(conversion, parts.component, "reference", reference.name);
    if (number_in(xml_property(conversion->xml, "MaxOutputMatchesPerInput")) > 1)
        set_text(conversion, parts.component, "max_matches", xml_property(conversion->xml, "MaxOutputMatchesPerInput"));
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn")
        if (*xml_property(column, "JoinToReferenceColumn"))
            put_text(importer, number_in(xml_property(column, "JoinType")) == EXACT ? parts.exact : parts.keys,
                     need_column(conversion, &conversion->inputs[0].stream, lineage_of(column)).name,
                     text_property(conversion, column, "JoinToReferenceColumn"));
    XML_EACH (column, output_at(conversion, 0), "outputColumn") {
        long type = number_in(xml_property(column, "ColumnType"));
        const char *fetched = text_property(conversion, column, "CopyFromReferenceColumn");
        if (type == COPIED && !*fetched) {
            select_column(conversion, &parts.selection, lineage_of(column), xml_attribute(column, "name"),
                          source_in(conversion, column, "SourceInputColumnLineageID"));
            continue;
        }
        const char *name = add_made(conversion, &parts, column);
        if (type == COPIED)
            add_pick(conversion, parts.picks, name, fetched);
        else if (type == SIMILARITY || type == CONFIDENCE)
            set_text(conversion, parts.component, type == SIMILARITY ? "similarity_column" : "confidence_column", name);
        else
            add_pick(conversion, parts.similarities, name,
                     source_in(conversion, column, "SourceInputColumnLineageID").name);
        if (type != COPIED)
            put_format(importer, scores, name, "REPLACENULL(%s,0)", expression_name(importer, name));
    }
    finish_fuzzy(conversion, &parts, scores);
}

void convert_fuzzy_grouping(struct conversion *conversion)
{
    enum { KEY_IN = 1, KEY_OUT, SIMILARITY, KEY_SIMILARITY, CARRIED, CANONICAL };
    static const char *const keys[] = {
        [KEY_IN] = "row_column", [KEY_OUT] = "group_column", [SIMILARITY] = "similarity_column"};
    struct fuzzy_parts parts = begin_fuzzy(conversion, "fuzzy_grouping", new_list);
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn")
        if (is_true(xml_property(column, "ToBeCleaned")))
            put_text(conversion->importer,
                     number_in(xml_property(column, "ExactFuzzy")) == EXACT ? parts.exact : parts.keys, NULL,
                     need_column(conversion, &conversion->inputs[0].stream, lineage_of(column)).name);
    XML_EACH (column, output_at(conversion, 0), "outputColumn") {
        long type = number_in(xml_property(column, "ColumnType"));
        if (type >= KEY_IN && type <= SIMILARITY)
            set_text(conversion, parts.component, keys[type], add_made(conversion, &parts, column));
        else if (type == KEY_SIMILARITY || type == CANONICAL)
            add_pick(conversion, type == CANONICAL ? parts.picks : parts.similarities,
                     add_made(conversion, &parts, column), source_in(conversion, column, "InputID").name);
        else
            select_column(conversion, &parts.selection, lineage_of(column), xml_attribute(column, "name"),
                          source_in(conversion, column, "InputID"));
    }
    DIFFERS(conversion, "The first row of each group is now its canonical one.");
    finish_fuzzy(conversion, &parts, NULL);
}

#include "tools/import/conversion.h"

#include "data/sql_text/sql_text.h"

#include <string.h>

enum { FULL_CACHE, PARTIAL_CACHE, NO_CACHE };
enum { MISS_IS_ERROR, MISS_IS_REDIRECTED };

/* Without a full cache SSIS runs SqlCommandParam, which its designer writes as
 *     select * from (QUERY) [refTable] where [refTable].[Key] = ? and ...
 * Gives QUERY; or NULL if the text was edited to do anything else, such as match a range of dates. */
static const char *query_inside(struct importer *importer, const char *sql)
{
    if (!take_word(&sql, "select") || !take_word(&sql, "*") || !take_word(&sql, "from") || !take_word(&sql, "("))
        return NULL;
    const char *start = sql;
    for (long depth = 1; *sql && (depth += (*sql == '(') - (*sql == ')')) > 0;)
        sql += sql_token_length(sql);
    const char *query = weir_format(&importer->arena, "%.*s", (int)(sql - start), start);
    if (!take_word(&sql, ")"))
        return NULL;
    take_word(&sql, "as");
    if (!take_word(&sql, "[refTable]") && !take_word(&sql, "refTable"))
        return NULL;
    for (const char *joiner = "where"; take_word(&sql, joiner); joiner = "and") {
        if (!take_word(&sql, "[refTable].") || !*sql)
            return NULL;
        sql += sql_token_length(sql);
        if (!take_word(&sql, "=") || !take_word(&sql, "?"))
            return NULL;
    }
    return sql[strspn(sql, "; \t\r\n")] ? NULL : query;
}

/* A full cache keeps even SELECT * as a query, since its first duplicate is then the first that the server gives. */
static void set_reference(struct conversion *conversion, struct emitted lookup, long cache)
{
    struct importer *importer = conversion->importer;
    set_connection(conversion, lookup);
    if (manager_is(conversion->manager, "CACHE"))
        return;
    const char *for_each_key = cache == FULL_CACHE ? "" : xml_property(conversion->xml, "SqlCommandParam");
    const char *saved =
        *for_each_key ? query_inside(importer, for_each_key) : computed_property(conversion, "SqlCommand");
    const char *query = saved ? import_sql(importer, saved, NULL, 0) : NULL;
    const char *table = query && cache != FULL_CACHE ? whole_table_of(importer, query) : NULL;
    if (!query)
        give_up(conversion, "its query was edited to match by more than equal keys");
    else
        set_text(conversion, lookup, table ? "table" : "query",
                 table ? table : as_one_mention(&conversion->mention, reading_query(conversion, query), "query"));
}

struct weir_node *reference_columns(struct conversion *conversion)
{
    const char *saved = text_property(conversion, conversion->xml, "ReferenceMetadataXml");
    const struct xml *metadata = xml_parse_inner(conversion->arena, saved);
    struct weir_node *columns = new_map(conversion);
    XML_EACH (column, metadata, "referenceColumn")
        if (*xml_attribute(column, "name"))
            put_text(conversion->importer, columns, xml_attribute(column, "name"),
                     weir_type_label(type_of(column)).text);
    return columns;
}

/* SSIS compares exactly in a full cache. Otherwise SQL Server does, by default ignoring case and trailing spaces. */
static void set_keys(struct conversion *conversion, struct emitted lookup, long cache)
{
    struct weir_node *keys = new_map(conversion);
    XML_EACH (xml, conversion->inputs[0].xml, "inputColumn") {
        const char *reference = xml_property(xml, "JoinToReferenceColumn");
        if (!*reference)
            continue;
        struct imported_column column = need_column(conversion, &conversion->inputs[0].stream, lineage_of(xml));
        if (is_stand_in(conversion, column.lineage))
            remark_on_stand_in(conversion, column.name);
        bool is_loose = cache != FULL_CACHE && column.type.kind == WEIR_TEXT;
        put_format(conversion->importer, keys, column.name, "%s%s", reference, is_loose ? " nocase nopad" : "");
    }
    if (keys && !keys->count)
        give_up(conversion, "it has no keys");
    set_value(conversion, lookup, "keys", keys);
}

/* A fetched column that replaces one of the input's takes over its lineage. */
static struct stream set_fetched_columns(struct conversion *conversion, struct emitted lookup)
{
    const struct stream *input = &conversion->inputs[0].stream;
    struct stream output = stream_from(conversion, input, lookup.name, NULL);
    struct weir_node *picks = new_list(conversion);
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn") {
        const char *reference = xml_property(column, "CopyFromReferenceColumn");
        struct imported_column *replaced = *reference ? find_column(&output, lineage_of(column)) : NULL;
        if (!replaced)
            continue;
        struct imported_column old = *replaced;
        replaced->lineage = "";
        add_pick(conversion, picks, add_column(conversion, &output, old.lineage, old.name, old.type), reference);
    }
    XML_EACH (column, output_at(conversion, 0), "outputColumn")
        add_pick(conversion, picks, add_output_column(conversion, &output, column),
                 xml_property(column, "CopyFromReferenceColumn"));
    value_put(conversion->arena, lookup.node, "columns", picks);
    return output;
}

static void handle_misses(struct conversion *conversion, struct emitted lookup)
{
    const struct stream *input = &conversion->inputs[0].stream;
    const char *disposition = xml_attribute(output_at(conversion, 0), "errorRowDisposition");
    bool to_no_match = number_in(xml_property(conversion->xml, "NoMatchBehavior")) == MISS_IS_REDIRECTED;
    bool to_errors = !to_no_match && is_word(disposition, "RedirectRow");
    struct stream misses = stream_from(conversion, input, lookup.name, "no_match");
    if (to_no_match || to_errors || is_word(disposition, "IgnoreFailure"))
        set_text(conversion, lookup, "no_match", to_no_match || to_errors ? "redirect" : "ignore");

    if (to_no_match)
        publish_redirected(conversion, output_at(conversion, 1), misses);
    else
        publish_empty(conversion, output_at(conversion, 1), input);
    const struct xml *errors = error_output(conversion);
    if (!to_errors) {
        publish_empty(conversion, errors, input);
        return;
    }
    struct weir_node *columns = new_map(conversion);
    XML_EACH (column, is_wired(conversion, errors) ? errors : NULL, "outputColumn")
        add_error_number(conversion, &misses, column, columns);
    publish_redirected(conversion, errors, apply_expressions(conversion, "errors", &misses, columns));
}

void convert_lookup(struct conversion *conversion)
{
    const struct xml *xml = conversion->xml;
    long cache = number_in(xml_property(xml, "CacheType")),
         megabytes = number_in(xml_property(xml, "MaxMemoryUsage64"));
    const char *sheet = is_on_workbook(conversion) ? emit_sheet_reference(conversion) : NULL;
    struct emitted lookup = emit(conversion, NULL, "lookup", &conversion->inputs[0].stream);
    if (sheet)
        set_text(conversion, lookup, "reference", sheet);
    else
        set_reference(conversion, lookup, cache);
    set_keys(conversion, lookup, cache);
    publish(conversion, output_at(conversion, 0), set_fetched_columns(conversion, lookup));
    if (cache == FULL_CACHE)
        set_text(conversion, lookup, "nulls_equal", "true");
    else if (!sheet)
        set_text(conversion, lookup, "cache", cache == PARTIAL_CACHE ? "partial" : "none");
    if (!sheet && cache == PARTIAL_CACHE && megabytes > 0)
        set_text(conversion, lookup, "max_memory", weir_format(conversion->arena, "%ldMB", megabytes));
    if (!is_true(xml_property(xml, "TreatDuplicateKeysAsError")))
        set_text(conversion, lookup, "duplicates", "first");
    handle_misses(conversion, lookup);
    if (!sheet && !manager_is(conversion->manager, "CACHE"))
        set_value(conversion, lookup, "reference_columns", reference_columns(conversion));
}

void convert_cache_transform(struct conversion *conversion)
{
    const struct wired_input *input = &conversion->inputs[0];
    struct selection selection = {0};
    XML_EACH (column, input->xml, "inputColumn")
        select_column(conversion, &selection, lineage_of(column), xml_property(column, "CacheColumnName"),
                      need_column(conversion, &input->stream, lineage_of(column)));
    struct stream stream = apply_selection(conversion, "columns", &input->stream, &selection);

    struct weir_node *keys = new_list(conversion);
    XML_EACH (column, conversion->manager->settings, "CacheColumn")
        if (number_in(xml_setting(column, "IndexPosition")) > 0)
            put_text(conversion->importer, keys, NULL, xml_setting(column, "ObjectName"));
    if (keys && !keys->count)
        give_up(conversion, "the index columns of its cache are not known");
    struct emitted cache = emit(conversion, NULL, "cache_transform", &stream);
    set_connection(conversion, cache);
    set_value(conversion, cache, "keys", keys);
    publish(conversion, output_at(conversion, 0), input->stream);
}

/* Its output has the term and its frequency, and then the columns that are carried. */
void convert_term_lookup(struct conversion *conversion)
{
    struct importer *importer = conversion->importer;
    const struct stream *input = &conversion->inputs[0].stream;
    const char *term = xml_property(conversion->xml, "RefTermColumn");
    struct weir_node *declared = new_map(conversion), *carried = new_list(conversion);
    struct emitted terms = emit(conversion, "terms", "db_source", NULL);
    set_connection(conversion, terms);
    set_text(conversion, terms, "table", import_table_name(importer, xml_property(conversion->xml, "RefTermTable")));
    put_text(importer, declared, term, "text");
    set_value(conversion, terms, "columns", declared);

    struct emitted lookup = emit(conversion, NULL, "term_lookup", input);
    set_text(conversion, lookup, "reference", terms.name);
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn")
        if (number_in(xml_property(column, "InputColumnType")) > 0)
            set_text(conversion, lookup, "search", need_column(conversion, input, lineage_of(column)).name);
    set_text(conversion, lookup, "term", term);
    set_text(conversion, lookup, "overlap", "shortest");
    if (is_true(xml_property(conversion->xml, "IsCaseSensitive")))
        set_text(conversion, lookup, "case_sensitive", "true");
    struct stream output = {.from = lookup.name};
    XML_EACH (xml, output_at(conversion, 0), "outputColumn") {
        const struct imported_column *source = find_column(input, id_property(conversion, xml, "CustomLineageID"));
        if (source)
            put_text(importer, carried, NULL,
                     add_column(conversion, &output, lineage_of(xml), source->name, source->type));
        else
            set_text(conversion, lookup, type_of(xml).kind == WEIR_TEXT ? "term_column" : "frequency_column",
                     add_output_column(conversion, &output, xml));
    }
    value_put(conversion->arena, lookup.node, "carry", carried);
    publish(conversion, output_at(conversion, 0), output);
    publish_empty(conversion, error_output(conversion), input);
}

#include "tools/import/conversion.h"

#include <string.h>

static void append_column(struct conversion *conversion, struct stream *stream, struct imported_column column)
{
    if (WEIR_ARENA_EXTEND(conversion->arena, stream->columns, stream->count))
        stream->columns[stream->count++] = column;
}

struct stream stream_from(struct conversion *conversion, const struct stream *stream, const char *component,
                          const char *output)
{
    struct stream copy = {.from = output ? weir_format(conversion->arena, "%s.%s", component, output) : component};
    for (size_t i = 0; i < stream->count; i++)
        append_column(conversion, &copy, stream->columns[i]);
    return copy;
}

static bool has_name(const struct stream *stream, const char *name)
{
    for (size_t i = 0; i < stream->count; i++)
        if (weir_names_match(stream->columns[i].name, name))
            return true;
    return false;
}

const char *add_column(struct conversion *conversion, struct stream *stream, const char *lineage, const char *wanted,
                       struct weir_type type)
{
    const char *stem = wanted[strspn(wanted, " ")] ? wanted : "Column", *name = stem;
    for (unsigned number = 2; *name && has_name(stream, name); number++)
        name = weir_format(conversion->arena, "%s_%u", stem, number);
    append_column(conversion, stream, (struct imported_column){lineage, name, type});
    return name;
}

const char *add_output_column(struct conversion *conversion, struct stream *stream, const struct xml *column)
{
    return add_column(conversion, stream, lineage_of(column), xml_attribute(column, "name"), type_of(column));
}

struct imported_column *find_column(const struct stream *stream, const char *lineage)
{
    for (size_t i = 0; *lineage && i < stream->count; i++)
        if (strcmp(stream->columns[i].lineage, lineage) == 0)
            return &stream->columns[i];
    return NULL;
}

struct imported_column *column_named(const struct stream *stream, const char *name)
{
    WEIR_EACH (column, stream->columns, stream->count)
        if (weir_names_match(column->name, name))
            return column;
    return NULL;
}

struct imported_column need_column(struct conversion *conversion, const struct stream *stream, const char *lineage)
{
    const struct imported_column *column = find_column(stream, lineage);
    if (column)
        return *column;
    const char *bracket = strrchr(lineage, '[');
    give_up(conversion, "it uses the column %s, which does not reach it in the package", bracket ? bracket : lineage);
    return (struct imported_column){.lineage = "", .name = "missing"};
}

const char *select_column(struct conversion *conversion, struct selection *selection, const char *lineage,
                          const char *name, struct imported_column source)
{
    if (!WEIR_ARENA_EXTEND(conversion->arena, selection->sources, selection->wanted.count))
        return "";
    selection->sources[selection->wanted.count] = source.name;
    if (is_stand_in(conversion, source.lineage))
        mark_stand_in(conversion, lineage);
    return add_column(conversion, &selection->wanted, lineage, name, source.type);
}

struct weir_node *selection_picks(struct conversion *conversion, const struct selection *selection)
{
    struct weir_node *picks = new_list(conversion);
    for (size_t i = 0; i < selection->wanted.count; i++)
        add_pick(conversion, picks, selection->wanted.columns[i].name, selection->sources[i]);
    return picks;
}

struct stream emit_selection(struct conversion *conversion, const char *role, const struct stream *stream,
                             const struct selection *selection)
{
    struct emitted select = emit(conversion, role, "select", stream);
    set_value(conversion, select, "columns", selection_picks(conversion, selection));
    return stream_from(conversion, &selection->wanted, select.name, NULL);
}

struct stream apply_selection(struct conversion *conversion, const char *role, const struct stream *stream,
                              const struct selection *selection)
{
    bool differs = stream->count != selection->wanted.count;
    for (size_t i = 0; i < selection->wanted.count; i++)
        differs |= strcmp(selection->wanted.columns[i].name, selection->sources[i]) != 0;
    if (!selection->wanted.count)
        return *stream;
    return differs ? emit_selection(conversion, role, stream, selection)
                   : stream_from(conversion, &selection->wanted, stream->from, NULL);
}

struct selection mapped_columns(struct conversion *conversion)
{
    struct selection selection = {0};
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn")
        if (element_with_id(conversion, xml_attribute(column, "externalMetadataColumnId")))
            select_column(conversion, &selection, lineage_of(column), external_name(conversion, column),
                          need_column(conversion, &conversion->inputs[0].stream, lineage_of(column)));
    if (!selection.wanted.count)
        give_up(conversion, "none of its columns is mapped");
    return selection;
}

struct stream apply_expressions(struct conversion *conversion, const char *role, const struct stream *stream,
                                const struct weir_node *columns)
{
    if (!columns || !columns->count)
        return *stream;
    struct emitted derived = emit(conversion, role, "derived_column", stream);
    set_value(conversion, derived, "columns", columns);
    return stream_from(conversion, stream, derived.name, NULL);
}

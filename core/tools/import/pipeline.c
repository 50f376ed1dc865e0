/* Converts the components of a data flow, each after those that feed it. */
#include "tools/import/conversion.h"

#include "base/host.h"
#include "weir/plan.h"

#include <stdlib.h>
#include <string.h>

/* Columns are searched for one by one, so an absurd number would take long. */
#define MAX_COLUMNS 5000

struct pipeline_node {
    const struct xml *xml;
    const char *name;
    long x, y;
    size_t index;
    bool visited;
};

struct pipeline_graph {
    struct pipeline pipeline;
    struct pipeline_node *boxes;
    size_t count;
    struct name_table box_of_output;
};

static void index_elements(struct pipeline *pipeline, const struct xml *xml)
{
    static const char *const tags[] = {"inputColumn", "outputColumn", "externalMetadataColumn"};
    for (size_t i = 0; i < WEIR_COUNT(tags); i++)
        XML_EACH_BELOW (element, xml, tags[i])
            name_table_put(&pipeline->by_id, id_of(element), element);
    XML_EACH_BELOW (column, xml, "outputColumn")
        name_table_put(&pipeline->by_id, lineage_of(column), column);
    XML_EACH (path, xml, "path") {
        name_table_put(&pipeline->sources, xml_attribute(path, "endId"), xml_attribute(path, "startId"));
        name_table_put(&pipeline->wired, xml_attribute(path, "startId"), path);
    }
}

static int compare_boxes(const void *left_box, const void *right_box)
{
    const struct pipeline_node *left = left_box, *right = right_box;
    if (left->x != right->x)
        return left->x < right->x ? -1 : 1;
    if (left->y != right->y)
        return left->y < right->y ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

/* Of the designer's layout, weir takes the order from left to right, which its own layout then follows. */
static void list_boxes(struct pipeline_graph *graph, const struct xml *xml)
{
    struct importer *importer = graph->pipeline.importer;
    XML_EACH (component, xml, "component") {
        const char *corner = xml_attribute(name_table_get(&importer->layouts, id_of(component)), "TopLeft");
        const char *comma = strchr(corner, ',');
        if (!WEIR_ARENA_EXTEND(&importer->arena, graph->boxes, graph->count))
            return;
        graph->boxes[graph->count] = (struct pipeline_node){
            .xml = component, .x = number_in(corner), .y = comma ? number_in(comma + 1) : 0, .index = graph->count};
        graph->count++;
    }
    if (graph->count)
        qsort(graph->boxes, graph->count, sizeof *graph->boxes, compare_boxes);
    WEIR_EACH (box, graph->boxes, graph->count) {
        box->name = unique_name(importer, graph->pipeline.names, xml_attribute(box->xml, "name"), "component");
        put_text(importer, graph->pipeline.names, box->name, "");
        XML_EACH (output, box->xml, "output")
            name_table_put(&graph->box_of_output, id_of(output), box);
    }
}

static void gather_inputs(struct conversion *conversion)
{
    struct pipeline *pipeline = conversion->pipeline;
    conversion->inputs = NULL;
    conversion->input_count = 0;
    XML_EACH (input, conversion->xml, "input") {
        const char *source = name_table_get(&pipeline->sources, id_of(input));
        const struct stream *stream = source ? name_table_get(&pipeline->streams, source) : NULL;
        if (stream && WEIR_ARENA_EXTEND(conversion->arena, conversion->inputs, conversion->input_count))
            conversion->inputs[conversion->input_count++] = (struct wired_input){input, *stream};
    }
}

static bool has_unpublished_output(const struct conversion *conversion)
{
    XML_EACH (output, conversion->xml, "output")
        if (is_wired(conversion, output) && !name_table_get(&conversion->pipeline->streams, id_of(output)))
            return true;
    return false;
}

static bool has_readers(const struct conversion *conversion)
{
    XML_EACH (output, conversion->xml, "output")
        if (is_wired(conversion, output))
            return true;
    return false;
}

static void convert_known_kind(struct conversion *conversion, const struct component_kind *kind)
{
    size_t first = conversion->pipeline->emitted_count;
    if (kind->min_inputs && !conversion->input_count && !has_readers(conversion)) {
        DIFFERS(conversion, "Nothing was wired to it or from it, so it was left out.");
        return;
    }
    if (conversion->input_count < kind->min_inputs) {
        give_up(conversion, "its input is not wired in the package");
        return;
    }
    make_room_for_errors(conversion);
    XML_EACH (connection, conversion->xml, "connection")
        if (!conversion->manager)
            conversion->manager = find_manager(conversion->importer, xml_attribute(connection, "connectionManagerID"),
                                               xml_attribute(connection, "connectionManagerRefId"));
    if (kind->needs_manager && !conversion->manager)
        give_up(conversion, "it has no connection");
    else
        kind->convert(conversion);
    if (has_unpublished_output(conversion))
        give_up(conversion, "it has an output that weir's %s lacks", kind->title);
    /* It stood at an end and did nothing, as a bare Multicast; but weir lets no redirected rows go unread. */
    if (conversion->pipeline->emitted_count == first && conversion->input_count && !has_readers(conversion))
        emit(conversion, NULL, "row_count", &conversion->inputs[0].stream);
    account_for_component(conversion, kind);
}

/* The report's remarks go into the file too, and the item is named after what stands for the component. */
static void attach_note(struct conversion *conversion, size_t first)
{
    struct pipeline *pipeline = conversion->pipeline;
    for (size_t i = first; i < pipeline->emitted_count; i++) {
        if (strcmp(pipeline->emitted[i]->key, conversion->name) != 0)
            continue;
        conversion->item->name = conversion->name;
        attach_remarks(conversion->importer, conversion->item, pipeline->emitted[i]);
    }
}

static void convert_component(struct pipeline *pipeline, const struct pipeline_node *box)
{
    struct importer *importer = pipeline->importer;
    const struct component_kind *kind = component_kind_of(importer, box->xml);
    struct weir_import_item *item = add_item(importer, xml_attribute(box->xml, "name"),
                                             kind ? kind->title : unknown_kind_title(importer, box->xml));
    if (!item)
        return;
    item->flow = pipeline->name;
    struct conversion conversion = {.importer = importer,
                                    .arena = &importer->arena,
                                    .pipeline = pipeline,
                                    .xml = box->xml,
                                    .name = box->name,
                                    .item = item,
                                    .computed.arena = &importer->arena,
                                    .mention = {importer, pipeline->task, item}};
    size_t first = pipeline->emitted_count;
    gather_inputs(&conversion);
    if (kind)
        convert_known_kind(&conversion, kind);
    else
        give_up(&conversion, "%s",
                *xml_property(box->xml, "ScriptLanguage") ? "its code must be written again in Lua"
                                                          : "weir has no such component");
    if (conversion.refusal) {
        pipeline->emitted_count = first;
        item->remarks = NULL;
        item->remark_count = 0;
        gather_inputs(&conversion);
        remark(importer, item, WEIR_IMPORT_PLACEHOLDER, "It is a placeholder, as %s.", conversion.refusal);
        convert_to_placeholder(&conversion);
    }
    attach_note(&conversion, first);
}

static void visit(struct pipeline_graph *graph, struct pipeline_node *box)
{
    if (!box || box->visited)
        return;
    box->visited = true;
    XML_EACH (input, box->xml, "input") {
        const char *source = name_table_get(&graph->pipeline.sources, id_of(input));
        visit(graph, source ? name_table_get(&graph->box_of_output, source) : NULL);
    }
    convert_component(&graph->pipeline, box);
}

static bool is_within_limits(const struct xml *xml)
{
    XML_EACH_BELOW (output, xml, "output")
        if (xml_count(output, "outputColumn") > MAX_COLUMNS ||
            xml_count(output, "externalMetadataColumn") > MAX_COLUMNS)
            return false;
    return xml_count(xml, "component") <= WEIR_MAX_COMPONENTS;
}

/* SSIS sizes a buffer for columns that are full, and puts fewer rows in it where they would not fit. */
static long widest_row(const struct xml *xml)
{
    enum { FIXED_WIDTH = 8 };
    long widest = 1;
    XML_EACH_BELOW (output, xml, "output") {
        long width = 0;
        XML_EACH (column, is_true(xml_attribute(output, "isErrorOut")) ? NULL : output, "outputColumn") {
            long length = number_in(xml_attribute(column, "length"));
            width += length <= 0                                          ? FIXED_WIDTH
                     : is_word(xml_attribute(column, "dataType"), "wstr") ? 2 * length
                                                                          : length;
        }
        widest = MAX(widest, width);
    }
    return widest;
}

static const struct known_settings pipeline_settings = {
    "defaultBufferMaxRows|defaultBufferSize|autoAdjustBufferSize",
    "id|name|description|version|engineThreads|runInOptimizedMode|BLOBTempStoragePath|bufferTempStoragePath"};

static void set_flow_settings(struct importer *importer, const struct xml *task, const struct xml *xml,
                              struct weir_node *flow)
{
    enum { USUAL_BUFFER_ROWS = 10000, USUAL_BUFFER_BYTES = 10 << 20 };
    long rows = number_in(xml_attribute(xml, "defaultBufferMaxRows"));
    long bytes = number_in(xml_attribute(xml, "defaultBufferSize"));
    long max = (long)weir_property_find(weir_flow_properties, "buffer_rows")->max;
    rows = rows > 0 ? rows : USUAL_BUFFER_ROWS;
    if (!is_true(xml_attribute(xml, "autoAdjustBufferSize")))
        rows = MIN(rows, MAX(1, (bytes > 0 ? bytes : USUAL_BUFFER_BYTES) / widest_row(xml)));
    if (rows != USUAL_BUFFER_ROWS)
        put_format(importer, flow, "buffer_rows", "%ld", MIN(rows, max));
    const char *annotations = *id_of(task) ? name_table_get(&importer->annotations, id_of(task)) : NULL;
    if (annotations)
        put_text(importer, flow, "note", with_line_feeds(importer, annotations));
}

void import_pipeline(struct importer *importer, const struct xml *task, struct weir_import_item *item,
                     struct weir_node *flow)
{
    const struct xml *xml = xml_child(xml_child(task, "ObjectData"), "pipeline");
    struct name_table empty = {.arena = &importer->arena};
    struct pipeline_graph graph = {.pipeline = {.importer = importer, .task = task, .name = item->name}};
    struct pipeline *pipeline = &graph.pipeline;
    pipeline->names = weir_value_map(&importer->arena);
    pipeline->by_id = pipeline->sources = pipeline->wired = pipeline->streams = pipeline->stand_ins =
        graph.box_of_output = empty;
    set_flow_settings(importer, task, xml, flow);
    account_for_settings(&(struct mention){importer, task, item}, xml, &pipeline_settings, 1);
    struct weir_node *components = value_section(&importer->arena, flow, "components");
    if (!is_within_limits(xml)) {
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON,
               "It was left empty, as it passes the limit of %d components, or of %d columns on an output.",
               WEIR_MAX_COMPONENTS, MAX_COLUMNS);
        return;
    }
    index_elements(pipeline, xml);
    list_boxes(&graph, xml);
    /* From the ends backwards, so that each branch stands together. */
    for (size_t i = 0; i < graph.count; i++) {
        bool is_read = false;
        XML_EACH (output, graph.boxes[i].xml, "output")
            is_read |= name_table_get(&pipeline->wired, id_of(output)) != NULL;
        if (!is_read)
            visit(&graph, &graph.boxes[i]);
    }
    for (size_t i = 0; i < graph.count; i++)
        visit(&graph, &graph.boxes[i]);
    for (size_t i = 0; i < pipeline->emitted_count; i++)
        value_push(&importer->arena, components, pipeline->emitted[i]->key, pipeline->emitted[i]);
}

void read_layout(struct importer *importer)
{
    const char *saved = xml_text(xml_child(importer->package, "DesignTimeProperties"));
    const struct xml *layout = xml_parse_inner(&importer->arena, saved);
    importer->layouts = importer->annotations = (struct name_table){.arena = &importer->arena};
    XML_EACH_BELOW (node, layout, "NodeLayout")
        name_table_put(&importer->layouts, xml_attribute(node, "Id"), node);
    XML_EACH_BELOW (annotation, layout, "AnnotationLayout") {
        const char *owner = xml_attribute(annotation, "ParentId"), *text = xml_attribute(annotation, "Text");
        const char *earlier = name_table_get(&importer->annotations, owner);
        if (*text)
            name_table_put(&importer->annotations, owner,
                           earlier ? weir_format(&importer->arena, "%s\n%s", earlier, text) : text);
    }
}

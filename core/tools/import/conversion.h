/* Converting the components of one data flow.
 *
 * SSIS knows a column by its lineage id, and lets two have one name; weir goes by name. So each wire carries a stream:
 * the columns that weir has there, each with the lineage id that it stands for. A converter reads its inputs' streams,
 * emits one or more components, and publishes a stream for each of its outputs.
 *
 * A converter that cannot keep the meaning calls give_up and may simply carry on: what it emitted is then withdrawn,
 * and a placeholder takes its place. */
#pragma once

#include "tools/import/importer.h"

struct imported_column {
    const char *lineage; /* "" if SSIS does not see it */
    const char *name;
    struct weir_type type;
};

struct stream {
    const char *from; /* as an input names it */
    struct imported_column *columns;
    size_t count;
};

struct pipeline {
    struct importer *importer;
    const struct xml *task;
    const char *name;
    struct weir_node *names; /* of its components, as a map */
    struct weir_node **emitted;
    size_t emitted_count;
    struct name_table by_id;     /* outputs, and the input, output and external columns */
    struct name_table sources;   /* for each wired input's id, its output's id */
    struct name_table wired;     /* the ids of the outputs that are read */
    struct name_table streams;   /* by output id */
    struct name_table stand_ins; /* the lineage ids of error numbers that are not SSIS's own */
};

struct wired_input {
    const struct xml *xml;
    struct stream stream;
};

struct conversion {
    struct importer *importer;
    struct weir_arena *arena; /* the importer's */
    struct pipeline *pipeline;
    const struct xml *xml;
    const char *name;
    struct weir_import_item *item;
    struct mention mention;
    struct wired_input *inputs;
    size_t input_count;
    struct manager *manager;    /* NULL if it names none */
    const struct xml *part;     /* the one output that is being converted, with its error output; or NULL for all */
    struct name_table computed; /* see computed_property */
    const char *refusal;
};

/* ---- Kinds of component */

struct component_kind {
    const char *title;
    const char *classes; /* what componentClassID or UserComponentTypeName calls it, parted by | */
    const char *sign;    /* a property that tells it apart where the class is only a GUID */
    size_t min_inputs;
    void (*convert)(struct conversion *conversion);
    bool needs_manager;               /* `convert` is not called without one */
    struct known_settings properties; /* its own, and those of its inputs, outputs and columns */
};

/* NULL for a Script, a third party's, or one that weir lacks. */
const struct component_kind *component_kind_of(struct importer *importer, const struct xml *component);
/* Asks for a person on each setting of the component, its inputs, outputs and columns that its kind does not know. */
void account_for_component(struct conversion *conversion, const struct component_kind *kind);
/* What to call a component of no known kind. */
const char *unknown_kind_title(struct importer *importer, const struct xml *component);

void convert_flat_file_source(struct conversion *conversion);
void convert_flat_file_destination(struct conversion *conversion);
void convert_database_source(struct conversion *conversion);
void convert_database_destination(struct conversion *conversion);
void convert_excel_source(struct conversion *conversion);
void convert_excel_destination(struct conversion *conversion);
void convert_raw_source(struct conversion *conversion);
void convert_raw_destination(struct conversion *conversion);
void convert_xml_source(struct conversion *conversion);
void convert_import_column(struct conversion *conversion);
void convert_export_column(struct conversion *conversion);
void convert_fuzzy_lookup(struct conversion *conversion);
void convert_fuzzy_grouping(struct conversion *conversion);
void convert_distributor(struct conversion *conversion);
void convert_command(struct conversion *conversion);
void convert_changing_dimension(struct conversion *conversion);
void convert_lookup(struct conversion *conversion);
void convert_cache_transform(struct conversion *conversion);
void convert_sort(struct conversion *conversion);
void convert_merge(struct conversion *conversion);
void convert_union_all(struct conversion *conversion);
void convert_merge_join(struct conversion *conversion);
void convert_derived_column(struct conversion *conversion);
void convert_data_conversion(struct conversion *conversion);
void convert_copy_column(struct conversion *conversion);
void convert_character_map(struct conversion *conversion);
void convert_audit(struct conversion *conversion);
void convert_conditional_split(struct conversion *conversion);
void convert_multicast(struct conversion *conversion);
void convert_row_count(struct conversion *conversion);
void convert_recordset(struct conversion *conversion);
void convert_aggregate(struct conversion *conversion);
void convert_sampling(struct conversion *conversion);
void convert_term_lookup(struct conversion *conversion);
void convert_pivot(struct conversion *conversion);
void convert_unpivot(struct conversion *conversion);
void convert_to_placeholder(struct conversion *conversion);

/* ---- Reading the package */

/* The refId, or before 2012 the id. */
const char *id_of(const struct xml *element);
const char *lineage_of(const struct xml *column);
/* A property that holds an id, without the #{ } around it. */
const char *id_property(struct conversion *conversion, const struct xml *element, const char *name);
/* In a delimiter, or a property that is marked as escaped, _x0009_ is one UTF-16 unit. */
const char *unescaped(struct importer *importer, const char *saved);
const char *text_property(struct conversion *conversion, const struct xml *element, const char *name);
/* What the Data Flow task calls one of the component's properties, for an expression on it: [Source].[SqlCommand]. */
const char *task_property(struct conversion *conversion, const char *name);
/* What such an expression computes, with ${name} in it; or else the property as it was saved. */
const char *computed_property(struct conversion *conversion, const char *name);
/* Files the columns of an input or output under the names of the file or table that they stand for, which is `first`
 * and its siblings. A name in another case serves where none is the same. */
struct name_table columns_by_external(struct conversion *conversion, const struct xml *first_column,
                                      const struct xml *first, const char *name_setting);
const struct xml *element_with_id(const struct conversion *conversion, const char *id);
/* The name that the table or file has for a column, or else the column's own. */
const char *external_name(const struct conversion *conversion, const struct xml *column);
/* The outputs that are not for errors, by position; NULL past the last. */
const struct xml *output_at(const struct conversion *conversion, size_t index);
const struct xml *error_output(const struct conversion *conversion);
/* The one that is listed next, if that is for errors. */
const struct xml *error_output_after(const struct xml *output);
bool is_wired(const struct conversion *conversion, const struct xml *output);

struct weir_type type_of(const struct xml *column);
/* The cast to a column's type: (DT_WSTR,50). */
const char *cast_to(struct importer *importer, const struct xml *column);

/* ---- Writing the flow */

/* A remark on what the component now does differently. */
#define DIFFERS(conversion, ...) remark((conversion)->importer, (conversion)->item, WEIR_IMPORT_DIFFERS, __VA_ARGS__)
#define TEXT_FORMS_DIFFER                                                                                              \
    "As text, a fraction or a timestamp may have other zeros than in SSIS, and a DT_DATE is not in the locale's form."
void give_up(struct conversion *conversion, const char *format, ...) WEIR_PRINTF(2, 3);

/* A component that is to be filled in. Its node is NULL when out of memory. */
struct emitted {
    const char *name;
    struct weir_node *node;
};

/* A NULL `role` takes the component's own name; a helper is named after both. `input` may be NULL. */
struct emitted emit(struct conversion *conversion, const char *role, const char *type, const struct stream *input);
void set_text(struct conversion *conversion, struct emitted component, const char *key, const char *text);
void set_value(struct conversion *conversion, struct emitted component, const char *key, const struct weir_node *value);
void set_connection(struct conversion *conversion, struct emitted component);
struct weir_node *new_map(struct conversion *conversion);
struct weir_node *new_list(struct conversion *conversion);
/* Adds `name`, or {name: source}, to a list of picks. */
void add_pick(struct conversion *conversion, struct weir_node *picks, const char *name, const char *source);
void publish(struct conversion *conversion, const struct xml *output, struct stream stream);

/* ---- Streams */

/* The same columns, coming from a component's main output, or from the one named. */
struct stream stream_from(struct conversion *conversion, const struct stream *stream, const char *component,
                          const char *output);
/* Adds a column under the name wanted, or one like it if that is taken. Gives the name. */
const char *add_column(struct conversion *conversion, struct stream *stream, const char *lineage, const char *wanted,
                       struct weir_type type);
/* Adds an <outputColumn> as the package has it. */
const char *add_output_column(struct conversion *conversion, struct stream *stream, const struct xml *column);
/* NULL if the stream lacks it. */
struct imported_column *find_column(const struct stream *stream, const char *lineage);
struct imported_column *column_named(const struct stream *stream, const char *name);
/* Gives up if the stream lacks it. */
struct imported_column need_column(struct conversion *conversion, const struct stream *stream, const char *lineage);

/* The columns wanted of a stream, each from one that it has. */
struct selection {
    struct stream wanted;
    const char **sources;
};

const char *select_column(struct conversion *conversion, struct selection *selection, const char *lineage,
                          const char *name, struct imported_column source);
struct weir_node *selection_picks(struct conversion *conversion, const struct selection *selection);
/* Emits a Select. A stream does not tell the order of its columns, so a file is always written through one. */
struct stream emit_selection(struct conversion *conversion, const char *role, const struct stream *stream,
                             const struct selection *selection);
/* The same, unless the stream has just those columns already. */
struct stream apply_selection(struct conversion *conversion, const char *role, const struct stream *stream,
                              const struct selection *selection);
/* The columns that a destination's input maps, under the names that the table or file has for them. */
struct selection mapped_columns(struct conversion *conversion);
/* Emits a Derived Column if there are any `columns`. */
struct stream apply_expressions(struct conversion *conversion, const char *role, const struct stream *stream,
                                const struct weir_node *columns);

/* ---- Sources and tables */

/* Declares the columns of a file or table: `first_external` and its siblings, each named by that setting.
 * With NULL for both, it declares those of the output. */
struct stream read_columns(struct conversion *conversion, struct emitted source, const struct xml *first_external,
                           const char *name_setting);
/* Sets the declared order and the error handling, and publishes the outputs. */
void finish_source(struct conversion *conversion, struct emitted source, const struct stream *read);
/* As the package has them, from a variable if need be. The query is "" where a table is read. */
const char *saved_table(struct conversion *conversion);
const char *saved_query(struct conversion *conversion);
/* Gives up unless the query is one SELECT. */
const char *reading_query(struct conversion *conversion, const char *query);

/* A Lookup's, with their types. */
struct weir_node *reference_columns(struct conversion *conversion);
bool is_on_workbook(struct conversion *conversion);
/* For a Lookup on a workbook. Gives the name of what it is to read. */
const char *emit_sheet_reference(struct conversion *conversion);

enum { CODE_PAGE_UTF_16 = 1200 };

const char *encoding_name(struct conversion *conversion, long code_page);

/* ---- Order */

enum { IGNORES_CASE = 1 };

/* " nocase", or "". Remarks on the comparison flags that weir lacks. */
const char *comparison_words(struct conversion *conversion, struct weir_type type, long flags);
void remark_on_text_order(struct conversion *conversion, struct weir_type type);
/* Sets is_sorted and sort_key_position from an output's IsSorted. */
void set_declared_order(struct conversion *conversion, struct emitted source, const struct xml *output,
                        const struct stream *stream);

/* ---- Row errors */

enum { FAILS = 1, IGNORES = 2, REDIRECTS = 4 };

/* One of those, or 0 where it does not apply; and all that the component's inputs, outputs and columns have. */
unsigned disposition_of(const struct xml *holder, const char *attribute);
unsigned dispositions(const struct conversion *conversion, const char *attribute);
/* ErrorCode and ErrorColumn are given stand-ins, which can be passed on and stored, but not decided by. */
void mark_stand_in(struct conversion *conversion, const char *lineage);
bool is_stand_in(const struct conversion *conversion, const char *lineage);
void remark_on_stand_in(struct conversion *conversion, const char *column);
/* Renames the input's ErrorColumn and ErrorMessage, if the component's own error output is to add them. */
void make_room_for_errors(struct conversion *conversion);
/* If the column is SSIS's ErrorCode or ErrorColumn, adds it to the stream, and its value to `expressions`. */
bool add_error_number(struct conversion *conversion, struct stream *stream, const struct xml *column,
                      struct weir_node *expressions);
/* Sets on_error from the dispositions, and publishes the error output. `rows` are those that it would carry. */
void handle_row_errors(struct conversion *conversion, struct emitted component, const struct stream *rows);
/* The same, from these dispositions. */
void set_row_errors(struct conversion *conversion, struct emitted component, const struct stream *rows,
                    unsigned handlings);
/* Publishes a redirected output. weir refuses to lose such rows unseen, so one that nothing reads is counted. */
void publish_redirected(struct conversion *conversion, const struct xml *output, struct stream stream);
/* For an output that is wired although no row can reach it. */
void publish_empty(struct conversion *conversion, const struct xml *output, const struct stream *rows);

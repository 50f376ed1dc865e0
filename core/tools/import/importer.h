/* The state of one import, and the parts of a package that its flows share.
 *
 * Everything lives in one arena. When that runs out, the helpers here give "" or NULL, both of which are accepted
 * everywhere, and the import fails once at its end. */
#pragma once

#include "base/name_table.h"
#include "project/value.h"
#include "tools/import/xml.h"
#include "weir/expression.h"
#include "weir/import.h"
#include "weir/types.h"

struct package {
    const char *file; /* its name, without a folder */
    const struct xml *xml;
    const char *job;
    /* Connection managers are filed under their id and their refId, and variables under Namespace::Name. */
    struct name_table managers, variables, system_variables;
    struct variable *latest_variable;
    struct package *next;
    size_t calls; /* of other packages */
    bool is_called;
};

/* What a data flow hands to a loop. */
struct recordset {
    const char *name, *output;
};

struct importer {
    struct weir_import result;
    struct weir_host *host;
    struct weir_arena arena;
    struct weir_import_item **items;
    size_t item_count;

    /* The files of the folder or the .ispac, and the packages among them that have been read. */
    struct archive *archive;
    struct project_file *files;
    struct package *packages;
    size_t file_count, package_count;

    /* The sections of the project, and the names that its rows are held under. */
    struct weir_node *parameters, *connections, *jobs, *flows, *row_sets;
    struct name_table folders, formulas; /* the parameter that stands for each Windows folder, and each expression */
    const char *dollar;                  /* and the one for a $ */
    struct weir_parameter *scope;
    size_t scope_room;

    struct name_table project_managers, project_variables;
    struct name_table taken; /* the property expressions that were converted */
    struct manager **used_managers;
    size_t used_manager_count;

    /* Where the import stands. */
    struct package *current;
    const struct xml *package;
    const char *package_name;               /* its file's, for the report; NULL outside a package */
    struct name_table layouts, annotations; /* by the refId of a component, and of a task */
    struct recordset recordset;
    size_t assignments; /* how often the tasks so far set a variable */
    size_t variable_depth, copied_variables;
};

void enter_package(struct importer *importer, struct package *package);
/* By its file's name, in any case; it will be imported too. NULL if the project has none. */
struct package *call_package(struct importer *importer, const char *name);
/* The same for each package in turn that calls none, so that no circle comes of it. Start with `*place` as 0. */
struct package *call_next_package(struct importer *importer, size_t *place);

/* ---- Text and values */

/* A copy in the arena. */
void *keep_copy(struct importer *importer, const void *value, size_t size);
const char *text_before(struct importer *importer, const char *text, const char *stops);
/* CRLF becomes LF. */
const char *with_line_feeds(struct importer *importer, const char *lines);
/* The last word of "DTSTransform.Sort.3" or "Microsoft.X.ADONETDestination, Assembly, Version=1". */
const char *class_word(struct importer *importer, const char *class, const char *separators);
/* With a NULL key, these add to a list. */
void put_text(struct importer *importer, struct weir_node *collection, const char *key, const char *text);
void put_format(struct importer *importer, struct weir_node *collection, const char *key, const char *format, ...)
    WEIR_PRINTF(4, 5);
/* An empty collection is left out. */
void put_value(struct importer *importer, struct weir_node *collection, const char *key, const struct weir_node *value);
/* A plain name that the map does not have yet. */
const char *unique_name(struct importer *importer, const struct weir_node *map, const char *wanted,
                        const char *default_name);

/* ---- The report */

struct weir_import_item *add_item(struct importer *importer, const char *original, const char *kind);
/* For the latest item, which stands for something that is worth no line of its own. */
void drop_if_unremarked(struct importer *importer, const struct weir_import_item *item);
/* Adds a sentence to the item, whose verdict becomes at least this severe. */
void remark(struct importer *importer, struct weir_import_item *item, enum weir_import_verdict verdict,
            const char *format, ...) WEIR_PRINTF(4, 5);
/* Puts the remarks into the file too: as the `todo` of a component or task if they need a person, else as its `note`.
 */
void attach_remarks(struct importer *importer, const struct weir_import_item *item, struct weir_node *node);

/* ---- Variables and parameters */

struct value_type {
    const char *name, *cast, *in_sql;
};

struct variable {
    const char *name; /* Namespace::Name */
    const struct xml *owner;
    struct variable *shadowed; /* another of that name, in another container */
    struct variable *earlier;  /* in its package */
    const struct value_type *type;
    const char *value;             /* as it was saved */
    const char *expression;        /* "" unless it is computed */
    const char *sources;           /* that, and the expressions that tasks assign to it */
    const char *parameter;         /* its name in the project, once it has one */
    const char *rows;              /* likewise, for the rows that it holds */
    struct weir_import_item *item; /* of its first use */
    bool is_set, was_copied;       /* by one of the tasks so far; into one */
    bool is_fixed;                 /* a System variable whose value the package holds */
    bool is_secret, holds_secret;  /* itself; through one that it follows from */
    bool is_path, is_whole_path, is_used_as_path, has_inherited;
};

/* Where a variable is mentioned, and the report item that takes remarks on it. */
struct mention {
    struct importer *importer;
    const struct xml *scope;
    struct weir_import_item *item;
};

/* Whether a setting of that name, or with that value, may hold a password. */
bool is_secret(const char *name, const char *value);
/* sales password gives SALES_PASSWORD. */
const char *environment_name(struct importer *importer, const char *wanted);
void read_project_parameters(struct importer *importer, const struct xml *parameters);
void read_variables(struct importer *importer);
/* By its name with or without the namespace, or by its id; NULL if there is none. */
struct variable *find_variable(const struct mention *mention, const char *name);
/* The same, but it reports and makes up one that is missing. */
struct variable *need_variable(const struct mention *mention, const char *name);
/* The name under which the rows of an Object variable are held. */
const char *rows_name(const struct mention *mention, const char *name);
bool is_text_variable(const struct variable *variable);
/* A saved value, as weir writes one of that type. */
const char *written_value(struct importer *importer, const struct value_type *type, const char *saved);
/* These give the name of the parameter that stands for it. */
const char *use_parameter(const struct mention *mention, struct variable *variable);
const char *set_variable(const struct mention *mention, struct variable *variable);
/* Under the name wanted, or one like it. Gives the name. */
const char *add_parameter(struct importer *importer, const char *wanted, const char *value);
/* Gives a parameter its type, and its `value` or `expression`. */
void declare_parameter(struct importer *importer, const char *name, const char *type, const char *key,
                       const char *text);
/* The parameters so far, for checking an expression. It lasts until the next call. */
struct weir_expression_scope parameter_scope(struct importer *importer);

/* ---- Expressions over variables */

/* Spells an expression's variables as parameters. If it is about paths, or they are, its Windows paths become local. */
const char *import_variables(const struct mention *mention, const char *expression, bool is_about_paths);
/* An expression of the control flow. Its result is cast to the type of `target`, unless that is NULL. */
const char *expression_for(const struct mention *mention, const char *expression, struct variable *target);
/* Adds "@name = expression" to a map. False if it is no assignment. */
bool import_assignment(const struct mention *mention, const char *assignment, struct weir_node *assignments);
bool mentions_secret(const struct mention *mention, const char *expression);

/* ---- Texts in which ${name} stands for a parameter */

/* One that means just this text. */
const char *plain_text(struct importer *importer, const char *text);
const char *variable_text(const struct mention *mention, const char *name);
/* NULL unless the expression only joins literals and variables. */
const char *joined_text(const struct mention *mention, const char *expression, bool is_path);
/* What an expression computes for the owner's property; NULL if none does. */
const char *computed_text(const struct mention *mention, const struct xml *owner, const char *property);
/* For a key that takes SQL: a text that has parameters in it becomes one itself, named after the task and `part`. */
const char *as_one_mention(const struct mention *mention, const char *text, const char *part);
/* The expression itself, which now counts as converted; or NULL. */
const char *take_expression(struct importer *importer, const struct xml *owner, const char *property);
/* Remarks on the property expressions that nothing has taken. */
void remark_on_property_expressions(const struct mention *mention, const struct xml *owner);

/* ---- Settings */

/* Names parted by |, or NULL. Name=value stands for the setting only while it has that value. */
struct known_settings {
    const char *converted;
    const char *harmless; /* without effect on results */
};

/* Asks for a person on each attribute and property of the element that has a value, and that none of the lists has. */
void account_for_settings(const struct mention *mention, const struct xml *element, const struct known_settings *lists,
                          size_t count);

/* ---- Paths */

const char *with_slashes(struct importer *importer, const char *path);
/* The same, and a Windows folder becomes a parameter. */
const char *local_path(struct importer *importer, const char *path);
/* Finds the variables of a package that go into paths, before any is used. */
void find_path_variables(struct importer *importer);
const char *variable_path(const struct mention *mention, const char *name);
/* A path that an object has saved, or computes with the expression on its `property`, as weir writes it. */
const char *import_path(const struct mention *mention, const struct xml *owner, const char *property,
                        const char *saved);

/* ---- Connection managers */

struct manager {
    const struct xml *xml;      /* NULL if its .conmgr file is missing */
    const struct xml *settings; /* the inner element */
    const char *original, *kind;
    const char *name; /* in the project, once it is used as a connection */
    struct weir_import_item *item;
    bool is_used;
};

void read_manager(struct importer *importer, const struct xml *xml, bool of_project);
/* By id, or else by refId. One that is missing is made up, as a database. */
struct manager *find_manager(struct importer *importer, const char *id, const char *reference);
bool manager_is(const struct manager *manager, const char *kind);
bool is_for_sql_server(struct importer *importer, const struct manager *manager);
/* The name of the project's connection for a database, a cache or a mail server. */
const char *use_connection(struct importer *importer, struct manager *manager);
/* Reports the settings and expressions that were not converted, of the managers that the package has used. */
void account_for_managers(struct importer *importer);
/* A value from "key=value;..."; `keys` lists the spellings, parted by |. */
const char *connection_setting(struct importer *importer, const char *connection_string, const char *keys);

/* ---- SQL */

/* Moves past spaces, and past the word or symbol if it comes next. */
bool take_word(const char **text, const char *word);
/* [dbo].[Order Lines] gives Order Lines, and [Sales].[Orders] gives Sales.Orders. */
const char *import_table_name(struct importer *importer, const char *name);
/* The table of a query that does no more than SELECT * FROM it, or else NULL. */
const char *whole_table_of(struct importer *importer, const char *query);
/* Without what only made it fit for SSIS, such as SET NOCOUNT ON. NULL unless the rest is one SELECT. */
const char *lone_select(const char *query);
/* :name, in quotes if need be. */
const char *sql_marker_for(struct importer *importer, const char *name);
/* Tidies line ends, and puts `markers` in place of the ? placeholders. NULL if the counts differ. */
const char *with_markers(struct importer *importer, const char *sql, const char *const *markers, size_t count);
/* The same, with the marker for each name. */
const char *import_sql(struct importer *importer, const char *sql, const char *const *names, size_t count);
bool has_batches(const char *sql);

/* ---- Scripts */

/* A script's source, without the designer's help texts and any line that may hold a password. */
const char *script_to_show(struct importer *importer, const char *source);

/* ---- Jobs and flows */

void read_layout(struct importer *importer);
void import_control_flow(struct importer *importer);
void reset_variables_first(struct importer *importer, const struct package *package);
/* Fills in `flow` from a Data Flow task. */
void import_pipeline(struct importer *importer, const struct xml *task, struct weir_import_item *item,
                     struct weir_node *flow);

/* The state of one import, and the parts of a package that its flows share.
 *
 * Everything lives in one arena. When that runs out, the helpers here give "" or NULL, both of which are accepted
 * everywhere, and the import fails once at its end. */
#pragma once

#include "base/name_table.h"
#include "project/value.h"
#include "tools/import/xml.h"
#include "weir/import.h"
#include "weir/types.h"

struct importer {
    struct weir_import result;
    struct weir_host *host;
    struct weir_arena arena;
    struct weir_import_item **items;
    size_t item_count;

    /* The sections of the project. */
    struct weir_node *parameters, *connections, *flows, *flows_left_out;
    struct name_table folders; /* the parameter that stands for each Windows folder */

    /* Connection managers are filed under their id and their refId, and variables under Namespace::Name. */
    struct name_table project_managers, project_variables;
    struct name_table managers, variables;
    struct name_table layouts, annotations; /* by the refId of a component, and of a task */
    const struct xml *package;
    const char *package_name; /* its file's, for the report; NULL outside a package */
    const char *flow_prefix;
    struct variable *loop_variable; /* of the loop over files that is being imported */
};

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
/* Adds a sentence to the item, whose verdict becomes at least this severe. */
void remark(struct importer *importer, struct weir_import_item *item, enum weir_import_verdict verdict,
            const char *format, ...) WEIR_PRINTF(4, 5);
/* Puts the remarks into the file too: as the `todo` of a component or task if they need a person, else as its `note`.
 */
void attach_remarks(struct importer *importer, const struct weir_import_item *item, struct weir_node *node);

/* ---- Variables and parameters */

struct variable {
    const char *name; /* Namespace::Name */
    const struct xml *owner;
    struct variable *shadowed; /* another of that name, in another container */
    const char *value;         /* as it was saved */
    const char *expression;    /* "" unless it is computed */
    const char *cast;          /* what turns a parameter's text into its type; "" for text */
    const char *parameter;     /* its name in the project, once it has one */
    const char *set_by;        /* what changes it while the package runs, or NULL */
    const char *pattern;       /* inside a loop over files, the files that it names in turn */
    bool pattern_used, is_secret;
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
/* The name of the parameter that stands for it. */
const char *use_parameter(const struct mention *mention, struct variable *variable);
/* The text that a variable was saved with, such as a query or a table's name. */
const char *use_saved_value(const struct mention *mention, const char *name);
/* Remarks on the settings that expressions compute, but for the one named `handled`. */
void remark_on_property_expressions(const struct mention *mention, const struct xml *owner, const char *handled);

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
};

void read_manager(struct importer *importer, const struct xml *xml, bool of_project);
/* By id, or else by refId. One that is missing is made up, as a database. */
struct manager *find_manager(struct importer *importer, const char *id, const char *reference);
bool manager_is(const struct manager *manager, const char *kind);
bool is_for_sql_server(struct importer *importer, const struct manager *manager);
/* The name of the project's connection for a database or a cache. */
const char *use_connection(struct importer *importer, struct manager *manager);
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
/* Tidies line ends and GO lines, and puts `names` in place of the ? placeholders. NULL if the counts differ. */
const char *import_sql(struct importer *importer, const char *sql, const char *const *names, size_t count);

/* ---- Flows */

void read_layout(struct importer *importer);
void import_control_flow(struct importer *importer);
/* Fills in `flow` from a Data Flow task. */
void import_pipeline(struct importer *importer, const struct xml *task, struct weir_import_item *item,
                     struct weir_node *flow);

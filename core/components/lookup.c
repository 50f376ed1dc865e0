#include "components/lookup/lookup.h"
#include "plan/component.h"

static const struct weir_property *const properties[] = {
    &input_property,
    PROPERTY(.key = "reference", .kind = WEIR_PROPERTY_INPUT,
             .help = "The component whose rows are looked up; or else set a connection"),
    PROPERTY(.key = "connection", .kind = WEIR_PROPERTY_CONNECTION,
             .help = "The database or cache whose rows are looked up; or else set a reference"),
    &database_table_property,
    &database_query_property,
    PROPERTY(.key = "keys", .kind = WEIR_PROPERTY_KEY_PAIRS,
             .help = "Each input column, and the reference column that it must equal; add nocase or nopad to ignore "
                     "case or trailing spaces"),
    PROPERTY(.key = "as_of", .kind = WEIR_PROPERTY_KEY_PAIRS,
             .help = "An input column, and the reference column where each row begins; takes the row that began last, "
                     "at or before that value"),
    PROPERTY(.key = "until", .kind = WEIR_PROPERTY_COLUMN, .columns_from = WEIR_FROM_OTHER_SIDE,
             .help = "With as_of: the reference column where each row ends, not included; NULL is no end"),
    PROPERTY(.key = "direction", .kind = WEIR_PROPERTY_CHOICE, .advanced = true, .default_value = "before",
             .choices = CHOICES([AS_OF_BEFORE] = "before", [AS_OF_AFTER] = "after", [AS_OF_NEAREST] = "nearest"),
             .help = "With as_of: on which side of the value to look"),
    PROPERTY(.key = "within", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
             .help = "With as_of: how far from the value a row may begin, such as 5, 15 minutes or 7 days"),
    PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_PICKS, .columns_from = WEIR_FROM_OTHER_SIDE,
             .help = "The reference columns to add, or {new name: column}; all but the keys if not set"),
    PROPERTY(.key = "cache", .kind = WEIR_PROPERTY_CHOICE,
             .choices = CHOICES([CACHE_FULL] = "full", [CACHE_PARTIAL] = "partial", [CACHE_NONE] = "none"),
             .default_value = "full",
             .help = "Load the whole reference first, remember recent keys only, or ask every time; the rows are the "
                     "same"),
    PROPERTY(.key = "max_memory", .kind = WEIR_PROPERTY_SIZE, .default_value = "25MB",
             .help = "The most that a partial cache holds"),
    PROPERTY(.key = "no_match", .kind = WEIR_PROPERTY_CHOICE,
             .choices = CHOICES([NO_MATCH_FAIL] = "fail", [NO_MATCH_REDIRECT] = "redirect",
                                [NO_MATCH_IGNORE] = "ignore", [NO_MATCH_INSERT] = "insert"),
             .default_value = "fail",
             .help = "A row with no match is a row error, goes to the no_match output, goes on with NULLs, or gets a "
                     "new member of the reference's table"),
    PROPERTY(.key = "surrogate_key", .kind = WEIR_PROPERTY_COLUMN, .columns_from = WEIR_FROM_OTHER_SIDE,
             .advanced = true,
             .help = "With no_match: insert: the table's int column in which a new member gets the next number"),
    PROPERTY(.key = "insert_values", .kind = WEIR_PROPERTY_TEXT_MAP, .advanced = true,
             .help = "With no_match: insert: values for a new member's other columns, such as {Inferred: true}"),
    PROPERTY(.key = "insert_into", .kind = WEIR_PROPERTY_TABLE, .advanced = true,
             .help = "With no_match: insert: the table for new members, where the reference is a query or a view"),
    PROPERTY(.key = "duplicates", .kind = WEIR_PROPERTY_CHOICE,
             .choices = CHOICES([DUPLICATES_ERROR] = "error", [DUPLICATES_FIRST] = "first", [DUPLICATES_ALL] = "all"),
             .default_value = "error",
             .help = "A key whose reference rows differ is a row error, takes the first of them, or gives a row for "
                     "each"),
    &on_error_property,
    PROPERTY(.key = "nulls_equal", .kind = WEIR_PROPERTY_BOOL, .default_value = "false", .advanced = true,
             .help = "A NULL key matches a NULL key, as in SSIS's full cache; otherwise it is a miss"),
    PROPERTY(.key = "reference_order", .kind = WEIR_PROPERTY_KEYS, .columns_from = WEIR_FROM_OTHER_SIDE,
             .advanced = true, .help = "For a database: the order of one key's rows, and so which of them is first"),
    &reference_columns_property,
    NULL,
};

const struct component_def lookup_component = {
    .type = {.name = "lookup",
             .title = "Lookup",
             .summary = "Adds columns from the reference row that has the same key",
             .synonyms = "vlookup (duplicates: first), xlookup (duplicates: first), join, left join (no_match: "
                         "ignore), index match, map, enrich, merge_asof, "
                         "as of, range join, surrogate key",
             .manual = "The reference is another component, a table or query of a database, or a cache connection. "
                       "Neither side need be sorted. Every reference works in every `cache` mode, and the mode never "
                       "changes the rows. A full cache that does not fit in memory goes to disk. With `as_of` it takes "
                       "the row that held at a time, or whose range has a number, and `keys` may be left out.\n\n"
                       "A miss under `no_match: fail` and differing rows under `duplicates: error` are row errors, "
                       "so `on_error` applies to them. [Lookups and caches](lookups.md) has the details.\n\n"
                       "```yaml\n"
                       "customer:\n"
                       "  type: lookup\n"
                       "  input: orders\n"
                       "  connection: crm\n"
                       "  table: customers\n"
                       "  keys: {CustomerId: Id}\n"
                       "  columns: {Customer: Name}\n"
                       "  cache: partial\n"
                       "  no_match: redirect\n"
                       "```\n",
             .order_rule = "The match and no_match outputs keep the input's order.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_STREAMING,
             .properties = properties,
             .outputs = OUTPUTS({.name = "match"}, {.name = "no_match", .redirected_by = "no_match"}, ERROR_OUTPUT)},
    .traits = {.role = ROLE_LOOKUP,
               .inputs = INPUTS_REFERENCE_FIRST,
               .is_row_by_row = true,
               .is_join = true,
               .writing_key = "surrogate_key"},
    .check = lookup_check,
    .to_sql = lookup_to_sql,
    .describe_other_side = lookup_describe_reference,
    .state_size = sizeof(struct lookup_state),
    .work_size = sizeof(struct lookup_work),
    .holds_rows = true,
    .wants_watermarks = true,
    .open = lookup_open,
    .dispatch = lookup_dispatch,
    .process = lookup_process,
    .deliver = lookup_deliver,
    .release = lookup_release,
    .prepare = lookup_prepare,
    .close = lookup_close,
};

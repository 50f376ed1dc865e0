/* Just enough reading of SQL to find its :parameters and its statements, past strings, quoted names and comments. */
#pragma once

#include "data/values/value.h"

/* The lexical rules in which databases differ. */
struct sql_syntax {
    bool brackets;        /* [a name] */
    bool dollar_quotes;   /* $tag$ text $tag$, and E'text with backslashes' */
    bool nested_comments; /* a block comment may hold another */
    bool runs_on;         /* a statement may follow another with no semicolon between them */
    bool backslashes;     /* MySQL's strings, in which they escape, and its comments */
};

/* ODBC's suits whichever database it leads to. */
extern const struct sql_syntax odbc_syntax;

/* For changes to SQL Server's SQL that must leave its strings and comments alone: the length of the string, quoted
 * name, comment or word that starts here, or else 1. */
size_t sql_token_length(const char *sql);
/* Appends a quoted token without its quotes or brackets. */
void sql_add_unquoted(struct weir_text *text, const char *token, size_t length);

/* What a marker's value meets. */
enum sql_place {
    PLACE_UNKNOWN,
    PLACE_ANY,    /* it is converted or only stored, so text serves as well as a number */
    PLACE_NUMBER, /* it is compared with one */
    PLACE_TEXT,
    PLACE_COLUMN /* it is compared with what looks like a plain column */
};

struct sql_marker {
    const char *name;
    size_t offset;
    enum sql_place place;
    const char *columns[2];                 /* the names that the place rests on, or NULL; two for a BETWEEN */
    bool meets_cast;                        /* which converts it, as a column with a type does */
    const struct sql_marker *compared_with; /* another marker that it is compared with */
    const char *dated_column;               /* is compared with a date() or datetime() that holds the marker */
    bool is_in_datetime;                    /* and not in date() */
    bool is_listed;                         /* it is an item of an IN */
    const struct weir_parameter *parameter; /* once it has been found */
    bool is_number_field;                   /* else, for a command: SQLite is given that column as numbers */
};

/* SQL with a "?" for each :name, :"a name" or :[a name], and no semicolon at its end. */
struct sql_statement {
    const char *text;
    struct sql_marker *markers;
    size_t marker_count;
};

/* False when out of memory. */
bool sql_mark(const struct sql_syntax *syntax, const char *sql, struct weir_arena *arena,
              struct sql_statement *statement);
/* The last part of sql_mark: gives each marker its place. */
bool sql_place_markers(const struct sql_syntax *syntax, const char *sql, struct weir_arena *arena,
                       struct sql_statement *statement);

/* For rewriting markers: appends the text between one and the one before. At marker_count, that is all the rest. */
void sql_add_text_before(struct weir_text *sql, const struct sql_statement *statement, size_t marker);

/* Fails unless the SQL is one statement that only reads, as far as its words tell. In T-SQL it may also be a script
 * that writes only temporary tables, and it may call procedures. */
bool sql_check_query(const struct sql_syntax *syntax, const char *sql, struct weir_error *error);

enum sql_query_kind { QUERY_SELECT, QUERY_SCRIPT, QUERY_CALL };

enum sql_query_kind sql_query_kind(const struct sql_syntax *syntax, const char *sql);
/* The part of a query that may stand in parentheses. In T-SQL, a WITH or earlier statements must stay before them. */
const char *sql_final_select(const struct sql_syntax *syntax, const char *sql);
/* Fails if the SQL would begin or end a transaction. */
bool sql_check_keeps_transaction(const struct sql_syntax *syntax, const char *sql, struct weir_error *error);
bool sql_is_one_statement(const struct sql_syntax *syntax, const char *sql);
/* The semicolon that ends the first statement, or else the end of the text. */
const char *sql_statement_end(const struct sql_syntax *syntax, const char *sql);

/* The part of a script before a line that says GO, perhaps with how many times to run it. */
struct sql_batch {
    const char *end, *rest;
    unsigned long repeats;
};

struct sql_batch sql_next_batch(const struct sql_syntax *syntax, const char *script);

/* A table on a server: name, schema.name, catalog.schema.name or server.catalog.schema.name. Each part may be in quotes
 * or brackets, and a schema that follows a catalog may be "". */
struct sql_table_name {
    const char *parts[4];
    size_t count;
};

bool sql_split_table_name(const char *written, struct weir_arena *arena, struct sql_table_name *name,
                          struct weir_error *error);
/* Appends one part, in quotes if sql_split_table_name would need them. */
void sql_add_name_part(struct weir_text *text, const char *part);

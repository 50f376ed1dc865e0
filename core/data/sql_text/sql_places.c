/* What each :name meets.
 *
 * SQLite converts a value for a comparison only if the other side is a cast or a column with a type. Anywhere else a
 * number never equals text and is less than all of it, so `count(*) > '5'` and `substr(code, 1, 3) = 123` quietly
 * match nothing. This reads SQL as a run of operands, with keywords and commas between them, and notes where a marker
 * is compared, and with what. It is no parser: whatever it does not follow stays PLACE_UNKNOWN, which is safe.
 *
 * A name may be used before its AS, so the SQL is read twice, and the first time serves to collect such names. */
#include "data/sql_text/sql_tokens.h"

#include <string.h>
#include <strings.h>

enum { MAX_DEPTH = 100, MAX_ALIASES = 2000, MAX_PARTS = 16 };

struct operand {
    enum sql_place kind; /* the place of a marker that is compared with it */
    const char *column;
    struct sql_marker *marker; /* if it is nothing but one, or a coalesce of one: */
    bool is_mixed;
    struct sql_marker *origin;           /* the one that gives it its value, if it has nothing else to go by */
    struct sql_marker *parts[MAX_PARTS]; /* of a row or a query: the origin of each column */
    struct sql_marker *dated;            /* the first marker inside it, if it is a date() or datetime() */
    bool is_cast;
};

enum items_role { ITEMS_APART, ITEMS_LISTED /* by an IN */, ITEMS_COMPARED /* with each other */ };

struct alias {
    const char *name;
    struct operand meaning;
};

struct reading {
    struct scanner scanner;
    struct token token;
    struct weir_arena *arena;
    struct sql_marker *next_marker;
    struct alias *aliases;
    size_t alias_count, depth;
    size_t listed_aliases; /* how many of the last ones name the columns of the query that comes next */
    bool knows_aliases, gave_up;
};

static const struct operand unknown = {.kind = PLACE_UNKNOWN}, anything = {.kind = PLACE_ANY},
                            number = {.kind = PLACE_NUMBER}, text = {.kind = PLACE_TEXT};

/* ---- Tokens */

static void advance(struct reading *reading)
{
    reading->next_marker += reading->token.kind == TOKEN_PARAMETER;
    reading->token = reading->gave_up ? (struct token){TOKEN_END, "", ""} : sql_next_token(&reading->scanner);
}

static bool take(struct reading *reading, const char *symbol)
{
    if (!weir_starts_with(reading->token.start, symbol))
        return false;
    for (; *symbol; symbol++)
        advance(reading);
    return true;
}

static bool take_if(struct reading *reading, bool is_wanted)
{
    if (is_wanted)
        advance(reading);
    return is_wanted;
}

#define TAKE_WORD(reading, ...) take_if(reading, IS_WORD((reading)->token, __VA_ARGS__))

static bool starts_with_one_of(struct token token, const char *characters)
{
    return token.kind == TOKEN_OTHER && strchr(characters, *token.start);
}

static bool starts_clause(struct token token)
{
    return IS_WORD(token, "SELECT", "FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "SET", "VALUES", "RETURNING",
                   "ON", "UNION", "EXCEPT", "INTERSECT");
}

static bool is_name(struct token token)
{
    if (token.kind != TOKEN_WORD)
        return starts_with_one_of(token, "\"`[");
    return !starts_clause(token) && !IS_WORD(token, "AND", "OR", "NOT", "AS", "BY", "DISTINCT", "ALL", "CASE", "WHEN",
                                             "THEN", "ELSE", "END", "OFFSET");
}

/* ---- Operands */

static void settle(struct operand operand, enum sql_place place)
{
    if (operand.marker)
        operand.marker->place = place;
}

static void pair(struct sql_marker *left, struct sql_marker *right)
{
    if (!left || !right)
        return;
    left->rival = right;
    right->rival = left;
}

static void meet(struct operand operand, struct operand other)
{
    pair(operand.origin, other.origin);
    for (size_t i = 0; i < MAX_PARTS; i++)
        pair(operand.parts[i], other.parts[i]);
    if (operand.dated)
        operand.dated->dated_column = other.column;
    settle(operand, other.kind);
    if (!operand.marker)
        return;
    operand.marker->columns[0] = other.column;
    operand.marker->meets_cast = other.is_cast;
}

static void add_alias(struct reading *reading, const char *name, struct operand meaning)
{
    reading->gave_up |= reading->alias_count == MAX_ALIASES;
    if (name && !reading->knows_aliases && WEIR_ARENA_EXTEND(reading->arena, reading->aliases, reading->alias_count))
        reading->aliases[reading->alias_count++] = (struct alias){name, meaning};
}

/* A name that is given twice, or to another such name, is not followed. */
static struct operand named(const struct reading *reading, const char *name, bool follows_alias)
{
    struct operand found = {.kind = PLACE_COLUMN, .column = name};
    bool is_alias = false;
    for (size_t i = 0; name && reading->knows_aliases && i < reading->alias_count; i++) {
        struct operand meaning = reading->aliases[i].meaning;
        bool keeps_name = meaning.column && strcasecmp(meaning.column, name) == 0;
        if (strcasecmp(reading->aliases[i].name, name) != 0 || (keeps_name && meaning.kind == PLACE_COLUMN))
            continue;
        /* A marker that is selected under a name goes wherever that name is used later. */
        if (meaning.marker && meaning.marker < reading->next_marker)
            meaning.marker->place = PLACE_UNKNOWN;
        if (is_alias || !follows_alias ||
            (meaning.column && !keeps_name && named(reading, meaning.column, false).kind != PLACE_COLUMN))
            return unknown;
        is_alias = true;
        found = (struct operand){
            .kind = meaning.kind, .column = meaning.column ? meaning.column : name, .origin = meaning.origin};
    }
    return found;
}

static struct operand read_term(struct reading *reading);
static struct operand read_clauses(struct reading *reading);
static struct operand read_expression(struct reading *reading);

static bool at_close(const struct reading *reading)
{
    return reading->token.kind == TOKEN_END || *reading->token.start == ')';
}

/* After a "(": its items, to the ")". Each that is a marker meets `partner`. Gives the kind that they share, in which
 * one column may stand among numbers or among text; failing that, a marker among them. */
static struct operand read_items(struct reading *reading, struct operand partner, enum items_role role)
{
    struct operand shared = {.kind = PLACE_COLUMN};
    struct sql_marker *marker = NULL, *origin = NULL, *other_origin = NULL;
    bool has_only_markers = true;
    TAKE_WORD(reading, "DISTINCT", "ALL");
    do {
        struct operand item = read_expression(reading);
        meet(item, partner);
        if (item.marker)
            item.marker->is_listed = role == ITEMS_LISTED;
        marker = item.marker ? item.marker : marker;
        has_only_markers &= item.origin != NULL;
        other_origin = origin;
        origin = item.origin;
        enum sql_place kind = item.kind == PLACE_ANY ? PLACE_TEXT : item.kind;
        if ((item.column && shared.column) ||
            (kind != PLACE_COLUMN && shared.kind != PLACE_COLUMN && kind != shared.kind))
            shared.kind = PLACE_UNKNOWN;
        else if (kind != PLACE_COLUMN)
            shared.kind = kind;
        shared.column = item.column ? item.column : shared.column;
    } while (take(reading, ","));
    if (has_only_markers && role == ITEMS_COMPARED)
        pair(origin, other_origin);
    bool is_whole = at_close(reading);
    read_clauses(reading);
    return is_whole && (shared.kind == PLACE_NUMBER || shared.kind == PLACE_TEXT)
               ? shared
               : (struct operand){.column = shared.column,
                                  .marker = marker,
                                  .is_mixed = true,
                                  .origin = has_only_markers ? origin : NULL};
}

static struct operand read_cast(struct reading *reading)
{
    settle(read_expression(reading), PLACE_ANY);
    TAKE_WORD(reading, "AS");
    struct operand result =
        IS_WORD(reading->token, "TEXT", "VARCHAR", "CHAR", "NVARCHAR") ? text
        : IS_WORD(reading->token, "INT", "INTEGER", "BIGINT", "REAL", "FLOAT", "DOUBLE", "NUMERIC", "DECIMAL")
            ? number
            : unknown;
    result.is_cast = true;
    read_clauses(reading);
    return result;
}

/* After the "(". */
static struct operand read_call(struct reading *reading, struct token function)
{
    if (IS_WORD(function, "CAST"))
        return read_cast(reading);
    bool gives_number = IS_WORD(function, "count", "sum", "total", "avg", "length", "instr", "abs", "round", "sign",
                                "ceil", "floor", "mod", "pow", "power", "sqrt", "unicode", "julianday", "unixepoch",
                                "random", "row_number", "rank", "dense_rank", "ntile");
    bool gives_text =
        IS_WORD(function, "substr", "substring", "lower", "upper", "trim", "ltrim", "rtrim", "replace", "printf",
                "format", "strftime", "date", "time", "datetime", "hex", "char", "concat", "group_concat");
    bool compares = IS_WORD(function, "nullif", "min", "max", "least", "greatest");
    struct sql_marker *first = reading->next_marker;
    struct operand shared =
        read_items(reading, gives_number || gives_text ? anything : unknown, compares ? ITEMS_COMPARED : ITEMS_APART);
    if (IS_WORD(function, "date", "datetime") && first != reading->next_marker) {
        first->is_in_datetime = IS_WORD(function, "datetime");
        return (struct operand){.kind = PLACE_TEXT, .dated = first};
    }
    if (IS_WORD(function, "coalesce", "ifnull") || (compares && !shared.marker))
        return shared;
    if (compares)
        return (struct operand){.origin = shared.origin};
    return gives_number ? number : gives_text ? text : unknown;
}

static void add_listed_aliases(struct reading *reading, struct scanner scanner)
{
    size_t before = reading->alias_count;
    for (struct token token = sql_next_token(&scanner); is_name(token) || *token.start == ',';
         token = sql_next_token(&scanner))
        if (is_name(token))
            add_alias(reading, sql_token_name(reading->arena, token), unknown);
    reading->listed_aliases = reading->alias_count - before;
}

/* In `WITH totals(a, b) AS (...)`, a and b are no table's columns. `scanner` stands after the first "(". */
static void note_column_list(struct reading *reading, struct scanner scanner)
{
    struct scanner ahead = scanner;
    struct token token = sql_next_token(&ahead);
    while (is_name(token) || *token.start == ',')
        token = sql_next_token(&ahead);
    if (*token.start != ')' || !IS_WORD(sql_next_token(&ahead), "AS"))
        return;
    token = sql_next_token(&ahead);
    if (*token.start == '(' || IS_WORD(token, "NOT", "MATERIALIZED"))
        add_listed_aliases(reading, scanner);
}

/* After the "(". A query's columns may have been named before it, or be named after it, as in `(...) AS v(a, b)`. */
static struct operand read_parentheses(struct reading *reading)
{
    bool is_query = IS_WORD(reading->token, "SELECT", "VALUES");
    size_t count = is_query ? reading->listed_aliases : 0, end = reading->alias_count;
    reading->listed_aliases = 0;
    struct operand inner = read_clauses(reading);
    struct scanner ahead = reading->scanner;
    struct token name = IS_WORD(reading->token, "AS") ? sql_next_token(&ahead) : reading->token;
    if (is_query && !count && is_name(name) && !IS_WORD(name, "IN", "JOIN", "USING", "BETWEEN", "LIKE", "IS") &&
        *sql_next_token(&ahead).start == '(') {
        add_listed_aliases(reading, ahead);
        count = reading->listed_aliases;
        end = reading->alias_count;
        reading->listed_aliases = 0;
    }
    for (size_t i = 0; i < count && i < MAX_PARTS; i++)
        reading->aliases[end - count + i].meaning.origin = inner.parts[i];
    return inner;
}

/* PostgreSQL's ANY (ARRAY[...]) stands for its items. */
static struct operand read_array(struct reading *reading)
{
    struct operand item = read_expression(reading);
    while (take(reading, ","))
        item.origin = read_expression(reading).origin ? item.origin : NULL;
    take(reading, "]");
    return (struct operand){.origin = item.origin};
}

static struct operand read_name(struct reading *reading)
{
    struct token name = reading->token;
    for (advance(reading); *reading->token.start == '.'; advance(reading)) {
        if (reading->token.end == reading->token.start + 1)
            advance(reading);
        name = reading->token;
    }
    if (*reading->token.start == '(')
        note_column_list(reading, reading->scanner);
    if (take(reading, "("))
        return IS_WORD(name, "ANY", "SOME", "ROW") ? read_parentheses(reading) : read_call(reading, name);
    if (IS_WORD(name, "ARRAY") && take(reading, "["))
        return read_array(reading);
    if (IS_WORD(name, "NULL"))
        return anything;
    const char *spelt = name.kind == TOKEN_END ? NULL : sql_token_name(reading->arena, name);
    if (IS_WORD(name, "TRUE", "FALSE") || (spelt && strcasecmp(spelt, "rowid") == 0))
        return number;
    return named(reading, spelt, true);
}

/* Its digits, point and exponent are tokens that touch. */
static struct operand read_number(struct reading *reading)
{
    const char *end;
    do {
        end = reading->token.end;
        advance(reading);
    } while (reading->token.start == end &&
             (is_name(reading->token) || starts_with_one_of(reading->token, "0123456789.")));
    return number;
}

static struct operand read_case(struct reading *reading)
{
    struct operand subject = read_expression(reading), result = unknown;
    bool gives_only_markers = true;
    for (struct token word = reading->token; TAKE_WORD(reading, "WHEN", "THEN", "ELSE"); word = reading->token) {
        struct operand part = read_expression(reading);
        if (IS_WORD(word, "WHEN")) {
            pair(subject.origin, part.origin);
        } else {
            gives_only_markers &= part.origin != NULL;
            result.origin = part.origin;
        }
    }
    read_clauses(reading);
    return gives_only_markers ? result : unknown;
}

/* Takes nothing if no operand starts here. */
static struct operand read_single(struct reading *reading)
{
    struct token token = reading->token;
    struct sql_marker *marker = reading->next_marker;
    if (take_if(reading, token.kind == TOKEN_PARAMETER))
        return (struct operand){.marker = marker, .origin = marker};
    if (take_if(reading, *token.start == '\''))
        return token.end - token.start == 2 ? anything : text; /* '' asks whether there is a value */
    if (starts_with_one_of(token, "0123456789."))
        return read_number(reading);
    if (take(reading, "-") || take(reading, "~")) {
        settle(read_term(reading), PLACE_ANY);
        return number;
    }
    if (take(reading, "(") || (TAKE_WORD(reading, "ALL") && take(reading, "(")))
        return read_parentheses(reading);
    if (is_name(token))
        return read_name(reading);
    if (TAKE_WORD(reading, "CASE"))
        return read_case(reading);
    if (take(reading, "+"))
        read_term(reading);
    else
        take(reading, "*");
    return unknown;
}

static struct operand read_term(struct reading *reading)
{
    reading->gave_up |= ++reading->depth > MAX_DEPTH;
    struct operand term = reading->gave_up ? unknown : read_single(reading);
    while (TAKE_WORD(reading, "COLLATE", "FILTER", "OVER")) {
        if (take(reading, "("))
            read_clauses(reading);
        else
            advance(reading);
    }
    if (weir_starts_with(reading->token.start, "::")) /* a cast on PostgreSQL */
        term.origin = NULL;
    reading->depth--;
    return term;
}

/* Terms and the operators that bind more tightly than a comparison, of which arithmetic is done last. */
static struct operand read_operand(struct reading *reading)
{
    struct operand term = read_term(reading), whole = term;
    for (bool is_arithmetic = false;;) {
        if (take(reading, "->>") || take(reading, "->")) {
            whole = unknown;
        } else if (take(reading, "||")) {
            whole = text;
        } else if (take(reading, "<<") || take(reading, ">>") ||
                   take_if(reading, starts_with_one_of(reading->token, "+-*/%&|"))) {
            is_arithmetic = true;
        } else {
            return is_arithmetic ? number : whole;
        }
        settle(term, PLACE_ANY);
        settle(read_term(reading), PLACE_ANY);
    }
}

/* ---- Comparisons */

static void read_between(struct reading *reading, struct operand value)
{
    struct operand low = read_operand(reading);
    struct operand high = TAKE_WORD(reading, "AND") ? read_operand(reading) : unknown;
    meet(low, value);
    meet(high, value);
    low.is_cast &= high.is_cast;
    meet(value, low.kind == high.kind ? low : unknown);
    if (value.marker)
        value.marker->columns[1] = high.column;
}

static bool take_comparison(struct reading *reading)
{
    if (TAKE_WORD(reading, "IS")) {
        TAKE_WORD(reading, "NOT");
        return !TAKE_WORD(reading, "DISTINCT") || TAKE_WORD(reading, "FROM");
    }
    bool found = false;
    while (take_if(reading, starts_with_one_of(reading->token, "<>=!")))
        found = true;
    return found;
}

static struct operand read_expression(struct reading *reading)
{
    for (struct operand left = read_operand(reading);; left = number) {
        TAKE_WORD(reading, "NOT");
        if (take_comparison(reading)) {
            struct operand right = read_operand(reading);
            meet(left, right);
            meet(right, left);
        } else if (TAKE_WORD(reading, "BETWEEN")) {
            read_between(reading, left);
        } else if (TAKE_WORD(reading, "IN")) {
            if (take(reading, "("))
                meet(left,
                     starts_clause(reading->token) ? read_clauses(reading) : read_items(reading, left, ITEMS_LISTED));
        } else if (TAKE_WORD(reading, "LIKE", "GLOB", "REGEXP", "MATCH", "ESCAPE", "ISNULL", "NOTNULL")) {
            settle(left, PLACE_ANY);
            settle(read_operand(reading), PLACE_ANY);
        } else {
            return left;
        }
    }
}

/* ---- Clauses */

static struct operand read_item(struct reading *reading, struct token clause, bool starts_item)
{
    bool is_outermost = reading->depth == 0;
    if (IS_WORD(clause, "VALUES") && is_outermost && take(reading, "(")) {
        read_items(reading, anything, ITEMS_APART);
        return unknown;
    }
    bool is_stored = IS_WORD(clause, "SET") && starts_item;
    if (is_stored) {
        read_term(reading);
        take(reading, "=");
    }
    struct operand item = read_expression(reading);
    if (is_stored || IS_WORD(clause, "LIMIT") ||
        (is_outermost && IS_WORD(clause, "SELECT", "RETURNING") && !item.is_mixed))
        settle(item, PLACE_ANY);
    if (IS_WORD(clause, "SELECT") && (TAKE_WORD(reading, "AS") || is_name(reading->token)) &&
        reading->token.kind != TOKEN_END) {
        add_alias(reading, sql_token_name(reading->arena, reading->token), starts_item ? item : unknown);
        advance(reading);
    }
    return item;
}

/* The markers that VALUES or a UNION puts in one column can be compared by whatever reads that column. */
static void add_part(struct operand *row, size_t place, struct sql_marker *origin)
{
    if (place >= MAX_PARTS || !origin)
        return;
    pair(row->parts[place], origin);
    row->parts[place] = origin;
}

static void add_item(struct operand *row, struct token clause, size_t place, struct operand item)
{
    bool is_values = IS_WORD(clause, "VALUES");
    for (size_t i = 0; is_values && i < MAX_PARTS; i++)
        add_part(row, i, item.parts[i]);
    if (IS_WORD(clause, "SELECT") || clause.kind == TOKEN_END)
        add_part(row, place, item.origin);
}

/* Up to and past the ")" or END that closes them. Gives a lone operand, or the first column of a plain SELECT. */
static struct operand read_clauses(struct reading *reading)
{
    struct token clause = {TOKEN_END, "", ""};
    struct operand first = unknown, row = unknown;
    size_t items = 0, place = 0;
    bool starts_item = true, is_query = IS_WORD(reading->token, "SELECT"), is_plain = true;
    while (!at_close(reading) && !IS_WORD(reading->token, "END")) {
        struct token token = reading->token;
        if (starts_clause(token) || token.kind == TOKEN_SEMICOLON) {
            clause = token;
            place = 0;
            is_plain &= !IS_WORD(token, "UNION", "EXCEPT", "INTERSECT");
        } else if (*token.start != ',' && !IS_WORD(token, "DISTINCT", "ALL")) {
            struct operand item = IS_WORD(token, "NOT") ? unknown : read_item(reading, clause, starts_item);
            first = items++ ? first : item;
            if (starts_item && reading->depth)
                add_item(&row, clause, place++, item);
            is_plain &= items == 1 || (is_query && !IS_WORD(clause, "SELECT"));
            take_if(reading, reading->token.start == token.start);
            starts_item = false;
            continue;
        }
        starts_item = true;
        advance(reading);
    }
    advance(reading);
    bool is_row = !is_plain && clause.kind == TOKEN_END;
    row.origin = is_row ? first.origin : row.parts[0];
    if (!is_plain || (is_query && first.marker))
        return row;
    if (clause.kind != TOKEN_END || first.origin == first.marker)
        memcpy(first.parts, row.parts, sizeof row.parts);
    return first;
}

bool sql_place_markers(const struct sql_syntax *syntax, const char *sql, struct weir_arena *arena,
                       struct sql_statement *statement)
{
    struct reading reading = {.arena = arena};
    for (int pass = 0; pass < 2; pass++) {
        reading.scanner = (struct scanner){syntax, sql, sql};
        reading.next_marker = statement->markers;
        reading.knows_aliases = pass > 0;
        for (advance(&reading); reading.token.kind != TOKEN_END;)
            read_clauses(&reading);
    }
    for (size_t i = 0; reading.gave_up && i < statement->marker_count; i++)
        statement->markers[i].place = PLACE_UNKNOWN;
    return !arena->exhausted;
}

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

struct sql_operand {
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

struct sql_alias {
    const char *name;
    struct sql_operand meaning;
};

struct place_finder {
    struct scanner scanner;
    struct token token;
    struct weir_arena *arena;
    struct sql_marker *next_marker;
    struct sql_alias *aliases;
    size_t alias_count, depth;
    size_t listed_aliases; /* how many of the last ones name the columns of the query that comes next */
    bool knows_aliases, gave_up;
};

static const struct sql_operand unknown = {.kind = PLACE_UNKNOWN}, anything = {.kind = PLACE_ANY},
                                number = {.kind = PLACE_NUMBER}, text = {.kind = PLACE_TEXT};

/* ---- Tokens */

static void advance(struct place_finder *finder)
{
    finder->next_marker += finder->token.kind == TOKEN_PARAMETER;
    finder->token = finder->gave_up ? (struct token){TOKEN_END, "", ""} : sql_next_token(&finder->scanner);
}

static bool take(struct place_finder *finder, const char *symbol)
{
    if (!weir_starts_with(finder->token.start, symbol))
        return false;
    for (; *symbol; symbol++)
        advance(finder);
    return true;
}

static bool take_if(struct place_finder *finder, bool is_wanted)
{
    if (is_wanted)
        advance(finder);
    return is_wanted;
}

#define TAKE_WORD(finder, ...) take_if(finder, IS_WORD((finder)->token, __VA_ARGS__))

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

static void set_place(struct sql_operand operand, enum sql_place place)
{
    if (operand.marker)
        operand.marker->place = place;
}

static void pair(struct sql_marker *left, struct sql_marker *right)
{
    if (!left || !right)
        return;
    left->compared_with = right;
    right->compared_with = left;
}

static void meet(struct sql_operand operand, struct sql_operand other)
{
    pair(operand.origin, other.origin);
    for (size_t i = 0; i < MAX_PARTS; i++)
        pair(operand.parts[i], other.parts[i]);
    if (operand.dated)
        operand.dated->dated_column = other.column;
    set_place(operand, other.kind);
    if (!operand.marker)
        return;
    operand.marker->columns[0] = other.column;
    operand.marker->meets_cast = other.is_cast;
}

static void add_alias(struct place_finder *finder, const char *name, struct sql_operand meaning)
{
    finder->gave_up |= finder->alias_count == MAX_ALIASES;
    if (name && !finder->knows_aliases && WEIR_ARENA_EXTEND(finder->arena, finder->aliases, finder->alias_count))
        finder->aliases[finder->alias_count++] = (struct sql_alias){name, meaning};
}

/* A name that is given twice, or to another such name, is not followed. */
static struct sql_operand named(const struct place_finder *finder, const char *name, bool follows_alias)
{
    struct sql_operand found = {.kind = PLACE_COLUMN, .column = name};
    bool is_alias = false;
    for (size_t i = 0; name && finder->knows_aliases && i < finder->alias_count; i++) {
        struct sql_operand meaning = finder->aliases[i].meaning;
        bool keeps_name = meaning.column && strcasecmp(meaning.column, name) == 0;
        if (strcasecmp(finder->aliases[i].name, name) != 0 || (keeps_name && meaning.kind == PLACE_COLUMN))
            continue;
        /* A marker that is selected under a name goes wherever that name is used later. */
        if (meaning.marker && meaning.marker < finder->next_marker)
            meaning.marker->place = PLACE_UNKNOWN;
        if (is_alias || !follows_alias ||
            (meaning.column && !keeps_name && named(finder, meaning.column, false).kind != PLACE_COLUMN))
            return unknown;
        is_alias = true;
        found = (struct sql_operand){
            .kind = meaning.kind, .column = meaning.column ? meaning.column : name, .origin = meaning.origin};
    }
    return found;
}

static struct sql_operand read_term(struct place_finder *finder);
static struct sql_operand read_clauses(struct place_finder *finder);
static struct sql_operand read_expression(struct place_finder *finder);

static bool at_close(const struct place_finder *finder)
{
    return finder->token.kind == TOKEN_END || *finder->token.start == ')';
}

/* After a "(": its items, to the ")". Each that is a marker meets `partner`. Gives the kind that they share, in which
 * one column may stand among numbers or among text; failing that, a marker among them. */
static struct sql_operand read_items(struct place_finder *finder, struct sql_operand partner, enum items_role role)
{
    struct sql_operand shared = {.kind = PLACE_COLUMN};
    struct sql_marker *marker = NULL, *origin = NULL, *other_origin = NULL;
    bool has_only_markers = true;
    TAKE_WORD(finder, "DISTINCT", "ALL");
    do {
        struct sql_operand item = read_expression(finder);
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
    } while (take(finder, ","));
    if (has_only_markers && role == ITEMS_COMPARED)
        pair(origin, other_origin);
    bool is_whole = at_close(finder);
    read_clauses(finder);
    return is_whole && (shared.kind == PLACE_NUMBER || shared.kind == PLACE_TEXT)
               ? shared
               : (struct sql_operand){.column = shared.column,
                                      .marker = marker,
                                      .is_mixed = true,
                                      .origin = has_only_markers ? origin : NULL};
}

static struct sql_operand read_cast(struct place_finder *finder)
{
    set_place(read_expression(finder), PLACE_ANY);
    TAKE_WORD(finder, "AS");
    struct sql_operand result =
        IS_WORD(finder->token, "TEXT", "VARCHAR", "CHAR", "NVARCHAR")                                         ? text
        : IS_WORD(finder->token, "INT", "INTEGER", "BIGINT", "REAL", "FLOAT", "DOUBLE", "NUMERIC", "DECIMAL") ? number
                                                                                                              : unknown;
    result.is_cast = true;
    read_clauses(finder);
    return result;
}

/* After the "(". */
static struct sql_operand read_call(struct place_finder *finder, struct token function)
{
    if (IS_WORD(function, "CAST"))
        return read_cast(finder);
    bool gives_number = IS_WORD(function, "count", "sum", "total", "avg", "length", "instr", "abs", "round", "sign",
                                "ceil", "floor", "mod", "pow", "power", "sqrt", "unicode", "julianday", "unixepoch",
                                "random", "row_number", "rank", "dense_rank", "ntile");
    bool gives_text =
        IS_WORD(function, "substr", "substring", "lower", "upper", "trim", "ltrim", "rtrim", "replace", "printf",
                "format", "strftime", "date", "time", "datetime", "hex", "char", "concat", "group_concat");
    bool compares = IS_WORD(function, "nullif", "min", "max", "least", "greatest");
    struct sql_marker *first = finder->next_marker;
    struct sql_operand shared =
        read_items(finder, gives_number || gives_text ? anything : unknown, compares ? ITEMS_COMPARED : ITEMS_APART);
    if (IS_WORD(function, "date", "datetime") && first != finder->next_marker) {
        first->is_in_datetime = IS_WORD(function, "datetime");
        return (struct sql_operand){.kind = PLACE_TEXT, .dated = first};
    }
    if (IS_WORD(function, "coalesce", "ifnull") || (compares && !shared.marker))
        return shared;
    if (compares)
        return (struct sql_operand){.origin = shared.origin};
    return gives_number ? number : gives_text ? text : unknown;
}

static void add_listed_aliases(struct place_finder *finder, struct scanner scanner)
{
    size_t before = finder->alias_count;
    for (struct token token = sql_next_token(&scanner); is_name(token) || *token.start == ',';
         token = sql_next_token(&scanner))
        if (is_name(token))
            add_alias(finder, sql_token_name(finder->arena, token), unknown);
    finder->listed_aliases = finder->alias_count - before;
}

/* In `WITH totals(a, b) AS (...)`, a and b are no table's columns. `scanner` stands after the first "(". */
static void note_column_list(struct place_finder *finder, struct scanner scanner)
{
    struct scanner ahead = scanner;
    struct token token = sql_next_token(&ahead);
    while (is_name(token) || *token.start == ',')
        token = sql_next_token(&ahead);
    if (*token.start != ')' || !IS_WORD(sql_next_token(&ahead), "AS"))
        return;
    token = sql_next_token(&ahead);
    if (*token.start == '(' || IS_WORD(token, "NOT", "MATERIALIZED"))
        add_listed_aliases(finder, scanner);
}

/* After the "(". A query's columns may have been named before it, or be named after it, as in `(...) AS v(a, b)`. */
static struct sql_operand read_parentheses(struct place_finder *finder)
{
    bool is_query = IS_WORD(finder->token, "SELECT", "VALUES");
    size_t count = is_query ? finder->listed_aliases : 0, end = finder->alias_count;
    finder->listed_aliases = 0;
    struct sql_operand inner = read_clauses(finder);
    struct scanner ahead = finder->scanner;
    struct token name = IS_WORD(finder->token, "AS") ? sql_next_token(&ahead) : finder->token;
    if (is_query && !count && is_name(name) && !IS_WORD(name, "IN", "JOIN", "USING", "BETWEEN", "LIKE", "IS") &&
        *sql_next_token(&ahead).start == '(') {
        add_listed_aliases(finder, ahead);
        count = finder->listed_aliases;
        end = finder->alias_count;
        finder->listed_aliases = 0;
    }
    for (size_t i = 0; i < count && i < MAX_PARTS; i++)
        finder->aliases[end - count + i].meaning.origin = inner.parts[i];
    return inner;
}

/* PostgreSQL's ANY (ARRAY[...]) stands for its items. */
static struct sql_operand read_array(struct place_finder *finder)
{
    struct sql_operand item = read_expression(finder);
    while (take(finder, ","))
        item.origin = read_expression(finder).origin ? item.origin : NULL;
    take(finder, "]");
    return (struct sql_operand){.origin = item.origin};
}

static struct sql_operand read_name(struct place_finder *finder)
{
    struct token name = finder->token;
    for (advance(finder); *finder->token.start == '.'; advance(finder)) {
        if (finder->token.end == finder->token.start + 1)
            advance(finder);
        name = finder->token;
    }
    if (*finder->token.start == '(')
        note_column_list(finder, finder->scanner);
    if (take(finder, "("))
        return IS_WORD(name, "ANY", "SOME", "ROW") ? read_parentheses(finder) : read_call(finder, name);
    if (IS_WORD(name, "ARRAY") && take(finder, "["))
        return read_array(finder);
    if (IS_WORD(name, "NULL"))
        return anything;
    const char *spelt = name.kind == TOKEN_END ? NULL : sql_token_name(finder->arena, name);
    if (IS_WORD(name, "TRUE", "FALSE") || (spelt && strcasecmp(spelt, "rowid") == 0))
        return number;
    return named(finder, spelt, true);
}

/* Its digits, point and exponent are tokens that touch. */
static struct sql_operand read_number(struct place_finder *finder)
{
    const char *end;
    do {
        end = finder->token.end;
        advance(finder);
    } while (finder->token.start == end &&
             (is_name(finder->token) || starts_with_one_of(finder->token, "0123456789.")));
    return number;
}

static struct sql_operand read_case(struct place_finder *finder)
{
    struct sql_operand subject = read_expression(finder), result = unknown;
    bool gives_only_markers = true;
    for (struct token word = finder->token; TAKE_WORD(finder, "WHEN", "THEN", "ELSE"); word = finder->token) {
        struct sql_operand part = read_expression(finder);
        if (IS_WORD(word, "WHEN")) {
            pair(subject.origin, part.origin);
        } else {
            gives_only_markers &= part.origin != NULL;
            result.origin = part.origin;
        }
    }
    read_clauses(finder);
    return gives_only_markers ? result : unknown;
}

/* Takes nothing if no operand starts here. */
static struct sql_operand read_single(struct place_finder *finder)
{
    struct token token = finder->token;
    struct sql_marker *marker = finder->next_marker;
    if (take_if(finder, token.kind == TOKEN_PARAMETER))
        return (struct sql_operand){.marker = marker, .origin = marker};
    if (take_if(finder, *token.start == '\''))
        return token.end - token.start == 2 ? anything : text; /* '' asks whether there is a value */
    if (starts_with_one_of(token, "0123456789."))
        return read_number(finder);
    if (take(finder, "-") || take(finder, "~")) {
        set_place(read_term(finder), PLACE_ANY);
        return number;
    }
    if (take(finder, "(") || (TAKE_WORD(finder, "ALL") && take(finder, "(")))
        return read_parentheses(finder);
    if (is_name(token))
        return read_name(finder);
    if (TAKE_WORD(finder, "CASE"))
        return read_case(finder);
    if (take(finder, "+"))
        read_term(finder);
    else
        take(finder, "*");
    return unknown;
}

static struct sql_operand read_term(struct place_finder *finder)
{
    finder->gave_up |= ++finder->depth > MAX_DEPTH;
    struct sql_operand term = finder->gave_up ? unknown : read_single(finder);
    while (TAKE_WORD(finder, "COLLATE", "FILTER", "OVER")) {
        if (take(finder, "("))
            read_clauses(finder);
        else
            advance(finder);
    }
    if (weir_starts_with(finder->token.start, "::")) /* a cast on PostgreSQL */
        term.origin = NULL;
    finder->depth--;
    return term;
}

/* Terms and the operators that bind more tightly than a comparison, of which arithmetic is done last. */
static struct sql_operand read_operand(struct place_finder *finder)
{
    struct sql_operand term = read_term(finder), whole = term;
    for (bool is_arithmetic = false;;) {
        if (take(finder, "->>") || take(finder, "->")) {
            whole = unknown;
        } else if (take(finder, "||")) {
            whole = text;
        } else if (take(finder, "<<") || take(finder, ">>") ||
                   take_if(finder, starts_with_one_of(finder->token, "+-*/%&|"))) {
            is_arithmetic = true;
        } else {
            return is_arithmetic ? number : whole;
        }
        set_place(term, PLACE_ANY);
        set_place(read_term(finder), PLACE_ANY);
    }
}

/* ---- Comparisons */

static void read_between(struct place_finder *finder, struct sql_operand value)
{
    struct sql_operand low = read_operand(finder);
    struct sql_operand high = TAKE_WORD(finder, "AND") ? read_operand(finder) : unknown;
    meet(low, value);
    meet(high, value);
    low.is_cast &= high.is_cast;
    meet(value, low.kind == high.kind ? low : unknown);
    if (value.marker)
        value.marker->columns[1] = high.column;
}

static bool take_comparison(struct place_finder *finder)
{
    if (TAKE_WORD(finder, "IS")) {
        TAKE_WORD(finder, "NOT");
        return !TAKE_WORD(finder, "DISTINCT") || TAKE_WORD(finder, "FROM");
    }
    bool found = false;
    while (take_if(finder, starts_with_one_of(finder->token, "<>=!")))
        found = true;
    return found;
}

static struct sql_operand read_expression(struct place_finder *finder)
{
    for (struct sql_operand left = read_operand(finder);; left = number) {
        TAKE_WORD(finder, "NOT");
        if (take_comparison(finder)) {
            struct sql_operand right = read_operand(finder);
            meet(left, right);
            meet(right, left);
        } else if (TAKE_WORD(finder, "BETWEEN")) {
            read_between(finder, left);
        } else if (TAKE_WORD(finder, "IN")) {
            if (take(finder, "("))
                meet(left,
                     starts_clause(finder->token) ? read_clauses(finder) : read_items(finder, left, ITEMS_LISTED));
        } else if (TAKE_WORD(finder, "LIKE", "GLOB", "REGEXP", "MATCH", "ESCAPE", "ISNULL", "NOTNULL")) {
            set_place(left, PLACE_ANY);
            set_place(read_operand(finder), PLACE_ANY);
        } else {
            return left;
        }
    }
}

/* ---- Clauses */

static struct sql_operand read_item(struct place_finder *finder, struct token clause, bool starts_item)
{
    bool is_outermost = finder->depth == 0;
    if (IS_WORD(clause, "VALUES") && is_outermost && take(finder, "(")) {
        read_items(finder, anything, ITEMS_APART);
        return unknown;
    }
    bool is_stored = IS_WORD(clause, "SET") && starts_item;
    if (is_stored) {
        read_term(finder);
        take(finder, "=");
    }
    struct sql_operand item = read_expression(finder);
    if (is_stored || IS_WORD(clause, "LIMIT") ||
        (is_outermost && IS_WORD(clause, "SELECT", "RETURNING") && !item.is_mixed))
        set_place(item, PLACE_ANY);
    if (IS_WORD(clause, "SELECT") && (TAKE_WORD(finder, "AS") || is_name(finder->token)) &&
        finder->token.kind != TOKEN_END) {
        add_alias(finder, sql_token_name(finder->arena, finder->token), starts_item ? item : unknown);
        advance(finder);
    }
    return item;
}

/* The markers that VALUES or a UNION puts in one column can be compared by whatever reads that column. */
static void add_part(struct sql_operand *row, size_t place, struct sql_marker *origin)
{
    if (place >= MAX_PARTS || !origin)
        return;
    pair(row->parts[place], origin);
    row->parts[place] = origin;
}

static void add_item(struct sql_operand *row, struct token clause, size_t place, struct sql_operand item)
{
    bool is_values = IS_WORD(clause, "VALUES");
    for (size_t i = 0; is_values && i < MAX_PARTS; i++)
        add_part(row, i, item.parts[i]);
    if (IS_WORD(clause, "SELECT") || clause.kind == TOKEN_END)
        add_part(row, place, item.origin);
}

/* Up to and past the ")" or END that closes them. Gives a lone operand, or the first column of a plain SELECT. */
static struct sql_operand read_clauses(struct place_finder *finder)
{
    struct token clause = {TOKEN_END, "", ""};
    struct sql_operand first = unknown, row = unknown;
    size_t items = 0, place = 0;
    bool starts_item = true, is_query = IS_WORD(finder->token, "SELECT"), is_plain = true;
    while (!at_close(finder) && !IS_WORD(finder->token, "END")) {
        struct token token = finder->token;
        if (starts_clause(token) || token.kind == TOKEN_SEMICOLON) {
            clause = token;
            place = 0;
            is_plain &= !IS_WORD(token, "UNION", "EXCEPT", "INTERSECT");
        } else if (*token.start != ',' && !IS_WORD(token, "DISTINCT", "ALL")) {
            struct sql_operand item = IS_WORD(token, "NOT") ? unknown : read_item(finder, clause, starts_item);
            first = items++ ? first : item;
            if (starts_item && finder->depth)
                add_item(&row, clause, place++, item);
            is_plain &= items == 1 || (is_query && !IS_WORD(clause, "SELECT"));
            take_if(finder, finder->token.start == token.start);
            starts_item = false;
            continue;
        }
        starts_item = true;
        advance(finder);
    }
    advance(finder);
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
    struct place_finder finder = {.arena = arena};
    for (int pass = 0; pass < 2; pass++) {
        finder.scanner = (struct scanner){syntax, sql, sql};
        finder.next_marker = statement->markers;
        finder.knows_aliases = pass > 0;
        for (advance(&finder); finder.token.kind != TOKEN_END;)
            read_clauses(&finder);
    }
    for (size_t i = 0; finder.gave_up && i < statement->marker_count; i++)
        statement->markers[i].place = PLACE_UNKNOWN;
    return !arena->exhausted;
}

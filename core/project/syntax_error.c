#include "project/syntax_error.h"

#include "weir/text.h"

#include <string.h>

#define QUOTE_IT "put the whole value in single quotes"

static const struct {
    const char *problem; /* part of libyaml's wording */
    const char *advice;
    bool at_opening; /* the place to look is where the construct began */
} explanations[] = {
    {"mapping values are not allowed",
     "a value that holds \": \" must be quoted; " QUOTE_IT ", or check the indentation", false},
    {"could not find expected ':'", "this line needs a colon and a space after its key", true},
    {"unexpected end of stream", "the quote opened on this line is never closed", true},
    {"unexpected document indicator", "the quote opened on this line is never closed", true},
    {"escape", "a backslash inside double quotes starts an escape; use single quotes instead", false},
    {"hexdecimal", "a backslash inside double quotes starts an escape; use single quotes instead", false},
    {"expected ',' or '}'",
     "a comma or the closing } is missing, or a value that holds { } [ ] or quotes needs quoting", true},
    {"expected ',' or ']'",
     "a comma or the closing ] is missing, or a value that holds { } [ ] or quotes needs quoting", true},
    {"cannot start any token", "a value that starts with @, ` or % must be quoted; " QUOTE_IT, false},
    {"alphabetic or numeric", "a value that starts with !, * or & must be quoted; " QUOTE_IT, false},
    {"block sequence entries", "a list item must start its own line; if the dash is the value, quote it", false},
    {"mapping keys are not allowed", "a value that starts with ? must be quoted; " QUOTE_IT, false},
    {"comment or line break", "a value that starts with | or > must be quoted; " QUOTE_IT, false},
    {"expected whitespace or line break", "a value that starts with ! must be quoted; " QUOTE_IT, false},
    {"node content", "a value is missing, or starts with a character that needs quoting", false},
};

/* The number, from 1, of the line that holds this byte. */
static size_t line_of(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && text[i]; i++)
        line += text[i] == '\n';
    return line;
}

static const char *line_at(const char *text, size_t index)
{
    for (; index > 0 && strchr(text, '\n'); index--)
        text = strchr(text, '\n') + 1;
    return text;
}

static bool line_holds(const char *line, const char *part)
{
    return memmem(line, strcspn(line, "\r\n"), part, strlen(part)) != NULL;
}

static const char *advice_from_line(const char *line, const yaml_parser_t *parser)
{
    size_t indentation = strspn(line, " \t");
    bool in_flow = strstr(parser->problem, "expected ','") != NULL;
    if (memchr(line, '\t', indentation) || strstr(parser->problem, "tab character"))
        return "this line is indented with a tab; use spaces";
    if (in_flow && line_holds(line, "${"))
        return "inside { } or [ ], a value that holds ${...} must be quoted";
    if (!strstr(parser->problem, "expected key") && !strstr(parser->problem, "expected '-'") &&
        !strstr(parser->problem, "<document start>"))
        return NULL;
    if (parser->problem_mark.column <= indentation)
        return "this line is not indented like the ones it belongs with";
    return "text follows a closing quote or bracket; " QUOTE_IT;
}

/* Where YAML wants a plain space, or none: at either end of a line, or beside its punctuation. */
static bool is_beside_syntax(const char *text, const char *space, size_t length)
{
    return space == text || strchr("\n :,-{[", space[-1]) || strchr("\r\n:,}]", space[length]);
}

struct odd_space find_odd_space(const char *text)
{
    static const struct {
        const char *bytes, *name;
    } spaces[] = {{"\u00a0", "a no-break space (U+00A0)"},
                  {"\u202f", "a narrow no-break space (U+202F)"},
                  {"\u2003", "an em space (U+2003)"},
                  {"\u200b", "a zero-width space (U+200B)"},
                  {"\u3000", "an ideographic space (U+3000)"}};
    for (size_t i = 0; i < WEIR_COUNT(spaces); i++)
        for (const char *at = text; (at = strstr(at, spaces[i].bytes)); at++)
            if (is_beside_syntax(text, at, strlen(spaces[i].bytes)))
                return (struct odd_space){(unsigned)line_of(text, (size_t)(at - text)), spaces[i].name};
    return (struct odd_space){0};
}

bool fail_syntax(struct weir_error *error, const char *name, const char *text, const yaml_parser_t *parser)
{
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return weir_fail(error, "out of memory");
    if (parser->error == YAML_READER_ERROR)
        return weir_fail(error, "%s:%zu: %s", name, line_of(text, parser->problem_offset),
                         strstr(parser->problem, "control") ? "this line holds a control character; remove it"
                                                            : "this line is not UTF-8; save the file as UTF-8");

    const char *conflict = strncmp(text, "<<<<<<< ", 8) == 0 ? text : strstr(text, "\n<<<<<<< ");
    if (conflict)
        return weir_fail(error, "%s:%zu: this is the marker of an unfinished merge; resolve the conflict", name,
                         line_of(text, (size_t)(conflict - text) + 1));

    size_t line = parser->problem_mark.line;
    const char *advice = advice_from_line(line_at(text, line), parser);
    for (size_t i = 0; !advice && i < WEIR_COUNT(explanations); i++) {
        if (!strstr(parser->problem, explanations[i].problem))
            continue;
        advice = explanations[i].advice;
        if (explanations[i].at_opening)
            line = parser->context_mark.line;
    }
    weir_fail(error, "%s:%zu: %s%s", name, line + 1,
              advice ? "" : "this is not valid YAML: ", advice ? advice : parser->problem);
    struct odd_space space = find_odd_space(text);
    return space.line && space.line <= parser->problem_mark.line + 1 &&
           weir_fail(error, "%s; " ODD_SPACE_ADVICE, error->message, space.line, space.name);
}

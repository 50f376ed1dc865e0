/* Runs the flows in the .cases files beside this one, or in those named as arguments. A case is made of sections:
 *
 *   === what it shows
 *   --- components       of a flow named main
 *   --- flow             more keys of that flow
 *   --- top              more keys of the project
 *   --- project          in place of those three, the whole project
 *   --- each a b         the case is run once for each word, which replaces <each>
 *   --- file NAME        an input; `bytes NAME` reads backslash escapes and has no last line end
 *   --- sqlite NAME      SQL that makes an input
 *   --- want NAME        an output, exactly; `rows NAME` lets its rows come in any order
 *   --- query NAME SQL   the rows that it must give
 *   --- says             words that the notes must hold, one a line
 *   --- fails STATUS...  the same for the failure's message; no file may have changed
 *   --- exits STATUS     the same, where files may have changed
 *   --- log              the lines of its log tasks, exactly
 *
 * Each runs under every one of `ways`, and must give the same. A case that expects nothing is refused. */
#include "support/folder.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "weir/files.h"

static const struct way {
    const char *flow_keys;
    struct weir_run_options options;
    bool portable;
    uint64_t machine_memory; /* with next to none, all that spills is compressed */
} ways[] = {
    {.flow_keys = ""},
    {.flow_keys = "    buffer_rows: 2\n", .options = {.threads = 1}, .portable = true},
    {.flow_keys = "    buffer_rows: 1\n", .options = {.threads = 4, .memory_budget = 1}, .machine_memory = 1},
    {.flow_keys = "    buffer_rows: 3\n", .options = {.threads = 3, .scheduler = WEIR_SCHEDULER_SSIS}},
};

struct section {
    const char *kind, *argument, *body;
};

struct flow_case {
    struct section *sections;
    size_t count;
};

/* Cuts `*text` at the next line that starts with `marker`. Gives that line's rest, and leaves `*text` below it. */
static char *next_heading(char **text, const char *marker)
{
    char *start = *text;
    while (start && !weir_starts_with(start, marker))
        start = (start = strchr(start, '\n')) ? start + 1 : NULL;
    if (!start)
        return NULL;
    *start = '\0';
    *text = start + strlen(marker);
    return strsep(text, "\n");
}

static struct flow_case parse_case(struct fixture *fixture, const char *source)
{
    struct flow_case parsed = {0};
    char *rest = weir_arena_text(&fixture->arena, source);
    for (char *heading; (heading = next_heading(&rest, "--- ")) &&
                        WEIR_ARENA_EXTEND(&fixture->arena, parsed.sections, parsed.count);) {
        const char *kind = strsep(&heading, " ");
        parsed.sections[parsed.count++] = (struct section){kind, heading ? heading : "", rest ? rest : ""};
    }
    for (size_t i = 0; i < parsed.count; i++) {
        const char *body = parsed.sections[i].body;
        size_t length = strlen(body);
        while (length && body[length - 1] == '\n')
            length--;
        parsed.sections[i].body = weir_arena_format(&fixture->arena, "%.*s%s", (int)length, body, length ? "\n" : "");
    }
    return parsed;
}

static bool is(const struct section *section, const char *kind)
{
    return strcmp(section->kind, kind) == 0;
}

static bool is_one_of(const struct section *section, const char *kinds)
{
    return strstr(kinds, weir_label_format(" %s ", section->kind).text);
}

/* A misspelt section would otherwise assert nothing. */
static void check_sections(const struct flow_case *parsed)
{
    size_t expectations = 0;
    WEIR_EACH (section, parsed->sections, parsed->count) {
        if (is_one_of(section, " want rows query says fails exits log "))
            expectations++;
        else if (!is_one_of(section, " components flow top project each file bytes sqlite "))
            fail_msg("there is no section \"%s\"", section->kind);
    }
    if (!expectations)
        fail_msg("the case expects nothing");
}

static void write_escaped(struct fixture *fixture, const struct section *section)
{
    char *bytes = weir_arena_text(&fixture->arena, section->body), *end = bytes;
    for (const char *at = section->body; at[0] && at[1]; at++) {
        if (*at != '\\') {
            *end++ = *at;
        } else if (*++at == 'x') {
            *end++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *end++ = (char)(*at == 'n' ? '\n' : *at == 'r' ? '\r' : *at == 't' ? '\t' : *at == '0' ? '\0' : *at);
        }
    }
    write_bytes(section->argument, bytes, (size_t)(end - bytes));
}

static void add_sections(struct weir_text *yaml, const struct flow_case *parsed, const char *kind, int indent)
{
    WEIR_EACH (section, parsed->sections, parsed->count)
        for (const char *line = section->body; is(section, kind) && *line; line += strcspn(line, "\n") + 1)
            weir_text_format(yaml, "%*s%.*s\n", indent, "", (int)strcspn(line, "\n"), line);
}

static const char *make_folder_of(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(weir_label_format("%.*s", (int)(slash - path), path).text, 0777);
    return path;
}

/* Makes the inputs, and gives the project's text. */
static const char *lay_out(struct fixture *fixture, const struct flow_case *parsed, const struct way *way)
{
    fixture_empty_folder(fixture);
    WEIR_EACH (section, parsed->sections, parsed->count) {
        if (is(section, "file"))
            write_file(make_folder_of(section->argument), section->body);
        else if (is(section, "bytes"))
            write_escaped(fixture, section);
        else if (is(section, "sqlite"))
            sqlite_rows(fixture, section->argument,
                        weir_arena_format(&fixture->arena, "PRAGMA synchronous = OFF; %s", section->body));
    }
    struct weir_text yaml = {.memory = fixture->memory};
    weir_text_add(&yaml, "weir: 1\n");
    add_sections(&yaml, parsed, "top", 0);
    size_t length = yaml.length;
    add_sections(&yaml, parsed, "project", 0);
    if (yaml.length > length)
        return weir_text_finish(&yaml, &fixture->arena);
    weir_text_add(&yaml, "flows:\n  main:\n    components:\n");
    add_sections(&yaml, parsed, "components", 6);
    add_sections(&yaml, parsed, "flow", 4);
    weir_text_add(&yaml, way->flow_keys);
    return weir_text_finish(&yaml, &fixture->arena);
}

static void expect_words(struct fixture *fixture, const char *messages, const char *words)
{
    for (char *rest = weir_arena_text(&fixture->arena, words); *rest;) {
        const char *word = strsep(&rest, "\n");
        if (!strcasestr(messages, word))
            fail_msg("\"%s\" is not in: %s", word, messages);
    }
}

static void expect_section(struct fixture *fixture, const struct section *section, const struct run_result *result)
{
    if (is(section, "want")) {
        assert_string_equal(read_file(fixture, section->argument), section->body);
    } else if (is(section, "rows")) {
        assert_string_equal(sort_lines(fixture, read_file(fixture, section->argument)),
                            sort_lines(fixture, section->body));
    } else if (is(section, "query")) {
        char *sql = weir_arena_text(&fixture->arena, section->argument);
        const char *path = strsep(&sql, " ");
        assert_string_equal(sqlite_rows(fixture, path, sql), section->body);
    } else if (is_one_of(section, " fails exits says ")) {
        expect_words(fixture, result->messages, section->body);
    }
}

static void add_to_log(void *log, const struct weir_note *note)
{
    if (note->kind == WEIR_NOTE_LOG)
        weir_text_format(log, "%s\n", note->text);
}

static void run_one_way(struct fixture *fixture, const struct flow_case *parsed, const struct way *way)
{
    const char *yaml = lay_out(fixture, parsed, way), *before = folder_digest(fixture), *statuses = "0";
    fixture->host->portable = way->portable;
    fixture->host->pretended_memory = way->machine_memory;
    struct weir_text log = {.memory = fixture->memory};
    struct weir_run_options options = way->options;
    options.on_note = add_to_log;
    options.note_context = &log;
    struct run_result result = run_project(fixture, yaml, &options);
    const char *logged = weir_text_keep(&log, &fixture->arena);
    WEIR_EACH (section, parsed->sections, parsed->count)
        statuses = is_one_of(section, " fails exits ") ? section->argument : statuses;
    int status = result.outcome == WEIR_SUCCEEDED ? 0 : result.outcome == WEIR_REFUSED ? 2 : 1;
    if (!strchr(statuses, '0' + status))
        fail_msg("way %td gave status %d, not %s: %s", way - ways, status, statuses, result.messages);
    WEIR_EACH (section, parsed->sections, parsed->count) {
        if (is(section, "fails"))
            assert_string_equal(folder_digest(fixture), before);
        if (is(section, "log"))
            assert_string_equal(logged, section->body);
        expect_section(fixture, section, &result);
    }
}

static const char *fill_in(struct fixture *fixture, const char *source, const char *word)
{
    struct weir_text text = {.memory = fixture->memory};
    for (const char *gap; (gap = strstr(source, "<each>")); source = gap + strlen("<each>"))
        weir_text_format(&text, "%.*s%s", (int)(gap - source), source, word);
    weir_text_add(&text, source);
    return weir_text_finish(&text, &fixture->arena);
}

struct case_state {
    const char *source;
    void *fixture;
};

static int set_up(void **state)
{
    return fixture_set_up(&((struct case_state *)*state)->fixture);
}

static int tear_down(void **state)
{
    return fixture_tear_down(&((struct case_state *)*state)->fixture);
}

static void run_case(void **state)
{
    const struct case_state *given = *state;
    struct fixture *fixture = given->fixture;
    char *copy = weir_arena_text(&fixture->arena, given->source), *words = next_heading(&copy, "--- each ");
    do {
        struct flow_case parsed =
            parse_case(fixture, fill_in(fixture, given->source, words ? strsep(&words, " ") : ""));
        check_sections(&parsed);
        for (size_t i = 0; i < WEIR_COUNT(ways); i++)
            run_one_way(fixture, &parsed, &ways[i]);
    } while (words);
}

struct suite {
    struct weir_host *host;
    struct weir_arena arena;
    struct CMUnitTest *tests;
    size_t count;
};

static bool add_cases(struct suite *suite, const char *path)
{
    struct weir_text text = {.memory = suite->arena.memory};
    struct weir_error error;
    bool loaded = weir_file_load(suite->host, path, SIZE_MAX, &text, &error);
    char *rest = weir_text_finish(&text, &suite->arena);
    for (const char *name; loaded && (name = next_heading(&rest, "=== "));) {
        struct case_state *state = WEIR_ARENA_NEW(&suite->arena, struct case_state, 1);
        if (!state || !WEIR_ARENA_EXTEND(&suite->arena, suite->tests, suite->count))
            return false;
        state->source = rest;
        suite->tests[suite->count++] = (struct CMUnitTest){name, run_case, set_up, tear_down, state};
    }
    return loaded;
}

int main(int count, char **arguments)
{
    struct suite suite = {.host = weir_host_create()};
    suite.arena.memory = weir_host_memory(suite.host);
    glob_t own = {0};
    if (count == 1)
        glob(WEIR_SOURCE_DIR "/tests/cases/*.cases", 0, NULL, &own);
    bool loaded = true;
    for (char **path = count == 1 ? own.gl_pathv : arguments + 1; path && *path; path++)
        loaded &= add_cases(&suite, *path);
    int failed = !loaded || !suite.count || _cmocka_run_group_tests("cases", suite.tests, suite.count, NULL, NULL);
    globfree(&own);
    weir_arena_clear(&suite.arena);
    weir_host_destroy(suite.host);
    return failed;
}

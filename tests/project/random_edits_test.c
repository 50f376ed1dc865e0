/* Random edits over files in many styles. Each must succeed, give the tree that the same edit gives a plain model,
 * and leave the comments outside the edited entry alone. */
#include "support/testing.h"

#include "project/draft.h"
#include "project/patch.h"
#include "project/project_document.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const files[] = {
    "# head\nweir: 1 # version\n\nflows:\n  # about a\n  a:\n    type: x   # aligned\n    keys: [p, q desc]\n\n"
    "  # loose\n\n  b:\n    query: |\n      select 1\n        from t\n    list:\n      - one\n      # about two\n"
    "      - two # second\n    # switched: off\n# foot\n",
    "\xEF\xBB\xBFweir: 1\r\nflows:\r\n    é:\r\n        list:\r\n        - a: 1\r\n          b: 2\r\n        - - x\r\n"
    "          - y\r\n        -\r\n        text: >-\r\n            folded\r\n            日本\r\n    empty:\r\n"
    "    last: 'it''s' # end",
    "x-base: &base\n  type: csv\n  columns: &columns {a: int, b: \"decimal(9,2)\"}\n  size: &size 5\n"
    "x-more: &more {quote: none, size: 6}\none:\n  <<: *base\n  size: 7 # own\ntwo: *base # alias\n"
    "three: {<<: [*base, *more], columns: *columns}\nfour: &four [*size, *columns]\nfive:\n  first: 1\n  <<: *more\n"
    "  all: *four\n",
    "{\n  \"weir\": 1,\n  \"flows\": {\n    \"a\": {\"list\": [1, 2, [], {}], \"none\": null},\n    \"b\": [\n"
    "      \"x\"\n    ]\n  }\n}\n",
    "---\na: { b: 1, c: [ x, y, ], d: , e }\nwide: {p: 1, q: 2,   # first row\n       r: 3,\n       # about s\n"
    "       s: 4}\ntall: [\n  a,  # one\n  b,  # two\n  k: v\n]\ncommas: [ a\n        , b\n        , c ]\n...\n",
    "  indented:\n     odd: plain\n       continued\n     \"quoted key\":\n        below\n     kept: |+\n       "
    "text\n\n"
    "     tagged: !!str 5\n     ? explicit\n     : value\n  end: |\n    no newline",
    "# nothing yet",
    "",
};

static const char *const texts[] = {
    "a",       "b c",     "",         "null",    "~",        "x: y",  "#",        "a #b",   "decimal(9,2)",
    "\"q\"",   "it's",    "-",        "-1",      "- x",      " pad ", "C:\\data", "${day}", "@[x]",
    "!x",      "*",       "<<",       "é日",     "a\nb",     "a\n",   "\n",       "a\n\n",  " a\nb",
    "a\n b\n", "a\r\nb",  "tab\t",    "\x01",    "a:",       "f(",    "---",      "...",    "[a]",
    "?",       "a\n\n#b", "\xC2\x85", "a\n \nb", "a ? b : c"};

struct session {
    struct weir_arena arena;
    struct weir_project *project;
    struct weir_node *model;
    uint64_t seed;
};

static const char *random_text(struct session *session)
{
    return texts[random_below(&session->seed, WEIR_COUNT(texts))];
}

static struct weir_node *random_value(struct session *session, unsigned depth)
{
    uint64_t kind = depth > 2 ? 0 : random_below(&session->seed, 5);
    if (kind < 3)
        return weir_value_text(&session->arena, random_text(session));
    struct weir_node *value = kind == 3 ? weir_value_list(&session->arena) : weir_value_map(&session->arena);
    for (uint64_t count = random_below(&session->seed, 4); count > 0; count--) {
        const char *key = random_text(session);
        assert_true(weir_value_add(&session->arena, value, key, random_value(session, depth + 1)));
    }
    return value;
}

static const char *key_of(struct session *session, const struct weir_node *collection, size_t index)
{
    return collection->kind == WEIR_MAP ? collection->items[index].key
                                        : weir_arena_format(&session->arena, "%zu", index);
}

/* Walks to a random collection of the model, and gives the length of its path. */
static size_t random_collection(struct session *session, const char **path, struct weir_node **collection)
{
    size_t length = 0;
    *collection = session->model;
    while ((*collection)->count && length < 6 && random_below(&session->seed, 5)) {
        size_t index = random_below(&session->seed, (*collection)->count);
        if ((*collection)->items[index].kind == WEIR_SCALAR)
            break;
        path[length++] = key_of(session, *collection, index);
        *collection = value_item(*collection, index);
    }
    return length;
}

/* As the edits that rename a component, a flow or a parameter do. */
static bool rename_key(struct weir_project *project, const char *const *path, const char *key, struct weir_error *error)
{
    struct draft draft;
    assert_true(draft_begin(&draft, project, error));
    struct weir_node *parent = NULL, *node = draft.root;
    for (; *path; path++) {
        parent = node;
        node = parent->kind == WEIR_MAP ? value_get(parent, *path) : value_item(parent, strtoul(*path, NULL, 10));
    }
    return draft_finish(&draft, draft_rename(&draft, parent, node, key));
}

/* Says through `keeps_comments` whether the edit takes nothing away. */
static bool random_edit(struct session *session, bool *keeps_comments, struct weir_error *error)
{
    const char *path[8] = {0}, *key = random_text(session);
    struct weir_node *collection, *value = random_value(session, 0);
    size_t length = random_collection(session, path, &collection), count = collection->count;
    uint64_t action = count ? random_below(&session->seed, 5) : 0;
    size_t index = count ? random_below(&session->seed, count) : 0;
    *keeps_comments = true;
    if (action == 0) {
        path[length] = collection->kind == WEIR_MAP ? key : key_of(session, collection, count);
        *keeps_comments = !value_get(collection, key);
        value_put(&session->arena, collection, key, value);
        return weir_edit_set(session->project, path, value, error);
    }
    path[length] = key_of(session, collection, index);
    if (action == 1) {
        *keeps_comments = collection->items[index].kind == WEIR_SCALAR;
        value_replace(value_item(collection, index), value);
        return weir_edit_set(session->project, path, value, error);
    }
    if (action == 2) {
        *keeps_comments = false;
        value_remove(collection, index);
        return weir_edit_remove(session->project, path, error);
    }
    if (action == 3 && collection->kind == WEIR_MAP && !value_get(collection, key)) {
        value_item(collection, index)->key = key;
        return rename_key(session->project, path, key, error);
    }
    size_t to = random_below(&session->seed, count);
    value_move(collection, index, to);
    return weir_edit_move(session->project, path, to, error);
}

/* The comments of the files all start with "# " and a word, and no random text does. */
static void assert_comments_kept(const char *before, const char *after)
{
    for (const char *comment = before; (comment = strstr(comment, "# ")); comment++) {
        size_t length = strcspn(comment, "\r\n");
        bool is_word = comment[2] >= 'a' && comment[2] <= 'z';
        if (is_word && !memmem(after, strlen(after), comment, length))
            fail_msg("lost %.*s from\n%s\n=== to\n%s", (int)length, comment, before, after);
    }
}

static void edit_at_random(struct fixture *fixture, const char *file, uint64_t seed)
{
    struct weir_error error;
    struct session session = {.arena = {.memory = fixture->memory}, .seed = seed};
    session.project = weir_project_from_text(fixture->host, "p.yaml", file, &error);
    if (!session.project)
        fail_msg("%s", error.message);
    session.model = weir_value_copy(&session.arena, weir_project_root(session.project));
    for (int step = 0; step < 8; step++) {
        const char *before = weir_arena_text(&session.arena, weir_project_text(session.project));
        bool keeps_comments;
        if (!random_edit(&session, &keeps_comments, &error)) {
            struct weir_text wanted = {.memory = fixture->memory};
            weir_value_describe(&wanted, session.model);
            fail_msg("%s\n%s\n=== wanted\n%s", error.message, before, weir_text_string(&wanted));
        }
        const char *after = weir_project_text(session.project);
        assert_true(weir_values_equal(session.model, weir_project_root(session.project)));
        if (keeps_comments)
            assert_comments_kept(before, after);
        for (const char *feed = after; strchr(before, '\r') && (feed = strchr(feed, '\n')); feed++)
            assert_int_equal(feed[-1], '\r');
    }
    weir_project_free(session.project);
    weir_arena_clear(&session.arena);
}

static void random_edits_give_the_intended_tree(void **state)
{
    const char *setting = getenv("WEIR_ROUNDS");
    uint64_t rounds = setting ? strtoull(setting, NULL, 10) : 300;
    for (uint64_t seed = 1; seed <= rounds; seed++)
        for (size_t i = 0; i < WEIR_COUNT(files); i++)
            edit_at_random(*state, files[i], seed * WEIR_COUNT(files) + i);
}

static void patching_in_the_same_tree_changes_no_byte(void **state)
{
    struct fixture *fixture = *state;
    for (size_t i = 0; files[i][0] != '#' || i == 0; i++) {
        struct weir_error error;
        struct weir_text text = {.memory = fixture->memory};
        struct weir_project *project = weir_project_from_text(fixture->host, "p.yaml", files[i], &error);
        assert_non_null(project);
        assert_true(patch_document(&text, project_document(project), weir_project_root(project), false));
        assert_string_equal(weir_text_string(&text), files[i]);
        weir_text_free(&text);
        weir_project_free(project);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(patching_in_the_same_tree_changes_no_byte),
        FIXTURE_TEST(random_edits_give_the_intended_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

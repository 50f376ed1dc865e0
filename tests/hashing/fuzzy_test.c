/* The fuzzy components give what comparing all pairs does, whatever the threads, buffers and budget. */
#include "support/testing.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LENGTH = 160, ROWS = 150, REFERENCE_ROWS = 2500 };

/* Its letters are numbers, so that the oracle needs no UTF-8. */
struct name {
    unsigned char letters[MAX_LENGTH];
    int length, block;
};

static int distance(const struct name *left, const struct name *right)
{
    static int table[MAX_LENGTH + 1][MAX_LENGTH + 1];
    const unsigned char *a = left->letters, *b = right->letters;
    for (int i = 0; i <= left->length; i++) {
        for (int j = 0; j <= right->length; j++) {
            int least = i + j;
            if (i && j)
                least = MIN(MIN(table[i - 1][j], table[i][j - 1]) + 1, table[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, table[i - 2][j - 2] + 1);
            table[i][j] = least;
        }
    }
    return table[left->length][right->length];
}

static double similarity(const struct name *left, const struct name *right)
{
    int longer = MAX(left->length, right->length);
    if (left->block != right->block || !left->length || !right->length)
        return -1;
    return (double)(longer - distance(left, right)) / longer;
}

static const char *const letters[] = {"a", "B", "c", "d", "7", "ж", "語"};

static void mistype(struct name *name, uint64_t *seed)
{
    int at = (int)random_below(seed, (uint64_t)name->length + 1), after = name->length - at;
    unsigned char *place = name->letters + at, letter = (unsigned char)random_below(seed, WEIR_COUNT(letters));
    uint64_t kind = random_below(seed, 4);
    if (kind == 0 && after > 1) {
        letter = place[1];
        place[1] = place[0];
    } else if (kind == 1 && after) {
        memmove(place, place + 1, (size_t)after - 1);
        name->length--;
        return;
    } else if (kind == 2 || !after) {
        if (name->length == MAX_LENGTH)
            return;
        memmove(place + 1, place, (size_t)after);
        name->length++;
    }
    *place = letter;
}

/* Most names are an earlier one, mistyped. The first `written` are not in the file. */
static void write_names(struct fixture *fixture, const char *path, struct name *names, int written, int count,
                        uint64_t *seed)
{
    struct weir_text csv = {.memory = fixture->memory};
    weir_text_add(&csv, "id,block,name\n");
    for (int row = written; row < count; row++) {
        bool is_copy = row && random_below(seed, 4);
        names[row] =
            is_copy ? names[random_below(seed, (uint64_t)row)] : (struct name){.block = !random_below(seed, 5)};
        for (uint64_t edits = random_below(seed, is_copy ? 4 : row % 50 ? 50 : 500); edits; edits--)
            for (int tries = 0, length = names[row].length; tries < 2 && names[row].length <= length;
                 tries += 1 + is_copy)
                mistype(&names[row], seed);
        weir_text_format(&csv, "%d,%d,", row, names[row].block);
        for (int i = 0; i < names[row].length; i++)
            weir_text_add(&csv, letters[names[row].letters[i]]);
        weir_text_add(&csv, "\n");
    }
    write_file(path, weir_text_finish(&csv, &fixture->arena));
}

static void expect_from(struct fixture *fixture, const char *component, struct weir_text *rows)
{
    const char *expected = weir_text_finish(rows, &fixture->arena);
    for (unsigned way = 0; way < 2; way++) {
        const char *yaml = weir_arena_format(&fixture->arena,
                                             "weir: 1\nflows:\n  main:\n    buffer_rows: %d\n    components:\n"
                                             "      r: {type: csv_source, path: r.csv}\n      %s\n"
                                             "      out: {type: csv_destination, input: kept, path: out.csv}\n",
                                             way ? 17 : 5000, component);
        struct run_result result = run_successfully(
            fixture, yaml, &(struct weir_run_options){.threads = 1 + 2 * way, .memory_budget = way, .temp_dir = "."});
        assert_int_equal(gauge_of(&result, "it")->spilled_bytes > 0, way);
        assert_string_equal(strchr(read_file(fixture, "out.csv"), '\n') + 1, expected);
    }
}

static void add_matches(struct weir_text *rows, int id, const double *similarities, double threshold, int max_matches)
{
    bool taken[REFERENCE_ROWS] = {0};
    for (; max_matches; max_matches--) {
        int best = -1, rivals = 0;
        for (int other = 0; other < REFERENCE_ROWS; other++)
            if (!taken[other] && similarities[other] >= threshold &&
                (best < 0 || similarities[other] > similarities[best]))
                best = other;
        if (best < 0)
            return;
        for (int other = 0; other < REFERENCE_ROWS; other++)
            rivals += similarities[other] >= similarities[best];
        taken[best] = true;
        weir_text_format(rows, "%d,%d,%d,%d\n", id, best, (int)(similarities[best] * 9973 + 0.4999), rivals);
    }
}

static void a_lookup_finds_the_most_similar_rows(void **state)
{
    struct fixture *fixture = *state;
    static struct name names[REFERENCE_ROWS + ROWS];
    static double similarities[ROWS][REFERENCE_ROWS];
    uint64_t seed = 1;
    write_names(fixture, "r.csv", names, 0, REFERENCE_ROWS, &seed);
    write_names(fixture, "a.csv", names, REFERENCE_ROWS, REFERENCE_ROWS + ROWS, &seed);
    for (int row = 0; row < ROWS; row++)
        for (int other = 0; other < REFERENCE_ROWS; other++)
            similarities[row][other] = similarity(&names[REFERENCE_ROWS + row], &names[other]);
    static const double thresholds[] = {0.8, 0.8, 0.55, 1, 0};
    for (size_t i = 0; i < WEIR_COUNT(thresholds); i++) {
        struct weir_text rows = {.memory = fixture->memory};
        int max_matches = i ? 4 : 1;
        for (int row = 0; row < ROWS; row++)
            add_matches(&rows, REFERENCE_ROWS + row, similarities[row], thresholds[i], max_matches);
        expect_from(
            fixture,
            weir_arena_format(
                &fixture->arena,
                "a: {type: csv_source, path: a.csv}\n"
                "      it: {type: fuzzy_lookup, input: a, reference: r, keys: {name: name}, exact: {block: block},"
                " columns: {other: id}, threshold: %g, max_matches: %d, confidence_column: c}\n"
                "      some: {type: conditional_split, input: it, cases: {found: '!ISNULL(other)'}}\n"
                "      whole: {type: derived_column, input: some.found, columns: {"
                "s: '(DT_I8)FLOOR(Similarity * 9973 + 0.4999)', c: '(DT_I8)FLOOR(1 / c + 0.5)'}}\n"
                "      kept: {type: select, input: whole, columns: [id, other, s, c]}",
                thresholds[i], max_matches),
            &rows);
    }
}

static void each_row_joins_the_most_similar_earlier_group(void **state)
{
    struct fixture *fixture = *state;
    enum { COUNT = 1500 };
    static struct name names[COUNT];
    int groups[COUNT];
    uint64_t seed = 2;
    struct weir_text rows = {.memory = fixture->memory};
    write_names(fixture, "r.csv", names, 0, COUNT, &seed);
    for (int row = 0; row < COUNT; row++) {
        double best = 0;
        groups[row] = row;
        for (int other = 0; other < row && best < 1; other++) {
            bool may_count = groups[other] == other || names[other].length == names[row].length;
            double alike = may_count ? similarity(&names[row], &names[other]) : 0;
            if (alike == 1 || (groups[other] == other && alike >= 0.75 && alike > best)) {
                best = alike;
                groups[row] = groups[other];
            }
        }
        weir_text_format(&rows, "%d,%d\n", groups[row] + 1, groups[row]);
    }
    expect_from(
        fixture,
        "it: {type: fuzzy_grouping, input: r, keys: [name], exact: [block], threshold: 0.75, columns: {first: id}}\n"
        "      kept: {type: select, input: it, columns: [Group, first]}",
        &rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_lookup_finds_the_most_similar_rows),
        FIXTURE_TEST(each_row_joins_the_most_similar_earlier_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A file that is opened as the designer opens it, and then copied, gives the same values or stops.
 * WEIR_SEED is the number of the first table, and WEIR_ROUNDS how many there are. */
#include "designer/model/sources.h"
#include "designer/model/workspace.h"
#include "proposals/spelled_table.h"

#include <stdlib.h>
#include <string.h>

enum { TABLES = 150 };

struct tally {
    size_t copies, refusals, guarded, questions, retyped_cells;
};

struct trial {
    struct fixture *fixture;
    struct weir_arena arena;
    struct spelled_table table;
    uint64_t number;
    bool takes_first;  /* choice of each question, and not the true one */
    bool is_misplaced; /* so that titles or the header may be among the rows */
    bool is_missplit;  /* so that nothing can be compared */
    const char *project;
};

static const char *true_answer(const struct spelled_answers *answers, const char *key)
{
    const char *const pairs[][2] = {{"encoding", answers->encoding},
                                    {"delimiter", answers->delimiter},
                                    {"quote", answers->quote},
                                    {"escape", answers->escape},
                                    {"header", answers->header},
                                    {"skip_rows", answers->skip_rows},
                                    {"keep_footer", "false"},
                                    {"decimal_mark", answers->decimal_mark},
                                    {"date_order", answers->date_order},
                                    {"first_year", "1950"},
                                    {"trim", "false"}};
    for (size_t index = 0; index < WEIR_COUNT(pairs); index++)
        if (strcmp(pairs[index][0], key) == 0)
            return pairs[index][1];
    return NULL;
}

/* No encoding is safe for all bytes, so that one is always answered truly. */
static const char *answer_to(struct trial *trial, const struct weir_proposed_setting *question)
{
    const char *truth = true_answer(&trial->table.answers, question->key), *first = question->values[0];
    assert_non_null(truth);
    if (!trial->takes_first || strcmp(question->key, "encoding") == 0)
        return truth;
    if (!*first && strcmp(question->key, "keep_footer") == 0)
        return truth; /* or else the run would only stop */
    if (*first && strcmp(first, truth) != 0) {
        trial->is_missplit |= strcmp(question->key, "delimiter") == 0 || strcmp(question->key, "escape") == 0;
        trial->is_misplaced = true;
    }
    return weir_arena_text(&trial->arena, first);
}

/* Gives whether there was a question. */
static bool answer_next(struct trial *trial, struct edit_context *edit)
{
    const struct weir_component *source = edit->plan->flows[0].components;
    struct weir_proposal proposal;
    const char *key = NULL, *answer = "";
    propose_for_source(edit, source, &proposal);
    WEIR_EACH (setting, proposal.settings, proposal.setting_count)
        if (setting->is_open && !*answer)
            answer = answer_to(trial, (key = setting->key, setting));
    weir_proposal_free(&proposal);
    assert_true(!*answer || choose_reading(edit, source, key, answer));
    return *answer;
}

/* Gives the first problem of the check, or NULL. */
static const char *design(struct trial *trial, struct tally *tally)
{
    struct weir_error error = {0};
    struct weir_label name, out;
    struct workspace *workspace = workspace_create(trial->fixture->host, NULL, "flow.yaml", NULL, &error);
    struct edit_context edit = {.project = workspace->project,
                                .plan = workspace->plan,
                                .flow = "main",
                                .arena = &trial->arena,
                                .error = &error};
    assert_true((edit.plan->flow_count || weir_edit_add_flow(edit.project, "main", &error)) &&
                add_file_source(&edit, trial->table.path, NULL, &name));
    for (bool asked = true; asked; tally->questions += asked) {
        assert_true(workspace_commit(workspace, "", "main", ""));
        edit.plan = workspace->plan;
        asked = answer_next(trial, &edit);
    }
    const char *problem =
        edit.plan->problem_count ? weir_arena_text(&trial->arena, edit.plan->problems->message) : NULL;
    const struct weir_node *columns = weir_node_get(edit.plan->flows[0].components->node, "columns");
    trial->is_missplit |= trial->is_misplaced && (!columns || columns->count != trial->table.columns);
    assert_true(weir_edit_add_component(edit.project, "main", "csv_destination", NULL, NULL, &out, &error) &&
                weir_edit_wire(edit.project, "main", name.text, out.text, NULL, &error) &&
                weir_edit_set_property_text(edit.project, "main", out.text, "path", "out.csv", &error));
    trial->project = weir_arena_text(&trial->arena, weir_project_text(edit.project));
    workspace_free(workspace);
    return problem;
}

/* Cuts the written file into its fields, in place. */
static size_t split_fields(char *text, const char ***fields, struct weir_arena *arena)
{
    size_t count = 0;
    for (char *to = text; *text; text++) {
        assert_true(WEIR_ARENA_EXTEND(arena, *fields, count));
        (*fields)[count++] = to;
        for (bool is_inside = false; is_inside || (*text != ',' && *text != '\n'); text++) {
            if (*text == '"' && !(is_inside && text[1] == '"'))
                is_inside = !is_inside;
            else
                *to++ = *(text += *text == '"');
        }
        *to++ = '\0';
    }
    return count;
}

/* Zeros at the end of a fraction do not count, and the first may lack the other's zero offset. */
static bool is_same_value(const char *one, const char *other)
{
    size_t same = 0;
    while (one[same] && one[same] == other[same])
        same++;
    const char *rest = one[same] ? one + same : other + same;
    if (!*rest || (one[same] && other[same]))
        return !*rest;
    if (strcmp(other + same, "+00:00") == 0)
        return true;
    return (*rest == '.' || memchr(one, '.', same)) && !rest[strspn(rest, ".0")];
}

static void compare_rows(struct trial *trial, struct tally *tally)
{
    const struct spelled_table *table = &trial->table;
    const char **fields = NULL;
    size_t count = split_fields((char *)read_file(trial->fixture, "out.csv"), &fields, &trial->arena);
    size_t lines = count / table->columns;
    /* A first row of nothing but words cannot be told from a header, and is copied as one. */
    bool is_header_a_row = !table->has_header && lines == table->rows;
    if (count % table->columns ||
        !(is_header_a_row || lines == table->rows + 1 || (trial->is_misplaced && lines > table->rows)))
        fail_msg("table %d: %zu fields for %zu rows under\n%s", (int)trial->number, count, table->rows, trial->project);
    fields += (lines - table->rows) * table->columns;
    for (size_t index = is_header_a_row * table->columns; index < table->rows * table->columns; index++) {
        const struct spelled_cell *cell = &table->cells[index];
        if (strcmp(fields[index], cell->text) == 0)
            continue;
        tally->retyped_cells++;
        const char *meaning = cell->meaning ? cell->meaning : cell->text;
        /* In a text column, a workbook's number is spelled with the source's decimal mark. */
        char *comma = cell->stored ? strchr(fields[index], ',') : NULL;
        if (comma)
            *comma = '.';
        if (!is_same_value(fields[index], meaning))
            fail_msg("table %d, row %zu, column %zu: %s became %s under\n%s", (int)trial->number,
                     index / table->columns + 1, index % table->columns + 1, cell->text, fields[index], trial->project);
    }
}

static void try_copy(struct trial *trial, struct tally *tally)
{
    trial->is_misplaced = trial->is_missplit = false;
    const char *problem = design(trial, tally);
    if (problem && !trial->is_misplaced)
        fail_msg("table %d: %s under\n%s", (int)trial->number, problem, trial->project);
    struct run_result result = run_project(trial->fixture, trial->project, NULL);
    if (result.outcome == WEIR_SUCCEEDED && !trial->is_missplit) {
        compare_rows(trial, tally);
        tally->copies++;
    } else if (result.outcome != WEIR_SUCCEEDED) {
        /* All of a short file is in the sample, so nothing in it comes as a surprise. */
        if (trial->table.rows < SAMPLED_ROWS && !trial->is_misplaced)
            fail_msg("table %d: %s under\n%s", (int)trial->number, result.messages, trial->project);
        tally->refusals++;
        tally->guarded += strstr(result.messages, "strict_types") != NULL;
    }
}

static uint64_t number_from(const char *variable, uint64_t fallback)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : fallback;
}

static void a_copy_has_the_same_values_or_stops(void **state)
{
    struct tally tally = {0};
    uint64_t first = number_from("WEIR_SEED", 1), tables = number_from("WEIR_ROUNDS", TABLES);
    for (uint64_t number = first; number < first + tables; number++) {
        struct trial trial = {.fixture = *state, .number = number};
        uint64_t seed = number;
        trial.arena.memory = trial.fixture->memory;
        trial.table = make_spelled_table(&seed, &trial.arena);
        (trial.table.is_workbook ? write_spelled_workbook : write_spelled_text)(&trial.table, &seed, trial.fixture);
        try_copy(&trial, &tally);
        trial.takes_first = true;
        try_copy(&trial, &tally);
        weir_arena_clear(&trial.arena);
        weir_arena_clear(&trial.fixture->arena);
    }
    print_message("%zu copies, %zu refusals (%zu by strict_types), %zu answers, %zu cells in another spelling\n",
                  tally.copies, tally.refusals, tally.guarded, tally.questions, tally.retyped_cells);
    /* Refusing everything, or leaving it all as text, would also keep the values. */
    assert_true(tally.copies > 3 * tally.refusals && tally.guarded >= tables / 50);
    assert_true(tally.questions > tables / 2 && tally.retyped_cells > 100 * tables);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(a_copy_has_the_same_values_or_stops)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

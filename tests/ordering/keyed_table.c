#include "ordering/keyed_table.h"

#include "weir/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PICK(seed, array) (array)[random_below(seed, WEIR_COUNT(array))]

static const char *const type_names[KEY_KIND_COUNT] = {"int",  "int", "\"decimal(38,2)\"", "float", "text",
                                                       "text", "text"};

struct trial trial_begin(struct fixture *fixture, uint64_t seed, unsigned max_ranks)
{
    static const unsigned buffer_rows[] = {1, 2, 7, 60, 500, 10000};
    static const uint64_t budgets[] = {1, 100000, 1000000, 0};
    struct trial trial = {
        .fixture = fixture, .seed = seed, .components.memory = fixture->memory, .expected.memory = fixture->memory};
    for (size_t key = 0; key < KEY_COUNT; key++) {
        trial.keys[key].kind = (enum key_kind)random_below(&trial.seed, KEY_KIND_COUNT);
        trial.keys[key].ranks = 1 + (unsigned)random_below(&trial.seed, random_below(&trial.seed, 2) ? max_ranks : 4);
        trial.keys[key].descending = random_below(&trial.seed, 3) == 0;
    }
    trial.buffer_rows = PICK(&trial.seed, buffer_rows);
    trial.options.threads = 1 + (unsigned)random_below(&trial.seed, 4);
    trial.options.memory_budget = PICK(&trial.seed, budgets);
    trial.options.scheduler = random_below(&trial.seed, 4) ? WEIR_SCHEDULER_WEIR : WEIR_SCHEDULER_SSIS;
    return trial;
}

/* The word with that index among all words of up to seven letters a to c, in order: "", a, aa, aaa and so on. */
static void spell_word(unsigned index, char *word)
{
    for (unsigned below = 1093; index; below /= 3) {
        index--;
        *word++ = (char)('a' + index / below);
        index %= below;
    }
    *word = '\0';
}

static const char *text_key(struct trial *trial, enum key_kind kind, unsigned rank)
{
    struct weir_arena *arena = &trial->fixture->arena;
    char word[8];
    spell_word(rank - 1, word);
    if (kind == PREFIXED_TEXT)
        return weir_arena_format(arena, "%s/%s", rank > 2 ? "https://example.com/a/long/way/down" : "h", word);
    if (kind == TEXT)
        return *word ? weir_arena_text(arena, word) : "\"\"";
    for (char *letter = word; *letter; letter++)
        *letter = (char)(random_below(&trial->seed, 2) ? *letter : *letter - 'a' + 'A');
    return weir_arena_format(arena, "%s%s%.*s", random_below(&trial->seed, 2) ? "é" : "É", word,
                             (int)random_below(&trial->seed, 3), "  ");
}

static const char *key_text(struct trial *trial, const struct key_shape *shape, unsigned rank)
{
    struct weir_arena *arena = &trial->fixture->arena;
    int64_t half = shape->ranks / 2 + 1, signed_rank = (int64_t)rank - half;
    if (rank == NULL_RANK)
        return "";
    switch (shape->kind) {
    case SMALL_INT:
        return weir_arena_format(arena, "%" PRId64, signed_rank * signed_rank * signed_rank);
    case SPREAD_INT:
        return weir_arena_format(arena, "%" PRId64, rank == 1 ? INT64_MIN : signed_rank * (INT64_MAX / half));
    case WIDE_DECIMAL:
        return weir_arena_format(arena, "%" PRId64 "%s.25", signed_rank,
                                 llabs(signed_rank) > 1 ? "000000000000000000000000" : "");
    case REAL:
        return weir_arena_format(arena, "%" PRId64 ".5", signed_rank);
    default:
        return text_key(trial, shape->kind, rank);
    }
}

struct keyed_table make_table(struct trial *trial, size_t rows)
{
    struct keyed_table table = {WEIR_ARENA_NEW(&trial->fixture->arena, struct keyed_row, rows), rows};
    WEIR_EACH (row, table.rows, rows) {
        for (size_t key = 0; key < KEY_COUNT; key++) {
            row->ranks[key] = (unsigned)random_below(&trial->seed, trial->keys[key].ranks + 1);
            row->place[key] = trial->keys[key].descending ? -(int)row->ranks[key] : (int)row->ranks[key];
            row->keys[key] = key_text(trial, &trial->keys[key], row->ranks[key]);
        }
        row->number = trial->rows_made++;
        int width = (int)random_below(&trial->seed, random_below(&trial->seed, 300) ? 30 : 20000);
        row->rest = weir_arena_format(&trial->fixture->arena, "%0*zu", width, row->number);
    }
    return table;
}

int compare_keys(const struct keyed_row *left, const struct keyed_row *right, size_t key_count)
{
    for (size_t key = 0; key < key_count; key++)
        if (left->place[key] != right->place[key])
            return left->place[key] - right->place[key];
    return 0;
}

static int compare_rows(const void *left, const void *right, void *key_count)
{
    const struct keyed_row *first = left, *second = right;
    int order = compare_keys(first, second, *(size_t *)key_count);
    return order ? order : (first->number > second->number) - (first->number < second->number);
}

void sort_table(struct keyed_table table, size_t key_count)
{
    qsort_r(table.rows, table.count, sizeof *table.rows, compare_rows, &key_count);
    size_t first_number = SIZE_MAX;
    for (size_t row = 0; row < table.count; row++)
        first_number = MIN(first_number, table.rows[row].number);
    for (size_t row = 0; row < table.count; row++)
        table.rows[row].number = first_number + row;
}

const char *key_rules(const struct trial *trial, size_t key)
{
    return trial->keys[key].kind == LOOSE_TEXT ? " nocase nopad" : "";
}

static void add_row(struct weir_text *text, const struct keyed_row *row)
{
    weir_text_format(text, "%s,%s,%s\n", row->keys[0], row->keys[1], row->rest);
}

void add_source(struct trial *trial, const char *name, const char *rest, struct keyed_table table, size_t ordered_keys)
{
    struct weir_text file = {.memory = trial->fixture->memory}, *yaml = &trial->components;
    weir_text_format(&file, "k0,k1,%s\n", rest);
    for (size_t row = 0; row < table.count; row++)
        add_row(&file, &table.rows[row]);
    write_file(weir_arena_format(&trial->fixture->arena, "%s.csv", name), weir_text_string(&file));
    weir_text_free(&file);
    weir_text_format(yaml, "      %s: {type: csv_source, path: %s.csv, columns: {k0: %s, k1: %s}", name, name,
                     type_names[trial->keys[0].kind], type_names[trial->keys[1].kind]);
    for (size_t key = 0; key < ordered_keys; key++)
        weir_text_format(yaml, "%sk%zu: %s%zu%s", key ? ", " : ", is_sorted: true, sort_key_position: {", key,
                         trial->keys[key].descending ? "-" : "", key + 1, key_rules(trial, key));
    weir_text_add(yaml, ordered_keys ? "}}\n" : "}\n");
}

void expect_row(struct trial *trial, const struct keyed_row *row)
{
    add_row(&trial->expected, row);
}

struct run_result trial_finish(struct trial *trial)
{
    struct fixture *fixture = trial->fixture;
    const char *expected = weir_text_finish(&trial->expected, &fixture->arena);
    const char *yaml = weir_arena_format(&fixture->arena,
                                         "weir: 1\nflows:\n  main:\n    buffer_rows: %u\n    components:\n%s"
                                         "      out: {type: csv_destination, input: result, path: out.csv}\n",
                                         trial->buffer_rows, weir_text_finish(&trial->components, &fixture->arena));
    struct run_result result = run_successfully(fixture, yaml, &trial->options);
    const char *rows = strchr(read_file(fixture, "out.csv"), '\n') + 1;
    size_t same = 0, line = 0;
    for (; rows[same] && rows[same] == expected[same]; same++)
        line = rows[same] == '\n' ? same + 1 : line;
    if (rows[same] != expected[same])
        fail_msg("%s\nwith %u threads and a budget of %" PRIu64 " gave:\n%.200s\nin place of:\n%.200s", yaml,
                 trial->options.threads, trial->options.memory_budget, rows + line, expected + line);
    return result;
}

/* Times the real designer on a pseudo-terminal: opening a flow of 500 components and 1,000 columns, answering keys with
 * the preview on, previewing the file given as its argument (or a generated one), and idling. A time runs from the key
 * to the text that shows its effect. */
#include "screen/emulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CHAINS = 50, CHAIN_LENGTH = 10, COLUMNS = 1000, TRIALS = 21, GENERATED_ROWS = 1000000 };

struct timing {
    double wall, cpu; /* the CPU's is the designer's, on all its threads */
};

static char *large_file;

static double milliseconds_now(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare_times(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static struct timing time_since(const struct emulator *emulator, struct timing start)
{
    clockid_t clock;
    assert_int_equal(clock_getcpuclockid(emulator->child, &clock), 0);
    return (struct timing){milliseconds_now(CLOCK_MONOTONIC) - start.wall, milliseconds_now(clock) - start.cpu};
}

static void report(const char *what, const struct timing times[TRIALS])
{
    double wall[TRIALS], cpu[TRIALS];
    for (size_t i = 0; i < TRIALS; i++) {
        wall[i] = times[i].wall;
        cpu[i] = times[i].cpu;
    }
    qsort(wall, TRIALS, sizeof *wall, compare_times);
    qsort(cpu, TRIALS, sizeof *cpu, compare_times);
    printf("%-28s median %6.1f ms   worst %6.1f ms   median CPU %6.1f ms\n", what, wall[TRIALS / 2], wall[TRIALS - 1],
           cpu[TRIALS / 2]);
}

/* Chains of steps from a source, where each chain but the first also takes rows from the one before. */
static void write_large_flow(struct fixture *fixture)
{
    struct weir_text text = {.memory = fixture->memory};
    weir_text_add(&text, "weir: 1\nflows:\n  main:\n    components:\n");
    for (int chain = 0; chain < CHAINS; chain++) {
        weir_text_format(&text, "      c%d_0: {type: csv_source, path: in.csv, columns: {Id: int}}\n", chain);
        for (int step = 1; step < CHAIN_LENGTH; step++) {
            weir_text_format(&text, "      c%d_%d: ", chain, step);
            if (step == CHAIN_LENGTH / 2 && chain)
                weir_text_format(&text, "{type: union_all, inputs: [c%d_%d, c%d_2]}\n", chain, step - 1, chain - 1);
            else
                weir_text_format(&text, "{type: derived_column, input: c%d_%d, columns: {Id: Id + 1}}\n", chain,
                                 step - 1);
        }
    }
    const char *output;
    assert_int_equal(run_shell(fixture, &output,
                               "(echo Id,$(seq -s, -f 'c%%g' 2 %d); yes $(seq -s, %d) | head -2000) > in.csv", COLUMNS,
                               COLUMNS),
                     0);
    write_file("large.yaml", weir_text_finish(&text, &fixture->arena));
}

static bool is_settled(struct emulator *emulator, const char *loading)
{
    return !emulator_shows(emulator, loading) && !emulator_shows(emulator, "so far");
}

/* The preview has come before the key is pressed, so that the CPU's time is that of the key. */
static struct timing time_key(struct emulator *emulator, uint32_t key, const char *effect)
{
    assert_true(emulator_await(emulator, is_settled, "loading…"));
    assert_false(emulator_shows(emulator, effect));
    struct timing start = time_since(emulator, (struct timing){0});
    emulator_press(emulator, key);
    assert_true(emulator_await(emulator, emulator_shows, effect));
    struct timing time = time_since(emulator, start);
    while (emulator_read(emulator, 5))
        continue;
    return time;
}

static void time_pair(struct emulator *emulator, const char *what, uint32_t key, const char *effect, uint32_t way_back,
                      const char *back_effect)
{
    struct timing times[TRIALS];
    for (size_t i = 0; i < TRIALS; i++) {
        times[i] = time_key(emulator, key, effect);
        time_key(emulator, way_back, back_effect);
    }
    report(what, times);
}

static void measure_idling(struct emulator *emulator)
{
    sleep(1);
    struct timing start = time_since(emulator, (struct timing){0});
    sleep(1);
    printf("%-28s %.3f ms of CPU in a second\n", "idle", time_since(emulator, start).cpu);
}

static void large_flow(void **state)
{
    struct emulator emulator = {0};
    struct timing times[TRIALS];
    write_large_flow(*state);
    for (size_t i = 0; i < TRIALS; i++) {
        emulator_stop(&emulator);
        struct timing start = {.wall = milliseconds_now(CLOCK_MONOTONIC)};
        emulator_start(&emulator, *state, 160, 50, "weir large.yaml");
        assert_true(emulator_await(&emulator, emulator_shows, "q quit"));
        times[i] = time_since(&emulator, start);
    }
    report("open 500 components", times);
    time_pair(&emulator, "select the next box", 'j', "c0_1 · Derived", 'k', "c0_0 · CSV");
    time_pair(&emulator, "open the form", 'e', "Advanced", 'q', "a add");
    time_pair(&emulator, "move a box", 'L', "\n Moved", 'u', "Undone");
    time_pair(&emulator, "duplicate a component", 'D', "\n Added", 'u', "Undone");
    time_pair(&emulator, "go to the rows", 'p', "column 1 of", PRESS_ESCAPE, "w wire");
    time_key(&emulator, 'p', "column 1 of");
    time_pair(&emulator, "go to the next column", 'l', "column 2 of", 'h', "column 1 of");
    time_pair(&emulator, "sort the rows", ']', "add to flow", 'u', "more  c count");
    measure_idling(&emulator);
    emulator_stop(&emulator);
}

static void large_preview(void **state)
{
    struct fixture *fixture = *state;
    struct emulator emulator;
    const char *output;
    if (large_file)
        assert_int_equal(symlink(large_file, "large.csv"), 0);
    else
        assert_int_equal(run_shell(fixture, &output, "(echo Id; seq %d) > large.csv", GENERATED_ROWS), 0);
    emulator_start(&emulator, fixture, 160, 50, "weir large.csv");
    assert_true(emulator_await(&emulator, emulator_shows, "q quit"));
    time_pair(&emulator, "preview", 'p', "column 1 of", 'q', "a add");
    emulator_stop(&emulator);
}

int main(int count, char **arguments)
{
    large_file = count > 1 ? realpath(arguments[1], NULL) : NULL;
    const struct CMUnitTest tests[] = {FIXTURE_TEST(large_flow), FIXTURE_TEST(large_preview)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(large_file);
    return failures;
}

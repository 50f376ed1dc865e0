/* cmocka, and what most tests need beside it. These helpers fail the test themselves when something goes wrong. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/host.h"
#include "weir/run.h"

/* A test's own host and empty folder, which is the working directory while it runs. */
struct fixture {
    struct weir_host *host;
    struct weir_memory *memory;
    struct weir_arena arena;
    char folder[256];
};

int fixture_set_up(void **state);
/* Removes the folder, and fails if any block or file of the host was left open. */
int fixture_tear_down(void **state);
#define FIXTURE_TEST(function) cmocka_unit_test_setup_teardown(function, fixture_set_up, fixture_tear_down)

void fixture_empty_folder(struct fixture *fixture);
void write_bytes(const char *path, const char *bytes, size_t length);
void write_file(const char *path, const char *text);
/* The text lives in the fixture's arena. */
const char *read_file(struct fixture *fixture, const char *path);
void assert_contains(const char *text, const char *part);

struct run_result {
    enum weir_outcome outcome;
    const char *messages;         /* notes, then the problems or the error, a line each */
    struct weir_snapshot *gauges; /* of the last flow begun, or NULL; lives in the fixture's arena */
};

/* Runs project text as if it were flow.yaml in the fixture's folder. `options` may be NULL. */
struct run_result run_project(struct fixture *fixture, const char *yaml, const struct weir_run_options *options);
/* The same, and fails the test unless the run succeeds. */
struct run_result run_successfully(struct fixture *fixture, const char *yaml, const struct weir_run_options *options);
const struct weir_component_gauge *gauge_of(const struct run_result *result, const char *component);

/* Runs a shell command, with the built weir first on the PATH. Gives its exit status, and both streams as one. */
int run_shell(struct fixture *fixture, const char **output, const char *format, ...) WEIR_PRINTF(3, 4);

/* A seeded generator, for property tests: a number below `bound`. */
uint64_t random_below(uint64_t *seed, uint64_t bound);

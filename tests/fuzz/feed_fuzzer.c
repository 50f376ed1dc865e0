/* The first byte picks a source of JSON, XML or records; the rest is its file. It gets a proposal or a refusal, and its
 * rows and errors do not depend on the size of the buffers. */
#include "support/testing.h"
#include "weir/propose.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const sources[] = {
    "type: json_source",
    "type: json_source, columns: {a: int, b: text}, paths: {c: /c/*/a, d: /c/0, e: /d/a}, expand: /c, index_column: i",
    "type: json_source, rows: /r, columns: {a: float, b: text}, strict_columns: true, decimal_mark: comma",
    "type: xml_source, rows: a/r",
    "type: xml_source, rows: a/r, columns: {a: int}, paths: {b: ../b, c: c/@a, d: 'd[2]', e: .}, expand: c",
    "type: record_source, records: {output: 'D, a 2, b 1', t: 'T, n 1'}, trailer: t, count_column: n",
    "type: record_source, records: {h: 'H, c', output: 'D, a, b'}, delimiter: comma, carry: c, columns: {a: int}",
};

static const char *outcome_of(struct fixture *fixture, const char *source, unsigned buffer_rows)
{
    struct run_result result = run_project(
        fixture,
        weir_format(&fixture->arena,
                    "weir: 1\nflows: {f: {buffer_rows: %u, components: {a: {path: a, on_error: redirect, %s}, "
                    "b: {type: json_destination, input: a.output, path: b}, c: {type: json_destination, input: "
                    "a.error, path: c}}}}",
                    buffer_rows, source),
        &(struct weir_run_options){.threads = 1});
    return result.outcome != WEIR_SUCCEEDED
               ? result.messages
               : weir_format(&fixture->arena, "%s%s", read_file(fixture, "b"), read_file(fixture, "c"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    void *state;
    char folder[PATH_MAX]; /* libFuzzer's own paths start from here */
    if (size == 0 || !getcwd(folder, sizeof folder) || fixture_set_up(&state) != 0)
        return 0;
    struct fixture *fixture = state;
    struct weir_proposal proposal;
    write_bytes("a", (const char *)data + 1, size - 1);
    if (weir_propose(fixture->host, "a", NULL, NULL, &proposal, &(struct weir_error){0}))
        weir_proposal_free(&proposal);
    const char *source = sources[data[0] % WEIR_COUNT(sources)];
    const char *whole = outcome_of(fixture, source, 10000), *cut = outcome_of(fixture, source, 1);
    if (strcmp(whole, cut) != 0) {
        fprintf(stderr, "%s\ndiffers from\n%s\n", whole, cut);
        abort();
    }
    if (fixture_tear_down(&state) != 0 || chdir(folder) != 0)
        abort();
    return 0;
}

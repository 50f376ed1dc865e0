/* Fails the first allocation, then the second, and so on until a run meets no fault; and then the same for file calls.
 * Each run must give the right output or an error, leave each file old or complete, and leak nothing.
 *
 * It sweeps the samples and the projects beside it, which together have every component that can run. One thread works,
 * so that the count is the same each time. Each project is swept again under a budget that makes it spill, there at
 * every 7th allocation and every 2nd file call. */
#include "flows/samples.h"
#include "support/folder.h"

#include "weir/edit.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

/* Sanitizers make each run far slower, so there the sweep takes only every so many operations. */
#ifdef WEIR_SANITIZED
enum { STRIDE = 23 };
#else
enum { STRIDE = 1 };
#endif

#define OTHER_COMPONENTS WEIR_SOURCE_DIR "/tests/flows/other_components.yaml"

enum { SAMPLE_ROWS = 60 };

struct sweep {
    struct fixture *fixture;
    const char *yaml;
    struct weir_run_options options;
    const char *complete; /* the folder after a clean run */
    const char *allowed;  /* its files before that, and after each flow */
};

static void remove_outputs(void)
{
    glob_t outputs = {0};
    glob("out-*", 0, NULL, &outputs);
    for (size_t i = 0; i < outputs.gl_pathc; i++)
        unlink(outputs.gl_pathv[i]);
    globfree(&outputs);
}

static void learn_states(struct sweep *sweep)
{
    struct fixture *fixture = sweep->fixture;
    struct weir_error error;
    struct weir_project *project = weir_project_from_text(fixture->host, "flow.yaml", sweep->yaml, &error);
    const struct weir_node *flows = weir_node_get(weir_project_root(project), "flows");
    const char **names = WEIR_ARENA_NEW(&fixture->arena, const char *, flows->count);
    sweep->allowed = folder_digest(fixture);
    for (size_t count = 1; count <= flows->count; count++) {
        names[count - 1] = flows->items[count - 1].key;
        struct weir_run_options options = sweep->options;
        options.check = (struct weir_check_options){.flows = names, .flow_count = count};
        run_successfully(fixture, sweep->yaml, &options);
        sweep->complete = folder_digest(fixture);
        sweep->allowed = weir_arena_format(&fixture->arena, "%s%s", sweep->allowed, sweep->complete);
        remove_outputs();
    }
    weir_project_free(project);
}

static bool run_quietly(const struct sweep *sweep)
{
    struct weir_error error = {0};
    struct weir_project *project = weir_project_from_text(sweep->fixture->host, "flow.yaml", sweep->yaml, &error);
    struct weir_run *run = project ? weir_run_start(project, &sweep->options, &error) : NULL;
    bool succeeded = run && weir_run_wait(run, -1) == WEIR_SUCCEEDED;
    if (run && weir_run_refusal(run))
        assert_true(weir_run_refusal(run)->problem_count > 0);
    weir_run_free(run);
    weir_project_free(project);
    return succeeded;
}

/* Returns whether the fault struck. */
static bool run_with_fault(const struct sweep *sweep, struct fault_plan *faults, uint64_t operation)
{
    struct fixture *fixture = sweep->fixture;
    size_t used = memory_used(fixture->memory);
    *faults = (struct fault_plan){.fail_at = operation, .lasting = operation % 3 == 0};
    bool succeeded = run_quietly(sweep), struck = faults->operations >= operation;
    faults->fail_at = 0;
    if (memory_used(fixture->memory) != used || fixture->host->open_files)
        fail_msg("a leak after a fault at operation %d", (int)operation);
    /* Any run of the project recovers a commit that was cut short. */
    if (access(".flow.yaml.weir", F_OK) == 0)
        run_successfully(fixture, "weir: 1\nflows: {main: {components: {a: {type: row_generator, rows: 1}}}}", NULL);
    char *files = weir_arena_text(&fixture->arena, folder_digest(fixture));
    if (succeeded ? strcmp(files, sweep->complete) != 0 : !struck)
        fail_msg("a wrong result after a fault at operation %d", (int)operation);
    for (const char *file; (file = strsep(&files, "\n"));)
        if (!strstr(sweep->allowed, file))
            fail_msg("%s is neither old nor complete after a fault at operation %d", file, (int)operation);
    remove_outputs();
    return struck;
}

static void sweep_sample(struct fixture *fixture, const char *name)
{
    struct sweep sweep = {.fixture = fixture,
                          .yaml = sample_scaled_down(fixture, name, SAMPLE_ROWS),
                          .options = {.threads = 1, .temp_dir = "."}};
    /* The small budget makes it spill. */
    for (const size_t *budget = (const size_t[]){64 * MEGABYTE, KILOBYTE, 0}; *budget; budget++) {
        sweep.options.memory_budget = *budget;
        learn_states(&sweep);
        uint64_t stride = *budget == KILOBYTE ? 7 * STRIDE : STRIDE;
        for (uint64_t operation = 1; run_with_fault(&sweep, &fixture->host->memory_faults, operation);)
            operation += stride;
        for (uint64_t operation = 1; run_with_fault(&sweep, &fixture->host->file_faults, operation);)
            operation += 1 + stride / 7;
    }
}

static void every_sample_survives_a_fault_at_any_point(void **state)
{
    for_each_sample(*state, sweep_sample);
}

static void the_other_components_survive_a_fault_at_any_point(void **state)
{
    assert_int_equal(run_shell(*state, NULL, "cp '" OTHER_COMPONENTS "' flow.yaml"), 0);
    sweep_sample(*state, "flow.yaml");
}

#ifdef HAS_PARQUET
static void parquet_survives_a_fault_at_any_point(void **state)
{
    assert_int_equal(run_shell(*state, NULL, "cp '" WEIR_SOURCE_DIR "/tests/flows/parquet.yaml' flow.yaml"), 0);
    sweep_sample(*state, "flow.yaml");
}
#endif

static void the_sweep_has_every_component(void **state)
{
    const struct weir_component_type *type;
    for (size_t i = 0; (type = weir_component_type_at(i)); i++)
        if (strcmp(type->name, "placeholder") != 0 && !weir_starts_with(type->name, "part_") &&
            run_shell(*state, NULL,
                      "grep -qw 'type: %s' '" WEIR_SOURCE_DIR "'/samples/*.yaml '" WEIR_SOURCE_DIR
                      "'/tests/flows/*.yaml",
                      type->name) != 0)
            fail_msg("add a %s to a sample, or to " OTHER_COMPONENTS, type->name);
}

static bool edit_and_save(struct weir_host *host)
{
    struct weir_error error = {0};
    struct weir_project *project = weir_project_load(host, "flow.yaml", &error);
    bool saved = project && weir_edit_rename_component(project, "main", "a", "b", &error) &&
                 weir_project_save(project, NULL, &error);
    weir_project_free(project);
    return saved;
}

static void a_save_leaves_the_old_file_or_the_new_one(void **state)
{
    struct fixture *fixture = *state;
    const char *old = "weir: 1 # kept\nflows:\n  main:\n    components:\n      a: {type: row_generator}\n";
    const char *renamed = "weir: 1 # kept\nflows:\n  main:\n    components:\n      b: {type: row_generator}\n";
    struct fault_plan *plans[] = {&fixture->host->memory_faults, &fixture->host->file_faults};
    for (size_t plan = 0; plan < WEIR_COUNT(plans); plan++) {
        bool struck = true;
        for (uint64_t operation = 1; struck; operation++) {
            write_file("flow.yaml", old);
            *plans[plan] = (struct fault_plan){.fail_at = operation};
            bool saved = edit_and_save(fixture->host);
            struck = plans[plan]->operations >= operation;
            plans[plan]->fail_at = 0;
            assert_true(saved || struck);
            assert_string_equal(read_file(fixture, "flow.yaml"), saved ? renamed : old);
            assert_null(strstr(folder_digest(fixture), ".weir"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_sample_survives_a_fault_at_any_point),
        FIXTURE_TEST(the_other_components_survive_a_fault_at_any_point),
#ifdef HAS_PARQUET
        FIXTURE_TEST(parquet_survives_a_fault_at_any_point),
#endif
        FIXTURE_TEST(the_sweep_has_every_component),
        FIXTURE_TEST(a_save_leaves_the_old_file_or_the_new_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

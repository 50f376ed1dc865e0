#include "flows/samples.h"

#include "base/file.h"
#include "weir/edit.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* Lookups count on all the rows of such a table. */
enum { SMALL_TABLE_ROWS = 1000 };

void for_each_sample(struct fixture *fixture, void (*visit)(struct fixture *fixture, const char *name))
{
    glob_t samples;
    assert_int_equal(glob(WEIR_SOURCE_DIR "/samples/*.yaml", 0, NULL, &samples), 0);
    for (char **path = samples.gl_pathv; *path; path++) {
        print_message("%s\n", weir_path_base_name(*path));
        fixture_empty_folder(fixture);
        assert_int_equal(run_shell(fixture, NULL, "cp -R '%s' '" WEIR_SOURCE_DIR "/samples/data' .", *path), 0);
        visit(fixture, weir_path_base_name(*path));
    }
    globfree(&samples);
}

const char *sample_scaled_down(struct fixture *fixture, const char *name, long max_rows)
{
    struct weir_error error;
    struct weir_project *project = weir_project_load(fixture->host, name, &error);
    assert_non_null(project);
    struct weir_plan *plan = weir_plan_check(project, NULL);
    WEIR_EACH (flow, plan->flows, plan->flow_count) {
        WEIR_EACH (each, flow->components, flow->component_count) {
            const char *rows = weir_node_text(each->node, "rows");
            if (rows && strcmp(each->type->name, "row_generator") == 0 &&
                strtol(rows, NULL, 10) > MAX(max_rows, SMALL_TABLE_ROWS))
                assert_true(weir_edit_set_property_text(project, flow->name, each->name, "rows",
                                                        weir_label_format("%ld", max_rows).text, &error));
        }
    }
    const char *text = weir_arena_text(&fixture->arena, weir_project_text(project));
    weir_plan_free(plan);
    weir_project_free(project);
    return text;
}

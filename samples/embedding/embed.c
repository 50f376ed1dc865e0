/* Builds a flow and runs it, from C:
 *
 *   cc embed.c $(pkg-config --cflags --libs weir) -o embed && ./embed in.csv Name out.csv
 */
#include <stdio.h>
#include <weir/weir.h>

static bool add(struct weir_project *project, const char *type, const char *input, const char *key, const char *value,
                struct weir_error *error)
{
    return weir_edit_add_component(project, "main", type, type, NULL, NULL, error) &&
           weir_edit_set_property_text(project, "main", type, key, value, error) &&
           (!input || weir_edit_wire(project, "main", input, type, NULL, error));
}

static bool run_flow(const struct weir_project *project, struct weir_error *error)
{
    struct weir_run *run = weir_run_start(project, &(struct weir_run_options){.memory_budget = 256 << 20}, error);
    if (!run)
        return false;
    enum weir_outcome outcome = weir_run_wait(run, -1);
    struct weir_snapshot *gauges = weir_run_snapshot(run, 0);
    if (outcome != WEIR_SUCCEEDED)
        *error = *weir_run_error(run);
    else if (gauges)
        printf("sorted %s rows\n", weir_count_label(weir_snapshot_totals(gauges).rows_written).text);
    weir_snapshot_free(gauges);
    weir_run_free(run);
    return outcome == WEIR_SUCCEEDED;
}

int main(int count, char **words)
{
    if (count != 4) {
        fputs("usage: embed IN.csv COLUMN OUT.csv\n", stderr);
        return 2;
    }
    struct weir_error error = {0};
    struct weir_host *host = weir_host_create();
    struct weir_project *project = host ? weir_project_from_text(host, "embed.yaml", "weir: 1\n", &error) : NULL;
    bool done = project && weir_edit_add_flow(project, "main", &error) &&
                add(project, "csv_source", NULL, "path", words[1], &error) &&
                add(project, "sort", "csv_source", "keys", words[2], &error) &&
                add(project, "csv_destination", "sort", "path", words[3], &error) && run_flow(project, &error);
    if (!done)
        fprintf(stderr, "%s\n", weir_error_text(&error));
    weir_project_free(project);
    weir_host_destroy(host);
    return !done;
}

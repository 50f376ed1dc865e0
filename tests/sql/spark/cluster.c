/* Flows on a real standalone cluster: a master and two workers on loopback. `scripts/test spark` runs this.
 * Starting Spark is slow, so most of the cases share one flow. */
#include "sql/typed_flows.h"
#include "support/folder.h"
#include "support/random_expression.h"
#include "weir/sql.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FORMAT(...) weir_arena_format(&fixture->arena, __VA_ARGS__)

enum { DAEMONS = 3, EXPRESSIONS = 400 };

static struct {
    void *fixture;
    char master[64];
    pid_t daemons[DAEMONS];
} cluster;

static int free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, length), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &length), 0);
    close(listener);
    return ntohs(address.sin_port);
}

/* It dies with the test program. */
static pid_t start_daemon(const char *command)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    return child;
}

static int start_cluster(void **state)
{
    (void)state;
    fixture_set_up(&cluster.fixture);
    struct fixture *fixture = cluster.fixture;
    write_file("spark-defaults.conf",
               "spark.driver.host 127.0.0.1\nspark.ui.enabled false\nspark.master.rest.enabled false\n"
               "spark.sql.shuffle.partitions 3\nspark.sql.adaptive.coalescePartitions.enabled false\n"
               "spark.scheduler.minRegisteredResourcesRatio 1\nspark.cores.max 2\n");
    setenv("SPARK_CONF_DIR", fixture->folder, 1);
    setenv("SPARK_LOCAL_DIRS", fixture->folder, 1);
    setenv("SPARK_LOCAL_IP", "127.0.0.1", 1);
    setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", 1);
    int port = free_port();
    snprintf(cluster.master, sizeof cluster.master, "spark://127.0.0.1:%d", port);
    const char *launcher = "exec \"$SPARK_HOME/bin/spark-class\" org.apache.spark.deploy", *output;
    cluster.daemons[0] = start_daemon(
        FORMAT("%s.master.Master --host 127.0.0.1 --port %d --webui-port 0 > master.log 2>&1", launcher, port));
    for (int worker = 1; worker < DAEMONS; worker++)
        cluster.daemons[worker] =
            start_daemon(FORMAT("%s.worker.Worker --host 127.0.0.1 --webui-port 0 --cores 1 --memory 1g "
                                "--work-dir \"$PWD/worker%d\" %s > worker%d.log 2>&1",
                                launcher, worker, cluster.master, worker));
    if (run_shell(fixture, &output,
                  "for try in $(seq 180); do [ \"$(grep -c 'Registering worker' master.log)\" = 2 ] && exit; "
                  "sleep 1; done; tail *.log; exit 1") != 0)
        fail_msg("the cluster did not start:\n%s", output);
    return 0;
}

static int stop_cluster(void **state)
{
    (void)state;
    for (int daemon = DAEMONS - 1; daemon >= 0; daemon--) {
        if (cluster.daemons[daemon] > 0 && kill(cluster.daemons[daemon], SIGTERM) == 0)
            waitpid(cluster.daemons[daemon], NULL, 0);
    }
    return fixture_tear_down(&cluster.fixture);
}

static const char *project_of(struct fixture *fixture, const char *components)
{
    return FORMAT(
        "weir: 1\nflows:\n  main:\n    components:\n"
        "      items: {type: csv_source, path: items.csv, columns: %s, is_sorted: true, sort_key_position: {id: 1}}\n"
        "      labels: {type: csv_source, path: labels.csv, columns: %s}\n%s",
        items_columns, labels_columns, components);
}

/* Whether the engine can evaluate it on every row, and Spark can take it. */
static bool is_usable(struct fixture *fixture, const char *quoted)
{
    const char *yaml =
        project_of(fixture, FORMAT("      d: {type: derived_column, input: items, columns: {x: %s}}\n", quoted));
    if (run_project(fixture, yaml, NULL).outcome != WEIR_SUCCEEDED)
        return false;
    struct weir_error error;
    struct weir_project *project = weir_project_from_text(fixture->host, "flow.yaml", yaml, &error);
    struct weir_plan *plan = weir_plan_check(project, NULL);
    struct weir_text script = {.memory = fixture->memory};
    bool is_whole, translates = weir_sql_script(fixture->host, plan, plan->flows, "spark", &script, &is_whole, &error);
    weir_text_free(&script);
    weir_plan_free(plan);
    weir_project_free(project);
    return translates;
}

static void add_expressions(struct fixture *fixture, struct weir_text *yaml)
{
    weir_text_add(yaml, "      computed_out: {type: csv_destination, input: computed, path: computed.csv}\n"
                        "      computed:\n        type: derived_column\n        input: items\n        columns:\n");
    for (uint64_t round = 1; round <= EXPRESSIONS; round++) {
        uint64_t seed = round;
        struct weir_text expression = {.memory = fixture->memory}, quoted = expression;
        random_expression(&expression, &seed, 1 + (unsigned)(round % 2));
        weir_text_add_quoted(&quoted, expression.bytes, '\'');
        /* Text that is cast on Spark must be plainly written, and a length modest, where the engine takes more. */
        if (!strstr(expression.bytes, "4000000000") && !strstr(expression.bytes, "(DT_I4)") &&
            !strstr(expression.bytes, "(DT_NUMERIC,30,3)") && is_usable(fixture, quoted.bytes))
            weir_text_format(yaml, "          x%u: %s\n", (unsigned)round, quoted.bytes);
        weir_text_free(&expression);
        weir_text_free(&quoted);
    }
}

static void add_odd_files(struct weir_text *yaml)
{
    write_file("odd 1.csv", "\xEF\xBB\xBFname;n\r\n\"two\r\nlines\";1\r\n\r\n;\r\n5\" nail;2\r\n  Straße ΣΟΦΟΣ İ😀 "
                            ";\r\n\"\";4\r\n#x\\;5\r\n");
    write_file("odd 2.csv", "NAME;n\r\n\"\";\r\nlast;6\r\n");
    weir_text_add(yaml, "      odd: {type: csv_source, path: odd ?.csv, columns: {n: int}}\n"
                        "      cased: {type: derived_column, input: odd, columns: {up: UPPER(name), low: LOWER(name), "
                        "size: LEN(name)}}\n"
                        "      cased_out: {type: csv_destination, input: cased, path: cased.csv}\n");
}

static void flows_give_the_engines_rows(void **state)
{
    struct fixture *fixture = *state;
    write_typed_tables();
    struct weir_text yaml = {.memory = fixture->memory};
    const char *paths[64] = {"computed.csv", "cased.csv"}, *expected[64];
    size_t count = 2;
    for (size_t index = 0; typed_flow_at(index); index++) {
        add_typed_flow(&yaml, typed_flow_at(index), FORMAT("f%zu_", index));
        paths[count++] = FORMAT("f%zu_out.csv", index);
    }
    add_expressions(fixture, &yaml);
    add_odd_files(&yaml);
    const char *project = project_of(fixture, weir_text_finish(&yaml, &fixture->arena));
    assert_int_equal(run_project(fixture, project, NULL).outcome, WEIR_SUCCEEDED);
    for (size_t index = 0; index < count; index++) {
        expected[index] = read_file(fixture, paths[index]);
        remove(paths[index]);
    }
    struct run_result result =
        run_project(fixture, project, &(struct weir_run_options){.spark_master = cluster.master});
    if (result.outcome != WEIR_SUCCEEDED)
        fail_msg("%s", result.messages);
    for (size_t index = 0; index < count; index++) {
        const char *found = read_file(fixture, paths[index]);
        if (index >= 2 && typed_flow_at(index - 2)->in_any_order)
            assert_string_equal(sort_lines(fixture, found), sort_lines(fixture, expected[index]));
        else
            assert_string_equal(found, expected[index]);
    }
    const char *output, *folder = ((struct fixture *)cluster.fixture)->folder;
    assert_int_equal(
        run_shell(fixture, &output,
                  "grep -q 'Finished task' %s/worker1/*/*/stderr && grep -q 'Finished task' %s/worker2/*/*/stderr",
                  folder, folder),
        0);
}

static void a_row_error_fails_the_run(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.csv", "n\n1\n0\n");
    write_file("out.csv", "as it was");
    struct run_result result = run_project(fixture,
                                           "weir: 1\nflows:\n  main:\n    components:\n"
                                           "      a: {type: csv_source, path: a.csv, columns: {n: int}}\n"
                                           "      d: {type: derived_column, input: a, columns: {unused: 1 / n}}\n"
                                           "      s: {type: select, input: d, columns: [n]}\n"
                                           "      o: {type: csv_destination, input: s, path: out.csv}\n",
                                           &(struct weir_run_options){.spark_master = cluster.master});
    assert_int_equal(result.outcome, WEIR_FAILED);
    assert_contains(result.messages, "d: 1 / n: division by zero");
    assert_string_equal(read_file(fixture, "out.csv"), "as it was");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(flows_give_the_engines_rows),
        FIXTURE_TEST(a_row_error_fails_the_run),
    };
    return cmocka_run_group_tests(tests, start_cluster, stop_cluster);
}

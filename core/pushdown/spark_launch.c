/* Running a flow's script with spark-sql, which is Spark's own launcher for SQL.
 *
 * Spark leaves its rows in a private folder beside the flow's first file destination, where the workers can reach it.
 * Between the statements, the script prints tagged lines, which become the notes on its progress. */
#include "pushdown/rewrite.h"

#include "base/file.h"
#include "pushdown/spark.h"
#include "weir/edit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRESS_TAG "weir step "
#define END_TAG "weir end"

enum { POLL_MILLISECONDS = 100, POLLS_BEFORE_KILL = 100, MAX_LINE_BYTES = 4096 };

struct spark_launch {
    const struct offload_request *request;
    const struct spark_statement *statements;
    size_t statement_count;
    const char *doing;
    bool has_ended; /* the script has run to its last line */
    char line[MAX_LINE_BYTES];
    size_t line_length;
    struct weir_error failure;
    int failure_rank;
};

static bool make_folder(struct offload *offload, struct translation *translation, struct weir_error *error)
{
    const struct weir_flow *flow = translation->flow;
    const char *beside = translation->plan->path;
    for (size_t index = flow->component_count; index--;) {
        translation_focus(translation, &flow->components[index]);
        if (!spark_feeds(translation, translation->component) || !weir_node_text(translation->component->node, "path"))
            continue;
        const char *path = setting_path(&translation->settings, "path", translation->arena, error);
        if (!path)
            return false;
        beside = path_is_stream(path) ? beside : path;
    }
    const char *whole = sql_absolute_path(translation, beside);
    const char *model =
        sql_format(translation, "%.*s.weir-spark-XXXXXX", (int)(weir_path_base_name(whole) - whole), whole);
    char *folder = translation->arena->exhausted ? NULL : weir_copy_text(translation->arena->memory, model);
    if (folder && mkdtemp(folder)) {
        offload->folder = folder;
        return true;
    }
    if (folder)
        weir_fail(error, "cannot make a folder for Spark's rows beside %s: %s", beside, strerror(errno));
    weir_free(folder);
    return false;
}

static bool store_script(const struct spark_launch *launch, struct translation *translation, const char *path,
                         struct weir_error *error)
{
    struct weir_text script = {.memory = translation->arena->memory};
    for (size_t index = 0; index < launch->statement_count; index++) {
        if (launch->statements[index].doing)
            weir_text_format(&script, "SELECT '" PROGRESS_TAG "%zu';\n", index);
        weir_text_format(&script, "%s;\n", launch->statements[index].sql);
    }
    weir_text_add(&script, "SELECT '" END_TAG "';\n");
    bool stored = !script.failed && weir_file_store(weir_project_host(launch->request->project), path, script.bytes,
                                                    script.length, error);
    weir_text_free(&script);
    return stored;
}

/* How well a line of Spark's output tells why it failed; 0 for not at all. */
static int failure_rank(const char *line)
{
    if (guard_message(line).bytes != line && !strstr(line, "raise_error("))
        return 4;
    if (strstr(line, "SQLSTATE") && line[0] != '\t')
        return strstr(line, "[FAILED_READ_FILE") ? 2 : 3;
    return line[0] != '\t' && (strstr(line, "Exception") || strstr(line, "ERROR") || strstr(line, "Error") ||
                               strstr(line, "JAVA_HOME") || strstr(line, "not found"));
}

static void note_progress(struct spark_launch *launch, size_t current)
{
    size_t number = 0, total = 0;
    for (size_t index = 0; index < launch->statement_count; index++) {
        total += launch->statements[index].doing != NULL;
        number = index == current ? total : number;
    }
    if (!number || !launch->statements[current].doing)
        return;
    launch->doing = launch->statements[current].doing;
    launch->failure_rank = 0;
    launch->request->note(launch->request->context,
                          weir_label_format("Spark, step %zu of %zu: %s", number, total, launch->doing).text);
}

static void read_line(struct spark_launch *launch, const char *line)
{
    launch->has_ended |= strcmp(line, END_TAG) == 0;
    if (weir_starts_with(line, PROGRESS_TAG)) {
        note_progress(launch, strtoul(line + strlen(PROGRESS_TAG), NULL, 10));
    } else if (failure_rank(line) > launch->failure_rank) {
        launch->failure_rank = failure_rank(line);
        const char *code = strstr(line, "SQLSTATE") ? strstr(line, ": [") : NULL;
        struct span message = guard_message(code ? code + 2 : line);
        weir_fail(&launch->failure, "%.*s", (int)message.length, message.bytes);
    }
}

/* False at the end of the output. */
static bool read_output(struct spark_launch *launch, int output)
{
    char bytes[MAX_LINE_BYTES];
    ssize_t count = read(output, bytes, sizeof bytes);
    for (ssize_t index = 0; index < count; index++) {
        if (bytes[index] != '\n' && bytes[index] != '\r') {
            launch->line[launch->line_length] = bytes[index];
            launch->line_length += launch->line_length + 1 < sizeof launch->line;
            continue;
        }
        launch->line[launch->line_length] = '\0';
        launch->line_length = 0;
        read_line(launch, launch->line);
    }
    return count > 0 || (count < 0 && errno == EINTR);
}

/* A stop sends SIGTERM, on which the launcher withdraws its job from the cluster, and later SIGKILL. */
static bool follow(struct spark_launch *launch, pid_t child, int output)
{
    int status = 0, polls_since_stop = 0;
    for (bool is_open = true; is_open;) {
        if (*launch->request->stopping && polls_since_stop++ % POLLS_BEFORE_KILL == 0)
            kill(-child, polls_since_stop == 1 ? SIGTERM : SIGKILL);
        if (poll(&(struct pollfd){.fd = output, .events = POLLIN}, 1, POLL_MILLISECONDS) > 0) {
            is_open = read_output(launch, output);
            polls_since_stop -= polls_since_stop > 1;
        }
    }
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0 && launch->has_ended;
}

/* In a group of its own, so that Ctrl-C comes only to weir; and in the folder, where it leaves its temporary files. */
static int spawn(char *const *arguments, const char *folder, int output, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    bool is_ready = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
                    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) == 0 &&
                    posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO) == 0 &&
                    posix_spawn_file_actions_addchdir_np(&files, folder) == 0;
    int status = is_ready ? posix_spawnp(child, arguments[0], &files, &attributes, arguments, environ) : ENOMEM;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return status;
}

static bool submit(struct spark_launch *launch, struct translation *translation, const char *folder,
                   struct weir_error *error)
{
    const char *home = getenv("SPARK_HOME"), *script = sql_format(translation, "%s/flow.sql", folder);
    const char *program = home && home[0]
                              ? sql_format(translation, "%s/bin/spark-sql", sql_absolute_path(translation, home))
                              : "spark-sql";
    const char *arguments[] = {program,
                               "--master",
                               launch->request->spark_master,
                               "--name",
                               sql_format(translation, "weir %s", translation->flow->name),
                               "--conf",
                               "spark.sql.catalogImplementation=in-memory",
                               "--conf",
                               "spark.ui.showConsoleProgress=false",
                               "-f",
                               script,
                               NULL};
    int pipe_ends[2];
    if (translation->arena->exhausted || !store_script(launch, translation, script, error))
        return false;
    if (pipe2(pipe_ends, O_CLOEXEC) != 0)
        return weir_fail(error, "cannot start Spark: %s", strerror(errno));
    pid_t child = 0;
    int status = spawn((char *const *)arguments, folder, pipe_ends[1], &child);
    close(pipe_ends[1]);
    if (status == 0)
        launch->request->note(launch->request->context, "starting Spark");
    bool done = status == 0 && follow(launch, child, pipe_ends[0]);
    close(pipe_ends[0]);
    if (status != 0)
        return weir_fail(error,
                         "cannot start %s: %s; install Spark (conda-forge's pyspark and openjdk), and set SPARK_HOME "
                         "or put it on the PATH",
                         program, strerror(status));
    return done || weir_fail(error, "Spark failed while %s: %s", launch->doing,
                             launch->failure_rank ? launch->failure.message : "spark-sql ended without saying why");
}

static struct weir_node *part_files(struct translation *translation, const struct weir_component *reader,
                                    const struct weir_input *input)
{
    (void)input;
    struct weir_arena *arena = translation->arena;
    struct weir_text pattern = {.memory = arena->memory};
    for (const char *at = translation->parts[reader->index].folder; *at; at++)
        weir_text_format(&pattern, strchr("*?[$", *at) ? "[%c]" : "%c", *at);
    weir_text_add(&pattern, "/part-*");
    const char *const settings[][2] = {
        {"type", "csv_source"},    {"path", weir_text_keep(&pattern, translation->arena)},
        {"header", "false"},       {"delimiter", "comma"},
        {"decimal_mark", "point"}, {"keep_empty_rows", "true"},
        {"quoted_nulls", "false"}, {"escape", "none"},
        {"keep_footer", "true"}};
    struct weir_node *source = weir_value_map(arena);
    for (size_t index = 0; index < WEIR_COUNT(settings); index++)
        weir_value_add_text(arena, source, settings[index][0], settings[index][1]);
    return source;
}

bool spark_begin(struct offload *offload, struct translation *translation, const struct offload_request *request,
                 struct weir_error *error)
{
    const struct weir_flow *flow = translation->flow;
    if (!spark_translate(translation, error) || !make_folder(offload, translation, error))
        return false;
    for (size_t index = 0; index < flow->component_count; index++)
        if (spark_feeds(translation, &flow->components[index]))
            translation->parts[index].folder = sql_format(translation, "%s/rows%zu", offload->folder, index + 1);
    struct spark_launch launch = {.request = request, .doing = "starting"};
    launch.statements = spark_statements(translation, &launch.statement_count);
    if (!launch.statements || !submit(&launch, translation, offload->folder, error))
        return false;
    offload->project = rewrite_project(translation, request->project, part_files, NULL, error);
    return offload->project != NULL;
}

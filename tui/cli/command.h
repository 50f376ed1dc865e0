/* A command is one file, tui/cli/commands/NAME.c, that defines `const struct command NAME_command`.
 * The build lists that folder. Its option table drives parsing, --help, the manual page and shell completion. */
#pragma once

#include "weir/run.h"

enum exit_status { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_WRONG_CALL = 2, EXIT_PARTIAL = 3, EXIT_INTERRUPTED = 130 };

struct command_option {
    const char *name;     /* without the dashes */
    char letter;          /* or 0 */
    const char *argument; /* FILE, DIR, SIZE, N, or choices as a|b; NULL for a flag */
    const char *help;
};

struct given_option {
    const struct command_option *option;
    const char *value;
};

/* Its arena, project, plan and output are freed when the command returns. */
struct invocation {
    struct weir_host *host;
    struct weir_arena arena;
    struct weir_project *project; /* see invocation_load_project */
    struct weir_plan *plan;       /* see invocation_check */
    struct weir_text output;      /* for print_output */
    const struct command *command;
    char **operands;
    size_t operand_count;
    struct given_option *options;
    size_t option_count;
};

struct command {
    const char *name;     /* `design` also runs when no command is named */
    const char *operands; /* FILE [FLOW...], or "" */
    size_t min_operands, max_operands;
    const char *summary;
    const char *examples;                        /* one command a line */
    const struct command_option *const *options; /* NULL-terminated, or NULL */
    enum exit_status (*run)(struct invocation *call);
};

#define OPTIONS(...) ((const struct command_option *const[]){__VA_ARGS__, NULL})
#define OPTION(...) (&(const struct command_option){__VA_ARGS__})

/* Options that mean the same to every command that takes them. */
extern const struct command_option set_option, env_option, memory_option, threads_option, temp_dir_option,
    scheduler_option, run_scripts_option;

/* The option's last value ("" for a flag), or NULL if it was not given. */
const char *option_value(const struct invocation *call, const char *name);
/* These report what is wrong themselves. The number keeps its value if the option was not given. */
bool option_number(const struct invocation *call, const char *name, uint64_t min, uint64_t max, uint64_t *number);
/* Fills in what the shared options above say. */
bool invocation_run_options(struct invocation *call, struct weir_run_options *options);
/* Loads the project that the first operand names, and chooses the flows that the others name. */
bool invocation_load_project(struct invocation *call, struct weir_check_options *options);
/* The same, but one operand may name a job in place of a flow. */
bool invocation_load_job(struct invocation *call, struct weir_check_options *options);
/* Does both, and checks those flows. It succeeds even if the plan has problems. */
enum exit_status invocation_check(struct invocation *call, bool contact_servers);

/* Writes "weir: message" to standard error, with control characters spelt out. Returns false, as weir_fail does. */
bool complain(const char *format, ...) WEIR_PRINTF(1, 2);
/* Complains, and gives EXIT_WRONG_CALL. */
#define REFUSE_CALL(...) (complain(__VA_ARGS__), EXIT_WRONG_CALL)
/* Complains of the error, and gives `status`. */
enum exit_status report_error(const struct weir_error *error, enum exit_status status);
enum exit_status report_no_memory(void);
/* A job's note comes with its place, and with its time unless it goes to a terminal. */
void report_note(const struct weir_note *note);
/* Writes each problem to standard error. Returns whether there were none. */
bool report_problems(struct weir_host *host, const struct weir_plan *plan);
/* Tells why a run that has ended did not succeed, if so, and gives the status to exit with. */
enum exit_status report_outcome(struct weir_host *host, struct weir_run *run);
/* Moves the call's output to standard output, and fails if it is incomplete or cannot be written. */
enum exit_status print_output(struct invocation *call);

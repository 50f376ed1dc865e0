/* The tests that hold for any database: pushed down, or as a script, a flow gives what the engine gives. */
#pragma once

#include "support/testing.h"

struct test_database {
    const char *connection; /* as YAML */
    const char *shell;      /* runs the script on its standard input */
    const char *(*rows)(struct fixture *fixture, const char *sql);
    void (*empty)(struct fixture *fixture);
    uint64_t random_flows, random_expressions;
    bool is_tsql;
};

/* Runs a flow on the connection `db`. `settings` and `components` are lines of YAML, indented by 4 and by 6. */
struct run_result run_on(struct fixture *fixture, const struct test_database *database, bool pushdown,
                         const char *settings, const char *components);
/* Runs the flow that ran last as a script. Gives the shell's status. */
int run_as_script(struct fixture *fixture, const struct test_database *database, const char **output);

void check_typed_flows(struct fixture *fixture, const struct test_database *database);
void check_random_flows(struct fixture *fixture, const struct test_database *database);
void check_random_orders(struct fixture *fixture, const struct test_database *database);
void check_random_expressions(struct fixture *fixture, const struct test_database *database);
void check_errors(struct fixture *fixture, const struct test_database *database);
void check_loading(struct fixture *fixture, const struct test_database *database);
void check_load_columns(struct fixture *fixture, const struct test_database *database);

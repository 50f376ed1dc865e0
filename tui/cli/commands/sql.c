#include "cli/command.h"

#include "weir/sql.h"

#include <string.h>

static bool refuse_dialect(const struct invocation *call, const char *name)
{
    struct weir_text known = {.memory = weir_host_memory(call->host)};
    for (const char *at = weir_sql_dialect_names; *at; at++) {
        if (*at == '|')
            weir_text_add(&known, strchr(at + 1, '|') ? ", " : " or ");
        else
            weir_text_append(&known, at, 1);
    }
    complain("--dialect takes %s, not %s", weir_text_string(&known), name);
    weir_text_free(&known);
    return false;
}

static bool add_flow(struct invocation *call, const struct weir_plan *plan, const struct weir_flow *flow,
                     struct weir_text *script)
{
    const char *chosen = option_value(call, "dialect");
    const char *dialect = chosen ? chosen : weir_flow_dialect(plan, plan->flows);
    if (!weir_sql_has_dialect(dialect))
        return refuse_dialect(call, dialect);
    struct weir_error error = {0};
    bool is_whole;
    weir_text_add(script, script->length ? "\n" : "");
    if (!weir_sql_script(call->host, plan, flow, dialect, script, &is_whole, &error))
        return complain("%s", weir_error_text(&error));
    if (!is_whole)
        complain("only part of the flow %s is in the script; its comments say what is left out", flow->name);
    return true;
}

static enum exit_status print_sql(struct invocation *call)
{
    enum exit_status status = invocation_check(call, true);
    if (status != EXIT_OK)
        return status;
    const struct weir_plan *plan = call->plan;
    bool done = report_problems(call->host, plan);
    for (size_t index = 0; done && index < plan->flow_count; index++)
        done = add_flow(call, plan, &plan->flows[index], &call->output);
    return done ? print_output(call) : EXIT_WRONG_CALL;
}

const struct command sql_command = {
    .name = "sql",
    .operands = "FILE [FLOW...]",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Print flows as a script for sqlite3, psql or spark-sql",
    .examples = "weir sql orders.yaml load | sqlite3 shop.db\n"
                "weir sql orders.yaml load --dialect postgres --set day=2026-02-01",
    .options = OPTIONS(OPTION(.name = "dialect", .argument = weir_sql_dialect_names,
                              .help = "by default that of the first database read, or spark for files"),
                       &set_option, &env_option),
    .run = print_sql,
};

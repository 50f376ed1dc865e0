#include "run/runner.h"

static bool check_while(struct check *check)
{
    check->component->detail = setting_text(&check->settings, "condition");
    return true;
}

static void sample_start(struct check *check)
{
    check_sample_assignments(check, "start");
}

static bool run_while(struct attempt *attempt, struct weir_error *error)
{
    uint64_t max_turns = (uint64_t)setting_int(&attempt->settings, "max_turns");
    struct turn failed = attempt_failed_turn(attempt);
    if (!failed.number && !attempt_assign_between_turns(attempt, "start"))
        return false;
    for (struct turn turn = {.number = MAX(failed.number, 1), .item = "", .is_half_done = failed.is_half_done};
         !turn.is_last; turn.number++) {
        bool holds = true;
        if (!turn.is_half_done && (!attempt_refresh(attempt) || !attempt_test(attempt, "condition", &holds, error)))
            return false;
        if (!holds)
            break;
        if (turn.number > max_turns)
            return weir_fail_setting(
                error, "max_turns",
                "the condition is still true after %s; see that a task changes it, or raise max_turns",
                weir_counted_label(max_turns, "turn").text);
        if (!attempt_run_tasks(attempt, &turn) || !attempt_assign_between_turns(attempt, "next"))
            return false;
        turn.is_half_done = false;
    }
    return true;
}

const struct task_def while_task = {
    .type = TASK_TYPE(.name = "while", .title = "While Loop", .summary = "Repeats its tasks while a condition is true",
                      .synonyms = "for loop, until, repeat",
                      .manual = "The condition is tested before each turn. NULL ends the loop, as false does.\n\n"
                                "```yaml\n"
                                "days:\n"
                                "  type: while\n"
                                "  condition: '@[day] <= @[last_day]'\n"
                                "  tasks:\n"
                                "    load: {type: flow, flow: sales}\n"
                                "    next: {type: set, set: {day: 'DATEADD(\"day\", 1, @[day])'}, after: load}\n"
                                "```\n",
                      .is_container = true,
                      .properties =
                          PROPERTIES(PROPERTY(.key = "condition", .kind = WEIR_PROPERTY_CONDITION, .required = true,
                                              .help = "The loop goes on while this is true"),
                                     PROPERTY(.key = "start", .kind = WEIR_PROPERTY_ASSIGNMENTS, .advanced = true,
                                              .help = "Variables to set before the first test, each to an expression"),
                                     PROPERTY(.key = "next", .kind = WEIR_PROPERTY_ASSIGNMENTS, .advanced = true,
                                              .help = "Variables to set after each turn, outside its transaction"),
                                     &transaction_property, &max_errors_property,
                                     PROPERTY(.key = "max_turns", .kind = WEIR_PROPERTY_INT, .min = 1,
                                              .max = 1000000000, .default_value = "100000", .advanced = true,
                                              .help = "A loop that would make more turns fails"))),
    .check = check_while,
    .sample = sample_start,
    .run = run_while,
};

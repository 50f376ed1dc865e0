#include "run/runner.h"

#include "data/values/format.h"
#include "io/lua/script.h"

struct script_run {
    struct script script; /* first, so that it leads back here */
    struct attempt *attempt;
    const struct weir_node *names; /* of `set` */
    size_t count;
    struct new_value {
        bool is_set, is_null;
        struct weir_text text;
    } * values;
};

static bool check_script_task(struct check *check)
{
    check->component->detail = "Lua";
    return check_script(check, NULL);
}

static void log_line(struct script *script, const char *line)
{
    attempt_note(((struct script_run *)script)->attempt, WEIR_NOTE_LOG, "%s", line);
}

static int set_variable(lua_State *lua)
{
    struct script_run *run = (struct script_run *)script_of(lua);
    const struct weir_parameter *variable = script_variable(lua);
    size_t index = 0;
    while (index < run->count && strcmp(run->names[index].text, variable->name) != 0)
        index++;
    if (index == run->count)
        return luaL_error(lua, "to set %s, list it under the task's set", variable->name);
    struct weir_error error;
    struct value value;
    char room[FORMAT_ROOM];
    if (!script_take_value(lua, 3, variable->type, &value, room, &error))
        return luaL_error(lua, "%s: %s", variable->name, error.message);
    script_keep_variable(lua, variable, &value);
    struct new_value *kept = &run->values[index];
    script_step_out(&run->script);
    weir_text_free(&kept->text);
    *kept = (struct new_value){true, value.is_null, {.memory = run->script.memory}};
    script_step_in(&run->script,
                   value_append_for_variable(&kept->text, &(struct weir_field){variable->name, variable->type}, &value,
                                             run->script.error));
    return 0;
}

static bool call(struct script *script)
{
    return (script_start(script, set_variable) && script_call(script, 0) == SCRIPT_RETURNED) ||
           script_blame_line(script, true);
}

static bool run_script(struct attempt *attempt, struct weir_error *error)
{
    struct script_run run = {.script = {attempt->arena.memory, &attempt->stopping, attempt->settings, log_line},
                             .attempt = attempt};
    run.names = setting_items(&attempt->settings, "set", &run.count);
    run.values = WEIR_ARENA_NEW(&attempt->arena, struct new_value, run.count);
    bool succeeded = run.values && script_enter(&run.script, call, error);
    script_close(&run.script);
    for (size_t i = 0; run.values && i < run.count; i++) {
        struct new_value *value = &run.values[i];
        succeeded = succeeded && (!value->is_set ||
                                  attempt_set_output(attempt, run.names[i].text,
                                                     value->is_null ? NULL : weir_text_string(&value->text), error));
        weir_text_free(&value->text);
    }
    return succeeded;
}

const struct task_def script_task = {
    .type =
        TASK_TYPE(.name = "script", .title = "Script", .summary = "Runs Lua, which reads and sets variables",
                  .synonyms = "lua, code",
                  .manual =
                      "`vars.name` is a variable, `log` writes to the log, and `error` fails the task. "
                      "[Scripts](scripts.md) has the rest.\n\n"
                      "```yaml\n"
                      "name_parts:\n"
                      "  type: script\n"
                      "  set: [region]\n"
                      "  code: |\n"
                      "    vars.region = vars.file:match(\"^sales%-(%a+)\") or error(\"an odd name: \" .. vars.file)\n"
                      "```\n",
                  .runs_script = true,
                  .properties = PROPERTIES(PROPERTY(.key = "code", .kind = WEIR_PROPERTY_SCRIPT, .required = true,
                                                    .help = "Lua, in which vars.name is a variable"),
                                           PROPERTY(.key = "set", .kind = WEIR_PROPERTY_VARIABLES,
                                                    .help = "The variables that it may set"))),
    .check = check_script_task,
    .run = run_script,
    .reads_any_variable = true,
};

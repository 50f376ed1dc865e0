/* A script has state, so it sees its rows one at a time and in order, and all of its work is done in dispatch. When a
 * row gives a bufferful, emit pauses the script until the next work item. */
#include "io/lua/script.h"

#include "data/values/format.h"
#include "exec/row_errors.h"

enum stage { STAGE_START, STAGE_ROWS, STAGE_END, STAGE_DONE };

struct script_state {
    struct script script; /* first, so that it leads back here */
    struct flow_operator *op;
    enum stage stage;
    bool is_paused;
    struct batch *input;
    uint32_t row;         /* the next of `input` */
    uint64_t rows_before; /* that batch */
    struct row_errors errors;
    const char *bad_column; /* of the last emit that failed */
    struct value *values;   /* of the row that is being emitted */
    char (*rooms)[FORMAT_ROOM];
    struct batch **made; /* in this work item; the last is being filled */
    size_t made_count, made_capacity, filled_bytes;
    uint32_t filled;
};

/* Their addresses are keys in the registry. */
static const char input_names_key, row_metatable_key, caller_key;

static struct script_state *state_of(lua_State *lua)
{
    return (struct script_state *)script_of(lua);
}

static bool script_check(struct check *check)
{
    const struct weir_schema *input = &check_input(check, 0)->schema;
    struct weir_schema declared = {0}, output = {0};
    struct settings *settings = check_config(check, sizeof *settings);
    if (!settings)
        return false;
    *settings = check->settings;
    bool keeps_columns = setting_bool(&check->settings, "keep_columns");
    if (!check_column_types(check, "columns", &declared) ||
        (keeps_columns && !schema_copy(check->arena, &output, input)))
        return false;
    WEIR_EACH (field, declared.fields, declared.count) {
        int kept = keeps_columns ? weir_schema_find(input, field->name) : -1;
        if (kept >= 0)
            output.fields[kept].type = field->type;
        else if (!check_add_column(check, "columns", &output, field->name, field->type))
            return false;
    }
    if (!output.count)
        return check_problem(check, "columns", "without keep_columns, the script needs columns of its own");
    check_set_output(check, 0, &output, NULL);
    return check_set_error_output(check, input) && check_rests_on_row_order(check, 0, "what a script remembers") &&
           check_script(check, input);
}

/* ---- What the script calls. The upvalues are the output's names in order, and the set of all names. */

static int refuse_column(lua_State *lua, const char *name, const char *advice)
{
    const struct flow_operator *op = state_of(lua)->op;
    struct weir_spelling spelling = {.wanted = name};
    for (int side = 0; side < 2; side++) {
        const struct weir_schema *schema = side ? operator_output_schema(op, 0) : operator_input_schema(op, 0);
        WEIR_EACH (field, schema->fields, schema->count)
            weir_spelling_offer(&spelling, field->name);
    }
    return luaL_error(lua, "there is no column %s%s", name,
                      spelling.best ? weir_spelling_hint(&spelling).text : advice);
}

static bool is_column(lua_State *lua, int key)
{
    lua_pushvalue(lua, key);
    bool is_known = lua_rawget(lua, lua_upvalueindex(2)) != LUA_TNIL;
    lua_pop(lua, 1);
    return is_known;
}

/* A row has no entry for a NULL, nor for a misspelt name. */
static int read_absent_column(lua_State *lua)
{
    return is_column(lua, 2) ? 0 : refuse_column(lua, luaL_tolstring(lua, 2, NULL), "");
}

/* Of several, it names the same one in every run. */
static void refuse_unknown_columns(lua_State *lua)
{
    const char *first = NULL;
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1)) {
        const char *name = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "";
        if ((!first || strcmp(name, first) < 0) && !is_column(lua, -2))
            first = name;
    }
    if (first && !*first)
        luaL_error(lua, "a row names its columns, as in {Id = 1}");
    if (first)
        refuse_column(lua, first, "; declare it under columns");
}

/* Even in a preview, where a row that was dropped would have no cell to mark. */
static bool errors_fail(const struct script_state *state)
{
    return state->op->component->internal->on_error == ON_ERROR_FAIL;
}

static bool is_full(const struct script_state *state)
{
    return state->made_count &&
           (state->filled == state->op->buffer_rows || state->filled_bytes >= state->op->buffer_bytes);
}

static bool append_row(struct script_state *state, const struct weir_schema *schema)
{
    struct flow_operator *op = state->op;
    if (!state->made_count || is_full(state)) {
        if (state->made_count)
            batch_truncate(state->made[state->made_count - 1], state->filled);
        if (!WEIR_RESERVE(op->memory, state->made, state->made_capacity, state->made_count + 1) ||
            !(state->made[state->made_count] = batch_create_for(op->buffers, schema, op->buffer_rows)))
            return false;
        state->made_count++;
        state->filled_bytes = state->filled = 0;
    }
    size_t bytes = 0;
    for (size_t i = 0; i < schema->count; i++) {
        struct column *column = &state->made[state->made_count - 1]->columns[i];
        const struct value *value = &state->values[i];
        bytes += column->storage == STORE_BYTES && !value->is_null ? value->span.length : 0;
        if (bytes > op->max_row_bytes)
            return fail_large_row(op->memory, bytes, "a row of the script", state->script.error);
        if (!column_set(column, state->filled, value))
            return false;
    }
    state->filled++;
    state->filled_bytes += bytes + schema->count * sizeof(int64_t);
    return true;
}

static int emit(lua_State *lua)
{
    struct script_state *state = state_of(lua);
    const struct weir_schema *schema = operator_output_schema(state->op, 0);
    struct weir_error error;
    if (!lua_istable(lua, 1))
        return luaL_error(lua, "a row is a table, as in {Id = 1}, not %s", luaL_typename(lua, 1));
    refuse_unknown_columns(lua);
    for (size_t i = 0; i < schema->count; i++) {
        lua_rawgeti(lua, lua_upvalueindex(1), (lua_Integer)i + 1);
        lua_rawget(lua, 1);
        if (!script_take_value(lua, -1, schema->fields[i].type, &state->values[i], state->rooms[i], &error))
            return luaL_error(lua, "%s: %s", state->bad_column = schema->fields[i].name, error.message);
        lua_pop(lua, 1);
    }
    script_step_out(&state->script);
    script_step_in(&state->script, append_row(state, schema));
    /* The rows of one that may yet be redirected must wait for it. */
    bool may_leave = state->stage != STAGE_ROWS || errors_fail(state);
    return is_full(state) && may_leave && lua_isyieldable(lua) ? lua_yield(lua, 0) : 0;
}

static int refuse_to_set(lua_State *lua)
{
    return luaL_error(lua, "variables are constant within a flow; a Variable Destination sets them from a row");
}

static void log_line(struct script *script, const char *line)
{
    operator_note(((struct script_state *)script)->op, "%s", line);
}

/* ---- Running */

/* Pushes a list of the names, and adds them to the set at `all`. */
static void push_names(lua_State *lua, const struct weir_schema *schema, int all)
{
    lua_createtable(lua, (int)schema->count, 0);
    for (size_t i = 0; i < schema->count; i++) {
        lua_pushstring(lua, schema->fields[i].name);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
        lua_pushboolean(lua, true);
        lua_setfield(lua, all, schema->fields[i].name);
    }
}

/* Leaves the script's code on the stack, to be called first. */
static bool start(struct script *script)
{
    static const char caller[] = "local emit = emit\n"
                                 "return function(row)\n"
                                 "  local given\n"
                                 "  if row then given = on_row(row) elseif on_end then given = on_end() end\n"
                                 "  if given then emit(given) end\n"
                                 "end";
    const struct flow_operator *op = ((struct script_state *)script)->op;
    if (!script_start(script, refuse_to_set))
        return false;
    lua_State *lua = script->lua;
    lua_newtable(lua);
    int all = lua_gettop(lua);
    push_names(lua, operator_input_schema(op, 0), all);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &input_names_key);
    push_names(lua, operator_output_schema(op, 0), all);
    lua_pushvalue(lua, all);
    lua_pushcclosure(lua, emit, 2);
    lua_setglobal(lua, "emit");
    lua_newtable(lua);
    lua_pushnil(lua);
    lua_pushvalue(lua, all);
    lua_pushcclosure(lua, read_absent_column, 2);
    lua_setfield(lua, -2, "__index");
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &row_metatable_key);
    luaL_loadbufferx(lua, caller, sizeof caller - 1, "=weir", "t");
    lua_call(lua, 0, 1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &caller_key);
    lua_settop(lua, all - 1);
    return true;
}

static bool script_open(struct flow_operator *op, struct weir_error *error)
{
    struct script_state *state = op->state;
    size_t columns = operator_output_schema(op, 0)->count;
    *state = (struct script_state){.script = {op->memory, op->stopping, *(const struct settings *)op->config, log_line},
                                   .op = op,
                                   .errors.op = op,
                                   .values = weir_alloc_zeroed(op->memory, columns, sizeof *state->values),
                                   .rooms = weir_alloc_zeroed(op->memory, columns, sizeof *state->rooms)};
    if (!operator_may_run_script(op))
        return weir_fail(error, "a script runs only in a run, unless you ask for it with --run-scripts");
    return state->values && state->rooms && script_enter(&state->script, start, error);
}

static void push_row(struct script_state *state)
{
    lua_State *lua = state->script.lua;
    const struct weir_schema *schema = operator_input_schema(state->op, 0);
    lua_createtable(lua, 0, (int)MAX(schema->count, operator_output_schema(state->op, 0)->count));
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &input_names_key);
    for (size_t i = 0; i < schema->count; i++) {
        struct value value = column_get(&state->input->columns[i], state->row);
        lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        script_push_value(lua, schema->fields[i].type, &value);
        lua_rawset(lua, -4);
    }
    lua_pop(lua, 1);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &row_metatable_key);
    lua_setmetatable(lua, -2);
}

/* Starts the next call of the script, or goes on with the last. */
static enum script_status call_next(struct script_state *state)
{
    bool is_pushed = state->is_paused || state->stage == STAGE_START,
         has_row = !is_pushed && state->stage == STAGE_ROWS;
    if (!is_pushed)
        lua_rawgetp(state->script.lua, LUA_REGISTRYINDEX, &caller_key);
    if (has_row)
        push_row(state);
    state->bad_column = NULL;
    enum script_status status = script_call(&state->script, has_row);
    state->is_paused = status == SCRIPT_PAUSED;
    return status;
}

/* Notes the row's error, and takes back what it has emitted. */
static bool reject_row(struct script_state *state, size_t made_count, uint32_t filled, size_t filled_bytes)
{
    struct script *script = &state->script;
    bool fails = errors_fail(state);
    script_blame_line(script, fails);
    if (fails)
        return weir_fail_within(script->error, "row %s", weir_count_label(state->rows_before + state->row + 1).text);
    script_step_out(script);
    while (state->made_count > made_count)
        batch_free(state->made[--state->made_count]);
    if (made_count)
        batch_truncate(state->made[made_count - 1], state->op->buffer_rows);
    state->filled = filled;
    state->filled_bytes = filled_bytes;
    struct weir_error cause = *script->error;
    *script->error = (struct weir_error){0};
    script_step_in(script, row_errors_add(&state->errors, state->row, state->bad_column, &cause));
    return true;
}

static bool advance(struct script *script)
{
    struct script_state *state = (struct script_state *)script;
    if (state->stage != STAGE_ROWS) {
        enum script_status status = call_next(state);
        state->stage += status == SCRIPT_RETURNED;
        return status != SCRIPT_FAILED || script_blame_line(script, true);
    }
    for (; state->row < state->input->rows && state->made_count <= 1 && !is_full(state); state->row++) {
        size_t made_count = state->made_count, filled_bytes = state->filled_bytes;
        uint32_t filled = state->filled;
        enum script_status status = call_next(state);
        if (status == SCRIPT_PAUSED)
            break;
        if (status == SCRIPT_FAILED && !reject_row(state, made_count, filled, filled_bytes))
            return false;
    }
    return true;
}

static bool emit_made(struct script_state *state, struct work *work)
{
    bool emitted = true;
    if (state->made_count)
        batch_truncate(state->made[state->made_count - 1], state->filled);
    for (size_t i = 0; i < state->made_count; i++)
        emitted &= work_emit(work, 0, state->made[i]);
    state->made_count = 0;
    work->first_row = state->rows_before;
    return emitted && row_errors_apply(&state->errors, work, state->input, NULL);
}

static enum dispatch script_dispatch(struct flow_operator *op, struct work *work)
{
    struct script_state *state = op->state;
    if (state->stage == STAGE_ROWS && (!state->input || state->row == state->input->rows)) {
        state->rows_before += state->row;
        state->row = 0;
        state->input = batch_abandon(state->input);
        enum dispatch arrival = operator_take(op, work, 0, &state->input);
        if (arrival == DISPATCH_DONE)
            state->stage = STAGE_END;
        else if (arrival != DISPATCH_WORK)
            return arrival;
    }
    if (state->stage == STAGE_DONE)
        return DISPATCH_DONE;
    return script_enter(&state->script, advance, &work->error) && emit_made(state, work) ? DISPATCH_WORK
                                                                                         : DISPATCH_FAILED;
}

static void script_finish(struct flow_operator *op)
{
    struct script_state *state = op->state;
    script_close(&state->script);
    row_errors_free(&state->errors);
    batch_free(state->input);
    for (size_t i = 0; i < state->made_count; i++)
        batch_free(state->made[i]);
    weir_free(state->made);
    weir_free(state->values);
    weir_free(state->rooms);
}

const struct component_def script_component = {
    .type = {.name = "script",
             .title = "Script",
             .summary = "Runs Lua on each row, to give any number of rows",
             .synonyms = "script component, lua, code, apply, udf, macro",
             .manual =
                 "`on_row(row)` is called for each row, and `on_end()` after the last. Each call of `emit` gives a "
                 "row. [Scripts](scripts.md) describes the values and functions.\n\n"
                 "```yaml\n"
                 "balance:\n"
                 "  type: script\n"
                 "  input: payments\n"
                 "  columns: {Balance: \"decimal(12,2)\"}\n"
                 "  code: |\n"
                 "    local balance = 0\n"
                 "    function on_row(row)\n"
                 "      balance = balance + row.Amount\n"
                 "      if balance < 0 then balance = 0 end\n"
                 "      row.Balance = balance\n"
                 "      emit(row)\n"
                 "    end\n"
                 "```",
             .order_rule = "Gives rows in the order in which they are emitted, which is not known to be sorted.",
             .group = WEIR_TRANSFORMATION,
             .runs_script = true,
             .properties = PROPERTIES(
                 &input_property,
                 PROPERTY(.key = "code", .kind = WEIR_PROPERTY_SCRIPT, .required = true,
                          .help = "Lua, with a function on_row(row) that calls emit for each row that it gives"),
                 PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_COLUMN_TYPES,
                          .help = "The columns that the script adds, or whose type it changes"),
                 PROPERTY(.key = "keep_columns", .kind = WEIR_PROPERTY_BOOL, .default_value = "true",
                          .help = "The output has the input's columns too"),
                 PROPERTY(.key = "on_error", .kind = WEIR_PROPERTY_CHOICE, .default_value = "fail", .advanced = true,
                          .choices = CHOICES([ON_ERROR_FAIL] = "fail", [ON_ERROR_REDIRECT] = "redirect"),
                          .help = "What an error in on_row does: fail the flow, or send the row to the error output")),
             .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .traits = {.is_order_sensitive = true,
               .speed_advice = "a script runs on one thread: do what you can in a Derived Column or a Window, and drop "
                               "the columns that it does not need before it"},
    .check = script_check,
    .state_size = sizeof(struct script_state),
    .open = script_open,
    .dispatch = script_dispatch,
    .close = script_finish,
};

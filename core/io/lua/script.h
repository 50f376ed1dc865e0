/* Lua, for the Script component and the script task. A script reaches nothing outside itself, and gives the same
 * results in every run. */
#pragma once

#include "data/values/decimal.h"
#include "plan/check.h"

#include <lauxlib.h>
#include <setjmp.h>
#include <signal.h>

enum { SCRIPT_SIZE_CLASSES = 32 };

struct script {
    struct weir_memory *memory;
    const atomic_bool *stopping; /* NULL where nothing is run */
    struct settings settings;    /* with `code`, and the plan whose variables it sees */
    void (*log)(struct script *script, const char *line);

    lua_State *lua;  /* the code is called on this thread of the interpreter */
    lua_State *main; /* and this one holds it */
    unsigned line;   /* in the script, of the last error; or 0 */
    struct weir_error *error;
    sigjmp_buf way_out;
    volatile sig_atomic_t is_outside; /* see script_step_out */

    struct script_block *blocks;
    void *free_cells[SCRIPT_SIZE_CLASSES];
    char *page;
    size_t page_left, held, reserved;
};

static inline struct script *script_of(lua_State *lua)
{
    return *(struct script **)lua_getextraspace(lua);
}

/* ---- The interpreter (machine.c) */

/* All use of the interpreter is inside `body`. A stop or a want of memory abandons it on the spot, wherever it is, and
 * gives false; the script can then only be closed. So `body` keeps what it owns where its caller can free it. */
bool script_enter(struct script *script, bool (*body)(struct script *script), struct weir_error *error);
/* These go around what must not be abandoned halfway: whatever allocates or locks. No Lua call comes between. */
void script_step_out(struct script *script);
/* Abandons the script unless that `succeeded`. */
void script_step_in(struct script *script, bool succeeded);
/* Also for one that was never entered. */
void script_close(struct script *script);

/* Pushes the code as a function. */
bool script_compile(struct script *script, const char *code);

enum script_status { SCRIPT_RETURNED, SCRIPT_PAUSED, SCRIPT_FAILED };

/* Calls the function that lies under its arguments, or goes on with one that has paused. It leaves the stack empty. A
 * failure fills in the script's error and line. */
enum script_status script_call(struct script *script, int argument_count);
/* Puts the line of the script before its error, and with `in_project` the project file's too. Returns false. */
bool script_blame_line(struct script *script, bool in_project);

/* ---- What a script sees (globals.c) */

/* Gives it its globals, and pushes its code as a function. `set_variable` is given `vars`, a name and a value. */
bool script_start(struct script *script, lua_CFunction set_variable);
/* For `set_variable`. The first raises an error if the name is no variable's; the second has `vars` give the value. */
const struct weir_parameter *script_variable(lua_State *lua);
void script_keep_variable(lua_State *lua, const struct weir_parameter *variable, const struct value *value);

/* ---- Values (values.c, decimals.c) */

void script_push_value(lua_State *lua, struct weir_type type, const struct value *value);
/* Fails unless the type holds it exactly. Bytes are borrowed from Lua, or are in `room`, of FORMAT_ROOM bytes. */
bool script_take_value(lua_State *lua, int index, struct weir_type type, struct value *value, char *room,
                       struct weir_error *error);

void script_open_decimals(lua_State *lua);
void script_push_decimal(lua_State *lua, struct decimal number);
/* NULL if it is something else. */
const struct decimal *script_decimal(lua_State *lua, int index);
/* Also takes an integer, and a float that is short enough to be what somebody wrote. */
bool script_as_decimal(lua_State *lua, int index, struct decimal *number);
/* Returns its end. */
char *script_format_decimal(char *room, struct decimal number);

/* ---- Checking (check.c) */

/* Of the property `code`. `input` is as for weir_script_check. */
bool check_script(struct check *check, const struct weir_schema *input);
bool fail_unknown_variable(const struct weir_plan *plan, const char *name, struct weir_error *error);
/* The project file's line for a line of the script, which may be 0. */
unsigned script_line_in_project(const struct settings *settings, unsigned line);

/* What a script can reach: Lua's pure libraries, with what could differ between runs taken out or put in order. */
#include "io/lua/script.h"

#include "data/values/parse.h"
#include "io/db/secrets.h"

#include <lualib.h>

/* Lua's order of keys, its sort's order of ties and its addresses change from run to run. Finalizers and weak tables
 * would show when garbage is collected, which goes by the sizes of buffers. */
static const char prelude[] =
    "local write, read_variable, set_variable = ...\n"
    "local next, sort, setmetatable, tonumber, seed = next, table.sort, setmetatable, tonumber, math.randomseed\n"
    "local type, error, tostring, rawget, pack, concat = type, error, tostring, rawget, table.pack, table.concat\n"
    "local ranks = {boolean = 1, number = 2, userdata = 3, string = 4}\n"
    "local function precedes(a, b)\n"
    "  local x, y = ranks[type(a)], ranks[type(b)]\n"
    "  if not (x and y) then error('keys that are tables or functions have no order to go through them in') end\n"
    "  if x ~= y then return x < y elseif x == 1 then return b and not a end\n"
    "  return a < b\n"
    "end\n"
    "function pairs(t)\n"
    "  if type(t) ~= 'table' then error('pairs needs a table, not ' .. type(t)) end\n"
    "  local keys, at, alike = {}, 0, true\n"
    "  for key in next, t do keys[#keys + 1] = key; alike = alike and type(key) == type(keys[1]) end\n"
    "  if alike and (ranks[type(keys[1])] or 1) > 1 then sort(keys) else sort(keys, precedes) end\n"
    "  return function()\n"
    "    repeat at = at + 1 until keys[at] == nil or rawget(t, keys[at]) ~= nil\n"
    "    return keys[at], rawget(t, keys[at])\n"
    "  end\n"
    "end\n"
    "function _G.next(t, after)\n"
    "  if after ~= nil then error('next gives only the first key; use pairs for the others') end\n"
    "  local first = next(t)\n"
    "  for key in next, t, first do if precedes(key, first) then first = key end end\n"
    "  return first, rawget(t, first)\n"
    "end\n"
    "function table.sort(list, less)\n"
    "  local items, order = {}, {}\n"
    "  less = less or function(a, b) return a < b end\n"
    "  for i = 1, #list do items[i], order[i] = list[i], i end\n"
    "  sort(order, function(a, b)\n"
    "    if a < b then return not less(items[b], items[a]) end\n"
    "    return a > b and less(items[a], items[b])\n"
    "  end)\n"
    "  for i = 1, #order do list[i] = items[order[i]] end\n"
    "end\n"
    "function _G.setmetatable(t, meta)\n"
    "  if type(meta) == 'table' and (rawget(meta, '__gc') ~= nil or rawget(meta, '__mode') or rawget(meta, "
    "'__pairs'))\n"
    "  then error('a script has no __gc, __mode or __pairs') end\n"
    "  return setmetatable(t, meta)\n"
    "end\n"
    "function _G.tonumber(x, ...) return tonumber(type(x) == 'userdata' and tostring(x) or x, ...) end\n"
    "function _G.tostring(x)\n"
    "  local text, kind = tostring(x), type(x)\n"
    "  return (kind == 'table' or kind == 'function') and text:find(': 0x%x+$') and kind or text\n"
    "end\n"
    "function math.randomseed(x, y) seed(x or 0, y or 0) end\n"
    "seed(0, 0)\n"
    "function log(...)\n"
    "  local parts = pack(...)\n"
    "  for i = 1, parts.n do parts[i] = tostring(parts[i]) end\n"
    "  write(concat(parts, ' '))\n"
    "end\n"
    "print, string.dump = log, nil\n"
    "vars = setmetatable({}, {__index = read_variable, __newindex = set_variable, __metatable = false})\n"
    "local absent = {}\n"
    "for name in ('collectgarbage coroutine debug dofile io load loadfile os package require warn'):gmatch('%a+') do\n"
    "  absent[name], _G[name] = true, nil\n"
    "end\n"
    "setmetatable(_G, {__index = function(_, name)\n"
    "  if absent[name] then error('a script has no ' .. name .. ', since it reaches no files, programs or clock') end\n"
    "end})\n";

static int write_line(lua_State *lua)
{
    struct script *script = script_of(lua);
    char line[2 * sizeof(struct weir_error)];
    snprintf(line, sizeof line, "%s", luaL_checkstring(lua, 1));
    secrets_hide_values(&script->settings, line);
    script_step_out(script);
    script->log(script, line);
    script_step_in(script, true);
    return 0;
}

const struct weir_parameter *script_variable(lua_State *lua)
{
    struct script *script = script_of(lua);
    const struct weir_plan *plan = script->settings.plan;
    const char *name = luaL_checkstring(lua, 2);
    if (weir_starts_with(name, "System::") && setting_node(&script->settings, "input"))
        luaL_error(lua, "a script in a flow has no %s; add it to the rows with a Derived Column", name);
    script_step_out(script);
    const struct weir_parameter *variable = plan_parameter(plan, name);
    script_step_in(script, true);
    if (variable && variable->failure)
        luaL_error(lua, "%s", variable->failure);
    struct weir_error error;
    if (!variable && !fail_unknown_variable(plan, name, &error))
        luaL_error(lua, "%s", error.message);
    return variable;
}

/* The upvalue has each variable that was read or set, as a list of one value. */
void script_keep_variable(lua_State *lua, const struct weir_parameter *variable, const struct value *value)
{
    lua_pushvalue(lua, 2);
    lua_createtable(lua, 1, 0);
    script_push_value(lua, variable->type, value);
    lua_rawseti(lua, -2, 1);
    lua_rawset(lua, lua_upvalueindex(1));
}

static int read_variable(lua_State *lua)
{
    for (lua_pushvalue(lua, 2); lua_rawget(lua, lua_upvalueindex(1)) == LUA_TNIL; lua_pushvalue(lua, 2)) {
        const struct weir_parameter *variable = script_variable(lua);
        struct value value = variable->is_null ? (struct value){.is_null = true} : parameter_value(variable);
        script_keep_variable(lua, variable, &value);
    }
    lua_rawgeti(lua, -1, 1);
    return 1;
}

bool script_start(struct script *script, lua_CFunction set_variable)
{
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}};
    lua_State *lua = script->lua;
    WEIR_EACH (library, libraries, WEIR_COUNT(libraries))
        luaL_requiref(lua, library->name, library->func, true);
    lua_settop(lua, 0);
    script_open_decimals(lua);
    luaL_loadbufferx(lua, prelude, sizeof prelude - 1, "=weir", "t");
    lua_pushcfunction(lua, write_line);
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    lua_pushcclosure(lua, read_variable, 1);
    lua_insert(lua, -2);
    lua_pushcclosure(lua, set_variable, 1);
    return script_call(script, 3) == SCRIPT_RETURNED && script_compile(script, setting_text(&script->settings, "code"));
}

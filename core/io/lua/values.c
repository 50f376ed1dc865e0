/* Values on their way into Lua and out of it. NULL is nil, and a type that Lua lacks is text in its written form. */
#include "io/lua/script.h"

#include "data/values/format.h"
#include "data/values/parse.h"

void script_push_value(lua_State *lua, struct weir_type type, const struct value *value)
{
    char room[FORMAT_ROOM];
    if (value->is_null)
        lua_pushnil(lua);
    else if (storage_of(type) == STORE_BYTES)
        lua_pushlstring(lua, value->span.bytes, value->span.length);
    else if (type.kind == WEIR_INT)
        lua_pushinteger(lua, (lua_Integer)value->integer);
    else if (type.kind == WEIR_FLOAT)
        lua_pushnumber(lua, value->real);
    else if (type.kind == WEIR_BOOL)
        lua_pushboolean(lua, value->integer != 0);
    else if (type.kind == WEIR_DECIMAL)
        script_push_decimal(lua, (struct decimal){value->integer, type.scale});
    else
        lua_pushlstring(lua, room, (size_t)(value_format(room, type, value) - room));
}

/* Of a number, a decimal or a boolean. */
static struct span written_form(lua_State *lua, int index, char *room)
{
    const struct decimal *decimal = script_decimal(lua, index);
    const char *end;
    if (decimal)
        end = script_format_decimal(room, *decimal);
    else if (lua_isboolean(lua, index))
        end = value_format(room, TYPE_OF(WEIR_BOOL), &(struct value){.integer = lua_toboolean(lua, index)});
    else if (lua_isinteger(lua, index))
        end = value_format(room, TYPE_OF(WEIR_INT), &(struct value){.integer = lua_tointeger(lua, index)});
    else
        end = value_format(room, TYPE_OF(WEIR_FLOAT), &(struct value){.real = lua_tonumber(lua, index)});
    return (struct span){room, (size_t)(end - room)};
}

static bool take_text(struct span text, struct weir_type type, struct value *value, struct weir_error *error)
{
    if (type.kind == WEIR_TEXT && !utf8_is_valid(text.bytes, text.length))
        return weir_fail(error, "%s is not UTF-8; the string functions count bytes, and those of utf8 characters",
                         weir_excerpt(text.bytes, text.length).text);
    return value_parse(type, text, &(struct text_style){.decimal_mark = '.'}, value, error);
}

/* These two give NULL, or else what to add to the refusal. */
static const char *take_exact(lua_State *lua, int index, struct weir_type type, struct value *value)
{
    struct decimal number;
    if (!script_as_decimal(lua, index, &number))
        return lua_isboolean(lua, index) ? "" : ", as it is an inexact float; use round(x, places)";
    struct weir_type digits = type.kind == WEIR_INT ? DECIMAL_TYPE(INT_DIGITS, 0) : type;
    if (!decimal_rescale(number, digits, &value->integer) ||
        (type.kind == WEIR_INT && value->integer != (int64_t)value->integer))
        return "";
    bool is_same = number.scale <= type.scale || !decimal_compare(number, (struct decimal){value->integer, type.scale});
    return is_same ? NULL : " without rounding; use round(x, places)";
}

static const char *take_float(lua_State *lua, int index, struct value *value)
{
    value->real = lua_tonumber(lua, index);
    if (lua_isinteger(lua, index))
        return (int128)value->real == lua_tointeger(lua, index) ? NULL : " exactly; add 0.0 to round it";
    return lua_isnumber(lua, index) ? NULL : lua_isboolean(lua, index) ? "" : ", as it is a decimal; use tonumber(x)";
}

bool script_take_value(lua_State *lua, int index, struct weir_type type, struct value *value, char *room,
                       struct weir_error *error)
{
    int kind = lua_type(lua, index);
    const char *refusal = "";
    *value = (struct value){.is_null = kind == LUA_TNIL};
    if (kind == LUA_TNIL)
        return true;
    if (kind == LUA_TSTRING)
        return take_text((struct span){lua_tostring(lua, index), lua_rawlen(lua, index)}, type, value, error);
    if (kind == LUA_TTABLE || kind == LUA_TFUNCTION)
        return weir_fail(error, "a %s does not fit %s", lua_typename(lua, kind), weir_type_label(type).text);
    if (type.kind == WEIR_TEXT || (type.kind == WEIR_BOOL && kind == LUA_TBOOLEAN))
        return value_parse(type, written_form(lua, index, room), &(struct text_style){0}, value, error);
    if (weir_type_is_number(type))
        refusal = type.kind == WEIR_FLOAT ? take_float(lua, index, value) : take_exact(lua, index, type, value);
    if (!refusal)
        return true;
    struct span written = written_form(lua, index, room);
    return weir_fail(error, "%.*s does not fit %s%s", (int)written.length, written.bytes, weir_type_label(type).text,
                     refusal);
}
